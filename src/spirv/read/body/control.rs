//! Walks a function's blocks in structured order, with a stack of the constructs that are open.
//!
//! A construct *claims* the labels that end it. A path runs from block to block until it meets a claimed label or
//! returns; then the innermost construct starts its next path, or closes and lets a path start at its merge block.
//!
//! A loop claims its header, its continue target and its merge block. So a branch to the merge block is a break, and one
//! to the continue target leaves the scope of the body. A phi is a variable, which each edge writes and the block reads.

use spirv::LoopControl;

use super::Body;
use crate::error::{Error, Place, Result};
use crate::ir::{LoopHints, MOST_NESTED_GUARDS, Op, Scope, Stage, Type, Value};
use crate::lower::{Pointer, STEPS_PER_BLOCK};
use crate::spirv::read::ids::{Entry, Label, bad_id};
use crate::spirv::read::instructions::{add_ending, memory, meshes};
use crate::spirv::read::op;
use crate::spirv::read::words::Instruction;
use crate::subset::READS_EVERYTHING;

/// Ifs, loops and switches that are open at once, in all the calls that are.
const MAX_NESTING: u32 = 2048;

/// What the walk does next.
#[derive(Clone, Copy)]
pub(super) enum Next {
    /// Reads instructions from `self.at` on.
    Run,
    /// Takes the edge from the current block to this label.
    Goto(u32),
    /// As `Goto`, with the label's phis seen to already.
    Arrive(u32),
    /// The path has ended.
    Resume,
    Done,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Then,
    Else,
    LoopBody,
    Continuing,
    Switch,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    pub form: Form,
    /// The block that opened it.
    pub header: u32,
    /// Its merge block; 0 for a conditional branch that has none of its own.
    pub merge: u32,
    /// An if's second target, a loop's continue target, or the case that a switch's last one fell into.
    pub next: u32,
    /// The claim that the merge block had before.
    pub outer_claim: u16,
    /// One more than the index of the innermost loop, which may be this; or 0.
    pub innermost_loop: u16,
    /// A loop's body, or a switch's current case.
    pub scope: Scope,
    /// Whether some path has reached the merge block, and the continue target.
    pub is_merged: bool,
    pub is_continued: bool,
    /// Whether an if or a case is in the IR, which it is not if its condition is constant.
    pub is_built: bool,
    /// The word of an `OpSwitch`, how many of its targets have been read, and its selector's type.
    pub at: u32,
    pub cases_read: u32,
    pub selector: Type,
}

const UNSTRUCTURED: Error = Error::invalid("a branch breaks the rules of structured control flow");

impl Body<'_, '_, '_> {
    /// Follows control flow until there are instructions to read. False if the shader has ended.
    #[inline(never)]
    pub(super) fn follow(&mut self, mut next: Next) -> Result<bool> {
        loop {
            next = match next {
                Next::Run => return Ok(true),
                Next::Done => return Ok(false),
                Next::Goto(label) => self.write_phis(label).and_then(|target| self.arrive(label, target))?,
                Next::Arrive(label) => self.label(label).and_then(|target| self.arrive(label, target))?,
                Next::Resume => self.resume()?,
            };
        }
    }

    /// An instruction that ends a block. `merge` is what an `OpSelectionMerge` before it named, or 0.
    #[inline(never)]
    pub(super) fn read_terminator(&mut self, instruction: Instruction, merge: u32) -> Result<Next> {
        match instruction.opcode() {
            op::Branch => Ok(Next::Goto(instruction.word(1))),
            op::BranchConditional => self.read_conditional(instruction, merge),
            op::Switch => self.begin_switch(instruction, merge),
            op::Return | op::ReturnValue => self.read_return(instruction),
            op::IgnoreIntersectionKHR | op::TerminateRayKHR => {
                let is_hit = instruction.opcode() == op::TerminateRayKHR;
                add_ending(self.values, if is_hit { Op::TerminateRay } else { Op::IgnoreIntersection }, Stage::AnyHit)?;
                self.flow().end_invocation();
                Ok(Next::Resume)
            }
            opcode => {
                if opcode == op::EmitMeshTasksEXT && READS_EVERYTHING {
                    meshes::emit_tasks(self.values, instruction)?;
                } else if opcode != op::Unreachable {
                    add_ending(self.values, Op::Discard, Stage::Fragment)?;
                }
                self.flow().end_invocation();
                Ok(Next::Resume)
            }
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn label(&mut self, id: u32) -> Result<Label> {
        self.label_mut(id).map(|label| *label)
    }

    #[cfg_attr(not(small), inline(always))]
    fn label_mut(&mut self, id: u32) -> Result<&mut Label> {
        let function = &self.functions[self.values.frame.function];
        match self.values.ids.get(id)? {
            Entry::Label(label) if (function.start..=function.end).contains(&{ label.start }) => Ok(label),
            _ => Err(bad_id("expected a label of this function, and found id", id)),
        }
    }

    /// Sets which construct a label ends, and gives the one that it ended before.
    pub(super) fn claim(&mut self, label: u32, claim: u16) -> Result<u16> {
        let label = self.label_mut(label)?;
        let before = label.claim;
        label.claim = claim;
        Ok(before)
    }

    pub(super) fn top(&mut self) -> &mut Construct {
        self.constructs.top()
    }

    fn innermost_loop(&self) -> u16 {
        self.constructs.last().map_or(0, |top| top.innermost_loop)
    }

    /// Opens a construct at the current block, and gives its claim.
    pub(super) fn open(&mut self, mut construct: Construct) -> Result<u16> {
        if self.constructs.len() >= MAX_NESTING as usize {
            return Err(Error::limit(MAX_NESTING, "nested ifs, loops and switches"));
        }
        let claim = self.constructs.len() as u16 + 1;
        construct.header = self.block;
        construct.innermost_loop = if construct.form == Form::LoopBody { claim } else { self.innermost_loop() };
        if construct.merge != 0 {
            construct.outer_claim = self.claim(construct.merge, claim)?;
        }
        self.constructs.push(construct).map(|()| claim)
    }

    pub(super) fn close(&mut self) -> Result<Next> {
        let construct = self.constructs.pop_top();
        if construct.merge == 0 {
            return Ok(Next::Resume);
        }
        self.claim(construct.merge, construct.outer_claim)?;
        if self.flow().is_reachable() {
            if construct.is_merged {
                return Ok(Next::Arrive(construct.merge));
            }
            self.flow().end_invocation();
        }
        Ok(Next::Resume)
    }

    /// Calls `visit` for each phi of a block, with its variables.
    fn for_each_phi(&mut self, block: Label, visit: fn(&mut Self, Instruction, &Pointer) -> Result<()>) -> Result<()> {
        let (mut at, mut first) = (block.start, self.values.frame.variables.plus(block.first_phi as usize));
        loop {
            let instruction = self.module.instruction(at)?;
            self.spend(instruction.len())?;
            match instruction.opcode() {
                op::Phi => {
                    let ty = self.values.ids.ty(instruction.result_type())?;
                    let visited = visit(self, instruction, &Pointer::to_variables(ty, first));
                    visited.map_err(|error| error.at(Place::Word(at)))?;
                    first = first.plus(self.values.lower.types[ty].scalars as usize);
                }
                op::Line | op::NoLine | op::ExtInst => {}
                _ => return Ok(()),
            }
            at += instruction.len();
        }
    }

    /// Gives the phis at `label` their values on the edge from the current block.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn write_phis(&mut self, label: u32) -> Result<Label> {
        let target = self.label(label)?;
        if target.has_phis {
            self.for_each_phi(target, |body, phi, variables| {
                let block = body.block.to_le_bytes();
                let input = phi.tail(3).as_chunks().0.iter().find(|[_, from]| *from == block);
                let &[id, _] = input.ok_or(bad_id("an OpPhi has no value for block", body.block))?;
                memory::store_id(body.values, variables, u32::from_le_bytes(id))
            })?;
        }
        Ok(target)
    }

    fn read_phis(&mut self, block: Label) -> Result<()> {
        self.for_each_phi(block, |body, phi, variables| {
            let value = body.values.lower.load(variables)?;
            body.values.define_value(phi, value)?;
            // Otherwise each construct around this one would give the variables a phi of its own.
            let nothing = body.values.lower.undefined(variables.ty)?;
            body.values.store(variables, nothing)
        })
    }

    #[cfg_attr(not(small), inline(always))]
    fn arrive(&mut self, label: u32, target: Label) -> Result<Next> {
        if target.claim != 0 {
            return self.exit(label, target.claim).map(|()| Next::Resume);
        }
        self.spend(STEPS_PER_BLOCK)?;
        (self.block, self.at) = (label, target.start);
        if target.loop_merge != 0 {
            self.begin_loop(self.module.instruction(target.loop_merge)?)?;
        }
        if target.has_phis {
            self.read_phis(target)?;
        }
        Ok(Next::Run)
    }

    /// Ends the path at a label that a construct has claimed.
    fn exit(&mut self, label: u32, claim: u16) -> Result<()> {
        let (index, innermost_loop) = (usize::from(claim) - 1, self.innermost_loop());
        let is_innermost = self.constructs.tail(index + 1).iter().rev().all(|inner| inner.merge == 0);
        self.spend(if is_innermost { (self.constructs.len() - index) as u32 } else { 1 })?;
        let construct = &mut self.constructs[index];
        construct.is_merged |= label == construct.merge;
        match construct.form {
            _ if innermost_loop > claim => return Err(UNSTRUCTURED),
            Form::Then | Form::Else if is_innermost => {}
            Form::LoopBody | Form::Continuing if label == construct.merge => self.values.lower.flow.break_loop(),
            Form::LoopBody if label == construct.next => {
                construct.is_continued = true;
                self.values.lower.flow.leave(construct.scope);
            }
            Form::Continuing if is_innermost => {}
            Form::Switch if label == construct.merge => self.values.lower.flow.leave(construct.scope),
            Form::Switch if construct.next == 0 || construct.next == label => {
                construct.next = label;
                let falls = self.values.lower.flow.builder.bool(true);
                self.values.lower.flow.write(self.falls_through, falls);
                self.values.lower.flow.leave(construct.scope);
            }
            _ => return Err(UNSTRUCTURED),
        }
        Ok(())
    }

    fn resume(&mut self) -> Result<Next> {
        self.values.lower.flow.builder.status()?;
        if self.constructs.len() == self.call.depth {
            return self.end_function();
        }
        let top = *self.top();
        match top.form {
            Form::Then if top.next != top.merge || self.label(top.next)?.has_phis => {
                self.flow().begin_else()?;
                (self.top().form, self.block) = (Form::Else, top.header);
                Ok(Next::Goto(top.next))
            }
            Form::Then | Form::Else => {
                self.top().is_merged |= top.form == Form::Then;
                if top.is_built {
                    self.flow().end_if()?;
                }
                self.close()
            }
            Form::LoopBody => {
                self.flow().end_scope()?;
                if top.next != top.header {
                    self.claim(top.next, 0)?;
                }
                self.top().form = Form::Continuing;
                Ok(if top.is_continued && self.flow().is_reachable() { Next::Arrive(top.next) } else { Next::Resume })
            }
            Form::Continuing => {
                self.claim(top.header, 0)?;
                self.flow().end_loop()?;
                self.close()
            }
            Form::Switch => self.end_case(),
        }
    }

    fn begin_loop(&mut self, merge: Instruction) -> Result<()> {
        let (control, next) = (LoopControl::from_bits_retain(merge.word(3)), merge.word(2));
        let mut hints = LoopHints::empty();
        hints.set(LoopHints::UNROLL, control.contains(LoopControl::UNROLL));
        hints.set(LoopHints::DONT_UNROLL, control.contains(LoopControl::DONT_UNROLL));
        self.label(merge.word(1))?;
        self.flow().begin_loop(hints)?;
        let scope = self.flow().begin_scope()?;
        let claim =
            self.open(Construct { form: Form::LoopBody, merge: merge.word(1), next, scope, ..Construct::default() })?;
        if self.claim(self.block, claim)? != 0 || (next != self.block && self.claim(next, claim)? != 0) {
            return Err(Error::invalid("a loop shares its header or its continue target with another construct"));
        }
        Ok(())
    }

    /// The value of a condition, if it is constant. An attempt that is lost has wrong values, so it reads on
    /// down both ways.
    pub(super) fn known(&self, condition: Value) -> Option<bool> {
        self.values
            .lower
            .flow
            .builder
            .ir
            .constant(condition)
            .filter(|_| !self.values.retry.is_due)
            .map(|bits| bits != 0)
    }

    /// The target of a branch without a merge block that is to be an if of its own, with what follows after it and not
    /// in its other arm. A break always is; a `continue` or the end of a case only where such arms would nest deeply.
    fn early_exit(&mut self, targets: [u32; 2]) -> Result<Option<u32>> {
        let exit = self.constructs.get(usize::from(self.innermost_loop()).wrapping_sub(1)).map(|inner| inner.merge);
        let innermost = self.constructs.tail(self.call.depth).last_chunk::<MOST_NESTED_GUARDS>();
        if exit.is_some_and(|exit| targets.contains(&exit)) {
            return Ok(exit);
        } else if innermost.is_some_and(|open| open.iter().all(|construct| construct.merge == 0)) {
            for target in targets {
                let claim = usize::from(self.label(target)?.claim);
                let owner = self.constructs.get(claim.wrapping_sub(1));
                if owner.is_some_and(|owner| matches!(owner.form, Form::LoopBody | Form::Switch)) {
                    return Ok(Some(target));
                }
            }
        }
        Ok(None)
    }

    fn read_conditional(&mut self, instruction: Instruction, mut merge: u32) -> Result<Next> {
        let [condition, ..] = self.values.components(instruction.word(1), Type::BOOL)?;
        let (if_true, if_false) = (instruction.word(2), instruction.word(3));
        // Old modules let a merge block end an outer construct too.
        if merge != 0 && self.label(merge)?.claim != 0 {
            merge = 0;
        }
        if let Some(holds) = self.known(condition).or((if_true == if_false).then_some(true)) {
            if merge != 0 {
                self.open(Construct { form: Form::Else, merge, ..Construct::default() })?;
            }
            return Ok(Next::Goto(if holds { if_true } else { if_false }));
        }
        self.flow().begin_if(condition)?;
        if merge == 0
            && let Some(exit) = self.early_exit([if_true, if_false])?
        {
            if exit == if_false {
                self.flow().begin_else()?;
            }
            let target = self.write_phis(exit)?;
            self.exit(exit, target.claim)?;
            self.flow().end_if()?;
            return Ok(Next::Goto(if exit == if_true { if_false } else { if_true }));
        }
        self.label(if_false)?;
        self.open(Construct { form: Form::Then, merge, next: if_false, is_built: true, ..Construct::default() })?;
        Ok(Next::Goto(if_true))
    }
}
