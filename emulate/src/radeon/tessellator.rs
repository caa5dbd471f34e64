//! Divides a patch by OpenGL's rules. Where those leave a choice, as between two rings, a chip may choose otherwise.

use shaderkiln::r600::registers::tf_param;

use super::JUNK;
use crate::simulator::Value;

const MOST_SEGMENTS: f32 = 64.0;
const ODD: u32 = 2;
const EVEN: u32 = 3;
/// A chip's domain points are fixed-point numbers, so that x and 1 - x are both exact.
const UNIT: f32 = 65536.0;

type Point = [f32; 2];

fn snap(value: f32) -> f32 {
    libm::rintf(value * UNIT) / UNIT
}

/// The ends of the segments of an edge, from 0 to 1.
fn divide(factor: f32, partitioning: u32) -> Vec<f32> {
    let (least, most) = match partitioning {
        ODD => (1.0, MOST_SEGMENTS - 1.0),
        EVEN => (2.0, MOST_SEGMENTS),
        _ => (1.0, MOST_SEGMENTS),
    };
    let factor = factor.max(least).min(most);
    let whole = libm::ceilf(factor) as usize;
    let (count, factor) = match partitioning {
        ODD => (whole | 1, factor),
        EVEN => (whole.next_multiple_of(2), factor),
        _ => (whole, whole as f32),
    };
    // The two short segments are the second from each end, or the outermost if there are only three.
    let (short, place) = ((factor - count as f32 + 2.0) / 2.0, usize::from(count > 3));
    let from_start = |end: usize| snap(if end > place { end as f32 - 1.0 + short } else { end as f32 } / factor);
    let end = |end: usize| match (2 * end).cmp(&count) {
        std::cmp::Ordering::Less => from_start(end),
        std::cmp::Ordering::Equal => 0.5,
        std::cmp::Ordering::Greater => 1.0 - from_start(count - end),
    };
    (0..=count).map(end).collect()
}

/// An inner factor of one counts as a little more, unless the whole patch is left undivided.
fn divide_inside(factor: f32, partitioning: u32) -> Vec<f32> {
    divide(factor.max(1.0 + 4.0 / UNIT), partitioning)
}

fn along(from: Point, to: Point, places: &[f32]) -> Vec<Point> {
    places.iter().map(|place| [0, 1].map(|axis| snap(from[axis] + (to[axis] - from[axis]) * place))).collect()
}

/// Fills the gap between a side of a ring and that of the next one in, which is on its left.
fn stitch(outer: &[Point], inner: &[Point], triangles: &mut Vec<[Point; 3]>) {
    let (mut out, mut within) = (0, 0);
    let (outer_steps, inner_steps) = (outer.len() - 1, inner.len() - 1);
    while out < outer_steps || within < inner_steps {
        if within == inner_steps || out < outer_steps && (2 * out + 1) * inner_steps <= (2 * within + 1) * outer_steps {
            triangles.push([outer[out], outer[out + 1], inner[within]]);
            out += 1;
        } else {
            triangles.push([outer[out], inner[within + 1], inner[within]]);
            within += 1;
        }
    }
}

/// The sides of a domain with these corners, each divided by its factor.
fn border<const N: usize>(corners: [Point; N], factors: [f32; N], partitioning: u32) -> [Vec<Point>; N] {
    std::array::from_fn(|side| along(corners[side], corners[(side + 1) % N], &divide(factors[side], partitioning)))
}

fn is_undivided(factors: &[f32], partitioning: u32) -> bool {
    factors.iter().all(|&factor| divide(factor, partitioning).len() == 2)
}

fn triangle(factors @ [u_is_0, v_is_0, w_is_0, inner]: [f32; 4], partitioning: u32) -> Vec<[Point; 3]> {
    let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
    if is_undivided(&factors, partitioning) {
        return vec![corners];
    }
    let (places, mut triangles) = (divide_inside(inner, partitioning), Vec::new());
    let mut outer = border(corners, [v_is_0, w_is_0, u_is_0], partitioning);
    for ring in 1..=(places.len() - 1) / 2 {
        let (own, inset) = (&places[ring..places.len() - ring], snap(places[ring] * 2.0 / 3.0));
        // The three sides share their corners exactly.
        let length = if own.len() == 1 { 0.0 } else { 1.0 - 3.0 * inset };
        let corners = corners.map(|corner: Point| corner.map(|part| inset + part * length));
        let own: Vec<_> =
            own.iter().map(|place| (place - own[0]) / (1.0 - 2.0 * own[0]).max(f32::MIN_POSITIVE)).collect();
        let inner = [0, 1, 2].map(|side| along(corners[side], corners[(side + 1) % 3], &own));
        outer.iter().zip(&inner).for_each(|(outer, inner)| stitch(outer, inner, &mut triangles));
        triangles.extend((own.len() == 2).then_some(corners));
        outer = inner;
    }
    triangles
}

fn quad(factors @ [u_is_0, v_is_0, u_is_1, v_is_1, across, up]: [f32; 6], partitioning: u32) -> Vec<[Point; 3]> {
    let corners @ [a, b, c, d] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    if is_undivided(&factors, partitioning) {
        return vec![[a, b, c], [a, c, d]];
    }
    let [us, vs] = [across, up].map(|factor| divide_inside(factor, partitioning));
    let (us, vs, mut triangles) = (&us[1..us.len() - 1], &vs[1..vs.len() - 1], Vec::new());
    let row = |v: f32| Vec::from_iter(us.iter().map(|&u| [u, v]));
    let column = |u: f32| Vec::from_iter(vs.iter().map(|&v| [u, v]));
    let mut inner = [row(vs[0]), column(us[us.len() - 1]), row(vs[vs.len() - 1]), column(us[0])];
    inner[2..].iter_mut().for_each(|side| side.reverse());
    let outer = border(corners, [v_is_0, u_is_1, v_is_1, u_is_0], partitioning);
    outer.iter().zip(&inner).for_each(|(outer, inner)| stitch(outer, inner, &mut triangles));
    vs.windows(2).for_each(|pair| stitch(&row(pair[0]), &row(pair[1]), &mut triangles));
    triangles
}

fn isolines(segments: f32, lines: f32, partitioning: u32) -> Vec<Point> {
    let (us, vs) = (divide(segments, partitioning), divide(lines, 0));
    let line = |&v: &f32| us.windows(2).flat_map(move |pair| [[pair[0], v], [pair[1], v]]);
    vs[..vs.len() - 1].iter().flat_map(line).collect()
}

/// The vertices of each point, line or triangle of a patch.
pub(super) fn tessellate(control: u32, factors: &[Value]) -> Vec<[u32; 2]> {
    let (partitioning, topology) = (tf_param::PARTITIONING.get(control), tf_param::TOPOLOGY.get(control));
    let factors: Vec<_> = factors.iter().map(|factor| f32::from_bits(factor.unwrap_or(JUNK))).collect();
    let is_kept = factors.iter().take(factors.len() / 2 + 1).all(|&outer| outer > 0.0);
    // These triangles run counter-clockwise with v upwards, which the chip, with v downwards, calls clockwise.
    let wound = |triangles: Vec<[Point; 3]>| {
        triangles.into_iter().flat_map(|[a, b, c]| if topology == 3 { [a, c, b] } else { [a, b, c] }).collect()
    };
    let points: Vec<Point> = match factors[..] {
        [segments, lines] if is_kept => isolines(segments, lines, partitioning),
        [a, b, c, d] if is_kept => wound(triangle([a, b, c, d], partitioning)),
        [a, b, c, d, e, f] if is_kept => wound(quad([a, b, c, d, e, f], partitioning)),
        _ => Vec::new(),
    };
    let mut points: Vec<_> = points.into_iter().map(|point| point.map(f32::to_bits)).collect();
    if topology == 0 {
        points.sort_unstable();
        points.dedup();
    }
    points
}
