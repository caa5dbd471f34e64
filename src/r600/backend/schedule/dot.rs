//! Issues a chain of MULADDs as one dot product, when waiting for its links one by one would lengthen the schedule.

use super::Scheduler;
use super::group::each;
use super::place::{Operation, Outcome};
use super::region::{GROUP_HEIGHT, Priority};
use crate::r600::backend::graph::{ALL_CHANNELS, Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp;

/// The products of a chain's first links.
#[derive(Default)]
struct Chain {
    terms: heapless::Vec<[Src; 2], 4>,
    links: heapless::Vec<NodeId, 4>,
}

impl Scheduler<'_, '_> {
    /// The link after `node`, if that waits for nothing else.
    #[cfg_attr(not(small), inline(always))]
    fn next_link(&self, node: &Node) -> Option<&Node> {
        let is_linked = node.is(Flags::LINKED) && node.aux < self.region.end;
        let next = &self.graph.nodes[if is_linked { node.aux } else { return None }];
        let is_private = node.uses == 1 && !node.is(Flags::KEEP) && node.bundle == 0;
        (next.state.waiting == 1 && next.kind == Kind::Alu && is_private).then_some(next)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn try_dot(&mut self, head: NodeId, most_pressing: Priority) -> bool {
        let node = &self.graph.nodes[head];
        self.group.seating.items <= 3
            && self.is_worth_a_dot(Priority::of(node), 4, 0, most_pressing)
            && self.next_link(node).is_some()
            && self.try_chain(head, most_pressing)
    }

    #[inline(never)]
    fn try_chain(&mut self, head: NodeId, most_pressing: Priority) -> bool {
        let Some(chain) = self.chain_from(head) else { return false };
        let [_, .., last] = *chain.links else { return false };
        let links = chain.links.len() as u32;
        let slots = if self.may_be_short(last) { chain.terms.len() as u32 } else { 4 };
        if !self.is_worth_a_dot(Priority::of(&self.graph.nodes[head]), links, slots - links, most_pressing)
            || !self.may_overwrite(&self.graph.nodes[last])
            || self.place_dot(&chain, last) != Outcome::Placed
        {
            return false;
        }
        chain.links.iter().for_each(|&link| self.finish(link, 1));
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
            let Some(next) = self.next_link(node).filter(|_| !chain.terms.is_full()) else { return Some(chain) };
            let [a, b, c, _] = next.src;
            let term = match next.op {
                AluOp::MuladdIeee if c == Src::node(link) => [a, b],
                AluOp::Add if a == Src::node(link) => [b, Src::ONE],
                AluOp::Add if b == Src::node(link) => [a, Src::ONE],
                _ => return Some(chain),
            };
            chain.terms.push(term).ok()?;
            link = node.aux;
        }
    }

    /// Whether the chain is about as long as both the longest path and the work that is left. The more links a dot
    /// product would join, the further off it may be.
    #[cfg_attr(not(small), inline(always))]
    fn is_worth_a_dot(&self, head: Priority, links: u32, added_slots: u32, most_pressing: Priority) -> bool {
        let slots_left = u32::from(self.region.slots_left[head.depth()]) + added_slots;
        let by_work = if self.generation.has_trans_slot() {
            slots_left * GROUP_HEIGHT / 5
        } else {
            slots_left * GROUP_HEIGHT / 4
        };
        let reach = head.height() + (links - 2) * GROUP_HEIGHT / 2;
        head.depth() == most_pressing.depth() && reach >= most_pressing.height() && reach > by_work
    }

    /// From Evergreen on, fewer terms take fewer slots, side by side, with the result in the first. No source says what
    /// an output modifier does to the partial sums of such a chain.
    fn may_be_short(&self, last: NodeId) -> bool {
        AluOp::DotIeee.exists(self.generation) && !self.graph.nodes[last].is(Flags::OUTPUT_MODIFIERS)
    }

    fn place_dot(&mut self, chain: &Chain, last: NodeId) -> Outcome {
        let whole = self.operation_for(last);
        let terms = chain.terms.len();
        let run = |start: usize| ((1u8 << terms) - 1) << start;
        let starts = if terms < 4 && self.may_be_short(last) { whole.channels } else { 0 };
        let short = each(starts).filter(|&start| start + terms <= 4 && self.can_clear(run(start)));
        let short = short.min_by_key(|&start| (self.group.filled() & run(start)).count_ones());
        let (slots, written) = match short {
            Some(start) => (run(start), start),
            None if self.can_clear(ALL_CHANNELS) => (ALL_CHANNELS, self.load.least(whole.channels)),
            None => return Outcome::Skipped,
        };
        self.place_all(slots, |_, term, slot| {
            let [a, b] = chain.terms.get(usize::from(term)).copied().unwrap_or([Src::ZERO; 2]);
            let op = match short {
                None => AluOp::Dot4Ieee,
                Some(_) if usize::from(term) + 1 < terms => AluOp::DotIeee,
                Some(_) => AluOp::MulIeee,
            };
            // Every slot of a DOT4 has the modifiers.
            let flags = whole.flags & Flags::OUTPUT_MODIFIERS;
            let part = if slot == written { whole } else { Operation { flags, ..Operation::EMPTY } };
            Operation { op, src: [a, b, Src::NONE], ..part }
        })
    }
}
