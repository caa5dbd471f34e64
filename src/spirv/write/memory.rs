//! Loads, stores and atomic operations. One that spans several members or elements is written as one for each.

use spirv::{Capability, GlslStd450Op as Glsl, Op as Spv, Scope};

use super::coherence::Operands;
use super::liveness::Uses;
use super::places::{Column, Index, Place};
use super::substitutes::WORDS;
use super::vectors::Lane;
use super::{Id, Section, Writer, too_many_components};
use crate::analysis::Offset;
use crate::error::{Error, Result};
use crate::ir::views::Memory;
use crate::ir::{AtomicOp, LayoutKind, MemoryFlags, NodeFlags, Op, Space, Type, Value};

const fn misfit() -> Error {
    Error::unsupported("writing SPIR-V for an access that does not fit the scalars of its variable")
}

impl Writer<'_, '_> {
    /// The same bits, from SPIR-V type `from` to `to`.
    pub(super) fn cast(&mut self, id: Id, from: Id, to: Id) -> Id {
        if from == to { id } else { self.define(Section::Body, Spv::Bitcast, to, &[id]) }
    }

    /// Loads the scalar at `place`, or its whole vector, as bits of the type `scalar`, which is as wide.
    fn load_at(&mut self, place: &Place, is_whole: bool, scalar: Type) -> Id {
        let pointer = self.pointer(place, is_whole);
        self.load_through(pointer, place, scalar.with_lanes(if is_whole { place.part.ty.lanes() } else { 1 }))
    }

    pub(super) fn has_volatile_operand(&self, place: &Place) -> bool {
        self.uses[self.ir.root(place.base)].contains(Uses::VOLATILE_OPERAND)
    }

    fn put_load(&mut self, pointer: Id, stored: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.append(Section::Body, Spv::Load, &[stored, id, pointer], operands);
        id
    }

    fn load_through(&mut self, (pointer, stored): (Id, Id), place: &Place, ty: Type) -> Id {
        let operands = self.memory_operands(Spv::Load, self.has_volatile_operand(place), None);
        let loaded = self.put_load(pointer, stored, &operands);
        if place.part.flags.contains(NodeFlags::BOOL) {
            let (one, zero) = (self.constant(ty, 1), self.constant(ty, 0));
            return self.compute(Spv::Select, ty, &[loaded, one, zero]);
        }
        self.loaded_as(loaded, stored, place.part.ty, ty)
    }

    /// A value of `ty` from the bits of `id`. That has the SPIR-V type `stored`, whose scalars are those of `own`.
    fn loaded_as(&mut self, id: Id, stored: Id, own: Type, ty: Type) -> Id {
        if !self.is_widened(own) && !self.is_widened(ty) {
            let wanted = self.shape(ty);
            return self.cast(id, stored, wanted);
        }
        let own = own.with_lanes(ty.lanes());
        let plain = self.shape(own);
        let id = if self.is_widened(own) { self.widen(id, stored, own) } else { self.cast(id, stored, plain) };
        self.recast(id, own, ty)
    }

    /// The reverse.
    fn stored_as(&mut self, id: Id, stored: Id, own: Type, ty: Type) -> Id {
        if !self.is_widened(own) && !self.is_widened(ty) {
            let given = self.shape(ty);
            return self.cast(id, given, stored);
        }
        let own = own.with_lanes(ty.lanes());
        let (plain, id) = (self.shape(own), self.recast(id, ty, own));
        if self.is_widened(own) { self.narrow(id, stored, own) } else { self.cast(id, plain, stored) }
    }

    fn store_through(&mut self, (pointer, stored): (Id, Id), place: &Place, id: Id, ty: Type) {
        let id = if place.part.flags.contains(NodeFlags::BOOL) {
            let integers = Type::I32.with_lanes(ty.lanes());
            let operands = [self.recast(id, ty, integers), self.constant(integers, 0)];
            self.define(Section::Body, Spv::INotEqual, stored, &operands)
        } else {
            self.stored_as(id, stored, place.part.ty, ty)
        };
        let operands = self.memory_operands(Spv::Store, self.has_volatile_operand(place), None);
        self.append(Section::Body, Spv::Store, &[pointer, id], &operands);
    }

    fn store_at(&mut self, place: &Place, id: Id, ty: Type) {
        let pointer = self.pointer(place, ty.lanes() > 1);
        self.store_through(pointer, place, id, ty);
    }

    /// `count` components of a vector of type `ty`, from component `first` on.
    fn components_of(&mut self, id: Id, ty: Type, first: u32, count: u32) -> Id {
        let picks = [id, id, first, first + 1, first + 2, first + 3];
        match count as usize {
            count if count == ty.lanes() => id,
            1 => self.compute(Spv::CompositeExtract, ty.scalar(), &[id, first]),
            count => self.compute(Spv::VectorShuffle, ty.with_lanes(count), picks.get(..2 + count).unwrap_or(&picks)),
        }
    }

    /// The same, for what a store is given.
    pub(super) fn piece_of(&mut self, data: Value, first: u32, count: u32) -> Id {
        if self.ir[data].op() == Op::Vector {
            return self
                .vector_of(self.ir.operands(data).get(first as usize..(first + count) as usize).unwrap_or_default());
        }
        let id = self.id(data);
        self.components_of(id, self.ir[data].ty(), first, count)
    }

    /// Gives the id of the whole result, if that is needed. Its components are added to `loaded`.
    pub(super) fn write_load(&mut self, value: Value) -> Result<Id> {
        let (first, ty) = (self.loaded.len(), self.ir[value].ty());
        self.first_parts[value] = first as u32;
        self.load_components(value)?;
        if self.ir[value].access().space() == Space::Input && self.is_made_for_vulkan() {
            self.mend_loaded(value, first)?;
        }
        let mut lanes = [Lane::default(); 4];
        lanes.iter_mut().zip(self.loaded.tail(first)).for_each(|(lane, loaded)| *lane = *loaded);
        if ty.lanes() == 1 {
            self.lanes[value] = lanes[0];
        }
        let lanes = lanes.get_mut(..ty.lanes()).filter(|_| self.uses[value].contains(Uses::NEEDED));
        Ok(lanes.map_or(0, |lanes| self.assemble(lanes, ty.scalar())))
    }

    /// Loads all of the matrix or vector that `place` is in, once, if `load` may read more than it was asked to.
    fn load_around(&mut self, load: Value, place: &Place) -> Option<Lane> {
        let (Index::Constant(row), part) = (place.component, &place.part) else { return None };
        let (access, scalar) = (self.ir[load].access(), self.ir[load].ty().scalar());
        // Reading more could race with a store, but a source seldom reads a whole row without its matrix.
        let is_row =
            place.is_row_major() && place.column.is_some_and(|it| it.count as usize == self.ir[load].ty().lanes());
        let is_settled = access.space() == Space::Global
            && access.flags().is_empty()
            && (is_row || !self.uses[self.ir.root(place.base)].contains(Uses::WRITTEN));
        let is_plain = scalar == part.shape().scalar() && !self.has_substitute(scalar) && part.ty.lanes() > 1;
        if !(access.is_invariant() || is_settled) || !is_plain || self.has_volatile_operand(place) {
            return None;
        }
        let is_nested = self.operands.len() > 2 + usize::from(self.ir[place.base].op() == Op::Element);
        // A block need not all be bound, nor an array of inputs all be written.
        let is_whole = part.kind == LayoutKind::Matrix || (is_nested && access.space() != Space::Input);
        let Some(Column { index, count, holder, .. }) = place.column.filter(|_| is_whole) else {
            // A driver may give zeros for all of a vector that is partly past the end of its buffer.
            if !matches!(access.space(), Space::Input | Space::PushConstant) || part.kind == LayoutKind::Matrix {
                return None;
            }
            let ((pointer, stored), plain) = (self.pointer(place, true), self.shape(part.ty));
            let (id, _) = self.define_once(Section::Body, Spv::Load, stored, &[pointer], 0);
            let id = if stored == plain { id } else { self.compute_once(Spv::Bitcast, part.ty, &[id]) };
            return Some(Lane::new(id, row as usize, part.ty.lanes()));
        };
        self.operands.pop();
        let (pointer, version) = (self.chain(place.base, holder), if is_settled { self.memory_version } else { 0 });
        let (id, _) = self.define_once(Section::Body, Spv::Load, holder, &[pointer], version);
        let cell = Lane::new(id, row as usize, part.ty.lanes()).in_matrix(index as usize, count as usize);
        Some(Lane { is_in_list: part.kind != LayoutKind::Matrix, ..cell })
    }

    /// Adds `count` components to `loaded`, from `first` on.
    fn note_loaded(&mut self, first: Lane, count: u32) -> Result<()> {
        (0..count as u8).try_for_each(|next| self.loaded.push(Lane { row: first.row + next, ..first }))
    }

    fn load_components(&mut self, value: Value) -> Result<()> {
        let (Memory { base, offset, .. }, ty) = (self.ir[value].memory(), self.ir[value].ty());
        if self.ir[base].ty() == Type::I64 {
            let (operands, (pointer, stored)) = (self.address_operands(Spv::Load), self.physical_pointer(value, ty));
            let loaded = self.put_load(pointer, stored, &operands);
            let loaded = self.loaded_as(loaded, stored, ty, ty);
            return self.note_loaded(Lane::new(loaded, 0, ty.lanes()), ty.lanes() as u32);
        }
        let (offset, scalar, components) = (Offset::of(self.ir, offset), ty.scalar(), ty.lanes() as u32);
        let mut done = 0;
        while done < components {
            let extra = done * scalar.bytes();
            let (first, count) = match self.locate(base, &offset, extra)? {
                None => (Lane::new(self.constant(scalar, 0), 0, 1), 1),
                Some(place) if place.part.ty.bits() != scalar.bits() || place.byte != 0 => {
                    (Lane::new(self.load_resized(&place, scalar, (base, &offset, extra))?, 0, 1), 1)
                }
                Some(place) => {
                    let (row, count) = (place.run().0 as usize, place.run().1.min(components - done));
                    let around = self.load_around(value, &place);
                    if let Some(cell) = around.filter(|cell| cell.columns != 0 && place.is_row_major()) {
                        let columns = (cell.column..cell.columns).take((components - done) as usize);
                        done += columns.len() as u32;
                        columns.into_iter().try_for_each(|column| self.loaded.push(Lane { column, ..cell }))?;
                        continue;
                    }
                    let first = around.unwrap_or_else(|| {
                        let loaded = self.load_at(&place, count > 1, scalar);
                        if count > 1 { Lane::new(loaded, row, place.part.ty.lanes()) } else { Lane::new(loaded, 0, 1) }
                    });
                    (first, count)
                }
            };
            self.note_loaded(first, count)?;
            done += count;
        }
        Ok(())
    }

    /// Loads a scalar from where the variable has one of another width.
    fn load_resized(
        &mut self,
        place: &Place,
        scalar: Type,
        (base, offset, extra): (Value, &Offset, u32),
    ) -> Result<Id> {
        let (bits, ty) = match (scalar.bits(), place.part.ty.bits(), place.byte) {
            (32, 64, 0 | 4) => {
                let wide = self.load_at(place, false, Type::I64);
                let words = self.recast(wide, Type::I64, WORDS);
                (self.components_of(words, WORDS, place.byte / 4, 1), Type::I32)
            }
            (64, 32, 0) => {
                let low = self.load_at(place, false, Type::I32);
                let high = match self.locate_word(base, offset, extra + 4)? {
                    Some(place) => self.load_at(&place, false, Type::I32),
                    None => low,
                };
                (self.compute(Spv::CompositeConstruct, WORDS, &[low, high]), WORDS)
            }
            (narrow @ (8 | 16), 32, 0) => {
                let (word, ty) = (self.load_at(place, false, Type::I32), Type::int(narrow).unwrap_or_default());
                (self.resize(word, Type::I32, ty, false), ty)
            }
            _ => return Err(misfit()),
        };
        Ok(self.recast(bits, ty, scalar))
    }

    fn locate_word(&mut self, base: Value, offset: &Offset, extra: u32) -> Result<Option<Place>> {
        match self.locate(base, offset, extra)? {
            Some(place) if place.part.ty.bits() != 32 || place.byte != 0 => Err(misfit()),
            place => Ok(place),
        }
    }

    pub(super) fn write_store(&mut self, value: Value) -> Result<()> {
        let Memory { base, offset, data } = self.ir[value].memory();
        let ty = self.ir[data].ty();
        if ty.lanes() > 4 {
            return Err(too_many_components());
        } else if self.matrix_stores.has(value) {
            let is_last = self.matrix_stores.last() == Some(&value);
            return if is_last { self.write_matrix_store(self.matrix_stores) } else { Ok(()) };
        } else if self.ir[base].ty() == Type::I64 {
            let (operands, (pointer, stored)) = (self.address_operands(Spv::Store), self.physical_pointer(value, ty));
            let data = self.id(data);
            let data = self.stored_as(data, stored, ty, ty);
            self.append(Section::Body, Spv::Store, &[pointer, data], &operands);
            return Ok(());
        }
        let (offset, scalar, components) = (Offset::of(self.ir, offset), ty.scalar(), ty.lanes() as u32);
        let mut done = 0;
        while done < components {
            let extra = done * scalar.bytes();
            let Some(place) = self.locate(base, &offset, extra)? else {
                done += 1;
                continue;
            };
            if let Some(stores) = (done == 0).then(|| self.stores_of_matrix(value, &place)).flatten() {
                self.operands.clear();
                self.matrix_stores = stores;
                return Ok(());
            }
            let fits = place.part.ty.bits() == scalar.bits() && place.byte == 0;
            let is_both_halves =
                (scalar.bits(), place.part.ty.bits(), place.byte) == (32, 64, 0) && done + 1 < components;
            let count = match place.run() {
                (0, whole) if fits && whole <= components - done => whole,
                _ => 1 + u32::from(is_both_halves),
            };
            let (piece, piece_type) = (self.piece_of(data, done, count), scalar.with_lanes(count as usize));
            if fits {
                self.store_at(&place, piece, piece_type);
            } else {
                self.store_resized(&place, piece, piece_type, (base, &offset, extra))?;
            }
            done += count;
        }
        Ok(())
    }

    /// Stores a scalar, or both halves of one, where the variable has one of another width.
    fn store_resized(
        &mut self,
        place: &Place,
        id: Id,
        ty: Type,
        (base, offset, extra): (Value, &Offset, u32),
    ) -> Result<()> {
        match (ty.bytes() * 8, place.part.ty.bits(), place.byte) {
            (64, 64, 0) => {
                let wide = self.recast(id, ty, Type::I64);
                self.store_at(place, wide, Type::I64);
            }
            (32, 64, 0 | 4) => {
                let (pointer, word) = (self.pointer(place, false), self.recast(id, ty, Type::I32));
                let old = self.load_through(pointer, place, WORDS);
                let new = self.compute(Spv::CompositeInsert, WORDS, &[word, old, place.byte / 4]);
                self.store_through(pointer, place, new, WORDS);
            }
            (64, 32, 0) => {
                let words = self.recast(id, ty, WORDS);
                let [low, high] = [0, 1].map(|half| self.components_of(words, WORDS, half, 1));
                self.store_at(place, low, Type::I32);
                self.locate_word(base, offset, extra + 4)?
                    .into_iter()
                    .for_each(|place| self.store_at(&place, high, Type::I32));
            }
            // Each scalar of a private array has a word to itself.
            (narrow @ (8 | 16), 32, 0) if self.ir.variable(base).space() == Space::Private => {
                let integer = Type::int(narrow).unwrap_or_default();
                let bits = self.recast(id, ty, integer);
                let word = self.resize(bits, integer, Type::I32, false);
                self.store_at(place, word, Type::I32);
            }
            _ => return Err(misfit()),
        }
        Ok(())
    }

    fn address_operands(&mut self, op: Spv) -> Operands {
        let access = self.ir[self.current].access();
        // Without Vulkan's memory model, only a volatile access through an address is sure to be coherent.
        let is_volatile = access.flags().intersects(MemoryFlags::VOLATILE | MemoryFlags::COHERENT);
        self.memory_operands(op, is_volatile, Some(access.alignment()))
    }

    /// Whether `offset` is plainly a number of steps of `bytes`, and one that is not negative as a signed index.
    fn is_multiple(&self, offset: Value, bytes: u32) -> bool {
        let Offset { steps, constant } = Offset::of(self.ir, offset);
        let divides = |part: u32| part.is_multiple_of(bytes);
        // Only a power of two still divides a sum that has wrapped round.
        bytes > 1 && divides(constant) && steps.iter().all(|step| bytes.is_power_of_two() && divides(step.stride))
    }

    /// A pointer to a `ty` at the address of an access, and the type that it points to.
    fn physical_pointer(&mut self, value: Value, ty: Type) -> (Id, Id) {
        self.require(Capability::PhysicalStorageBufferAddresses);
        self.require_for_storage(ty, Space::Global);
        let Memory { base, offset, .. } = self.ir[value].memory();
        let (mut address, known) = (self.id(base), self.ir.constant(offset));
        // Two words take seven instructions to add, so whole steps are left to an access chain.
        let is_stepped = known != Some(0) && !self.is_widened(ty) && self.is_multiple(offset, ty.bytes());
        if known != Some(0) && !is_stepped {
            let offset = match known {
                Some(bytes) => self.constant(Type::I64, bytes),
                None => self.resize(self.ids[offset], Type::I32, Type::I64, false),
            };
            address = self.add_long(Spv::IAdd, address, offset);
        }
        let pointee = self.signed_shape(ty, false);
        let is_long = !self.has_substitute(Type::I64);
        if !is_long {
            self.require_pointer_casts();
        }
        let pointer = self.strided_pointer_type(pointee, ty.bytes());
        if is_long || !self.is_widened(ty) {
            let op = if is_long { Spv::ConvertUToPtr } else { Spv::Bitcast };
            let (start, _) = self.define_once(Section::Body, op, pointer, &[address], 0);
            let steps = match known {
                _ if !is_stepped => return (start, pointee),
                Some(bytes) => self.i32((bytes as u32).checked_div(ty.bytes()).unwrap_or(0)),
                None => self.by_constant(Spv::UDiv, self.ids[offset], ty.bytes(), 1),
            };
            return (self.define(Section::Body, Spv::PtrAccessChain, pointer, &[start, steps]), pointee);
        }
        // A cast may not give a pointer to a type that can only be stored, but may give one to a block of it.
        let block = self.physical_block_type(pointee);
        let operands = [self.define(Section::Body, Spv::Bitcast, block, &[address]), self.i32(0)];
        (self.define(Section::Body, Spv::AccessChain, pointer, &operands), pointee)
    }

    pub(super) fn write_atomic(&mut self, value: Value) -> Result<Id> {
        let (Memory { base, offset, .. }, ty) = (self.ir[value].memory(), self.ir[value].ty());
        let pointer = if self.ir[base].ty() == Type::I64 {
            self.physical_pointer(value, ty)
        } else {
            match self.locate(base, &Offset::of(self.ir, offset), 0)? {
                None => return Ok(self.constant(ty, 0)),
                Some(place) if place.part.shape().scalar() != ty || place.byte != 0 => return Err(misfit()),
                Some(place) => self.pointer(&place, false),
            }
        };
        let is_shared = matches!(self.ir[value].access().space(), Space::Shared | Space::TaskPayload);
        Ok(self.atomic_through(value, pointer, if is_shared { Scope::Workgroup } else { Scope::Device }))
    }

    /// An atomic operation on memory or a texel. `scope` is for one that states none.
    pub(super) fn atomic_through(&mut self, value: Value, (pointer, stored): (Id, Id), scope: Scope) -> Id {
        let (ty, data) = (self.ir[value].ty(), self.ir[value].data());
        self.require_if(ty == Type::I64, Capability::Int64Atomics);
        self.require_if(ty.is_float() && self.ir[value].atomic_op() == AtomicOp::Add, Capability::AtomicFloat32AddEXT);
        let ([scope, order, unequal], plain) = (self.atomic_operands(value, scope), self.shape(ty));
        let (data_type, data) = (self.ir[data].ty(), self.id(data));
        let mut component = |component| {
            let id = self.components_of(data, data_type, component, 1);
            self.cast(id, plain, stored)
        };
        let (first, second) = (component(0), if data_type.lanes() > 1 { component(1) } else { 0 });
        let (usual, compare) = ([pointer, scope, order, first], [pointer, scope, order, unequal, first, second]);
        let (op, operands) = match self.ir[value].atomic_op() {
            AtomicOp::Load => (Spv::AtomicLoad, &usual[..3]),
            AtomicOp::CompareExchange => (Spv::AtomicCompareExchange, &compare[..]),
            AtomicOp::Exchange => (Spv::AtomicExchange, &usual[..]),
            AtomicOp::Add if ty.is_float() => (Spv::AtomicFAddEXT, &usual[..]),
            AtomicOp::Add => (Spv::AtomicIAdd, &usual[..]),
            AtomicOp::UMin => (Spv::AtomicUMin, &usual[..]),
            AtomicOp::UMax => (Spv::AtomicUMax, &usual[..]),
            AtomicOp::SMin => (Spv::AtomicSMin, &usual[..]),
            AtomicOp::SMax => (Spv::AtomicSMax, &usual[..]),
            AtomicOp::And => (Spv::AtomicAnd, &usual[..]),
            AtomicOp::Or => (Spv::AtomicOr, &usual[..]),
            AtomicOp::Xor => (Spv::AtomicXor, &usual[..]),
        };
        let old = self.define(Section::Body, op, stored, operands);
        self.cast(old, stored, plain)
    }

    pub(super) fn write_interpolate(&mut self, value: Value) -> Result<Id> {
        self.require(Capability::InterpolationFunction);
        let record = &self.ir[value];
        let (base, offset, at, ty) = (record.base(), record.offset(), record.sample(), record.ty());
        let place = self.locate(base, &Offset::of(self.ir, offset), 0)?;
        let place = place.filter(|place| place.part.ty == ty || place.part.ty.scalar() == ty).ok_or(misfit())?;
        let (pointer, _) = self.pointer(&place, ty.lanes() > 1);
        if !at.is_some() {
            return Ok(self.glsl(Glsl::InterpolateAtCentroid, ty, &[pointer]));
        }
        let op = if self.ir[at].ty() == Type::I32 { Glsl::InterpolateAtSample } else { Glsl::InterpolateAtOffset };
        let at = self.id(at);
        Ok(self.glsl(op, ty, &[pointer, at]))
    }

    /// SPIR-V knows only the length of a buffer's last array, which is all that a shader can have asked for.
    pub(super) fn write_buffer_size(&mut self, value: Value) -> Id {
        let base = self.ir[value].base();
        let first = self.first_parts[self.ir.root(base)];
        let block = self.parts[first];
        let last = self.parts[(1..block.count).fold(first + u32::from(block.count != 0), |at, _| self.parts[at].after)];
        if last.kind != LayoutKind::Array || last.count != 0 {
            return self.i32(self.ir.variable(base).bytes.get());
        }
        self.push_base(base);
        let pointer = self.chain(base, block.id);
        let length = self.compute(Spv::ArrayLength, Type::I32, &[pointer, block.count.wrapping_sub(1)]);
        let bytes = self.by_constant(Spv::IMul, length, last.stride, 1);
        self.by_constant(Spv::IAdd, bytes, last.offset, 0)
    }
}
