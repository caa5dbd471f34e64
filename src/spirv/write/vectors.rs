//! Puts scalars together into vectors, and takes them out of vectors and matrices.
//!
//! A scalar of the IR may have been written as a component of something larger. Its [`Lane`] says where. It is extracted
//! only if a scalar instruction needs it, and a vector of such scalars is made in the way that takes the fewest words.

use spirv::Op as Spv;

use super::forms::Pack;
use super::liveness::Uses;
use super::{Id, Writer};
use crate::ir::{Op, Type, Value};

/// A scalar, a component of a vector, or a cell of a matrix.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Lane {
    pub id: Id,
    pub row: u8,
    /// Of the vector or of a column. It is 1 for a scalar, and 0 for a constant.
    pub rows: u8,
    pub column: u8,
    /// Zero unless it is in a matrix.
    pub columns: u8,
    /// Whether that matrix is really an array or a struct of vectors.
    pub is_in_list: bool,
}

impl Lane {
    /// Component `row` of a vector of `rows`, or a scalar if that is 1.
    pub(super) fn new(id: Id, row: usize, rows: usize) -> Lane {
        Lane { id, row: row as u8, rows: rows as u8, ..Lane::default() }
    }

    pub(super) fn in_matrix(self, column: usize, columns: usize) -> Lane {
        Lane { column: column as u8, columns: columns as u8, ..self }
    }

    fn is_in_vector(self) -> bool {
        self.rows > 1 && self.columns == 0
    }
}

/// Sizes in words, with none for the components.
const EXTRACT: usize = 5;
const SHUFFLE: usize = 5;
const COMPOSITE: usize = 3;

/// The runs of neighbours that come from one vector.
fn runs(lanes: &[Lane]) -> impl Iterator<Item = &[Lane]> {
    lanes.chunk_by(|a, b| a.id == b.id && a.is_in_vector())
}

/// Whether `lanes` are all of one vector, in order.
#[inline]
fn is_whole(lanes: &[Lane]) -> bool {
    let id = lanes.first().map_or(0, |first| first.id);
    lanes.iter().enumerate().all(|(row, &lane)| lane == Lane::new(id, row, lanes.len()))
}

/// The words that an `OpCompositeConstruct` and its parts would take.
fn size_of_construct(lanes: &[Lane]) -> usize {
    let size_of_part = |run: &[Lane]| match run {
        _ if is_whole(run) => 1,
        [lane] => 1 + EXTRACT * usize::from(lane.rows > 1),
        _ => 1 + SHUFFLE + run.len(),
    };
    COMPOSITE + runs(lanes).map(size_of_part).sum::<usize>()
}

impl Writer<'_, '_> {
    /// Says where `value` has been written, and extracts it if it is needed alone.
    #[inline]
    pub(super) fn define_lane(&mut self, value: Value, lane: Lane) {
        self.lanes[value] = lane;
        if self.uses[value].contains(Uses::NEEDED) {
            self.ids[value] = self.extract(lane, self.ir[value].ty());
        }
    }

    /// Says that `members` are the components of `id`, from `first` on.
    pub(super) fn define_lanes(&mut self, members: Pack, id: Id, first: usize, rows: usize) {
        (first..).zip(members.iter()).for_each(|(row, &member)| self.define_lane(member, Lane::new(id, row, rows)));
    }

    #[cfg_attr(not(small), inline(always))]
    fn lane(&mut self, value: Value) -> Lane {
        match self.lanes[value] {
            Lane { id: 0, .. } => Lane::new(self.id(value), 0, usize::from(self.ir[value].op() != Op::Const)),
            lane => lane,
        }
    }

    pub(super) fn write_extract(&mut self, value: Value) {
        let (vector, row) = (self.ir[value].vector(), self.ir[value].component());
        let lane = match self.ir[vector].ty().lanes() {
            _ if self.ir[vector].op() == Op::Load => self.loaded[self.first_parts[vector] as usize + row],
            // Only a ray query's matrix has more components, in columns of three.
            count @ 5.. => Lane::new(self.ids[vector], row % 3, 3).in_matrix(row / 3, count / 3),
            rows => Lane::new(self.id(vector), row, rows),
        };
        self.define_lane(value, lane);
    }

    fn extract(&mut self, lane: Lane, ty: Type) -> Id {
        match lane {
            Lane { rows: ..2, .. } => lane.id,
            Lane { columns: 0, .. } => self.compute_once(Spv::CompositeExtract, ty, &[lane.id, lane.row.into()]),
            _ => self.compute_once(Spv::CompositeExtract, ty, &[lane.id, lane.column.into(), lane.row.into()]),
        }
    }

    /// A vector of two to four scalars. One scalar stays itself.
    pub(super) fn vector_of(&mut self, values: &[Value]) -> Id {
        let ty = self.ir[values.first().copied().unwrap_or_default()].ty();
        if values.len() > 1 && values.iter().all(|&value| self.ir.constant(value) == Some(0)) {
            return self.constant(ty.with_lanes(values.len()), 0);
        }
        let mut lanes = [Lane::default(); 4];
        lanes.iter_mut().zip(values).for_each(|(lane, &value)| *lane = self.lane(value));
        self.assemble(lanes.get_mut(..values.len()).unwrap_or_default(), ty)
    }

    /// The vector of `lanes`, which are of type `scalar`.
    pub(super) fn assemble(&mut self, lanes: &mut [Lane], scalar: Type) -> Id {
        if let [only] = *lanes {
            return self.extract(only, scalar);
        } else if lanes.iter().any(|lane| lane.columns != 0) {
            self.leave_matrices(lanes, scalar);
        }
        if is_whole(lanes) {
            return lanes.first().map_or(0, |first| first.id);
        } else if lanes.iter().all(|lane| lane.rows == 0) {
            return self.constant_vector(lanes, scalar);
        }
        let ty = scalar.with_lanes(lanes.len());
        self.insert(lanes, ty).or_else(|| self.shuffle(lanes, ty)).unwrap_or_else(|| self.construct(lanes, ty))
    }

    fn constant_vector(&mut self, lanes: &[Lane], scalar: Type) -> Id {
        let ty = self.shape(scalar.with_lanes(lanes.len()));
        let ids: [Id; 4] = core::array::from_fn(|at| lanes.get(at).map_or(0, |lane| lane.id));
        self.define_constant(Spv::ConstantComposite, ty, ids.get(..lanes.len()).unwrap_or(&ids))
    }

    /// A vector that has all of `lanes` in place but one.
    fn insert(&mut self, lanes: &[Lane], ty: Type) -> Option<Id> {
        let id = lanes.iter().find(|lane| usize::from(lane.rows) == lanes.len())?.id;
        let mut others = lanes.iter().enumerate().filter(|&(row, &lane)| lane != Lane::new(id, row, lanes.len()));
        let (row, &lane) = others.next().filter(|(_, lane)| !lane.is_in_vector() && others.next().is_none())?;
        let scalar = self.extract(lane, ty.scalar());
        Some(self.compute_once(Spv::CompositeInsert, ty, &[scalar, id, row as u32]))
    }

    /// Picks from two vectors, of which one may be made of constants, if that is smaller than constructing.
    fn shuffle(&mut self, lanes: &[Lane], ty: Type) -> Option<Id> {
        let first = *lanes.iter().find(|lane| lane.is_in_vector())?;
        let mut others = heapless::Vec::<Lane, 4>::new();
        lanes.iter().filter(|lane| lane.id != first.id).try_for_each(|&lane| others.push(lane)).ok()?;
        let second = match *others {
            [] => first.id,
            [second, ..] if others.iter().all(|lane| lane.id == second.id && lane.is_in_vector()) => second.id,
            [_, _, ..] if others.iter().all(|lane| lane.rows == 0) => {
                let size = SHUFFLE + lanes.len() + COMPOSITE + others.len();
                (size < size_of_construct(lanes)).then(|| self.constant_vector(&others, ty.scalar()))?
            }
            _ => return None,
        };
        if runs(lanes).all(is_whole) {
            return None;
        }
        let (mut operands, mut constants) = ([first.id, second, 0, 0, 0, 0], 0);
        for (pick, lane) in operands.iter_mut().skip(2).zip(lanes) {
            let row = if lane.rows == 0 { constants } else { lane.row };
            *pick = u32::from(row + if lane.id == first.id { 0 } else { first.rows });
            constants += u8::from(lane.rows == 0);
        }
        Some(self.compute_once(Spv::VectorShuffle, ty, operands.get(..2 + lanes.len())?))
    }

    fn construct(&mut self, lanes: &[Lane], ty: Type) -> Id {
        let (mut parts, mut count) = ([0; 4], 0);
        for (part, run) in parts.iter_mut().zip(runs(lanes)) {
            *part = match *run {
                [only] => self.extract(only, ty.scalar()),
                _ => self.shuffle(run, ty.with_lanes(run.len())).or(run.first().map(|whole| whole.id)).unwrap_or(0),
            };
            count += 1;
        }
        self.compute_once(Spv::CompositeConstruct, ty, parts.get(..count).unwrap_or(&parts))
    }
}
