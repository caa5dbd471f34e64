//! Cuts a run of vertices into primitives.

use super::{Result, unmodelled};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topology {
    Points,
    Lines,
    LineStrip,
    LineLoop,
    Triangles,
    TriangleFan,
    TriangleStrip,
    Quads,
    QuadStrip,
    Polygon,
    /// Three corners of each.
    Rectangles,
    Patches(usize),
    LinesWithAdjacency,
    LineStripWithAdjacency,
    TrianglesWithAdjacency,
    TriangleStripWithAdjacency,
}

/// A bit for each edge of a triangle, which starts at the vertex of that number.
pub(super) const ALL_EDGES: u8 = 0b111;

/// One primitive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Assembled {
    /// The two triangles of a quad have the same.
    pub(super) id: usize,
    /// Places in the run. The provoking vertex is the first or the last, as was asked for.
    pub(super) vertices: Vec<usize>,
    /// The edges that are not diagonals of a quad or a polygon.
    pub(super) edges: u8,
}

impl Topology {
    /// By VGT_PRIMITIVE_TYPE.
    pub(super) fn numbered(number: u32, patch_vertices: u32) -> Result<Self> {
        Ok(match number {
            1 => Self::Points,
            2 => Self::Lines,
            3 => Self::LineStrip,
            4 => Self::Triangles,
            5 => Self::TriangleFan,
            6 => Self::TriangleStrip,
            9 if patch_vertices != 0 => Self::Patches(patch_vertices as usize),
            10 => Self::LinesWithAdjacency,
            11 => Self::LineStripWithAdjacency,
            12 => Self::TrianglesWithAdjacency,
            13 => Self::TriangleStripWithAdjacency,
            17 => Self::Rectangles,
            18 => Self::LineLoop,
            19 => Self::Quads,
            20 => Self::QuadStrip,
            21 => Self::Polygon,
            _ => return Err(unmodelled("primitive type", number)),
        })
    }

    /// The primitives of `count` vertices. Only a geometry shader `sees_adjacent` vertices.
    pub(super) fn assemble(self, count: usize, last_provokes: bool, sees_adjacent: bool) -> Vec<Assembled> {
        let (size, step) = match self {
            Self::Points => (1, 1),
            Self::Lines => (2, 2),
            Self::LineStrip | Self::LineLoop => (2, 1),
            Self::Triangles | Self::Rectangles => (3, 3),
            Self::TriangleFan | Self::TriangleStrip | Self::Polygon => (3, 1),
            Self::Quads | Self::LinesWithAdjacency => (4, 4),
            Self::QuadStrip => (4, 2),
            Self::Patches(size) => (size, size),
            Self::LineStripWithAdjacency => (4, 1),
            Self::TrianglesWithAdjacency => (6, 6),
            Self::TriangleStripWithAdjacency => (6, 2),
        };
        let total = count.checked_sub(size).map_or(0, |spare| spare / step + 1);
        let mut all = Vec::new();
        for id in 0..total {
            let (first, is_odd, is_last) = (id * step, id % 2 == 1, id + 1 == total);
            let [a, b, c, d] = [first, first + 1, first + 2, first + 3];
            let mut add = |vertices: &[usize], edges| all.push(Assembled { id, vertices: vertices.into(), edges });
            // A triangle whose provoking vertex is its first, turned if that should be the last.
            let mut led = |mut vertices: [usize; 3], edges: u8| {
                vertices.rotate_left(last_provokes.into());
                add(&vertices, if last_provokes { edges >> 1 | (edges & 1) << 2 } else { edges });
            };
            match self {
                Self::TriangleStrip if is_odd => led(if last_provokes { [c, b, a] } else { [a, c, b] }, ALL_EDGES),
                Self::TriangleFan => led(if last_provokes { [c, 0, b] } else { [b, c, 0] }, ALL_EDGES),
                Self::Polygon => led([0, b, c], u8::from(id == 0) | 0b010 | u8::from(is_last) << 2),
                Self::Quads | Self::QuadStrip => {
                    let [lead, second, third, fourth] = match (self, last_provokes) {
                        (Self::Quads, true) => [d, a, b, c],
                        (Self::Quads, false) => [a, b, c, d],
                        (_, true) => [d, c, a, b],
                        (_, false) => [a, b, d, c],
                    };
                    led([lead, second, third], 0b011);
                    led([lead, third, fourth], 0b110);
                }
                Self::LinesWithAdjacency | Self::LineStripWithAdjacency if !sees_adjacent => add(&[b, c], ALL_EDGES),
                Self::TrianglesWithAdjacency if !sees_adjacent => add(&[a, c, c + 2], ALL_EDGES),
                Self::TriangleStripWithAdjacency => {
                    let (before, after) = (if id == 0 { b } else { a - 2 }, if is_last { a + 5 } else { a + 6 });
                    match (sees_adjacent, is_odd) {
                        (true, true) => add(&[c, before, a, d, c + 2, after], ALL_EDGES),
                        (true, false) => add(&[a, before, c, after, c + 2, d], ALL_EDGES),
                        (false, true) => led(if last_provokes { [c + 2, c, a] } else { [a, c + 2, c] }, ALL_EDGES),
                        (false, false) => add(&[a, c, c + 2], ALL_EDGES),
                    }
                }
                _ => add(&Vec::from_iter(first..first + size), ALL_EDGES),
            }
        }
        if self == Self::LineLoop && total != 0 {
            all.push(Assembled { id: total, vertices: vec![total, 0], edges: ALL_EDGES });
        }
        all
    }
}
