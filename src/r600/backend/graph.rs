//! The machine IR: one list of nodes in source order, each a slot, a fetch, a memory write or a mark of structure.
//!
//! It is SSA, but that several nodes may share a *home*, the scalar register that their results go to.
//! Homes that a fetch or an export reads or writes together form a *bundle*, which takes channels of one register.

use bitflags::bitflags;

use super::source::Src;
use crate::arena::List;
use crate::r600::isa::{AluOp, omod};

/// A node's place in the list. Node 0 stands for none.
pub(super) type NodeId = u16;
/// The ids from here on stand for array cells in the table of read ports.
pub(super) const MAX_NODES: usize = 0xFC00;

pub(super) const ALL_CHANNELS: u8 = 0xF;
pub(super) const NO_CHANNEL: u8 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    #[default]
    Dead,
    /// A channel that the hardware or the fetch shader fills before the start.
    Input,
    /// It stands before its construct, so that copies can name it. `aux`: the last node that may read an input
    /// whose home it takes over.
    Phi,
    Alu,
    /// `aux`: its words. The operands are the source swizzle, and its results follow it.
    Fetch,
    /// A write to memory. `aux`: its words. The operands are the data; a second `Write` follows with the index.
    /// With `op` LDS_IDX_OP it is any access to the local data share, and `aux` says which.
    Write,
    /// A lane of the fetch or write before it. `aux`: which.
    Result,
    /// `aux`: its words. The operands are the swizzle.
    Export,
    /// From here on, marks of structure. The predicate comes just before an `If`.
    If,
    Else,
    /// The phis `after..aux` begin here, as at `Loop` and `EndLoop`. An `If` has the range of its `EndIf`.
    EndIf,
    Loop,
    Break,
    EndLoop,
    /// It waits for the workgroup if `op` is GROUP_BARRIER, and for memory with `AFTER_WRITES`.
    Barrier,
    /// It clears its operand in place, except in helper pixels. `aux`: the words of the fetch that does so.
    ClearValid,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Flags: u16 {
        /// The output scale, as the hardware numbers it.
        const SCALE = 3;
        const CLAMP = 1 << 2;
        /// It stays, and writes its register, even with no uses.
        const KEEP = 1 << 3;
        /// It goes in its region's last group, and ends the clause: a predicate or a kill.
        const LAST = 1 << 4;
        const STARTS_REGION = 1 << 5;
        /// Its only use is as the addend of node `aux`, and the two may become part of one dot product.
        const LINKED = 1 << 6;
        /// It is the first of several slots or fetches that are issued together.
        const LEADS = 1 << 7;
        /// It writes the array cell whose operand bits are in `aux`.
        const TO_CELL = 1 << 8;
        /// It uses AR, which must hold its last operand.
        const RELATIVE = 1 << 9;
        /// Before coalescing: it would like the home of the phi `after`.
        const WISHES = 1 << 10;
        /// With `WISHES`: it is a copy that must go there.
        const COPIES = 1 << 11;
        /// With `COPIES`: the phi may take over the source's home instead.
        const OFFERS = 1 << 12;
        /// A fetch or a write that must wait for earlier writes.
        const AFTER_WRITES = 1 << 13;
        /// A fetch that goes in a VTX clause.
        const VERTEX_CACHE = 1 << 14;
        /// A product that may be joined to a sum, or a comparison that may be joined to a select.
        const JOINS = 1 << 15;
    }
}

impl Flags {
    pub(super) const OUTPUT_MODIFIERS: Flags = Flags::SCALE.union(Flags::CLAMP);
    /// On a loop's mark or a fetch, which have no output modifiers: helpers and killed pixels skip it.
    pub(super) const VALID_PIXELS: Flags = Flags::CLAMP;

    pub(super) fn scale(self) -> u32 {
        const { assert!(Flags::SCALE.bits() as u32 == omod::HALF) };
        (self & Flags::SCALE).bits().into()
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// Those past the operation's own only order it after their nodes.
    pub src: [Src; 4],
    pub kind: Kind,
    pub op: AluOp,
    /// The channels that its result may take.
    pub channels: u8,
    /// How far back the node is that it is issued with, or 0.
    pub follows: u8,
    pub flags: Flags,
    /// How many operands name it. The scheduler counts this down.
    pub uses: u16,
    pub home: NodeId,
    /// The node whose result or effect this one overwrites, and whose users must therefore come no later.
    pub after: NodeId,
    pub aux: u16,
    /// Its bundle, or 0.
    pub bundle: u16,
    pub state: State,
}

/// What the scheduler knows of a node. It is kept in the node because the two are always read together.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    pub priority: u32,
    /// How many of its operands, and its followers', are not yet there.
    pub waiting: u16,
    /// The first edge to a user, counted from 1.
    pub users: u16,
    /// When it was issued, or 0; the channel that it wrote; and the slot whose PV or PS then had its result.
    pub issued: u16,
    pub channel: u8,
    pub slot: u8,
}

impl State {
    const NEW: State = State { priority: 0, waiting: 0, users: 0, issued: 0, channel: NO_CHANNEL, slot: 0 };
}

impl Default for Node {
    fn default() -> Self {
        Node::new(Kind::Dead)
    }
}

impl Node {
    #[cfg_attr(not(small), inline(always))]
    pub(super) const fn new(kind: Kind) -> Node {
        let (src, flags) = ([Src::NONE; 4], Flags::empty());
        Node {
            src,
            kind,
            op: AluOp::Nop,
            channels: ALL_CHANNELS,
            follows: 0,
            flags,
            uses: 0,
            home: 0,
            after: 0,
            aux: 0,
            bundle: 0,
            state: State::NEW,
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) const fn alu(op: AluOp, [a, b, c]: [Src; 3]) -> Node {
        Node { op, src: [a, b, c, Src::NONE], ..Node::new(Kind::Alu) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) const fn mov(source: Src) -> Node {
        Node::alu(AluOp::Mov, [source, Src::NONE, Src::NONE])
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// Whether it is one operation that may write any channel of any register.
    pub(super) fn is_free_alu(&self) -> bool {
        self.kind == Kind::Alu && self.channels == ALL_CHANNELS && self.bundle == 0
    }

    /// The phis that begin at a mark.
    pub(super) fn phis(&self) -> core::ops::Range<NodeId> {
        self.after..self.aux
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bundle {
    /// Up to four homes; the rest are 0.
    pub members: [NodeId; 4],
    /// The channels that members have so far.
    pub taken: u8,
    /// The register, if the hardware chooses it.
    pub register: Option<u8>,
}

impl Bundle {
    pub(super) fn members(self) -> impl Iterator<Item = NodeId> {
        self.members.into_iter().take_while(|&member| member != 0)
    }

    pub(super) fn len(self) -> usize {
        self.members.iter().map(|&member| usize::from(member != 0)).sum()
    }
}

/// Registers that an array has for the whole program.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cells {
    pub first: u8,
    pub count: u8,
    pub channels: u8,
}

pub(super) struct Graph<'s> {
    pub nodes: List<'s, Node>,
    pub literals: List<'s, u32>,
    /// The words of fetches, writes and exports, without their registers and swizzles.
    pub words: List<'s, [u32; 3]>,
    pub bundles: List<'s, Bundle>,
    pub arrays: List<'s, Cells>,
    /// The registers that the hardware fills before the start.
    pub input_registers: u8,
    pub has_phis: bool,
    pub has_writes: bool,
}

impl Graph<'_> {
    /// A node, and those that are issued with it.
    #[inline]
    pub(super) fn with_followers(&self, id: NodeId) -> core::ops::Range<NodeId> {
        let later = if self.nodes[id].is(Flags::LEADS) { self.nodes.tail(usize::from(id) + 1) } else { &[] };
        id..id + 1 + later.iter().take_while(|node| node.follows != 0).count() as u16
    }

    /// Takes a node out, with its uses of others.
    #[inline]
    pub(super) fn kill(&mut self, id: NodeId) {
        self.nodes[id].kind = Kind::Dead;
        Src::for_each_node(core::mem::take(&mut self.nodes[id].src), |used| self.nodes[used].uses -= 1);
    }
}
