//! What selection asks of a hardware stage. All that differs from one stage to the next is behind this.

use super::{Context, Flow};
use crate::error::{Error, Result};
use crate::ir::Value;
use crate::r600::bindings::Rats;
use crate::r600::legalize::LOWERED_FOR_INTEL;
use crate::r600::mir::{Src, Vec4};

/// What holds of a stage whatever the shader.
pub struct StageTraits {
    pub rats: Rats,
    /// Whether some lanes run only to give their neighbours derivatives.
    pub has_helpers: bool,
}

/// A copy shader and the default control shader are made of no IR.
const NO_BODY: Error = Error::internal("a stage without a body reads an input");
const NO_OWN_PIXEL: Error = Error::unsupported("an input attachment outside a fragment shader");

/// The methods are in the order in which they are called.
pub trait Stage {
    /// Before any node is made, and from the last load to the first: the components in the mask `used` are read.
    fn note_input(&mut self, _load: Value, _used: u8) -> Result<()> {
        Err(NO_BODY)
    }

    /// The same for a read of an input attachment.
    fn note_own_pixel(&mut self, _read: Value) -> Result<()> {
        Err(NO_OWN_PIXEL)
    }

    /// How many different inputs have been noted.
    fn inputs(&self) -> usize {
        0
    }

    /// Adds the `Input` nodes, and then the work that is done on them once.
    fn begin(&mut self, cx: &mut Context) -> Result<()>;

    fn load_input(&mut self, _cx: &mut Context, _load: Value) -> Result<Vec4> {
        Err(NO_BODY)
    }

    /// The integer coordinates of this pixel.
    fn own_pixel(&mut self, _cx: &mut Context) -> Result<[Src; 2]> {
        Err(NO_OWN_PIXEL)
    }

    /// `is_nested` says that the store is inside an if or a loop.
    fn store_output(&mut self, _cx: &mut Context, _store: Value, _data: Vec4, _is_nested: bool) -> Result<()> {
        Err(Error::internal("a store to an output has not become a message"))
    }

    /// A load of an output, or a URB read.
    fn load_output(&mut self, _cx: &mut Context, _load: Value) -> Result<Vec4> {
        Err(LOWERED_FOR_INTEL)
    }

    /// A URB write, an emit or a cut.
    fn send(&mut self, _cx: &mut Context, _message: Value) -> Result<()> {
        Err(LOWERED_FOR_INTEL)
    }

    /// Whether a barrier has lanes of other waves to wait for.
    fn has_several_waves(&self) -> bool {
        false
    }

    /// Adds the exports, and works out the state registers.
    fn end(&mut self, cx: &mut Context, flow: &mut Flow) -> Result<()>;
}
