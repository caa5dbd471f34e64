//! Constant folding and identities, which the builder applies to each instruction.
//!
//! A rule only simplifies, and looks at no more than its operands' operands. It is exact, or checks the fast-math
//! flags of every operation that it changes. It does not know how often a value is used, so it never adds work.
//!
//! Whatever the flags, a comparison, a minimum and a maximum treat a NaN as they did: shaders use them to get rid of one.
//! And a rule that needs `FINITE` changes no finite result, so a module's use of `isnan` moves no other value.

mod evaluate;
mod float;
mod integer;
mod range;
mod screen;
mod select;

use super::{Builder, FastMath, Op, Record, Rewrites, Shape, Traits, Type, Value};
pub(crate) use evaluate::evaluate;
pub(crate) use integer::are_opposite;

/// Rules only simplify, so few instructions are rewritten more than twice.
const MAX_REWRITES: usize = 6;

/// What a rule made of an instruction.
enum Step {
    Keep,
    /// An existing value has the same result.
    Same(Value),
    /// A simpler instruction has the same result; the rules are tried on it in turn.
    Rewrite(Record),
}

impl Step {
    /// `old`, with another opcode and operands. Float flags carry over only to a float operation.
    fn rewrite<const N: usize>(old: &Record, op: Op, operands: [Value; N]) -> Step {
        Step::Rewrite(Record::new(op, old.ty(), operands).with_flags(if op.is(Traits::FLOAT) { old.flags } else { 0 }))
    }
}

impl Builder<'_, '_, '_> {
    /// Gives a value that equals `record`, or leaves `record` in its simplest form.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn fold(&mut self, record: &mut Record) -> Option<Value> {
        for _ in 0..MAX_REWRITES {
            match self.step(record) {
                Step::Keep => break,
                Step::Same(value) => return Some(value),
                Step::Rewrite(simpler) => match self.screen(simpler.head(), simpler.bits()) {
                    Some(bits) => {
                        *record = Record::from_parts(simpler.head(), bits);
                        break;
                    }
                    None => *record = simpler,
                },
            }
        }
        None
    }

    #[cfg_attr(not(small), inline(always))]
    fn step(&mut self, record: &mut Record) -> Step {
        let op = record.op();
        if op == Op::Select {
            return self.fold_select(record);
        } else if !op.is(Traits::SCALAR) {
            return self.fold_other(record);
        } else if self.ir.is_pinned(record) {
            return Step::Keep;
        }
        let [a, b] = record.pair();
        let (left, right) = (&self.ir[a], &self.ir[b]);
        let (is_left_constant, is_right_constant) = (left.op() == Op::Const, right.op() == Op::Const);
        if is_left_constant & (is_right_constant | (record.count() == 1))
            && let Some(result) =
                evaluate(record, left.ty(), left.bits(), if is_right_constant { right.bits() } else { 0 })
        {
            return Step::Same(self.constant(record.ty(), result));
        }
        // One order for both spellings: a constant last, otherwise the older value first.
        let is_reversed = op.is(Traits::COMMUTES) & !is_right_constant & (is_left_constant | (a.id() > b.id()));
        (record.args[0], record.args[1]) = core::hint::select_unpredictable(is_reversed, (b, a), (a, b));
        match op.shape() {
            Shape::FloatUnary => self.fold_float_unary(record),
            Shape::FloatBinary => self.fold_float_binary(record),
            Shape::FloatCompare | Shape::IntCompare => self.fold_compare(record),
            Shape::IntBinary | Shape::BitsBinary | Shape::Shift => self.fold_integer(record),
            Shape::BitsUnary => self.fold_not(record),
            _ => self.fold_conversion(record),
        }
    }

    pub(crate) fn keeps_lanes(&self) -> bool {
        self.rewrites.contains(Rewrites::KEEP_LANES)
    }

    fn fold_other(&mut self, record: &Record) -> Step {
        match record.op() {
            Op::Extract if self.ir[record.vector()].op() == Op::Vector => {
                Step::Same(self.extract(record.vector(), record.component()))
            }
            _ => Step::Keep,
        }
    }

    fn fold_conversion(&mut self, record: &Record) -> Step {
        let [a, b] = record.pair();
        let inner = self.ir[a];
        match (record.op(), inner.op()) {
            (Op::Bitcast | Op::FConvert | Op::SConvert | Op::UConvert, _) if inner.ty() == record.ty() => Step::Same(a),
            (Op::Bitcast, Op::Bitcast) | (Op::Low32, Op::Pack64) => Step::Same(inner.lhs()),
            (Op::High32, Op::Pack64) => Step::Same(inner.rhs()),
            (Op::Pack64, Op::Low32) if self.ir[b].op() == Op::High32 && self.ir[b].lhs() == inner.lhs() => {
                Step::Same(inner.lhs())
            }
            (Op::FToS | Op::FToU, Op::Trunc) => Step::rewrite(record, record.op(), [inner.lhs()]),
            (Op::SToF, Op::FToS) if self.is_loose(inner.lhs(), record) => {
                Step::Rewrite(Record::new(Op::Trunc, record.ty(), [inner.lhs()]).with_flags(self.ir[inner.lhs()].flags))
            }
            (_, Op::Select) => self.fold_into_select(record, a),
            _ => Step::Keep,
        }
    }

    /// Whether `value` has the type of `record`, and the sign of its zero does not matter.
    fn is_loose(&self, value: Value, record: &Record) -> bool {
        let source = &self.ir[value];
        source.ty() == record.ty() && source.op().is(Traits::FLOAT) && source.math().contains(FastMath::LOOSE_ZERO)
    }

    /// As `fold`, for the opcodes that take a list.
    #[inline]
    pub(super) fn fold_list(&mut self, record: &Record, operands: &[Value]) -> Option<Value> {
        match record.op() {
            Op::Dot => self.fold_dot(record, operands),
            Op::Vector => self.whole_of(record.ty(), operands),
            _ => None,
        }
    }

    /// The vector of type `ty` that has been taken apart into `components`.
    pub(super) fn whole_of(&self, ty: Type, components: &[Value]) -> Option<Value> {
        let whole = Some(&self.ir[*components.first()?]).filter(|first| first.op() == Op::Extract)?.vector();
        let is_component = |(component, &operand): (usize, &Value)| {
            let part = &self.ir[operand];
            part.op() == Op::Extract && part.vector() == whole && part.component() == component
        };
        (self.ty(whole) == ty && components.iter().enumerate().all(is_component)).then_some(whole)
    }

    /// False if a product surely stays in its dot product.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn may_leave_dot(&self, a: Value, b: Value) -> bool {
        let (Some(left), Some(right)) = (self.ir.get(a), self.ir.get(b)) else { return true };
        // A zero of any width has no more than its sign bit.
        let may_be_zero = |factor: &Record| factor.bits() & factor.bits().wrapping_sub(1) == 0;
        match (left.op() == Op::Const, right.op() == Op::Const) {
            (false, false) => false,
            (true, true) => true,
            (true, false) => may_be_zero(left),
            (false, true) => may_be_zero(right),
        }
    }

    /// Takes the products that are constant or zero out of a dot product.
    #[cfg_attr(not(small), inline(always))]
    fn fold_dot(&mut self, record: &Record, factors: &[Value]) -> Option<Value> {
        let may_fold = record.math().contains(FastMath::REASSOCIATE)
            && factors.as_chunks().0.iter().any(|&[a, b]| self.may_leave_dot(a, b));
        if may_fold { self.fold_dot_with_constants(record, factors) } else { None }
    }

    #[inline(never)]
    fn fold_dot_with_constants(&mut self, record: &Record, factors: &[Value]) -> Option<Value> {
        let scalar = |op, a, b| Record::new(op, record.ty(), [a, b]).with_flags(record.flags);
        let is_constant = |&[a, b]: &[Value; 2]| {
            let has_zero = [a, b].iter().any(|&factor| self.float_value(factor) == Some(0.0));
            has_zero || (self.ir.constant(a).is_some() && self.ir.constant(b).is_some())
        };
        let terms = factors.as_chunks().0;
        let constants = terms.iter().rev().fold(0u8, |later, term| later << 1 | u8::from(is_constant(term)));
        // A shorter dot product would take vectors of its own.
        if self.keeps_lanes() && constants.count_ones() as usize + 1 < terms.len() {
            return None;
        }
        let (mut rest, mut constant) = (heapless::Vec::<Value, 8>::new(), None);
        for (at, &[a, b]) in (0..).zip(terms) {
            if constants.unbounded_shr(at) & 1 != 0 {
                let product = self.emit(scalar(Op::FMul, a, b));
                constant = Some(constant.map_or(product, |sum| self.emit(scalar(Op::FAdd, sum, product))));
            } else {
                rest.extend_from_slice(&[a, b]).ok()?;
            }
        }
        let constant = constant?;
        let rest = match *rest {
            [] => return Some(constant),
            [a, b] => self.emit(scalar(Op::FMul, a, b)),
            _ => self.number_list(Record::new(Op::Dot, record.ty(), []).with_flags(record.flags), &rest),
        };
        Some(self.emit(scalar(Op::FAdd, rest, constant)))
    }
}
