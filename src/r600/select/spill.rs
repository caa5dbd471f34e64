//! Keeps values out of registers when there are too few. They are rematerialised at their uses if that is cheap, and
//! otherwise written to scratch memory near where they are defined and read back where they are used.
//!
//! Scratch memory moves four dwords as cheaply as one. So values wait until they fill an element or their block ends,
//! and are written together. A read brings back the whole element, and the last few elements stay in registers for the
//! rest of the block: values that are made together tend to be used together.
//!
//! ```text
//! a = ...; b = ...; c = ...; d = ...      one write of [a b c d]
//! ...
//! x = b * c                               one read, which also serves the next line
//! y = x + d
//! ```
//!
//! A phi is written by each edge. A loop's phi has a second element for that, which is copied to the first as a trip
//! begins, since one phi may be another's input.
//!
//! An input that is loaded late holds its channel until then, and a few of those can leave no register whole, as a
//! transfer needs. So the last attempt first writes each input register, as it stands, to an element of its own.

use super::Job;
use super::builder::Builder;
use super::pressure;
use super::scratch::{Element, ScratchMemory};
use super::usage::Usage;
use crate::arena::{List, Scratch, Table};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Ir, Op, Value};
use crate::r600::isa::AluFlags;
use crate::r600::mir::{Alu, EMPTY, Flags, Kind, Node, NodeId, Src, Vec4, present};

/// Where a value is kept.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Storage {
    #[default]
    Register,
    /// It is to be spilled, and is not yet defined.
    Chosen,
    /// A dword of `elements`.
    Dword(u16),
    /// Nowhere: this node is repeated.
    Rematerialised(NodeId),
}

/// Up to four spilled values that are in registers for now.
#[derive(Clone, Copy, Default)]
struct Resident {
    /// That of the first.
    storage: Storage,
    values: Vec4,
    /// The node after which they were there.
    since: NodeId,
}

impl Resident {
    /// Whether the present block can take the value at `place` of what starts at `first` from here.
    #[inline]
    fn has(&self, mir: &Builder, first: Storage, place: Bounded<u16>) -> bool {
        self.storage == first && mir.is_in_block(self.since.minus(1)) && self.values[place] != Src::NONE
    }
}

/// The element that is being given out.
#[derive(Clone, Copy, Default)]
struct Filling {
    /// The block whose phis it is for, if any.
    label: Value,
    /// A multiple of four if there is no such element.
    next_dword: u16,
}

pub(super) struct Spills<'s> {
    storage: Table<'s, Storage>,
    elements: List<'s, Element>,
    /// Whether the first of those hold the input registers, in their order.
    has_inputs: bool,
    /// For other values, and for phis.
    filling: [Filling; 2],
    /// The element that is still to be written, and its data.
    waiting: (u16, Vec4),
    /// The one that was used last comes last.
    cache: List<'s, Resident>,
    most_cached: usize,
    /// The tokens that stand for spilled outputs, in order.
    deferred: List<'s, (NodeId, Value)>,
}

impl<'s> Spills<'s> {
    /// Chooses values to spill so that no more than `most` others are live at once, and makes room in the estimates.
    pub(super) fn choose(job: Job, usage: &mut Usage, most: u16, scratch: Scratch<'s>) -> Result<Self> {
        let (ir, most_cached) = (job.ir, job.policy.cached_elements.into());
        let (mut storage, mut dwords) = (scratch.table(ir.record_count(), Storage::Register)?, 0);
        let spill = |value: Value, reads: u8| {
            storage[value] = Storage::Chosen;
            dwords += 1 + usize::from(reads);
        };
        scratch.scope(|scratch| pressure::relieve(ir, &usage.uses, most.into(), scratch, spill))?;
        // A transfer is two to five nodes and moves four dwords, and some reads need none.
        usage.size.nodes += dwords - dwords / 4;
        usage.size.words += dwords.div_ceil(4);
        usage.size.tuples += dwords.div_ceil(4);
        let (elements, deferred, cache) = (scratch.list(0)?, scratch.list(0)?, scratch.list(most_cached + 1)?);
        let (filling, waiting) = (Default::default(), (0, EMPTY));
        Ok(Self { storage, elements, has_inputs: false, filling, waiting, cache, most_cached, deferred })
    }

    #[inline]
    pub(super) fn has(&self, value: Value) -> bool {
        self.storage[value] != Storage::Register
    }

    /// Sets aside a dword, for a phi of `label` if there is one. At a header, also that of the next element.
    #[cfg_attr(not(small), inline(always))]
    fn take_dword(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, label: Value, is_header: bool) -> u16 {
        let filling = &mut self.filling[usize::from(label.is_some())];
        if filling.next_dword.is_multiple_of(4) || filling.label != label {
            *filling = Filling { label, next_dword: 4 * self.elements.len() as u16 };
            for _ in 0..=u8::from(is_header) {
                add_element(&mut self.elements, mir, memory, label.is_some());
            }
        }
        filling.next_dword += 1;
        filling.next_dword - 1
    }

    /// Writes out the input registers. No element has been given out yet.
    #[cold]
    pub(super) fn spill_inputs(&mut self, mir: &mut Builder, memory: &mut ScratchMemory) {
        for register in 0..mir.next_input_register() {
            let mut data = EMPTY;
            for (id, dword) in mir.graph().ids().map_while(|id| Some((id, dword_of_input(mir, id)?))) {
                if dword / 4 == register.into() {
                    data[Bounded(dword % 4)] = Src::node(id);
                }
            }
            add_element(&mut self.elements, mir, memory, false);
            if let Some(element) = self.elements.last_mut().filter(|_| present(data) != 0) {
                memory.write_register(mir, element, data);
            }
        }
        self.has_inputs = true;
    }

    /// Writes a dword, once nothing more can go with it.
    fn write(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, dword: u16, data: Src) {
        if self.waiting.0 != dword / 4 {
            self.flush(mir, memory);
        }
        self.waiting.0 = dword / 4;
        self.waiting.1[Bounded(dword % 4)] = data;
        if dword % 4 == 3 || self.most_cached == 0 {
            self.flush(mir, memory);
        }
    }

    #[inline(never)]
    pub(super) fn flush(&mut self, mir: &mut Builder, memory: &mut ScratchMemory) {
        let (at, data) = core::mem::replace(&mut self.waiting, (0, EMPTY));
        let Some(element) = self.elements.get_mut(usize::from(at)).filter(|_| present(data) != 0) else { return };
        memory.write_element(mir, element, data);
        self.remember(mir, Storage::Dword(4 * at), data);
    }

    fn remember(&mut self, mir: &mut Builder, storage: Storage, values: Vec4) {
        if let Some(at) = self.cache.iter().position(|resident| resident.storage == storage) {
            self.cache.remove(at);
        }
        let pushed = self.cache.push(Resident { storage, values, since: mir.next_node() });
        mir.or_fail(pushed);
        if self.cache.len() > self.most_cached {
            self.cache.remove(0);
        }
    }

    /// Spills a chosen value that has just been defined, if it would take a register. Says whether it did.
    #[inline(never)]
    pub(super) fn spill(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, value: Value, result: Src) -> bool {
        let Some(id) = result.as_node() else { return false };
        if self.has_inputs
            && let Some(dword) = dword_of_input(mir, id).filter(|_| !result.has_modifiers())
        {
            self.storage[value] = Storage::Dword(dword);
        } else if !result.has_modifiers() && can_rematerialise(mir.node(id)) {
            self.storage[value] = Storage::Rematerialised(id);
        } else {
            let dword = self.take_dword(mir, memory, Value::NONE, false);
            self.write(mir, memory, dword, result);
            self.storage[value] = Storage::Dword(dword);
        }
        true
    }

    /// The operand for a spilled value.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn reload(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, value: Value) -> Src {
        self.read(mir, memory, self.storage[value])
    }

    /// A token in place of that operand, for [`Spills::resolve`].
    pub(super) fn defer(&mut self, mir: &mut Builder, value: Value) -> Src {
        let token = mir.add_token();
        let pushed = self.deferred.push((token, value));
        mir.or_fail(pushed);
        Src::node(token)
    }

    /// Reloads what `operand` stands for, if it is such a token.
    pub(super) fn resolve(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, operand: Src) -> Src {
        let at = self.deferred.partition_point(|&(token, _)| Some(token) < operand.as_node());
        match self.deferred.get(at) {
            Some(&(token, value)) if Src::node(token) == operand => self.reload(mir, memory, value),
            _ => operand,
        }
    }

    /// Most values still wait to be written, or are in the element that was used last.
    #[cfg_attr(not(small), inline(always))]
    fn read(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, storage: Storage) -> Src {
        if let Storage::Dword(dword) = storage {
            let (first, place) = (Storage::Dword(dword & !3), Bounded(dword % 4));
            if dword / 4 == self.waiting.0 && self.waiting.1[place] != Src::NONE {
                return self.waiting.1[place];
            } else if let Some(latest) = self.cache.last().filter(|latest| latest.has(mir, first, place)) {
                return latest.values[place];
            }
        }
        self.read_through_cache(mir, memory, storage)
    }

    #[inline(never)]
    fn read_through_cache(&mut self, mir: &mut Builder, memory: &mut ScratchMemory, storage: Storage) -> Src {
        let (first, place) = match storage {
            Storage::Dword(dword) => (Storage::Dword(dword & !3), Bounded(dword % 4)),
            Storage::Rematerialised(id) => {
                let leader = leader_of(mir, id);
                (Storage::Rematerialised(leader), Bounded(leader.until(id).len()))
            }
            // A phi that no edge defines.
            Storage::Register | Storage::Chosen => return Src::ZERO,
        };
        let values = match (self.cache.iter().find(|resident| resident.has(mir, first, place)), first) {
            (Some(resident), _) => resident.values,
            (None, Storage::Dword(dword)) => {
                self.elements.get(usize::from(dword / 4)).map_or([Src::ZERO; 4], |&it| memory.read_element(mir, it))
            }
            (None, Storage::Rematerialised(leader)) => rematerialise(mir, leader),
            (None, _) => EMPTY,
        };
        self.remember(mir, first, values);
        values[place]
    }

    fn dword_of_phi(
        &mut self,
        mir: &mut Builder,
        memory: &mut ScratchMemory,
        (ir, label): (&Ir, Value),
        phi: Value,
    ) -> u16 {
        let dword = match self.storage[phi] {
            Storage::Dword(dword) => dword,
            _ => self.take_dword(mir, memory, label, ir[label].op() == Op::Loop),
        };
        self.storage[phi] = Storage::Dword(dword);
        dword
    }

    pub(super) fn store_for_phi(
        &mut self,
        mir: &mut Builder,
        memory: &mut ScratchMemory,
        (ir, label): (&Ir, Value),
        phi: Value,
        input: Src,
    ) {
        let dword = self.dword_of_phi(mir, memory, (ir, label), phi);
        self.write(mir, memory, if ir[label].op() == Op::Loop { dword + 4 } else { dword }, input);
    }

    /// Moves what an edge brought to where a header's phi is read from, if that is spilled.
    pub(super) fn begin_trip(
        &mut self,
        mir: &mut Builder,
        memory: &mut ScratchMemory,
        header: (&Ir, Value),
        phi: Value,
    ) {
        if self.has(phi) {
            let dword = self.dword_of_phi(mir, memory, header, phi);
            let brought = self.read(mir, memory, Storage::Dword(dword + 4));
            self.write(mir, memory, dword, brought);
        }
    }
}

#[inline(never)]
fn add_element(elements: &mut List<Element>, mir: &mut Builder, memory: &mut ScratchMemory, is_for_phis: bool) {
    let added = memory.take(mir, 1).and_then(|number| elements.push(Element::new(mir, number, is_for_phis)));
    mir.or_fail(added);
}

/// If a node is an input, its place among the dwords of all the input registers.
fn dword_of_input(mir: &Builder, id: NodeId) -> Option<u16> {
    let node = Some(mir.node(id)).filter(|node| node.kind == Kind::Input)?;
    Some(4 * u16::from(mir.graph().tuples[node.tuple].register?) + node.channels.first() as u16)
}

/// Removes the writes that nothing reads back, and the operations that nothing uses. The scheduler would drop them
/// too, but only as it comes to their region, and would count their operands as live for ever.
#[cold]
pub(super) fn remove_unused(mir: &mut Builder) {
    let mut end = mir.graph().nodes.len();
    while let Some(at) = mir.graph().nodes.get(..end).and_then(|nodes| nodes.iter().rposition(|node| node.uses == 0)) {
        end = at;
        let (id, node) = (NodeId::new(at), mir.node(NodeId::new(at)));
        let nodes = match node.kind {
            _ if node.has_any(Flags::KEEP) => 0,
            Kind::Alu(_) if !node.has_any(Flags::LEADS | Flags::FOLLOWS) => 1,
            Kind::Write { .. } if present(node.src) != 0 => 2,
            _ => 0,
        };
        for dead in id.until(id.plus(nodes)).iter() {
            Src::for_each_node(mir.node(dead).src, |used| mir.node_mut(used).uses -= 1);
            *mir.node_mut(dead) = Node { vreg: mir.node(dead).vreg, ..Node::default() };
        }
    }
}

/// Whether a node reads only constants, or is an interpolation, whose barycentrics stay in any case.
fn can_rematerialise(node: &Node) -> bool {
    let is_alone = !node.has_any(Flags::LEADS | Flags::FOLLOWS);
    let reads_constants = || node.src.iter().all(|src| src.as_node().is_none());
    node.as_alu().is_some_and(|alu| alu.op.has(AluFlags::INTERP) || (reads_constants() && is_alone))
}

/// The first of the nodes that `id` is issued with.
fn leader_of(mir: &Builder, id: NodeId) -> NodeId {
    NodeId::NONE.until(id.plus(1)).iter().rfind(|&earlier| !mir.node(earlier).has_any(Flags::FOLLOWS)).unwrap_or(id)
}

/// Repeats a node and its followers.
fn rematerialise(mir: &mut Builder, first: NodeId) -> Vec4 {
    let (mut leader, mut results) = (NodeId::NONE, EMPTY);
    for (member, result) in mir.graph().with_followers(first).iter().zip(&mut results) {
        let node = *mir.node(member);
        let kind = node.as_alu().map_or(node.kind, |alu| Kind::Alu(Alu { next_term: NodeId::NONE, ..alu }));
        *result = Src::node(mir.add_with(&mut leader, Node { channels: node.channels, ..Node::new(kind, node.src) }));
    }
    results
}
