//! A cube is sampled as an array of faces: this finds the face, the place on it, and the gradients there.

use super::texture::{LAYER, Request};
use super::{Builder, integer};
use crate::r600::isa::{AluOp, FetchOp};
use crate::r600::mir::{Channel, Node, NodeId, Src, Vec4};

/// A face's coordinates run from 1 to 2.
const FACE_CENTRE: f32 = 1.5;
/// From Evergreen on, the cubes of an array are this many faces apart.
const LAYER_STRIDE: f32 = 8.0;

pub(super) struct Projection {
    direction: Vec4,
    /// What CUBE gives: t, s, twice the major axis, and the face.
    cube: Vec4,
    /// One over the third.
    scale: Src,
}

pub(super) fn project(mir: &mut Builder, direction: Vec4) -> Projection {
    // In registers, three components take at most three ports of any channel, and no constant ports.
    let [x, y, z] = [direction[0], direction[1], direction[2]]
        .map(|part| if part.as_node().is_some() { part } else { mir.in_register(part) });
    let mut leader = NodeId::NONE;
    let cube = Channel::ALL.map(|channel| {
        let [a, b] = [[z, y], [z, x], [x, z], [y, z]][channel];
        Src::node(mir.add_with(&mut leader, Node::alu(AluOp::Cube, [a, b, Src::NONE]).in_channel(channel)))
    });
    Projection { direction, cube, scale: mir.op1(AluOp::RecipIeee, cube[2].absolute()) }
}

/// Gives a request its coordinates and its face. `layer` is `NONE` unless the cube is one of an array.
pub(super) fn place_on_face(mir: &mut Builder, request: &mut Request, projection: &Projection, layer: Src) {
    let ([t, s, _, mut face], centre) = (projection.cube, mir.float(FACE_CENTRE));
    let counts_slices = mir.generation().is_evergreen_or_later();
    if layer != Src::NONE {
        let rounded = integer::nearest_whole(mir, layer);
        let layer = mir.op2(AluOp::MaxDx10, rounded, Src::ZERO);
        if counts_slices {
            let stride = mir.float(LAYER_STRIDE);
            face = mir.mul_add(layer, stride, face);
        } else {
            request.state[2] = Some((FetchOp::SetCubemapIndex, [layer; 4]));
        }
    }
    request.unnormalised = u32::from(counts_slices) << LAYER;
    request.operand =
        [mir.mul_add(s, projection.scale, centre), mir.mul_add(t, projection.scale, centre), face, Src::NONE];
}

/// How fast the place on the face moves when the direction moves by `gradient`.
pub(super) fn face_gradient(mir: &mut Builder, projection: &Projection, gradient: Vec4) -> Vec4 {
    let ([x, y, z, _], [dx, dy, dz, _], [t, s, _, face]) = (projection.direction, gradient, projection.cube);
    // The faces are numbered +x, -x, +y, -y, +z, -z.
    let [past_x, past_y] = [-2.0, -4.0].map(|first| {
        let first = mir.float(first);
        mir.op2(AluOp::Add, face, first)
    });
    let by_axis = |mir: &mut Builder, [on_x, on_y, on_z]: [Src; 3]| {
        let not_z = mir.op3(AluOp::Cndge, [past_x, on_y, on_x]);
        mir.op3(AluOp::Cndge, [past_y, on_z, not_z])
    };
    let major = by_axis(mir, [x, y, z]);
    let sign = mir.op3(AluOp::Cndge, [major, Src::ONE, -Src::ONE]);
    let [signed_dx, signed_dy, signed_dz] = [dx, dy, dz].map(|change| mir.mul(change, sign));
    let ds = by_axis(mir, [-signed_dz, dx, signed_dx]);
    let dt = by_axis(mir, [-dy, signed_dz, -dy]);
    let dmajor = by_axis(mir, [signed_dx, signed_dy, signed_dz]);
    let half_growth = mir.mul(dmajor, projection.scale);
    let growth = mir.op2(AluOp::Add, half_growth, half_growth);
    let [across, down] = [(s, ds), (t, dt)].map(|(part, change)| {
        let net = mir.mul_add(-part, growth, change);
        mir.mul(net, projection.scale)
    });
    [across, down, Src::NONE, Src::NONE]
}
