//! Operators and built-in functions.
//!
//! Those that work on each component alone are here, as methods of [`Lower`]: they take the `shape` of their operands, a
//! scalar or a vector. They go through its [`Quotients`](crate::ir::Quotients), so that a quotient is rounded exactly.
//! The rest need only a builder.

pub(crate) mod bits;
mod formulas;
pub(crate) mod geometry;
pub(crate) mod images;
pub(crate) mod matrices;

use super::{Components, Lower, each_component};
use crate::ir::{Builder, Op, Record, Shape, Type, Value};
use formulas::Formula;
pub(crate) use formulas::Function;

/// A function that has two results for each component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Twofold {
    /// The fraction, and the whole part.
    Modf,
    /// The fraction, and the exponent as an integer of this type.
    Frexp(Type),
    /// These take two integers. They give the low half, and then the carry, the borrow or the high half.
    AddCarry,
    SubBorrow,
    UMulExtended,
    SMulExtended,
}

/// Which of a value's changes from pixel to pixel.
#[derive(Clone, Copy)]
pub(crate) enum Derivative {
    X,
    Y,
    Width,
}

/// The numbers are the IR's.
#[derive(Clone, Copy)]
pub(crate) enum Fineness {
    Any = 0,
    Coarse = 1,
    Fine = 2,
}

impl Lower<'_, '_> {
    /// An operation of the IR whose result has its operand's type.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn unary(&mut self, op: Op, shape: Type, a: Components) -> Components {
        let builder = &mut self.flow.builder;
        each_component(shape.lanes(), |at| {
            let operand = self.quotients.operand_for(builder, op, a[at]);
            builder.unary(op, operand)
        })
    }

    /// An operation of the IR on two operands: arithmetic, a shift by i32s, or a comparison.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn binary(&mut self, op: Op, shape: Type, a: Components, b: Components) -> Components {
        let builder = &mut self.flow.builder;
        if op == Op::FDiv || (op == Op::FSub && !self.quotients.is_empty()) {
            each_component(shape.lanes(), |at| self.quotients.binary(builder, op, a[at], b[at]))
        } else {
            builder.binary_lanes(op, shape, a, b)
        }
    }

    /// One of the IR's conversions, which changes nothing if the two shapes are the same.
    pub(crate) fn convert(&mut self, op: Op, from: Type, to: Type, a: Components) -> Components {
        debug_assert!(op.shape() != Shape::Special && from.lanes() == to.lanes());
        let builder = &mut self.flow.builder;
        each_component(to.lanes(), |at| {
            let operand = self.quotients.operand_for(builder, op, a[at]);
            if from == to { operand } else { builder.convert(op, to.scalar(), operand) }
        })
    }

    /// A function that takes several of the IR's operations. Operands past its last are not looked at.
    pub(crate) fn apply(&mut self, function: Function, shape: Type, [x, y, z]: [Components; 3]) -> Components {
        let builder = &mut self.flow.builder;
        each_component(shape.lanes(), |at| {
            let rounds = matches!(function, Function::Modulo | Function::Remainder);
            let x = if rounds { self.quotients.exact(builder, x[at]) } else { x[at] };
            Formula::new(builder, shape).apply(function, x, y[at], z[at])
        })
    }

    /// Gives all the first results, and all the second.
    pub(crate) fn apply_twofold(&mut self, function: Twofold, shape: Type, [a, b]: [Components; 2]) -> [Components; 2] {
        let (builder, mut seconds) = (&mut self.flow.builder, Components::default());
        let firsts = each_component(shape.lanes(), |at| {
            let first;
            [first, seconds[at]] = match function {
                Twofold::Modf => {
                    let x = self.quotients.exact(builder, a[at]);
                    let whole = builder.unary(Op::Trunc, x);
                    [Formula::new(builder, shape).sub(x, whole), whole]
                }
                Twofold::Frexp(integer) => {
                    let [fraction, exponent] = Formula::new(builder, shape).exactly(|formula| formula.frexp(a[at]));
                    [fraction, resize(builder, exponent, integer, true)]
                }
                _ => bits::extended(&mut Formula::new(builder, shape), function, a[at], b[at]),
            };
            first
        });
        [firsts, seconds]
    }

    /// Joins all the components with `op`, as `any` and `all` do.
    pub(crate) fn reduce(&mut self, op: Op, shape: Type, a: Components) -> Value {
        a.into_iter().take(shape.lanes()).reduce(|all, next| self.builder().binary(op, all, next)).unwrap_or_default()
    }

    /// For a fragment shader.
    pub(crate) fn derivative(
        &mut self,
        kind: Derivative,
        fineness: Fineness,
        shape: Type,
        a: Components,
    ) -> Components {
        let builder = self.builder();
        each_component(shape.lanes(), |at| {
            let mut along = |op| builder.emit(Record::new(op, shape.scalar(), [a[at]]).with_immediate(fineness as u16));
            match kind {
                Derivative::X => along(Op::Ddx),
                Derivative::Y => along(Op::Ddy),
                Derivative::Width => {
                    let [x, y] = [along(Op::Ddx), along(Op::Ddy)].map(|change| builder.unary(Op::FAbs, change));
                    builder.binary(Op::FAdd, x, y)
                }
            }
        })
    }
}

/// An integer at another width.
pub(crate) fn resize(builder: &mut Builder, value: Value, to: Type, is_signed: bool) -> Value {
    let op = if is_signed { Op::SConvert } else { Op::UConvert };
    if builder.ty(value) == to { value } else { builder.convert(op, to, value) }
}
