//! Outputs that are gathered as they are stored, and exported once, at the end.

use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Ir, Value, Variable};
use crate::r600::Varying;
use crate::r600::mir::{Channel, Export, Kind, Node, Src, Vec4, present};
use crate::r600::select::Context;

/// Which export. They are made in the order of these numbers.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    /// An [`export_type`](crate::r600::isa::export_type).
    pub kind: u8,
    /// The stage's own number for it, among those of its type.
    pub index: u8,
}

impl Target {
    pub(super) const fn new(kind: u32, index: u8) -> Target {
        Target { kind: kind as u8, index }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Output {
    pub target: Target,
    pub channels: Vec4,
    pub is_integer: bool,
}

impl Output {
    pub(super) fn has(&self, channel: Channel) -> bool {
        self.channels[channel] != Src::NONE
    }

    /// What the driver is told of it, if `slot` is its place and its index a location.
    pub(super) fn varying(&self, slot: u8, semantic: u8) -> Varying {
        let (location, components) = (self.target.index, present(self.channels));
        Varying { location, components, slot, semantic, is_integer: self.is_integer }
    }
}

/// What a store writes to an output.
pub(super) struct Stored<'i> {
    pub variable: &'i Variable,
    /// The number in the variable of its first dword.
    first: u32,
    data: Vec4,
}

impl<'i> Stored<'i> {
    #[inline]
    pub(super) fn by(ir: &'i Ir, store: Value, data: Vec4, is_nested: bool) -> Result<Self> {
        let record = &ir[store];
        let offset = ir.constant(record.offset()).filter(|_| !is_nested);
        let offset =
            offset.ok_or(Error::unsupported("an output that is stored under control flow or at a run-time offset"))?;
        let variable = ir.variable(record.base());
        Ok(Self { variable, first: offset as u32 / 4 + u32::from(variable.component), data })
    }

    /// Whether it starts at a location's first channel, and so lies within that location. Most do.
    #[inline]
    pub(super) fn as_row(&self) -> Option<(Vec4, u32)> {
        (cfg!(not(small)) && self.first.is_multiple_of(4)).then_some((self.data, self.first))
    }

    /// Each dword, with its number in the variable.
    pub(super) fn dwords(&self) -> impl Iterator<Item = (Src, u32)> {
        self.data.into_iter().zip(self.first..).filter(|(operand, _)| *operand != Src::NONE)
    }
}

pub(super) struct Exports<'s> {
    /// In the order of their targets.
    pub list: List<'s, Output>,
}

impl<'s> Exports<'s> {
    pub(super) fn new(capacity: usize, scratch: Scratch<'s>) -> Result<Self> {
        scratch.list(capacity).map(|list| Self { list })
    }

    /// The output for `target`, which is added with no channels if it is new.
    pub(super) fn require(&mut self, target: Target) -> Result<&mut Output> {
        let at = self.list.iter().take_while(|output| output.target < target).count();
        if self.list.get(at).is_none_or(|output| output.target != target) {
            self.list.insert(at, Output { target, ..Output::default() })?;
        }
        Ok(&mut self.list[at])
    }

    pub(super) fn take(&mut self, target: Target) -> Option<Output> {
        let at = self.list.iter().position(|output| output.target == target)?;
        let output = self.list[at];
        self.list.remove(at);
        Some(output)
    }

    pub(super) fn set(&mut self, target: Target, channel: Channel, operand: Src, is_integer: bool) -> Result<()> {
        let output = self.require(target)?;
        (output.channels[channel], output.is_integer) = (operand, is_integer);
        Ok(())
    }

    /// Sets the channels that `row` has.
    pub(super) fn set_row(&mut self, target: Target, row: Vec4, is_integer: bool) -> Result<()> {
        let output = self.require(target)?;
        output.channels = core::array::from_fn(|at| if row[at] == Src::NONE { output.channels[at] } else { row[at] });
        output.is_integer = is_integer;
        Ok(())
    }

    /// Brings each output into one register. Where values are spilled that waits for its export, so that the outputs need
    /// not all fit at once.
    pub(super) fn collect(&mut self, cx: &mut Context) {
        if !cx.is_spilling() {
            self.list.iter_mut().for_each(|output| output.channels = cx.mir.collect(output.channels));
        }
    }

    /// Adds the exports, after [`Exports::collect`]. `base` is given each output and how many of its type precede it.
    pub(super) fn add(&self, cx: &mut Context, base: &mut dyn FnMut(&Output, u8) -> Result<u8>) -> Result<()> {
        let mut earlier = 0;
        for (at, output) in self.list.iter().enumerate() {
            let (kind, next) = (output.target.kind, self.list.get(at + 1));
            let export =
                Export { kind, base: base(output, earlier)?, is_done: next.is_none_or(|it| it.target.kind != kind) };
            let mut channels = output.channels;
            if cx.is_spilling() {
                channels = cx.reload_output(channels);
                channels = cx.mir.collect(channels);
            }
            cx.mir.add(Node::new(Kind::Export(export), channels));
            earlier = if export.is_done { 0 } else { earlier + 1 };
        }
        Ok(())
    }
}
