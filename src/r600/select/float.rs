//! Float arithmetic: modifiers, MULADD, chains of products, and the range reduction of sine and cosine.

use core::f32::consts::{PI, TAU};

use super::Context;
use super::builder::{Builder, Derivation, fits_constant_ports};
use crate::bounded::MustFit;
use crate::ir::float::is_power_of_two;
use crate::ir::{FastMath, Op, Record, Type, Value};
use crate::r600::Generation;
use crate::r600::isa::{AluFlags, AluOp, omod};
use crate::r600::mir::{Alu, Class, Flags, Kind, Modifiers, Node, NodeId, Src};

/// How far back along a chain of MULADDs its first product is looked for.
const LONGEST_CHAIN: usize = 8;

#[inline]
pub(super) fn unary(cx: &mut Context, record: &Record) -> Src {
    let a = cx.value(record.lhs());
    let op = match record.op() {
        Op::FNeg => return -a,
        Op::FAbs => return a.absolute(),
        Op::Saturate => return saturate(cx, record.lhs(), a),
        Op::Sin | Op::Cos => {
            let may_regroup = record.math().contains(FastMath::REASSOCIATE);
            let angle = cx.mir.derive(Derivation::Angle { may_regroup }, a, |mir| reduce_angle(mir, a, may_regroup));
            return cx.mir.op1(if record.op() == Op::Sin { AluOp::Sin } else { AluOp::Cos }, angle);
        }
        Op::Floor => AluOp::Floor,
        Op::Ceil if cx.mir.is_emulated() => return -cx.mir.op1(AluOp::Floor, -a),
        Op::Ceil => AluOp::Ceil,
        Op::Trunc => AluOp::Trunc,
        Op::RoundEven => AluOp::Rndne,
        Op::Fract => AluOp::Fract,
        Op::Rcp => AluOp::RecipIeee,
        Op::Sqrt => AluOp::SqrtIeee,
        Op::Rsqrt => AluOp::RecipsqrtIeee,
        Op::Exp2 => AluOp::ExpIeee,
        _ => AluOp::LogIeee,
    };
    cx.mir.op1(op, a)
}

fn saturate(cx: &mut Context, value: Value, src: Src) -> Src {
    let clamps = |&id: &NodeId| cx.mir.node(id).as_alu().is_some_and(|alu| alu.op.has(AluFlags::CLAMPS));
    let id = cx.exclusive(value).filter(clamps).unwrap_or_else(|| cx.mir.add(Node::mov(src)));
    modify(&mut cx.mir, id, Modifiers::CLAMP);
    Src::node(id)
}

/// A result that is modified can no longer be fused with its user.
fn modify(mir: &mut Builder, id: NodeId, modifiers: Modifiers) {
    let node = mir.node_mut(id);
    node.flags -= Flags::MAY_FUSE;
    if let Kind::Alu(alu) = &mut node.kind {
        alu.modifiers |= modifiers;
    }
}

/// Brings an angle within half a turn of zero: in turns, or on R600 in radians.
fn reduce_angle(mir: &mut Builder, radians: Src, may_regroup: bool) -> Src {
    let (mut angle, mut scale, mut shift) = (radians, 1.0 / TAU, 0.5);
    // A constant factor or term of the angle joins those of the reduction.
    if may_regroup
        && let Some((alu, node)) =
            mir.nearby(radians).filter(|(alu, _)| !radians.is_absolute() && alu.modifiers.is_empty())
    {
        let signed = if radians.is_negated() { -scale } else { scale };
        let number = |src| mir.constant(src).map(f32::from_bits).filter(|number| (1e-20..1e6).contains(&number.abs()));
        match (alu.op, number(node.src[1]), number(node.src[2])) {
            (AluOp::MulIeee, Some(factor), _) => (angle, scale) = (node.src[0], signed * factor),
            (AluOp::Add, Some(term), _) => (angle, scale, shift) = (node.src[0], signed, shift + signed * term),
            (AluOp::MuladdIeee, Some(factor), Some(term)) => {
                (angle, scale, shift) = (node.src[0], signed * factor, shift + signed * term)
            }
            _ => {}
        }
    }
    let (scale, shift) = (mir.float(scale), mir.float(shift));
    let turns = mir.mul_add(angle, scale, shift);
    let fraction = mir.op1(AluOp::Fract, turns);
    if mir.generation() != Generation::R600 {
        return mir.op2(AluOp::Add, fraction, -Src::HALF);
    }
    let (turn, half_turn) = (mir.float(TAU), mir.float(PI));
    mir.mul_add(fraction, turn, -half_turn)
}

#[inline(never)]
pub(super) fn add(cx: &mut Context, record: &Record, subtracts: bool) -> Src {
    let [left, right] = record.pair();
    let (a, b) = (cx.value(left), cx.value(right));
    sum(cx, record.math(), [(left, a), (right, b.negated_if(subtracts))])
}

#[inline]
pub(super) fn multiply(cx: &mut Context, record: &Record) -> Src {
    let (a, b) = (cx.value(record.lhs()), cx.value(record.rhs()));
    scale_output(cx, record.math(), record.lhs(), b).unwrap_or_else(|| product(&mut cx.mir, record.math(), a, b))
}

/// A quotient, a legacy product, a minimum or a maximum.
#[inline]
pub(super) fn binary(cx: &mut Context, record: &Record) -> Src {
    let (a, b) = (cx.value(record.lhs()), cx.value(record.rhs()));
    match record.op() {
        Op::FDiv => quotient(&mut cx.mir, record.math(), a, b),
        Op::FMulLegacy => product_by(AluOp::Mul, &mut cx.mir, record.math(), a, b),
        Op::FMin => cx.mir.op2(AluOp::MinDx10, a, b),
        _ => cx.mir.op2(AluOp::MaxDx10, a, b),
    }
}

/// The chip has only a reciprocal. Unless that is permitted, a quotient that is a whole number is made exact.
fn quotient(mir: &mut Builder, math: FastMath, a: Src, b: Src) -> Src {
    let divisor = mir.constant(b);
    let reciprocal =
        match divisor.map(|bits| 1.0 / f32::from_bits(bits)).filter(|number| (1e-30..1e30).contains(&number.abs())) {
            Some(number) => mir.float(number),
            None => mir.derive(Derivation::Reciprocal, b, |mir| mir.op1(AluOp::RecipIeee, b)),
        };
    let near = product(mir, math, a, reciprocal);
    if math.contains(FastMath::RECIPROCAL) || divisor.is_some_and(|bits| is_power_of_two(Type::F32, bits.into())) {
        return near;
    }
    let whole = mir.op1(AluOp::Rndne, near);
    // With such a divisor no difference is small enough to be flushed.
    if divisor.is_some_and(|bits| f32::from_bits(bits).abs() > 1e-20) {
        let remainder = mir.mul_add(whole, b, -a);
        return mir.op3(AluOp::Cnde, [remainder, whole, near]);
    }
    let multiple = mir.mul(whole, b);
    let is_multiple = mir.op2(AluOp::SeteDx10, multiple, a);
    mir.pick(is_multiple, whole, near)
}

#[inline]
fn product(mir: &mut Builder, math: FastMath, a: Src, b: Src) -> Src {
    product_by(AluOp::MulIeee, mir, math, a, b)
}

#[inline]
fn product_by(op: AluOp, mir: &mut Builder, math: FastMath, a: Src, b: Src) -> Src {
    let may_fuse = math.contains(FastMath::CONTRACT) & !a.is_absolute() & !b.is_absolute();
    let flags = if may_fuse { Flags::MAY_FUSE } else { Flags::empty() };
    let id = mir.add_alu_with(flags, op, a, b, Src::NONE);
    Src::node(id)
}

/// Makes a factor of 2, 4 or a half the output scale of the operation before.
#[inline]
fn scale_output(cx: &mut Context, math: FastMath, value: Value, factor: Src) -> Option<Src> {
    let scale = match f32::from_bits(cx.mir.constant(factor.unmodified())?) {
        2.0 => omod::TIMES_2,
        4.0 => omod::TIMES_4,
        0.5 => omod::HALF,
        _ => return None,
    };
    let id = cx.exclusive(value).filter(|_| math.contains(FastMath::CONTRACT))?;
    cx.mir.node(id).as_alu().filter(|alu| alu.op.has(AluFlags::SCALES) && alu.modifiers.is_empty())?;
    modify(&mut cx.mir, id, Modifiers::from_bits_retain(scale as u8));
    Some(Src::node(id).negated_if(factor.is_negated()))
}

/// The two factors of `term`, if it is a product that can become a MULADD with `addend`.
#[inline]
fn factors(mir: &Builder, term: Src, addend: Src) -> Option<[Src; 2]> {
    let is_product = |op| matches!(op, AluOp::Mul | AluOp::MulIeee);
    let (_, product) = mir.nearby(term).filter(|(alu, node)| is_product(alu.op) && node.has_any(Flags::MAY_FUSE))?;
    let [a, b, ..] = product.src;
    let fits = !term.is_absolute() && !addend.is_absolute() && fits_constant_ports([a, b, addend]);
    fits.then_some([a.negated_if(term.is_negated()), b])
}

#[inline]
fn sum(cx: &mut Context, math: FastMath, mut terms: [(Value, Src); 2]) -> Src {
    if !math.contains(FastMath::CONTRACT) {
        return cx.mir.op2(AluOp::Add, terms[0].1, terms[1].1);
    }
    // The product to fuse is one that nothing else needs, and failing that the later one.
    let mut products = [factors(&cx.mir, terms[0].1, terms[1].1), factors(&cx.mir, terms[1].1, terms[0].1)];
    let rank = |(value, term): (Value, Src)| (cx.is_used_once(value), term.node_index());
    if products[0].is_some() && (products[1].is_none() || rank(terms[0]) > rank(terms[1])) {
        (terms, products[1]) = ([terms[1], terms[0]], products[0]);
    }
    let [(addend_value, addend), (term_value, term)] = terms;
    let may_regroup = math.contains(FastMath::REASSOCIATE);
    let result = match products[1] {
        Some([a, b]) => match cx.exclusive(term_value).filter(|&id| precedes(addend, id)) {
            Some(id) => make_mul_add(&mut cx.mir, id, [a, b, addend]),
            None => {
                let op = cx.mir.nearby(term).map_or(AluOp::MuladdIeee, |(product, _)| with_addend(product.op));
                cx.mir.add_alu(op, a, b, addend)
            }
        },
        None if may_regroup && add_to_chain(cx, term_value, term, addend) => return term,
        None if may_regroup && add_to_chain(cx, addend_value, addend, term) => return addend,
        None => cx.mir.add_alu(AluOp::Add, addend, term, Src::NONE),
    };
    if may_regroup && may_be_regrouped(cx, addend_value) {
        chain(&mut cx.mir, addend, result);
    }
    if may_regroup
        && may_be_regrouped(cx, term_value)
        && cx.mir.node(result).as_alu().is_some_and(|alu| alu.op == AluOp::Add)
    {
        chain(&mut cx.mir, term, result);
    }
    Src::node(result)
}

/// Whether the parts of `value` may be added up in any order with those of the one sum that uses it.
#[inline]
fn may_be_regrouped(cx: &Context, value: Value) -> bool {
    cx.is_used_once(value) && cx.ir[value].math().contains(FastMath::REASSOCIATE)
}

fn with_addend(product: AluOp) -> AluOp {
    if product == AluOp::Mul { AluOp::Muladd } else { AluOp::MuladdIeee }
}

/// Turns a product that has one use into a MULADD where it stands.
fn make_mul_add(mir: &mut Builder, id: NodeId, [a, b, addend]: [Src; 3]) -> NodeId {
    let node = mir.node_mut(id);
    (node.src, node.flags) = ([a, b, addend, Src::NONE], node.flags - Flags::MAY_FUSE);
    if let Kind::Alu(alu) = &mut node.kind {
        alu.op = with_addend(alu.op);
    }
    if let Some(used) = addend.as_node() {
        mir.count_use(used);
    }
    id
}

/// Adds `addend` to the first product of the chain that ends in `end`, which costs no slot.
fn add_to_chain(cx: &mut Context, value: Value, end: Src, addend: Src) -> bool {
    let may_add = may_be_regrouped(cx, value) && !end.has_modifiers() && !addend.is_absolute();
    let Some(mut id) = cx.exclusive(value).filter(|_| may_add) else { return false };
    for _ in 0..LONGEST_CHAIN {
        let Some((alu, &node)) = cx.mir.nearby(Src::node(id)).filter(|(alu, _)| alu.modifiers.is_empty()) else {
            break;
        };
        let [a, b, earlier, _] = node.src;
        if precedes(addend, id) && factors(&cx.mir, Src::node(id), addend).is_some() {
            make_mul_add(&mut cx.mir, id, [a, b, addend]);
            return true;
        }
        let is_step = |(step, node): (Alu, &Node)| step.next_term == id && node.uses == 1;
        match earlier.as_node() {
            Some(step) if alu.op == AluOp::MuladdIeee && cx.mir.nearby(earlier).is_some_and(is_step) => id = step,
            _ => break,
        }
    }
    false
}

/// Notes that `partial`, a sum or a product that nothing else uses, goes on in the sum `next`.
fn chain(mir: &mut Builder, partial: Src, next: NodeId) {
    let can = |(alu, node): (Alu, &Node)| {
        matches!(alu.op, AluOp::Mul | AluOp::MulIeee | AluOp::Muladd | AluOp::MuladdIeee | AluOp::Add)
            && node.uses == 1
            && alu.modifiers.is_empty()
    };
    if let Some(id) = partial.as_plain_node().filter(|_| mir.nearby(partial).is_some_and(can))
        && let Kind::Alu(alu) = &mut mir.node_mut(id).kind
    {
        alu.next_term = next;
    }
}

/// A chain of MULADDs, which the scheduler may issue as one dot product.
#[inline(never)]
pub(super) fn dot(cx: &mut Context, record: &Record) -> Src {
    let math = record.math();
    let may_regroup = math.contains(FastMath::REASSOCIATE | FastMath::CONTRACT);
    // A term that needs no product can start the chain for nothing.
    let mut may_start = may_regroup || math.contains(FastMath::LOOSE_ZERO);
    let (mut terms, mut sum) = (heapless::Vec::<[Src; 2], 4>::new(), Src::NONE);
    for &[a, b] in cx.ir.operands_of(record).as_chunks().0 {
        let (a, b) = (cx.value(a), cx.value(b));
        let [a, b] = if a.unmodified() == Src::ONE { [b, a] } else { [a, b] };
        if b.unmodified() == Src::ONE && may_start && sum == Src::NONE {
            sum = a.negated_if(b.is_negated());
        } else {
            terms.push([a, b]).must_fit();
        }
        may_start = may_regroup;
    }
    let (is_chained, mut partial) = (may_regroup && reads_few_uniforms(&terms, sum), NodeId::NONE);
    for &[a, b] in &terms {
        sum = if sum == Src::NONE { product(&mut cx.mir, math, a, b) } else { cx.mir.mul_add(a, b, sum) };
        let next = sum.as_node().filter(|_| is_chained).unwrap_or_default();
        if partial.is_some()
            && let Kind::Alu(alu) = &mut cx.mir.node_mut(partial).kind
        {
            alu.next_term = next;
        }
        partial = next;
    }
    sum
}

/// Whether `src` is there before node `id`.
fn precedes(src: Src, id: NodeId) -> bool {
    src.as_node().is_none_or(|node| node < id)
}

/// Whether one group can read all the uniforms of `terms` and `start`.
fn reads_few_uniforms(terms: &[[Src; 2]], start: Src) -> bool {
    let mut ports = [0; 2];
    let mut fits = |src: Src| {
        let wanted = src.constant_port(true);
        let is_port = |port: &&mut u32| **port == wanted || **port == 0;
        src.class() != Class::Constant || ports.iter_mut().find(is_port).map(|port| *port = wanted).is_some()
    };
    terms.iter().all(|&[a, b]| fits(a) && fits(b)) && fits(start)
}
