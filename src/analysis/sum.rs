//! An integer as run-time terms plus a constant.

use super::Known;
use crate::ir::{Ir, Op, Type, Value};

const MAX_TERMS: usize = 4;
/// How many instructions are taken apart for one sum.
const MAX_STEPS: usize = 24;
/// Two sums further apart than this are not compared as neighbours, which keeps distances well inside an `i32`.
const MAX_DISTANCE: u64 = 1 << 24;

/// A value times a constant, in the width of the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Term {
    pub value: Value,
    pub scale: i32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sum {
    /// From the newest value down, then empty ones.
    terms: [Term; MAX_TERMS],
    pub constant: i64,
    /// Whether a factor or a constant has lost high bits. The sum still holds, but cannot be divided term by term.
    pub has_wrapped: bool,
}

impl Sum {
    /// `wide + narrow`, of an i64 and an i32 that is extended with zeros. Either may be `Value::NONE`.
    pub(crate) fn of(ir: &Ir, wide: Value, narrow: Value) -> Sum {
        // With no steps there are at most two terms, so the last try cannot fail.
        [MAX_STEPS, 1, 0].into_iter().find_map(|steps| Self::within(ir, wide, narrow, steps)).unwrap_or_default()
    }

    fn within(ir: &Ir, wide: Value, narrow: Value, steps: usize) -> Option<Sum> {
        let mut sum = Sum::default();
        let constant = sum.add(ir, narrow, steps)?;
        sum.has_wrapped |= i32::try_from(constant).is_err();
        // Beside a term, a large constant stands for a negative one.
        sum.constant = if sum.is_constant() { (constant as u32).into() } else { (constant as i32).into() };
        sum.constant = sum.add(ir, wide, steps)?.wrapping_add(sum.constant);
        Some(sum)
    }

    /// Adds the terms of `value`, and gives its constant.
    fn add(&mut self, ir: &Ir, value: Value, mut steps: usize) -> Option<i64> {
        let mut constant = 0i64;
        let mut pending = heapless::Vec::<(Value, i64), { MAX_STEPS + 1 }>::from_array([(value, 1)]);
        while let Some((value, scale)) = pending.pop() {
            let value = ir.resolve(value);
            // `i32::MIN` may be a shift by 31.
            self.has_wrapped |= scale.unsigned_abs() > i32::MAX as u64;
            if let Some(bits) = ir.constant(value) {
                constant = constant.wrapping_add(scale.wrapping_mul(ir[value].ty().signed(bits)));
            } else if steps > 0
                && let Some(terms) = parts(ir, value)
                && let terms = terms.map(|(part, factor)| (part, scale.wrapping_mul(factor)))
                && (ir[value].ty() == Type::I32 || terms.iter().all(|term| i32::try_from(term.1).is_ok()))
            {
                steps -= 1;
                pending.extend_from_slice(&terms).ok()?;
            } else if value.is_some() {
                self.add_term(Term { value, scale: scale as i32 })?;
            }
        }
        Some(constant)
    }

    fn add_term(&mut self, mut new: Term) -> Option<()> {
        for term in &mut self.terms {
            if term.value == new.value {
                term.scale = term.scale.checked_add(new.scale)?;
                return Some(());
            } else if term.value.id() < new.value.id() {
                core::mem::swap(term, &mut new);
            }
        }
        (!new.value.is_some()).then_some(())
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = Term> {
        self.terms.into_iter().take_while(|term| term.value.is_some())
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.terms().next().is_none()
    }

    pub(crate) fn has_terms_of(&self, other: &Sum) -> bool {
        self.terms == other.terms
    }

    /// How far `other` is above this one, if that is a small constant. It holds modulo 2^32.
    pub(crate) fn distance_to(&self, other: &Sum) -> Option<i32> {
        let distance = other.constant.wrapping_sub(self.constant);
        (distance.unsigned_abs() < MAX_DISTANCE && self.has_terms_of(other)).then_some(distance as i32)
    }
}

/// An instruction as two values with their factors. The second may be empty.
fn parts(ir: &Ir, value: Value) -> Option<[(Value, i64); 2]> {
    let record = &ir[value];
    let [a, b] = record.pair();
    let scaled = |value, factor: u64| Some([(value, record.ty().signed(factor)), (Value::NONE, 0)]);
    match record.op() {
        Op::IAdd => Some([(a, 1), (b, 1)]),
        Op::ISub => Some([(a, 1), (b, -1)]),
        Op::Or if record.ty() == Type::I32 && Known::of(ir, a).is_disjoint_from(Known::of(ir, b)) => {
            Some([(a, 1), (b, 1)])
        }
        Op::IMul | Op::Index => ir.constant(b).map_or_else(|| scaled(b, ir.constant(a)?), |factor| scaled(a, factor)),
        Op::Shl => scaled(a, 1 << ir.constant(b).filter(|&count| count < record.ty().bits().into())?),
        _ => None,
    }
}
