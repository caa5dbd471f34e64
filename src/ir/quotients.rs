//! Divisions, and the roundings that take their results.
//!
//! A division may become a product with the reciprocal, and `41 * (1 / 41)` is just below 1. That last place does not
//! matter until the result is rounded to a whole number. So a front end's divisions are remembered, and a rounding makes
//! its operand again, exactly.

use zerocopy::IntoBytes;

use super::{Builder, FastMath, Op, Value, float};
use crate::arena::{List, Scratch};
use crate::error::Result;

#[derive(Clone, Copy, Default, IntoBytes)]
#[repr(C)]
struct Quotient {
    result: Value,
    /// They are visible wherever the result is.
    operands: [Value; 2],
}

/// In the order of their results' ids.
pub(crate) struct Quotients<'s>(List<'s, Quotient>);

impl<'s> Quotients<'s> {
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn new(scratch: Scratch<'s>) -> Result<Self> {
        scratch.unpadded_list(0).map(Self)
    }

    /// Then only a division needs to come here.
    #[cfg(front_end)]
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`Builder::binary`], for `FDiv` or `FSub`.
    #[inline]
    pub(crate) fn binary(&mut self, builder: &mut Builder, op: Op, mut a: Value, b: Value) -> Value {
        if op == Op::FDiv {
            return self.divide(builder, a, b);
        } else if matches!(builder.ir[b].op(), Op::Floor | Op::Ceil | Op::Trunc | Op::SToF) {
            // In `q - floor(q)`, both must be the same `q`, or the result could be below zero.
            a = self.exact(builder, a);
        }
        builder.binary(op, a, b)
    }

    fn divide(&mut self, builder: &mut Builder, a: Value, b: Value) -> Value {
        let result = builder.binary(Op::FDiv, a, b);
        let is_exact = builder.ir.constant(b).is_some_and(|bits| float::is_power_of_two(builder.ty(b), bits));
        // The result may have been made earlier, outside the region of the operands.
        let is_older = |operand: Value| operand.id() < result.id() || builder.ir.constant(operand).is_some();
        let is_product = matches!(builder.ir[result].op(), Op::FDiv | Op::FMul | Op::Rcp);
        if !is_exact
            && builder.math.contains(FastMath::RECIPROCAL)
            && is_product
            && is_older(a)
            && is_older(b)
            && let Err(at) = self.find(result)
        {
            builder.or_fail(self.0.insert(at, Quotient { result, operands: [a, b] }));
        }
        result
    }

    fn find(&self, result: Value) -> Result<usize, usize> {
        self.0.binary_search_by_key(&result.id(), |quotient| quotient.result.id())
    }

    /// What an operation of one operand should take in place of `value`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn operand_for(&self, builder: &mut Builder, op: Op, value: Value) -> Value {
        let rounds = matches!(op, Op::Floor | Op::Ceil | Op::Trunc | Op::Fract | Op::FToS | Op::FToU);
        if rounds { self.exact(builder, value) } else { value }
    }

    /// What to round to a whole number in place of `value`.
    pub(crate) fn exact(&self, builder: &mut Builder, value: Value) -> Value {
        let sign = Some(builder.ir[value].op()).filter(|op| matches!(op, Op::FNeg | Op::FAbs));
        let found = self.find(if sign.is_some() { builder.ir[value].lhs() } else { value });
        let Ok([a, b]) = found.map(|at| self.0[at].operands) else { return value };
        let exact = builder.quotient_to_round(a, b);
        sign.map_or(exact, |op| builder.unary(op, exact))
    }
}

impl Builder<'_, '_, '_> {
    /// A quotient that is exact if it is a whole number, which a product with the reciprocal may just miss.
    pub(crate) fn quotient_to_round(&mut self, a: Value, b: Value) -> Value {
        let math = self.math;
        self.math -= FastMath::RECIPROCAL;
        let quotient = self.binary(Op::FDiv, a, b);
        self.math = math;
        quotient
    }
}
