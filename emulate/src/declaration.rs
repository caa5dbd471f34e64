//! Questions about what a shader declares.

use shaderkiln::ir::{Declaration, Ir, Modes, Op, VariableFlags};
use shaderkiln::r600::registers::Domain;
use spirv::BuiltIn;

use crate::{Binding, BoundBuffer};

/// A larger buffer that is made from a declaration is cut short, and reads as zeros from there on.
pub(crate) const MAX_BYTES: u32 = 1 << 20;

pub(crate) fn built_in(variable: &Declaration) -> Option<BuiltIn> {
    BuiltIn::from_u32(variable.location).filter(|_| variable.flags.contains(VariableFlags::BUILT_IN))
}

/// Each uniform block that has initial values, whole, as a driver fills it at first.
pub(crate) fn initial_blocks(ir: &Ir) -> Vec<BoundBuffer> {
    let blocks = ir.globals().filter(|&value| ir[value].op() == Op::Initial).map(|value| ir.operand(value, 0));
    let filled = blocks.map(|block| {
        let Declaration { set, binding, bytes, .. } = ir.declaration(block);
        let mut words = Vec::from_iter(ir.initial_bytes(block).as_chunks().0.iter().copied().map(u32::from_le_bytes));
        words.resize(bytes.min(MAX_BYTES).div_ceil(4) as usize, 0);
        BoundBuffer { at: Binding { set, binding, element: 0 }, words, ..BoundBuffer::default() }
    });
    filled.collect()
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
