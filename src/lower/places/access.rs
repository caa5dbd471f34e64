//! Loads and stores. An aggregate is taken apart into its scalars and vectors, its *leaves*.

use super::{Pointer, Step};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Access, Op, Record, Space, Type, Value, Var};
use crate::lower::types::{Class, in_memory};
use crate::lower::{Components, Lower, Rvalue, STEPS_PER_BLOCK, each_component, splat};

impl Pointer {
    /// The attributes of an access `extra` bytes past this leaf.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn access(&self, extra: u32) -> Result<Access> {
        let bits = u32::from(self.alignment) | self.offset.wrapping_add(extra).wrapping_sub(self.origin);
        if bits & (in_memory(self.ty.shape).scalar().bytes().min(4).wrapping_sub(1)) != 0 {
            return Err(Error::invalid("an offset, a stride or an alignment leaves a scalar misaligned"));
        }
        Ok(Access::new(self.space, bits, self.flags))
    }

    /// The attributes of an access to a vector at `offset`, if one instruction with a constant offset will do.
    #[cfg_attr(not(small), inline(always))]
    fn plain_access(&self, shape: Type, offset: u32) -> Option<Access> {
        let bits = u32::from(self.alignment) | offset.wrapping_sub(self.origin);
        let obstacles = u32::from(self.element.id() | self.address.id() | self.dynamic.id()) | bits & 3;
        let is_plain = obstacles | u32::from(self.is_row_major) == 0 && self.space != Space::Private;
        (is_plain && shape.bits() == 32).then(|| Access::new(self.space, bits, self.flags))
    }
}

impl Lower<'_, '_> {
    pub(crate) fn load(&mut self, pointer: &Pointer) -> Result<Rvalue> {
        let info = &self.types[pointer.ty];
        if info.class == Class::Matrix && pointer.choices == 0 && pointer.element_levels == 0 {
            if pointer.is_row_major && self.flow.builder.keeps_lanes() {
                return self.load_rows(pointer);
            }
            let (stride, matrix) = (self.stride(pointer, info), self.pool.begin(pointer.ty));
            let mut column = Pointer { ty: info.element, ..*pointer };
            for _ in 0..info.count {
                let loaded = self.load_leaf(&column)?;
                self.pool.push(loaded, column.ty.shape.lanes())?;
                column.offset = column.offset.wrapping_add(stride);
            }
            return Ok(matrix);
        }
        self.gather(pointer, |lower, leaf| lower.choose(leaf, Self::load_leaf))
    }

    /// Loads a row-major matrix as the vectors that it has in memory.
    #[inline(never)]
    fn load_rows(&mut self, pointer: &Pointer) -> Result<Rvalue> {
        let (info, mut rows) = (self.types[pointer.ty], [Components::default(); 4]);
        let (column, base) = (Pointer { ty: info.element, ..*pointer }, self.base(pointer));
        let (shape, count) = (column.ty.shape, info.count as usize);
        for (index, row) in (0u32..).zip(&mut rows).take(shape.lanes()) {
            let extra = index.wrapping_mul(pointer.matrix_stride);
            let (offset, access) = (self.byte_offset(&column, extra), column.access(extra)?);
            let vector = self.builder().load(shape.with_lanes(count), base, offset, access);
            *row = self.builder().split(vector);
        }
        let matrix = self.pool.begin(pointer.ty);
        (0..count).try_for_each(|at| self.pool.push(rows.map(|row| row[Bounded(at)]), shape.lanes()))?;
        Ok(matrix)
    }

    /// `load` for the vector of type `shape` at `offset` in the memory of `pointer`, if it is all in one piece and
    /// nothing about its place is left to run time. Most inputs and uniforms are such.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn load_plainly(&mut self, pointer: &Pointer, shape: Type, offset: u32) -> Option<Components> {
        self.places.accesses_outputs |= pointer.space == Space::Output;
        let (access, variable, builder) = (pointer.plain_access(shape, offset)?, pointer.variable, self.builder());
        let offset = builder.offset(offset);
        Some(builder.load_lanes(shape, variable, offset, access))
    }

    /// A quick `store` of such a vector.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn store_plainly(&mut self, pointer: &Pointer, offset: u32, vector: Rvalue) -> Option<()> {
        let access = pointer.plain_access(vector.ty.shape, offset).filter(|_| !pointer.space.is_read_only())?;
        self.places.accesses_outputs |= pointer.space == Space::Output;
        let builder = self.builder();
        let (offset, vector) = (builder.offset(offset), builder.join(vector.components(), vector.ty.shape.lanes()));
        builder.store(pointer.variable, offset, vector, access);
        Some(())
    }

    /// A fragment shader's input of floats at the centroid, or at the sample (i32) or offset (f32x2) that `place` gives.
    pub(crate) fn interpolate(&mut self, input: &Pointer, place: Value) -> Result<Components> {
        self.choose(input, |lower, leaf| {
            let operands = [leaf.variable, lower.byte_offset(leaf, 0), place];
            let vector = lower.builder().emit(Record::new(Op::Interpolate, input.ty.shape, operands));
            Ok(lower.builder().split(vector))
        })
    }

    /// Calls `visit` for each leaf of what `pointer` points to, in order.
    pub(in crate::lower) fn for_each_leaf(
        &mut self,
        pointer: &Pointer,
        visit: &mut dyn FnMut(&mut Self, &Pointer) -> Result<()>,
    ) -> Result<()> {
        if pointer.ty.is_vector() {
            return visit(self, pointer);
        }
        self.count_scalars(pointer.ty)?;
        let (outer, mut inside) = (self.places.walk.len(), Step { pointer: *pointer, next: 0 });
        loop {
            if inside.next < self.types[inside.pointer.ty].count {
                let mut part = inside.pointer;
                self.step(&mut part, inside.next)?;
                inside.next += 1;
                if part.ty.is_vector() {
                    visit(self, &part)?;
                } else {
                    self.budget.spend(1)?;
                    self.places.walk.push(core::mem::replace(&mut inside, Step { pointer: part, next: 0 }))?;
                }
            } else if self.places.walk.len() > outer {
                inside = self.places.walk.pop_top();
            } else {
                return Ok(());
            }
        }
    }

    /// The value whose leaves `get` gives.
    #[cfg_attr(not(small), inline(always))]
    pub(in crate::lower) fn gather(
        &mut self,
        pointer: &Pointer,
        mut get: impl FnMut(&mut Self, &Pointer) -> Result<Components>,
    ) -> Result<Rvalue> {
        if pointer.ty.is_vector() {
            return Ok(Rvalue::vector(pointer.ty, get(self, pointer)?));
        }
        let aggregate = self.pool.begin(pointer.ty);
        self.for_each_leaf(pointer, &mut |lower, leaf| {
            let components = get(lower, leaf)?;
            lower.pool.push(components, leaf.ty.shape.lanes())
        })?;
        Ok(aggregate)
    }

    /// What `get` gives at whichever place `leaf` means.
    #[cfg_attr(not(small), inline(always))]
    fn choose(
        &mut self,
        leaf: &Pointer,
        mut get: impl FnMut(&mut Self, &Pointer) -> Result<Components>,
    ) -> Result<Components> {
        if leaf.choices == 0 {
            return get(self, leaf);
        }
        self.budget.spend(leaf.choices.into())?;
        let mut chosen = get(self, &self.places.chosen(leaf, 0))?;
        for number in 1..leaf.choices {
            let (place, condition) = self.choice(leaf, number);
            let there = get(self, &place)?;
            chosen = self.select_components(leaf.ty.shape, splat(condition), there, chosen);
        }
        Ok(chosen)
    }

    /// The distance between the components of `leaf`, if each needs an access of its own.
    #[cfg_attr(not(small), inline(always))]
    fn component_stride(&self, leaf: &Pointer) -> Option<u32> {
        if leaf.ty.shape.lanes() == 1 {
            return None;
        }
        let stride = self.stride(leaf, &self.types[leaf.ty]);
        (leaf.space == Space::Private || stride != in_memory(leaf.ty.shape).scalar().bytes()).then_some(stride)
    }

    #[cfg_attr(not(small), inline(always))]
    fn load_leaf(&mut self, leaf: &Pointer) -> Result<Components> {
        match self.load_plainly(leaf, leaf.ty.shape, leaf.offset) {
            Some(components) => Ok(components),
            None => self.load_any_leaf(leaf),
        }
    }

    #[inline(never)]
    fn load_any_leaf(&mut self, leaf: &Pointer) -> Result<Components> {
        let shape = leaf.ty.shape;
        if !leaf.is_memory() {
            return Ok(self.flow.read_lanes(Var(leaf.offset), shape));
        }
        let (base, stored) = (self.base(leaf), in_memory(shape));
        let mut loaded = Components::default();
        if let Some(stride) = self.component_stride(leaf) {
            for (index, value) in (0u32..).zip(&mut loaded).take(shape.lanes()) {
                let extra = index.wrapping_mul(stride);
                let (offset, access) = (self.byte_offset(leaf, extra), leaf.access(extra)?);
                *value = self.builder().load(stored.scalar(), base, offset, access);
            }
        } else {
            let (offset, access) = (self.byte_offset(leaf, 0), leaf.access(0)?);
            let vector = self.builder().load(stored, base, offset, access);
            loaded = self.builder().split(vector);
        }
        if stored != shape {
            let zero = self.builder().i32(0);
            loaded = each_component(shape.lanes(), |at| self.builder().binary(Op::INe, loaded[at], zero));
        }
        Ok(loaded)
    }

    /// `value` has the type that `pointer` points to.
    pub(crate) fn store(&mut self, pointer: &Pointer, value: Rvalue) -> Result<()> {
        if value.ty.is_vector() {
            return self.store_chosen(pointer, value.components());
        }
        if self.put_off_fill(pointer, value)? { Ok(()) } else { self.store_leaves(pointer, value) }
    }

    pub(super) fn store_leaves(&mut self, pointer: &Pointer, aggregate: Rvalue) -> Result<()> {
        let mut next = aggregate.start();
        self.for_each_leaf(pointer, &mut |lower, leaf| {
            let components = lower.pool.part(leaf.ty, next).components();
            next += leaf.ty.shape.lanes();
            lower.store_chosen(leaf, components)
        })
    }

    /// Puts in `bytes` what a constant `value` is in the memory of `pointer`, whose vectors are each in one piece.
    #[cfg(feature = "glsl")]
    pub(crate) fn write_constant(
        &mut self,
        pointer: &Pointer,
        value: Rvalue,
        bytes: &mut crate::arena::List<u8>,
    ) -> Result<()> {
        let mut next = value.start();
        self.for_each_leaf(pointer, &mut |lower, leaf| {
            let vector = if value.ty.is_vector() { value } else { lower.pool.part(leaf.ty, next) };
            let (shape, start) = (in_memory(leaf.ty.shape), leaf.offset as usize);
            next += shape.lanes();
            crate::ir::Ir::require_initial_bytes(start.saturating_add(shape.bytes() as usize))?;
            bytes.resize(bytes.len().max(start + shape.bytes() as usize), 0)?;
            for (index, component) in vector.components().into_iter().enumerate().take(shape.lanes()) {
                let bits = lower
                    .builder()
                    .ir
                    .constant(component)
                    .ok_or(Error::unsupported("an initial value that is not a plain number"))?;
                let size = shape.scalar().bytes() as usize;
                bits.to_le_bytes()
                    .into_iter()
                    .enumerate()
                    .take(size)
                    .for_each(|(at, byte)| bytes[start + index * size + at] = byte);
            }
            Ok(())
        })
    }

    /// Stores to whichever place `leaf` means.
    fn store_chosen(&mut self, leaf: &Pointer, components: Components) -> Result<()> {
        if leaf.choices != 0 {
            self.store_to_each_choice(leaf, components)
        } else if leaf.is_memory() {
            self.store_leaf(leaf, components)
        } else {
            self.flow.write_lanes(Var(leaf.offset), leaf.ty.shape, components);
            Ok(())
        }
    }

    #[cold]
    fn store_to_each_choice(&mut self, leaf: &Pointer, components: Components) -> Result<()> {
        let shape = leaf.ty.shape;
        self.budget.spend(u32::from(leaf.choices) * if leaf.is_memory() { STEPS_PER_BLOCK } else { 1 })?;
        for number in 0..leaf.choices {
            let (place, condition) = self.choice(leaf, number);
            if leaf.is_memory() {
                // Another invocation may own the other places, so they are not written back.
                self.flow.begin_if(condition)?;
                self.store_leaf(&place, components)?;
                self.flow.end_if()?;
            } else {
                let old = self.flow.read_lanes(Var(place.offset), shape);
                let new = self.select_components(shape, splat(condition), components, old);
                self.flow.write_lanes(Var(place.offset), shape, new);
            }
        }
        Ok(())
    }

    fn store_leaf(&mut self, leaf: &Pointer, mut components: Components) -> Result<()> {
        let (base, shape) = (self.base(leaf), leaf.ty.shape);
        if leaf.space.is_read_only() {
            return Err(Error::invalid("a store goes to an input, a uniform or a constant"));
        } else if shape.scalar() == Type::BOOL {
            let (one, zero) = (self.builder().i32(1), self.builder().i32(0));
            components = self.select_components(shape, components, splat(one), splat(zero));
        }
        let (stride, run) = self.component_stride(leaf).map_or((0, shape.lanes()), |stride| (stride, 1));
        let mut first = 0;
        while first < shape.lanes() {
            let extra = (first as u32).wrapping_mul(stride);
            let (offset, access) = (self.byte_offset(leaf, extra), leaf.access(extra)?);
            let value = self.builder().vector(components.get(first..first + run).unwrap_or_default());
            self.builder().store(base, offset, value, access);
            first += run;
        }
        Ok(())
    }
}
