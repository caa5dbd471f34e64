//! Variable pointers: those into buffers and shared memory that are selected, stored, returned, stepped or compared.
//!
//! The IR has no pointers, so such a one becomes a *reference*, a value of four i32s that goes through selects, phis and
//! variables as any other. The first numbers a *site*: all of a pointer that is known while it is read. The others are
//! what is left to run time. `c ? &a[i] : &b.x` is
//!
//! ```text
//! site = c ? 1 : 2     element = 0     bytes = c ? 4 * i : 0     steps = 0
//! ```
//!
//! where site 1 is `&a[0]` and site 2 is `&b.x`. Site 0 is null. `OpPtrAccessChain` adds only to the steps, so a pointer
//! that walks along an array in a loop stays at one site. An access is made once for each site that it may have.

use super::{Values, wrong_type};
use crate::arena::{List, Scratch};
use crate::error::{Error, Result};
use crate::ir::{Op, Space, Type, Value};
use crate::lower::types::Class;
use crate::lower::{Components, Pointer, Rvalue, TypeId};
use crate::spirv::read::ids::Kind;

pub(in crate::spirv::read) const SHAPE: Type = Type::I32.with_lanes(4);
const MAX_SITES: u32 = u64::BITS - 1;
pub(in crate::spirv::read) const UNRESOLVED: Error = Error::unsupported("a variable pointer that cannot be resolved");

/// A bit for each site.
pub(in crate::spirv::read) type Sites = u64;

#[derive(Clone, Copy, Default)]
pub(in crate::spirv::read) struct Site {
    pub pointer: Pointer,
    has_element: bool,
    /// The bytes of one step.
    pub stride: u32,
}

#[derive(Clone, Copy, Default)]
struct ReferenceType {
    own: TypeId,
    pointee: TypeId,
    /// Zero unless it is decorated.
    stride: u32,
}

pub(in crate::spirv::read) struct References<'s> {
    /// Whether the module has the capability.
    pub are_allowed: bool,
    types: List<'s, ReferenceType>,
    sites: List<'s, Site>,
    /// The sites that an open loop has taken to be all of their type. Another could come round to it.
    assumed: Sites,
}

impl<'s> References<'s> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn new(scratch: Scratch<'s>) -> Result<Self> {
        Ok(Self { are_allowed: false, types: scratch.list(0)?, sites: scratch.list(0)?, assumed: 0 })
    }

    fn sites_of(&self, pointee: TypeId) -> Sites {
        (1..)
            .zip(self.sites.iter())
            .filter(|(_, site)| site.pointer.ty.matches(pointee))
            .map(|(number, _)| 1 << number)
            .sum()
    }
}

impl Values<'_, '_> {
    /// The type of references to `pointee`.
    #[cold]
    pub(in crate::spirv::read) fn add_reference_type(&mut self, pointee: TypeId, stride: u32) -> Result<TypeId> {
        let word = self.lower.types.scalar(Type::I32, false)?;
        let own = self.lower.types.vector(word, SHAPE.lanes() as u32)?;
        self.references.types.push(ReferenceType { own, pointee, stride }).map(|()| own)
    }

    /// The bytes from what `pointer` points to to its neighbour, or zero if no type says. That of `ty` comes first.
    pub(in crate::spirv::read) fn stride_at(&mut self, pointer: &Pointer, ty: Option<TypeId>) -> Result<u32> {
        if pointer.space == Space::Shared {
            return Ok(self.lower.types[pointer.ty].bytes);
        }
        self.lower.budget.spend(self.references.types.len() as u32 / 4)?;
        let fitting =
            || self.references.types.iter().filter(|known| known.pointee.matches(pointer.ty) && known.stride != 0);
        let own = fitting().find(|known| ty.is_some_and(|ty| ty.index == known.own.index));
        let only = fitting().next().filter(|first| fitting().all(|other| other.stride == first.stride));
        Ok(own.or(only).map_or(0, |known| known.stride))
    }

    /// The reference to `pointer`, moved by so many `steps` of a `stride`.
    pub(in crate::spirv::read) fn refer(
        &mut self,
        mut pointer: Pointer,
        steps: Value,
        stride: u32,
    ) -> Result<Components> {
        let zero = self.builder().i32(0);
        let [element, _, bytes] = pointer.run_time_parts().map(core::mem::take);
        let (site, references) = (Site { pointer, has_element: element.is_some(), stride }, &mut self.references);
        let is_same = |known: &Site| {
            known.pointer.is_same_place(&site.pointer)
                && (known.has_element, known.stride) == (site.has_element, stride)
        };
        let place = references.sites.iter().position(is_same).unwrap_or(references.sites.len());
        if place == references.sites.len() {
            references.assumed &= if self.lower.flow.is_in_loop() { Sites::MAX } else { 0 };
            if references.assumed & references.sites_of(pointer.ty) != 0 {
                return Err(UNRESOLVED);
            } else if place == MAX_SITES as usize {
                return Err(Error::limit(MAX_SITES, "places that variable pointers start from"));
            }
            references.sites.push(site)?;
        }
        let number = self.builder().i32(place as u32 + 1);
        Ok([number, element, bytes, steps].map(|part| if part.is_some() { part } else { zero }))
    }

    /// An ordinary pointer, as [`Values::site`] would give it. It takes no number.
    pub(in crate::spirv::read) fn site_of(&mut self, pointer: Pointer) -> Result<Site> {
        self.stride_at(&pointer, None).map(|stride| Site { pointer, has_element: false, stride })
    }

    /// A pointer as a value.
    #[cold]
    pub(super) fn reference_to(&mut self, id: u32, pointer: Pointer) -> Result<Rvalue> {
        self.lower.budget.spend(self.references.types.len() as u32 / 4)?;
        let ty = self.references.types.iter().find(|known| known.pointee.matches(pointer.ty)).map(|known| known.own);
        let ty = ty.filter(|_| matches!(pointer.space, Space::Global | Space::Shared)).ok_or(wrong_type(id))?;
        let stride = self.stride_at(&pointer, None)?;
        self.refer(pointer, Value::NONE, stride).map(|parts| Rvalue::vector(ty, parts))
    }

    pub(in crate::spirv::read) fn is_reference(&mut self, id: u32) -> Result<bool> {
        self.operand(id).map(|operand| operand.kind == Kind::Value && operand.ty().shape == SHAPE)
    }

    /// Whether `id` is an address, or a pointer through one.
    pub(in crate::spirv::read) fn is_physical(&mut self, id: u32) -> Result<bool> {
        let operand = self.operand(id)?;
        match operand.kind {
            Kind::Value => Ok(self.lower.types[operand.ty()].class == Class::Address),
            _ => self.as_pointer(id, operand).map(|pointer| pointer.address.is_some()),
        }
    }

    /// The parts of the reference that `id` is or becomes, and the sites that it may have.
    pub(in crate::spirv::read) fn reference(&mut self, id: u32) -> Result<(Components, Sites)> {
        const MOST_CHOICES: u32 = 256;
        let value = self.value(id)?;
        self.lower.budget.spend(MOST_CHOICES / 8 + self.references.types.len() as u32 / 4)?;
        let known = self.references.types.iter().find(|known| known.own.index == value.ty.index);
        let all = self.references.sites_of(known.ok_or(wrong_type(id))?.pointee);
        let (ir, parts) = (&*self.lower.flow.builder.ir, value.components());
        let (mut pending, mut found) = (heapless::Vec::<Value, 16>::new(), 0);
        let mut next = Some(parts[0]);
        for _ in 0..MOST_CHOICES {
            let Some(site) = next else { return Ok((parts, found & all)) };
            match ir[site].op() {
                Op::Const => found |= Sites::unbounded_shl(1, ir[site].bits() as u32),
                Op::Select if pending.extend_from_slice(&ir[site].triple()[1..]).is_ok() => {}
                _ => break,
            }
            next = pending.pop();
        }
        if self.lower.flow.is_in_loop() {
            self.references.assumed |= all;
            if all == 0 && !self.retry.is_due {
                return Err(UNRESOLVED);
            }
        }
        Ok((parts, all))
    }

    /// What a reference points to if it has site `number`, but for its steps.
    pub(in crate::spirv::read) fn site(&mut self, number: u32, [_, element, bytes, _]: Components) -> Site {
        let mut site = self.references.sites[number.wrapping_sub(1)];
        let (has_bytes, [own_element, _, own_bytes]) =
            (self.builder().ir.constant(bytes) != Some(0), site.pointer.run_time_parts());
        *own_element = if site.has_element { element } else { Value::NONE };
        *own_bytes = if has_bytes { bytes } else { Value::NONE };
        site
    }
}
