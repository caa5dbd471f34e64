//! Numbers of 8 and 16 bits, each in the low bits of a dword. The bits above may be anything, and are cleared or filled only
//! for an operation that would see them.
//!
//! A half float is worked on as a single one, and rounded after each operation. Rounding twice changes no sum, product or
//! root, as a single has more than twice its bits.

use super::formulas::{Formulas, SIGN};
use crate::analysis::Known;
use crate::ir::{Op, Type, Value};
use crate::r600::isa::AluOp;

const SINGLE_EXPONENT: u32 = f32::INFINITY.to_bits();
const LEAST_NORMAL_HALF: f32 = 1.0 / (1 << 14) as f32;
const FIRST_PAST_HALVES: f32 = (1 << 16) as f32;
/// Added to the bits of a power of two, it gives 1.5 times the power whose last place is that of a half float there.
const TO_ALIGNER: u32 = 13 << 23 | 1 << 22;
/// It takes what is too large for a half float past the single floats.
const OVERFLOWING: f32 = (1u128 << 112) as f32;

impl Formulas<'_, '_, '_> {
    /// The number of type `ty` that `dword` holds, in all 32 bits.
    pub(super) fn widen(&mut self, dword: Value, ty: Type, is_signed: bool) -> Value {
        let (spare, ir) = (u32::BITS.saturating_sub(ty.bits()), &*self.builder.ir);
        let unwanted = Known::exactly(!(u32::MAX.unbounded_shr(spare + u32::from(is_signed))));
        let is_wide_already = match ir[dword].op() {
            _ if spare == 0 => true,
            Op::SShr if is_signed => ir.constant(ir[dword].rhs()).is_some_and(|count| count >= spare.into()),
            Op::PackHalf => !is_signed && ty.bits() == Type::F16.bits(),
            _ => Known::of(ir, dword).is_disjoint_from(unwanted),
        };
        if is_wide_already {
            dword
        } else if is_signed {
            let raised = self.shl(dword, spare);
            self.sshr(raised, spare)
        } else {
            self.field(dword, 0, ty.bits())
        }
    }

    /// Arithmetic on two narrow integers, a shift of one, or a comparison.
    pub(super) fn on_narrow(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Value {
        use Op::*;
        if matches!(op, IAdd | ISub | IMul | Index | And | Or | Xor | Shl) {
            return self.binary(op, a, b);
        }
        let is_signed = matches!(op, SMulHigh | SDiv | SRem | SMin | SMax | SShr | SLt | SLe);
        let a = self.widen(a, ty, is_signed);
        let b = if matches!(op, UShr | SShr) { b } else { self.widen(b, ty, is_signed) };
        if let UMulHigh | SMulHigh = op {
            let product = self.mul(a, b);
            self.binary(if is_signed { SShr } else { UShr }, product, ty.bits())
        } else {
            self.binary(op, a, b)
        }
    }

    pub(super) fn half_from_single(&mut self, single: Value) -> Value {
        self.convert(Op::PackHalf, Type::I32, single)
    }

    pub(super) fn single_from_half(&mut self, half: Value) -> Value {
        let record = self.builder.ir[half];
        if record.op() == Op::PackHalf && !AluOp::Flt32ToFlt16.exists(self.chip.generation()) {
            return self.round_to_half(record.lhs());
        }
        self.convert(Op::UnpackHalf, Type::F32, half)
    }

    /// The nearest half float, still as a single. Without the conversions this takes a third of their slots.
    fn round_to_half(&mut self, single: Value) -> Value {
        let bits = self.bits_of(single);
        let (power, sign) = (self.and(bits, SINGLE_EXPONENT), self.and(bits, SIGN));
        let power = self.umax(power, LEAST_NORMAL_HALF.to_bits());
        let power = self.umin(power, FIRST_PAST_HALVES.to_bits());
        let aligner = self.add(power, TO_ALIGNER);
        let aligner = self.single_from(aligner);
        let aligned = self.fadd(single, aligner);
        let rounded = self.fsub(aligned, aligner);
        let raised = self.fmul(rounded, OVERFLOWING);
        let limited = self.fmul(raised, 1.0 / OVERFLOWING);
        // A zero has lost its sign.
        let limited = self.bits_of(limited);
        let signed = self.or(limited, sign);
        self.single_from(signed)
    }
}
