//! Float arithmetic: modifiers, MULADD, chains of products, and the range reduction of sine and cosine.

use core::f32::consts::{PI, TAU};

use super::Selector;
use super::operand::{Derivation, fits_constant_ports};
use crate::bounded::MustFit;
use crate::ir::float::is_power_of_two;
use crate::ir::{FastMath, Op, Record, Type, Value};
use crate::r600::Generation;
use crate::r600::backend::graph::{Flags, Node, NodeId};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::{AluFlags, AluOp, omod};

/// How far back along a chain of MULADDs its first product is looked for.
const LONGEST_CHAIN: usize = 8;

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn float_unary(&mut self, record: &Record) -> Src {
        let a = self.value(record.args[0]);
        let op = match record.op() {
            Op::FNeg => return -a,
            Op::FAbs => return a.absolute(),
            Op::Saturate => return self.saturate(record.args[0], a),
            Op::Sin | Op::Cos => {
                let may_regroup = record.math().contains(FastMath::REASSOCIATE);
                let reduce = |selector: &mut Self| selector.reduce_angle(a, may_regroup);
                let angle = self.derive(Derivation::Angle { may_regroup }, a.key(), reduce);
                return self.op1(if record.op() == Op::Sin { AluOp::Sin } else { AluOp::Cos }, angle);
            }
            Op::Floor => AluOp::Floor,
            Op::Ceil if self.is_emulated() => return -self.op1(AluOp::Floor, -a),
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
        self.op1(op, a)
    }

    fn saturate(&mut self, value: Value, src: Src) -> Src {
        let producer = self.exclusive(value).filter(|&id| self.graph.nodes[id].op.has(AluFlags::CLAMPS));
        let id = producer.unwrap_or_else(|| self.add(Node::mov(src)));
        self.graph.nodes[id].flags = self.graph.nodes[id].flags.difference(Flags::JOINS) | Flags::CLAMP;
        Src::node(id)
    }

    /// Brings an angle within half a turn of zero: in turns, or on R600 in radians.
    fn reduce_angle(&mut self, radians: Src, may_regroup: bool) -> Src {
        let (mut angle, mut scale, mut shift) = (radians, 1.0 / TAU, 0.5);
        // A constant factor or term of the angle joins those of the reduction.
        if may_regroup
            && let Some(node) =
                self.nearby(radians).filter(|node| !radians.is_absolute() && !node.is(Flags::OUTPUT_MODIFIERS))
        {
            let signed = if radians.is_negated() { -scale } else { scale };
            let number =
                |src| self.constant(src).map(f32::from_bits).filter(|number| (1e-20..1e6).contains(&number.abs()));
            match (node.op, number(node.src[1]), number(node.src[2])) {
                (AluOp::MulIeee, Some(factor), _) => (angle, scale) = (node.src[0], signed * factor),
                (AluOp::Add, Some(term), _) => (angle, scale, shift) = (node.src[0], signed, shift + signed * term),
                (AluOp::MuladdIeee, Some(factor), Some(term)) => {
                    (angle, scale, shift) = (node.src[0], signed * factor, shift + signed * term)
                }
                _ => {}
            }
        }
        let (scale, shift) = (self.float(scale), self.float(shift));
        let turns = self.mul_add(angle, scale, shift);
        let fraction = self.op1(AluOp::Fract, turns);
        if self.generation != Generation::R600 {
            return self.op2(AluOp::Add, fraction, -Src::HALF);
        }
        let (turn, half_turn) = (self.float(TAU), self.float(PI));
        self.mul_add(fraction, turn, -half_turn)
    }

    #[inline]
    pub(super) fn float_binary(&mut self, record: &Record) -> Src {
        let [left, right, ..] = record.args;
        let (a, b) = (self.value(left), self.value(right));
        match record.op() {
            Op::FAdd => self.sum(record.math(), [(left, a), (right, b)]),
            Op::FSub => self.sum(record.math(), [(left, a), (right, -b)]),
            Op::FMul => self.scale_output(record.math(), left, b).unwrap_or_else(|| self.product(record.math(), a, b)),
            Op::FDiv => self.quotient(record.math(), a, b),
            Op::FMin => self.op2(AluOp::MinDx10, a, b),
            _ => self.op2(AluOp::MaxDx10, a, b),
        }
    }

    /// The chip has only a reciprocal. Unless that is permitted, a quotient that is a whole number is made exact.
    fn quotient(&mut self, math: FastMath, a: Src, b: Src) -> Src {
        let divisor = self.constant(b);
        let reciprocal =
            match divisor.map(|bits| 1.0 / f32::from_bits(bits)).filter(|number| (1e-30..1e30).contains(&number.abs()))
            {
                Some(number) => self.float(number),
                None => self.derive(Derivation::Reciprocal, b.key(), |selector| selector.op1(AluOp::RecipIeee, b)),
            };
        let near = self.product(math, a, reciprocal);
        if math.contains(FastMath::RECIPROCAL) || divisor.is_some_and(|bits| is_power_of_two(Type::F32, bits.into())) {
            return near;
        }
        let whole = self.op1(AluOp::Rndne, near);
        let multiple = self.mul(whole, b);
        let is_multiple = self.op2(AluOp::SeteDx10, multiple, a);
        self.pick(is_multiple, whole, near)
    }

    #[inline]
    fn product(&mut self, math: FastMath, a: Src, b: Src) -> Src {
        let flags = if math.contains(FastMath::CONTRACT) && !a.is_absolute() && !b.is_absolute() {
            Flags::JOINS
        } else {
            Flags::empty()
        };
        let id = self.add_alu(AluOp::MulIeee, a, b, Src::NONE);
        self.graph.nodes[id].flags = flags;
        Src::node(id)
    }

    /// Makes a factor of 2, 4 or a half the output scale of the operation before.
    #[inline]
    fn scale_output(&mut self, math: FastMath, value: Value, factor: Src) -> Option<Src> {
        let scale = match f32::from_bits(self.constant(factor.unmodified())?) {
            2.0 => omod::TIMES_2,
            4.0 => omod::TIMES_4,
            0.5 => omod::HALF,
            _ => return None,
        };
        let id = self.exclusive(value).filter(|_| math.contains(FastMath::CONTRACT))?;
        let node = &mut self.graph.nodes[id];
        (node.op.has(AluFlags::SCALES) && !node.is(Flags::OUTPUT_MODIFIERS)).then(|| {
            node.flags = node.flags.difference(Flags::JOINS) | Flags::from_bits_retain(scale as u16);
            Src::node(id).negated_if(factor.is_negated())
        })
    }

    /// The two factors of `term`, if it is a product that can become a MULADD with `addend`.
    #[inline]
    fn factors(&self, term: Src, addend: Src) -> Option<[Src; 2]> {
        let product = self.nearby(term).filter(|node| node.op == AluOp::MulIeee && node.is(Flags::JOINS))?;
        let [a, b, ..] = product.src;
        let fits = !term.is_absolute() && !addend.is_absolute() && fits_constant_ports([a, b, addend]);
        fits.then_some([a.negated_if(term.is_negated()), b])
    }

    fn sum(&mut self, math: FastMath, mut terms: [(Value, Src); 2]) -> Src {
        if !math.contains(FastMath::CONTRACT) {
            return self.op2(AluOp::Add, terms[0].1, terms[1].1);
        }
        // The product to join is one that nothing else needs, and failing that the later one.
        let rank = |(value, term): (Value, Src), addend| {
            self.factors(term, addend).map(|_| (self.is_used_once(value), term.payload()))
        };
        if rank(terms[0], terms[1].1) > rank(terms[1], terms[0].1) {
            terms.swap(0, 1);
        }
        let [(addend_value, addend), (term_value, term)] = terms;
        let may_regroup = math.contains(FastMath::REASSOCIATE);
        let result = match self.factors(term, addend) {
            Some([a, b]) => match self.exclusive(term_value).filter(|&id| precedes(addend, id)) {
                Some(id) => self.make_mul_add(id, [a, b, addend]),
                None => self.add_alu(AluOp::MuladdIeee, a, b, addend),
            },
            None if may_regroup && self.add_to_chain(term_value, term, addend) => return term,
            None if may_regroup && self.add_to_chain(addend_value, addend, term) => return addend,
            None => self.add_alu(AluOp::Add, addend, term, Src::NONE),
        };
        if may_regroup && self.may_be_regrouped(addend_value) {
            self.link(addend, result);
        }
        if may_regroup && self.may_be_regrouped(term_value) && self.graph.nodes[result].op == AluOp::Add {
            self.link(term, result);
        }
        Src::node(result)
    }

    /// Whether the parts of `value` may be added up in any order with those of the one sum that uses it.
    #[inline]
    fn may_be_regrouped(&self, value: Value) -> bool {
        self.is_used_once(value) && self.ir[value].math().contains(FastMath::REASSOCIATE)
    }

    /// Turns a product that has one use into a MULADD where it stands.
    fn make_mul_add(&mut self, id: NodeId, [a, b, addend]: [Src; 3]) -> NodeId {
        let node = &mut self.graph.nodes[id];
        (node.op, node.src, node.flags) =
            (AluOp::MuladdIeee, [a, b, addend, Src::NONE], node.flags.difference(Flags::JOINS));
        addend.as_node().into_iter().for_each(|used| self.count_use(used));
        id
    }

    /// Adds `addend` to the first product of the chain that ends in `end`, which costs no slot.
    fn add_to_chain(&mut self, value: Value, end: Src, addend: Src) -> bool {
        let may_add = self.may_be_regrouped(value) && !end.has_modifiers() && !addend.is_absolute();
        let Some(mut id) = self.exclusive(value).filter(|_| may_add) else { return false };
        for _ in 0..LONGEST_CHAIN {
            let Some(&node) = self.nearby(Src::node(id)).filter(|node| !node.is(Flags::OUTPUT_MODIFIERS)) else {
                break;
            };
            let [a, b, earlier, _] = node.src;
            if precedes(addend, id) && self.factors(Src::node(id), addend).is_some() {
                self.make_mul_add(id, [a, b, addend]);
                return true;
            }
            match self.nearby(earlier) {
                Some(link)
                    if node.op == AluOp::MuladdIeee && link.is(Flags::LINKED) && link.uses == 1 && link.aux == id =>
                {
                    id = earlier.payload()
                }
                _ => break,
            }
        }
        false
    }

    /// Notes that `partial`, a sum or a product that nothing else uses, goes on in the sum `next`.
    fn link(&mut self, partial: Src, next: NodeId) {
        let can = |node: &Node| {
            matches!(node.op, AluOp::MulIeee | AluOp::MuladdIeee | AluOp::Add)
                && node.uses == 1
                && !node.is(Flags::OUTPUT_MODIFIERS)
        };
        if !partial.has_modifiers() && self.nearby(partial).is_some_and(can) {
            let node = &mut self.graph.nodes[partial.payload()];
            (node.flags, node.aux) = (node.flags | Flags::LINKED, next);
        }
    }

    /// A chain of MULADDs, which the scheduler may issue as one dot product.
    pub(super) fn dot(&mut self, value: Value) -> Src {
        let math = self.ir[value].math();
        let may_regroup = math.contains(FastMath::REASSOCIATE | FastMath::CONTRACT);
        let mut terms = heapless::Vec::<[Src; 2], 4>::new();
        for &[a, b] in self.ir.operands(value).as_chunks().0 {
            let (a, b) = (self.value(a), self.value(b));
            terms.push(if a.unmodified() == Src::ONE { [b, a] } else { [a, b] }).must_fit();
        }
        // A term that needs no product can start the chain for nothing.
        let bare = terms.iter().position(|[_, factor]| factor.unmodified() == Src::ONE);
        let bare = bare.filter(|&at| may_regroup || (at == 0 && math.contains(FastMath::LOOSE_ZERO)));
        let mut sum = bare.and_then(|at| terms.get(at)).map_or(Src::NONE, |&[a, one]| a.negated_if(one.is_negated()));
        let is_linked = may_regroup && reads_few_uniforms(&terms);
        let first = self.next_node();
        for (_, &[a, b]) in terms.iter().enumerate().filter(|(at, _)| Some(*at) != bare) {
            let next = if sum == Src::NONE { self.product(math, a, b) } else { self.mul_add(a, b, sum) };
            if is_linked && sum.as_node().is_some_and(|partial| partial >= first) {
                self.link(sum, next.payload());
            }
            sum = next;
        }
        sum
    }
}

/// Whether `src` is there before node `id`.
fn precedes(src: Src, id: NodeId) -> bool {
    src.as_node().is_none_or(|node| node < id)
}

/// Whether one group can read all the uniforms of `terms`.
fn reads_few_uniforms(terms: &[[Src; 2]]) -> bool {
    let mut ports = [0; 2];
    let mut uniforms =
        terms.as_flattened().iter().filter(|src| src.class() == Class::Constant).map(|src| src.constant_port(true));
    uniforms.all(|wanted| {
        ports.iter_mut().find(|port| **port == wanted || **port == 0).map(|port| *port = wanted).is_some()
    })
}
