//! Values of the source's types.
//!
//! A value is nothing but the IR values of its scalars. A vector holds its own. Those of a matrix, an array or a struct,
//! an *aggregate*, lie in a row in the pool, and never change there. So taking a value apart or putting one together
//! adds nothing to the IR.

use super::{Lower, Pointer, TypeId};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
pub(crate) use crate::ir::lanes::Components;
use crate::ir::lanes::{packed, unpacked};
use crate::ir::{Builder, Op, Type, Value, Var};

/// In one value that is loaded, stored or passed whole.
const MAX_SCALARS: u32 = 1 << 16;

#[cfg_attr(not(small), inline(always))]
pub(crate) fn splat(value: Value) -> Components {
    [value; 4]
}

/// Calls `make` for each of `count` components.
#[cfg_attr(not(small), inline(always))]
pub(crate) fn each_component(count: usize, mut make: impl FnMut(Bounded<usize>) -> Value) -> Components {
    let mut components = 0;
    for index in 0..count.min(4) {
        components |= u64::from(make(Bounded(index)).id()) << (16 * index);
    }
    unpacked(components)
}

/// A scalar, a vector or an aggregate. It is visible where all its scalars are.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rvalue {
    pub ty: TypeId,
    /// A vector's components, or an aggregate's start in the pool. One word travels in a register.
    pub contents: u64,
}

impl Rvalue {
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn vector(ty: TypeId, components: Components) -> Rvalue {
        Rvalue { ty, contents: packed(components) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn aggregate(ty: TypeId, start: usize) -> Rvalue {
        Rvalue { ty, contents: start as u64 }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn components(&self) -> Components {
        unpacked(self.contents)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn start(&self) -> usize {
        self.contents as u32 as usize
    }
}

/// The scalars of aggregates.
pub(super) struct Pool<'s> {
    scalars: List<'s, Value>,
    /// How many of them must outlast every [`Mark`].
    kept: u32,
}

/// The aggregates that existed at some point; see [`Lower::release`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark(u32);

impl<'s> Pool<'s> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { scalars: scratch.list(48)?, kept: 0 })
    }

    /// An aggregate whose scalars are those that are pushed next.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn begin(&self, ty: TypeId) -> Rvalue {
        Rvalue::aggregate(ty, self.scalars.len())
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn push(&mut self, components: Components, count: usize) -> Result<()> {
        // To copy all four and drop some is quicker than a copy of a length that varies.
        let end = self.scalars.len() + count;
        self.scalars.extend_from_slice(&components)?;
        self.scalars.truncate(end);
        Ok(())
    }

    /// The part that has type `ty` and starts at scalar `start`.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn part(&self, ty: TypeId, start: usize) -> Rvalue {
        if !ty.is_vector() {
            return Rvalue::aggregate(ty, start);
        }
        let scalars = self.scalars.tail(start);
        let at_end = || core::array::from_fn(|index| scalars.get(index).copied().unwrap_or_default());
        Rvalue::vector(ty, scalars.first_chunk().copied().unwrap_or_else(at_end))
    }

    /// Makes the first `count` scalars of `aggregate` last to the end.
    pub(super) fn keep(&mut self, aggregate: Rvalue, count: u32) {
        self.kept = self.kept.max(aggregate.start() as u32 + count);
    }
}

impl Lower<'_, '_> {
    pub(crate) fn mark(&self) -> Mark {
        Mark(self.pool.scalars.len() as u32)
    }

    /// Takes back the room of the aggregates that were made since `mark`, as at the end of a call.
    pub(crate) fn release(&mut self, mark: Mark) {
        self.pool.scalars.truncate(mark.0.max(self.pool.kept) as usize);
    }

    /// The number of scalars in a value of type `ty`, which the budget is charged for.
    pub(crate) fn count_scalars(&mut self, ty: TypeId) -> Result<u32> {
        let info = self.types[ty];
        if !info.is_data() {
            return Err(Error::invalid("a value has a type that is void, opaque or of no fixed size"));
        } else if info.scalars > MAX_SCALARS {
            return Err(Error::limit(MAX_SCALARS, "scalars in one value"));
        }
        self.budget.spend(info.scalars).map(|()| info.scalars)
    }

    /// All the scalars of an aggregate.
    pub(crate) fn scalars(&self, aggregate: Rvalue) -> &[Value] {
        debug_assert!(!aggregate.ty.is_vector());
        self.pool.scalars.tail(aggregate.start()).get(..self.types[aggregate.ty].scalars as usize).unwrap_or_default()
    }

    /// Whether all the scalars of an aggregate are constants.
    pub(crate) fn is_constant(&self, aggregate: Rvalue) -> bool {
        self.scalars(aggregate).iter().all(|&scalar| self.flow.builder.ir[scalar].op() == Op::Const)
    }

    pub(crate) fn zero(&mut self, ty: TypeId) -> Result<Rvalue> {
        self.filled(ty, |builder, scalar| builder.constant(scalar, 0))
    }

    pub(crate) fn undefined(&mut self, ty: TypeId) -> Result<Rvalue> {
        self.filled(ty, |builder, scalar| builder.undef(scalar))
    }

    fn filled(&mut self, ty: TypeId, fill: fn(&mut Builder, Type) -> Value) -> Result<Rvalue> {
        let anywhere = Pointer::to_variables(ty, Var::default());
        self.gather(&anywhere, |lower, leaf| Ok(splat(fill(lower.builder(), leaf.ty.shape.scalar()))))
    }

    /// An aggregate that is `vectors` in a row, each of `count` components.
    pub(crate) fn aggregate_of(&mut self, ty: TypeId, vectors: &[Components], count: usize) -> Result<Rvalue> {
        let aggregate = self.pool.begin(ty);
        vectors.iter().try_for_each(|&vector| self.pool.push(vector, count)).map(|()| aggregate)
    }

    /// An aggregate whose parts are still to be given, each by `set_part`. Other values may be made in between.
    pub(crate) fn blank_aggregate(&mut self, ty: TypeId) -> Result<Rvalue> {
        let (count, aggregate) = (self.count_scalars(ty)?, self.pool.begin(ty));
        self.pool.scalars.resize(aggregate.start() + count as usize, Value::NONE).map(|()| aggregate)
    }

    /// Gives a new aggregate the part that starts after `before` scalars, as [`Types::part`](super::Types::part) says.
    pub(crate) fn set_part(&mut self, aggregate: Rvalue, before: u32, part: Rvalue) {
        let (scalars, start) = (&mut self.pool.scalars, aggregate.start() + before as usize);
        for index in 0..self.types[part.ty].scalars as usize {
            scalars[start + index] =
                if part.ty.is_vector() { part.components()[Bounded(index)] } else { scalars[part.start() + index] };
        }
    }

    /// The part of an aggregate that has type `ty`, and starts after `before` scalars.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn part(&self, aggregate: Rvalue, before: u32, ty: TypeId) -> Rvalue {
        self.pool.part(ty, aggregate.start() + before as usize)
    }

    /// A copy of `whole` with another part after `before` scalars.
    pub(crate) fn with_part(&mut self, whole: Rvalue, before: u32, part: Rvalue) -> Result<Rvalue> {
        if whole.ty.is_vector() {
            let mut components = whole.components();
            components[Bounded(before)] = part.components()[0];
            return Ok(Rvalue::vector(whole.ty, components));
        }
        let copy = self.blank_aggregate(whole.ty)?;
        self.set_part(copy, 0, whole);
        self.set_part(copy, before, part);
        Ok(copy)
    }

    /// The same scalars under a type with another layout; nothing if they do not suit it.
    pub(crate) fn retype(&mut self, aggregate: Rvalue, ty: TypeId) -> Result<Option<Rvalue>> {
        if ty.is_vector() || aggregate.ty.is_vector() || self.count_scalars(ty)? != self.types[aggregate.ty].scalars {
            return Ok(None);
        }
        let mut agree = true;
        self.for_each_leaf(&Pointer::to_variables(ty, Var(aggregate.start() as u32)), &mut |lower, leaf| {
            let mut scalars = lower.pool.scalars.tail(leaf.offset as usize).iter().take(leaf.ty.shape.lanes());
            agree &= scalars.all(|&value| lower.flow.builder.ty(value) == leaf.ty.shape.scalar());
            Ok(())
        })?;
        Ok(agree.then_some(Rvalue { ty, ..aggregate }))
    }

    /// Chooses each component of a vector by a condition of its own, or a whole aggregate by the first.
    pub(crate) fn select(&mut self, conditions: Components, if_true: Rvalue, if_false: Rvalue) -> Result<Rvalue> {
        let ty = if_true.ty;
        if ty.is_vector() {
            let chosen = self.select_components(ty.shape, conditions, if_true.components(), if_false.components());
            return Ok(Rvalue::vector(ty, chosen));
        }
        let chosen = self.blank_aggregate(ty)?;
        let scalars = &mut self.pool.scalars;
        for index in 0..self.types[ty].scalars as usize {
            let [a, b] = [scalars[if_true.start() + index], scalars[if_false.start() + index]];
            scalars[chosen.start() + index] = self.flow.builder.select(conditions[0], a, b);
        }
        Ok(chosen)
    }

    pub(crate) fn select_components(
        &mut self,
        shape: Type,
        conditions: Components,
        a: Components,
        b: Components,
    ) -> Components {
        each_component(shape.lanes(), |at| self.builder().select(conditions[at], a[at], b[at]))
    }

    /// The component that an integer picks at run time.
    pub(crate) fn component_at(&mut self, shape: Type, vector: Components, index: Value) -> Value {
        (1..shape.lanes()).fold(vector[0], |chosen, number| {
            let condition = self.equals(index, number);
            self.builder().select(condition, vector[Bounded(number)], chosen)
        })
    }

    /// A copy of `vector` in which that component is `new`.
    pub(crate) fn with_component_at(
        &mut self,
        shape: Type,
        vector: Components,
        index: Value,
        new: Value,
    ) -> Components {
        each_component(shape.lanes(), |at| {
            let condition = self.equals(index, at.0);
            self.builder().select(condition, new, vector[at])
        })
    }

    fn equals(&mut self, index: Value, number: usize) -> Value {
        let builder = self.builder();
        let number = builder.constant(builder.ty(index), number as u64);
        builder.binary(Op::IEq, index, number)
    }
}
