//! The inputs of a stage that reads its varyings from a ring or from LDS: which cells those are, and the few values that
//! the hardware gives it.

use super::inputs::Inputs;
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{Ir, Op, Value};
use crate::r600::layout::{Arrangement, Cells, Reach};
use crate::r600::mir::Src;
use crate::r600::select::{Context, Job};
use crate::r600::{Target, Varying, numbers};

pub(super) struct Varyings<'i, 's> {
    ir: &'i Ir<'i>,
    target: &'i Target<'i>,
    cells: Cells,
    packed: Arrangement,
    loads: usize,
    pub built_ins: Inputs<'s>,
    /// Empty until they are [arranged](Varyings::arrange).
    pub layout: List<'s, Varying>,
    scratch: Scratch<'s>,
}

impl<'i, 's> Varyings<'i, 's> {
    /// `packed` is the arrangement if the stage before is to be linked to this one.
    pub(super) fn new(job: Job<'i>, packed: Arrangement, scratch: Scratch<'s>) -> Result<Self> {
        let (built_ins, layout) = (Inputs::new(scratch)?, scratch.list(0)?);
        Ok(Self {
            ir: job.ir,
            target: job.target,
            cells: Cells::default(),
            packed,
            loads: 0,
            built_ins,
            layout,
            scratch,
        })
    }

    /// Says whether the load is of a varying.
    pub(super) fn note(&mut self, load: Value, used: u8) -> Result<bool> {
        let Some(reach) = Reach::of(self.ir, load)? else {
            return self.built_ins.note(self.ir, load, used).map(|()| false);
        };
        self.cells.add_reach(&reach, used);
        self.loads += 1;
        Ok(true)
    }

    pub(super) fn count(&self) -> usize {
        self.loads + self.built_ins.list.len()
    }

    pub(super) fn arrange(&mut self) -> Result<()> {
        self.built_ins.put_in_order();
        self.layout = match self.target.packs_inputs {
            true => self.cells.arrange(self.packed, self.scratch)?,
            false => {
                self.cells.in_fixed_slots(self.target.input_numbers, Some(numbers::UNNUMBERED_INPUT), self.scratch)?
            }
        };
        Ok(())
    }
}

/// Which vertex an access is to.
pub(super) fn vertex_of(cx: &mut Context, access: Value) -> Src {
    let base = &cx.ir[cx.ir[access].base()];
    let vertex = if base.op() == Op::Element { cx.value(base.index()) } else { Src::ZERO };
    cx.mir.plain(vertex)
}
