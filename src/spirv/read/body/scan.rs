//! A light pass over the functions: where they and their blocks start, and which variables they will need.

use super::Body;
use crate::error::{Error, Result};
use crate::ir::{FastMath, VariableFlags};
use crate::spirv::read::ids::{Entry, Label, bad_id};
use crate::spirv::read::op;
use crate::spirv::read::words::Instruction;

const MAX_FUNCTIONS: u32 = u16::MAX as u32;

/// By the low byte of an opcode.
const OF_INTEREST: [bool; 256] = {
    let (mut table, mut opcodes) =
        ([false; _], [op::Label, op::Phi, op::LoopMerge, op::IsNan, op::IsInf, op::FunctionEnd].as_slice());
    while let [opcode, rest @ ..] = opcodes {
        (table[*opcode as usize], opcodes) = (true, rest);
    }
    table
};

#[derive(Clone, Copy, Default)]
pub(super) struct Function {
    /// The words of its `OpFunction` and its `OpFunctionEnd`.
    pub start: u32,
    pub end: u32,
    /// How many scalars its phis and escaping ids have.
    pub variables: u32,
    /// It is being read.
    pub is_open: bool,
    /// `Volatile` and `Coherent`, if any parameter has them. Its first call finds them.
    pub qualifiers: VariableFlags,
}

impl Body<'_, '_, '_> {
    pub(super) fn scan_functions(&mut self) -> Result<()> {
        while (self.at as usize) < self.module.words.len() {
            let instruction = self.module.instruction(self.at)?;
            match instruction.opcode() {
                op::Function => self.scan_function(instruction)?,
                op::Line | op::NoLine | op::ExtInst => self.at += instruction.len(),
                _ => return Err(Error::invalid("an instruction stands between two functions")),
            }
        }
        Ok(())
    }

    /// Leaves `self.at` after the function.
    #[inline(never)]
    fn scan_function(&mut self, head: Instruction) -> Result<()> {
        if self.functions.len() >= MAX_FUNCTIONS as usize {
            return Err(Error::limit(MAX_FUNCTIONS, "functions"));
        }
        self.values.ids.declare(head.result(), Entry::Function(self.functions.len() as u16))?;
        let (mut function, mut block) = (Function { start: self.at, ..Function::default() }, 0);
        loop {
            self.at = self.module.skip_to(self.at, &OF_INTEREST);
            let instruction = self.module.instruction(self.at)?;
            let (opcode, end) = (instruction.opcode(), self.at + instruction.len());
            if opcode == op::Label {
                block = instruction.word(1);
                self.values.ids.declare(block, Entry::Label(Label { start: end, ..Label::default() }))?;
            } else if opcode == op::FunctionEnd {
                (function.end, self.at) = (self.at, end);
                break;
            } else if matches!(opcode, op::Phi | op::LoopMerge) {
                self.note_in_label(instruction, block, &mut function)?;
            } else if matches!(opcode, op::IsNan | op::IsInf) {
                // The shader expects such values, so none may be assumed away.
                self.math -= FastMath::FINITE;
            }
            self.at = end;
        }
        if self.values.retry.has_escapes {
            self.scan_escapes(&mut function)?;
        }
        self.functions.push(function)
    }

    /// Notes that `block` has a phi, or heads a loop.
    #[inline(never)]
    fn note_in_label(&mut self, instruction: Instruction, block: u32, function: &mut Function) -> Result<()> {
        let Entry::Label(label) = self.values.ids.get(block)? else {
            return Err(bad_id("an instruction is outside any block: block", block));
        };
        if instruction.opcode() == op::LoopMerge {
            label.loop_merge = self.at;
            return Ok(());
        } else if !label.has_phis {
            (label.has_phis, label.first_phi) = (true, function.variables);
        }
        let ty = self.values.ids.ty(instruction.result_type())?;
        self.values.lower.count_scalars(ty).map(|scalars| function.variables += scalars)
    }

    #[cold]
    fn scan_escapes(&mut self, function: &mut Function) -> Result<()> {
        let (mut at, number) = (function.start, self.functions.len() as u16);
        while at < function.end {
            let instruction = self.module.instruction(at)?;
            at += instruction.len();
            let (ty, id) = (instruction.result_type(), instruction.result());
            if ty.max(id) < self.module.id_bound && instruction.opcode() != op::Line {
                function.variables += self.values.add_escape(instruction, number, function.variables)?;
            }
        }
        Ok(())
    }
}
