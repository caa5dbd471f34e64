//! Issues texture fetches, and selects those that need no sampler: texel loads, queries and derivatives.

use super::bundle::IN_ORDER;
use super::outputs::present;
use super::storage::only;
use super::{Lanes, Selector};
use crate::error::{Error, Result};
use crate::ir::{Dim, Op, Value, Variable, VariableFlags, texture};
use crate::r600::DriverValueKind;
use crate::r600::backend::graph::{Kind, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, FetchOp, data_format, fetch_type, fetch0, tex0, tex1, tex2, vtx0, vtx1, vtx2};

pub(super) const NO_LANES: Lanes = [Src::NONE; 4];
/// The channel of a fetch's operand that holds the layer.
pub(super) const LAYER: usize = 2;
/// The immediate of a fine derivative in the IR.
pub(super) const FINE: u16 = 2;

/// One fetch, with the fetches that set its gradients, offsets or cube.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub op: FetchOp,
    pub resource: u8,
    pub sampler: u8,
    pub operand: Lanes,
    /// One bit for each coordinate that counts texels or layers.
    pub unnormalised: u32,
    pub modifier: u32,
    /// Word 2's offset fields.
    pub offsets: u32,
    pub state: [Option<(FetchOp, Lanes)>; 3],
    pub order: [u8; 4],
}

impl Request {
    pub(super) fn new(op: FetchOp, resource: u8, operand: Lanes) -> Self {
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

impl Selector<'_, '_> {
    pub(super) fn issue(&mut self, request: &Request, used: u8) -> Lanes {
        use FetchOp::*;
        let [first, second, third] = request.state;
        let mut fetches = [first, second, third, Some((request.op, request.operand))];
        for (op, operand) in fetches.iter_mut().flatten() {
            // Cemu makes invalid GLSL of a constant select in any other fetch.
            let takes_constants =
                matches!(op, Sample | SampleL | SampleLb | SampleLz | SampleG | Fetch4 | Ld | GetTextureResinfo);
            if self.is_emulated() && !takes_constants {
                let mut filler = Src::ZERO;
                for lane in operand.iter_mut() {
                    if matches!(*lane, Src::ZERO | Src::ONE) {
                        *lane = self.in_register(*lane);
                    }
                    filler = if *lane == Src::NONE { filler } else { *lane };
                    *lane = filler;
                }
            }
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
        let mut request = Request::new(op, self.target.abi.conventions().first_texture_resource, operand);
        request.modifier = (precision == FINE).into();
        if !self.is_emulated() {
            return self.issue(&request, present(operand));
        }
        // Cemu takes no notice of which lane goes to which channel.
        let mut slopes = operand;
        for lane in slopes.iter_mut().filter(|lane| **lane != Src::NONE) {
            request.operand = only(*lane);
            [*lane, ..] = self.issue(&request, 1);
        }
        slopes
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
    pub(super) fn texture_operand(&mut self, value: Value, place: usize) -> Lanes {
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
            Op::ImageLevels => {
                self.ask_for_integer_registers();
                query(FetchOp::GetTextureResinfo, [3; 4])
            }
            Op::ImageSamples if self.is_emulated() => {
                return Err(Error::unsupported("asking for an image's number of samples, on Latte,"));
            }
            Op::ImageSamples => query(FetchOp::GetNumberOfSamples, [3; 4]),
            Op::ImageSize => {
                let [level, ..] = self.texture_operand(value, texture::LEVEL);
                let mut size = self.level_size(image, resource, level, used);
                if image.dim() == Dim::Cube && used >> LAYER != 0 {
                    [size[LAYER]] = self.driver_value(DriverValueKind::Cubes, resource)?;
                }
                self.ask_for_integer_registers();
                return Ok(size);
            }
            _ => Request { sampler, ..self.sample_request(value, image, resource)? },
        };
        Ok(self.issue(&request, used))
    }

    /// Cemu gives the size of level 0 whichever is asked for, so there it is halved for each level.
    pub(super) fn level_size(&mut self, image: &Variable, resource: u8, level: Src, used: u8) -> Lanes {
        let halves = self.is_emulated() && !matches!(level, Src::NONE | Src::ZERO);
        let asked = if halves { NO_LANES } else { [level; 4] };
        let mut size = self.issue(&Request::new(FetchOp::GetTextureResinfo, resource, asked), used);
        let axes = if image.dim() == Dim::Cube { 2 } else { image.dim().coordinates() };
        for length in size.iter_mut().take(axes).filter(|length| halves && **length != Src::NONE) {
            let halved = self.int2(AluOp::AshrInt, *length, level);
            *length = self.int2(AluOp::MaxInt, halved, Src::ONE_INT);
        }
        size
    }

    pub(super) fn query_buffer(&mut self, resource: u8) -> Lanes {
        let aux = self.add_words([
            fetch0::INST.put(FetchOp::GetBufferResinfo.number(self.generation))
                | fetch0::RESOURCE.put(resource.into())
                | vtx0::FETCH_TYPE.put(fetch_type::NO_INDEX_OFFSET),
            vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::SIGNED.mask(),
            vtx2::MEGA_FETCH.on(self.generation).mask(),
        ]);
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
        // LD counts texels whatever it is told, but decaf wants to be told.
        let unnormalised = if self.is_emulated() { 0xF } else { u32::from(layer != Src::NONE) << LAYER };
        let mut request = Request { unnormalised, ..Request::new(FetchOp::Ld, resource, operand) };
        if image.is(VariableFlags::MULTISAMPLED) && self.generation.is_evergreen_or_later() {
            // A map with four bits for each sample says where that sample's colour is kept.
            let [map, ..] = self.issue(&Request { modifier: 1, ..request }, 1);
            let shift = self.int2_with(AluOp::LshlInt, if operand[3] == Src::NONE { Src::ZERO } else { operand[3] }, 2);
            let entry = self.int2(AluOp::LshrInt, map, shift);
            request.operand[3] = self.int2_with(AluOp::AndInt, entry, 0xF);
        }
        Ok(self.issue(&request, used))
    }
}
