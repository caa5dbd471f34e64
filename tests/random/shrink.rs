//! Cuts a program down for as long as it still fails.

use std::mem;

use crate::tree::{Expr, Parts, Place, Program, Statement};

/// Counts down through all the cuts that a tree allows, and makes the one at which it reaches zero.
struct Cutter {
    skip: usize,
}

pub fn shrink(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    let (mut skip, mut has_shrunk) = (0, false);
    loop {
        let mut smaller = program.clone();
        if !(Cutter { skip }).block(&mut smaller.body) {
            if !mem::take(&mut has_shrunk) {
                return program;
            }
            skip = 0;
        } else if fails(&smaller) {
            (program, has_shrunk) = (smaller, true);
        } else {
            skip += 1;
        }
    }
}

/// Each method says whether it made the cut.
impl Cutter {
    fn is_next(&mut self) -> bool {
        let skip = self.skip;
        self.skip = skip.wrapping_sub(1);
        skip == 0
    }

    /// Long runs of statements go first, then single ones, then their parts.
    fn block(&mut self, block: &mut Vec<Statement>) -> bool {
        let count = block.len();
        for length in [256, 32, 4, 1].into_iter().filter(|&length| length <= count) {
            if let Some(start) = (0..count).step_by(length).rev().find(|_| self.is_next()) {
                block.drain(start..count.min(start + length));
                return true;
            }
        }
        for index in 0..count {
            if let Some(inner) = block[index].blocks().into_iter().find(|_| self.is_next()).map(mem::take) {
                block.splice(index..=index, inner);
                return true;
            }
        }
        block.iter_mut().any(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &mut Statement) -> bool {
        statement.blocks().into_iter().any(|block| self.block(block))
            || match statement {
                Statement::Store(place, value) => self.expression(value) || self.place(place),
                Statement::Sample(_, _, operands, places) => {
                    places.iter_mut().any(|place| place.take_if(|_| self.is_next()).is_some())
                        || operands.iter_mut().any(|operand| self.expression(operand))
                }
                Statement::If(value, ..) | Statement::Loop { trips: value, .. } | Statement::Switch(value, _) => {
                    self.expression(value)
                }
                _ => false,
            }
    }

    fn place(&mut self, place: &mut Place) -> bool {
        place.indices.iter_mut().any(|index| {
            if !matches!(index.parts, Parts::One) && self.is_next() {
                index.parts = Parts::One;
                return true;
            }
            self.expression(&mut index.value)
                || if let Parts::Cancelling(other) = &mut index.parts { self.expression(other) } else { false }
        })
    }

    fn expression(&mut self, expression: &mut Expr) -> bool {
        let ty = expression.ty();
        let one = Expr::Constant(ty, ty.bits_of(1.0));
        let parts: &[Expr] = match expression {
            Expr::Constant(..) => return false,
            Expr::Load(_) => &[],
            Expr::Apply(_, _, operands) => operands,
        };
        let simpler = [&one].into_iter().chain(parts).find(|part| part.ty() == ty && self.is_next()).cloned();
        if let Some(simpler) = simpler {
            *expression = simpler;
            return true;
        }
        match expression {
            Expr::Load(place) => self.place(place),
            Expr::Apply(_, _, operands) => operands.iter_mut().any(|operand| self.expression(operand)),
            Expr::Constant(..) => false,
        }
    }
}
