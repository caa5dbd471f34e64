//! Operands and results: checks that an id is visible and has the right type, and carries those that escape.

use super::Reader;
use super::ids::{Entry, Kind, Lanes, Marks, Sort, bad_id, defined_twice};
use super::limits::MAX_SCALARS;
use super::pointers::Pointer;
use super::words::Instruction;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Op, Region, Type, Value};

/// An id that is used after its region has closed, and so travels in variables.
#[derive(Clone, Copy, Default)]
pub(super) struct Escape {
    pub function: u16,
    /// Its first variable, counted from its function's.
    pub variable: u32,
    /// A value's type. Otherwise it is a pointer.
    pub sort: Option<Sort>,
    /// The pointer as it was last defined, and the call in which that was.
    pub pointer: Option<(Pointer, Region)>,
}

impl Escape {
    /// A pointer's variables are its element, its address and its offset.
    pub(super) const POINTER_TYPES: [Type; 3] = [Type::I32, Type::I64, Type::I32];
}

pub(super) const fn wrong_type(id: u32) -> Error {
    bad_id("an operand has the wrong type: id", id)
}

pub(super) const fn wrong_result() -> Error {
    Error::invalid("the result type does not suit the instruction")
}

#[cfg_attr(not(small), inline(always))]
pub(super) fn scalar(value: Value) -> Lanes {
    [value; 4]
}

impl Reader<'_, '_> {
    /// What `id` stands for, which is a value, a pointer or an image.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn operand(&mut self, id: u32) -> Result<Entry> {
        self.operand_up_to(Kind::Texel, id)
    }

    /// The slow ways give a slot rather than an entry, which keeps the quick way's entry out of memory.
    #[cfg_attr(not(small), inline(always))]
    fn operand_up_to(&mut self, last: Kind, id: u32) -> Result<Entry> {
        if let Some(entry) = self.ids.near(id)
            && self.is_visible(entry, last)
        {
            return Ok(*entry);
        }
        let slot = self.distant_slot(id, last)?;
        Ok(self.ids.entries[slot])
    }

    #[cfg_attr(not(small), inline(always))]
    fn is_visible(&self, entry: &Entry, last: Kind) -> bool {
        (Kind::Vector as u8..=last as u8).contains(&(entry.kind as u8)) && self.flow.is_open(Region(entry.tag))
    }

    #[inline(never)]
    fn distant_slot(&mut self, id: u32, last: Kind) -> Result<u32> {
        let slot = self.ids.slot(id)?;
        let mut entry = self.ids.entries[slot];
        if entry.kind == Kind::Constant {
            let value = self.builder().constant(entry.shape, entry.data);
            self.ids.entries[slot] = Entry::vector(entry.sort(), scalar(value));
            return Ok(slot);
        } else if !self.is_visible(&entry, Kind::Texel) {
            entry = self.hidden_operand(id, entry)?;
        }
        if entry.kind > last {
            entry = self.address_as_value(id, entry)?;
        }
        Ok(self.ids.hold(entry))
    }

    #[cold]
    fn hidden_operand(&mut self, id: u32, entry: Entry) -> Result<Entry> {
        match entry.kind {
            Kind::Escaping => self.recall(id, entry.low()),
            Kind::Vector | Kind::Aggregate | Kind::Pointer if !self.ids.marks(id)?.contains(Marks::ESCAPES) => {
                self.ids.marks(id)?.insert(Marks::ESCAPES);
                (self.progress.must_retry, self.progress.has_escapes) = (true, true);
                self.stand_in(id, entry)
            }
            Kind::Vector | Kind::Aggregate | Kind::Pointer if self.progress.must_retry => self.stand_in(id, entry),
            Kind::Unknown => Err(not_defined(id)),
            kind if kind <= Kind::Texel => Err(not_defined(id)),
            _ => Err(bad_id("expected a value or a pointer, and found id", id)),
        }
    }

    /// Something of the right type, so that an attempt that has failed can go on.
    fn stand_in(&mut self, id: u32, entry: Entry) -> Result<Entry> {
        if entry.kind != Kind::Pointer {
            return self.filled(entry.sort(), |reader, scalar| reader.builder().undef(scalar));
        }
        let pointer = self.pointers.get(entry.low() as usize).filter(|pointer| pointer.is_memory());
        pointer.map(|_| entry).ok_or(not_defined(id))
    }

    /// A scalar, vector or aggregate.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value(&mut self, id: u32) -> Result<Entry> {
        self.operand_up_to(Kind::Aggregate, id)
    }

    /// A value of type `sort`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn value_of(&mut self, id: u32, sort: Sort) -> Result<Entry> {
        let entry = self.value(id)?;
        if entry.sort().matches(sort) { Ok(entry) } else { Err(wrong_type(id)) }
    }

    /// A scalar or vector of type `shape`, which is not void.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn lanes(&mut self, id: u32, shape: Type) -> Result<Lanes> {
        let entry = self.value(id)?;
        if entry.shape == shape && entry.kind == Kind::Vector { Ok(entry.lanes()) } else { Err(wrong_type(id)) }
    }

    /// Any scalar or vector.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn vector(&mut self, id: u32) -> Result<(Type, Lanes)> {
        let entry = self.value(id)?;
        if entry.kind == Kind::Vector { Ok((entry.shape, entry.lanes())) } else { Err(wrong_type(id)) }
    }

    /// A scalar or vector of type `shape`, as one IR value.
    pub(super) fn whole(&mut self, id: u32, shape: Type) -> Result<Value> {
        let lanes = self.lanes(id, shape)?;
        Ok(self.join(lanes, shape.lanes()))
    }

    /// An integer scalar of any width.
    pub(super) fn integer(&mut self, id: u32) -> Result<Value> {
        match self.vector(id)? {
            (shape, [value, ..]) if shape.is_int() && shape.lanes() == 1 => Ok(value),
            _ => Err(wrong_type(id)),
        }
    }

    /// `count` integers of any width, as i32s.
    pub(super) fn integers(&mut self, id: u32, count: usize, is_signed: bool) -> Result<Lanes> {
        match self.vector(id)? {
            (shape, lanes) if shape.is_int() && shape.lanes() == count => {
                Ok(self.each_lane(count, |reader, lane| reader.resize(lanes[lane], Type::I32, is_signed)))
            }
            _ => Err(wrong_type(id)),
        }
    }

    /// An integer at another width.
    pub(super) fn resize(&mut self, value: Value, to: Type, is_signed: bool) -> Value {
        let op = if is_signed { Op::SConvert } else { Op::UConvert };
        if self.builder().ty(value) == to { value } else { self.builder().convert(op, to, value) }
    }

    #[inline]
    pub(super) fn join(&mut self, lanes: Lanes, count: usize) -> Value {
        self.builder().vector(lanes.get(..count).unwrap_or(&lanes))
    }

    /// Calls `make` for each of `count` lanes. The lane that it is given is known to be below four.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn each_lane(&mut self, count: usize, mut make: impl FnMut(&mut Self, usize) -> Value) -> Lanes {
        let mut lanes = Lanes::default();
        for lane in 0..count.min(4) {
            lanes[Bounded(lane)] = make(self, lane & 3);
        }
        lanes
    }

    /// The result type of an instruction that gives a scalar or a vector, for which `suits` holds.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn result(&mut self, instruction: Instruction, suits: impl FnOnce(Type) -> bool) -> Result<Sort> {
        let sort = self.sort(instruction.word(1))?;
        if sort.is_vector() && suits(sort.shape) { Ok(sort) } else { Err(wrong_result()) }
    }

    /// Defines an instruction's result a lane at a time.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_lanes(
        &mut self,
        instruction: Instruction,
        sort: Sort,
        make: impl FnMut(&mut Self, usize) -> Value,
    ) -> Result<()> {
        let lanes = self.each_lane(sort.shape.lanes(), make);
        self.define(instruction.word(2), Entry::vector(sort, lanes))
    }

    /// Defines an instruction's result, which must have the type of `value`.
    pub(super) fn define_whole(&mut self, instruction: Instruction, shape: Type, value: Value) -> Result<()> {
        let sort = self.result(instruction, |result| result == shape)?;
        let lanes = self.builder().split(value);
        self.define(instruction.word(2), Entry::vector(sort, lanes))
    }

    /// Makes `id` stand for `entry` until the current region closes.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define(&mut self, id: u32, entry: Entry) -> Result<()> {
        self.define_in(self.flow.region(), id, entry)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_in(&mut self, region: Region, id: u32, entry: Entry) -> Result<()> {
        let place = self.ids.get(id)?;
        if place.kind > Kind::Texel {
            return self.define_escaping(id, entry.kind, entry.sort(), entry.data);
        }
        *place = Entry { tag: region.0, ..entry };
        Ok(())
    }

    fn escape(&mut self, id: u32, number: u32) -> Result<Escape> {
        Some(self.escapes[number]).filter(|escape| escape.function == self.call.function).ok_or(not_defined(id))
    }

    #[cold]
    fn define_escaping(&mut self, id: u32, kind: Kind, sort: Sort, data: u64) -> Result<()> {
        let entry = Entry::new(kind, sort, data);
        let number = self.ids.expect(id, Kind::Escaping, "there is a second definition of id")?.low();
        let escape = self.escape(id, number)?;
        let first = self.call.variables.plus(escape.variable as usize);
        if let Some(sort) = escape.sort {
            let value = if entry.kind <= Kind::Aggregate { entry } else { self.address_as_value(id, entry)? };
            return match value.sort().matches(sort) {
                true => self.store(&Pointer::to_variables(sort, first), value),
                false => Err(defined_twice(id)),
            };
        }
        let mut pointer = self.entry_as_pointer(id, entry)?;
        for (index, part) in pointer.run_time_parts().into_iter().enumerate().filter(|(_, part)| part.is_some()) {
            self.flow.write(first.plus(index), *part);
        }
        self.escapes[number].pointer = Some((pointer, self.call.region));
        Ok(())
    }

    fn recall(&mut self, id: u32, number: u32) -> Result<Entry> {
        let escape = self.escape(id, number)?;
        let first = self.call.variables.plus(escape.variable as usize);
        if let Some(sort) = escape.sort {
            return self.load(&Pointer::to_variables(sort, first));
        }
        let (mut pointer, _) = escape.pointer.filter(|&(_, call)| call == self.call.region).ok_or(not_defined(id))?;
        for (index, (part, ty)) in pointer.run_time_parts().into_iter().zip(Escape::POINTER_TYPES).enumerate() {
            if part.is_some() {
                *part = self.flow.read(first.plus(index), ty);
            }
        }
        self.pointer_entry(pointer)
    }

    /// The number of scalars in a value of type `sort`, which is charged for.
    pub(super) fn scalars(&mut self, sort: Sort) -> Result<u32> {
        let info = *self.info(sort);
        if !info.is_data() {
            return Err(Error::invalid("a value has a type that is void, opaque or of no fixed size"));
        } else if info.scalars > MAX_SCALARS {
            return Err(Error::limit(MAX_SCALARS, "scalars in one value"));
        }
        self.spend(info.scalars).map(|()| info.scalars)
    }

    /// A value of type `sort`, each of whose vectors is filled with what `fill` gives for its scalar type.
    pub(super) fn filled(&mut self, sort: Sort, fill: fn(&mut Self, Type) -> Value) -> Result<Entry> {
        let anywhere = Pointer::to_variables(sort, Default::default());
        self.gather(&anywhere, |reader, leaf| Ok(scalar(fill(reader, leaf.sort.shape.scalar()))))
    }
}

const fn not_defined(id: u32) -> Error {
    bad_id("a use is not dominated by the definition of id", id)
}
