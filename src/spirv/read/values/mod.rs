//! Operands and results: turns an id into a value or a pointer of the right type, and a result into an id.
//!
//! SPIR-V lets an id be used wherever its definition dominates. In the IR a value is visible only to the end of its
//! region. So each operand notes its region, and a use tests that this is still open. Nearly always it is; for the
//! rest, see [`escapes`].

mod escapes;
mod large;
mod pointers;
pub(super) mod references;
mod specialization;

use super::ids::{Entry, Ids, Kind, Marks, Operand, bad_id};
use super::words::Instruction;
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Builder, Region, Stage, Type, Value, Var};
use crate::lower::functions::resize;
use crate::lower::{Components, Lower, Pointer, Rvalue, TypeId, each_component, splat};

pub(super) use pointers::Mark;

pub(super) const WRONG_RESULT: Error = Error::invalid("the result type does not suit the instruction");
pub(super) const WRONG_STAGE: Error = Error::invalid("an instruction is not allowed in this stage");

pub(super) const fn wrong_type(id: u32) -> Error {
    bad_id("an operand has the wrong type: id", id)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Retry {
    /// This attempt has marked an id. Its values are wrong, and it goes on only to find more.
    pub is_due: bool,
    /// Some attempt has marked an id as escaping.
    pub has_escapes: bool,
    /// Some attempt has failed after the flow closed guards early, which an id that cannot escape does not survive.
    pub nests_guards: bool,
    /// Some attempt has stored a large value scalar by scalar, or declared too many, so large variables are memory.
    pub copies_large_values: bool,
    /// Whether that has been tried, and took too much memory.
    pub has_no_room_for_copies: bool,
    /// The id of a specialisation constant whose value some attempt needed; see [`specialization`].
    pub needed_constant: Option<u32>,
}

impl Retry {
    /// Asks for another attempt, in which large variables are memory, unless there has been one.
    pub(super) fn ask_for_copies(&mut self) {
        if !self.copies_large_values && !self.has_no_room_for_copies {
            (self.is_due, self.copies_large_values) = (true, true);
        }
    }
}

/// A search for the instruction that makes a record: the last one that begins before that is there.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// The IR is read to trace a refusal, so each instruction must be made where the source has it.
    pub is_traced: bool,
    /// `NONE` if there is no search.
    pub of: Value,
    pub word: u32,
}

/// The inlined call whose ids are being defined.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub function: u16,
    pub region: Region,
    /// The first variable of its phis and escaping ids.
    pub variables: Var,
}

/// An integer that picks a part of something.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Constant(u32),
    /// An i32.
    Dynamic(Value),
}

pub(super) struct Values<'r, 'a> {
    pub lower: Lower<'r, 'a>,
    pub ids: Ids<'r>,
    pub frame: Frame,
    pub origin: Origin,
    pub retry: Retry,
    /// Whether the memory model is Vulkan's.
    pub has_vulkan_memory: bool,
    pub references: references::References<'r>,
    pointers: List<'r, Pointer>,
    escapes: List<'r, escapes::Escape>,
    unloaded: List<'r, large::Unloaded>,
    /// An operand on its way to or from a slow path. As an argument or a result it would be kept in memory on the quick
    /// path too.
    in_transit: Operand,
}

impl<'r, 'a> Values<'r, 'a> {
    /// It makes room for a few more than so many `pointers`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(
        lower: Lower<'r, 'a>,
        ids: Ids<'r>,
        retry: Retry,
        pointers: usize,
        scratch: Scratch<'r>,
    ) -> Result<Self> {
        let (pointers, escapes, in_transit) =
            (scratch.list((6 + pointers).min(24))?, scratch.list(0)?, Operand::unbound(TypeId::default()));
        Ok(Self {
            lower,
            ids,
            frame: Frame::default(),
            origin: Origin::default(),
            retry,
            has_vulkan_memory: false,
            references: references::References::new(scratch)?,
            pointers,
            escapes,
            unloaded: scratch.list(0)?,
            in_transit,
        })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn builder(&mut self) -> &mut Builder<'r, 'a, 'r> {
        self.lower.builder()
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn begin_instruction(&mut self, word: u32) {
        if self.builder().ir.record_count() <= self.origin.of.id().into() {
            self.origin.word = word;
        }
    }

    /// Says that the variable or the large value in this slot of the ids must be memory of its own.
    pub(super) fn note_indexed(&mut self, slot: u32) {
        self.ids.marks[slot].insert(Marks::INDEXED);
        self.retry.is_due = true;
    }

    pub(super) fn require(&self, stage: Stage) -> Result<()> {
        if self.lower.flow.builder.ir.stage() == stage { Ok(()) } else { Err(WRONG_STAGE) }
    }
}

/// Operands.
impl Values<'_, '_> {
    /// What `id` stands for, which is a value, a pointer or an image.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operand(&mut self, id: u32) -> Result<Operand> {
        self.look_up(id, false)
    }

    /// What `id` stands for, if that is of this `kind` and takes no more than a look.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn plain_operand(&self, id: u32, kind: Kind) -> Option<Operand> {
        match self.ids.near(id)? {
            Entry::Operand(operand) if operand.kind == kind && self.lower.flow.is_plainly_open(operand.region) => {
                Some(*operand)
            }
            _ => None,
        }
    }

    /// A scalar, vector or aggregate.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value(&mut self, id: u32) -> Result<Rvalue> {
        self.look_up(id, true).map(|operand| operand.rvalue())
    }

    #[cfg_attr(not(small), inline(always))]
    fn look_up(&mut self, id: u32, must_be_value: bool) -> Result<Operand> {
        if let Some(Entry::Operand(operand)) = self.ids.near(id)
            && (!must_be_value || operand.kind == Kind::Value)
            && self.lower.flow.is_plainly_open(operand.region)
        {
            return Ok(*operand);
        }
        self.look_up_slowly(id, must_be_value).map(|()| self.in_transit)
    }

    /// Leaves the operand in transit.
    #[inline(never)]
    fn look_up_slowly(&mut self, id: u32, must_be_value: bool) -> Result<()> {
        let entry = self.ids.get(id)?;
        let Entry::Constant(constant) = *entry else { return self.look_up_rarely(id, must_be_value) };
        let value = self.lower.builder().constant(constant.ty.shape, constant.bits);
        let operand = Operand::value(Rvalue::vector(constant.ty, splat(value)));
        (*entry, self.in_transit) = (Entry::Operand(operand), operand);
        Ok(())
    }

    #[cold]
    fn look_up_rarely(&mut self, id: u32, must_be_value: bool) -> Result<()> {
        let mut operand = match *self.ids.get(id)? {
            Entry::Operand(operand) if self.lower.flow.is_open(operand.region) => operand,
            entry => self.hidden_operand(id, entry)?,
        };
        if must_be_value && operand.kind != Kind::Value {
            operand = Operand::value(self.as_value(id, operand)?);
        }
        self.in_transit = operand;
        Ok(())
    }

    /// A value of type `ty`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value_of(&mut self, id: u32, ty: TypeId) -> Result<Rvalue> {
        let value = self.value(id)?;
        if value.ty.matches(ty) { Ok(value) } else { Err(wrong_type(id)) }
    }

    /// A scalar or vector of type `shape`, which is not void.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn components(&mut self, id: u32, shape: Type) -> Result<Components> {
        debug_assert!(shape != Type::VOID);
        let value = self.value(id)?;
        if value.ty.shape == shape { Ok(value.components()) } else { Err(wrong_type(id)) }
    }

    /// Any scalar or vector.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn vector(&mut self, id: u32) -> Result<(Type, Components)> {
        let value = self.value(id)?;
        if value.ty.is_vector() { Ok((value.ty.shape, value.components())) } else { Err(wrong_type(id)) }
    }

    /// A scalar or vector of type `shape`, as one IR value.
    pub(super) fn whole(&mut self, id: u32, shape: Type) -> Result<Value> {
        let components = self.components(id, shape)?;
        Ok(self.builder().join(components, shape.lanes()))
    }

    /// An integer scalar of any width.
    pub(super) fn integer(&mut self, id: u32) -> Result<Value> {
        match self.vector(id)? {
            (shape, [value, ..]) if shape.is_int() && shape.lanes() == 1 => Ok(value),
            _ => Err(wrong_type(id)),
        }
    }

    /// `count` integers of any width, as i32s.
    pub(super) fn integers(&mut self, id: u32, count: usize, is_signed: bool) -> Result<Components> {
        match self.vector(id)? {
            (shape, integers) if shape.is_int() && shape.lanes() == count => {
                Ok(each_component(count, |at| resize(self.builder(), integers[at], Type::I32, is_signed)))
            }
            _ => Err(wrong_type(id)),
        }
    }

    /// The value of an integer constant. One that needs more than 32 bits saturates.
    pub(super) fn literal(&mut self, id: u32) -> Result<u32> {
        match self.index(id)? {
            Index::Constant(value) => Ok(value),
            Index::Dynamic(value) => Err(self.not_constant(id, value)),
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn index(&mut self, id: u32) -> Result<Index> {
        match self.ids.near(id) {
            Some(Entry::Constant(constant)) if constant.ty.shape == Type::I32 => {
                Ok(Index::Constant(constant.bits as u32))
            }
            _ => self.computed_index(id),
        }
    }

    #[inline(never)]
    fn computed_index(&mut self, id: u32) -> Result<Index> {
        let value = self.integer(id)?;
        Ok(match self.builder().ir.constant(value) {
            Some(bits) => Index::Constant(u32::try_from(bits).unwrap_or(u32::MAX)),
            None => Index::Dynamic(resize(self.builder(), value, Type::I32, true)),
        })
    }
}

/// Results.
impl Values<'_, '_> {
    /// The result type of an instruction that gives a scalar or a vector, for which `suits` holds.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn result(&mut self, instruction: Instruction, suits: impl FnOnce(Type) -> bool) -> Result<TypeId> {
        let ty = self.ids.ty(instruction.result_type())?;
        if ty.is_vector() && suits(ty.shape) { Ok(ty) } else { Err(WRONG_RESULT) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_vector(&mut self, instruction: Instruction, ty: TypeId, components: Components) -> Result<()> {
        self.define_value(instruction, Rvalue::vector(ty, components))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_value(&mut self, instruction: Instruction, value: Rvalue) -> Result<()> {
        self.define(instruction.result(), Operand::value(value))
    }

    /// Defines an instruction's result, which must have the `shape` of the IR's `value`.
    pub(super) fn define_whole(&mut self, instruction: Instruction, shape: Type, value: Value) -> Result<()> {
        let ty = self.result(instruction, |result| result == shape)?;
        let components = self.builder().split(value);
        self.define_vector(instruction, ty, components)
    }

    /// Makes `id` stand for `operand` until the current region closes.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define(&mut self, id: u32, operand: Operand) -> Result<()> {
        self.define_in(self.lower.flow.region(), id, operand)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_in(&mut self, region: Region, id: u32, operand: Operand) -> Result<()> {
        if self.define_plainly_in(region, id, operand).is_some() {
            return Ok(());
        }
        self.in_transit = operand.visible_in(region);
        self.define_rarely(id)
    }

    /// Whether `define_plainly` will work.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn may_define(&self, id: u32) -> bool {
        matches!(self.ids.near(id), Some(Entry::Operand(_)))
    }

    /// As `define`, for an id that is its own slot and does not escape.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_plainly(&mut self, id: u32, operand: Operand) -> Option<()> {
        self.define_plainly_in(self.lower.flow.region(), id, operand)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_plainly_in(&mut self, region: Region, id: u32, operand: Operand) -> Option<()> {
        let Entry::Operand(place) = self.ids.near_mut(id)? else { return None };
        *place = operand.visible_in(region);
        Some(())
    }

    /// Defines `id` as the operand that is in transit.
    #[cold]
    fn define_rarely(&mut self, id: u32) -> Result<()> {
        match self.ids.get(id)? {
            Entry::Operand(place) => *place = self.in_transit,
            _ => return self.define_escaping(id),
        }
        Ok(())
    }
}
