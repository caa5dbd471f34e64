//! Finds the quads that a shape covers, runs the pixel shader on them, and hands on what it exports.

use std::array::from_fn;
use std::mem::take;
use std::rc::Rc;

use shaderkiln::r600::Generation;
use shaderkiln::r600::registers::{
    PixelRegisters, db_shader_control as db, exports_ps, ps_in_control_0, ps_in_control_1, ps_input_cntl,
};

use super::bindings::Bound;
use super::colour::{Colours, TARGETS};
use super::depth::DepthStencil;
use super::programs::Stage;
use super::registers::*;
use super::setup::Shape;
use super::{Context, Result, Stop, defined};
use crate::simulator::{Invocation, Pixel, Quad, Simulator, Target};
use crate::texture::{Compare, Texel};

/// So many quads are shaded at a time: one full wave.
const BATCH: usize = 16;
const CENTRE: [f64; 2] = [0.5; 2];
/// Sample positions are signed sixteenths of a pixel from its centre.
const POSITION_UNIT: f64 = 1.0 / 16.0;
const LATE_Z: u32 = 0;
/// The bits of a float that a half keeps.
const HALF_PRECISION: u32 = !0x1FFF;

/// A quad that waits for the shader.
struct Covered {
    shape: Rc<Shape>,
    corner: [u32; 2],
    /// For each pixel, the samples that get the result.
    masks: [u32; 4],
}

/// What the shader has made of a pixel that it did not kill.
#[derive(Clone, Copy, PartialEq)]
struct Exports {
    colours: [Texel; TARGETS],
    /// The depth, the stencil reference and the sample mask.
    depth: Texel,
}

pub(super) struct Rasteriser<'a> {
    shader: Simulator,
    bound: Bound<'a>,
    registers: PixelRegisters,
    /// Where each sample is tested, within its pixel.
    samples: Vec<[f64; 2]>,
    sample_mask: u32,
    shades_each_sample: bool,
    alpha_test: Option<(Compare, f32)>,
    /// The bits of alpha that reach the test.
    alpha_precision: u32,
    alpha_gives_coverage: bool,
    /// Whether depth and stencil are tested, and written, before the shader runs.
    tests_early: bool,
    depth: DepthStencil<'a>,
    colours: Colours<'a>,
    waiting: Vec<Covered>,
    quads: Vec<Quad>,
}

fn pixel_of([x, y]: [u32; 2], number: usize) -> [u32; 2] {
    [x + number as u32 % 2, y + number as u32 / 2]
}

fn within([x, y]: [u32; 2], [right, down]: [f64; 2]) -> [f64; 2] {
    [f64::from(x) + right, f64::from(y) + down]
}

impl Context<'_> {
    fn sample_positions(&self) -> Vec<[f64; 2]> {
        let (count, positions) = match self.chip.generation() {
            Generation::Cayman => (CAYMAN_MSAA_NUM_SAMPLES, CAYMAN_PA_SC_AA_SAMPLE_LOCS_0),
            _ => (MSAA_NUM_SAMPLES, PA_SC_AA_SAMPLE_LOCS_0),
        };
        let count = 1 << self.registers.get(count).min(3);
        let position = |sample: u32| {
            let byte = self.registers.get(positions.after(sample / 4)).to_le_bytes()[sample as usize % 4] as i8;
            [byte << 4 >> 4, byte >> 4].map(|offset| 0.5 + f64::from(offset) * POSITION_UNIT)
        };
        if count > 1 && self.registers.is(MSAA_ENABLE) {
            (0..count).map(position).collect()
        } else {
            vec![CENTRE; count as usize]
        }
    }
}

impl<'a> Rasteriser<'a> {
    pub(super) fn new(context: &Context<'a>) -> Result<Self> {
        let (file, shader, samples) = (&context.registers, context.program(Stage::Pixel)?, context.sample_positions());
        let registers = context.pixel_registers();
        let control = registers.db_shader_control;
        let alpha_gives_coverage = file.is(ALPHA_TO_MASK_ENABLE) && !file.is(ALPHA_TO_MASK_DISABLE);
        let changes_test = [db::Z_EXPORT_ENABLE, db::STENCIL_EXPORT_ENABLE, db::MASK_EXPORT_ENABLE, db::KILL_ENABLE];
        let may_test_early = !alpha_gives_coverage && !changes_test.iter().any(|field| field.is_set(control));
        let depth = DepthStencil::new(context, samples.len())?;
        Ok(Self {
            bound: context.bind(Stage::Pixel, &shader)?,
            sample_mask: if samples.len() == 1 { 1 } else { file.get(AA_MASK) },
            shades_each_sample: file.is(PS_ITER_SAMPLE) && samples.len() > 1,
            alpha_test: (file.is(ALPHA_TEST_ENABLE) && !file.is(ALPHA_TEST_BYPASS))
                .then(|| (Compare::numbered(file.get(ALPHA_FUNC)), file.float(SX_ALPHA_REF))),
            alpha_precision: if file.is(SOURCE_IS_16_BITS) { HALF_PRECISION } else { u32::MAX },
            tests_early: db::DEPTH_BEFORE_SHADER.on(context.chip.generation()).is_set(control)
                || may_test_early && db::Z_ORDER.get(control) != LATE_Z,
            colours: Colours::new(context, samples.len(), depth.planes())?,
            waiting: Vec::new(),
            quads: Vec::new(),
            shader,
            registers,
            samples,
            alpha_gives_coverage,
            depth,
        })
    }

    pub(super) fn finish(mut self, context: &mut Context<'a>) -> Result<()> {
        self.shade()?;
        if !context.registers.is(ZPASS_INCREMENT_DISABLE) {
            context.counts.samples_passed += self.depth.passed;
        }
        context.write_back(self.bound)
    }

    pub(super) fn draw(&mut self, shape: Shape) -> Result<()> {
        let ([least, most], [start, end]) = (shape.outline.extent, shape.scissor);
        let [columns, rows] = [0, 1].map(|axis| {
            ((least[axis] as u32).max(start[axis]) & !1..(most[axis].ceil() as u32).min(end[axis])).step_by(2)
        });
        let (is_uniform, shape) = (self.is_uniform(&shape), Rc::new(shape));
        // If every pixel has the same inputs and a whole wave of them agrees, the rest are not shaded.
        let mut known = None;
        for corner in rows.flat_map(|y| columns.clone().map(move |x| [x, y])) {
            let covered: [_; 4] = from_fn(|number| self.coverage(&shape, pixel_of(corner, number)));
            let mut masks = covered;
            for (number, mask) in masks.iter_mut().enumerate().filter(|(_, mask)| self.tests_early && **mask != 0) {
                *mask = self.depth.test(&shape, pixel_of(corner, number), *mask, &self.samples, [None; 2])?;
            }
            if let Some(exports) = &known {
                (0..4).try_for_each(|number| self.merge(&shape, pixel_of(corner, number), masks[number], exports))?;
                continue;
            }
            for sample in 0..if self.shades_each_sample { self.samples.len() } else { 1 } {
                let masks = if self.shades_each_sample { masks.map(|mask| mask & 1 << sample) } else { masks };
                if masks != [0; 4] {
                    let pixel = |number| Pixel {
                        helper: masks[number] == 0,
                        ..self.pixel(&shape, pixel_of(corner, number), covered[number], sample)
                    };
                    self.quads.push(Quad { pixels: from_fn(pixel), ..shape.quad.clone() });
                    self.waiting.push(Covered { shape: shape.clone(), corner, masks });
                }
            }
            if self.quads.len() >= BATCH {
                let is_alone = Rc::ptr_eq(&self.waiting[0].shape, &shape);
                known = self.shade()?.filter(|_| is_uniform && is_alone);
            }
        }
        Ok(())
    }

    fn is_uniform(&self, shape: &Shape) -> bool {
        let is_constant = |&control: &u32| {
            let corners = shape.quad.parameters.get(&(ps_input_cntl::SEMANTIC.get(control) as u8));
            let is_level = corners.is_none_or(|[first, second, third]| first == second && first == third);
            !ps_input_cntl::PT_SPRITE_TEX.is_set(control) && (is_level || ps_input_cntl::FLAT_SHADE.is_set(control))
        };
        self.samples.len() == 1
            && !ps_in_control_0::POSITION_ENA.is_set(self.registers.in_control_0)
            && !ps_in_control_1::FIXED_PT_POSITION_ENA.is_set(self.registers.in_control_1)
            && self.registers.inputs().iter().all(is_constant)
            && !self.shader.has_side_effects()
    }

    fn coverage(&self, shape: &Shape, pixel: [u32; 2]) -> u32 {
        let [start, end] = shape.scissor;
        if !(0..2).all(|axis| (start[axis]..end[axis]).contains(&pixel[axis])) {
            return 0;
        }
        let is_inside = |sample| shape.outline.bounds.iter().all(|bound| bound.includes(within(pixel, sample)));
        self.samples.iter().rev().fold(0, |mask, &sample| mask << 1 | u32::from(is_inside(sample))) & self.sample_mask
    }

    fn pixel(&self, shape: &Shape, pixel: [u32; 2], covered: u32, sample: usize) -> Pixel {
        let own = if self.shades_each_sample { self.samples[sample] } else { CENTRE };
        let is_whole = covered.count_ones() as usize == self.samples.len();
        let centroid = self.samples.get(covered.trailing_zeros() as usize).filter(|_| !is_whole).unwrap_or(&CENTRE);
        let points = [own, CENTRE, *centroid].map(|offset| within(pixel, offset));
        let weights = points.map(|point| shape.outline.weights.map(|weight| weight.at(point)));
        let w = weights.map(|weights| 1.0 / weights.iter().sum::<f64>());
        let barycentrics = from_fn(|kind| {
            [1, 2].map(|vertex| (weights[kind % 3][vertex] * if kind < 3 { w[kind] } else { shape.w[vertex] }) as f32)
        });
        let place = match self.registers.in_control_0 {
            control if ps_in_control_0::POSITION_SAMPLE.is_set(control) => 0,
            control if ps_in_control_0::POSITION_CENTROID.is_set(control) => 2,
            _ => 1,
        };
        let position =
            [points[place][0], points[place][1], shape.depth.at(points[place]), w[place]].map(|part| part as f32);
        Pixel { helper: false, position, barycentrics, sample: sample as u32, sample_mask: covered }
    }

    /// Runs the quads that wait. Gives their exports if those are all the same.
    fn shade(&mut self) -> Result<Option<Exports>> {
        let run = self.shader.run_quads(&mut self.bound.machine, &self.quads).map_err(Stage::Pixel.blame())?;
        self.quads.clear();
        let (mut first, mut all_agree) = (None, true);
        for (quad, results) in take(&mut self.waiting).iter().zip(run.invocations.chunks(4)) {
            for (number, result) in results.iter().enumerate().filter(|&(number, _)| quad.masks[number] != 0) {
                let exports = self.exports(result)?;
                all_agree = all_agree && *first.get_or_insert(exports) == exports;
                if let Some(exports) = &exports {
                    self.merge(&quad.shape, pixel_of(quad.corner, number), quad.masks[number], exports)?;
                }
            }
        }
        Ok(first.flatten().filter(|_| all_agree))
    }

    fn exports(&self, result: &Invocation) -> Result<Option<Exports>> {
        if result.killed {
            let may_kill = db::KILL_ENABLE.is_set(self.registers.db_shader_control);
            return if may_kill { Ok(None) } else { Err(Stop::Invalid("a pixel is killed without KILL_ENABLE")) };
        }
        let mut exports = Exports { colours: [defined(None); TARGETS], depth: defined(None) };
        for (&target, values) in &result.exports {
            let place = match target {
                Target::Colour(number) if u32::from(number) < exports_ps::EXPORT_COLORS.get(self.registers.exports) => {
                    exports.colours.get_mut(usize::from(number))
                }
                Target::Depth if exports_ps::EXPORT_Z.is_set(self.registers.exports) => Some(&mut exports.depth),
                _ => None,
            };
            if let Some(place) = place {
                *place = defined(Some(values));
            }
        }
        Ok(Some(exports))
    }

    fn merge(&mut self, shape: &Shape, pixel: [u32; 2], mut mask: u32, exports: &Exports) -> Result<()> {
        let (alpha, control) =
            (f32::from_bits(exports.colours[0][3] & self.alpha_precision), self.registers.db_shader_control);
        if mask == 0 || self.alpha_test.is_some_and(|(test, reference)| !test.passes(alpha, reference)) {
            return Ok(());
        }
        let exported = |enable: shaderkiln::r600::registers::Field, chan: usize| {
            enable.is_set(control).then_some(exports.depth[chan])
        };
        mask &= exported(db::MASK_EXPORT_ENABLE, 2).unwrap_or(u32::MAX);
        if self.alpha_gives_coverage {
            mask &= (1 << (alpha.clamp(0.0, 1.0) * self.samples.len() as f32).round() as u32) - 1;
        }
        if !self.tests_early {
            let given = [exported(db::Z_EXPORT_ENABLE, 0), exported(db::STENCIL_EXPORT_ENABLE, 1)];
            mask = self.depth.test(shape, pixel, mask, &self.samples, given)?;
        }
        self.colours.write([pixel[0], pixel[1], shape.layer], mask, &exports.colours)
    }
}
