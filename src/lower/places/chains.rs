//! Moves a pointer to a part of what it points to, and makes an instruction's operands of it.

use super::{Pointer, Rule};
use crate::error::{Error, Result};
use crate::ir::{LOCATION_BYTES, Op, Record, Rewrites, Space, Stage, Type, Value, VariableFlags};
use crate::lower::functions::resize;
use crate::lower::types::{Class, Given, Member, TOO_MANY_INDICES, TypeFlags, TypeInfo};
use crate::lower::{Lower, TypeId};

/// The longest private array whose run-time index becomes selects, and the most selects that several indices may need.
const SELECTED_ELEMENTS: u32 = 4;
const SELECTED_PLACES: u32 = 16;
/// Among which the run-time indices of an input or output choose.
const MAX_CHOICES: u32 = 1024;
/// The most bytes that a constant in an index may add to an offset. With more, the rest's product could wrap round.
const LARGEST_MOVED_CONSTANT: u32 = 1 << 16;

/// Whether a private variable need not be memory for a run-time index among `count` parts, which leaves so many `places`.
pub(crate) fn is_chosen_by_selects(count: u32, places: u32) -> bool {
    count <= SELECTED_ELEMENTS && places <= SELECTED_PLACES
}

/// How a run-time index went.
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub(crate) enum Indexed {
    Done,
    /// The private variable should have been declared as indexed. The pointer has the right type and a wrong place, so
    /// the front end may go on to find more such variables, but must then start again.
    NeedsMemory,
}

impl Lower<'_, '_> {
    /// The distance between the components, columns or elements of what `pointer` points to, whose type is `info`.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::lower) fn stride(&self, pointer: &Pointer, info: &TypeInfo) -> u32 {
        let (element, scalar_bytes) = (&self.types[info.element], u32::from(info.alignment));
        match (pointer.rule, info.class) {
            (Rule::Variables, _) => element.scalars,
            (Rule::Even(bytes), _) => element.scalars.wrapping_mul(bytes.into()),
            (Rule::Natural, _) => element.bytes,
            (Rule::Locations | Rule::Members, Class::Vector) => scalar_bytes.max(4),
            (Rule::Locations | Rule::Members, _) => element.locations.wrapping_mul(LOCATION_BYTES),
            (Rule::Explicit, Class::Array) => info.stride(),
            (Rule::Explicit, class) if (class == Class::Matrix) != pointer.is_row_major => pointer.matrix_stride,
            (Rule::Explicit, _) => scalar_bytes,
        }
    }

    /// Goes to a component, column, element or member. An index past the end is undefined only if it is reached, so
    /// it is not refused: it gives the last.
    #[inline]
    pub(crate) fn step(&mut self, pointer: &mut Pointer, index: u32) -> Result<()> {
        let info = &self.types[pointer.ty];
        if pointer.element_levels != 0 {
            let index = index.min(info.count.wrapping_sub(1));
            let index = self.builder().i32(index);
            self.step_to_element(pointer, index);
        } else if info.class.has_elements() {
            let distance = self.stride(pointer, info).wrapping_mul(index.min(info.count.wrapping_sub(1)));
            (pointer.offset, pointer.ty) = (pointer.offset.wrapping_add(distance), info.element);
        } else if info.class == Class::Struct {
            self.step_to_member(pointer, info, index)?;
        } else {
            return Err(TOO_MANY_INDICES);
        }
        Ok(())
    }

    /// A quick `step` from the part of type `ty` in the memory of `pointer`, if it leads to a vector and changes nothing
    /// else about the pointer. Gives the vector's type, and how far on it is.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn step_plainly(&self, pointer: &Pointer, ty: TypeId, index: u32) -> Option<(TypeId, u32)> {
        let info = self.types.get(ty)?;
        if index >= info.count || pointer.element_levels != 0 || pointer.is_row_major || pointer.address.is_some() {
            None
        } else if ty.is_vector() {
            let is_plain = ty.shape.bits() == 32 && pointer.is_memory() && pointer.space != Space::Private;
            (is_plain && pointer.rule != Rule::Members).then_some((info.element, 4 * index))
        } else {
            let Member { ty, qualifiers, .. } = self.types.member(info, index).ok()?;
            let is_qualified = qualifiers.flags.intersects(VariableFlags::VOLATILE | VariableFlags::COHERENT);
            (pointer.rule == Rule::Explicit && ty.is_vector() && !is_qualified).then_some((*ty, qualifiers.offset))
        }
    }

    #[cfg_attr(not(small), inline(always))]
    fn step_to_member(&self, pointer: &mut Pointer, info: &TypeInfo, index: u32) -> Result<()> {
        let member = self.types.member(info, index)?;
        let distance = match pointer.rule {
            Rule::Variables => member.scalars,
            Rule::Even(bytes) => member.scalars.wrapping_mul(bytes.into()),
            Rule::Natural => member.bytes,
            Rule::Locations => member.locations.wrapping_mul(LOCATION_BYTES),
            Rule::Explicit => {
                let qualifiers = &member.qualifiers;
                pointer.matrix_stride = qualifiers.stride;
                pointer.is_row_major = qualifiers.given.contains(Given::ROW_MAJOR)
                    && self.types[member.ty].flags.contains(TypeFlags::MATRICES);
                pointer.qualify(qualifiers.flags);
                qualifiers.offset
            }
            Rule::Members => {
                (pointer.offset, pointer.ty) = (pointer.offset + member.locations * LOCATION_BYTES, member.ty);
                if pointer.choices == 0 && !self.types.holds_structs(member.ty) {
                    *pointer = self.places.in_member(pointer);
                }
                return Ok(());
            }
        };
        (pointer.offset, pointer.ty) = (pointer.offset.wrapping_add(distance), member.ty);
        Ok(())
    }

    fn step_to_element(&mut self, pointer: &mut Pointer, index: Value) {
        let info = self.types[pointer.ty];
        pointer.element = self.multiply_add(pointer.element, info.count, index);
        (pointer.ty, pointer.element_levels) = (info.element, pointer.element_levels - 1);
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

    /// As `step`, for an i32 `index` that is not constant.
    #[inline(never)]
    pub(crate) fn step_at_run_time(&mut self, pointer: &mut Pointer, index: Value) -> Result<Indexed> {
        let info = self.types[pointer.ty];
        if pointer.element_levels != 0 {
            self.step_to_element(pointer, index);
            return Ok(Indexed::Done);
        } else if !info.class.has_elements() {
            return Err(TOO_MANY_INDICES);
        }
        let stride = self.stride(pointer, &info);
        let places = u32::from(pointer.choices.max(1)).saturating_mul(info.count);
        let is_in_registers =
            pointer.space == Space::Input && matches!(self.builder().ir.stage(), Stage::Vertex | Stage::Fragment);
        pointer.ty = info.element;
        if pointer.is_memory() && pointer.rule != Rule::Members && !is_in_registers {
            self.add_scaled(pointer, index, stride);
        } else if pointer.is_memory() || is_chosen_by_selects(info.count, places) {
            self.add_choices(pointer, index, info.count, stride)?;
        } else {
            return Ok(Indexed::NeedsMemory);
        }
        Ok(Indexed::Done)
    }

    /// Moves a pointer into memory by `index` times `stride` bytes.
    pub(crate) fn add_scaled(&mut self, pointer: &mut Pointer, mut index: Value, stride: u32) {
        let builder = &mut self.flow.builder;
        pointer.alignment |= stride as u8;
        if builder.rewrites.contains(Rewrites::KEEP_INDICES) {
            let stride = builder.i32(stride);
            let term = builder.binary(Op::Index, index, stride);
            pointer.dynamic =
                if pointer.dynamic.is_some() { builder.binary(Op::IAdd, term, pointer.dynamic) } else { term };
            return;
        } else if builder.ir[index].op() == Op::IAdd
            && let Some(constant) = builder.ir.constant(builder.ir[index].rhs())
            && !pointer.address.is_some()
            && (constant as i32).unsigned_abs().saturating_mul(stride) < LARGEST_MOVED_CONSTANT
        {
            // `a[i + 1]` shares its run-time part with `a[i]`. Beside an address, that part must not be negative.
            pointer.offset = pointer.offset.wrapping_add(stride.wrapping_mul(constant as u32));
            index = builder.ir[index].lhs();
        }
        pointer.dynamic = self.multiply_add(index, stride, pointer.dynamic);
    }

    /// Splits each place that the pointer may mean into `count`.
    fn add_choices(&mut self, pointer: &mut Pointer, index: Value, count: u32, stride: u32) -> Result<()> {
        let choices = &mut self.places.choices;
        let (old, first) = (u32::from(pointer.choices), choices.len() as u32);
        let places = old.max(1).saturating_mul(count);
        if places > MAX_CHOICES {
            return Err(Error::limit(MAX_CHOICES, "places that a run-time index into an input or output may reach"));
        }
        self.budget.spend(places)?;
        for outer in 0..old.max(1) {
            let start = if old == 0 { 0 } else { choices[pointer.first_choice + outer] };
            for inner in 0..count {
                choices.push(start + inner * stride)?;
            }
        }
        pointer.dynamic = self.multiply_add(pointer.dynamic, count, index);
        (pointer.first_choice, pointer.choices) = (first, places as u16);
        Ok(())
    }

    /// One of the places that a pointer with choices may mean, and the condition that it does.
    pub(super) fn choice(&mut self, pointer: &Pointer, number: u16) -> (Pointer, Value) {
        let wanted = self.builder().i32(number.into());
        (self.places.chosen(pointer, number), self.builder().binary(Op::IEq, pointer.dynamic, wanted))
    }

    /// The operand that names the memory or resource.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn base(&mut self, pointer: &Pointer) -> Value {
        self.places.accesses_outputs |= pointer.space == Space::Output;
        if pointer.element.is_some() {
            let ir = &mut *self.builder().ir;
            ir.facts.has_storage_elements |= cfg!(feature = "counters") && ir.variable(pointer.variable).is_storage();
            return self.builder().emit(Record::new(Op::Element, Type::VOID, [pointer.variable, pointer.element]));
        }
        if pointer.address.is_some() { pointer.address } else { pointer.variable }
    }

    /// The operand for the byte `extra` bytes past `pointer`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn byte_offset(&mut self, pointer: &Pointer, extra: u32) -> Value {
        match (pointer.dynamic, pointer.offset.wrapping_add(extra)) {
            (dynamic, constant) if !dynamic.is_some() => self.builder().i32(constant),
            (dynamic, 0) => dynamic,
            (dynamic, constant) => {
                let constant = self.builder().i32(constant);
                self.builder().binary(Op::IAdd, dynamic, constant)
            }
        }
    }

    /// What an i64 of type `ty` points to; nothing unless that is an address.
    pub(crate) fn pointer_at(&self, ty: TypeId, address: Value) -> Option<Pointer> {
        let pointee = Some(&self.types[ty]).filter(|info| info.class == Class::Address && info.count != 0)?.element;
        let alignment = self.types[pointee].alignment.max(1);
        Some(Pointer { address, alignment, ..Pointer::new(pointee, Rule::Explicit, Space::Global) })
    }

    /// The i64 that a physical pointer stands for.
    pub(crate) fn address_of(&mut self, pointer: &Pointer) -> Value {
        let offset = self.byte_offset(pointer, 0);
        let offset = resize(self.builder(), offset, Type::I64, false);
        self.builder().binary(Op::IAdd, pointer.address, offset)
    }

    /// Moves a physical pointer by `count` strides. The count is a signed integer of any width.
    pub(crate) fn step_over(&mut self, pointer: &mut Pointer, count: Value, stride: u32) {
        let builder = self.builder();
        let (count, stride) = (resize(builder, count, Type::I64, true), builder.constant(Type::I64, stride.into()));
        let bytes = builder.binary(Op::IMul, count, stride);
        pointer.address = builder.binary(Op::IAdd, pointer.address, bytes);
    }

    /// How many elements of an array fit in the storage buffer that it ends.
    pub(crate) fn array_length(&mut self, array: &Pointer) -> Value {
        let (base, stride) = (self.base(array), self.types[array.ty].stride());
        let builder = self.builder();
        let size = builder.emit(Record::new(Op::BufferSize, Type::I32, [base]));
        let (offset, stride) = (builder.i32(array.offset), builder.i32(stride));
        let end = builder.binary(Op::UMax, size, offset);
        let bytes = builder.binary(Op::ISub, end, offset);
        builder.binary(Op::UDiv, bytes, stride)
    }
}
