//! The rules that span the groups of an ALU clause.

use super::{Checker, group, ports};
use crate::r600::decode::{Alu, AluClause, Cf, Group, Groups, Operand, Source};
use crate::r600::isa::{
    AluFlags, AluOp, BANK_COUNT, BANK_SIZE, CfAluOp, GPR_COUNT, TRANS_SLOT, cf_alu1, lock_mode, pred_sel,
};
use crate::r600::{Errata, Rule};

/// What the earlier groups of the clause have left.
#[derive(Default)]
struct State {
    previous: Option<Group>,
    has_ar: bool,
    has_predicate: bool,
    /// For each channel, one bit for each register written.
    written: [u128; 4],
    queued: [u32; 2],
    forbids_barrier: bool,
    indices: u8,
}

pub(super) fn check(checker: &mut Checker<'_>, cf: &Cf, clause: &AluClause, groups: Groups<'_>) {
    check_locks(checker, cf, clause);
    let mut state = State::default();
    for group in groups {
        let Some(group) = checker.readable(group) else { break };
        group::check(checker, &group);
        ports::check(checker, &group, clause);
        for alu in group.instructions() {
            alu.operands().for_each(|operand| state.check_operand(checker, alu, operand, clause));
            state.check_index(checker, alu, &group, cf);
            checker.require(alu.predicate() == pred_sel::OFF || state.has_predicate, Rule::PredicateNotSet, alu.word);
        }
        state.check_place(checker, &group, group.end == clause.words().end);
        state.add(group);
    }
    checker.require(state.queued == [0; 2], Rule::QueueLeft, cf.word());
    checker.seen.indices |= state.indices;
    checker.seen.alu_clause = true;
}

fn check_locks(checker: &mut Checker<'_>, cf: &Cf, clause: &AluClause) {
    for lock in clause.locks.iter().filter(|lock| lock.mode != lock_mode::NONE) {
        checker.require(lock.constants().end <= BANK_SIZE, Rule::LockPastBank, cf.word());
        let is_ignored =
            lock.bank_index != 0 && lock.bank >= BANK_COUNT - 2 && checker.chip.has(Errata::INDEXED_HIGH_BANKS);
        checker.require(!is_ignored, Rule::IndexedHighBank, cf.word());
        checker.use_index(lock.bank_index, cf.word());
    }
    checker.require(!(cf.is_extended() && clause.op == CfAluOp::PushBefore), Rule::ExtendedPush, cf.word());
}

impl State {
    fn check_operand(&self, checker: &mut Checker<'_>, alu: &Alu, operand: Operand, clause: &AluClause) {
        let chan = usize::from(operand.chan) & 3;
        let was_filled = |slot: usize| self.previous.and_then(|group| *group.slots.get(slot)?);
        if cfg!(feature = "wide") && matches!(operand.source, Source::Pv | Source::Ps) {
            let writer = was_filled(if operand.source == Source::Pv { chan } else { TRANS_SLOT });
            let is_double = |alu: &Alu| alu.op.has(AluFlags::DOUBLE);
            checker.require(
                !is_double(alu) && !writer.as_ref().is_some_and(is_double),
                Rule::ForwardedDouble,
                alu.word,
            );
        }
        let (holds, rule) = match operand.source {
            Source::Pv => (
                was_filled(chan).is_some_and(|alu| chan == 0 || !alu.op.has(AluFlags::REDUCES)),
                Rule::NoPreviousResult,
            ),
            Source::Ps => (was_filled(TRANS_SLOT).is_some(), Rule::NoPreviousResult),
            Source::Kcache { set, offset } => {
                (usize::from(offset) < clause.locks[usize::from(set) & 3].constants().len(), Rule::UnlockedConstant)
            }
            Source::Queue { queue, .. } => (self.queued[usize::from(queue) & 1] > 0, Rule::QueueEmpty),
            Source::Gpr(gpr) if u32::from(gpr) >= checker.first_temporary() && !operand.relative => {
                (self.written[chan] >> (u32::from(gpr) % GPR_COUNT) & 1 == 1, Rule::TemporaryNotWritten)
            }
            Source::Gpr(_) => (!self.is_stale(checker, operand), Rule::StaleRelative),
            _ => return,
        };
        checker.require(holds, rule, alu.word);
    }

    /// Whether the previous group may have written what `operand` reads, on a chip that is slow to notice.
    fn is_stale(&self, checker: &Checker<'_>, operand: Operand) -> bool {
        let writers = self.previous.iter().flat_map(Group::instructions);
        writers.filter(|writer| writer.destination().is_some() && writer.chan() == usize::from(operand.chan)).any(
            |writer| {
                writer.writes_relative() && checker.chip.has(Errata::STALE_AFTER_RELATIVE_WRITE)
                    || operand.relative && checker.chip.has(Errata::MOVA_GPR)
            },
        )
    }

    fn check_index(&self, checker: &mut Checker<'_>, alu: &Alu, group: &Group, cf: &Cf) {
        if alu.uses_ar() {
            checker.require(self.has_ar, Rule::ArNotLoaded, alu.word);
            checker.require(!group.has(AluFlags::MOVA), Rule::ArInLoadingGroup, alu.word);
        }
        if alu.op.has(AluFlags::MOVA) {
            checker.require(
                (alu.op == AluOp::MovaGprInt) == checker.chip.has(Errata::MOVA_GPR),
                Rule::WrongMova,
                alu.word,
            );
            let waterfalls = cf_alu1::USES_WATERFALL.on(checker.generation).is_set(cf.words[1]);
            checker.require(waterfalls || !checker.chip.has(Errata::WATERFALL), Rule::NoWaterfall, alu.word);
        }
    }

    /// What must end a clause, and what must not.
    fn check_place(&self, checker: &mut Checker<'_>, group: &Group, is_last: bool) {
        let word = group.word;
        checker.require(is_last || !group.instructions().any(Alu::updates_mask), Rule::MaskUpdateNotLast, word);
        checker.require(!is_last || !group.instructions().any(Alu::loads_ar), Rule::MovaEndsClause, word);
        if group.has(AluFlags::KILL) {
            checker.require(is_last, Rule::KillNotLast, word);
            checker.require(self.queued == [0; 2], Rule::QueueLeft, word);
        }
        if group.has(AluFlags::BARRIER) {
            checker.require(is_last && !self.forbids_barrier, Rule::BarrierClause, word);
        }
    }

    fn add(&mut self, group: Group) {
        for (queued, pops) in self.queued.iter_mut().zip(group.pops()) {
            *queued = queued.saturating_sub(pops.into());
        }
        for alu in group.instructions() {
            if let Some(index) = alu.loads_index() {
                self.indices |= 1 << (index & 3);
                self.has_ar = false;
            }
            self.has_ar |= alu.loads_ar();
            self.has_predicate |= alu.updates_predicate();
            self.forbids_barrier |= alu.op.has(AluFlags::KILL | AluFlags::INTERP | AluFlags::PRED) || alu.uses_ar();
            if let Some(gpr) = alu.destination().filter(|_| !alu.writes_relative()) {
                self.written[alu.chan() & 3] |= 1 << (u32::from(gpr) % GPR_COUNT);
            }
            self.queued.iter_mut().zip(alu.queues()).for_each(|(queued, adds)| *queued += u32::from(adds));
        }
        self.previous = Some(group);
    }
}
