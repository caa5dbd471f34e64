//! Issues a chain of MULADDs as one dot product, when waiting for its steps one by one would lengthen the schedule.
//!
//! ```text
//! %1 = MUL a, b
//! %2 = MULADD c, d, %1    ->    x: DOT4 a, b   y: DOT4 c, d   z: DOT4 e, 1   w: DOT4 0, 0    gives %3
//! %3 = ADD %2, e
//! ```
//!
//! Selection says by `next_term` which steps may be regrouped so. Only the last has a result.

use super::Scheduler;
use super::place::{Operation, Outcome};
use super::region::{GROUP_HEIGHT, Priority};
use super::slot::{Slot, SlotSet};
use crate::r600::isa::AluOp;
use crate::r600::mir::{Alu, Channel, Channels, Flags, NodeId, Src};

/// A chain's first steps, and their products.
#[derive(Default)]
struct Chain {
    terms: heapless::Vec<[Src; 2], 4>,
    steps: heapless::Vec<NodeId, 4>,
    /// Whether zero times anything is zero in its products, once it has one.
    is_legacy: Option<bool>,
}

impl Chain {
    /// Whether the product of `op` is of the same kind as those before it.
    fn admits(&mut self, op: AluOp) -> bool {
        let is_legacy = matches!(op, AluOp::Mul | AluOp::Muladd);
        *self.is_legacy.get_or_insert(is_legacy) == is_legacy
    }
}

impl Scheduler<'_, '_> {
    /// The step after `id`, if that waits for nothing else.
    #[cfg_attr(not(small), inline(always))]
    fn next_step(&self, id: NodeId) -> Option<(NodeId, Alu)> {
        let node = &self.graph.nodes[id];
        let next = Some(node.as_alu()?.next_term).filter(|&next| next.is_some() && next < self.region.nodes.end)?;
        let is_private = self.states[id].uses_left == 1 && !node.has_any(Flags::KEEP) && !node.tuple.is_some();
        let alu = self.graph.nodes[next].as_alu()?;
        (self.states[next].waiting == 1 && is_private).then_some((next, alu))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn try_dot(&mut self, head: NodeId, priority: Priority, most_pressing: Priority) -> bool {
        self.group.assigned.items <= 3
            && self.is_worth_a_dot(priority, 4, 0, most_pressing)
            && self.next_step(head).is_some()
            && self.try_chain(head, most_pressing)
    }

    #[inline(never)]
    fn try_chain(&mut self, head: NodeId, most_pressing: Priority) -> bool {
        let Some((chain, alu)) = self.chain_from(head) else { return false };
        let [_, .., last] = *chain.steps else { return false };
        let steps = chain.steps.len() as u32;
        let slots = if self.may_be_short(&chain, alu) { chain.terms.len() as u32 } else { 4 };
        if !self.is_worth_a_dot(self.states[head].priority, steps, slots - steps, most_pressing)
            || !self.may_overwrite(&self.graph.nodes[last])
            || self.place_dot(&chain, last, alu) != Outcome::Placed
        {
            return false;
        }
        chain.steps.iter().for_each(|&step| self.finish(step, 1));
        true
    }

    /// Follows the steps for as long as they wait for nothing else. Also gives the last one's operation.
    fn chain_from(&self, head: NodeId) -> Option<(Chain, Alu)> {
        let (mut chain, mut step, mut alu) = (Chain::default(), head, self.graph.nodes[head].as_alu()?);
        let [a, b, c, _] = self.graph.nodes[head].src;
        match alu.op {
            AluOp::Mul | AluOp::MulIeee if chain.admits(alu.op) => chain.terms.extend_from_slice(&[[a, b]]),
            AluOp::Muladd | AluOp::MuladdIeee if chain.admits(alu.op) => {
                chain.terms.extend_from_slice(&[[c, Src::ONE], [a, b]])
            }
            _ => chain.terms.extend_from_slice(&[[a, Src::ONE], [b, Src::ONE]]),
        }
        .ok()?;
        chain.steps.push(head).ok()?;
        while let Some((next, next_alu)) = self.next_step(step).filter(|_| !chain.terms.is_full()) {
            let [a, b, c, _] = self.graph.nodes[next].src;
            let term = match next_alu.op {
                AluOp::Muladd | AluOp::MuladdIeee if c == Src::node(step) && chain.admits(next_alu.op) => [a, b],
                AluOp::Add if a == Src::node(step) => [b, Src::ONE],
                AluOp::Add if b == Src::node(step) => [a, Src::ONE],
                _ => break,
            };
            chain.terms.push(term).ok()?;
            chain.steps.push(next).ok()?;
            (step, alu) = (next, next_alu);
        }
        Some((chain, alu))
    }

    /// Whether the chain is about as long as both the longest path and the work that is left. The more steps a dot
    /// product would join, the further off it may be.
    #[cfg_attr(not(small), inline(always))]
    fn is_worth_a_dot(&self, head: Priority, steps: u32, added_slots: u32, most_pressing: Priority) -> bool {
        let slots_left = u32::from(self.region.slots_left[head.depth()]) + added_slots;
        let by_work = if self.generation.has_trans_slot() {
            slots_left * GROUP_HEIGHT / 5
        } else {
            slots_left * GROUP_HEIGHT / 4
        };
        let reach = head.height() + (steps - 2) * GROUP_HEIGHT / 2;
        head.depth() == most_pressing.depth() && reach >= most_pressing.height() && reach > by_work
    }

    /// From Evergreen on, fewer terms take fewer slots, side by side, with the result in the first. No source says what
    /// an output modifier does to the partial sums of such a chain, and no driver is known to use the legacy one.
    fn may_be_short(&self, chain: &Chain, last: Alu) -> bool {
        AluOp::DotIeee.exists(self.generation) && last.modifiers.is_empty() && chain.is_legacy != Some(true)
    }

    fn place_dot(&mut self, chain: &Chain, last: NodeId, alu: Alu) -> Outcome {
        let (whole, terms) = (self.operation_for(last, &self.graph.nodes[last], alu), chain.terms.len());
        let run = |start: Channel| SlotSet::run(start, terms);
        let starts = if terms < 4 && self.may_be_short(chain, alu) { whole.channels } else { Channels::empty() };
        let short = starts.each().filter(|&start| start as usize + terms <= 4 && self.can_clear(run(start)));
        let short = short.min_by_key(|&start| (self.group.filled() & run(start)).count());
        let (slots, written) = match short {
            Some(start) => (run(start), start),
            None if self.can_clear(SlotSet::VECTOR) => (SlotSet::VECTOR, self.pressure.least(whole.channels)),
            None => return Outcome::Skipped,
        };
        self.place_all(slots, |_, term, slot| {
            // A short one sums from its last slot. Either way the terms are added in the chain's order, so that this
            // choice, which depends on all the other work in the region, changes no rounding.
            let at = if short.is_some() { terms - 1 - usize::from(term) } else { term.into() };
            let [a, b] = chain.terms.get(at).copied().unwrap_or([Src::ZERO; 2]);
            let op = match short {
                None if chain.is_legacy == Some(true) => AluOp::Dot4,
                None => AluOp::Dot4Ieee,
                Some(_) if usize::from(term) + 1 < terms => AluOp::DotIeee,
                Some(_) => AluOp::MulIeee,
            };
            // Every slot of a DOT4 has the modifiers.
            let part = Operation { modifiers: alu.modifiers, ..Operation::new(op, [a, b, Src::NONE]) };
            if slot == Slot::of(written) { Operation { op, src: part.src, ..whole } } else { part }
        })
    }
}
