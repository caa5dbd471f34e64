//! Instructions that only rearrange scalars. Those with constant indices add nothing to the IR.

use super::Reader;
use super::ids::{Entry, Kind, Lanes, Sort};
use super::pointers::{Pointer, too_many_indices};
use super::types::Class;
use super::values::{scalar, wrong_result, wrong_type};
use super::words::Instruction;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Op, Value, Var};

const fn past_the_end() -> Error {
    Error::invalid("an index is past the end of a composite")
}

const fn wrong_parts() -> Error {
    Error::invalid("the parts of a composite do not add up to its type")
}

impl Reader<'_, '_> {
    /// The type of part `index` of a composite, and how many scalars come before it.
    #[cfg_attr(not(small), inline(always))]
    fn part_of(&self, sort: Sort, index: u32) -> Result<(Sort, u32)> {
        match self.info(sort) {
            info if !(Class::Vector <= info.class && info.class <= Class::Struct) => Err(too_many_indices()),
            info if index >= info.count => Err(past_the_end()),
            info if info.class == Class::Struct => self.member(info, index).map(|member| (member.sort, member.scalars)),
            info => Ok((info.element, index.wrapping_mul(self.info(info.element).scalars))),
        }
    }

    /// As `part_of`, for the indices from word `first` on.
    fn nested_part(&self, sort: Sort, instruction: Instruction, first: usize) -> Result<(Sort, usize)> {
        instruction.words_from(first).try_fold((sort, 0), |(sort, start), index| {
            self.part_of(sort, index).map(|(part, before)| (part, start + before as usize))
        })
    }

    pub(super) fn read_extract(&mut self, instruction: Instruction) -> Result<()> {
        let (result, whole) = (self.sort(instruction.word(1))?, self.value(instruction.word(3))?);
        let part = if whole.kind == Kind::Vector {
            let lane = instruction.word(4) as usize;
            if lane >= whole.shape.lanes() || instruction.len() != 5 {
                return Err(past_the_end());
            } else if result.shape != whole.shape.scalar() {
                return Err(wrong_result());
            }
            Entry::vector(result, scalar(whole.lanes()[Bounded(lane)]))
        } else {
            let (sort, start) = self.nested_part(whole.sort(), instruction, 4)?;
            self.pooled(sort, whole.low() as usize + start)
        };
        self.define(instruction.word(2), part)
    }

    pub(super) fn read_insert(&mut self, instruction: Instruction) -> Result<()> {
        let sort = self.sort(instruction.word(1))?;
        let whole = self.value_of(instruction.word(4), sort)?;
        let (part_sort, before) = self.nested_part(sort, instruction, 5)?;
        let part = self.value_of(instruction.word(3), part_sort)?;
        if sort.is_vector() {
            let mut lanes = whole.lanes();
            lanes[Bounded(before)] = part.lanes()[0];
            return self.define(instruction.word(2), Entry::vector(sort, lanes));
        }
        let (start, after) = (self.pool.len(), before as u32 + self.info(part_sort).scalars);
        self.copy_in_pool(whole.low(), before as u32)?;
        self.push_value(part)?;
        self.copy_in_pool(whole.low() + after, self.info(sort).scalars - after)?;
        self.define(instruction.word(2), Entry::new(Kind::Aggregate, sort, start as u64))
    }

    fn copy_in_pool(&mut self, start: u32, count: u32) -> Result<()> {
        self.spend(count)?;
        (start..start + count).try_for_each(|index| self.pool.push(self.pool[index]))
    }

    fn push_value(&mut self, value: Entry) -> Result<()> {
        match value.kind {
            Kind::Vector => self.push_lanes(value.lanes(), value.shape.lanes()),
            _ => self.copy_in_pool(value.low(), self.info(value.sort()).scalars),
        }
    }

    pub(super) fn read_construct(&mut self, instruction: Instruction) -> Result<()> {
        let sort = self.sort(instruction.word(1))?;
        if !sort.is_vector() {
            return self.construct_aggregate(instruction, sort);
        }
        // A part's lanes past its length are overwritten by the next part, or are past the end.
        let (mut lanes, mut filled) = ([Value::NONE; 8], 0);
        for id in instruction.words_from(3) {
            let part = self.value(id)?;
            match lanes.get_mut(filled..).and_then(<[Value]>::first_chunk_mut) {
                Some(place) if part.shape.scalar() == sort.shape.scalar() => *place = part.lanes(),
                _ => return Err(wrong_parts()),
            }
            filled += part.shape.lanes();
        }
        let [x, y, z, w, ..] = lanes;
        if filled == sort.shape.lanes() {
            self.define(instruction.word(2), Entry::vector(sort, [x, y, z, w]))
        } else {
            Err(wrong_parts())
        }
    }

    fn construct_aggregate(&mut self, instruction: Instruction, sort: Sort) -> Result<()> {
        let scalars = self.scalars(sort)? as usize;
        if instruction.tail(3).len() != self.info(sort).count as usize {
            return Err(wrong_parts());
        }
        // Fetching a part may itself add to the pool, so the room is taken first.
        let start = self.pool.len();
        self.pool.resize(start + scalars, Value::NONE)?;
        for (index, id) in (0..).zip(instruction.words_from(3)) {
            let (part_sort, before) = self.part_of(sort, index)?;
            let part = self.value_of(id, part_sort)?;
            for offset in 0..self.info(part_sort).scalars {
                let value = if part.kind == Kind::Vector {
                    part.lanes()[Bounded(offset)]
                } else {
                    self.pool[part.low() + offset]
                };
                self.pool[start + (before + offset) as usize] = value;
            }
        }
        self.define(instruction.word(2), Entry::new(Kind::Aggregate, sort, start as u64))
    }

    pub(super) fn read_shuffle(&mut self, instruction: Instruction) -> Result<()> {
        const UNDEFINED_LANE: u32 = u32::MAX;
        let ((a_shape, a), (b_shape, b)) = (self.vector(instruction.word(3))?, self.vector(instruction.word(4))?);
        let sort = self.result(instruction, |ty| {
            ty.scalar() == a_shape.scalar()
                && ty.scalar() == b_shape.scalar()
                && ty.lanes() == instruction.tail(5).len()
        })?;
        let mut lanes = Lanes::default();
        for (lane, index) in lanes.iter_mut().zip(instruction.words_from(5)) {
            *lane = match index as usize {
                index if index < a_shape.lanes() => a[Bounded(index)],
                index if index - a_shape.lanes() < b_shape.lanes() => b[Bounded(index - a_shape.lanes())],
                _ if index == UNDEFINED_LANE => self.builder().constant(sort.shape.scalar(), 0),
                _ => return Err(past_the_end()),
            };
        }
        self.define(instruction.word(2), Entry::vector(sort, lanes))
    }

    fn is_lane(&mut self, index: Value, lane: usize) -> Value {
        let builder = self.builder();
        let lane = builder.constant(builder.ty(index), lane as u64);
        builder.binary(Op::IEq, index, lane)
    }

    pub(super) fn read_dynamic_extract(&mut self, instruction: Instruction) -> Result<()> {
        let ((shape, lanes), index) = (self.vector(instruction.word(3))?, self.integer(instruction.word(4))?);
        let chosen = (1..shape.lanes()).fold(lanes[0], |chosen, lane| {
            let condition = self.is_lane(index, lane);
            self.builder().select(condition, lanes[Bounded(lane)], chosen)
        });
        self.define_whole(instruction, shape.scalar(), chosen)
    }

    pub(super) fn read_dynamic_insert(&mut self, instruction: Instruction) -> Result<()> {
        let sort = self.result(instruction, |_| true)?;
        let lanes = self.lanes(instruction.word(3), sort.shape)?;
        let ([new, ..], index) =
            (self.lanes(instruction.word(4), sort.shape.scalar())?, self.integer(instruction.word(5))?);
        self.define_lanes(instruction, sort, |reader, lane| {
            let condition = reader.is_lane(index, lane);
            reader.builder().select(condition, new, lanes[lane])
        })
    }

    pub(super) fn read_copy(&mut self, instruction: Instruction) -> Result<()> {
        let original = self.operand(instruction.word(3))?;
        self.define(instruction.word(2), original)
    }

    /// The same scalars under a type with another layout.
    pub(super) fn read_logical_copy(&mut self, instruction: Instruction) -> Result<()> {
        let (sort, original) = (self.sort(instruction.word(1))?, self.value(instruction.word(3))?);
        if sort.is_vector()
            || original.kind != Kind::Aggregate
            || self.scalars(sort)? != self.info(original.sort()).scalars
        {
            return Err(wrong_type(instruction.word(3)));
        }
        self.for_each_leaf(&Pointer::to_variables(sort, Var(original.low())), &mut |reader, leaf| {
            let mut scalars = reader.pool.tail(leaf.offset as usize).iter().take(leaf.sort.shape.lanes());
            let agree = scalars.all(|&value| reader.flow.builder.ty(value) == leaf.sort.shape.scalar());
            if agree { Ok(()) } else { Err(wrong_type(instruction.word(3))) }
        })?;
        self.define(instruction.word(2), Entry::new(Kind::Aggregate, sort, original.data))
    }
}
