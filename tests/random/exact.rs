//! Keeps a program's floats so short that no sum or product rounds, however it is grouped or fused. Fast math must then
//! give the oracle's bits, but for the sign of a zero.
//!
//! Each expression has a bound on its binary digits before and after the point. Where a result could outgrow a float, or
//! a stored value the bound that loads assume, the values are first wrapped to small integers.

use shaderkiln::internal::{OpTable, Traits};
use shaderkiln::ir::Op;

use crate::tree::{Expr, Parts, Place, Statement, Storage, Ty};

/// A value is at most 2 to the power `whole` in size, and a multiple of 2 to the power `-fraction`.
#[derive(Clone, Copy, Default)]
struct Digits {
    whole: u32,
    fraction: u32,
}

/// What inputs, uniforms, tables and variables hold.
const STORED: Digits = Digits { whole: 4, fraction: 1 };
const WRAPPED: Digits = Digits { whole: STORED.whole, fraction: 0 };
/// A float has 24. Wrapping a short value of only fractional digits takes four more.
const MOST_DIGITS: u32 = 20;

impl Digits {
    fn of(number: f32) -> Digits {
        let whole = (0..).find(|&power| number.abs() <= 2f32.powi(power)).unwrap() as u32;
        let fraction = (0..).find(|&power| (number * 2f32.powi(power)).fract() == 0.0).unwrap() as u32;
        Digits { whole, fraction }
    }

    fn either(self, other: Digits) -> Digits {
        Digits { whole: self.whole.max(other.whole), fraction: self.fraction.max(other.fraction) }
    }

    fn plus(self, other: Digits) -> Digits {
        let either = self.either(other);
        Digits { whole: either.whole + 1, ..either }
    }

    fn times(self, other: Digits) -> Digits {
        Digits { whole: self.whole + other.whole, fraction: self.fraction + other.fraction }
    }
}

/// Whether `op` is exact on short operands. A divisor must be a constant power of two.
pub fn permits(op: Op, result: Ty) -> bool {
    let rounds = matches!(op, Op::Rcp | Op::Sqrt | Op::Rsqrt | Op::Exp2 | Op::Log2 | Op::Sin | Op::Cos);
    !rounds && (result != Ty::Float || op.is(Traits::FLOAT) || matches!(op, Op::Select | Op::SToF | Op::UToF))
}

fn apply(op: Op, operands: &[Expr]) -> Expr {
    Expr::Apply(op, Ty::Float, operands.to_vec())
}

fn float(number: f32) -> Expr {
    Expr::Constant(Ty::Float, number.to_bits().into())
}

/// The first digits after the point, as an integer.
fn leading_digits(value: Expr) -> Expr {
    apply(Op::Floor, &[apply(Op::FMul, &[apply(Op::Fract, &[value]), float((1 << WRAPPED.whole) as f32)])])
}

fn wrap(value: &mut Expr) {
    *value = leading_digits(apply(Op::FMul, &[value.clone(), float(1.0 / (1 << WRAPPED.whole) as f32)]));
}

fn result_of(op: Op, operands: &[Expr], digits: &[Digits]) -> Digits {
    match (op, digits) {
        (Op::FAdd | Op::FSub, &[a, b]) => a.plus(b),
        (Op::FMul, &[a, b]) => a.times(b),
        (Op::FDiv, &[a, _]) => {
            let Expr::Constant(_, divisor) = operands[1] else { panic!("a divisor is not constant") };
            a.times(Digits::of(1.0 / f32::from_bits(divisor as u32)))
        }
        (Op::Dot, _) => digits.chunks(2).map(|pair| pair[0].times(pair[1])).reduce(Digits::plus).unwrap(),
        (Op::Ddx | Op::Ddy, &[a]) => a.plus(a),
        (Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven, &[a]) => Digits { fraction: 0, ..a },
        (Op::Fract | Op::Saturate, &[a]) => Digits { whole: 0, ..a },
        (Op::SToF | Op::UToF, _) => WRAPPED,
        _ => digits.iter().copied().fold(Digits::default(), Digits::either),
    }
}

/// Gives the digits of a float, and none for another type.
fn shorten(expression: &mut Expr) -> Digits {
    let is_float = expression.ty() == Ty::Float;
    match expression {
        Expr::Constant(_, bits) if is_float => Digits::of(f32::from_bits(*bits as u32)),
        Expr::Constant(..) => Digits::default(),
        Expr::Load(place) => {
            shorten_indices(place);
            if is_float { STORED } else { Digits::default() }
        }
        Expr::Apply(op, _, operands) => {
            let mut digits: Vec<_> = operands.iter_mut().map(shorten).collect();
            if matches!(op, Op::SToF | Op::UToF) {
                let mask = Expr::Constant(Ty::Int, (1 << WRAPPED.whole) - 1);
                operands[0] = Expr::Apply(Op::And, Ty::Int, vec![operands[0].clone(), mask]);
            }
            loop {
                let result = if is_float { result_of(*op, operands, &digits) } else { Digits::default() };
                if result.whole + result.fraction <= MOST_DIGITS {
                    return result;
                }
                let longest = (0..digits.len()).max_by_key(|&at| digits[at].whole + digits[at].fraction).unwrap();
                wrap(&mut operands[longest]);
                digits[longest] = WRAPPED;
            }
        }
    }
}

fn shorten_indices(place: &mut Place) {
    for index in &mut place.indices {
        shorten(&mut index.value);
        if let Parts::Cancelling(other) = &mut index.parts {
            shorten(other);
        }
    }
}

pub fn shorten_block(block: &mut Vec<Statement>) {
    for mut statement in std::mem::take(block) {
        statement.blocks().into_iter().for_each(shorten_block);
        let mut texels = Vec::new();
        match &mut statement {
            Statement::Store(place, value) => {
                let Digits { whole, fraction } = shorten(value);
                let is_loaded = !matches!(place.object.storage, Storage::Output | Storage::Position);
                if is_loaded && (whole > STORED.whole || fraction > STORED.fraction) {
                    wrap(value);
                }
                shorten_indices(place);
            }
            Statement::Sample(_, _, operands, places) => {
                operands.iter_mut().for_each(|operand| _ = shorten(operand));
                texels.extend(places.iter().flatten().cloned());
            }
            Statement::If(value, ..) | Statement::Loop { trips: value, .. } | Statement::Switch(value, _) => {
                shorten(value);
            }
            _ => {}
        }
        block.push(statement);
        block
            .extend(texels.into_iter().map(|texel| Statement::Store(texel.clone(), leading_digits(Expr::Load(texel)))));
    }
}
