//! Up to four scalars that are wanted as one vector.

use core::ops::Deref;

use zerocopy::transmute;

use crate::ir::{Ir, Value};

const EACH_LANE: u64 = 0x0001_0001_0001_0001;

/// Its values come first, and the rest are `Value::NONE`.
#[derive(Clone, Copy, Default)]
pub(in crate::spirv::write) struct Pack([Value; 4]);

impl Pack {
    /// The first four of `values`.
    #[cfg_attr(not(small), inline(always))]
    pub fn of(values: &[Value]) -> Pack {
        Pack(core::array::from_fn(|lane| values.get(lane).copied().unwrap_or_default()))
    }

    #[cfg_attr(not(small), inline(always))]
    fn word(self) -> u64 {
        u64::from_le_bytes(transmute!(self.0))
    }

    /// A full pack stays as it is.
    #[cfg_attr(not(small), inline(always))]
    pub fn push(&mut self, value: Value) {
        let len = self.len();
        self.0.get_mut(len).into_iter().for_each(|lane| *lane = value);
    }

    /// A full pack loses its last.
    #[cfg_attr(not(small), inline(always))]
    pub fn push_front(&mut self, value: Value) {
        self.0 = transmute!((self.word() << u16::BITS | u64::from(value.id())).to_le_bytes());
    }

    #[cfg_attr(not(small), inline(always))]
    pub fn has(self, value: Value) -> bool {
        // The usual test for a zero among the parts of a word.
        let differences = self.word() ^ (u64::from(value.id()) * EACH_LANE);
        value.is_some() & (differences.wrapping_sub(EACH_LANE) & !differences & EACH_LANE << 15 != 0)
    }

    pub fn without(self, value: Value) -> Pack {
        self.iter().copied().filter(|&lane| lane != value).collect()
    }

    pub fn reversed(self) -> Pack {
        self.iter().copied().rev().collect()
    }

    /// The value in a lane, or none past the end.
    #[cfg_attr(not(small), inline(always))]
    pub fn at(self, lane: usize) -> Value {
        self.0.get(lane).copied().unwrap_or_default()
    }

    /// Whether it has one value in all its lanes.
    pub fn is_splat(self) -> bool {
        let (word, len) = (self.word(), self.len() as u32);
        (word ^ word >> u16::BITS) & !u64::MAX.unbounded_shl(u16::BITS * len.saturating_sub(1)) == 0
    }
}

impl Deref for Pack {
    type Target = [Value];

    #[cfg_attr(not(small), inline(always))]
    fn deref(&self) -> &[Value] {
        self.0.get(..4 - (self.word().leading_zeros() / u16::BITS) as usize).unwrap_or_default()
    }
}

impl PartialEq for Pack {
    #[cfg_attr(not(small), inline(always))]
    fn eq(&self, other: &Pack) -> bool {
        self.word() == other.word()
    }
}

impl FromIterator<Value> for Pack {
    #[cfg_attr(not(small), inline(always))]
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Pack {
        let mut pack = Pack::default();
        pack.0.iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
        pack
    }
}

/// The two vectors of a dot product.
#[inline]
pub(in crate::spirv::write) fn factors(ir: &Ir, dot: Value) -> [Pack; 2] {
    let terms = ir.operands(dot).as_chunks::<2>().0;
    [terms.iter().map(|&[a, _]| a).collect(), terms.iter().map(|&[_, b]| b).collect()]
}
