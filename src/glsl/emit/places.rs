//! Variables and their parts, and the same parts of values.

use super::Emitter;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::code::{Code, Swizzle, Then};
use crate::glsl::types::{Contents, OpaqueClass, Ty};
use crate::glsl::unit::Unit;
use crate::ir::{Op, Type, Value};
use crate::lower::places::Indexed;
use crate::lower::{Pointer, Rvalue, each_component, splat};

#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub pointer: Pointer,
    /// Of the vector that it points to. A count of 0 is none.
    pub swizzle: Swizzle,
    /// That which a constructor has put with a texture.
    pub sampler: Value,
    /// Its type, if that is or holds a struct with resources in it; otherwise void. The pointer is to the data, and each
    /// resource is a variable of its own, from `first_resource` on.
    pub mixed: Ty,
    pub first_resource: u16,
    /// After a run-time index into such structs, it is that of element 0.
    pub choice: Choice,
}

/// A run-time `index` among `count` elements, whose resources are `stride` variables apart. A count of 0 is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Choice {
    pub index: Value,
    pub count: u16,
    pub stride: u16,
}

/// No element can be chosen by a second run-time index.
const TOO_MANY_CHOICES: u16 = u16::MAX;

impl Place {
    pub(super) fn at(pointer: Pointer) -> Place {
        Place { pointer, ..Place::default() }
    }
}

impl Emitter<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn variable(&mut self, then: Then, id: u16) -> Result<()> {
        let Place { pointer, .. } = &self.variables[id];
        if then == Then::Load && pointer.ty.is_vector() && !cfg!(small) {
            let (ty, shape) = (pointer.ty, pointer.ty.shape);
            let loaded = match pointer.as_variables() {
                Some(first) => self.lower.flow.read_plainly(first, shape),
                None => self.lower.load_plainly(pointer, shape, pointer.offset),
            };
            if let Some(components) = loaded {
                return self.values.push(Rvalue::vector(ty, components));
            }
        }
        self.places.push(self.variables[id])?;
        if then == Then::Keep { Ok(()) } else { self.follow(then) }
    }

    /// Does `then` with the top place.
    fn follow(&mut self, then: Then) -> Result<()> {
        let place = if matches!(then, Then::Load | Then::Drop) { self.places.pop_top() } else { *self.places.top() };
        if matches!(then, Then::Load | Then::LoadAndKeep) {
            self.load(&place).and_then(|value| self.values.push(value))
        } else {
            Ok(())
        }
    }

    /// Any other step that leaves a place.
    pub(super) fn access(&mut self, unit: &Unit, code: Code) -> Result<()> {
        let then = match code {
            Code::Step(then, index) => self.step(unit, index).map(|()| then)?,
            Code::Swizzle(then, swizzle) => {
                let place = self.places.top();
                place.swizzle = if place.swizzle.count == 0 { swizzle } else { swizzle.after(place.swizzle) };
                if swizzle.count == 1 { self.step(unit, 0).map(|()| then)? } else { then }
            }
            Code::Combine(then) => {
                let sampler = self.places.pop_top().pointer;
                self.places.top().sampler = self.lower.base(&sampler);
                then
            }
            Code::Index(then) | Code::Spill(then) => {
                let [index, ..] = self.values.pop_top().components();
                if !matches!(code, Code::Spill(_)) || !self.spill(index)? {
                    self.index(unit, index)?;
                }
                then
            }
            _ => Then::Keep,
        };
        if then == Then::Keep { Ok(()) } else { self.follow(then) }
    }

    /// Puts the top value in memory. If inlining has made `index` a constant, it puts only that element there, and says so.
    fn spill(&mut self, index: Value) -> Result<bool> {
        let mut value = self.values.pop_top();
        let count = self.lower.types[value.ty].count;
        let known = self.lower.builder().ir.constant(index).filter(|&bits| bits < count.into());
        if let Some(bits) = known {
            value = self.part(value, bits as u32)?;
        }
        let copy = self.lower.declare_private(value.ty, true)?;
        self.lower.store(&copy, value)?;
        self.places.push(Place::at(copy)).map(|()| known.is_some())
    }

    fn step(&mut self, unit: &Unit, index: u32) -> Result<()> {
        let place = self.places.top();
        match core::mem::take(&mut place.swizzle) {
            _ if place.mixed != Ty::VOID => self.step_in_mixed(unit, index, None),
            Swizzle { count: 0, .. } => self.lower.step(&mut place.pointer, index),
            _ if place.pointer.ty.shape.lanes() == 1 => Ok(()),
            swizzle => self.lower.step(&mut place.pointer, swizzle.lane(index as usize) as u32),
        }
    }

    fn index(&mut self, unit: &Unit, mut index: Value) -> Result<()> {
        if let Some(bits) = self.lower.builder().ir.constant(index) {
            return self.step(unit, bits as u32);
        }
        let place = self.places.top();
        let (swizzle, mixed) = (core::mem::take(&mut place.swizzle), place.mixed);
        if swizzle.count != 0 {
            let lanes = each_component(swizzle.count.into(), |at| self.lower.builder().i32(swizzle.lane(at.0) as u32));
            index = self.lower.component_at(Type::I32.with_lanes(swizzle.count.into()), lanes, index);
        }
        let has_parts = if mixed == Ty::VOID {
            swizzle.count == 0 || place.pointer.ty.shape.lanes() > 1
        } else {
            unit.types.holds(mixed, Contents::DATA)
        };
        if has_parts && self.lower.step_at_run_time(&mut place.pointer, index)? == Indexed::NeedsMemory {
            return Err(Error::internal("an indexed variable is not memory"));
        }
        if mixed == Ty::VOID { Ok(()) } else { self.step_in_mixed(unit, 0, Some(index)) }
    }

    /// With an index `at_run_time`, the pointer has been moved already.
    #[cold]
    fn step_in_mixed(&mut self, unit: &Unit, index: u32, at_run_time: Option<Value>) -> Result<()> {
        let (place, types) = (self.places.top(), &unit.types);
        let has_data = |ty: Ty| types.holds(ty, Contents::DATA);
        let (part, in_data, resources_before) = match types.array(place.mixed) {
            Some(array) => {
                let (index, stride) = (index.min(array.count.saturating_sub(1)), types.resources(array.element));
                if let Some(index) = at_run_time {
                    let count = if place.choice.count == 0 { array.count as u16 } else { TOO_MANY_CHOICES };
                    place.choice = Choice { index, count, stride: stride as u16 };
                }
                (array.element, index, index.saturating_mul(stride))
            }
            None => {
                let (before, rest) = types.members(place.mixed).split_at_checked(index as usize).unwrap_or_default();
                self.lower.budget.spend(before.len() as u32)?;
                let resources = before.iter().fold(0u32, |all, member| all.saturating_add(types.resources(member.ty)));
                let data = before.iter().filter(|member| has_data(member.ty)).count() as u32;
                (rest.first().map_or(Ty::VOID, |member| member.ty), data, resources)
            }
        };
        if has_data(part) && at_run_time.is_none() {
            self.lower.step(&mut place.pointer, in_data)?;
        }
        place.first_resource = place.first_resource.wrapping_add(resources_before as u16);
        place.mixed = if types.is_mixed(part) { part } else { Ty::VOID };
        if place.mixed == Ty::VOID && !has_data(part) {
            let is_sampler = part.opaque().is_some_and(|it| it.class == OpaqueClass::Combined);
            if place.choice.count == TOO_MANY_CHOICES || (place.choice.count != 0 && !is_sampler) {
                return Err(Error::unsupported(
                    "a run-time index into structs, but for one on the way to a lone sampler,",
                ));
            }
            // A plain assignment would link `memmove`, which takes 1.5 KiB of flash.
            place.pointer = core::hint::black_box(self.variables[place.first_resource].pointer);
        }
        Ok(())
    }

    pub(super) fn load(&mut self, place: &Place) -> Result<Rvalue> {
        let whole = self.lower.load(&place.pointer)?;
        if place.swizzle.count == 0 { Ok(whole) } else { self.shuffle(whole, place.swizzle) }
    }

    /// Only the components that a swizzle names are written.
    pub(super) fn store(&mut self, Place { pointer, swizzle, .. }: &Place, value: Rvalue) -> Result<()> {
        let (shape, count) = (pointer.ty.shape, usize::from(swizzle.count));
        if count == 0 {
            let first = pointer.as_variables().filter(|_| pointer.ty.is_vector() && !cfg!(small));
            let is_done =
                first.is_some_and(|first| self.lower.flow.write_plainly(first, shape, value.components()).is_some());
            return if is_done { Ok(()) } else { self.lower.store(pointer, value) };
        } else if count == shape.lanes() {
            let mut components = value.components();
            (0..count).for_each(|index| components[Bounded(swizzle.lane(index))] = value.components()[Bounded(index)]);
            return self.lower.store(pointer, Rvalue::vector(pointer.ty, components));
        }
        (0..count).try_for_each(|index| {
            let mut component = *pointer;
            self.lower.step(&mut component, swizzle.lane(index) as u32)?;
            self.lower.store(&component, Rvalue::vector(component.ty, splat(value.components()[Bounded(index)])))
        })
    }

    /// For what comes out of a call, which may have another base.
    pub(super) fn store_converted(&mut self, place: &Place, mut value: Rvalue, ty: Ty) -> Result<()> {
        if ty.is_numeric() {
            value = self.convert(value, self.base_of(place.pointer.ty))?;
        }
        self.store(place, value)
    }

    pub(super) fn assign(&mut self) -> Result<()> {
        let (place, value) = (self.places.pop_top(), *self.values.top());
        self.store(&place, value)
    }

    pub(super) fn copy(&mut self, gives_value: bool) -> Result<()> {
        let (source, target) = (self.places.pop_top().pointer, self.places.top().pointer);
        if !(self.lower.suits_a_loop(&target) && self.lower.suits_a_loop(&source)) {
            return self.lower.load(&source).and_then(|value| self.values.push(value)).and_then(|()| self.assign());
        }
        self.in_expression(|emitter| emitter.lower.copy_large(&target, &source))?;
        self.follow(if gives_value { Then::Load } else { Then::Drop })
    }

    pub(super) fn shuffle(&mut self, vector: Rvalue, swizzle: Swizzle) -> Result<Rvalue> {
        let ty = self.numeric(Ty::vector(self.base_of(vector.ty), swizzle.count.into()))?;
        Ok(Rvalue::vector(ty, each_component(4, |at| vector.components()[Bounded(swizzle.lane(at.0))])))
    }

    pub(super) fn part(&mut self, whole: Rvalue, index: u32) -> Result<Rvalue> {
        let (ty, before) = self.lower.types.part(whole.ty, index)?;
        Ok(if whole.ty.is_vector() {
            Rvalue::vector(ty, splat(whole.components()[Bounded(index)]))
        } else {
            self.lower.part(whole, before, ty)
        })
    }

    /// The part at a run-time `index`, of a value that has few.
    pub(super) fn choose(&mut self, whole: Rvalue, index: Value) -> Result<Rvalue> {
        let mut chosen = self.part(whole, 0)?;
        for number in 1..self.lower.types[whole.ty].count {
            let part = self.part(whole, number)?;
            chosen = self.select_by_index(index, number, part, chosen)?;
        }
        Ok(chosen)
    }

    /// `one` if `index` is `number`, and otherwise `other`.
    pub(super) fn select_by_index(&mut self, index: Value, number: u32, one: Rvalue, other: Rvalue) -> Result<Rvalue> {
        let wanted = self.lower.builder().i32(number);
        let is_it = self.lower.builder().binary(Op::IEq, index, wanted);
        self.lower.select(splat(is_it), one, other)
    }
}
