//! Images, samplers and their kin, and OpenGL's atomic counters and loose uniforms.

use super::layout::{LayoutWriter, Placement};
use super::{Text, WRONG_SPACE, add_variable, variable_for};
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{COUNTER_SET, LayoutKind, Node, Resource, Space, Type, Value, Variable, VariableFlags};
use crate::lower::places::{Rule, owned_bytes};
use crate::lower::types::{Class, Name, Qualifiers, TypeFlags};
use crate::lower::{Lower, Pointer, TypeId};

/// A ray query or an array of them, which a function may declare.
pub(crate) fn declare_ray_query(lower: &mut Lower, ty: TypeId) -> Result<Pointer> {
    declare(lower, ty, Space::RayQuery, &Qualifiers::default(), Text::default())
}

/// An atomic counter or an array of them.
pub(super) fn declare_counter(lower: &mut Lower, ty: TypeId, qualifiers: &Qualifiers, name: Text) -> Result<Pointer> {
    let arrays = lower.types.arrays(ty);
    if arrays.innermost.shape != Type::I32 {
        return Err(WRONG_SPACE);
    }
    let mut variable =
        Variable { ty: Type::I32.to_byte(), bytes: Type::I32.bytes().into(), ..variable_for(Space::Global, arrays) };
    let (flags, location) = (VariableFlags::COUNTER, qualifiers.offset);
    let qualifiers =
        Qualifiers { flags, set: COUNTER_SET, binding: qualifiers.binding, location, ..Qualifiers::default() };
    let variable = add_variable(lower.builder().ir, &mut variable, &qualifiers, name, Value::NONE)?;
    Ok(Pointer { variable, element_levels: arrays.levels, ..Pointer::new(ty, Rule::Natural, Space::Global) })
}

/// An image, a sampler, an acceleration structure or a ray query, or an array of them.
pub(super) fn declare(
    lower: &mut Lower,
    ty: TypeId,
    space: Space,
    qualifiers: &Qualifiers,
    name: Text,
) -> Result<Pointer> {
    let arrays = lower.types.arrays(ty);
    let (info, mut variable) = (&lower.types[arrays.innermost], variable_for(space, arrays));
    let image = lower.types.image_type(info);
    if let Some(image) = image {
        let mut flags = variable.flags();
        flags.set(VariableFlags::SIGNED, lower.types[info.element].flags.contains(TypeFlags::SIGNED));
        flags.set(VariableFlags::DEPTH, image.is_depth);
        flags.set(VariableFlags::ARRAYED, image.is_arrayed);
        flags.set(VariableFlags::MULTISAMPLED, image.is_multisampled);
        (variable.flags, variable.ty) = (flags.bits().into(), info.element.shape.with_lanes(4).to_byte());
        (variable.dim, variable.format) = (image.dim as u8, image.format);
    }
    variable.resource = match info.class {
        Class::SampledImage => Resource::SampledTexture,
        Class::Image if image.is_some_and(|image| image.is_storage) => Resource::StorageImage,
        Class::Image => Resource::Texture,
        Class::Sampler => Resource::Sampler,
        Class::AccelerationStructure => Resource::AccelerationStructure,
        _ if space == Space::RayQuery => Resource::Data,
        _ => return Err(Error::unsupported("a uniform struct that holds images or samplers")),
    } as u8;
    let variable = add_variable(lower.builder().ir, &mut variable, qualifiers, name, Value::NONE)?;
    Ok(Pointer { variable, element_levels: arrays.levels, ..Pointer::new(ty, Rule::Explicit, space) })
}

#[derive(Clone, Copy, Default)]
struct LooseUniform {
    ty: TypeId,
    offset: u32,
    name: Name,
}

/// The block whose members the loose uniforms become. Each starts a new 16 bytes, and so does each vector inside it.
pub(super) struct DefaultBlock<'s> {
    variable: Value,
    bytes: u32,
    members: List<'s, LooseUniform>,
}

impl<'s> DefaultBlock<'s> {
    #[inline]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { variable: Value::NONE, bytes: 0, members: scratch.list(0)? })
    }

    fn pointer_to(&self, member: LooseUniform) -> Pointer {
        let start = Pointer::new(member.ty, Rule::Locations, Space::Uniform);
        Pointer { variable: self.variable, offset: member.offset, ..start }
    }

    pub(super) fn add(&mut self, lower: &mut Lower, ty: TypeId, name: Name) -> Result<Pointer> {
        if !self.variable.is_some() {
            let blank = Variable::new(Space::Uniform, 0);
            self.variable = lower.builder().ir.declare_variable(&blank, Value::NONE, Value::NONE)?;
        }
        let member = LooseUniform { ty, offset: self.bytes, name };
        self.bytes = owned_bytes(self.bytes.saturating_add(lower.types.located_bytes(ty)))?;
        self.members.push(member).map(|()| self.pointer_to(member))
    }

    /// Gives the block its layout, and the binding after the last uniform block's in set 0.
    pub(super) fn finish(&self, lower: &mut Lower, layouts: &mut LayoutWriter) -> Result<()> {
        let (variable, count) = (self.variable, self.members.len() as u32);
        if count == 0 {
            return Ok(());
        }
        let root = Node { kind: LayoutKind::Struct as u8, count: count.into(), ..Node::default() };
        layouts.add_node(root, Name::default())?;
        for &member in self.members.iter().rev() {
            let placement = Placement { offset: member.offset, ..Placement::named(member.name) };
            layouts.add(lower, &self.pointer_to(member), placement)?;
        }
        let ir = &mut *lower.builder().ir;
        let layout = layouts.declare(ir, [])?;
        let blocks = ir
            .variables()
            .filter(|&(other, block)| other != variable && block.space() == Space::Uniform && block.set == 0);
        let binding = blocks.map(|(_, block)| block.binding.get().saturating_add(1)).max().unwrap_or(0);
        let flags = VariableFlags::DEFAULT_BLOCK.bits().into();
        ir.describe(
            variable,
            &Variable { binding: binding.into(), flags, ..Variable::new(Space::Uniform, self.bytes) },
        );
        // A record's operands come before it.
        ir[variable].set_layout(layout);
        ir.move_range(layout, layout, variable);
        Ok(())
    }
}
