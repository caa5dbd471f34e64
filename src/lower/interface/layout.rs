//! Writes down the [layout](crate::ir::Layout) of a variable's data for the IR, and measures it.

use zerocopy::IntoBytes;

use super::{Names, Text};
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Ir, LayoutKind, Node, NodeFlags, Op, Record, Space, Type, Value, VariableFlags};
use crate::lower::places::{Rule, Step};
use crate::lower::types::{Class, Given, Member, Name, TypeFlags, in_memory};
use crate::lower::{Lower, Pointer, Types};

const MAX_LAYOUT_BYTES: u32 = u16::MAX as u32;
const TOO_LARGE: Error = Error::limit(u32::MAX, "bytes in a block");

/// What the parent of a part knows about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    pub name: Name,
    pub offset: u32,
    pub flags: VariableFlags,
}

impl Placement {
    pub(super) fn named(name: Name) -> Self {
        Self { name, ..Self::default() }
    }
}

pub(super) struct LayoutWriter<'s> {
    names: &'s dyn Names,
    /// The layout that is being put together. In between, the path of a member.
    pub bytes: List<'s, u8>,
    /// The aggregates that a walk has entered.
    pub walk: List<'s, Step>,
}

impl<'s> LayoutWriter<'s> {
    #[inline]
    pub(super) fn new(names: &'s dyn Names, scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { names, bytes: scratch.list(256)?, walk: scratch.list(2)? })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn text(&self, name: Name) -> Text<'s> {
        self.names.text(name)
    }

    /// Adds the layout of what `root` points to. Gives the offset at which its data ends, or its last array starts.
    pub(super) fn add(&mut self, lower: &mut Lower, root: &Pointer, mut placement: Placement) -> Result<u32> {
        let (outer, mut part) = (self.walk.len(), *root);
        let (mut end, mut unsized_start) = (0u32, u32::MAX);
        loop {
            let info = lower.types[part.ty];
            end = end.max(self.add_part(lower, &part, placement)?);
            if info.class == Class::Array {
                // Offsets go on from the last element, so that they show where the data ends.
                unsized_start = if info.count == 0 { unsized_start.min(part.offset) } else { unsized_start };
                let last = info.count.saturating_sub(1);
                let far = lower.stride(&part, &info).checked_mul(last);
                far.and_then(|far| far.checked_add(part.offset)).ok_or(TOO_LARGE)?;
                lower.step(&mut part, last)?;
                placement = Placement::default();
                continue;
            } else if info.class == Class::Struct {
                self.walk.push(Step { pointer: part, next: 0 })?;
            }
            match self.next_member(lower, outer, &mut end)? {
                Some(next) => (part, placement) = next,
                None => return Ok(end.min(unsized_start)),
            }
        }
    }

    /// The next member of the innermost struct of the walk that has one left.
    #[cfg_attr(not(small), inline(always))]
    fn next_member(&mut self, lower: &mut Lower, outer: usize, end: &mut u32) -> Result<Option<(Pointer, Placement)>> {
        while self.walk.len() > outer {
            if !cfg!(small) && self.walk.top().pointer.rule == Rule::Explicit {
                *end = self.add_plain_members(&lower.types)?.max(*end);
            }
            let Step { mut pointer, next } = *self.walk.top();
            if let Ok(member) = lower.types.member(&lower.types[pointer.ty], next) {
                let (start, name, flags) = (pointer.offset, member.qualifiers.name, member.qualifiers.flags);
                lower.step(&mut pointer, next)?;
                self.walk.top().next += 1;
                let offset = pointer.offset.checked_sub(start).ok_or(TOO_LARGE)?;
                return Ok(Some((pointer, Placement { name, offset, flags })));
            }
            self.walk.pop();
        }
        Ok(None)
    }

    /// The quick way through the next members of a block's struct, while they are vectors or column-major matrices of
    /// 32-bit scalars. Gives the offset at which the last of those ends.
    #[inline(never)]
    fn add_plain_members(&mut self, types: &Types) -> Result<u32> {
        let (Step { pointer, mut next }, mut end) = (*self.walk.top(), 0);
        for Member { ty, qualifiers, .. } in types.members(&types[pointer.ty]).skip(next as usize) {
            let info = &types[*ty];
            let (kind, shape, stride, last_bytes) = match info.class {
                Class::Matrix => {
                    (LayoutKind::Matrix, info.element.shape, qualifiers.stride, info.element.shape.bytes())
                }
                _ => (LayoutKind::Vector, ty.shape, 4, 4),
            };
            if shape.bits() != 32 || qualifiers.given.contains(Given::ROW_MAJOR) || !qualifiers.flags.is_empty() {
                break;
            }
            let count = info.count.max(1);
            let flags = if info.flags.contains(TypeFlags::SIGNED) { NodeFlags::SIGNED.bits() } else { 0 };
            let (offset, ty) = (qualifiers.offset, shape.to_byte());
            let node = Node {
                kind: kind as u8,
                ty,
                flags,
                count: count.into(),
                offset: offset.into(),
                stride: stride.into(),
                ..Node::default()
            };
            self.add_node(node, qualifiers.name)?;
            let last = u64::from(pointer.offset) + u64::from(offset) + u64::from(stride) * u64::from(count - 1);
            (end, next) = (end.max(last + u64::from(last_bytes)), next + 1);
        }
        self.walk.top().next = next;
        u32::try_from(end).map_err(|_| TOO_LARGE)
    }

    /// Adds one part, and gives the offset at which it ends if it is a vector or a matrix.
    fn add_part(&mut self, lower: &Lower, part: &Pointer, placement: Placement) -> Result<u32> {
        let info = lower.types[part.ty];
        let (kind, shape) = match info.class {
            Class::Matrix => (LayoutKind::Matrix, info.element.shape),
            Class::Array => (LayoutKind::Array, Type::VOID),
            Class::Struct => (LayoutKind::Struct, Type::VOID),
            _ => (LayoutKind::Vector, part.ty.shape),
        };
        let mut flags = NodeFlags::empty();
        flags.set(NodeFlags::SIGNED, kind == LayoutKind::Vector && info.flags.contains(TypeFlags::SIGNED));
        let is_varying = matches!(part.space, Space::Input | Space::Output);
        flags.set(NodeFlags::BLOCK, is_varying && kind == LayoutKind::Struct && info.flags.contains(TypeFlags::BLOCK));
        flags.set(NodeFlags::BOOL, shape.scalar() == Type::BOOL);
        flags.set(NodeFlags::NON_WRITABLE, placement.flags.contains(VariableFlags::NON_WRITABLE));
        flags.set(NodeFlags::NON_READABLE, placement.flags.contains(VariableFlags::NON_READABLE));
        let (ty, scalar_bytes) = (in_memory(shape), u32::from(info.alignment));
        // A vector or a matrix spans so many runs, a stride apart, of so many bytes.
        let (count, stride, span) = match info.class {
            Class::Struct => (info.count, 0, None),
            Class::Array => (info.count, lower.stride(part, &info), None),
            Class::Matrix if part.is_row_major => {
                flags |= NodeFlags::ROW_MAJOR;
                (info.count, part.matrix_stride, Some((ty.lanes() as u32, info.count * scalar_bytes)))
            }
            Class::Matrix => (info.count, lower.stride(part, &info), Some((info.count, ty.bytes()))),
            Class::Vector => (info.count, lower.stride(part, &info), Some((info.count, scalar_bytes))),
            _ => (1, scalar_bytes, Some((1, scalar_bytes))),
        };
        let node = Node {
            kind: kind as u8,
            ty: ty.to_byte(),
            flags: flags.bits(),
            count: count.into(),
            offset: placement.offset.into(),
            stride: stride.into(),
            ..Node::default()
        };
        self.add_node(node, placement.name)?;
        let Some((runs, run_bytes)) = span else { return Ok(0) };
        let end = u64::from(part.offset) + u64::from(stride) * u64::from(runs - 1) + u64::from(run_bytes);
        u32::try_from(end).map_err(|_| TOO_LARGE)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn add_node(&mut self, node: Node, name: Name) -> Result<()> {
        let name = self.text(name);
        let end = self.bytes.len() + size_of::<Node>() + name.length;
        if end > MAX_LAYOUT_BYTES as usize {
            return Err(Error::limit(MAX_LAYOUT_BYTES, "bytes in the description of a block's members"));
        }
        self.bytes.extend_from_slice(Node { name_bytes: (name.length as u16).into(), ..node }.as_bytes())?;
        match name.block::<32>().filter(|block| self.bytes.has_room_for(block.len())) {
            Some(block) => self.bytes.extend_from_slice(block).map(|()| self.bytes.truncate(end)),
            None => self.bytes.extend_from_slice(name.bytes()),
        }
    }

    /// Moves what has been added into a `Layout` record that has these operands.
    pub(super) fn declare<const N: usize>(&mut self, ir: &mut Ir, operands: [Value; N]) -> Result<Value> {
        let layout = ir.declare(Record::new(Op::Layout, Type::VOID, operands), &self.bytes);
        self.bytes.clear();
        layout
    }
}
