//! Runs the unit's [code](super::code), and has [`lower`](crate::lower) build the IR. It trusts the parser's checks.
//!
//! It is at hand while the parser works, to give the values of constant expressions: the builder folds them. After that
//! it declares the interface, and runs the initialisers of the globals and then `main`, with every call inlined.

mod calls;
mod constants;
mod control;
mod functions;
mod images;
mod interface;
mod layouts;
mod locations;
mod modes;
mod operators;
mod places;
mod types;

use super::Varyings;
use super::code::Code;
use super::diagnostic::Subject;
use super::types::Ty;
use super::unit::Unit;
use crate::Options;
use crate::arena::{List, Scratch};
use crate::error::Result;
use crate::ir::{FastMath, Rewrites, Value};
use crate::lower::{Lower, Rvalue, TypeId, splat};
use places::Place;

pub(super) struct Emitter<'e, 'a> {
    pub lower: Lower<'e, 'a>,
    options: &'e Options<'e>,
    scratch: Scratch<'e>,
    /// The machine's two stacks.
    values: List<'e, Rvalue>,
    places: List<'e, Place>,
    constructs: List<'e, control::Construct>,
    /// The place of the innermost call among them.
    call: u32,
    /// By function, whether it is being inlined.
    is_open: List<'e, bool>,
    /// By variable. A function's are those of its latest call.
    variables: List<'e, Place>,
    constants: List<'e, Rvalue>,
    /// The types that have been lowered. Index 0 is void's, and stands for none.
    numeric: [TypeId; Ty::NUMERIC_TYPES],
    composites: List<'e, TypeId>,
    /// The sides of the workgroup that are specialisation constants.
    sides: [Option<Value>; 3],
    /// A specialisation constant that was needed at once, which loses the attempt. In the next, all take their defaults.
    pub needed_constant: Option<u32>,
    /// A value whose origin is wanted, and the position of the last statement or declaration that started before it.
    pub sought: Option<Value>,
    pub origin: u32,
}

impl<'e, 'a> Emitter<'e, 'a> {
    pub(super) fn new(mut lower: Lower<'e, 'a>, options: &'e Options<'e>, scratch: Scratch<'e>) -> Result<Self> {
        let void = lower.types.void()?;
        let (values, places, constructs, is_open, variables, constants, composites) =
            scratch.lists(&[8, 4, 4, 8, 0, 4, 4])?;
        Ok(Self {
            lower,
            options,
            scratch,
            values,
            places,
            constructs,
            call: 0,
            is_open,
            variables,
            constants,
            numeric: [void; _],
            composites,
            sides: [None; _],
            needed_constant: None,
            sought: None,
            origin: 0,
        })
    }

    /// Builds the shader of a unit that has been parsed, and adds its inputs to `inputs`.
    #[cfg_attr(small, inline(never))]
    pub(super) fn emit(&mut self, unit: &mut Unit, inputs: Option<&mut Varyings>) -> Result<()> {
        // Arrays have their lengths only now.
        self.composites.clear();
        self.variables.resize(unit.variables.len(), Place::default())?;
        self.is_open.resize(unit.functions.len(), false)?;
        let main = self.begin_shader(unit)?;
        self.declare_globals(unit, inputs)?;
        self.enter_main(unit, main)?;
        let [start, end] = unit.functions[main].code;
        self.run(unit, 0, unit.code.len() as u32)?;
        self.constructs.top().next = end;
        self.run(unit, start, end)?;
        self.note(unit, unit.functions[main].at)?;
        self.lower.finish(self.scratch)
    }

    /// A statement or a declaration starts at the position `at`.
    #[cfg_attr(not(small), inline(always))]
    fn note(&mut self, unit: &Unit, at: u32) -> Result<()> {
        self.lower.builder().status()?;
        if self.sought.is_some_and(|sought| self.lower.builder().ir.record_count() <= sought.id().into()) {
            self.origin = at;
        }
        unit.focus(at, Subject::Nothing);
        Ok(())
    }

    fn run(&mut self, unit: &Unit, mut next: u32, end: u32) -> Result<()> {
        let builder = self.lower.builder();
        let folds_all = builder.math.contains(FastMath::APPROXIMATE) && builder.rewrites.contains(Rewrites::FOLD);
        // A callee may lie after `end`.
        while next != end && (next as usize) < unit.code.len() {
            let (code, place) = (unit.code[next], next);
            next += 1;
            match code {
                Code::Nothing => {}
                Code::Literal(base, bits) => {
                    let (ty, value) =
                        (self.numeric(Ty::vector(base, 1))?, self.lower.builder().constant(base.shape(), bits.into()));
                    self.values.push(Rvalue::vector(ty, splat(value)))?
                }
                Code::Constant(number) => self.values.push(self.constants[number])?,
                Code::Variable(then, id) => self.variable(then, id)?,
                Code::Step(..) | Code::Index(_) | Code::Swizzle(..) | Code::Spill(_) | Code::Combine(_) => {
                    self.access(unit, code)?
                }
                Code::Assign => self.assign()?,
                Code::Copy(gives_value) => self.copy(gives_value)?,
                Code::Drop => drop(self.values.pop_top()),
                _ if code.operand_count().is_none() => next = self.control(unit, code, place)?,
                _ if folds_all => self.compute(unit, code)?,
                _ => self.compute_with_care(unit, code)?,
            }
        }
        Ok(())
    }

    /// Any step that makes a value of others.
    fn compute(&mut self, unit: &Unit, code: Code) -> Result<()> {
        let result = match code {
            Code::Arithmetic(op, is_swapped, ty) => self.arithmetic(op, is_swapped, ty),
            Code::Construct(ty, count) => self.construct(unit, ty, count.into()),
            Code::BuiltIn { row, values, working, result } => self.built_in(unit, row, values.into(), working, result),
            Code::LookUp(look_up, count) => self.look_up(look_up, count.into()),
            Code::Product(ty) => self.product(ty),
            Code::Equal(is_negated) => self.equal(is_negated),
            Code::Increment { is_down, gives_old } => self.increment(is_down, gives_old),
            Code::Convert(base, depth) => {
                let index = self.values.len().wrapping_sub(usize::from(depth) + 1);
                return self.convert(self.values[index], base).map(|converted| self.values[index] = converted);
            }
            Code::LoadUnder => {
                let (place, top) = (*self.places.top(), self.values.pop_top());
                self.load(&place).and_then(|loaded| self.values.push(loaded)).map(|()| top)
            }
            Code::Length => {
                let (array, int) = (self.places.pop_top(), self.numeric(Ty::INT)?);
                Ok(Rvalue::vector(int, splat(self.lower.array_length(&array.pointer))))
            }
            Code::Select => {
                let (if_false, if_true, [condition, ..]) =
                    (self.values.pop_top(), self.values.pop_top(), self.values.pop_top().components());
                self.lower.select(splat(condition), if_true, if_false)
            }
            Code::Choose => {
                let ([index, ..], whole) = (self.values.pop_top().components(), self.values.pop_top());
                self.choose(whole, index)
            }
            _ => {
                let operand = self.values.pop_top();
                match code {
                    Code::Part(index) => self.part(operand, index),
                    Code::Shuffle(swizzle) => self.shuffle(operand, swizzle),
                    _ => self.negate(operand, matches!(code, Code::Not)),
                }
            }
        }?;
        self.values.push(result)
    }
}
