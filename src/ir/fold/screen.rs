//! Tells from tables that no rule applies to an operation on two scalars, as holds for most.
//!
//! Each operand falls into some *classes*, by its opcode and, for a constant, its value. Each opcode lists the classes
//! that its rules look for. So this file must know of every rule for the opcodes in `watch`. With debug assertions, the
//! rules are run as well on whatever it lets through.

use super::Step;
use crate::ir::numbering::hash;
use crate::ir::{Builder, Op, Record, Rewrites, Shape, Traits, Type, Value};

const CONSTANT: u16 = 1 << 0;
const NEGATION: u16 = 1 << 1;
const SELECT: u16 = 1 << 2;
const SUM: u16 = 1 << 3;
const PRODUCT: u16 = 1 << 4;
/// A limit, a root or a rounding.
const FUNCTION: u16 = 1 << 5;
/// A constant that is zero, or a float one of either sign.
const TRIVIAL: u16 = 1 << 6;
/// A constant whose top bit is set.
const NEGATIVE: u16 = 1 << 7;
const ANY: u16 = 1 << 8;

const fn class(op: Op) -> u16 {
    match op {
        Op::Const => CONSTANT,
        Op::FNeg => NEGATION,
        Op::Select => SELECT,
        Op::FAdd | Op::FSub | Op::IAdd => SUM,
        Op::FMul => PRODUCT,
        Op::FMin | Op::FMax | Op::Saturate | Op::Sqrt | Op::Floor => FUNCTION,
        _ => 0,
    }
}

/// The classes for which `op` has a rule: if neither operand is constant, and if one is.
const fn watch(op: Op) -> [u16; 2] {
    match op {
        Op::FAdd => [NEGATION, TRIVIAL | NEGATION | SELECT | SUM],
        Op::FMul => [NEGATION, TRIVIAL | NEGATION | SELECT | PRODUCT],
        Op::FSub => [NEGATION | FUNCTION, CONSTANT],
        Op::FMin | Op::FMax => [0, TRIVIAL | SELECT | FUNCTION],
        Op::FLt | Op::FLe | Op::FEq | Op::FNe => [SELECT, TRIVIAL | NEGATIVE | SELECT | FUNCTION],
        Op::IAdd => [0, TRIVIAL | SELECT | SUM],
        Op::IEq | Op::INe | Op::SLt | Op::SLe | Op::ULt | Op::ULe => [SELECT, TRIVIAL | SELECT],
        _ => [ANY; 2],
    }
}

/// What is known of an opcode ahead of its operands.
#[derive(Clone, Copy)]
struct Row {
    /// As an operand.
    class: u16,
    watched: [u16; 2],
    /// The head of its record has the left operand's type and the builder's flags under this mask, or else a bool's type.
    inherited: u16,
}

const ROWS: [Row; Op::NUMBERS] = {
    let (mut rows, mut number) = ([Row { class: 0, watched: [ANY; 2], inherited: 0 }; _], 0);
    while number < Op::ALL.len() {
        let op = Op::ALL[number];
        let ty = if matches!(op.shape(), Shape::FloatCompare | Shape::IntCompare) { 0 } else { 0xFF };
        let flags = if op.is(Traits::FLOAT) { 0xFF } else { 0 };
        rows[number] = Row { class: class(op) | ANY, watched: watch(op), inherited: ty | flags << 8 };
        number += 1;
    }
    rows
};

impl Builder<'_, '_, '_> {
    /// The head and the bits of `op` on `a` and `b`, if no rule does more than order them.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::ir) fn screen(&mut self, op: Op, a: Value, b: Value) -> Option<(u32, u64)> {
        if cfg!(small) || a == b || !self.rewrites.contains(Rewrites::FOLD) {
            return None;
        }
        let (left, right, row) = (self.ir.get(a)?, self.ir.get(b)?, &ROWS[op as usize]);
        let (left_class, right_class) = (ROWS[left.op() as usize].class, ROWS[right.op() as usize].class);
        let classes = left_class | right_class;
        let is_reversed = if classes & CONSTANT == 0 {
            let is_settled =
                classes & row.watched[0] == 0 && !(op == Op::FSub && self.may_have_difference(left.ty(), b, a));
            is_settled.then_some(a.id() > b.id())?
        } else {
            let is_left = left_class & CONSTANT != 0;
            let bits = if is_left { left } else { right }.bits() as u32;
            let is_trivial = (bits << 1 == 0) | (bits << 1 == 1f32.to_bits() << 1);
            let classes = classes | (u16::from(is_trivial) * TRIVIAL) | ((bits >> 31) as u16 * NEGATIVE);
            (classes & row.watched[1] == 0 && left_class != right_class && left.ty().bits() == 32).then_some(is_left)?
        };
        let inherited = (u16::from(left.ty().to_byte()) | u16::from(self.math.bits()) << 8) & row.inherited;
        let middle = inherited | u16::from(Type::BOOL.to_byte()) & !row.inherited;
        let head = op as u32 | u32::from(middle) << 8 | 2 << 24;
        let operands = u32::from(a.id()) | u32::from(b.id()) << 16;
        let turned = operands.rotate_left(16 * u32::from(is_reversed & op.is(Traits::COMMUTES)));
        debug_assert!(self.is_folded(Record::from_parts(head, turned.into())), "a rule has been passed over");
        Some((head, turned.into()))
    }

    #[cfg_attr(not(small), inline(always))]
    fn may_have_difference(&self, ty: Type, a: Value, b: Value) -> bool {
        let difference = Record::new(Op::FSub, ty, [a, b]).with_flags(self.math.bits());
        self.may_exist(hash(difference.head(), difference.bits()))
    }

    fn is_folded(&mut self, record: Record) -> bool {
        let mut folded = record;
        matches!(self.step(&mut folded), Step::Keep) && folded.bits() == record.bits()
    }
}
