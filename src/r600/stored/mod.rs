//! A program as bytes, to keep in a file or a cache.
//!
//! The magic and a little-endian 16-bit version come first. Then, in postcard's encoding: the registers with the
//! chip's name, the bindings, the inputs, the outputs and the driver's values, as [`parts`] spells them out. Version 2
//! then adds a byte for per-sample shading, and for each binding whether it is uncached, or its first counter. The code comes
//! last, as a length and little-endian words.

mod parts;

use serde::de::DeserializeOwned;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zerocopy::IntoBytes;

use self::parts::Stored;
use super::registers::{StageRegisters, baryc_cntl, ps_in_control_0, ps_in_control_1, ps_input_cntl};
use super::{Binding, BindingKind, Chip, Program, Registers};
use crate::arena::Arena;
use crate::error::{Buffer, Detail, Error, Place, Result};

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

/// What version 2 adds.
struct Additions<'p>(&'p Program<'p>);

impl Serialize for Additions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut flags = serializer.serialize_tuple(1 + self.0.bindings.len())?;
        flags.serialize_element(&self.0.per_sample_shading)?;
        for binding in self.0.bindings {
            match binding.kind {
                BindingKind::AtomicCounters if cfg!(feature = "counters") => flags.serialize_element(&binding.counter),
                _ => flags.serialize_element(&binding.is_uncached),
            }?;
        }
        flags.end()
    }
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
        let mut rest = bytes;
        Self::take_from(&mut rest, memory).map_err(|error| error.at(Place::Byte((bytes.len() - rest.len()) as u32)))
    }

    /// After a refusal, `rest` starts at the part that is at fault.
    fn take_from(rest: &mut &[u8], memory: &'a mut [u8]) -> Result<Self> {
        *rest = rest.strip_prefix(&Self::MAGIC).ok_or(Error::invalid("this is not a stored program"))?;
        let version = u16::from_le_bytes(take(&mut &**rest)?);
        if !(1..=Self::FORMAT_VERSION).contains(&version) {
            return Err(Error::unsupported("program format version").naming(Detail::Number(version.into())));
        }
        take::<[u8; 2]>(rest)?;
        let arena = Arena::new(memory, Buffer::Arena);
        let Stored(registers) = take(rest)?;
        let bindings = take_list(rest, &arena, live::<Binding>)?;
        let inputs = take_list(rest, &arena, live)?;
        let outputs = take_list(rest, &arena, live)?;
        let driver_values = take_list(rest, &arena, live)?;
        let per_sample_shading = if version == 1 { has_per_sample_input(&registers) } else { take(rest)? };
        for binding in &mut *bindings {
            match binding.kind {
                // Version 1 does not say which storage is coherent, so any may be.
                kind if version == 1 => binding.is_uncached = kind.is_storage() && binding.is_used,
                BindingKind::AtomicCounters => binding.counter = take(rest)?,
                _ => binding.is_uncached = take(rest)?,
            }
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
            per_sample_shading,
            copy_shader: None,
            has_packed_inputs: false,
            peak_bytes,
            passes_cut_short,
        })
    }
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
