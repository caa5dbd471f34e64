//! Where outputs lie in the URB, which is addressed in slots of four channels.

use spirv::BuiltIn;

use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Ir, Space, Stage, Variable, VariableFlags};
use crate::passes::memory::urb::{CHANNELS, MAX_SLOT};

/// Dwords of a vertex.
const SHADING_RATE: u32 = 0;
const LAYER: u32 = 1;
const VIEWPORT_INDEX: u32 = 2;
const POINT_SIZE: u32 = 3;
const POSITION: u32 = 4;
const DISTANCES: u32 = 8;
const MAX_DISTANCES: u32 = 8;
const VERTEX_HEADER_SLOTS: u32 = 4;

/// Dwords of a patch. Further levels go downwards.
const FIRST_INNER_LEVEL: u32 = 3;
const FIRST_OUTER_LEVEL: u32 = 7;
const PATCH_HEADER_SLOTS: u32 = 2;

/// The parts of the layout that depend on what a shader declares.
#[derive(Clone, Copy, Default)]
pub(crate) struct UrbLayout {
    clip_distances: u32,
    locations: u32,
    has_primitive_id: bool,
    /// The slots before the first vertex: those of a patch.
    first_vertex: u32,
}

/// Where one output starts.
#[derive(Clone, Copy)]
pub(crate) struct UrbPlace {
    pub first_dword: u32,
    /// 1, or -1 if its dwords go downwards.
    pub direction: i32,
}

fn dwords(output: &Variable) -> u32 {
    output.bytes.get().div_ceil(size_of::<u32>() as u32)
}

impl UrbLayout {
    pub(crate) fn of(ir: &Ir) -> Result<UrbLayout> {
        let has_patch = ir.stage() == Stage::TessellationControl;
        let mut layout = UrbLayout { first_vertex: if has_patch { PATCH_HEADER_SLOTS } else { 0 }, ..Self::default() };
        for (value, output) in ir.variables().filter(|(_, variable)| variable.space() == Space::Output) {
            let slots = (dwords(output) + u32::from(output.component)).div_ceil(CHANNELS);
            let end = output.location.get().saturating_add(slots);
            match output.built_in() {
                Some(BuiltIn::ClipDistance) => layout.clip_distances = dwords(output),
                Some(BuiltIn::PrimitiveId) => layout.has_primitive_id = true,
                Some(_) => {}
                None if end > MAX_SLOT => return Err(Error::limit(MAX_SLOT, "output locations").at(value.place())),
                None if output.is(VariableFlags::ELEMENTS) || !has_patch => {
                    layout.locations = layout.locations.max(end)
                }
                None => layout.first_vertex = layout.first_vertex.max(PATCH_HEADER_SLOTS + end),
            }
        }
        Ok(layout)
    }

    /// The slots from one vertex of a patch to the next.
    pub(crate) fn vertex_slots(&self) -> u32 {
        VERTEX_HEADER_SLOTS + self.locations + u32::from(self.has_primitive_id)
    }

    /// For an output of a patch's vertices, the place in the first of them.
    pub(crate) fn place(&self, output: &Variable) -> Result<UrbPlace> {
        let of_patch = self.first_vertex != 0 && !output.is(VariableFlags::ELEMENTS);
        let located = |header: u32| (header + output.location.get()) * CHANNELS + u32::from(output.component);
        let cull_distances = MAX_DISTANCES.saturating_sub(self.clip_distances);
        let (dword, room) = match (output.built_in(), of_patch) {
            (None, true) => (located(PATCH_HEADER_SLOTS), u32::MAX),
            (Some(BuiltIn::TessLevelInner), true) => (FIRST_INNER_LEVEL, CHANNELS),
            (Some(BuiltIn::TessLevelOuter), true) => (FIRST_OUTER_LEVEL, CHANNELS),
            (None, false) => (located(VERTEX_HEADER_SLOTS), u32::MAX),
            (Some(BuiltIn::PrimitiveShadingRateKHR), false) => (SHADING_RATE, 1),
            (Some(BuiltIn::Layer), false) => (LAYER, 1),
            (Some(BuiltIn::ViewportIndex), false) => (VIEWPORT_INDEX, 1),
            (Some(BuiltIn::PointSize), false) => (POINT_SIZE, 1),
            (Some(BuiltIn::Position), false) => (POSITION, CHANNELS),
            (Some(BuiltIn::ClipDistance), false) => (DISTANCES, MAX_DISTANCES),
            (Some(BuiltIn::CullDistance), false) => (DISTANCES + MAX_DISTANCES - cull_distances, cull_distances),
            (Some(BuiltIn::PrimitiveId), false) => ((VERTEX_HEADER_SLOTS + self.locations) * CHANNELS, 1),
            (Some(other), _) => {
                return Err(Error::unsupported("in the URB,").naming(Detail::Spirv(Enumerant::BuiltIn, other as u32)));
            }
        };
        if dwords(output) > room {
            return Err(Error::limit(room, "dwords that the URB has left for a built-in output"));
        }
        Ok(UrbPlace {
            first_dword: if of_patch { dword } else { self.first_vertex * CHANNELS + dword },
            direction: if of_patch && output.built_in().is_some() { -1 } else { 1 },
        })
    }
}
