//! Identities of `select`. All are exact.

use super::{Step, are_opposite, evaluate};
use crate::ir::views::Select;
use crate::ir::{Builder, Op, Record, Type, Value};

impl Builder<'_, '_, '_> {
    pub(super) fn fold_select(&mut self, record: &Record) -> Step {
        let Select { condition, if_true: yes, if_false: no } = record.select();
        let (test, if_true, if_false) = (self.ir[condition], self.ir[yes], self.ir[no]);
        let tests_again = |arm: &Record| arm.op() == Op::Select && arm.condition() == condition;
        match test.op() {
            Op::Const => Step::Same(if test.bits() != 0 { yes } else { no }),
            _ if yes == no || if_false.op() == Op::Undef => Step::Same(yes),
            _ if if_true.op() == Op::Undef => Step::Same(no),
            Op::Not => Step::rewrite(record, Op::Select, [test.lhs(), no, yes]),
            _ if tests_again(&if_true) => Step::rewrite(record, Op::Select, [condition, if_true.select().if_true, no]),
            _ if tests_again(&if_false) => {
                Step::rewrite(record, Op::Select, [condition, yes, if_false.select().if_false])
            }
            _ if record.ty() == Type::BOOL => self.fold_boolean_select(record),
            _ => Step::Keep,
        }
    }

    fn fold_boolean_select(&mut self, record: &Record) -> Step {
        let Select { condition, if_true: yes, if_false: no } = record.select();
        let if_true = if yes == condition { Some(1) } else { self.ir.constant(yes) };
        let if_false = if no == condition { Some(0) } else { self.ir.constant(no) };
        match (if_true, if_false) {
            (Some(1), Some(0)) => Step::Same(condition),
            (Some(0), Some(1)) => Step::rewrite(record, Op::Not, [condition]),
            (Some(both), Some(_)) => Step::Same(self.bool(both != 0)),
            (Some(1), _) => Step::rewrite(record, Op::Or, [condition, no]),
            (_, Some(0)) => Step::rewrite(record, Op::And, [condition, yes]),
            // How `a || b` and `a && b` arrive when they skip `b`.
            _ if are_opposite(self.ir, condition, no) => Step::rewrite(record, Op::Or, [no, yes]),
            _ if are_opposite(self.ir, condition, yes) => Step::rewrite(record, Op::And, [yes, no]),
            _ => Step::Keep,
        }
    }

    /// An operation on constants and on `select`, a choice between two constants, is a choice between its results.
    pub(super) fn fold_into_select(&mut self, record: &Record, select: Value) -> Step {
        let Select { condition, if_true: yes, if_false: no } = self.ir[select].select();
        let result_with = |arm: Value| {
            let bits = |operand: Value| self.ir.constant(if operand == select { arm } else { operand });
            let second = if record.count() == 2 { bits(record.rhs())? } else { 0 };
            evaluate(record, self.ty(record.lhs()), bits(record.lhs())?, second)
        };
        let (Some(yes), Some(no)) = (result_with(yes), result_with(no)) else { return Step::Keep };
        let (yes, no) = (self.constant(record.ty(), yes), self.constant(record.ty(), no));
        Step::rewrite(record, Op::Select, [condition, yes, no])
    }
}
