//! Issues a chain of MULADDs as one dot product, when waiting for its links one by one would lengthen the schedule.

use super::Scheduler;
use super::alu::Outcome;
use super::group::{Item, each, least_loaded};
use super::region::{GROUP_HEIGHT, LINK_HEIGHT, Priority};
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Kind, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp;

/// The products of a chain's first links.
#[derive(Default)]
struct Chain {
    terms: heapless::Vec<[Src; 2], 4>,
    links: heapless::Vec<NodeId, 4>,
}

impl Scheduler<'_, '_> {
    pub(super) fn try_dot(&mut self, head: NodeId, priority: Priority, most_pressing: Priority) -> bool {
        if self.group.filled.count_ones() > 3 || !self.region.waits_for_one(self.graph.nodes[head].aux, self.region_end)
        {
            return false;
        }
        let Some(chain) = self.chain_from(head) else { return false };
        let (saved_groups, Some(&last)) = (chain.links.len() as u32 - 1, chain.links.last()) else { return false };
        if saved_groups == 0
            || !self.is_worth_a_dot(&chain, priority, most_pressing)
            || !self.may_overwrite(&self.graph.nodes[last])
        {
            return false;
        }
        if self.atomically(|scheduler| scheduler.place_dot(&chain, last)) != Outcome::Placed {
            return false;
        }
        for &link in &chain.links {
            self.consume(self.graph.nodes[link].src);
            self.region.note_issued(link, 1);
        }
        true
    }

    /// Follows the links for as long as they wait for nothing else.
    fn chain_from(&self, head: NodeId) -> Option<Chain> {
        let (mut chain, mut link) = (Chain::default(), head);
        let first = &self.graph.nodes[head];
        let [a, b, c, _] = first.src;
        match first.op {
            AluOp::MulIeee => chain.terms.extend_from_slice(&[[a, b]]),
            AluOp::MuladdIeee => chain.terms.extend_from_slice(&[[c, Src::ONE], [a, b]]),
            _ => chain.terms.extend_from_slice(&[[a, Src::ONE], [b, Src::ONE]]),
        }
        .ok()?;
        loop {
            chain.links.push(link).ok()?;
            let node = &self.graph.nodes[link];
            let is_private = node.uses == 1 && !node.is(Flags::KEEP) && node.bundle == 0;
            if !node.is(Flags::LINKED)
                || !is_private
                || chain.terms.is_full()
                || !self.region.waits_for_one(node.aux, self.region_end)
            {
                return Some(chain);
            }
            let next = &self.graph.nodes[node.aux];
            let [a, b, c, _] = next.src;
            let term = match (next.kind, next.op) {
                (Kind::Alu, AluOp::MuladdIeee) if c == Src::node(link) => [a, b],
                (Kind::Alu, AluOp::Add) if a == Src::node(link) => [b, Src::ONE],
                (Kind::Alu, AluOp::Add) if b == Src::node(link) => [a, Src::ONE],
                _ => return Some(chain),
            };
            chain.terms.push(term).ok()?;
            link = node.aux;
        }
    }

    /// Whether the chain, link by link, would outlast both the longest path and the work that is left.
    fn is_worth_a_dot(&self, chain: &Chain, priority: Priority, most_pressing: Priority) -> bool {
        let links = chain.links.len() as u32;
        let slots = if AluOp::DotIeee.exists(self.generation) { chain.terms.len() as u32 } else { 4 };
        let slots_left = u32::from(self.region.slots_left.get(priority.depth()).copied().unwrap_or(0)) + slots - links;
        let by_work = slots_left * GROUP_HEIGHT / if self.generation.has_trans_slot() { 5 } else { 4 };
        let unfused = priority.height() + (links - 1) * (GROUP_HEIGHT - LINK_HEIGHT);
        priority.depth() == most_pressing.depth() && unfused > by_work.max(most_pressing.height())
    }

    fn place_dot(&mut self, chain: &Chain, last: NodeId) -> Outcome {
        let whole = self.item_for(last, &self.graph.nodes[last]);
        let terms = chain.terms.len();
        // From Evergreen on, fewer terms take fewer slots, side by side, with the result in the first.
        let run = |start: usize| ((1u8 << terms) - 1) << start;
        let starts = if terms < 4 && AluOp::DotIeee.exists(self.generation) { whole.channels } else { 0 };
        let short = each(starts).filter(|&start| start + terms <= 4 && self.can_clear(run(start)));
        let short = short.min_by_key(|&start| (self.group.filled & run(start)).count_ones());
        let (slots, written) = match short {
            Some(start) => (run(start), start),
            None if self.can_clear(ALL_CHANNELS) => (ALL_CHANNELS, least_loaded(whole.channels, &self.load)),
            None => return Outcome::Skipped,
        };
        for (term, slot) in each(slots).enumerate() {
            let [a, b] = chain.terms.get(term).copied().unwrap_or([Src::ZERO; 2]);
            let op = match short {
                None => AluOp::Dot4Ieee,
                Some(_) if term + 1 < terms => AluOp::DotIeee,
                Some(_) => AluOp::MulIeee,
            };
            // The result of DOT4 is forwarded from x, so that slot needs the modifiers too.
            let flags = if short.is_none() { whole.flags & Flags::OUTPUT_MODIFIERS } else { Flags::empty() };
            let mut item = if slot == written { whole } else { Item { flags, ..Item::EMPTY } };
            (item.op, item.src, item.slots) = (op, [a, b, Src::NONE], 1 << slot);
            match self.place(&mut item) {
                Outcome::Placed => {}
                failure => return failure,
            }
        }
        Outcome::Placed
    }
}
