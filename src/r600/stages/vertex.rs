//! The VS stage: a vertex shader that feeds the rasteriser.
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0 | x: the vertex's index; w: the instance's |
//! | R1 on | the attributes that are read, by rising location, from the fetch shader |
//!
//! It exports up to four positions, in this order and with no gaps: the position itself; point size, layer and
//! viewport; and two of clip and cull distances. Then come the parameters, by rising location.
//!
//! | State register | Says |
//! | --- | --- |
//! | SQ_VTX_SEMANTIC | which attribute goes to which register |
//! | SPI_VS_OUT_CONFIG, SPI_VS_OUT_ID | how many parameters there are, and the semantic id of each |
//! | PA_CL_VS_OUT_CNTL | which positions are exported, and what is in them |

use spirv::BuiltIn;

use super::exports::{Exports, Output, Stored, Target};
use super::inputs::{Input, Inputs, require_inside_built_in, unsupported_built_in};
use super::{HardwareStage, Interface};
use crate::arena::Scratch;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Op, Value, Variable, VariableFlags};
use crate::r600::bindings::Rats;
use crate::r600::isa::{AluOp, export_base, export_type};
use crate::r600::mir::{Channel, Src, Vec4, present};
use crate::r600::registers::{MAX_VARYINGS, StageRegisters, VertexRegisters, vs_out_cntl, vs_out_config};
use crate::r600::select::{self, Context, Flow, Job, Selected, Stage, StageTraits, emulated};
use crate::r600::{DriverValueKind, Errata, Varying};

pub(super) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: Some(48), select };
const TRAITS: StageTraits = StageTraits {
    rats: Rats::None("writing a storage buffer or image in a vertex shader on the R600 family"),
    has_helpers: false,
};

const POSITION: Target = Target::new(export_type::POSITION, 0);
/// Point size, edge flag, layer and viewport.
const MISC: Target = Target::new(export_type::POSITION, 1);
const DISTANCES: [Target; 2] = [Target::new(export_type::POSITION, 2), Target::new(export_type::POSITION, 3)];
const CLIP_AND_CULL_DISTANCES: u32 = 8;

const fn parameter(location: u8) -> Target {
    Target::new(export_type::PARAMETER, location)
}

struct Vertex<'i, 's> {
    ir: &'i Ir<'i>,
    inputs: Inputs<'s>,
    exports: Exports<'s>,
    /// How many clip distances come before the cull distances, once that has been asked.
    clip_distances: Option<u32>,
    registers: VertexRegisters,
    interface: Interface<'s>,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let registers = VertexRegisters::default();
    let mut stage = Vertex {
        ir: job.ir,
        inputs: Inputs::new(scratch)?,
        exports: Exports::new(4, scratch)?,
        clip_distances: None,
        registers,
        interface: Interface::new(StageRegisters::Vertex(registers), scratch)?,
    };
    let selected = select::run(job, &TRAITS, &mut stage, scratch)?;
    Ok((selected, Interface { registers: StageRegisters::Vertex(stage.registers), ..stage.interface }))
}

impl Stage for Vertex<'_, '_> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.inputs.note(self.ir, load, used)
    }

    fn inputs(&self) -> usize {
        self.inputs.list.len()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        const VERTEX: [BuiltIn; 2] = [BuiltIn::VertexIndex, BuiltIn::VertexId];
        const INSTANCE: [BuiltIn; 2] = [BuiltIn::InstanceIndex, BuiltIn::InstanceId];
        let entry = cx.mir.entry();
        (entry.calls_fetch_shader, entry.needs_alu_clause) = (true, cx.target.chip.has(Errata::VERTEX_NEEDS_ALU));
        self.inputs.put_in_order();
        let ids = self.inputs.used_of(&VERTEX) | self.inputs.used_of(&INSTANCE) << 3;
        let [vertex, .., instance] = cx.mir.add_input_register(ids);
        let attributes = self.inputs.list.iter().filter_map(|input| input.key.location());
        let mut locations = attributes.fold(0u32, |all, location| all | 1u32.unbounded_shl(location.into()));
        while locations != 0 {
            self.add_attribute(cx, locations.trailing_zeros() as u8)?;
            locations &= locations - 1;
        }
        if ids != 0 {
            emulated::ask_for_integer_registers(&mut cx.mir);
        }
        self.inputs.finish(&mut |input| built_in(cx, input, vertex, instance).map(|id| [id; 4]))
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.inputs.load(cx, load)
    }

    fn store_output(&mut self, cx: &mut Context, store: Value, data: Vec4, is_nested: bool) -> Result<()> {
        let stored = Stored::by(self.ir, store, data, is_nested)?;
        let (variable, is_integer) = (stored.variable, stored.variable.ty().is_int());
        if let Some((row, dword)) = stored.as_row() {
            if variable.is_built_in(BuiltIn::Position) && dword == 0 {
                return self.exports.set_row(POSITION, row, is_integer);
            } else if !variable.is(VariableFlags::BUILT_IN) && cx.target.fragment_inputs.is_none() {
                return self.exports.set_row(parameter(location_of(variable, dword)?), row, is_integer);
            }
        }
        for (operand, dword) in stored.dwords() {
            let (position, varying) = self.places_of(variable, dword)?;
            if let Some((target, channel)) = position {
                self.exports.set(target, channel, operand, is_integer)?;
            }
            let is_read = |&(location, channel): &(u8, Channel)| {
                cx.target.components_read(location.into()) >> channel.number() & 1 != 0
            };
            if let Some((location, channel)) = varying.filter(is_read) {
                self.exports.set(parameter(location), channel, operand, is_integer)?;
            }
        }
        Ok(())
    }

    fn end(&mut self, cx: &mut Context, _: &mut Flow) -> Result<()> {
        // The chip hangs without a position and a parameter.
        if self.exports.list.last().is_none_or(|last| last.target.kind == POSITION.kind) {
            self.exports.require(parameter(0))?;
        }
        self.exports.require(POSITION)?;
        self.exports.collect(cx);
        let (registers, abi) = (&mut self.registers, cx.target.abi.conventions());
        self.exports.add(cx, &mut |output, earlier| {
            if output.target.kind == POSITION.kind {
                registers.out_cntl |= enables_of_position(output);
                return Ok(export_base::POSITION as u8 + earlier);
            }
            let is_written = present(output.channels) != 0;
            let id =
                registers.out_ids.get_mut(usize::from(earlier)).ok_or(Error::limit(MAX_VARYINGS as u32, "varyings"))?;
            *id = if is_written { abi.semantic(output.target.index) } else { 0 };
            if is_written {
                self.interface.outputs.push(output.varying(earlier, *id))?;
            }
            registers.out_config = vs_out_config::VS_EXPORT_COUNT.put(earlier.into());
            Ok(earlier)
        })
    }
}

/// Where a dword goes among the positions, and as which location and channel the fragment shader can read it.
type Places = (Option<(Target, Channel)>, Option<(u8, Channel)>);

impl Vertex<'_, '_> {
    fn add_attribute(&mut self, cx: &mut Context, location: u8) -> Result<()> {
        let is_here = |input: &Input| input.key.location() == Some(location);
        let readers = || self.inputs.list.iter().filter(|input| is_here(input));
        let (components, is_integer) =
            (readers().fold(0, |all, input| all | input.used), readers().any(|input| input.key.is_integer));
        let (slot, channels) = (cx.mir.next_input_register(), cx.mir.add_input_register(components));
        for input in self.inputs.list.iter_mut().filter(|input| is_here(input)) {
            (input.components, input.is_ready) = (channels, true);
        }
        self.registers.semantics[Bounded(slot - 1)] = location;
        self.interface.inputs.push(Varying { location, components, slot, semantic: 0, is_integer })
    }

    fn places_of(&mut self, output: &Variable, dword: u32) -> Result<Places> {
        let (number, channel) = (output.location.get(), Channel::of_dword(dword));
        if !output.is(VariableFlags::BUILT_IN) {
            return Ok((None, Some((location_of(output, dword)?, channel))));
        }
        require_inside_built_in(number, dword)?;
        Ok(match output.built_in() {
            Some(BuiltIn::Position) => (Some((POSITION, channel)), None),
            Some(BuiltIn::PointSize) => (Some((MISC, Channel::X)), None),
            Some(BuiltIn::Layer) => (Some((MISC, Channel::Z)), Some((Varying::LAYER_AND_VIEWPORT, Channel::X))),
            Some(BuiltIn::ViewportIndex) => {
                (Some((MISC, Channel::W)), Some((Varying::LAYER_AND_VIEWPORT + 1, Channel::X)))
            }
            Some(BuiltIn::ClipDistance) => {
                (Some(self.enable_distance(dword, false)?), Some((Varying::CLIP_DISTANCES + dword as u8 / 4, channel)))
            }
            Some(BuiltIn::CullDistance) => (Some(self.enable_distance(dword, true)?), None),
            _ => return Err(unsupported_built_in(number)),
        })
    }

    /// The cull distances follow the last clip distance that is written, so that the enable bits tell where each is.
    #[cold]
    fn enable_distance(&mut self, element: u32, is_cull: bool) -> Result<(Target, Channel)> {
        let index =
            element + if is_cull { *self.clip_distances.get_or_insert_with(|| clip_distances(self.ir)) } else { 0 };
        if index >= CLIP_AND_CULL_DISTANCES {
            return Err(Error::limit(CLIP_AND_CULL_DISTANCES, "clip and cull distances"));
        }
        let enables = if is_cull { vs_out_cntl::CULL_DIST_ENA } else { vs_out_cntl::CLIP_DIST_ENA };
        self.registers.out_cntl |= enables.put(1 << index);
        Ok((DISTANCES[Bounded(index / 4)], Channel::of_dword(index)))
    }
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

/// How many clip distances there are, up to the last that the shader writes.
fn clip_distances(ir: &Ir) -> u32 {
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
        | USE_VTX_RENDER_TARGET_INDX.flag(is_misc && output.has(Channel::Z))
        | USE_VTX_VIEWPORT_INDX.flag(is_misc && output.has(Channel::W))
        | VS_OUT_CCDIST0_VEC_ENA.flag(output.target == DISTANCES[0])
        | VS_OUT_CCDIST1_VEC_ENA.flag(output.target == DISTANCES[1])
}

/// The hardware's ids leave out SQ_VTX_BASE_VTX_LOC and SQ_VTX_START_INST_LOC, which only fetches add. With no place
/// for the driver's values, those are taken to be zero.
fn built_in(cx: &mut Context, input: &Input, vertex: Src, instance: Src) -> Result<Src> {
    let (id, kind) = match input.key.built_in() {
        Some(BuiltIn::VertexIndex | BuiltIn::VertexId) if cx.target.key.no_vertex_offset => return Ok(vertex),
        Some(BuiltIn::VertexIndex | BuiltIn::VertexId) => (vertex, DriverValueKind::VertexOffset),
        Some(BuiltIn::InstanceIndex) => (instance, DriverValueKind::BaseInstance),
        Some(BuiltIn::InstanceId) => return Ok(instance),
        Some(BuiltIn::BaseVertex) => (Src::NONE, DriverValueKind::BaseVertex),
        Some(BuiltIn::BaseInstance) => (Src::NONE, DriverValueKind::BaseInstance),
        Some(BuiltIn::DrawIndex) => (Src::NONE, DriverValueKind::DrawIndex),
        Some(BuiltIn::ViewIndex) => (Src::NONE, DriverValueKind::ViewIndex),
        Some(BuiltIn::DeviceIndex) => return Ok(Src::ZERO),
        _ => return Err(input.unsupported()),
    };
    if id != Src::NONE && !cx.resources.has_driver_values() {
        return Ok(id);
    }
    let [value] = cx.resources.driver_value(kind, 0)?;
    Ok(if id == Src::NONE { value } else { cx.mir.int2(AluOp::AddInt, id, value) })
}
