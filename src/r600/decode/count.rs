//! The figures by which programs are compared.

use super::{CfKind, Program};
use crate::r600::isa::CfOp;
use crate::r600::{Chip, Complaint};

/// What a program holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The size of the code, literals and padding included.
    pub dwords: u32,
    /// ALU groups.
    pub groups: u32,
    /// ALU instructions; DOT4 is four.
    pub slots: u32,
    /// Literals, with their padding.
    pub literal_dwords: u32,
    /// Instructions in fetch clauses.
    pub fetches: u32,
    /// 64-bit control-flow words, ALU_EXTENDED included.
    pub cf: u32,
    /// ALU clauses.
    pub alu_clauses: u32,
    /// Fetch clauses.
    pub fetch_clauses: u32,
    /// Loops.
    pub loops: u32,
}

/// Counts what `code` holds.
pub fn count(code: &[u32], chip: Chip) -> Result<Counts, Complaint> {
    let program = Program::new(code, chip.generation());
    let mut counts = Counts { dwords: code.len() as u32, ..Counts::default() };
    for cf in program.instructions() {
        let cf = cf?;
        counts.cf = cf.next;
        match cf.kind {
            CfKind::Alu(clause) => {
                counts.alu_clauses += 1;
                for group in program.groups(&clause) {
                    let group = group?;
                    let slots = group.instructions().count() as u32;
                    counts.groups += 1;
                    counts.slots += slots;
                    counts.literal_dwords += (group.end - group.word) as u32 - 2 * slots;
                }
            }
            CfKind::Fetch(clause) => {
                counts.fetch_clauses += 1;
                counts.fetches += clause.count;
            }
            CfKind::Flow { op: CfOp::LoopEnd, .. } => counts.loops += 1,
            _ => {}
        }
    }
    Ok(counts)
}
