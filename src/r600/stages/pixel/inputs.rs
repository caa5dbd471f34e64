//! The code that makes a pixel shader's varyings and built-ins from what arrives in its registers.

use spirv::BuiltIn;

use super::registers::has_sample_table;
use crate::arena::Scratch;
use crate::error::{Error, Result};
use crate::ir::{Ir, Modes, Op, Type, Value, VariableFlags};
use crate::r600::DriverValueKind;
use crate::r600::isa::{AluOp, sel};
use crate::r600::mir::{Channel, Channels, EMPTY, Node, NodeId, Src, Vec4};
use crate::r600::registers::MAX_VARYINGS;
use crate::r600::select::{Builder, Context, at, helpers, integer, texture, uniforms};
use crate::r600::stages::HAS_STAGES;
use crate::r600::stages::inputs::{Input, Inputs, Key, Source, locate, shifted};
use crate::r600::{Target, Varying};

bitflags::bitflags! {
    /// How a varying is read: the variant of its key. With none of these, it is in perspective at the pixel's centre.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Interpolation: u8 {
        const FLAT = 1 << 0;
        const LINEAR = 1 << 1;
        const CENTROID = 1 << 2;
        const SAMPLE = 1 << 3;
    }
}

impl Interpolation {
    pub(super) fn of(key: Key) -> Self {
        Self::from_bits_retain(key.variant)
    }
}

/// The point coordinate is a varying that the rasteriser fills.
pub(super) fn is_varying(key: Key) -> bool {
    key.location().is_some() || key.is(BuiltIn::PointCoord)
}

pub(super) struct PixelInputs<'i, 's> {
    ir: &'i Ir<'i>,
    target: &'i Target<'i>,
    pub all: Inputs<'s>,
    /// Whether the shader runs for each sample.
    pub is_per_sample: bool,
}

impl<'i, 's> PixelInputs<'i, 's> {
    pub(super) fn new(ir: &'i Ir, target: &'i Target, scratch: Scratch<'s>) -> Result<Self> {
        let is_per_sample = target.key.sample_shading || ir.shades_each_sample();
        Ok(Self { ir, target, all: Inputs::new(scratch)?, is_per_sample })
    }

    /// A driver that forces sample shading wants each varying at the sample, unless the load names a point.
    #[inline]
    fn interpolation(&self, load: Value) -> Interpolation {
        let variable = self.ir.variable(self.ir[load].base());
        // Only a float can be interpolated, whatever the decorations say.
        let is_float = variable.is(VariableFlags::BUILT_IN) || matches!(variable.ty().scalar(), Type::F32 | Type::F16);
        let point = match self.ir[load].op() {
            _ if variable.is(VariableFlags::FLAT) || !is_float => return Interpolation::FLAT,
            Op::Interpolate if self.ir[load].sample().is_some() => Interpolation::empty(),
            Op::Interpolate => Interpolation::CENTROID,
            _ if self.target.key.sample_shading || variable.is(VariableFlags::SAMPLE) => Interpolation::SAMPLE,
            _ if variable.is(VariableFlags::CENTROID) => Interpolation::CENTROID,
            _ => Interpolation::empty(),
        };
        if variable.is(VariableFlags::NO_PERSPECTIVE) { point | Interpolation::LINEAR } else { point }
    }

    /// What a load reads, and the dword that it starts at. Some built-ins come from the vertex shader as varyings.
    #[inline]
    fn locate(&self, load: Value) -> Result<(Key, u32)> {
        let ((key, dword), variant) = (locate(self.ir, load)?, self.interpolation(load).bits());
        if is_varying(key) {
            return Ok((Key { variant, ..key }, dword));
        }
        let is_integer = self.ir.variable(self.ir[load].base()).ty().is_int();
        let varying = |location, variant| Key { source: Source::Location(location), is_integer, variant };
        let key = match key.built_in() {
            Some(BuiltIn::ClipDistance) if dword < 8 => varying(Varying::CLIP_DISTANCES + dword as u8 / 4, variant),
            Some(BuiltIn::Layer) => varying(Varying::LAYER_AND_VIEWPORT, Interpolation::FLAT.bits()),
            Some(BuiltIn::ViewportIndex) => varying(Varying::LAYER_AND_VIEWPORT + 1, Interpolation::FLAT.bits()),
            Some(BuiltIn::PrimitiveId) if HAS_STAGES => varying(Varying::PRIMITIVE_ID, Interpolation::FLAT.bits()),
            _ => key,
        };
        Ok((key, dword))
    }

    pub(super) fn note(&mut self, load: Value, used: u8) -> Result<()> {
        let (key, dword) = self.locate(load)?;
        self.all.add_use(key, used << (dword % 4), self.ir[load].base())
    }

    pub(super) fn note_own_pixel(&mut self, read: Value) -> Result<()> {
        self.all.add_use(Key::of(BuiltIn::FragCoord), 0b11, read)
    }

    /// What a back face reads in place of an input, if that differs.
    fn back_of(&self, key: Key) -> Option<Key> {
        let mut pairs = self.target.key.two_sided_colours.into_iter().flatten();
        let [_, back] = pairs.find(|&[front, _]| key.location() == Some(front))?;
        Some(Key { source: Source::Location(back), ..key })
    }

    #[cold]
    pub(super) fn note_back_colours(&mut self) -> Result<()> {
        for index in 0..self.all.list.len() {
            let Input { key, used, variable, .. } = self.all.list[index];
            let Some(back) = self.back_of(key) else { continue };
            if back.location() >= Some(MAX_VARYINGS as u8) {
                return Err(at(Error::limit(MAX_VARYINGS as u32, "input locations"), variable));
            }
            self.all.add_use(back, used, variable)?;
            self.all.add_use(Key::of(BuiltIn::FrontFacing), 1, variable)?;
        }
        Ok(())
    }

    /// Makes the built-ins, and the varyings too unless they are to be interpolated where they are read.
    pub(super) fn make_early(&mut self, cx: &mut Context) -> Result<()> {
        for index in 0..self.all.list.len() {
            let input = self.all.list[index];
            let components = if input.key.is(BuiltIn::SamplePosition) && has_sample_table(cx) {
                uniforms::sample_position(cx, input.components[3]).map_err(|error| at(error, input.variable))?
            } else if input.key.is(BuiltIn::ViewIndex) {
                let [view] = cx
                    .resources
                    .driver_value(DriverValueKind::ViewIndex, 0)
                    .map_err(|error| at(error, input.variable))?;
                [view; 4]
            } else if !input.is_ready && (input.key.location().is_none() || !cx.policy.interpolates_late) {
                self.make(cx, &input, input.used)
            } else {
                continue;
            };
            self.all.list[index] = Input { components, is_ready: true, ..input };
        }
        Ok(())
    }

    /// The `used` components of an input, from what arrives.
    fn make(&self, cx: &mut Context, input: &Input, used: u8) -> Vec4 {
        if is_varying(input.key) {
            return interpolate(&mut cx.mir, input, Channels::from_bits_truncate(used));
        }
        let has_whole_centres = self.ir.info().modes().contains(Modes::PIXEL_CENTER_INTEGER);
        core::array::from_fn(|at| match (input.key.built_in(), input.components[at]) {
            _ if used >> at & 1 == 0 => Src::NONE,
            (Some(BuiltIn::FragCoord), w) if at == 3 => cx.mir.op1(AluOp::RecipIeee, w),
            (Some(BuiltIn::FragCoord), centre) if at < 2 && has_whole_centres => {
                cx.mir.op2(AluOp::Add, centre, -Src::HALF)
            }
            (Some(BuiltIn::SamplePosition), position) => cx.mir.op1(AluOp::Fract, position),
            (Some(BuiltIn::FrontFacing), face) => cx.mir.op2(AluOp::SetgtDx10, face, Src::ZERO),
            // The chip gives the coverage of the whole pixel.
            (Some(BuiltIn::SampleMask), coverage) if self.is_per_sample => {
                let own = cx.mir.int2(AluOp::LshlInt, Src::ONE_INT, input.components[3]);
                cx.mir.int2(AluOp::AndInt, coverage, own)
            }
            (Some(BuiltIn::HelperInvocation), _) => helpers::is_helper(cx),
            (_, other) => other,
        })
    }

    /// The components of an input, of which those in `used` count.
    #[inline]
    fn read(&self, cx: &mut Context, key: Key, used: u8) -> Vec4 {
        let input = self.all.get(key);
        if input.is_ready { input.components } else { self.make(cx, &input, used) }
    }

    pub(super) fn own_pixel(&self, cx: &mut Context) -> [Src; 2] {
        let [x, y, ..] = self.read(cx, Key::of(BuiltIn::FragCoord), 0b11);
        [x, y].map(|centre| integer::float_to_int(&mut cx.mir, AluOp::FltToInt, centre))
    }

    pub(super) fn load(&self, cx: &mut Context, load: Value) -> Result<Vec4> {
        let ((key, dword), used) = (self.locate(load)?, cx.used_components(load));
        let mut source = self.read(cx, key, used << (dword % 4));
        if let Some(back) = self.back_of(key) {
            source = self.choose_side(cx, source, back, used << (dword % 4));
        }
        let components = shifted(source, dword, used);
        let point = if self.ir[load].op() == Op::Interpolate { self.ir[load].sample() } else { Value::NONE };
        let offset = match point {
            _ if !point.is_some() || Interpolation::of(key) == Interpolation::FLAT => return Ok(components),
            offset if self.ir[offset].ty().is_float() => cx.components_of(offset),
            sample => {
                let sample = cx.value(sample);
                let [x, y, ..] = uniforms::sample_position(cx, sample)?;
                let [x, y] = [x, y].map(|place| cx.mir.op2(AluOp::Add, place, -Src::HALF));
                [x, y, Src::NONE, Src::NONE]
            }
        };
        Ok(move_within_pixel(cx, components, offset))
    }

    #[cold]
    fn choose_side(&self, cx: &mut Context, front: Vec4, back: Key, used: u8) -> Vec4 {
        let ([is_front, ..], back) = (self.read(cx, Key::of(BuiltIn::FrontFacing), 1), self.read(cx, back, used));
        core::array::from_fn(
            |at| if used >> at & 1 != 0 { cx.mir.pick(is_front, front[at], back[at]) } else { Src::NONE },
        )
    }
}

/// From Evergreen on: a parameter's `used` channels, at the barycentrics that the input has.
fn interpolate(mir: &mut Builder, input: &Input, used: Channels) -> Vec4 {
    let parameter = |channel| Src::fixed(sel::PARAMETER + u32::from(input.parameter), channel);
    let mut results = EMPTY;
    if Interpolation::of(input.key) == Interpolation::FLAT {
        for channel in used.each() {
            let load = Node::alu(AluOp::InterpLoadP0, [parameter(channel), Src::NONE, Src::NONE]);
            results[channel] = Src::node(mir.add(load.in_channel(channel)));
        }
        return results;
    }
    // A half of the parameter takes four slots, or two if only its first channel is wanted.
    let [i, j, ..] = input.components;
    for (half, whole, single) in [
        (Channels::X | Channels::Y, AluOp::InterpXy, AluOp::InterpX),
        (Channels::Z | Channels::W, AluOp::InterpZw, AluOp::InterpZ),
    ] {
        let (op, slots) = match used & half {
            wanted if wanted.is_empty() => continue,
            wanted if wanted == Channels::only(half.first()) => (single, half),
            _ => (whole, Channels::all()),
        };
        let mut leader = NodeId::NONE;
        for slot in slots.each() {
            let barycentric = if matches!(slot, Channel::X | Channel::Z) { j } else { i };
            let id =
                mir.add_with(&mut leader, Node::alu(op, [barycentric, parameter(slot), Src::NONE]).in_channel(slot));
            if (used & half).has(slot) {
                results[slot] = Src::node(id);
            }
        }
    }
    results
}

/// A varying at an offset from the pixel's centre, along its gradients.
fn move_within_pixel(cx: &mut Context, at_centre: Vec4, [dx, dy, ..]: Vec4) -> Vec4 {
    let [across, down] = [Op::Ddx, Op::Ddy].map(|op| texture::derivative(cx, op, texture::FINE, at_centre));
    core::array::from_fn(|at| match at_centre[at] {
        Src::NONE => Src::NONE,
        centre => {
            let moved = cx.mir.mul_add(across[at], dx, centre);
            cx.mir.mul_add(down[at], dy, moved)
        }
    })
}
