//! From a shaded primitive to shapes in the window: culling, clipping, the viewport and the polygon's mode.

use std::array::from_fn;
use std::collections::BTreeMap;

use shaderkiln::r600::registers::vs_out_cntl;

use super::draw::Shaded;
use super::registers::*;
use super::shapes::{Outline, Plane, Position};
use super::{Context, Result, Stop, defined};
use crate::simulator::{Invocation, Quad, Target};

const VIEWPORTS: u32 = 16;
/// A line is cut where it is this many viewports away, which also keeps it in front of the eye.
const FAR_OUTSIDE: f64 = 1024.0;
/// Sizes are halves of the whole, with four bits of fraction.
const SIZE_UNIT: f64 = 1.0 / 16.0;

/// What the rasteriser draws.
pub(super) struct Shape {
    pub(super) outline: Outline,
    /// The w of each vertex.
    pub(super) w: [f64; 3],
    pub(super) depth: Plane,
    pub(super) depth_range: [f32; 2],
    /// The first x and y, and those after the last.
    pub(super) scissor: [[u32; 2]; 2],
    pub(super) layer: u32,
    /// The parameters and the facing.
    pub(super) quad: Quad,
}

/// A vertex as the clipper sees it.
struct Corner<'v> {
    shaded: &'v Invocation,
    /// In clip space.
    position: [f64; 4],
    /// From each plane that clips.
    distances: Vec<f64>,
    /// A bit for each distance that culls, and is negative.
    outside: u32,
    misc: [u32; 4],
}

fn floats(bits: [u32; 4]) -> [f64; 4] {
    bits.map(|bits| f32::from_bits(bits).into())
}

/// What is left of a line from 0 to 1, given the distances of its ends from each plane.
fn clip_line(distances: impl Iterator<Item = [f64; 2]>) -> Option<[f64; 2]> {
    let [mut start, mut end] = [0.0, 1.0f64];
    for [from, to] in distances {
        match (from >= 0.0, to >= 0.0) {
            (true, true) => {}
            (true, false) => end = end.min(from / (from - to)),
            (false, true) => start = f64::max(start, from / (from - to)),
            (false, false) => return None,
        }
    }
    (start < end).then_some([start, end])
}

impl Context<'_> {
    pub(super) fn set_up(&self, primitive: &Shaded<'_>) -> Result<Vec<Shape>> {
        let (file, count) = (&self.registers, primitive.vertices.len());
        // Turning a primitive keeps its winding, and puts the provoking vertex first.
        let provoking = if file.is(PROVOKING_VTX_LAST) { count - 1 } else { 0 };
        let corners: [_; 3] = from_fn(|at| self.corner(primitive.vertices[(provoking + at) % count]));
        if corners.iter().any(|corner| !corner.shaded.exports.contains_key(&Target::Position)) {
            return Err(Stop::Invalid("a vertex has no position"));
        } else if corners.iter().fold(u32::MAX, |all, corner| all & corner.outside) != 0 {
            return Ok(Vec::new());
        }
        let is_given = vs_out_cntl::USE_VTX_VIEWPORT_INDX.is_set(file.get(PA_CL_VS_OUT_CNTL));
        let viewport = if is_given { corners[0].misc[3] % VIEWPORTS } else { 0 };
        let positions = corners.each_ref().map(|corner| self.in_viewport(corner.position, viewport));
        let setup = Setup { context: self, corners, positions, viewport };
        match count {
            1 => Ok(setup.sprite().into_iter().collect()),
            2 => Ok(setup.line([0, 1])?.into_iter().collect()),
            _ if primitive.is_rectangle => {
                Ok(Vec::from_iter(Outline::rectangle(positions).map(|outline| setup.shape(outline))))
            }
            _ => setup.triangle(from_fn(|at| primitive.edges >> ((provoking + at) % 3) & 1 == 1)),
        }
    }

    fn corner<'v>(&self, shaded: &'v Invocation) -> Corner<'v> {
        let (file, export) = (&self.registers, |target| defined(shaded.exports.get(&target)));
        let [x, y, z, w] = floats(export(Target::Position));
        let w = if file.is(VTX_W0_FMT) { w } else { 1.0 / w };
        let undivided = |part: f64, is_divided| if file.is(is_divided) { part * w } else { part };
        let position @ [_, _, z, _] = [undivided(x, VTX_XY_FMT), undivided(y, VTX_XY_FMT), undivided(z, VTX_Z_FMT), w];
        let given = [0, 1].map(|half| floats(export(Target::Distances(half))));
        let chosen = |mask: u32| (0..8).filter(move |plane| mask >> plane & 1 == 1);
        let [clips, culls] = [vs_out_cntl::CLIP_DIST_ENA, vs_out_cntl::CULL_DIST_ENA]
            .map(|field| field.get(file.get(PA_CL_VS_OUT_CNTL)));
        let mut distances = Vec::new();
        if !file.is(CLIP_DISABLE) {
            distances.extend((!file.is(ZCLIP_NEAR_DISABLE)).then_some(if file.is(DX_CLIP_SPACE_DEF) {
                z
            } else {
                z + w
            }));
            distances.extend((!file.is(ZCLIP_FAR_DISABLE)).then_some(w - z));
            distances.extend(chosen(clips).map(|plane| given.as_flattened()[plane]));
            distances.extend(chosen(file.get(UCP_ENA)).map(|plane| {
                let factor = |part: usize| f64::from(file.float(PA_CL_UCP0_X.after((4 * plane + part) as u32)));
                (0..4).map(|part| factor(part) * position[part]).sum::<f64>()
            }));
        }
        let outside = chosen(culls).map(|plane| u32::from(given.as_flattened()[plane] < 0.0) << plane).sum();
        Corner { shaded, position, distances, outside, misc: export(Target::Misc) }
    }

    fn in_viewport(&self, position: [f64; 4], viewport: u32) -> Position {
        let given = |number: usize, otherwise: f64| match self.registers.get(VPORT_ENA) >> number & 1 {
            1 => self.registers.float(PA_CL_VPORT_XSCALE_0.after(6 * viewport + number as u32)).into(),
            _ => otherwise,
        };
        let w = position[3];
        from_fn(|axis| if axis == 3 { w } else { position[axis] * given(2 * axis, 1.0) + w * given(2 * axis + 1, 0.0) })
    }

    fn scissor(&self, viewport: u32) -> [[u32; 2]; 2] {
        let own = self.registers.is(VPORT_SCISSOR_ENABLE).then_some(PA_SC_VPORT_SCISSOR_0_TL.after(2 * viewport));
        let all = [PA_SC_SCREEN_SCISSOR_TL, PA_SC_WINDOW_SCISSOR_TL, PA_SC_GENERIC_SCISSOR_TL].into_iter().chain(own);
        let part = |register: Field, axis: usize| self.registers.get(register) >> (16 * axis) & 0x7FFF;
        all.fold([[0; 2], [u32::MAX; 2]], |[start, end], first| {
            [
                from_fn(|axis| start[axis].max(part(first, axis))),
                from_fn(|axis| end[axis].min(part(first.after(1), axis))),
            ]
        })
    }
}

/// A primitive's vertices, with the provoking one first. A point or a line repeats its own.
struct Setup<'s> {
    context: &'s Context<'s>,
    corners: [Corner<'s>; 3],
    positions: [Position; 3],
    viewport: u32,
}

impl Setup<'_> {
    fn uses(&self, flag: shaderkiln::r600::registers::Field) -> bool {
        flag.is_set(self.context.registers.get(PA_CL_VS_OUT_CNTL))
    }

    fn shape(&self, outline: Outline) -> Shape {
        let mut parameters = BTreeMap::new();
        for target in self.corners[0].shaded.exports.keys() {
            if let &Target::Parameter(id) = target {
                parameters.insert(id, self.corners.each_ref().map(|corner| defined(corner.shaded.exports.get(target))));
            }
        }
        Shape {
            w: self.positions.map(|position| position[3]),
            depth: Plane::sum(outline.weights, self.positions.map(|position| position[2])),
            depth_range: [0, 1]
                .map(|end| self.context.registers.float(PA_SC_VPORT_ZMIN_0.after(2 * self.viewport + end))),
            scissor: self.context.scissor(self.viewport),
            layer: if self.uses(vs_out_cntl::USE_VTX_RENDER_TARGET_INDX) { self.corners[0].misc[2] } else { 0 },
            quad: Quad { parameters, ..Quad::default() },
            outline,
        }
    }

    /// A point is drawn whole if its centre is inside every plane.
    fn point(&self, vertex: usize) -> Option<Shape> {
        let (file, corner, position) = (&self.context.registers, &self.corners[vertex], self.positions[vertex]);
        let size = |field| f64::from(file.get(field)) * SIZE_UNIT;
        let half_size = if self.uses(vs_out_cntl::USE_VTX_POINT_SIZE) {
            [(floats(corner.misc)[0] / 2.0).max(size(POINT_MIN_SIZE)).min(size(POINT_MAX_SIZE)); 2]
        } else {
            [size(POINT_WIDTH), size(POINT_HEIGHT)]
        };
        let is_inside = position[3] > 0.0 && corner.distances.iter().all(|&distance| distance >= 0.0);
        let mut shape = is_inside.then(|| self.shape(Outline::point(position, half_size)))?;
        (shape.w, shape.depth) = ([position[3]; 3], Plane([0.0, 0.0, position[2] / position[3]]));
        Some(shape)
    }

    /// A point that is a primitive of its own.
    fn sprite(&self) -> Option<Shape> {
        let (file, mut shape) = (&self.context.registers, self.point(0)?);
        if file.is(PNT_SPRITE_ENA) {
            let coordinate = |[s, down]: [f32; 2]| {
                let choices = [0.0, 1.0, s, if file.is(PNT_SPRITE_TOP_1) { 1.0 - down } else { down }];
                from_fn(|chan| choices[file.get(PNT_SPRITE_OVRD) as usize >> (3 * chan) & 3].to_bits())
            };
            shape.quad.parameters.insert(Quad::POINT_COORDINATE, [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(coordinate));
        }
        Some(shape)
    }

    /// A point at a corner of a triangle, whose flat inputs are still those of the provoking vertex.
    fn corner_point(&self, vertex: usize) -> Option<Shape> {
        let mut shape = self.point(vertex)?;
        shape.outline.weights = from_fn(|at| Plane([0.0, 0.0, f64::from(at == vertex) / shape.w[vertex]]));
        Some(shape)
    }

    fn line(&self, ends: [usize; 2]) -> Result<Option<Shape>> {
        let (file, corners @ [from, to]) = (&self.context.registers, ends.map(|end| &self.corners[end]));
        if file.is(LINE_STIPPLE_ENABLE) {
            return Err(Stop::Unmodelled("a stippled line".into()));
        }
        let outside = [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)]
            .map(|(axis, sign)| corners.map(|corner| FAR_OUTSIDE * corner.position[3] + sign * corner.position[axis]));
        let distances = from.distances.iter().zip(&to.distances).map(|(&from, &to)| [from, to]);
        let Some(kept) = clip_line(distances.chain(outside)) else { return Ok(None) };
        let blends = kept.map(|place| {
            let mut blend = [0.0; 3];
            (blend[ends[0]], blend[ends[1]]) = (1.0 - place, place);
            blend
        });
        let outline = Outline::line(self.positions, blends, f64::from(file.get(LINE_WIDTH)) * SIZE_UNIT);
        Ok(outline.map(|outline| self.shape(outline)))
    }

    /// `edges` says which are not diagonals.
    fn triangle(&self, edges: [bool; 3]) -> Result<Vec<Shape>> {
        let file = &self.context.registers;
        let Some((mut outline, is_clockwise)) = Outline::triangle(self.positions) else { return Ok(Vec::new()) };
        let is_back = is_clockwise != file.is(FRONT_IS_CLOCKWISE);
        let of_side = |front, back| file.get(if is_back { back } else { front });
        if of_side(CULL_FRONT, CULL_BACK) == 1 {
            return Ok(Vec::new());
        }
        for plane in 0..self.corners[0].distances.len() {
            let distances = self.corners.each_ref().map(|corner| corner.distances[plane]);
            if !distances.iter().all(|&distance| distance >= 0.0) {
                outline.bounds.push(Plane::sum(outline.weights, distances));
            }
        }
        let filled = self.shape(outline);
        let is_offset = of_side(POLY_OFFSET_FRONT_ENABLE, POLY_OFFSET_BACK_ENABLE) == 1;
        let offset = if is_offset { self.depth_offset(filled.depth, is_back) } else { 0.0 };
        let is_flagged = |at: usize| !self.uses(vs_out_cntl::USE_VTX_EDGE_FLAG) || self.corners[at].misc[1] & 1 == 1;
        let drawn = (0..3).filter(|&at| edges[at] && is_flagged(at));
        let mut shapes: Vec<_> = match file.is(POLY_MODE).then(|| of_side(POLYMODE_FRONT_PTYPE, POLYMODE_BACK_PTYPE)) {
            Some(0) => drawn.filter_map(|at| self.corner_point(at)).collect(),
            Some(1) => drawn.filter_map(|at| self.line([at, (at + 1) % 3]).transpose()).collect::<Result<_>>()?,
            _ => vec![filled],
        };
        for shape in &mut shapes {
            shape.depth.0[2] += offset;
            shape.quad.back_facing = is_back;
        }
        Ok(shapes)
    }

    fn depth_offset(&self, Plane([across, down, _]): Plane, is_back: bool) -> f64 {
        let file = &self.context.registers;
        let [scale, units] = [0, 1]
            .map(|word| f64::from(file.float(PA_SU_POLY_OFFSET_FRONT_SCALE.after(2 * u32::from(is_back) + word))));
        let deepest = self.positions.iter().map(|[.., z, w]| (z / w).abs()).fold(0.0, f64::max);
        let exponent = if file.is(POLY_OFFSET_DB_IS_FLOAT_FMT) { libm::ilogb(deepest).max(-126) } else { 0 };
        let step = libm::scalbn(1.0, exponent + file.signed(POLY_OFFSET_NEG_NUM_DB_BITS));
        let offset = across.abs().max(down.abs()) * scale * SIZE_UNIT + units * step;
        match f64::from(file.float(PA_SU_POLY_OFFSET_CLAMP)) {
            limit if limit > 0.0 => offset.min(limit),
            limit if limit < 0.0 => offset.max(limit),
            _ => offset,
        }
    }
}
