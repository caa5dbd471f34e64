//! One node of the machine IR: what it does, what it reads, and what restricts its place and its result's.

use bitflags::bitflags;

use super::{Channel, Channels, NodeId, NodeRange, Src, TupleId, VirtualRegister, WordsId};
use crate::r600::isa::{AluOp, CfOp, FetchOp, LdsOp, omod};

#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// What each is for depends on the [`Kind`]. One that names a token only orders the node after that.
    pub src: [Src; 4],
    pub kind: Kind,
    pub flags: Flags,
    /// The channels that its result may take: all, or one.
    pub channels: Channels,
    /// How many operands name it.
    pub uses: u16,
    /// Where its result goes. Each node has its own, until coalescing makes some share.
    pub vreg: VirtualRegister,
    pub tuple: TupleId,
    /// The node whose result or effect this one replaces, and whose users must therefore come no later.
    pub overwrites: NodeId,
}

// A node is copied and indexed more often than anything else in the back end.
const _: () = assert!(size_of::<Node>() == 32);

/// What a node does. Ask it questions by matching, never by the order of the variants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// It has been removed.
    #[default]
    Dead,
    /// An array or a memory as it is at the start. Each write is the token of the reads that follow it.
    Token,
    /// A channel that the hardware or the fetch shader fills before the start.
    Input,
    /// It stands before its construct, so that copies can name it, and gets its value at a [`Mark`].
    /// It may take over the virtual register of an input that is not read after the node `settled_at`.
    Phi { settled_at: NodeId },
    /// Up to three operands, and then [the index](Node::index). A MOV from an array has its token third.
    Alu(Alu),
    /// A MOV to an array, in the node's one channel of `register` plus [the index](Node::index).
    WriteArray { register: u8 },
    /// A predicate or a kill. It goes in its region's last group, and ends the clause.
    Test(AluOp),
    /// The operands are the source swizzle, or else an index, with a token last. Its results follow it.
    Fetch(Fetch),
    /// A control-flow instruction that moves a register to memory, or on R600 back. The operands are the data, each
    /// in the channel of its place. An `Address` follows it.
    Write { waits_for_writes: bool, words: WordsId },
    /// The index of the `Write` before it, with a token last. Any results follow it.
    Address,
    /// An access to the local data share, with a token last. Any result follows it.
    Lds(LdsOp),
    /// An instruction of a GDS clause. The operands are the swizzle of its address and two more. Any result follows it.
    Gds { mode: FetchMode, words: WordsId },
    /// Loads its operand, which all lanes must share, into a [`cf_index`](crate::r600::isa::cf_index) register.
    /// The transfers that add that register stand after it, and before the next load.
    LoadIndex { register: u8 },
    /// A component of what the fetch or access before it gives.
    Result { component: u8 },
    /// The operands are the swizzle.
    Export(Export),
    /// EMIT_VERTEX or CUT_VERTEX. Every write before it has been issued.
    Emit { op: CfOp, stream: u8 },
    /// Control flow, and the phis that get their values there. An `If` names those of its `EndIf`.
    Mark(Mark, NodeRange),
    /// No access to memory passes it, even if it waits for nothing.
    Barrier { waits_for_workgroup: bool, waits_for_writes: bool },
    /// Clears its operand in place, except in helper pixels, by a fetch that selects zero.
    ClearValid(Fetch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alu {
    pub op: AluOp,
    pub modifiers: Modifiers,
    /// The sum whose addend is this node's only use, so that the two may be terms of one dot product.
    pub next_term: NodeId,
}

impl Alu {
    #[inline(always)]
    pub const fn new(op: AluOp) -> Alu {
        Alu { op, modifiers: Modifiers::empty(), next_term: NodeId::NONE }
    }
}

bitflags! {
    /// What is done to an ALU operation's result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modifiers: u8 {
        /// The field of the output scale, as the hardware numbers it.
        const SCALE = omod::HALF as u8;
        const CLAMP = 1 << 2;
    }
}

impl Modifiers {
    /// One of [`omod`].
    #[inline(always)]
    pub fn scale(self) -> u32 {
        (self & Modifiers::SCALE).bits().into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fetch {
    pub op: FetchOp,
    pub mode: FetchMode,
    pub words: WordsId,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FetchMode: u8 {
        /// It goes in a VTX clause.
        const VERTEX_CACHE = 1 << 0;
        /// Helpers and killed pixels skip it.
        const VALID_PIXELS = 1 << 1;
        /// Earlier writes to memory must have landed.
        const WAITS_FOR_WRITES = 1 << 2;
        /// It goes in a GDS clause.
        const GDS = 1 << 3;
        /// That is a plain VTX clause even on a chip with no vertex cache.
        const EVEN_WITHOUT_CACHE = 1 << 4;
    }
}

impl FetchMode {
    /// The part on which the fetches of one clause must agree.
    pub fn of_clause(self) -> FetchMode {
        self - FetchMode::WAITS_FOR_WRITES
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Export {
    /// An [`export_type`](crate::r600::isa::export_type).
    pub kind: u8,
    pub base: u8,
    /// Whether it is the last of its type.
    pub is_done: bool,
}

/// Marks nest properly. A `Test` with the predicate comes just before an `If`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    If,
    Else,
    EndIf,
    Loop { skips_helpers: bool },
    Break,
    EndLoop,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        /// It stays, and writes its register, even with no uses.
        const KEEP = 1 << 0;
        /// It comes after every earlier node.
        const STARTS_REGION = 1 << 1;
        /// It is the first of several nodes that are issued together. An ALU leader and its followers take slots side
        /// by side, each in its own channel.
        const LEADS = 1 << 2;
        /// It is issued with the node before it.
        const FOLLOWS = 1 << 3;
        /// A product that may be fused with a sum, or a comparison that may be fused with a select.
        const MAY_FUSE = 1 << 4;
        /// It reads an array, a parameter, a token or AR, so it needs more of a group than a slot and read ports.
        const HAS_SPECIAL_OPERAND = 1 << 5;
    }
}

impl Default for Node {
    fn default() -> Self {
        Node::new(Kind::Dead, [Src::NONE; 4])
    }
}

impl Node {
    #[cfg_attr(not(small), inline(always))]
    pub const fn new(kind: Kind, src: [Src; 4]) -> Node {
        let (vreg, tuple, overwrites) = (VirtualRegister::new(0), TupleId::NONE, NodeId::NONE);
        Node { src, kind, flags: Flags::empty(), channels: Channels::all(), uses: 0, vreg, tuple, overwrites }
    }

    /// A node with no operands.
    #[cfg_attr(not(small), inline(always))]
    pub const fn bare(kind: Kind) -> Node {
        Node::new(kind, [Src::NONE; 4])
    }

    #[cfg_attr(not(small), inline(always))]
    pub const fn alu(op: AluOp, [a, b, c]: [Src; 3]) -> Node {
        Node::new(Kind::Alu(Alu::new(op)), [a, b, c, Src::NONE])
    }

    #[cfg_attr(not(small), inline(always))]
    pub const fn mov(source: Src) -> Node {
        Node::alu(AluOp::Mov, [source, Src::NONE, Src::NONE])
    }

    /// The same node, with its result in `channel`.
    #[cfg_attr(not(small), inline(always))]
    pub const fn in_channel(self, channel: Channel) -> Node {
        Node { channels: Channels::only(channel), ..self }
    }

    /// The same node, which stays even with no uses.
    #[cfg_attr(not(small), inline(always))]
    pub const fn kept(self) -> Node {
        Node { flags: self.flags.union(Flags::KEEP), ..self }
    }

    #[inline(always)]
    pub fn has_any(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    #[inline(always)]
    pub fn as_alu(&self) -> Option<Alu> {
        if let Kind::Alu(alu) = self.kind { Some(alu) } else { None }
    }

    /// For a node that takes an ALU slot, what AR must hold for it; `NONE` if it has no relative operand or result.
    #[inline(always)]
    pub fn index(&self) -> Src {
        self.src[3]
    }

    /// Whether it is an ALU operation that needs [`Flags::HAS_SPECIAL_OPERAND`].
    pub fn has_special_operand(&self) -> bool {
        let [first, _, third, index] = self.src;
        let is_special = |alu: Alu| {
            first.is_in_array()
                || first.is_parameter()
                || index != Src::NONE
                || (third != Src::NONE && !alu.op.is_op3())
        };
        self.as_alu().is_some_and(is_special)
    }

    /// Whether it is one operation that may write any channel of any register.
    pub fn is_free_alu(&self) -> bool {
        self.as_alu().is_some() && self.channels.is_all() && !self.tuple.is_some()
    }

    /// How many of its operands are `used`.
    pub fn reads_of(&self, used: NodeId) -> u16 {
        self.src.iter().map(|src| u16::from(src.as_node() == Some(used))).sum()
    }
}

/// What the scheduler does with a kind of node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Issue {
    /// It makes no code.
    Never,
    /// It takes slots of an ALU group, with this operation.
    InGroup(AluOp),
    /// It is, or is part of, a fetch or an access to memory. It too may move within its region.
    Transfer,
    /// It stands between two regions.
    Between,
}

impl Kind {
    #[cfg_attr(not(small), inline(always))]
    pub fn issue(self) -> Issue {
        match self {
            Kind::Dead | Kind::Token | Kind::Input | Kind::Phi { .. } => Issue::Never,
            Kind::Alu(Alu { op, .. }) | Kind::Test(op) => Issue::InGroup(op),
            Kind::WriteArray { .. } => Issue::InGroup(AluOp::Mov),
            Kind::Fetch(_) | Kind::Write { .. } | Kind::Address | Kind::Lds(_) | Kind::Result { .. } => Issue::Transfer,
            Kind::Export(_) | Kind::Mark(..) | Kind::Barrier { .. } | Kind::ClearValid(_) => Issue::Between,
            Kind::Gds { .. } => Issue::Transfer,
            Kind::LoadIndex { .. } | Kind::Emit { .. } => Issue::Between,
        }
    }

    /// Whether it leaves a value in its virtual register. An operand that names any other node is a token.
    #[cfg_attr(not(small), inline(always))]
    pub fn has_result(self) -> bool {
        match self {
            Kind::Input | Kind::Phi { .. } | Kind::Alu(_) | Kind::Result { .. } => true,
            Kind::Dead | Kind::Token | Kind::WriteArray { .. } | Kind::Test(_) | Kind::Fetch(_) => false,
            Kind::Write { .. } | Kind::Address | Kind::Lds(_) | Kind::Export(_) => false,
            Kind::Mark(..) | Kind::Barrier { .. } | Kind::ClearValid(_) => false,
            Kind::Gds { .. } | Kind::LoadIndex { .. } | Kind::Emit { .. } => false,
        }
    }
}
