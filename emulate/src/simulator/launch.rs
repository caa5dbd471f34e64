//! Fills the registers of each stage as the fixed hardware does, and routes its exports.

use std::array::from_fn;

use shaderkiln::internal::decode::Transfer;
use shaderkiln::internal::isa::{export_base, export_type, swizzle};
use shaderkiln::r600::registers::{
    NO_SEMANTIC, PixelRegisters, StageRegisters, VertexRegisters, baryc_cntl, baryc_sample_cntl, db_shader_control,
    ps_in_control_0, ps_in_control_1, ps_input_cntl, vs_out_cntl,
};
use shaderkiln::r600::{Chip, Generation, Rule};

use super::wave::{Feed, Lane, Mask, QUAD_LANES, Shared, Wave, lanes_of, swizzled};
use super::{Cause, Fault, FaultKind, Machine, Outcome, Pixel, Poison, Quad, Simulator, Target, Value, Vertex};
use crate::chip_math;

pub(super) const UNSUPPLIED: Value = Cause::Input.poison();
const MOST_THREADS: usize = 1024;

impl Simulator {
    /// Runs a vertex shader on `vertices`, as many to a wave as fit.
    pub fn run_vertices(&self, machine: &mut Machine, vertices: &[Vertex]) -> Result<Outcome, Fault> {
        let StageRegisters::Vertex(_) = self.registers.stage else { return Err(FaultKind::WrongStage.at(0)) };
        let waves = vertices.chunks(self.wave_size()).enumerate().map(|(id, vertices)| {
            let mut wave = Wave::new(&self.registers, Feed::Vertices(vertices), id, vertices.len());
            for (lane, vertex) in wave.lanes.iter_mut().zip(vertices) {
                lane.load(0, [Ok(vertex.index), UNSUPPLIED, UNSUPPLIED, Ok(vertex.instance)]);
            }
            wave
        });
        let mut shared = Shared::new(machine);
        self.run_each(&mut shared, waves).map(|()| shared.outcome)
    }

    /// Runs a pixel shader on `quads`, as many to a wave as fit.
    pub fn run_quads(&self, machine: &mut Machine, quads: &[Quad]) -> Result<Outcome, Fault> {
        let StageRegisters::Pixel(registers) = &self.registers.stage else { return Err(FaultKind::WrongStage.at(0)) };
        let waves = quads.chunks(self.wave_size() / QUAD_LANES).enumerate().map(|(id, quads)| {
            let mut wave = Wave::new(&self.registers, Feed::Quads(quads), id, QUAD_LANES * quads.len());
            for (number, lane) in wave.lanes.iter_mut().enumerate() {
                let quad = &quads[number / QUAD_LANES];
                let pixel = &quad.pixels[number % QUAD_LANES];
                load_pixel(lane, registers, self.registers.chip, quad, pixel);
                wave.valid &= !(Mask::from(pixel.helper) << number);
            }
            wave
        });
        let mut shared = Shared::new(machine);
        self.run_each(&mut shared, waves).map(|()| shared.outcome)
    }

    /// Runs a compute shader on a grid of workgroups, one after another.
    pub fn dispatch(&self, machine: &mut Machine, workgroups: [u32; 3]) -> Result<Outcome, Fault> {
        let StageRegisters::Compute(compute) = self.registers.stage else { return Err(FaultKind::WrongStage.at(0)) };
        let threads: Vec<_> = grid(compute.group_size).take(MOST_THREADS + 1).collect();
        if !(1..=MOST_THREADS).contains(&threads.len()) {
            return Err(FaultKind::Illegal(Rule::LdsSize).at(0));
        }
        let mut shared = Shared::new(machine);
        for workgroup in grid(workgroups) {
            shared.lds = vec![Cause::Memory.poison(); self.registers.lds_dwords() as usize];
            shared.in_flight.clear();
            let waves =
                threads.chunks(workgroup_wave_size(self.registers.chip) as usize).enumerate().map(|(id, threads)| {
                    let mut wave = Wave::new(&self.registers, Feed::Threads, id, threads.len());
                    for (lane, &thread) in wave.lanes.iter_mut().zip(threads) {
                        (0..)
                            .zip([thread, workgroup])
                            .for_each(|(gpr, [x, y, z])| lane.load(gpr, [Ok(x), Ok(y), Ok(z), UNSUPPLIED]));
                    }
                    wave
                });
            self.run_together(&mut shared, waves.collect())?;
        }
        Ok(shared.outcome)
    }

    /// Runs the waves of one group. Each runs as far ahead as it may, so that a missing barrier shows.
    pub(super) fn run_together(&self, shared: &mut Shared<'_>, mut waves: Vec<Wave<'_>>) -> Result<(), Fault> {
        while waves.iter().any(|wave| wave.address.is_some()) {
            waves.iter_mut().try_for_each(|wave| wave.run_to_barrier(self, shared))?;
        }
        Ok(())
    }

    pub(super) fn wave_size(&self) -> usize {
        self.registers.chip.wave_size() as usize
    }

    pub(super) fn run_each<'a>(
        &self,
        shared: &mut Shared<'_>,
        waves: impl Iterator<Item = Wave<'a>>,
    ) -> Result<(), Fault> {
        for mut wave in waves {
            wave.lanes.iter_mut().for_each(|lane| lane.prepare(&self.registers.stage));
            shared.in_flight.clear();
            while wave.address.is_some() {
                wave.run_to_barrier(self, shared)?;
            }
            for (number, mut lane) in wave.lanes.into_iter().enumerate() {
                lane.result.killed = wave.valid >> number & 1 == 0;
                if lane.result.killed {
                    lane.result.exports.clear();
                }
                shared.outcome.invocations.push(lane.result);
            }
        }
        Ok(())
    }
}

impl<'a> Shared<'a> {
    pub(super) fn new(machine: &'a mut Machine) -> Self {
        let (lds, ring, factors, returns, in_flight, outcome) = Default::default();
        Self { machine, lds, ring, factors, returns, in_flight, outcome, steps: 0 }
    }
}

/// Every point of a grid, with x varying fastest.
fn grid(size: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let [width, height, depth] = if size.contains(&0) { [0; 3] } else { size };
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// One channel of a pixel input at the three vertices. A flat input has the first vertex's value at all three.
fn corners(control: u32, quad: &Quad, chan: usize) -> [u32; 3] {
    let sprite = ps_input_cntl::PT_SPRITE_TEX.is_set(control).then(|| quad.parameters.get(&Quad::POINT_COORDINATE));
    let id = ps_input_cntl::SEMANTIC.get(control) as u8;
    let Some(vertices) = sprite.flatten().or_else(|| quad.parameters.get(&id)) else {
        let is_one = ps_input_cntl::DEFAULT_VAL.get(control) >> u32::from(chan < 3) & 1 == 1;
        return [f32::from(is_one).to_bits(); 3];
    };
    from_fn(|vertex| vertices[if ps_input_cntl::FLAT_SHADE.is_set(control) { 0 } else { vertex }][chan])
}

pub(super) fn interpolate(corners: [u32; 3], weights: [f32; 2]) -> u32 {
    chip_math::interpolate(corners.map(f32::from_bits), weights).to_bits()
}

fn load_pixel(lane: &mut Lane, registers: &PixelRegisters, chip: Chip, quad: &Quad, pixel: &Pixel) {
    let (generation, first, second) = (chip.generation(), registers.in_control_0, registers.in_control_1);
    if generation.is_evergreen_or_later() {
        let pairs = baryc_cntl::ALL.iter().zip(pixel.barycentrics);
        let enabled = pairs.filter(|((_, field), _)| field.on(generation).is_set(registers.baryc_cntl));
        for (place, weight) in enabled.flat_map(|(_, pair)| pair).enumerate() {
            lane.write(place as u32 / 4, place % 4, Ok(weight.to_bits()));
        }
    } else {
        let input = |control| {
            from_fn(|chan| interpolated_input(first, generation, control, corners(control, quad, chan), pixel))
        };
        if ps_in_control_0::PARAM_GEN.is_set(first) {
            let [s, t, _, _] = input(ps_input_cntl::PT_SPRITE_TEX.mask());
            lane.load(ps_in_control_0::PARAM_GEN_ADDR.on(generation).get(first), [s, t, UNSUPPLIED, UNSUPPLIED]);
        }
        // PT_SPRITE_TEX needs PNT_SPRITE_ENA, which GX2 leaves clear.
        let ignored = ps_input_cntl::PT_SPRITE_TEX.flag(chip == Chip::Latte);
        (0..).zip(registers.inputs()).for_each(|(gpr, &control)| lane.load(gpr, input(control & !ignored)));
    }
    if ps_in_control_0::POSITION_ENA.is_set(first) {
        let mut position = pixel.position.map(|part| Ok(part.to_bits()));
        position[2] = if registers.input_z == 0 { UNSUPPLIED } else { position[2] };
        lane.load(ps_in_control_0::POSITION_ADDR.get(first), position);
    }
    if ps_in_control_1::FRONT_FACE_ENA.is_set(second) {
        let face: f32 = if quad.back_facing { -1.0 } else { 1.0 };
        lane.load(
            ps_in_control_1::FRONT_FACE_ADDR.get(second),
            [Ok(face.to_bits()), UNSUPPLIED, Ok(pixel.sample_mask), UNSUPPLIED],
        );
    }
    if ps_in_control_1::FIXED_PT_POSITION_ENA.is_set(second) {
        lane.load(
            ps_in_control_1::FIXED_PT_POSITION_ADDR.get(second),
            [UNSUPPLIED, UNSUPPLIED, UNSUPPLIED, Ok(pixel.sample)],
        );
    }
}

/// What R600 and R700 put in an input's register.
fn interpolated_input(
    in_control_0: u32,
    generation: Generation,
    control: u32,
    corners: [u32; 3],
    pixel: &Pixel,
) -> Value {
    if ps_input_cntl::FLAT_SHADE.is_set(control) {
        return Ok(corners[0]);
    }
    let [sample, centre, centroid, linear @ ..] = pixel.barycentrics;
    let ([sample, centre, centroid], enable) = match ps_input_cntl::SEL_LINEAR.is_set(control) {
        true => (linear, ps_in_control_0::LINEAR_GRADIENT_ENA),
        false => ([sample, centre, centroid], ps_in_control_0::PERSP_GRADIENT_ENA),
    };
    let is_centroid = ps_input_cntl::SEL_CENTROID.is_set(control);
    let weights = match ps_in_control_0::BARYC_SAMPLE_CNTL.on(generation).get(in_control_0) {
        _ if ps_input_cntl::SEL_SAMPLE.is_set(control) => sample,
        // Mesa runs inputs at the centre so, which without multisampling is the same point.
        baryc_sample_cntl::CENTROIDS => centroid,
        baryc_sample_cntl::CENTRES | baryc_sample_cntl::BOTH if !is_centroid => centre,
        baryc_sample_cntl::BOTH => centroid,
        _ => return UNSUPPLIED,
    };
    if enable.is_set(in_control_0) { Ok(interpolate(corners, weights)) } else { UNSUPPLIED }
}

impl Wave<'_> {
    /// One channel of an interpolation parameter at the three vertices, and whether it is flat.
    pub(super) fn parameter(&self, lane: usize, parameter: u8, chan: usize) -> Result<([u32; 3], bool), Poison> {
        let (StageRegisters::Pixel(registers), Feed::Quads(quads)) = (&self.registers.stage, self.feed) else {
            return Cause::Input.poison();
        };
        let &control = Cause::Input.unless(registers.inputs().get(usize::from(parameter)))?;
        Ok((corners(control, &quads[lane / QUAD_LANES], chan), ps_input_cntl::FLAT_SHADE.is_set(control)))
    }

    /// The register that SQ_VTX_SEMANTIC gives a location.
    pub(super) fn attribute_gpr(&self, location: u8) -> Option<u32> {
        (1..)
            .zip(*self.registers.stage.semantics()?)
            .find(|&(_, id)| id == location && id != NO_SEMANTIC)
            .map(|(gpr, _)| gpr)
    }

    /// Stands in for a fetch shader.
    pub(super) fn load_attributes(&mut self) {
        let Feed::Vertices(vertices) = self.feed else { return };
        for lane in lanes_of(self.active) {
            for (&location, words) in &vertices[lane].attributes {
                if let Some(gpr) = self.attribute_gpr(location) {
                    self.lanes[lane].load(gpr, words.map(Ok));
                }
            }
        }
    }

    pub(super) fn export(&mut self, transfer: &Transfer, lanes: Mask, word: usize) {
        for step in 0..transfer.burst {
            let routed = match &self.registers.stage {
                StageRegisters::Vertex(registers) => route_vertex(registers, transfer.kind, transfer.base + step),
                StageRegisters::Pixel(registers) => route_pixel(registers, transfer.kind, transfer.base + step),
                _ => None,
            };
            let Some((target, enabled)) = routed else { continue };
            for lane in lanes_of(lanes) {
                let lane = &mut self.lanes[lane];
                let values = swizzled(lane.gpr(transfer.gpr + step), transfer.selects, 1f32.to_bits());
                let values = from_fn(|chan| if enabled[chan] { values[chan] } else { Cause::Masked.poison() });
                // Mesa exports the depth and the stencil reference one after the other, each with the rest masked.
                let mut values: [Value; 4] = values.map(|value| value.map_err(|poison| poison.read_at(word)));
                if let Some(earlier) = lane.result.exports.get(&target) {
                    let is_masked = |chan: usize| u32::from(transfer.selects[chan]) == swizzle::MASKED;
                    values = from_fn(|chan| if is_masked(chan) { earlier[chan] } else { values[chan] });
                }
                lane.result.exports.insert(target, values);
            }
        }
    }
}

/// Where an export goes, and which of its channels count.
fn route_vertex(registers: &VertexRegisters, kind: u32, base: u32) -> Option<(Target, [bool; 4])> {
    use vs_out_cntl::*;
    if kind == export_type::PARAMETER {
        let &id = registers.out_ids[..registers.parameters()].get(base as usize)?;
        return Some((Target::Parameter(id), [true; 4]));
    }
    let is_set = |field: shaderkiln::r600::registers::Field| field.is_set(registers.out_cntl);
    let misc = [USE_VTX_POINT_SIZE, USE_VTX_EDGE_FLAG, USE_VTX_RENDER_TARGET_INDX, USE_VTX_VIEWPORT_INDX].map(is_set);
    let vectors = [
        Some((Target::Position, [true; 4])),
        is_set(VS_OUT_MISC_VEC_ENA).then_some((Target::Misc, misc)),
        is_set(VS_OUT_CCDIST0_VEC_ENA).then_some((Target::Distances(0), [true; 4])),
        is_set(VS_OUT_CCDIST1_VEC_ENA).then_some((Target::Distances(1), [true; 4])),
    ];
    let vector = base.checked_sub(export_base::POSITION).filter(|_| kind == export_type::POSITION)?;
    vectors.into_iter().flatten().nth(vector as usize)
}

fn route_pixel(registers: &PixelRegisters, kind: u32, base: u32) -> Option<(Target, [bool; 4])> {
    use db_shader_control::{MASK_EXPORT_ENABLE, STENCIL_EXPORT_ENABLE, Z_EXPORT_ENABLE};
    if kind != export_type::PIXEL {
        return None;
    }
    if base == export_base::DEPTH {
        let enables = [Z_EXPORT_ENABLE, STENCIL_EXPORT_ENABLE, MASK_EXPORT_ENABLE];
        let [depth, stencil, mask] = enables.map(|field| field.is_set(registers.db_shader_control));
        return Some((Target::Depth, [depth, stencil, mask, false]));
    }
    let mask = registers.cb_shader_mask.checked_shr(4 * base)?;
    Some((Target::Colour(base as u8), from_fn(|chan| mask >> chan & 1 == 1)))
}

/// Caicos runs a workgroup in waves of 32, though its other stages have 64.
pub(super) fn workgroup_wave_size(chip: Chip) -> u32 {
    if chip == Chip::Caicos { 32 } else { chip.wave_size() }
}
