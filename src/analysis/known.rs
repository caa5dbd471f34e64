//! What is known of an integer at compile time: its low bits, and its range.

use spirv::BuiltIn;

use crate::bounded::Bounded;
use crate::ir::{Ir, Op, Stage, Type, Value};

/// How many instructions are looked at for one answer.
const MAX_NODES: usize = 16;

/// Facts about the low 32 bits of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Known {
    /// How many of the lowest bits are known.
    bits: u32,
    /// Those bits.
    low: u32,
    pub min: u32,
    max: u32,
}

impl Default for Known {
    fn default() -> Self {
        Self::multiple_of(1)
    }
}

const fn low_mask(bits: u32) -> u32 {
    !u32::MAX.unbounded_shl(bits)
}

impl Known {
    fn new(bits: u32, low: u32, max: Option<u32>) -> Known {
        let bits = bits.min(u32::BITS);
        let low = low & low_mask(bits);
        Known { bits, low, min: low, max: if bits == u32::BITS { low } else { max.unwrap_or(u32::MAX) } }
    }

    pub(crate) fn exactly(value: u32) -> Known {
        Known { bits: u32::BITS, low: value, min: value, max: value }
    }

    /// Any multiple of a power of two.
    pub(crate) fn multiple_of(alignment: u32) -> Known {
        Known::new(alignment.trailing_zeros(), 0, None)
    }

    fn at_most(max: u32) -> Known {
        Known::new(0, 0, Some(max))
    }

    /// Looks at `value` and the nearest instructions that it is made from.
    pub(crate) fn of(ir: &Ir, value: Value) -> Known {
        let value = ir.resolve(value);
        if let Some(bits) = ir.constant(value) {
            return Known::exactly(bits as u32);
        }
        // Breadth first, so that each node's operands come after it; then from the leaves back.
        let mut nodes = heapless::Vec::<(Value, usize), MAX_NODES>::from_array([(value, MAX_NODES)]);
        let mut next = 0;
        while let Some(&(node, _)) = nodes.get(next) {
            let first = nodes.len();
            if let Some(inputs) = inputs(ir, node)
                && nodes.extend_from_slice(&inputs.map(|input| (ir.resolve(input), MAX_NODES))).is_ok()
                && let Some(entry) = nodes.get_mut(next)
            {
                entry.1 = first;
            }
            next += 1;
        }
        let mut facts = [Known::default(); MAX_NODES];
        for (index, &(node, first)) in nodes.iter().enumerate().rev() {
            let [a, b] = [first, first + 1].map(|input| facts.get(input).copied().unwrap_or_default());
            facts[Bounded(index)] = result(ir, node, a, b);
        }
        facts[0]
    }

    pub(crate) fn constant(self) -> Option<u32> {
        (self.bits == u32::BITS).then_some(self.low)
    }

    #[cfg(feature = "intel")]
    pub(crate) fn may_be_negative(self) -> bool {
        self.max > i32::MAX as u32
    }

    fn trailing_zeros(self) -> u32 {
        self.low.trailing_zeros().min(self.bits)
    }

    /// A power of two that divides it.
    pub(crate) fn alignment(self) -> u32 {
        1 << self.trailing_zeros().min(u32::BITS - 1)
    }

    /// Its remainder by a power of two.
    pub(crate) fn remainder(self, modulus: u32) -> Option<u32> {
        (self.bits >= modulus.trailing_zeros()).then_some(self.low & modulus.wrapping_sub(1))
    }

    pub(crate) fn plus(self, other: Known) -> Known {
        let max = self.max.checked_add(other.max);
        let sum = Known::new(self.bits.min(other.bits), self.low.wrapping_add(other.low), max);
        if max.is_some() { Known { min: self.min.wrapping_add(other.min), ..sum } } else { sum }
    }

    pub(crate) fn offset_by(self, distance: i32) -> Known {
        self.plus(Known::exactly(distance as u32))
    }

    fn times(self, other: Known) -> Known {
        let bits = (self.bits + other.trailing_zeros()).min(other.bits + self.trailing_zeros());
        Known::new(bits, self.low.wrapping_mul(other.low), self.max.checked_mul(other.max))
    }

    /// What holds of a value that is one of the two.
    fn either(self, other: Known) -> Known {
        let bits = self.bits.min(other.bits).min((self.low ^ other.low).trailing_zeros());
        Known::new(bits, self.low, Some(self.max.max(other.max)))
    }

    /// What holds of a value of which both hold.
    pub(crate) fn and_also(self, other: Known) -> Known {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        Known { min, max, ..if other.bits > self.bits { other } else { self } }
    }

    /// Whether the two share no set bit, so that their OR is their sum.
    pub(crate) fn is_disjoint_from(self, other: Known) -> bool {
        let may_be_set =
            |known: Known| (known.low | !low_mask(known.bits)) & u32::MAX.unbounded_shr(known.max.leading_zeros());
        may_be_set(self) & may_be_set(other) == 0
    }

    /// Whether adding anything from `from` to `to` wraps either always or never.
    pub(crate) fn keeps_order(self, from: i32, to: i32) -> bool {
        let [low, min, max] = [self.low, self.min, self.max].map(i64::from);
        let (from, to) = (i64::from(from), i64::from(to));
        let is_within_known_bits = (low + from) >> (self.bits & 63) == (low + to) >> (self.bits & 63);
        is_within_known_bits || (min + from >= 0 && max + to <= u32::MAX.into())
    }

    /// Whether `length` numbers from this one on can meet `other_length` numbers from `other` on.
    pub(crate) fn may_meet(self, length: u32, other: Known, other_length: u32) -> bool {
        let is_below = |a: Known, length: u32, b: Known, b_length: u32| {
            a.max.checked_add(length).is_some_and(|end| end <= b.min) && b.max.checked_add(b_length).is_some()
        };
        let mask = low_mask(self.bits.min(other.bits));
        (other.low.wrapping_sub(self.low) & mask < length || self.low.wrapping_sub(other.low) & mask < other_length)
            && !is_below(self, length, other, other_length)
            && !is_below(other, other_length, self, length)
    }
}

/// The two operands that say something about `value`.
fn inputs(ir: &Ir, value: Value) -> Option<[Value; 2]> {
    use Op::*;
    let [a, b, c] = ir[value].triple();
    match ir[value].op() {
        _ if !matches!(ir[value].ty(), Type::I32 | Type::I64) => None,
        IAdd | ISub | IMul | Index | Shl | UShr | And | Or | UMin | URem | UConvert | SConvert | Pack64 | Low32 => {
            Some([a, b])
        }
        Select => Some([b, c]),
        _ => None,
    }
}

fn result(ir: &Ir, value: Value, a: Known, b: Known) -> Known {
    let record = &ir[value];
    let is_narrow = record.ty() == Type::I32;
    let shift = b.constant().filter(|&count| count < u32::BITS);
    match record.op() {
        _ if !is_narrow && record.ty() != Type::I64 => Known::default(),
        Op::Const => Known::exactly(record.bits() as u32),
        Op::IAdd => a.plus(b),
        Op::ISub => a.plus(b.times(Known::exactly(u32::MAX))),
        Op::IMul | Op::Index => a.times(b),
        Op::Shl => shift.map_or(Known::default(), |count| a.times(Known::exactly(1 << count))),
        Op::UShr if is_narrow => shift.map_or(Known::default(), |count| Known::at_most(a.max >> count)),
        Op::And => {
            let bits = a.bits.min(b.bits).max(a.trailing_zeros()).max(b.trailing_zeros());
            Known::new(bits, a.low & b.low, Some(a.max.min(b.max)))
        }
        Op::Or => Known::new(a.bits.min(b.bits), a.low | b.low, a.max.checked_add(b.max)),
        Op::UMin if is_narrow => Known { max: a.max.min(b.max), ..a.either(b) },
        Op::URem if is_narrow && b.low != 0 => Known::at_most(b.max.wrapping_sub(1)),
        Op::Select => a.either(b),
        Op::UConvert => a.and_also(Known::at_most(ir[record.lhs()].ty().mask() as u32)),
        Op::SConvert | Op::Pack64 | Op::Low32 => a,
        Op::Load if is_patch_vertex(ir, record.base()) => {
            Known::at_most(u32::from(ir.info().output_vertices.get()).wrapping_sub(1))
        }
        _ => Known::default(),
    }
}

fn is_patch_vertex(ir: &Ir, variable: Value) -> bool {
    ir.stage() == Stage::TessellationControl && ir.variable(variable).built_in() == Some(BuiltIn::InvocationId)
}
