//! Calls, which are inlined by running the callee's code. Arguments are copied in and out; resources are not copied.

use super::Emitter;
use super::control::Form;
use super::places::Place;
use crate::error::Result;
use crate::glsl::diagnostic::Subject;
use crate::glsl::qualifiers::Storage;
use crate::glsl::types::Contents;
use crate::glsl::unit::{Function, Marks, Unit, Variable, require};
use crate::ir::{Flow, VariableFlags};

impl Emitter<'_, '_> {
    /// Gives a variable of one invocation its place.
    pub(super) fn declare_private(&mut self, unit: &Unit, id: u16) -> Result<()> {
        let Variable { ty, marks, .. } = unit.variables[id];
        let ty = self.data(unit, ty)?;
        let is_memory = marks.contains(Marks::INDEXED) || (marks.contains(Marks::COPIED) && self.lower.is_large(ty));
        self.lower.declare_private(ty, is_memory).map(|pointer| self.variables[id] = Place::at(pointer))
    }

    /// The flow wants them all before any of the function's ifs and loops.
    fn declare_locals(&mut self, unit: &Unit, function: &Function) -> Result<()> {
        self.lower
            .budget
            .spend(function.code[1] - function.code[0] + u32::from(function.variables[1] - function.variables[0]))?;
        for id in function.variables[0]..function.variables[1] {
            let Variable { storage, ty, .. } = unit.variables[id];
            if storage == Storage::Local || (storage == Storage::Parameter && !unit.types.holds(ty, Contents::OPAQUE)) {
                self.declare_private(unit, id)?;
            }
        }
        Ok(())
    }

    /// Its scope is that of the whole shader, and the initialisers of the globals run in it first.
    pub(super) fn enter_main(&mut self, unit: &Unit, main: u16) -> Result<()> {
        self.is_open[main] = true;
        self.declare_locals(unit, &unit.functions[main])?;
        self.open(Form::Call, 0, unit.code.len() as u32)?;
        self.constructs.top().scope = Flow::ROOT;
        Ok(())
    }

    /// The step is at `place`, and the call in the text at `at`.
    pub(super) fn call(&mut self, unit: &Unit, number: u16, place: u32, at: u32) -> Result<u32> {
        let function = &unit.functions[number];
        unit.focus(at, Subject::Name(function.name));
        require(function.code != [0; 2], "the function has no body")?;
        require(!core::mem::replace(&mut self.is_open[number], true), "the function calls itself")?;
        let scope = self.lower.flow.begin_call()?;
        let (result, variables) = self.declare_result(unit, function.result)?;
        self.declare_locals(unit, function)?;
        let mut places = self.places.len();
        for (index, parameter) in unit.parameters_of(function).iter().enumerate().rev() {
            let (id, is_resource) =
                (usize::from(function.variables[0]) + index, unit.types.holds(parameter.ty, Contents::OPAQUE));
            places = places.wrapping_sub(usize::from(is_resource || parameter.comes_out));
            if is_resource {
                self.variables[id] = self.places[places];
                if !parameter.flags.is_empty() {
                    let seen = parameter.flags & (VariableFlags::VOLATILE | VariableFlags::COHERENT);
                    self.lower.builder().ir.qualify(self.variables[id].pointer.variable, seen);
                }
            } else if parameter.goes_in {
                let (variable, value) = (self.variables[id], self.values.pop_top());
                self.store(&variable, value)?;
            }
        }
        self.open(Form::Call, place, function.code[1])?;
        let (caller, top) =
            (core::mem::replace(&mut self.call, self.constructs.len() as u32 - 1), self.constructs.top());
        (top.scope, top.result, top.variables, top.function, top.caller) = (scope, result, variables, number, caller);
        Ok(function.code[0])
    }

    pub(super) fn leave_function(&mut self, has_value: bool) -> Result<()> {
        let call = self.constructs[self.call];
        if has_value {
            let value = self.values.pop_top();
            self.store_result(&call, value)?;
        }
        self.lower.flow.leave(call.scope);
        Ok(())
    }

    pub(super) fn end_call(&mut self, unit: &Unit) -> Result<u32> {
        self.skip();
        let call = self.constructs.pop_top();
        let function = &unit.functions[call.function];
        if self.lower.flow.is_reachable() && call.result.index != 0 {
            // A path that ends without a `return` gives zero.
            self.lower.zero(call.result).and_then(|zero| self.store_result(&call, zero))?;
        }
        (self.call, self.is_open[call.function]) = (call.caller, false);
        self.lower.release(call.pool);
        self.lower.flow.close_guards()?;
        self.load_result(&call).and_then(|result| self.values.push(result))?;
        let parameters = (usize::from(function.variables[0])..).zip(unit.parameters_of(function));
        for (id, _) in parameters.filter(|(_, parameter)| parameter.comes_out) {
            self.load(&{ self.variables[id] }).and_then(|value| self.values.push(value))?;
        }
        self.in_expression(|emitter| emitter.lower.flow.end_scope())?;
        if !self.lower.flow.is_reachable() {
            return Ok(self.skip());
        }
        self.copy_out(unit, function).map(|()| call.start + 1)
    }

    /// From left to right, as glslang and Mesa do.
    fn copy_out(&mut self, unit: &Unit, function: &Function) -> Result<()> {
        let with_places =
            unit.parameters_of(function).iter().filter(|it| it.comes_out || unit.types.holds(it.ty, Contents::OPAQUE));
        let first_place = self.places.len().wrapping_sub(with_places.clone().count());
        let first_value = self.values.len().wrapping_sub(with_places.clone().filter(|it| it.comes_out).count());
        let coming_out = (first_place..).zip(with_places).filter(|(_, parameter)| parameter.comes_out);
        for (value, (place, parameter)) in (first_value..).zip(coming_out) {
            self.store_converted(&{ self.places[place] }, self.values[value], parameter.ty)?;
        }
        self.places.truncate(first_place);
        self.values.truncate(first_value);
        Ok(())
    }
}
