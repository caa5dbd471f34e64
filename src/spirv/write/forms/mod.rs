//! Finds the vector instructions, matrix products and GLSL.std.450 functions that scalar IR spells out.
//!
//! The walk that finds what is live goes backwards, so it meets a vector's user before its components. That user
//! *wishes* for them as a [`Pack`]. When the walk reaches the last of them, it gathers the others that have the same
//! operation into a [`Group`], which is one SPIR-V instruction. The group's operands are packs in turn:
//!
//! ```text
//! %x = fmul %a0, %s
//! %y = fmul %a1, %s        group {%x, %y}: FMul of the packs (%a0, %a1) and (%s, %s)
//! %v = vector %x, %y       wishes for (%x, %y)
//! ```
//!
//! Invariant: a group is written where its last member stands, and no user of a member is written before that. Members
//! thus only move down, within their block. A wish is only a hint: the writer can put any pack together.
//!
//! A function changes the rounding, so it is formed only of operations that permit that. Grouping changes none.
//! Each value looks at a bounded number of others, so the time is linear.

mod functions;
mod geometry;
mod grouping;
mod inverse;
mod pack;

use spirv::{GlslStd450Op as Glsl, Op as Spv};

use crate::arena::{List, Scratch, Table};
use crate::error::Result;
use crate::ir::{FastMath, Ir, Op, Record, Value};
pub(super) use pack::{Pack, factors};

/// What a group is written as.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Form {
    /// Its members' own operation, on vectors.
    #[default]
    Plain,
    /// A function of each component alone.
    Function(Glsl),
    /// A core instruction that takes several of the IR's, on each component alone.
    Core(Spv),
    /// `All` or `Any` of the one operand.
    Reduction(Spv),
    /// A function of whole vectors. The members are its components from `first` on.
    Geometric {
        function: Glsl,
        first: u8,
    },
    /// Dot products with one vector, which is the first operand. The others are the columns of a matrix.
    MatrixTimesVector,
    VectorTimesMatrix,
    /// Of the matrix whose columns are the operands.
    Determinant,
    /// The one member is a cell of the inverse of such a matrix.
    Inverse {
        column: u8,
        row: u8,
    },
}

/// The values that one instruction gives.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub form: Form,
    /// In the order of the components.
    pub members: Pack,
    /// The member that comes last in the IR.
    pub last: Value,
    /// Those that are not used are empty. Phis keep their operands in the IR.
    pub operands: [Pack; 5],
}

impl Group {
    fn of_one(value: Value, form: Form, operands: &[Pack]) -> Group {
        let operands = core::array::from_fn(|index| operands.get(index).copied().unwrap_or_default());
        Group { form, members: Pack::of(&[value]), last: value, operands }
    }

    pub(super) fn operands(&self) -> impl Iterator<Item = Pack> {
        self.operands.into_iter().take_while(|pack| !pack.is_empty())
    }
}

/// Whether a driver must neither fuse nor regroup a float operation.
pub(super) fn is_precise(record: &Record) -> bool {
    !record.math().contains(FastMath::CONTRACT | FastMath::REASSOCIATE)
}

pub(super) struct Forms<'w, 'a> {
    ir: &'w Ir<'a>,
    /// For a value, those with its opcode that some user wants in one vector with it.
    wishes: Table<'w, Pack>,
    last_wish: Pack,
    /// For a value, its group. They are counted from one.
    numbers: Table<'w, u16>,
    groups: List<'w, Group>,
    /// For a value, the last member of the latest group whose search met a user of it that may be written.
    held_for: Table<'w, Value>,
    /// The matrix of the last inverse that was found.
    inverted: inverse::Inverted,
}

impl<'w, 'a> Forms<'w, 'a> {
    pub(super) fn new(ir: &'w Ir<'a>, scratch: Scratch<'w>) -> Result<Self> {
        let records = ir.record_count();
        let (wishes, numbers) = (scratch.table(records, Pack::default())?, scratch.table(records, 0)?);
        let (groups, held_for) = (scratch.list(records / 8)?, scratch.table(records, Value::NONE)?);
        Ok(Self { ir, wishes, last_wish: Pack::default(), numbers, groups, held_for, inverted: Default::default() })
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn group_of(&self, value: Value) -> Option<&Group> {
        self.groups.get(usize::from(self.numbers[value]).wrapping_sub(1))
    }

    /// Notes that values are wanted together. Each keeps the wish that gives it the most company.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn wish(&mut self, pack: Pack) {
        let ir = self.ir;
        let may_join = |value: Value| !matches!(ir[value].op(), Op::Const | Op::Extract | Op::Load);
        // The dot products of a matrix and a vector come in a row, and share the vector.
        if pack == self.last_wish || !pack.iter().any(|&value| may_join(value)) {
            return;
        }
        self.last_wish = pack;
        let mut done = Pack::default();
        for &value in pack.iter() {
            if done.has(value) || !may_join(value) {
                continue;
            }
            let mut alike = Pack::default();
            for &other in pack.iter().filter(|&&other| ir[other].op() == ir[value].op()) {
                if !alike.has(other) {
                    alike.push(other);
                    done.push(other);
                }
            }
            for &member in alike.iter().filter(|_| alike.len() > 1) {
                if alike.len() >= self.wishes[member].len() {
                    self.wishes[member] = alike;
                }
            }
        }
    }

    /// Forms the group that ends with `last`, if there is one. All that follows `last` must have had its turn.
    pub(super) fn form(&mut self, last: Value, is_live: &dyn Fn(Value) -> bool) -> Result<Option<Group>> {
        let group = match self.ir[last].op() {
            Op::Dot => self.find_determinant(last).or_else(|| self.gather_dots(last, is_live)),
            Op::Phi => self.gather_phis(last, is_live),
            _ => self.find_geometric(last, is_live).or_else(|| self.gather_lanes(last, is_live)),
        };
        let group = group.map(|group| Group { last, ..group });
        if let Some(group) = group {
            self.groups.push(group)?;
            group.members.iter().for_each(|&member| self.numbers[member] = self.groups.len() as u16);
        }
        Ok(group)
    }
}
