//! Questions about what a shader declares.

use shaderkiln::ir::{Declaration, Ir, Modes, VariableFlags};
use shaderkiln::r600::registers::Domain;
use spirv::BuiltIn;

pub(crate) fn built_in(variable: &Declaration) -> Option<BuiltIn> {
    BuiltIn::from_u32(variable.location).filter(|_| variable.flags.contains(VariableFlags::BUILT_IN))
}

/// The domain that a control or evaluation shader declares.
pub fn domain(ir: &Ir) -> Option<Domain> {
    let domains =
        [(Modes::ISOLINES, Domain::Isolines), (Modes::TRIANGLES, Domain::Triangles), (Modes::QUADS, Domain::Quads)];
    domains.into_iter().find(|&(mode, _)| ir.header().modes.contains(mode)).map(|(_, domain)| domain)
}

/// The vertices of a geometry shader's input primitive.
pub fn input_vertices(ir: &Ir) -> u32 {
    let counts = [
        (Modes::INPUT_POINTS, 1),
        (Modes::INPUT_LINES, 2),
        (Modes::INPUT_LINES_ADJACENCY, 4),
        (Modes::INPUT_TRIANGLES_ADJACENCY, 6),
    ];
    counts.into_iter().find(|&(mode, _)| ir.header().modes.contains(mode)).map_or(3, |(_, count)| count)
}
