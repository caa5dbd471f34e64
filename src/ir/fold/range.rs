//! What the last few operations say about a float's range, if it is not a NaN and rounding does not count.

use crate::bounded::Bounded;
use crate::ir::{Builder, Op, Value};

impl Builder<'_, '_, '_> {
    fn constant_is(&self, value: Value, test: impl Fn(f64) -> bool) -> bool {
        self.float_value(value).is_some_and(test)
    }

    fn is_sum_of_squares(&self, value: Value) -> bool {
        matches!(self.ir[value].op(), Op::FMul | Op::Dot)
            && self.ir.operands(value).as_chunks().0.iter().all(|[a, b]| a == b)
    }

    fn is_plainly_not_negative(&self, value: Value) -> bool {
        use Op::*;
        match self.ir[value].op() {
            FAbs | Saturate | Fract | Sqrt | Rsqrt | Exp2 | UToF => true,
            Const => self.constant_is(value, |constant| constant >= 0.0),
            FMax => self.constant_is(self.ir[value].rhs(), |least| least >= 0.0),
            _ => self.is_sum_of_squares(value),
        }
    }

    pub(crate) fn is_not_negative(&self, value: Value) -> bool {
        let [a, b, c] = self.ir[value].triple();
        let both = |a, b| self.is_plainly_not_negative(a) && self.is_plainly_not_negative(b);
        match self.ir[value].op() {
            Op::FAdd | Op::FMin => both(a, b),
            Op::FMul => a == b || both(a, b),
            Op::Select => both(b, c),
            _ => self.is_plainly_not_negative(value),
        }
    }

    pub(super) fn is_at_most_one(&self, value: Value) -> bool {
        let [a, b] = self.ir[value].pair();
        match self.ir[value].op() {
            Op::Saturate | Op::Fract | Op::Sin | Op::Cos => true,
            Op::FMin => self.constant_is(b, |most| most <= 1.0),
            Op::FSub => self.constant_is(a, |most| most <= 1.0) && self.is_not_negative(b),
            Op::Dot => (0..2).all(|side| self.is_normalized(self.ir.operands(value), side)),
            _ => false,
        }
    }

    /// Whether one side of a dot product's `factors` is a vector over its own length.
    fn is_normalized(&self, factors: &[Value], side: usize) -> bool {
        let pairs = factors.as_chunks::<2>().0;
        let component = |pair: &[Value; 2]| match self.ir[pair[Bounded(side)]] {
            negation if negation.op() == Op::FNeg => self.ir[negation.lhs()],
            component => component,
        };
        let Some(first) = pairs.first().map(component).filter(|first| first.op() == Op::FMul) else { return false };
        first.pair().into_iter().filter(|&scale| self.ir[scale].op() == Op::Rsqrt).any(|scale| {
            let square = self.ir[scale].lhs();
            let components = self.ir.operands(square).as_chunks::<2>().0;
            let is_scaled = |(pair, &[x, y]): (&[Value; 2], &[Value; 2])| {
                let [a, b] = component(pair).pair();
                component(pair).op() == Op::FMul && x == y && ([a, b] == [x, scale] || [b, a] == [x, scale])
            };
            self.ir[square].op() == Op::Dot
                && components.len() == pairs.len()
                && pairs.iter().zip(components).all(is_scaled)
        })
    }
}
