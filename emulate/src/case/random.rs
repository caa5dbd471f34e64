//! Cases from a seed. A value depends only on the seed, on where it is bound and on its type there.
//!
//! Floats are positive and below 1, so that roots, logarithms and quotients stay finite. Integers are small, so that
//! loops end and indices stay inside their arrays. Textures are filtered, so that a small error stays small.
//! Matrices are near the identity, so that a product of several still has a sound inverse.

use shaderkiln::internal::float;
use shaderkiln::ir::{
    Declaration, Dim, Ir, Layout, LayoutKind, Op, Resource, Space, Stage, Type, Value, VariableFlags,
};
use spirv::BuiltIn;

use super::primitives::domain_point;
use super::{Binding, BoundBuffer, BoundTexture, Case, Input, Invocation};
use crate::declaration::{MAX_BYTES, built_in, domain};
use crate::operands;
use crate::texture::{Dimension, Filter, Sampler, Shape, Texture};
use crate::{FIRST_BUILT_IN, Random};

/// Room for the run-time array at the end of a storage buffer.
const RUN_TIME_BYTES: u32 = 4096;
/// Larger arrays are cut short.
const MAX_ELEMENTS: u32 = 64;
const MAX_LOCATIONS: u32 = 256;
const SMALL_INTEGERS: [u64; 6] = [0, 1, 1, 1, 2, 2];
/// Counters start below this, and nearly always unlike one another.
const MOST_COUNTED: u32 = 256;
const PATCH_SIZES: [u32; 6] = [1, 2, 3, 4, 16, 32];
/// Physical addresses all fall into one buffer of this size. Its floats, and every i64, can also pass for addresses.
const HEAP_WORDS: u32 = 4096;
const ADDRESS_ALIGNMENT: u32 = 256;
const STEEPEST_SLOPE: f32 = 0.1;
const TEXTURE_SIDE: u32 = 16;

/// Keeps the streams of different kinds of place apart.
#[derive(Clone, Copy)]
enum Kind {
    Buffer,
    PushConstant,
    Texture,
    Input,
    BuiltIn,
    Scene,
}

impl Case {
    /// `count` invocations that share their buffers and textures, and differ in their inputs.
    /// Make it from the shader as it was read, and it suits whatever the shader is turned into.
    pub fn random(ir: &Ir, seed: u64, count: u32) -> Self {
        let mut shared = resources(&[ir], seed);
        shared.workgroups = (ir.stage() == Stage::Compute).then_some([2, 1, 1]);
        Self::new((0..count).map(|index| with_inputs(shared.clone(), ir, [seed, index.into()])).collect())
    }
}

/// The buffers and textures that any of `stages` has.
pub(super) fn resources(stages: &[&Ir], seed: u64) -> Invocation {
    let mut shared = Invocation::default();
    for ir in stages {
        ir.declarations().for_each(|(value, variable)| add_resource(&mut shared, ir, value, &variable, seed));
    }
    shared.buffers.sort_by_key(|buffer| (buffer.at, usize::MAX - buffer.words.len()));
    shared.buffers.dedup_by_key(|buffer| buffer.at);
    if stages.iter().any(|ir| has_addresses(ir)) {
        shared.buffers.push(heap(seed));
    }
    // An image goes before a sampler that shares its binding.
    shared.textures.sort_by_key(|texture| (texture.at, texture.shape.is_none()));
    shared.textures.dedup_by_key(|texture| texture.at);
    shared
}

fn stream(seed: &[u64], kind: Kind, place: [u32; 4]) -> Random {
    Random::new(&[seed, &[kind as u64], &place.map(u64::from)].concat())
}

fn scalar(random: &mut Random, ty: Type) -> u64 {
    if ty.is_float() { float::from_f64(ty, random.between(0.25, 1.0).into()) } else { random.pick(&SMALL_INTEGERS) }
}

/// `types` has the type at each word. Each word has a stream of its own, from `stream_at`.
fn words(types: &[Type], stream_at: impl Fn(u32) -> Random) -> Vec<u32> {
    let word = |(index, &ty): (u32, &Type)| match ty.bits() {
        64 => (scalar(&mut stream_at(index & !1), ty) >> (32 * (index & 1))) as u32,
        bits => {
            let mut random = stream_at(index);
            (0..32)
                .step_by(bits.max(8) as usize)
                .fold(0, |word, shift| word | (scalar(&mut random, ty) as u32) << shift)
        }
    };
    (0..).zip(types).map(word).collect()
}

fn has_addresses(ir: &Ir) -> bool {
    let is_access = |value: &Value| matches!(ir[*value].op(), Op::Load | Op::Store | Op::Atomic);
    ir.body().filter(is_access).any(|access| ir[operands::access(ir, access).base].ty() == Type::I64)
}

fn heap(seed: u64) -> BoundBuffer {
    let mut random = stream(&[seed], Kind::Buffer, [u32::MAX; 4]);
    let words = (0..HEAP_WORDS).map(|_| scalar(&mut random, Type::F32) as u32 & !(ADDRESS_ALIGNMENT - 1)).collect();
    BoundBuffer { at: Binding { set: u32::MAX, ..Binding::default() }, address: Some(0), repeats: true, words }
}

/// As `words`, for a buffer, which may hold matrices and addresses.
fn data_words(ir: &Ir, buffer: Value, types: &[Type], stream_at: impl Fn(u32) -> Random) -> Vec<u32> {
    let mut words = words(types, &stream_at);
    if let Some(layout) = ir.layout(buffer) {
        favour_diagonals(layout, &mut words);
    }
    if types.contains(&Type::I64) && has_addresses(ir) {
        for (index, word) in (0..).zip(&mut words).step_by(2).filter(|(index, _)| types[*index as usize] == Type::I64) {
            *word = stream_at(index).below(HEAP_WORDS) * ADDRESS_ALIGNMENT;
        }
    }
    words
}

/// Entries that are all alike in size make a matrix nearly singular.
fn favour_diagonals(layout: Layout, words: &mut [u32]) {
    for (index, word) in (0..).zip(words) {
        let (part, offset) = part_at(layout, 4 * index);
        if part.kind() == LayoutKind::Matrix && part.ty().scalar() == Type::F32 {
            let (entry, stride) = (f32::from_bits(*word), part.stride().max(1));
            *word = if offset / stride == offset % stride / 4 { (entry + 2.0) / 3.0 } else { entry / 8.0 }.to_bits();
        }
    }
}

/// Contents for a variable that another shader fills, which depend on `key` and on the variable's type alone.
pub(crate) fn random_words(ir: &Ir, variable: Value, key: &[u64]) -> Vec<u32> {
    let (count, lone) =
        (ir.declaration(variable).bytes.min(MAX_BYTES).div_ceil(4), ir.declaration(variable).ty.scalar());
    let lone = if lone == Type::VOID { Type::F32 } else { lone };
    let types: Vec<_> =
        (0..count).map(|word| ir.layout(variable).map_or(lone, |layout| type_at(layout, 4 * word))).collect();
    let mut words = words(&types, |index| stream(key, Kind::Scene, [index, 0, 0, 0]));
    words.iter_mut().zip(types).filter(|(_, ty)| *ty == Type::I64).for_each(|(word, _)| *word *= ADDRESS_ALIGNMENT);
    words
}

fn elements(variable: &Declaration) -> u32 {
    match variable.elements {
        _ if !variable.flags.intersects(VariableFlags::ELEMENTS) => 1,
        0 => SMALL_INTEGERS.len() as u32,
        count => count.min(MAX_ELEMENTS),
    }
}

fn add_resource(invocation: &mut Invocation, ir: &Ir, value: Value, variable: &Declaration, seed: u64) {
    let (set, binding) = (variable.set, variable.binding);
    if variable.flags.contains(VariableFlags::COUNTER) {
        let end = variable.location.saturating_add(variable.bytes.saturating_mul(variable.elements.max(1)));
        let count = |index| stream(&[seed], Kind::Buffer, [set, binding, 0, index]).below(MOST_COUNTED);
        let (at, words) =
            (Binding { set, binding, element: 0 }, (0..end.min(MAX_BYTES).div_ceil(4)).map(count).collect());
        return invocation.buffers.push(BoundBuffer { at, words, ..BoundBuffer::default() });
    }
    for element in 0..elements(variable) {
        let at = Binding { set, binding, element };
        let stream_at = |kind, index| stream(&[seed], kind, [set, binding, element, index]);
        match variable.space {
            Space::Uniform | Space::Global => {
                let types = word_types(ir, value);
                let mut words = data_words(ir, value, &types, |index| stream_at(Kind::Buffer, index));
                // The integers of a run-time array are often offsets into another, which must not fall.
                let run_time = words.iter_mut().zip(types).skip(variable.bytes.div_ceil(4) as usize);
                let integers = run_time.filter(|(_, ty)| *ty == Type::I32);
                integers.zip(0..).for_each(|((word, _), count)| *word = count + u32::from(*word != 0));
                invocation.buffers.push(BoundBuffer { at, words, ..BoundBuffer::default() });
            }
            Space::PushConstant => {
                let words = data_words(ir, value, &word_types(ir, value), |index| stream_at(Kind::PushConstant, index));
                // A later stage may have more of them.
                let known = invocation.push_constants.len();
                invocation.push_constants.extend(words.into_iter().skip(known));
            }
            Space::Opaque if variable.resource != Resource::AccelerationStructure => {
                invocation.textures.push(texture(at, variable, stream_at(Kind::Texture, 0)));
            }
            _ => {}
        }
    }
}

/// The scalar type at each word of a buffer.
fn word_types(ir: &Ir, buffer: Value) -> Vec<Type> {
    let variable = ir.declaration(buffer);
    let extra = if variable.space == Space::Global { RUN_TIME_BYTES } else { 0 };
    let mut types = vec![Type::F32; variable.bytes.saturating_add(extra).min(MAX_BYTES).div_ceil(4) as usize];
    match ir.layout(buffer) {
        Some(layout) => (0..).zip(&mut types).for_each(|(word, ty)| *ty = type_at(layout, 4 * word)),
        None => types_from_loads(ir, buffer, &mut types),
    }
    types
}

fn type_at(layout: Layout, offset: u32) -> Type {
    part_at(layout, offset).0.ty().scalar()
}

/// The innermost part at `offset`, or the one before it if it is padding, and the offset within that part.
fn part_at(mut part: Layout<'_>, mut offset: u32) -> (Layout<'_>, u32) {
    while let Some(inner) = part.children().filter(|inner| inner.offset() <= offset).max_by_key(Layout::offset) {
        if part.kind() == LayoutKind::Array {
            offset %= part.stride().max(1);
        }
        (part, offset) = (inner, offset.saturating_sub(inner.offset()));
    }
    (part, offset)
}

/// Without a layout, the loads tell. Those with run-time offsets go first, and may reach anywhere.
fn types_from_loads(ir: &Ir, buffer: Value, types: &mut [Type]) {
    let is_load = |&value: &Value| {
        matches!(ir[value].op(), Op::Load | Op::Atomic) && ir.root(operands::access(ir, value).base) == buffer
    };
    let mut loads: Vec<_> =
        ir.body().filter(is_load).map(|load| (ir.constant(operands::access(ir, load).offset), ir[load].ty())).collect();
    loads.sort_by_key(|&(offset, ty)| (offset.is_some(), ty.is_int()));
    for (offset, ty) in loads {
        let (first, count) =
            offset.map_or((0, usize::MAX), |offset| (offset as usize / 4, ty.bytes().div_ceil(4) as usize));
        types.iter_mut().skip(first).take(count).for_each(|word| *word = ty.scalar());
    }
}

fn texture(at: Binding, variable: &Declaration, mut random: Random) -> BoundTexture {
    let sampler =
        Sampler { magnify: Filter::Linear, minify: Filter::Linear, mip: Filter::Linear, ..Sampler::default() };
    if variable.resource == Resource::Sampler {
        return BoundTexture { at, shape: None, words: vec![], sampler };
    }
    let (dimension, size) = match variable.dim {
        Dim::D1 => (Dimension::D1, [TEXTURE_SIDE, 1, 1]),
        Dim::Buffer => (Dimension::Buffer, [TEXTURE_SIDE * TEXTURE_SIDE, 1, 1]),
        Dim::D2 | Dim::Rect | Dim::Subpass => (Dimension::D2, [TEXTURE_SIDE, TEXTURE_SIDE / 2, 1]),
        Dim::D3 => (Dimension::D3, [TEXTURE_SIDE / 2, TEXTURE_SIDE / 4, TEXTURE_SIDE / 4]),
        Dim::Cube => (Dimension::Cube, [TEXTURE_SIDE / 2, TEXTURE_SIDE / 2, 1]),
        other => unreachable!("there is no random texture for {other:?}"),
    };
    let is_multisampled = variable.flags.intersects(VariableFlags::MULTISAMPLED);
    let has_levels = matches!(variable.dim, Dim::D1 | Dim::D2 | Dim::D3 | Dim::Cube)
        && variable.resource != Resource::StorageImage
        && !is_multisampled;
    let shape = Shape {
        layers: variable.flags.intersects(VariableFlags::ARRAYED).then_some(3),
        levels: if has_levels { size[0].ilog2() + 1 } else { 1 },
        samples: if is_multisampled { 4 } else { 1 },
        integer: variable.ty.is_int(),
        ..Shape::new(dimension, size)
    };
    let ty = if shape.integer { Type::I32 } else { Type::F32 };
    let image = Texture::from_fn(shape, |_| [(); 4].map(|()| scalar(&mut random, ty) as u32));
    BoundTexture { at, shape: Some(shape), words: image.texels().as_flattened().to_vec(), sampler }
}

pub(super) fn with_inputs(mut invocation: Invocation, ir: &Ir, seed: [u64; 2]) -> Invocation {
    for (_, variable) in ir.declarations().filter(|(_, variable)| variable.space == Space::Input) {
        match built_in(&variable) {
            Some(built_in) => add_built_in(&mut invocation, ir, built_in, &variable, seed),
            None => (0..elements(&variable)).for_each(|vertex| add_input(&mut invocation, ir, &variable, vertex, seed)),
        }
    }
    invocation.scene = stream(&seed, Kind::Scene, [0; 4]).bits();
    invocation.inputs.sort_by_key(|input| (input.vertex, input.location));
    invocation
}

fn add_built_in(invocation: &mut Invocation, ir: &Ir, built_in: BuiltIn, variable: &Declaration, seed: [u64; 2]) {
    let stream_at = |index| stream(&seed, Kind::BuiltIn, [built_in as u32, index, 0, 0]);
    let mut random = stream_at(0);
    let words = match built_in {
        BuiltIn::FragCoord => {
            // A resolution among the uniforms is below 1 too, and the point should be on that screen.
            let [x, y] = [(); 2].map(|()| random.between(0.15, 0.45));
            invocation.frag_coord = Some([x, y, random.between(0.25, 1.0), 1.0]);
            return;
        }
        BuiltIn::FrontFacing => vec![random.below(2)],
        BuiltIn::HelperInvocation | BuiltIn::SampleId | BuiltIn::SampleMask => return,
        BuiltIn::DeviceIndex | BuiltIn::ShadingRateKHR => return,
        BuiltIn::SamplePosition => vec![0.5f32.to_bits(); 2],
        BuiltIn::InvocationId => vec![random.below(ir.header().invocations.max(1).into())],
        BuiltIn::PatchVertices => vec![random.pick(&PATCH_SIZES)],
        BuiltIn::TessCoord => domain_point(&mut random, domain(ir)).map(f32::to_bits).into(),
        _ => {
            let size = variable.bytes.min(MAX_LOCATIONS * 16).div_ceil(4).max(1) as usize;
            let words = words(&vec![variable.ty.scalar(); size * elements(variable) as usize], stream_at);
            if variable.flags.contains(VariableFlags::ELEMENTS) {
                let input = |(vertex, words): (_, &[u32])| Input {
                    vertex,
                    ..Input::flat(FIRST_BUILT_IN + built_in as u32, words.into())
                };
                return invocation.inputs.extend((0..).zip(words.chunks(size)).map(input));
            }
            words
        }
    };
    invocation.built_ins.insert(format!("{built_in:?}"), words);
}

fn add_input(invocation: &mut Invocation, ir: &Ir, variable: &Declaration, vertex: u32, seed: [u64; 2]) {
    // A narrow component is given in 32 bits.
    let ty = match variable.ty.scalar() {
        Type::F16 => Type::F32,
        Type::I8 | Type::I16 => Type::I32,
        ty => ty,
    };
    let first = usize::from(variable.component);
    let is_smooth = ir.stage() == Stage::Fragment && ty == Type::F32 && !variable.flags.intersects(VariableFlags::FLAT);
    for location in variable.locations().take(MAX_LOCATIONS as usize) {
        let stream_at = |index| stream(&seed, Kind::Input, [location, vertex, index, 0]);
        let known = invocation.inputs.iter().position(|input| (input.location, input.vertex) == (location, vertex));
        let fresh = Input { location, vertex, words: vec![0; 4], ddx: vec![0.0; 4], ddy: vec![0.0; 4] };
        let mut input = known.map_or(fresh, |index| invocation.inputs.swap_remove(index));
        let made = words(&[ty; 4], stream_at);
        for component in (first..4).take(ty.bytes() as usize / 4 * variable.ty.lanes()) {
            let mut random = stream_at(4 + component as u32);
            let [ddx, ddy] =
                [(); 2].map(|()| if is_smooth { random.between(-STEEPEST_SLOPE, STEEPEST_SLOPE) } else { 0.0 });
            (input.words[component], input.ddx[component], input.ddy[component]) = (made[component], ddx, ddy);
        }
        invocation.inputs.push(input);
    }
}
