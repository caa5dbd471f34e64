//! Inputs and outputs.

use spirv::BuiltIn;

use super::{Interface, variable_for};
use crate::error::Result;
use crate::ir::{Space, Stage, Variable, VariableFlags};
use crate::lower::places::Rule;
use crate::lower::types::{Arrays, Class, Given, Qualifiers};
use crate::lower::{Lower, Pointer, TypeId};

impl Interface<'_> {
    pub(super) fn declare_varying(
        &mut self,
        lower: &mut Lower,
        ty: TypeId,
        space: Space,
        qualifiers: &Qualifiers,
    ) -> Result<Pointer> {
        let vertices = match is_per_vertex(lower, ty, space, qualifiers) {
            true => Arrays { innermost: lower.types[ty].element, levels: 1, count: lower.types[ty].count },
            false => Arrays { innermost: ty, levels: 0, count: 1 },
        };
        let (each, variable) = (vertices.innermost, variable_for(space, vertices));
        let pointer = if lower.types.holds_structs(each) {
            self.declare_members(lower, each, variable, qualifiers)?
        } else {
            self.declare_located(lower, each, variable, *qualifiers)?
        };
        Ok(Pointer { ty, element_levels: vertices.levels, ..pointer })
    }

    /// An input or output that holds no struct.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn declare_located(
        &mut self,
        lower: &mut Lower,
        ty: TypeId,
        mut variable: Variable,
        mut qualifiers: Qualifiers,
    ) -> Result<Pointer> {
        let (space, stage) = (variable.space(), lower.builder().ir.stage());
        let is_built_in = qualifiers.flags.contains(VariableFlags::BUILT_IN);
        if is_tessellation_level(&qualifiers) {
            qualifiers.flags |= VariableFlags::PATCH;
        } else if is_built_in && qualifiers.location == BuiltIn::RayTmaxKHR as u32 && stage == Stage::Intersection {
            // It shrinks with each intersection that is reported.
            qualifiers.flags |= VariableFlags::VOLATILE;
        }
        if qualifiers.given.contains(Given::OFFSET) && space == Space::Output && !variable.is(VariableFlags::ELEMENTS) {
            qualifiers.flags |= VariableFlags::CAPTURED;
            variable.elements = qualifiers.offset.into();
        }
        let mut memory = located(ty, space, &qualifiers);
        self.declare_data(lower, &mut memory, variable, &qualifiers).map(|()| memory)
    }
}

/// To the start of an input or output, but for its variable.
#[cfg_attr(not(small), inline(always))]
pub(super) fn located(ty: TypeId, space: Space, qualifiers: &Qualifiers) -> Pointer {
    let is_built_in = qualifiers.flags.contains(VariableFlags::BUILT_IN);
    let mut memory = Pointer::new(ty, if is_built_in { Rule::Natural } else { Rule::Locations }, space);
    memory.alignment |= qualifiers.component * 4;
    memory
}

/// Whether `declare_located` may give it flags of its own.
#[cfg_attr(not(small), inline(always))]
pub(super) fn is_special_built_in(number: u32) -> bool {
    [BuiltIn::TessLevelInner as u32, BuiltIn::TessLevelOuter as u32, BuiltIn::RayTmaxKHR as u32].contains(&number)
}

fn is_tessellation_level(qualifiers: &Qualifiers) -> bool {
    qualifiers.flags.contains(VariableFlags::BUILT_IN)
        && [BuiltIn::TessLevelInner as u32, BuiltIn::TessLevelOuter as u32].contains(&qualifiers.location)
}

/// Whether the outermost array of an input or output has an element for each vertex, or for each of a mesh's primitives.
fn is_per_vertex(lower: &Lower, ty: TypeId, space: Space, qualifiers: &Qualifiers) -> bool {
    let (types, stage) = (&lower.types, lower.flow.builder.ir.stage());
    let has_vertices = match stage {
        Stage::TessellationControl => true,
        Stage::TessellationEvaluation | Stage::Geometry | Stage::Fragment => space == Space::Input,
        Stage::Mesh => space == Space::Output,
        _ => false,
    };
    if !has_vertices || types[ty].class != Class::Array {
        return false;
    }
    let first_member = types.member(&types[types.arrays(ty).innermost], 0);
    let flags = qualifiers.flags | first_member.map_or(VariableFlags::empty(), |member| member.qualifiers.flags);
    if stage == Stage::Fragment {
        return flags.contains(VariableFlags::PER_VERTEX);
    }
    !flags.contains(VariableFlags::PATCH) && !is_tessellation_level(qualifiers)
}
