//! The execution modes that say what becomes of denormals, and how results are rounded.

use shaderkiln::internal::float::{least_normal, to_f64};
use shaderkiln::ir::{Ir, Op, Type};
use spirv::ExecutionMode;

/// The widths of the floats that have each mode, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    preserve: u32,
    flush: u32,
    towards_zero: u32,
}

impl FloatControls {
    pub(super) fn of(ir: &Ir) -> Self {
        let widths = |wanted: ExecutionMode| {
            ir.modes().filter(|mode| mode.number == wanted as u32).fold(0, |widths, mode| widths | mode.operand)
        };
        Self {
            preserve: widths(ExecutionMode::DenormPreserve),
            flush: widths(ExecutionMode::DenormFlushToZero),
            towards_zero: widths(ExecutionMode::RoundingModeRTZ),
        }
    }

    pub(super) fn preserves(self, ty: Type) -> bool {
        self.preserve & ty.bits() != 0
    }

    /// A denormal becomes a zero if the shader asks for that.
    pub(super) fn flushed(self, ty: Type, bits: u64) -> u64 {
        let sign = 1 << (ty.bits() - 1);
        if ty.is_float() && self.flush & ty.bits() != 0 && bits & (sign - 1) < least_normal(ty) {
            bits & sign
        } else {
            bits
        }
    }

    /// Takes the `nearest` result of `op` on `a` and `b` a place back, if that was rounded away from zero and must not be.
    pub(super) fn rounded(self, op: Op, ty: Type, nearest: u64, [a, b]: [f64; 2]) -> u64 {
        if !ty.is_float() || self.towards_zero & ty.bits() == 0 || !a.is_finite() || !b.is_finite() {
            return nearest;
        }
        let (result, b) = (to_f64(ty, nearest), if op == Op::FSub { -b } else { b });
        // It has the sign of the exact result less the nearest.
        let rest = match op {
            Op::FAdd | Op::FSub | Op::FMul | Op::FConvert | Op::SToF | Op::UToF if result.is_infinite() => -result,
            Op::FAdd | Op::FSub if a.abs() >= b.abs() => a - result + b,
            Op::FAdd | Op::FSub => b - result + a,
            Op::FMul => libm::fma(a, b, -result),
            Op::FConvert | Op::SToF | Op::UToF => a - result,
            _ => 0.0,
        };
        nearest - u64::from(result != 0.0 && rest != 0.0 && (rest < 0.0) != (result < 0.0))
    }
}
