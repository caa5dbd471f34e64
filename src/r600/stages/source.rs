//! What the VS, ES and LS stages ask of the shader that runs in them, which is a vertex or an evaluation shader.

use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::Value;
use crate::r600::Varying;
use crate::r600::mir::{Src, Vec4};
use crate::r600::registers::{MAX_VARYINGS, Tessellator};
use crate::r600::select::{Context, Job};

/// A number from the hardware that the stage needs for its outputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Id {
    Primitive,
    /// The vertex's place in its patch.
    InPatch,
}

pub(super) struct SourceState<'s> {
    pub inputs: List<'s, Varying>,
    pub semantics: [u8; MAX_VARYINGS],
    pub tessellator: Option<Tessellator>,
}

/// The methods are as those of a [`Stage`](crate::r600::select::Stage).
pub(super) trait Source<'i, 's>: Sized {
    fn new(job: Job<'i>, scratch: Scratch<'s>) -> Result<Self>;

    fn note(&mut self, load: Value, used: u8) -> Result<()>;

    fn count(&self) -> usize;

    /// Gives the id that is `wanted`.
    fn begin(&mut self, cx: &mut Context, wanted: Option<Id>) -> Result<Src>;

    fn load(&mut self, cx: &mut Context, load: Value) -> Result<Vec4>;

    fn finish(self) -> SourceState<'s>;
}
