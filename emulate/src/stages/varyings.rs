//! Varyings in a ring or in LDS, at the places that a program's reflection gives.

use std::collections::BTreeMap;

use shaderkiln::r600::Varying;
use spirv::BuiltIn;

use crate::draw::word;
use crate::simulator::{Cause, UNSENT, Value};
use crate::{FIRST_BUILT_IN, Invocation, Output, Word};

/// What a varying's location stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Location(u32),
    /// A built-in, from its word `first` on. It has `words`, or for an array of distances at least so many.
    BuiltIn {
        name: BuiltIn,
        first: usize,
        words: usize,
    },
}

pub(super) fn meaning(location: u8) -> Meaning {
    use BuiltIn::*;
    let (name, start, words) = match location {
        Varying::PATCH.. => return Meaning::Location((location - Varying::PATCH).into()),
        Varying::TESSELLATION_LEVELS => (TessLevelOuter, location, 4),
        _ if location > Varying::TESSELLATION_LEVELS => (TessLevelInner, location, 2),
        Varying::POINT_SIZE => (PointSize, location, 1),
        Varying::POSITION => (Position, location, 4),
        Varying::CULL_DISTANCES.. => (CullDistance, Varying::CULL_DISTANCES, 1),
        Varying::PRIMITIVE_ID => (PrimitiveId, location, 1),
        Varying::LAYER_AND_VIEWPORT => (Layer, location, 1),
        _ if location > Varying::LAYER_AND_VIEWPORT => (ViewportIndex, location, 1),
        Varying::CLIP_DISTANCES.. => (ClipDistance, Varying::CLIP_DISTANCES, 1),
        _ => return Meaning::Location(location.into()),
    };
    Meaning::BuiltIn { name, first: 4 * usize::from(location - start), words }
}

/// Whether a patch has it once, and not for each vertex.
pub(super) fn is_of_patch(varying: &Varying) -> bool {
    varying.location >= Varying::TESSELLATION_LEVELS
}

/// Each component that is there, with its dword.
fn places(varying: &Varying) -> impl Iterator<Item = (usize, usize)> + use<> {
    let components = varying.components;
    (0..4).filter(move |component| components >> component & 1 == 1).zip(usize::from(varying.slot)..)
}

/// What the stage before would have written for one of `vertices` vertices, or for the patch.
pub(super) fn pack<'v>(
    inputs: impl Iterator<Item = &'v Varying>,
    invocation: &Invocation,
    [vertex, vertices]: [u32; 2],
) -> Vec<Value> {
    let mut item = Vec::new();
    for (input, (component, dword)) in inputs.flat_map(|input| places(input).map(move |place| (input, place))) {
        let plane = match meaning(input.location) {
            Meaning::Location(location) => invocation.input(vertex, 4 * u64::from(location) + component as u64),
            Meaning::BuiltIn { name, first, words } => {
                let given = invocation.built_ins.get(&format!("{name:?}")).map_or(0, Vec::len);
                invocation.vertex_built_in(vertex, name, first + component, words.max(given / vertices.max(1) as usize))
            }
        };
        item.resize(item.len().max(dword + 1), UNSENT);
        item[dword] = Ok(plane.bits);
    }
    item
}

/// What a shader has not written shows as it does in the interpreter, so that the two can be compared as text.
pub(super) fn if_written(value: Value) -> Value {
    match value {
        Err(poison) if matches!(poison.cause, Cause::Unsent | Cause::Unwritten) => Cause::Masked.poison(),
        other => other,
    }
}

/// The outputs of vertex `index`, given the value of each component of each varying.
pub(super) fn gather(values: impl Iterator<Item = (Varying, usize, Value)>, index: u32) -> Vec<Output> {
    let mut outputs = BTreeMap::<u32, Vec<Word>>::new();
    for (varying, component, value) in values {
        let (location, place, length) = match meaning(varying.location) {
            Meaning::Location(location) => (location, component, 4),
            Meaning::BuiltIn { name, first, words } => (FIRST_BUILT_IN + name as u32, first + component, words),
        };
        let value = word(if_written(value));
        if value != Word::default() {
            let words = outputs.entry(location).or_default();
            words.resize(words.len().max(length).max(place + 1), Word::default());
            words[place] = Word { is_float: !varying.is_integer, ..value };
        }
    }
    outputs.into_iter().map(|(location, words)| Output::new(location, index, words)).collect()
}

/// The outputs of vertex `index`, as the next stage would read them from `item`.
pub(super) fn unpack(outputs: impl Iterator<Item = Varying>, item: &[Value], index: u32) -> Vec<Output> {
    let read = |output: Varying| {
        places(&output).map(move |(component, dword)| (output, component, item.get(dword).copied().unwrap_or(UNSENT)))
    };
    gather(outputs.flat_map(read), index)
}
