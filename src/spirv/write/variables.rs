//! Declares variables, with the types that their layouts describe.

use spirv::{BuiltIn, Capability, Decoration, Op as Spv, StorageClass};

use super::liveness::Uses;
use super::{Id, Section, Writer};
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::{Dim, LOCATION_BYTES, Layout, LayoutKind, NodeFlags, Space, Type, Value, Variable, VariableFlags};
use crate::spirv::enumerants::{FLAG_DECORATIONS, SPACES};

/// What a decoration is for.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Id(Id),
    /// A struct, and the number of one of its members.
    Member(Id, u32),
}

/// A node of a layout, with its SPIR-V type. Its first child is the next part.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub kind: LayoutKind,
    pub ty: Type,
    pub flags: NodeFlags,
    pub count: u32,
    pub offset: u32,
    pub stride: u32,
    pub id: Id,
    /// The next part that is not inside it.
    pub after: u32,
}

impl Default for Part {
    fn default() -> Self {
        Part::vector(Type::I32, NodeFlags::empty())
    }
}

impl Part {
    pub(super) fn vector(ty: Type, flags: NodeFlags) -> Part {
        let (count, stride) = (ty.lanes() as u32, ty.scalar().bytes());
        Part { kind: LayoutKind::Vector, ty, flags, count, offset: 0, stride, id: 0, after: 0 }
    }

    fn of(layout: &Layout) -> Part {
        let (count, offset, stride) = (layout.count(), layout.offset(), layout.stride());
        Part { kind: layout.kind(), count, offset, stride, ..Part::vector(layout.ty(), layout.flags()) }
    }

    fn parent(kind: LayoutKind, count: u32, stride: u32) -> Part {
        Part { kind, count, stride, ..Part::default() }
    }

    /// The type that SPIR-V gives the scalar or vector, which may be bool.
    pub(super) fn shape(&self) -> Type {
        if self.flags.contains(NodeFlags::BOOL) { Type::BOOL.with_lanes(self.ty.lanes()) } else { self.ty }
    }
}

fn is_block(space: Space) -> bool {
    matches!(space, Space::Uniform | Space::Global | Space::PushConstant | Space::ShaderRecord)
}

impl Writer<'_, '_> {
    pub(super) fn storage_class(&self, space: Space) -> StorageClass {
        match space {
            Space::Private | Space::RayQuery => StorageClass::Function,
            Space::Global if !self.has_storage_buffers => StorageClass::Uniform,
            _ => SPACES.iter().find(|(_, known)| *known == space).map_or(StorageClass::Generic, |&(class, _)| class),
        }
    }

    pub(super) fn declare_variable(&mut self, value: Value, scratch: Scratch) -> Result<()> {
        let variable = self.ir.variable(value);
        let (space, class) = (variable.space(), self.storage_class(variable.space()));
        if class == StorageClass::Generic {
            return Err(Error::unsupported("writing SPIR-V from IR of the intel profile"));
        } else if variable.is(VariableFlags::DEFAULT_BLOCK) && !self.is_made_for_vulkan() {
            return Err(Error::unsupported("writing SPIR-V with OpenGL's loose uniforms"));
        } else if variable.is(VariableFlags::COUNTER) && !self.is_made_for_vulkan() {
            return Err(Error::unsupported("writing SPIR-V with OpenGL's atomic counters"));
        } else if self.ids[value] != 0
            || self.is_left_out(value)
            || (self.is_made_for_vulkan() && self.declare_if_opengl(value)?)
        {
            return Ok(());
        } else if let Some(table) = self.table_of(value) {
            return self.declare_table(value, table, scratch);
        } else if self.is_first_member(value) {
            return self.declare_members(value);
        }
        let is_opaque = matches!(space, Space::Opaque | Space::RayQuery);
        let ty = if is_opaque { self.resource_type(variable) } else { self.data_type(value)? };
        self.ids[value] = self.put_variable(variable, ty)?;
        self.put_name(Spv::Name, &[self.ids[value]], self.ir.name(value));
        self.decorate_variable(value, variable);
        if !is_opaque && self.holds_only_pointers(value) {
            self.decorate(self.ids[value], Decoration::AliasedPointer, &[]);
        }
        Ok(())
    }

    /// Writes the `OpVariable`. `ty` is that of one element, if it has any.
    pub(super) fn put_variable(&mut self, variable: &Variable, mut ty: Id) -> Result<Id> {
        let (space, class) = (variable.space(), self.storage_class(variable.space()));
        if variable.is(VariableFlags::ELEMENTS) {
            self.require_if(variable.elements == 0, Capability::RuntimeDescriptorArray);
            ty = self.array_type(ty, variable.elements.get());
        }
        let pointer = self.pointer_type(class, ty);
        let id = self.new_id();
        match space {
            Space::Private if variable.is(VariableFlags::UNSET) => {
                self.put(Section::Locals, Spv::Variable, &[pointer, id, class as u32]);
            }
            Space::Private => {
                let zeros = self.define(Section::Globals, Spv::ConstantNull, ty, &[]);
                self.put(Section::Locals, Spv::Variable, &[pointer, id, class as u32, zeros]);
            }
            Space::RayQuery => {
                self.require(Capability::RayQueryKHR);
                self.put(Section::Locals, Spv::Variable, &[pointer, id, class as u32]);
            }
            _ => self.put(Section::Globals, Spv::Variable, &[pointer, id, class as u32]),
        }
        if matches!(space, Space::Input | Space::Output) || (self.is_at_least(4) && class != StorageClass::Function) {
            self.interface.push(id)?;
        }
        Ok(id)
    }

    /// Whether the variable is unused, and no part of the interface. A compiler declares the whole block of
    /// built-in outputs to use one member, but the others would need capabilities.
    fn is_left_out(&self, value: Value) -> bool {
        use BuiltIn::{ClipDistance, CullDistance, PointSize, PrimitiveShadingRateKHR};
        let variable = self.ir.variable(value);
        // Before version 1.4 each entry point has every resource of the module, and the first has declared them.
        let is_declared =
            self.earlier.is_some() && !self.is_at_least(4) && !matches!(variable.space(), Space::Input | Space::Output);
        let is_optional = matches!(variable.space(), Space::Private | Space::RayQuery | Space::Shared)
            || is_declared
            || (matches!(variable.built_in(), Some(PointSize | ClipDistance | CullDistance | PrimitiveShadingRateKHR))
                && !variable.is(VariableFlags::CAPTURED));
        is_optional && !self.uses[value].contains(Uses::NEEDED)
    }

    pub(super) fn put_name(&mut self, op: Spv, target: &[u32], name: &[u8]) {
        if !name.is_empty() {
            self.push_string(name);
            self.put_operands(Section::Names, op, target);
        }
    }

    fn decorate_variable(&mut self, value: Value, variable: &Variable) {
        let (id, mut flags) = (self.ids[value], variable.flags());
        if self.uses[value].contains(Uses::VOLATILE) {
            flags |= VariableFlags::VOLATILE;
        }
        if self.uses[value].contains(Uses::COHERENT) {
            flags |= VariableFlags::COHERENT;
        }
        self.decorate_flags(Target::Id(id), flags);
        match variable.space() {
            Space::Input | Space::Output => self.decorate_stage_variable(id, variable),
            Space::Uniform | Space::Global | Space::Opaque => {
                self.decorate_binding(id, variable);
                self.require_for_image_if_any(id, variable);
            }
            Space::Payload | Space::CallableData => self.decorate(id, Decoration::Location, &[variable.location.get()]),
            Space::IncomingPayload | Space::IncomingCallableData if variable.location != 0 => {
                self.decorate(id, Decoration::Location, &[variable.location.get()]);
            }
            _ => {}
        }
    }

    pub(super) fn decorate_binding(&mut self, id: Id, variable: &Variable) {
        self.decorate(id, Decoration::DescriptorSet, &[variable.set.get()]);
        self.decorate(id, Decoration::Binding, &[variable.binding.get()]);
    }

    pub(super) fn decorate_block(&mut self, block: Id, space: Space) {
        let is_old_buffer = space == Space::Global && !self.has_storage_buffers;
        self.decorate(block, if is_old_buffer { Decoration::BufferBlock } else { Decoration::Block }, &[]);
    }

    fn require_for_image_if_any(&mut self, id: Id, variable: &Variable) {
        if variable.space() == Space::Opaque && variable.ty() != Type::VOID {
            self.require_for_image(variable);
            if variable.dim() == Dim::Subpass {
                self.decorate(id, Decoration::InputAttachmentIndex, &[variable.location.get()]);
            }
        }
    }

    fn decorate_stage_variable(&mut self, id: Id, variable: &Variable) {
        let place = if variable.is(VariableFlags::BUILT_IN) { Decoration::BuiltIn } else { Decoration::Location };
        self.decorate(id, place, &[variable.location.get()]);
        variable.built_in().into_iter().for_each(|built_in| self.require_for_built_in(built_in));
        self.require_if(variable.is(VariableFlags::SAMPLE), Capability::SampleRateShading);
        self.decorate_unless_zero(Target::Id(id), Decoration::Component, variable.component);
        self.decorate_unless_zero(Target::Id(id), Decoration::Index, variable.index);
        self.decorate_unless_zero(Target::Id(id), Decoration::Stream, variable.stream);
        if variable.is(VariableFlags::CAPTURED) {
            self.decorate_buffer(Target::Id(id), variable);
            self.decorate(id, Decoration::Offset, &[variable.elements.get()]);
        }
    }

    pub(super) fn decorate_target(&mut self, target: Target, decoration: Decoration, operands: &[u32]) {
        match target {
            Target::Id(id) => self.decorate(id, decoration, operands),
            Target::Member(of, member) => {
                self.append(Section::Decorations, Spv::MemberDecorate, &[of, member, decoration as u32], operands);
            }
        }
    }

    pub(super) fn decorate_flags(&mut self, target: Target, mut flags: VariableFlags) {
        if self.has_vulkan_memory {
            flags -= VariableFlags::COHERENT | VariableFlags::VOLATILE;
        }
        self.require_if(flags.contains(VariableFlags::PER_VERTEX), Capability::FragmentBarycentricKHR);
        self.require_if(flags.contains(VariableFlags::PER_PRIMITIVE), Capability::MeshShadingEXT);
        for &(decoration, _) in FLAG_DECORATIONS.iter().filter(|(_, flag)| flags.contains(*flag)) {
            self.decorate_target(target, decoration, &[]);
        }
    }

    pub(super) fn decorate_unless_zero(&mut self, target: Target, decoration: Decoration, operand: u8) {
        if operand != 0 {
            self.require_if(decoration == Decoration::Stream, Capability::GeometryStreams);
            self.decorate_target(target, decoration, &[operand.into()]);
        }
    }

    /// Says which transform feedback buffer `captured` goes to.
    pub(super) fn decorate_buffer(&mut self, target: Target, captured: &Variable) {
        self.require(Capability::TransformFeedback);
        self.decorate_target(target, Decoration::XfbBuffer, &[captured.set.get()]);
        self.decorate_target(target, Decoration::XfbStride, &[captured.binding.get()]);
    }

    /// Adds the parts of a variable, and gives the type of the whole.
    pub(super) fn data_type(&mut self, value: Value) -> Result<Id> {
        let (first, space, layout) = (self.parts.len(), self.ir.variable(value).space(), self.ir.layout(value));
        self.first_parts[value] = first as u32;
        if layout.is_none() {
            self.add_implied_parts(value)?;
            self.add_types(first, space)?;
        } else {
            self.layout_type(layout, space)?;
        }
        let root = self.parts[first];
        if is_block(space) && root.kind != LayoutKind::Struct {
            return Err(Error::unsupported("writing SPIR-V with a block whose layout is not a struct"));
        } else if is_block(space) {
            self.decorate_block(root.id, space);
        }
        if let Some(layout) = layout.filter(|_| root.kind == LayoutKind::Struct) {
            self.put_name(Spv::Name, &[root.id], layout.name());
        }
        Ok(root.id)
    }

    /// Adds the parts of a layout, with the names of its members, and gives the type of the whole.
    pub(super) fn layout_type(&mut self, layout: Option<Layout>, space: Space) -> Result<Id> {
        let (first, nodes) = (self.parts.len(), || core::iter::successors(layout, Layout::following));
        nodes().try_for_each(|node| self.parts.push(Part::of(&node)))?;
        self.add_types(first, space)?;
        for (index, node) in (first..).zip(nodes()).filter(|(_, node)| node.kind() == LayoutKind::Struct) {
            for (member, child) in (0..).zip(node.children()) {
                self.put_name(Spv::MemberName, &[self.parts[index].id, member], child.name());
            }
        }
        Ok(self.parts[first].id)
    }

    /// Declares the types of the parts from `first` on. Children come after their parents.
    fn add_types(&mut self, first: usize, space: Space) -> Result<()> {
        (first..self.parts.len()).rev().try_for_each(|index| self.add_type(index as u32, space))
    }

    /// A variable with no layout is its scalar or vector, or an array of them, or of words.
    fn add_implied_parts(&mut self, value: Value) -> Result<()> {
        let variable = self.ir.variable(value);
        let (space, bytes) = (variable.space(), variable.bytes.get());
        let ty = match (variable.ty(), space) {
            (Type::VOID, Space::Uniform) => Type::I32.with_lanes(4),
            (Type::VOID, _) if self.uses[value].is_all_floats() => Type::F32,
            (ty, _) if ty.bytes() == 0 || ty.lanes() > 4 => Type::I32,
            (ty, _) => ty,
        };
        if is_block(space) {
            self.parts.push(Part::parent(LayoutKind::Struct, 1, 0))?;
        }
        if bytes > ty.bytes() || space == Space::Global {
            let has_locations = matches!(space, Space::Input | Space::Output) && !variable.is(VariableFlags::BUILT_IN);
            let stride = if has_locations { ty.bytes().next_multiple_of(LOCATION_BYTES) } else { ty.bytes() }.max(1);
            let count = if space == Space::Global { 0 } else { bytes.div_ceil(stride) };
            self.parts.push(Part::parent(LayoutKind::Array, count, stride))?;
        }
        let flags = if variable.is(VariableFlags::SIGNED) { NodeFlags::SIGNED } else { NodeFlags::empty() };
        self.parts.push(Part::vector(ty, flags))
    }

    /// Declares the type of a part whose children have theirs.
    fn add_type(&mut self, index: u32, space: Space) -> Result<()> {
        let (mut part, mut after) = (self.parts[index], index + 1);
        // A block has a word for each bool.
        part.flags -= if is_block(space) { NodeFlags::BOOL } else { NodeFlags::empty() };
        let id = match part.kind {
            LayoutKind::Vector => self.signed_shape(part.shape(), part.flags.contains(NodeFlags::SIGNED)),
            LayoutKind::Matrix => self.matrix_type(part.ty, part.count),
            LayoutKind::Array => {
                let element = self.parts[after];
                let id = self.array_type(element.id, part.count);
                if is_block(space) {
                    self.decorate(id, Decoration::ArrayStride, &[part.stride]);
                }
                after = element.after;
                id
            }
            LayoutKind::Struct => {
                let id = self.new_id();
                for member in 0..part.count {
                    self.operands.push(self.parts[after].id)?;
                    if is_block(space) {
                        self.decorate_member(id, member, after);
                    }
                    after = self.parts[after].after;
                }
                self.put_operands(Section::Globals, Spv::TypeStruct, &[id]);
                id
            }
        };
        self.require_for_storage(part.ty, space);
        self.parts[index] = Part { id, after, ..part };
        Ok(())
    }

    fn holds_only_pointers(&self, variable: Value) -> bool {
        self.is_stored_as_pointer(self.inside_arrays(self.first_parts[variable]).ty)
    }

    /// The first part from `index` on that is no array.
    fn inside_arrays(&self, mut index: u32) -> Part {
        while self.parts[index].kind == LayoutKind::Array {
            index += 1;
        }
        self.parts[index]
    }

    fn decorate_member(&mut self, of: Id, member: u32, index: u32) {
        let (part, inner) = (self.parts[index], self.inside_arrays(index));
        let mut decorate =
            |decoration, operands: &[u32]| self.decorate_target(Target::Member(of, member), decoration, operands);
        decorate(Decoration::Offset, &[part.offset]);
        if inner.kind == LayoutKind::Matrix {
            decorate(
                if inner.flags.contains(NodeFlags::ROW_MAJOR) { Decoration::RowMajor } else { Decoration::ColMajor },
                &[],
            );
            decorate(Decoration::MatrixStride, &[inner.stride]);
        }
        if part.flags.contains(NodeFlags::NON_WRITABLE) {
            decorate(Decoration::NonWritable, &[]);
        }
        if part.flags.contains(NodeFlags::NON_READABLE) {
            decorate(Decoration::NonReadable, &[]);
        }
    }
}
