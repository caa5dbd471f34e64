//! Little-endian bytes that know whether they have been written, and whether what they hold is settled.

use alloc::vec;
use alloc::vec::Vec;

use super::Scalar;
use crate::emulate::Word;
use crate::ir::Type;

#[derive(Clone, Copy, Default)]
struct Byte {
    bits: u8,
    is_settled: bool,
    is_written: bool,
    /// Whether it was written as part of a single float.
    is_float: bool,
}

#[derive(Clone, Default)]
pub(super) struct Memory(Vec<Byte>);

impl Memory {
    /// Zeros, which count as the shader's only if `is_settled`.
    pub(super) fn zeros(bytes: usize, is_settled: bool) -> Self {
        Self(vec![Byte { is_settled, ..Byte::default() }; bytes])
    }

    pub(super) fn from_words(words: &[u32]) -> Self {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        Self(bytes.map(|bits| Byte { bits, is_settled: true, ..Byte::default() }).collect())
    }

    pub(super) fn len(&self) -> u64 {
        self.0.len() as u64
    }

    fn range(offset: u64, ty: Type) -> Option<core::ops::Range<usize>> {
        let start = usize::try_from(offset).ok()?;
        Some(start..start.checked_add(ty.bytes() as usize)?)
    }

    /// The scalar at `offset`, if it is inside.
    pub(super) fn read(&self, offset: u64, ty: Type) -> Option<Scalar> {
        let bytes = self.0.get(Self::range(offset, ty)?)?;
        let bits = bytes.iter().rfold(0, |bits, byte| bits << 8 | u64::from(byte.bits));
        Some(Scalar { bits, is_settled: bytes.iter().all(|byte| byte.is_settled) })
    }

    /// Writes a scalar, and says whether it was inside.
    pub(super) fn write(&mut self, offset: u64, ty: Type, value: Scalar) -> bool {
        let Some(bytes) = Self::range(offset, ty).and_then(|range| self.0.get_mut(range)) else { return false };
        for (byte, bits) in bytes.iter_mut().zip(value.bits.to_le_bytes()) {
            *byte = Byte { bits, is_settled: value.is_settled, is_written: true, is_float: ty == Type::F32 };
        }
        true
    }

    /// Each word, and whether the shader wrote any of it.
    pub(super) fn words(&self) -> impl Iterator<Item = (Word, bool)> {
        self.0.chunks(4).map(|bytes| {
            let join = |part: fn(&Byte) -> u8| bytes.iter().rfold(0, |word, byte| word << 8 | u32::from(part(byte)));
            let settled = join(|byte| if byte.is_settled { u8::MAX } else { 0 });
            let word = Word { bits: join(|byte| byte.bits), settled, is_float: bytes.iter().all(|byte| byte.is_float) };
            (word, bytes.iter().any(|byte| byte.is_written))
        })
    }
}
