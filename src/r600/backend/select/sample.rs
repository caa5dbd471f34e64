//! Look-ups through a sampler: which fetch does each, and where its operands go.
//!
//! The operand is the coordinates, then the layer or face in z, and in w the level or else the reference. With both, the
//! reference takes z. Gradients, long offsets and, before Evergreen, an array's cube are set by fetches of their own.

use super::bundle::IN_ORDER;
use super::texture::{LAYER, NO_LANES, Request};
use super::{Lanes, Selector};
use crate::error::{Error, Result};
use crate::ir::{Dim, Ir, Op, Value, Variable, VariableFlags, texture};
use crate::r600::Errata;
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, FetchOp, tex2};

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
    Gradients([Lanes; 2]),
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

fn is_zero(lanes: &[Src]) -> bool {
    lanes.iter().all(|lane| matches!(*lane, Src::NONE | Src::ZERO))
}

impl Selector<'_, '_> {
    pub(super) fn sample_request(&mut self, value: Value, image: &Variable, resource: u8) -> Result<Request> {
        let (op, dim, is_emulated) = (self.ir[value].op(), image.dim(), self.is_emulated());
        if self.ir.operand(value, texture::MIN_LOD).is_some() {
            return Err(Error::unsupported("the image operand MinLod on the R600 family"));
        }
        let mut coordinates = self.texture_operand(value, texture::COORDINATE);
        let layer = coordinates.get_mut(dim.coordinates()).map_or(Src::NONE, core::mem::take);
        let [operand, ..] = self.texture_operand(value, texture::LEVEL);
        let [reference, ..] = self.texture_operand(value, texture::REFERENCE);
        let (has_layer, compares) = (layer != Src::NONE || dim == Dim::Cube, reference != Src::NONE);
        let mut level = match op {
            Op::SampleGrad => Level::Gradients([texture::DDX, texture::DDY].map(|at| self.texture_operand(value, at))),
            Op::Sample if operand != Src::NONE => Level::Biased(operand),
            Op::SampleLod if operand == Src::NONE => Level::Zero,
            Op::SampleLod => Level::Explicit(operand),
            _ => Level::Implicit,
        };
        let offset = self.texture_operand(value, texture::OFFSET);
        // A register has no room for a layer, a reference and a level together.
        let is_full = has_layer && compares;
        // Cemu has no comparison with a bias or gradients, and neither of those with an offset. It takes gradients
        // only for a plain 2-D texture, and cannot give the size of a cube or a 3-D one to make a level from them.
        let is_flat = !matches!(dim, Dim::D3 | Dim::Cube);
        let needs_level = is_emulated && (compares || is_flat && !is_zero(&offset));
        level = match level {
            Level::Biased(Src::ZERO) if is_full || is_emulated => Level::Implicit,
            Level::Explicit(Src::ZERO) if is_full || is_emulated && compares => Level::Zero,
            Level::Biased(bias) if is_full || needs_level => Level::Gradients(self.biased_gradients(coordinates, bias)),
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
                Level::Explicit(self.level_from_gradients(image, resource, gradients))
            };
        }
        let mut request = self.place_coordinates(dim, resource, coordinates, layer, &mut level);
        request.operand[3] = reference;
        let mut opcodes = match level {
            Level::Implicit => [FetchOp::Sample, FetchOp::SampleC],
            Level::Zero => [FetchOp::SampleLz, FetchOp::SampleCLz],
            Level::Gradients([across, down]) => {
                request.state[0] = Some((FetchOp::SetGradientsH, across));
                request.state[1] = Some((FetchOp::SetGradientsV, down));
                [FetchOp::SampleG, FetchOp::SampleCG]
            }
            _ if is_full => {
                return Err(Error::unsupported(
                    "a comparison at an explicit level of an array or cube on the R600 family",
                ));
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
        let short_offsets = self.offset_fields(offset);
        request.offsets = short_offsets.unwrap_or(0);
        if op == Op::Gather {
            return self.gather_request(request, image, operand, offset, short_offsets.is_some());
        } else if short_offsets.is_none() {
            return Err(Error::unsupported("a texel offset that is not a constant from -8 to 7"));
        } else if op == Op::QueryLod {
            opcodes = [FetchOp::GetLod; 2];
            request.order = if self.generation.is_evergreen_or_later() { [1, 0, 2, 3] } else { IN_ORDER };
        }
        request.op = opcodes[usize::from(compares)];
        // Cemu counts texels only if all four lanes say so.
        if is_emulated && dim == Dim::Rect && request.op == FetchOp::Sample && request.offsets == 0 {
            request.unnormalised = 0xF;
        }
        Ok(request)
    }

    /// A request with the coordinates and the layer in place. A cube's gradients become those on its face.
    fn place_coordinates(&mut self, dim: Dim, resource: u8, point: Lanes, layer: Src, level: &mut Level) -> Request {
        let mut request = Request::new(FetchOp::Sample, resource, point);
        let is_emulated = self.is_emulated();
        if dim == Dim::Cube {
            let projection = self.project(point);
            self.place_on_face(&mut request, &projection, layer);
            if let Level::Gradients(both) = level {
                *both = both.map(|gradient| self.face_gradient(&projection, gradient));
            }
        } else if layer != Src::NONE {
            (request.operand[LAYER], request.unnormalised) = (self.nearest_whole(layer), 1 << LAYER);
        } else if dim == Dim::Rect {
            request.unnormalised = 0b11;
        }
        // The emulators take a 1-D array's layer from y, and Cemu its coordinate only from a register.
        if is_emulated && dim == Dim::D1 {
            request.operand[0] = self.in_register(point[0]);
            request.operand[1] = request.operand[LAYER];
        }
        request
    }

    /// The gradients that choose the same level as a bias does.
    fn biased_gradients(&mut self, coordinates: Lanes, bias: Src) -> [Lanes; 2] {
        let scale = self.op1(AluOp::ExpIeee, bias);
        [Op::Ddx, Op::Ddy].map(|op| {
            self.derivative(op, 0, coordinates).map(|lane| if lane == Src::NONE { lane } else { self.mul(lane, scale) })
        })
    }

    /// The width, and the height if there is one, in texels for each unit of a coordinate.
    fn extent(&mut self, image: &Variable, resource: u8) -> Lanes {
        if image.dim() == Dim::Rect {
            return [Src::ONE, Src::ONE, Src::NONE, Src::NONE];
        }
        let mut size = self.level_size(image, resource, Src::NONE, if image.dim() == Dim::D1 { 1 } else { 0b11 });
        for length in size.iter_mut().filter(|length| **length != Src::NONE) {
            *length = self.op1(AluOp::IntToFlt, *length);
        }
        size
    }

    /// The level that gradients choose without anisotropic filtering: the logarithm of the longer, in texels.
    fn level_from_gradients(&mut self, image: &Variable, resource: u8, gradients: [Lanes; 2]) -> Src {
        let (extent, mut squares) = (self.extent(image, resource), [Src::ZERO; 2]);
        for (square, gradient) in squares.iter_mut().zip(gradients) {
            for (change, length) in gradient.into_iter().zip(extent).filter(|(_, length)| *length != Src::NONE) {
                let texels = self.mul(change, length);
                *square = self.mul_add(texels, texels, *square);
            }
        }
        let longer = self.op2(AluOp::MaxDx10, squares[0], squares[1]);
        let twice = self.op1(AluOp::LogIeee, longer);
        self.mul(twice, Src::HALF)
    }

    /// The offset fields, which count half texels, if they can hold `offset`.
    fn offset_fields(&self, offset: Lanes) -> Option<u32> {
        let mut fields = offset
            .into_iter()
            .zip([tex2::OFFSET_X, tex2::OFFSET_Y, tex2::OFFSET_Z])
            .filter(|(lane, _)| *lane != Src::NONE);
        fields.try_fold(0, |word, (lane, field)| {
            let texels = self.constant(lane).filter(|&texels| SHORT_OFFSETS.contains(&(texels as i32)))?;
            Some(word | field.put_low_bits(texels.wrapping_mul(2)))
        })
    }

    fn gather_request(
        &mut self,
        mut request: Request,
        image: &Variable,
        component: Src,
        offset: Lanes,
        is_offset_short: bool,
    ) -> Result<Request> {
        let (chip, compares) = (self.target.chip, request.operand[3] != Src::NONE);
        request.modifier = self.constant(component).unwrap_or(0);
        // How many texels the coordinates must move.
        let mut shift = NO_LANES;
        if self.is_emulated() {
            if compares || request.modifier != 0 || image.ty().is_int() {
                return Err(Error::unsupported(match request.modifier {
                    _ if compares => "a gather with a comparison, on Latte,",
                    0 => "a gather of integers, on Latte,",
                    _ => "a gather of any component but the first, on Latte,",
                }));
            }
            // Cemu ignores FETCH4's offset fields.
            for (shift, texels) in shift.iter_mut().zip(offset).filter(|(_, texels)| !is_zero(&[*texels])) {
                let texels = self.plain(texels);
                *shift = self.op1(AluOp::IntToFlt, texels);
            }
            (request.op, request.order, request.offsets) = (FetchOp::Fetch4, ROTATED, 0);
        } else if FetchOp::Gather4.exists(self.generation) {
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
        if shift != NO_LANES {
            let extent = self.extent(image, request.resource);
            for ((coordinate, texels), length) in request.operand.iter_mut().zip(shift).zip(extent) {
                if texels != Src::NONE && length != Src::NONE {
                    let texel = if length == Src::ONE { length } else { self.op1(AluOp::RecipIeee, length) };
                    *coordinate = self.mul_add(texel, texels, *coordinate);
                }
            }
        }
        Ok(request)
    }
}
