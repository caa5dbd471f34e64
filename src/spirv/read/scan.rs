//! A light pass over the functions: where they and their blocks start, and which variables they will need.

use super::ids::{Entry, Kind, Marks, Sort, pair};
use super::limits::MAX_FUNCTIONS;
use super::values::Escape;
use super::words::Instruction;
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::FastMath;

#[derive(Clone, Copy, Default)]
pub(super) struct Function {
    /// The places of its `OpFunction` and its `OpFunctionEnd`.
    pub start: u32,
    pub end: u32,
    /// How many scalars its phis and escaping ids have.
    pub variables: u32,
    /// It is being read.
    pub is_open: bool,
    /// `Volatile` and `Coherent`, if any parameter has them. Its first call finds them.
    pub qualifiers: crate::ir::VariableFlags,
}

impl Reader<'_, '_> {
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
        self.ids.declare(head.word(2), Entry::new(Kind::Function, Sort::default(), self.functions.len() as u64))?;
        let (mut function, mut block) = (Function { start: self.at, ..Function::default() }, 0);
        let mut stream = self.module.stream(self.at);
        loop {
            let instruction = stream.next()?;
            match instruction.opcode() {
                // Most instructions are of no interest, and are told so at one comparison.
                op::Variable..op::IsNan => {}
                op::Label => {
                    block = instruction.word(1);
                    let start = self.at + instruction.len();
                    self.ids.declare(block, Entry::new(Kind::Label, Sort::default(), start.into()))?;
                }
                op::Phi | op::LoopMerge => self.scan_block_trait(instruction, block, &mut function)?,
                // The shader expects such values, so none may be assumed away.
                op::IsNan | op::IsInf => self.math -= FastMath::FINITE,
                op::FunctionEnd => {
                    function.end = self.at;
                    self.at += instruction.len();
                    break;
                }
                _ => {}
            }
            self.at += instruction.len();
        }
        if self.progress.has_escapes {
            self.scan_escapes(&mut function)?;
        }
        self.functions.push(function)
    }

    #[inline(never)]
    fn scan_block_trait(&mut self, instruction: Instruction, block: u32, function: &mut Function) -> Result<()> {
        let mut label = self.ids.expect(block, Kind::Label, "an instruction is outside any block: block")?;
        if instruction.opcode() == op::LoopMerge {
            label.data = pair(label.low(), self.at);
        } else {
            label.tag = if label.tag == 0 { function.variables + 1 } else { label.tag };
            function.variables += self.sort(instruction.word(1)).and_then(|sort| self.scalars(sort))?;
        }
        *self.ids.get(block)? = label;
        Ok(())
    }

    #[cold]
    fn scan_escapes(&mut self, function: &mut Function) -> Result<()> {
        let mut at = function.start;
        while at < function.end {
            let instruction = self.module.instruction(at)?;
            at += instruction.len();
            let (ty, id) = (instruction.word(1), instruction.word(2));
            if ty.max(id) >= self.module.id_bound || instruction.opcode() == op::Line {
                continue;
            }
            let ty = *self.ids.get(ty)?;
            if matches!(ty.kind, Kind::Type | Kind::PointerType) && self.ids.marks(id)?.contains(Marks::ESCAPES) {
                let sort = Some(ty.sort()).filter(|&sort| ty.kind == Kind::Type && self.info(sort).is_data());
                let variable = function.variables;
                function.variables += sort.map_or(Ok(Escape::POINTER_TYPES.len() as u32), |sort| self.scalars(sort))?;
                self.ids.declare(id, Entry::new(Kind::Escaping, Sort::default(), self.escapes.len() as u64))?;
                self.escapes.push(Escape { function: self.functions.len() as u16, variable, sort, pointer: None })?;
            }
        }
        Ok(())
    }
}
