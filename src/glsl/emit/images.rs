//! Look-ups in textures, and the functions of storage images.

use super::Emitter;
use super::functions::with_sign;
use super::operators::UNSUITED;
use super::places::{Choice, Place};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::glsl::built_ins::functions::Way;
use crate::glsl::built_ins::textures::{self, Parts};
use crate::glsl::types::{Base, Ty};
use crate::ir::texture::{COORDINATE, DDX, DDY, LEVEL, OFFSET, REFERENCE};
use crate::ir::{Barrier, Dim, MemoryFlags, MemoryScope, Op, Stage, Type, Value};
use crate::lower::functions::images::{Image, LookUp, Texel};
use crate::lower::places::AtomicTarget;
use crate::lower::{Components, Rvalue, STEPS_PER_BLOCK, splat};

impl Emitter<'_, '_> {
    fn image_at(&mut self, place: &Place) -> Result<Image> {
        let image = self.lower.base(&place.pointer);
        let builder = self.lower.builder();
        builder.status().and_then(|()| Image::new(builder.ir, image, place.sampler).ok_or(UNSUITED))
    }

    /// A vector as one operand.
    fn whole(&mut self, value: Rvalue) -> Value {
        self.lower.builder().join(value.components(), value.ty.shape.lanes())
    }

    /// A sampler in an array of structs is chosen by looking in each. When a loop unrolls, only one is left in a trip.
    pub(super) fn look_up(&mut self, called: textures::LookUp, count: usize) -> Result<Rvalue> {
        let (mut place, arguments) = (self.places.pop_top(), self.arguments::<5>(count));
        let arguments = arguments.get(..count).unwrap_or_default();
        let Choice { index, count: elements, stride } = place.choice;
        let mut chosen = self.look_up_at(&place, called, arguments)?;
        for element in 1..elements {
            self.lower.budget.spend(STEPS_PER_BLOCK)?;
            place.pointer = self.variables[place.first_resource.wrapping_add(element.wrapping_mul(stride))].pointer;
            let answer = self.look_up_at(&place, called, arguments)?;
            chosen = self.select_by_index(index, element.into(), answer, chosen)?;
        }
        Ok(chosen)
    }

    fn look_up_at(&mut self, place: &Place, called: textures::LookUp, arguments: &[Rvalue]) -> Result<Rvalue> {
        let (image, sampler) = (self.image_at(place)?, called.sampler.opaque().ok_or(UNSUITED)?);
        let (mut op, mut rest) = (called.op, arguments.iter().copied());
        let mut look_up =
            LookUp::new(&image, !matches!(op, Op::Fetch | Op::ImageSize | Op::ImageLevels | Op::ImageSamples));
        let mut offsets = None;
        if op == Op::QueryLod {
            look_up.operands[COORDINATE] = self.whole(rest.next().unwrap_or_default());
        } else if op as u8 <= Op::Gather as u8 {
            self.set_point(&mut look_up, called, &mut rest)?;
            let has_level =
                op == Op::SampleLod || (op == Op::Fetch && (textures::has_levels(sampler) || sampler.is_multisampled));
            let operands = [
                (has_level, LEVEL),
                (op == Op::SampleGrad, DDX),
                (op == Op::SampleGrad, DDY),
                (called.parts.contains(Parts::OFFSET), OFFSET),
            ];
            for (&(_, operand), argument) in operands.iter().filter(|(has, _)| *has).zip(&mut rest) {
                look_up.operands[Bounded(operand)] = self.whole(argument);
            }
            if let Some(four) = called.parts.contains(Parts::OFFSETS).then(|| rest.next()).flatten() {
                offsets = Some(<[Value; 8]>::try_from(self.lower.scalars(four)).map_err(|_| UNSUITED)?);
            }
        }
        let (last, stage) = (rest.next(), self.lower.builder().ir.stage());
        match (op, last) {
            (Op::Gather, _) => {
                let component = last.map_or(Some(0), |last| self.bits(last, true)).filter(|&component| component < 4);
                let component =
                    component.ok_or(Error::invalid("the component to gather must be a constant from 0 to 3"))?;
                look_up.operands[LEVEL] = self.lower.builder().i32(component as u32);
            }
            (Op::Sample, _) if stage != Stage::Fragment => {
                (op, look_up.operands[LEVEL]) = (Op::SampleLod, self.lower.builder().float(Type::F32, 0.0))
            }
            (Op::Sample | Op::ImageSize, Some(level)) => look_up.operands[LEVEL] = level.components()[0],
            _ => {}
        }
        let (shape, builder) = (look_up.result_type(op), self.lower.builder());
        let answer = match offsets {
            Some(offsets) => look_up.gather_apart(builder, &offsets).0,
            None => look_up.emit(builder, op),
        };
        let components = builder.split(answer);
        if called.parts.contains(Parts::WIDENED) {
            // As under OpenGL's default depth texture mode, which is luminance.
            let ([result, ..], one) = (components, builder.float(Type::F32, 1.0));
            return Ok(Rvalue::vector(self.numeric(Ty::vector(Base::Float, 4))?, [result, result, result, one]));
        }
        let base = if shape.is_float() {
            Base::Float
        } else if op.reads_texels() {
            sampler.texel
        } else {
            Base::Int
        };
        Ok(Rvalue::vector(self.numeric(Ty::vector(base, shape.lanes()))?, components))
    }

    /// Takes the coordinate, and the reference if that is apart from it.
    fn set_point(
        &mut self,
        look_up: &mut LookUp,
        called: textures::LookUp,
        rest: &mut impl Iterator<Item = Rvalue>,
    ) -> Result<()> {
        let (sampler, point) = called.sampler.opaque().zip(rest.next()).ok_or(UNSUITED)?;
        let (mut components, count) = (point.components(), sampler.coordinates());
        if sampler.is_shadow {
            let is_apart = called.op == Op::Gather || count == components.len();
            look_up.operands[REFERENCE] =
                if is_apart { rest.next().ok_or(UNSUITED)?.components()[0] } else { components[Bounded(count.max(2))] };
        }
        let is_projected = called.parts.contains(Parts::PROJECTED);
        if is_projected {
            components[Bounded(count)] = components[Bounded(point.ty.shape.lanes() - 1)];
        }
        look_up.set_coordinate(self.lower.builder(), components, is_projected);
        Ok(())
    }

    pub(super) fn image(&mut self, way: Way, arguments: &[Rvalue], result: Ty) -> Result<Components> {
        let place = self.places.pop_top();
        let (image, mut rest) = (self.image_at(&place)?, arguments.iter().copied());
        if let Way::Image(op @ (Op::ImageSize | Op::ImageSamples)) = way {
            let answer = LookUp::new(&image, false).emit(self.lower.builder(), op);
            return Ok(self.lower.builder().split(answer));
        }
        let mut next = || rest.next().unwrap_or_default();
        let point = if image.dim() == Dim::Subpass { self.literal(Ty::vector(Base::Int, 2), 0)? } else { next() };
        let sample = if image.is_multisampled() { next().components()[0] } else { Value::NONE };
        let (texel, first, second) =
            (Texel { image: image.image, coordinate: self.whole(point), sample }, next(), next());
        let builder = self.lower.builder();
        Ok(match way {
            Way::ImageAtomic(operation) => {
                let [x, y] = [first.components()[0], second.components()[0]];
                let operand = if second.ty.is_vector() { builder.vector(&[y, x]) } else { x };
                let operation = (with_sign(operation, result.base()), MemoryScope::Unstated);
                splat(self.lower.atomic(AtomicTarget::Texel(texel), operation, operand, [Barrier::empty(); 2])?)
            }
            Way::Image(Op::ImageLoad) => {
                let loaded = texel.load(builder, MemoryFlags::empty());
                builder.split(loaded)
            }
            _ => {
                texel.store(builder, first.ty.shape, first.components(), MemoryFlags::empty());
                Components::default()
            }
        })
    }
}
