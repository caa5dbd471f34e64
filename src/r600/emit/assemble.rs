//! Lays out the control flow and then the clauses, and fills in the addresses and the registers.

use core::hint::select_unpredictable;

use super::{AluSlot, Body, Code, Control, FetchWords};
use crate::arena::{Scratch, Table, TableById};
use crate::error::Result;
use crate::r600::Errata;
use crate::r600::isa::{
    CfOp, alu0, alu1, cf_alu0, cf0, cf1, export_type, export0, export1, fetch0, fetch1, gds0, operand,
};
use crate::r600::mir::{Graph, HAS_GDS, Kind, NodeId, VirtualRegister};

/// Where the allocator has put each node's result, in one byte, since assembly asks four times for each slot.
pub struct Placement<'s>(TableById<'s, NodeId, u8>);

/// Set for a result that only PV or PS carries, and for a node that has none.
const UNWRITTEN: u8 = 0x80;

impl<'s> Placement<'s> {
    /// `place` gives the register of a virtual register, and whether it is written at all.
    #[inline]
    pub fn new(graph: &Graph, scratch: Scratch<'s>, place: impl Fn(VirtualRegister) -> (u8, bool)) -> Result<Self> {
        let places = Table::mapped(scratch, &graph.nodes, UNWRITTEN, |node| {
            let (register, is_written) = place(node.vreg);
            select_unpredictable(is_written, register, UNWRITTEN)
        });
        places.map(|places| Self(places.into()))
    }

    /// 0 if it has none.
    #[cfg_attr(not(small), inline(always))]
    fn register(&self, node: NodeId) -> u32 {
        (self.0[node] & !UNWRITTEN).into()
    }

    #[cfg_attr(not(small), inline(always))]
    fn is_written(&self, node: NodeId) -> bool {
        self.0[node] & UNWRITTEN == 0
    }
}

/// Where each part of the program starts, and its length, in 64-bit units.
#[derive(Clone, Copy)]
pub struct Layout {
    alu: usize,
    fetches: usize,
    pub pairs: usize,
}

/// Any one of the values that a fetch or an `Address` gives. They too are in one register.
fn any_result(graph: &Graph, node: NodeId) -> Option<NodeId> {
    match graph.nodes[node].kind {
        Kind::ClearValid(_) => Some(graph.any_operand(node)),
        _ => graph.results(node).iter().next(),
    }
}

impl Code<'_> {
    /// Fetches start on an even address. Putting them first or last nearly always avoids padding.
    pub fn layout(&self) -> Layout {
        let (control, slots, fetch_pairs) = (self.control.len(), self.alu.len(), 2 * self.fetches.len());
        let (alu, fetches) = if control % 2 == 0 || fetch_pairs == 0 {
            (control + fetch_pairs, control)
        } else {
            (control, (control + slots).next_multiple_of(2))
        };
        Layout { alu, fetches, pairs: (alu + slots).max(fetches + fetch_pairs) }
    }

    /// Writes the program to `pairs`, which are zero and as many as the layout has.
    pub fn assemble(&self, graph: &Graph, placement: &Placement, pairs: &mut [[u32; 2]]) {
        let (layout, register) = (self.layout(), |node| placement.register(node));
        for (pair, &Control { words: [word0, word1], body, node }) in pairs.iter_mut().zip(self.control.iter()) {
            let word0 = match (body, graph.nodes[node].kind) {
                (Body::AluClause, _) => word0 + cf_alu0::ADDR.put(layout.alu as u32),
                (Body::FetchClause, _) => word0 + cf0::ADDR.on(self.generation()).put(layout.fetches as u32),
                (Body::None, Kind::Export(_)) => word0 | export0::GPR.put(register(graph.any_operand(node))),
                (Body::None, Kind::Write { .. }) => {
                    let address = node.plus(1);
                    let data = any_result(graph, address).unwrap_or_else(|| graph.any_operand(node));
                    word0
                        | export0::GPR.put(register(data))
                        | export0::INDEX_GPR.put(register(graph.any_operand(address)))
                }
                (Body::None, _) => word0,
            };
            *pair = [word0, word1];
        }
        for (pair, slot) in pairs.get_mut(layout.alu..).unwrap_or_default().iter_mut().zip(self.alu.iter()) {
            *pair = if slot.is_literals() { slot.words } else { with_registers(slot, placement) };
        }
        let places = pairs.get_mut(layout.fetches..).unwrap_or_default().as_chunks_mut().0;
        for (place, &FetchWords { words: [word0, word1, word2], node }) in places.iter_mut().zip(self.fetches.iter()) {
            let (source, result) = (register(graph.any_operand(node)), any_result(graph, node).map_or(0, register));
            let is_gds = HAS_GDS && matches!(graph.nodes[node].kind, Kind::Gds { .. });
            let source = if is_gds { gds0::SRC_GPR.put(source) } else { fetch0::SRC_GPR.put(source) };
            *place = [[word0 | source, word1 | fetch1::DST_GPR.put(result)], [word2, 0]];
        }
    }

    /// Joins the final exports into bursts where registers and targets both count up. Emulators take only bursts of
    /// colours.
    pub fn join_exports(&mut self, graph: &Graph, placement: &Placement) {
        let (generation, is_emulated) = (self.generation(), self.chip.has(Errata::EMULATED));
        let (inst, burst, end) =
            (cf1::INST.on(generation), export1::BURST_COUNT.on(generation), cf1::END_OF_PROGRAM.on(generation));
        let is = |word1: u32, op: CfOp| inst.get(word1) == op.number(generation);
        let data = |export: Control| placement.register(graph.any_operand(export.node));
        let mut kept = self.last_target as usize;
        for at in kept + 1..self.control.len() {
            let (first, next) = (self.control[kept], self.control[at]);
            let length = burst.get(first.words[1]) + 1;
            let continues = is(first.words[1], CfOp::Export)
                && (is(next.words[1], CfOp::Export) || is(next.words[1], CfOp::ExportDone))
                && length <= burst.max()
                && (!is_emulated || export0::TYPE.get(first.words[0]) == export_type::PIXEL)
                && next.words[0] == first.words[0] + length
                && data(next) == data(first) + length
                && (first.words[1] ^ next.words[1]) & !(inst.mask() | burst.mask() | end.mask()) == 0;
            if continues {
                self.control[kept].words[1] = next.words[1] | burst.put(length);
            } else {
                kept += 1;
                self.control[kept] = next;
            }
        }
        self.control.truncate(kept + 1);
    }
}

#[cfg_attr(not(small), inline(always))]
fn with_registers(slot: &AluSlot, placement: &Placement) -> [u32; 2] {
    let &AluSlot { words: [word0, word1], payloads: [a, b, c], node } = slot;
    // Any operand but a register has its selector already.
    let select = |field: u32, payload: u16| {
        placement.register(NodeId::new(select_unpredictable(operand::SEL.is_set(field), 0, payload).into()))
    };
    let sources = alu0::SRC0.put(select(word0, a)) | alu0::SRC1.put(select(alu0::SRC1.get(word0), b));
    let third = alu1::SRC2.put(select(word1, c));
    // Only the OP2 form can be without a register, and there the bit is the write mask. A write to an array has its
    // register already.
    let unwritten =
        alu1::WRITE.flag(!placement.is_written(node) & !alu1::DST_GPR.is_set(word1) & !alu1::IS_OP3.is_set(word1));
    [word0 | sources, word1 & !unwritten | third | alu1::DST_GPR.put(placement.register(node))]
}

/// What is behind the instructions of the assembled program, by where the decoder found them.
#[cfg(any(feature = "text", feature = "validate", debug_assertions))]
impl Code<'_> {
    pub fn node_of_control(&self, cf: &crate::r600::decode::Cf) -> NodeId {
        self.control[cf.next - 1].node
    }

    pub fn origin_of_slot(&self, word: usize) -> super::SlotOrigin {
        let slot = &self.alu[(word / 2).wrapping_sub(self.layout().alu)];
        super::SlotOrigin { operands: slot.operands(), node: slot.node }
    }

    pub fn node_of_fetch(&self, word: usize) -> NodeId {
        self.fetches[(word / 2).wrapping_sub(self.layout().fetches) / 2].node
    }
}
