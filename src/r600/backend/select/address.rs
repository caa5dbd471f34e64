//! Takes a byte offset apart into a constant and a few scaled indices.

use super::Selector;
use super::operand::Derivation;
use crate::ir::{Ir, Op, Value};
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp;

const MOST_TERMS: usize = 4;

pub(super) struct Offset {
    pub constant: u32,
    /// The offset less the constant, or `Value::NONE` if that is all.
    pub variable: Value,
    /// Indices and their scales, which add up to `variable`.
    terms: heapless::Vec<(Value, u32), MOST_TERMS>,
}

pub(super) fn gcd(mut a: u32, mut b: u32) -> u32 {
    while let Some(remainder) = a.checked_rem(b) {
        (a, b) = (b, remainder);
    }
    a
}

impl Offset {
    #[inline]
    pub(super) fn of(ir: &Ir, offset: Value) -> Offset {
        let [left, right, ..] = ir[offset].args;
        let (variable, constant) = match ir[offset].op() {
            Op::Const => (Value::NONE, ir[offset].bits() as u32),
            // A constant that is really negative cannot be added after the index has been clamped.
            Op::IAdd => ir
                .constant(right)
                .filter(|&constant| constant < 1 << 30)
                .map_or((offset, 0), |constant| (left, constant as u32)),
            _ => (offset, 0),
        };
        let mut offset = Offset { constant, variable, terms: heapless::Vec::new() };
        if variable.is_some() {
            offset.find_terms(ir);
        }
        offset
    }

    fn find_terms(&mut self, ir: &Ir) {
        let _ = self.terms.push((self.variable, 1));
        let mut at = 0;
        while let (is_full, Some(term)) = (self.terms.is_full(), self.terms.get_mut(at)) {
            let [left, right, ..] = ir[term.0].args;
            match ir[term.0].op() {
                Op::IAdd if !is_full => {
                    term.0 = left;
                    let _ = self.terms.push((right, 1));
                    continue;
                }
                Op::Shl => {
                    *term = ir.constant(right).filter(|&shift| shift < 24).map_or(*term, |shift| (left, 1 << shift))
                }
                Op::IMul => {
                    *term = ir
                        .constant(right)
                        .filter(|&scale| scale != 0 && scale < 1 << 24)
                        .map_or(*term, |scale| (left, scale as u32))
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// A number that divides the part that is not constant; 0 if there is none.
    pub(super) fn stride(&self) -> u32 {
        self.terms.iter().fold(0, |stride, &(_, scale)| gcd(stride, scale))
    }
}

impl Selector<'_, '_> {
    /// The part of an offset that is not constant, over `row_bytes`, and no more than `last_row`.
    /// `row_bytes` divides the offset's stride, or is a power of two.
    pub(super) fn row(&mut self, offset: &Offset, row_bytes: u32, last_row: u32) -> Src {
        let key = u32::from(offset.variable.id()) | row_bytes << 16;
        let make = |selector: &mut Self| {
            let row = selector.unclamped_row(offset, row_bytes);
            let row = if last_row == u32::MAX { row } else { selector.int2_with(AluOp::MinUint, row, last_row) };
            selector.in_register(row)
        };
        if row_bytes >> 16 == 0 { self.derive(Derivation::Row(last_row), key, make) } else { make(self) }
    }

    fn unclamped_row(&mut self, offset: &Offset, row_bytes: u32) -> Src {
        if offset.stride().checked_rem(row_bytes) != Some(0) {
            let bytes = self.value(offset.variable);
            return self.int2_with(AluOp::LshrInt, bytes, row_bytes.trailing_zeros());
        }
        offset.terms.iter().fold(Src::NONE, |sum, &(index, scale)| {
            let index = self.value(index);
            let term = self.multiply_by(index, scale.checked_div(row_bytes).unwrap_or(0));
            if sum == Src::NONE { term } else { self.int2(AluOp::AddInt, sum, term) }
        })
    }
}
