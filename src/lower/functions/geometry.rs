//! The functions of float vectors. `shape` is the type of their operands.

use super::formulas::Formula;
use crate::ir::{Builder, Op, Type, Value};
use crate::lower::{Components, each_component, splat};

#[cfg_attr(not(small), inline(always))]
pub(crate) fn dot(builder: &mut Builder, shape: Type, a: Components, b: Components) -> Value {
    builder.dot_lanes(shape, a, b)
}

#[cfg_attr(not(small), inline(always))]
pub(crate) fn scale(builder: &mut Builder, shape: Type, a: Components, factor: Value) -> Components {
    builder.binary_lanes(Op::FMul, shape, a, splat(factor))
}

pub(crate) fn cross(builder: &mut Builder, shape: Type, a: Components, b: Components) -> Components {
    let mut formula = Formula::new(builder, shape);
    each_component(3, |at| formula.cross_term(a, b, (at.0 + 1) % 3, (at.0 + 2) % 3))
}

pub(crate) fn length(builder: &mut Builder, shape: Type, a: Components) -> Value {
    if shape.lanes() == 1 {
        return builder.unary(Op::FAbs, a[0]);
    }
    let square = dot(builder, shape, a, a);
    builder.unary(Op::Sqrt, square)
}

pub(crate) fn distance(builder: &mut Builder, shape: Type, a: Components, b: Components) -> Value {
    let between = builder.binary_lanes(Op::FSub, shape, a, b);
    length(builder, shape, between)
}

pub(crate) fn normalize(builder: &mut Builder, shape: Type, a: Components) -> Components {
    let square = dot(builder, shape, a, a);
    let factor = builder.unary(Op::Rsqrt, square);
    scale(builder, shape, a, factor)
}

pub(crate) fn face_forward(
    builder: &mut Builder,
    shape: Type,
    [normal, incident, reference]: [Components; 3],
) -> Components {
    let cosine = dot(builder, shape, reference, incident);
    let faces = Formula::new(builder, shape).binary(Op::FLt, cosine, 0.0);
    each_component(shape.lanes(), |at| {
        let turned = builder.unary(Op::FNeg, normal[at]);
        builder.select(faces, normal[at], turned)
    })
}

pub(crate) fn reflect(builder: &mut Builder, shape: Type, incident: Components, normal: Components) -> Components {
    let cosine = dot(builder, shape, normal, incident);
    let mut formula = Formula::new(builder, shape);
    let factor = formula.mul(cosine, -2.0);
    each_component(shape.lanes(), |at| formula.mul_add(normal[at], factor, incident[at]))
}

/// The `ratio` may be a float of any width.
pub(crate) fn refract(
    builder: &mut Builder,
    shape: Type,
    incident: Components,
    normal: Components,
    mut ratio: Value,
) -> Components {
    if builder.ty(ratio) != shape.scalar() {
        ratio = builder.convert(Op::FConvert, shape.scalar(), ratio);
    }
    let cosine = dot(builder, shape, normal, incident);
    let mut formula = Formula::new(builder, shape);
    let (minus_sine_squared, ratio_squared) = (formula.mul_add(cosine, cosine, -1.0), formula.mul(ratio, ratio));
    let new_cosine_squared = formula.mul_add(ratio_squared, minus_sine_squared, 1.0);
    let is_reflected = formula.binary(Op::FLt, new_cosine_squared, 0.0);
    let new_cosine = formula.unary(Op::Sqrt, new_cosine_squared);
    let factor = formula.mul_add(ratio, cosine, new_cosine);
    each_component(shape.lanes(), |at| {
        let (along, across) = (formula.mul(ratio, incident[at]), formula.mul(factor, normal[at]));
        let bent = formula.sub(along, across);
        formula.select(is_reflected, 0.0, bent)
    })
}
