//! The instructions of fetch clauses.

use crate::r600::isa::{FetchOp, fetch0, fetch1, mem_read0, swizzle, tex0, tex2, vtx0, vtx2};
use crate::r600::{Complaint, Generation, Rule};

/// A texture fetch, a buffer fetch or a memory read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Fetch {
    /// The offset of its first word.
    pub word: usize,
    /// Its words.
    pub words: [u32; Self::WORDS],
    /// The operation.
    pub op: FetchOp,
    generation: Generation,
}

impl Fetch {
    /// The length of every fetch.
    pub const WORDS: usize = 4;

    pub(super) fn new(word: usize, words: [u32; Self::WORDS], generation: Generation) -> Result<Self, Complaint> {
        let op = FetchOp::from_number(fetch0::INST.get(words[0]), generation);
        let op = op.filter(|&op| op != FetchOp::Memory || !mem_read0::MEM_OP.is_set(words[0]));
        Ok(Self { word, words, op: op.ok_or(Rule::UnknownFetch.at(word))?, generation })
    }

    /// Whether it has the layout of a texture fetch.
    pub fn is_texture(&self) -> bool {
        !self.op.is_buffer_fetch() && self.op != FetchOp::Memory
    }

    /// The texture or buffer.
    pub fn resource(&self) -> u32 {
        fetch0::RESOURCE.get(self.words[0])
    }

    /// The sampler of a texture fetch.
    pub fn sampler(&self) -> u32 {
        tex2::SAMPLER.get(self.words[2])
    }

    /// What is added to the resource, and to the sampler: each one of [`cf_index`](crate::r600::isa::cf_index).
    pub fn index_modes(&self) -> [u32; 2] {
        if self.is_texture() {
            [tex0::RESOURCE_INDEX_MODE, tex0::SAMPLER_INDEX_MODE]
                .map(|mode| mode.on(self.generation).get(self.words[0]))
        } else if self.op == FetchOp::Memory {
            [0; 2]
        } else {
            [vtx2::BUFFER_INDEX_MODE.on(self.generation).get(self.words[2]), 0]
        }
    }

    /// The register that holds the address.
    pub fn source(&self) -> u32 {
        fetch0::SRC_GPR.get(self.words[0])
    }

    /// What each channel of the address takes; masked where the fetch has no such channel.
    pub fn source_selects(&self) -> [u8; 4] {
        const MASKED: u8 = swizzle::MASKED as u8;
        match self.op {
            FetchOp::GetBufferResinfo => [MASKED; 4],
            FetchOp::Memory if !mem_read0::INDEXED.is_set(self.words[0]) => [MASKED; 4],
            _ if self.is_texture() => swizzle::unpack(tex2::SRC_SWIZZLE.get(self.words[2])),
            _ => [vtx0::SRC_CHAN.get(self.words[0]) as u8, MASKED, MASKED, MASKED],
        }
    }

    /// The register that gets the result.
    pub fn destination(&self) -> u32 {
        fetch1::DST_GPR.get(self.words[1])
    }

    /// What each channel of that register takes. A fetch that only sets state writes none.
    pub fn destination_selects(&self) -> [u8; 4] {
        use FetchOp::*;
        match self.op {
            SetGradientsH | SetGradientsV | SetTextureOffsets | SetCubemapIndex => [swizzle::MASKED as u8; 4],
            _ => swizzle::unpack(fetch1::DST_SWIZZLE.get(self.words[1])),
        }
    }

    /// Whether the loop index is added to either register.
    pub fn is_relative(&self) -> bool {
        fetch0::SRC_REL.is_set(self.words[0]) || self.op != FetchOp::Semantic && fetch1::DST_REL.is_set(self.words[1])
    }

    /// The offsets of a texture fetch, in half texels.
    pub fn offsets(&self) -> [i32; 3] {
        [tex2::OFFSET_X, tex2::OFFSET_Y, tex2::OFFSET_Z].map(|field| field.get_signed(self.words[2]))
    }
}
