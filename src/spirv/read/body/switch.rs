//! `OpSwitch`, which becomes a row of ifs, one for each target.
//!
//! A case that falls through sets a flag, and the case that it falls into is read next. If that has been read
//! already, as can happen after the default, its label is no longer claimed, and the path simply reads it again.

use super::Body;
use super::control::{Construct, Form, Next};
use crate::error::{Error, Result};
use crate::ir::{Op, Type, Value};
use crate::spirv::read::words::Instruction;

#[derive(Clone, Copy)]
struct Cases<'m> {
    instruction: Instruction<'m>,
    selector: Type,
}

impl Cases<'_> {
    fn words_each(self) -> usize {
        if self.selector == Type::I64 { 3 } else { 2 }
    }

    fn count(self) -> usize {
        self.instruction.tail(3).len() / self.words_each()
    }

    fn literal(self, case: usize) -> u64 {
        self.instruction.long_word(3 + case * self.words_each()) & self.selector.mask()
    }

    /// The default comes after the last case.
    fn target(self, case: usize) -> u32 {
        self.instruction.word(if case < self.count() { 2 + (case + 1) * self.words_each() } else { 2 })
    }
}

impl Body<'_, '_, '_> {
    pub(super) fn begin_switch(&mut self, instruction: Instruction, merge: u32) -> Result<Next> {
        if merge == 0 {
            return Err(Error::invalid("an OpSwitch has no OpSelectionMerge"));
        }
        let selector = self.values.integer(instruction.word(1))?;
        let selector = self.values.builder().ty(selector);
        let cases = Cases { instruction, selector };
        let claim =
            self.open(Construct { form: Form::Switch, merge, at: self.at, selector, ..Construct::default() })?;
        for case in 0..=cases.count() {
            if self.write_phis(cases.target(case))?.claim == 0 {
                self.claim(cases.target(case), claim)?;
            }
        }
        self.begin_case()
    }

    pub(super) fn end_case(&mut self) -> Result<Next> {
        self.flow().end_scope()?;
        if self.top().is_built {
            self.flow().end_if()?;
        }
        self.begin_case()
    }

    fn begin_case(&mut self) -> Result<Next> {
        let (Construct { at, selector, merge, .. }, claim) = (*self.top(), self.constructs.len() as u16);
        let cases = Cases { instruction: self.module.instruction(at)?, selector };
        loop {
            let top = self.top();
            let fallen_into = core::mem::take(&mut top.next);
            if fallen_into == 0 && top.cases_read as usize > cases.count() {
                return self.close();
            }
            let target = if fallen_into == 0 { cases.target(top.cases_read as usize) } else { fallen_into };
            top.cases_read += u32::from(fallen_into == 0);
            top.is_merged |= target == merge;
            let owner = self.label(target)?.claim;
            if target == merge || owner == 0 {
                continue;
            } else if owner == claim {
                self.claim(target, 0)?;
            }
            if self.flow().is_reachable() && self.enter_case(cases, target, fallen_into != 0)? {
                return Ok(Next::Arrive(target));
            }
        }
    }

    /// Opens the if and the scope of a case, unless no lane can take it.
    fn enter_case(&mut self, cases: Cases, target: u32, is_fallen_into: bool) -> Result<bool> {
        self.spend(cases.count() as u32 / 4 + 1)?;
        // An earlier case's guard may have closed the selector's region.
        let selector = self.values.integer(cases.instruction.word(1))?;
        let mut condition = self.selects(cases, selector, target);
        if is_fallen_into {
            let falls = self.values.lower.flow.read(self.falls_through, Type::BOOL);
            condition = self.values.builder().binary(Op::Or, condition, falls);
        }
        let known = self.known(condition);
        match known {
            Some(false) => return Ok(false),
            Some(true) => {}
            None => self.flow().begin_if(condition)?,
        }
        if is_fallen_into {
            let no = self.values.builder().bool(false);
            self.values.lower.flow.write(self.falls_through, no);
        }
        let scope = self.flow().begin_scope()?;
        (self.top().scope, self.top().is_built) = (scope, known.is_none());
        Ok(true)
    }

    /// Whether `selector` picks `target`.
    fn selects(&mut self, cases: Cases, selector: Value, target: u32) -> Value {
        let is_default = target == cases.target(cases.count());
        let (test, join) = if is_default { (Op::INe, Op::And) } else { (Op::IEq, Op::Or) };
        let builder = self.values.builder();
        let mut condition = None;
        for case in (0..cases.count()).filter(|&case| (cases.target(case) == target) != is_default) {
            let literal = builder.constant(cases.selector, cases.literal(case));
            let holds = builder.binary(test, selector, literal);
            condition = Some(condition.map_or(holds, |others| builder.binary(join, others, holds)));
        }
        condition.unwrap_or_else(|| builder.bool(true))
    }
}
