//! Calls on machine code, whoever compiled it: the clause markers, the checker and the disassembler.

use core::ffi::{c_char, c_void};
use core::mem::offset_of;

use shaderkiln::r600::check::{check, emulator_gaps};
use shaderkiln::r600::clauses::{self, CfAluOp, Constant, Nesting, Run};
use shaderkiln::r600::decode::{count, disassemble};

use crate::call::{Call, Growing, require_of};
use crate::chip::{self, kiln_chip};
use crate::report::{Failure, Result, kiln_report, kiln_status};
use crate::same_numbers;

/// A run that leaves the stack alone. The others are named after their control-flow instructions.
pub const KILN_RUN_PLAIN: u32 = 0;
pub const KILN_RUN_PUSH_BEFORE: u32 = 1;
pub const KILN_RUN_POP_AFTER: u32 = 2;
pub const KILN_RUN_POP2_AFTER: u32 = 3;
pub const KILN_RUN_CONTINUE: u32 = 4;
pub const KILN_RUN_BREAK: u32 = 5;
pub const KILN_RUN_ELSE_AFTER: u32 = 6;

/// The clauses run in whole-quad mode.
pub const KILN_WHOLE_QUAD: u32 = 1 << 0;
/// A clause may go on after a kill, as Mesa's often do.
pub const KILN_KILL_CONTINUES: u32 = 1 << 1;

/// The most words of markers that one clause needs.
pub const KILN_MAX_MARKER_WORDS: u32 = 6;

/// The vec4 that a constant operand reads.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_constant {
    /// Its place in the bank, below 4096.
    pub index: u16,
    /// Below 16.
    pub bank: u8,
    /// What is added to the bank at run time, from Evergreen on: 0 nothing, 1 CF_IDX0, 2 CF_IDX1.
    pub bank_index: u8,
}

same_numbers! {
    KILN_MAX_MARKER_WORDS => clauses::MAX_MARKER_WORDS,
    size_of::<kiln_constant>() => size_of::<Constant>(),
    offset_of!(kiln_constant, bank) => offset_of!(Constant, bank),
    offset_of!(kiln_constant, bank_index) => offset_of!(Constant, bank_index),
}

/// Where a run of ALU groups lies in its program, and what it does to the stack.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct kiln_run {
    pub struct_size: u32,
    pub chip: kiln_chip,
    /// Where the first group will be, in 64-bit units from the start of the program.
    pub address: u32,
    /// Where the first marker will be, likewise. A separate PUSH holds the address of the instruction after it.
    pub marker_address: u32,
    /// A KILN_RUN_*. A push goes on the first clause that updates the execution mask, or failing that on the last
    /// clause; any other kind goes on the last.
    pub kind: u32,
    /// Any of KILN_WHOLE_QUAD and KILN_KILL_CONTINUES.
    pub flags: u32,
    /// The loops and the ifs that are open before the run. They decide whether a push needs its own instruction.
    pub open_loops: u16,
    pub open_ifs: u16,
    /// How many of R124 to R127 are ordinary registers. The rest, from R127 down, are lost when a clause ends.
    pub ordinary_high_gprs: u32,
}

// SAFETY: as the trait asks.
unsafe impl Growing for kiln_run {}

impl kiln_run {
    fn translate(&self) -> Result<Run> {
        require_of("run.flags", self.flags & !(KILN_WHOLE_QUAD | KILN_KILL_CONTINUES) == 0, "a flag is unknown")?;
        let mut run = Run::new(chip::numbered("run.chip", self.chip)?);
        (run.address, run.marker_address) = (self.address, self.marker_address);
        run.kind = match self.kind {
            KILN_RUN_PLAIN => CfAluOp::Plain,
            KILN_RUN_PUSH_BEFORE => CfAluOp::PushBefore,
            KILN_RUN_POP_AFTER => CfAluOp::PopAfter,
            KILN_RUN_POP2_AFTER => CfAluOp::Pop2After,
            KILN_RUN_CONTINUE => CfAluOp::Continue,
            KILN_RUN_BREAK => CfAluOp::Break,
            KILN_RUN_ELSE_AFTER => CfAluOp::ElseAfter,
            _ => return Err(Failure::of("run.kind", "the kind is unknown")),
        };
        run.whole_quad = self.flags & KILN_WHOLE_QUAD != 0;
        run.kill_ends_clause = self.flags & KILN_KILL_CONTINUES == 0;
        run.nesting = Nesting { loops: self.open_loops, ifs: self.open_ifs };
        require_of("run.ordinary_high_gprs", self.ordinary_high_gprs <= run.clause_temporaries.into(), "it is over 4")?;
        run.clause_temporaries -= self.ordinary_high_gprs as u8;
        Ok(run)
    }
}

/// Cuts scheduled ALU groups into the fewest clauses, patches their constant selectors in place, and writes the
/// control-flow words that start the clauses to `markers`. `written` counts those words; two make an instruction.
///
/// `groups` holds encoded groups with their literals. A constant operand is one that the operation reads and whose
/// selector is that of any lock, such as 128; `constants` has one entry for each, in the order of the words.
/// Only what bears on the cuts is verified. After a failure the groups are as they were.
///
/// Returns KILN_OK, KILN_INVALID_INPUT, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_form_clauses(
    groups: *mut u32,
    group_words: usize,
    constants: *const kiln_constant,
    constant_count: usize,
    markers: *mut u32,
    marker_words: usize,
    run: *const kiln_run,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (groups, markers) =
                (call.output("groups", groups, group_words)?, call.output("markers", markers, marker_words)?);
            let (constants, run) =
                (call.input("constants", constants.cast(), constant_count)?, call.read("run", run)?.translate()?);
            call.written = clauses::form(&run, groups, constants, markers)?.marker_words;
            Ok(())
        })
    }
}

/// The least STACK_SIZE inside so many loops and ifs, or 0 for an unknown chip.
/// A program needs the largest over all its points, and at least 1 for CALL_FS.
#[unsafe(no_mangle)]
pub extern "C" fn kiln_stack_size(chip: kiln_chip, open_loops: u16, open_ifs: u16) -> u32 {
    chip::numbered("chip", chip).map_or(0, |chip| Nesting { loops: open_loops, ifs: open_ifs }.stack_size(chip))
}

/// Forms the ALU clauses of a whole program anew, and writes the program to `output`. `written` counts its words.
///
/// R124 to R127 are taken for clause temporaries. Returns KILN_OK, KILN_INVALID_INPUT, KILN_OVER_LIMIT or KILN_NO_ROOM.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_reform_clauses(
    code: *const u32,
    code_words: usize,
    output: *mut u32,
    output_words: usize,
    scratch: *mut c_void,
    scratch_size: usize,
    chip: kiln_chip,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (code, output) = (call.input("code", code, code_words)?, call.output("output", output, output_words)?);
            let scratch = call.memory("scratch", scratch, scratch_size)?;
            call.peak_bytes = scratch.len();
            call.written = clauses::reform(code, chip::numbered("chip", chip)?, scratch, output)?;
            Ok(())
        })
    }
}

/// Also refuse for a warning: what some working code does, but is suspect. Our own code passes with this.
pub const KILN_CHECK_CAUTIONS: u32 = 1 << 0;

/// Says whether a shader or a fetch shader is legal for a chip. R124 to R127 are taken for clause temporaries.
///
/// `flags` is 0 or KILN_CHECK_CAUTIONS. Returns KILN_OK, or KILN_INVALID_INPUT with the first broken rule and its word.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_check(
    code: *const u32,
    code_words: usize,
    chip: kiln_chip,
    flags: u32,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            require_of("flags", flags & !KILN_CHECK_CAUTIONS == 0, "a flag is unknown")?;
            let mut outcome = Ok(());
            check(call.input("code", code, code_words)?, chip::numbered("chip", chip)?, None, |complaint| {
                if outcome.is_ok() && (flags == KILN_CHECK_CAUTIONS || !complaint.rule.is_caution()) {
                    outcome = Err(complaint.into());
                }
            });
            outcome
        })
    }
}

/// Says whether a Wii U shader keeps to what the Cemu emulator implements. `kiln_check` says whether it is legal.
///
/// Returns KILN_OK, or KILN_INVALID_INPUT with the first form that Cemu rejects or misreads, and its word.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_check_for_emulators(
    code: *const u32,
    code_words: usize,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let mut first = None;
            emulator_gaps(call.input("code", code, code_words)?, |word, gap| _ = first.get_or_insert(gap.at(word)));
            first.map_or(Ok(()), |gap| Err(gap.into()))
        })
    }
}

/// Lists machine code as text with a NUL at its end. `written` is its length without the NUL.
///
/// Returns KILN_OK; KILN_NO_ROOM, with as much text as fits; or KILN_INVALID_INPUT, with the text up to the fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_disassemble(
    code: *const u32,
    code_words: usize,
    text: *mut c_char,
    text_size: usize,
    chip: kiln_chip,
    report: *mut kiln_report,
) -> kiln_status {
    unsafe {
        Call::run(report, |call| {
            let (code, text) = (call.input("code", code, code_words)?, call.output("text", text, text_size)?);
            let chip = chip::numbered("chip", chip)?;
            call.print(text, disassemble(code, chip))?;
            Ok(count(code, chip).map(drop)?)
        })
    }
}
