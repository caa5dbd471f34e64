//! Says whether machine code is legal for a chip, whoever compiled it.
//!
//! It reads only the words, through the decoder, and shares no logic with the back end. [`Rule`] lists what it tests.
//! [`emulator_gaps`] finds what is legal on the Wii U, but fails in its emulators.

mod clause;
mod emulated_stages;
mod emulators;
mod exports;
mod fetch;
pub(crate) mod flow;
mod gds;
mod group;
mod ports;
mod stages;
mod state;

pub use emulators::{EmulatorGap, emulator_gaps};

use super::decode::{CfKind, Program};
use super::isa::{CfOp, FIRST_CLAUSE_TEMPORARY, GPR_COUNT};
use super::mir::HAS_GDS;
use super::registers::{StageRegisters, VertexRegisters};
use super::{Chip, Complaint, Generation, Registers, Rule};

/// Calls `report` with each rule that `code` breaks. With `registers`, it also tests that they suit the code;
/// without, R124 to R127 are taken for clause temporaries.
pub fn check(code: &[u32], chip: Chip, registers: Option<&Registers>, mut report: impl FnMut(Complaint)) {
    let program = Program::new(code, chip.generation());
    let cf_end = match program.instructions().try_fold(0, |_, cf| cf.map(|cf| cf.next)) {
        Ok(cf_end) => cf_end,
        Err(complaint) => return report(complaint),
    };
    let mut checker =
        Checker { chip, generation: chip.generation(), registers, seen: Seen::default(), report: &mut report };
    let (mut flow, mut exports) = (flow::Flow::default(), exports::Exports::default());
    for cf in program.instructions().flatten() {
        match &cf.kind {
            CfKind::Alu(clause) => {
                checker.require(clause.address >= cf_end, Rule::ClauseInControlFlow, cf.word());
                clause::check(&mut checker, &cf, clause, program.groups(clause));
            }
            CfKind::Fetch(clause) => {
                checker.require(clause.address >= cf_end, Rule::ClauseInControlFlow, cf.word());
                fetch::check(&mut checker, &cf, clause, program.fetches(clause));
                if HAS_GDS {
                    gds::check(&mut checker, program.gds(clause));
                }
            }
            CfKind::Transfer(transfer) => exports.add(&mut checker, &cf, transfer, flow.is_nested()),
            CfKind::Flow { op, target, .. } => {
                checker.require(!op.has_target() || *target < cf_end, Rule::TargetOutside, cf.word());
                checker.seen.fetch_shader |= *op == CfOp::CallFs;
            }
        }
        if cfg!(feature = "stages") {
            stages::add(&mut checker, &cf, flow.is_nested());
        }
        flow.add(&mut checker, &cf);
    }
    let last_word = 2 * (cf_end as usize).saturating_sub(1);
    exports.finish(&mut checker, last_word);
    state::check(&mut checker);
}

/// The first rule that `code` breaks, warnings included.
pub fn first_complaint(code: &[u32], chip: Chip, registers: Option<&Registers>) -> Result<(), Complaint> {
    let mut first = None;
    check(code, chip, registers, |complaint| _ = first.get_or_insert(complaint));
    first.map_or(Ok(()), Err)
}

/// What the program has done so far.
#[derive(Default)]
struct Seen {
    alu_clause: bool,
    fetch_shader: bool,
    cut: bool,
    branch_or_emit: bool,
    /// How many TF_WRITEs.
    factors: u32,
    /// One bit for each index mode whose register an earlier clause loaded.
    indices: u8,
}

struct Checker<'a> {
    chip: Chip,
    generation: Generation,
    registers: Option<&'a Registers>,
    seen: Seen,
    report: &'a mut dyn FnMut(Complaint),
}

impl Checker<'_> {
    fn require(&mut self, holds: bool, rule: Rule, word: usize) {
        if !holds {
            (self.report)(rule.at(word));
        }
    }

    /// Without registers, any stage is taken to be the right one.
    fn require_stage(&mut self, is_right: impl FnOnce(&StageRegisters) -> bool, word: usize) {
        self.require(self.registers.is_none_or(|registers| is_right(&registers.stage)), Rule::StageInstruction, word);
    }

    /// Whether the code so far may be that of a copy shader, which calls no fetch shader.
    fn is_copy_shader(&self) -> bool {
        let may_be = self.registers.is_none_or(|registers| {
            matches!(registers.stage, StageRegisters::Vertex(VertexRegisters { tessellator: None, .. }))
        });
        may_be && !self.seen.fetch_shader
    }

    /// Reports what could not be decoded.
    fn readable<T>(&mut self, item: Result<T, Complaint>) -> Option<T> {
        item.map_err(&mut *self.report).ok()
    }

    fn first_temporary(&self) -> u32 {
        self.registers
            .map_or(FIRST_CLAUSE_TEMPORARY, |registers| GPR_COUNT.saturating_sub(registers.clause_temporaries.into()))
    }

    /// A register of an ALU instruction, which may be a clause temporary.
    fn use_in_alu(&mut self, gpr: u32, word: usize) {
        let exists = gpr >= self.first_temporary() || self.registers.is_none_or(|registers| gpr < registers.gprs());
        self.require(exists, Rule::GprCount, word);
    }

    fn use_outside_alu(&mut self, gpr: u32, word: usize) {
        self.require(gpr < self.first_temporary(), Rule::TemporaryOutsideAlu, word);
        self.use_in_alu(gpr, word);
    }

    fn use_index(&mut self, mode: u32, word: usize) {
        self.require(mode == 0 || self.seen.indices >> (mode & 3) & 1 == 1, Rule::IndexNotLoaded, word);
    }

    /// Scratch memory up to and including this vec4.
    fn use_scratch(&mut self, last_element: u32, word: usize) {
        let fits = self.registers.is_none_or(|registers| last_element < registers.scratch_dwords / 4);
        self.require(fits, Rule::ScratchSize, word);
    }
}
