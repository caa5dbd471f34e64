//! The HS stage: a control shader. Its inputs and outputs are in [LDS](super::patch), and it exports nothing.
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0 | x: the patch's id; z: the invocation; w: where the patch's levels go |
//!
//! A patch has at most 32 invocations, so it is one wave, and a barrier needs no instruction. At the end, invocation 0
//! sends the levels to the tessellator.

use spirv::BuiltIn;

use super::patch::{self, Placed};
use super::varyings::Varyings;
use super::{HardwareStage, Interface, NO_DOMAIN, NO_RATS, listed, view_or_device};
use crate::arena::Scratch;
use crate::bounded::Bounded;
use crate::error::{Error, Place, Result};
use crate::ir::{Op, Value};
use crate::r600::isa::AluOp;
use crate::r600::layout::{
    Area, Arrangement, Cell, Cells, LEVELS, MAX_SLOTS, OutputLayout, Reach, SLOT_BYTES, levels_of,
};
use crate::r600::legalize::UNNUMBERED_OUTPUT;
use crate::r600::mir::{EMPTY, NodeId, Src, Vec4, only};
use crate::r600::offset::Offset;
use crate::r600::registers::{Domain, HullRegisters, MAX_PATCH_VERTICES, StageRegisters, Tessellator};
use crate::r600::select::{self, Context, Derivation, Flow, Job, Order, Selected, Stage, gds, ring, shared};
use crate::r600::{DriverValueKind, Varying};

pub(super) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: None, select };
pub(in crate::r600) const DEFAULT_CONTROL: HardwareStage =
    HardwareStage { gx2_register_budget: None, select: select_default };

struct Hull<'i, 's> {
    varyings: Varyings<'i, 's>,
    outputs: [Area<'i>; 2],
    vertices: u32,
    domain: Domain,
    /// In slots.
    input_start: u32,
    /// Where the input vertices start, and their stride.
    input_vertices: [Src; 2],
    /// The first of the `outputs`, if the driver places them. Then the second is empty.
    placed_by_driver: Option<Placed<'i>>,
    is_placed_by_driver: bool,
    invocation: Src,
    level_address: Src,
    /// `Src::NONE` for one that is in LDS.
    levels: [Src; LEVELS],
    /// No write can change an input, so those have an order of their own.
    input_order: Order,
    order: Order,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let (layout, vertices) = (job.output_layout()?, u32::from(job.ir.info().output_vertices.get()));
    if vertices == 0 {
        return Err(Error::invalid("the control shader does not say how many vertices a patch has"));
    } else if vertices > MAX_PATCH_VERTICES {
        return Err(Error::limit(MAX_PATCH_VERTICES, "vertices in a patch"));
    }
    let (tessellator, outputs) = (patch::tessellator(job.ir, job.target), layout.areas(vertices));
    let mut stage = Hull {
        varyings: Varyings::new(job, Arrangement::Dense, scratch)?,
        outputs,
        vertices,
        domain: tessellator.domain.ok_or(NO_DOMAIN)?,
        input_start: outputs[1].end(vertices),
        input_vertices: [Src::NONE; 2],
        placed_by_driver: None,
        is_placed_by_driver: layout.is_placed_by_driver,
        invocation: Src::NONE,
        level_address: Src::NONE,
        levels: unstored_levels(layout),
        input_order: Order::default(),
        order: Order::default(),
    };
    let selected = select::run(job, &NO_RATS, &mut stage, scratch)?;
    let inputs = Area::at(stage.input_start, &stage.varyings.layout);
    let room = 4 * job.target.chip.generation().lds_dwords();
    if SLOT_BYTES * inputs.end(job.target.key.patch_vertices.unwrap_or(1).into()) > room {
        return Err(Error::limit(room, "bytes of LDS for a patch"));
    }
    let registers = registers(tessellator, vertices, outputs[0], stage.input_start);
    Ok((selected, Interface::of(registers, stage.varyings.layout, listed(outputs[0].layout, scratch)?)))
}

fn registers(tessellator: Tessellator, vertices: u32, outputs: Area, input_start: u32) -> StageRegisters {
    StageRegisters::Hull(HullRegisters {
        tessellator,
        output_vertices: vertices as u8,
        output_start: SLOT_BYTES * outputs.vertex_start,
        output_vertex_bytes: SLOT_BYTES * outputs.vertex_slots,
        input_start: SLOT_BYTES * input_start,
    })
}

/// A level that is never stored is zero, and not whatever LDS holds.
fn unstored_levels(layout: &OutputLayout) -> [Src; LEVELS] {
    core::array::from_fn(|level| if layout.stored_levels >> level & 1 != 0 { Src::NONE } else { Src::ZERO })
}

impl<'i> Hull<'i, '_> {
    fn placed_outputs(&self, cx: &mut Context) -> [Placed<'i>; 2] {
        let read = self.placed_by_driver.unwrap_or_else(|| Placed::at_constants(cx, self.outputs[0]));
        [read, Placed::at_constants(cx, self.outputs[1])]
    }

    /// The address of a message's slot, as an operand and a constant.
    fn slot_address(&self, cx: &mut Context, message: Value) -> (Src, u32) {
        match &self.placed_by_driver {
            Some(placed) => address_from_driver(cx, placed, message),
            None => known_address(cx, message),
        }
    }
}

/// The message counts its slot as [`OutputLayout::areas_of_messages`] says.
fn address_from_driver(cx: &mut Context, placed: &Placed, message: Value) -> (Src, u32) {
    let (base, slot) = (cx.ir[message].urb().base, u32::from(cx.ir[message].immediate()));
    let offset = base.is_some().then(|| Offset::of(cx.ir, base));
    let (index, slot) = match offset.as_ref().map(|offset| (&*offset.terms, offset.constant, offset.bias)) {
        None => (Src::NONE, slot),
        Some((&[], constant, _)) => (Src::NONE, slot.wrapping_add(constant)),
        Some((&[(index, MAX_SLOTS)], 0, 0)) => (cx.value(index), slot),
        Some(_) => {
            let base = cx.value(base);
            let slots = cx.mir.plus(base, slot.wrapping_sub(MAX_SLOTS));
            let vertex = cx.mir.int2_with(AluOp::LshrInt, slots, MAX_SLOTS.ilog2());
            let (slot, step) = (cx.mir.int2_with(AluOp::AndInt, slots, MAX_SLOTS - 1), cx.mir.int(SLOT_BYTES));
            let (start, bytes) = placed.in_vertex(cx, vertex, 0);
            return (cx.mir.op3(AluOp::MuladdUint24, [slot, step, start]), bytes);
        }
    };
    let (more, bytes) = ((slot / MAX_SLOTS).wrapping_sub(1), SLOT_BYTES * (slot % MAX_SLOTS));
    let vertex = match index {
        Src::NONE if slot < MAX_SLOTS => return (placed.patch_start, bytes),
        Src::NONE => cx.mir.int(more),
        _ => cx.mir.plus(index, more),
    };
    let vertex = cx.mir.plain(vertex);
    placed.in_vertex(cx, vertex, bytes)
}

fn known_address(cx: &mut Context, message: Value) -> (Src, u32) {
    let (base, bytes) = (cx.ir[message].urb().base, SLOT_BYTES * u32::from(cx.ir[message].immediate()));
    if !base.is_some() {
        return (Src::ZERO, bytes);
    }
    // A product has 24-bit factors, so only an index that cannot be negative is taken out of the base.
    let offset = Offset::of(cx.ir, base);
    let (index, slots) = match *offset.terms {
        [] => return (Src::ZERO, bytes.wrapping_add(SLOT_BYTES.wrapping_mul(offset.constant))),
        [term @ (_, ..=256)] if (offset.constant, offset.bias) == (0, 0) => term,
        _ => (base, 1),
    };
    let index = cx.value(index);
    let start = cx.mir.derive(Derivation::Slots(slots as u16), index, |mir| {
        let stride = mir.int(SLOT_BYTES * slots);
        let index = mir.plain(index);
        mir.op3(AluOp::MuladdUint24, [index, stride, Src::ZERO])
    });
    (start, bytes)
}

impl Stage for Hull<'_, '_> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        self.varyings.note(load, used).map(drop)
    }

    fn inputs(&self) -> usize {
        self.varyings.count()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        self.varyings.arrange()?;
        let built_ins = &mut self.varyings.built_ins;
        let used = built_ins.used_of(&[BuiltIn::PrimitiveId]) | u8::from(self.vertices > 1) << 2 | 0b1000;
        let [id, _, invocation, level_address] = cx.mir.add_input_register(used);
        (self.invocation, self.level_address) = (if self.vertices > 1 { invocation } else { Src::ZERO }, level_address);
        built_ins.finish(&mut |input| {
            Ok(only(match input.key.built_in() {
                Some(BuiltIn::PrimitiveId) => id,
                Some(BuiltIn::InvocationId) => self.invocation,
                Some(BuiltIn::PatchVertices) => patch::patch_vertices(cx)?,
                _ => view_or_device(cx, input)?,
            }))
        })?;
        let slots = Area::at(0, &self.varyings.layout).vertex_slots;
        self.input_vertices = match cx.target.packs_inputs || slots == 0 {
            true => [self.input_start, slots].map(|slots| cx.mir.int(SLOT_BYTES * slots)),
            false => patch::patch_layout(cx).map(|layout| [layout.input_start, layout.input_vertex_bytes])?,
        };
        if self.is_placed_by_driver {
            let (layout, patch_start) = (patch::patch_layout(cx)?, patch::patch_start(cx)?);
            let (start, stride) = (layout.output_start, layout.output_vertex_bytes);
            self.placed_by_driver = Some(Placed { area: self.outputs[0], start, stride, patch_start });
        }
        Ok(())
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        let Some(reach) = Reach::of(cx.ir, load)? else { return self.varyings.built_ins.load(cx, load) };
        // No area of outputs starts there, which keeps the addresses of its vertices apart from theirs.
        let area = Area { layout: &self.varyings.layout, vertex_start: u16::MAX.into(), ..Area::default() };
        let [start, stride] = self.input_vertices;
        let inputs = Placed { area, start, stride, patch_start: Src::ZERO };
        Ok(patch::load(cx, &mut self.input_order, &[inputs], load, &reach))
    }

    fn load_output(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        if cx.ir[load].op() == Op::UrbRead {
            let ((start, bytes), used, mut read) = (self.slot_address(cx, load), cx.used_components(load), EMPTY);
            let used = used & cx.ir.constant(cx.ir[load].urb().mask).unwrap_or(0) as u8;
            for (channel, dword) in (0..).zip(&mut read) {
                let address = (used >> channel & 1 != 0).then(|| shared::sum(&mut cx.mir, start, bytes + 4 * channel));
                *dword = address.map_or(Src::ZERO, |address| shared::read_dword(cx, &mut self.order, address));
            }
            return Ok(read);
        }
        let (Some(reach), areas) = (Reach::of(cx.ir, load)?, self.placed_outputs(cx)) else { return Ok(EMPTY) };
        Ok(patch::load(cx, &mut self.order, &areas, load, &reach))
    }

    fn store_output(&mut self, cx: &mut Context, store: Value, data: Vec4, _: bool) -> Result<()> {
        let (Some(reach), data) = (Reach::of(cx.ir, store)?, cx.reload_output(data)) else { return Ok(()) };
        if !reach.is_indexed() {
            reach.cells(1).filter_map(Cell::level).for_each(|level| self.levels[Bounded(level)] = data[0]);
            return Ok(());
        }
        let areas = self.placed_outputs(cx);
        patch::store(cx, &mut self.order, &areas, store, &reach, data);
        Ok(())
    }

    fn send(&mut self, cx: &mut Context, write: Value) -> Result<()> {
        let ((start, bytes), data) = (self.slot_address(cx, write), ring::data_of(cx, write));
        shared::write_dwords(cx, &mut self.order, start, bytes, data);
        Ok(())
    }

    fn end(&mut self, cx: &mut Context, flow: &mut Flow) -> Result<()> {
        flow.if_zero(cx, self.invocation, &mut |cx| {
            for &level in levels_of(self.domain) {
                let place = |area: &Area| {
                    Some(SLOT_BYTES * area.patch_start + 4 * Cell::of_level(level).dword_in(area.layout)?)
                };
                if self.levels[Bounded(level)] == Src::NONE {
                    let start = self.placed_by_driver.map_or(Src::ZERO, |placed| placed.patch_start);
                    let address =
                        self.outputs.iter().find_map(place).map(|bytes| shared::sum(&mut cx.mir, start, bytes));
                    self.levels[Bounded(level)] =
                        address.map_or(Src::ZERO, |address| shared::read_dword(cx, &mut self.order, address));
                }
            }
            send_levels(cx, self.domain, self.level_address, &self.levels);
            Ok(())
        })
    }
}

/// The levels of the first patch of a group are the first at the address.
fn send_levels(cx: &mut Context, domain: Domain, address: Src, levels: &[Src; LEVELS]) {
    let mut previous = NodeId::NONE;
    for (place, &level) in (0..).zip(levels_of(domain)) {
        let address = cx.mir.plus(address, 4 * place);
        previous = gds::write_factor(&mut cx.mir, previous, address, levels[Bounded(level)]);
    }
}

/// The control shader of a pipeline that has none. It sets the levels, and leaves the vertices where they lie.
struct DefaultControl<'l> {
    outputs: &'l [Varying],
    domain: Domain,
    given: Vec4,
}

fn select_default<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let (tessellator, mut levels) = (patch::tessellator(job.ir, job.target), Cells::default());
    (0..LEVELS).for_each(|level| levels.add(Cell::of_level(level), false));
    let outputs = match job.target.reader {
        Some(reader) => listed(reader.inputs, scratch)?,
        None => levels.in_fixed_slots(job.target.output_numbers, Some(UNNUMBERED_OUTPUT), scratch)?,
    };
    let mut inputs = scratch.list(outputs.len())?;
    for run in outputs.iter() {
        if let Some(location) = run.location.checked_sub(Varying::PATCH) {
            let error = Error::invalid("the evaluation shader reads a patch's varying, and there is no control shader");
            return Err(error.at(Place::Location(location.into())));
        } else if !Cell::new(run.location, 0).is_of_patch() {
            inputs.push(*run)?;
        }
    }
    let mut stage = DefaultControl { outputs: &outputs, domain: tessellator.domain.ok_or(NO_DOMAIN)?, given: EMPTY };
    let (selected, area) = (select::run(job, &NO_RATS, &mut stage, scratch)?, Area::at(0, &outputs));
    let registers = registers(tessellator, 0, area, area.vertex_start);
    Ok((selected, Interface::of(registers, inputs, outputs)))
}

impl Stage for DefaultControl<'_> {
    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        self.given = cx.mir.add_input_register(0b1100);
        Ok(())
    }

    fn end(&mut self, cx: &mut Context, flow: &mut Flow) -> Result<()> {
        let ([.., invocation, address], order) = (self.given, &mut Order::default());
        let levels = cx.resources.driver_value::<LEVELS>(DriverValueKind::DefaultLevels, 0)?;
        let start = if cx.target.reader.is_some() { Src::ZERO } else { patch::patch_start(cx)? };
        flow.if_zero(cx, invocation, &mut |cx| {
            for (level, &value) in levels.iter().enumerate() {
                if let Some(dword) = Cell::of_level(level).dword_in(self.outputs) {
                    shared::write_dwords(cx, order, start, 4 * dword, only(value));
                }
            }
            send_levels(cx, self.domain, address, &levels);
            Ok(())
        })
    }
}
