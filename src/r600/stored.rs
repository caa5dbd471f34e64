//! A program as bytes, to keep in a file or a cache.
//!
//! The magic and a little-endian 16-bit version come first. Then, in postcard's encoding: the registers with the
//! chip's name, the bindings, the inputs, the outputs and the driver's values. The code follows as a length
//! and little-endian words.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use zerocopy::IntoBytes;

use super::{Chip, Program};
use crate::arena::Arena;
use crate::error::{Buffer, Detail, Error, Result};

const DAMAGED: Error = Error::invalid("the stored program is damaged or cut short");

/// Words that postcard does not shorten, so that the code stands in the file as the GPU reads it.
struct Code<'c>(&'c [u32]);

impl Serialize for Code<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|word| word.to_le_bytes()))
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
    /// The version of the stored form.
    pub const FORMAT_VERSION: u16 = 1;

    fn stored(&self) -> impl Serialize {
        let header = (Self::MAGIC, Self::FORMAT_VERSION.to_le_bytes());
        (header, &self.registers, self.bindings, self.inputs, self.outputs, self.driver_values, Code(self.code))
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
        let mut rest = bytes.strip_prefix(&Self::MAGIC).ok_or(Error::invalid("this is not a stored program"))?;
        let version = u16::from_le_bytes(take(&mut rest)?);
        if version != Self::FORMAT_VERSION {
            return Err(Error::unsupported("program format version").naming(Detail::Number(version.into())));
        }
        let arena = Arena::new(memory, Buffer::Arena);
        let program = Program {
            registers: take(&mut rest)?,
            bindings: take_list(&mut rest, &arena, core::convert::identity)?,
            inputs: take_list(&mut rest, &arena, core::convert::identity)?,
            outputs: take_list(&mut rest, &arena, core::convert::identity)?,
            driver_values: take_list(&mut rest, &arena, core::convert::identity)?,
            code: take_list(&mut rest, &arena, u32::from_le_bytes)?,
            peak_bytes: arena.peak_bytes(),
        };
        if rest.is_empty() { Ok(program) } else { Err(DAMAGED) }
    }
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
) -> Result<&'s [T]> {
    let count = take::<u32>(bytes)? as usize;
    if count > bytes.len() {
        return Err(DAMAGED);
    }
    let items = arena.lasting(count, T::default())?;
    items.iter_mut().try_for_each(|item| take(bytes).map(|stored| *item = convert(stored)))?;
    Ok(items)
}
