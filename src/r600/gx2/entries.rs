//! The entries of a shader's tables, by which a program finds its blocks, uniforms, samplers and attributes.

use core::fmt;

use super::members::{self, Name};
use crate::bounded::copy_items;
use crate::error::{Detail, Error, Place, Result};
use crate::ir::{Dim, Ir, LOCATION_BYTES, Layout, LayoutKind, Space, Type, Value, Variable, VariableFlags};
use crate::r600::{Binding, BindingKind, Program};

/// What glslang calls the block that gathers loose uniforms.
pub(crate) const DEFAULT_BLOCK: &[u8] = b"gl_DefaultUniformBlock";
const WORD_BYTES: u32 = 4;
const NO_BLOCK: u32 = u32::MAX;

/// The tables, in the order in which the structures point to them. Only a vertex shader has the last.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Table {
    Blocks,
    Uniforms,
    InitialValues,
    Loops,
    Samplers,
    Attributes,
}

impl Table {
    pub const ALL: [Table; 6] =
        [Self::Blocks, Self::Uniforms, Self::InitialValues, Self::Loops, Self::Samplers, Self::Attributes];

    /// Whether each entry starts with a pointer to its name.
    pub fn has_names(self) -> bool {
        !matches!(self, Self::InitialValues | Self::Loops)
    }

    /// The words of an entry, without its name.
    pub fn words(self) -> usize {
        match self {
            Self::Blocks | Self::Loops | Self::Samplers => 2,
            Self::Attributes => 3,
            Self::Uniforms => 4,
            Self::InitialValues => 5,
        }
    }
}

/// A `GX2ShaderVarType`. It prints as GLSL's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariableType(pub u32);

impl VariableType {
    /// By number.
    const NAMES: &str = "void bool int uint float double dvec2 dvec3 dvec4 vec2 vec3 vec4 bvec2 bvec3 bvec4 \
        ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 mat2 mat2x3 mat2x4 mat3x2 mat3 mat3x4 mat4x2 mat4x3 mat4 \
        dmat2 dmat2x3 dmat2x4 dmat3x2 dmat3 dmat3x4 dmat4x2 dmat4x3 dmat4";

    /// A type that GX2 has no number for is void.
    fn new(column: Type, columns: u32, is_signed: bool) -> Self {
        let (scalar, pair, two_by_two) = match column.scalar() {
            Type::F32 => (4, 9, 21),
            Type::F64 => (5, 6, 30),
            Type::I32 if is_signed => (2, 15, 0),
            Type::I32 => (3, 18, 0),
            _ => return Self(0),
        };
        Self(match (columns, column.lanes() as u32) {
            (1, 1) => scalar,
            (1, rows @ 2..=4) => pair + rows - 2,
            (2..=4, rows @ 2..=4) => two_by_two + 3 * (columns - 2) + rows - 2,
            _ => 0,
        })
    }

    fn of(part: Layout) -> Self {
        Self::new(part.ty(), if part.kind() == LayoutKind::Matrix { part.count() } else { 1 }, part.is_signed())
    }
}

impl fmt::Display for VariableType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::NAMES.split(' ').nth(self.0 as usize) {
            Some(name) => f.write_str(name),
            None => write!(f, "type #{}", self.0),
        }
    }
}

/// An entry of a table, without its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// A uniform block.
    #[non_exhaustive]
    Block {
        /// The bank that it is bound to.
        location: u32,
        /// To the end of its last member.
        bytes: u32,
    },
    /// A member of a block, or a uniform in the registers.
    #[non_exhaustive]
    Uniform {
        /// Its type, or that of its elements.
        ty: VariableType,
        /// 1, or the length of the array.
        count: u32,
        /// In 32-bit words.
        offset: u32,
        /// Its block's place in the table of blocks.
        block: Option<u32>,
    },
    /// A vec4 of the loose uniforms, as their initialisers leave it. GX2 never applies it: the program does.
    #[non_exhaustive]
    InitialValue {
        /// The bits of its components.
        words: [u32; 4],
        /// In 32-bit words, as a uniform's is.
        offset: u32,
    },
    /// A loop constant, which GX2 writes when the shader is bound.
    #[non_exhaustive]
    Loop {
        /// Which of them.
        offset: u32,
        /// SQ_LOOP_CONST.
        value: u32,
    },
    /// A texture and its sampler.
    #[non_exhaustive]
    Sampler {
        /// A `GX2SamplerVarType`.
        ty: u32,
        /// The unit that it is bound to.
        location: u32,
    },
    /// A vertex attribute.
    #[non_exhaustive]
    Attribute {
        /// Its type, or that of its elements.
        ty: VariableType,
        /// 0, or the length of the array.
        count: u32,
        /// What a `GX2AttribStream` names it by.
        location: u32,
    },
}

impl Entry {
    pub(super) fn encode(self) -> (Table, [u32; 5]) {
        match self {
            Self::Block { location, bytes } => (Table::Blocks, [location, bytes, 0, 0, 0]),
            Self::Uniform { ty, count, offset, block } => {
                (Table::Uniforms, [ty.0, count, offset, block.unwrap_or(NO_BLOCK), 0])
            }
            Self::InitialValue { words: [x, y, z, w], offset } => (Table::InitialValues, [x, y, z, w, offset]),
            Self::Loop { offset, value } => (Table::Loops, [offset, value, 0, 0, 0]),
            Self::Sampler { ty, location } => (Table::Samplers, [ty, location, 0, 0, 0]),
            Self::Attribute { ty, count, location } => (Table::Attributes, [ty.0, count, location, 0, 0]),
        }
    }

    pub(super) fn decode(table: Table, [a, b, c, d, e]: [u32; 5]) -> Self {
        match table {
            Table::Blocks => Self::Block { location: a, bytes: b },
            Table::Uniforms => {
                Self::Uniform { ty: VariableType(a), count: b, offset: c, block: Some(d).filter(|&d| d != NO_BLOCK) }
            }
            Table::InitialValues => Self::InitialValue { words: [a, b, c, d], offset: e },
            Table::Loops => Self::Loop { offset: a, value: b },
            Table::Samplers => Self::Sampler { ty: a, location: b },
            Table::Attributes => Self::Attribute { ty: VariableType(a), count: b, location: c },
        }
    }
}

pub(super) type Visit<'v> = &'v mut dyn FnMut(&Name, Entry) -> Result<()>;

/// Visits the entries for all that the code uses.
pub(super) fn for_each(program: &Program, ir: &Ir, visit: Visit) -> Result<()> {
    let mut blocks = 0;
    for binding in program.bindings.iter().filter(|binding| binding.is_used) {
        let refuse =
            |feature| Err(Error::unsupported(feature).naming(Detail::Number(binding.binding)).at(place(binding)));
        match binding.kind {
            BindingKind::UniformBlock | BindingKind::PushConstants => {
                let first = (!program.registers.constant_file).then_some(blocks);
                block(binding, ir, first, visit).map_err(|error| error.at(place(binding)))?;
                blocks += u32::from(binding.count);
            }
            BindingKind::SampledTexture if binding.resource != binding.sampler => {
                return refuse("under GX2, a texture whose sampler has another unit at binding");
            }
            BindingKind::SampledTexture | BindingKind::Texture | BindingKind::InputAttachment => {
                sampler(binding, binding.resource, ir, visit)?
            }
            BindingKind::Sampler => sampler(binding, binding.sampler, ir, visit)?,
            // The caller chose their place, so in uniform registers they need no entry.
            BindingKind::DriverValues if program.registers.constant_file => {}
            BindingKind::DriverValues => {
                let bytes = u32::from(binding.offset).saturating_add(binding.bytes);
                visit(&Name::new(b"kiln_DriverValues", None), Entry::Block { location: binding.bank.into(), bytes })?
            }
            _ => return refuse("under GX2, a storage buffer or image at binding"),
        }
    }
    visit(&Name::new(&[], None), Entry::Loop { offset: 0, value: program.registers.loop_const })?;
    if ir.stage() == crate::ir::Stage::Vertex {
        let is_read = |variable: &Variable| {
            variable.space() == Space::Input
                && program.inputs.iter().any(|input| variable.locations().contains(&input.location.into()))
        };
        ir.variables()
            .filter(|(_, variable)| is_read(variable))
            .try_for_each(|(value, _)| attribute(value, ir, visit))?;
    }
    Ok(())
}

fn place(binding: &Binding) -> Place {
    Place::Value(binding.variable.id().into())
}

/// Each element of an array of resources, with the index that its name takes.
fn elements(binding: &Binding, ir: &Ir) -> impl Iterator<Item = (u32, Option<u32>)> + use<> {
    let is_array = ir.variable(binding.variable).is(VariableFlags::ELEMENTS);
    (0..binding.count.into()).map(move |element| (element, is_array.then_some(element)))
}

/// A block goes by the name of its type, and a member by the name that the shader's source uses.
/// `first` is the block's place in the table; uniform registers have none.
fn block(binding: &Binding, ir: &Ir, first: Option<u32>, visit: Visit) -> Result<()> {
    let layout = ir.layout(binding.variable).ok_or(Error::invalid("a uniform block has no layout"))?;
    let is_loose = ir.variable(binding.variable).is(VariableFlags::DEFAULT_BLOCK);
    let is_default = is_loose && layout.name().is_empty();
    // A program writes GLSL's loose uniforms and their initial values a vec4 at a time, so the last needs a whole one too.
    let padded = binding.bytes.next_multiple_of(LOCATION_BYTES);
    let bytes = if cfg!(feature = "glsl") && is_loose && !is_default { padded } else { binding.bytes };
    for (element, index) in elements(binding, ir) {
        let mut start = u32::from(binding.offset);
        if first.is_some() {
            let entry =
                Entry::Block { location: u32::from(binding.bank) + element, bytes: start.saturating_add(bytes) };
            visit(&Name::new(if is_default { DEFAULT_BLOCK } else { layout.name() }, index), entry)?;
        } else {
            start += element * padded;
        }
        let block = first.map(|first| first + element);
        members::for_each(layout, Name::new(ir.name(binding.variable), index), &mut |name, member| {
            let offset = start.saturating_add(member.offset) / WORD_BYTES;
            visit(name, Entry::Uniform { ty: VariableType::of(member.part), count: member.count, offset, block })
        })?;
    }
    if cfg!(feature = "glsl") { initial_values(binding, ir, visit) } else { Ok(()) }
}

/// Zeros are listed too, since uniform registers keep what the last shader's draw left in them.
fn initial_values(binding: &Binding, ir: &Ir, visit: Visit) -> Result<()> {
    let offsets = (u32::from(binding.offset) / WORD_BYTES..).step_by(4);
    for (bytes, offset) in ir.initial_bytes(binding.variable).chunks(LOCATION_BYTES as usize).zip(offsets) {
        let mut row = [[0; 4]; 4];
        copy_items(row.as_flattened_mut(), bytes);
        visit(&Name::new(&[], None), Entry::InitialValue { words: row.map(u32::from_le_bytes), offset })?;
    }
    Ok(())
}

/// The public headers number only these four types, so the others go by their dimensions.
fn sampler(binding: &Binding, first: u8, ir: &Ir, visit: Visit) -> Result<()> {
    let ty = match ir.variable(binding.variable).dim() {
        Dim::D1 | Dim::Buffer if binding.kind != BindingKind::Sampler => 0,
        Dim::D3 => 3,
        Dim::Cube => 4,
        _ => 1,
    };
    elements(binding, ir).try_for_each(|(element, index)| {
        visit(&Name::new(ir.name(binding.variable), index), Entry::Sampler { ty, location: u32::from(first) + element })
    })
}

fn attribute(value: Value, ir: &Ir, visit: Visit) -> Result<()> {
    let variable = ir.variable(value);
    let (mut ty, mut count) = (VariableType::new(variable.ty(), 1, variable.is(VariableFlags::SIGNED)), 0);
    for part in core::iter::successors(ir.layout(value), |part| part.children().next()) {
        match part.kind() {
            LayoutKind::Array => count = part.count().saturating_mul(count.max(1)),
            _ => ty = VariableType::of(part),
        }
    }
    visit(&Name::new(ir.name(value), None), Entry::Attribute { ty, count, location: variable.location.get() })
}
