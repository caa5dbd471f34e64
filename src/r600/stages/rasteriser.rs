//! The exports of the VS stage, whichever shader runs in it.
//!
//! There are up to four positions, in this order and with no gaps: the position itself; point size, edge flag, layer and viewport;
//! and two of clip and cull distances. Then come the parameters, by rising location.
//!
//! | State register | Says |
//! | --- | --- |
//! | SPI_VS_OUT_CONFIG, SPI_VS_OUT_ID | how many parameters there are, and the semantic id of each |
//! | PA_CL_VS_OUT_CNTL | which positions are exported, and what is in them |

use spirv::BuiltIn;

use super::exports::{Exports, Output, Stored, Target};
use super::inputs::require_inside_built_in;
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Ir, Op, Variable, VariableFlags};
use crate::r600::isa::{AluOp, export_base, export_type};
use crate::r600::layout::{CLIP_AND_CULL_DISTANCES, Cell, TOO_MANY_DISTANCES, holds_integers, unsupported_built_in};
use crate::r600::mir::{Channel, Src, Vec4, only, present};
use crate::r600::registers::{MAX_VARYINGS, VertexRegisters, vs_out_cntl, vs_out_config};
use crate::r600::select::Context;
use crate::r600::{self, HAS_INTEROP, Varying, VaryingNumber, numbers};

pub(in crate::r600) const POSITIONS: u8 = 4;
const POSITION: Target = position(0);
/// Point size, edge flag, layer and viewport.
const MISC: Target = position(1);
const DISTANCES: [Target; 2] = [position(2), position(3)];

const fn position(index: u8) -> Target {
    Target::new(export_type::POSITION, index)
}

const fn parameter(location: u8) -> Target {
    Target::new(export_type::PARAMETER, location)
}

/// Which of the clip distances, or of the cull distances, a cell is.
fn distance(cell: Cell, first_row: u8) -> Option<u32> {
    let row = u32::from(cell.row().wrapping_sub(first_row));
    (row < 2).then_some(4 * row + cell.channel().number())
}

/// The position that has a cell, and its channel there. The cull distances follow the last clip distance that is
/// written, so that the enable bits tell where each is.
pub(in crate::r600) fn position_of(cell: Cell, clip_distances: u32) -> Option<(u8, Channel)> {
    const VIEWPORT: u8 = Varying::LAYER_AND_VIEWPORT + 1;
    match cell.row() {
        Varying::POSITION => Some((POSITION.index, cell.channel())),
        Varying::POINT_SIZE => Some((MISC.index, Channel::X)),
        Varying::LAYER_AND_VIEWPORT => Some((MISC.index, Channel::Z)),
        VIEWPORT => Some((MISC.index, Channel::W)),
        _ => {
            let cull = distance(cell, Varying::CULL_DISTANCES).map(|element| element + clip_distances);
            let index = distance(cell, Varying::CLIP_DISTANCES).or(cull)?;
            Some((DISTANCES[0].index + index as u8 / 4, Channel::of_dword(index)))
        }
    }
}

pub(in crate::r600) fn is_position(cell: Cell) -> bool {
    position_of(cell, 0).is_some()
}

/// Whether the fragment shader may read it.
pub(in crate::r600) fn is_parameter(cell: Cell, target: &r600::Target) -> bool {
    cell.row() <= Varying::PRIMITIVE_ID && target.components_read(cell.row().into()) >> cell.channel().number() & 1 != 0
}

/// How many clip distances there are, up to the last that `is_written`.
pub(in crate::r600) fn clip_distances(is_written: impl Fn(Cell) -> bool) -> u32 {
    let last = (0..CLIP_AND_CULL_DISTANCES).rfind(|&index| is_written(Cell::new(Varying::CLIP_DISTANCES, index)));
    last.map_or(0, |last| last + 1)
}

pub(super) struct Rasteriser<'s> {
    exports: Exports<'s>,
    /// How many clip distances come before the cull distances, once that is known.
    pub clip_distances: Option<u32>,
    pub registers: VertexRegisters,
    pub outputs: List<'s, Varying>,
}

impl<'s> Rasteriser<'s> {
    #[inline]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        let (exports, outputs) = (Exports::new(4, scratch)?, scratch.list(4)?);
        Ok(Self { exports, clip_distances: None, registers: VertexRegisters::default(), outputs })
    }

    pub(super) fn store(&mut self, cx: &Context, stored: &Stored) -> Result<()> {
        let (variable, is_integer) = (stored.variable, holds_integers(stored.variable));
        if let Some((row, dword)) = stored.as_row() {
            if variable.is_built_in(BuiltIn::Position) && dword == 0 {
                return self.exports.set_row(POSITION, row, is_integer);
            } else if !variable.is(VariableFlags::BUILT_IN) && cx.target.fragment_inputs.is_none() {
                return self.exports.set_row(parameter(location_of(variable, dword)?), row, is_integer);
            }
        }
        for (operand, dword) in stored.dwords() {
            let cell = cell_of(variable, dword)?;
            if variable.is(VariableFlags::BUILT_IN) {
                if distance(cell, Varying::CULL_DISTANCES).is_some() && self.clip_distances.is_none() {
                    self.clip_distances = Some(stored_clip_distances(cx.ir));
                }
                self.set_position(cell, operand, is_integer)?;
            }
            self.set_parameter(cx.target, cell, operand, is_integer)?;
        }
        Ok(())
    }

    /// If the cell is in a position.
    pub(super) fn set_position(&mut self, cell: Cell, operand: Src, is_integer: bool) -> Result<()> {
        let Some((index, channel)) = position_of(cell, self.clip_distances.unwrap_or(0)) else { return Ok(()) };
        if index >= POSITIONS {
            return Err(TOO_MANY_DISTANCES);
        } else if let Some(vector) = index.checked_sub(DISTANCES[0].index) {
            let is_cull = cell.row() >= Varying::CULL_DISTANCES;
            let enables = if is_cull { vs_out_cntl::CULL_DIST_ENA } else { vs_out_cntl::CLIP_DIST_ENA };
            self.registers.out_cntl |= enables.put(1 << (4 * u32::from(vector) + channel.number()));
        }
        self.exports.set(position(index), channel, operand, is_integer)
    }

    /// If the fragment shader may read the cell.
    #[inline]
    pub(super) fn set_parameter(
        &mut self,
        target: &r600::Target,
        cell: Cell,
        operand: Src,
        is_integer: bool,
    ) -> Result<()> {
        if is_parameter(cell, target) {
            self.exports.set(parameter(cell.row()), cell.channel(), operand, is_integer)?;
        }
        Ok(())
    }

    /// Stream-out has copied `before` into one register. An export of the same values can read that too.
    pub(super) fn prefer(&mut self, before: Vec4, after: Vec4) {
        let copy_of = |operand: Src| before.iter().zip(after).find(|(old, _)| **old == operand).map(|(_, new)| new);
        for output in self.exports.list.iter_mut() {
            if output.channels.iter().all(|&operand| operand == Src::NONE || copy_of(operand).is_some()) {
                output.channels =
                    output.channels.map(|operand| copy_of(operand).filter(|_| operand != Src::NONE).unwrap_or(operand));
            }
        }
    }

    /// Moves the edge flag from the parameter at `location` to its position, where it is an integer.
    #[cold]
    pub(super) fn take_edge_flag(&mut self, cx: &mut Context, location: u8) -> Result<()> {
        let Some(Output { channels, is_integer, .. }) = self.exports.take(parameter(location)) else { return Ok(()) };
        let [flag, ..] = cx.reload_output(only(channels[0]));
        let is_set = match flag {
            Src::NONE => return Ok(()),
            _ if is_integer => cx.mir.int2(AluOp::SetneInt, flag, Src::ZERO),
            _ => cx.mir.op2(AluOp::SetgeDx10, flag, Src::ONE),
        };
        self.exports.set(MISC, Channel::Y, cx.mir.int2_with(AluOp::AndInt, is_set, 1), true)
    }

    pub(super) fn export(&mut self, cx: &mut Context) -> Result<()> {
        let target = cx.target;
        for entry in target.output_numbers.iter().filter(|entry| HAS_INTEROP && entry.number == VaryingNumber::NONE) {
            self.exports.take(parameter(entry.location));
        }
        // The chip hangs without a position and a parameter.
        if self.exports.list.last().is_none_or(|last| last.target.kind == POSITION.kind) {
            self.exports.require(parameter(0))?;
        }
        self.exports.require(POSITION)?;
        self.exports.collect(cx);
        let registers = &mut self.registers;
        self.exports.add(cx, &mut |output, earlier| {
            if output.target.kind == POSITION.kind {
                registers.out_cntl |= enables_of_position(output);
                return Ok(export_base::POSITION as u8 + earlier);
            }
            let is_written = present(output.channels) != 0;
            let id =
                registers.out_ids.get_mut(usize::from(earlier)).ok_or(Error::limit(MAX_VARYINGS as u32, "varyings"))?;
            *id = if is_written { target.output_id(output.target.index) } else { 0 };
            if is_written {
                if HAS_INTEROP
                    && !target.output_numbers.is_empty()
                    && self.outputs.iter().any(|other| other.semantic == *id)
                {
                    return Err(numbers::at_location(numbers::CLASH, output.target.index));
                }
                self.outputs.push(output.varying(earlier, *id))?;
            }
            registers.out_config = vs_out_config::VS_EXPORT_COUNT.put(earlier.into());
            Ok(earlier)
        })
    }
}

pub(super) fn cell_of(output: &Variable, dword: u32) -> Result<Cell> {
    if !output.is(VariableFlags::BUILT_IN) {
        return Ok(Cell::new(location_of(output, dword)?, dword % 4));
    }
    require_inside_built_in(output.location.get(), dword)?;
    let row = match output.built_in() {
        Some(BuiltIn::Position) => Varying::POSITION,
        Some(BuiltIn::PointSize) => Varying::POINT_SIZE,
        Some(BuiltIn::Layer) => Varying::LAYER_AND_VIEWPORT,
        Some(BuiltIn::ViewportIndex) => Varying::LAYER_AND_VIEWPORT + 1,
        Some(BuiltIn::ClipDistance | BuiltIn::CullDistance) if dword >= CLIP_AND_CULL_DISTANCES => {
            return Err(TOO_MANY_DISTANCES);
        }
        Some(BuiltIn::ClipDistance) => Varying::CLIP_DISTANCES,
        Some(BuiltIn::CullDistance) => Varying::CULL_DISTANCES,
        _ => return Err(unsupported_built_in(output.location.get())),
    };
    Ok(Cell::new(row, dword))
}

#[inline]
fn location_of(output: &Variable, dword: u32) -> Result<u8> {
    let location = output.location.get().saturating_add(dword / 4 + u32::from(output.index));
    if location < MAX_VARYINGS as u32 {
        Ok(location as u8)
    } else {
        Err(Error::limit(MAX_VARYINGS as u32, "output locations"))
    }
}

/// As [`clip_distances`], from the stores of a shader.
#[cold]
fn stored_clip_distances(ir: &Ir) -> u32 {
    let stores = ir.body().filter(|&value| ir[value].op() == Op::Store).map(|store| ir[store].memory());
    let clips = stores.filter(|store| ir.variable(store.base).built_in() == Some(BuiltIn::ClipDistance));
    let ends =
        clips.filter_map(|store| Some(ir.constant(store.offset)? as u32 / 4 + ir[store.data].ty().lanes() as u32));
    ends.max().unwrap_or(0)
}

/// The bits of PA_CL_VS_OUT_CNTL that say that a position is exported.
fn enables_of_position(output: &Output) -> u32 {
    use vs_out_cntl::*;
    let is_misc = output.target == MISC;
    VS_OUT_MISC_VEC_ENA.flag(is_misc)
        | USE_VTX_POINT_SIZE.flag(is_misc && output.has(Channel::X))
        | USE_VTX_EDGE_FLAG.flag(is_misc && output.has(Channel::Y))
        | USE_VTX_RENDER_TARGET_INDX.flag(is_misc && output.has(Channel::Z))
        | USE_VTX_VIEWPORT_INDX.flag(is_misc && output.has(Channel::W))
        | VS_OUT_CCDIST0_VEC_ENA.flag(output.target == DISTANCES[0])
        | VS_OUT_CCDIST1_VEC_ENA.flag(output.target == DISTANCES[1])
}
