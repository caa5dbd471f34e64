//! The chip's own arithmetic on doubles.
//!
//! Between two operations a double is still a pair of dwords, which may be selected, spilled or stored like any others. Each
//! operation packs its operands just before it, and takes its result apart just after:
//!
//! ```text
//! %a = bitcast f64 (pack64 %a_low, %a_high)
//! %b = bitcast f64 (pack64 %b_low, %b_high)
//! %sum = bitcast i64 (fadd %a, %b)
//! %low = low32 %sum
//! %high = high32 %sum
//! ```
//!
//! Selection relies on that form, and makes nothing of the packing. Folding or numbering would undo it.

use super::doubles::ONE;
use super::formulas::{Formulas, SIGN};
use super::pairs::Pair;
use crate::ir::{FastMath, Op, Record, Type, Value};

/// The doubles whose low dwords count units, and 2^32.
const UNITS: f64 = (1u64 << 52) as f64;
const HIGH_UNITS: f64 = UNITS * (1u64 << 32) as f64;

impl Formulas<'_, '_, '_> {
    fn append(&mut self, op: Op, ty: Type, operand: Value) -> Value {
        self.builder.append(Record::new(op, ty, [operand]))
    }

    fn packed(&mut self, a: Pair) -> Value {
        let bits = self.builder.append(Record::new(Op::Pack64, Type::I64, [a.low, a.high]));
        self.append(Op::Bitcast, Type::F64, bits)
    }

    fn unpacked(&mut self, double: Value) -> Pair {
        let bits = self.append(Op::Bitcast, Type::I64, double);
        Pair { low: self.append(Op::Low32, Type::I32, bits), high: self.append(Op::High32, Type::I32, bits) }
    }

    /// One instruction, on one to three doubles. `Fma` rounds once, and `Rcp` and `Rsqrt` are only estimates.
    pub(super) fn hard(&mut self, op: Op, math: FastMath, operands: &[Pair]) -> Pair {
        let mut doubles = [Value::NONE; 3];
        doubles.iter_mut().zip(operands).for_each(|(double, &pair)| *double = self.packed(pair));
        let record = Record::new(op, Type::F64, []).with_flags(math.bits());
        let record = self.builder.ir.with_operands(record, doubles.get(..operands.len()).unwrap_or_default());
        let record = self.builder.or_fail(record);
        let result = self.builder.append(record);
        self.unpacked(result)
    }

    fn exact(&mut self, op: Op, operands: &[Pair]) -> Pair {
        self.hard(op, FastMath::empty(), operands)
    }

    pub(super) fn hard_compare(&mut self, op: Op, a: Pair, b: Pair) -> Value {
        let operands = [self.packed(a), self.packed(b)];
        self.builder.append(Record::new(op, Type::BOOL, operands))
    }

    pub(super) fn hard_from_single(&mut self, single: Value) -> Pair {
        let double = self.append(Op::FConvert, Type::F64, single);
        self.unpacked(double)
    }

    pub(super) fn hard_to_single(&mut self, a: Pair) -> Value {
        let double = self.packed(a);
        self.append(Op::FConvert, Type::F32, double)
    }

    /// Each dword becomes the low one of a double whose last place is right for it, and that double's own value is taken off.
    pub(super) fn hard_from_integer(&mut self, a: Pair, is_signed: bool, is_wide: bool) -> Pair {
        let (top, units) = if is_wide { (a.high, HIGH_UNITS) } else { (a.low, UNITS) };
        let (flipped, zero) = (if is_signed { SIGN } else { 0 }, self.double(units));
        let offset = f64::from_bits(units.to_bits() | u64::from(flipped)) + if is_wide { UNITS } else { 0.0 };
        let operands = [Pair { low: self.xor(top, flipped), ..zero }, self.double(-offset)];
        let upper = self.exact(Op::FAdd, &operands);
        if !is_wide {
            return upper;
        }
        let lower = Pair { low: a.low, ..self.double(UNITS) };
        self.exact(Op::FAdd, &[upper, lower])
    }

    /// `op` is one of the four roundings to a whole number. Adding 2^52 and taking it off again gives the nearest one.
    pub(super) fn hard_round(&mut self, op: Op, a: Pair) -> Pair {
        let (magnitude, sign, units) = (self.magnitude(a), self.and(a.high, SIGN), self.double(UNITS));
        let (op, a) = if op == Op::Trunc { (Op::Floor, magnitude) } else { (op, a) };
        let (is_small, own_sign) =
            (self.ult(magnitude.high, units.high), if a == magnitude { self.term(0) } else { sign });
        let signed = self.or(units.high, own_sign);
        let aligner = Pair { high: self.select(is_small, signed, 0), ..units };
        let operands = [self.exact(Op::FAdd, &[a, aligner]), self.negate(aligner)];
        let mut whole = self.exact(Op::FAdd, &operands);
        if op != Op::RoundEven {
            let (lower, higher, step) = if op == Op::Floor { (a, whole, SIGN | ONE) } else { (whole, a, ONE) };
            let is_past = self.hard_compare(Op::FLt, lower, higher);
            let step = Pair { high: self.select(is_past, step, 0), ..units };
            whole = self.exact(Op::FAdd, &[whole, step]);
        }
        // A zero has lost its sign.
        Pair { high: self.or(whole.high, sign), ..whole }
    }

    /// The factors of `a`, if it is a product, or the negative of one, that may be fused with a sum.
    fn factors(&mut self, a: Pair) -> Option<[Pair; 2]> {
        let ir = &*self.builder.ir;
        let is_negated = ir[a.high].op() == Op::Xor && ir.constant(ir[a.high].rhs()) == Some(SIGN.into());
        let (low, high) = (&ir[a.low], &ir[if is_negated { ir[a.high].lhs() } else { a.high }]);
        let is_whole = low.op() == Op::Low32 && high.op() == Op::High32 && low.lhs() == high.lhs();
        let product = is_whole.then(|| ir[ir[low.lhs()].lhs()]).filter(|product| product.op() == Op::FMul)?;
        let [first, second] = product.pair().map(|factor| self.halves(factor));
        product
            .math()
            .contains(FastMath::CONTRACT)
            .then(|| [if is_negated { self.negate(first) } else { first }, second])
    }

    pub(super) fn hard_add(&mut self, math: FastMath, a: Pair, b: Pair) -> Pair {
        if math.contains(FastMath::CONTRACT) {
            for (addend, product) in [(a, b), (b, a)] {
                if let Some([first, second]) = self.factors(product) {
                    return self.exact(Op::Fma, &[first, second, addend]);
                }
            }
        }
        self.exact(Op::FAdd, &[a, b])
    }

    /// `1 - a * b`, which is small. It is a NaN where they are a zero and an infinity, and then becomes a positive number,
    /// with which the refinement changes neither. As a single float, its high dword is a NaN too, or else below 1.
    fn shortfall(&mut self, a: Pair, b: Pair) -> Pair {
        let operands = [self.negate(a), b, self.double(1.0)];
        let error = self.exact(Op::Fma, &operands);
        let high = self.single_from(error.high);
        let high = self.binary(Op::FMin, high, 1.0f32);
        Pair { high: self.bits_of(high), ..error }
    }

    /// An estimate may have only 20 bits. One step of the third order, `y * (1 + e + e * e)`, leaves it within a last place.
    pub(super) fn refined_reciprocal(&mut self, a: Pair) -> Pair {
        let estimate = self.exact(Op::Rcp, &[a]);
        let error = self.shortfall(a, estimate);
        let series = self.exact(Op::Fma, &[error, error, error]);
        self.exact(Op::Fma, &[estimate, series, estimate])
    }

    /// One more step on the product with that, so that a quotient which a double can hold is exact.
    pub(super) fn refined_quotient(&mut self, a: Pair, b: Pair) -> Pair {
        let (reciprocal, negated) = (self.refined_reciprocal(b), self.negate(b));
        let near = self.exact(Op::FMul, &[a, reciprocal]);
        let remainder = self.exact(Op::Fma, &[negated, near, a]);
        let refined = self.exact(Op::Fma, &[remainder, reciprocal, near]);
        // An infinity on the way has made it a NaN.
        let is_number = self.hard_compare(Op::FEq, refined, refined);
        self.select_pair(is_number, refined, near)
    }

    /// As for the reciprocal, for `Sqrt` or `Rsqrt`, where the factor is `1 + e / 2 + 3 * e * e / 8`.
    pub(super) fn refined_root(&mut self, op: Op, a: Pair) -> Pair {
        let inverse = self.exact(Op::Rsqrt, &[a]);
        let root = self.exact(Op::FMul, &[a, inverse]);
        let (error, estimate) = (self.shortfall(root, inverse), if op == Op::Sqrt { root } else { inverse });
        let operands = [error, self.double(0.375), self.double(0.5)];
        let (series, step) = (self.exact(Op::Fma, &operands), self.exact(Op::FMul, &[estimate, error]));
        let refined = self.exact(Op::Fma, &[step, series, estimate]);
        if op == Op::Rsqrt {
            return refined;
        }
        // Only a zero and the positive infinity pass this test, and each is its own root.
        let magnitude = self.magnitude(a);
        let sum = self.exact(Op::FAdd, &[a, magnitude]);
        let is_own_root = self.hard_compare(Op::FEq, sum, a);
        self.select_pair(is_own_root, a, refined)
    }
}
