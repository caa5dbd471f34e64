//! Sums become one chain of multiply-adds, which starts with a plain term and ends with the term that is ready last.

use super::chains::take_least;
use super::{CYCLE, MAX_LEAVES, NEXT_TERM, Regrouper, Usage, family};
use crate::bounded::{MustFit, set_item};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Type, Value};

/// How much later a sum may be ready if that saves an operation.
const SLACK: u16 = 1;
/// Sums of coefficients below this stay finite, even as half floats.
const LARGEST_COEFFICIENT: f64 = 4096.0;
/// In place of the value that a term is a multiple of.
const UNLIKE: Value = Value::ENTRY;

#[derive(Clone, Copy, Default)]
struct Term {
    value: Value,
    /// The second factor of a product that a dot product held.
    factor: Value,
    is_negated: bool,
    /// Whether its multiplication can share an operation with the addition.
    is_product: bool,
    /// When it, or its factors, are ready.
    ready: u16,
}

type Terms = heapless::Vec<Term, MAX_LEAVES>;

/// When a chain that takes `terms` in order is ready.
fn time_of_chain(terms: &[Term]) -> u16 {
    let Some((first, rest)) = terms.split_first() else { return 0 };
    let start = if first.is_product {
        first.ready.saturating_add(CYCLE)
    } else {
        first.ready.saturating_add(CYCLE - NEXT_TERM)
    };
    rest.iter().fold(start, |sum, term| sum.saturating_add(NEXT_TERM).max(term.ready.saturating_add(CYCLE)))
}

/// When the sum of two values is ready, if it goes on from either and takes the other as its term.
#[cfg_attr(not(small), inline(always))]
pub(super) fn time_of_sum(a: Usage, b: Usage) -> u16 {
    let as_start = |part: Usage| {
        part.ready.saturating_add(if matches!(part.private, Op::FAdd | Op::FMul | Op::Dot) { NEXT_TERM } else { CYCLE })
    };
    let as_term = |part: Usage| if part.private == Op::FMul { part.ready } else { part.ready.saturating_add(CYCLE) };
    as_start(a).max(as_term(b)).min(as_start(b).max(as_term(a)))
}

/// Whether the two terms of a sum are multiples of one value.
pub(super) fn has_like_terms(ir: &Ir, sum: &Record) -> bool {
    let [a, b] = sum.pair().map(|term| match &ir[term] {
        product if product.op() == Op::FMul && ir[product.rhs()].op() == Op::Const => product.lhs(),
        _ => term,
    });
    a == b
}

impl Regrouper<'_, '_, '_> {
    fn term(&self, value: Value, is_negated: bool) -> Term {
        let is_product = self.is_private(value, Op::FMul);
        let ready = self.ready(value).saturating_sub(if is_product { CYCLE } else { 0 });
        Term { value, factor: Value::NONE, is_negated, is_product, ready }
    }

    pub(super) fn regroup_sum(&mut self, root: Value) -> Result<Option<Value>> {
        let (mut pending, lone_products) = self.collect_terms(root);
        let is_shorter = self.join_like_terms(&mut pending, self.builder.ty(root))?;
        let mut terms = Terms::new();
        while let Some(term) =
            take_least(&mut pending, |term| Some((term.ready, term.is_product, self.rank(term.value))))
        {
            terms.push(term).must_fit();
        }
        let mut time = time_of_chain(&terms);
        if let Some(plain) = terms.iter().position(|term| !term.is_product).filter(|&plain| plain != 0) {
            let mut other = terms.clone();
            let mut carried = other.get(plain).copied().unwrap_or_default();
            other.iter_mut().take(plain + 1).for_each(|term| core::mem::swap(term, &mut carried));
            if time_of_chain(&other) <= time.saturating_add(SLACK) {
                (time, terms) = (time_of_chain(&other), other);
            }
        }
        let lone = usize::from(terms.first().is_some_and(|term| term.is_product));
        let saves = lone < lone_products && time <= self.ready(root).saturating_add(SLACK);
        let is_sooner = lone <= lone_products && time < self.ready(root);
        if is_shorter || saves || is_sooner { self.add_up(&terms).map(Some) } else { Ok(None) }
    }

    /// Also gives how many products now need an operation of their own.
    fn collect_terms(&mut self, root: Value) -> (Terms, usize) {
        let (mut terms, mut index, mut lone_products) = (Terms::new(), 0, 0);
        terms.push(self.term(root, false)).must_fit();
        while let Some(&Term { value, factor, is_negated, .. }) = terms.get(index) {
            let (record, mut parts) = (self.builder.ir[value], heapless::Vec::<Term, 4>::new());
            let [a, b] = record.pair();
            match record.op() {
                _ if factor.is_some() || (value != root && self.is_private(value, Op::Nop)) => {}
                Op::FAdd | Op::FSub => {
                    let both = [self.term(a, is_negated), self.term(b, is_negated != (record.op() == Op::FSub))];
                    parts.extend_from_slice(&both).must_fit();
                }
                Op::Dot => {
                    for &[a, b] in self.builder.ir.operands(value).as_chunks().0 {
                        parts.push(self.product_term(a, b, is_negated)).must_fit();
                    }
                }
                _ => {}
            }
            let Some((&first, rest)) =
                parts.split_first().filter(|_| terms.extend_from_slice(parts.get(1..).unwrap_or_default()).is_ok())
            else {
                index += 1;
                continue;
            };
            set_item(&mut terms, index, first);
            self.builder.math &= record.math();
            lone_products += usize::from(first.is_product && rest.iter().all(|term| term.is_product));
        }
        (terms, lone_products)
    }

    fn product_term(&self, a: Value, b: Value, is_negated: bool) -> Term {
        match [a, b].map(|factor| self.builder.float_value(factor) == Some(1.0)) {
            [true, _] => Term { is_product: false, ready: self.ready(b), ..self.term(b, is_negated) },
            [_, true] => Term { is_product: false, ready: self.ready(a), ..self.term(a, is_negated) },
            _ => Term { value: a, factor: b, is_negated, is_product: true, ready: self.ready(a).max(self.ready(b)) },
        }
    }

    /// A term as a number times a value, which is `Value::NONE` for a constant.
    fn split_term(&self, term: &Term) -> (Value, f64) {
        let record = &self.builder.ir[term.value];
        let [a, b] = match term.factor {
            factor if factor.is_some() && self.op(term.value) == Op::Const => [factor, term.value],
            factor if factor.is_some() => [term.value, factor],
            _ if record.op() == Op::Const => [Value::NONE, term.value],
            _ if family(record) == Op::FMul => record.pair(),
            _ => [term.value, Value::NONE],
        };
        let (base, number) = match self.builder.float_value(b).filter(|number| number.abs() < LARGEST_COEFFICIENT) {
            Some(number) => (a, number),
            // A product of two values is like no other term.
            None if term.factor.is_some() => (UNLIKE, 0.0),
            None => (term.value, 1.0),
        };
        (base, if term.is_negated { -number } else { number })
    }

    /// Adds up the multiples of one value, and the constants. Says whether there were any to join.
    fn join_like_terms(&mut self, terms: &mut Terms, ty: Type) -> Result<bool> {
        let (mut joined, mut splits) = (Terms::new(), heapless::Vec::<(Value, f64), MAX_LEAVES>::new());
        for term in terms.iter() {
            let (base, number) = self.split_term(term);
            let mut earlier = joined.iter_mut().zip(&mut splits);
            let Some((like, (_, sum))) = earlier.find(|(_, split)| split.0 == base && base != UNLIKE) else {
                joined.push(*term).must_fit();
                splits.push((base, number)).must_fit();
                continue;
            };
            *sum += number;
            let coefficient = self.builder.float(ty, *sum);
            let coefficient = self.timed(coefficient)?;
            *like = if base.is_some() && *sum != 0.0 {
                self.product_term(base, coefficient, false)
            } else {
                self.term(coefficient, false)
            };
        }
        Ok(core::mem::replace(terms, joined).len() != terms.len())
    }

    fn add_up(&mut self, terms: &[Term]) -> Result<Value> {
        let (mut sum, mut is_negated) = (Value::NONE, false);
        for term in terms {
            let value =
                if term.factor.is_some() { self.binary(Op::FMul, term.value, term.factor)? } else { term.value };
            if !sum.is_some() {
                (sum, is_negated) = (value, term.is_negated);
                continue;
            }
            sum = match (is_negated, term.is_negated) {
                (true, false) => self.binary(Op::FSub, value, sum)?,
                (false, true) => self.binary(Op::FSub, sum, value)?,
                _ => self.binary(Op::FAdd, sum, value)?,
            };
            is_negated &= term.is_negated;
        }
        if is_negated {
            let negated = self.builder.unary(Op::FNeg, sum);
            sum = self.timed(negated)?;
        }
        self.usage[sum].ready = self.ready(sum).min(time_of_chain(terms));
        Ok(sum)
    }
}
