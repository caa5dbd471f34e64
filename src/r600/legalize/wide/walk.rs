//! Replaces each operation on wide or narrow numbers by its formula, in one walk.
//!
//! The operation's record stays, as a *join* of the dwords that hold its result: `pack64` of two, or a truncation of one,
//! under a `bitcast` for a float. Its users look through that, so the joins end up dead, and the IR is valid at every step.
//!
//! Needs: no such load, store or phi. Gives: only dwords are live, but for [the chip's doubles](super::hardware).
//! Cost: one walk, and a hash table. Out of room: what has been replaced stays so.

use super::formulas::Formulas;
use super::pairs::Pair;
use crate::arena::Scratch;
use crate::error::{Detail, Enumerant, Error, Result};
use crate::ir::{Builder, FastMath, Ir, Op, Record, Rewrites, Shape, Traits, Type, Value};
use crate::r600::Chip;

/// What an operation gives.
#[derive(Clone, Copy)]
enum Lowered {
    /// A boolean, a 32-bit number, or the dword that holds a narrow one.
    One(Value),
    Two(Pair),
}

pub(super) fn run(ir: &mut Ir, scratch: Scratch, chip: Chip) -> Result<()> {
    check_modes(ir)?;
    let expected = 2 * ir.record_count();
    let builder = Builder::new(ir, scratch, Rewrites::FOLD | Rewrites::NUMBER, expected)?;
    let (mut formulas, mut regions) = (Formulas { builder, chip }, scratch.list(8)?);
    let mut value = formulas.builder.ir.next(formulas.builder.ir.before_work());
    while value.is_some() {
        let builder = &mut formulas.builder;
        let (record, next) = (builder.ir[value], builder.ir.next(value));
        match record.op() {
            Op::Block | Op::Else | Op::Loop => regions.push(builder.visible())?,
            Op::Jump if builder.ir[record.target()].op() == Op::Loop && record.edge() == 0 => {}
            Op::Jump => builder.forget_since(regions.pop_top()),
            // Whatever takes one of these is visited itself.
            Op::Vector | Op::Pack64 => {}
            _ => formulas.visit(value).map_err(|error| error.at(value.place()))?,
        }
        value = next;
    }
    Ok(())
}

/// Refuses a float control that the formulas do not meet, if the shader has arithmetic of that width.
fn check_modes(ir: &Ir) -> Result<()> {
    let has_arithmetic = |bits: u32| {
        let is_one = |value: Value| ir[value].ty().is_float() && ir[value].ty().bits() == bits;
        let mut arithmetic =
            ir.body().filter(|&value| ir[value].op() != Op::Bitcast && ir[value].op().is(Traits::SCALAR));
        arithmetic.any(|value| is_one(value) || is_one(ir[value].lhs()))
    };
    match ir.modes().find(|mode| mode.needs_other_halves_or_doubles() && has_arithmetic(mode.operand)) {
        Some(mode) => Err(Error::unsupported("on the R600 family, for 16- or 64-bit floats,")
            .naming(Detail::Spirv(Enumerant::ExecutionMode, mode.number))),
        None => Ok(()),
    }
}

#[cold]
fn refusal(record: &Record) -> Error {
    Error::unsupported(match record.op() {
        Op::Atomic | Op::ImageAtomic => "a 64-bit atomic operation or address on the R600 family",
        Op::Load | Op::Store => "a physical address (PhysicalStorageBuffer) on the R600 family",
        Op::Subgroup => "a subgroup operation on a quad, on the R600 family,",
        op if op.takes_image() => "an image of 64-bit texels on the R600 family",
        op if op.is_query() => "a ray query on the R600 family",
        _ => "a derivative, an interpolation or a transcendental function of a double, on the R600 family,",
    })
}

const NO_DOUBLES: Error = Error::unsupported("a double (Float64) on this chip, in a build without `soft-doubles`,");

impl Formulas<'_, '_, '_> {
    fn visit(&mut self, value: Value) -> Result<()> {
        let ir = &mut *self.builder.ir;
        let is_odd = |ty: Type| ty.is_wide_or_narrow();
        if !is_odd(ir[value].ty()) && !ir.operands(value).iter().any(|&operand| is_odd(ir[operand].ty())) {
            return Ok(());
        }
        ir.resolve_operands(value);
        let record = ir[value];
        let (to, from) = (record.ty(), ir[ir.operand(value, 0)].ty());
        if record.op() == Op::Bitcast || (record.op().shape() == Shape::IntToInt && from == Type::I32 && to.is_narrow())
        {
            // It is a join already, or only names one's bits differently.
            return Ok(());
        }
        let needs_doubles = [to, from].contains(&Type::F64) && !matches!(record.op(), Op::FNeg | Op::FAbs);
        if needs_doubles && !self.chip.has_doubles() && cfg!(not(feature = "soft-doubles")) {
            return Err(NO_DOUBLES);
        }
        self.builder.cursor = value;
        let lowered = self.lower(value, &record, from).ok_or_else(|| refusal(&record))?;
        let join = match lowered {
            Lowered::Two(Pair { low, high }) => Record::new(Op::Pack64, Type::I64, [low, high]),
            Lowered::One(dword) if to.is_narrow() => {
                Record::new(Op::UConvert, Type::int(to.bits()).unwrap_or_default(), [dword])
            }
            Lowered::One(result) => return self.builder.status().map(|()| self.builder.ir.replace(value, result)),
        };
        let join = if to.is_float() { Record::new(Op::Bitcast, to, [self.builder.append(join)]) } else { join };
        self.builder.status().map(|()| self.builder.ir.overwrite(value, join))
    }

    /// The join, the constant or the undefined value that has the bits of `value`.
    fn join_of(&self, mut value: Value) -> Record {
        while self.builder.ir[value].op() == Op::Bitcast {
            value = self.builder.ir[value].lhs();
        }
        self.builder.ir[value]
    }

    /// The dwords of a 64-bit value that has been visited.
    pub(super) fn halves(&mut self, value: Value) -> Pair {
        let (join, ir) = (self.join_of(value), &*self.builder.ir);
        match join.op() {
            Op::Pack64 => Pair { low: ir.resolve(join.lhs()), high: ir.resolve(join.rhs()) },
            op => self.constant_pair(if op == Op::Const { join.bits() } else { 0 }),
        }
    }

    /// The dword of a narrow value that has been visited. A 32-bit one is its own.
    fn dword(&mut self, value: Value) -> Value {
        if !self.builder.ty(value).is_narrow() {
            return value;
        }
        match self.join_of(value) {
            join if join.op().shape() == Shape::IntToInt => self.builder.ir.resolve(join.lhs()),
            join => self.term(if join.op() == Op::Const { join.bits() as u32 } else { 0 }),
        }
    }

    /// An integer of any width, extended.
    fn integer(&mut self, value: Value, is_signed: bool) -> Pair {
        let ty = self.builder.ty(value);
        if ty == Type::I64 {
            return self.halves(value);
        }
        let dword = self.dword(value);
        let dword = self.widen(dword, ty, is_signed);
        self.extend(dword, is_signed)
    }

    /// A half or a single float, as a single.
    fn single(&mut self, value: Value) -> Value {
        let dword = self.dword(value);
        if self.builder.ty(value) == Type::F16 { self.single_from_half(dword) } else { dword }
    }

    /// `from` is the type of the first operand. Gives nothing for an operation that has no formula.
    fn lower(&mut self, value: Value, record: &Record, from: Type) -> Option<Lowered> {
        use Lowered::{One, Two};
        let (op, [a, b]) = (record.op(), record.pair());
        Some(match (op.shape(), from) {
            (Shape::Special, _) => match op {
                Op::Low32 => One(self.halves(a).low),
                Op::High32 => One(self.halves(a).high),
                // Folding makes one again of the join of a select between constants.
                Op::Select => match [b, record.select().if_false].map(|arm| self.operand(arm)) {
                    [Two(if_true), Two(if_false)] => Two(self.select_pair(a, if_true, if_false)),
                    [One(if_true), One(if_false)] => One(self.select(a, if_true, if_false)),
                    _ => return None,
                },
                Op::Extract if self.builder.ir[a].op() == Op::Vector => {
                    let component = self.builder.extract(a, record.component());
                    self.operand(component)
                }
                Op::Dot | Op::Fma => self.sum_of_products(value, from)?,
                _ => return None,
            },
            (Shape::IntToInt | Shape::IntToFloat, _) => self.convert_integer(op, record.ty(), a),
            (Shape::FloatToInt | Shape::FloatToFloat, _) => self.convert_float(op, record.ty(), a),
            (Shape::FloatUnary | Shape::FloatBinary | Shape::FloatCompare, _) => {
                let [a, b] = [a, b].map(|operand| self.operand(operand));
                self.on_floats(record, a, b)?
            }
            (shape, Type::I64) => {
                let a = self.halves(a);
                match (shape, self.operand(b)) {
                    (Shape::IntCompare, Two(b)) => One(self.compare_pairs(op, a, b)),
                    (_, Two(b)) => Two(self.on_pairs(op, a, b)),
                    (Shape::Shift, One(count)) => Two(self.shift(op, a, count)),
                    _ => Two(self.not_pair(a)),
                }
            }
            (shape, _) => {
                let (a, b) = (self.dword(a), self.dword(b));
                One(if shape == Shape::BitsUnary { self.not(a) } else { self.on_narrow(op, from, a, b) })
            }
        })
    }

    fn operand(&mut self, value: Value) -> Lowered {
        match self.builder.ty(value).bits() {
            u64::BITS => Lowered::Two(self.halves(value)),
            _ => Lowered::One(self.dword(value)),
        }
    }

    /// What `record` does, to half floats or doubles. For an operation of one operand, `b` is `Value::NONE`.
    fn on_floats(&mut self, record: &Record, a: Lowered, b: Lowered) -> Option<Lowered> {
        use Lowered::{One, Two};
        const HALF_SIGN: u32 = 1 << 15;
        let (op, compares) = (record.op(), record.op().shape() == Shape::FloatCompare);
        let math = if op.is(Traits::FLOAT) { record.math() } else { FastMath::empty() };
        Some(match (a, b) {
            (Two(a), Two(b)) if compares => One(self.compare_doubles(op, a, b)),
            (Two(a), Two(b)) => Two(self.on_doubles(op, math, a, b)),
            (Two(a), One(_)) => Two(self.on_double(op, math, a)?),
            (One(a), _) if op == Op::FNeg => One(self.xor(a, HALF_SIGN)),
            (One(a), _) if op == Op::FAbs => One(self.and(a, HALF_SIGN - 1)),
            (One(a), One(b)) => {
                let [a, b] = [a, b].map(|half| if half.is_some() { self.single_from_half(half) } else { half });
                let ty = if compares { Type::BOOL } else { Type::F32 };
                let single = if b.is_some() { Record::new(op, ty, [a, b]) } else { Record::new(op, ty, [a]) };
                let result = self.builder.emit(single.with_flags(record.flags).with_immediate(record.immediate()));
                One(if compares { result } else { self.half_from_single(result) })
            }
            (One(_), Two(_)) => return None,
        })
    }

    /// A `Dot`, or an `Fma`, which is the same with a last term that has no factor.
    fn sum_of_products(&mut self, value: Value, ty: Type) -> Option<Lowered> {
        let (record, mut sum) = (self.builder.ir[value], None);
        let [multiply, add] = [Op::FMul, Op::FAdd].map(|op| Record::new(op, ty, []).with_flags(record.flags));
        for first in (0..record.count()).step_by(2) {
            let mut term = self.operand(self.builder.ir.operand(value, first));
            if first + 1 < record.count() {
                let factor = self.operand(self.builder.ir.operand(value, first + 1));
                term = self.on_floats(&multiply, term, factor)?;
            }
            sum = Some(if let Some(sum) = sum { self.on_floats(&add, sum, term)? } else { term });
        }
        sum
    }

    /// A single float as a half or a single.
    fn narrowed(&mut self, single: Value, to: Type) -> Lowered {
        Lowered::One(if to == Type::F16 { self.half_from_single(single) } else { single })
    }

    fn convert_integer(&mut self, op: Op, to: Type, operand: Value) -> Lowered {
        let (is_signed, is_wide) = (matches!(op, Op::SConvert | Op::SToF), self.builder.ty(operand) == Type::I64);
        let integer = self.integer(operand, is_signed);
        let single = match to {
            Type::I64 => return Lowered::Two(integer),
            Type::F64 => return Lowered::Two(self.double_from_integer(integer, is_signed, is_wide)),
            _ if to.is_int() => return Lowered::One(integer.low),
            _ if is_wide => self.single_from_pair(integer, is_signed),
            _ => self.convert(op, Type::F32, integer.low),
        };
        // What a single cannot hold exactly is too large for a half.
        self.narrowed(single, to)
    }

    fn convert_float(&mut self, op: Op, to: Type, operand: Value) -> Lowered {
        use Lowered::{One, Two};
        let is_signed = op == Op::FToS;
        if self.builder.ty(operand) != Type::F64 {
            let single = self.single(operand);
            return match to {
                Type::F64 => Two(self.double_from_single(single)),
                Type::I64 => Two(self.pair_from_single(single, is_signed)),
                _ if to.is_int() => One(self.convert(op, Type::I32, single)),
                _ => self.narrowed(single, to),
            };
        }
        let mut double = self.halves(operand);
        match to {
            Type::F64 => return Two(double),
            Type::I64 => return Two(self.integer_from_double(double, is_signed, true)),
            _ if to.is_int() => return One(self.integer_from_double(double, is_signed, false).low),
            // So that it is rounded only once, the low dword shrinks to one bit, which a single holds.
            Type::F16 => {
                let sticky = self.umin(double.low, 1);
                double.low = self.shl(sticky, 31);
            }
            _ => {}
        }
        let single = self.single_from_double(double);
        self.narrowed(single, to)
    }
}
