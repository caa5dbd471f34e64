//! Declares what a shader shares with the world: inputs, outputs, blocks, resources and shared memory.
//!
//! Each call takes a type and the source's qualifiers, adds one or more `Variable` records with their names and layouts,
//! and gives a pointer to the whole.

mod layout;
mod members;
mod resources;
mod varyings;

use zerocopy::transmute;

use super::places::{Rule, owned_bytes};
use super::types::{Arrays, Class, Given, Name, Qualifiers, TypeFlags, in_memory};
use super::{Lower, Pointer, TypeId, Types};
use crate::arena::Scratch;
use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Ir, Modes, Op, Record, Space, SpecConstant, Type, Value, Variable, VariableFlags};
use crate::target_info::TargetInfo;
use layout::{LayoutWriter, Placement};
pub(crate) use resources::declare_ray_query;

/// The front end's names. Most are never needed, so they stay in the source until they are.
pub(crate) trait Names {
    /// It may be empty.
    fn text(&self, name: Name) -> Text<'_>;
}

/// A name's bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text<'t> {
    /// It starts with them. If more of the source follows, a short name is copied as one block of a fixed size.
    pub source: &'t [u8],
    pub length: usize,
}

impl<'t> Text<'t> {
    fn bytes(self) -> &'t [u8] {
        self.source.get(..self.length).unwrap_or_default()
    }

    /// The first `N` bytes of the source, if they hold it all.
    #[cfg_attr(not(small), inline(always))]
    fn block<const N: usize>(self) -> Option<&'t [u8; N]> {
        self.source.first_chunk().filter(|_| self.length <= N && !cfg!(small))
    }
}

/// What the IR is to say or do beyond what any back end needs.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    /// How the members of a split input or output were joined.
    pub joins_members: bool,
    /// The layouts of built-in arrays.
    pub describes_built_ins: bool,
    /// A vertex, evaluation or fragment shader's plain outputs are stored once, at the end.
    pub stores_outputs_last: bool,
}

impl Extras {
    /// A front end that `is_tracing` a value back to its source must make each store where the source has it.
    pub(crate) fn of(target: &TargetInfo, is_tracing: bool) -> Extras {
        Extras {
            joins_members: target.keeps_source_details,
            describes_built_ins: target.describes_built_ins,
            stores_outputs_last: target.is_straightened_early && !is_tracing,
        }
    }
}

pub(crate) struct Interface<'s> {
    extras: Extras,
    layouts: LayoutWriter<'s>,
    default_block: resources::DefaultBlock<'s>,
}

const WRONG_SPACE: Error = Error::invalid("a variable's type does not suit its storage class");

impl<'s> Interface<'s> {
    #[inline]
    pub(crate) fn new(names: &'s dyn Names, extras: Extras, scratch: Scratch<'s>) -> Result<Self> {
        let default_block = resources::DefaultBlock::new(scratch)?;
        Ok(Self { extras, layouts: LayoutWriter::new(names, scratch)?, default_block })
    }

    /// A variable in any space but the private one. As in OpenGL, data in the opaque space is a loose uniform.
    ///
    /// The members of a block have explicit offsets and strides. All else is laid out here.
    #[inline]
    pub(crate) fn declare(
        &mut self,
        lower: &mut Lower,
        ty: TypeId,
        space: Space,
        qualifiers: &Qualifiers,
    ) -> Result<Pointer> {
        match space {
            Space::Input | Space::Output => self.declare_varying(lower, ty, space, qualifiers),
            Space::Opaque if lower.types[ty].is_data() => self.default_block.add(lower, ty, qualifiers.name),
            Space::Opaque => resources::declare(lower, ty, space, qualifiers, self.layouts.text(qualifiers.name)),
            Space::Uniform | Space::Global | Space::PushConstant | Space::ShaderRecord => {
                self.declare_block(lower, ty, space, *qualifiers)
            }
            _ => {
                let mut pointer = Pointer::new(ty, Rule::Natural, space);
                self.declare_data(lower, &mut pointer, Variable::new(space, 0), qualifiers).map(|()| pointer)
            }
        }
    }

    /// An atomic counter or an array of them.
    #[cold]
    pub(crate) fn declare_counter(&self, lower: &mut Lower, ty: TypeId, qualifiers: &Qualifiers) -> Result<Pointer> {
        resources::declare_counter(lower, ty, qualifiers, self.layouts.text(qualifiers.name))
    }

    /// As `declare`, for the usual input or output, a vector of 32-bit scalars that is not captured. Nothing for any other.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn declare_plainly(
        &self,
        lower: &mut Lower,
        ty: TypeId,
        space: Space,
        qualifiers: &Qualifiers,
    ) -> Result<Option<Pointer>> {
        let is_built_in = qualifiers.flags.contains(VariableFlags::BUILT_IN);
        let is_plain = matches!(space, Space::Input | Space::Output)
            && ty.shape.bits() == 32
            && !qualifiers.given.contains(Given::OFFSET)
            && !(is_built_in && varyings::is_special_built_in(qualifiers.location));
        if !is_plain {
            return Ok(None);
        }
        let variable = self.add_vector(lower, ty, space, qualifiers)?;
        let mut pointer = Pointer { variable, ..varyings::located(ty, space, qualifiers) };
        if space == Space::Output && self.extras.stores_outputs_last && lower.builder().ir.stage().stores_outputs_once()
        {
            return lower.keep_output(&pointer).map(|first| Some(Pointer::to_variables(ty, first)));
        }
        pointer.qualify(qualifiers.flags);
        Ok(Some(pointer))
    }

    #[inline(never)]
    fn add_vector(&self, lower: &mut Lower, ty: TypeId, space: Space, qualifiers: &Qualifiers) -> Result<Value> {
        let is_signed = lower.types[ty].flags.contains(TypeFlags::SIGNED);
        let flags = if is_signed { VariableFlags::SIGNED.bits() } else { 0 }.into();
        let mut variable =
            Variable { ty: ty.shape.to_byte(), flags, ..Variable::new(space, 4 * ty.shape.lanes() as u32) };
        let is_built_in = qualifiers.flags.contains(VariableFlags::BUILT_IN);
        let name = if is_built_in { Text::default() } else { self.layouts.text(qualifiers.name) };
        add_variable(lower.builder().ir, &mut variable, qualifiers, name, Value::NONE)
    }

    /// Call it after the last declaration.
    #[inline]
    pub(crate) fn finish(&mut self, lower: &mut Lower) -> Result<()> {
        self.default_block.finish(lower, &mut self.layouts)
    }

    /// A uniform or storage block, or an array of them.
    fn declare_block(
        &mut self,
        lower: &mut Lower,
        ty: TypeId,
        mut space: Space,
        mut qualifiers: Qualifiers,
    ) -> Result<Pointer> {
        let arrays = lower.types.arrays(ty);
        let info = &lower.types[arrays.innermost];
        if info.class != Class::Struct {
            return Err(Error::invalid("a uniform or storage variable is not a block"));
        } else if info.flags.contains(TypeFlags::BUFFER_BLOCK) && space == Space::Uniform {
            space = Space::Global;
        }
        if space == Space::Global {
            let shared = VariableFlags::NON_WRITABLE | VariableFlags::NON_READABLE | VariableFlags::RESTRICT;
            qualifiers.flags |=
                lower.types.members(info).fold(shared, |shared, member| shared & member.qualifiers.flags);
        }
        let mut block = Pointer::new(arrays.innermost, Rule::Explicit, space);
        self.declare_data(lower, &mut block, variable_for(space, arrays), &qualifiers)?;
        Ok(Pointer { ty, element_levels: arrays.levels, ..block })
    }

    /// Declares a variable that holds what `pointer` points to, and makes it point there.
    #[inline(never)]
    fn declare_data(
        &mut self,
        lower: &mut Lower,
        pointer: &mut Pointer,
        mut variable: Variable,
        qualifiers: &Qualifiers,
    ) -> Result<()> {
        let info = &lower.types[pointer.ty];
        let is_owned = pointer.rule != Rule::Explicit;
        if !info.is_data() && (is_owned || info.flags.contains(TypeFlags::OPAQUE) || info.class == Class::Void) {
            return Err(WRONG_SPACE);
        } else if is_owned {
            owned_bytes(info.bytes)?;
            let leaf = first_leaf(&lower.types, pointer.ty);
            variable.ty = in_memory(leaf.shape).to_byte();
            if lower.types[leaf].flags.contains(TypeFlags::SIGNED) {
                variable.flags |= VariableFlags::SIGNED.bits();
            }
        }
        let is_built_in = qualifiers.flags.contains(VariableFlags::BUILT_IN);
        let is_implied = pointer.ty.shape.bits() >= 32 || (is_built_in && !self.extras.describes_built_ins);
        let (bytes, layout) = if is_owned && is_implied {
            (info.bytes, Value::NONE)
        } else {
            let bytes = self.layouts.add(lower, pointer, Placement::named(info.name))?;
            (bytes, self.layouts.declare(lower.builder().ir, [])?)
        };
        variable.bytes = bytes.into();
        let name = if is_built_in { Text::default() } else { self.layouts.text(qualifiers.name) };
        pointer.qualify(qualifiers.flags);
        add_variable(lower.builder().ir, &mut variable, qualifiers, name, layout).map(|added| pointer.variable = added)
    }
}

/// Adds the record, with what the qualifiers say.
#[cfg_attr(not(small), inline(always))]
fn add_variable(
    ir: &mut Ir,
    variable: &mut Variable,
    qualifiers: &Qualifiers,
    name: Text,
    layout: Value,
) -> Result<Value> {
    variable.flags |= qualifiers.flags.bits();
    (variable.set, variable.binding) = (qualifiers.set.into(), qualifiers.binding.into());
    variable.location = qualifiers.location.into();
    (variable.component, variable.index, variable.stream) = (qualifiers.component, qualifiers.index, qualifiers.stream);
    if variable.is(VariableFlags::BUILT_IN) && variable.built_in().is_none() {
        return Err(Error::unsupported("").naming(Detail::Spirv(Enumerant::BuiltIn, qualifiers.location)));
    }
    ir.facts.has_subgroups |= variable.describes_subgroup();
    let name = add_name(ir, name)?;
    ir.declare_variable(variable, name, layout)
}

/// An empty name has no record.
#[cfg_attr(not(small), inline(always))]
pub(crate) fn add_name(ir: &mut Ir, name: Text) -> Result<Value> {
    match name.block::<16>() {
        _ if name.length == 0 => Ok(Value::NONE),
        Some(block) => {
            let padded = u128::from_le_bytes(*block) & u128::MAX >> (8 * (16 - name.length));
            ir.declare_padded(Record::new(Op::Name, Type::VOID, []), &[transmute!(padded.to_le_bytes())], name.length)
        }
        None => ir.declare_name(name.bytes()),
    }
}

/// Declares a specialisation constant that waits for its value. Once one has been `needed` at once, as for the length of
/// an array, all take their defaults instead, and this gives nothing.
#[cold]
pub(crate) fn keep_spec_constant(
    ir: &mut Ir,
    shape: Type,
    constant: &SpecConstant,
    name: Text,
    needed: Option<u32>,
) -> Result<Option<Value>> {
    if needed.is_some() {
        ir.info_mut().modes |= Modes::UNSETTLED_CONSTANTS.bits();
    }
    // The one that was needed stays declared, for the writer to name.
    if needed.is_some_and(|needed| needed != constant.id.get()) {
        return Ok(None);
    }
    let name = add_name(ir, name)?;
    ir.declare_spec_constant(shape, constant, name).map(|value| needed.is_none().then_some(value))
}

/// A variable that is an array of resources or of vertices, if there are any `arrays`.
fn variable_for(space: Space, arrays: Arrays) -> Variable {
    let variable = Variable::new(space, 0);
    if arrays.levels == 0 {
        return variable;
    }
    Variable { flags: VariableFlags::ELEMENTS.bits().into(), elements: arrays.count.into(), ..variable }
}

fn first_leaf(types: &Types, mut ty: TypeId) -> TypeId {
    while !ty.is_vector() {
        ty = match &types[ty] {
            info if info.class != Class::Struct => info.element,
            info => match types.member(info, 0) {
                Ok(member) => member.ty,
                Err(_) => break,
            },
        };
    }
    ty
}
