//! The open ALU clause: its slots, and at its end its markers and its uniforms' selectors.

use super::{Body, Code, Control};
use crate::error::Result;
use crate::r600::clauses::{self, Cover, Locks, MAX_MARKER_WORDS, Run, Site};
use crate::r600::isa::{CfAluOp, alu0, alu1, cf_alu1, cf1, operand, sel};
use crate::r600::mir::{NodeId, Src};

/// An ALU instruction or a pair of literals, with its registers left blank.
#[derive(Clone, Copy, Default)]
pub struct AluSlot {
    pub words: [u32; 2],
    /// Each operand's [payload](Src::payload). Its selector says what that is the number of.
    pub payloads: [u16; 3],
    /// The node whose result or effect it makes.
    pub node: NodeId,
}

impl AluSlot {
    /// No node has this id.
    const LITERALS: NodeId = NodeId::new(u16::MAX as usize);

    /// An instruction that reads no node and no uniform.
    pub fn new(words: [u32; 2], node: NodeId) -> Self {
        Self { words, payloads: [0; 3], node }
    }

    pub fn of_literals(pair: [u32; 2]) -> Self {
        Self::new(pair, Self::LITERALS)
    }

    #[inline(always)]
    pub fn is_literals(&self) -> bool {
        self.node == Self::LITERALS
    }

    /// Each operand's selector. That of a register is still 0, and so is that of an absent operand.
    #[cfg_attr(not(small), inline(always))]
    pub fn selectors(&self) -> [u32; 3] {
        let [word0, word1] = self.words;
        let third = if alu1::IS_OP3.is_set(word1) { alu1::SRC2.get(word1) } else { 0 };
        [operand::SEL.get(alu0::SRC0.get(word0)), operand::SEL.get(alu0::SRC1.get(word0)), operand::SEL.get(third)]
    }

    /// The value that each operand reads, from a register or from PV or PS.
    pub fn operands(&self) -> [NodeId; 3] {
        let ([a, b, c], [first, second, third]) = (self.selectors(), self.payloads);
        let node = |selector, payload: u16| match selector {
            0 | sel::PV | sel::PS => NodeId::new(payload.into()),
            _ => NodeId::NONE,
        };
        [node(a, first), node(b, second), node(c, third)]
    }

    fn select_uniforms(&mut self, cover: &Cover) {
        for (source, (selector, payload)) in (0..).zip(self.selectors().into_iter().zip(self.payloads)) {
            if selector.wrapping_sub(sel::KCACHE0) < sel::KCACHE_SET_SIZE {
                Site { pair: 0u8, source }.select(&mut self.words, cover, Src::constant_of(payload));
            }
        }
    }
}

impl Code<'_> {
    pub fn has_alu(&self) -> bool {
        !self.alu.is_empty()
    }

    /// The slots of the open ALU clause.
    #[inline]
    pub fn clause_slots(&self) -> usize {
        self.alu.len() - self.alu_start
    }

    /// Makes room for one group: five slots, and two pairs of literals.
    #[cfg_attr(not(small), inline(always))]
    pub fn begin_group(&mut self) -> Result<()> {
        self.alu.reserve(7)
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn add_slot(&mut self, slot: AluSlot) {
        self.alu.push_reserved(slot);
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn last_slot(&mut self) -> &mut AluSlot {
        self.alu.top()
    }

    #[inline]
    pub fn end_alu_clause(&mut self) -> Result<()> {
        self.end_alu_clause_as(CfAluOp::Plain)
    }

    #[inline]
    pub(super) fn end_alu_clause_as(&mut self, kind: CfAluOp) -> Result<()> {
        let locks = core::mem::replace(&mut self.locks, Locks::new(self.chip.generation()));
        if self.clause_slots() == 0 { Ok(()) } else { self.add_markers(kind, locks) }
    }

    fn add_markers(&mut self, kind: CfAluOp, locks: Locks) -> Result<()> {
        let mut run = Run::new(self.chip);
        (run.address, run.marker_address, run.kind, run.nesting) =
            (self.alu_start as u32, self.here(), kind, self.nesting);
        let cover = if self.has_constant_file { Locks::new(self.generation()) } else { locks }.cover();
        if !cover.has_usual_selectors() {
            let instructions = self.alu.iter_mut().skip(self.alu_start).filter(|slot| !slot.is_literals());
            instructions.for_each(|slot| slot.select_uniforms(&cover));
        }
        let (mut markers, loads_ar) = ([0; MAX_MARKER_WORDS], core::mem::take(&mut self.loads_ar));
        let count = clauses::mark_one(&run, self.clause_slots(), cover, loads_ar, &mut markers)?;
        for &words in markers.as_chunks().0.iter().take(count) {
            // A PUSH or ALU_EXTENDED may go with the marker itself.
            let is_marker = cf1::IS_ALU.is_set(words[1])
                && cf_alu1::INST.get(words[1]) != CfAluOp::Extended.number(self.generation());
            let body = if is_marker { Body::AluClause } else { Body::None };
            self.control.push(Control { words, body, node: NodeId::NONE })?;
        }
        self.alu_start = self.alu.len();
        Ok(())
    }
}
