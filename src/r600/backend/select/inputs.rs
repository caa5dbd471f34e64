//! Varyings and built-in inputs: which are read, and the code that makes them from what arrives.

use spirv::BuiltIn;

use super::{Lanes, Selector, require_inside_built_in};
use crate::arena::List;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Modes, Op, Stage, Type, Value, VariableFlags};
use crate::r600::Varying;
use crate::r600::backend::graph::{Kind, Node};
use crate::r600::backend::source::Src;
use crate::r600::isa::{AluOp, sel};
use crate::r600::registers::MAX_VARYINGS;

/// Where in the pixel a varying is taken, in the order of the barycentric pairs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Point {
    Sample,
    #[default]
    Centre,
    Centroid,
}

/// What is read: one location in one way, or one built-in.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Key {
    pub is_built_in: bool,
    /// The location or the built-in.
    pub number: u32,
    pub is_flat: bool,
    pub is_linear: bool,
    pub is_integer: bool,
    pub point: Point,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Input {
    pub key: Key,
    pub used: u8,
    /// Its place among the parameters.
    pub parameter: u8,
    /// Its channels; until it is ready, what they are worked out from.
    pub lanes: Lanes,
    pub is_ready: bool,
}

impl Key {
    fn built_in(built_in: BuiltIn) -> Key {
        Key { is_built_in: true, number: built_in as u32, ..Key::default() }
    }

    pub fn is(&self, built_in: BuiltIn) -> bool {
        self.is_built_in && self.number == built_in as u32
    }

    /// The point coordinate is a varying that the rasteriser fills.
    pub fn is_varying(&self) -> bool {
        !self.is_built_in || self.is(BuiltIn::PointCoord)
    }

    pub fn pair(&self) -> usize {
        3 * usize::from(self.is_linear) + self.point as usize
    }
}

/// What a load reads, and the channel of its first lane. A driver that forces sample shading wants each varying at
/// the sample, unless the load names a point.
#[inline]
fn locate(ir: &Ir, load: Value, sample_shading: bool) -> Result<(Key, u32)> {
    let (record, variable) = (&ir[load], ir.variable(ir[load].args[0]));
    let offset = ir.constant(record.args[1]).ok_or(Error::unsupported("an input at a run-time offset"))?;
    let dword = offset as u32 / 4 + u32::from(variable.component);
    let is_built_in = variable.is(VariableFlags::BUILT_IN);
    // Only a float can be interpolated, whatever the decorations say.
    let is_flat = variable.is(VariableFlags::FLAT) || (!is_built_in && variable.ty().scalar() != Type::F32);
    let point = match record.op() {
        _ if is_flat => Point::Centre,
        Op::Interpolate if ir.operand(load, 2).is_some() => Point::Centre,
        Op::Interpolate => Point::Centroid,
        _ if sample_shading || variable.is(VariableFlags::SAMPLE) => Point::Sample,
        _ if variable.is(VariableFlags::CENTROID) => Point::Centroid,
        _ => Point::Centre,
    };
    let number = variable.location.get().saturating_add(if is_built_in { 0 } else { dword / 4 });
    if !is_built_in && number >= MAX_VARYINGS as u32 {
        return Err(Error::limit(MAX_VARYINGS as u32, "input locations"));
    } else if dword as usize % 4 + record.ty().lanes() > 4 {
        return Err(Error::unsupported("an input that spans two locations"));
    } else if is_built_in {
        require_inside_built_in(number, dword + record.ty().lanes() as u32 - 1)?;
    }
    let is_linear = !is_flat && variable.is(VariableFlags::NO_PERSPECTIVE);
    let key = Key { is_built_in, number, is_flat, is_linear, is_integer: variable.ty().is_int(), point };
    Ok(if is_built_in { locate_built_in(key, dword) } else { (key, dword % 4) })
}

/// Some built-ins come from the vertex shader as varyings.
fn locate_built_in(key: Key, dword: u32) -> (Key, u32) {
    let varying = |location: u8| Key { is_built_in: false, number: location.into(), is_flat: key.is_integer, ..key };
    let flat = |location| (Key { is_flat: true, point: Point::Centre, ..varying(location) }, 0);
    match BuiltIn::from_u32(key.number) {
        Some(BuiltIn::ClipDistance) if dword < 8 => (varying(Varying::CLIP_DISTANCES + dword as u8 / 4), dword % 4),
        Some(BuiltIn::Layer) => flat(Varying::LAYER_AND_VIEWPORT),
        Some(BuiltIn::ViewportIndex) => flat(Varying::LAYER_AND_VIEWPORT + 1),
        Some(BuiltIn::PointCoord) => (Key { is_integer: false, ..key }, dword % 4),
        _ => (Key { is_built_in: true, number: key.number, ..Key::default() }, dword % 4),
    }
}

/// Notes that `lanes` of a load are used.
pub(super) fn note(ir: &Ir, load: Value, lanes: u8, sample_shading: bool, inputs: &mut List<Input>) -> Result<()> {
    super::require_32_bits(ir[load].ty())?;
    let (key, first) = locate(ir, load, sample_shading)?;
    add_use(inputs, key, lanes << first)
}

/// Notes that an input attachment is read.
pub(super) fn note_own_pixel(inputs: &mut List<Input>) -> Result<()> {
    add_use(inputs, Key::built_in(BuiltIn::FragCoord), 0b11)
}

#[inline]
fn add_use(inputs: &mut List<Input>, key: Key, used: u8) -> Result<()> {
    match inputs.iter_mut().find(|input| input.key == key) {
        Some(input) => input.used |= used,
        None => inputs.push(Input { key, used, ..Input::default() })?,
    }
    Ok(())
}

impl Selector<'_, '_> {
    /// Adds the `Input` nodes, which come before all others, and the work that is done on them once.
    pub(super) fn set_up_inputs(&mut self) -> Result<()> {
        match self.ir.stage() {
            Stage::Vertex => return self.set_up_vertex_inputs(),
            Stage::Compute => return self.set_up_compute(),
            _ if self.target.key.two_sided_colours != [None; 2] => self.note_back_colours()?,
            _ => {}
        }
        self.set_up_pixel_inputs()?;
        for at in 0..self.inputs.len() {
            let input = self.inputs[at];
            if input.key.is(BuiltIn::SamplePosition) && self.has_sample_table() {
                self.inputs[at] = Input { lanes: self.sample_position(input.lanes[3])?, is_ready: true, ..input };
            } else if !input.is_ready && (input.key.is_built_in || !self.effort.interpolates_late) {
                self.inputs[at] = Input { lanes: self.finish_input(&input, input.used), is_ready: true, ..input };
            }
        }
        Ok(())
    }

    /// What a back face reads in place of an input, if that differs.
    fn back_of(&self, key: Key) -> Option<Key> {
        let mut pairs = self.target.key.two_sided_colours.into_iter().flatten();
        let [_, back] = pairs.find(|&[front, _]| !key.is_built_in && key.number == u32::from(front))?;
        (self.ir.stage() == Stage::Fragment).then_some(Key { number: back.into(), ..key })
    }

    #[cold]
    fn note_back_colours(&mut self) -> Result<()> {
        for at in 0..self.inputs.len() {
            let Input { key, used, .. } = self.inputs[at];
            let Some(back) = self.back_of(key) else { continue };
            if back.number >= MAX_VARYINGS as u32 {
                return Err(Error::limit(MAX_VARYINGS as u32, "input locations"));
            }
            add_use(&mut self.inputs, back, used)?;
            add_use(&mut self.inputs, Key::built_in(BuiltIn::FrontFacing), 1)?;
        }
        Ok(())
    }

    /// Gives each input that is not ready the lanes that `make` works out from its built-in and the lanes used.
    pub(super) fn finish_built_ins(&mut self, mut make: impl FnMut(&mut Self, u32, u8) -> Result<Lanes>) -> Result<()> {
        for at in 0..self.inputs.len() {
            let input = self.inputs[at];
            if !input.is_ready {
                let built_in = if input.key.is_built_in { input.key.number } else { u32::MAX };
                self.inputs[at] = Input { lanes: make(self, built_in, input.used)?, is_ready: true, ..input };
            }
        }
        Ok(())
    }

    /// The `channels` of the next register that the hardware fills.
    pub(super) fn arriving(&mut self, channels: u8) -> Lanes {
        let bundle = self.new_bundle(Some(self.graph.input_registers));
        self.graph.input_registers += 1;
        core::array::from_fn(|channel| {
            if channels >> channel & 1 == 0 {
                return Src::NONE;
            }
            let input = self.add(Node { channels: 1 << channel, ..Node::new(Kind::Input) });
            self.join(bundle, input);
            Src::node(input)
        })
    }

    /// The lanes that are used of any of `built_ins`.
    pub(super) fn used_of(&self, built_ins: &[BuiltIn]) -> u8 {
        let inputs = self.inputs.iter().filter(|input| built_ins.iter().any(|&built_in| input.key.is(built_in)));
        inputs.fold(0, |all, input| all | input.used)
    }

    /// The `used` lanes of an input, from what arrives.
    fn finish_input(&mut self, input: &Input, used: u8) -> Lanes {
        if input.key.is_varying() {
            return self.interpolate(input, used);
        }
        let has_whole_centres = self.ir.info().modes().contains(Modes::PIXEL_CENTER_INTEGER);
        core::array::from_fn(|lane| match input.lanes[lane] {
            _ if used >> lane & 1 == 0 => Src::NONE,
            w if input.key.is(BuiltIn::FragCoord) && lane == 3 => self.op1(AluOp::RecipIeee, w),
            centre if input.key.is(BuiltIn::FragCoord) && lane < 2 && has_whole_centres => {
                self.op2(AluOp::Add, centre, -Src::HALF)
            }
            position if input.key.is(BuiltIn::SamplePosition) => self.op1(AluOp::Fract, position),
            face if input.key.is(BuiltIn::FrontFacing) => self.op2(AluOp::SetgtDx10, face, Src::ZERO),
            // The chip gives the coverage of the whole pixel.
            coverage if input.key.is(BuiltIn::SampleMask) && self.interface.per_sample_shading => {
                let one = self.int(1);
                let own = self.int2(AluOp::LshlInt, one, input.lanes[3]);
                self.int2(AluOp::AndInt, coverage, own)
            }
            _ if input.key.is(BuiltIn::HelperInvocation) => self.is_helper(),
            other => other,
        })
    }

    fn interpolate(&mut self, input: &Input, used: u8) -> Lanes {
        let parameter = |channel: usize| Src::fixed(sel::PARAMETER + u32::from(input.parameter), channel as u32);
        let mut lanes = [Src::NONE; 4];
        if input.key.is_flat {
            for (channel, lane) in lanes.iter_mut().enumerate().filter(|(channel, _)| used >> channel & 1 != 0) {
                let load = Node::alu(AluOp::InterpLoadP0, [parameter(channel), Src::NONE, Src::NONE]);
                *lane = Src::node(self.add(Node { channels: 1 << channel, ..load }));
            }
            return lanes;
        }
        // A half of the parameter takes four slots, or two if only its first channel is wanted.
        for (first, whole, single) in [(0, AluOp::InterpXy, AluOp::InterpX), (2, AluOp::InterpZw, AluOp::InterpZ)] {
            let (op, slots) = match used >> first & 3 {
                0 => continue,
                1 => (single, first..first + 2),
                _ => (whole, 0..4),
            };
            let mut leader = 0;
            for slot in slots {
                let node =
                    Node { channels: 1 << slot, ..Node::alu(op, [input.lanes[!slot & 1], parameter(slot), Src::NONE]) };
                let id = self.add_with(&mut leader, node);
                if slot & 2 == first && used >> slot & 1 != 0 {
                    lanes[Bounded(slot)] = Src::node(id);
                }
            }
        }
        lanes
    }

    /// The channels of an input, of which those in `used` count.
    #[inline]
    fn read_input(&mut self, key: Key, used: u8) -> Lanes {
        let input = self.inputs.iter().find(|input| input.key == key).copied().unwrap_or_default();
        if input.is_ready { input.lanes } else { self.finish_input(&input, used) }
    }

    /// The integer coordinates of this pixel.
    pub(super) fn own_pixel(&mut self) -> [Src; 2] {
        let [x, y, ..] = self.read_input(Key::built_in(BuiltIn::FragCoord), 0b11);
        [x, y].map(|centre| self.float_to_int(AluOp::FltToInt, centre))
    }

    pub(super) fn load_input(&mut self, load: Value) -> Result<Lanes> {
        let ((key, first), used) = (locate(self.ir, load, self.target.key.sample_shading)?, self.used_lanes(load));
        let mut channels = self.read_input(key, used << first);
        if let Some(back) = self.back_of(key) {
            channels = self.choose_side(channels, back, used << first);
        }
        let lanes = core::array::from_fn(|lane| {
            if used >> lane & 1 != 0 { channels[Bounded(first as usize + lane)] } else { Src::NONE }
        });
        let offset = match self.ir.operand(load, 2) {
            place if key.is_flat || !place.is_some() => return Ok(lanes),
            offset if self.ir[offset].ty().is_float() => self.lanes_of(offset),
            sample => {
                let sample = self.value(sample);
                let [x, y, ..] = self.sample_position(sample)?;
                let [x, y] = [x, y].map(|place| self.op2(AluOp::Add, place, -Src::HALF));
                [x, y, Src::NONE, Src::NONE]
            }
        };
        Ok(self.move_within_pixel(lanes, offset))
    }

    #[cold]
    fn choose_side(&mut self, front: Lanes, back: Key, used: u8) -> Lanes {
        let ([is_front, ..], back) =
            (self.read_input(Key::built_in(BuiltIn::FrontFacing), 1), self.read_input(back, used));
        core::array::from_fn(
            |at| if used >> at & 1 != 0 { self.pick(is_front, front[at], back[at]) } else { Src::NONE },
        )
    }

    /// A varying at an offset from the pixel's centre, along its gradients.
    fn move_within_pixel(&mut self, at_centre: Lanes, [dx, dy, ..]: Lanes) -> Lanes {
        let [across, down] = [Op::Ddx, Op::Ddy].map(|op| self.derivative(op, super::texture::FINE, at_centre));
        core::array::from_fn(|lane| match at_centre[lane] {
            Src::NONE => Src::NONE,
            centre => {
                let moved = self.mul_add(across[lane], dx, centre);
                self.mul_add(down[lane], dy, moved)
            }
        })
    }
}
