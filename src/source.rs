//! One way in for every form of a shader, which is told from the others by its content.

use crate::Options;
use crate::arena::{Arena, Scratch};
use crate::error::{Buffer, Error, Result};
use crate::ir::{self, Ir};

/// The forms that a shader comes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// A SPIR-V module, or anything that is none of the others.
    Spirv,
    /// The bytes of [`Ir::bytes`].
    BinaryIr,
    /// Text IR.
    #[cfg(feature = "text")]
    TextIr,
}

impl Source {
    /// The form that `input` has.
    pub fn of(input: &[u8]) -> Source {
        match input {
            _ if input.starts_with(&ir::MAGIC) => Source::BinaryIr,
            #[cfg(feature = "text")]
            _ if ir::text::is_text(input) => Source::TextIr,
            _ => Source::Spirv,
        }
    }
}

/// A size of memory to start with, for a shader of `input_bytes`.
///
/// Inlining and unrolling can make a rare shader need more; [`Error::room`] then has a size to try.
pub const fn memory_estimate(input_bytes: usize) -> usize {
    /// What the smallest shader can be unrolled to, with the back end's tables for that.
    const LEAST: usize = 512 * 1024;
    const PER_INPUT_BYTE: usize = 16;
    input_bytes.saturating_mul(PER_INPUT_BYTE).saturating_add(LEAST)
}

/// Reads a shader of any form into an arena over `memory`, and lends both to `work`.
pub fn with_ir<R>(
    input: &[u8],
    memory: &mut [u8],
    options: &Options,
    work: impl for<'a> FnOnce(&mut Ir<'a>, &'a Arena<'a>) -> Result<R>,
) -> Result<R> {
    let arena = arena_for(input, memory)?;
    let result = work(&mut read(input, &arena, arena.scratch(), options)?, &arena);
    arena.scratch().faults().check().and(result)
}

/// An arena over `memory`, which starts with a copy of `input` if that is binary IR.
pub(crate) fn arena_for<'m>(input: &[u8], memory: &'m mut [u8]) -> Result<Arena<'m>> {
    if Source::of(input) == Source::BinaryIr {
        let start =
            memory.get_mut(..input.len()).ok_or(Error::no_room(Buffer::Arena, input.len().saturating_mul(2)))?;
        start.iter_mut().zip(input).for_each(|(to, from)| *to = *from);
    }
    Ok(Arena::new(memory, Buffer::Arena))
}

/// Reads `input` into the arena that [`arena_for`] made for it.
pub(crate) fn read<'a>(input: &[u8], arena: &'a Arena<'a>, scratch: Scratch, options: &Options) -> Result<Ir<'a>> {
    match Source::of(input) {
        #[cfg(feature = "spirv-read")]
        Source::Spirv => crate::spirv::read(input, arena, scratch, options),
        #[cfg(not(feature = "spirv-read"))]
        Source::Spirv => {
            let _ = options;
            Err(Error::unsupported("SPIR-V, in a build without its reader,"))
        }
        Source::BinaryIr => Ir::open(arena, input.len(), scratch),
        #[cfg(feature = "text")]
        Source::TextIr => ir::text::parse(input, arena, scratch),
    }
}
