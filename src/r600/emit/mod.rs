//! The program's words as the scheduler writes them, with the registers left blank.
//!
//! Each instruction is kept with the nodes that it came from. `assemble` finds the registers through those, and the
//! value checker and the printer know by them what each instruction is meant to read and write.

mod alu_clause;
mod assemble;
mod control_flow;
#[cfg(feature = "text")]
pub mod print;

pub use alu_clause::AluSlot;
pub use assemble::Placement;

use super::clauses::{Locks, Nesting};
use super::isa::{CfOp, cf1, fetch_count};
use super::mir::{FetchMode, Graph, HAS_GDS, Kind, NodeId};
use super::stages::HAS_STAGES;
use super::{Chip, Errata, Generation, Target, Uniforms};
use crate::arena::{List, Scratch};
use crate::error::Result;

/// A control-flow instruction. A clause's address counts from the first clause of its kind.
#[derive(Clone, Copy, Default)]
pub struct Control {
    pub words: [u32; 2],
    pub body: Body,
    /// The export or write that it makes, the first if it is a burst; or the mark that is passed once it has run.
    pub node: NodeId,
}

/// What a control-flow instruction points at.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Body {
    #[default]
    None,
    AluClause,
    FetchClause,
}

/// The nodes behind one ALU instruction.
#[cfg(any(feature = "text", feature = "validate", debug_assertions))]
#[derive(Clone, Copy, Default)]
pub struct SlotOrigin {
    /// The value that each operand reads, from a register or from PV or PS.
    pub operands: [NodeId; 3],
    /// The node whose result or effect it makes.
    pub node: NodeId,
}

#[derive(Clone, Copy, Default)]
pub struct FetchWords {
    pub words: [u32; 3],
    pub node: NodeId,
}

pub struct Code<'s> {
    chip: Chip,
    control: List<'s, Control>,
    /// The slots of all ALU clauses.
    alu: List<'s, AluSlot>,
    fetches: List<'s, FetchWords>,
    /// The lines of constants that the open ALU clause reads, and whether it loads AR.
    pub locks: Locks,
    pub loads_ar: bool,
    /// Whether the uniforms are in the constant file instead, and need no locks.
    has_constant_file: bool,
    /// Where the open clause of each kind starts.
    alu_start: usize,
    fetch_start: usize,
    /// The last control-flow instruction that anything jumps to.
    last_target: u32,
    open: List<'s, control_flow::Open>,
    breaks: List<'s, u32>,
    nesting: Nesting,
    stack_size: u32,
}

impl<'s> Code<'s> {
    /// No code yet, with about the room that `graph` needs.
    pub fn new(graph: &Graph, target: &Target, scratch: Scratch<'s>) -> Result<Self> {
        let (chip, nodes, transfers) = (target.chip, graph.nodes.len(), graph.words.len());
        let replicas = if chip.generation().has_trans_slot() { 0 } else { nodes / 4 };
        let slots = nodes + replicas + graph.literals.len() / 2 + 4;
        let exports = graph.nodes.iter().rev().take_while(|node| matches!(node.kind, Kind::Export(_))).count();
        // A write has an instruction to itself, and so parts two ALU clauses.
        let controls = transfers + usize::from(graph.has_writes) * transfers / 4 + exports + 6;
        Ok(Self {
            chip,
            control: scratch.list(controls)?,
            alu: scratch.list(slots)?,
            fetches: scratch.list(transfers)?,
            locks: Locks::new(chip.generation()),
            loads_ar: false,
            has_constant_file: target.uniforms == Uniforms::Registers,
            alu_start: 0,
            fetch_start: 0,
            last_target: 0,
            open: scratch.list(0)?,
            breaks: scratch.list(0)?,
            nesting: Nesting::default(),
            stack_size: 0,
        })
    }

    pub fn stack_size(&self) -> u32 {
        self.stack_size
    }

    pub fn generation(&self) -> Generation {
        self.chip.as_built().generation()
    }

    fn here(&self) -> u32 {
        self.control.len() as u32
    }

    /// Adds a control-flow instruction, and gives its address.
    fn add(&mut self, op: CfOp, address: u32, fields: u32, node: NodeId) -> Result<u32> {
        let body = if op.is_fetch_clause() { Body::FetchClause } else { Body::None };
        self.control.push(Control { words: [address, op.word(self.generation()) | fields], body, node })?;
        Ok(self.here() - 1)
    }

    /// Adds an instruction that has no fields.
    pub fn add_plain(&mut self, op: CfOp) -> Result<()> {
        self.add(op, 0, 0, NodeId::NONE).map(drop)
    }

    /// Adds an emit or a cut.
    pub fn add_emit(&mut self, op: CfOp, stream: u8) -> Result<()> {
        self.add(op, 0, cf1::COUNT.on(self.generation()).put(stream.into()), NodeId::NONE).map(drop)
    }

    /// Adds an export or a memory write.
    pub fn add_transfer(&mut self, words: [u32; 2], node: NodeId) -> Result<()> {
        self.control.push(Control { words, body: Body::None, node })
    }

    pub fn add_fetch(&mut self, words: [u32; 3], node: NodeId) -> Result<()> {
        self.fetches.push(FetchWords { words, node })
    }

    /// Makes a clause of the fetches that are in none yet.
    pub fn end_fetch_clause(&mut self, mode: FetchMode) -> Result<()> {
        let (first, generation) = (core::mem::replace(&mut self.fetch_start, self.fetches.len()), self.generation());
        let op = match mode.contains(FetchMode::VERTEX_CACHE) {
            true if HAS_STAGES && mode.contains(FetchMode::EVEN_WITHOUT_CACHE) => CfOp::Vtx,
            true if !generation.is_evergreen_or_later() && self.chip.has(Errata::NO_VERTEX_CACHE) => CfOp::VtxTc,
            true => CfOp::Vtx,
            false if HAS_GDS && mode.contains(FetchMode::GDS) => CfOp::Gds,
            false => CfOp::Tex,
        };
        let fields = fetch_count((self.fetches.len() - first).wrapping_sub(1) as u32, generation)
            | cf1::VALID_PIXEL_MODE.on(generation).flag(mode.contains(FetchMode::VALID_PIXELS));
        self.add(op, 2 * first as u32, fields, NodeId::NONE).map(drop)
    }
}
