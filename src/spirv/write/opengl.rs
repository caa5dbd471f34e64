//! What only OpenGL has, in Vulkan's terms.
//!
//! | In the IR             | Written as                                                    |
//! | --------------------- | ------------------------------------------------------------- |
//! | loose uniforms        | an ordinary uniform block                                     |
//! | an atomic counter     | a storage buffer whose one member is at the counter's offset  |
//! | aliased attributes    | one variable, if they have one type                           |
//! | `VertexId`            | `VertexIndex`                                                 |
//! | `InstanceId`          | `InstanceIndex` less `BaseInstance`                           |
//! | `PixelCenterInteger`  | `FragCoord` less a half, in x and y                           |
//! | a rectangle texture   | a 2D one, with coordinates and gradients divided by its size  |
//!
//! IR that was read from SPIR-V is left as it is: what is written for it must be able to take its source's place.
//! So is all IR in a build without the feature `glsl`, which saves the flash.

use core::ops::Range;

use spirv::{BuiltIn, Capability, Decoration, Op as Spv};
use zerocopy::IntoBytes;

use super::liveness::Uses;
use super::variables::{Part, Target};
use super::vectors::Lane;
use super::{Id, Section, Writer};
use crate::error::{Error, Result};
use crate::ir::{Dim, Modes, NodeFlags, Space, Stage, Type, Value, Variable, VariableFlags};

const POINT: Type = Type::F32.with_lanes(2);

/// The inputs of a vertex shader so far.
pub(super) type Attributes = heapless::Vec<Value, { if cfg!(feature = "glsl") { 128 } else { 0 } }>;

fn overlap(one: &Variable, other: &Variable) -> bool {
    let components = |it: &Variable| {
        let first = u32::from(it.component);
        first..first + it.ty().bytes().div_ceil(Type::I32.bytes()).max(it.ty().lanes() as u32)
    };
    let meet = |a: Range<u32>, b: Range<u32>| a.start.max(b.start) < a.end.min(b.end);
    meet(one.locations(), other.locations()) && meet(components(one), components(other))
}

impl Writer<'_, '_> {
    pub(super) fn is_made_for_vulkan(&self) -> bool {
        cfg!(feature = "glsl") && self.ir.enables().is_none()
    }

    pub(super) fn written_modes(&self) -> Modes {
        let dropped = if self.is_made_for_vulkan() { Modes::PIXEL_CENTER_INTEGER } else { Modes::empty() };
        self.ir.info().modes() - dropped
    }

    pub(super) fn written_dim(&self, image: &Variable) -> Dim {
        let is_plain = image.dim() == Dim::Rect && !image.is(VariableFlags::ARRAYED);
        if is_plain && self.is_made_for_vulkan() { Dim::D2 } else { image.dim() }
    }

    /// Declares a counter, a number of the draw or an aliased attribute, and says whether the variable was one.
    pub(super) fn declare_if_opengl(&mut self, value: Value) -> Result<bool> {
        let variable = self.ir.variable(value);
        self.ids[value] = match self.number_of_draw(variable) {
            Some(built_in) => self.draw_input(built_in, variable.is(VariableFlags::SIGNED), self.ir.name(value)),
            None if variable.is(VariableFlags::COUNTER) => self.declare_counter(value, variable)?,
            None => return self.share_if_aliased(value),
        };
        let flags = if variable.is(VariableFlags::SIGNED) { NodeFlags::SIGNED } else { NodeFlags::empty() };
        self.first_parts[value] = self.parts.len() as u32;
        self.parts.push(Part::vector(Type::I32, flags)).map(|()| true)
    }

    fn share_if_aliased(&mut self, value: Value) -> Result<bool> {
        let (ir, own) = (self.ir, self.ir.variable(value));
        if ir.stage() != Stage::Vertex || own.space() != Space::Input {
            return Ok(false);
        }
        let Some(&other) = self.attributes.iter().find(|&&other| overlap(own, ir.variable(other))) else {
            // No device has more.
            _ = self.attributes.push(value);
            return Ok(false);
        };
        if own.as_bytes() == ir.variable(other).as_bytes() {
            (self.ids[value], self.first_parts[value]) = (self.ids[other], self.first_parts[other]);
        } else if self.uses[value].contains(Uses::NEEDED) {
            return Err(Error::unsupported("writing SPIR-V with attributes of two types at one location"));
        }
        Ok(true)
    }

    /// Vulkan's built-in for it. GLSL has several names for each, and a module may have only one variable.
    fn number_of_draw(&self, variable: &Variable) -> Option<BuiltIn> {
        use BuiltIn::*;
        let is_lone_word = variable.ty() == Type::I32
            && variable.bytes.get() == Type::I32.bytes()
            && !variable.is(VariableFlags::ELEMENTS);
        let is_possible = is_lone_word && self.ir.stage() == Stage::Vertex && variable.space() == Space::Input;
        match variable.built_in().filter(|_| is_possible)? {
            VertexId | VertexIndex => Some(VertexIndex),
            InstanceId | InstanceIndex => Some(InstanceIndex),
            own @ (BaseVertex | BaseInstance | DrawIndex) => Some(own),
            _ => None,
        }
    }

    fn draw_input(&mut self, built_in: BuiltIn, is_signed: bool, name: &[u8]) -> Id {
        let ty = self.signed_shape(Type::I32, is_signed);
        self.once([Spv::Variable as u32, built_in as u32, ty], &|writer| {
            let declared = writer.put_variable(&Variable::new(Space::Input, 0), ty);
            let id = declared.inspect_err(|&error| writer.fail(error)).unwrap_or(0);
            writer.put_name(Spv::Name, &[id], name);
            writer.decorate(id, Decoration::BuiltIn, &[built_in as u32]);
            writer.require_for_built_in(built_in);
            id
        })
    }

    /// Counters that share a binding are views of one buffer.
    fn declare_counter(&mut self, value: Value, counter: &Variable) -> Result<Id> {
        let mut member = self.signed_shape(Type::I32, counter.is(VariableFlags::SIGNED));
        if counter.is(VariableFlags::ELEMENTS) {
            member = self.array_type(member, counter.elements.get());
            self.decorate(member, Decoration::ArrayStride, &[Type::I32.bytes()]);
        }
        let block = self.new_type(Spv::TypeStruct, &[member]);
        self.decorate_block(block, Space::Global);
        self.decorate_target(Target::Member(block, 0), Decoration::Offset, &[counter.location.get()]);
        self.put_name(Spv::MemberName, &[block, 0], self.ir.name(value));
        let id = self.put_variable(&Variable::new(Space::Global, 0), block)?;
        self.decorate_binding(id, counter);
        Ok(id)
    }

    /// Gives OpenGL's values to the components of `load`, which are those of `loaded` from `first` on.
    pub(super) fn mend_loaded(&mut self, load: Value, first: usize) -> Result<()> {
        const ODD: Error = Error::unsupported("writing SPIR-V for this access to an OpenGL built-in");
        let (ir, record) = (self.ir, &self.ir[load]);
        let variable = ir.variable(record.base());
        match variable.built_in() {
            Some(BuiltIn::InstanceId) if self.number_of_draw(variable).is_some() => {
                let is_signed = variable.is(VariableFlags::SIGNED);
                let pointer = self.draw_input(BuiltIn::BaseInstance, is_signed, b"");
                let stored = self.signed_shape(Type::I32, is_signed);
                let base = self.define(Section::Body, Spv::Load, stored, &[pointer]);
                let index = (record.ty() == Type::I32).then(|| self.loaded[first].id).ok_or(ODD)?;
                self.loaded[first] = Lane::new(self.compute(Spv::ISub, Type::I32, &[index, base]), 0, 1);
            }
            Some(BuiltIn::FragCoord) if self.written_modes() != ir.info().modes() => {
                let start = ir.constant(record.offset()).filter(|_| record.ty().scalar() == Type::F32).ok_or(ODD)?;
                let axes = start / u64::from(Type::F32.bytes())..POINT.lanes() as u64;
                for (index, _) in (first..self.loaded.len()).zip(axes) {
                    let operands = [self.assemble(&mut [self.loaded[index]], Type::F32), self.float(Type::F32, 0.5)];
                    self.loaded[index] = Lane::new(self.compute(Spv::FSub, Type::F32, &operands), 0, 1);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The size that points and gradients are divided by, if `image` is a rectangle that is written as a 2D image.
    pub(super) fn rectangle_size(&mut self, image: Value) -> Option<Id> {
        let variable = self.ir.variable(image);
        (self.written_dim(variable) != variable.dim()).then(|| {
            self.require(Capability::ImageQuery);
            let query = [self.load_image(image), self.i32(0)];
            let size = self.compute_once(Spv::ImageQuerySizeLod, Type::I32.with_lanes(2), &query);
            self.compute_once(Spv::ConvertUToF, POINT, &[size])
        })
    }

    /// The id of an operand of a look-up, over the `size` from [`Self::rectangle_size`] if it is a point or a gradient.
    pub(super) fn normalised(&mut self, operand: Value, size: Option<Id>) -> Id {
        let (id, is_point) = (self.id(operand), self.ir[operand].ty() == POINT);
        size.filter(|_| is_point).map_or(id, |size| self.compute(Spv::FDiv, POINT, &[id, size]))
    }
}
