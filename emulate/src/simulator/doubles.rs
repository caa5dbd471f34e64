//! The operations on doubles, each of which takes several slots of a group.
//!
//! Operands come with their high dwords first, and a result with its low dword first.
//!
//! | Operations | Slots | Operands | Result |
//! | --- | --- | --- | --- |
//! | sum, minimum, maximum, fraction | xy or zw | high, low | both |
//! | comparisons, and to a float | xy or zw | high, low | the first |
//! | from a float | xy or zw | the float, zero | both |
//! | product, fused sum | xyzw | high, high, high, low | x and y |
//! | reciprocal and roots, on Cayman | xyz | each has high and low | x and y |

use shaderkiln::internal::isa::{AluOp, TRANS_SLOT, omod};

use super::program::{Bundle, Slot};
use super::value::all;
use super::{Cause, Poison, Value};
use crate::chip_doubles::{estimate, flush, max, min};
use crate::chip_math;

/// What `slot` gives, with its modifiers. Nothing if the operation is not simulated.
pub(super) fn evaluate(slot: &Slot, bundle: &Bundle, operands: &[[Value; 3]; 5]) -> Option<Value> {
    use AluOp::*;
    let op = slot.alu.op;
    let (first, count) = match op {
        _ if slot.number == TRANS_SLOT || slot.alu.output_scale() != omod::OFF => return None,
        Mul64 | Fma64 => (0, 4),
        Recip64 | Recipsqrt64 | Sqrt64 => (0, 3),
        _ => (slot.number & !1, 2),
    };
    let parts = || bundle.slots.iter().filter(|part| (first..first + count).contains(&part.number));
    if parts().filter(|part| part.alu.op == op).count() != count {
        return Some(Cause::NoResult.poison());
    }
    let (own, place) = (&operands[first..first + count], slot.number - first);
    let double = |high: Value, low: Value| {
        all([high, low]).map(|[high, low]| flush(f64::from_bits(u64::from(high) << u32::BITS | u64::from(low))))
    };
    let operand = |at: usize| {
        let is_replicated = own[..count - 1].iter().all(|part| part[at].ok() == own[0][at].ok());
        if is_replicated { double(own[0][at], own[count - 1][at]) } else { Cause::Operand.poison() }
    };
    let unary = |function: fn(f64) -> f64| operand(0).map(function);
    let binary = |function: fn(f64, f64) -> f64| Ok(function(operand(0)?, operand(1)?));
    let estimated = |exact: fn(f64) -> f64| {
        let is_replicated = own.iter().all(|part| part.map(Result::ok) == own[0].map(Result::ok));
        if is_replicated { double(own[0][0], own[0][1]).map(exact).map(estimate) } else { Cause::Operand.poison() }
    };
    let single = |result: Value| Some(if place == 0 { result } else { Cause::NoResult.poison() });
    let test = |holds: fn(&f64, &f64) -> bool| {
        single(all([operand(0), operand(1)]).map(|[a, b]| u32::from(holds(&a, &b)).wrapping_neg()))
    };
    let result: Result<f64, Poison> = match op {
        Add64 => binary(|a, b| a + b),
        Mul64 => binary(|a, b| a * b),
        Fma64 => all([0, 1, 2].map(operand)).map(|[a, b, c]| libm::fma(a, b, c)),
        Min64 => binary(min),
        Max64 => binary(max),
        Fract64 => unary(|a| a - libm::floor(a)),
        Recip64 => estimated(|a| 1.0 / a),
        Recipsqrt64 => estimated(|a| 1.0 / libm::sqrt(a)),
        Sqrt64 => estimated(libm::sqrt),
        Flt32ToFlt64 if own[1][0] != Ok(0) => Cause::Operand.poison(),
        Flt32ToFlt64 => own[0][0].map(|bits| chip_math::flush(f32::from_bits(bits)).into()),
        Flt64ToFlt32 => return single(operand(0).map(|a| chip_math::flush(a as f32).to_bits())),
        Sete64 => return test(f64::eq),
        Setne64 => return test(f64::ne),
        Setgt64 => return test(f64::gt),
        Setge64 => return test(f64::ge),
        _ => return None,
    };
    let clamps = parts().any(|part| part.alu.clamps());
    let bits = result.map(|value| if clamps { min(max(value, 0.0), 1.0) } else { flush(value) }.to_bits());
    Some(match place {
        0 => bits.map(|bits| bits as u32),
        1 => bits.map(|bits| (bits >> u32::BITS) as u32),
        _ => Cause::NoResult.poison(),
    })
}
