//! Chooses the function that a call means, and passes its arguments.

use super::Parser;
use super::expressions::{Frame, Operand, Traits};
use crate::error::{Error, Result};
use crate::glsl::built_ins::functions::{FUNCTIONS, Way, signature};
use crate::glsl::built_ins::textures::{LookUp, Parts};
use crate::glsl::built_ins::{MAX_PARAMETERS, Passing, Signature};
use crate::glsl::code::{Code, Then};
use crate::glsl::diagnostic::Subject;
use crate::glsl::dialect::Feature;
use crate::glsl::lexer::Token;
use crate::glsl::qualifiers::{MEMORY, Storage};
use crate::glsl::types::{Base, Contents, Ty};
use crate::glsl::unit::{Function, Parameter, numbered, require};
use crate::glsl::words::Role;
use crate::ir::{Barrier, Op, Stage, VariableFlags};
use crate::lower::functions::Function as Formula;

const OTHER_TYPE: &str = "the argument has another type";

/// How far an argument is from its parameter. The nearer is the better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Distance {
    Exact,
    FloatToDouble,
    Other,
    IntegerToDouble,
}

impl Parser<'_, '_, '_, '_> {
    /// Replaces the arguments by the result.
    pub(super) fn end_call(&mut self, Frame { ty, token: name, mark, .. }: Frame) -> Result<()> {
        let (first, arguments) = (mark as usize, self.operands.tail(mark as usize));
        let mut result =
            Operand::value(ty, Traits::all(), arguments.first().map_or(self.here(), |it| it.start), name.at);
        let mut types = [Ty::VOID; MAX_PARAMETERS];
        types.iter_mut().zip(arguments).for_each(|(ty, argument)| *ty = argument.ty);
        arguments.iter().for_each(|argument| result.traits &= argument.traits);
        let count = numbered(arguments.len(), "arguments")?;
        self.unit.focus(name.at, Subject::Call(name.symbol, ty, types, count));
        if ty != Ty::VOID {
            self.construct(ty, first, &mut result)?;
        } else if !self.call(name, first, types.get(..count.into()), &mut result)? {
            return Ok(());
        }
        self.operands.truncate(first);
        self.operands.push(result)
    }

    /// `types` are the arguments', if a built-in can have so many. False if the result is on the stack already.
    fn call(&mut self, name: Token, first: usize, types: Option<&[Ty]>, result: &mut Operand) -> Result<bool> {
        let entry = self.unit.symbols[name.symbol];
        require(entry.declaration == 0 || self.unit.dialect.version == 110, "the name is a variable, and no function")?;
        let own = if entry.function == 0 { None } else { self.choose_overload(name, first)? };
        let built_in = match (own, types) {
            (Some((_, true)), _) | (_, None) => None,
            (_, Some(types)) => self.built_in_signature(entry.word.role, types)?,
        };
        // A function of the shader's own that needs conversions yields only to a built-in that needs none.
        let is_exact =
            |it: &Signature| it.parameters.iter().map(|it| it.0).eq(types.unwrap_or_default().iter().copied());
        match (own, built_in.filter(|it| own.is_none() || is_exact(it))) {
            (_, Some(signature)) => return self.call_built_in(name, entry.word.role, &signature, first, result),
            (Some((number, _)), _) => self.call_function(number, first, result)?,
            _ if entry.function != 0 || self.is_built_in_function(entry.word.role) => {
                return Err(self.no_overload(name, first));
            }
            _ if matches!(entry.word.role, Role::Function(_) | Role::LookUp(_)) => {
                return Err(self.fault_at(name, "this version lacks the function, in this stage"));
            }
            _ => return Err(self.unknown(name, "the function is not declared")),
        }
        Ok(true)
    }

    /// Where the name has one function with so many parameters, the first argument that does not suit it is at fault.
    #[cold]
    fn no_overload(&self, name: Token, first: usize) -> Error {
        let (mut overloads, arguments) = (self.overloads(name.symbol), self.operands.tail(first));
        if let (Some((_, only)), None) = (overloads.next(), overloads.next())
            && let parameters = self.unit.parameters_of(only)
            && parameters.len() == arguments.len()
            && let Some(index) = self.distances(only, first).position(|distance| distance.is_none())
            && let Some((parameter, argument)) = parameters.get(index).zip(arguments.get(index))
        {
            return self.unit.invalid(argument.at, Subject::Mismatch(parameter.ty, argument.ty), OTHER_TYPE);
        }
        Error::invalid("no function of this name takes these arguments")
    }

    fn distance(&self, from: Ty, to: Ty) -> Option<Distance> {
        match (from.base(), to.base()) {
            _ if self.unit.types.are_same(from, to) => Some(Distance::Exact),
            _ if !self.unit.dialect.converts(from, to) => None,
            (Base::Float, Base::Double) => Some(Distance::FloatToDouble),
            (_, Base::Double) => Some(Distance::IntegerToDouble),
            _ => Some(Distance::Other),
        }
    }

    /// One for each argument, of a function that has so many parameters.
    fn distances(&self, function: &Function, first: usize) -> impl Iterator<Item = Option<Distance>> {
        let pairs = self.unit.parameters_of(function).iter().zip(self.operands.tail(first));
        pairs.map(|(parameter, argument)| match (parameter.goes_in, parameter.comes_out) {
            (true, true) => self.distance(argument.ty, parameter.ty).filter(|&it| it == Distance::Exact),
            (true, false) => self.distance(argument.ty, parameter.ty),
            _ => self.distance(parameter.ty, argument.ty),
        })
    }

    /// Its number, and whether it needs no conversion.
    fn choose_overload(&self, name: Token, first: usize) -> Result<Option<(u16, bool)>> {
        let suits = |(_, function): &(u16, &Function)| {
            self.unit.parameters_of(function).len() == self.operands.len() - first
                && self.distances(function, first).all(|it| it.is_some())
        };
        let is_better = |one: &Function, other: &Function| {
            let pairs = || self.distances(one, first).zip(self.distances(other, first));
            pairs().all(|(a, b)| a <= b) && pairs().any(|(a, b)| a < b)
        };
        let candidates = self.overloads(name.symbol).filter(suits);
        let Some((number, best)) =
            candidates.clone().reduce(|best, next| if is_better(next.1, best.1) { next } else { best })
        else {
            return Ok(None);
        };
        let is_exact = self.distances(best, first).all(|it| it == Some(Distance::Exact));
        let has_ranks = self.has(Feature::UnsignedConversions);
        let wins = is_exact
            || candidates.into_iter().all(|(other, rival)| other == number || (has_ranks && is_better(best, rival)));
        require(wins, "the call suits several functions").map(|()| Some((number, is_exact)))
    }

    fn call_function(&mut self, number: u16, first: usize, result: &mut Operand) -> Result<()> {
        let (function, mut depth) = (self.unit.functions[number], 0);
        for index in (function.parameters[0]..function.parameters[1]).rev() {
            let Parameter { ty, goes_in, comes_out, flags, .. } = self.unit.parameters[index];
            let argument = self.operands[first + (index - function.parameters[0]) as usize];
            if comes_out {
                self.check_assignable(&argument)?;
            }
            if self.unit.types.holds(ty, Contents::OPAQUE) {
                self.unit.focus(argument.at, Subject::Type(ty));
                let lost = (argument.flags & MEMORY) - flags - VariableFlags::RESTRICT;
                require(lost.is_empty(), "the parameter lacks a memory qualifier of its argument")?;
            } else if goes_in {
                self.load(&argument, if comes_out { Then::LoadAndKeep } else { Then::Load })?;
                self.convert(&argument, ty, depth, OTHER_TYPE)?;
                depth += 1;
            }
        }
        (result.ty, result.traits) = (function.result, result.traits & Traits::SINGLE);
        self.emit(Code::Call(number, result.at))
    }

    fn is_built_in_function(&self, role: Role) -> bool {
        match role {
            Role::Function(row) => {
                FUNCTIONS.get(usize::from(row)).is_some_and(|row| self.has(row.needs) && self.has_stage_for(row.way))
            }
            Role::LookUp(look_up) => look_up.exists(&self.unit.dialect, self.unit.stage),
            _ => false,
        }
    }

    fn has_stage_for(&self, way: Way) -> bool {
        match (way, self.unit.stage) {
            (Way::Derivative(..) | Way::Interpolate | Way::IsHelper, stage) => stage == Stage::Fragment,
            (Way::Emit(_), stage) => stage == Stage::Geometry,
            (Way::Barrier(Barrier::CONTROL), stage) => matches!(stage, Stage::Compute | Stage::TessellationControl),
            (Way::Barrier(memory), stage)
                if memory.contains(Barrier::SHARED) && !memory.contains(Barrier::DEVICE | Barrier::BUFFER) =>
            {
                stage == Stage::Compute
            }
            _ => true,
        }
    }

    /// The overload of a built-in function that takes arguments of these types.
    fn built_in_signature(&mut self, role: Role, types: &[Ty]) -> Result<Option<Signature>> {
        let signature = match (role, types) {
            _ if !self.is_built_in_function(role) => None,
            (Role::Function(row), _) => signature(row, types, &self.unit.dialect),
            (Role::LookUp(look_up), [texture, rest @ ..]) => {
                let has_offsets = look_up.parts.contains(Parts::OFFSETS);
                let offsets =
                    if has_offsets { self.unit.types.add_array(Ty::vector(Base::Int, 2), 4)? } else { Ty::VOID };
                let point = rest.first().copied().unwrap_or_default();
                look_up.signature([*texture, point], types.len(), offsets, &self.unit.dialect, self.unit.stage)
            }
            _ => None,
        };
        let suits = |(&(ty, passing), &given): (&(Ty, Passing), &Ty)| match passing {
            _ if ty == given => true,
            Passing::Place => false,
            Passing::Out => self.distance(ty, given).is_some(),
            _ => self.distance(given, ty).is_some(),
        };
        Ok(signature.filter(|it| it.parameters.len() == types.len() && it.parameters.iter().zip(types).all(suits)))
    }

    #[cfg_attr(small, inline(never))]
    fn call_built_in(
        &mut self,
        name: Token,
        role: Role,
        signature: &Signature,
        first: usize,
        result: &mut Operand,
    ) -> Result<bool> {
        let way =
            if let Role::Function(row) = role { FUNCTIONS.get(usize::from(row)).map(|row| row.way) } else { None };
        if matches!(way, Some(Way::Barrier(Barrier::CONTROL))) && self.unit.stage == Stage::TessellationControl {
            require(
                self.is_run_by_all(),
                "the barrier must be in `main`, outside any condition and before any `return`",
            )?;
        }
        let mut values = 0;
        for (index, &(ty, passing)) in signature.parameters.iter().enumerate().rev() {
            let argument = self.operands[first + index];
            match passing {
                Passing::Place => self.check_place(&argument, way)?,
                Passing::Out => self.check_assignable(&argument)?,
                _ => {
                    if passing == Passing::Constant && !argument.traits.contains(Traits::CONSTANT) {
                        return Err(self.unit.invalid(argument.at, Subject::Nothing, "expected a constant expression"));
                    }
                    self.load(&argument, Then::Load)?;
                    self.convert(&argument, ty, values, OTHER_TYPE)?;
                    values += 1;
                }
            }
        }
        self.unit.tests_floats |= matches!(way, Some(Way::Formula(Formula::IsNan | Formula::IsInf)));
        result.ty = signature.result;
        result.traits &= match way {
            // In 1.10 no call is a constant expression.
            Some(way) if way.is_pure() && self.has(Feature::Invariant) => !Traits::TRIVIAL,
            Some(way) if !way.is_pure() => Traits::SINGLE,
            _ => Traits::SINGLE | Traits::PURE,
        };
        let code = match (role, way) {
            (_, Some(Way::FixedTransform)) => return self.fixed_transform(name).map(|()| false),
            (_, Some(Way::Unsupported)) => {
                self.focus(name);
                return Err(Error::unsupported("the function"));
            }
            (Role::LookUp(look_up), _) => {
                Code::LookUp(LookUp { sampler: self.operands[first].ty, ..look_up }, values as u8)
            }
            (Role::Function(row), _) => {
                Code::BuiltIn { row, values: values as u8, working: signature.working, result: signature.result }
            }
            _ => Code::Nothing,
        };
        self.emit(code).map(|()| true)
    }

    /// For an argument that a built-in function takes as a place.
    fn check_place(&mut self, argument: &Operand, way: Option<Way>) -> Result<()> {
        let storage = argument.variable.filter(|_| argument.is_place).map(|id| self.unit.variables[id].storage);
        let forbids = |flags| require(!argument.flags.intersects(flags), "`readonly` or `writeonly` forbids this use");
        self.unit.focus(argument.at, Subject::Nothing);
        match way {
            Some(Way::Interpolate) => require(storage == Some(Storage::In), "only an input can be interpolated"),
            Some(Way::Atomic(_)) => {
                require(
                    matches!(storage, Some(Storage::Buffer | Storage::Shared)),
                    "an atomic operation needs a buffer or a shared variable",
                )?;
                forbids(VariableFlags::NON_READABLE | VariableFlags::NON_WRITABLE)
            }
            Some(Way::ImageAtomic(_)) => forbids(VariableFlags::NON_READABLE | VariableFlags::NON_WRITABLE),
            Some(Way::Image(Op::ImageLoad)) => forbids(VariableFlags::NON_READABLE),
            Some(Way::Image(Op::ImageStore)) => forbids(VariableFlags::NON_WRITABLE),
            _ => Ok(()),
        }
    }
}
