//! Brings the operands of a fetch, a write or an export into one register, with as few copies as it can.
//!
//! A value is in at most one tuple. Fetches and exports have swizzles, so several of them can read one tuple, and a
//! value need be copied only where two tuples cannot be merged into four channels.

use super::Builder;
use crate::bounded::{Bounded, MustFit};
use crate::error::Error;
use crate::r600::mir::{Channel, Channels, EMPTY, Flags, Kind, Node, NodeId, Src, Tuple, TupleId, Vec4, present};

/// The order of a fetch whose components are as SPIR-V has them.
pub const IN_ORDER: [u8; 4] = [0, 1, 2, 3];

impl Builder<'_> {
    /// An empty tuple, or `NONE` after a failure.
    fn new_tuple(&mut self, register: Option<u8>) -> TupleId {
        let id = TupleId::new(self.graph.tuples.len());
        let pushed = self.graph.tuples.push(Tuple { register, ..Tuple::default() }).map(|()| id);
        self.or_fail(pushed)
    }

    /// The one channel that a node must have, or none.
    fn fixed_channel(&self, id: NodeId) -> Channels {
        Some(self.node(id).channels).filter(|channels| !channels.is_all()).unwrap_or_default()
    }

    fn join(&mut self, tuple: TupleId, id: NodeId) -> Src {
        let fixed = self.fixed_channel(id);
        self.graph.nodes[id].tuple = tuple;
        let tuple = &mut self.graph.tuples[tuple];
        tuple.fixed |= fixed;
        match tuple.members.iter_mut().find(|member| !member.is_some()) {
            Some(vacant) => *vacant = id,
            None => self.fail(Error::internal("a register has a fifth channel")),
        }
        Src::node(id)
    }

    fn add_to(&mut self, tuple: TupleId, node: Node) -> Src {
        let id = self.add(node);
        self.join(tuple, id)
    }

    /// Operands that are all in one tuple, in any channels, or are the zero and one that a swizzle can select.
    pub fn collect(&mut self, mut operands: Vec4) -> Vec4 {
        if cfg!(not(small)) && self.collect_loose(operands) {
            return operands;
        }
        let mut distinct = heapless::Vec::<Src, 4>::new();
        for &operand in operands.iter().filter(|operand| !matches!(**operand, Src::NONE | Src::ZERO | Src::ONE)) {
            if !distinct.contains(&operand) {
                distinct.push(operand).must_fit();
            }
        }
        if distinct.len() <= 1 && distinct.iter().all(|only| only.as_plain_node().is_some()) {
            return operands;
        }
        let tuple = self.best_tuple(&distinct).unwrap_or_else(|| self.new_tuple(None));
        for (at, &operand) in distinct.iter().enumerate() {
            let later = distinct.get(at + 1..).unwrap_or_default();
            if !operand.as_plain_node().is_some_and(|id| self.try_join(tuple, id, later)) {
                let copy = self.add_to(tuple, Node::mov(operand));
                operands = operands.map(|each| if each == operand { copy } else { each });
            }
        }
        operands
    }

    /// The quick way for the usual case, in which the values share a tuple already, or a new one can take them as they are. Says whether it was that.
    #[inline]
    fn collect_loose(&mut self, operands: Vec4) -> bool {
        let (mut tuple, mut count) = (Tuple::default(), 0usize);
        let mut shared = None;
        for operand in operands.into_iter().filter(|operand| !matches!(*operand, Src::NONE | Src::ZERO | Src::ONE)) {
            let Some(id) = operand.as_plain_node() else { return false };
            let (own, fixed) = (self.node(id).tuple, self.fixed_channel(id));
            if *shared.get_or_insert(own) != own {
                return false;
            } else if own.is_some() {
                continue;
            } else if tuple.fixed.intersects(fixed) || tuple.members.contains(&id) {
                return false;
            }
            (tuple.members[Bounded(count)], tuple.fixed, count) = (id, tuple.fixed | fixed, count + 1);
        }
        if count >= 2 {
            let id = self.new_tuple(None);
            tuple.members().for_each(|member| self.graph.nodes[member].tuple = id);
            self.graph.tuples[id] = tuple;
        }
        true
    }

    fn tuple_of(&self, operand: Src) -> TupleId {
        operand.as_plain_node().map_or(TupleId::NONE, |id| self.node(id).tuple)
    }

    /// The tuple that has the most of `operands` already, and room for the rest.
    fn best_tuple(&self, operands: &[Src]) -> Option<TupleId> {
        let held = |tuple| operands.iter().filter(|&&operand| self.tuple_of(operand) == tuple).count();
        let has_room =
            |&tuple: &TupleId| tuple.is_some() && self.graph.tuples[tuple].len() + operands.len() - held(tuple) <= 4;
        operands.iter().map(|&operand| self.tuple_of(operand)).filter(has_room).max_by_key(|&tuple| held(tuple))
    }

    /// Puts `id` in `tuple`, with the rest of its own tuple if it has one, leaving room for `later`.
    fn try_join(&mut self, tuple: TupleId, id: NodeId, later: &[Src]) -> bool {
        let own = self.node(id).tuple;
        if own == tuple {
            return true;
        }
        let members = [id, NodeId::NONE, NodeId::NONE, NodeId::NONE];
        let alone = Tuple { members, fixed: self.fixed_channel(id), register: None };
        let (joining, joined) = (if own.is_some() { self.graph.tuples[own] } else { alone }, self.graph.tuples[tuple]);
        let is_outside =
            |operand: &&Src| self.tuple_of(**operand) != tuple && (!own.is_some() || self.tuple_of(**operand) != own);
        let fits = joined.len() + joining.len() + later.iter().filter(is_outside).count() <= 4
            && !joined.fixed.intersects(joining.fixed)
            && joining.register.is_none();
        if fits {
            joining.members().for_each(|member| _ = self.join(tuple, member));
        }
        fits
    }

    /// Operands in one tuple, each in the channel of its place, for the instructions that have no swizzle.
    pub fn collect_in_place(&mut self, mut operands: Vec4) -> Vec4 {
        let (tuple, mut members, fixed) = (self.new_tuple(None), [NodeId::NONE; 4], present(operands));
        let fixed = Channels::from_bits_retain(fixed);
        for (member, channel) in members.iter_mut().zip(fixed.each()) {
            let is_free = |&id: &NodeId| self.is_in_block(id) && self.node(id).is_free_alu();
            let free = operands[channel].as_plain_node().filter(is_free);
            *member = free.unwrap_or_else(|| self.add(Node::mov(operands[channel])));
            let node = &mut self.graph.nodes[*member];
            (node.tuple, node.channels, operands[channel]) = (tuple, Channels::only(channel), Src::node(*member));
        }
        self.graph.tuples[tuple] = Tuple { members, fixed, register: None };
        operands
    }

    /// Whether the operands are in one register already, each in the channel of its place.
    pub fn is_in_place(&self, operands: Vec4) -> bool {
        let mut given = operands.into_iter().zip(Channel::ALL).filter(|(operand, _)| *operand != Src::NONE);
        let tuple = given.clone().next().map_or(TupleId::NONE, |(first, _)| self.tuple_of(first));
        let has_channel = |operand: Src, channel| {
            self.node(operand.as_node().unwrap_or_default()).channels == Channels::only(channel)
        };
        tuple.is_some()
            && given.all(|(operand, channel)| self.tuple_of(operand) == tuple && has_channel(operand, channel))
    }

    /// As [`Builder::collect_fetched_in_place`], for values that may be written more than once, or just as they came in.
    pub fn collect_for_write(&mut self, operands: Vec4) -> Vec4 {
        if self.is_in_place(operands) {
            return operands;
        }
        // Several fetches can fill one register, if they give nothing else.
        let is_given = |id: NodeId| operands.iter().filter(|&&operand| operand == Src::node(id)).count() == 1;
        let is_loose = |id: NodeId| {
            let (node, tuple) = (self.node(id), self.graph.tuples[self.node(id).tuple]);
            matches!(node.kind, Kind::Result { .. })
                && node.channels.is_all()
                && is_given(id)
                && tuple.members().all(is_given)
        };
        let are_loose =
            operands.iter().all(|&operand| operand == Src::NONE || operand.as_plain_node().is_some_and(is_loose));
        let operands = if are_loose { self.collect(operands) } else { operands };
        self.collect_fetched_in_place(operands)
    }

    /// Ties the results of a fetch to the channels of their components. With `is_kept` they are fetched even if unused.
    pub fn keep_in_place(&mut self, results: Vec4, is_kept: bool) {
        self.collect_fetched_in_place(results);
        Src::for_each_node(results, |result| self.graph.nodes[result].flags.set(Flags::KEEP, is_kept));
    }

    /// As [`Builder::collect_in_place`]. Results of one fetch stay where they are, since its swizzle can put each in any channel.
    pub fn collect_fetched_in_place(&mut self, operands: Vec4) -> Vec4 {
        let given = || operands.into_iter().zip(Channel::ALL).filter(|(operand, _)| *operand != Src::NONE);
        let tuple = given().next().map_or(TupleId::NONE, |(first, _)| self.tuple_of(first));
        let is_free = |(operand, channel): (Src, Channel)| {
            self.tuple_of(operand) == tuple && given().all(|other| other.0 != operand || other.1 == channel)
        };
        let Tuple { fixed, register, .. } = self.graph.tuples[tuple];
        let is_fetched = |id| matches!(self.node(id).kind, Kind::Result { .. });
        let suits = tuple.is_some() && fixed.is_empty() && register.is_none();
        if !suits || !self.graph.tuples[tuple].members().all(is_fetched) || !given().all(is_free) {
            return self.collect_in_place(operands);
        }
        for (operand, channel) in given() {
            self.graph.nodes[operand.as_node().unwrap_or_default()].channels = Channels::only(channel);
            self.graph.tuples[tuple].fixed |= Channels::only(channel);
        }
        operands
    }

    /// Adds a fetch's results: for each component in `used`, the hardware's component that `order` names.
    pub fn add_results(&mut self, leader: NodeId, used: u8, order: [u8; 4]) -> Vec4 {
        let (tuple, mut members, mut results) = (self.new_tuple(None), [NodeId::NONE; 4], EMPTY);
        for (member, at) in members.iter_mut().zip(Channels::from_bits_truncate(used).each()) {
            if self.has_room() || self.make_room() {
                let result = Node::bare(Kind::Result { component: order[at] });
                *member = self.push(Node { flags: Flags::FOLLOWS, tuple, ..result });
            }
            results[at] = Src::node(*member);
        }
        self.graph.tuples[tuple].members = members;
        if used != 0 {
            self.graph.nodes[leader].flags |= Flags::LEADS;
        }
        results
    }

    /// Adds the results of an instruction that fills a whole register, with no swizzle.
    pub fn add_whole_result(&mut self, mut leader: NodeId) -> Vec4 {
        let tuple = self.new_tuple(None);
        Channel::ALL.map(|channel| {
            let result = Node::bare(Kind::Result { component: channel as u8 }).in_channel(channel);
            let result = self.add_with(&mut leader, result);
            self.join(tuple, result)
        })
    }

    /// The number of the next register that the hardware fills.
    pub fn next_input_register(&self) -> u8 {
        self.graph.entry.input_registers
    }

    /// Takes that register, and gives the channels in the mask `used`. All inputs come before any other node.
    pub fn add_input_register(&mut self, used: u8) -> Vec4 {
        let (tuple, mut inputs) = (self.new_tuple(Some(self.next_input_register())), EMPTY);
        self.graph.entry.input_registers += 1;
        for channel in Channels::from_bits_truncate(used).each() {
            inputs[channel] = self.add_to(tuple, Node::bare(Kind::Input).in_channel(channel));
        }
        inputs
    }
}
