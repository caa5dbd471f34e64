//! What the Wii U gets in place of the operations that its emulators lack or misread. All of it is right on the chip too.

use super::Selector;
use super::operand::SIGN;
use crate::bounded::Bounded;
use crate::r600::Errata;
use crate::r600::backend::graph::{Flags, Kind, Node, NodeId};
use crate::r600::backend::source::Src;
use crate::r600::isa::AluOp::{self, *};
use crate::r600::isa::{AluFlags, FetchOp, fetch0, tex2};

const HALF_BITS: u32 = 16;
const LOW_HALF: u32 = 0xFFFF;
/// Keeps an estimated quotient from being too large. Five roundings, one of them an emulator's reciprocal, come to
/// less than eight units in the last place.
const NEARLY_ONE: f32 = 1.0 - 8.0 * f32::EPSILON;
/// Below this a divisor leaves a first remainder under 2^20, whose quotient a float gives exactly.
const SMALL_DIVISOR: u32 = 1 << 19;

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn is_emulated(&self) -> bool {
        self.target.chip.has(Errata::EMULATED)
    }

    /// Whether a predicate or a kill must be a comparison and a test of its result instead.
    #[inline]
    pub(super) fn lacks_test(&self, op: AluOp) -> bool {
        self.is_emulated() && matches!(op, PredSetgtUint | PredSetgeUint | Killne | KillgeInt | KillgtUint | KillgeUint)
    }

    /// Adds an idle integer operation. In a program with none Cemu's registers are floats, and it then converts a
    /// vertex's ids and makes invalid GLSL of a size query.
    pub(super) fn ask_for_integer_registers(&mut self) {
        if self.is_emulated() {
            self.add(Node { flags: Flags::KEEP, ..Node::alu(NotInt, [Src::ZERO, Src::NONE, Src::NONE]) });
        }
    }

    /// An operation on bits, whose operands have no modifiers.
    #[cold]
    pub(super) fn emulated_int2(&mut self, op: AluOp, a: Src, b: Src) -> Src {
        match (op, self.constant(b)) {
            (AndInt, Some(mask)) => self.keep_bits(a, mask),
            (LshrInt, Some(count)) => self.shift_right_by(a, count % u32::BITS),
            (LshrInt, None) => {
                // The sign bit alone, shifted arithmetically, is the negative of what it should be.
                let (rest, sign) = (self.keep_bits(a, !SIGN), self.keep_bits(a, SIGN));
                let (rest, sign) = (self.op2(AshrInt, rest, b), self.op2(AshrInt, sign, b));
                self.op2(SubInt, rest, sign)
            }
            (MulhiUint, _) => self.high_product(a, b),
            (MulhiInt, _) => {
                // A negative factor, taken as unsigned, is 2^32 too large.
                let unsigned = self.high_product(a, b);
                [(a, b), (b, a)].into_iter().fold(unsigned, |high, (factor, other)| {
                    let sign = self.with(AshrInt, factor, u32::BITS - 1);
                    let excess = self.op2(AndInt, sign, other);
                    self.op2(SubInt, high, excess)
                })
            }
            _ => self.op2(op, a, b),
        }
    }

    /// As `int2_with`, which would come back here.
    fn with(&mut self, op: AluOp, a: Src, constant: u32) -> Src {
        let constant = self.int(constant);
        self.op2(op, a, constant)
    }

    /// The operand and the constant of `a`, if it is an `op` of those.
    fn as_with(&self, op: AluOp, a: Src) -> Option<(Src, u32)> {
        let node = self.nearby(a).filter(|node| node.op == op)?;
        Some((node.src[0], self.constant(node.src[1])?))
    }

    /// Two masks in a row are one, so that the mask of a shift is free where the shader has its own.
    fn keep_bits(&mut self, a: Src, mask: u32) -> Src {
        let (a, earlier) = self.as_with(AndInt, a).unwrap_or((a, u32::MAX));
        self.with(AndInt, a, mask & earlier)
    }

    fn shift_right_by(&mut self, a: Src, count: u32) -> Src {
        let bound = self.as_with(AndInt, a).or(self.as_with(MinUint, a));
        let shifted = self.with(AshrInt, a, count);
        if bound.is_some_and(|(_, most)| most < SIGN) { shifted } else { self.keep_bits(shifted, u32::MAX >> count) }
    }

    /// Long multiplication, in halves.
    fn high_product(&mut self, a: Src, b: Src) -> Src {
        let (a_low, a_high) = (self.keep_bits(a, LOW_HALF), self.shift_right_by(a, HALF_BITS));
        let (b_low, b_high) = (self.keep_bits(b, LOW_HALF), self.shift_right_by(b, HALF_BITS));
        let lowest = self.op2(MulloInt, a_low, b_low);
        let (mut high, mut middle) = (self.op2(MulloInt, a_high, b_high), self.shift_right_by(lowest, HALF_BITS));
        for (a, b) in [(a_high, b_low), (a_low, b_high)] {
            let cross = self.op2(MulloInt, a, b);
            let sum = self.op2(AddInt, middle, cross);
            let carry = self.shift_right_by(sum, HALF_BITS);
            (high, middle) = (self.op2(AddInt, high, carry), self.keep_bits(sum, LOW_HALF));
        }
        high
    }

    /// An unsigned quotient and remainder, with no high product.
    ///
    /// The first estimate is short by less than 2^13 + 1. The same estimate of what is left is short by at most one.
    #[cold]
    pub(super) fn divide_by_estimates(&mut self, dividend: Src, divisor: Src) -> [Src; 2] {
        let constant = self.constant(divisor);
        let low_reciprocal = match constant {
            Some(constant) => self.float(NEARLY_ONE / constant as f32),
            None => {
                let as_float = self.op1(UintToFlt, divisor);
                let (reciprocal, nearly_one) = (self.op1(RecipIeee, as_float), self.float(NEARLY_ONE));
                self.mul(reciprocal, nearly_one)
            }
        };
        let [first, rest] = self.take_estimate(dividend, divisor, low_reciprocal, Src::ZERO);
        let is_small = constant.filter(|constant| (1..SMALL_DIVISOR).contains(constant));
        // With a half added, a quotient is never near enough to a whole number for a rounding to matter.
        let (factor, term) = match is_small {
            Some(constant) => (self.float(1.0 / constant as f32), self.float(0.5 / constant as f32)),
            None => (low_reciprocal, Src::ZERO),
        };
        let [second, remainder] = self.take_estimate(rest, divisor, factor, term);
        let quotient = self.op2(AddInt, first, second);
        if is_small.is_some() { [quotient, remainder] } else { self.correct_quotient([quotient, remainder], divisor) }
    }

    /// The whole part of `dividend * factor + term`, and what is left of the dividend after that many divisors.
    fn take_estimate(&mut self, dividend: Src, divisor: Src, factor: Src, term: Src) -> [Src; 2] {
        let as_float = self.op1(UintToFlt, dividend);
        let scaled = if term == Src::ZERO { self.mul(as_float, factor) } else { self.mul_add(as_float, factor, term) };
        let quotient = self.op1(FltToUint, scaled);
        let product = self.op2(MulloInt, quotient, divisor);
        [quotient, self.op2(SubInt, dividend, product)]
    }

    /// Cemu keeps one sampler for each texture, the last that a fetch names. So LD, which uses none, names the one that
    /// samples its texture.
    fn name_samplers_in_loads(&mut self) {
        let (mut samplers, generation) = ([0u8; 256], self.generation);
        for is_naming in [false, true] {
            for node in self.graph.nodes.iter().filter(|node| node.kind == Kind::Fetch) {
                let [first, _, third] = &mut self.graph.words[node.aux];
                let (op, sampler) = (fetch0::INST.get(*first), &mut samplers[Bounded(fetch0::RESOURCE.get(*first))]);
                if op >= FetchOp::Fetch4.number(generation) {
                    *sampler = tex2::SAMPLER.get(*third) as u8;
                } else if is_naming && op == FetchOp::Ld.number(generation) {
                    *third |= tex2::SAMPLER.put((*sampler).into());
                }
            }
        }
    }

    /// Once the graph is whole: every CUBE lane writes a register, and an inline 1 or -1 becomes a literal where it
    /// is not read as a signed integer.
    #[cold]
    pub(super) fn spell_out_for_emulators(&mut self) {
        self.name_samplers_in_loads();
        for id in 1..self.graph.nodes.len() as NodeId {
            let node = &mut self.graph.nodes[id];
            if node.op == Cube {
                node.flags |= Flags::KEEP;
            }
            let (op, mut operands) = (node.op, node.src);
            let is_float = op.has(AluFlags::FLOAT_IN);
            if node.kind == Kind::Alu
                && (is_float || matches!(op, UintToFlt | MaxUint | MinUint | SetgtUint | SetgeUint))
            {
                for operand in &mut operands {
                    let inline = operand.unmodified();
                    if inline == Src::MINUS_ONE_INT || (is_float && inline == Src::ONE_INT) {
                        *operand = self.literal(self.constant(*operand).unwrap_or_default());
                    }
                }
                self.graph.nodes[id].src = operands;
            }
        }
    }
}
