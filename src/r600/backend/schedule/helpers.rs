//! Tells helper pixels from real ones. No register says which they are, but a clause or a loop can be made to skip them.

use super::Scheduler;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::backend::code::Pending;
use crate::r600::backend::graph::Node;
use crate::r600::isa::{AluOp, alu0, alu1, fetch1, sel, swizzle, vtx0};

impl Scheduler<'_, '_> {
    /// Clears the mark's operand where it lies, in the valid pixels only, by a fetch that selects zero.
    pub(super) fn clear_in_valid_pixels(&mut self, mark: &Node) -> Result<()> {
        self.end_clause()?;
        self.tick()?;
        let (home, [channel, ..]) = self.read_register(&mark.src);
        self.consume(mark.src);
        // Cemu makes invalid GLSL of that select, so there a MOV does it, in a loop of one round.
        if self.chip.has(Errata::EMULATED) {
            self.code.begin_loop(true)?;
            let word1 = AluOp::Mov.encode(self.generation) | alu1::WRITE.mask() | alu1::DST_CHAN.put(channel.into());
            self.code.alu.push([alu0::LAST.mask() | alu0::SRC0.put(sel::ZERO), word1])?;
            self.code.alu_homes.push([0, 0, 0, home])?;
            self.code.add_break()?;
            return self.code.end_loop();
        }
        let (mut words, mut selects) = (self.graph.words[mark.aux], [swizzle::MASKED as u8; 4]);
        selects[Bounded(channel)] = swizzle::ZERO as u8;
        words[0] |= vtx0::SRC_CHAN.put(channel.into());
        words[1] |= fetch1::DST_SWIZZLE.put(swizzle::pack(selects));
        let start = self.code.fetches.len();
        self.code.fetches.push(Pending { words, homes: [home; 2] })?;
        self.end_fetch_clause(mark.flags, start)
    }
}
