//! GX2's banks, texture units and samplers. Its programs bind by number, so `layout(binding = N)` in set 0 is slot N.
//!
//! What cannot have its number takes the lowest free slots: a binding in another set or past the last slot, the push
//! constants, and one whose slot the driver has chosen for another or an earlier array covers. A texture with its
//! sampler takes one number for both, since GX2's table has room for only one.

use super::{NO_SLOT, SAMPLERS, chosen};
use crate::ir::{Ir, VariableFlags};
use crate::r600::gx2::DEFAULT_BLOCK;
use crate::r600::{Binding, BindingKind, Target, Uniforms};

/// Who takes slots, in order of precedence.
#[derive(Clone, Copy, PartialEq)]
enum Turn {
    Driver,
    Declared,
    /// The block of loose uniforms, whose binding the author did not write.
    Gathered,
    Rest,
}

/// A bit for each slot of a run. The top one stands for all from there on.
fn run(first: u8, count: u8) -> u32 {
    (first..first.saturating_add(count)).fold(0, |slots, slot| slots | 1 << slot.min(31))
}

/// glslang's block is known by its name, and that of GLSL text, which may have any, by its flag.
fn is_gathered(binding: &Binding, ir: &Ir) -> bool {
    (cfg!(feature = "glsl") && ir.variable(binding.variable).is(VariableFlags::DEFAULT_BLOCK))
        || ir.layout(binding.variable).is_some_and(|layout| layout.name() == DEFAULT_BLOCK)
}

/// Sets the bank of each block, the resource of each texture, and each sampler.
#[inline(never)]
pub(super) fn assign(bindings: &mut [Binding], ir: &Ir, target: &Target) {
    let abi = target.abi.conventions();
    // Banks, textures and samplers. Those that GX2 lacks count as taken.
    let mut taken = [u32::MAX << abi.banks, u32::MAX << abi.textures, u32::MAX << SAMPLERS];
    taken[0] |= run(target.driver_values.bank.unwrap_or(NO_SLOT), 1);
    for turn in [Turn::Driver, Turn::Declared, Turn::Gathered, Turn::Rest] {
        let (mut by_others, mut last) = (taken, (0, 0));
        for binding in &mut *bindings {
            // Variables on one binding share its slot. But glslang gives binding 0 to all that have none.
            if last != (binding.set, binding.binding) || binding.binding == 0 || turn == Turn::Rest {
                (by_others, last) = (taken, (binding.set, binding.binding));
            }
            let (slots, kind, count) = (chosen(target, binding), binding.kind, binding.count);
            let has = [kind.is_block() && target.uniforms == Uniforms::Blocks, kind.is_texture(), kind.has_sampler()];
            let own = (binding.set == 0 && kind != BindingKind::PushConstants).then_some(binding.binding.min(31) as u8);
            let wanted =
                if kind == BindingKind::SampledTexture { slots.resource.or(slots.sampler).or(own) } else { own };
            let is_early = turn == Turn::Declared && is_gathered(binding, ir);
            let fields = [&mut binding.bank, &mut binding.resource, &mut binding.sampler];
            let is_open: [_; 3] =
                core::array::from_fn(|pool| has[pool] && (turn == Turn::Driver || *fields[pool] == NO_SLOT));
            let busy = (0..3).fold(0, |busy, pool| busy | if is_open[pool] { by_others[pool] } else { 0 });
            let is_free = |&first: &u8| first < SAMPLERS && run(first, count) & busy == 0;
            let found = match turn {
                Turn::Rest => (0..SAMPLERS).find(is_free),
                _ => wanted.filter(|first| !is_early && is_free(first)),
            };
            for (pool, given) in [slots.bank, slots.resource, slots.sampler].into_iter().enumerate() {
                if is_open[pool] {
                    *fields[pool] = if turn == Turn::Driver { given } else { found }.unwrap_or(NO_SLOT);
                    taken[pool] |= run(*fields[pool], count);
                } else if turn == Turn::Driver && pool == 1 && kind.has_resource() {
                    taken[pool] |= run(given.unwrap_or(NO_SLOT), count);
                }
            }
        }
    }
}
