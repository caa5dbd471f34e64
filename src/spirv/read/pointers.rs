//! Pointers, which are resolved as they are read: access chains only move an offset.

use super::constants::Index;
use super::decorations::Has;
use super::ids::{Entry, Kind, Marks, Sort, bad_id, pair};
use super::limits::MAX_CHOICES;
use super::types::{Class, TypeFlags, TypeInfo, in_memory};
use super::values::{scalar, wrong_type};
use super::words::Instruction;
use super::{Reader, op};
use crate::error::{Error, Result};
use crate::ir::{MemoryFlags, Op, Record, Rewrites, Space, Stage, Type, Value, Var, VariableFlags};

/// The bytes that a location takes, and the alignment of every variable.
pub(super) const LOCATION_BYTES: u32 = 16;
/// The longest array whose run-time index becomes selects, and the most selects that several indices may need.
const SELECTED_ELEMENTS: u32 = 4;
const SELECTED_PLACES: u32 = 16;
/// The most bytes that a constant in an index may add to an offset. With more, the rest's product could wrap round.
const LARGEST_MOVED_CONSTANT: u32 = 1 << 16;

/// How offsets are worked out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Rule {
    /// Not memory, but the flow's variables: offsets count scalars.
    #[default]
    Variables,
    /// Each scalar takes this many bytes.
    Even(u8),
    /// Each scalar is aligned to its size.
    Natural,
    /// As the decorations say.
    Explicit,
    /// Each vector starts a location.
    Locations,
    /// As `Locations`, in an input or output that has been split: the offset says which of the pieces it is in.
    Members,
}

#[derive(Clone, Copy)]
pub(super) struct Pointer {
    /// What it points to.
    pub sort: Sort,
    pub rule: Rule,
    pub space: Space,
    pub flags: MemoryFlags,
    /// How many of the arrays that it points to are arrays of resources or vertices.
    pub element_levels: u8,
    pub variable: Value,
    /// The i32 index among those resources or vertices.
    pub element: Value,
    /// An i64, in place of a variable.
    pub address: Value,
    /// An i32: bytes to add to the offset or, if there are choices, which of them to add.
    pub dynamic: Value,
    pub offset: u32,
    /// Under `Variables`, the slot of the `OpVariable`, or 0 for an output.
    /// For an address, the offset at which its alignment is known.
    pub origin: u32,
    pub first_choice: u32,
    pub choices: u16,
    /// Its lowest set bit divides everything but the offset.
    pub alignment: u8,
    pub is_row_major: bool,
    pub matrix_stride: u32,
}

impl Default for Pointer {
    fn default() -> Self {
        Pointer::new(Sort::default(), Rule::Variables, Space::Private)
    }
}

impl Pointer {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(sort: Sort, rule: Rule, space: Space) -> Pointer {
        Pointer {
            sort,
            rule,
            space,
            flags: MemoryFlags::empty(),
            element_levels: 0,
            variable: Value::NONE,
            element: Value::NONE,
            address: Value::NONE,
            dynamic: Value::NONE,
            offset: 0,
            origin: 0,
            first_choice: 0,
            choices: 0,
            alignment: LOCATION_BYTES as u8,
            is_row_major: false,
            matrix_stride: 0,
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn to_variables(sort: Sort, first: Var) -> Pointer {
        Pointer { offset: first.0, ..Pointer::new(sort, Rule::Variables, Space::Private) }
    }

    pub(super) fn is_memory(&self) -> bool {
        self.rule != Rule::Variables
    }

    pub(super) fn run_time_parts(&mut self) -> [&mut Value; 3] {
        [&mut self.element, &mut self.address, &mut self.dynamic]
    }

    pub(super) fn note_flags(&mut self, flags: VariableFlags) {
        if flags.intersects(VariableFlags::VOLATILE | VariableFlags::COHERENT) {
            self.flags |= MemoryFlags::COHERENT;
            self.flags |= if flags.contains(VariableFlags::VOLATILE) { MemoryFlags::VOLATILE } else { self.flags };
        }
    }
}

/// An aggregate that a walk is inside, and its next part.
#[derive(Clone, Copy, Default)]
pub(super) struct Step {
    pub pointer: Pointer,
    pub next: u32,
}

impl Reader<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn pointer(&mut self, id: u32) -> Result<Pointer> {
        let entry = self.operand(id)?;
        self.entry_as_pointer(id, entry)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn entry_as_pointer(&mut self, id: u32, entry: Entry) -> Result<Pointer> {
        match entry.kind {
            Kind::Pointer => Ok(match &self.pointers[entry.low()] {
                address if address.address.is_some() => *address,
                shared => Pointer { sort: entry.sort(), offset: entry.high(), ..*shared },
            }),
            Kind::Local => {
                Ok(Pointer { origin: entry.high(), ..Pointer::to_variables(entry.sort(), Var(entry.low())) })
            }
            _ => self.value_as_pointer(id, entry.kind, entry.sort(), entry.lanes()[0]),
        }
    }

    #[cold]
    fn value_as_pointer(&mut self, id: u32, kind: Kind, sort: Sort, address: Value) -> Result<Pointer> {
        if kind != Kind::Vector || sort.shape != Type::I64 || self.info(sort).class != Class::Address {
            return Err(bad_id("expected a pointer, and found id", id));
        }
        let sort = self.sort(self.info(sort).count)?;
        let alignment = self.info(sort).alignment.max(1);
        Ok(Pointer { address, alignment, ..Pointer::new(sort, Rule::Explicit, Space::Global) })
    }

    /// The i64 that a physical pointer stands for. Its `index` is kept from the pointer's own type.
    #[cold]
    pub(super) fn address_as_value(&mut self, id: u32, entry: Entry) -> Result<Entry> {
        let pointer = self.entry_as_pointer(id, entry).ok().filter(|pointer| pointer.address.is_some());
        let pointer = pointer.ok_or(bad_id("expected a value, and found id", id))?;
        let offset = self.byte_offset(&pointer, 0);
        let offset = self.resize(offset, Type::I64, false);
        let address = self.builder().binary(Op::IAdd, pointer.address, offset);
        Ok(Entry::vector(Sort { index: entry.index, shape: Type::I64 }, scalar(address)))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn pointer_entry(&mut self, pointer: Pointer) -> Result<Entry> {
        if !pointer.is_memory() && pointer.choices == 0 {
            return Ok(Entry::new(Kind::Local, pointer.sort, pair(pointer.offset, pointer.origin)));
        }
        self.pointers.push(pointer)?;
        Ok(Entry::new(Kind::Pointer, pointer.sort, pair(self.pointers.len() as u32 - 1, pointer.offset)))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn define_pointer(&mut self, id: u32, pointer: Pointer) -> Result<()> {
        let entry = self.pointer_entry(pointer)?;
        self.define_in(if entry.kind == Kind::Local { self.call.region } else { self.flow.region() }, id, entry)
    }

    #[inline(never)]
    pub(super) fn read_access_chain(&mut self, instruction: Instruction) -> Result<()> {
        let base = self.operand(instruction.word(3))?;
        if let (Kind::Local, 5, 2..) = (base.kind, instruction.len(), base.shape.lanes())
            && let Some(lane) = self.ids.near(instruction.word(4))
            && lane.kind == Kind::Constant
            && lane.data < base.shape.lanes() as u64
        {
            let lane = Entry::new(Kind::Local, self.info(base.sort()).element, base.data + lane.data);
            return self.define_in(self.call.region, instruction.word(2), lane);
        }
        let mut pointer = self.entry_as_pointer(instruction.word(3), base)?;
        let mut indices = instruction.words_from(4);
        if instruction.opcode() == op::PtrAccessChain {
            pointer = self.step_over(instruction.word(3), pointer, indices.next().unwrap_or(0))?;
        }
        let flags = pointer.flags;
        let mut only_moves = base.kind == Kind::Pointer && pointer.rule != Rule::Members && pointer.element_levels == 0;
        for id in indices {
            match self.index(id)? {
                Index::Constant(index) => self.step(&mut pointer, index)?,
                Index::Dynamic(index) => {
                    only_moves = false;
                    self.step_at_run_time(&mut pointer, index)?;
                }
            }
        }
        let entry = if pointer.address.is_some() {
            Entry { index: self.sort(instruction.word(1))?.index, ..self.pointer_entry(pointer)? }
        } else if only_moves && pointer.sort.is_vector() && !pointer.is_row_major && pointer.flags == flags {
            Entry::new(Kind::Pointer, pointer.sort, pair(base.low(), pointer.offset))
        } else {
            return self.define_pointer(instruction.word(2), pointer);
        };
        self.define(instruction.word(2), entry)
    }

    /// Moves a physical pointer by a whole number of the things that it points to.
    fn step_over(&mut self, id: u32, pointer: Pointer, count: u32) -> Result<Pointer> {
        if !pointer.address.is_some() {
            return Err(Error::unsupported("OpPtrAccessChain on a pointer that is not physical"));
        }
        let (sort, count) = (self.operand(id)?.sort(), self.integer(count)?);
        let (count, stride) = (self.resize(count, Type::I64, true), self.info(sort).stride);
        let builder = self.builder();
        let stride = builder.constant(Type::I64, stride.into());
        let bytes = builder.binary(Op::IMul, count, stride);
        Ok(Pointer { address: builder.binary(Op::IAdd, pointer.address, bytes), ..pointer })
    }

    /// The distance between the lanes, columns or elements of what `pointer` points to, whose type is `info`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn stride(&self, pointer: &Pointer, info: &TypeInfo) -> u32 {
        let (element, lane) = (self.info(info.element), u32::from(info.alignment));
        match (pointer.rule, info.class) {
            (Rule::Variables, _) => element.scalars,
            (Rule::Even(bytes), _) => element.scalars.wrapping_mul(bytes.into()),
            (Rule::Natural, _) => element.bytes,
            (Rule::Locations | Rule::Members, Class::Vector) => lane.max(4),
            (Rule::Locations | Rule::Members, _) => element.locations.wrapping_mul(LOCATION_BYTES),
            (Rule::Explicit, Class::Array) => info.stride,
            (Rule::Explicit, class) if (class == Class::Matrix) != pointer.is_row_major => pointer.matrix_stride,
            (Rule::Explicit, _) => lane,
        }
    }

    /// Goes to a lane, column, element or member. An index past the end is undefined only if it is reached, so
    /// it is not refused: it gives the last.
    #[inline]
    pub(super) fn step(&mut self, pointer: &mut Pointer, index: u32) -> Result<()> {
        let info = self.info(pointer.sort);
        if pointer.element_levels != 0 {
            let index = index.min(info.count.wrapping_sub(1));
            let index = self.builder().i32(index);
            self.step_to_element(pointer, index);
        } else if matches!(info.class, Class::Vector | Class::Matrix | Class::Array) {
            let distance = self.stride(pointer, info).wrapping_mul(index.min(info.count.wrapping_sub(1)));
            (pointer.offset, pointer.sort) = (pointer.offset.wrapping_add(distance), info.element);
        } else if info.class == Class::Struct {
            self.step_to_member(pointer, info, index)?;
        } else {
            return Err(too_many_indices());
        }
        Ok(())
    }

    #[cfg_attr(not(small), inline(always))]
    fn step_to_member(&self, pointer: &mut Pointer, info: &TypeInfo, index: u32) -> Result<()> {
        let member = self.member(info, index)?;
        let distance = match pointer.rule {
            Rule::Variables => member.scalars,
            Rule::Even(bytes) => member.scalars.wrapping_mul(bytes.into()),
            Rule::Natural => member.bytes,
            Rule::Locations => member.locations.wrapping_mul(LOCATION_BYTES),
            Rule::Explicit => {
                let decorations = &member.decorations;
                pointer.matrix_stride = decorations.stride;
                pointer.is_row_major = decorations.has.contains(Has::ROW_MAJOR)
                    && self.info(member.sort).flags.contains(TypeFlags::MATRICES);
                pointer.note_flags(decorations.flags);
                decorations.offset
            }
            Rule::Members => {
                (pointer.offset, pointer.sort) = (pointer.offset + member.locations * LOCATION_BYTES, member.sort);
                if pointer.choices == 0 && !self.holds_structs(member.sort) {
                    *pointer = self.in_member(pointer);
                }
                return Ok(());
            }
        };
        (pointer.offset, pointer.sort) = (pointer.offset.wrapping_add(distance), member.sort);
        Ok(())
    }

    fn step_to_element(&mut self, pointer: &mut Pointer, index: Value) {
        let info = *self.info(pointer.sort);
        pointer.element = self.multiply_add(pointer.element, info.count, index);
        (pointer.sort, pointer.element_levels) = (info.element, pointer.element_levels - 1);
    }

    /// `value * factor + addend` in i32, where an absent value or addend is zero.
    fn multiply_add(&mut self, value: Value, factor: u32, addend: Value) -> Value {
        if !value.is_some() {
            return addend;
        }
        let builder = self.builder();
        let factor = builder.i32(factor);
        let product = builder.binary(Op::IMul, value, factor);
        if addend.is_some() { builder.binary(Op::IAdd, product, addend) } else { product }
    }

    #[inline(never)]
    fn step_at_run_time(&mut self, pointer: &mut Pointer, index: Value) -> Result<()> {
        let info = *self.info(pointer.sort);
        if pointer.element_levels != 0 {
            self.step_to_element(pointer, index);
            return Ok(());
        } else if !matches!(info.class, Class::Vector | Class::Matrix | Class::Array) {
            return Err(too_many_indices());
        }
        let stride = self.stride(pointer, &info);
        let places = u32::from(pointer.choices.max(1)).saturating_mul(info.count);
        let is_pixel_or_vertex = matches!(self.builder().ir.stage(), Stage::Vertex | Stage::Fragment);
        if pointer.is_memory()
            && pointer.rule != Rule::Members
            && !(pointer.space == Space::Input && is_pixel_or_vertex)
        {
            self.add_scaled(pointer, index, stride);
        } else if pointer.is_memory()
            || pointer.origin == 0
            || (info.count <= SELECTED_ELEMENTS && places <= SELECTED_PLACES)
        {
            self.add_choices(pointer, index, info.count, stride)?;
        } else {
            self.ids.marks[pointer.origin].insert(Marks::INDEXED);
            self.progress.must_retry = true;
        }
        pointer.sort = info.element;
        Ok(())
    }

    fn add_scaled(&mut self, pointer: &mut Pointer, mut index: Value, stride: u32) {
        let builder = &mut self.flow.builder;
        if builder.rewrites.contains(Rewrites::KEEP_OFFSETS) {
            // With no product in between, a constant in the index would be folded into the offset's own.
            if stride == 1 {
                let all_but_sign = builder.i32(i32::MAX as u32);
                index = builder.binary(Op::And, index, all_but_sign);
            }
        } else if let (Op::IAdd, Some(constant)) =
            (builder.ir[index].op(), builder.ir.constant(builder.ir.operand(index, 1)))
            && !pointer.address.is_some()
            && (constant as i32).unsigned_abs().saturating_mul(stride) < LARGEST_MOVED_CONSTANT
        {
            // `a[i + 1]` shares its run-time part with `a[i]`. Beside an address, that part must not be negative.
            pointer.offset = pointer.offset.wrapping_add(stride.wrapping_mul(constant as u32));
            index = builder.ir[index].args[0];
        }
        pointer.dynamic = self.multiply_add(index, stride, pointer.dynamic);
        pointer.alignment |= stride as u8;
    }

    /// Splits each place that the pointer may mean into `count`.
    fn add_choices(&mut self, pointer: &mut Pointer, index: Value, count: u32, stride: u32) -> Result<()> {
        let (old, first) = (u32::from(pointer.choices), self.choices.len() as u32);
        let places = old.max(1).saturating_mul(count);
        if places > MAX_CHOICES {
            return Err(Error::limit(MAX_CHOICES, "places that a run-time index into an input or output may reach"));
        }
        self.spend(places)?;
        for outer in 0..old.max(1) {
            let start = if old == 0 { 0 } else { self.choices[pointer.first_choice + outer] };
            for inner in 0..count {
                self.choices.push(start + inner * stride)?;
            }
        }
        pointer.dynamic = self.multiply_add(pointer.dynamic, count, index);
        (pointer.first_choice, pointer.choices) = (first, places as u16);
        Ok(())
    }

    /// One of the places that a pointer with choices may mean, and the condition that it does.
    pub(super) fn choice(&mut self, pointer: &Pointer, number: u16) -> (Pointer, Value) {
        let wanted = self.builder().i32(number.into());
        (self.chosen_place(pointer, number), self.builder().binary(Op::IEq, pointer.dynamic, wanted))
    }

    pub(super) fn chosen_place(&self, leaf: &Pointer, number: u16) -> Pointer {
        let offset = leaf.offset + self.choices[leaf.first_choice + u32::from(number)];
        let place = Pointer { offset, dynamic: Value::NONE, choices: 0, ..*leaf };
        if leaf.rule == Rule::Members { self.in_member(&place) } else { place }
    }

    /// The operand that names the memory or resource.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn base(&mut self, pointer: &Pointer) -> Value {
        if pointer.element.is_some() {
            return self.builder().emit(Record::new(Op::Element, Type::VOID, [pointer.variable, pointer.element]));
        }
        if pointer.address.is_some() { pointer.address } else { pointer.variable }
    }

    /// The operand for the byte `extra` bytes past `pointer`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn byte_offset(&mut self, pointer: &Pointer, extra: u32) -> Value {
        match (pointer.dynamic, pointer.offset.wrapping_add(extra)) {
            (dynamic, constant) if !dynamic.is_some() => self.builder().i32(constant),
            (dynamic, 0) => dynamic,
            (dynamic, constant) => {
                let constant = self.builder().i32(constant);
                self.builder().binary(Op::IAdd, dynamic, constant)
            }
        }
    }

    /// The distance between the lanes of the vector that `leaf` points to, unless they are packed.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn lane_gap(&self, leaf: &Pointer) -> Option<u32> {
        if leaf.sort.shape.lanes() == 1 {
            return None;
        }
        let stride = self.stride(leaf, self.info(leaf.sort));
        (leaf.space == Space::Private || stride != in_memory(leaf.sort.shape).scalar().bytes()).then_some(stride)
    }

    pub(super) fn read_array_length(&mut self, instruction: Instruction) -> Result<()> {
        let mut pointer = self.pointer(instruction.word(3))?;
        self.step(&mut pointer, instruction.word(4))?;
        let array = *self.info(pointer.sort);
        if pointer.space != Space::Global || !pointer.variable.is_some() || array.class != Class::Array {
            return Err(wrong_type(instruction.word(3)));
        }
        let base = self.base(&pointer);
        let builder = self.builder();
        let size = builder.emit(Record::new(Op::BufferSize, Type::I32, [base]));
        let (offset, stride) = (builder.i32(pointer.offset), builder.i32(array.stride));
        let end = builder.binary(Op::UMax, size, offset);
        let bytes = builder.binary(Op::ISub, end, offset);
        let length = builder.binary(Op::UDiv, bytes, stride);
        self.define_whole(instruction, Type::I32, length)
    }
}

pub(super) const fn too_many_indices() -> Error {
    Error::invalid("an index goes into a scalar, or into a struct at run time")
}
