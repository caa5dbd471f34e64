//! Integer arithmetic and conversions. There is no divide instruction.

use super::Selector;
use crate::ir::{Op, Record};
use crate::r600::Errata;
use crate::r600::backend::graph::Flags;
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp::{self, *};

/// The float just far enough below 2^32 that a reciprocal scaled by it is never too large.
const NEARLY_2_TO_THE_32: f32 = (u32::MAX - 511) as f32;

impl Selector<'_, '_> {
    pub(super) fn integer(&mut self, record: &Record) -> Src {
        let a = self.value(record.args[0]);
        let b = if record.count() > 1 { self.value(record.args[1]) } else { Src::NONE };
        let op = match record.op() {
            Op::IAdd => AddInt,
            Op::ISub => SubInt,
            Op::IMul => MulloInt,
            Op::UMulHigh => MulhiUint,
            Op::SMulHigh => MulhiInt,
            Op::UMin => MinUint,
            Op::UMax => MaxUint,
            Op::SMin => MinInt,
            Op::SMax => MaxInt,
            Op::And => AndInt,
            Op::Or => OrInt,
            Op::Xor => XorInt,
            Op::Not => NotInt,
            Op::Shl => LshlInt,
            Op::UShr => LshrInt,
            Op::SShr => AshrInt,
            Op::SToF => IntToFlt,
            Op::UToF => UintToFlt,
            Op::FToS => return self.float_to_int(FltToInt, a),
            Op::FToU => return self.float_to_int(FltToUint, a),
            Op::UDiv | Op::URem => return self.divide(a, b, record.op() == Op::URem),
            Op::SDiv | Op::SRem => return self.divide_signed(a, b, record.op() == Op::SRem),
            Op::BitCount => return self.bit_count(a),
            Op::BitReverse => return self.bit_reverse(a),
            Op::FindLsb => return self.find_lsb(a),
            Op::FindMsb => return self.find_msb(a),
            Op::PackHalf => return self.pack_half(a),
            Op::UnpackHalf => return self.unpack_half(a),
            Op::QuantizeHalf => return self.quantize_half(a),
            // A cast, or a conversion between 32-bit types of one kind.
            _ => return self.plain(a),
        };
        self.int2(op, a, b)
    }

    fn is_whole(&self, a: Src) -> bool {
        let rounds = |op| matches!(op, Floor | Ceil | Trunc | Rndne | IntToFlt | UintToFlt);
        self.nearby(a).is_some_and(|node| rounds(node.op) && !node.is(Flags::SCALE))
    }

    /// A texture's layer, which the fetch itself would round down.
    pub(super) fn nearest_whole(&mut self, a: Src) -> Src {
        match self.constant(a).map(f32::from_bits).filter(|number| !number.is_nan()) {
            Some(number) => self.float(libm::rintf(number)),
            None if self.is_whole(a) => a,
            None => self.op1(Rndne, a),
        }
    }

    pub(super) fn float_to_int(&mut self, op: AluOp, mut a: Src) -> Src {
        if self.target.chip.has(Errata::CONVERSION_ROUNDS) && !self.is_whole(a) {
            a = self.op1(Trunc, a);
        }
        self.op1(op, a)
    }

    pub(super) fn multiply_by(&mut self, a: Src, factor: u32) -> Src {
        match factor {
            1 => a,
            _ if factor.is_power_of_two() => self.int2_with(LshlInt, a, factor.trailing_zeros()),
            _ => self.int2_with(MulloInt, a, factor),
        }
    }

    fn divide(&mut self, dividend: Src, divisor: Src, wants_remainder: bool) -> Src {
        let [quotient, remainder] = match self.constant(divisor).filter(|&constant| constant != 0) {
            Some(constant) if constant.is_power_of_two() || !self.is_emulated() => {
                let quotient = self.divide_by(dividend, constant);
                let product = self.multiply_by(quotient, constant);
                [quotient, self.int2(SubInt, dividend, product)]
            }
            _ if self.is_emulated() => {
                let (dividend, divisor) = (self.plain(dividend), self.plain(divisor));
                self.divide_by_estimates(dividend, divisor)
            }
            _ => self.divide_by_inverse(dividend, divisor),
        };
        if wants_remainder { remainder } else { quotient }
    }

    /// A float estimate of 2^32 / divisor and one Newton step leave the quotient at most two short.
    fn divide_by_inverse(&mut self, dividend: Src, divisor: Src) -> [Src; 2] {
        let as_float = self.op1(UintToFlt, divisor);
        let (reciprocal, scale) = (self.op1(RecipIeee, as_float), self.float(NEARLY_2_TO_THE_32));
        let scaled = self.mul(reciprocal, scale);
        let (estimate, negated) = (self.float_to_int(FltToUint, scaled), self.int2(SubInt, Src::ZERO, divisor));
        let error = self.int2(MulloInt, estimate, negated);
        let step = self.int2(MulhiUint, estimate, error);
        let inverse = self.int2(AddInt, estimate, step);
        let quotient = self.int2(MulhiUint, dividend, inverse);
        let product = self.int2(MulloInt, quotient, divisor);
        let remainder = self.int2(SubInt, dividend, product);
        let nearer = self.correct_quotient([quotient, remainder], divisor);
        self.correct_quotient(nearer, divisor)
    }

    /// Adds one to a quotient that is short, and takes a divisor from its remainder.
    pub(super) fn correct_quotient(&mut self, [quotient, remainder]: [Src; 2], divisor: Src) -> [Src; 2] {
        let (is_short, less) = (self.int2(SetgeUint, remainder, divisor), self.int2(SubInt, remainder, divisor));
        [self.int2(SubInt, quotient, is_short), self.pick(is_short, less, remainder)]
    }

    /// Granlund and Montgomery's division by a multiplication.
    fn divide_by(&mut self, dividend: Src, divisor: u32) -> Src {
        let log = divisor.checked_ilog2().unwrap_or(0);
        if divisor.is_power_of_two() {
            return self.int2_with(LshrInt, dividend, log);
        }
        let (divisor, power) = (u64::from(divisor), 1u64 << (32 + log));
        let short_factor = power.checked_div(divisor).unwrap_or(0) + 1;
        let exact = if short_factor * divisor - power <= 1 << log {
            self.int2_with(MulhiUint, dividend, short_factor as u32)
        } else {
            // The factor needs 33 bits; its top one is added as half the difference, which cannot overflow.
            let factor = (((2 << log) - divisor) << 32).checked_div(divisor).unwrap_or(0) + 1;
            let low = self.int2_with(MulhiUint, dividend, factor as u32);
            let difference = self.int2(SubInt, dividend, low);
            let half = self.int2_with(LshrInt, difference, 1);
            self.int2(AddInt, low, half)
        };
        self.int2_with(LshrInt, exact, log)
    }

    fn magnitude(&mut self, a: Src) -> Src {
        if let Some(constant) = self.constant(a) {
            return self.int((constant as i32).unsigned_abs());
        }
        let negated = self.int2(SubInt, Src::ZERO, a);
        self.int2(MaxInt, a, negated)
    }

    fn divide_signed(&mut self, dividend: Src, divisor: Src, wants_remainder: bool) -> Src {
        let (a, b) = (self.magnitude(dividend), self.magnitude(divisor));
        let unsigned = self.divide(a, b, wants_remainder);
        let is_positive_divisor = self.constant(divisor).is_some_and(|constant| constant as i32 >= 0);
        let sign = if wants_remainder || is_positive_divisor { dividend } else { self.int2(XorInt, dividend, divisor) };
        let negated = self.int2(SubInt, Src::ZERO, unsigned);
        self.op3(CndgeInt, [sign, unsigned, negated])
    }
}
