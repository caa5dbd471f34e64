//! Gives the members of a uniform or storage block their offsets and strides: std140, std430 or scalar.

use super::Emitter;
use crate::arena::List;
use crate::error::{Error, Result};
use crate::glsl::diagnostic::Subject;
use crate::glsl::qualifiers::{Given, Layout, Number};
use crate::glsl::types::{Contents, Member, Ty};
use crate::glsl::unit::Unit;
use crate::ir::LOCATION_BYTES;
use crate::lower::TypeId;
use crate::lower::types::{self as lowered, Qualifiers, TypeFlags};

/// A type with its layout.
#[derive(Clone, Copy, Default)]
struct Laid {
    ty: TypeId,
    bytes: u32,
    alignment: u32,
    /// That of the matrices that it is, or is arrays of.
    matrix_stride: u32,
}

/// A struct whose members are being laid out.
#[derive(Clone, Copy, Default)]
struct Open {
    /// With the arrays round it.
    whole: Ty,
    next: u16,
    is_row_major: bool,
    /// Its first among the members that are done.
    first: u32,
    /// The end of its last member so far, and the furthest end of any. In Vulkan, offsets come in any order.
    end: u32,
    bytes: u32,
    alignment: u32,
}

fn aligned(bytes: u32, alignment: u32) -> u32 {
    let spare = alignment.wrapping_sub(1);
    bytes.saturating_add(spare) & !spare
}

struct Rules<'l> {
    block: &'l Layout,
    /// The least alignment of an array, a struct or a matrix.
    least: u32,
    is_scalar: bool,
}

impl Rules<'_> {
    /// The size and the alignment of a vector.
    fn vector(&self, component: u32, count: usize) -> (u32, u32) {
        (
            component * count as u32,
            if self.is_scalar { component } else { component * count.next_power_of_two() as u32 },
        )
    }
}

impl Emitter<'_, '_> {
    /// The type of one block, which is the struct `ty`.
    pub(super) fn lay_out(&mut self, unit: &Unit, ty: Ty, block: &Layout) -> Result<TypeId> {
        let least = if block.given.contains(Given::STD140) { LOCATION_BYTES } else { 1 };
        let rules = Rules { block, least, is_scalar: block.given.contains(Given::SCALAR) };
        let (mut outer, mut members) = self
            .scratch
            .lists::<(List<Open>, List<_>), _>(&[0, unit.types.members(ty).len().min(u8::MAX.into()) as u8])?;
        let mut open = Open {
            whole: ty,
            is_row_major: block.given.contains(Given::ROW_MAJOR),
            alignment: least,
            ..Open::default()
        };
        loop {
            self.lower.budget.spend(1)?;
            let laid = match unit.types.members(unit.types.innermost(open.whole)).get(usize::from(open.next)) {
                Some(member) if !unit.types.holds(member.ty, Contents::DATA) => {
                    open.next += 1;
                    continue;
                }
                Some(member) if unit.types.holds(member.ty, Contents::STRUCT) => {
                    outer.push(open)?;
                    let is_row_major = is_row_major(unit, member, &open);
                    open = Open {
                        whole: member.ty,
                        is_row_major,
                        first: members.len() as u32,
                        alignment: least,
                        ..Open::default()
                    };
                    continue;
                }
                Some(member) => {
                    let leaf = self.lay_out_numeric(
                        unit.types.innermost(member.ty),
                        is_row_major(unit, member, &open),
                        &rules,
                    )?;
                    self.lay_out_arrays(unit, member.ty, leaf, &rules)?
                }
                None => {
                    let one = self.end_struct(unit, &open, &mut members, &rules)?;
                    let Some(around) = outer.pop() else { return Ok(one.ty) };
                    self.lay_out_arrays(unit, core::mem::replace(&mut open, around).whole, one, &rules)?
                }
            };
            let alignment = if outer.is_empty() { rules.block.get(Number::Align) } else { None };
            let placed = self.place_member(unit, &mut open, laid, alignment, &members)?;
            members.push((laid, placed))?;
        }
    }

    fn lay_out_numeric(&mut self, ty: Ty, is_row_major: bool, rules: &Rules) -> Result<Laid> {
        let component = (ty.base().shape().bits() / 8).max(4);
        let (vectors, each) =
            if is_row_major && ty.is_matrix() { (ty.rows(), ty.columns()) } else { (ty.columns(), ty.rows()) };
        let ((bytes, alignment), lowered) = (rules.vector(component, each), self.numeric(ty)?);
        if ty.is_vector() {
            return Ok(Laid { ty: lowered, bytes, alignment, matrix_stride: 0 });
        }
        let alignment = alignment.max(rules.least);
        let matrix_stride = aligned(bytes, alignment);
        Ok(Laid { ty: lowered, bytes: matrix_stride * vectors as u32, alignment, matrix_stride })
    }

    #[inline]
    fn lay_out_arrays(&mut self, unit: &Unit, whole: Ty, element: Laid, rules: &Rules) -> Result<Laid> {
        if unit.types.array(whole).is_none() {
            return Ok(element);
        }
        let alignment = element.alignment.max(rules.least);
        let (stride, count) = (aligned(element.bytes, alignment), unit.types.flat_count(whole));
        // The scalar layout does not pad the last element.
        let bytes = stride.saturating_mul(count).saturating_sub(if rules.is_scalar {
            stride.saturating_sub(element.bytes)
        } else {
            0
        });
        Ok(Laid { ty: self.in_arrays(unit, whole, element.ty, stride)?, bytes, alignment, ..element })
    }

    /// Puts the next member of `open` after those before it. `outer` is the alignment that its block asks for.
    fn place_member(
        &mut self,
        unit: &Unit,
        open: &mut Open,
        laid: Laid,
        outer: Option<u32>,
        members: &List<(Laid, Qualifiers)>,
    ) -> Result<Qualifiers> {
        let member = unit
            .types
            .members(unit.types.innermost(open.whole))
            .get(usize::from(open.next))
            .copied()
            .unwrap_or_default();
        let layout = unit.layout(member.layout);
        let alignment = laid.alignment.max(layout.get(Number::Align).or(outer).unwrap_or(1));
        let offset = aligned(layout.get(Number::Offset).unwrap_or(open.end), alignment);
        open.end = offset
            .checked_add(laid.bytes)
            .filter(|&end| end < 1 << 31)
            .ok_or(Error::limit(1 << 31, "bytes in a block"))?;
        let earlier = if offset < open.bytes { members.tail(open.first as usize) } else { &[] };
        self.lower.budget.spend(earlier.len() as u32)?;
        let overlaps = earlier.iter().any(|(other, at)| at.offset < open.end && offset < at.offset + other.bytes);
        if overlaps || layout.get(Number::Offset).is_some_and(|offset| offset != aligned(offset, laid.alignment)) {
            let cause = "the member overlaps an earlier one, or is not aligned";
            return Err(unit.invalid(member.at, Subject::Name(member.name), cause));
        }
        open.bytes = open.bytes.max(open.end);
        let mut given = lowered::Given::OFFSET;
        given.set(lowered::Given::ROW_MAJOR, laid.matrix_stride != 0 && is_row_major(unit, &member, open));
        (open.next, open.alignment) = (open.next + 1, open.alignment.max(laid.alignment));
        let (name, flags, stride) = (self.name(member.name), member.flags, laid.matrix_stride);
        Ok(Qualifiers { name, flags, offset, stride, given, ..Qualifiers::default() })
    }

    fn end_struct(
        &mut self,
        unit: &Unit,
        open: &Open,
        members: &mut List<(Laid, Qualifiers)>,
        rules: &Rules,
    ) -> Result<Laid> {
        let (own, inner) = (members.tail(open.first as usize), unit.types.innermost(open.whole));
        let mut lowered = self.lower.types.begin_struct(own.len())?;
        own.iter()
            .try_for_each(|&(laid, qualifiers)| self.lower.types.add_member(&mut lowered, laid.ty, qualifiers))?;
        members.truncate(open.first as usize);
        let flags = if unit.types.holds(inner, Contents::BLOCK) { TypeFlags::BLOCK } else { TypeFlags::empty() };
        let name = self.name(unit.types.composites[inner.composite_index()].name);
        let bytes = if rules.is_scalar { open.bytes } else { aligned(open.bytes, open.alignment) };
        Ok(Laid {
            ty: self.lower.types.end_struct(lowered, name, flags)?,
            bytes,
            alignment: open.alignment,
            matrix_stride: 0,
        })
    }
}

fn is_row_major(unit: &Unit, member: &Member, open: &Open) -> bool {
    let given = unit.layout(member.layout).given;
    if given.intersects(Given::MAJOR) { given.contains(Given::ROW_MAJOR) } else { open.is_row_major }
}
