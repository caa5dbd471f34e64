//! The common case: a run that is plainly one clause. Anything in doubt is left to the planner.

use super::constants::{Constant, Locks};
use super::marker::Summary;
use super::words::{Site, is_locked, literal_pairs};
use crate::r600::Generation;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluFlags, AluOp, alu0, alu1, operand, sel};

pub(super) type Sites = heapless::Vec<Site, { 3 * ALU_CLAUSE_SLOTS }>;

const NOTABLE: AluFlags = AluFlags::BARRIER.union(AluFlags::KILL).union(AluFlags::PRED).union(AluFlags::MOVA);
const OPCODES: usize = alu1::INST.max() as usize + 1;
const SELECTORS: usize = operand::SEL.max() as usize + 1;

/// For each generation, one bit for each opcode field: whether the operation is notable, or unknown.
const IS_NOTABLE: &[[u32; OPCODES / 32]; 4] = &{
    let mut table = [[0; OPCODES / 32]; 4];
    let mut cell = 0;
    while cell < 4 * OPCODES {
        let (generation, opcode) = (cell / OPCODES, cell % OPCODES);
        let op = AluOp::decode(alu1::INST.put(opcode as u32), Generation::ALL[generation]);
        let is_plain = matches!(op, Some(op) if !op.has(NOTABLE));
        table[generation][opcode / 32] |= (!is_plain as u32) << (opcode % 32);
        cell += 1;
    }
    table
};

/// The selectors of literals, and of locks on any generation.
const IS_CONSTANT: &[bool; SELECTORS] = &{
    let mut table = [false; SELECTORS];
    let mut selector = 0;
    while selector < SELECTORS {
        table[selector] = selector as u32 == sel::LITERAL || is_locked(selector as u32, Generation::Evergreen);
        selector += 1;
    }
    table
};

/// The run as one clause, if its length and its constants allow.
#[inline]
pub(super) fn summarise(generation: Generation, groups: &[u32], constants: &[Constant]) -> Option<Summary> {
    let mut locks = Locks::new(generation);
    // An indexed bank may need a cut after the load of its index, so it is for the planner.
    let is_direct = |constant: Constant| constant.exists(Generation::R600);
    let fits = (1..=2 * ALU_CLAUSE_SLOTS).contains(&groups.len())
        && constants.iter().all(|&constant| is_direct(constant) && locks.try_add(constant.bank, constant.index));
    fits.then(|| Summary {
        words: groups.len(),
        cover: locks.cover(),
        loads_ar: false,
        updates_mask: false,
        ends_run: true,
    })
}

/// Finds the constant operands, and makes sure that nothing calls for a cut.
#[inline(never)]
pub(super) fn scan(generation: Generation, groups: &[u32], sites: &mut Sites, summary: &mut Summary) -> Option<()> {
    let (pairs, []) = groups.as_chunks() else { return None };
    let is_notable = &IS_NOTABLE[generation as usize];
    let (mut at, mut literals) = (0, 0);
    // The walk stops after the first group that ends at or past this.
    let mut stop = pairs.len();
    loop {
        let &[word0, word1] = pairs.get(at)?;
        let opcode = alu1::INST.get(word1) as usize;
        if is_notable[opcode / 32] >> (opcode % 32) & 1 == 1 && closes(generation, word1, summary)? {
            stop = 0;
        }
        let mut look = |source: u8, bits: u32| match operand::SEL.get(bits) {
            selector if !IS_CONSTANT[selector as usize] => Some(()),
            sel::LITERAL => {
                literals = literal_pairs(bits).max(literals);
                Some(())
            }
            selector if !is_locked(selector, generation) => Some(()),
            _ => sites.push(Site { pair: at as u8, source }).ok().filter(|()| !operand::REL.is_set(bits)),
        };
        look(0, alu0::SRC0.get(word0))?;
        look(1, alu0::SRC1.get(word0))?;
        if alu1::IS_OP3.is_set(word1) {
            look(2, alu1::SRC2.get(word1))?;
        }
        at += 1;
        if alu0::LAST.is_set(word0) {
            at += core::mem::take(&mut literals);
            if at >= stop {
                return (at == pairs.len()).then_some(());
            }
        }
    }
}

/// Notes a notable operation, and says whether it closes the clause. A barrier is for the planner.
#[cold]
fn closes(generation: Generation, word1: u32, summary: &mut Summary) -> Option<bool> {
    let op = AluOp::decode(word1, generation).filter(|op| !op.has(AluFlags::BARRIER))?;
    summary.loads_ar |= op.has(AluFlags::MOVA);
    summary.updates_mask |= alu1::UPDATE_EXEC.is_set(word1);
    Some(summary.updates_mask || op.has(AluFlags::KILL))
}
