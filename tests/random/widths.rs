//! What the generator needs for numbers of 8, 16 and 64 bits. They come from 32-bit inputs, and end in 32-bit outputs.

use kiln_emulate::Random;
use shaderkiln::internal::{OpTable, Shape, Traits};
use shaderkiln::ir::Op;

use crate::tree::{Expr, Ty};

/// The result and operand types of each use of `op` that has one of the types `others`.
pub fn signatures(op: Op, others: &[Ty]) -> Vec<(Ty, Vec<Ty>)> {
    let (numbers, mut uses) = ([others, &[Ty::Int, Ty::Float]].concat(), Vec::new());
    for (from, to) in numbers.iter().flat_map(|&from| numbers.iter().map(move |&to| (from, to))) {
        let (is_float, is_same) = (from.is_float(), from == to);
        let is_transcendental = matches!(op, Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos);
        let (fits, result, operands) = match (op, op.shape()) {
            _ if !others.contains(&from) && !others.contains(&to) => continue,
            (Op::Dot, _) => (is_same && is_float, to, vec![from; 4]),
            _ if !op.is(Traits::SCALAR) || matches!(op, Op::Index | Op::FMulLegacy) => continue,
            (Op::Select, _) => (is_same, to, vec![Ty::Bool, from, from]),
            (Op::Bitcast, _) => (!is_same && from.in_ir().bits() == to.in_ir().bits(), to, vec![from]),
            (Op::Pack64, _) => ((from, to) == (Ty::Int, Ty::Long), to, vec![from; 2]),
            (Op::Low32 | Op::High32, _) => ((from, to) == (Ty::Long, Ty::Int), to, vec![from]),
            (_, Shape::FloatUnary) => (is_same && is_float && !(is_transcendental && to == Ty::Double), to, vec![from]),
            (_, Shape::FloatBinary) => (is_same && is_float, to, vec![from; 2]),
            (_, Shape::FloatCompare) => (is_same && is_float, Ty::Bool, vec![from; 2]),
            (_, Shape::IntBinary | Shape::BitsBinary) => (is_same && !is_float, to, vec![from; 2]),
            (_, Shape::IntCompare) => (is_same && !is_float, Ty::Bool, vec![from; 2]),
            (_, Shape::BitsUnary) => (is_same && !is_float, to, vec![from]),
            (_, Shape::Shift) => (is_same && !is_float, to, vec![from, Ty::Int]),
            (_, Shape::FloatToInt) => (is_float && !to.is_float(), to, vec![from]),
            (_, Shape::IntToFloat) => (!is_float && to.is_float(), to, vec![from]),
            (_, Shape::FloatToFloat) => (!is_same && is_float && to.is_float(), to, vec![from]),
            (_, Shape::IntToInt) => (!is_same && !is_float && !to.is_float(), to, vec![from]),
            _ => continue,
        };
        uses.extend(fits.then_some((result, operands)));
    }
    uses
}

fn apply(op: Op, ty: Ty, operand: Expr) -> Expr {
    Expr::Apply(op, ty, vec![operand])
}

/// A number of type `ty`, made of some of these.
pub fn from_32_bits(random: &mut Random, ty: Ty, [low, high]: [Expr; 2], float: Expr) -> Expr {
    match ty {
        Ty::Half | Ty::Double if random.chance(70) => apply(Op::FConvert, ty, float),
        Ty::Half => apply(Op::Bitcast, ty, apply(Op::UConvert, Ty::Short, low)),
        Ty::Double => apply(Op::Bitcast, ty, Expr::Apply(Op::Pack64, Ty::Long, vec![low, high])),
        Ty::Long if random.chance(70) => Expr::Apply(Op::Pack64, ty, vec![low, high]),
        _ => apply(random.pick(&[Op::SConvert, Op::UConvert]), ty, low),
    }
}

/// A boolean or a 32-bit number that every bit of `value` goes into, and its type.
pub fn in_32_bits(value: Expr) -> (Ty, Expr) {
    match value.ty() {
        Ty::Byte | Ty::Short => (Ty::Int, apply(Op::SConvert, Ty::Int, value)),
        Ty::Half => (Ty::Float, apply(Op::FConvert, Ty::Float, value)),
        Ty::Double => in_32_bits(apply(Op::Bitcast, Ty::Long, value)),
        Ty::Long => {
            let halves = [Op::Low32, Op::High32].map(|op| apply(op, Ty::Int, value.clone()));
            (Ty::Int, Expr::Apply(Op::ISub, Ty::Int, halves.into()))
        }
        ty => (ty, value),
    }
}
