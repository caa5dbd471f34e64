//! Functions that take numbers apart into bits, or put them together.

use super::formulas::Formula;
use super::{Twofold, resize};
use crate::bounded::Bounded;
use crate::ir::{Builder, Op, Type, Value};
use crate::lower::{Components, each_component};

/// The same bits under another shape of the same size. The first component has the lowest.
pub(crate) fn bitcast(builder: &mut Builder, from: Type, to: Type, mut components: Components) -> Components {
    if from.lanes() != to.lanes() {
        let integers = Type::int(from.bits()).unwrap_or_default().with_lanes(from.lanes());
        components = cast(builder, integers, components);
        components = regroup(builder, components, integers, to.lanes());
    }
    cast(builder, to, components)
}

fn cast(builder: &mut Builder, to: Type, components: Components) -> Components {
    each_component(to.lanes(), |at| match components[at] {
        value if builder.ty(value) == to.scalar() => value,
        value => builder.convert(Op::Bitcast, to.scalar(), value),
    })
}

/// The same bits in `count` integers, by halving or doubling their width.
fn regroup(builder: &mut Builder, mut integers: Components, mut from: Type, count: usize) -> Components {
    while from.lanes() < count {
        from = Type::int(from.bits() / 2).unwrap_or_default().with_lanes(from.lanes() * 2);
        integers =
            each_component(from.lanes(), |at| half(builder, integers[Bounded(at.0 / 2)], from.scalar(), at.0 % 2 == 1));
    }
    while from.lanes() > count {
        from = Type::int(from.bits() * 2).unwrap_or_default().with_lanes(from.lanes() / 2);
        integers = each_component(from.lanes(), |at| {
            joined(builder, integers[Bounded(2 * at.0)], integers[Bounded(2 * at.0 + 1)], from.scalar())
        });
    }
    integers
}

fn half(builder: &mut Builder, mut whole: Value, half: Type, is_high: bool) -> Value {
    if half == Type::I32 {
        return builder.convert(if is_high { Op::High32 } else { Op::Low32 }, half, whole);
    } else if is_high {
        whole = Formula::new(builder, Type::I32).binary(Op::UShr, whole, half.bits());
    }
    builder.convert(Op::UConvert, half, whole)
}

fn joined(builder: &mut Builder, low: Value, high: Value, whole: Type) -> Value {
    if whole == Type::I64 {
        return builder.binary(Op::Pack64, low, high);
    }
    let [low, high] = [low, high].map(|half| resize(builder, half, whole, false));
    let mut formula = Formula::new(builder, whole);
    let high = formula.binary(Op::Shl, high, whole.bits() / 2);
    formula.binary(Op::Or, low, high)
}

/// What is done with a run of bits.
#[derive(Clone, Copy)]
pub(crate) enum FieldOp {
    /// Puts the low bits of this value there.
    Insert(Value),
    ExtractSigned,
    ExtractUnsigned,
}

/// Works on the `count` bits of the integer `base` from bit `offset` on. Those two are i32s.
pub(crate) fn bit_field(builder: &mut Builder, op: FieldOp, base: Value, offset: Value, count: Value) -> Value {
    let ty = builder.ty(base);
    let mut formula = Formula::new(builder, ty);
    // A count of zero makes shifts by the whole width, which may give anything.
    let is_empty = formula.binary(Op::IEq, count, 0);
    let spare = formula.binary(Op::ISub, ty.bits(), count);
    if let FieldOp::Insert(inserted) = op {
        let ones = formula.integer(-1);
        let ones = formula.binary(Op::UShr, ones, spare);
        let [mask, field] = [ones, inserted].map(|bits| formula.binary(Op::Shl, bits, offset));
        let changes = formula.binary(Op::Xor, base, field);
        let changes = formula.binary(Op::And, changes, mask);
        let result = formula.binary(Op::Xor, base, changes);
        return formula.select(is_empty, base, result);
    }
    let above = formula.binary(Op::ISub, spare, offset);
    let at_top = formula.binary(Op::Shl, base, above);
    let field = formula.binary(if matches!(op, FieldOp::ExtractSigned) { Op::SShr } else { Op::UShr }, at_top, spare);
    let zero = formula.integer(0);
    formula.select(is_empty, zero, field)
}

/// A sum with its carry, or a product with its high half.
pub(super) fn extended(formula: &mut Formula, function: Twofold, a: Value, b: Value) -> [Value; 2] {
    let (low, overflows) = match function {
        Twofold::UMulExtended => return [Op::IMul, Op::UMulHigh].map(|op| formula.binary(op, a, b)),
        Twofold::SMulExtended => return [Op::IMul, Op::SMulHigh].map(|op| formula.binary(op, a, b)),
        Twofold::SubBorrow => (formula.binary(Op::ISub, a, b), formula.binary(Op::ULt, a, b)),
        _ => {
            let sum = formula.binary(Op::IAdd, a, b);
            (sum, formula.binary(Op::ULt, sum, a))
        }
    };
    let (one, zero) = (formula.integer(1), formula.integer(0));
    [low, formula.select(overflows, one, zero)]
}

/// How several floats are held in one i32. The first has the lowest bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Snorm4x8,
    Unorm4x8,
    Snorm2x16,
    Unorm2x16,
    Half2x16,
}

impl Packing {
    /// The type of the floats.
    pub(crate) fn shape(self) -> Type {
        Type::F32.with_lanes(if self.bits() == 8 { 4 } else { 2 })
    }

    pub(crate) fn pack(self, builder: &mut Builder, floats: Components) -> Value {
        let (mut formula, mut word) = (Formula::new(builder, Type::F32), Value::NONE);
        for (place, float) in (0u32..).zip(floats).take(self.shape().lanes()) {
            let bits = self.encode(&mut formula, float);
            let bits = formula.binary(Op::Shl, bits, place * self.bits());
            word = if place == 0 { bits } else { formula.binary(Op::Or, word, bits) };
        }
        word
    }

    pub(crate) fn unpack(self, builder: &mut Builder, word: Value) -> Components {
        let mut formula = Formula::new(builder, Type::F32);
        each_component(self.shape().lanes(), |at| self.decode(&mut formula, word, at.0 as u32))
    }

    fn bits(self) -> u32 {
        if matches!(self, Packing::Snorm4x8 | Packing::Unorm4x8) { 8 } else { 16 }
    }

    fn is_signed(self) -> bool {
        matches!(self, Packing::Snorm4x8 | Packing::Snorm2x16)
    }

    fn mask(self) -> u32 {
        (1 << self.bits()) - 1
    }

    /// The number that stands for 1.0.
    fn scale(self) -> f64 {
        (self.mask() >> u32::from(self.is_signed())).into()
    }

    fn encode(self, formula: &mut Formula, x: Value) -> Value {
        if self == Packing::Half2x16 {
            return formula.convert(Op::PackHalf, Type::I32, x);
        }
        let limited = if self.is_signed() { formula.clamp(x, -1.0, 1.0) } else { formula.unary(Op::Saturate, x) };
        let scaled = formula.mul(limited, self.scale());
        let rounded = formula.unary(Op::RoundEven, scaled);
        let bits = formula.convert(Op::FToS, Type::I32, rounded);
        if self.is_signed() { formula.binary(Op::And, bits, self.mask()) } else { bits }
    }

    fn decode(self, formula: &mut Formula, word: Value, place: u32) -> Value {
        let bits = if self.is_signed() {
            let at_top = formula.binary(Op::Shl, word, 32 - (place + 1) * self.bits());
            formula.binary(Op::SShr, at_top, 32 - self.bits())
        } else {
            let at_bottom = formula.binary(Op::UShr, word, place * self.bits());
            if self == Packing::Half2x16 {
                return formula.convert(Op::UnpackHalf, Type::F32, at_bottom);
            }
            formula.binary(Op::And, at_bottom, self.mask())
        };
        let number = formula.convert(Op::SToF, Type::F32, bits);
        let fraction = formula.binary(Op::FDiv, number, self.scale());
        if self.is_signed() { formula.binary(Op::FMax, fraction, -1.0) } else { fraction }
    }
}
