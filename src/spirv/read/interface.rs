//! Inputs and outputs.

use spirv::BuiltIn;

use super::Reader;
use super::decorations::{Decorations, Has};
use super::ids::Sort;
use super::pointers::{Pointer, Rule};
use super::types::Class;
use super::variables::with_elements;
use crate::error::Result;
use crate::ir::{Space, Stage, Variable, VariableFlags};

impl Reader<'_, '_> {
    pub(super) fn declare_stage_variable(
        &mut self,
        sort: Sort,
        space: Space,
        decorations: Decorations,
    ) -> Result<Pointer> {
        let mut variable = Variable::new(space, 0);
        let (mut each, mut element_levels) = (sort, 0);
        if self.is_per_vertex(sort, space, &decorations) {
            (each, element_levels) = (self.info(sort).element, 1);
            variable = with_elements(variable, 1, self.info(sort).count);
        }
        let pointer = if self.holds_structs(each) {
            self.declare_members(each, variable, &decorations)?
        } else {
            self.declare_located(each, variable, decorations)?
        };
        Ok(Pointer { sort, element_levels, ..pointer })
    }

    /// Whether the outermost array of an input or output has an element for each vertex.
    fn is_per_vertex(&self, sort: Sort, space: Space, decorations: &Decorations) -> bool {
        let has_vertices = match self.flow.builder.ir.stage() {
            Stage::TessellationControl => true,
            Stage::TessellationEvaluation | Stage::Geometry => space == Space::Input,
            _ => false,
        };
        if !has_vertices || self.info(sort).class != Class::Array {
            return false;
        }
        let element = self.info(self.innermost(sort).0);
        let first_member = self.member(element, 0).ok();
        let flags = decorations.flags | first_member.map_or(VariableFlags::empty(), |member| member.decorations.flags);
        let is_level = [BuiltIn::TessLevelInner as u32, BuiltIn::TessLevelOuter as u32].contains(&decorations.location);
        !(flags.contains(VariableFlags::PATCH) || (decorations.flags.contains(VariableFlags::BUILT_IN) && is_level))
    }

    /// An input or output that holds no struct.
    pub(super) fn declare_located(
        &mut self,
        sort: Sort,
        mut variable: Variable,
        mut decorations: Decorations,
    ) -> Result<Pointer> {
        let (space, stage) = (variable.space(), self.builder().ir.stage());
        let is_built_in = decorations.flags.contains(VariableFlags::BUILT_IN);
        if is_built_in {
            match BuiltIn::from_u32(decorations.location) {
                // It shrinks with each intersection that is reported.
                Some(BuiltIn::RayTmaxKHR) if stage == Stage::Intersection => {
                    decorations.flags |= VariableFlags::VOLATILE
                }
                Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter) => decorations.flags |= VariableFlags::PATCH,
                _ => {}
            }
        }
        if decorations.has.contains(Has::OFFSET) && space == Space::Output && !variable.is(VariableFlags::ELEMENTS) {
            decorations.flags |= VariableFlags::CAPTURED;
            variable.elements = decorations.offset.into();
        }
        let rule = if is_built_in { Rule::Natural } else { Rule::Locations };
        let mut memory = Pointer::new(sort, rule, space);
        memory.alignment |= decorations.component * 4;
        self.declare_data(memory, variable, &decorations)
    }
}
