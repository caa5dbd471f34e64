//! Gathers the values that one vector instruction can give.
//!
//! A value joins a group that ends further down if it is wished for with a member, or else if it stands just before the
//! first member and its operands look like the previous components of that one's. Front ends make a vector's components
//! in a row, so the second rule finds vectors that are only ever taken apart, and a loop's, whose users come too late.

use super::functions::Call;
use super::{Form, Forms, Group, Pack, factors, is_precise};
use crate::ir::{FastMath, Ir, Op, Record, Traits, Value};

/// How many records before its last member a group may start.
const WINDOW: usize = 96;

/// How much two values look like neighbouring components of one vector.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    None,
    SameOperation,
    /// One instruction at most puts them together.
    Cheap,
    Neighbours,
}

#[cfg_attr(not(small), inline(always))]
fn likeness(ir: &Ir, first: Value, second: Value) -> Likeness {
    let (a, b) = (&ir[first], &ir[second]);
    // Ids mostly follow the order.
    let distance = second.id().wrapping_sub(first.id());
    match a.op() {
        _ if distance == 0 => Likeness::Cheap,
        op if op != b.op() => Likeness::None,
        Op::Const => Likeness::Cheap,
        Op::Extract if a.vector() != b.vector() => Likeness::None,
        Op::Extract if a.component() + 1 == b.component() => Likeness::Neighbours,
        Op::Extract => Likeness::Cheap,
        Op::Load if a.base() != b.base() => Likeness::None,
        Op::Load if distance_in_memory(ir, a, b) == Some(a.ty().bytes().into()) => Likeness::Neighbours,
        _ if distance == 1 => Likeness::Neighbours,
        _ if distance <= 8 => Likeness::Cheap,
        _ => Likeness::SameOperation,
    }
}

fn distance_in_memory(ir: &Ir, first: &Record, second: &Record) -> Option<u64> {
    Some(ir.constant(second.offset())?.wrapping_sub(ir.constant(first.offset())?))
}

/// Whether pairs of operands look like those of two neighbouring components.
fn are_neighbours(ir: &Ir, pairs: impl Iterator<Item = (Value, Value)>) -> bool {
    let mut likenesses = pairs.map(|(first, second)| likeness(ir, first, second));
    let best = likenesses.try_fold(Likeness::Cheap, |best, next| (next >= Likeness::Cheap).then_some(best.max(next)));
    best == Some(Likeness::Neighbours)
}

/// Whether `values` look like one operation on two vectors.
pub(super) fn are_one_vector(ir: &Ir, values: Pack) -> bool {
    values.iter().zip(values.iter().skip(1)).all(|(&first, &second)| {
        let ([a, b], [c, d]) = (ir[first].pair(), ir[second].pair());
        ir[first].op() == ir[second].op() && are_neighbours(ir, [(a, c), (b, d)].into_iter())
    })
}

/// The mean likeness of neighbours in `packs`, in twelfths.
fn mean_likeness(ir: &Ir, packs: &[Pack]) -> usize {
    let pairs = || packs.iter().flat_map(|pack| pack.iter().zip(pack.iter().skip(1)));
    12 * pairs().map(|(&first, &second)| likeness(ir, first, second) as usize).sum::<usize>() / pairs().count().max(1)
}

/// Whether SPIR-V has the operation for vectors.
fn is_lanewise(ir: &Ir, record: &Record) -> bool {
    use Op::*;
    match record.op() {
        PackHalf | UnpackHalf | Pack64 | High32 | UMulHigh | SMulHigh => false,
        // These may be written as `IsNan` and `IsInf`.
        FNe => record.lhs() != record.rhs(),
        FEq => ir[record.lhs()].op() != FAbs,
        op => op.is(Traits::SCALAR) || matches!(op, Fma | Ddx | Ddy),
    }
}

/// Whether two records with the same opcode are written alike.
fn are_written_alike(ir: &Ir, a: &Record, b: &Record) -> bool {
    let traits = |record: &Record| {
        let is_finite = record.math().contains(FastMath::FINITE);
        (record.ty(), ir[record.lhs()].ty(), record.immediate(), is_finite, is_precise(record))
    };
    traits(a) == traits(b)
}

impl Forms<'_, '_> {
    /// The values before `last` that may move down to it and that `admit` takes, with `last`. `admit` is offered them
    /// from the last to the first, and is told whether each was wished for.
    #[cfg_attr(not(small), inline(always))]
    fn gather(
        &mut self,
        last: Value,
        is_live: &dyn Fn(Value) -> bool,
        mut admit: impl FnMut(Value, bool) -> bool,
    ) -> Pack {
        let (ir, op) = (self.ir, self.ir[last].op());
        let mut members = Pack::of(&[last]);
        if self.wishes[last].is_empty() && ir[ir.prev(last)].op() != op {
            return members;
        }
        let mut wanted = self.wishes[last].without(last);
        let (mut value, mut is_adjacent, mut has_wish) = (last, true, !wanted.is_empty());
        for _ in 0..WINDOW {
            // A user that stays where it is holds its operands above it, unless it is dead: the inside of a function
            // is. Phis all take theirs at once.
            let may_be_written = || self.held_for[value] == last || is_live(value) || ir.has_effect(value);
            if op != Op::Phi && self.numbers[value] == 0 && (is_adjacent || may_be_written()) {
                ir.visit_operands(&ir[value], |operand| {
                    self.held_for[operand] = last;
                    if wanted.has(operand) {
                        wanted = wanted.without(operand);
                    }
                });
            }
            value = ir.prev(value);
            let record = &ir[value];
            // A derivative must not pass a discard.
            let is_fence = record.op().is(Traits::LABEL) || (op.is(Traits::CONVERGENT) && ir.has_effect(value));
            if is_fence || members.len() == 4 || (wanted.is_empty() && !is_adjacent) {
                break;
            }
            let is_free = record.op() == op && self.numbers[value] == 0;
            if wanted.has(value) {
                wanted = wanted.without(value);
                if is_free && admit(value, true) {
                    members.push_front(value);
                    continue;
                }
            } else if is_free && is_adjacent {
                let wish = self.wishes[value];
                let is_used = |other: Value| self.held_for[other] == last;
                let fits = members.len() + wanted.len() + wish.len().max(1) <= 4 && (wish.is_empty() || !has_wish);
                if fits && !is_used(value) && admit(value, false) {
                    if !wish.is_empty() {
                        wanted = wish.iter().copied().filter(|&other| other != value && !is_used(other)).collect();
                        has_wish = true;
                    }
                    members.push_front(value);
                    continue;
                }
            }
            is_adjacent = false;
        }
        members
    }

    /// Two scalars that are taken apart again are smaller than their vector.
    fn is_worth_a_vector(&self, members: Pack) -> bool {
        members.len() > 2 || (members.len() == 2 && members.iter().any(|&member| !self.wishes[member].is_empty()))
    }

    /// Whether phis, or the selects that were phis, stand with the last component first. Their order is not the source's.
    fn is_backwards(&self, members: Pack) -> bool {
        let [first, second] = [members.at(0), members.at(1)];
        let (wish, inputs) = (self.wishes[first], self.ir.operands(first).iter().zip(self.ir.operands(second)));
        let wished = || wish.iter().find(|&&it| it == first || it == second).filter(|_| wish.has(second));
        let gain = |(&a, &b)| likeness(self.ir, b, a) as i32 - likeness(self.ir, a, b) as i32;
        wished().map_or_else(|| inputs.map(gain).sum::<i32>() > 0, |&earlier| earlier == second)
    }

    pub(super) fn gather_lanes(&mut self, last: Value, is_live: &dyn Fn(Value) -> bool) -> Option<Group> {
        let (ir, model) = (self.ir, &self.ir[last]);
        if !is_lanewise(ir, model) {
            return None;
        }
        let call = Call::of(ir, last);
        let alone = call.operands.map(|operand| Pack::of(&[operand]));
        let (mut operands, commutes) = (alone, call.form == Form::Plain && model.op().is(Traits::COMMUTES));
        let is_choice = call.form == Form::Plain && model.op() == Op::Select;
        let mut members = self.gather(last, is_live, |value, is_wished| {
            let record = &ir[value];
            if !(is_wished || is_live(value)) || !is_lanewise(ir, record) || !are_written_alike(ir, model, record) {
                return false;
            }
            let Call { form, operands: mut own } = Call::of(ir, value);
            let ([a, b, _], next) = (own, operands.map(|pack| pack.at(0)));
            let fit = |x, y| likeness(ir, x, next[0]) as u8 + likeness(ir, y, next[1]) as u8;
            if commutes && fit(b, a) > fit(a, b) {
                own.swap(0, 1);
            }
            let is_beside = || {
                are_neighbours(ir, own.into_iter().zip(next))
                    || (is_choice && are_neighbours(ir, next.into_iter().zip(own)))
            };
            let is_admitted = form == call.form && (is_wished || is_beside());
            if is_admitted {
                operands.iter_mut().zip(own).for_each(|(pack, operand)| pack.push_front(operand));
            }
            is_admitted
        });
        if self.is_worth_a_vector(members) {
            if is_choice && self.is_backwards(members) {
                (members, operands) = (members.reversed(), operands.map(Pack::reversed));
            }
            self.find_cross(members).or(Some(Group { members, ..Group::of_one(last, call.form, &operands) }))
        } else {
            (call.form != Form::Plain).then(|| Group::of_one(last, call.form, &alone))
        }
    }

    pub(super) fn gather_phis(&mut self, last: Value, is_live: &dyn Fn(Value) -> bool) -> Option<Group> {
        let (ir, mut next) = (self.ir, last);
        let members = self.gather(last, is_live, |phi, is_wished| {
            let inputs = |a, b| ir.operands(a).iter().copied().zip(ir.operands(b).iter().copied());
            let is_beside = || are_neighbours(ir, inputs(next, phi)) || are_neighbours(ir, inputs(phi, next));
            let is_admitted = ir[phi].ty() == ir[last].ty() && (is_wished || is_beside());
            if is_admitted {
                next = phi;
            }
            is_admitted
        });
        let ordered = || if self.is_backwards(members) { members.reversed() } else { members };
        (members.len() > 1).then(|| Group { members: ordered(), ..Group::default() })
    }

    /// Dot products with one vector. A matrix product may round otherwise, so a precise one must not depend on
    /// what stands near it, and stays alone.
    pub(super) fn gather_dots(&mut self, last: Value, is_live: &dyn Fn(Value) -> bool) -> Option<Group> {
        let (ir, [left, right]) = (self.ir, factors(self.ir, last));
        if is_precise(&ir[last]) || left == right {
            return None;
        }
        let (mut vector, mut rows) = (None, [Pack::default(); 4]);
        let members = self.gather(last, is_live, |dot, is_wished| {
            let [a, b] = factors(ir, dot);
            let shared = if b == right { Some((right, a)) } else { (a == left).then_some((left, b)) };
            let Some((shared, row)) = shared.filter(|&(shared, _)| vector.is_none_or(|known| known == shared)) else {
                return false;
            };
            let is_admitted = !is_precise(&ir[dot]) && a != b && (is_wished || is_live(dot));
            if is_admitted {
                let second = if vector.is_some() { rows[0] } else { if shared == right { left } else { right } };
                (vector, rows) = (Some(shared), [row, second, rows[1], rows[2]]);
            }
            is_admitted
        });
        let vector = vector?;
        let columns: [Pack; 4] = core::array::from_fn(|column| rows.iter().map(|row| row.at(column)).collect());
        let (form, [a, b, c, d]) = if mean_likeness(ir, &columns) > mean_likeness(ir, &rows) {
            (Form::MatrixTimesVector, columns)
        } else if members.iter().any(|&member| !self.wishes[member].is_empty()) {
            (Form::VectorTimesMatrix, rows)
        } else {
            return None;
        };
        Some(Group { form, members, last, operands: [vector, a, b, c, d] })
    }
}
