//! The machine IR's ids. Each indexes only its own tables.

use crate::arena::Id;

macro_rules! ids {
    ($($(#[$about:meta])* $name:ident)*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(u16);

        impl $name {
            /// The id of item number `index`, which is below 2^16.
            #[inline(always)]
            pub const fn new(index: usize) -> Self {
                Self(index as u16)
            }
        }

        impl Id for $name {
            #[inline(always)]
            fn index(self) -> usize {
                self.0.into()
            }
        }
    )*};
}

ids! {
    /// A node. Ids rise in source order.
    NodeId
    /// One channel of a register, before it is known which. It has the number of the node that first had it.
    VirtualRegister
    /// A [`Tuple`](super::Tuple).
    TupleId
    /// The words of a fetch or a write.
    WordsId
    /// A literal.
    LiteralId
}

impl NodeId {
    /// No node. Its place holds a dead one, so it can be looked up without a test.
    pub const NONE: Self = Self(0);
    pub const FIRST: Self = Self(1);

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    /// The node `steps` later.
    #[inline(always)]
    pub fn plus(self, steps: u16) -> Self {
        Self(self.0 + steps)
    }

    /// The node `steps` earlier, or `NONE`.
    #[inline(always)]
    pub fn minus(self, steps: u16) -> Self {
        Self(self.0.saturating_sub(steps))
    }

    /// The nodes from this one on, up to but without `end`.
    #[inline(always)]
    pub fn until(self, end: NodeId) -> NodeRange {
        NodeRange { start: self, end }
    }
}

impl VirtualRegister {
    #[inline(always)]
    pub fn of(node: NodeId) -> Self {
        Self(node.0)
    }

    /// The node that first had it, which says what channels it may take and which tuple it is in.
    #[inline(always)]
    pub fn owner(self) -> NodeId {
        NodeId(self.0)
    }
}

impl TupleId {
    /// No tuple. Its place holds an empty one.
    pub const NONE: Self = Self(0);

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }
}

/// Nodes in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeRange {
    pub start: NodeId,
    pub end: NodeId,
}

impl NodeRange {
    pub const EMPTY: Self = Self { start: NodeId::NONE, end: NodeId::NONE };

    #[inline(always)]
    pub fn len(self) -> u16 {
        self.end.0 - self.start.0
    }

    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = NodeId> {
        (self.start.0..self.end.0).map(NodeId)
    }
}
