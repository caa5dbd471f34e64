//! Samplers whose coordinates count texels. The chip has that choice in the fetch, and not in the sampler.

use super::Context;
use super::handle::Handle;
use crate::error::{Error, Result};
use crate::ir::{Dim, Op, Value, Variable, VariableFlags, texture};
use crate::r600::isa::AluOp;
use crate::r600::mir::Src;
use crate::r600::{DriverValueKind, HAS_INTEROP};

fn is_plain(image: &Variable) -> bool {
    matches!(image.dim(), Dim::D1 | Dim::D2 | Dim::Rect) && !image.is(VariableFlags::ARRAYED)
}

/// Whether the key says that the sampler in `slot` counts texels.
#[inline]
pub(super) fn is_in_key(cx: &Context, image: &Variable, slot: u8) -> Result<bool> {
    match HAS_INTEROP && cx.target.key.unnormalised_samplers.unbounded_shr(slot.into()) & 1 != 0 {
        true if !is_plain(image) => {
            Err(Error::invalid("a sampler that counts texels is used on a cube, an array or a 3-D texture"))
        }
        is_set => Ok(is_set),
    }
}

/// Whether the key says so of some elements of an array, but not of all. One fetch cannot then serve them all.
pub(super) fn differs_within(cx: &Context, samplers: &Handle) -> bool {
    let all = !u32::MAX.unbounded_shl(samplers.binding.count.into());
    let set = cx.target.key.unnormalised_samplers.unbounded_shr(samplers.binding.sampler.into()) & all;
    set != 0 && set != all
}

/// What is not zero if the driver says that the sampler of a look-up counts texels. It is `Src::NONE` for a look-up in
/// which Vulkan forbids that.
#[cold]
pub(super) fn ask(cx: &mut Context, value: Value, image: &Variable, samplers: &Handle) -> Result<Src> {
    let has = |place| cx.ir.operand(value, place).is_some();
    let is_explicit = matches!(cx.ir[value].op(), Op::SampleLod | Op::SampleGrad);
    if !is_explicit || !is_plain(image) || image.dim() == Dim::Rect || has(texture::REFERENCE) || has(texture::OFFSET) {
        return Ok(Src::NONE);
    }
    let ([mask], element) =
        (cx.resources.driver_value(DriverValueKind::UnnormalisedSamplers, 0)?, samplers.element(cx));
    let first = u32::from(samplers.binding.sampler);
    let bit = match cx.mir.constant(element) {
        Some(element) => cx.mir.int(1u32.unbounded_shl(first + element)),
        None => {
            let first = cx.mir.int(1u32.unbounded_shl(first));
            cx.mir.int2(AluOp::LshlInt, first, element)
        }
    };
    Ok(cx.mir.int2(AluOp::AndInt, mask, bit))
}
