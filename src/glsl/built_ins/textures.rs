//! The functions that look up a texture. A name is taken apart, and its parts and the sampler's type give the parameters.

use bitflags::bitflags;

use super::{Passing, Signature};
use crate::glsl::dialect::{Dialect, Feature};
use crate::glsl::types::{Base, Opaque, OpaqueClass, Ty, eat, eat_dim};
use crate::ir::{Dim, Op, Stage};

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(in crate::glsl) struct Parts: u8 {
        const PROJECTED = 1 << 0;
        const OFFSET = 1 << 1;
        const OFFSETS = 1 << 2;
        /// The name ends in `ARB` or `EXT`.
        const SUFFIX = 1 << 3;
        /// It gives its comparison in a `vec4`, as `shadow2D` does.
        const WIDENED = 1 << 4;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::glsl) struct LookUp {
    /// One of the IR's, from `Sample` to `ImageSamples`.
    pub op: Op,
    pub parts: Parts,
    /// The sampler that an old name is for, or void. In the code it is the sampler that is given.
    pub sampler: Ty,
}

impl LookUp {
    pub(in crate::glsl) fn named(mut text: &[u8]) -> Option<LookUp> {
        let text = &mut text;
        let (mut op, mut parts) = match () {
            _ if eat(text, "texture") => (Op::Sample, Parts::empty()),
            _ if eat(text, "shadow") => (Op::Sample, Parts::WIDENED),
            _ => eat(text, "texelFetch").then_some((Op::Fetch, Parts::empty()))?,
        };
        if op == Op::Sample && parts.is_empty() && !text.is_empty() {
            const QUERIES: [(&str, Op); 6] = [
                ("Size", Op::ImageSize),
                ("Gather", Op::Gather),
                ("QueryLod", Op::QueryLod),
                ("QueryLOD", Op::QueryLod),
                ("QueryLevels", Op::ImageLevels),
                ("Samples", Op::ImageSamples),
            ];
            op = QUERIES.iter().find(|(name, _)| eat(text, name)).map_or(op, |&(_, query)| query);
        }
        let dim = if matches!(op, Op::Sample | Op::Fetch | Op::ImageSize) { eat_dim(text) } else { None };
        let sampler = dim.map(|dim| {
            let (is_arrayed, is_shadow) = (eat(text, "Array"), parts.contains(Parts::WIDENED));
            Opaque { is_arrayed, is_shadow, ..Opaque::plain(OpaqueClass::Combined, dim) }.ty()
        });
        if op == Op::Sample {
            parts.set(Parts::PROJECTED, eat(text, "Proj"));
            op = if eat(text, "Lod") {
                Op::SampleLod
            } else if eat(text, "Grad") {
                Op::SampleGrad
            } else {
                op
            };
        }
        parts.set(Parts::OFFSETS, op == Op::Gather && eat(text, "Offsets"));
        parts.set(Parts::OFFSET, op as u8 <= Op::Gather as u8 && eat(text, "Offset"));
        parts.set(Parts::SUFFIX, sampler.is_some() && (eat(text, "ARB") || eat(text, "EXT")));
        let is_whole = text.is_empty() && (sampler.is_some() || !parts.contains(Parts::WIDENED));
        is_whole.then_some(LookUp { op, parts, sampler: sampler.unwrap_or_default() })
    }

    /// Whether the dialect and the stage have a function of this name.
    pub(in crate::glsl) fn exists(self, dialect: &Dialect, stage: Stage) -> bool {
        use Feature::*;
        let Some(sampler) = self.sampler.opaque() else {
            return match self.op {
                Op::Gather => dialect.has(if self.parts.contains(Parts::OFFSETS) { Shader5 } else { Gather }),
                Op::QueryLod => dialect.has(QueryLod) && stage == Stage::Fragment,
                Op::ImageLevels => dialect.has(QueryLevels),
                Op::ImageSamples => dialect.has(QuerySamples),
                _ => dialect.has(Glsl130),
            };
        };
        let has_suffix = self.parts.contains(Parts::SUFFIX);
        let is_of_shader4 = self.parts.contains(Parts::OFFSET) || matches!(self.op, Op::Fetch | Op::ImageSize);
        match self.op {
            _ if is_of_shader4 || (sampler.dim == Dim::Cube && sampler.is_shadow) => dialect.has(Shader4),
            Op::SampleGrad => dialect.has(if has_suffix { OldLod } else { Shader4 }),
            Op::SampleLod if has_suffix || stage == Stage::Fragment => dialect.has(OldLod) && dialect.has(OldBuiltIns),
            _ => dialect.has(OldBuiltIns) && has_suffix == (dialect.is_es && sampler.is_shadow),
        }
    }

    /// The overload for `count` arguments, of which these are the first two. `offsets` is the type of four.
    pub(in crate::glsl) fn signature(
        self,
        [texture, point]: [Ty; 2],
        count: usize,
        offsets: Ty,
        dialect: &Dialect,
        stage: Stage,
    ) -> Option<Signature> {
        let image = texture.opaque().filter(|&image| self.takes(image, dialect))?;
        let (is_comparing, has_levels) = (image.is_shadow, has_levels(image));
        let mut signature = Signature::giving(match self.op {
            Op::ImageSize => image.size(),
            Op::ImageLevels | Op::ImageSamples => Ty::INT,
            Op::QueryLod => Ty::vector(Base::Float, 2),
            Op::Gather => Ty::vector(image.texel, 4),
            _ if is_comparing && (!self.parts.contains(Parts::WIDENED) || dialect.is_es) => Ty::FLOAT,
            _ => Ty::vector(image.texel, 4),
        });
        signature.add(texture, Passing::Place)?;
        let (axes, floats) = (image.dim.coordinates(), |count| Ty::vector(Base::Float, count));
        // With a reference, a coordinate has at least two components before it.
        let with_reference =
            if is_comparing && self.op != Op::Gather { image.coordinates().max(2) + 1 } else { image.coordinates() };
        let point = match self.op {
            Op::ImageLevels | Op::ImageSamples => return Some(signature),
            Op::ImageSize if !has_levels => return Some(signature),
            Op::ImageSize => return signature.add(Ty::INT, Passing::In).map(|()| signature),
            Op::QueryLod => return signature.add(floats(axes), Passing::In).map(|()| signature),
            Op::Fetch => Ty::vector(Base::Int, image.coordinates()),
            _ if self.parts.contains(Parts::PROJECTED) => {
                floats(if point.rows() == 4 { 4 } else { with_reference + 1 })
            }
            _ => floats(with_reference.min(4)),
        };
        let is_offset_free = self.op == Op::Gather && dialect.has(Feature::Shader5);
        let parameters = [
            (true, point, Passing::In),
            (is_comparing && (self.op == Op::Gather || with_reference > 4), Ty::FLOAT, Passing::In),
            (self.op == Op::Fetch && (has_levels || image.is_multisampled), Ty::INT, Passing::In),
            (self.op == Op::SampleLod, Ty::FLOAT, Passing::In),
            (self.op == Op::SampleGrad, floats(axes), Passing::In),
            (self.op == Op::SampleGrad, floats(axes), Passing::In),
            (
                self.parts.contains(Parts::OFFSET),
                Ty::vector(Base::Int, axes),
                if is_offset_free { Passing::In } else { Passing::Constant },
            ),
            (self.parts.contains(Parts::OFFSETS), offsets, Passing::Constant),
        ];
        parameters.iter().filter(|(has, ..)| *has).try_for_each(|&(_, ty, passing)| signature.add(ty, passing))?;
        let can_be_biased =
            has_levels && stage == Stage::Fragment && !(is_comparing && image.coordinates() > 2 && image.is_arrayed);
        match self.op {
            _ if count <= signature.parameters.len() => {}
            Op::Sample if can_be_biased => signature.add(Ty::FLOAT, Passing::In)?,
            Op::Gather if !is_comparing => signature.add(Ty::INT, Passing::Constant)?,
            _ => {}
        }
        Some(signature)
    }

    fn takes(self, image: Opaque, dialect: &Dialect) -> bool {
        let is_named = self.sampler.opaque().is_none_or(|named| {
            let texel = if dialect.has(Feature::Shader4) { image.texel } else { Base::Float };
            image == Opaque { texel, ..named }
        });
        let needs_sampler = !matches!(self.op, Op::Fetch | Op::ImageSize | Op::ImageLevels | Op::ImageSamples);
        let is_sampled =
            image.class == OpaqueClass::Combined || (image.class == OpaqueClass::Texture && !needs_sampler);
        let (is_cube, is_filtered) = (image.dim == Dim::Cube, image.dim != Dim::Buffer && !image.is_multisampled);
        let has_op = match self.op {
            Op::ImageSize => true,
            Op::ImageSamples => image.is_multisampled,
            Op::ImageLevels | Op::QueryLod => has_levels(image),
            Op::Fetch => !is_cube && !image.is_shadow,
            Op::Gather => is_filtered && matches!(image.dim, Dim::D2 | Dim::Rect | Dim::Cube),
            Op::SampleLod => has_levels(image) && !(image.is_shadow && image.coordinates() > 2),
            Op::SampleGrad => is_filtered && !(image.is_shadow && image.coordinates() > 3),
            _ => is_filtered,
        };
        let can_shift = !self.parts.intersects(Parts::OFFSET | Parts::OFFSETS) || (is_filtered && !is_cube);
        let can_project = !self.parts.contains(Parts::PROJECTED) || !(is_cube || image.is_arrayed);
        is_named && is_sampled && has_op && can_shift && can_project
    }
}

pub(in crate::glsl) fn has_levels(image: Opaque) -> bool {
    !matches!(image.dim, Dim::Rect | Dim::Buffer) && !image.is_multisampled
}
