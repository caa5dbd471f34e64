//! The interface of a shader as plain values, for a caller with its own front or back end.

use super::{Dim, Ir, Layout, Modes, Resource, Space, Stage, Type, Value, Variable, VariableFlags};

/// What holds for a whole shader. Start from [`Header::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header<'n> {
    /// The pipeline stage.
    pub stage: Stage,
    /// The entry point's name.
    pub name: &'n [u8],
    /// The execution modes that have no operand.
    pub modes: Modes,
    /// A compute, task or mesh shader's.
    pub workgroup_size: [u16; 3],
    /// The most vertices that a geometry or mesh shader emits, or those of a tessellation patch.
    pub output_vertices: u16,
    /// A geometry shader's.
    pub invocations: u16,
}

impl Header<'_> {
    /// An entry point called `main`, with no modes.
    pub const fn new(stage: Stage) -> Self {
        let size = stage.has_workgroups() as u16;
        Self {
            stage,
            name: b"main",
            modes: Modes::empty(),
            workgroup_size: [size; 3],
            output_vertices: 0,
            invocations: 0,
        }
    }
}

/// An input, output, block, image or private array. Start from one of its constructors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration<'n> {
    /// It may be empty.
    pub name: &'n [u8],
    /// Where it lives.
    pub space: Space,
    /// What it is, in the opaque space.
    pub resource: Resource,
    /// An image's dimensions.
    pub dim: Dim,
    /// The scalar or vector at each location of an input or output, or an image's texel.
    pub ty: Type,
    /// Its decorations and image properties.
    pub flags: VariableFlags,
    /// The size of its data, or of one element's, without a run-time array at its end.
    pub bytes: u32,
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
    /// A location, a SPIR-V built-in, or an input attachment's index.
    pub location: u32,
    /// With [`VariableFlags::ELEMENTS`], how many; zero if the driver chooses.
    pub elements: u32,
    /// The first component of an input or output. Byte offsets count from it.
    pub component: u8,
    /// The blend source that a fragment output is.
    pub index: u8,
    /// A storage image's SPIR-V format.
    pub format: u8,
    /// A geometry shader's stream.
    pub stream: u8,
}

impl<'n> Declaration<'n> {
    /// `bytes` of data in any space but the opaque one.
    pub fn data(space: Space, bytes: u32) -> Self {
        Self::of(&Variable::new(space, bytes), &[])
    }

    /// An input or output of one location.
    pub fn varying(space: Space, ty: Type, location: u32) -> Self {
        Self { ty, location, ..Self::data(space, ty.bytes()) }
    }

    /// An image with float texels, or a sampler.
    pub fn opaque(resource: Resource, dim: Dim) -> Self {
        Self { resource, dim, ty: Type::F32.with_lanes(4), ..Self::data(Space::Opaque, 0) }
    }

    /// The same, at (`set`, `binding`).
    pub fn bound_to(self, set: u32, binding: u32) -> Self {
        Self { set, binding, ..self }
    }

    /// The locations that an input or output takes. A built-in takes none.
    pub fn locations(&self) -> core::ops::Range<u32> {
        let count = if self.flags.contains(VariableFlags::BUILT_IN) { 0 } else { self.bytes.div_ceil(16) };
        self.location..self.location.saturating_add(count)
    }

    pub(super) fn of(variable: &Variable, name: &'n [u8]) -> Self {
        let Variable { bytes, set, binding, location, elements, component, index, format, stream, .. } = *variable;
        let [bytes, set, binding, location, elements] = [bytes, set, binding, location, elements].map(u32::from);
        let (space, resource, dim) = (variable.space(), variable.resource(), variable.dim());
        let (ty, flags) = (variable.ty(), variable.flags());
        Self {
            name,
            space,
            resource,
            dim,
            ty,
            flags,
            bytes,
            set,
            binding,
            location,
            elements,
            component,
            index,
            format,
            stream,
        }
    }

    pub(super) fn stored(&self) -> Variable {
        let Self { bytes, set, binding, location, elements, component, index, format, stream, .. } = *self;
        let [bytes, set, binding, location, elements] = [bytes, set, binding, location, elements].map(Into::into);
        let (space, resource, dim) = (self.space as u8, self.resource as u8, self.dim as u8);
        let (ty, flags) = (self.ty.0, self.flags.bits().into());
        Variable {
            space,
            resource,
            dim,
            ty,
            flags,
            bytes,
            set,
            binding,
            location,
            elements,
            component,
            index,
            format,
            stream,
        }
    }
}

impl Ir<'_> {
    /// The stage, name and modes.
    pub fn header(&self) -> Header<'_> {
        let info = self.info();
        Header {
            stage: self.stage(),
            name: self.name(Value::ENTRY),
            modes: info.modes(),
            workgroup_size: info.workgroup_size.map(u16::from),
            output_vertices: info.output_vertices.get(),
            invocations: info.invocations.get(),
        }
    }

    /// All about a variable, or about the variable that an `Element` belongs to.
    pub fn declaration(&self, variable: Value) -> Declaration<'_> {
        Declaration::of(self.variable(variable), self.name(variable))
    }

    /// Every variable, with its declaration.
    pub fn declarations(&self) -> impl Iterator<Item = (Value, Declaration<'_>)> {
        self.variables().map(|(value, _)| (value, self.declaration(value)))
    }

    /// Every part of a variable's [layout](Ir::layout), each before its children.
    pub fn layout_parts(&self, variable: Value) -> impl Iterator<Item = Layout<'_>> {
        core::iter::successors(self.layout(variable), Layout::following)
    }

    /// The value with this [id](Value::id), if there are so many records.
    pub fn value(&self, id: u32) -> Option<Value> {
        ((id as usize) < self.record_count()).then_some(Value::new(id as u16))
    }
}
