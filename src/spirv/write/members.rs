//! Joins the members of an input or output again, so that it has the type that the next stage was written against.
//!
//! The reader gives each member a variable, and a layout that names the first of them. Here they all stand for one
//! SPIR-V variable of that layout, each at its own offset. The decorations are taken from the members.

use spirv::{Capability, Decoration, Op as Spv};

use super::variables::Target;
use super::{Id, Writer};
use crate::error::{Error, Result};
use crate::ir::{LOCATION_BYTES, Layout, LayoutKind, NodeFlags, Op, Space, Value, Variable, VariableFlags};

/// What is known of a variable that may be a member.
#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    /// Its offset in the whole.
    start: u32,
    /// For the first, the layout that joins it to the others.
    joined_by: Value,
}

/// What is found on the way through the members.
#[derive(Clone, Copy)]
struct Survey {
    /// The flags that all have.
    shared: VariableFlags,
    /// Whether each is at the location after the one before.
    is_in_order: bool,
    has_one_stream: bool,
    first_captured: Option<Variable>,
}

impl<'w, 'a> Writer<'w, 'a> {
    /// Links the first member of each split input and output to its layout.
    pub(super) fn find_members(&mut self) -> Result<()> {
        let ir = self.ir;
        for layout in ir.globals().filter(|&value| ir[value].op() == Op::Layout && ir[value].count() != 0) {
            self.members.resize(ir.record_count(), Member::default())?;
            self.members[ir[layout].first_member()].joined_by = layout;
        }
        Ok(())
    }

    /// The offset of a variable within the one that it is written as.
    pub(super) fn start_of(&self, base: Value) -> u32 {
        self.members.get(usize::from(self.ir.root(base).id())).map_or(0, |member| member.start)
    }

    pub(super) fn is_first_member(&self, variable: Value) -> bool {
        self.members.get(usize::from(variable.id())).is_some_and(|member| member.joined_by.is_some())
    }

    pub(super) fn declare_members(&mut self, first: Value) -> Result<()> {
        let (ir, record) = (self.ir, self.members[first].joined_by);
        let (model, layout, root) = (ir.variable(first), Layout::parse(ir.blob(record)), self.parts.len() as u32);
        let ty = self.layout_type(layout, model.space())?;
        let mut top = root;
        while self.parts[top].kind == LayoutKind::Array {
            top += 1;
        }
        if self.parts[top].kind != LayoutKind::Struct || !matches!(model.space(), Space::Input | Space::Output) {
            return Err(mismatch());
        }
        let (id, is_block) = (self.put_variable(model, ty)?, self.parts[top].flags.contains(NodeFlags::BLOCK));
        self.put_name(Spv::Name, &[id], ir.blob(ir[record].name()));
        self.put_name(Spv::Name, &[self.parts[top].id], layout.map_or(&[], |layout| layout.name()));
        let survey = self.place_members(first, root, id)?;
        // As GLSL's compilers do, a block has its flags on the members, and a struct on the variable. One flag
        // is always there, as it says that the outer array takes no locations.
        let shared = if is_block { survey.shared & VariableFlags::PER_VERTEX } else { survey.shared };
        self.decorate_flags(Target::Id(id), shared);
        if is_block {
            self.decorate(self.parts[top].id, Decoration::Block, &[]);
        }
        if survey.is_in_order || !is_block || top != root {
            self.decorate(id, Decoration::Location, &[model.location.get()]);
        }
        if survey.has_one_stream {
            self.decorate_unless_zero(Target::Id(id), Decoration::Stream, model.stream);
        }
        if let Some(captured) = survey.first_captured {
            self.decorate_buffer(Target::Id(id), &captured);
            if !is_block {
                self.decorate(id, Decoration::Offset, &[captured.elements.get()]);
            }
        }
        self.decorate_members(first, top, Survey { shared, ..survey });
        Ok(())
    }

    /// Gives each member the id and the parts of the whole, and its offset.
    fn place_members(&mut self, first: Value, root: u32, id: Id) -> Result<Survey> {
        let (ir, model) = (self.ir, self.ir.variable(first));
        let mut survey =
            Survey { shared: model.flags(), is_in_order: true, has_one_stream: true, first_captured: None };
        let (mut members, mut start) = (self.variables_from(first), 0u32);
        while self.starts_a_member(root, start) {
            let value = members.next().ok_or(mismatch())?;
            let (member, location) = (ir.variable(value), model.location.get().wrapping_add(start / LOCATION_BYTES));
            let is_alike =
                member.space == model.space && member.is(VariableFlags::ELEMENTS) == model.is(VariableFlags::ELEMENTS);
            if !is_alike || member.locations().is_empty() {
                return Err(mismatch());
            }
            (self.ids[value], self.first_parts[value], self.members[value].start) = (id, root, start);
            survey.shared &= member.flags();
            survey.is_in_order &= member.location == location && member.component == 0;
            survey.has_one_stream &= member.stream == model.stream;
            survey.first_captured = survey.first_captured.or(member.is(VariableFlags::CAPTURED).then_some(*member));
            self.require_if(member.is(VariableFlags::SAMPLE), Capability::SampleRateShading);
            let bytes = member.bytes.get().checked_next_multiple_of(LOCATION_BYTES);
            start = bytes.and_then(|bytes| start.checked_add(bytes)).ok_or(mismatch())?;
        }
        if start == 0 { Err(mismatch()) } else { Ok(survey) }
    }

    fn variables_from(&self, first: Value) -> impl Iterator<Item = Value> + use<'w, 'a> {
        let ir = self.ir;
        ir.between(ir.prev(first), Value::ENTRY).filter(move |&value| ir[value].op() == Op::Variable)
    }

    /// Whether a vector or a matrix of part `index` starts at `offset`.
    fn starts_a_member(&self, mut index: u32, mut offset: u32) -> bool {
        loop {
            let part = &self.parts[index];
            let inner = match part.kind {
                LayoutKind::Vector | LayoutKind::Matrix => return offset == 0,
                LayoutKind::Struct => self.member_at(index, offset).map(|(_, at)| (at, offset - self.parts[at].offset)),
                LayoutKind::Array => offset
                    .checked_div(part.stride)
                    .filter(|&element| element < part.count)
                    .map(|element| (index + 1, offset - element * part.stride)),
            };
            let Some(inner) = inner else { return false };
            (index, offset) = inner;
        }
    }

    /// Decorates each member of struct `top` as the first variable in it is.
    fn decorate_members(&mut self, first: Value, top: u32, survey: Survey) {
        let (ir, whole, mut at) = (self.ir, self.parts[top], top + 1);
        let mut members = self.variables_from(first).peekable();
        for number in 0..whole.count {
            let (part, target) = (self.parts[at], Target::Member(whole.id, number));
            at = part.after;
            while members
                .next_if(|&value| self.ids[value] == self.ids[first] && self.members[value].start < part.offset)
                .is_some()
            {}
            let Some(&value) = members.peek().filter(|&&value| self.ids[value] == self.ids[first]) else { break };
            let member = ir.variable(value);
            self.decorate_flags(target, member.flags() - survey.shared);
            if !survey.is_in_order {
                self.decorate_target(target, Decoration::Location, &[member.location.get()]);
                self.decorate_unless_zero(target, Decoration::Component, member.component);
            }
            if !survey.has_one_stream {
                self.require(Capability::GeometryStreams);
                self.decorate_target(target, Decoration::Stream, &[member.stream.into()]);
            }
            if member.is(VariableFlags::CAPTURED) && whole.flags.contains(NodeFlags::BLOCK) {
                self.decorate_target(target, Decoration::Offset, &[member.elements.get()]);
                if survey.first_captured.is_some_and(|captured| captured.set != member.set) {
                    self.decorate_buffer(target, member);
                }
            }
        }
    }
}

const fn mismatch() -> Error {
    Error::invalid("a layout does not match the inputs or outputs that it joins")
}
