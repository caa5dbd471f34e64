//! Loads and stores. An aggregate is taken apart into its scalars and vectors, its *leaves*.

use spirv::MemoryAccess;

use super::Reader;
use super::ids::{Entry, Kind, Lanes, Sort};
use super::pointers::{Pointer, Step};
use super::types::{Class, TypeFlags, in_memory};
use super::values::{scalar, wrong_result, wrong_type};
use super::words::Instruction;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Access, MemoryFlags, Op, Space, Type, Value, Var};

impl Reader<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_load(&mut self, instruction: Instruction) -> Result<()> {
        let source = self.operand(instruction.word(3))?;
        if source.kind == Kind::Local && source.sort().is_vector() {
            let lanes = self.read_variables(Var(source.low()), source.shape);
            return self.define(instruction.word(2), Entry::vector(source.sort(), lanes));
        }
        if source.kind == Kind::Pointer
            && instruction.len() == 4
            && let Some(lanes) = self.load_plainly(source.low(), source.sort(), source.high())
        {
            return self.define(instruction.word(2), Entry::vector(source.sort(), lanes));
        }
        self.read_other_load(instruction)
    }

    /// Loads a `sort` through pointer `number`, if it is one whole vector at a constant `offset`, as most inputs and
    /// uniforms are.
    #[inline(never)]
    fn load_plainly(&mut self, number: u32, sort: Sort, offset: u32) -> Option<Lanes> {
        let leaf = &Pointer { sort, offset, ..*self.pointers.get(number as usize)? };
        let is_constant = !(leaf.element.is_some() || leaf.address.is_some() || leaf.dynamic.is_some());
        if !is_constant || leaf.sort.shape.bits() != 32 || leaf.is_row_major || leaf.space == Space::Private {
            return None;
        }
        let (access, builder) = (Self::access(leaf, 0).ok()?, &mut self.flow.builder);
        let offset = builder.i32(leaf.offset);
        let vector = builder.load(leaf.sort.shape, leaf.variable, offset, access);
        Some(builder.split(vector))
    }

    #[inline(never)]
    fn read_other_load(&mut self, instruction: Instruction) -> Result<()> {
        let source = self.operand(instruction.word(3))?;
        let mut pointer = self.entry_as_pointer(instruction.word(3), source)?;
        if !pointer.sort.is_vector() && self.info(pointer.sort).flags.contains(TypeFlags::OPAQUE) {
            return self.define(instruction.word(2), source);
        } else if !self.sort(instruction.word(1))?.matches(pointer.sort) {
            return Err(wrong_result());
        }
        apply_memory_operands(&mut pointer, instruction, 4);
        let value = self.load(&pointer)?;
        self.define(instruction.word(2), value)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn read_store(&mut self, instruction: Instruction) -> Result<()> {
        let target = self.operand(instruction.word(1))?;
        if target.kind == Kind::Local && target.sort().is_vector() {
            let lanes = self.lanes(instruction.word(2), target.shape)?;
            self.write_variables(Var(target.low()), target.shape, lanes);
            return Ok(());
        }
        self.read_other_store(instruction)
    }

    #[inline(never)]
    fn read_other_store(&mut self, instruction: Instruction) -> Result<()> {
        let target = self.operand(instruction.word(1))?;
        if target.kind == Kind::Unbound {
            let resource = self.operand(instruction.word(2))?;
            return self.define(instruction.word(1), resource);
        }
        let mut pointer = self.entry_as_pointer(instruction.word(1), target)?;
        if pointer.space == Space::Opaque {
            return Err(Error::unsupported("a second OpStore to a variable that holds an image or a sampler"));
        }
        apply_memory_operands(&mut pointer, instruction, 3);
        let value = self.value_of(instruction.word(2), pointer.sort)?;
        self.store(&pointer, value)
    }

    pub(super) fn read_copy_memory(&mut self, instruction: Instruction) -> Result<()> {
        let (mut target, mut source) = (self.pointer(instruction.word(1))?, self.pointer(instruction.word(2))?);
        if !target.sort.matches(source.sort) {
            return Err(wrong_type(instruction.word(2)));
        }
        let next = apply_memory_operands(&mut target, instruction, 3);
        apply_memory_operands(&mut source, instruction, if next < instruction.words.len() { next } else { 3 });
        let value = self.load(&source)?;
        self.store(&target, value)
    }

    #[cfg_attr(not(small), inline(always))]
    fn read_variables(&mut self, first: Var, shape: Type) -> Lanes {
        self.each_lane(shape.lanes(), |reader, lane| reader.flow.read(first.plus(lane), shape.scalar()))
    }

    #[cfg_attr(not(small), inline(always))]
    fn write_variables(&mut self, first: Var, shape: Type, lanes: Lanes) {
        for lane in 0..shape.lanes().min(4) {
            self.flow.write(first.plus(lane), lanes[Bounded(lane)]);
        }
    }

    /// Calls `visit` for each leaf of what `pointer` points to, in order.
    pub(super) fn for_each_leaf(
        &mut self,
        pointer: &Pointer,
        visit: &mut dyn FnMut(&mut Self, &Pointer) -> Result<()>,
    ) -> Result<()> {
        if pointer.sort.is_vector() {
            return visit(self, pointer);
        }
        self.scalars(pointer.sort)?;
        let (outer, mut inside) = (self.walk.len(), Step { pointer: *pointer, next: 0 });
        loop {
            if inside.next < self.info(inside.pointer.sort).count {
                let mut part = inside.pointer;
                self.step(&mut part, inside.next)?;
                inside.next += 1;
                if part.sort.is_vector() {
                    visit(self, &part)?;
                } else {
                    self.spend(1)?;
                    self.walk.push(core::mem::replace(&mut inside, Step { pointer: part, next: 0 }))?;
                }
            } else if self.walk.len() > outer {
                inside = self.walk.pop_top();
            } else {
                return Ok(());
            }
        }
    }

    /// The value whose leaves `get` gives.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn gather(
        &mut self,
        pointer: &Pointer,
        mut get: impl FnMut(&mut Self, &Pointer) -> Result<Lanes>,
    ) -> Result<Entry> {
        if pointer.sort.is_vector() {
            return Ok(Entry::vector(pointer.sort, get(self, pointer)?));
        }
        let start = self.pool.len();
        self.for_each_leaf(pointer, &mut |reader, leaf| {
            let lanes = get(reader, leaf)?;
            reader.push_lanes(lanes, leaf.sort.shape.lanes())
        })?;
        Ok(Entry::new(Kind::Aggregate, pointer.sort, start as u64))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn push_lanes(&mut self, lanes: Lanes, count: usize) -> Result<()> {
        let end = self.pool.len() + count;
        self.pool.extend_from_slice(&lanes)?;
        self.pool.truncate(end);
        Ok(())
    }

    /// The part of an aggregate that has type `sort` and starts at scalar `start` of the pool.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn pooled(&self, sort: Sort, start: usize) -> Entry {
        if !sort.is_vector() {
            return Entry::new(Kind::Aggregate, sort, start as u64);
        }
        Entry::vector(sort, core::array::from_fn(|lane| self.pool.get(start + lane).copied().unwrap_or_default()))
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Entry> {
        let info = self.info(pointer.sort);
        if info.class == Class::Matrix && pointer.choices == 0 && pointer.element_levels == 0 {
            let (stride, start) = (self.stride(pointer, info), self.pool.len());
            let mut column = Pointer { sort: info.element, ..*pointer };
            for _ in 0..info.count {
                self.load_leaf(&column).and_then(|lanes| self.push_lanes(lanes, column.sort.shape.lanes()))?;
                column.offset = column.offset.wrapping_add(stride);
            }
            return Ok(Entry::new(Kind::Aggregate, pointer.sort, start as u64));
        }
        self.gather(pointer, |reader, leaf| reader.choose(leaf, Self::load_leaf))
    }

    /// What `get` gives at whichever place `leaf` means.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn choose(
        &mut self,
        leaf: &Pointer,
        mut get: impl FnMut(&mut Self, &Pointer) -> Result<Lanes>,
    ) -> Result<Lanes> {
        if leaf.choices == 0 {
            return get(self, leaf);
        }
        self.spend(leaf.choices.into())?;
        let mut chosen = get(self, &self.chosen_place(leaf, 0))?;
        for number in 1..leaf.choices {
            let (place, condition) = self.choice(leaf, number);
            chosen = get(self, &place).map(|lanes| self.select_lanes(leaf.sort.shape, condition, lanes, chosen))?;
        }
        Ok(chosen)
    }

    fn select_lanes(&mut self, shape: Type, condition: Value, if_true: Lanes, if_false: Lanes) -> Lanes {
        self.each_lane(shape.lanes(), |reader, lane| reader.builder().select(condition, if_true[lane], if_false[lane]))
    }

    /// The attributes of an access `extra` bytes past `leaf`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn access(leaf: &Pointer, extra: u32) -> Result<Access> {
        let bits = u32::from(leaf.alignment) | leaf.offset.wrapping_add(extra).wrapping_sub(leaf.origin);
        if bits & (in_memory(leaf.sort.shape).scalar().bytes().min(4).wrapping_sub(1)) != 0 {
            return Err(Error::invalid("an offset, a stride or an alignment leaves a scalar misaligned"));
        }
        Ok(Access::new(leaf.space, bits, leaf.flags))
    }

    fn load_leaf(&mut self, leaf: &Pointer) -> Result<Lanes> {
        let shape = leaf.sort.shape;
        if !leaf.is_memory() {
            return Ok(self.read_variables(Var(leaf.offset), shape));
        }
        let (base, stored) = (self.base(leaf), in_memory(shape));
        let mut lanes = Lanes::default();
        if let Some(gap) = self.lane_gap(leaf) {
            for (lane, value) in (0u32..).zip(&mut lanes).take(shape.lanes()) {
                let extra = lane.wrapping_mul(gap);
                let (offset, access) = (self.byte_offset(leaf, extra), Self::access(leaf, extra)?);
                *value = self.builder().load(stored.scalar(), base, offset, access);
            }
        } else {
            let (offset, access) = (self.byte_offset(leaf, 0), Self::access(leaf, 0)?);
            let vector = self.builder().load(stored, base, offset, access);
            lanes = self.builder().split(vector);
        }
        if stored != shape {
            let zero = self.builder().i32(0);
            lanes = self.each_lane(shape.lanes(), |reader, lane| reader.builder().binary(Op::INe, lanes[lane], zero));
        }
        Ok(lanes)
    }

    /// `value` has the type that `pointer` points to.
    pub(super) fn store(&mut self, pointer: &Pointer, value: Entry) -> Result<()> {
        if value.kind == Kind::Vector {
            return self.store_chosen(pointer, value.lanes());
        }
        if self.put_off_fill(pointer, value)? { Ok(()) } else { self.store_parts(pointer, value) }
    }

    /// Stores each leaf of an aggregate.
    pub(super) fn store_parts(&mut self, pointer: &Pointer, value: Entry) -> Result<()> {
        let mut next = value.low() as usize;
        self.for_each_leaf(pointer, &mut |reader, leaf| {
            let lanes = reader.pooled(leaf.sort, next).lanes();
            next += leaf.sort.shape.lanes();
            reader.store_chosen(leaf, lanes)
        })
    }

    fn store_chosen(&mut self, leaf: &Pointer, lanes: Lanes) -> Result<()> {
        let shape = leaf.sort.shape;
        if leaf.is_memory() && leaf.choices != 0 {
            return self.store_to_chosen_member(leaf, lanes);
        } else if leaf.is_memory() {
            return self.store_lanes(leaf, lanes, 0, shape.lanes());
        } else if leaf.choices == 0 {
            self.write_variables(Var(leaf.offset), shape, lanes);
        }
        self.spend(leaf.choices.into())?;
        for number in 0..leaf.choices {
            let (place, condition) = self.choice(leaf, number);
            let old = self.read_variables(Var(place.offset), shape);
            let new = self.select_lanes(shape, condition, lanes, old);
            self.write_variables(Var(place.offset), shape, new);
        }
        Ok(())
    }

    /// Stores `count` lanes of a leaf in memory, from lane `first` on.
    pub(super) fn store_lanes(&mut self, leaf: &Pointer, mut lanes: Lanes, first: usize, count: usize) -> Result<()> {
        let (base, shape) = (self.base(leaf), leaf.sort.shape);
        if leaf.space.is_read_only() {
            return Err(Error::invalid("a store goes to an input, a uniform or a constant"));
        } else if shape.scalar() == Type::BOOL {
            let (one, zero) = (scalar(self.builder().i32(1)), self.builder().i32(0));
            lanes = self.each_lane(shape.lanes(), |reader, lane| reader.builder().select(lanes[lane], one[lane], zero));
        }
        let (gap, run) = self.lane_gap(leaf).map_or((in_memory(shape).scalar().bytes(), count), |gap| (gap, 1));
        let mut lane = first;
        while lane < first + count {
            let extra = (lane as u32).wrapping_mul(gap);
            let (offset, access) = (self.byte_offset(leaf, extra), Self::access(leaf, extra)?);
            let value = self.builder().vector(lanes.get(lane..lane + run).unwrap_or_default());
            self.builder().store(base, offset, value, access);
            lane += run;
        }
        Ok(())
    }
}

/// Takes in the memory operands that start at word `index`, and gives the word after them.
#[cfg_attr(not(small), inline(always))]
fn apply_memory_operands(pointer: &mut Pointer, instruction: Instruction, index: usize) -> usize {
    let mask = MemoryAccess::from_bits_retain(instruction.word(index));
    if mask.contains(MemoryAccess::VOLATILE) && pointer.space != Space::Private {
        pointer.flags |= MemoryFlags::VOLATILE;
    }
    if mask.contains(MemoryAccess::NONTEMPORAL) {
        pointer.flags |= MemoryFlags::NONTEMPORAL;
    }
    if !mask.contains(MemoryAccess::ALIGNED) {
        return index + 1;
    } else if pointer.address.is_some() {
        (pointer.alignment, pointer.origin) = (instruction.word(index + 1) as u8, pointer.offset);
    }
    index + 2
}
