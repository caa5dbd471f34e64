//! Calls, which are inlined by reading the callee again.

use super::Body;
use super::control::Next;
use crate::error::{Error, Result};
use crate::ir::{Flow, Initial, Resource, Scope, Space, Var, VariableFlags};
use crate::lower::Pointer;
use crate::lower::types::Class;
use crate::spirv::read::ids::{Entry, Kind, Operand, bad_id};
use crate::spirv::read::instructions::memory;
use crate::spirv::read::op;
use crate::spirv::read::values::{Frame, Mark, wrong_type};
use crate::spirv::read::words::Instruction;

/// The function that is being read, beside its [`Frame`].
#[derive(Clone, Copy, Default)]
pub(super) struct Call {
    /// What a return leaves.
    scope: Scope,
    /// Where its result goes, unless it is void.
    result: Option<Pointer>,
    /// How many constructs were open when it was called.
    pub depth: usize,
}

/// A function that is waiting for its callee.
#[derive(Clone, Copy, Default)]
pub(super) struct Caller {
    call: Call,
    frame: Frame,
    /// The word of the `OpFunctionCall`.
    at: u32,
    block: u32,
    mark: Mark,
}

impl Body<'_, '_, '_> {
    pub(super) fn begin_entry_point(&mut self, id: u32) -> Result<Next> {
        self.begin_function(id, Flow::ROOT, Instruction { words: &[] })
    }

    pub(super) fn read_call(&mut self, instruction: Instruction) -> Result<Next> {
        let (frame, mark) = (self.values.frame, self.values.mark());
        self.callers.push(Caller { call: self.call, frame, at: self.at, block: self.block, mark })?;
        let scope = self.flow().begin_call()?;
        self.begin_function(instruction.operand(0), scope, instruction)
    }

    fn begin_function(&mut self, id: u32, scope: Scope, call: Instruction) -> Result<Next> {
        let Entry::Function(number) = *self.values.ids.get(id)? else {
            return Err(bad_id("expected a function, and found id", id));
        };
        let function = self.functions[number];
        if core::mem::replace(&mut self.functions[number].is_open, true) {
            return Err(Error::invalid("a function calls itself"));
        }
        let head = self.module.instruction(function.start)?;
        let (ty, lower) = (self.values.ids.ty(head.result_type())?, &mut self.values.lower);
        let mut result = None;
        if lower.types[ty].class != Class::Void {
            let scalars = lower.count_scalars(ty)?;
            result = Some(match self.values.retry.copies_large_values && lower.is_large(ty) {
                true => lower.declare_private(ty, true)?,
                false => Pointer::to_variables(ty, lower.flow.declare(scalars as usize, Initial::Undefined)?),
            });
        }
        self.spend(function.variables + call.len())?;
        let variables = match function.variables {
            0 => Var::default(),
            count => self.flow().declare(count as usize, Initial::Undefined)?,
        };
        let first_block = self.pass_arguments(number, call, function.start + head.len())?;
        self.values.frame = Frame { function: number, region: self.flow().region(), variables };
        self.call = Call { scope, result, depth: self.constructs.len() };
        Ok(Next::Arrive(first_block))
    }

    /// Makes the parameters from word `at` on stand for the arguments. Gives the first block.
    fn pass_arguments(&mut self, function: u16, call: Instruction, mut at: u32) -> Result<u32> {
        let mut arguments = call.operands_from(1);
        loop {
            let instruction = self.module.instruction(at)?;
            at += instruction.len();
            match instruction.opcode() {
                op::Label if arguments.len() == 0 => return Ok(instruction.word(1)),
                op::FunctionParameter if arguments.len() != 0 => {
                    let id = arguments.next().unwrap_or(0);
                    let mut argument = self.values.operand(id)?;
                    if argument.kind == Kind::Pointer {
                        argument = self.qualify(function, instruction.result(), id, argument)?;
                    }
                    self.values.define(instruction.result(), argument)?;
                }
                op::Line | op::NoLine | op::ExtInst => self.spend(instruction.len())?,
                _ => return Err(Error::invalid("a function has no body, or not as many parameters as it is given")),
            }
        }
    }

    /// Makes a pointer that is passed as volatile and as coherent as the function's parameters are. The qualifiers of
    /// an image are those of its variable.
    fn qualify(&mut self, function: u16, parameter: u32, id: u32, argument: Operand) -> Result<Operand> {
        if self.values.ids.get(parameter)?.as_undefined().is_some() {
            let flags = self.notes.of(&mut self.values.ids, parameter)?.qualifiers.flags;
            self.functions[function].qualifiers |= flags & (VariableFlags::VOLATILE | VariableFlags::COHERENT);
        }
        let qualifiers = self.functions[function].qualifiers;
        if qualifiers.is_empty() {
            return Ok(argument);
        }
        let (mut pointer, ir) = (self.values.as_pointer(id, argument)?, &mut *self.values.builder().ir);
        if ir.variable(pointer.variable).resource() == Resource::StorageImage {
            ir.qualify(pointer.variable, qualifiers);
        } else if matches!(pointer.space, Space::Global | Space::Shared) && !pointer.address.is_some() {
            pointer.qualify(qualifiers);
            return self.values.keep_pointer(pointer);
        }
        Ok(argument)
    }

    pub(super) fn read_return(&mut self, instruction: Instruction) -> Result<Next> {
        match (instruction.opcode(), self.call.result) {
            (op::Return, None) => {}
            (op::ReturnValue, Some(result)) => memory::store_id(self.values, &result, instruction.word(1))?,
            _ => return Err(wrong_type(instruction.word(1))),
        }
        self.values.lower.flow.leave(self.call.scope);
        Ok(Next::Resume)
    }

    /// Goes back to the caller, once every path through the function has been read.
    pub(super) fn end_function(&mut self) -> Result<Next> {
        self.functions[self.values.frame.function].is_open = false;
        let Some(caller) = self.callers.pop() else { return Ok(Next::Done) };
        self.values.release(caller.mark);
        let lower = &mut self.values.lower;
        lower.flow.close_guards()?;
        let place = self.call.result;
        let result = place.filter(|place| !place.is_memory()).map(|place| lower.load(&place)).transpose()?;
        let needs_guard = lower.flow.close_scope()?;
        (self.call, self.values.frame, self.at, self.block) = (caller.call, caller.frame, caller.at, caller.block);
        if !self.flow().is_reachable() {
            return Ok(Next::Resume);
        }
        let instruction = self.module.instruction(self.at)?;
        if let Some(result) = result {
            self.values.define_value(instruction, result)?;
        } else if let Some(large) = place {
            self.values.define_unloaded(instruction.result(), large)?;
        }
        if needs_guard {
            self.flow().guard()?;
        }
        self.at += instruction.len();
        Ok(Next::Run)
    }
}
