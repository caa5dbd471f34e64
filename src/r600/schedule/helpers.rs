//! Tells helper pixels from real ones. No register says which they are, but a clause or a loop can be made to skip them.

use super::Scheduler;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::emit::AluSlot;
use crate::r600::isa::{AluOp, alu0, alu1, fetch1, sel, swizzle, vtx0};
use crate::r600::mir::{Channel, Fetch, Mark, NodeId};

impl Scheduler<'_, '_> {
    /// Clears the node's operand where it lies, in the valid pixels only, by a fetch that selects zero.
    pub(super) fn clear_in_valid_pixels(&mut self, id: NodeId, fetch: Fetch) -> Result<()> {
        self.end_clause()?;
        self.tick()?;
        let operands = self.graph.nodes[id].src;
        let channel = Channel::of_dword(self.read_register(&operands)[0].into());
        self.consume_any(operands);
        // Cemu makes invalid GLSL of that select, so there a MOV does it, in a loop of one round.
        if self.chip.has(Errata::EMULATED) {
            let word1 = AluOp::Mov.encode(self.generation) | alu1::WRITE.mask() | alu1::DST_CHAN.put(channel.number());
            let words = [alu0::LAST.mask() | alu0::SRC0.put(sel::ZERO), word1];
            self.code.add_mark(Mark::Loop { skips_helpers: true }, NodeId::NONE)?;
            self.code.begin_group()?;
            self.code.add_slot(AluSlot::new(words, self.graph.value_of(operands[0])));
            self.code.add_mark(Mark::Break, NodeId::NONE)?;
            return self.code.add_mark(Mark::EndLoop, NodeId::NONE);
        }
        let (mut words, mut selects) = (self.graph.words[fetch.words], [swizzle::MASKED as u8; 4]);
        selects[channel] = swizzle::ZERO as u8;
        words[0] |= vtx0::SRC_CHAN.put(channel.number());
        words[1] |= fetch1::DST_SWIZZLE.put(swizzle::pack(selects));
        self.code.add_fetch(words, id)?;
        self.code.end_fetch_clause(fetch.mode)
    }
}
