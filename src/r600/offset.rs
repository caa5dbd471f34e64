//! Takes a byte offset apart into a constant and a few scaled indices.
//!
//! Only the whole offset is known not to be negative: in `a[i + 2]`, `i` may be -2. The chip clamps and bounds-checks an
//! index before it adds a base to it, so the whole strides in the constant must be added to the index first. What is
//! left of the constant is less than a stride, and so cannot make up for a negative index.

use crate::bounded::MustFit;
use crate::ir::{Ir, Op, Value};

const MOST_TERMS: usize = 4;
/// A larger scale or constant may be there to wrap round, so it is left inside its term.
const LARGEST_PART: u32 = 1 << 24;

/// `variable + bias + constant`.
pub(super) struct Offset {
    /// If there is a variable part, this is less than its stride.
    pub constant: u32,
    /// A multiple of the stride. With `variable`, it makes a number that is not negative.
    pub bias: i32,
    /// `Value::NONE` if the constant is all.
    pub variable: Value,
    /// A number that divides `variable`; 0 if there is none.
    pub stride: u32,
    /// Indices and their scales, which add up to `variable`.
    pub terms: heapless::Vec<(Value, u32), MOST_TERMS>,
}

pub(super) fn gcd(mut a: u32, mut b: u32) -> u32 {
    while let Some(remainder) = a.checked_rem(b) {
        (a, b) = (b, remainder);
    }
    a
}

/// `value` as an index times a constant.
fn scaled(ir: &Ir, value: Value) -> (Value, u32) {
    let [index, right] = ir[value].pair();
    let scale = match ir[value].op() {
        Op::Shl => ir.constant(right).map(|shift| 1u32.unbounded_shl(shift as u32)),
        Op::IMul | Op::Index => ir.constant(right).map(|scale| scale as u32),
        _ => None,
    };
    scale.filter(|scale| (1..LARGEST_PART).contains(scale)).map_or((value, 1), |scale| (index, scale))
}

/// A number that divides a term. Only a power of two in the index counts, since that survives its wrapping round.
fn divisor(ir: &Ir, (index, scale): (Value, u32)) -> u32 {
    let both = scale.saturating_mul(scaled(ir, index).1);
    if both.is_power_of_two() && both < LARGEST_PART { both } else { scale }
}

impl Offset {
    #[inline]
    pub(super) fn of(ir: &Ir, offset: Value) -> Offset {
        let mut parts = Offset { constant: 0, bias: 0, variable: Value::NONE, stride: 0, terms: heapless::Vec::new() };
        match ir.constant(offset) {
            Some(constant) => parts.constant = constant as u32,
            None => parts.take_apart(ir, offset),
        }
        parts
    }

    fn take_apart(&mut self, ir: &Ir, offset: Value) {
        let [left, right] = ir[offset].pair();
        let added = if ir[offset].op() == Op::IAdd { ir.constant(right).map(|bits| bits as i32) } else { None };
        let added = added.filter(|added| added.unsigned_abs() < LARGEST_PART);
        self.variable = if added.is_some() { left } else { offset };
        self.find_terms(ir);
        self.stride = self.terms.iter().fold(0, |stride, &term| gcd(stride, divisor(ir, term)));
        let added = added.unwrap_or(0);
        let within_stride = added.checked_rem_euclid(self.stride as i32).unwrap_or(0);
        (self.constant, self.bias) = (within_stride as u32, added - within_stride);
    }

    fn find_terms(&mut self, ir: &Ir) {
        self.terms.push((self.variable, 1)).must_fit();
        let mut at = 0;
        while let (is_full, Some(term)) = (self.terms.is_full(), self.terms.get_mut(at)) {
            let [left, right] = ir[term.0].pair();
            if ir[term.0].op() == Op::IAdd && !is_full {
                term.0 = left;
                self.terms.push((right, 1)).must_fit();
            } else {
                *term = scaled(ir, term.0);
                at += 1;
            }
        }
    }
}
