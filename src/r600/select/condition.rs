//! Comparisons, and what tests them: selects, predicates and kills. A boolean is all ones or zero.

use super::{Builder, Context, emulated};
use crate::ir::{FastMath, Op, Record, Type};
use crate::r600::isa::AluOp::{self, *};
use crate::r600::mir::{Class, Flags, Kind, Node, Src};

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

pub(super) fn compare(cx: &mut Context, record: &Record) -> Src {
    let (a, b) = (cx.value(record.lhs()), cx.value(record.rhs()));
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
        if record.math().contains(FastMath::LOOSE_ZERO | FastMath::FINITE) { Flags::MAY_FUSE } else { Flags::empty() };
    Src::node(cx.mir.add(Node { flags, ..Node::alu(op, [a, b, Src::NONE]) }))
}

/// A condition without a NOT in front, and whether there was one.
fn without_not(mir: &Builder, condition: Src) -> (Src, bool) {
    mir.nearby(condition)
        .filter(|(alu, _)| alu.op == NotInt)
        .map_or((condition, false), |(_, node)| (node.src[0], true))
}

fn comparison(mir: &Builder, condition: Src) -> Option<Test> {
    let (alu, node @ &Node { src: [a, b, ..], .. }) = mir.nearby(condition)?;
    Some(Test { relation: relation_of(alu.op)?, a, b, is_loose: node.has_any(Flags::MAY_FUSE) })
}

/// Ends the region with the `form` of the test that holds where `condition` is `wanted`.
fn add_test(mir: &mut Builder, condition: Src, wanted: bool, form: fn(&Relation) -> AluOp) {
    let (condition, is_negated) = without_not(mir, condition);
    let comparison = comparison(mir, condition);
    let (direct, relation) =
        if wanted != is_negated { (comparison, &UNEQUAL) } else { (comparison.and_then(Test::negated), &EQUAL) };
    let direct = direct.filter(|test| !emulated::lacks_test(mir, form(test.relation)));
    let (relation, a, b) = direct.map_or((relation, condition, Src::ZERO), |test| (test.relation, test.a, test.b));
    mir.add(Node::new(Kind::Test(form(relation)), [a, b, Src::NONE, Src::NONE]).kept());
}

/// Leaves active the lanes in which `condition` is `wanted`.
pub(super) fn add_predicate(mir: &mut Builder, condition: Src, wanted: bool) {
    add_test(mir, condition, wanted, |relation| relation.predicate);
}

pub(super) fn add_kill(mir: &mut Builder, condition: Src) {
    add_test(mir, condition, true, |relation| relation.kill);
}

pub(super) fn choose(cx: &mut Context, record: &Record) -> Src {
    let (ty, select) = (record.ty(), record.select());
    let condition = cx.value(select.condition);
    let (condition, is_negated) = without_not(&cx.mir, condition);
    let (mut yes, mut no) = (cx.value(select.if_true), cx.value(select.if_false));
    if is_negated {
        core::mem::swap(&mut yes, &mut no);
    }
    if cx.has_pairs() && (yes, no) == (Src::MINUS_ONE_INT, Src::ZERO) {
        return condition;
    }
    let fused = comparison(&cx.mir, condition).and_then(|test| match test.relation.number {
        Some(_) if ty == Type::F32 => choose_by_float(&mut cx.mir, test, yes, no),
        Some(_) => None,
        None => choose_by_sign(&mut cx.mir, test, yes, no),
    });
    fused.unwrap_or_else(|| {
        if no == Src::ZERO { cx.mir.int2(AndInt, condition, yes) } else { cx.mir.pick(condition, yes, no) }
    })
}

fn choose_by_float(mir: &mut Builder, test: Test, yes: Src, no: Src) -> Option<Src> {
    let flag = if (yes, no) == (Src::ZERO, Src::ONE) {
        test.negated()
    } else {
        Some(test).filter(|_| (yes, no) == (Src::ONE, Src::ZERO))
    };
    if let Some(flag) = flag {
        return Some(mir.op2(flag.relation.number?, flag.a, flag.b));
    } else if !test.is_loose {
        return None;
    } else if let Some(product) = legacy_product(mir, test, yes, no) {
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
        _ if [yes, no].iter().any(|arm| arm.is_negated() && matches!(arm.class(), Class::Node | Class::Constant)) => {
            (Cnde, [mir.op2(test.relation.number?, test.a, test.b), no, yes])
        }
        _ => return None,
    };
    Some(mir.op3(op, operands))
}

/// `y == 0 ? 0 : log2(x) * y` is the multiplication in which zero times anything is zero. That also makes a power
/// of 1 always 1, as IEEE does; any other product would lose a NaN.
fn legacy_product(mir: &mut Builder, test: Test, yes: Src, no: Src) -> Option<Src> {
    let is_guard = test.relation.boolean == SeteDx10 && test.b == Src::ZERO && yes == Src::ZERO;
    let (product, &Node { src: [a, b, ..], .. }) = mir.nearby(no).filter(|_| is_guard && !no.has_modifiers())?;
    let is_logarithm =
        |factor: Src| factor.as_node().and_then(|id| mir.node(id).as_alu()).is_some_and(|alu| alu.op == LogIeee);
    let is_power = (a == test.a && is_logarithm(b)) || (b == test.a && is_logarithm(a));
    let is_guarded = is_power && product.op == MulIeee && product.modifiers.is_empty();
    is_guarded.then(|| mir.op2(Mul, a, b))
}

fn choose_by_sign(mir: &mut Builder, test: Test, yes: Src, no: Src) -> Option<Src> {
    let (test, yes, no) = if test.a == Src::ZERO { (test.negated()?, no, yes) } else { (test, yes, no) };
    let (op, first, second) = match test.relation.boolean {
        _ if test.b != Src::ZERO => return None,
        SeteInt => (CndeInt, yes, no),
        SetneInt | SetgtUint => (CndeInt, no, yes),
        SetgtInt => (CndgtInt, yes, no),
        SetgeInt => (CndgeInt, yes, no),
        _ => return None,
    };
    let operands = [test.a, mir.plain(first), mir.plain(second)];
    Some(mir.op3(op, operands))
}
