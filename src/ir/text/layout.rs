//! A layout as text: its parts in preorder, with commas between them.
//!
//! ```text
//! @.1 = layout struct "Scene" count=2, vector f32x3 "sun", array "steps" count=4 offset=16 stride=16, vector i32 signed
//! ```

use crate::bounded::copy_items;
use core::fmt::{self, Formatter};
use core::mem::offset_of;

use zerocopy::IntoBytes;

use super::attributes::{Field, flag, named, parse_field, write_fields, write_flags};
use super::line::Line;
use super::literal::{append_unescaped, parse_type, write_string};
use crate::arena::List;
use crate::error::{Error, Result};
use crate::ir::{Layout, LayoutKind, Node, NodeFlags, Type};

const FIELDS: [Field; 3] = [
    ("count", offset_of!(Node, count), 4),
    ("offset", offset_of!(Node, offset), 4),
    ("stride", offset_of!(Node, stride), 4),
];

/// The count and the stride of a part that does not give them: a vector's components lie side by side.
fn implied(kind: LayoutKind, ty: Type) -> (u32, u32) {
    if kind == LayoutKind::Vector { (ty.lanes() as u32, ty.scalar().bytes()) } else { (0, 0) }
}

pub(super) fn write(f: &mut Formatter, bytes: &[u8]) -> fmt::Result {
    for (index, part) in core::iter::successors(Layout::parse(bytes), Layout::following).enumerate() {
        write!(f, "{} {}", if index == 0 { "" } else { "," }, part.kind().name())?;
        if part.ty() != Type::VOID {
            write!(f, " {}", part.ty())?;
        }
        if !part.name().is_empty() {
            f.write_str(" ")?;
            write_string(f, part.name())?;
        }
        let (mut shown, (count, stride)) = (*part.node, implied(part.kind(), part.ty()));
        shown.count.set(if part.count() == count { 0 } else { part.count() });
        shown.stride.set(if part.stride() == stride { 0 } else { part.stride() });
        write_fields(f, &FIELDS, shown.as_bytes())?;
        write_flags(f, part.flags())?;
    }
    Ok(())
}

/// Replaces `bytes` with the layout that the rest of the line describes.
pub(super) fn parse(line: &mut Line, bytes: &mut List<u8>) -> Result<()> {
    bytes.clear();
    while !line.is_empty() {
        let kind = named(LayoutKind::ALL, LayoutKind::name, line.word());
        let kind = kind.ok_or(Error::invalid("a part of a layout is not a vector, matrix, array or struct"))?;
        let (ty, start) = (line.word_as(parse_type).unwrap_or_default(), bytes.len());
        let (count, stride) = implied(kind, ty);
        let mut node =
            Node { kind: kind as u8, ty: ty.0, count: count.into(), stride: stride.into(), ..Node::default() };
        bytes.extend_from_slice(node.as_bytes())?;
        append_unescaped(line.string()?.unwrap_or_default(), bytes)?;
        // A longer name makes the whole layout too long.
        node.name_bytes.set((bytes.len() - start - size_of::<Node>()) as u16);
        while !line.is_empty() && !line.eat(',') {
            match line.word_before('=') {
                Some(key) => parse_field(line, key, &FIELDS, node.as_mut_bytes())?,
                None => node.flags |= flag::<NodeFlags>(line.word())?,
            }
        }
        copy_items(bytes.get_mut(start..).unwrap_or_default(), node.as_bytes());
    }
    Ok(())
}
