//! From GLSL's types to those of [`lower`](crate::lower), and back for numbers.

use super::Emitter;
use crate::bounded::Bounded;
use crate::error::Result;
use crate::glsl::qualifiers::{Layout, Number};
use crate::glsl::symbols::Symbol;
use crate::glsl::types::{Base, Contents, OpaqueClass, Ty};
use crate::glsl::unit::Unit;
use crate::ir::{Type, VariableFlags};
use crate::lower::TypeId;
use crate::lower::types::{Class, Given, ImageType, Name, Qualifiers, TypeFlags};

impl Emitter<'_, '_> {
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn numeric(&mut self, ty: Ty) -> Result<TypeId> {
        let known = self.numeric[usize::from(ty.0) % Ty::NUMERIC_TYPES];
        if known.index != 0 { Ok(known) } else { self.add_numeric(ty) }
    }

    #[inline(never)]
    fn add_numeric(&mut self, ty: Ty) -> Result<TypeId> {
        self.lower.builder().ir.facts.has_wide_or_narrow |=
            cfg!(feature = "wide") && ty.base().shape().is_wide_or_narrow();
        let (base, types, mut inner) = (ty.base(), &mut self.lower.types, TypeId::default());
        for level in [Ty::vector(base, 1), Ty::vector(base, ty.rows()), ty] {
            let known = &mut self.numeric[usize::from(level.0) % Ty::NUMERIC_TYPES];
            *known = match () {
                _ if known.index != 0 => *known,
                _ if level.is_scalar() => types.scalar(base.shape(), base.is_signed())?,
                _ if level.is_vector() => types.vector(inner, ty.rows() as u32)?,
                _ => types.matrix(inner, ty.columns() as u32)?,
            };
            inner = *known;
        }
        Ok(inner)
    }

    /// That of a scalar, a vector or a matrix.
    #[inline]
    pub(super) fn base_of(&self, ty: TypeId) -> Base {
        self.ty_of(ty).base()
    }

    pub(super) fn ty_of(&self, ty: TypeId) -> Ty {
        let info = &self.lower.types[ty];
        let (column, columns) = if ty.is_vector() { (ty.shape, 1) } else { (info.element.shape, info.count as usize) };
        let is_unsigned = usize::from(!info.flags.contains(TypeFlags::SIGNED));
        let base = match column.scalar() {
            Type::F32 => Base::Float,
            Type::I32 => [Base::Int, Base::Uint][Bounded(is_unsigned)],
            Type::I64 => [Base::Int64, Base::Uint64][Bounded(is_unsigned)],
            Type::F64 => Base::Double,
            _ => Base::Bool,
        };
        Ty::matrix(base, columns, column.lanes())
    }

    pub(super) fn name(&self, symbol: Symbol) -> Name {
        if self.options.strip_names { Name::default() } else { symbol.name() }
    }

    /// Any type that holds data, without what else it holds. It has no explicit layout.
    #[inline]
    pub(super) fn data(&mut self, unit: &Unit, ty: Ty) -> Result<TypeId> {
        if ty.is_numeric() { self.numeric(ty) } else { self.composite(unit, ty) }
    }

    /// The parts of a composite come before it in the table, so lowering them in order needs no walk.
    fn composite(&mut self, unit: &Unit, ty: Ty) -> Result<TypeId> {
        while self.composites.len() <= ty.composite_index() {
            let next = Ty::of_composite(self.composites.len());
            let lowered = if unit.types.holds(next, Contents::DATA) {
                self.add_composite(unit, next)?
            } else {
                TypeId::default()
            };
            self.composites.push(lowered)?;
        }
        Ok(self.composites[ty.composite_index()])
    }

    fn known_part(&mut self, ty: Ty) -> Result<TypeId> {
        if ty.is_numeric() { self.numeric(ty) } else { Ok(self.composites[ty.composite_index()]) }
    }

    fn add_composite(&mut self, unit: &Unit, ty: Ty) -> Result<TypeId> {
        let composite = unit.types.composites[ty.composite_index()];
        if composite.element != Ty::VOID {
            let element = self.known_part(composite.element)?;
            return self.lower.types.array(element, composite.count, 0);
        }
        let mut open = self.lower.types.begin_struct(composite.count as usize)?;
        for member in unit.types.members(ty).iter().filter(|member| unit.types.holds(member.ty, Contents::DATA)) {
            let (part, qualifiers) =
                (self.known_part(member.ty)?, self.of_varying(member.name, member.flags, unit.layout(member.layout)));
            self.lower.types.add_member(&mut open, part, qualifiers)?;
        }
        let (name, is_block) = (self.name(composite.name), unit.types.holds(ty, Contents::BLOCK));
        self.lower.types.end_struct(open, name, if is_block { TypeFlags::BLOCK } else { TypeFlags::empty() })
    }

    /// What a layout says of an input or output, but for the stride of its buffer.
    pub(super) fn of_varying(&self, name: Symbol, flags: VariableFlags, layout: &Layout) -> Qualifiers {
        let mut qualifiers = Qualifiers { name: self.name(name), flags, ..Qualifiers::default() };
        if !layout.is_empty() {
            qualifiers.location = layout.or_zero(Number::Location);
            qualifiers.given.set(Given::LOCATION, layout.has(Number::Location));
            qualifiers.given.set(Given::OFFSET | Given::XFB_BUFFER, layout.has(Number::XfbOffset));
            (qualifiers.offset, qualifiers.set) =
                (layout.or_zero(Number::XfbOffset), layout.or_zero(Number::XfbBuffer));
            (qualifiers.component, qualifiers.index) =
                (layout.or_zero(Number::Component) as u8, layout.or_zero(Number::Index) as u8);
            qualifiers.stream = layout.or_zero(Number::Stream) as u8;
        }
        qualifiers
    }

    /// A sampler, an image or a counter, or arrays of them.
    pub(super) fn resource(&mut self, unit: &Unit, ty: Ty, format: u8) -> Result<TypeId> {
        let opaque = unit.types.innermost(ty).opaque().ok_or(crate::Error::internal("a resource is not opaque"))?;
        let texel =
            self.numeric(if opaque.class == OpaqueClass::Counter { Ty::UINT } else { Ty::vector(opaque.texel, 1) })?;
        let (types, is_storage) = (&mut self.lower.types, opaque.class == OpaqueClass::Image);
        let (dim, is_depth, is_arrayed, is_multisampled) =
            (opaque.dim, opaque.is_shadow, opaque.is_arrayed, opaque.is_multisampled);
        let image = ImageType { dim, is_depth, is_arrayed, is_multisampled, is_storage, format };
        let one = match opaque.class {
            OpaqueClass::Counter => texel,
            OpaqueClass::Sampler => types.opaque(Class::Sampler)?,
            OpaqueClass::Combined => types.image(texel, image).and_then(|image| types.sampled_image(image))?,
            _ => types.image(texel, image)?,
        };
        self.in_arrays(unit, ty, one, 0)
    }

    /// Wraps `element` in the arrays that `ty` has. `stride` is that of the innermost.
    pub(super) fn in_arrays(&mut self, unit: &Unit, ty: Ty, mut element: TypeId, mut stride: u32) -> Result<TypeId> {
        let arrays = unit.types.levels(ty).filter_map(|level| unit.types.array(level));
        for level in (0..arrays.clone().count()).rev() {
            let count = arrays.clone().nth(level).map_or(0, |array| array.count);
            self.lower.budget.spend(level as u32)?;
            (element, stride) = (self.lower.types.array(element, count, stride)?, stride.saturating_mul(count));
        }
        Ok(element)
    }
}
