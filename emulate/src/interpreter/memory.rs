//! Little-endian bytes that know whether they have been written, and whether what they hold is defined.

use shaderkiln::ir::Type;

use super::Scalar;
use crate::Word;

#[derive(Clone, Copy, Default)]
struct Byte {
    bits: u8,
    /// The bits that the shader defines.
    defined: u8,
    is_written: bool,
    /// Whether it was written as part of a single float.
    is_float: bool,
}

#[derive(Clone, Default)]
pub(super) struct Memory(Vec<Byte>);

impl Memory {
    /// Zeros, which count as the shader's only if `is_defined`.
    pub(super) fn zeros(bytes: usize, is_defined: bool) -> Self {
        Self(vec![Byte { defined: if is_defined { u8::MAX } else { 0 }, ..Byte::default() }; bytes])
    }

    pub(super) fn from_words(words: &[u32]) -> Self {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        Self(bytes.map(|bits| Byte { bits, defined: u8::MAX, ..Byte::default() }).collect())
    }

    pub(super) fn len(&self) -> u64 {
        self.0.len() as u64
    }

    /// Makes it at least `bytes` long.
    pub(super) fn grow(&mut self, bytes: u64, is_defined: bool) {
        self.0.extend(Self::zeros(bytes.saturating_sub(self.len()) as usize, is_defined).0);
    }

    /// A copy of `bytes` from `offset` on, which is undefined past the end.
    pub(super) fn part(&self, offset: u64, bytes: u64) -> Memory {
        Self((offset..offset + bytes).map(|place| self.0.get(place as usize).copied().unwrap_or_default()).collect())
    }

    /// Overwrites the bytes from `offset` on with as many of `other` as fit.
    pub(super) fn paste(&mut self, offset: u64, other: &Memory) {
        self.0.iter_mut().skip(offset as usize).zip(&other.0).for_each(|(to, from)| *to = *from);
    }

    /// Each word, with zeros for the bits that are undefined.
    pub(super) fn defined_words(&self) -> Vec<Word> {
        self.words().map(|(word, _)| Word { bits: word.bits & word.defined, ..word }).collect()
    }

    fn range(offset: u64, ty: Type) -> Option<std::ops::Range<usize>> {
        let start = usize::try_from(offset).ok()?;
        Some(start..start.checked_add(ty.bytes() as usize)?)
    }

    /// The scalar at `offset`, if it is inside.
    pub(super) fn read(&self, offset: u64, ty: Type) -> Option<Scalar> {
        let bytes = self.0.get(Self::range(offset, ty)?)?;
        let join = |part: fn(&Byte) -> u8| bytes.iter().rfold(0, |bits, byte| bits << 8 | u64::from(part(byte)));
        Some(Scalar { bits: join(|byte| byte.bits), undefined: join(|byte| !byte.defined) })
    }

    /// Writes a scalar, and says whether it was inside.
    pub(super) fn write(&mut self, offset: u64, ty: Type, value: Scalar) -> bool {
        let Some(bytes) = Self::range(offset, ty).and_then(|range| self.0.get_mut(range)) else { return false };
        for ((byte, bits), defined) in
            bytes.iter_mut().zip(value.bits.to_le_bytes()).zip((!value.undefined).to_le_bytes())
        {
            *byte = Byte { bits, defined, is_written: true, is_float: ty == Type::F32 };
        }
        true
    }

    /// Each word, and whether the shader wrote any of it.
    pub(super) fn words(&self) -> impl Iterator<Item = (Word, bool)> {
        self.0.chunks(4).map(|bytes| {
            let join = |part: fn(&Byte) -> u8| bytes.iter().rfold(0, |word, byte| word << 8 | u32::from(part(byte)));
            let defined = join(|byte| byte.defined);
            let word = Word { bits: join(|byte| byte.bits), defined, is_float: bytes.iter().all(|byte| byte.is_float) };
            (word, bytes.iter().any(|byte| byte.is_written))
        })
    }
}
