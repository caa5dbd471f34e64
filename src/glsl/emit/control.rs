//! Ifs, loops, switches and `?:`.
//!
//! Each open construct knows the place of its next mark. When no lane goes on, as after a `break`, the machine skips there.

use super::Emitter;
use crate::error::Result;
use crate::glsl::code::Code;
use crate::glsl::types::Ty;
use crate::glsl::unit::Unit;
use crate::ir::{Guards, Initial, Op, Record, Scope, Type, Value, Var};
use crate::lower::values::Mark;
use crate::lower::{Pointer, Rvalue, STEPS_PER_BLOCK, TypeId};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    If,
    Conditional,
    Loop,
    Switch,
    Call,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    pub form: Form,
    pub next: u32,
    /// What the stacks and the pool held when it began.
    pub values: u32,
    pub places: u32,
    pub pool: Mark,
    /// A loop's body, a switch's present case, or a call.
    pub scope: Scope,
    /// The result of `?:` or of a call. For a switch, its selector, and then whether a lane is falling into the next case.
    pub variables: Var,
    pub result: TypeId,
    /// Whether its if is in the IR, which it is not if its condition is constant.
    is_built: bool,
    /// A switch is in a case; and a lane may have fallen out of the last.
    is_in_case: bool,
    has_fallen: bool,
    /// The place of its first mark, or of the call; and for a call, its function and the call around it.
    pub start: u32,
    pub function: u16,
    pub caller: u32,
}

impl Emitter<'_, '_> {
    pub(super) fn open(&mut self, form: Form, start: u32, next: u32) -> Result<()> {
        self.lower.budget.spend(STEPS_PER_BLOCK)?;
        let (values, places, pool) = (self.values.len() as u32, self.places.len() as u32, self.lower.mark());
        self.constructs.push(Construct { form, start, next, values, places, pool, ..Construct::default() })
    }

    /// Drops what the innermost construct has left on the stacks, and gives its next mark.
    pub(super) fn skip(&mut self) -> u32 {
        let Construct { values, places, next, .. } = *self.constructs.top();
        self.values.truncate(values as usize);
        self.places.truncate(places as usize);
        next
    }

    /// The step after `place`, unless no lane gets there.
    pub(super) fn go_on(&mut self, place: u32) -> u32 {
        if self.lower.flow.is_reachable() { place + 1 } else { self.skip() }
    }

    /// Ends a construct inside an expression. The values on the stack must stay visible, so no guard is cut.
    pub(super) fn in_expression<R>(&mut self, end: impl FnOnce(&mut Self) -> R) -> R {
        self.lower.flow.guards = Guards::Deep;
        let result = end(self);
        self.lower.flow.guards = Guards::Shallow;
        result
    }

    /// Takes a condition, and gives its value if that is known.
    fn condition(&mut self) -> (Value, Option<bool>) {
        let [condition, ..] = self.values.pop_top().components();
        (condition, self.lower.builder().ir.constant(condition).map(|bits| bits != 0))
    }

    /// Runs the step at `place`, and gives the place of the next.
    pub(super) fn control(&mut self, unit: &Unit, code: Code, place: u32) -> Result<u32> {
        match code {
            Code::Statement(at) => {
                self.skip();
                self.lower.release(self.constructs.top().pool);
                self.lower.flow.cut_deep_guards()?;
                self.note(unit, at)?
            }
            Code::Function(skip) => return Ok(place + skip + 1),
            Code::Call(function, at) => return self.call(unit, function, place, at),
            Code::EndFunction => return self.end_call(unit),
            Code::Return(has_value) => self.leave_function(has_value)?,
            Code::If(skip) => return self.begin_if(unit, Form::If, place, skip),
            Code::Test(ty, skip) => return self.begin_conditional(unit, ty, place, skip),
            Code::Else(skip) => return self.begin_else(place, skip),
            Code::Otherwise(base, skip) => {
                if let Some(base) = base.filter(|_| self.values.len() > self.constructs.top().values as usize) {
                    let first = self.values.pop_top();
                    self.convert(first, base).and_then(|converted| self.values.push(converted))?;
                }
                return self.end_arm().and_then(|()| self.begin_else(place, skip));
            }
            Code::EndIf if self.constructs.pop_top().is_built => self.lower.flow.end_if()?,
            Code::Join => self.in_expression(Self::end_conditional)?,
            Code::Loop(hints, skip) => {
                self.open(Form::Loop, place, place + skip)?;
                self.lower.flow.begin_loop(hints)?;
                self.constructs.top().scope = self.lower.flow.begin_scope()?;
            }
            Code::BreakUnless => self.break_unless()?,
            Code::Continuing(skip) => {
                self.constructs.top().next = place + skip;
                self.lower.flow.end_scope()?
            }
            Code::EndLoop => {
                self.constructs.pop();
                self.lower.flow.end_loop()?
            }
            Code::Break | Code::Continue => self.jump(matches!(code, Code::Break))?,
            Code::Switch(skip) => self.begin_switch(place, skip)?,
            Code::Case(skip) => return self.end_case(true).and_then(|()| self.begin_case(unit, place, skip)),
            Code::EndSwitch => {
                self.end_case(false)?;
                self.constructs.pop();
                self.lower.flow.end_scope()?
            }
            Code::Discard | Code::Demote => {
                let (is_end, always) = (matches!(code, Code::Discard), self.lower.builder().bool(true));
                self.lower.builder().append(Record::new(
                    if is_end { Op::Discard } else { Op::Demote },
                    Type::VOID,
                    [always],
                ));
                if is_end {
                    self.lower.flow.end_invocation();
                    return Ok(self.skip());
                }
            }
            _ => {}
        }
        Ok(self.go_on(place))
    }

    fn begin_if(&mut self, unit: &Unit, form: Form, place: u32, skip: u32) -> Result<u32> {
        let ((condition, known), mark) = (self.condition(), place + skip);
        self.open(form, place, mark)?;
        match (known, unit.code[mark]) {
            (None, _) => self.lower.flow.begin_if(condition).map(|()| self.constructs.top().is_built = true)?,
            (Some(true), _) => {}
            (Some(false), Code::Else(skip) | Code::Otherwise(_, skip)) => {
                self.constructs.top().next = mark + skip;
                return Ok(mark + 1);
            }
            (Some(false), _) => return Ok(mark),
        }
        Ok(place + 1)
    }

    fn begin_else(&mut self, place: u32, skip: u32) -> Result<u32> {
        let top = self.constructs.top();
        top.next = place + skip;
        if top.is_built { self.lower.flow.begin_else().map(|()| place + 1) } else { Ok(top.next) }
    }

    /// The result passes through a variable, unless the condition is constant.
    fn begin_conditional(&mut self, unit: &Unit, ty: Ty, place: u32, skip: u32) -> Result<u32> {
        let [condition, ..] = self.values.top().components();
        if self.lower.builder().ir.constant(condition).is_some() {
            return self.begin_if(unit, Form::Conditional, place, skip);
        }
        self.lower.flow.begin_scope()?;
        let (result, variables) = self.declare_result(unit, ty)?;
        let next = self.begin_if(unit, Form::Conditional, place, skip)?;
        (self.constructs.top().result, self.constructs.top().variables) = (result, variables);
        Ok(next)
    }

    /// Variables for a value that is written before it is read. Void has index 0.
    pub(super) fn declare_result(&mut self, unit: &Unit, ty: Ty) -> Result<(TypeId, Var)> {
        if ty == Ty::VOID {
            return Ok(Default::default());
        }
        let result = self.data(unit, ty)?;
        let scalars = self.lower.count_scalars(result)?;
        Ok((result, self.lower.flow.declare(scalars as usize, Initial::Undefined)?))
    }

    pub(super) fn store_result(&mut self, of: &Construct, value: Rvalue) -> Result<()> {
        if of.result.index == 0 {
            Ok(())
        } else {
            self.lower.store(&Pointer::to_variables(of.result, of.variables), value)
        }
    }

    /// Void gives a stand-in.
    pub(super) fn load_result(&mut self, of: &Construct) -> Result<Rvalue> {
        if of.result.index == 0 {
            Ok(Rvalue::default())
        } else {
            self.lower.load(&Pointer::to_variables(of.result, of.variables))
        }
    }

    /// An arm of `?:` that no lane comes out of leaves no value.
    fn end_arm(&mut self) -> Result<()> {
        let top = *self.constructs.top();
        if !top.is_built || self.values.len() == top.values as usize {
            return Ok(());
        }
        let value = self.values.pop_top();
        self.store_result(&top, value)
    }

    fn end_conditional(&mut self) -> Result<()> {
        self.end_arm()?;
        let top = self.constructs.pop_top();
        if !top.is_built {
            return Ok(());
        }
        self.lower.flow.end_if().and_then(|()| self.lower.flow.close_guards())?;
        let result = self.load_result(&top)?;
        self.values.push(result).and_then(|()| self.lower.flow.end_scope())
    }

    fn break_unless(&mut self) -> Result<()> {
        let ((condition, known), flow) = (self.condition(), &mut self.lower.flow);
        match known {
            Some(true) => {}
            Some(false) => flow.break_loop(),
            None => {
                flow.begin_if(condition).and_then(|()| flow.begin_else())?;
                flow.break_loop();
                flow.end_if()?
            }
        }
        Ok(())
    }

    fn jump(&mut self, is_break: bool) -> Result<()> {
        let is_target =
            |construct: &Construct| construct.form == Form::Loop || (is_break && construct.form == Form::Switch);
        let index = self.constructs.iter().rposition(is_target).unwrap_or(usize::MAX);
        match self.constructs[index] {
            Construct { form: Form::Loop, .. } if is_break => self.lower.flow.break_loop(),
            target => self.lower.flow.leave(target.scope),
        }
        self.lower.budget.spend(self.constructs.len().wrapping_sub(index) as u32)
    }

    /// A switch is a row of ifs. A lane that falls out of one case is let into the next by a flag.
    fn begin_switch(&mut self, place: u32, skip: u32) -> Result<()> {
        let [selector, ..] = self.values.pop_top().components();
        self.open(Form::Switch, place, place + skip)?;
        let flow = &mut self.lower.flow;
        flow.begin_scope()?;
        let variables = flow.declare(2, Initial::Zero)?;
        flow.write(variables, selector);
        self.constructs.top().variables = variables;
        Ok(())
    }

    fn end_case(&mut self, can_fall: bool) -> Result<()> {
        let (top, flow) = (self.constructs.top(), &mut self.lower.flow);
        let is_in_case = core::mem::take(&mut top.is_in_case);
        top.has_fallen = is_in_case && can_fall && flow.is_reachable();
        if top.has_fallen {
            let falls = flow.builder.bool(true);
            flow.write(top.variables.plus(1), falls);
        }
        if is_in_case {
            flow.end_scope()?;
        }
        if is_in_case && top.is_built { flow.end_if() } else { Ok(()) }
    }

    fn begin_case(&mut self, unit: &Unit, place: u32, skip: u32) -> Result<u32> {
        self.constructs.top().next = place + skip;
        if !self.lower.flow.is_reachable() {
            return Ok(place + skip);
        }
        let (top, mut condition) = (*self.constructs.top(), self.selects(unit, place)?);
        let (flow, falls) = (&mut self.lower.flow, top.variables.plus(1));
        if top.has_fallen {
            let is_falling = flow.read(falls, Type::BOOL);
            condition = flow.builder.binary(Op::Or, condition, is_falling);
        }
        let known = flow.builder.ir.constant(condition);
        match known {
            Some(0) => return Ok(place + skip),
            Some(_) => {}
            None => flow.begin_if(condition)?,
        }
        if top.has_fallen {
            let no = flow.builder.bool(false);
            flow.write(falls, no);
        }
        *self.constructs.top() =
            Construct { scope: flow.begin_scope()?, is_built: known.is_none(), is_in_case: true, ..top };
        Ok(place + 1)
    }

    /// Whether the selector picks the case at `place`. That with the default is picked if no other is.
    fn selects(&mut self, unit: &Unit, place: u32) -> Result<Value> {
        let labels = |case: u32| {
            unit.code.tail(case as usize + 1).iter().take_while(|code| matches!(code, Code::Label(_) | Code::Default))
        };
        let is_default = labels(place).any(|label| matches!(label, Code::Default));
        let top = *self.constructs.top();
        let (selector, mut case) =
            (self.lower.flow.read(top.variables, Type::I32), if is_default { top.start } else { place });
        let ((test, join), mut condition) = (if is_default { (Op::INe, Op::And) } else { (Op::IEq, Op::Or) }, None);
        while let Code::Switch(skip) | Code::Case(skip) = unit.code[case]
            && (is_default || case == place)
        {
            for label in labels(case).filter(|_| (case == place) != is_default) {
                let (builder, &Code::Label(bits)) = (self.lower.builder(), label) else { continue };
                let literal = builder.i32(bits);
                let holds = builder.binary(test, selector, literal);
                condition = Some(condition.map_or(holds, |others| builder.binary(join, others, holds)));
            }
            case += skip;
        }
        self.lower.budget.spend(STEPS_PER_BLOCK).map(|()| condition.unwrap_or_else(|| self.lower.builder().bool(true)))
    }
}
