//! Chains of one associative operation: products, minima, maxima, conjunctions and disjunctions.

use super::{CYCLE, MAX_LEAVES, Regrouper};
use crate::bounded::{MustFit, set_item};
use crate::error::Result;
use crate::ir::{Op, Value};

type Leaves = heapless::Vec<Value, MAX_LEAVES>;

/// A value with this many uses is taken to be the same in every component of a vector operation.
const BROADCAST_USES: u8 = 3;

impl Regrouper<'_, '_, '_> {
    pub(super) fn regroup_chain(&mut self, root: Value) -> Result<Option<Value>> {
        let (op, [a, b]) = (self.op(root), self.builder.ir[root].pair());
        if !self.is_private(a, op) && !self.is_private(b, op) {
            return self.distribute(a, b);
        }
        let (mut leaves, shared_pairs) = self.collect_leaves(root);
        if op == Op::FMul && self.cancel_reciprocal(&mut leaves) {
            return self.join(op, &mut leaves, |_, _| true).map(|()| leaves.first().copied());
        }
        let shared = leaves.iter().filter(|&&leaf| self.is_shared(leaf)).count();
        let constants = leaves.iter().filter(|&&leaf| self.op(leaf) == Op::Const).count();
        let shares_more = op == Op::FMul && shared < leaves.len() && shared > shared_pairs + 1;
        if constants > 1 {
            self.join(op, &mut leaves, |this, leaf| this.op(leaf) == Op::Const)?;
        }
        if shares_more {
            // The other components will find this product made.
            self.join(op, &mut leaves, Self::is_shared)?;
        } else if constants < 2 && self.soonest(&leaves) >= self.ready(root) {
            return Ok(None);
        }
        self.join(op, &mut leaves, |_, _| true)?;
        Ok(leaves.first().copied())
    }

    /// Drops a factor together with its reciprocal. A chain has three leaves or more, so one is left.
    fn cancel_reciprocal(&self, leaves: &mut Leaves) -> bool {
        let divisor = |leaf: Value| (self.op(leaf) == Op::Rcp).then(|| self.builder.ir[leaf].lhs());
        let found = leaves.iter().find_map(|&leaf| Some([leaf, divisor(leaf).filter(|x| leaves.contains(x))?]));
        let Some(pair) = found.filter(|&[reciprocal, _]| self.builder.ir[reciprocal].math().is_all()) else {
            return false;
        };
        pair.into_iter().all(|gone| take_least(leaves, |&leaf| (leaf == gone).then_some(0)).is_some())
    }

    pub(super) fn is_shared(&self, value: Value) -> bool {
        self.usage[value].uses >= BROADCAST_USES
    }

    /// Also gives how many of the chain's operations join two shared values already.
    fn collect_leaves(&mut self, root: Value) -> (Leaves, usize) {
        let (op, mut leaves, mut index, mut shared_pairs) = (self.op(root), Leaves::new(), 0, 0);
        leaves.push(root).must_fit();
        while let Some(&leaf) = leaves.get(index) {
            let [a, b] = self.builder.ir[leaf].pair();
            if (leaf == root || self.is_private(leaf, op)) && leaves.push(b).is_ok() {
                self.builder.math &= self.builder.ir[leaf].math();
                set_item(&mut leaves, index, a);
                shared_pairs += usize::from(self.is_shared(a) && self.is_shared(b));
            } else {
                index += 1;
            }
        }
        (leaves, shared_pairs)
    }

    /// When the result is ready if the two earliest values are always joined first.
    fn soonest(&self, leaves: &[Value]) -> u16 {
        let mut times: heapless::Vec<u16, MAX_LEAVES> = heapless::Vec::new();
        for &leaf in leaves {
            times.push(self.ready(leaf)).must_fit();
        }
        loop {
            let first = take_least(&mut times, |&time| Some(time)).unwrap_or(0);
            let Some(second) = take_least(&mut times, |&time| Some(time)) else { return first };
            times.push(second.saturating_add(CYCLE)).must_fit();
        }
    }

    /// Joins the chosen leaves into one, the earliest first.
    fn join(&mut self, op: Op, leaves: &mut Leaves, is_chosen: impl Fn(&Self, Value) -> bool) -> Result<()> {
        let mut chosen = Leaves::new();
        while let Some(leaf) = take_least(leaves, |&leaf| is_chosen(self, leaf).then_some(0)) {
            chosen.push(leaf).must_fit();
        }
        loop {
            let mut earliest = || take_least(&mut chosen, |&leaf| Some((self.ready(leaf), self.rank(leaf))));
            match (earliest(), earliest()) {
                (Some(a), Some(b)) => chosen.push(self.binary(op, a, b)?).must_fit(),
                (last, _) => {
                    leaves.extend_from_slice(last.as_slice()).must_fit();
                    return Ok(());
                }
            }
        }
    }

    /// `(x + a) * b` is two steps, and `x * b + a * b` is one multiply-add.
    fn distribute(&mut self, sum: Value, factor: Value) -> Result<Option<Value>> {
        let [a, b] = self.builder.ir[sum].pair();
        let op = self.op(sum);
        let is_scaled_freely =
            |value: Value| !self.is_private(value, Op::FMul) || self.op(self.builder.ir[value].rhs()) == Op::Const;
        let is_product = |value: Value| self.is_private(value, Op::FMul);
        let has_constant = self.op(a) == Op::Const || self.op(b) == Op::Const || (is_product(a) && is_product(b));
        if !has_constant || !is_scaled_freely(a) || !is_scaled_freely(b) {
            return Ok(None);
        }
        self.builder.math &= self.builder.ir[sum].math();
        let (a, b) = (self.binary(Op::FMul, a, factor)?, self.binary(Op::FMul, b, factor)?);
        for product in [a, b] {
            if self.op(product) == Op::FMul {
                self.usage[product].private = Op::FMul;
            }
        }
        self.binary(op, a, b).map(Some)
    }
}

/// Removes the first item with the least key. One without a key is never taken.
pub(super) fn take_least<T: Copy, K: Ord>(
    items: &mut heapless::Vec<T, MAX_LEAVES>,
    key: impl Fn(&T) -> Option<K>,
) -> Option<T> {
    let (_, index) = items.iter().enumerate().filter_map(|(index, item)| Some((key(item)?, index))).min()?;
    let mut carried = items.pop()?;
    items.iter_mut().skip(index).rev().for_each(|item| core::mem::swap(item, &mut carried));
    Some(carried)
}
