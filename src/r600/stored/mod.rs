//! A program as bytes, to keep in a file or a cache.
//!
//! The magic and a little-endian 16-bit version come first. Then, in postcard's encoding: the registers with the
//! chip's name, the bindings, the inputs, the outputs and the driver's values, as [`parts`] spells them out. Version 2
//! then adds a byte of [`Flags`], for each binding whether it is uncached or else its first counter, and what the flags
//! announce. The code comes last, as a length and little-endian words.

mod parts;
#[cfg_attr(not(feature = "stages"), allow(dead_code))]
mod stages;

use serde::de::DeserializeOwned;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zerocopy::IntoBytes;

use self::parts::Stored;
use self::stages::VertexAdditions;
use super::registers::{StageRegisters, baryc_cntl, ps_in_control_0, ps_in_control_1, ps_input_cntl};
use super::{Binding, BindingKind, Chip, CopyShader, Program, Registers};
use crate::arena::Arena;
use crate::error::{Buffer, Detail, Error, Place, Result};
use crate::ir::Value;

const DAMAGED: Error = Error::invalid("the stored program is damaged or cut short");

/// Words that postcard does not shorten, so that the code stands in the file as the GPU reads it.
struct Code<'c>(&'c [u32]);

impl Serialize for Code<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|word| word.to_le_bytes()))
    }
}

/// A length, and then each item in its stored form.
struct List<'l, T>(&'l [T]);

impl<'l, T> Serialize for List<'l, T>
where
    Stored<&'l T>: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Stored))
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Flags: u8 {
        const PER_SAMPLE_SHADING = 1 << 0;
        const PACKED_INPUTS = 1 << 1;
        /// [`VertexAdditions`] follow.
        const VERTEX_ADDITIONS = 1 << 2;
        /// A copy shader follows: its registers with their additions, the ring's resource, the ring and its code.
        const COPY_SHADER = 1 << 3;
    }
}

impl Flags {
    const OF_THIS_BUILD: Flags = if cfg!(feature = "stages") { Flags::all() } else { Flags::PER_SAMPLE_SHADING };
}

/// What version 2 adds.
struct Additions<'p>(&'p Program<'p>);

impl Serialize for Additions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (program, mut flags) = (self.0, Flags::empty());
        let vertex = Some(vertex_additions(&program.registers))
            .filter(|it| cfg!(feature = "stages") && *it != Default::default());
        let copy = program.copy_shader.as_ref().filter(|_| cfg!(feature = "stages"));
        flags.set(Flags::PER_SAMPLE_SHADING, program.per_sample_shading);
        flags.set(Flags::PACKED_INPUTS, program.has_packed_inputs);
        flags.set(Flags::VERTEX_ADDITIONS, vertex.is_some());
        flags.set(Flags::COPY_SHADER, copy.is_some());
        // Postcard does not store a tuple's length.
        let mut parts = serializer.serialize_tuple(0)?;
        parts.serialize_element(&(flags & Flags::OF_THIS_BUILD).bits())?;
        for binding in program.bindings {
            match binding.kind {
                BindingKind::AtomicCounters if cfg!(feature = "counters") => parts.serialize_element(&binding.counter),
                _ => parts.serialize_element(&binding.is_uncached),
            }?;
        }
        vertex.iter().try_for_each(|additions| parts.serialize_element(additions))?;
        if let Some(CopyShader { code, registers, ring_resource, ring }) = copy {
            parts.serialize_element(&(
                Stored(registers),
                vertex_additions(registers),
                ring_resource,
                List(ring),
                Code(code),
            ))?;
        }
        parts.end()
    }
}

fn vertex_additions(registers: &Registers) -> VertexAdditions {
    if let StageRegisters::Vertex(vertex) = &registers.stage { VertexAdditions::of(vertex) } else { Default::default() }
}

impl Serialize for Chip {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Chip {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Chip::from_name(Deserialize::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("no such chip"))
    }
}

impl<'a> Program<'a> {
    /// The first bytes of a stored program.
    pub const MAGIC: [u8; 8] = *b"KILNPROG";
    /// The version of the stored form that is written. Earlier ones are still read.
    pub const FORMAT_VERSION: u16 = 2;

    fn stored(&self) -> impl Serialize {
        let header = (Self::MAGIC, Self::FORMAT_VERSION.to_le_bytes());
        let lists = (List(self.bindings), List(self.inputs), List(self.outputs), List(self.driver_values));
        (header, Stored(&self.registers), lists, Additions(self), Code(self.code))
    }

    /// How many bytes [`store`](Self::store) writes.
    pub fn stored_size(&self) -> usize {
        postcard::experimental::serialized_size(&self.stored()).unwrap_or_default()
    }

    /// Writes the program to the start of `output`, and gives that part.
    pub fn store<'o>(&self, output: &'o mut [u8]) -> Result<&'o mut [u8]> {
        postcard::to_slice(&self.stored(), output).map_err(|_| Error::no_room(Buffer::Output, self.stored_size()))
    }

    /// Reads a stored program into `memory`. The code is not checked, and the bindings name no variables.
    pub fn load(bytes: &[u8], memory: &'a mut [u8]) -> Result<Self> {
        Self::load_naming(bytes, memory, &[])
    }

    /// The same, with the little-endian id of each binding's variable.
    pub(crate) fn load_naming(bytes: &[u8], memory: &'a mut [u8], variables: &[[u8; 2]]) -> Result<Self> {
        let mut rest = bytes;
        Self::take_from(&mut rest, memory, variables)
            .map_err(|error| error.at(Place::Byte((bytes.len() - rest.len()) as u32)))
    }

    /// After a refusal, `rest` starts at the part that is at fault.
    fn take_from(rest: &mut &[u8], memory: &'a mut [u8], variables: &[[u8; 2]]) -> Result<Self> {
        *rest = rest.strip_prefix(&Self::MAGIC).ok_or(Error::invalid("this is not a stored program"))?;
        let version = u16::from_le_bytes(take(&mut &**rest)?);
        if !(1..=Self::FORMAT_VERSION).contains(&version) {
            return Err(Error::unsupported("program format version").naming(Detail::Number(version.into())));
        }
        take::<[u8; 2]>(rest)?;
        let arena = Arena::new(memory, Buffer::Arena);
        let Stored(mut registers) = take(rest)?;
        let bindings = take_list(rest, &arena, live::<Binding>)?;
        if cfg!(feature = "cache") {
            bindings
                .iter_mut()
                .zip(variables)
                .for_each(|(binding, &id)| binding.variable = Value::new(u16::from_le_bytes(id)));
        }
        let inputs = take_list(rest, &arena, live)?;
        let outputs = take_list(rest, &arena, live)?;
        let driver_values = take_list(rest, &arena, live)?;
        let flags = if version == 1 { has_per_sample_input(&registers).into() } else { take::<u8>(rest)? };
        if flags & !Flags::OF_THIS_BUILD.bits() != 0 {
            return Err(DAMAGED);
        }
        let flags = Flags::from_bits_retain(flags) & Flags::OF_THIS_BUILD;
        for binding in &mut *bindings {
            match binding.kind {
                // Version 1 does not say which storage is coherent, so any may be.
                kind if version == 1 => binding.is_uncached = kind.is_storage() && binding.is_used,
                BindingKind::AtomicCounters => binding.counter = take(rest)?,
                _ => binding.is_uncached = take(rest)?,
            }
        }
        if flags.contains(Flags::VERTEX_ADDITIONS) {
            take_vertex_additions(rest, &mut registers)?;
        }
        let copy_shader = flags.contains(Flags::COPY_SHADER).then(|| take_copy_shader(rest, &arena)).transpose()?;
        let is_geometry = matches!(registers.stage, StageRegisters::Geometry(_));
        if cfg!(feature = "stages")
            && copy_shader.map(|copy| copy.registers.chip) != is_geometry.then_some(registers.chip)
        {
            return Err(DAMAGED);
        }
        let code = take_list(rest, &arena, u32::from_le_bytes)?;
        if !rest.is_empty() {
            return Err(Error::invalid("more follows the end of the stored program"));
        }
        let peak_bytes = arena.peak_bytes();
        let passes_cut_short = crate::Passes::empty();
        Ok(Program {
            code,
            registers,
            bindings,
            inputs,
            outputs,
            driver_values,
            per_sample_shading: flags.contains(Flags::PER_SAMPLE_SHADING),
            copy_shader,
            has_packed_inputs: flags.contains(Flags::PACKED_INPUTS),
            declarations: &[],
            peak_bytes,
            passes_cut_short,
        })
    }
}

fn take_vertex_additions(rest: &mut &[u8], registers: &mut Registers) -> Result<()> {
    let StageRegisters::Vertex(vertex) = &mut registers.stage else { return Err(DAMAGED) };
    take(rest).map(|additions: VertexAdditions| additions.add_to(vertex))
}

fn take_copy_shader<'a>(rest: &mut &[u8], arena: &Arena<'a>) -> Result<CopyShader<'a>> {
    let Stored(mut registers) = take(rest)?;
    take_vertex_additions(rest, &mut registers)?;
    if let StageRegisters::Vertex(vertex) = &mut registers.stage {
        vertex.is_copy_shader = true;
    }
    let (ring_resource, ring) = (take(rest)?, take_list(rest, arena, live)?);
    Ok(CopyShader { registers, ring_resource, ring, code: take_list(rest, arena, u32::from_le_bytes)? })
}

/// All that version 1 shows of per-sample shading.
fn has_per_sample_input(registers: &Registers) -> bool {
    let StageRegisters::Pixel(pixel) = &registers.stage else { return false };
    pixel.in_control_0 & ps_in_control_0::POSITION_SAMPLE.mask() != 0
        || pixel.in_control_1 & ps_in_control_1::FIXED_PT_POSITION_ENA.mask() != 0
        || pixel.baryc_cntl & (baryc_cntl::PERSP_SAMPLE_ENA.mask() | baryc_cntl::LINEAR_SAMPLE_ENA.mask()) != 0
        || pixel.inputs().iter().any(|input| input & ps_input_cntl::SEL_SAMPLE.mask() != 0)
}

fn live<T>(stored: Stored<T>) -> T {
    stored.0
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let item;
    (item, *bytes) = postcard::take_from_bytes(bytes).map_err(|_| DAMAGED)?;
    Ok(item)
}

fn take_list<'s, S: DeserializeOwned, T: Copy + Default + IntoBytes>(
    bytes: &mut &[u8],
    arena: &Arena<'s>,
    convert: impl Fn(S) -> T,
) -> Result<&'s mut [T]> {
    let mut items = *bytes;
    let count = take::<u32>(&mut items)? as usize;
    if count > items.len() {
        return Err(DAMAGED);
    }
    *bytes = items;
    let items = arena.lasting(count, T::default())?;
    items.iter_mut().try_for_each(|item| take(bytes).map(|stored| *item = convert(stored)))?;
    Ok(items)
}
