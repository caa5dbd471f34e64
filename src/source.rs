//! One way in for every form of a shader, which is told from the others by its content.

use crate::Options;
use crate::arena::{Arena, Scratch};
use crate::bounded::copy_items;
use crate::error::{Buffer, Error, Result};
use crate::ir::{self, Ir};
use crate::subset::{HAS_IR_INPUT, NO_IR_INPUT};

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
    /// Any other text.
    #[cfg(feature = "glsl")]
    Glsl,
}

impl Source {
    /// The form that `input` has.
    pub fn of(input: &[u8]) -> Source {
        match input {
            // This comes first, as the test for text reads all that is UTF-8.
            _ if has_spirv_magic(input) => Source::Spirv,
            _ if input.starts_with(&ir::MAGIC) => Source::BinaryIr,
            #[cfg(feature = "text")]
            _ if ir::text::is_text(input) => Source::TextIr,
            // SPIR-V assembly goes to the reader of modules, which says what converts it.
            #[cfg(feature = "glsl")]
            _ if [&b"; SPIR-V"[..], b"OpCapability"]
                .iter()
                .any(|start| input.trim_ascii_start().starts_with(start)) =>
            {
                Source::Spirv
            }
            #[cfg(feature = "glsl")]
            _ if !input.is_empty() && input.iter().take(16).all(|&byte| byte >= b'\t') => Source::Glsl,
            _ => Source::Spirv,
        }
    }
}

fn has_spirv_magic(input: &[u8]) -> bool {
    const MAGICS: [[u8; 4]; 2] = [spirv::MAGIC_NUMBER.to_le_bytes(), spirv::MAGIC_NUMBER.to_be_bytes()];
    input.first_chunk().is_some_and(|first| MAGICS.contains(first))
}

/// The inputs of a stage that has been read from GLSL, for the stage before it to meet by name.
#[cfg(feature = "r600")]
#[derive(Default)]
pub(crate) struct NamedInputs(#[cfg(feature = "glsl")] core::cell::OnceCell<crate::glsl::Varyings>);

/// A size of memory to start with, for SPIR-V or IR of `input_bytes`. For text, see `glsl_memory_estimate`.
///
/// It leaves room for unrolling, which the size does not foretell, so most shaders need far less. Inlining and unrolling
/// can make a rare one need more; [`Error::room`] then has a size to try.
pub const fn memory_estimate(input_bytes: usize) -> usize {
    /// A small shader has only small loops to unroll, and a large one is held by the default budget.
    const UNROLLED_PER_INPUT_BYTE: usize = 48;
    const MOST_UNROLLED: usize = 384 * 1024;
    /// The front end's tables take room however short the text is.
    const LEAST_FOR_TEXT: usize = 48 * 1024;
    let unrolled = input_bytes.saturating_mul(UNROLLED_PER_INPUT_BYTE);
    let sum = likely_need(input_bytes).saturating_add(if unrolled < MOST_UNROLLED { unrolled } else { MOST_UNROLLED });
    if cfg!(feature = "glsl") && sum < LEAST_FOR_TEXT { LEAST_FOR_TEXT } else { sum }
}

/// As [`memory_estimate`], for GLSL text. `text_bytes` counts all its strings, and the files that it includes.
#[cfg(feature = "glsl")]
pub const fn glsl_memory_estimate(text_bytes: usize) -> usize {
    /// The text of a shader that unrolls far is about a third of its SPIR-V.
    const SPIRV_BYTES_PER_BYTE: usize = 3;
    memory_estimate(text_bytes.saturating_mul(SPIRV_BYTES_PER_BYTE))
}

/// What is enough for nine modules in ten.
const fn likely_need(input_bytes: usize) -> usize {
    const LEAST: usize = 8 * 1024;
    const PER_INPUT_BYTE: usize = 8;
    input_bytes.saturating_mul(PER_INPUT_BYTE).saturating_add(LEAST)
}

/// The same for text.
#[cfg(all(feature = "glsl", feature = "r600"))]
const fn likely_need_of_text(text_bytes: usize) -> usize {
    const LEAST: usize = 24 * 1024;
    const PER_TEXT_BYTE: usize = 16;
    text_bytes.saturating_mul(PER_TEXT_BYTE).saturating_add(LEAST)
}

/// Reads a shader of any form into an arena over `memory`, and lends both to `work`.
pub fn with_ir<R>(
    input: &[u8],
    memory: &mut [u8],
    options: &Options,
    work: impl for<'a> FnOnce(&mut Ir<'a>, &'a Arena<'a>) -> Result<R>,
) -> Result<R> {
    let input = Input::new(input);
    let arena = input.arena(memory)?;
    let result = work(&mut input.read(&arena, arena.scratch(), options)?, &arena);
    arena.scratch().faults().check().and(result)
}

/// A shader's bytes, and their form.
#[derive(Clone, Copy)]
pub(crate) struct Input<'i> {
    bytes: &'i [u8],
    form: Source,
    /// In a pipeline: the stage that its place implies, where its inputs go, and those of the next stage.
    #[cfg(all(feature = "glsl", feature = "r600"))]
    link: (Option<ir::Stage>, Option<&'i NamedInputs>, Option<&'i NamedInputs>),
}

impl<'i> Input<'i> {
    pub(crate) fn new(bytes: &'i [u8]) -> Self {
        Self {
            bytes,
            form: Source::of(bytes),
            #[cfg(all(feature = "glsl", feature = "r600"))]
            link: (None, None, None),
        }
    }

    /// The same, as a stage of a pipeline.
    #[cfg(feature = "r600")]
    #[cfg_attr(not(feature = "glsl"), expect(unused_variables, reason = "only GLSL links by name"))]
    pub(crate) fn linked(
        self,
        stage: Option<ir::Stage>,
        own: Option<&'i NamedInputs>,
        next: Option<&'i NamedInputs>,
    ) -> Self {
        Self {
            #[cfg(feature = "glsl")]
            link: (stage, own, next),
            ..self
        }
    }

    /// The options to read it with, if it is GLSL. With a stage, anything is that has no other form's first bytes.
    #[cfg(feature = "glsl")]
    pub(crate) fn as_glsl<'o>(self, options: &Options<'o>) -> Option<Options<'o>>
    where
        'i: 'o,
    {
        let is_claimed = options.glsl.stage.is_some() && self.form == Source::Spirv && !has_spirv_magic(self.bytes);
        (self.form == Source::Glsl || is_claimed).then(|| {
            let glsl = options.glsl;
            #[cfg(feature = "r600")]
            let glsl = {
                let (stage, _, next) = self.link;
                let next_inputs = next.and_then(|next| next.0.get()).or(glsl.next_inputs);
                crate::glsl::Options { stage: glsl.stage.or(stage), next_inputs, ..glsl }
            };
            Options { glsl, ..*options }
        })
    }

    #[cfg(feature = "glsl")]
    #[inline(never)]
    fn read_glsl<'a>(self, arena: &'a Arena<'a>, scratch: Scratch, options: &Options) -> Result<Ir<'a>> {
        #[cfg(feature = "r600")]
        if let (_, Some(own), _) = self.link {
            return self.read_linked(own, arena, scratch, options);
        }
        crate::glsl::read(self.bytes, arena, scratch, options)
    }

    /// The names take 3 KiB of stack, which a lone shader is spared.
    #[cfg(all(feature = "glsl", feature = "r600"))]
    #[inline(never)]
    fn read_linked<'a>(
        self,
        own: &NamedInputs,
        arena: &'a Arena<'a>,
        scratch: Scratch,
        options: &Options,
    ) -> Result<Ir<'a>> {
        let mut inputs = crate::glsl::Varyings::default();
        let ir = crate::glsl::read_linked(self.bytes, arena, scratch, options, Some(&mut inputs))?;
        _ = own.0.set(inputs);
        Ok(ir)
    }

    /// An arena over `memory`, which starts with a copy of the input if that is binary IR.
    pub(crate) fn arena(self, memory: &mut [u8]) -> Result<Arena<'_>> {
        if HAS_IR_INPUT && self.form == Source::BinaryIr {
            let length = self.bytes.len();
            let start = memory.get_mut(..length).ok_or(Error::no_room(Buffer::Arena, likely_need(length)))?;
            copy_items(start, self.bytes);
        }
        Ok(Arena::new(memory, Buffer::Arena))
    }

    /// An arena that runs short knows only what the present step needs. This raises the size to try to what the whole
    /// compile is likely to.
    #[cfg(feature = "r600")]
    #[cold]
    pub(crate) fn with_likely_room(self, error: Error) -> Error {
        let likely = likely_need(self.bytes.len());
        #[cfg(feature = "glsl")]
        let likely = if self.form == Source::Glsl { likely_need_of_text(self.bytes.len()) } else { likely };
        error.room().map_or(error, |(buffer, bytes)| Error::no_room(buffer, bytes.max(likely)))
    }

    /// Reads it again, over `ir`, and gives the place at which the value of a `refusal` is made.
    #[cfg(feature = "r600")]
    #[cfg_attr(not(front_end), expect(unused_variables, reason = "only the readers use them all"))]
    pub(crate) fn read_again(
        self,
        refusal: Option<(ir::Value, Error)>,
        ir: &mut Ir,
        scratch: Scratch,
        options: &Options,
    ) -> Result<crate::Place> {
        #[cfg(feature = "glsl")]
        if let Some(options) = self.as_glsl(options) {
            return crate::glsl::origin(refusal, ir, self.bytes, scratch, &options);
        }
        let sought = refusal.map_or(ir::Value::NONE, |(value, _)| value);
        match self.form {
            #[cfg(feature = "spirv-read")]
            Source::Spirv if crate::subset::HAS_SPIRV_INPUT => {
                crate::spirv::origin(sought, ir, self.bytes, scratch, options)
            }
            Source::Spirv => Ok(crate::Place::Whole),
            _ if !HAS_IR_INPUT => Ok(crate::Place::Whole),
            Source::BinaryIr => ir.restore(self.bytes).map(|()| sought.place()),
            #[cfg(feature = "text")]
            Source::TextIr => ir::text::origin(sought, ir, self.bytes, scratch),
            #[cfg(feature = "glsl")]
            Source::Glsl => Ok(crate::Place::Whole),
        }
    }

    /// Reads it into the arena that [`Input::arena`] made for it.
    pub(crate) fn read<'a>(self, arena: &'a Arena<'a>, scratch: Scratch, options: &Options) -> Result<Ir<'a>> {
        #[cfg(feature = "glsl")]
        if let Some(options) = self.as_glsl(options) {
            return self.read_glsl(arena, scratch, &options);
        }
        match self.form {
            #[cfg(feature = "spirv-read")]
            Source::Spirv if crate::subset::HAS_SPIRV_INPUT => crate::spirv::read(self.bytes, arena, scratch, options),
            Source::Spirv => {
                let _ = options;
                Err(Error::unsupported("SPIR-V, in a build without its reader,"))
            }
            _ if !HAS_IR_INPUT => Err(NO_IR_INPUT),
            Source::BinaryIr => Ir::open(arena, self.bytes.len(), scratch),
            #[cfg(feature = "text")]
            Source::TextIr => ir::text::parse(self.bytes, arena, scratch),
            #[cfg(feature = "glsl")]
            Source::Glsl => Err(Error::internal("GLSL was not read")),
        }
    }
}
