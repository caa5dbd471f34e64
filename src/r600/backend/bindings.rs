//! Gives each block, texture and sampler its hardware slots.

use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Ir, Resource, Space, Value, Variable, VariableFlags};
use crate::r600::{Binding, BindingKind, Target};

fn kind_of(variable: &Variable) -> Option<BindingKind> {
    match (variable.space(), variable.resource()) {
        (Space::Uniform, _) => Some(BindingKind::UniformBlock),
        (Space::PushConstant, _) => Some(BindingKind::PushConstants),
        (Space::Opaque, Resource::Texture) => Some(BindingKind::Texture),
        (Space::Opaque, Resource::Sampler) => Some(BindingKind::Sampler),
        (Space::Opaque, Resource::SampledTexture) => Some(BindingKind::SampledTexture),
        _ => None,
    }
}

fn order(binding: &Binding) -> (bool, u32, u32) {
    (binding.kind == BindingKind::PushConstants, binding.set, binding.binding)
}

/// More than any chip has slots for. It bounds the sorting.
const MAX_BINDINGS: usize = 256;

/// Numbers the declared variables in the order of (set, binding), with the push constants last.
/// A slot past the last is refused only if the code uses it; see [`require_slots`].
pub(super) fn assign<'s>(ir: &Ir, target: &Target, scratch: Scratch<'s>) -> Result<List<'s, Binding>> {
    let mut bindings = scratch.list::<Binding>(3)?;
    for (value, variable) in ir.variables() {
        let Some(kind) = kind_of(variable) else { continue };
        if bindings.len() == MAX_BINDINGS {
            return Err(Error::limit(MAX_BINDINGS as u32, "blocks, textures and samplers"));
        }
        let elements = if variable.is(VariableFlags::ELEMENTS) { variable.elements.get() } else { 1 };
        let (set, binding, count) = (variable.set.get(), variable.binding.get(), elements.min(u8::MAX.into()) as u8);
        let new = Binding { set, binding, kind, count, variable: value, ..Binding::default() };
        let mut at = bindings.len();
        bindings.push(new)?;
        while at > 0 && order(&bindings[at - 1]) > order(&new) {
            bindings[at] = bindings[at - 1];
            at -= 1;
        }
        bindings[at] = new;
    }
    let conventions = target.abi.conventions();
    let (mut banks, mut textures, mut samplers) = (0u8, 0u8, 0u8);
    for binding in bindings.iter_mut() {
        let count = binding.count;
        let take = |taken: &mut u8| core::mem::replace(taken, taken.saturating_add(count));
        if matches!(binding.kind, BindingKind::UniformBlock | BindingKind::PushConstants) {
            binding.bank = take(&mut banks);
            binding.resource = conventions.first_block_resource.saturating_add(binding.bank);
        }
        if matches!(binding.kind, BindingKind::Texture | BindingKind::SampledTexture) {
            binding.resource = conventions.first_texture_resource.saturating_add(take(&mut textures));
        }
        if matches!(binding.kind, BindingKind::Sampler | BindingKind::SampledTexture) {
            binding.sampler = take(&mut samplers);
        }
    }
    Ok(bindings)
}

/// Finds the binding of a variable that the code uses, and makes sure that the chip has its slots.
pub(super) fn require_slots(bindings: &mut [Binding], variable: Value, target: &Target) -> Result<Binding> {
    let found = bindings.iter_mut().find(|binding| binding.variable == variable);
    let binding = found.ok_or(Error::unsupported("this kind of resource"))?;
    if !binding.is_used {
        let conventions = target.abi.conventions();
        let require = |first: u8, most: u8, things| match first.checked_add(binding.count) {
            _ if binding.count == 0 => Err(Error::unsupported("an array of resources with no fixed length")),
            Some(end) if end <= most => Ok(()),
            _ => Err(Error::limit(most.into(), things)),
        };
        if matches!(binding.kind, BindingKind::UniformBlock | BindingKind::PushConstants) {
            require(binding.bank, conventions.banks, "uniform blocks")?;
        }
        if matches!(binding.kind, BindingKind::Texture | BindingKind::SampledTexture) {
            require(
                binding.resource.wrapping_sub(conventions.first_texture_resource),
                conventions.textures,
                "textures",
            )?;
        }
        if matches!(binding.kind, BindingKind::Sampler | BindingKind::SampledTexture) {
            require(binding.sampler, conventions.samplers, "samplers")?;
        }
        binding.is_used = true;
    }
    Ok(*binding)
}
