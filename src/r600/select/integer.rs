//! Integer arithmetic and conversions. There is no divide instruction.

use super::{Builder, Context, bits, emulated, fields};
use crate::ir::{Op, Record};
use crate::r600::Errata;
use crate::r600::isa::AluOp::{self, *};
use crate::r600::mir::Src;

/// The float just far enough below 2^32 that a reciprocal scaled by it is never too large.
const NEARLY_2_TO_THE_32: f32 = (u32::MAX - 511) as f32;

pub(super) fn select(cx: &mut Context, record: &Record) -> Src {
    let a = cx.value(record.lhs());
    let b = if record.count() > 1 { cx.value(record.rhs()) } else { Src::NONE };
    let op = match record.op() {
        Op::IAdd => AddInt,
        Op::ISub => SubInt,
        Op::IMul | Op::Index => MulloInt,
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
        Op::FToS => return float_to_int(&mut cx.mir, FltToInt, a),
        Op::FToU => return float_to_int(&mut cx.mir, FltToUint, a),
        Op::UDiv | Op::URem => return divide(&mut cx.mir, a, b, record.op() == Op::URem),
        Op::SDiv | Op::SRem => return divide_signed(&mut cx.mir, a, b, record.op() == Op::SRem),
        Op::BitCount => return bits::bit_count(&mut cx.mir, a),
        Op::BitReverse => return bits::bit_reverse(&mut cx.mir, a),
        Op::FindLsb => return bits::find_lsb(&mut cx.mir, a),
        Op::FindMsb => return bits::find_msb(&mut cx.mir, a),
        Op::PackHalf => return bits::pack_half(&mut cx.mir, a),
        Op::UnpackHalf => return bits::unpack_half(&mut cx.mir, a),
        Op::QuantizeHalf => return bits::quantize_half(&mut cx.mir, a),
        // A cast, or a conversion between 32-bit types of one kind.
        _ => return cx.mir.plain(a),
    };
    let joined = if cx.has_pairs() { fields::join(&mut cx.mir, op, a, b) } else { None };
    joined.unwrap_or_else(|| cx.mir.int2(op, a, b))
}

fn is_whole(mir: &Builder, a: Src) -> bool {
    let rounds = |op| matches!(op, Floor | Ceil | Trunc | Rndne | IntToFlt | UintToFlt);
    mir.nearby(a).is_some_and(|(alu, _)| rounds(alu.op) && alu.modifiers.scale() == 0)
}

/// A texture's layer, which the fetch itself would round down.
pub(super) fn nearest_whole(mir: &mut Builder, a: Src) -> Src {
    match mir.constant(a).map(f32::from_bits).filter(|number| !number.is_nan()) {
        Some(number) => mir.float(libm::rintf(number)),
        None if is_whole(mir, a) => a,
        None => mir.op1(Rndne, a),
    }
}

pub fn float_to_int(mir: &mut Builder, op: AluOp, mut a: Src) -> Src {
    if mir.chip().has(Errata::CONVERSION_ROUNDS) && !is_whole(mir, a) {
        a = mir.op1(Trunc, a);
    }
    mir.op1(op, a)
}

pub fn multiply_by(mir: &mut Builder, a: Src, factor: u32) -> Src {
    match factor {
        1 => a,
        _ if factor.is_power_of_two() => mir.int2_with(LshlInt, a, factor.trailing_zeros()),
        _ => mir.int2_with(MulloInt, a, factor),
    }
}

fn divide(mir: &mut Builder, dividend: Src, divisor: Src, wants_remainder: bool) -> Src {
    let [quotient, remainder] = match mir.constant(divisor).filter(|&constant| constant != 0) {
        Some(constant) if constant.is_power_of_two() || !mir.is_emulated() => {
            let quotient = divide_by(mir, dividend, constant);
            let product = multiply_by(mir, quotient, constant);
            [quotient, mir.int2(SubInt, dividend, product)]
        }
        _ if mir.is_emulated() => {
            let (dividend, divisor) = (mir.plain(dividend), mir.plain(divisor));
            emulated::divide_by_estimates(mir, dividend, divisor)
        }
        _ => divide_by_inverse(mir, dividend, divisor),
    };
    if wants_remainder { remainder } else { quotient }
}

/// A float estimate of 2^32 / divisor and one Newton step leave the quotient at most two short.
fn divide_by_inverse(mir: &mut Builder, dividend: Src, divisor: Src) -> [Src; 2] {
    let as_float = mir.op1(UintToFlt, divisor);
    let (reciprocal, scale) = (mir.op1(RecipIeee, as_float), mir.float(NEARLY_2_TO_THE_32));
    let scaled = mir.mul(reciprocal, scale);
    let (estimate, negated) = (float_to_int(mir, FltToUint, scaled), mir.int2(SubInt, Src::ZERO, divisor));
    let error = mir.int2(MulloInt, estimate, negated);
    let step = mir.int2(MulhiUint, estimate, error);
    let inverse = mir.int2(AddInt, estimate, step);
    let quotient = mir.int2(MulhiUint, dividend, inverse);
    let product = mir.int2(MulloInt, quotient, divisor);
    let remainder = mir.int2(SubInt, dividend, product);
    let nearer = correct_quotient(mir, [quotient, remainder], divisor);
    correct_quotient(mir, nearer, divisor)
}

/// Adds one to a quotient that is short, and takes a divisor from its remainder.
pub(super) fn correct_quotient(mir: &mut Builder, [quotient, remainder]: [Src; 2], divisor: Src) -> [Src; 2] {
    let (is_short, less) = (mir.int2(SetgeUint, remainder, divisor), mir.int2(SubInt, remainder, divisor));
    [mir.int2(SubInt, quotient, is_short), mir.pick(is_short, less, remainder)]
}

/// Granlund and Montgomery's division by a multiplication.
fn divide_by(mir: &mut Builder, dividend: Src, divisor: u32) -> Src {
    let log = divisor.checked_ilog2().unwrap_or(0);
    if divisor.is_power_of_two() {
        return mir.int2_with(LshrInt, dividend, log);
    }
    let (divisor, power) = (u64::from(divisor), 1u64 << (32 + log));
    let factor_of = |dividend| crate::arithmetic::divide(dividend, divisor).map_or(0, |[quotient, _]| quotient) + 1;
    let short_factor = factor_of(power);
    let exact = if short_factor * divisor - power <= 1 << log {
        mir.int2_with(MulhiUint, dividend, short_factor as u32)
    } else {
        // The factor needs 33 bits; its top one is added as half the difference, which cannot overflow.
        let factor = factor_of(((2 << log) - divisor) << 32);
        let low = mir.int2_with(MulhiUint, dividend, factor as u32);
        let difference = mir.int2(SubInt, dividend, low);
        let half = mir.int2_with(LshrInt, difference, 1);
        mir.int2(AddInt, low, half)
    };
    mir.int2_with(LshrInt, exact, log)
}

fn magnitude(mir: &mut Builder, a: Src) -> Src {
    if let Some(constant) = mir.constant(a) {
        return mir.int((constant as i32).unsigned_abs());
    }
    let negated = mir.int2(SubInt, Src::ZERO, a);
    mir.int2(MaxInt, a, negated)
}

fn divide_signed(mir: &mut Builder, dividend: Src, divisor: Src, wants_remainder: bool) -> Src {
    let (a, b) = (magnitude(mir, dividend), magnitude(mir, divisor));
    let unsigned = divide(mir, a, b, wants_remainder);
    let is_positive_divisor = mir.constant(divisor).is_some_and(|constant| constant as i32 >= 0);
    let sign = if wants_remainder || is_positive_divisor { dividend } else { mir.int2(XorInt, dividend, divisor) };
    let negated = mir.int2(SubInt, Src::ZERO, unsigned);
    mir.op3(CndgeInt, [sign, unsigned, negated])
}
