//! Walks the entry point's function, and inlines each call by reading the callee again.
//!
//! This is the reader's control flow. It follows SPIR-V's blocks in structured order, and tells the
//! [`Flow`](crate::ir::Flow) of each if, loop and jump. What lies in between goes to [`instructions`].

mod calls;
mod control;
mod scan;
mod switch;

use super::decorations::Notes;
use super::ids::Marks;
use super::instructions::{self, arithmetic, composites, glsl, images, memory, quick, variable_pointers};
use super::op;
use super::preamble::Declared;
use super::values::Values;
use super::words::{Instruction, Module};
use crate::arena::{List, Scratch};
use crate::error::{Error, Place, Result};
use crate::ir::{FastMath, Flow, Initial, Op, Var};

struct Body<'b, 'r, 'a> {
    module: Module<'r>,
    values: &'b mut Values<'r, 'a>,
    notes: &'b Notes<'r>,
    /// The permissions of float operations that are not marked as precise, and whether any is.
    math: FastMath,
    has_precise: bool,
    /// The word at which the current instruction starts, and the id of its block.
    at: u32,
    block: u32,
    functions: List<'b, scan::Function>,
    call: calls::Call,
    callers: List<'b, calls::Caller>,
    constructs: List<'b, control::Construct>,
    /// True in the lanes that are falling from one case of a switch into the next.
    falls_through: Var,
}

pub(super) fn read<'r>(
    module: Module<'r>,
    values: &mut Values<'r, '_>,
    notes: &Notes<'r>,
    declared: Declared,
    scratch: Scratch,
) -> Result<()> {
    let mut body = Body {
        module,
        notes,
        math: declared.math,
        has_precise: declared.has_precise,
        at: declared.first_function,
        block: 0,
        functions: scratch.list(2)?,
        call: calls::Call::default(),
        callers: scratch.list(0)?,
        constructs: scratch.list(3)?,
        falls_through: values.lower.flow.declare(1, Initial::Zero)?,
        values,
    };
    let outcome = body.read_all(declared, scratch);
    body.values.builder().locate_failure(outcome, Place::Word(body.at))
}

impl<'b, 'r, 'a> Body<'b, 'r, 'a> {
    fn read_all(&mut self, declared: Declared, scratch: Scratch<'b>) -> Result<()> {
        self.spend(self.module.words.len() as u32 / 8)?;
        self.scan_functions()?;
        if self.functions.len() > 1 {
            self.callers = scratch.list(self.functions.len().min(4) - 1)?;
        }
        (self.at, self.values.builder().math) = (declared.first_function, self.math);
        self.read_blocks(declared.entry_function)?;
        if self.values.retry.is_due { Ok(()) } else { self.values.lower.finish(scratch) }
    }

    #[inline(never)]
    fn read_blocks(&mut self, entry_function: u32) -> Result<()> {
        let mut next = self.begin_entry_point(entry_function)?;
        let is_plain = !cfg!(small)
            && !self.has_precise
            && !self.values.origin.of.is_some()
            && !self.values.references.are_allowed;
        while self.follow(next)? {
            let (start, mut merge) = (self.at, 0);
            let last = if is_plain { self.read_run::<true>(&mut merge) } else { self.read_run_with_care(&mut merge) }?;
            self.spend(self.at - start + last.len())?;
            next = match last.opcode() {
                op::FunctionCall => self.read_call(last)?,
                _ => self.read_terminator(last, merge)?,
            };
        }
        Ok(())
    }

    #[inline(never)]
    fn read_run_with_care(&mut self, merge: &mut u32) -> Result<Instruction<'r>> {
        self.read_run::<false>(merge)
    }

    /// Reads up to a call or the end of the block, and gives that instruction. `merge` takes an `OpSelectionMerge`'s block.
    ///
    /// If the module is `PLAIN`, with nothing to do before each instruction, the commonest go straight to their quick ways.
    #[cfg_attr(not(small), inline(always))]
    fn read_run<const PLAIN: bool>(&mut self, merge: &mut u32) -> Result<Instruction<'r>> {
        let (values, mut stream) = (&mut *self.values, self.module.stream(self.at));
        loop {
            let instruction = stream.next()?;
            if !PLAIN {
                values.begin_instruction(self.at);
            }
            match instruction.opcode() {
                op::Load if PLAIN && quick::load(values, instruction).is_some() => Ok(()),
                op::Store if PLAIN && quick::store(values, instruction).is_some() => Ok(()),
                op::AccessChain if PLAIN && quick::access_chain(values, instruction).is_some() => Ok(()),
                op::CompositeExtract if PLAIN && quick::extract(values, instruction).is_some() => Ok(()),
                op::Load if PLAIN => memory::load(values, instruction),
                op::Store if PLAIN => memory::store(values, instruction),
                op::AccessChain if PLAIN => memory::access_chain(values, instruction),
                op::CompositeExtract if PLAIN => composites::extract(values, instruction),
                op::CompositeConstruct if PLAIN => composites::construct(values, instruction),
                op::VectorShuffle if PLAIN => composites::shuffle(values, instruction),
                op::FAdd if PLAIN => arithmetic::float_binary(values, instruction, Op::FAdd),
                op::FSub if PLAIN => arithmetic::binary(values, instruction, Op::FSub, 0),
                op::FMul if PLAIN => arithmetic::float_binary(values, instruction, Op::FMul),
                op::FDiv if PLAIN => arithmetic::binary(values, instruction, Op::FDiv, 0),
                op::VectorTimesScalar if PLAIN => arithmetic::scaled_vector(values, instruction),
                op::ExtInst if PLAIN => glsl::read_extended(values, instruction),
                op::ImageSampleImplicitLod if PLAIN => images::sample(values, instruction),
                op::Variable => {
                    if values.lower.flow.region() != values.frame.region || self.constructs.len() != self.call.depth {
                        return Err(Error::invalid("an OpVariable is not at the start of its function"));
                    }
                    let is_done = PLAIN && quick::variable(values, instruction).is_some();
                    if is_done { Ok(()) } else { memory::private_variable(values, instruction) }
                }
                op::SelectionMerge => {
                    *merge = instruction.word(1);
                    Ok(())
                }
                op::Phi | op::LoopMerge | op::Line | op::NoLine | op::Nop => Ok(()),
                op::FunctionCall | op::Branch | op::BranchConditional | op::Switch | op::Kill | op::Return => {
                    return Ok(instruction);
                }
                op::ReturnValue
                | op::Unreachable
                | op::TerminateInvocation
                | op::IgnoreIntersectionKHR
                | op::TerminateRayKHR
                | op::EmitMeshTasksEXT => {
                    return Ok(instruction);
                }
                _ => {
                    if !PLAIN && self.has_precise {
                        choose_math(values, instruction, self.math);
                    }
                    match !PLAIN && crate::subset::READS_EVERYTHING && values.references.are_allowed {
                        true => variable_pointers::read(values, instruction),
                        false => instructions::read(values, instruction),
                    }
                }
            }?;
            self.at += instruction.len();
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn flow(&mut self) -> &mut Flow<'r, 'a, 'r> {
        &mut self.values.lower.flow
    }

    #[cfg_attr(not(small), inline(always))]
    fn spend(&mut self, steps: u32) -> Result<()> {
        self.values.lower.budget.spend(steps)
    }
}

#[cold]
fn choose_math(values: &mut Values, instruction: Instruction, usual: FastMath) {
    let is_precise = values.ids.marks(instruction.result()).is_ok_and(|marks| marks.contains(Marks::PRECISE));
    values.builder().math = if is_precise { FastMath::empty() } else { usual };
}
