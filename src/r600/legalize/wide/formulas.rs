//! Arithmetic on dwords and single floats, in which the formulas of the other modules are written. Each operation is
//! folded and numbered, so a formula need not treat constants apart, and two that take one value apart share that work.

use crate::ir::{Builder, FastMath, Op, Type, Value};
use crate::r600::Chip;

pub(super) const SIGN: u32 = 1 << 31;

pub(super) struct Formulas<'b, 'a, 's> {
    pub builder: Builder<'b, 'a, 's>,
    pub chip: Chip,
}

/// A value, or a constant.
pub(super) trait Term: Copy {
    fn value(self, builder: &mut Builder) -> Value;
}

impl Term for Value {
    #[inline(always)]
    fn value(self, _: &mut Builder) -> Value {
        self
    }
}

impl Term for u32 {
    #[inline(always)]
    fn value(self, builder: &mut Builder) -> Value {
        builder.i32(self)
    }
}

impl Term for f32 {
    fn value(self, builder: &mut Builder) -> Value {
        builder.constant(Type::F32, self.to_bits().into())
    }
}

macro_rules! binary {
    ($($name:ident $op:ident)*) => {$(
        #[inline(always)]
        pub(super) fn $name(&mut self, a: impl Term, b: impl Term) -> Value {
            self.binary(Op::$op, a, b)
        }
    )*};
}

impl Formulas<'_, '_, '_> {
    binary! {
        add IAdd  sub ISub  mul IMul  and And  or Or  xor Xor  shl Shl  ushr UShr  sshr SShr  umin UMin  umax UMax
        eq IEq  ult ULt  ule ULe  slt SLt  fadd FAdd  fsub FSub  fmul FMul
    }

    #[inline(always)]
    pub(super) fn binary(&mut self, op: Op, a: impl Term, b: impl Term) -> Value {
        let (a, b) = (self.term(a), self.term(b));
        self.builder.binary(op, a, b)
    }

    #[inline(always)]
    pub(super) fn term(&mut self, term: impl Term) -> Value {
        term.value(&mut self.builder)
    }

    #[inline(never)]
    pub(super) fn unary(&mut self, op: Op, a: Value) -> Value {
        self.builder.unary(op, a)
    }

    #[inline(never)]
    pub(super) fn convert(&mut self, op: Op, ty: Type, a: Value) -> Value {
        self.builder.convert(op, ty, a)
    }

    pub(super) fn not(&mut self, a: Value) -> Value {
        self.unary(Op::Not, a)
    }

    #[inline(always)]
    pub(super) fn select(&mut self, condition: Value, if_true: impl Term, if_false: impl Term) -> Value {
        let (if_true, if_false) = (self.term(if_true), self.term(if_false));
        self.builder.select(condition, if_true, if_false)
    }

    /// -1 if `condition` holds, or else 0. That is how the chip keeps a boolean, so it costs nothing.
    pub(super) fn mask(&mut self, condition: Value) -> Value {
        self.select(condition, u32::MAX, 0)
    }

    /// The `width` bits of `a` from bit `first` up.
    pub(super) fn field(&mut self, a: Value, first: u32, width: u32) -> Value {
        let shifted = self.ushr(a, first);
        self.and(shifted, !u32::MAX.unbounded_shl(width))
    }

    pub(super) fn bits_of(&mut self, single: Value) -> Value {
        self.convert(Op::Bitcast, Type::I32, single)
    }

    pub(super) fn single_from(&mut self, bits: Value) -> Value {
        self.convert(Op::Bitcast, Type::F32, bits)
    }

    /// Builds with the permissions `math`. Elsewhere a formula has none.
    pub(super) fn with_math<R>(&mut self, math: FastMath, build: impl FnOnce(&mut Self) -> R) -> R {
        let outer = core::mem::replace(&mut self.builder.math, math);
        let result = build(self);
        self.builder.math = outer;
        result
    }
}
