//! Texture fetches, queries and derivatives.

use super::bundle::IN_ORDER;
use super::outputs::present;
use super::{Lanes, Selector};
use crate::error::{Error, Result};
use crate::ir::{Dim, Op, Value, Variable, VariableFlags, texture};
use crate::r600::backend::graph::{Kind, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, FetchOp, fetch0, tex0, tex1, tex2, vtx1};
use crate::r600::{DriverValueKind, Errata};

const NO_LANES: Lanes = [Src::NONE; 4];
/// The channel of a fetch's operand that holds the layer.
const LAYER: usize = 2;
/// The offsets that a fetch's own fields can hold.
const SHORT_OFFSETS: core::ops::RangeInclusive<i32> = -8..=7;
/// The immediate of a fine derivative in the IR.
pub(super) const FINE: u16 = 2;

/// One fetch, with the fetches that set its gradients or offsets.
#[derive(Clone, Copy)]
struct Request {
    op: FetchOp,
    resource: u8,
    sampler: u8,
    operand: Lanes,
    /// One bit for each coordinate that counts texels or layers.
    unnormalised: u32,
    modifier: u32,
    /// Word 2's offset fields.
    offsets: u32,
    state: [Option<(FetchOp, Lanes)>; 2],
    order: [u8; 4],
}

impl Request {
    fn new(op: FetchOp, resource: u8, operand: Lanes) -> Self {
        Self {
            op,
            resource,
            sampler: 0,
            operand,
            unnormalised: 0,
            modifier: 0,
            offsets: 0,
            state: [None; 2],
            order: IN_ORDER,
        }
    }
}

impl Selector<'_, '_> {
    fn issue(&mut self, request: &Request, used: u8) -> Lanes {
        let mut fetches = [request.state[0], request.state[1], Some((request.op, request.operand))];
        for (_, operand) in fetches.iter_mut().flatten() {
            *operand = self.gather(operand.map(|lane| if lane == Src::NONE { Src::ZERO } else { lane }));
        }
        let mut leader = 0;
        for (op, src) in fetches.into_iter().flatten() {
            let (modifier, offsets) = if op == request.op { (request.modifier, request.offsets) } else { (0, 0) };
            let aux = self.add_words([
                fetch0::INST.put(op.number(self.generation))
                    | fetch0::RESOURCE.put(request.resource.into())
                    | tex0::INST_MOD.on(self.generation).put(modifier),
                tex1::NORMALISED.put_low_bits(!request.unnormalised),
                tex2::SAMPLER.put(request.sampler.into()) | offsets,
            ]);
            self.add_with(&mut leader, Node { src, aux, ..Node::new(Kind::Fetch) });
        }
        self.add_results(leader, used, request.order)
    }

    pub(super) fn derivative(&mut self, op: Op, precision: u16, operand: Lanes) -> Lanes {
        let op = if op == Op::Ddx { FetchOp::GetGradientsH } else { FetchOp::GetGradientsV };
        let request = Request::new(op, self.target.abi.conventions().first_texture_resource, operand);
        self.issue(&Request { modifier: (precision == FINE).into(), ..request }, present(operand))
    }

    pub(super) fn texture(&mut self, value: Value) -> Result<()> {
        let (image, sampler) = (self.ir.operand(value, texture::IMAGE), self.ir.operand(value, texture::SAMPLER));
        let variable = self.ir.variable(image);
        let images = self.handle(image)?;
        let samplers = if sampler.is_some() && sampler != image { Some(self.handle(sampler)?) } else { None };
        let lanes = self.read_element(&images, |selector, element| {
            let resource = images.binding.resource + element;
            match &samplers {
                None => selector.access_image(value, variable, resource, images.binding.sampler + element),
                Some(samplers) => selector.read_element(samplers, |selector, element| {
                    selector.access_image(value, variable, resource, samplers.binding.sampler + element)
                }),
            }
        })?;
        self.define_lanes(value, lanes)
    }

    #[inline]
    fn texture_operand(&mut self, value: Value, place: usize) -> Lanes {
        if place < self.ir[value].count() { self.lanes_of(self.ir.operand(value, place)) } else { NO_LANES }
    }

    fn access_image(&mut self, value: Value, image: &Variable, resource: u8, sampler: u8) -> Result<Lanes> {
        let used = self.used_lanes(value);
        let query = |op, order| Request { order, ..Request::new(op, resource, NO_LANES) };
        let request = match self.ir[value].op() {
            Op::Fetch => {
                let (place, [level, ..]) = (self.offset_texel(value), self.texture_operand(value, texture::LEVEL));
                return self.load_texel(image, resource, place, level, used);
            }
            _ if image.dim() == Dim::Buffer => return self.buffer_size(resource),
            Op::ImageLevels => query(FetchOp::GetTextureResinfo, [3; 4]),
            Op::ImageSamples => query(FetchOp::GetNumberOfSamples, [3; 4]),
            Op::ImageSize => {
                let [level, ..] = self.texture_operand(value, texture::LEVEL);
                let mut size = self.issue(&Request::new(FetchOp::GetTextureResinfo, resource, [level; 4]), used);
                if image.dim() == Dim::Cube && used >> LAYER != 0 {
                    [size[LAYER]] = self.driver_value(DriverValueKind::Cubes, resource)?;
                }
                return Ok(size);
            }
            _ => Request { sampler, ..self.sample_request(value, image, resource)? },
        };
        Ok(self.issue(&request, used))
    }

    pub(super) fn query_buffer(&mut self, resource: u8) -> Lanes {
        let op = fetch0::INST.put(FetchOp::GetBufferResinfo.number(self.generation));
        let aux = self.add_words([op | fetch0::RESOURCE.put(resource.into()), 0, 0]);
        let query = self.add(Node { aux, ..Node::new(Kind::Fetch) });
        self.add_results(query, 1, IN_ORDER)
    }

    /// Before Evergreen a buffer's resource has no swizzle, so the channels that its format lacks are set here.
    fn load_from_texel_buffer(&mut self, resource: u8, index: Src, used: u8) -> Result<Lanes> {
        let fetch = self.buffer_fetch(resource, index, vtx1::USE_CONST_FIELDS.mask(), 0);
        let fetch = self.add(fetch);
        let mut texel = self.add_results(fetch, used, IN_ORDER);
        if !self.generation.is_evergreen_or_later() {
            let [masks @ .., alpha] = self.driver_value::<5>(DriverValueKind::TexelChannels, resource)?;
            for (lane, mask) in texel.iter_mut().zip(masks).filter(|(lane, _)| **lane != Src::NONE) {
                *lane = self.int2(AluOp::AndInt, *lane, mask);
            }
            if texel[3] != Src::NONE {
                texel[3] = self.int2(AluOp::OrInt, texel[3], alpha);
            }
        }
        Ok(texel)
    }

    /// The coordinates in their channels, and apart from them the layer, or `NONE`.
    fn coordinates(&mut self, value: Value, image: &Variable) -> (Lanes, Src) {
        let mut lanes = self.texture_operand(value, texture::COORDINATE);
        let layer = lanes.get_mut(image.dim().coordinates()).map_or(Src::NONE, core::mem::take);
        (lanes, layer)
    }

    /// LD ignores its offset fields.
    fn offset_texel(&mut self, value: Value) -> Lanes {
        let mut place = self.texture_operand(value, texture::COORDINATE);
        for (lane, offset) in place.iter_mut().zip(self.texture_operand(value, texture::OFFSET)) {
            if !matches!(offset, Src::NONE | Src::ZERO) {
                *lane = self.int2(AluOp::AddInt, *lane, offset);
            }
        }
        place
    }

    /// `operand` has the coordinates and then the layer. `level` is the sample of a multisampled image.
    pub(super) fn load_texel(
        &mut self,
        image: &Variable,
        resource: u8,
        mut operand: Lanes,
        level: Src,
        used: u8,
    ) -> Result<Lanes> {
        if image.dim() == Dim::Buffer {
            return self.load_from_texel_buffer(resource, operand[0], used);
        }
        let layer = operand.get_mut(image.dim().coordinates()).map_or(Src::NONE, core::mem::take);
        if layer != Src::NONE {
            operand[LAYER] = layer;
        }
        operand[3] = level;
        let mut request = Request {
            unnormalised: u32::from(layer != Src::NONE) << LAYER,
            ..Request::new(FetchOp::Ld, resource, operand)
        };
        if image.is(VariableFlags::MULTISAMPLED) && self.generation.is_evergreen_or_later() {
            // A map with four bits for each sample says where that sample's colour is kept.
            let [map, ..] = self.issue(&Request { modifier: 1, ..request }, 1);
            let shift = self.int2_with(AluOp::LshlInt, if operand[3] == Src::NONE { Src::ZERO } else { operand[3] }, 2);
            let entry = self.int2(AluOp::LshrInt, map, shift);
            request.operand[3] = self.int2_with(AluOp::AndInt, entry, 0xF);
        }
        Ok(self.issue(&request, used))
    }

    fn sample_request(&mut self, value: Value, image: &Variable, resource: u8) -> Result<Request> {
        let op = self.ir[value].op();
        if self.ir.operand(value, texture::MIN_LOD).is_some() {
            return Err(Error::unsupported("the image operand MinLod on the R600 family"));
        }
        let (coordinates, layer) = self.coordinates(value, image);
        let [mut level, ..] = self.texture_operand(value, texture::LEVEL);
        let [reference, ..] = self.texture_operand(value, texture::REFERENCE);
        let mut gradients = (op == Op::SampleGrad)
            .then(|| [texture::DDX, texture::DDY].map(|place| self.texture_operand(value, place)));
        let has_layer = layer != Src::NONE || image.dim() == Dim::Cube;
        // A register has no room for a layer, a reference and a level together.
        if has_layer && reference != Src::NONE && level != Src::NONE && op != Op::Gather {
            match op {
                _ if level == Src::ZERO => {}
                Op::Sample => gradients = Some(self.biased_gradients(coordinates, level)),
                _ => {
                    return Err(Error::unsupported(
                        "a comparison at an explicit level of an array or cube on the R600 family",
                    ));
                }
            }
            level = Src::NONE;
        }
        let mut request = Request::new(FetchOp::Sample, resource, coordinates);
        request.unnormalised = u32::from(has_layer) << LAYER | if image.dim() == Dim::Rect { 0b11 } else { 0 };
        if image.dim() == Dim::Cube {
            let projection = self.project(coordinates);
            request.operand = self.face_coordinates(&projection, layer);
            gradients = gradients.map(|both| both.map(|gradient| self.face_gradient(&projection, gradient)));
        } else if layer != Src::NONE {
            request.operand[LAYER] = self.nearest_whole(layer);
        }
        let has_level = level != Src::NONE && op != Op::Gather;
        request.operand[3] = if has_level { level } else { reference };
        if has_level && reference != Src::NONE {
            request.operand[LAYER] = reference;
        }
        if let Some([across, down]) = gradients {
            request.state = [Some((FetchOp::SetGradientsH, across)), Some((FetchOp::SetGradientsV, down))];
        }
        let offset = self.texture_operand(value, texture::OFFSET);
        let short_offsets = self.offset_fields(offset);
        request.offsets = short_offsets.unwrap_or(0);
        let [plain, comparing] = match op {
            Op::Gather => {
                self.finish_gather(&mut request, image, level, Some(offset).filter(|_| short_offsets.is_none()))?
            }
            _ if short_offsets.is_none() => {
                return Err(Error::unsupported("a texel offset that is not a constant from -8 to 7"));
            }
            Op::QueryLod => {
                request.order = [1, 0, 2, 3];
                [FetchOp::GetLod; 2]
            }
            _ if gradients.is_some() => [FetchOp::SampleG, FetchOp::SampleCG],
            Op::Sample if has_level => [FetchOp::SampleLb, FetchOp::SampleCLb],
            Op::Sample => [FetchOp::Sample, FetchOp::SampleC],
            _ if has_level => [FetchOp::SampleL, FetchOp::SampleCL],
            _ => [FetchOp::SampleLz, FetchOp::SampleCLz],
        };
        Ok(Request { op: if reference == Src::NONE { plain } else { comparing }, ..request })
    }

    /// The gradients that choose the same level as a bias does.
    fn biased_gradients(&mut self, coordinates: Lanes, bias: Src) -> [Lanes; 2] {
        let scale = self.op1(AluOp::ExpIeee, bias);
        [Op::Ddx, Op::Ddy].map(|op| {
            self.derivative(op, 0, coordinates).map(|lane| if lane == Src::NONE { lane } else { self.mul(lane, scale) })
        })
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

    /// Gives the opcodes, without and with a comparison.
    fn finish_gather(
        &mut self,
        request: &mut Request,
        image: &Variable,
        component: Src,
        long_offset: Option<Lanes>,
    ) -> Result<[FetchOp; 2]> {
        let chip = self.target.chip;
        if !FetchOp::Gather4.exists(self.generation) {
            return Err(Error::unsupported("a gather before Evergreen"));
        }
        request.modifier = self.constant(component).unwrap_or(0);
        request.order = if chip.has(Errata::GATHER_ORDER) { [1, 2, 0, 3] } else { IN_ORDER };
        if image.ty().is_int() && image.dim() != Dim::Cube && chip.has(Errata::INTEGER_GATHER_OFFSET) {
            let size = self.issue(&Request::new(FetchOp::GetTextureResinfo, request.resource, NO_LANES), 0b11);
            for (coordinate, texels) in request.operand.iter_mut().zip(size).take(2) {
                let texels = self.op1(AluOp::IntToFlt, texels);
                let texel = if image.dim() == Dim::Rect { Src::ONE } else { self.op1(AluOp::RecipIeee, texels) };
                *coordinate = self.mul_add(texel, -Src::HALF, *coordinate);
            }
        }
        let Some(offset) = long_offset else { return Ok([FetchOp::Gather4, FetchOp::Gather4C]) };
        request.state[0] = Some((FetchOp::SetTextureOffsets, offset));
        Ok([FetchOp::Gather4O, FetchOp::Gather4CO])
    }
}
