//! What the Wii U gets in place of the operations that its emulators lack or misread. All of it is right on the chip too.

use super::builder::{Builder, SIGN};
use super::integer;
use crate::bounded::Bounded;
use crate::r600::isa::AluOp::{self, *};
use crate::r600::isa::{AluFlags, FetchOp, fetch0, tex2};
use crate::r600::mir::{Flags, Issue, Kind, Node, Src};

const HALF_BITS: u32 = 16;
const LOW_HALF: u32 = 0xFFFF;
/// Keeps an estimated quotient from being too large. Five roundings, one of them an emulator's reciprocal, come to
/// less than eight units in the last place.
const NEARLY_ONE: f32 = 1.0 - 8.0 * f32::EPSILON;
/// Below this a divisor leaves a first remainder under 2^20, whose quotient a float gives exactly.
const SMALL_DIVISOR: u32 = 1 << 19;

/// Whether a predicate or a kill must be a comparison and a test of its result instead.
#[inline]
pub(super) fn lacks_test(mir: &Builder, op: AluOp) -> bool {
    mir.is_emulated() && matches!(op, PredSetgtUint | PredSetgeUint | Killne | KillgeInt | KillgtUint | KillgeUint)
}

/// Adds an idle integer operation. In a program with none Cemu's registers are floats, and it then converts a
/// vertex's ids and makes invalid GLSL of a size query.
pub fn ask_for_integer_registers(mir: &mut Builder) {
    if mir.is_emulated() {
        mir.add(Node::alu(NotInt, [Src::ZERO, Src::NONE, Src::NONE]).kept());
    }
}

/// An operation on bits, whose operands have no modifiers.
#[cold]
pub(super) fn int2(mir: &mut Builder, op: AluOp, a: Src, b: Src) -> Src {
    match (op, mir.constant(b)) {
        (AndInt, Some(mask)) => keep_bits(mir, a, mask),
        (LshrInt, Some(count)) => shift_right_by(mir, a, count % u32::BITS),
        (LshrInt, None) => {
            // The sign bit alone, shifted arithmetically, is the negative of what it should be.
            let (rest, sign) = (keep_bits(mir, a, !SIGN), keep_bits(mir, a, SIGN));
            let (rest, sign) = (mir.op2(AshrInt, rest, b), mir.op2(AshrInt, sign, b));
            mir.op2(SubInt, rest, sign)
        }
        (MulhiUint, _) => high_product(mir, a, b),
        (MulhiInt, _) => {
            // A negative factor, taken as unsigned, is 2^32 too large.
            let unsigned = high_product(mir, a, b);
            [(a, b), (b, a)].into_iter().fold(unsigned, |high, (factor, other)| {
                let sign = with(mir, AshrInt, factor, u32::BITS - 1);
                let excess = mir.op2(AndInt, sign, other);
                mir.op2(SubInt, high, excess)
            })
        }
        _ => mir.op2(op, a, b),
    }
}

/// As `int2_with`, which would come back here.
fn with(mir: &mut Builder, op: AluOp, a: Src, constant: u32) -> Src {
    let constant = mir.int(constant);
    mir.op2(op, a, constant)
}

/// Two masks in a row are one, so that the mask of a shift is free where the shader has its own.
fn keep_bits(mir: &mut Builder, a: Src, mask: u32) -> Src {
    let (a, earlier) = mir.as_with(AndInt, a).unwrap_or((a, u32::MAX));
    with(mir, AndInt, a, mask & earlier)
}

fn shift_right_by(mir: &mut Builder, a: Src, count: u32) -> Src {
    let bound = mir.as_with(AndInt, a).or(mir.as_with(MinUint, a));
    let shifted = with(mir, AshrInt, a, count);
    if bound.is_some_and(|(_, most)| most < SIGN) { shifted } else { keep_bits(mir, shifted, u32::MAX >> count) }
}

/// Long multiplication, in halves.
fn high_product(mir: &mut Builder, a: Src, b: Src) -> Src {
    let (a_low, a_high) = (keep_bits(mir, a, LOW_HALF), shift_right_by(mir, a, HALF_BITS));
    let (b_low, b_high) = (keep_bits(mir, b, LOW_HALF), shift_right_by(mir, b, HALF_BITS));
    let lowest = mir.op2(MulloInt, a_low, b_low);
    let (mut high, mut middle) = (mir.op2(MulloInt, a_high, b_high), shift_right_by(mir, lowest, HALF_BITS));
    for (a, b) in [(a_high, b_low), (a_low, b_high)] {
        let cross = mir.op2(MulloInt, a, b);
        let sum = mir.op2(AddInt, middle, cross);
        let carry = shift_right_by(mir, sum, HALF_BITS);
        (high, middle) = (mir.op2(AddInt, high, carry), keep_bits(mir, sum, LOW_HALF));
    }
    high
}

/// An unsigned quotient and remainder, with no high product.
///
/// The first estimate is short by less than 2^13 + 1. The same estimate of what is left is short by at most one.
#[cold]
pub(super) fn divide_by_estimates(mir: &mut Builder, dividend: Src, divisor: Src) -> [Src; 2] {
    let constant = mir.constant(divisor);
    let low_reciprocal = match constant {
        Some(constant) => mir.float(NEARLY_ONE / constant as f32),
        None => {
            let as_float = mir.op1(UintToFlt, divisor);
            let (reciprocal, nearly_one) = (mir.op1(RecipIeee, as_float), mir.float(NEARLY_ONE));
            mir.mul(reciprocal, nearly_one)
        }
    };
    let [first, rest] = take_estimate(mir, dividend, divisor, low_reciprocal, Src::ZERO);
    let is_small = constant.filter(|constant| (1..SMALL_DIVISOR).contains(constant));
    // With a half added, a quotient is never near enough to a whole number for a rounding to matter.
    let (factor, term) = match is_small {
        Some(constant) => (mir.float(1.0 / constant as f32), mir.float(0.5 / constant as f32)),
        None => (low_reciprocal, Src::ZERO),
    };
    let [second, remainder] = take_estimate(mir, rest, divisor, factor, term);
    let quotient = mir.op2(AddInt, first, second);
    if is_small.is_some() {
        [quotient, remainder]
    } else {
        integer::correct_quotient(mir, [quotient, remainder], divisor)
    }
}

/// The whole part of `dividend * factor + term`, and what is left of the dividend after that many divisors.
fn take_estimate(mir: &mut Builder, dividend: Src, divisor: Src, factor: Src, term: Src) -> [Src; 2] {
    let as_float = mir.op1(UintToFlt, dividend);
    let scaled = if term == Src::ZERO { mir.mul(as_float, factor) } else { mir.mul_add(as_float, factor, term) };
    let quotient = mir.op1(FltToUint, scaled);
    let product = mir.op2(MulloInt, quotient, divisor);
    [quotient, mir.op2(SubInt, dividend, product)]
}

/// Cemu keeps one sampler for each texture, the last that a fetch names. So LD, which uses none, names the one that
/// samples its texture.
fn name_samplers_in_loads(mir: &mut Builder) {
    let (mut samplers, generation) = ([0u8; 256], mir.generation());
    for is_naming in [false, true] {
        for id in mir.graph().ids() {
            let Kind::Fetch(fetch) = mir.node(id).kind else { continue };
            let [first, _, third] = mir.words_mut(fetch.words);
            let (op, sampler) = (fetch0::INST.get(*first), &mut samplers[Bounded(fetch0::RESOURCE.get(*first))]);
            if op >= FetchOp::Fetch4.number(generation) {
                *sampler = tex2::SAMPLER.get(*third) as u8;
            } else if is_naming && op == FetchOp::Ld.number(generation) {
                *third |= tex2::SAMPLER.put((*sampler).into());
            }
        }
    }
}

/// Once the graph is whole: every CUBE slot writes a register, and an inline 1 or -1 becomes a literal where it
/// is not read as a signed integer.
#[cold]
pub(super) fn spell_out(mir: &mut Builder) {
    name_samplers_in_loads(mir);
    for id in mir.graph().ids() {
        let node = mir.node_mut(id);
        let (Issue::InGroup(op), mut operands) = (node.kind.issue(), node.src) else { continue };
        if op == Cube {
            node.flags |= Flags::KEEP;
        }
        let is_float = op.has(AluFlags::FLOAT_IN);
        if is_float || matches!(op, UintToFlt | MaxUint | MinUint | SetgtUint | SetgeUint) {
            for operand in &mut operands {
                let inline = operand.unmodified();
                if inline == Src::MINUS_ONE_INT || (is_float && inline == Src::ONE_INT) {
                    *operand = mir.literal(mir.constant(*operand).unwrap_or_default());
                }
            }
            mir.node_mut(id).src = operands;
        }
    }
}
