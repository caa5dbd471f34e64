//! Issues texture fetches, and selects those that need no sampler: texel loads, queries and derivatives.

use super::builder::{Builder, IN_ORDER};
use super::fetch::BufferFetch;
use super::handle::Handle;
use super::{Context, emulated, sample, unnormalised};
use crate::error::{Error, Result};
use crate::ir::{Dim, Op, Value, Variable, VariableFlags, texture};
use crate::r600::isa::{AluOp, FetchOp, data_format, fetch_type, fetch0, tex0, tex1, tex2, vtx0, vtx1, vtx2};
use crate::r600::mir::{EMPTY, Fetch, FetchMode, Kind, Node, NodeId, Src, Vec4, only, present};
use crate::r600::{DriverValueKind, HAS_INTEROP};

/// The channel of a fetch's operand that holds the layer.
pub(super) const LAYER: usize = 2;
/// The immediate of a fine derivative in the IR.
pub const FINE: u16 = 2;

/// One fetch, with the fetches that set its gradients, offsets or cube.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub op: FetchOp,
    pub resource: u8,
    pub sampler: u8,
    pub operand: Vec4,
    /// One bit for each coordinate that counts texels or layers.
    pub unnormalised: u32,
    pub modifier: u32,
    /// Word 2's offset fields.
    pub offsets: u32,
    pub state: [Option<(FetchOp, Vec4)>; 3],
    pub order: [u8; 4],
}

impl Request {
    pub(super) fn new(op: FetchOp, resource: u8, operand: Vec4) -> Self {
        Self {
            op,
            resource,
            sampler: 0,
            operand,
            unnormalised: 0,
            modifier: 0,
            offsets: 0,
            state: [None; 3],
            order: IN_ORDER,
        }
    }
}

pub(super) fn issue(mir: &mut Builder, request: &Request, used: u8) -> Vec4 {
    use FetchOp::{Fetch4, GetTextureResinfo, Ld, Sample, SampleG, SampleL, SampleLb, SampleLz};
    let [first, second, third] = request.state;
    let mut fetches = [first, second, third, Some((request.op, request.operand))];
    for (op, operand) in fetches.iter_mut().flatten() {
        // Cemu makes invalid GLSL of a constant select in any other fetch.
        let takes_constants =
            matches!(op, Sample | SampleL | SampleLb | SampleLz | SampleG | Fetch4 | Ld | GetTextureResinfo);
        if mir.is_emulated() && !takes_constants {
            let mut filler = Src::ZERO;
            for component in operand.iter_mut() {
                if matches!(*component, Src::ZERO | Src::ONE) {
                    *component = mir.in_register(*component);
                }
                filler = if *component == Src::NONE { filler } else { *component };
                *component = filler;
            }
        }
        *operand = mir.collect(operand.map(|component| if component == Src::NONE { Src::ZERO } else { component }));
    }
    let mut leader = NodeId::NONE;
    for (op, src) in fetches.into_iter().flatten() {
        let (modifier, offsets) = if op == request.op { (request.modifier, request.offsets) } else { (0, 0) };
        let words = mir.add_words([
            fetch0::INST.put(op.number(mir.generation()))
                | fetch0::RESOURCE.put(request.resource.into())
                | tex0::INST_MOD.on(mir.generation()).put(modifier),
            tex1::NORMALISED.put_low_bits(!request.unnormalised),
            tex2::SAMPLER.put(request.sampler.into()) | offsets,
        ]);
        mir.add_with(&mut leader, Node::new(Kind::Fetch(Fetch { op, mode: FetchMode::empty(), words }), src));
    }
    mir.add_results(leader, used, request.order)
}

pub fn derivative(cx: &mut Context, op: Op, precision: u16, operand: Vec4) -> Vec4 {
    let op = if op == Op::Ddx { FetchOp::GetGradientsH } else { FetchOp::GetGradientsV };
    let mut request = Request::new(op, cx.target.abi.conventions().first_texture_resource, operand);
    request.modifier = (precision == FINE).into();
    if !cx.mir.is_emulated() {
        return issue(&mut cx.mir, &request, present(operand));
    }
    // Cemu takes no notice of which component goes to which channel.
    let mut slopes = operand;
    for component in slopes.iter_mut().filter(|component| **component != Src::NONE) {
        request.operand = only(*component);
        [*component, ..] = issue(&mut cx.mir, &request, 1);
    }
    slopes
}

pub(super) fn select(cx: &mut Context, value: Value) -> Result<()> {
    let (image, sampler) = (cx.ir.operand(value, texture::IMAGE), cx.ir.operand(value, texture::SAMPLER));
    let variable = cx.ir.variable(image);
    let mut images = Handle::of(cx, image)?;
    // The driver gives each element's number of cubes.
    if images.is_indexed() && cx.ir[value].op() == Op::ImageSize && variable.dim() == Dim::Cube {
        images = images.without_register();
    }
    let mut samplers = if sampler.is_some() && sampler != image { Some(Handle::of(cx, sampler)?) } else { None };
    let (with_sampler, mut counts_texels) = (samplers.as_mut().unwrap_or(&mut images), Src::NONE);
    if HAS_INTEROP && with_sampler.is_indexed() && unnormalised::differs_within(cx, with_sampler) {
        *with_sampler = with_sampler.without_register();
    }
    if HAS_INTEROP && cx.target.key.asks_for_unnormalised_samplers {
        counts_texels = unnormalised::ask(cx, value, variable, with_sampler)?;
    }
    let components = images.read(cx, &mut |cx, element| {
        let resource = images.binding.resource + element;
        match &samplers {
            None => access_image(cx, value, variable, resource, images.binding.sampler + element, counts_texels),
            Some(samplers) => samplers.read(cx, &mut |cx, element| {
                access_image(cx, value, variable, resource, samplers.binding.sampler + element, counts_texels)
            }),
        }
    })?;
    cx.define_components(value, components)
}

#[inline]
pub(super) fn texture_operand(cx: &mut Context, value: Value, place: usize) -> Vec4 {
    if place < cx.ir[value].count() { cx.components_of(cx.ir.operand(value, place)) } else { EMPTY }
}

fn access_image(
    cx: &mut Context,
    value: Value,
    image: &Variable,
    resource: u8,
    sampler: u8,
    counts_texels: Src,
) -> Result<Vec4> {
    let used = cx.used_components(value);
    let query = |op, order| Request { order, ..Request::new(op, resource, EMPTY) };
    let request = match cx.ir[value].op() {
        Op::Fetch => {
            let (place, [level, ..]) = (offset_texel(cx, value), texture_operand(cx, value, texture::LEVEL));
            return load_texel(cx, image, resource, place, level, used);
        }
        _ if image.dim() == Dim::Buffer => return buffer_size(cx, resource),
        Op::ImageLevels => {
            emulated::ask_for_integer_registers(&mut cx.mir);
            query(FetchOp::GetTextureResinfo, [3; 4])
        }
        Op::ImageSamples if cx.mir.is_emulated() => {
            return Err(Error::unsupported("asking for an image's number of samples, on Latte,"));
        }
        Op::ImageSamples => query(FetchOp::GetNumberOfSamples, [3; 4]),
        Op::ImageSize => {
            let [level, ..] = texture_operand(cx, value, texture::LEVEL);
            let mut size = level_size(&mut cx.mir, image, resource, level, used);
            if image.dim() == Dim::Cube && used >> LAYER != 0 {
                [size[LAYER]] = cx.resources.driver_value(DriverValueKind::Cubes, resource)?;
            }
            emulated::ask_for_integer_registers(&mut cx.mir);
            return Ok(size);
        }
        _ => Request { sampler, ..sample::sample_request(cx, value, image, [resource, sampler], counts_texels)? },
    };
    Ok(issue(&mut cx.mir, &request, used))
}

/// Cemu gives the size of level 0 whichever is asked for, so there it is halved for each level.
pub(super) fn level_size(mir: &mut Builder, image: &Variable, resource: u8, level: Src, used: u8) -> Vec4 {
    let halves = mir.is_emulated() && !matches!(level, Src::NONE | Src::ZERO);
    let asked = if halves { EMPTY } else { [level; 4] };
    let mut size = issue(mir, &Request::new(FetchOp::GetTextureResinfo, resource, asked), used);
    let axes = if image.dim() == Dim::Cube { 2 } else { image.dim().coordinates() };
    for length in size.iter_mut().take(axes).filter(|length| halves && **length != Src::NONE) {
        let halved = mir.int2(AluOp::AshrInt, *length, level);
        *length = mir.int2(AluOp::MaxInt, halved, Src::ONE_INT);
    }
    size
}

/// Bytes, or the elements of a texel buffer.
pub(super) fn buffer_size(cx: &mut Context, resource: u8) -> Result<Vec4> {
    if !cx.mir.generation().is_evergreen_or_later() {
        return cx.resources.driver_value(DriverValueKind::BufferSize, resource).map(|[size]| only(size));
    }
    let words = cx.mir.add_words([
        fetch0::INST.put(FetchOp::GetBufferResinfo.number(cx.mir.generation()))
            | fetch0::RESOURCE.put(resource.into())
            | vtx0::FETCH_TYPE.put(fetch_type::NO_INDEX_OFFSET),
        vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::SIGNED.mask(),
        vtx2::MEGA_FETCH.on(cx.mir.generation()).mask(),
    ]);
    let query =
        cx.mir.add(Node::bare(Kind::Fetch(Fetch { op: FetchOp::GetBufferResinfo, mode: FetchMode::empty(), words })));
    Ok(cx.mir.add_results(query, 1, IN_ORDER))
}

/// Before Evergreen a buffer's resource has no swizzle, so the channels that its format lacks are set here.
fn load_from_texel_buffer(cx: &mut Context, resource: u8, index: Src, used: u8) -> Result<Vec4> {
    let mut texel =
        BufferFetch::new(&mut cx.mir, resource, index, vtx1::USE_CONST_FIELDS.mask(), 0).add(&mut cx.mir, used);
    if !cx.mir.generation().is_evergreen_or_later() {
        let [masks @ .., alpha] = cx.resources.driver_value::<5>(DriverValueKind::TexelChannels, resource)?;
        for (component, mask) in texel.iter_mut().zip(masks).filter(|(component, _)| **component != Src::NONE) {
            *component = cx.mir.int2(AluOp::AndInt, *component, mask);
        }
        if texel[3] != Src::NONE {
            texel[3] = cx.mir.int2(AluOp::OrInt, texel[3], alpha);
        }
    }
    Ok(texel)
}

/// LD ignores its offset fields.
fn offset_texel(cx: &mut Context, value: Value) -> Vec4 {
    let mut place = texture_operand(cx, value, texture::COORDINATE);
    for (component, offset) in place.iter_mut().zip(texture_operand(cx, value, texture::OFFSET)) {
        if !matches!(offset, Src::NONE | Src::ZERO) {
            *component = cx.mir.int2(AluOp::AddInt, *component, offset);
        }
    }
    place
}

/// `operand` has the coordinates and then the layer. `level` is the sample of a multisampled image.
pub(super) fn load_texel(
    cx: &mut Context,
    image: &Variable,
    resource: u8,
    mut operand: Vec4,
    level: Src,
    used: u8,
) -> Result<Vec4> {
    if image.dim() == Dim::Buffer {
        return load_from_texel_buffer(cx, resource, operand[0], used);
    }
    let layer = operand.get_mut(image.dim().coordinates()).map_or(Src::NONE, core::mem::take);
    if layer != Src::NONE {
        operand[LAYER] = layer;
    }
    operand[3] = level;
    // LD counts texels whatever it is told, but decaf wants to be told.
    let unnormalised = if cx.mir.is_emulated() { 0xF } else { u32::from(layer != Src::NONE) << LAYER };
    let mut request = Request { unnormalised, ..Request::new(FetchOp::Ld, resource, operand) };
    if image.is(VariableFlags::MULTISAMPLED) && cx.mir.generation().is_evergreen_or_later() {
        // A map with four bits for each sample says where that sample's colour is kept.
        let [map, ..] = issue(&mut cx.mir, &Request { modifier: 1, ..request }, 1);
        let shift = cx.mir.int2_with(AluOp::LshlInt, if operand[3] == Src::NONE { Src::ZERO } else { operand[3] }, 2);
        let entry = cx.mir.int2(AluOp::LshrInt, map, shift);
        request.operand[3] = cx.mir.int2_with(AluOp::AndInt, entry, 0xF);
    }
    Ok(issue(&mut cx.mir, &request, used))
}
