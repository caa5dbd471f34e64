//! Runs machine code, reading only its words and the registers that a driver would program.
//!
//! Lanes run together in waves, with real masks and a stack of the programmed size. Whatever the hardware leaves
//! undefined is [`Poison`]: it spreads through arithmetic, shows in the exports, and is a [`Fault`] where it decides
//! a branch, a kill, the place of a write, or what a storage buffer holds. Rules that do not change a result, such
//! as read ports, are left to [`check`](shaderkiln::r600::check).

mod alu;
mod buffer;
mod doubles;
mod flow;
mod gds;
mod launch;
mod memory;
mod operations;
mod pipeline;
mod program;
mod rings;
mod sampling;
mod stages;
mod state;
mod value;
mod wave;

use std::collections::BTreeMap;

pub use pipeline::{Draw, Drawn, Primitive, Tessellate};
pub(crate) use rings::UNSENT;
pub(crate) use stages::{DomainPoint, GeometryInput};
pub use stages::{Emission, Stage};
pub use state::{Machine, Pixel, Quad, Rat, Resource, Vertex};
pub use value::{Cause, Fault, FaultKind, Poison, Value};

use program::Decoded;
use shaderkiln::internal::decode::{CfKind, Fetch};
use shaderkiln::internal::isa::CfOp;
use shaderkiln::r600::Registers;

/// A decoded program, ready to run any number of times.
#[derive(Clone, Debug)]
pub struct Simulator {
    registers: Registers,
    main: Decoded,
    fetch_shader: Option<Decoded>,
}

/// Where an export goes, once the registers have routed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// A vertex's position.
    Position,
    /// Its point size, edge flag, layer and viewport.
    Misc,
    /// Its clip and cull distances: 0 for the first four, 1 for the rest.
    Distances(u8),
    /// The parameter with this semantic id.
    Parameter(u8),
    /// A colour target.
    Colour(u8),
    /// A pixel's depth, stencil and sample mask.
    Depth,
}

/// What one vertex or pixel gave.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Invocation {
    /// Whether the pixel was killed, or never covered.
    pub killed: bool,
    /// The exports. A channel that the swizzle or the registers mask has [`Cause::Masked`].
    pub exports: BTreeMap<Target, [Value; 4]>,
    /// For each stream-out buffer that is enabled, a whole stride. What was not written has [`Cause::Unsent`].
    pub captured: [Vec<Value>; 4],
    /// The ring item of an ES; of a GS, up to the last dword that was written.
    pub ring: Vec<Value>,
    emits: Vec<rings::Emit>,
}

/// What a run gave, and what it took.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// One for each vertex, or four for each quad, in order; none for a dispatch.
    pub invocations: Vec<Invocation>,
    /// ALU groups executed, summed over the waves.
    pub groups: u64,
    /// ALU and fetch clauses executed, summed over the waves.
    pub clauses: u64,
}

impl Invocation {
    /// The first undefined value that reached an export.
    pub fn poison(&self) -> Option<(Target, Poison)> {
        let channels = self.exports.iter().flat_map(|(&target, values)| values.map(|value| (target, value)));
        channels
            .filter_map(|(target, value)| Some((target, value.err()?)))
            .find(|(_, poison)| !matches!(poison.cause, Cause::Masked | Cause::Unsent))
    }
}

impl Simulator {
    /// Decodes `code`.
    pub fn new(code: &[u32], registers: &Registers) -> Result<Self, Fault> {
        Ok(Self { registers: *registers, main: Decoded::new(code, registers.chip.generation())?, fetch_shader: None })
    }

    /// Makes CALL_FS run `code`. Without one, it loads [`Vertex::attributes`] as SQ_VTX_SEMANTIC says.
    pub fn with_fetch_shader(self, code: &[u32]) -> Result<Self, Fault> {
        Ok(Self { fetch_shader: Some(Decoded::new(code, self.registers.chip.generation())?), ..self })
    }

    /// The fetches of the program, and those of its fetch shader.
    pub(crate) fn fetches(&self) -> [Vec<&Fetch>; 2] {
        [Some(&self.main), self.fetch_shader.as_ref()]
            .map(|code| code.into_iter().flat_map(Decoded::steps).flat_map(|step| &step.fetches).collect())
    }

    /// Whether it has a CALL_FS.
    pub(crate) fn calls_fetch_shader(&self) -> bool {
        self.main.steps().any(|step| matches!(step.cf.kind, CfKind::Flow { op: CfOp::CallFs, .. }))
    }

    /// Whether it touches a RAT or a counter.
    pub(crate) fn has_side_effects(&self) -> bool {
        self.main.steps().any(|step| match step.cf.kind {
            CfKind::Transfer(transfer) => matches!(transfer.op, CfOp::MemRat | CfOp::MemRatCacheless),
            _ => !step.gds.is_empty(),
        })
    }
}
