//! Inputs and outputs. A vertex or fragment shader's outputs are held in the flow's variables until it ends.

use spirv::BuiltIn;

use super::Reader;
use super::decorations::{Decorations, Has};
use super::ids::Sort;
use super::pointers::{Pointer, Rule};
use super::types::Class;
use super::variables::with_elements;
use crate::Profile;
use crate::error::Result;
use crate::ir::{Initial, Space, Stage, Var, Variable, VariableFlags};

/// An output that lives in the flow's variables until the shader ends.
#[derive(Clone, Copy, Default)]
pub(super) struct HeldOutput {
    memory: Pointer,
    first: Var,
}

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
            let memory = self.declare_located(each, variable, decorations)?;
            if self.is_held(space) { Pointer::to_variables(each, self.hold(memory)?) } else { memory }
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

    pub(super) fn is_held(&self, space: Space) -> bool {
        space == Space::Output
            && matches!(self.flow.builder.ir.stage(), Stage::Vertex | Stage::Fragment)
            && self.options.profile != Profile::Intel
    }

    /// Gives an output variables of the flow, right after those of the output before it.
    pub(super) fn hold(&mut self, memory: Pointer) -> Result<Var> {
        let scalars = self.scalars(memory.sort)?;
        let first = self.flow.declare(scalars as usize, Initial::Zero)?;
        self.outputs.push(HeldOutput { memory, first }).map(|()| first)
    }

    /// Stores the lanes of held outputs that some path has written.
    #[inline(never)]
    pub(super) fn store_outputs(&mut self) -> Result<()> {
        for index in 0..self.outputs.len() {
            let HeldOutput { memory, first: mut next } = self.outputs[index];
            let scalars = self.info(memory.sort).scalars as usize;
            if !(0..scalars).any(|scalar| self.flow.is_written(next.plus(scalar))) {
                continue;
            }
            self.for_each_leaf(&memory, &mut |reader, leaf| {
                let first = next;
                next = next.plus(leaf.sort.shape.lanes());
                reader.store_written(leaf, first)
            })?;
        }
        Ok(())
    }

    fn store_written(&mut self, leaf: &Pointer, first: Var) -> Result<()> {
        let shape = leaf.sort.shape;
        let is_written = |&lane: &usize| self.flow.is_written(first.plus(lane));
        let (Some(low), Some(high)) = ((0..shape.lanes()).find(is_written), (0..shape.lanes()).rfind(is_written))
        else {
            return Ok(());
        };
        let lanes = self.each_lane(shape.lanes(), |reader, lane| reader.flow.read(first.plus(lane), shape.scalar()));
        self.store_lanes(leaf, lanes, low, high + 1 - low)
    }
}
