//! Brings the operands of a fetch, a write or an export into one register, with as few copies as it can.

use super::{Lanes, Selector};
use crate::arena::Fault;
use crate::bounded::MustFit;
use crate::r600::backend::graph::{ALL_CHANNELS, Bundle, Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;

/// The order of a fetch whose lanes are as SPIR-V has them.
pub(super) const IN_ORDER: [u8; 4] = [0, 1, 2, 3];

impl Selector<'_, '_> {
    /// An empty bundle, or 0 after a failure.
    pub(super) fn new_bundle(&mut self, register: Option<u8>) -> u16 {
        let index = self.graph.bundles.len() as u16;
        let pushed = self.graph.bundles.push(Bundle { register, ..Bundle::default() }).map(|()| index);
        self.or_fail(pushed)
    }

    /// The one channel that a node must have, as a mask, or 0.
    fn fixed_channel(&self, id: NodeId) -> u8 {
        Some(self.graph.nodes[id].channels).filter(|&channels| channels != ALL_CHANNELS).unwrap_or(0)
    }

    pub(super) fn join(&mut self, bundle: u16, id: NodeId) {
        let fixed = self.fixed_channel(id);
        self.graph.nodes[id].bundle = bundle;
        let bundle = &mut self.graph.bundles[bundle];
        bundle.taken |= fixed;
        match bundle.members.iter_mut().find(|member| **member == 0) {
            Some(vacant) => *vacant = id,
            None => self.ir.faults().note(Fault::FullList),
        }
    }

    fn join_a_copy(&mut self, bundle: u16, source: Src, channels: u8) -> Src {
        let copy = self.add(Node { channels, ..Node::mov(source) });
        self.join(bundle, copy);
        Src::node(copy)
    }

    /// Operands that are all in one bundle, in any channels, or are the zero and one that a swizzle can select.
    pub(super) fn gather(&mut self, mut lanes: Lanes) -> Lanes {
        let mut distinct = heapless::Vec::<Src, 4>::new();
        for &lane in lanes.iter().filter(|lane| !matches!(**lane, Src::NONE | Src::ZERO | Src::ONE)) {
            if !distinct.contains(&lane) {
                distinct.push(lane).must_fit();
            }
        }
        if distinct.len() <= 1 && distinct.iter().all(|only| only.as_plain_node().is_some()) {
            return lanes;
        }
        let bundle = self.best_bundle(&distinct).unwrap_or_else(|| self.new_bundle(None));
        for (at, &operand) in distinct.iter().enumerate() {
            let later = distinct.get(at + 1..).unwrap_or_default();
            if !operand.as_plain_node().is_some_and(|id| self.try_join(bundle, id, later)) {
                let copy = self.join_a_copy(bundle, operand, ALL_CHANNELS);
                lanes.iter_mut().filter(|lane| **lane == operand).for_each(|lane| *lane = copy);
            }
        }
        lanes
    }

    fn bundle_of(&self, operand: Src) -> u16 {
        operand.as_plain_node().map_or(0, |id| self.graph.nodes[id].bundle)
    }

    /// The bundle that has the most of `operands` already, and room for the rest.
    fn best_bundle(&self, operands: &[Src]) -> Option<u16> {
        let held = |bundle| operands.iter().filter(|&&operand| self.bundle_of(operand) == bundle).count();
        let has_room =
            |&bundle: &u16| bundle != 0 && self.graph.bundles[bundle].len() + operands.len() - held(bundle) <= 4;
        operands.iter().map(|&operand| self.bundle_of(operand)).filter(has_room).max_by_key(|&bundle| held(bundle))
    }

    /// Puts `id` in `bundle`, with the rest of its own bundle if it has one, leaving room for `later`.
    fn try_join(&mut self, bundle: u16, id: NodeId, later: &[Src]) -> bool {
        let own = self.graph.nodes[id].bundle;
        if own == bundle {
            return true;
        }
        let alone = Bundle { members: [id, 0, 0, 0], taken: self.fixed_channel(id), register: None };
        let (joining, joined) = (if own == 0 { alone } else { self.graph.bundles[own] }, self.graph.bundles[bundle]);
        let is_outside =
            |operand: &&Src| self.bundle_of(**operand) != bundle && (own == 0 || self.bundle_of(**operand) != own);
        let fits = joined.len() + joining.len() + later.iter().filter(is_outside).count() <= 4
            && joined.taken & joining.taken == 0
            && joining.register.is_none();
        if fits {
            joining.members().for_each(|member| self.join(bundle, member));
        }
        fits
    }

    /// Operands in one bundle, each in the channel of its lane, for the instructions that have no swizzle.
    pub(super) fn gather_in_place(&mut self, mut lanes: Lanes) -> Lanes {
        let bundle = self.new_bundle(None);
        for (channel, lane) in lanes.iter_mut().enumerate().filter(|(_, lane)| **lane != Src::NONE) {
            match lane.as_plain_node().filter(|&id| id >= self.block_start && self.graph.nodes[id].is_free_alu()) {
                Some(id) => {
                    self.graph.nodes[id].channels = 1 << channel;
                    self.join(bundle, id);
                }
                None => *lane = self.join_a_copy(bundle, *lane, 1 << channel),
            }
        }
        lanes
    }

    /// Adds a node that is issued with `leader`; if that is 0, the new node becomes the leader.
    pub(super) fn add_with(&mut self, leader: &mut NodeId, node: Node) -> NodeId {
        if *leader == 0 {
            *leader = self.add(node);
            return *leader;
        }
        self.graph.nodes[*leader].flags |= Flags::LEADS;
        self.add(Node { follows: (self.next_node() - *leader) as u8, ..node })
    }

    /// Adds a fetch's results: for each lane in `used`, the hardware's lane that `order` names.
    pub(super) fn add_results(&mut self, mut leader: NodeId, used: u8, order: [u8; 4]) -> Lanes {
        let bundle = self.new_bundle(None);
        core::array::from_fn(|lane| {
            if used >> lane & 1 == 0 {
                return Src::NONE;
            }
            let result = self.add_with(&mut leader, Node { aux: order[lane].into(), ..Node::new(Kind::Result) });
            self.join(bundle, result);
            Src::node(result)
        })
    }
}
