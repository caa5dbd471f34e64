//! The inputs of a vertex shader, in whichever stage it runs.
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0 | x: the vertex's index; y: in LS, its place in the patch; z: in VS, the primitive's id; w: the instance's index |
//! | R1 on | from the fetch shader, the attributes that are read, by rising location; or location n in R(n + 1) |
//!
//! SQ_VTX_SEMANTIC says which attribute goes to which register.

use spirv::BuiltIn;

use super::inputs::{Input, Inputs};
use super::source::{Id, Source, SourceState};
use super::view_or_device;
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::Result;
use crate::ir::{Ir, Space, Value};
use crate::r600::isa::AluOp;
use crate::r600::mir::{Src, Vec4};
use crate::r600::registers::{MAX_VARYINGS, NO_SEMANTIC};
use crate::r600::select::{Context, Job, emulated};
use crate::r600::{DriverValueKind, Errata, HAS_INTEROP, Varying};

pub(super) struct Attributes<'i, 's> {
    ir: &'i Ir<'i>,
    inputs: Inputs<'s>,
    semantics: [u8; MAX_VARYINGS],
    listed: List<'s, Varying>,
}

impl<'i, 's> Source<'i, 's> for Attributes<'i, 's> {
    #[inline]
    fn new(job: Job<'i>, scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { ir: job.ir, inputs: Inputs::new(scratch)?, semantics: [NO_SEMANTIC; _], listed: scratch.list(4)? })
    }

    #[inline]
    fn note(&mut self, load: Value, used: u8) -> Result<()> {
        self.inputs.note(self.ir, load, used)
    }

    #[inline]
    fn count(&self) -> usize {
        self.inputs.list.len()
    }

    fn begin(&mut self, cx: &mut Context, wanted: Option<Id>) -> Result<Src> {
        const VERTEX: [BuiltIn; 2] = [BuiltIn::VertexIndex, BuiltIn::VertexId];
        const INSTANCE: [BuiltIn; 2] = [BuiltIn::InstanceIndex, BuiltIn::InstanceId];
        let entry = cx.mir.entry();
        (entry.calls_fetch_shader, entry.needs_alu_clause) = (true, cx.target.chip.has(Errata::VERTEX_NEEDS_ALU));
        self.inputs.put_in_order();
        let own = wanted.map_or(0, |id| if id == Id::InPatch { 0b010 } else { 0b100 });
        let ids = self.inputs.used_of(&VERTEX) | self.inputs.used_of(&INSTANCE) << 3 | own;
        let [vertex, in_patch, primitive, instance] = cx.mir.add_input_register(ids);
        let attributes = self.inputs.list.iter().filter_map(|input| input.key.location());
        let mut locations = attributes.fold(0u32, |all, location| all | 1u32.unbounded_shl(location.into()));
        let is_fixed = HAS_INTEROP && cx.target.key.fixed_attributes;
        while locations != 0 {
            if is_fixed {
                pass_over(cx, locations.trailing_zeros());
            }
            self.add_attribute(cx, locations.trailing_zeros() as u8)?;
            locations &= locations - 1;
        }
        if is_fixed {
            let declared = self.ir.variables().filter(|(_, variable)| variable.space() == Space::Input);
            pass_over(
                cx,
                declared.filter_map(|(_, variable)| Some(variable.locations().next_back()? + 1)).max().unwrap_or(0),
            );
        }
        if ids != 0 {
            emulated::ask_for_integer_registers(&mut cx.mir);
        }
        self.inputs.finish(&mut |input| built_in(cx, input, vertex, instance).map(|id| [id; 4]))?;
        Ok(if wanted == Some(Id::InPatch) { in_patch } else { primitive })
    }

    #[inline]
    fn load(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        self.inputs.load(cx, load)
    }

    #[inline]
    fn finish(self) -> SourceState<'s> {
        SourceState { inputs: self.listed, semantics: self.semantics, tessellator: None }
    }
}

impl Attributes<'_, '_> {
    fn add_attribute(&mut self, cx: &mut Context, location: u8) -> Result<()> {
        let is_here = |input: &Input| input.key.location() == Some(location);
        let readers = || self.inputs.list.iter().filter(|input| is_here(input));
        let (components, is_integer) =
            (readers().fold(0, |all, input| all | input.used), readers().any(|input| input.key.is_integer));
        let (slot, channels) = (cx.mir.next_input_register(), cx.mir.add_input_register(components));
        for input in self.inputs.list.iter_mut().filter(|input| is_here(input)) {
            (input.components, input.is_ready) = (channels, true);
        }
        self.semantics[Bounded(slot - 1)] = location;
        self.listed.push(Varying { location, components, slot, semantic: 0, is_integer })
    }
}

/// Takes the registers of the attributes below location `end` that are not read. The fetch shader writes them all the same.
#[cold]
fn pass_over(cx: &mut Context, end: u32) {
    while u32::from(cx.mir.next_input_register()) <= end.min(MAX_VARYINGS as u32) {
        cx.mir.add_input_register(0);
    }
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
        _ => return view_or_device(cx, input),
    };
    if id != Src::NONE && !cx.resources.has_driver_values() {
        return Ok(id);
    }
    let [value] = cx.resources.driver_value(kind, 0)?;
    Ok(if id == Src::NONE { value } else { cx.mir.int2(AluOp::AddInt, id, value) })
}
