//! The instructions of GDS clauses.

use super::Fetch;
use crate::r600::isa::{FetchOp, LdsOp, fetch0, gds0, gds1, gds2, mem_op, swizzle};
use crate::r600::{Complaint, Generation, Rule};

const MASKED: u8 = swizzle::MASKED as u8;

/// An access to the global data share, or the write of a tessellation factor.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Gds {
    /// The offset of its first word.
    pub word: usize,
    /// Its words.
    pub words: [u32; Fetch::WORDS],
    /// The access; none for TF_WRITE.
    pub op: Option<LdsOp>,
}

impl Gds {
    pub(super) fn new(word: usize, words: [u32; Fetch::WORDS], generation: Generation) -> Result<Self, Complaint> {
        let unknown = Rule::UnknownFetch.at(word);
        let op = match gds0::MEM_OP.get(words[0]) {
            _ if fetch0::INST.get(words[0]) != FetchOp::Memory.number(generation) => return Err(unknown),
            mem_op::GDS => Some(LdsOp::from_number(gds1::GDS_OP.get(words[1]), generation).ok_or(unknown)?),
            mem_op::TF_WRITE => None,
            _ => return Err(unknown),
        };
        Ok(Self { word, words, op })
    }

    /// The register that holds the address and the operands.
    pub fn source(&self) -> u32 {
        gds0::SRC_GPR.get(self.words[0])
    }

    /// What the address and each operand take; masked where the instruction has no such operand.
    pub fn source_selects(&self) -> [u8; 4] {
        let selects = swizzle::unpack(gds0::SRC_SWIZZLE.get(self.words[0]));
        let sources = self.op.map_or(2, LdsOp::sources);
        core::array::from_fn(|source| if source < sources { selects[source] } else { MASKED })
    }

    /// The register that gets the result.
    pub fn destination(&self) -> u32 {
        gds1::DST_GPR.get(self.words[1])
    }

    /// What each channel of that register takes.
    pub fn destination_selects(&self) -> [u8; 4] {
        swizzle::unpack(gds2::DST_SWIZZLE.get(self.words[2]))
    }

    /// The counter, on Evergreen.
    pub fn uav(&self) -> u32 {
        gds1::UAV_ID.get(self.words[1])
    }

    /// What is added to the counter: one of [`cf_index`](crate::r600::isa::cf_index).
    pub fn index_mode(&self) -> u32 {
        gds1::UAV_INDEX_MODE.get(self.words[1])
    }

    /// Whether an index is added to either register.
    pub fn is_relative(&self) -> bool {
        gds0::SRC_REL.is_set(self.words[0]) || gds1::DST_REL.is_set(self.words[1])
    }
}
