//! The ports through which a group reads registers and constants.

use super::Checker;
use crate::r600::decode::{Alu, AluClause, Group, Operand, Source};
use crate::r600::isa::{TRANS_READ_CYCLES, TRANS_SLOT, VECTOR_READ_CYCLES};
use crate::r600::{Generation, Rule};

pub(super) fn check(checker: &mut Checker<'_>, group: &Group, clause: &AluClause) {
    // For each cycle and channel, the first operand to read a register there.
    let mut readers = [[None::<Operand>; 4]; 3];
    for (slot, alu) in group.by_slot() {
        let table: &[[u8; 3]] = if slot == TRANS_SLOT { &TRANS_READ_CYCLES } else { &VECTOR_READ_CYCLES };
        let Some(&cycles) = table.get(alu.bank_swizzle() as usize) else {
            checker.require(false, Rule::ReservedValue, alu.word);
            continue;
        };
        if slot == TRANS_SLOT {
            check_trans(checker, alu, cycles);
        }
        for (index, (operand, cycle)) in alu.operands().zip(cycles).enumerate() {
            let shares_first = index == 1
                && slot != TRANS_SLOT
                && alu.operands().next().is_some_and(|first| same_register(first, operand));
            let port = readers.get_mut(usize::from(cycle)).and_then(|ports| ports.get_mut(usize::from(operand.chan)));
            if let (Source::Gpr(_), false, Some(port)) = (operand.source, shares_first, port) {
                checker.require(same_register(*port.get_or_insert(operand), operand), Rule::ReadPort, alu.word);
            }
        }
    }
    check_constants(checker, group, clause);
}

fn same_register(a: Operand, b: Operand) -> bool {
    (a.source, a.chan, a.relative) == (b.source, b.chan, b.relative)
}

/// Slot t loads its constants in the first cycles.
fn check_trans(checker: &mut Checker<'_>, alu: &Alu, cycles: [u8; 3]) {
    let is_constant = |operand: &Operand| {
        matches!(operand.source, Source::Kcache { .. } | Source::ConstantFile(_) | Source::Inline(_) | Source::Literal)
    };
    let constants = alu.operands().filter(is_constant).count();
    checker.require(constants <= 2, Rule::TransConstants, alu.word);
    for (operand, cycle) in alu.operands().zip(cycles) {
        let is_late_enough = usize::from(cycle) >= constants;
        match operand.source {
            Source::Gpr(_) => checker.require(is_late_enough, Rule::TransCycle, alu.word),
            Source::Pv | Source::Ps => checker.require(is_late_enough, Rule::TransPreviousCycle, alu.word),
            _ => {}
        }
    }
}

/// R600 reads any four constant channels; later chips two halves of a constant.
fn check_constants(checker: &mut Checker<'_>, group: &Group, clause: &AluClause) {
    let (most, channels_in_a_read) = if checker.generation == Generation::R600 { (4, 1) } else { (2, 2) };
    let mut reads = heapless::Vec::<_, 15>::new();
    for operand in group.operands() {
        let constant = match operand.source {
            Source::Kcache { set, offset } => (clause.locks.get(usize::from(set)), offset),
            Source::ConstantFile(entry) => (None, entry),
            _ => continue,
        };
        let read = (constant, operand.relative, operand.chan / channels_in_a_read);
        if !reads.contains(&read) {
            _ = reads.push(read);
        }
    }
    checker.require(reads.len() <= most, Rule::ConstantPorts, group.word);
}
