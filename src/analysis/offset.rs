//! A byte offset as indices with their strides, plus a constant. Unlike a [`Sum`](super::Sum), it leaves each index whole.

use crate::bounded::MustFit;
use crate::ir::{Ir, Op, Value};

pub(crate) const MAX_STEPS: usize = 8;

/// A term of an offset.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub term: Value,
    /// The term is this times the stride. Where nothing is known of it, it is its own index.
    pub index: Value,
    pub stride: u32,
}

pub(crate) struct Offset {
    pub steps: heapless::Vec<Step, MAX_STEPS>,
    pub constant: u32,
}

impl Offset {
    /// IR that was built, or stored by an earlier version, has products and shifts in place of `Index`.
    #[inline]
    pub(crate) fn of(ir: &Ir, value: Value) -> Offset {
        let mut offset = Offset { steps: heapless::Vec::new(), constant: 0 };
        let (mut pending, mut next, mut sums) = (heapless::Vec::<Value, MAX_STEPS>::new(), Some(value), 1);
        while let Some(term) = next.take().or_else(|| pending.pop()) {
            let [a, b] = ir[term].pair();
            let scaled = |index, stride| ir.constant(stride).map(|stride| (index, stride as u32));
            let product = match ir[term].op() {
                Op::Const => {
                    offset.constant = offset.constant.wrapping_add(ir[term].bits() as u32);
                    continue;
                }
                Op::IAdd if sums < MAX_STEPS => {
                    (next, sums) = (Some(a), sums + 1);
                    pending.push(b).must_fit();
                    continue;
                }
                Op::Index => scaled(a, b),
                Op::IMul => scaled(a, b).or_else(|| scaled(b, a)),
                Op::Shl => ir.constant(b).map(|count| (a, 1 << (count & 31))),
                _ => None,
            };
            let (index, stride) = product.unwrap_or((term, 1));
            offset.steps.push(Step { term, index, stride }).must_fit();
        }
        offset
    }
}
