//! The operands of texture and image instructions.

use super::require;
use super::types::{WRONG_TYPES, is_atomic, is_whole_variable};
use crate::error::Result;
use crate::ir::texture::{COORDINATE, DDX, DDY, IMAGE, LEVEL, MIN_LOD, OFFSET, OPERANDS, REFERENCE, SAMPLER};
use crate::ir::{Dim, Ir, Op, Resource, Type, Value, VariableFlags};

const COMPONENTS: u64 = 4;

pub(super) fn check(ir: &Ir, value: Value) -> Result<()> {
    let op = ir[value].op();
    let resource = |place| {
        let operand = ir.operand(value, place);
        if is_whole_variable(ir, operand) { ir.variable(operand).resource() } else { Resource::Data }
    };
    let is_storage = matches!(op, Op::ImageLoad | Op::ImageStore | Op::ImageAtomic);
    let is_query = matches!(op, Op::ImageSize | Op::ImageLevels | Op::ImageSamples);
    let has_image = match resource(IMAGE) {
        Resource::Texture | Resource::SampledTexture => !is_storage || op == Op::ImageLoad,
        Resource::StorageImage => is_storage || is_query,
        _ => false,
    };
    let has_sampler = matches!(resource(SAMPLER), Resource::Sampler | Resource::SampledTexture);
    let may_lack_sampler = is_query || op == Op::Fetch;
    let lacks_sampler = [Value::NONE, ir.operand(value, IMAGE)].contains(&ir.operand(value, SAMPLER));
    let has_sampler = is_storage || has_sampler || (may_lack_sampler && lacks_sampler);
    require(has_image && has_sampler, "the image or the sampler is not a variable of that kind")?;
    require(if is_storage { is_storage_access(ir, value) } else { is_texture_access(ir, value) }, WRONG_TYPES)
}

fn is_texel(ty: Type) -> bool {
    matches!(ty.scalar(), Type::F32 | Type::I32 | Type::I64) && ty.lanes() == 4
}

fn is_texture_access(ir: &Ir, value: Value) -> bool {
    let (op, to) = (ir[value].op(), ir[value].ty());
    let image = ir.variable(ir.operand(value, IMAGE));
    let (axes, layer) = (image.dim().coordinates(), usize::from(image.is(VariableFlags::ARRAYED)));
    let lacks = |place| !ir.operand(value, place).is_some();
    let has = |place, ty: Type| ir[ir.operand(value, place)].ty() == ty;
    let may_have = |place, ty: Type| lacks(place) || has(place, ty);
    let only = |places: &[usize]| (COORDINATE..OPERANDS).all(|place| places.contains(&place) || lacks(place));
    let gradient = Type::F32.with_lanes(axes);
    let has_extras = may_have(REFERENCE, Type::F32)
        && may_have(MIN_LOD, Type::F32)
        && (lacks(OFFSET) || (has(OFFSET, Type::I32.with_lanes(axes)) && image.dim() != Dim::Cube));
    let has_point = has(COORDINATE, Type::F32.with_lanes(axes + layer));
    let samples =
        has_point && if lacks(REFERENCE) { is_texel(to) } else { to == Type::F32 || to == Type::F32.with_lanes(4) };
    let fits = match op {
        Op::Sample => samples && may_have(LEVEL, Type::F32) && lacks(DDX) && lacks(DDY),
        Op::SampleLod => samples && has(LEVEL, Type::F32) && lacks(DDX) && lacks(DDY),
        Op::SampleGrad => samples && lacks(LEVEL) && has(DDX, gradient) && has(DDY, gradient),
        Op::Fetch => {
            let has_texel = has(COORDINATE, Type::I32.with_lanes(axes + layer)) && image.dim() != Dim::Cube;
            is_texel(to) && has_texel && may_have(LEVEL, Type::I32) && only(&[COORDINATE, LEVEL, OFFSET])
        }
        Op::Gather => {
            let component = &ir[ir.operand(value, LEVEL)];
            let is_component =
                component.op() == Op::SpecConst || (component.op() == Op::Const && component.bits() < COMPONENTS);
            let has_component = lacks(LEVEL) || (has(LEVEL, Type::I32) && is_component);
            is_texel(to) && has_point && has_component && only(&[COORDINATE, LEVEL, REFERENCE, OFFSET])
        }
        Op::QueryLod => {
            to == Type::F32.with_lanes(2) && (has_point || has(COORDINATE, gradient)) && only(&[COORDINATE])
        }
        Op::ImageSize => {
            let sides = if image.dim() == Dim::Cube { 2 } else { axes };
            to == Type::I32.with_lanes(sides + layer) && may_have(LEVEL, Type::I32) && only(&[LEVEL])
        }
        _ => to == Type::I32 && only(&[]),
    };
    fits && has_extras && ir[value].count() <= OPERANDS
}

fn is_storage_access(ir: &Ir, value: Value) -> bool {
    let record = &ir[value];
    let ty = |value: Value| ir[value].ty();
    let (fits, coordinate, sample) = match (record.op(), ir.operands(value)) {
        (Op::ImageLoad, &[_, coordinate, ref sample @ ..]) => (is_texel(record.ty()), coordinate, sample),
        (Op::ImageStore, &[_, coordinate, texel, ref sample @ ..]) => {
            (record.ty() == Type::VOID && is_texel(ty(texel)), coordinate, sample)
        }
        (Op::ImageAtomic, &[_, coordinate, data, ref sample @ ..]) => (is_atomic(record, ty(data)), coordinate, sample),
        _ => return false,
    };
    let image = ir.variable(ir.operand(value, IMAGE));
    // A cube's third coordinate counts faces and layers together.
    let layer = usize::from(image.is(VariableFlags::ARRAYED) && image.dim() != Dim::Cube);
    let has_sample = sample.len() <= 1 && sample.iter().all(|&sample| !sample.is_some() || ty(sample) == Type::I32);
    fits && has_sample && ty(coordinate) == Type::I32.with_lanes(image.dim().coordinates() + layer)
}
