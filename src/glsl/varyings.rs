//! What one stage must know of the next, to link to it by name.

use crate::error::{Error, Result};

const MAX_INPUTS: usize = 64;
const MAX_NAME_BYTES: usize = 2048;

/// The inputs that a shader's code names, with the locations that they have; see [`inputs`](super::inputs).
#[derive(Clone, Debug, Default)]
pub struct Varyings {
    pub(super) inputs: heapless::Vec<Input, MAX_INPUTS>,
    names: heapless::Vec<u8, MAX_NAME_BYTES>,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(super) struct Input {
    /// A hash of its type for one vertex.
    pub signature: u32,
    /// That type, for a message, if it is no array or struct; otherwise 0.
    pub numeric: u16,
    /// Where its name starts and ends. A block goes by its own name, and not its instance's.
    pub name: [u16; 2],
    pub location: u8,
    pub count: u8,
    pub component: u8,
    pub is_of_patch: bool,
    /// The shader has given it its location.
    pub is_explicit: bool,
    /// It has the same location in every shader.
    pub is_fixed_function: bool,
}

impl Varyings {
    pub(super) fn add(&mut self, input: Input, name: &[u8]) -> Result<()> {
        let start = self.names.len() as u16;
        self.names
            .extend_from_slice(name)
            .map_err(|_| Error::limit(MAX_NAME_BYTES as u32, "bytes in the names of linked inputs"))?;
        let named = Input { name: [start, self.names.len() as u16], ..input };
        self.inputs.push(named).map_err(|_| Error::limit(MAX_INPUTS as u32, "linked inputs"))
    }

    pub(super) fn name(&self, input: &Input) -> &[u8] {
        self.text(input.name)
    }

    pub(super) fn text(&self, [start, end]: [u16; 2]) -> &[u8] {
        self.names.get(start.into()..end.into()).unwrap_or_default()
    }

    /// All that it says, for the cache's keys.
    #[cfg(feature = "cache")]
    pub(crate) fn contents(&self) -> impl serde::Serialize {
        (self.inputs.as_slice(), self.names.as_slice())
    }
}
