//! Divisions, and the roundings that take their results.
//!
//! A division becomes a product with the reciprocal, and `41 * (1 / 41)` is just below 1. That last place does not matter
//! until the result is rounded to a whole number. So each division is remembered, and a rounding makes it again, exactly.

use super::Reader;
use super::formulas::Formula;
use super::words::Instruction;
use crate::error::Result;
use crate::ir::{FastMath, Op, Value, float};

#[derive(Clone, Copy, Default)]
pub(super) struct Quotient {
    result: Value,
    /// They are visible wherever the result is.
    operands: [Value; 2],
}

impl Reader<'_, '_> {
    #[inline(never)]
    pub(super) fn read_division(&mut self, instruction: Instruction) -> Result<()> {
        self.read_binary_with(instruction, Op::FDiv, 3, Self::divide)
    }

    /// In `q - floor(q)`, both must be the same `q`, or the result could be below zero.
    #[inline(never)]
    pub(super) fn read_difference(&mut self, instruction: Instruction) -> Result<()> {
        self.read_binary_with(instruction, Op::FSub, 3, |reader, a, b| {
            let is_whole = matches!(reader.builder().ir[b].op(), Op::Floor | Op::Ceil | Op::Trunc | Op::SToF);
            let a = if is_whole { reader.rounding_operand(a) } else { a };
            reader.builder().binary(Op::FSub, a, b)
        })
    }

    fn divide(&mut self, a: Value, b: Value) -> Value {
        let builder = &mut self.flow.builder;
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
            && let Err(at) = self.find_quotient(result)
        {
            self.flow.builder.or_fail(self.quotients.insert(at, Quotient { result, operands: [a, b] }));
        }
        result
    }

    fn find_quotient(&self, result: Value) -> core::result::Result<usize, usize> {
        self.quotients.binary_search_by_key(&result.id(), |quotient| quotient.result.id())
    }

    /// What to round to a whole number in place of `value`.
    pub(super) fn rounding_operand(&mut self, value: Value) -> Value {
        let inner = &self.flow.builder.ir[value];
        let sign = Some(inner.op()).filter(|op| matches!(op, Op::FNeg | Op::FAbs));
        let found = self.find_quotient(if sign.is_some() { inner.args[0] } else { value });
        let Ok([a, b]) = found.map(|at| self.quotients[at].operands) else { return value };
        let ty = self.builder().ty(a);
        let mut formula = Formula::new(self.builder(), ty);
        let exact = formula.quotient_to_round(a, b);
        sign.map_or(exact, |op| formula.unary(op, exact))
    }
}
