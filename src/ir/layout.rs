//! How a variable's data is arranged: a tree of types with offsets and names, stored in preorder in one record.
//!
//! A variable that is a lone scalar or vector, or is opaque, has no layout: its description says it all.

use bitflags::bitflags;
use zerocopy::little_endian::{U16, U32};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::attributes::stored_enum;
use super::{Ir, Op, Type, Value};

stored_enum! {
    /// What a part of a variable is.
    LayoutKind {
        /// A scalar or a vector.
        Vector "vector",
        Matrix "matrix",
        /// It has one child, its element.
        Array "array",
        /// Its children are its members.
        Struct "struct",
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct NodeFlags: u8 {
        const SIGNED = 1 << 0;
        const ROW_MAJOR = 1 << 1;
        /// The source's type is bool, and the i32 is zero or one.
        const BOOL = 1 << 2;
        const NON_WRITABLE = 1 << 3;
        const NON_READABLE = 1 << 4;
        /// A struct that is a block of inputs or outputs.
        const BLOCK = 1 << 5;
    }
}

/// One part, as stored. Its name follows, and then its children.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Node {
    pub kind: u8,
    pub ty: u8,
    pub flags: u8,
    pub name_bytes: U16,
    pub count: U32,
    pub offset: U32,
    pub stride: U32,
}

/// A variable's data, or a part of it.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'i> {
    pub(crate) node: &'i Node,
    name: &'i [u8],
    /// Everything after the name.
    rest: &'i [u8],
}

impl<'i> Layout<'i> {
    /// The part that `bytes` start with.
    pub(crate) fn parse(bytes: &'i [u8]) -> Option<Self> {
        let (node, rest) = Node::ref_from_prefix(bytes).ok()?;
        let (name, rest) = rest.split_at_checked(node.name_bytes.get().into())?;
        Some(Self { node, name, rest })
    }

    /// Whether `bytes` are exactly one tree of known parts.
    pub(crate) fn is_well_formed(mut bytes: &[u8]) -> bool {
        let mut missing = 1u64;
        while let Some(part) = Layout::parse(bytes).filter(|part| missing != 0 && part.is_known()) {
            (bytes, missing) = (part.rest, missing - 1 + u64::from(part.child_count()));
        }
        missing == 0 && bytes.is_empty()
    }

    fn is_known(&self) -> bool {
        let (ty, count) = (self.ty(), self.count() as usize);
        let has_shape = match self.kind() {
            LayoutKind::Vector => ty.bytes() != 0 && count == ty.lanes() && count <= 4,
            LayoutKind::Matrix => ty.is_float() && (2..=4).contains(&ty.lanes()) && (2..=4).contains(&count),
            LayoutKind::Array | LayoutKind::Struct => ty == Type::VOID,
        };
        has_shape && self.kind() as u8 == self.node.kind && NodeFlags::all().contains(self.flags())
    }

    /// What it is.
    pub fn kind(&self) -> LayoutKind {
        LayoutKind::from_byte(self.node.kind)
    }

    /// A member's name, or at the root the name of the block's type. It is empty if there is none.
    pub fn name(&self) -> &'i [u8] {
        self.name
    }

    /// A scalar or vector's type, or that of a matrix's column. A physical address is an i64.
    pub fn ty(&self) -> Type {
        Type(self.node.ty)
    }

    /// Whether the integers have a sign.
    pub fn is_signed(&self) -> bool {
        self.flags().contains(NodeFlags::SIGNED)
    }

    /// Whether the source has bools, which are stored as integers.
    pub fn is_bool(&self) -> bool {
        self.flags().contains(NodeFlags::BOOL)
    }

    /// Whether a matrix is stored a row at a time.
    pub fn is_row_major(&self) -> bool {
        self.flags().contains(NodeFlags::ROW_MAJOR)
    }

    pub(crate) fn flags(&self) -> NodeFlags {
        NodeFlags::from_bits_retain(self.node.flags)
    }

    /// How many lanes, columns, elements or members it has. Zero for an array that runs to the end of its buffer.
    pub fn count(&self) -> u32 {
        self.node.count.get()
    }

    /// A member's offset in bytes from the start of its struct; otherwise zero.
    pub fn offset(&self) -> u32 {
        self.node.offset.get()
    }

    /// The bytes from one lane, column (or row, if row-major) or element to the next.
    pub fn stride(&self) -> u32 {
        self.node.stride.get()
    }

    /// How many [`children`](Self::children) it has.
    pub fn child_count(&self) -> u32 {
        match self.kind() {
            LayoutKind::Struct => self.count(),
            LayoutKind::Array => 1,
            _ => 0,
        }
    }

    /// The next part in preorder.
    pub(crate) fn following(&self) -> Option<Self> {
        Self::parse(self.rest)
    }

    /// The next part that is not inside this one.
    pub(crate) fn after(&self) -> Option<Self> {
        let (mut part, mut inside) = (self.following()?, u64::from(self.child_count()));
        while inside != 0 {
            inside = inside - 1 + u64::from(part.child_count());
            part = part.following()?;
        }
        Some(part)
    }

    /// A struct's members, or an array's element.
    pub fn children(&self) -> impl Iterator<Item = Layout<'i>> + use<'i> {
        core::iter::successors(self.following(), Self::after).take(self.child_count() as usize)
    }
}

impl Ir<'_> {
    /// The layout of a variable's data; for an array of resources or of vertices, that of one element.
    pub fn layout(&self, variable: Value) -> Option<Layout<'_>> {
        let layout = self.operand(self.root(variable), 1);
        if self[layout].op() == Op::Layout { Layout::parse(self.blob(layout)) } else { None }
    }

    /// The name of a variable, or for `Value::ENTRY` of the entry point. It is empty if there is none.
    pub fn name(&self, value: Value) -> &[u8] {
        let name = self.operand(self.root(value), 0);
        if self[name].op() == Op::Name { self.blob(name) } else { &[] }
    }
}
