//! Look-ups through a sampler: which fetch does each, and where its operands go.
//!
//! The operand is the coordinates, then the layer or face in z, and in w the level or else the reference. With both, the
//! reference takes z. Gradients, long offsets and, before Evergreen, an array's cube are set by fetches of their own.

use super::builder::{Builder, IN_ORDER};
use super::texture::{LAYER, Request, derivative, issue, level_size, texture_operand};
use super::{Context, cube, integer, unnormalised};
use crate::error::{Error, Result};
use crate::ir::{Dim, Ir, Op, Value, Variable, VariableFlags, texture};
use crate::r600::isa::{AluOp, FetchOp, tex2};
use crate::r600::mir::{EMPTY, Src, Vec4};
use crate::r600::{Errata, HAS_INTEROP};

/// The offsets that a fetch's own fields can hold.
const SHORT_OFFSETS: core::ops::RangeInclusive<i32> = -8..=7;
/// What undoes the order z, x, y, w in which FETCH4 and Evergreen's gathers give their texels.
const ROTATED: [u8; 4] = [1, 2, 0, 3];

/// How a look-up chooses its level of detail.
#[derive(Clone, Copy)]
enum Level {
    Implicit,
    Biased(Src),
    Explicit(Src),
    Zero,
    Gradients([Vec4; 2]),
}

/// Whether on Latte the code for `value` may have a fetch that Cemu cannot translate beside a relative write: one that
/// sets an array's cube, or asks for a texture's size, for itself, for a level from gradients or for a gather's offset.
#[cold]
pub(super) fn needs_named_registers(ir: &Ir, value: Value) -> bool {
    let has = |place| ir.operand(value, place).is_some();
    let image = || ir.variable(ir.operand(value, texture::IMAGE));
    match ir[value].op() {
        Op::ImageSize | Op::ImageLevels => true,
        Op::Sample | Op::SampleLod | Op::SampleGrad | Op::Gather | Op::QueryLod
            if image().dim() == Dim::Cube && image().is(VariableFlags::ARRAYED) =>
        {
            true
        }
        Op::Sample if !has(texture::LEVEL) => false,
        Op::Sample | Op::SampleGrad | Op::Gather if has(texture::OFFSET) || has(texture::REFERENCE) => true,
        Op::SampleGrad => image().dim() == Dim::D1 || image().is(VariableFlags::ARRAYED),
        _ => false,
    }
}

fn is_zero(components: &[Src]) -> bool {
    components.iter().all(|component| matches!(*component, Src::NONE | Src::ZERO))
}

/// `counts_texels` is from [`unnormalised::ask`].
pub(super) fn sample_request(
    cx: &mut Context,
    value: Value,
    image: &Variable,
    [resource, sampler]: [u8; 2],
    counts_texels: Src,
) -> Result<Request> {
    let is_unnormalised = unnormalised::is_in_key(cx, image, sampler)?;
    let rectangle = (is_unnormalised && image.dim() == Dim::D2).then_some(Variable { dim: Dim::Rect as u8, ..*image });
    let image = rectangle.as_ref().unwrap_or(image);
    let (op, dim, is_emulated) = (cx.ir[value].op(), image.dim(), cx.mir.is_emulated());
    let mut coordinates = texture_operand(cx, value, texture::COORDINATE);
    if HAS_INTEROP && counts_texels != Src::NONE && !is_unnormalised {
        normalise_if(&mut cx.mir, counts_texels, image, resource, &mut coordinates);
    }
    let layer = coordinates.get_mut(dim.coordinates()).map_or(Src::NONE, core::mem::take);
    let [operand, ..] = texture_operand(cx, value, texture::LEVEL);
    let [reference, ..] = texture_operand(cx, value, texture::REFERENCE);
    let (has_layer, compares) = (layer != Src::NONE || dim == Dim::Cube, reference != Src::NONE);
    let mut level = match op {
        Op::SampleGrad => Level::Gradients([texture::DDX, texture::DDY].map(|at| texture_operand(cx, value, at))),
        Op::Sample if operand != Src::NONE => Level::Biased(operand),
        Op::SampleLod if operand == Src::NONE => Level::Zero,
        Op::SampleLod => Level::Explicit(operand),
        _ => Level::Implicit,
    };
    if let [least, ..] = texture_operand(cx, value, texture::MIN_LOD)
        && least != Src::NONE
    {
        let own = unclamped_level(&mut cx.mir, image, [resource, sampler], coordinates, level)?;
        level = Level::Explicit(cx.mir.op2(AluOp::MaxDx10, own, least));
    }
    let offset = texture_operand(cx, value, texture::OFFSET);
    // A register has no room for a layer, a reference and a level together.
    let is_full = has_layer && compares;
    // Cemu has no comparison with a bias or gradients, and neither of those with an offset. It takes gradients
    // only for a plain 2-D texture, and cannot give the size of a cube or a 3-D one to make a level from them.
    let is_flat = !matches!(dim, Dim::D3 | Dim::Cube);
    let needs_level = is_emulated && (compares || is_flat && !is_zero(&offset));
    level = match level {
        Level::Biased(Src::ZERO) if is_full || is_emulated => Level::Implicit,
        Level::Explicit(Src::ZERO) if is_full || is_emulated && compares => Level::Zero,
        Level::Biased(bias) if is_full || needs_level => Level::Gradients(biased_gradients(cx, coordinates, bias)),
        other => other,
    };
    if let Level::Gradients(gradients) = level
        && (needs_level || is_emulated && is_flat && (has_layer || dim == Dim::D1))
    {
        level = if compares && is_zero(gradients.as_flattened()) {
            Level::Zero
        } else if is_full {
            return Err(Error::unsupported("a comparison with a bias or gradients in an array or cube, on Latte,"));
        } else {
            Level::Explicit(level_from_gradients(&mut cx.mir, image, resource, gradients))
        };
    }
    let mut request = place_coordinates(&mut cx.mir, dim, resource, coordinates, layer, &mut level);
    (request.operand[3], request.unnormalised) = (reference, request.unnormalised | u32::from(is_unnormalised));
    let mut opcodes = match level {
        Level::Implicit => [FetchOp::Sample, FetchOp::SampleC],
        Level::Zero => [FetchOp::SampleLz, FetchOp::SampleCLz],
        Level::Gradients([across, down]) => {
            request.state[0] = Some((FetchOp::SetGradientsH, across));
            request.state[1] = Some((FetchOp::SetGradientsV, down));
            [FetchOp::SampleG, FetchOp::SampleCG]
        }
        _ if is_full => {
            return Err(Error::unsupported("a comparison at an explicit level of an array or cube on the R600 family"));
        }
        Level::Biased(number) | Level::Explicit(number) => {
            request.operand[3] = number;
            if compares {
                request.operand[LAYER] = reference;
            }
            match level {
                Level::Biased(_) => [FetchOp::SampleLb, FetchOp::SampleCLb],
                _ => [FetchOp::SampleL, FetchOp::SampleCL],
            }
        }
    };
    let short_offsets = offset_fields(&cx.mir, offset);
    request.offsets = short_offsets.unwrap_or(0);
    if op == Op::Gather {
        return gather_request(&mut cx.mir, request, image, operand, offset, short_offsets.is_some());
    } else if short_offsets.is_none() {
        return Err(Error::unsupported("a texel offset that is not a constant from -8 to 7"));
    } else if op == Op::QueryLod {
        opcodes = [FetchOp::GetLod; 2];
        request.order = level_order(&cx.mir);
    }
    request.op = opcodes[usize::from(compares)];
    // Cemu counts texels only if all four components say so.
    if is_emulated && dim == Dim::Rect && request.op == FetchOp::Sample && request.offsets == 0 {
        request.unnormalised = 0xF;
    }
    Ok(request)
}

/// What gives `GET_LOD`'s clamped level first, and then the other.
fn level_order(mir: &Builder) -> [u8; 4] {
    if mir.generation().is_evergreen_or_later() { [1, 0, 2, 3] } else { IN_ORDER }
}

/// The level that a look-up would choose. No fetch takes a least level, so one that has it gives its level outright.
#[cold]
fn unclamped_level(
    mir: &mut Builder,
    image: &Variable,
    [resource, sampler]: [u8; 2],
    point: Vec4,
    mut level: Level,
) -> Result<Src> {
    match level {
        _ if mir.is_emulated() => Err(Error::unsupported("the image operand MinLod, on Latte,")),
        Level::Gradients(_) if matches!(image.dim(), Dim::D3 | Dim::Cube) => {
            Err(Error::unsupported("MinLod with the gradients of a cube or a 3-D texture, on the R600 family,"))
        }
        Level::Gradients(gradients) => Ok(level_from_gradients(mir, image, resource, gradients)),
        _ => {
            let request = place_coordinates(mir, image.dim(), resource, point, Src::NONE, &mut level);
            let [_, own, ..] =
                issue(mir, &Request { op: FetchOp::GetLod, sampler, order: level_order(mir), ..request }, 0b10);
            Ok(if let Level::Biased(bias) = level { mir.op2(AluOp::Add, own, bias) } else { own })
        }
    }
}

/// A request with the coordinates and the layer in place. A cube's gradients become those on its face.
fn place_coordinates(mir: &mut Builder, dim: Dim, resource: u8, point: Vec4, layer: Src, level: &mut Level) -> Request {
    let mut request = Request::new(FetchOp::Sample, resource, point);
    let is_emulated = mir.is_emulated();
    if dim == Dim::Cube {
        let projection = cube::project(mir, point);
        cube::place_on_face(mir, &mut request, &projection, layer);
        if let Level::Gradients(both) = level {
            *both = both.map(|gradient| cube::face_gradient(mir, &projection, gradient));
        }
    } else if layer != Src::NONE {
        (request.operand[LAYER], request.unnormalised) = (integer::nearest_whole(mir, layer), 1 << LAYER);
    } else if dim == Dim::Rect {
        request.unnormalised = 0b11;
    }
    // The emulators take a 1-D array's layer from y, and Cemu its coordinate only from a register.
    if is_emulated && dim == Dim::D1 {
        request.operand[0] = mir.in_register(point[0]);
        request.operand[1] = request.operand[LAYER];
    }
    request
}

/// The gradients that choose the same level as a bias does.
fn biased_gradients(cx: &mut Context, coordinates: Vec4, bias: Src) -> [Vec4; 2] {
    let scale = cx.mir.op1(AluOp::ExpIeee, bias);
    [Op::Ddx, Op::Ddy].map(|op| {
        derivative(cx, op, 0, coordinates)
            .map(|component| if component == Src::NONE { component } else { cx.mir.mul(component, scale) })
    })
}

/// The width, and the height if there is one, in texels for each unit of a coordinate.
fn extent(mir: &mut Builder, image: &Variable, resource: u8) -> Vec4 {
    if image.dim() == Dim::Rect {
        return [Src::ONE, Src::ONE, Src::NONE, Src::NONE];
    }
    let mut size = level_size(mir, image, resource, Src::NONE, if image.dim() == Dim::D1 { 1 } else { 0b11 });
    for length in size.iter_mut().filter(|length| **length != Src::NONE) {
        *length = mir.op1(AluOp::IntToFlt, *length);
    }
    size
}

/// Divides the coordinates by the texture's size, unless `condition` is zero.
#[cold]
fn normalise_if(mir: &mut Builder, condition: Src, image: &Variable, resource: u8, coordinates: &mut Vec4) {
    let extent = extent(mir, image, resource);
    for (coordinate, length) in coordinates.iter_mut().zip(extent).filter(|(_, length)| *length != Src::NONE) {
        let texel = mir.op1(AluOp::RecipIeee, length);
        let normalised = mir.mul(*coordinate, texel);
        *coordinate = mir.pick(condition, normalised, *coordinate);
    }
}

/// The level that gradients choose without anisotropic filtering: the logarithm of the longer, in texels.
fn level_from_gradients(mir: &mut Builder, image: &Variable, resource: u8, gradients: [Vec4; 2]) -> Src {
    let (extent, mut squares) = (extent(mir, image, resource), [Src::ZERO; 2]);
    for (square, gradient) in squares.iter_mut().zip(gradients) {
        for (change, length) in gradient.into_iter().zip(extent).filter(|(_, length)| *length != Src::NONE) {
            let texels = mir.mul(change, length);
            *square = mir.mul_add(texels, texels, *square);
        }
    }
    let longer = mir.op2(AluOp::MaxDx10, squares[0], squares[1]);
    let twice = mir.op1(AluOp::LogIeee, longer);
    mir.mul(twice, Src::HALF)
}

/// The offset fields, which count half texels, if they can hold `offset`.
fn offset_fields(mir: &Builder, offset: Vec4) -> Option<u32> {
    let mut fields = offset
        .into_iter()
        .zip([tex2::OFFSET_X, tex2::OFFSET_Y, tex2::OFFSET_Z])
        .filter(|(component, _)| *component != Src::NONE);
    fields.try_fold(0, |word, (component, field)| {
        let texels = mir.constant(component).filter(|&texels| SHORT_OFFSETS.contains(&(texels as i32)))?;
        Some(word | field.put_low_bits(texels.wrapping_mul(2)))
    })
}

fn gather_request(
    mir: &mut Builder,
    mut request: Request,
    image: &Variable,
    component: Src,
    offset: Vec4,
    is_offset_short: bool,
) -> Result<Request> {
    let (chip, compares) = (mir.chip(), request.operand[3] != Src::NONE);
    request.modifier = mir.constant(component).unwrap_or(0);
    // How many texels the coordinates must move.
    let mut shift = EMPTY;
    if mir.is_emulated() {
        if compares || request.modifier != 0 || image.ty().is_int() {
            return Err(Error::unsupported(match request.modifier {
                _ if compares => "a gather with a comparison, on Latte,",
                0 => "a gather of integers, on Latte,",
                _ => "a gather of any component but the first, on Latte,",
            }));
        }
        // Cemu ignores FETCH4's offset fields.
        for (shift, texels) in shift.iter_mut().zip(offset).filter(|(_, texels)| !is_zero(&[*texels])) {
            let texels = mir.plain(texels);
            *shift = mir.op1(AluOp::IntToFlt, texels);
        }
        (request.op, request.order, request.offsets) = (FetchOp::Fetch4, ROTATED, 0);
    } else if FetchOp::Gather4.exists(mir.generation()) {
        if image.ty().is_int() && image.dim() != Dim::Cube && chip.has(Errata::INTEGER_GATHER_OFFSET) {
            shift = [-Src::HALF, -Src::HALF, Src::NONE, Src::NONE];
        }
        request.order = if chip.has(Errata::GATHER_ORDER) { ROTATED } else { IN_ORDER };
        request.op = if compares { FetchOp::Gather4C } else { FetchOp::Gather4 };
        if !is_offset_short {
            request.state[0] = Some((FetchOp::SetTextureOffsets, offset));
            request.op = if compares { FetchOp::Gather4CO } else { FetchOp::Gather4O };
        }
    } else {
        return Err(Error::unsupported("a gather before Evergreen, except on Latte,"));
    }
    if shift != EMPTY {
        let extent = extent(mir, image, request.resource);
        for ((coordinate, texels), length) in request.operand.iter_mut().zip(shift).zip(extent) {
            if texels != Src::NONE && length != Src::NONE {
                let texel = if length == Src::ONE { length } else { mir.op1(AluOp::RecipIeee, length) };
                *coordinate = mir.mul_add(texel, texels, *coordinate);
            }
        }
    }
    Ok(request)
}
