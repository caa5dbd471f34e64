//! Calls, which are inlined by reading the callee again.

use super::control::Next;
use super::ids::{Entry, Kind, Sort};
use super::pointers::Pointer;
use super::types::Class;
use super::values::wrong_type;
use super::words::Instruction;
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::{Flow, Initial, Region, Resource, Scope, Space, Var, VariableFlags};

/// The function that is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Call {
    pub function: u16,
    pub scope: Scope,
    pub region: Region,
    /// The first variable of its phis and escaping ids.
    pub variables: Var,
    /// Its result's type and first variable, unless it is void.
    result: Option<(Sort, Var)>,
    /// How many constructs were open when it was called.
    pub depth: usize,
}

/// A function that is waiting for its callee.
#[derive(Clone, Copy, Default)]
pub(super) struct Caller {
    call: Call,
    /// The place of the `OpFunctionCall`.
    at: u32,
    block: u32,
    pool: u32,
    pointers: u32,
}

impl Reader<'_, '_> {
    pub(super) fn begin_entry_point(&mut self) -> Result<Next> {
        self.begin_function(self.entry.function, Flow::ROOT, Instruction { words: &[] })
    }

    pub(super) fn read_call(&mut self, instruction: Instruction) -> Result<Next> {
        let (pool, pointers) = (self.pool.len() as u32, self.pointers.len() as u32);
        self.callers.push(Caller { call: self.call, at: self.at, block: self.block, pool, pointers })?;
        let scope = self.flow.begin_call()?;
        self.begin_function(instruction.word(3), scope, instruction)
    }

    fn begin_function(&mut self, id: u32, scope: Scope, call: Instruction) -> Result<Next> {
        let number = self.ids.expect(id, Kind::Function, "expected a function, and found id")?.low();
        let function = self.functions[number];
        if core::mem::replace(&mut self.functions[number].is_open, true) {
            return Err(Error::invalid("a function calls itself"));
        }
        let head = self.module.instruction(function.start)?;
        let sort = self.sort(head.word(1))?;
        let result = match self.info(sort).class {
            Class::Void => None,
            _ => Some((
                sort,
                self.scalars(sort).and_then(|count| self.flow.declare(count as usize, Initial::Undefined))?,
            )),
        };
        self.spend(function.variables + call.len())?;
        let variables = self.flow.declare(function.variables as usize, Initial::Undefined)?;
        let first_block = self.pass_arguments(number, call, function.start + head.len())?;
        let (region, depth) = (self.flow.region(), self.constructs.len());
        self.call = Call { function: number as u16, scope, region, variables, result, depth };
        Ok(Next::Arrive(first_block))
    }

    /// Makes the parameters from word `at` on stand for the arguments. Gives the first block.
    fn pass_arguments(&mut self, function: u32, call: Instruction, mut at: u32) -> Result<u32> {
        let mut arguments = call.words_from(4);
        loop {
            let instruction = self.module.instruction(at)?;
            at += instruction.len();
            match instruction.opcode() {
                op::Label if arguments.len() == 0 => return Ok(instruction.word(1)),
                op::FunctionParameter if arguments.len() != 0 => {
                    let id = arguments.next().unwrap_or(0);
                    let mut argument = self.operand(id)?;
                    if argument.kind == Kind::Pointer {
                        argument = self.qualify(function, instruction.word(2), id, argument)?;
                    }
                    self.define(instruction.word(2), argument)?;
                }
                op::Line | op::NoLine | op::ExtInst => self.spend(instruction.len())?,
                _ => return Err(Error::invalid("a function has no body, or not as many parameters as it is given")),
            }
        }
    }

    /// Makes a pointer that is passed as volatile and as coherent as the function's parameters are. The qualifiers of
    /// an image are those of its variable.
    fn qualify(&mut self, function: u32, parameter: u32, id: u32, argument: Entry) -> Result<Entry> {
        if self.ids.get(parameter)?.kind == Kind::Unknown {
            let flags = self.decorations_of(parameter)?.flags;
            self.functions[function].qualifiers |= flags & (VariableFlags::VOLATILE | VariableFlags::COHERENT);
        }
        let qualifiers = self.functions[function].qualifiers;
        if qualifiers.is_empty() {
            return Ok(argument);
        }
        let (mut pointer, ir) = (self.entry_as_pointer(id, argument)?, &mut *self.flow.builder.ir);
        let mut variable = *ir.variable(pointer.variable);
        if variable.resource() == Resource::StorageImage {
            variable.flags |= qualifiers.bits();
            ir.describe(pointer.variable, &variable);
        } else if matches!(pointer.space, Space::Global | Space::Shared) && !pointer.address.is_some() {
            pointer.note_flags(qualifiers);
            return self.pointer_entry(pointer);
        }
        Ok(argument)
    }

    pub(super) fn read_return(&mut self, instruction: Instruction) -> Result<Next> {
        match (instruction.opcode(), self.call.result) {
            (op::Return, None) => {}
            (op::ReturnValue, Some((sort, first))) => {
                let value = self.value_of(instruction.word(1), sort)?;
                self.store(&Pointer::to_variables(sort, first), value)?;
            }
            _ => return Err(wrong_type(instruction.word(1))),
        }
        self.flow.leave(self.call.scope);
        Ok(Next::Resume)
    }

    /// Goes back to the caller, once every path through the function has been read.
    pub(super) fn end_function(&mut self) -> Result<Next> {
        self.functions[self.call.function].is_open = false;
        let Some(caller) = self.callers.pop() else { return Ok(Next::Done) };
        self.pool.truncate(caller.pool.max(self.kept_pool) as usize);
        self.pointers.truncate(caller.pointers as usize);
        self.flow.close_guards()?;
        let result =
            self.call.result.map(|(sort, first)| self.load(&Pointer::to_variables(sort, first))).transpose()?;
        self.flow.end_scope()?;
        (self.call, self.at, self.block) = (caller.call, caller.at, caller.block);
        if !self.flow.is_reachable() {
            return Ok(Next::Resume);
        }
        let instruction = self.module.instruction(self.at)?;
        if let Some(result) = result {
            self.define(instruction.word(2), result)?;
        }
        self.at += instruction.len();
        Ok(Next::Run)
    }
}
