//! A pixel shader's registers: which inputs arrive in which GPRs, and the state that the driver programs for it.
//!
//! The GPRs are filled from R0 on, in this order, with no gaps. Each row is there only if the shader needs it.
//!
//! | GPRs | Hold |
//! | --- | --- |
//! | before Evergreen, one for each varying | the varying, interpolated |
//! | from Evergreen on, one for two pairs | barycentrics; the code interpolates the parameters with them |
//! | one | the position: x, y, z, and w before its reciprocal |
//! | one | x: the face; z: the coverage |
//! | one | w: the sample's number |
//! | one, under GX2 | x and y: the point coordinate |
//!
//! | State register | Says |
//! | --- | --- |
//! | SPI_PS_INPUT_CNTL | for each parameter, its semantic id and how it is interpolated |
//! | SPI_PS_IN_CONTROL_0 | how many parameters there are; where the position and a generated point coordinate go |
//! | SPI_PS_IN_CONTROL_1 | where the face and the sample's number go |
//! | SPI_BARYC_CNTL | from Evergreen on, which pairs of barycentrics arrive |
//! | SPI_INPUT_Z | that the position has its z |
//! | SQ_PGM_EXPORTS_PS, CB_SHADER_MASK | how many colours are exported, and whether the depth is |
//! | DB_SHADER_CONTROL | what the depth export has; whether pixels are killed; whether tests come before the shader |
//!
//! [`state`] works them all out. Every stage has SQ_PGM_RESOURCES too, with the counts of GPRs and stack entries that
//! the allocator and the emitter find, and [`Registers::new`](crate::r600::Registers::new)'s constant bits.

use spirv::BuiltIn::{self, FragCoord, FrontFacing, PointCoord, SampleId, SampleMask, SamplePosition};

use super::inputs::{Interpolation, PixelInputs, is_varying};
use crate::arena::List;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Modes, Op};
use crate::r600::isa::Field;
use crate::r600::mir::{EMPTY, Src, Vec4};
use crate::r600::registers::ps_input_cntl::{
    FLAT_SHADE, PT_SPRITE_TEX, SEL_CENTROID, SEL_LINEAR, SEL_SAMPLE, SEMANTIC,
};
use crate::r600::registers::{
    MAX_VARYINGS, PixelRegisters, baryc_cntl, baryc_sample_cntl, db_shader_control, exports_ps, input_z,
    ps_in_control_0, ps_in_control_1,
};
use crate::r600::select::{Builder, Context, at};
use crate::r600::stages::inputs::{Input, Key};
use crate::r600::{Abi, Chip, Generation, HAS_INTEROP, Target, Uniforms, Varying, VaryingNumber, numbers};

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

/// What the hardware is asked to supply.
#[derive(Default)]
pub(super) struct Arrivals {
    /// The SPI_PS_INPUT_CNTL words, and how many of them count.
    parameters: [u32; MAX_VARYINGS],
    count: u8,
    /// The pairs of barycentrics that the varyings need.
    pairs: u8,
    is_per_sample: bool,
    /// The GPR of each, if it arrives.
    position: Option<u8>,
    face: Option<u8>,
    sample: Option<u8>,
    point: Option<u8>,
}

/// What the shader exports.
#[derive(Default)]
pub(super) struct Exported {
    pub colours: u8,
    pub depth: bool,
    pub stencil: bool,
    pub sample_mask: bool,
}

pub(super) fn state(cx: &Context, arrivals: &Arrivals, exported: &Exported, kills: bool) -> Result<PixelRegisters> {
    let generation = cx.mir.generation();
    let gpr =
        |enable: Field, address: Field, gpr: Option<u8>| gpr.map_or(0, |gpr| enable.put(1) | address.put(gpr.into()));
    let (position, point) = (arrivals.position, arrivals.point);
    Ok(PixelRegisters {
        input_cntl: arrivals.parameters,
        in_control_0: ps_in_control_0::NUM_INTERP.put(arrivals.count.into())
            | gpr(ps_in_control_0::POSITION_ENA, ps_in_control_0::POSITION_ADDR, position)
            | ps_in_control_0::POSITION_SAMPLE.flag(position.is_some() && arrivals.is_per_sample)
            | gpr(ps_in_control_0::PARAM_GEN, ps_in_control_0::PARAM_GEN_ADDR.on(generation), point)
            | interpolator_enables(arrivals, generation),
        in_control_1: gpr(ps_in_control_1::FRONT_FACE_ENA, ps_in_control_1::FRONT_FACE_ADDR, arrivals.face)
            | gpr(ps_in_control_1::FIXED_PT_POSITION_ENA, ps_in_control_1::FIXED_PT_POSITION_ADDR, arrivals.sample),
        baryc_cntl: if generation.is_evergreen_or_later() { pair_enables(arrivals.pairs) } else { 0 },
        input_z: input_z::PROVIDE_Z_TO_SPI.flag(position.is_some()),
        exports: exports_ps::EXPORT_COLORS.put(exported.colours.into())
            | exports_ps::EXPORT_Z.flag(exported.depth || exported.stencil || exported.sample_mask),
        cb_shader_mask: !u32::MAX.unbounded_shl(4 * u32::from(exported.colours)),
        db_shader_control: db_shader_control::Z_EXPORT_ENABLE.flag(exported.depth)
            | db_shader_control::STENCIL_EXPORT_ENABLE.flag(exported.stencil)
            | db_shader_control::MASK_EXPORT_ENABLE.flag(exported.sample_mask)
            | db_shader_control::KILL_ENABLE.flag(kills)
            | order_of_tests(cx, kills || exported.sample_mask)?,
    })
}

/// SPI_BARYC_CNTL. One pair must be enabled: as in Mesa that dummy is the first, and whatever arrives takes its GPR.
fn pair_enables(pairs: u8) -> u32 {
    (0..).zip(PAIRS).fold(PAIRS[0].flag(pairs == 0), |word, (pair, enable)| word | enable.flag(pairs >> pair & 1 != 0))
}

/// The bits of SPI_PS_IN_CONTROL_0 that say which gradients and points in the pixel are worked out.
fn interpolator_enables(arrivals: &Arrivals, generation: Generation) -> u32 {
    let (mut pairs, is_evergreen) = (arrivals.pairs, generation.is_evergreen_or_later());
    // Before Evergreen the interpolators make the position and the point coordinate too.
    if !is_evergreen {
        pairs |= arrivals.position.map_or(0, |_| LINEAR_CENTRE_PAIR) | arrivals.point.map_or(0, |_| CENTRE_PAIR);
    }
    let points = match (pairs & !CENTROID_PAIRS, pairs & CENTROID_PAIRS) {
        (0, _) => baryc_sample_cntl::CENTROIDS,
        (_, 0) => baryc_sample_cntl::CENTRES,
        _ => baryc_sample_cntl::BOTH,
    };
    ps_in_control_0::PERSP_GRADIENT_ENA.flag(!is_evergreen || pairs & !LINEAR_PAIRS != 0 || pairs == 0)
        | ps_in_control_0::LINEAR_GRADIENT_ENA.flag(pairs & LINEAR_PAIRS != 0)
        | ps_in_control_0::BARYC_SAMPLE_CNTL.on(generation).put(points)
}

/// The bits of DB_SHADER_CONTROL that say when the depth and stencil tests are made.
fn order_of_tests(cx: &Context, changes_coverage: bool) -> Result<u32> {
    const LATE: u32 = 0;
    /// The Z_ORDER that tests early where the shader allows it, and otherwise late.
    const EARLY_THEN_LATE: u32 = 1;
    let (modes, generation, writes_memory) = (cx.ir.info().modes(), cx.mir.generation(), cx.effects.writes_memory);
    let promise = u32::from(modes.contains(Modes::DEPTH_LESS)) | u32::from(modes.contains(Modes::DEPTH_GREATER)) << 1;
    // DEPTH_BEFORE_SHADER forces early tests. Without it they are late if the shader can change the coverage.
    let is_early = modes.contains(Modes::EARLY_FRAGMENT_TESTS);
    if is_early && !generation.is_evergreen_or_later() && changes_coverage {
        let discard = cx.ir.body().find(|&value| matches!(cx.ir[value].op(), Op::Discard | Op::Demote));
        let refusal = Error::unsupported("EarlyFragmentTests with a discard or a sample mask before Evergreen");
        return Err(discard.map_or(refusal, |discard| at(refusal, discard)));
    }
    // Without early tests, a shader that writes memory must run for the pixels that fail too.
    Ok(db_shader_control::Z_ORDER.put(if writes_memory { LATE } else { EARLY_THEN_LATE })
        | db_shader_control::DEPTH_BEFORE_SHADER.on(generation).flag(is_early)
        | db_shader_control::EXEC_ON_HIER_FAIL.on(generation).flag(writes_memory && !is_early)
        | db_shader_control::EXEC_ON_NOOP.on(generation).flag(writes_memory && is_early)
        | db_shader_control::CONSERVATIVE_Z_EXPORT.on(generation).put(promise))
}

/// Whether a sample's position is read from the driver's values, as Mesa does. Before Evergreen it can also be the
/// fraction of the position, where those have no place or cannot be indexed.
pub(super) fn has_sample_table(cx: &Context) -> bool {
    cx.mir.generation().is_evergreen_or_later()
        || (cx.resources.has_driver_values() && cx.target.uniforms == Uniforms::Blocks)
}

/// GX2 leaves PNT_SPRITE_ENA clear, so there no varying can be replaced by the point coordinate.
fn is_generated(cx: &Context, key: Key) -> bool {
    let is_gx2 = cx.target.abi == Abi::Gx2 || cx.target.chip == Chip::Latte;
    key.is(PointCoord) && is_gx2 && !cx.mir.generation().is_evergreen_or_later()
}

/// The place in [`PAIRS`] of the barycentrics that a varying is interpolated with.
fn pair_of(how: Interpolation) -> u8 {
    let point = 1 + u8::from(how.contains(Interpolation::CENTROID)) - u8::from(how.contains(Interpolation::SAMPLE));
    3 * u8::from(how.contains(Interpolation::LINEAR)) + point
}

/// The driver's id for a location or the point coordinate, or else the `preset` one.
#[cold]
fn chosen_id(target: &Target, location: Option<u8>, preset: u8, earlier: &[Varying]) -> Result<u8> {
    let own = location.unwrap_or(Varying::POINT_COORD);
    let id = numbers::chosen(target.input_numbers, own).unwrap_or(preset);
    // The rasteriser fills the point coordinate whatever its id is.
    let clashes = location.is_some() && earlier.iter().any(|other| other.semantic == id && other.location != own);
    match id {
        VaryingNumber::NONE => Err(numbers::at_location(numbers::UNNUMBERED_INPUT, own)),
        _ if clashes => Err(numbers::at_location(numbers::CLASH, own)),
        _ => Ok(id),
    }
}

impl Arrivals {
    /// Takes the GPRs, and leaves each input with what it is worked out from. Tells `varyings` of those that are read.
    pub(super) fn lay_out(
        &mut self,
        cx: &mut Context,
        inputs: &mut PixelInputs,
        varyings: &mut List<Varying>,
    ) -> Result<()> {
        let read =
            inputs.all.list.iter().filter(|input| is_varying(input.key)).map(|input| Interpolation::of(input.key));
        self.pairs = read.filter(|&how| how != Interpolation::FLAT).fold(0, |pairs, how| pairs | 1 << pair_of(how));
        self.is_per_sample = inputs.is_per_sample;
        let is_evergreen = cx.mir.generation().is_evergreen_or_later();
        let barycentrics = if is_evergreen { self.add_barycentrics(&mut cx.mir) } else { [EMPTY; 6] };
        for input in inputs.all.list.iter_mut() {
            if is_varying(input.key) && !is_generated(cx, input.key) {
                self.add_varying(cx, input, &barycentrics, varyings).map_err(|error| at(error, input.variable))?;
            }
        }
        if is_evergreen && self.count == 0 {
            self.add_parameter(0)?;
        }
        if inputs.all.list.iter().all(|input| input.key.location().is_some()) {
            Ok(())
        } else {
            self.add_built_ins(cx, inputs)
        }
    }

    /// Adds an SPI_PS_INPUT_CNTL word, and gives its place.
    fn add_parameter(&mut self, control: u32) -> Result<u8> {
        *self.parameters.get_mut(usize::from(self.count)).ok_or(Error::limit(MAX_VARYINGS as u32, "pixel inputs"))? =
            control;
        self.count += 1;
        Ok(self.count - 1)
    }

    /// The enabled pairs arrive two to a GPR.
    fn add_barycentrics(&self, mir: &mut Builder) -> [Vec4; 6] {
        let (mut barycentrics, mut gpr) = ([EMPTY; 6], EMPTY);
        let enabled = barycentrics.iter_mut().enumerate().filter(|(pair, _)| self.pairs >> pair & 1 != 0);
        for (place, (_, pair)) in (0..).zip(enabled) {
            if place % 2 == 0 {
                gpr = mir.add_input_register(if place + 1 < self.pairs.count_ones() { 0b1111 } else { 0b0011 });
            }
            let [x, y, z, w] = gpr;
            *pair = if place % 2 == 0 { [x, y, Src::NONE, Src::NONE] } else { [z, w, Src::NONE, Src::NONE] };
        }
        barycentrics
    }

    fn add_varying(
        &mut self,
        cx: &mut Context,
        input: &mut Input,
        pairs: &[Vec4; 6],
        varyings: &mut List<Varying>,
    ) -> Result<()> {
        let (location, how) = (input.key.location(), Interpolation::of(input.key));
        let mut semantic =
            location.map_or(POINT_COORDINATE_ID, |location| cx.target.abi.conventions().semantic(location));
        if HAS_INTEROP && !cx.target.input_numbers.is_empty() {
            semantic = chosen_id(cx.target, location, semantic, varyings)?;
        }
        let control = SEMANTIC.put(semantic.into())
            | FLAT_SHADE.flag(how == Interpolation::FLAT)
            | PT_SPRITE_TEX.flag(location.is_none());
        if cx.mir.generation().is_evergreen_or_later() {
            // The code interpolates, so one parameter serves every point in the pixel.
            let known = (0..self.count).zip(self.parameters).find(|&(_, other)| other == control);
            input.parameter = known.map_or_else(|| self.add_parameter(control), |(place, _)| Ok(place))?;
            input.components = pairs[Bounded(pair_of(how))];
        } else {
            let point = SEL_CENTROID.flag(how.contains(Interpolation::CENTROID))
                | SEL_SAMPLE.flag(how.contains(Interpolation::SAMPLE))
                | SEL_LINEAR.flag(how.contains(Interpolation::LINEAR));
            input.parameter = self.add_parameter(control | point)?;
            (input.components, input.is_ready) = (cx.mir.add_input_register(input.used), true);
        }
        let (components, slot, is_integer) = (input.used, input.parameter, input.key.is_integer);
        location.map_or(Ok(()), |location| varyings.push(Varying { location, components, slot, semantic, is_integer }))
    }

    /// A GPR with the `channels` of a built-in, if there are any. Before Evergreen it counts as a flat parameter too,
    /// with `control` besides.
    fn add_built_in(&mut self, mir: &mut Builder, channels: u8, control: u32) -> Result<(Option<u8>, Vec4)> {
        if channels == 0 {
            return Ok((None, EMPTY));
        } else if !mir.generation().is_evergreen_or_later() {
            self.add_parameter(control | FLAT_SHADE.mask())?;
        }
        Ok((Some(mir.next_input_register()), mir.add_input_register(channels)))
    }

    fn add_built_ins(&mut self, cx: &mut Context, inputs: &mut PixelInputs) -> Result<()> {
        let used = |built_in| inputs.all.used_of(&[built_in]);
        let (coverage, has_table) = (used(SampleMask), used(SamplePosition) != 0 && has_sample_table(cx));
        if coverage != 0 && cx.ir.info().modes().contains(Modes::POST_DEPTH_COVERAGE) {
            return Err(Error::unsupported("PostDepthCoverage on the R600 family"));
        }
        let needs_sample = used(SampleId) != 0 || has_table || (self.is_per_sample && coverage != 0);
        let has_point = inputs.all.list.iter().any(|input| is_generated(cx, input.key));
        let (mir, mut point, position, face, sample);
        (mir, point) = (&mut cx.mir, EMPTY);
        let of_position = used(FragCoord) | if has_table { 0 } else { used(SamplePosition) };
        (self.position, position) = self.add_built_in(mir, of_position, SEL_LINEAR.mask())?;
        (self.face, face) = self.add_built_in(mir, used(FrontFacing) | coverage << 2, 0)?;
        // Cemu declares a variable for each input's id, so this one must not have the face's.
        let own_id = SEMANTIC.flag(mir.is_emulated());
        (self.sample, sample) = self.add_built_in(mir, u8::from(needs_sample) << 3, own_id)?;
        if has_point {
            // NUM_INTERP does not count it.
            (self.point, point) = (Some(mir.next_input_register()), mir.add_input_register(used(PointCoord)));
        }
        // What needs the sample's number has it in w.
        for input in inputs.all.list.iter_mut().filter(|input| input.key.location().is_none()) {
            input.components = match input.key.built_in() {
                Some(SamplePosition) if has_table => sample,
                Some(FragCoord | SamplePosition) => position,
                Some(FrontFacing) => face,
                Some(SampleMask) => [face[2], Src::NONE, Src::NONE, sample[3]],
                Some(SampleId) => [sample[3]; 4],
                Some(PointCoord) if !has_point => continue,
                Some(PointCoord) => {
                    input.is_ready = true;
                    point
                }
                Some(BuiltIn::HelperInvocation | BuiltIn::ViewIndex) => EMPTY,
                // There is one device, and it shades each pixel.
                Some(BuiltIn::DeviceIndex | BuiltIn::ShadingRateKHR) => [Src::ZERO; 4],
                _ => return Err(input.unsupported()),
            };
        }
        Ok(())
    }
}
