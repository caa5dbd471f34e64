//! The machine IR: one list of nodes in source order, each an ALU slot, a fetch, a write or a mark of control flow.
//!
//! Selection builds it and coalescing edits it. Scheduling, allocation and emission only read it, and keep what they
//! find out in tables of their own. `docs/machine-ir.md` has its printed form; `verify` tests these invariants.
//!
//! - It is SSA. An operand names an earlier node, and `uses` counts the operands that name a node.
//! - The `Input` nodes come first.
//! - A phi has no operands. Each edge gives it its value by a copy, which a [`PhiHint`] names.
//! - What a fetch, a write or an export reads or writes together is in one [`Tuple`].
//! - Memory is ordered by tokens: a read has the last write as an operand, and the next write `overwrites` that.

mod channel;
mod ids;
mod node;
#[cfg(feature = "text")]
pub mod print;
mod source;
#[cfg(any(feature = "validate", debug_assertions))]
pub mod verify;

pub use channel::{Channel, Channels};
pub use ids::{LiteralId, NodeId, NodeRange, TupleId, VirtualRegister, WordsId};
pub use node::{Alu, Export, Fetch, FetchMode, Flags, Issue, Kind, Mark, Modifiers, Node};
pub use source::{Class, Src};

use crate::arena::{Id, List, ListById};

/// The numbers from here on stand for array registers in the scheduler's table of read ports.
pub const MAX_NODES: usize = 0xFC00;

/// Whether this build makes [`Kind::Gds`] nodes.
pub const HAS_GDS: bool = cfg!(any(feature = "stages", feature = "counters"));

/// The operands for up to four components or channels; the others are `Src::NONE`.
pub type Vec4 = [Src; 4];
pub const EMPTY: Vec4 = [Src::NONE; 4];

#[inline(always)]
pub fn only(first: Src) -> Vec4 {
    [first, Src::NONE, Src::NONE, Src::NONE]
}

/// One bit for each operand that is there.
pub fn present(operands: Vec4) -> u8 {
    operands.iter().rev().fold(0, |mask, &operand| mask << 1 | u8::from(operand != Src::NONE))
}

/// Up to four values that must take different channels of one register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuple {
    /// Those after the last are `NONE`.
    pub members: [NodeId; 4],
    /// The channels that members must have.
    pub fixed: Channels,
    /// The register, if the hardware chooses it.
    pub register: Option<u8>,
}

impl Tuple {
    pub fn members(self) -> impl Iterator<Item = NodeId> {
        self.members.into_iter().take_while(|member| member.is_some())
    }

    pub fn len(self) -> usize {
        self.members.iter().map(|member| usize::from(member.is_some())).sum()
    }
}

/// The registers that an array has for the whole program.
#[derive(Clone, Copy, Debug, Default)]
pub struct ArrayRegisters {
    pub first: u8,
    pub count: u8,
    pub channels: Channels,
}

/// Says that the result of `node` is on its way to `phi`, so that coalescing can give both one virtual register.
#[derive(Clone, Copy, Debug, Default)]
pub struct PhiHint {
    pub node: NodeId,
    pub phi: NodeId,
    pub role: PhiRole,
    /// For a copy: the phi may take over the virtual register of what is copied.
    pub offers_source: bool,
    /// For a copy, the node that it copies as it stands, if any. It outlasts the copy's removal, for the checker.
    #[cfg(any(feature = "validate", debug_assertions))]
    pub source: NodeId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PhiRole {
    /// It computes the phi's input, and may write the phi's register if nothing needs the old value.
    #[default]
    Producer,
    /// It copies the input aside, before any phi of the edge is written.
    Temporary,
    /// It is the copy that gives the phi its value, on the edge of the next mark.
    Edge,
}

/// What the hardware stage does before the first node.
#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    /// How many registers the hardware or the fetch shader fills.
    pub input_registers: u8,
    pub calls_fetch_shader: bool,
    /// Whether the program needs an ALU clause before its exports, even an idle one.
    pub needs_alu_clause: bool,
}

pub struct Graph<'s> {
    pub nodes: ListById<'s, NodeId, Node>,
    pub literals: ListById<'s, LiteralId, u32>,
    /// The words of fetches and writes, without their registers and swizzles.
    pub words: ListById<'s, WordsId, [u32; 3]>,
    pub tuples: ListById<'s, TupleId, Tuple>,
    pub arrays: List<'s, ArrayRegisters>,
    /// Those of copies are in source order. Of several for one node, the first counts.
    pub hints: List<'s, PhiHint>,
    pub entry: Entry,
    /// Whether anything writes memory that must be waited for.
    pub has_writes: bool,
}

impl Graph<'_> {
    /// The id that the next node would have.
    #[inline(always)]
    pub fn end(&self) -> NodeId {
        NodeId::new(self.nodes.len())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        NodeId::FIRST.until(self.end()).iter()
    }

    /// The nodes straight after `id` for which `belongs` holds.
    #[inline]
    pub fn run_after(&self, id: NodeId, belongs: impl Fn(&Node) -> bool) -> NodeRange {
        let count = self.nodes.tail(id.index() + 1).iter().take_while(|node| belongs(node)).count();
        id.plus(1).until(id.plus(1 + count as u16))
    }

    /// A node, and those that are issued with it.
    #[inline]
    pub fn with_followers(&self, id: NodeId) -> NodeRange {
        let leads = self.nodes[id].has_any(Flags::LEADS);
        id.until(self.run_after(id, |node| leads && node.has_any(Flags::FOLLOWS)).end)
    }

    /// The results of a fetch, an `Address` or an access to the local data share.
    pub fn results(&self, id: NodeId) -> NodeRange {
        self.run_after(id, |node| matches!(node.kind, Kind::Result { .. }))
    }

    /// The value that an operand reads from a register; `NONE` for a constant or a token.
    pub fn value_of(&self, operand: Src) -> NodeId {
        operand.as_node().filter(|&id| self.nodes[id].kind.has_result()).unwrap_or_default()
    }

    /// Any one of the values that a fetch, a write or an export reads. They are all in one register.
    #[cfg_attr(not(small), inline(always))]
    pub fn any_operand(&self, id: NodeId) -> NodeId {
        self.nodes[id].src.into_iter().map(|src| self.value_of(src)).find(|id| id.is_some()).unwrap_or_default()
    }

    /// Takes a node out, with its uses of others.
    pub fn remove(&mut self, id: NodeId) {
        self.nodes[id].kind = Kind::Dead;
        Src::for_each_node(core::mem::take(&mut self.nodes[id].src), |used| self.nodes[used].uses -= 1);
    }
}
