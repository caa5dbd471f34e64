//! A cube is sampled as an array of faces: this finds the face, the place on it, and the gradients there.

use super::texture::{LAYER, Request};
use super::{Lanes, Selector};
use crate::r600::backend::graph::Node;
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, FetchOp};

/// A face's coordinates run from 1 to 2.
const FACE_CENTRE: f32 = 1.5;
/// From Evergreen on, the cubes of an array are this many faces apart.
const LAYER_STRIDE: f32 = 8.0;

pub(super) struct Projection {
    direction: Lanes,
    /// What CUBE gives: t, s, twice the major axis, and the face.
    cube: Lanes,
    /// One over the third.
    scale: Src,
}

impl Selector<'_, '_> {
    pub(super) fn project(&mut self, direction: Lanes) -> Projection {
        // In registers, three components take at most three ports of any channel, and no constant ports.
        let [x, y, z] = [direction[0], direction[1], direction[2]]
            .map(|part| if part.as_node().is_some() { part } else { self.in_register(part) });
        let mut leader = 0;
        let cube = [(0, z, y), (1, z, x), (2, x, z), (3, y, z)].map(|(slot, a, b)| {
            Src::node(
                self.add_with(&mut leader, Node { channels: 1 << slot, ..Node::alu(AluOp::Cube, [a, b, Src::NONE]) }),
            )
        });
        Projection { direction, cube, scale: self.op1(AluOp::RecipIeee, cube[2].absolute()) }
    }

    /// Gives a request its coordinates and its face. `layer` is `NONE` unless the cube is one of an array.
    pub(super) fn place_on_face(&mut self, request: &mut Request, projection: &Projection, layer: Src) {
        let ([t, s, _, mut face], centre) = (projection.cube, self.float(FACE_CENTRE));
        let counts_slices = self.generation.is_evergreen_or_later();
        if layer != Src::NONE {
            let rounded = self.nearest_whole(layer);
            let layer = self.op2(AluOp::MaxDx10, rounded, Src::ZERO);
            if counts_slices {
                let stride = self.float(LAYER_STRIDE);
                face = self.mul_add(layer, stride, face);
            } else {
                request.state[2] = Some((FetchOp::SetCubemapIndex, [layer; 4]));
            }
        }
        request.unnormalised = u32::from(counts_slices) << LAYER;
        request.operand =
            [self.mul_add(s, projection.scale, centre), self.mul_add(t, projection.scale, centre), face, Src::NONE];
    }

    /// How fast the place on the face moves when the direction moves by `gradient`.
    pub(super) fn face_gradient(&mut self, projection: &Projection, gradient: Lanes) -> Lanes {
        let ([x, y, z, _], [dx, dy, dz, _], [t, s, _, face]) = (projection.direction, gradient, projection.cube);
        // The faces are numbered +x, -x, +y, -y, +z, -z.
        let [past_x, past_y] = [-2.0, -4.0].map(|first| {
            let first = self.float(first);
            self.op2(AluOp::Add, face, first)
        });
        let by_axis = |selector: &mut Self, [on_x, on_y, on_z]: [Src; 3]| {
            let not_z = selector.op3(AluOp::Cndge, [past_x, on_y, on_x]);
            selector.op3(AluOp::Cndge, [past_y, on_z, not_z])
        };
        let major = by_axis(self, [x, y, z]);
        let sign = self.op3(AluOp::Cndge, [major, Src::ONE, -Src::ONE]);
        let [signed_dx, signed_dy, signed_dz] = [dx, dy, dz].map(|change| self.mul(change, sign));
        let ds = by_axis(self, [-signed_dz, dx, signed_dx]);
        let dt = by_axis(self, [-dy, signed_dz, -dy]);
        let dmajor = by_axis(self, [signed_dx, signed_dy, signed_dz]);
        let half_growth = self.mul(dmajor, projection.scale);
        let growth = self.op2(AluOp::Add, half_growth, half_growth);
        let [across, down] = [(s, ds), (t, dt)].map(|(part, change)| {
            let net = self.mul_add(-part, growth, change);
            self.mul(net, projection.scale)
        });
        [across, down, Src::NONE, Src::NONE]
    }
}
