//! The module's header, and its instructions as runs of words.

use crate::arena::Scratch;
use crate::error::{Detail, Enumerant, Error, Place, Result};

const MAX_MODULE_BYTES: u32 = 64 << 20;
/// The specification's own.
const MAX_ID_BOUND: u32 = 4_194_303;

/// A little-endian word, at any alignment.
pub(super) type Word = [u8; 4];

pub(super) const HEADER_WORDS: u32 = 5;
const NEWEST_MINOR_VERSION: u8 = 6;

#[derive(Clone, Copy)]
pub(super) struct Module<'m> {
    pub words: &'m [Word],
    pub minor_version: u8,
    pub id_bound: u32,
    /// The number of the entry point that is wanted, unless the options say.
    pub entry_point: Option<u32>,
}

/// It stops at anything that is not well formed, and leaves the complaint to the reader.
#[cfg(feature = "spirv-write")]
pub(in crate::spirv) fn count_entry_points(bytes: &[u8]) -> u32 {
    use super::op;
    let is_swapped = bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes());
    let (mut at, mut count) = (HEADER_WORDS as usize, 0);
    while let Some(&word) = bytes.as_chunks().0.get(at) {
        let head = if is_swapped { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
        match head & 0xFFFF {
            _ if head >> 16 == 0 => break,
            op::EntryPoint => count += 1,
            op::Capability | op::Extension | op::ExtInstImport | op::MemoryModel => {}
            _ => break,
        }
        at += (head >> 16) as usize;
    }
    count
}

impl<'m> Module<'m> {
    /// Checks the header. A big-endian module is copied into `scratch`, turned round.
    pub(super) fn open(bytes: &'m [u8], scratch: Scratch<'m>) -> Result<Self> {
        let (mut words, odd_bytes) = bytes.as_chunks::<4>();
        let magic = words.first().copied().unwrap_or_default();
        let is_swapped = u32::from_be_bytes(magic) == spirv::MAGIC_NUMBER;
        if !is_swapped && u32::from_le_bytes(magic) != spirv::MAGIC_NUMBER {
            return Err(not_a_module(bytes));
        } else if bytes.len() > MAX_MODULE_BYTES as usize {
            return Err(Error::limit(MAX_MODULE_BYTES, "bytes in a module"));
        } else if is_swapped {
            let mut turned = scratch.table(words.len(), Word::default())?;
            turned.iter_mut().zip(words).for_each(|(to, &from)| *to = u32::from_be_bytes(from).to_le_bytes());
            words = turned.into_slice();
        }
        let (&[_, [_, minor_version, major_version, _], _, id_bound, _, ..], []) = (words, odd_bytes) else {
            return Err(cut_short().at(Place::Word(words.len() as u32)));
        };
        let id_bound = u32::from_le_bytes(id_bound);
        if major_version != 1 || minor_version > NEWEST_MINOR_VERSION {
            return Err(Error::unsupported("a SPIR-V version outside 1.0 to 1.6").at(Place::Word(1)));
        } else if id_bound > MAX_ID_BOUND {
            return Err(Error::limit(MAX_ID_BOUND, "ids").at(Place::Word(3)));
        }
        Ok(Self { words, minor_version, id_bound, entry_point: None })
    }

    /// The instruction at word `at`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn instruction(&self, at: u32) -> Result<Instruction<'m>> {
        Stream { rest: self.words.get(at as usize..).ok_or(cut_short())? }.next()
    }

    /// The first instruction from word `at` on that is `wanted`, by the low byte of its opcode, or that is malformed.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn skip_to(&self, at: u32, wanted: &[bool; 256]) -> u32 {
        let (mut at, mut next) = (at as usize, at as usize);
        while let Some(&[opcode, _, low, high]) = self.words.get(next) {
            at = next;
            next += usize::from(u16::from_le_bytes([low, high]));
            if wanted[usize::from(opcode)] || next == at {
                return at as u32;
            }
        }
        // Only an instruction that runs past the end is at fault itself.
        (if next > self.words.len() { at } else { next }) as u32
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn stream(&self, at: u32) -> Stream<'m> {
        Stream { rest: self.words.get(at as usize..).unwrap_or_default() }
    }
}

/// The instructions from some word on.
pub(super) struct Stream<'m> {
    rest: &'m [Word],
}

impl<'m> Stream<'m> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn next(&mut self) -> Result<Instruction<'m>> {
        let Some(&head) = self.rest.first() else { return Err(cut_short()) };
        let count = (u32::from_le_bytes(head) >> 16) as usize;
        let Some((words @ [_, ..], rest)) = self.rest.split_at_checked(count) else {
            return Err(if count == 0 {
                Error::invalid("an instruction has a word count of zero")
            } else {
                cut_short()
            });
        };
        self.rest = rest;
        Ok(Instruction { words })
    }
}

pub(super) const fn cut_short() -> Error {
    Error::invalid("the module is cut short")
}

fn not_a_module(bytes: &[u8]) -> Error {
    let start = bytes.get(..4096).unwrap_or(bytes);
    let mentions = |text: &[u8]| (0..start.len()).any(|at| start.get(at..).is_some_and(|rest| rest.starts_with(text)));
    Error::invalid(if mentions(&[0]) {
        "this is not SPIR-V"
    } else if mentions(b"OpCapability") {
        "this is SPIR-V assembly: convert it with `spirv-as FILE -o FILE.spv`"
    } else if mentions(b"#version") || mentions(b"void main") {
        "this is shader source, not SPIR-V: convert it with `glslangValidator -V FILE -o FILE.spv`"
    } else {
        "this is not SPIR-V"
    })
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'m> {
    pub words: &'m [Word],
}

impl<'m> Instruction<'m> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn opcode(self) -> u32 {
        self.word(0) & 0xFFFF
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn len(self) -> u32 {
        self.words.len() as u32
    }

    /// Its words, if it has just so many.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn exactly<const N: usize>(self) -> Option<[u32; N]> {
        if self.words.len() == N { self.first() } else { None }
    }

    /// Its first words, if it has so many.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn first<const N: usize>(self) -> Option<[u32; N]> {
        let (words, mut numbers) = (self.words.first_chunk::<N>()?, [0; N]);
        numbers.iter_mut().zip(words).for_each(|(number, &word)| *number = u32::from_le_bytes(word));
        Some(numbers)
    }

    /// It spares the words before `count` their own checks.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn require_words(self, count: usize) -> Result<()> {
        if self.words.len() < count { Err(Error::invalid("an instruction has too few operands")) } else { Ok(()) }
    }

    /// Zero if there are not so many, which is no id.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn word(self, index: usize) -> u32 {
        self.words.get(index).map_or(0, |&word| u32::from_le_bytes(word))
    }

    /// A literal of up to 64 bits. The high half is the next word, whatever that is.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn long_word(self, index: usize) -> u64 {
        u64::from(self.word(index)) | u64::from(self.word(index + 1)) << 32
    }

    /// This and the next three are for an instruction that has a result.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn result_type(self) -> u32 {
        self.word(1)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn result(self) -> u32 {
        self.word(2)
    }

    /// Counted from 0, after the result.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operand(self, index: usize) -> u32 {
        self.word(3 + index)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operands_from(self, index: usize) -> impl ExactSizeIterator<Item = u32> + use<'m> {
        self.words_from(3 + index)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn tail(self, index: usize) -> &'m [Word] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The words from `index` on.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn words_from(self, index: usize) -> impl ExactSizeIterator<Item = u32> + use<'m> {
        self.tail(index).iter().map(|&word| u32::from_le_bytes(word))
    }

    /// The string that starts at word `index`, without its terminator.
    pub(super) fn string(self, index: usize) -> &'m [u8] {
        let words = self.tail(index);
        // Only a string's last word can end in a zero.
        let whole = words.iter().position(|word| word[3] == 0).unwrap_or(words.len());
        let last = words.get(whole).map_or(0, |&word| 4 - u32::from_le_bytes(word).leading_zeros() as usize / 8);
        words.as_flattened().get(..4 * whole + last).unwrap_or_default()
    }

    pub(super) fn unsupported(self) -> Error {
        unsupported(Enumerant::Op, self.opcode())
    }
}

pub(super) const fn unsupported(enumerant: Enumerant, number: u32) -> Error {
    Error::unsupported("").naming(Detail::Spirv(enumerant, number))
}
