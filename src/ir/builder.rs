//! Adds instructions at a cursor, folding and numbering them as it goes. Every front end and every pass builds with it.
//!
//! An instruction goes through three steps, and stops at the first that gives it a value:
//!
//! 1. [folding](super::fold) evaluates or simplifies it, so `x * 1.0` is `x`;
//! 2. numbering looks for an equal pure instruction in a hash table;
//! 3. it is added before the cursor, and to that table.
//!
//! Most instructions meet no rule and are new. A screen tells the first and a Bloom filter the second, and the functions
//! on that way call nothing but the next: all that is rare lies in functions of its own.
//!
//! The table must hold only values that are visible at the cursor. So it is a stack: whoever opens a region takes a mark
//! with [`Builder::visible`], and unwinds to it at the region's end. Constants are visible everywhere, and have a table
//! of their own.
//!
//! Its methods cannot fail, so that formulas read as formulas. After running out of room they give `Value::NONE`,
//! and [`Builder::status`] has the error: ask it before making anything older refer to a new value.

use core::hint::select_unpredictable;

use bitflags::bitflags;

use super::numbering::{Numbering, hash};
use super::{Access, FastMath, Ir, Op, Record, Shape, Traits, Type, Value};
use crate::arena::Scratch;
use crate::error::{Error, Place, Result};

bitflags! {
    /// What a builder does besides adding what it is asked to.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Rewrites: u8 {
        /// Folds constants and applies identities.
        const FOLD = 1 << 0;
        /// Gives an earlier equal value in place of a new one.
        const NUMBER = 1 << 1;
        /// Turns divisions into reciprocals, for a target that has nothing else, so that they are shared and hoisted.
        const SPLIT_DIVISION = 1 << 2;
        /// Keeps an explicit multiply-add whole, for a driver that may round it once.
        const KEEP_FMA = 1 << 3;
        /// Makes [leading loads](super::Facts::last_leading_load) of uniforms and of a vertex shader's inputs, for a target on
        /// which they cost the same wherever they stand.
        const LEAD_WITH_LOADS = 1 << 4;
        /// Leaves out the rules that treat the components of a vector differently, or that hide a function's shape, for a
        /// target that has vectors and functions.
        const KEEP_LANES = 1 << 6;
        /// Makes and keeps an [`Op::Index`] for each run-time index, for a target that has access chains.
        const KEEP_INDICES = 1 << 7;
    }
}

/// The values that were visible at some point; see [`Builder::forget_since`].
#[derive(Clone, Copy, Default, zerocopy::IntoBytes)]
#[repr(transparent)]
pub(crate) struct Visible(u16);

pub(crate) struct Builder<'b, 'a, 's> {
    pub ir: &'b mut Ir<'a>,
    /// New instructions go just before this record.
    pub cursor: Value,
    /// The permissions that new float operations get.
    pub math: FastMath,
    pub rewrites: Rewrites,
    /// How many instructions were folded away or rewritten, and how many were found to exist already.
    pub folded: u32,
    pub numbered: u32,
    pub(super) constants: Numbering<'s>,
    /// Whether those that the shader had are in that table yet.
    knows_constants: bool,
    pub(super) values: Numbering<'s>,
    /// The i32 zero, once a load has needed it as its offset.
    #[cfg(front_end)]
    pub(super) zero: Value,
    failure: Option<Error>,
}

impl<'b, 'a, 's> Builder<'b, 'a, 's> {
    /// A builder at the end of the shader, with tables for about `expected` values.
    #[inline]
    pub(crate) fn new(ir: &'b mut Ir<'a>, scratch: Scratch<'s>, rewrites: Rewrites, expected: usize) -> Result<Self> {
        Ok(Self {
            cursor: ir.prev(Value::NONE),
            math: FastMath::empty(),
            rewrites,
            folded: 0,
            numbered: 0,
            constants: Numbering::new(scratch, expected / 4, expected / 4)?,
            knows_constants: ir.next(Value::NONE) == Value::ENTRY,
            values: Numbering::new(scratch, expected, expected / 2)?,
            #[cfg(front_end)]
            zero: Value::NONE,
            failure: None,
            ir,
        })
    }

    /// The first failure so far.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn status(&self) -> Result<()> {
        if let Some(error) = &self.failure { Err(*error) } else { Ok(()) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Keeps a failure for [`Builder::status`].
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn or_fail<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.fail(error);
            T::default()
        })
    }

    /// Ends a step of a front end, and gives the first failure its `place`. The builder's own comes before the step's:
    /// once the builder has failed its values mean nothing, so a later complaint is not the input's fault.
    pub(crate) fn locate_failure<T>(&mut self, outcome: Result<T>, place: Place) -> Result<T> {
        self.status().and(outcome).map_err(|error| *self.failure.insert(error.at(place)))
    }

    #[cold]
    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
    }

    pub(crate) fn visible(&self) -> Visible {
        Visible(self.values.len() as u16)
    }

    /// Ends a region: values numbered since `mark` are not offered again.
    pub(crate) fn forget_since(&mut self, mark: Visible) {
        self.values.unwind(mark.0.into());
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn ty(&self, value: Value) -> Type {
        self.ir[value].ty()
    }

    /// A constant of a scalar type. Bits beyond its width are dropped.
    pub(crate) fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.global(Record::constant(ty, bits & ty.mask()))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn i32(&mut self, value: u32) -> Value {
        self.global(Record::constant(Type::I32, value.into()))
    }

    pub(crate) fn bool(&mut self, value: bool) -> Value {
        self.global(Record::constant(Type::BOOL, value.into()))
    }

    /// The nearest constant of any float type.
    pub(crate) fn float(&mut self, ty: Type, value: f64) -> Value {
        self.global(Record::constant(ty, super::float::from_f64(ty, value)))
    }

    pub(crate) fn undef(&mut self, ty: Type) -> Value {
        self.global(Record::new(Op::Undef, ty, []))
    }

    #[cfg_attr(not(small), inline(always))]
    fn global(&mut self, record: Record) -> Value {
        self.find_or_add_global(record.head(), record.bits())
    }

    /// Gives the one constant that has these parts. Here and below, a record is passed as its head and its bits, which
    /// travel in registers where a `Record` would go through memory.
    #[inline(never)]
    fn find_or_add_global(&mut self, head: u32, bits: u64) -> Value {
        let hash = hash(head, bits);
        if self.knows_constants
            && self.ir.has_room_for(1)
            && self.constants.insert_new(hash, self.ir.next_id()).is_some()
        {
            return self.ir.insert_in_room(head, bits, Value::ENTRY).unwrap_or_else(|| self.run_short());
        }
        self.search_globals(head, bits, hash)
    }

    #[inline(never)]
    fn search_globals(&mut self, head: u32, bits: u64, hash: u16) -> Value {
        let found = self.constants.find(hash, |other| has_parts(self.ir, other, head, bits));
        found.unwrap_or_else(|| self.add_global(head, bits, hash))
    }

    #[inline(never)]
    fn add_global(&mut self, head: u32, bits: u64, hash: u16) -> Value {
        if !self.knows_constants
            && let Some(found) = self.learn_constants(head, bits)
        {
            return found;
        }
        let value = self.grow_and_add(head, bits, Value::ENTRY);
        let inserted = if value.is_some() { self.constants.insert(hash, value) } else { Ok(()) };
        self.or_fail(inserted.map(|()| value))
    }

    /// Numbers the constants that the shader has, and gives the one with these parts. Many passes never ask for one.
    #[inline(never)]
    fn learn_constants(&mut self, head: u32, bits: u64) -> Option<Value> {
        self.knows_constants = true;
        let (ir, constants) = (&*self.ir, &mut self.constants);
        let learnt = (ir.globals().filter(|&value| ir[value].op().is(Traits::PURE)))
            .try_for_each(|value| constants.insert(hash(ir[value].head(), ir[value].bits()), value));
        self.or_fail(learnt);
        self.constants.find(hash(head, bits), |other| has_parts(self.ir, other, head, bits))
    }

    #[cold]
    pub(super) fn run_short(&mut self) -> Value {
        self.fail(self.ir.shortage(1));
        Value::NONE
    }

    /// The flags that a new `op` gets.
    #[cfg_attr(not(small), inline(always))]
    fn flags_for(&self, op: Op) -> u8 {
        if op.is(Traits::FLOAT) { self.math.bits() } else { 0 }
    }

    /// An operation whose result has its operand's type.
    #[inline]
    pub(crate) fn unary(&mut self, op: Op, a: Value) -> Value {
        self.convert(op, self.ty(a), a)
    }

    /// An operation on one operand, with a result of type `ty`.
    #[inline]
    pub(crate) fn convert(&mut self, op: Op, ty: Type, a: Value) -> Value {
        self.emit(Record::new(op, ty, [a]).with_flags(self.flags_for(op)))
    }

    /// Arithmetic or a comparison.
    #[inline(never)]
    pub(crate) fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(Record { args: [a, b, Value::NONE, Value::NONE], ..self.binary_record(op, self.ty(a)) })
    }

    /// The record, still without them, of `op` on two operands of type `ty`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn binary_record(&self, op: Op, ty: Type) -> Record {
        let compares = matches!(op.shape(), Shape::FloatCompare | Shape::IntCompare);
        let ty = select_unpredictable(compares, Type::BOOL, if op == Op::Pack64 { Type::I64 } else { ty });
        Record::new(op, ty, [Value::NONE; 2]).with_flags(self.flags_for(op))
    }

    pub(crate) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Record::new(Op::Select, self.ty(if_true), [condition, if_true, if_false]))
    }

    /// The sum of one to four products; `factors` holds each product's two in turn.
    pub(crate) fn dot(&mut self, factors: &[Value]) -> Value {
        match *factors {
            [] | [_] => Value::NONE,
            [a, b] => self.binary(Op::FMul, a, b),
            [a, ..] => self.emit_list(Record::new(Op::Dot, self.ty(a), []).with_flags(self.math.bits()), factors),
        }
    }

    /// A vector of 2 to 16 scalars; one scalar stays itself.
    pub(crate) fn vector(&mut self, components: &[Value]) -> Value {
        match *components {
            [] => Value::NONE,
            [only] => only,
            [first, ..] => {
                self.emit_list(Record::new(Op::Vector, self.ty(first).with_lanes(components.len()), []), components)
            }
        }
    }

    /// One component of a vector; a scalar is its own component 0.
    #[inline]
    pub(crate) fn extract(&mut self, vector: Value, component: usize) -> Value {
        let ty = self.ty(vector);
        match self.ir[vector].op() {
            _ if ty.lanes() == 1 => vector,
            Op::Vector => self.ir.resolve(self.ir.operand(vector, component)),
            _ => self.number(Record::new(Op::Extract, ty.scalar(), [vector]).with_immediate(component as u16)),
        }
    }

    /// One component of a vector of any length, on the terms of `split`.
    pub(super) fn component(&mut self, vector: Value, index: usize) -> Value {
        if self.ty(vector).lanes() == 1 || self.ir[vector].op() == Op::Vector {
            return self.extract(vector, index);
        }
        let first = self.first_extract(vector);
        if first.is_some() { Value::new(first.id() + index as u16) } else { first }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn first_extract(&mut self, vector: Value) -> Value {
        let (record, after) = (self.ir[vector], Value::new(vector.id().wrapping_add(1)));
        let is_split = record.next == after && self.ir[after].op() == Op::Extract && self.ir[after].vector() == vector;
        let first = if is_split { Ok(after) } else { self.ir.insert_lanes(vector, record.ty(), self.cursor) };
        self.or_fail(first)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn load(&mut self, ty: Type, base: Value, offset: Value, access: Access) -> Value {
        self.number(Record::new(Op::Load, ty, [base, offset]).with_immediate(access.0))
    }

    pub(crate) fn store(&mut self, base: Value, offset: Value, value: Value, access: Access) -> Value {
        self.append(Record::new(Op::Store, Type::VOID, [base, offset, value]).with_immediate(access.0))
    }

    /// Adds any instruction of up to four operands, unless it folds or exists already.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn emit(&mut self, record: Record) -> Value {
        self.emit_parts(record.head(), record.bits())
    }

    #[inline(never)]
    pub(super) fn emit_parts(&mut self, head: u32, bits: u64) -> Value {
        if self.rewrites.contains(Rewrites::FOLD | Rewrites::NUMBER)
            && let Some(bits) = self.screen(head, bits)
        {
            return self.add_unless_found(head, bits);
        }
        self.fold_and_number(head, bits)
    }

    #[inline(never)]
    fn fold_and_number(&mut self, head: u32, bits: u64) -> Value {
        let mut record = Record::from_parts(head, bits);
        if self.rewrites.contains(Rewrites::FOLD)
            && let Some(value) = self.fold(&mut record)
        {
            self.folded += 1;
            return value;
        }
        self.number(record)
    }

    /// As `emit`, for a `record` without operands and any number of `operands`.
    pub(crate) fn emit_list(&mut self, record: Record, operands: &[Value]) -> Value {
        if self.rewrites.contains(Rewrites::FOLD)
            && let Some(value) = self.fold_list(&record, operands)
        {
            self.folded += 1;
            return value;
        }
        self.number_list(record, operands)
    }

    /// As `emit`, without folding.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn number(&mut self, record: Record) -> Value {
        if record.is_pure() { self.number_pure(record) } else { self.append(record) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn number_pure(&mut self, record: Record) -> Value {
        let (head, bits) = (record.head(), record.bits());
        if self.rewrites.contains(Rewrites::NUMBER) { self.add_unless_found(head, bits) } else { self.add(head, bits) }
    }

    /// Numbering is on. Most instructions are plainly new, and find room at hand.
    #[inline(never)]
    fn add_unless_found(&mut self, head: u32, bits: u64) -> Value {
        let hash = hash(head, bits);
        if cfg!(small) || self.values.insert_new(hash, self.ir.next_id()).is_none() {
            return self.find_or_add(head, bits, hash);
        }
        self.ir.insert_in_room(head, bits, self.cursor).unwrap_or_else(|| self.add_numbered(head, bits))
    }

    /// Adds the instruction that the newest entry of the numbering stands for, or takes that back.
    #[inline(never)]
    fn add_numbered(&mut self, head: u32, bits: u64) -> Value {
        let value = self.grow_and_add(head, bits, self.cursor);
        if !value.is_some() {
            self.values.unwind(self.values.len().saturating_sub(1));
        }
        value
    }

    /// False if no visible instruction has this hash.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn may_exist(&self, hash: u16) -> bool {
        self.values.may_have(hash)
    }

    #[inline(never)]
    fn find_or_add(&mut self, head: u32, bits: u64, hash: u16) -> Value {
        match self.values.find(hash, |other| has_parts(self.ir, other, head, bits)) {
            Some(found) => self.reuse(found),
            None => self.append_numbered(head, bits, hash),
        }
    }

    pub(super) fn number_list(&mut self, mut record: Record, operands: &[Value]) -> Value {
        record.count = operands.len() as u8;
        let hash =
            (operands.len() > Record::INLINE_OPERANDS && self.numbers(&record)).then(|| hash_list(&record, operands));
        if let Some(found) = hash.and_then(|hash| self.find_list(hash, &record, operands)) {
            return self.reuse(found);
        }
        match (self.ir.with_operands(record, operands), hash) {
            (Ok(record), Some(hash)) => self.append_numbered(record.head(), record.bits(), hash),
            (Ok(record), None) => self.number(record),
            (Err(error), _) => self.or_fail(Err(error)),
        }
    }

    /// A visible instruction of up to four operands that equals `record`.
    pub(super) fn existing(&self, record: Record) -> Option<Value> {
        self.values
            .find(hash(record.head(), record.bits()), |other| has_parts(self.ir, other, record.head(), record.bits()))
    }

    /// Adds an instruction as it is.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn append(&mut self, record: Record) -> Value {
        self.add(record.head(), record.bits())
    }

    /// The same, just before another record.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert(&mut self, record: Record, before: Value) -> Value {
        self.add_before(record.head(), record.bits(), before)
    }

    #[cfg_attr(not(small), inline(always))]
    fn add(&mut self, head: u32, bits: u64) -> Value {
        self.add_before(head, bits, self.cursor)
    }

    #[inline(never)]
    fn add_before(&mut self, head: u32, bits: u64, before: Value) -> Value {
        let added = if cfg!(small) { None } else { self.ir.insert_in_room(head, bits, before) };
        added.unwrap_or_else(|| self.grow_and_add(head, bits, before))
    }

    #[inline(never)]
    fn grow_and_add(&mut self, head: u32, bits: u64, before: Value) -> Value {
        self.ir.try_insert(Record::from_parts(head, bits), before).unwrap_or_else(|| self.run_short())
    }

    #[inline(never)]
    fn append_numbered(&mut self, head: u32, bits: u64, hash: u16) -> Value {
        let value = self.add(head, bits);
        let inserted = if value.is_some() { self.values.insert(hash, value) } else { Ok(()) };
        self.or_fail(inserted.map(|()| value))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn numbers(&self, record: &Record) -> bool {
        self.rewrites.contains(Rewrites::NUMBER) && record.is_pure()
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn reuse(&mut self, found: Value) -> Value {
        self.numbered += 1;
        found
    }

    pub(super) fn find_list(&self, hash: u16, record: &Record, operands: &[Value]) -> Option<Value> {
        self.values.find(hash, |other| {
            let known = &self.ir[other];
            known.head() == record.head()
                && known.immediate() == record.immediate()
                && self.ir.operands(other) == operands
        })
    }
}

#[cfg_attr(not(small), inline(always))]
pub(super) fn has_parts(ir: &Ir, value: Value, head: u32, bits: u64) -> bool {
    let record = &ir[value];
    record.head() == head && record.bits() == bits
}

/// A list is hashed as words of four operands, each turned this much further than the one before.
pub(super) const LIST_ROTATION: u32 = 7;

/// Operands that are absent, at the end, change nothing.
#[cfg_attr(not(small), inline(always))]
pub(super) fn hash_list(record: &Record, operands: &[Value]) -> u16 {
    let word = |four: &[Value]| four.iter().rev().fold(0, |later, operand| later << 16 | u64::from(operand.id()));
    let (words, rest) = operands.as_chunks::<4>();
    let mix = words.iter().rev().fold(word(rest), |later: u64, four| later.rotate_left(LIST_ROTATION) ^ word(four));
    hash(record.head(), mix)
}
