//! What holds for the whole shader: its modes, its sizes, and how freely floats may be rewritten.

use spirv::BuiltIn;

use super::Emitter;
use crate::error::{Error, Result};
use crate::glsl::built_ins::variables::Becomes;
use crate::glsl::diagnostic::Subject;
use crate::glsl::qualifiers::{DEPTHS, DOMAINS, INPUTS, Number, ORDERS, OUTPUTS, SPACINGS, Storage};
use crate::glsl::unit::{Marks, Unit, Variable, require};
use crate::ir::{FastMath, Modes, Stage, Value, VariableFlags};
use crate::lower::interface::{Text, add_name};

impl Emitter<'_, '_> {
    /// Gives the number of `main`.
    pub(super) fn begin_shader(&mut self, unit: &Unit) -> Result<u16> {
        unit.focus(unit.end, Subject::Nothing);
        let main = unit
            .main
            .filter(|&main| unit.functions[main].code != [0; 2])
            .ok_or(Error::invalid("the shader has no `main`"))?;
        self.note(unit, unit.functions[main].at)?;
        let (layout, mut modes) = (&unit.layout, unit.layout.modes);
        let writes = |built_in: BuiltIn| {
            unit.variables
                .iter()
                .any(|it| it.marks.contains(Marks::WRITTEN) && it.becomes() == Some(Becomes::System(built_in as u16)))
        };
        match unit.stage {
            Stage::Geometry => {
                let is_whole = modes.intersects(INPUTS) && modes.intersects(OUTPUTS) && layout.has(Number::MaxVertices);
                require(is_whole, "the shader needs layouts with its two primitives and `max_vertices`")?;
                self.lower.builder().ir.info_mut().invocations =
                    (layout.get(Number::Invocations).unwrap_or(1) as u16).into();
            }
            Stage::TessellationControl => {
                require(layout.has(Number::Vertices), "the shader needs a layout with `vertices`")?
            }
            Stage::TessellationEvaluation => {
                require(
                    modes.intersects(DOMAINS),
                    "the shader needs a layout with `triangles`, `quads` or `isolines`",
                )?;
                modes |= if modes.intersects(SPACINGS) { Modes::empty() } else { Modes::SPACING_EQUAL };
                modes |= if modes.intersects(ORDERS) { Modes::empty() } else { Modes::VERTEX_ORDER_CCW };
            }
            Stage::Fragment => {
                modes = if writes(BuiltIn::FragDepth) { modes | Modes::DEPTH_REPLACING } else { modes - DEPTHS };
                let is_one_colour = |it: &Variable| it.becomes() == Some(Becomes::Colour(0)) && it.ty.is_vector();
                modes.set(
                    Modes::COLOUR_TO_ALL_TARGETS,
                    unit.variables.iter().any(|it| it.marks.contains(Marks::WRITTEN) && is_one_colour(it)),
                );
                modes.set(Modes::STENCIL_REF_REPLACING, writes(BuiltIn::FragStencilRefEXT));
            }
            Stage::Compute => self.set_workgroup_size(unit)?,
            _ => {}
        }
        let builder = self.lower.builder();
        builder.math = if unit.has_precise || has_invariant_output(unit) { FastMath::empty() } else { builder.math };
        builder.math -= if unit.tests_floats { FastMath::FINITE } else { FastMath::empty() };
        let info = builder.ir.info_mut();
        info.modes |= modes.bits();
        info.output_vertices = ((layout.or_zero(Number::MaxVertices) | layout.or_zero(Number::Vertices)) as u16).into();
        let name = add_name(builder.ir, Text { source: b"main", length: "main".len() })?;
        builder.ir[Value::ENTRY].set_name(name);
        Ok(main)
    }

    fn set_workgroup_size(&mut self, unit: &Unit) -> Result<()> {
        let (sides, ir) = (self.workgroup_size(unit)?.components(), &mut *self.lower.builder().ir);
        let mut size = ir.info().workgroup_size;
        for (length, side) in size.iter_mut().zip(sides) {
            let bits = ir.constant(side).or(ir.specialization(side).map(|constant| constant.bits)).unwrap_or(0);
            require(bits != 0, "a workgroup has a size of zero")?;
            *length = u16::try_from(bits).map_err(|_| Error::limit(u16::MAX.into(), "invocations or vertices"))?.into();
        }
        ir.info_mut().workgroup_size = size;
        Ok(())
    }
}

fn has_invariant_output(unit: &Unit) -> bool {
    let is_invariant = |output: &Variable| {
        let members = unit.types.members(unit.types.innermost(output.ty));
        members.iter().fold(output.flags, |flags, member| flags | member.flags).contains(VariableFlags::INVARIANT)
    };
    unit.is_all_invariant || unit.variables.iter().filter(|variable| variable.storage == Storage::Out).any(is_invariant)
}
