//! Writes down the layout of a variable's data for the IR, and measures it.

use zerocopy::IntoBytes;

use super::Reader;
use super::pointers::{Pointer, Step};
use super::types::{Class, TypeFlags, in_memory};
use crate::error::{Error, Result};
use crate::ir::{LayoutKind, Node, NodeFlags, Op, Record, Space, Type, Value, VariableFlags};

const MAX_LAYOUT_BYTES: u32 = u16::MAX as u32;

/// What the parent of a part knows about it.
#[derive(Clone, Copy, Default)]
pub(super) struct Placement {
    /// The place of its name.
    pub name: u32,
    pub offset: u32,
    pub flags: VariableFlags,
}

impl Reader<'_, '_> {
    /// Adds the layout of what `root` points to. Gives the offset at which its data ends, or its last array starts.
    pub(super) fn add_layout(&mut self, root: &Pointer, mut placement: Placement) -> Result<u32> {
        let (outer, mut part) = (self.walk.len(), *root);
        let (mut end, mut unsized_start) = (0u32, u32::MAX);
        loop {
            let info = *self.info(part.sort);
            end = end.max(self.add_node(&part, placement)?);
            if info.class == Class::Array {
                // Offsets go on from the last element, so that they show where the data ends.
                unsized_start = if info.count == 0 { unsized_start.min(part.offset) } else { unsized_start };
                let last = info.count.saturating_sub(1);
                self.stride(&part, &info)
                    .checked_mul(last)
                    .and_then(|far| far.checked_add(part.offset))
                    .ok_or(too_large())?;
                self.step(&mut part, last)?;
                placement = Placement::default();
                continue;
            } else if info.class == Class::Struct {
                self.walk.push(Step { pointer: part, next: 0 })?;
            }
            match self.next_member(outer)? {
                Some(next) => (part, placement) = next,
                None => return Ok(end.min(unsized_start)),
            }
        }
    }

    /// The next member of the innermost struct of the walk that has one left.
    fn next_member(&mut self, outer: usize) -> Result<Option<(Pointer, Placement)>> {
        while self.walk.len() > outer {
            let last = self.walk.len() - 1;
            let Step { mut pointer, next } = self.walk[last];
            if let Ok(member) = self.member(self.info(pointer.sort), next) {
                let (start, name, flags) = (pointer.offset, member.decorations.name, member.decorations.flags);
                self.step(&mut pointer, next)?;
                self.walk[last].next += 1;
                let offset = pointer.offset.checked_sub(start).ok_or(too_large())?;
                return Ok(Some((pointer, Placement { name, offset, flags })));
            }
            self.walk.pop();
        }
        Ok(None)
    }

    /// Adds one part, and gives the offset at which it ends if it is a vector or a matrix.
    fn add_node(&mut self, part: &Pointer, placement: Placement) -> Result<u32> {
        let info = *self.info(part.sort);
        let (kind, shape) = match info.class {
            Class::Matrix => (LayoutKind::Matrix, info.element.shape),
            Class::Array => (LayoutKind::Array, Type::VOID),
            Class::Struct => (LayoutKind::Struct, Type::VOID),
            _ => (LayoutKind::Vector, part.sort.shape),
        };
        let mut flags = NodeFlags::empty();
        flags.set(NodeFlags::SIGNED, kind == LayoutKind::Vector && info.flags.contains(TypeFlags::SIGNED));
        let is_varying = matches!(part.space, Space::Input | Space::Output);
        flags.set(NodeFlags::BLOCK, is_varying && kind == LayoutKind::Struct && info.flags.contains(TypeFlags::BLOCK));
        flags.set(NodeFlags::BOOL, shape.scalar() == Type::BOOL);
        flags.set(NodeFlags::NON_WRITABLE, placement.flags.contains(VariableFlags::NON_WRITABLE));
        flags.set(NodeFlags::NON_READABLE, placement.flags.contains(VariableFlags::NON_READABLE));
        let (ty, lane_bytes) = (in_memory(shape), u32::from(info.alignment));
        let (count, stride, span) = match info.class {
            Class::Struct => (info.count, 0, None),
            Class::Array => (info.count, self.stride(part, &info), None),
            Class::Matrix if part.is_row_major => {
                flags |= NodeFlags::ROW_MAJOR;
                (info.count, part.matrix_stride, Some((ty.lanes() as u32, info.count * lane_bytes)))
            }
            Class::Matrix => (info.count, self.stride(part, &info), Some((info.count, ty.bytes()))),
            Class::Vector => (info.count, self.stride(part, &info), Some((info.count, lane_bytes))),
            _ => (1, lane_bytes, Some((1, lane_bytes))),
        };
        let node = Node {
            kind: kind as u8,
            ty: ty.0,
            flags: flags.bits(),
            count: count.into(),
            offset: placement.offset.into(),
            stride: stride.into(),
            ..Node::default()
        };
        self.push_node(node, placement.name)?;
        let Some((runs, run_bytes)) = span else { return Ok(0) };
        let end = u64::from(part.offset) + u64::from(stride) * u64::from(runs - 1) + u64::from(run_bytes);
        u32::try_from(end).map_err(|_| too_large())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn push_node(&mut self, node: Node, name: u32) -> Result<()> {
        let name = self.name(name);
        if self.layout.len() + size_of::<Node>() + name.len() > MAX_LAYOUT_BYTES as usize {
            return Err(Error::limit(MAX_LAYOUT_BYTES, "bytes in the description of a block's members"));
        }
        self.layout.extend_from_slice(Node { name_bytes: (name.len() as u16).into(), ..node }.as_bytes())?;
        self.layout.extend_from_slice(name)
    }

    /// Moves what has been added into a record.
    pub(super) fn declare_layout(&mut self) -> Result<Value> {
        let layout = self.flow.builder.ir.declare(Record::new(Op::Layout, Type::VOID, []), &self.layout);
        self.layout.clear();
        layout
    }
}

const fn too_large() -> Error {
    Error::limit(u32::MAX, "bytes in a block")
}
