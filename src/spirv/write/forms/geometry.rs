//! Knows again the functions of whole vectors.
//!
//! All but `Cross`, `All` and `Any` hold a dot product, which names their operands. So each component is matched alone, and the writer's
//! numbering makes one instruction of them, even if some are dead.

use spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::functions::{INEXACT, Matcher, either, other};
use super::grouping::are_one_vector;
use super::{Form, Forms, Group, Pack, factors};
use crate::ir::{Op, Shape, Value};

/// A function, the component of its result, and its operands.
type Component = (Glsl, usize, [Pack; 3]);

impl Matcher<'_, '_> {
    pub(super) fn dot(self, value: Value) -> Option<[Pack; 2]> {
        self.is(value, Op::Dot).then(|| factors(self.ir, value))
    }

    /// The `v` of `op(dot(v, v))`.
    fn of_square(self, value: Value, op: Op) -> Option<Pack> {
        self.dot(self.unary(value, op)?).filter(|[a, b]| a == b).map(|[a, _]| a)
    }

    /// `v[i] * inversesqrt(dot(v, v))`
    fn normalize(self, value: Value) -> Option<Component> {
        either(self.binary(value, Op::FMul)?, |x, scale| {
            let vector = self.of_square(scale, Op::Rsqrt)?;
            Some((
                Glsl::Normalize,
                vector.iter().position(|&lane| lane == x)?,
                [vector, Pack::default(), Pack::default()],
            ))
        })
    }

    /// `normal[i] * (dot(normal, incident) * -2) + incident[i]`. The folder subtracts in place of adding a negation.
    fn reflect(self, value: Value, op: Op) -> Option<Component> {
        let with_terms = |across: Value, along: Value| {
            either(self.binary(across, Op::FMul)?, |x, factor| {
                let [normal, incident] = self.dot(self.with_number(factor, Op::FMul, -2.0)?)?;
                let is_along =
                    |y: Value| if op == Op::FAdd { y == along } else { self.unary(y, Op::FNeg) == Some(along) };
                let lane = normal.iter().zip(incident.iter()).position(|(&n, &i)| n == x && is_along(i))?;
                Some((Glsl::Reflect, lane, [incident, normal, Pack::default()]))
            })
        };
        let terms @ [a, b] = self.binary(value, op)?;
        if op == Op::FAdd { either(terms, with_terms) } else { with_terms(a, b) }
    }

    /// `k < 0 ? 0 : ratio * incident[i] - (ratio * cosine + sqrt(k)) * normal[i]`,
    /// where `k` is `ratio * ratio * (cosine * cosine - 1) + 1`.
    fn refract(self, value: Value) -> Option<Component> {
        let [is_reflected, zero, bent] = self.select(value)?;
        let [along, across] = self.binary(bent, Op::FSub).filter(|_| self.is_number(zero, 0.0))?;
        let k = self.with_number(is_reflected, Op::FLt, 0.0)?;
        let (cosine, ratio_squared) =
            either(self.binary(self.with_number(k, Op::FAdd, 1.0)?, Op::FMul)?, |sum, rest| {
                let [a, b] = self.binary(self.with_number(sum, Op::FAdd, -1.0)?, Op::FMul)?;
                (a == b).then_some((a, rest))
            })?;
        let [normal, incident] = self.dot(cosine)?;
        let (ratio, x) = either(self.binary(across, Op::FMul)?, |factor, x| {
            let has_root =
                |product, root| self.times(product, cosine).filter(|_| self.unary(root, Op::Sqrt) == Some(k));
            Some((either(self.binary(factor, Op::FAdd)?, has_root)?, x))
        })?;
        let is_square = match self.number(ratio) {
            Some(ratio) => self.is_number(ratio_squared, ratio * ratio),
            None => self.times(ratio_squared, ratio) == Some(ratio),
        };
        let y = self.times(along, ratio).filter(|_| is_square)?;
        let lane = normal.iter().zip(incident.iter()).position(|(&n, &i)| n == x && i == y)?;
        Some((Glsl::Refract, lane, [incident, normal, Pack::of(&[ratio])]))
    }

    /// The two products of `a * b - c * d`.
    pub(super) fn cross_term(self, value: Value) -> Option<[[Value; 2]; 2]> {
        let [plus, minus] = self.binary(value, Op::FSub)?;
        Some([self.binary(plus, Op::FMul)?, self.binary(minus, Op::FMul)?])
    }

    /// Whether `value` is `a[i] * b[j] - a[j] * b[i]`.
    pub(super) fn is_cross_term(self, value: Value, [a, b]: [Pack; 2], i: usize, j: usize) -> bool {
        self.cross_term(value).is_some_and(|[plus, minus]| {
            other(plus, a.at(i)) == Some(b.at(j)) && other(minus, a.at(j)) == Some(b.at(i))
        })
    }

    /// The operands of a cross product.
    pub(super) fn cross(self, components: Pack) -> Option<[Pack; 2]> {
        let [x, y, z] = *components else { return None };
        let ([x_plus, x_minus], [z_plus, z_minus]) = (self.cross_term(x)?, self.cross_term(z)?);
        either(x_plus, |a1, b2| {
            either(x_minus, |a2, b1| {
                let operands = [[other(z_plus, b1)?, a1, a2], [other(z_minus, a1)?, b1, b2]].map(|it| Pack::of(&it));
                self.is_cross_term(y, operands, 2, 0).then_some(operands)
            })
        })
    }
}

impl Forms<'_, '_> {
    #[inline]
    pub(super) fn find_geometric(&mut self, value: Value, is_live: &dyn Fn(Value) -> bool) -> Option<Group> {
        let it = Matcher { ir: self.ir, needed: INEXACT };
        let (function, lane, operands) = match self.ir[value].op() {
            Op::FMul => match it.normalize(value) {
                Some(component) => component,
                None => return self.find_inverse(value),
            },
            op @ (Op::FAdd | Op::FSub) => it.reflect(value, op)?,
            Op::Select => it.refract(value)?,
            Op::And | Op::Or => return self.find_reduction(value),
            Op::Sqrt => {
                let (vector, none) = (it.of_square(value, Op::Sqrt)?, Pack::default());
                if vector.iter().all(|&lane| it.is(lane, Op::FSub) && !is_live(lane)) {
                    let ends = |side| vector.iter().map(|&lane| it.ir.operand(lane, side)).collect();
                    (Glsl::Distance, 0, [ends(0), ends(1), none])
                } else {
                    (Glsl::Length, 0, [vector, none, none])
                }
            }
            _ => return None,
        };
        Some(Group::of_one(value, Form::Geometric { function, first: lane as u8 }, &operands))
    }

    /// `((a & b) & c) & d`, where those are comparisons of neighbouring components.
    fn find_reduction(&self, value: Value) -> Option<Group> {
        let (ir, op) = (self.ir, self.ir[value].op());
        let (mut tests, mut rest) = (Pack::default(), value);
        while ir[rest].op() == op && tests.len() < 3 {
            let [a, b] = ir[rest].pair();
            let is_deeper = ir[b].op() == op;
            tests.push_front(if is_deeper { a } else { b });
            rest = if is_deeper { b } else { a };
        }
        tests.push_front(rest);
        let is_test = matches!(ir[rest].op().shape(), Shape::FloatCompare | Shape::IntCompare);
        let form = Form::Reduction(if op == Op::And { Spv::All } else { Spv::Any });
        (is_test && are_one_vector(ir, tests)).then(|| Group::of_one(value, form, &[tests]))
    }

    pub(super) fn find_cross(&self, members: Pack) -> Option<Group> {
        let operands = Matcher { ir: self.ir, needed: INEXACT }.cross(members)?;
        let form = Form::Geometric { function: Glsl::Cross, first: 0 };
        Some(Group { members, ..Group::of_one(Value::NONE, form, &operands) })
    }
}
