//! Walks a tree and hands plain blocks and instructions to a writer. Operands are limited here, so that every
//! result is specified however the tree has been cut.

use std::borrow::Cow;

use shaderkiln::internal::float::least_normal;
use shaderkiln::ir::Op;

use crate::exact;
use crate::tree::{Expr, Index, Object, Parts, Place, Program, Statement, Texture, Ty};

/// A value or a block.
pub type Id = u32;

const MOST_TRIPS: u32 = 7;
const SELECTOR_MASK: u32 = 7;

pub trait Writer {
    fn fresh(&mut self) -> Id;
    fn constant(&mut self, ty: Ty, bits: u64) -> Id;
    fn apply(&mut self, op: Op, ty: Ty, operands: &[Id]) -> Id;
    fn load(&mut self, object: Object, indices: &[Id], lane: u32) -> Id;
    fn store(&mut self, object: Object, indices: &[Id], lane: u32, value: Id);
    fn sample(&mut self, op: Op, texture: Texture, operands: &[Id]) -> [Id; 4];
    fn label(&mut self, label: Id);
    fn jump(&mut self, target: Id);
    /// A branch that has no merge block leaves a loop.
    fn branch(&mut self, condition: Id, targets: [Id; 2], merge: Option<Id>);
    /// Says that the current block is a loop's header.
    fn loop_merge(&mut self, merge: Id, latch: Id);
    /// The last target is the default.
    fn switch(&mut self, selector: Id, targets: &[Id], merge: Id);
    fn begin_call(&mut self);
    /// The function's last block has been ended.
    fn end_call(&mut self);
    fn leave(&mut self);
    fn discard(&mut self);
}

/// Where `break` and `continue` go. Without a target they do nothing.
#[derive(Clone, Copy, Default)]
struct Targets {
    exit: Option<Id>,
    latch: Option<Id>,
}

pub fn lower(program: &Program, writer: &mut dyn Writer) {
    let mut body = Cow::from(&program.body);
    if program.is_exact {
        exact::shorten_block(body.to_mut());
    }
    Lowering { writer }.function(&body);
}

struct Lowering<'w> {
    writer: &'w mut dyn Writer,
}

impl Lowering<'_> {
    fn with_int(&mut self, op: Op, value: Id, constant: u32) -> Id {
        let constant = self.writer.constant(Ty::Int, constant.into());
        self.writer.apply(op, Ty::Int, &[value, constant])
    }

    fn number(&mut self, ty: Ty, number: f64) -> Id {
        self.writer.constant(ty, ty.bits_of(number))
    }

    fn clamped(&mut self, ty: Ty, value: Id, low: f64, high: f64) -> Id {
        let [low, high] = [low, high].map(|bound| self.number(ty, bound));
        let raised = self.writer.apply(Op::FMax, ty, &[value, low]);
        self.writer.apply(Op::FMin, ty, &[raised, high])
    }

    /// Zero in place of a NaN or a denormal, whose bits a chip may change.
    fn stable(&mut self, ty: Ty, value: Id) -> Id {
        let least = if ty == Ty::Half { 0 } else { least_normal(ty.in_ir()) };
        let [zero, least] = [0, least].map(|bits| self.writer.constant(ty, bits));
        let size = self.writer.apply(Op::FAbs, ty, &[value]);
        let is_stable = self.writer.apply(Op::FLe, Ty::Bool, &[least, size]);
        self.writer.apply(Op::Select, ty, &[is_stable, value, zero])
    }

    fn expression(&mut self, expression: &Expr) -> Id {
        let (op, ty, operands) = match expression {
            Expr::Constant(ty, bits) => return self.writer.constant(*ty, *bits),
            Expr::Load(place) => {
                let indices = self.indices(place);
                return self.writer.load(place.object, &indices, place.lane);
            }
            Expr::Apply(op, ty, operands) => (*op, *ty, operands),
        };
        let mut ids: Vec<_> = operands.iter().map(|operand| self.expression(operand)).collect();
        let from = operands[0].ty();
        // A little less than the integers of the result's type span.
        let span = (0.93 * 2f64.powi(ty.in_ir().bits() as i32)).min(if from == Ty::Half { 6e4 } else { f64::MAX });
        match op {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                let one = self.number(ty, 1.0);
                ids[1] = self.writer.apply(Op::UMax, ty, &[ids[1], one]);
            }
            Op::Shl | Op::UShr | Op::SShr => ids[1] = self.with_int(Op::And, ids[1], ty.in_ir().bits() - 1),
            Op::FToS => ids[0] = self.clamped(from, ids[0], -span / 2.0, span / 2.0),
            Op::FToU => ids[0] = self.clamped(from, ids[0], 0.0, span),
            Op::Bitcast | Op::PackHalf if from.is_float() => ids[0] = self.stable(from, ids[0]),
            _ => {}
        }
        self.writer.apply(op, ty, &ids)
    }

    fn indices(&mut self, place: &Place) -> Vec<Id> {
        place
            .indices
            .iter()
            .zip(place.object.shape().0)
            .map(|(index, level)| self.index(index, level.count()))
            .collect()
    }

    /// From `-bias` up to `length - bias`, which the compiler must not take for a number that cannot be negative.
    fn limited(&mut self, value: Id, length: u32, bias: u32) -> Id {
        let masked = self.with_int(Op::And, value, length.next_power_of_two() - 1);
        if bias == 0 {
            return if length.is_power_of_two() { masked } else { self.with_int(Op::UMin, masked, length - 1) };
        }
        // It starts one too low, so that the limit below is needed and the bias cannot fold away.
        let lowered = self.with_int(Op::ISub, masked, bias.wrapping_add(1));
        let raised = self.with_int(Op::SMax, lowered, bias.wrapping_neg());
        self.with_int(Op::SMin, raised, (length - 1).wrapping_sub(bias))
    }

    fn index(&mut self, index: &Index, length: u32) -> Id {
        if let Expr::Constant(ty, bits) = index.value {
            return self.writer.constant(ty, bits % u64::from(length));
        }
        let value = self.expression(&index.value);
        match index.parts {
            Parts::One => self.limited(value, length, 0),
            Parts::Plus(bias) => {
                let part = self.limited(value, length, bias);
                self.with_int(Op::IAdd, part, bias)
            }
            Parts::Minus(bias) => {
                let last = self.writer.constant(Ty::Int, (length - 1).wrapping_sub(bias).into());
                let part = self.limited(value, length, bias);
                self.writer.apply(Op::ISub, Ty::Int, &[last, part])
            }
            Parts::Doubled(bias) => {
                let (half, sign) = (self.limited(value, length.div_ceil(2), bias), self.with_int(Op::Shl, value, 31));
                let part = self.writer.apply(Op::Xor, Ty::Int, &[half, sign]);
                let doubled = self.with_int(Op::IMul, part, 2);
                self.with_int(Op::IAdd, doubled, bias.wrapping_mul(2))
            }
            Parts::Cancelling(ref other) => {
                let (wanted, other) = (self.limited(value, length, 0), self.expression(other));
                let opposite = self.writer.apply(Op::Not, Ty::Int, &[other]);
                let part = self.writer.apply(Op::IAdd, Ty::Int, &[wanted, opposite]);
                let sum = self.writer.apply(Op::IAdd, Ty::Int, &[other, part]);
                self.with_int(Op::IAdd, sum, 1)
            }
        }
    }

    fn store(&mut self, place: &Place, value: Id) {
        let indices = self.indices(place);
        self.writer.store(place.object, &indices, place.lane, value);
    }

    fn function(&mut self, body: &[Statement]) {
        if self.block(body, Targets::default()) {
            self.writer.leave();
        }
    }

    /// Says whether the last block is still open.
    fn block(&mut self, statements: &[Statement], targets: Targets) -> bool {
        statements.iter().all(|statement| self.statement(statement, targets))
    }

    fn block_between(&mut self, label: Id, statements: &[Statement], targets: Targets, next: Id) {
        self.writer.label(label);
        if self.block(statements, targets) {
            self.writer.jump(next);
        }
    }

    fn statement(&mut self, statement: &Statement, targets: Targets) -> bool {
        match statement {
            Statement::Store(place, value) => {
                let value = self.expression(value);
                self.store(place, value);
            }
            Statement::Sample(op, texture, operands, places) => self.sample(*op, *texture, operands, places),
            Statement::If(condition, then, other) => {
                let (condition, [first, second, merge]) = (self.expression(condition), self.labels());
                self.writer.branch(condition, [first, if other.is_empty() { merge } else { second }], Some(merge));
                self.block_between(first, then, targets, merge);
                if !other.is_empty() {
                    self.block_between(second, other, targets, merge);
                }
                self.writer.label(merge);
            }
            Statement::Loop { counter, trips, tests_first, body } => {
                self.repetition(*counter, trips, *tests_first, body)
            }
            Statement::Switch(selector, cases) => self.switch(selector, cases, targets),
            Statement::Call(body) => {
                self.writer.begin_call();
                self.function(body);
                self.writer.end_call();
            }
            Statement::Break => return targets.exit.map(|exit| self.writer.jump(exit)).is_none(),
            Statement::Continue => return targets.latch.map(|latch| self.writer.jump(latch)).is_none(),
            Statement::Return => self.writer.leave(),
            Statement::Discard => self.writer.discard(),
        }
        !matches!(statement, Statement::Return | Statement::Discard)
    }

    fn labels<const N: usize>(&mut self) -> [Id; N] {
        [(); N].map(|()| self.writer.fresh())
    }

    fn sample(&mut self, op: Op, texture: Texture, operands: &[Expr], places: &[Option<Place>; 4]) {
        let limited = |operand| {
            let value = self.expression(operand);
            if op == Op::Fetch { self.with_int(Op::And, value, 1) } else { self.clamped(Ty::Float, value, -3.0, 3.0) }
        };
        let operands: Vec<_> = operands.iter().map(limited).collect();
        for (place, channel) in places.iter().zip(self.writer.sample(op, texture, &operands)) {
            place.iter().for_each(|place| self.store(place, channel));
        }
    }

    fn test(&mut self, counter: Object, trips: &Expr, targets: [Id; 2]) {
        let (count, trips) = (self.writer.load(counter, &[], 0), self.expression(trips));
        let trips = self.with_int(Op::And, trips, MOST_TRIPS);
        let goes_on = self.writer.apply(Op::SLt, Ty::Bool, &[count, trips]);
        self.writer.branch(goes_on, targets, None);
    }

    fn repetition(&mut self, counter: Object, trips: &Expr, tests_first: bool, body: &[Statement]) {
        let ([header, test, first, latch, merge], zero) = (self.labels(), self.writer.constant(Ty::Int, 0));
        self.writer.store(counter, &[], 0, zero);
        self.writer.jump(header);
        self.writer.label(header);
        self.writer.loop_merge(merge, latch);
        self.writer.jump(if tests_first { test } else { first });
        if tests_first {
            self.writer.label(test);
            self.test(counter, trips, [first, merge]);
        }
        self.block_between(first, body, Targets { exit: Some(merge), latch: Some(latch) }, latch);
        self.writer.label(latch);
        let count = self.writer.load(counter, &[], 0);
        let next = self.with_int(Op::IAdd, count, 1);
        self.writer.store(counter, &[], 0, next);
        if tests_first {
            self.writer.jump(header)
        } else {
            self.test(counter, trips, [header, merge])
        }
        self.writer.label(merge);
    }

    fn switch(&mut self, selector: &Expr, cases: &[Vec<Statement>], targets: Targets) {
        let selector = self.expression(selector);
        let selector = self.with_int(Op::And, selector, SELECTOR_MASK);
        let labels: Vec<_> = (0..=cases.len()).map(|_| self.writer.fresh()).collect();
        let merge = labels[cases.len()];
        self.writer.switch(selector, &labels[..cases.len()], merge);
        for (case, labels) in cases.iter().zip(labels.windows(2)) {
            self.block_between(labels[0], case, Targets { exit: Some(merge), ..targets }, labels[1]);
        }
        self.writer.label(merge);
    }
}
