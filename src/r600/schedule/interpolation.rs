//! The quick way to place an interpolation. Its two or four slots differ only in channel and in which barycentric they
//! read, and most pixel shaders have more of those slots than of any other.

use super::Scheduler;
use super::group::{Effects, Item};
use super::place::{Operation, encode, parameter_key};
use super::ports::{Read, Reads};
use super::slot::SlotSet;
use crate::arena::Id;
use crate::bounded::Bounded;
use crate::r600::isa::{AluOp, bank_swizzle};
use crate::r600::mir::{Channels, Flags, Node, NodeId, NodeRange, Src, TupleId};

/// All bank swizzles but the one that an interpolation must have.
pub(super) const FORBIDDEN: u8 = !(1 << bank_swizzle::VECTOR_210);

impl Scheduler<'_, '_> {
    /// Places the `members` in `slots`, if no other item need move and no swizzle need change. Says whether it did.
    #[inline]
    pub(super) fn try_interpolation(&mut self, op: AluOp, members: NodeRange, slots: SlotSet) -> bool {
        let nodes = self.graph.nodes.get(members.start.index()..members.end.index());
        let Some(nodes @ [even, odd, ..]) = nodes else { return false };
        let parameter = parameter_key(op, even.src[1]);
        let reads = [even, odd].map(|node| Reads {
            from: [self.source_of(node.src[0]), Read::NOTHING, Read::NOTHING],
            forbidden: FORBIDDEN,
            constants: 0,
        });
        if !self.group.take_ports_for_all(&reads, slots, parameter) {
            return false;
        }
        for (part, (node, slot)) in nodes.iter().zip(slots.each()).enumerate() {
            let (id, reads) = (members.start.plus(part as u16), reads[Bounded(part % 2)]);
            debug_assert!(node.src[0] == nodes[part % 2].src[0]);
            let item = self.item_for(id, node, op, reads);
            self.group.add_fixed(item, slot, bank_swizzle::VECTOR_210 as u8);
            self.consume([node.src[0]]);
        }
        self.region.note_issued(self.states[members.start].priority, members.len());
        true
    }

    #[inline(always)]
    fn item_for(&self, id: NodeId, node: &Node, op: AluOp, reads: Reads) -> Item {
        let is_kept = node.has_any(Flags::KEEP);
        let (id, tuple) =
            if is_kept || self.states[id].uses_left != 0 { (id, node.tuple) } else { (NodeId::NONE, TupleId::NONE) };
        let src = [node.src[0].with_field(reads.from[0].field()), node.src[1], Src::NONE];
        let modifiers = node.as_alu().map(|alu| alu.modifiers).unwrap_or_default();
        let slot = encode(&Operation { node: id, modifiers, ..Operation::new(op, src) }, src, self.generation);
        Item { slot, op, effects: Effects::empty(), is_kept, tuple, reads, channels: Channels::all() }
    }
}
