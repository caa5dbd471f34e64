//! A pixel shader's exports: the colours, with no gaps, and then depth, stencil reference and sample mask in one.

use spirv::BuiltIn;

use super::registers::Exported;
use crate::arena::List;
use crate::error::{Error, Result};
use crate::ir::{Ir, Modes, Space, Value, Variable, VariableFlags};
use crate::r600::isa::{export_base, export_type};
use crate::r600::layout::{holds_integers, unsupported_built_in};
use crate::r600::mir::{Channel, Src, Vec4, present};
use crate::r600::select::{Context, Flow};
use crate::r600::stages::exports::{Exports, Output, Stored, Target};
use crate::r600::stages::inputs::require_inside_built_in;
use crate::r600::{self, Varying};

const COLOUR_TARGETS: u8 = 8;
const TOO_MANY: Error = Error::limit(COLOUR_TARGETS as u32, "colour targets");
const DEPTH: Target = Target::new(export_type::PIXEL, export_base::DEPTH as u8);

const fn colour(target: u8) -> Target {
    Target::new(export_type::PIXEL, target)
}

/// How many colour targets the driver binds. Unless the key says that there is none, there is one.
pub(super) fn colour_targets(ir: &Ir, target: &r600::Target) -> u8 {
    let outputs = ir.variables().filter(|(_, variable)| variable.space() == Space::Output);
    let colours = outputs.filter(|(_, output)| !output.is(VariableFlags::BUILT_IN));
    let declared = colours.map(|(_, output)| output.locations().end.saturating_add(output.index.into())).max();
    target.key.exported_colours().unwrap_or(declared.unwrap_or(0).clamp(1, u8::MAX.into()) as u8)
}

pub(super) fn store(cx: &Context, exports: &mut Exports, store: Value, data: Vec4, is_nested: bool) -> Result<()> {
    let stored = Stored::by(cx.ir, store, data, is_nested)?;
    let variable = stored.variable;
    if let Some((row, dword)) = stored.as_row().filter(|_| !variable.is(VariableFlags::BUILT_IN))
        && let Some((target, _)) = place_of(cx, variable, dword)?
    {
        return exports.set_row(target, row, holds_integers(variable));
    }
    for (operand, dword) in stored.dwords() {
        if let Some((target, channel)) = place_of(cx, variable, dword)? {
            exports.set(target, channel, operand, holds_integers(variable))?;
        }
    }
    Ok(())
}

/// Where one dword of an output goes, if anything takes it.
fn place_of(cx: &Context, output: &Variable, dword: u32) -> Result<Option<(Target, Channel)>> {
    let (number, key) = (output.location.get(), &cx.target.key);
    if !output.is(VariableFlags::BUILT_IN) {
        let target = number.saturating_add(dword / 4 + u32::from(output.index));
        let target = u8::try_from(target).ok().filter(|&target| target < COLOUR_TARGETS).ok_or(TOO_MANY)?;
        // A second source without dual-source blending, or a second target with it.
        let is_for_other_blending =
            if key.dual_source { number != 0 } else { output.index != 0 && key.colour_targets.is_some() };
        // The alpha test and alpha-to-coverage read the first alpha, even with no target.
        let is_first_alpha = target == 0 && Channel::of_dword(dword) == Channel::W;
        let is_taken =
            !is_for_other_blending && key.exported_colours().is_none_or(|count| target < count || is_first_alpha);
        return Ok(is_taken.then_some((colour(target), Channel::of_dword(dword))));
    }
    require_inside_built_in(number, dword)?;
    // Early tests have already used the depth and the stencil reference. The mask still holds colours back.
    let tests_late = !cx.ir.info().modes().contains(Modes::EARLY_FRAGMENT_TESTS);
    match output.built_in() {
        Some(BuiltIn::FragDepth) => Ok(tests_late.then_some((DEPTH, Channel::X))),
        Some(BuiltIn::FragStencilRefEXT) => Ok(tests_late.then_some((DEPTH, Channel::Y))),
        Some(BuiltIn::SampleMask) => Ok(Some((DEPTH, Channel::Z))),
        _ => Err(unsupported_built_in(number)),
    }
}

/// Adds the exports, after the last kill, and tells `varyings` of the colours.
pub(super) fn export(
    cx: &mut Context,
    exports: &mut Exports,
    flow: &mut Flow,
    varyings: &mut List<Varying>,
) -> Result<Exported> {
    // The chip hangs with no pixel export, or with a gap in the colours. Mesa exports a colour even beside a depth.
    let written = exports.list.iter().rfind(|output| output.target != DEPTH).map(|last| last.target.index + 1);
    let colours = cx.target.key.exported_colours().or(written).unwrap_or(0).max(1);
    if colours > COLOUR_TARGETS {
        return Err(TOO_MANY);
    }
    for target in 0..colours {
        let output = exports.require(colour(target))?;
        if cx.target.key.alpha_to_one && !output.is_integer && present(output.channels) != 0 {
            output.channels[Channel::W] = Src::ONE;
        }
    }
    exports.collect(cx);
    if cx.ir.info().modes().contains(Modes::COLOUR_TO_ALL_TARGETS) && !cx.target.key.dual_source {
        let first = *exports.require(colour(0))?;
        for target in (1..colours).map(colour) {
            *exports.require(target)? = Output { target, ..first };
        }
    }
    flow.issue_discard(cx);
    let mut exported = Exported { colours, ..Exported::default() };
    exports.add(cx, &mut |output, _| {
        if output.target == DEPTH {
            [exported.depth, exported.stencil, exported.sample_mask, _] =
                Channel::ALL.map(|channel| output.has(channel));
        } else if present(output.channels) != 0 {
            varyings.push(output.varying(output.target.index, 0))?;
        }
        Ok(output.target.index)
    })?;
    Ok(exported)
}
