//! Texture and image instructions, by way of the reference texture unit. An image that is not bound reads as zeros.

use std::array::from_fn;

use shaderkiln::ir::texture::{COORDINATE, DDX, DDY, IMAGE, LEVEL, MIN_LOD, OFFSET, REFERENCE, SAMPLER};
use shaderkiln::ir::{Declaration, Dim, Op, Type, Value, VariableFlags};

use super::Scalar;
use super::access::atomic;
use super::schedule::Run;
use super::thread::Components;
use crate::operands::{self, ImageAccess};
use crate::texture::{Address, Lod, Lookup, Sampler, Shape, Texel, Texture};

/// One thread's view of a texture instruction.
struct Reading<'r> {
    run: &'r Run<'r>,
    thread: usize,
    at: Value,
    variable: Declaration<'r>,
    image: &'r Texture,
    /// Whether the shader defines the result.
    is_defined: bool,
}

impl Run<'_> {
    fn has_defined_operands(&self, thread: usize, at: Value) -> bool {
        self.shader
            .ir
            .operands(at)
            .iter()
            .flat_map(|&operand| self.components(thread, operand))
            .all(|component| component.is_defined())
    }

    pub(super) fn read_texture(&self, thread: usize, at: Value) -> Components {
        let resource = self.shader.ir.operand(at, IMAGE);
        let (variable, is_defined) = (self.shader.ir.declaration(resource), self.has_defined_operands(thread, at));
        let Some(image) = self.images.get(&self.binding(thread, resource)) else {
            return [Scalar::defined(0u32).provided(is_defined); 4].into();
        };
        let mut reading = Reading { run: self, thread, at, variable, image, is_defined };
        let is_wide = self.shader.ir[at].ty().scalar() == Type::I64;
        widened(reading.texel(), is_wide).map(|bits| Scalar::defined(bits).provided(reading.is_defined)).into()
    }

    /// Outside the image, a load gives zeros and a store does nothing.
    pub(super) fn access_image(&mut self, thread: usize, at: Value) -> Components {
        let (ir, mode) = (self.shader.ir, self.shader.arithmetic);
        let (record, ImageAccess { image: resource, coordinate, data, sample }) =
            (&ir[at], operands::image_access(ir, at));
        let mut address = address(&ir.declaration(resource), self.components(thread, coordinate));
        address.sample = self.scalar(thread, sample).bits as i32;
        if ir.declaration(resource).dim == Dim::Subpass {
            let pixel = [0, 1].map(|axis| self.invocation.built_in(spirv::BuiltIn::FragCoord, axis).bits);
            for (axis, bits) in pixel.into_iter().enumerate() {
                let own = (f32::from_bits(bits) as i32).wrapping_add((thread >> axis & 1) as i32);
                address.position[axis] = address.position[axis].wrapping_add(own);
            }
        }
        let (is_defined, has_effect) = (self.has_defined_operands(thread, at), !self.threads[thread].is_helper);
        let data: Components = self.components(thread, data).iter().copied().collect();
        let (binding, mut outside) = (self.binding(thread, resource), Texel::default());
        let texel = self.images.get_mut(&binding).and_then(|image| image.texel_mut(address)).unwrap_or(&mut outside);
        let is_wide = ir.declaration(resource).ty.scalar() == Type::I64;
        let old = widened(*texel, is_wide).map(|bits| Scalar::defined(bits).provided(is_defined));
        let halves = |wide: Scalar| [wide.bits as u32, (wide.bits >> 32) as u32, 0, 0];
        match record.op() {
            Op::ImageStore if has_effect && is_wide => *texel = halves(data[0]),
            Op::ImageAtomic if has_effect && is_wide => *texel = halves(atomic(mode, record, old[0], &data)),
            Op::ImageStore if has_effect => *texel = from_fn(|component| data[component].bits as u32),
            Op::ImageAtomic if has_effect => texel[0] = atomic(mode, record, old[0], &data).bits as u32,
            _ => return old.into(),
        }
        if !is_defined {
            self.lose(thread);
        }
        old.into()
    }
}

/// A 64-bit image has one component, which lies in the first two words of a texel.
fn widened(texel: Texel, is_wide: bool) -> [u64; 4] {
    let words = texel.map(u64::from);
    if is_wide { [words[1] << 32 | words[0], 0, 0, 1] } else { words }
}

/// The texel at integer coordinates. A cube's third one counts faces and layers together.
fn address(variable: &Declaration, coordinates: &[Scalar]) -> Address {
    let axes = if variable.dim == Dim::Cube { 2 } else { variable.dim.coordinates() };
    let part = |index: usize| coordinates.get(index).map_or(0, |part| part.bits as i32);
    Address {
        position: from_fn(|axis| if axis < axes { part(axis) } else { 0 }),
        slice: part(axes),
        ..Address::default()
    }
}

impl Reading<'_> {
    fn operand(&self, place: usize) -> Option<&[Scalar]> {
        let operand = self.run.shader.ir.operand(self.at, place);
        operand.is_some().then(|| self.run.components(self.thread, operand))
    }

    fn float(&self, place: usize, component: usize) -> Option<f32> {
        self.operand(place)?.get(component).map(|component| component.float())
    }

    fn integer(&self, place: usize, component: usize) -> i32 {
        self.operand(place)
            .and_then(|components| components.get(component))
            .map_or(0, |component| component.bits as i32)
    }

    /// Coordinates or gradients, normalised.
    fn point(&self, components: Option<&[Scalar]>) -> [f32; 3] {
        let (dim, size) = (self.variable.dim, self.image.shape().size);
        from_fn(|axis| {
            match components.and_then(|components| components.get(axis)).filter(|_| axis < dim.coordinates()) {
                Some(component) if dim == Dim::Rect => component.float() / size[axis] as f32,
                component => component.map_or(0.0, |component| component.float()),
            }
        })
    }

    fn sampler(&self) -> Sampler {
        let binding = self.run.binding(self.thread, self.run.shader.ir.operand(self.at, SAMPLER));
        let sampler = self.run.invocation.texture(binding).map(|bound| bound.sampler).unwrap_or_default();
        Sampler { min_lod: sampler.min_lod.max(self.float(MIN_LOD, 0).unwrap_or(f32::MIN)), ..sampler }
    }

    fn lookup(&self) -> Lookup {
        Lookup {
            coordinates: self.point(self.operand(COORDINATE)),
            layer: self.float(COORDINATE, self.variable.dim.coordinates()).unwrap_or(0.0),
            offset: from_fn(|axis| self.integer(OFFSET, axis)),
            reference: self.float(REFERENCE, 0),
        }
    }

    fn implicit_lod(&mut self) -> Lod {
        let coordinate = self.run.shader.ir.operand(self.at, COORDINATE);
        let quad = [0, 1, 2].map(|other| self.run.neighbour(self.thread, other, coordinate));
        self.is_defined &= quad.iter().flatten().all(|component| component.is_defined());
        Lod::Implicit {
            quad: quad.map(|components| self.point(Some(&components))),
            bias: self.float(LEVEL, 0).unwrap_or(0.0),
        }
    }

    fn fetch(&mut self) -> Texel {
        let mut address = address(&self.variable, self.operand(COORDINATE).unwrap_or_default());
        address.position = from_fn(|axis| address.position[axis].wrapping_add(self.integer(OFFSET, axis)));
        let is_multisampled = self.variable.flags.intersects(VariableFlags::MULTISAMPLED);
        *(if is_multisampled { &mut address.sample } else { &mut address.level }) = self.integer(LEVEL, 0);
        self.image.fetch(address)
    }

    fn size(&mut self, shape: &Shape) -> Texel {
        let level = self.integer(LEVEL, 0) as u32;
        self.is_defined &= level < shape.levels;
        let size = shape.level_size(level);
        from_fn(
            |component| if component < shape.dimension.axes() { size[component] } else { shape.layers.unwrap_or(1) },
        )
    }

    fn texel(&mut self) -> Texel {
        let (image, op) = (self.image, self.run.shader.ir[self.at].op());
        let lod = match op {
            Op::Fetch => return self.fetch(),
            Op::ImageSize => return self.size(image.shape()),
            Op::ImageLevels => return [image.shape().levels; 4],
            Op::ImageSamples => return [image.shape().samples; 4],
            Op::Gather => return image.gather(&self.sampler(), &self.lookup(), self.integer(LEVEL, 0) as usize),
            Op::SampleLod => Lod::Explicit(self.float(LEVEL, 0).unwrap_or(0.0)),
            Op::SampleGrad => Lod::Gradients([DDX, DDY].map(|place| self.point(self.operand(place)))),
            _ => self.implicit_lod(),
        };
        if op == Op::QueryLod {
            let [level, unclamped] = image.query_lod(&self.sampler(), self.lookup().coordinates, lod);
            return [level, unclamped, 0.0, 0.0].map(f32::to_bits);
        }
        image.sample(&self.sampler(), &self.lookup(), lod)
    }
}
