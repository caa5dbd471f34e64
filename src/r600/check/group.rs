//! The rules within one ALU group.

use super::Checker;
use crate::r600::decode::{Alu, Group, Operand, Source};
use crate::r600::isa::{
    AluFlags, AluOp, LdsOp, Slots, TRANS_SLOT, alu0, bank_swizzle, index_mode, omod, pred_sel, sel,
};
use crate::r600::registers::{ExportRegisters, StageRegisters, VertexRegisters, db_shader_control};
use crate::r600::{Errata, Rule};

pub(super) fn check(checker: &mut Checker<'_>, group: &Group) {
    let in_order = group.instructions().is_sorted_by_key(|alu| alu.word);
    checker.require(in_order, Rule::SlotOrder, group.word);
    for (slot, alu) in group.by_slot() {
        check_fields(checker, alu);
        check_modifiers(checker, alu, group.slots.get(slot + 1).and_then(Option::as_ref));
        check_partners(checker, group, slot, alu);
        check_stage(checker, alu);
        if cfg!(feature = "wide") && alu.op.has(AluFlags::DOUBLE) {
            check_double(checker, group, slot, alu);
        }
    }
    check_trans(checker, group);
    check_company(checker, group);
}

fn check_fields(checker: &mut Checker<'_>, alu: &Alu) {
    let late = checker.generation.is_evergreen_or_later();
    let is_named = |operand: Operand| match operand.source {
        Source::Special(selector) => {
            u32::from(selector) >= if late { sel::LDS_QUEUE_A } else { sel::DOUBLE_ONE_LOW }
                && u32::from(selector) < sel::ZERO
        }
        Source::Ps => checker.generation.has_trans_slot(),
        Source::Parameter(_) => alu.op.has(AluFlags::INTERP),
        _ => true,
    };
    let mode = alu0::INDEX_MODE.get(alu.words[0]);
    let has_index = mode <= index_mode::GLOBAL_AR_X && !(late && (1..=index_mode::AR_W).contains(&mode));
    let has_predicate = matches!(alu.predicate(), pred_sel::OFF | pred_sel::ZERO | pred_sel::ONE);
    let all_named = alu.operands().all(is_named);
    checker.require(all_named && has_index && has_predicate, Rule::ReservedValue, alu.word);

    let mut unused = alu.operand_fields().skip(alu.sources());
    checker.require(unused.all(|operand| operand.source != Source::Literal), Rule::UnusedLiteral, alu.word);
    let updates = alu.updates_mask() || alu.updates_predicate();
    checker.require(!updates || alu.op.has(AluFlags::PRED), Rule::UpdateWithoutPredicate, alu.word);
    let fixed = match alu.op {
        AluOp::InterpXy | AluOp::InterpZw | AluOp::InterpX | AluOp::InterpZ => bank_swizzle::VECTOR_210,
        AluOp::LdsIdxOp => bank_swizzle::VECTOR_012,
        _ => alu.bank_swizzle(),
    };
    checker.require(alu.bank_swizzle() == fixed, Rule::FixedSwizzle, alu.word);

    let read =
        alu.operands().filter_map(|operand| if let Source::Gpr(gpr) = operand.source { Some(gpr) } else { None });
    // An operation of three operands always writes. Where only PV or PS is wanted, Nintendo's compiler names one of
    // these, whatever NUM_GPRS is, and the chip drops the write.
    let written = alu.destination().filter(|gpr| !(alu.op.is_op3() && matches!(gpr, 122 | 123)));
    read.chain(written).for_each(|gpr| checker.use_in_alu(gpr.into(), alu.word));
}

fn check_modifiers(checker: &mut Checker<'_>, alu: &Alu, next: Option<&Alu>) {
    let has_floats = |side: AluFlags| alu.op.has(side | AluFlags::DOUBLE | AluFlags::INTERP);
    let operands_suit =
        has_floats(AluFlags::FLOAT_IN) || alu.operands().all(|operand| !operand.negate && !operand.absolute);
    let result_suits = has_floats(AluFlags::FLOAT_OUT) || !alu.clamps() && alu.output_scale() == omod::OFF;
    checker.require(operands_suit && result_suits, Rule::IntegerModifier, alu.word);

    let modifiers = |alu: &Alu| (alu.clamps(), alu.output_scale());
    let goes_on = alu.op.has(AluFlags::CHAINS) || alu.op.has(AluFlags::REDUCES) && alu.chan() < 3;
    let is_tried = (alu.op.has(AluFlags::CLAMPS) || !alu.clamps())
        && (alu.op.has(AluFlags::SCALES) || alu.output_scale() == omod::OFF)
        && next.is_none_or(|next| !goes_on || modifiers(next) == modifiers(alu));
    checker.require(is_tried || !alu.op.has(AluFlags::FLOAT_OUT), Rule::UntriedModifier, alu.word);
}

/// An operation of several slots needs the others too.
fn check_partners(checker: &mut Checker<'_>, group: &Group, slot: usize, alu: &Alu) {
    let in_slot = |slot: usize| group.slots.get(slot).and_then(Option::as_ref).filter(|_| slot < TRANS_SLOT);
    let slots = alu.op.slots(checker.generation);
    let partners = match slots {
        Slots::Four => 0..4,
        Slots::Three => 0..3,
        Slots::Pair if alu.op == AluOp::InterpX => 0..2,
        Slots::Pair => 2..4,
        _ => slot..slot,
    };
    let is_complete = partners.clone().all(|slot| in_slot(slot).is_some_and(|partner| partner.op == alu.op))
        && (slots != Slots::Pair || partners.contains(&slot))
        && (!alu.op.has(AluFlags::CHAINS) || in_slot(slot + 1).is_some());
    checker.require(is_complete, Rule::IncompleteOperation, alu.word);

    let has_own_operands = alu.op.has(AluFlags::REDUCES | AluFlags::INTERP | AluFlags::DOUBLE) || alu.op == AluOp::Cube;
    if let Some(first) = partners.filter_map(in_slot).next().filter(|first| first.op == alu.op && !has_own_operands) {
        checker.require(first.operands().eq(alu.operands()), Rule::ReplicasDiffer, alu.word);
    }
}

/// An operation on doubles takes a pair of slots, or both pairs. Only the reciprocal and the roots take others.
fn check_double(checker: &mut Checker<'_>, group: &Group, slot: usize, alu: &Alu) {
    let is_lacking = checker.generation.is_evergreen_or_later() && !checker.chip.has_doubles();
    checker.require(!is_lacking, Rule::UnknownAlu, alu.word);
    let partners = match alu.op {
        AluOp::Mul64 | AluOp::Fma64 | AluOp::Frexp64 => 0..4,
        op if op.slots(checker.generation) == Slots::Vector => slot & !1..(slot | 1) + 1,
        _ => return,
    };
    let is_partner = |partner: &Option<Alu>| partner.is_some_and(|partner| partner.op == alu.op);
    let is_complete = group.slots.get(partners).is_some_and(|partners| partners.iter().all(is_partner));
    checker.require(is_complete, Rule::IncompleteOperation, alu.word);
}

fn check_stage(checker: &mut Checker<'_>, alu: &Alu) {
    let Some(registers) = checker.registers else { return };
    let pixel = if let StageRegisters::Pixel(pixel) = &registers.stage { Some(pixel) } else { None };
    let may_kill = pixel.is_some_and(|pixel| db_shader_control::KILL_ENABLE.is_set(pixel.db_shader_control));
    checker.require(may_kill || !alu.op.has(AluFlags::KILL), Rule::KillNotEnabled, alu.word);
    match (alu.lds, &registers.stage) {
        (None, _) | (_, StageRegisters::Local(_) | StageRegisters::Hull(_)) => {}
        (
            Some(op),
            StageRegisters::Vertex(VertexRegisters { tessellator: Some(_), .. })
            | StageRegisters::Export(ExportRegisters { tessellator: Some(_), .. }),
        ) => checker.require(matches!(op, LdsOp::ReadRet | LdsOp::Read2Ret), Rule::StageInstruction, alu.word),
        _ => checker.require(registers.lds_dwords() > 0, Rule::LdsSize, alu.word),
    }
    for operand in alu.operands() {
        match operand.source {
            Source::Parameter(parameter) => {
                let is_supplied = pixel.is_some_and(|pixel| usize::from(parameter) < pixel.inputs().len());
                checker.require(is_supplied, Rule::InputSetup, alu.word);
            }
            Source::Kcache { .. } => checker.require(!registers.constant_file, Rule::ConstantMode, alu.word),
            Source::ConstantFile(_) => checker.require(registers.constant_file, Rule::ConstantMode, alu.word),
            _ => {}
        }
    }
}

fn check_trans(checker: &mut Checker<'_>, group: &Group) {
    let Some(trans) = &group.slots[TRANS_SLOT] else { return };
    let place = |alu: &Alu| alu.destination().map(|gpr| (gpr, alu.writes_relative()));
    let clashes = group.slots[trans.chan() & 3].is_some_and(|vector| {
        let on_other_lanes =
            vector.predicate() != trans.predicate() && vector.predicate().min(trans.predicate()) != pred_sel::OFF;
        let value = |alu: &Alu| (alu.op, alu.clamps(), alu.output_scale());
        let agree = value(&vector) == value(trans) && vector.operands().eq(trans.operands());
        place(&vector).is_some() && place(&vector) == place(trans) && !on_other_lanes && !agree
    });
    checker.require(!clashes, Rule::SameDestination, trans.word);
    let is_suspect = matches!(trans.op, AluOp::Muladd | AluOp::MuladdIeee) && checker.chip.has(Errata::MULADD_IN_TRANS);
    checker.require(!is_suspect, Rule::MuladdInTrans, trans.word);
}

/// Which operations may share a group.
fn check_company(checker: &mut Checker<'_>, group: &Group) {
    let count = |flags| group.instructions().filter(|alu| alu.op.has(flags)).count();
    let special = count(AluFlags::PRED | AluFlags::LDS | AluFlags::BARRIER) + usize::from(group.has(AluFlags::KILL));
    checker.require(special <= 1 || group.has(AluFlags::DOUBLE), Rule::OncePerGroup, group.word);
    checker.require(
        !group.has(AluFlags::BARRIER) || group.instructions().count() == 1,
        Rule::BarrierNotAlone,
        group.word,
    );

    let mut parameters =
        group.operands().map(|operand| operand.source).filter(|source| matches!(source, Source::Parameter(_)));
    let first = parameters.next();
    let has = |op| group.instructions().any(|alu| alu.op == op);
    let is_uniform = parameters.all(|other| Some(other) == first) && !(has(AluOp::InterpX) && has(AluOp::InterpZ));
    checker.require(is_uniform, Rule::MixedParameters, group.word);

    let mut earlier = false;
    for (slot, alu) in group.by_slot() {
        let touches_lds =
            alu.lds.is_some() || alu.operands().any(|operand| matches!(operand.source, Source::Queue { .. }));
        let is_placed = !earlier && (slot == 0 || alu.lds.is_none()) && group.slots[TRANS_SLOT].is_none();
        checker.require(!touches_lds || is_placed, Rule::LdsSlot, alu.word);
        earlier |= touches_lds;
    }
}
