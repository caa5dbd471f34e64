//! The registers that a pixel shader's inputs arrive in, and the state that puts them there.
//!
//! First come the varyings, or from Evergreen on their barycentrics. Then, as far as they are used, a register each
//! for the position, for the face with the coverage, for the sample's number, and for a generated point coordinate.

use spirv::BuiltIn::{self, FragCoord, FrontFacing, PointCoord, SampleId, SampleMask, SamplePosition};

use super::inputs::{Input, Key, Point};
use super::{Lanes, Selector, unsupported_built_in};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::Modes;
use crate::r600::backend::source::Src;
use crate::r600::isa::Field;
use crate::r600::registers::ps_input_cntl::{
    FLAT_SHADE, PT_SPRITE_TEX, SEL_CENTROID, SEL_LINEAR, SEL_SAMPLE, SEMANTIC,
};
use crate::r600::registers::{
    MAX_VARYINGS, PixelRegisters, StageRegisters, baryc_cntl, baryc_sample_cntl, input_z, ps_in_control_0,
    ps_in_control_1,
};
use crate::r600::{Abi, Chip, Uniforms, Varying};

/// The enable of each pair of barycentrics. A set of pairs has a bit for each, in this order.
const PAIRS: [Field; 6] = {
    use baryc_cntl::*;
    [PERSP_SAMPLE_ENA, PERSP_CENTER_ENA, PERSP_CENTROID_ENA, LINEAR_SAMPLE_ENA, LINEAR_CENTER_ENA, LINEAR_CENTROID_ENA]
};
const LINEAR_PAIRS: u8 = 0b111_000;
const LINEAR_CENTRE_PAIR: u8 = 0b010_000;
const CENTRE_PAIR: u8 = 0b000_010;
const CENTROID_PAIRS: u8 = 0b100_100;
/// Mesa's id for the point coordinate, which is no location's under either ABI.
const POINT_COORDINATE_ID: u8 = 26;

impl Selector<'_, '_> {
    pub(super) fn set_up_pixel_inputs(&mut self) -> Result<()> {
        self.interface.per_sample_shading = self.target.key.sample_shading || self.ir.shades_each_sample();
        let interpolated = self.inputs.iter().filter(|input| input.key.is_varying() && !input.key.is_flat);
        let mut pairs = interpolated.fold(0u8, |pairs, input| pairs | 1 << (input.key.pair() & 7));
        let (mut pixel, is_evergreen) = (PixelRegisters::default(), self.generation.is_evergreen_or_later());
        self.set_up_varyings(pairs, &mut pixel)?;
        if self.inputs.iter().any(|input| input.key.is_built_in) {
            self.set_up_built_ins(&mut pixel)?;
            // Before Evergreen the interpolators make the position and the point coordinate too.
            let has = |field: Field| u8::from(!is_evergreen && field.is_set(pixel.in_control_0));
            pairs |= (has(ps_in_control_0::POSITION_ENA) * LINEAR_CENTRE_PAIR)
                | (has(ps_in_control_0::PARAM_GEN) * CENTRE_PAIR);
        }
        let points = match (pairs & !CENTROID_PAIRS, pairs & CENTROID_PAIRS) {
            (0, _) => baryc_sample_cntl::CENTROIDS,
            (_, 0) => baryc_sample_cntl::CENTRES,
            _ => baryc_sample_cntl::BOTH,
        };
        let has_perspective = !is_evergreen || pairs & !LINEAR_PAIRS != 0 || pairs == 0;
        pixel.in_control_0 |= ps_in_control_0::PERSP_GRADIENT_ENA.flag(has_perspective)
            | ps_in_control_0::LINEAR_GRADIENT_ENA.flag(pairs & LINEAR_PAIRS != 0)
            | ps_in_control_0::BARYC_SAMPLE_CNTL.on(self.generation).put(points);
        self.interface.registers.stage = StageRegisters::Pixel(pixel);
        Ok(())
    }

    /// GX2 leaves PNT_SPRITE_ENA clear, so there no varying can be replaced by the point coordinate.
    fn is_generated(&self, key: Key) -> bool {
        let is_gx2 = self.target.abi == Abi::Gx2 || self.target.chip == Chip::Latte;
        key.is(PointCoord) && is_gx2 && !self.generation.is_evergreen_or_later()
    }

    /// Whether a sample's position is read from the driver's values, as Mesa does. Before Evergreen it can also be the
    /// fraction of the position, where those have no place or cannot be indexed.
    pub(super) fn has_sample_table(&self) -> bool {
        self.generation.is_evergreen_or_later()
            || (self.has_driver_values() && self.target.uniforms == Uniforms::Blocks)
    }

    /// Before Evergreen varyings arrive interpolated, one to a register. From it on only the barycentrics do.
    fn set_up_varyings(&mut self, pairs: u8, pixel: &mut PixelRegisters) -> Result<()> {
        let is_evergreen = self.generation.is_evergreen_or_later();
        let barycentrics = if is_evergreen { self.set_up_pairs(pairs, pixel) } else { Default::default() };
        for at in 0..self.inputs.len() {
            let Input { key, used, .. } = self.inputs[at];
            if !key.is_varying() || self.is_generated(key) {
                continue;
            }
            let semantic = match key.is_built_in {
                true => POINT_COORDINATE_ID,
                false => self.target.abi.conventions().semantic(key.number as u8),
            };
            let control =
                SEMANTIC.put(semantic.into()) | FLAT_SHADE.flag(key.is_flat) | PT_SPRITE_TEX.flag(key.is_built_in);
            let (parameter, lanes) = if is_evergreen {
                // The code interpolates, so one parameter serves every point in the pixel.
                let known = pixel.inputs().iter().position(|&other| other == control);
                (
                    known.map_or_else(|| add_parameter(pixel, control), |place| Ok(place as u8))?,
                    barycentrics[Bounded(key.pair())],
                )
            } else {
                let point =
                    SEL_CENTROID.flag(key.point == Point::Centroid) | SEL_SAMPLE.flag(key.point == Point::Sample);
                (add_parameter(pixel, control | point | SEL_LINEAR.flag(key.is_linear))?, self.arriving(used))
            };
            self.inputs[at] = Input { key, used, parameter, lanes, is_ready: !is_evergreen };
            if !key.is_built_in {
                self.interface.inputs.push(Varying {
                    location: key.number as u8,
                    components: used,
                    slot: parameter,
                    semantic,
                    is_integer: key.is_integer,
                })?;
            }
        }
        if is_evergreen && pixel.inputs().is_empty() {
            add_parameter(pixel, 0)?;
        }
        Ok(())
    }

    /// The enabled pairs arrive two to a register. One must be enabled: as in Mesa that dummy is the first, and
    /// whatever arrives next takes its register.
    fn set_up_pairs(&mut self, pairs: u8, pixel: &mut PixelRegisters) -> [Lanes; 6] {
        let (mut barycentrics, mut register) = ([[Src::NONE; 4]; 6], [Src::NONE; 4]);
        pixel.baryc_cntl = PAIRS[0].flag(pairs == 0);
        let enabled = barycentrics.iter_mut().zip(PAIRS).enumerate().filter(|(pair, _)| pairs >> pair & 1 != 0);
        for (place, (_, (lanes, field))) in (0..).zip(enabled) {
            pixel.baryc_cntl |= field.put(1);
            if place % 2 == 0 {
                register = self.arriving(if place + 1 < pairs.count_ones() { 0b1111 } else { 0b0011 });
            }
            let [x, y, z, w] = register;
            *lanes = if place % 2 == 0 { [x, y, Src::NONE, Src::NONE] } else { [z, w, Src::NONE, Src::NONE] };
        }
        barycentrics
    }

    /// Leaves each built-in with what it is worked out from. The sample's number is in w.
    fn set_up_built_ins(&mut self, pixel: &mut PixelRegisters) -> Result<()> {
        let (is_per_sample, coverage) = (self.interface.per_sample_shading, self.used_of(&[SampleMask]));
        if coverage != 0 && self.ir.info().modes().contains(Modes::POST_DEPTH_COVERAGE) {
            return Err(Error::unsupported("PostDepthCoverage on the R600 family"));
        }
        let sample_position = self.used_of(&[SamplePosition]);
        let has_table = sample_position != 0 && self.has_sample_table();
        let [mut position, mut face, mut sample, mut point] = [[Src::NONE; 4]; 4];
        let channels = self.used_of(&[FragCoord]) | if has_table { 0 } else { sample_position };
        if channels != 0 {
            let address = self.next_built_in(pixel, SEL_LINEAR.mask())?;
            pixel.in_control_0 |= ps_in_control_0::POSITION_ENA.mask()
                | ps_in_control_0::POSITION_ADDR.put(address)
                | ps_in_control_0::POSITION_SAMPLE.flag(is_per_sample);
            pixel.input_z = input_z::PROVIDE_Z_TO_SPI.mask();
            position = self.arriving(channels);
        }
        let channels = self.used_of(&[FrontFacing]) | coverage << 2;
        if channels != 0 {
            let address = self.next_built_in(pixel, 0)?;
            pixel.in_control_1 |=
                ps_in_control_1::FRONT_FACE_ENA.mask() | ps_in_control_1::FRONT_FACE_ADDR.put(address);
            face = self.arriving(channels);
        }
        if self.used_of(&[SampleId]) != 0 || has_table || (is_per_sample && coverage != 0) {
            // Cemu declares a variable for each input's id, so this one must not have the face's.
            let address = self.next_built_in(pixel, SEMANTIC.flag(self.is_emulated()))?;
            pixel.in_control_1 |=
                ps_in_control_1::FIXED_PT_POSITION_ENA.mask() | ps_in_control_1::FIXED_PT_POSITION_ADDR.put(address);
            sample = self.arriving(0b1000);
        }
        if self.inputs.iter().any(|input| self.is_generated(input.key)) {
            // NUM_INTERP does not count it.
            let address = ps_in_control_0::PARAM_GEN_ADDR.on(self.generation).put(self.graph.input_registers.into());
            pixel.in_control_0 |= ps_in_control_0::PARAM_GEN.put(1) | address;
            point = self.arriving(self.used_of(&[PointCoord]));
        }
        for input in self.inputs.iter_mut().filter(|input| input.key.is_built_in) {
            input.lanes = match BuiltIn::from_u32(input.key.number) {
                Some(SamplePosition) if has_table => sample,
                Some(FragCoord | SamplePosition) => position,
                Some(FrontFacing) => face,
                Some(SampleMask) => [face[2], Src::NONE, Src::NONE, sample[3]],
                Some(SampleId) => [sample[3]; 4],
                Some(PointCoord) if !ps_in_control_0::PARAM_GEN.is_set(pixel.in_control_0) => continue,
                Some(PointCoord) => {
                    input.is_ready = true;
                    point
                }
                Some(BuiltIn::HelperInvocation) => [Src::NONE; 4],
                _ => return Err(unsupported_built_in(input.key.number)),
            };
        }
        Ok(())
    }

    /// The address of the next register. Before Evergreen it counts as a flat input, with `control` besides.
    fn next_built_in(&self, pixel: &mut PixelRegisters, control: u32) -> Result<u32> {
        if !self.generation.is_evergreen_or_later() {
            add_parameter(pixel, control | FLAT_SHADE.mask())?;
        }
        Ok(self.graph.input_registers.into())
    }
}

/// Adds an SPI_PS_INPUT_CNTL word, and gives its place.
fn add_parameter(pixel: &mut PixelRegisters, control: u32) -> Result<u8> {
    let place = pixel.inputs().len();
    *pixel.input_cntl.get_mut(place).ok_or(Error::limit(MAX_VARYINGS as u32, "pixel inputs"))? = control;
    pixel.in_control_0 += ps_in_control_0::NUM_INTERP.put(1);
    Ok(place as u8)
}
