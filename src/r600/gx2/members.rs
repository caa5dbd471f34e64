//! Lists a block's members as GLSL spells them: `scale`, `weights`, `weights[0]`, `lights[2].colour`.

use heapless::Vec;

use crate::error::{Error, Result};
use crate::ir::{Layout, LayoutKind};

const MAX_DEPTH: usize = 16;
/// Twice the words of the largest block, which bounds the walk.
const MAX_PARTS: u32 = 1 << 15;

/// One level of the walk: the child of a struct or an array that it has got to.
#[derive(Clone, Copy)]
struct Step<'i> {
    parent: Layout<'i>,
    child: Layout<'i>,
    index: u32,
    /// The parent's offset in the block.
    start: u32,
}

impl<'i> Step<'i> {
    fn first(parent: Layout<'i>, start: u32) -> Option<Self> {
        let child = parent.children().next().filter(|_| parent.count() != 0)?;
        Some(Self { parent, child, index: 0, start })
    }

    fn is_element(&self) -> bool {
        self.parent.kind() == LayoutKind::Array
    }

    fn offset(&self) -> u32 {
        let within =
            if self.is_element() { self.index.saturating_mul(self.parent.stride()) } else { self.child.offset() };
        self.start.saturating_add(within)
    }

    fn next(self) -> Option<Self> {
        let index = Some(self.index + 1).filter(|&index| index < self.parent.count())?;
        Some(Self { child: if self.is_element() { self.child } else { self.child.after()? }, index, ..self })
    }
}

/// A name in pieces, so that it needs no buffer.
#[derive(Clone, Copy)]
pub(super) struct Name<'n> {
    variable: &'n [u8],
    element: Option<u32>,
    path: &'n [Step<'n>],
}

impl<'n> Name<'n> {
    pub fn new(variable: &'n [u8], element: Option<u32>) -> Self {
        Self { variable, element, path: &[] }
    }

    /// Gives `put` the pieces in order.
    pub fn spell(&self, put: &mut dyn FnMut(&[u8])) {
        put(self.variable);
        self.element.into_iter().for_each(|index| subscript(index, put));
        for (depth, step) in self.path.iter().enumerate() {
            if step.is_element() {
                subscript(step.index, put);
            } else {
                put(if depth == 0 && self.variable.is_empty() { b"" } else { b"." });
                put(step.child.name());
            }
        }
    }
}

fn subscript(index: u32, put: &mut dyn FnMut(&[u8])) {
    put(b"[");
    put(itoa::Buffer::new().format(index).as_bytes());
    put(b"]");
}

/// A vector or a matrix, or an array of them.
pub(super) struct Member<'i> {
    pub part: Layout<'i>,
    pub count: u32,
    /// In bytes from the start of the block.
    pub offset: u32,
}

fn is_leaf(part: &Layout) -> bool {
    matches!(part.kind(), LayoutKind::Vector | LayoutKind::Matrix)
}

/// Visits the members of the block called `name`. An array of vectors or matrices comes whole, then by element.
pub(super) fn for_each(block: Layout, name: Name, visit: &mut dyn FnMut(&Name, Member) -> Result<()>) -> Result<()> {
    let mut path = Vec::<Step, MAX_DEPTH>::new();
    let mut next = Step::first(block, 0);
    for _ in 0..MAX_PARTS {
        while next.is_none() {
            let Some(finished) = path.pop() else { return Ok(()) };
            next = finished.next();
        }
        let Some(step) = next else { break };
        path.push(step).map_err(|_| Error::limit(MAX_DEPTH as u32, "levels of structs and arrays under GX2"))?;
        let (part, offset, name) = (step.child, step.offset(), Name { path: &path, ..name });
        next = if is_leaf(&part) { None } else { Step::first(part, offset) };
        match next.filter(|inner| inner.is_element() && is_leaf(&inner.child)) {
            Some(element) => visit(&name, Member { part: element.child, count: part.count(), offset })?,
            None if is_leaf(&part) => visit(&name, Member { part, count: 1, offset })?,
            None => {}
        }
    }
    Err(Error::limit(MAX_PARTS, "members and elements in a block under GX2"))
}
