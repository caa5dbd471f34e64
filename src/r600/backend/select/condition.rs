//! Comparisons, and what tests them: selects, predicates and kills. A boolean is all ones or zero.

use super::Selector;
use crate::ir::{FastMath, Op, Record, Type, Value};
use crate::r600::backend::graph::{Flags, Node};
use crate::r600::backend::source::{Class, Src};
use crate::r600::isa::AluOp::{self, *};

/// One relation in all its forms.
struct Relation {
    boolean: AluOp,
    predicate: AluOp,
    kill: AluOp,
    /// For floats, the form that gives 1.0 or 0.0.
    number: Option<AluOp>,
    /// The boolean form of its negation, with the operands swapped. An ordered float relation has none.
    opposite: Option<AluOp>,
}

const fn relation(
    boolean: AluOp,
    predicate: AluOp,
    kill: AluOp,
    number: Option<AluOp>,
    opposite: Option<AluOp>,
) -> Relation {
    Relation { boolean, predicate, kill, number, opposite }
}

const EQUAL: Relation = relation(SeteInt, PredSeteInt, KilleInt, None, Some(SetneInt));
const UNEQUAL: Relation = relation(SetneInt, PredSetneInt, KillneInt, None, Some(SeteInt));
const RELATIONS: [Relation; 10] = [
    relation(SetgtDx10, PredSetgt, Killgt, Some(Setgt), None),
    relation(SetgeDx10, PredSetge, Killge, Some(Setge), None),
    relation(SeteDx10, PredSete, Kille, Some(Sete), Some(SetneDx10)),
    relation(SetneDx10, PredSetne, Killne, Some(Setne), Some(SeteDx10)),
    EQUAL,
    UNEQUAL,
    relation(SetgtInt, PredSetgtInt, KillgtInt, None, Some(SetgeInt)),
    relation(SetgeInt, PredSetgeInt, KillgeInt, None, Some(SetgtInt)),
    relation(SetgtUint, PredSetgtUint, KillgtUint, None, Some(SetgeUint)),
    relation(SetgeUint, PredSetgeUint, KillgeUint, None, Some(SetgtUint)),
];

fn relation_of(boolean: AluOp) -> Option<&'static Relation> {
    RELATIONS.iter().find(|relation| relation.boolean == boolean)
}

/// A relation between two operands.
#[derive(Clone, Copy)]
struct Test {
    relation: &'static Relation,
    a: Src,
    b: Src,
    /// Whether denormals and the bits of a NaN do not matter. A float select may flush the value that it passes on.
    is_loose: bool,
}

impl Test {
    fn negated(self) -> Option<Test> {
        Some(Test { relation: relation_of(self.relation.opposite?)?, a: self.b, b: self.a, ..self })
    }
}

impl Selector<'_, '_> {
    pub(super) fn compare(&mut self, record: &Record) -> Src {
        let (a, b) = (self.value(record.args[0]), self.value(record.args[1]));
        let (op, a, b) = match record.op() {
            Op::FEq => (SeteDx10, a, b),
            Op::FNe => (SetneDx10, a, b),
            Op::FLt => (SetgtDx10, b, a),
            Op::FLe => (SetgeDx10, b, a),
            Op::IEq => (SeteInt, a, b),
            Op::INe => (SetneInt, a, b),
            Op::ULt => (SetgtUint, b, a),
            Op::ULe => (SetgeUint, b, a),
            Op::SLt => (SetgtInt, b, a),
            _ => (SetgeInt, b, a),
        };
        let flags =
            if record.math().contains(FastMath::LOOSE_ZERO | FastMath::FINITE) { Flags::JOINS } else { Flags::empty() };
        Src::node(self.add(Node { flags, ..Node::alu(op, [a, b, Src::NONE]) }))
    }

    /// A condition without a NOT in front, and whether there was one.
    fn without_not(&self, condition: Src) -> (Src, bool) {
        self.nearby(condition).filter(|node| node.op == NotInt).map_or((condition, false), |node| (node.src[0], true))
    }

    fn comparison(&self, condition: Src) -> Option<Test> {
        let node = self.nearby(condition)?;
        Some(Test { relation: relation_of(node.op)?, a: node.src[0], b: node.src[1], is_loose: node.is(Flags::JOINS) })
    }

    /// Ends the region with the `form` of the test that holds where `condition` is `wanted`.
    fn add_test(&mut self, condition: Src, wanted: bool, form: fn(&Relation) -> AluOp) {
        let (condition, is_negated) = self.without_not(condition);
        let comparison = self.comparison(condition);
        let (direct, relation) =
            if wanted != is_negated { (comparison, &UNEQUAL) } else { (comparison.and_then(Test::negated), &EQUAL) };
        let direct = direct.filter(|test| !self.lacks_test(form(test.relation)));
        let (relation, a, b) = direct.map_or((relation, condition, Src::ZERO), |test| (test.relation, test.a, test.b));
        self.add(Node { flags: Flags::LAST | Flags::KEEP, ..Node::alu(form(relation), [a, b, Src::NONE]) });
    }

    /// Leaves active the lanes in which `condition` is `wanted`.
    pub(super) fn add_predicate(&mut self, condition: Src, wanted: bool) {
        self.add_test(condition, wanted, |relation| relation.predicate);
    }

    pub(super) fn add_kill(&mut self, condition: Src) {
        self.add_test(condition, true, |relation| relation.kill);
    }

    pub(super) fn choose(&mut self, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Src {
        let condition = self.value(condition);
        let (condition, is_negated) = self.without_not(condition);
        let (mut yes, mut no) = (self.value(if_true), self.value(if_false));
        if is_negated {
            core::mem::swap(&mut yes, &mut no);
        }
        let joined = self.comparison(condition).and_then(|test| match test.relation.number {
            Some(_) if ty == Type::F32 => self.choose_by_float(test, yes, no),
            Some(_) => None,
            None => self.choose_by_sign(test, yes, no),
        });
        joined.unwrap_or_else(|| {
            if no == Src::ZERO { self.int2(AndInt, condition, yes) } else { self.pick(condition, yes, no) }
        })
    }

    fn choose_by_float(&mut self, test: Test, yes: Src, no: Src) -> Option<Src> {
        let flag = if (yes, no) == (Src::ZERO, Src::ONE) {
            test.negated()
        } else {
            Some(test).filter(|_| (yes, no) == (Src::ONE, Src::ZERO))
        };
        if let Some(flag) = flag {
            return Some(self.op2(flag.relation.number?, flag.a, flag.b));
        } else if !test.is_loose {
            return None;
        } else if let Some(product) = self.legacy_product(test, yes, no) {
            return Some(product);
        }
        let against_zero = match (test.a.unmodified() == Src::ZERO, test.b.unmodified() == Src::ZERO) {
            (_, true) => Some(test.a),
            (true, _) => Some(-test.b),
            _ => None,
        };
        let (op, operands) = match (against_zero.filter(|tested| !tested.is_absolute()), test.relation.boolean) {
            (Some(tested), SetgtDx10) => (Cndgt, [tested, yes, no]),
            (Some(tested), SetgeDx10) => (Cndge, [tested, yes, no]),
            (Some(tested), SeteDx10) => (Cnde, [tested, yes, no]),
            (Some(tested), _) => (Cnde, [tested, no, yes]),
            // Only a float select can negate what it passes on.
            _ if [yes, no]
                .iter()
                .any(|arm| arm.is_negated() && matches!(arm.class(), Class::Node | Class::Constant)) =>
            {
                (Cnde, [self.op2(test.relation.number?, test.a, test.b), no, yes])
            }
            _ => return None,
        };
        Some(self.op3(op, operands))
    }

    /// `y == 0 ? 0 : log2(x) * y` is the multiplication in which zero times anything is zero. That also makes a power
    /// of 1 always 1, as IEEE does; any other product would lose a NaN.
    fn legacy_product(&mut self, test: Test, yes: Src, no: Src) -> Option<Src> {
        let is_guard = test.relation.boolean == SeteDx10 && test.b == Src::ZERO && yes == Src::ZERO;
        let product = self.nearby(no).filter(|_| is_guard && !no.has_modifiers())?;
        let [a, b, ..] = product.src;
        let is_logarithm = |factor: Src| factor.as_node().is_some_and(|id| self.graph.nodes[id].op == LogIeee);
        let is_power = (a == test.a && is_logarithm(b)) || (b == test.a && is_logarithm(a));
        let is_guarded = is_power && product.op == MulIeee && !product.is(Flags::OUTPUT_MODIFIERS);
        is_guarded.then(|| self.op2(Mul, a, b))
    }

    fn choose_by_sign(&mut self, test: Test, yes: Src, no: Src) -> Option<Src> {
        let (test, yes, no) = if test.a == Src::ZERO { (test.negated()?, no, yes) } else { (test, yes, no) };
        let (op, first, second) = match test.relation.boolean {
            _ if test.b != Src::ZERO => return None,
            SeteInt => (CndeInt, yes, no),
            SetneInt | SetgtUint => (CndeInt, no, yes),
            SetgtInt => (CndgtInt, yes, no),
            SetgeInt => (CndgeInt, yes, no),
            _ => return None,
        };
        let operands = [test.a, self.plain(first), self.plain(second)];
        Some(self.op3(op, operands))
    }
}
