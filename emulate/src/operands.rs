//! Names for an instruction's operands, as `Op` documents them. An absent one is `Value::NONE`.
//!
//! The compiler has views of its own. These go through the public API, so a slip in one is not shared by the other.

use shaderkiln::ir::{Ir, Op, Value};

pub(crate) struct Branch {
    pub condition: Value,
    pub then: Value,
    pub other: Value,
}

/// The operands of a `Load`, a `Store`, an `Atomic` or a `BufferSize`.
pub(crate) struct Access {
    /// A variable, an `Element` of one, or a 64-bit address.
    pub base: Value,
    pub offset: Value,
    pub data: Value,
}

/// The operands of an `ImageLoad`, an `ImageStore` or an `ImageAtomic`.
pub(crate) struct ImageAccess {
    pub image: Value,
    pub coordinate: Value,
    pub data: Value,
    pub sample: Value,
}

/// The operands of a `UrbWrite` or a `UrbRead`.
pub(crate) struct UrbAccess {
    pub base: Value,
    pub mask: Value,
    pub data: Value,
}

pub(crate) struct Interpolate {
    pub input: Value,
    /// In bytes.
    pub offset: Value,
    /// An offset from the pixel's centre, a sample's number, or none for the centroid.
    pub position: Value,
}

pub(crate) struct Traverse {
    /// The record of a ray stack.
    pub record: Value,
    pub payload: Value,
}

fn first<const N: usize>(ir: &Ir, at: Value) -> [Value; N] {
    std::array::from_fn(|index| ir.operand(at, index))
}

/// That of a jump, a discard or a derivative.
pub(crate) fn only(ir: &Ir, at: Value) -> Value {
    let [only] = first(ir, at);
    only
}

pub(crate) fn branch(ir: &Ir, at: Value) -> Branch {
    let [condition, then, other] = first(ir, at);
    Branch { condition, then, other }
}

pub(crate) fn access(ir: &Ir, at: Value) -> Access {
    let [base, offset, data] = first(ir, at);
    Access { base, offset, data }
}

pub(crate) fn image_access(ir: &Ir, at: Value) -> ImageAccess {
    let [image, coordinate, third, fourth] = first(ir, at);
    let (data, sample) = if ir[at].op() == Op::ImageLoad { (Value::NONE, third) } else { (third, fourth) };
    ImageAccess { image, coordinate, data, sample }
}

pub(crate) fn urb_access(ir: &Ir, at: Value) -> UrbAccess {
    let [base, mask, data] = first(ir, at);
    UrbAccess { base, mask, data }
}

pub(crate) fn interpolate(ir: &Ir, at: Value) -> Interpolate {
    let [input, offset, position] = first(ir, at);
    Interpolate { input, offset, position }
}

pub(crate) fn traverse(ir: &Ir, at: Value) -> Traverse {
    let [record, payload] = first(ir, at);
    Traverse { record, payload }
}
