//! Points, lines, triangles and rectangles in the window, each as a set of linear functions of the pixel.
//!
//! A shape is whatever lies inside all its bounds. A clip plane is one more bound, and a triangle's edges are found
//! in homogeneous coordinates, so no triangle is ever cut up, not even one that reaches behind the eye.

use std::array::from_fn;

/// Vertices land on a grid with this many steps to a pixel.
const SUBPIXELS: f64 = 256.0;
/// Within so many pixels of the origin, edge functions are exact.
const GUARD_BAND: f64 = 32768.0;

/// a x + b y + c.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Plane(pub(super) [f64; 3]);

impl Plane {
    pub(super) fn at(&self, [x, y]: [f64; 2]) -> f64 {
        self.0[0] * x + self.0[1] * y + self.0[2]
    }

    /// A point on the edge is inside if that is a left or a top edge.
    pub(super) fn includes(&self, point: [f64; 2]) -> bool {
        let (value, [a, b, _]) = (self.at(point), self.0);
        value > 0.0 || value == 0.0 && (a > 0.0 || a == 0.0 && b >= 0.0)
    }

    pub(super) fn sum<const N: usize>(planes: [Self; N], factors: [f64; N]) -> Self {
        Self(from_fn(|part| planes.iter().zip(factors).map(|(plane, factor)| plane.0[part] * factor).sum()))
    }

    /// How far along an axis a point is from `start`, towards larger numbers if `direction` is positive.
    fn from(axis: usize, start: f64, direction: f64) -> Self {
        Self([[direction, 0.0, -start * direction], [0.0, direction, -start * direction]][axis])
    }
}

const ONE: Plane = Plane([0.0, 0.0, 1.0]);

/// A vertex's x, y and z in the window, each multiplied by w; and w.
pub(super) type Position = [f64; 4];

fn snap(value: f64) -> f64 {
    (value * SUBPIXELS).round_ties_even() / SUBPIXELS
}

fn in_window([x, y, _, w]: Position) -> [f64; 2] {
    [snap(x / w), snap(y / w)]
}

#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub(super) bounds: Vec<Plane>,
    /// The least and the greatest x and y.
    pub(super) extent: [[f64; 2]; 2],
    /// The weight of each of three vertices, over w.
    pub(super) weights: [Plane; 3],
}

fn extent(points: &[[f64; 2]], margin: [f64; 2]) -> [[f64; 2]; 2] {
    let along = |axis: usize| points.iter().map(move |point| point[axis]);
    [
        from_fn(|axis| along(axis).fold(f64::MAX, f64::min) - margin[axis]),
        from_fn(|axis| along(axis).fold(f64::MIN, f64::max) + margin[axis]),
    ]
}

fn sides([least, most]: [[f64; 2]; 2]) -> Vec<Plane> {
    (0..2).flat_map(|axis| [Plane::from(axis, least[axis], 1.0), Plane::from(axis, most[axis], -1.0)]).collect()
}

impl Outline {
    /// A triangle that has an area, and whether it runs clockwise.
    pub(super) fn triangle(positions: [Position; 3]) -> Option<(Self, bool)> {
        let points = positions.map(in_window);
        let is_near = positions.iter().all(|position| position[3] > 0.0)
            && points.as_flattened().iter().all(|part| part.abs() < GUARD_BAND);
        let rows = if is_near { points.map(|[x, y]| [x, y, 1.0]) } else { positions.map(|[x, y, _, w]| [x, y, w]) };
        let edges: [Plane; 3] = from_fn(|opposite| {
            let (from, to) = (rows[(opposite + 1) % 3], rows[(opposite + 2) % 3]);
            Plane(from_fn(|part| from[(part + 1) % 3] * to[(part + 2) % 3] - from[(part + 2) % 3] * to[(part + 1) % 3]))
        });
        let area: f64 = edges[0].0.iter().zip(rows[0]).map(|(factor, part)| factor * part).sum();
        let outline = Self {
            bounds: edges.map(|edge| Plane::sum([edge], [area.signum()])).into(),
            extent: if is_near { extent(&points, [0.0; 2]) } else { [[-GUARD_BAND; 2], [GUARD_BAND; 2]] },
            weights: from_fn(|vertex| {
                Plane::sum([edges[vertex]], [1.0 / area / if is_near { positions[vertex][3] } else { 1.0 }])
            }),
        };
        area.is_normal().then_some((outline, area > 0.0))
    }

    /// The upright rectangle that has these three corners.
    pub(super) fn rectangle(positions: [Position; 3]) -> Option<Self> {
        Self::triangle(positions).map(|(triangle, _)| Self { bounds: sides(triangle.extent), ..triangle })
    }

    /// The second and third weights run from 0 to 1, across and down.
    pub(super) fn point(position: Position, half_size: [f64; 2]) -> Self {
        let extent @ [least, _] = extent(&[in_window(position)], half_size);
        let [across, down] = [0, 1].map(|axis| Plane::from(axis, least[axis], 0.5 / half_size[axis]));
        let weights = [Plane::sum([ONE, across, down], [1.0, -1.0, -1.0]), across, down];
        Self { bounds: sides(extent), extent, weights: weights.map(|weight| Plane::sum([weight], [1.0 / position[3]])) }
    }

    /// A parallelogram, as wide along the minor axis as the line. Each end is a blend of three vertices.
    pub(super) fn line(positions: [Position; 3], blends: [[f64; 3]; 2], half_width: f64) -> Option<Self> {
        let ends: [Position; 2] = blends.map(|blend| {
            from_fn(|part| (0..3).filter(|&at| blend[at] != 0.0).map(|at| blend[at] * positions[at][part]).sum())
        });
        let points @ [from, to] = ends.map(in_window);
        let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
        let (minor, length) = (1 - major, to[major] - from[major]);
        let (past_start, before_end) =
            (Plane::from(major, from[major], length.signum()), Plane::from(major, to[major], -length.signum()));
        // The distance from the line along the minor axis, times the length.
        let aside =
            Plane::sum([Plane::from(minor, from[minor], 1.0), past_start], [length.abs(), from[minor] - to[minor]]);
        let [left, right] = [1.0, -1.0].map(|sign| Plane::sum([aside, ONE], [sign, half_width * length.abs()]));
        let weight = |vertex: usize| {
            Plane::sum([before_end, past_start], [0, 1].map(|end| blends[end][vertex] / ends[end][3] / length.abs()))
        };
        let (bounds, extent) = (vec![past_start, before_end, left, right], extent(&points, [half_width; 2]));
        length.is_normal().then(|| Self { bounds, extent, weights: from_fn(weight) })
    }
}
