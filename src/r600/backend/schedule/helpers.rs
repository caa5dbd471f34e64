//! Tells helper pixels from real ones. No register says which they are, but a fetch clause can be made to skip them.

use super::Scheduler;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::r600::backend::code::Pending;
use crate::r600::backend::graph::Node;
use crate::r600::isa::{CfOp, FetchOp, cf1, fetch0, fetch1, swizzle, tex2};

impl Scheduler<'_, '_> {
    /// Clears the mark's operand where it lies, in the valid pixels only. The fetch reads nothing.
    pub(super) fn clear_in_valid_pixels(&mut self, mark: &Node) -> Result<()> {
        self.end_clause()?;
        self.tick()?;
        let (home, [channel, ..]) = self.read_register(&mark.src);
        self.consume(mark.src);
        let mut selects = [swizzle::MASKED as u8; 4];
        selects[Bounded(channel)] = swizzle::ZERO as u8;
        let words = [
            fetch0::INST.put(FetchOp::GetGradientsH.number(self.generation)),
            fetch1::DST_SWIZZLE.put(swizzle::pack(selects)),
            tex2::SRC_SWIZZLE.put(swizzle::pack([swizzle::ZERO as u8; 4])),
        ];
        let address = 2 * self.code.fetches.len() as u32;
        self.code.fetches.push(Pending { words, homes: [home, 0] })?;
        self.code.add(CfOp::Tex, address, cf1::VALID_PIXEL_MODE.on(self.generation).mask()).map(drop)
    }
}
