//! The GS stage: a geometry shader. It fetches its inputs from the ES stage's ring, and writes each vertex to a ring of its
//! own before it emits it. The [copy shader](super::copy) takes it from there.
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0 | x, y, w: where vertices 0 to 2 are in the ring; z: the primitive's id |
//! | R1 | x, y, z: the same for vertices 3 to 5; w: the invocation |

use spirv::BuiltIn;

use super::patch::index_of;
use super::varyings::{Varyings, vertex_of};
use super::{HardwareStage, Interface, NO_RATS, view_or_device};
use crate::arena::Scratch;
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Modes, Op, Value};
use crate::r600::isa::AluOp;
use crate::r600::isa::CfOp;
use crate::r600::layout::{Arrangement, Cell, OutputLayout, Reach, SLOT_DWORDS, Steps, ring_slots, window};
use crate::r600::mir::{EMPTY, Kind, Node, Src, Vec4, only};
use crate::r600::registers::{GeometryRegisters, StageRegisters, gs_instance_cnt, ring_item_size};
use crate::r600::select::integer::multiply_by;
use crate::r600::select::{self, Context, Derivation, Flow, Job, Selected, Stage, emulated, ring};
use crate::r600::{Binding, Chip, Errata, Generation, Target, Uniforms};

pub(super) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: Some(64), select };

const MAX_VERTICES: u32 = 1024;
const MAX_INVOCATIONS: u32 = 32;
const MAX_INPUT_VERTICES: usize = 6;

struct Geometry<'i, 's> {
    ir: &'i Ir<'i>,
    varyings: Varyings<'i, 's>,
    registers: GeometryRegisters,
    /// One bit for each vertex that is read.
    vertices_read: u8,
    /// Where each of those is in the ring.
    offsets: [Src; MAX_INPUT_VERTICES],
    writes: ring::Writes,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let packed = if job.target.chip.has(Errata::EMULATED) { Arrangement::WholeRows } else { Arrangement::FewestSlots };
    let (varyings, registers) = (Varyings::new(job, packed, scratch)?, registers(job)?);
    let mut stage = Geometry {
        ir: job.ir,
        varyings,
        registers,
        vertices_read: 0,
        offsets: [Src::NONE; _],
        writes: Default::default(),
    };
    let selected = select::run(job, &NO_RATS, &mut stage, scratch)?;
    require_own_ring(&selected.bindings, job.target)?;
    Ok((selected, Interface::of(StageRegisters::Geometry(stage.registers), stage.varyings.layout, scratch.list(0)?)))
}

/// The ES has the resources of the VS stage, and so must leave the copy shader's ring alone, as the GS must its own.
pub(super) fn require_own_ring(bindings: &[Binding], target: &Target) -> Result<()> {
    let is_on_ring = |binding: &&Binding| {
        let is_fetched =
            binding.kind.has_resource() && !(binding.kind.is_block() && target.uniforms == Uniforms::Registers);
        binding.is_used && is_fetched && target.ring_resource().wrapping_sub(binding.resource) < binding.count
    };
    let refuse = |binding: &Binding| {
        select::at(Error::invalid("the target gives the ring's resource to a binding"), binding.variable)
    };
    bindings.iter().find(is_on_ring).map_or(Ok(()), |binding| Err(refuse(binding)))
}

fn registers(job: Job) -> Result<GeometryRegisters> {
    let (info, layout, chip) = (job.ir.info(), job.output_layout()?, job.target.chip);
    let declared =
        |choices: &[(Modes, u8)]| choices.iter().find(|(mode, _)| info.modes().contains(*mode)).map(|it| it.1);
    let input_vertices = declared(&[
        (Modes::INPUT_POINTS, 1),
        (Modes::INPUT_LINES, 2),
        (Modes::TRIANGLES, 3),
        (Modes::INPUT_LINES_ADJACENCY, 4),
        (Modes::INPUT_TRIANGLES_ADJACENCY, 6),
    ]);
    let output =
        declared(&[(Modes::OUTPUT_POINTS, 0), (Modes::OUTPUT_LINE_STRIP, 1), (Modes::OUTPUT_TRIANGLE_STRIP, 2)]);
    let (Some(input_vertices), Some(output)) = (input_vertices, output) else {
        return Err(Error::invalid("the geometry shader does not say which primitives it takes and makes"));
    };
    // No ring item may be empty, even for a shader that declares no vertex.
    let (max_vert_out, invocations) =
        (u32::from(info.output_vertices.get()).max(1), u32::from(info.invocations.get()).max(1));
    if max_vert_out > MAX_VERTICES {
        return Err(Error::limit(MAX_VERTICES, "vertices from a geometry shader"));
    } else if invocations > MAX_INVOCATIONS {
        return Err(Error::limit(MAX_INVOCATIONS, "invocations of a geometry shader"));
    } else if invocations > 1 && !chip.generation().is_evergreen_or_later() {
        return Err(Error::unsupported("a geometry shader with several invocations, before Evergreen,"));
    }
    let vertex_item_sizes = core::array::from_fn(|stream| {
        let is_used = stream == 0 || layout.emitted >> stream & 1 != 0;
        if is_used { SLOT_DWORDS * ring_slots(&layout.streams[stream]) } else { 0 }
    });
    let dwords =
        (max_vert_out * vertex_item_sizes.iter().sum::<u32>() + item_alignment(chip) - 1) & !(item_alignment(chip) - 1);
    if dwords > ring_item_size::ITEMSIZE.max() {
        return Err(Error::limit(ring_item_size::ITEMSIZE.max(), "dwords that a geometry shader may emit"));
    }
    Ok(GeometryRegisters {
        out_prim_type: output.into(),
        max_vert_out,
        instance_cnt: gs_instance_cnt::ENABLE.mask() | gs_instance_cnt::CNT.put(invocations),
        vertex_item_sizes,
        ring_item_size: dwords,
        input_vertices,
        reads_primitive_id: false,
    })
}

/// Some chips need an item to be whole cache lines.
fn item_alignment(chip: Chip) -> u32 {
    match chip {
        Chip::Rv610 => 32,
        Chip::R600 | Chip::Rv620 | Chip::Rv630 | Chip::Rv635 | Chip::Rv670 | Chip::Latte => 16,
        _ => 1,
    }
}

impl Geometry<'_, '_> {
    /// One bit for each vertex of the primitive.
    fn all_vertices(&self) -> u8 {
        (1 << self.registers.input_vertices) - 1
    }

    /// Where a vertex is in the ring. One that the primitive lacks is nowhere.
    fn offset_of(&self, cx: &mut Context, vertex: Src) -> Src {
        if let Some(vertex) = cx.mir.constant(vertex) {
            return self.offsets.get(vertex as usize).copied().unwrap_or(Src::NONE);
        }
        let numbers = (0..u32::from(self.registers.input_vertices)).rev();
        let offsets = numbers.filter_map(|number| Some((*self.offsets.get(number as usize)?, number)));
        cx.mir.derive(Derivation::Vertex { area: 0, is_constant: false }, vertex, |mir| {
            let chosen = offsets.reduce(|(later, _), (offset, number)| {
                let differs = mir.plus(vertex, number.wrapping_neg());
                (mir.pick(differs, later, offset), number)
            });
            chosen.map_or(Src::NONE, |(offset, _)| offset)
        })
    }

    /// The lanes in `used`, of those that start at `cell`. One fetch gives all that are of one row.
    fn fetch(&self, cx: &mut Context, offset: Src, cell: Cell, used: u8) -> Vec4 {
        let dword_of =
            |lane: usize| cell.plus(lane as u32).dword_in(&self.varyings.layout).filter(|_| used >> lane & 1 != 0);
        let (mut dwords, mut lanes): ([_; 4], _) = (core::array::from_fn(dword_of), EMPTY);
        while let Some(first) = dwords.into_iter().flatten().min() {
            // The Wii U's emulators fetch only slots.
            let end = if cx.mir.is_emulated() { first | (SLOT_DWORDS - 1) } else { first + SLOT_DWORDS - 1 };
            let here = dwords.into_iter().flatten().filter(|&dword| dword <= end);
            let start = window(first, here.clone().max().unwrap_or(first));
            let fetched = ring::fetch(cx, offset, start, here.fold(0, |all, dword| all | 1 << (dword - start)), false);
            for (lane, dword) in lanes.iter_mut().zip(&mut dwords) {
                if let Some(dword) = dword.take_if(|dword| *dword <= end) {
                    *lane = fetched[Bounded(dword - start)];
                }
            }
        }
        lanes
    }

    /// The steps of an index, if all the lanes in `used` take the same. The Wii U's emulators ignore a fetch's index.
    fn steps(&self, cx: &Context, reach: &Reach, used: u8) -> Option<Steps> {
        let mut lanes = (0..reach.lanes)
            .filter(|lane| used >> lane & 1 != 0)
            .map(|lane| reach.even_steps(&self.varyings.layout, lane));
        let steps = lanes.next()?.filter(|_| reach.is_indexed() && !cx.mir.is_emulated())?;
        lanes.all(|other| other.is_some_and(|other| other.step == steps.step)).then_some(steps)
    }
}

impl Stage for Geometry<'_, '_> {
    fn note_input(&mut self, load: Value, used: u8) -> Result<()> {
        if self.varyings.note(load, used)? {
            let base = &self.ir[self.ir[load].base()];
            let vertex = if base.op() == Op::Element { self.ir.constant(base.index()) } else { Some(0) };
            self.vertices_read |=
                self.all_vertices() & vertex.map_or(u8::MAX, |vertex| 1u8.unbounded_shl(vertex as u32));
        }
        Ok(())
    }

    fn inputs(&self) -> usize {
        self.varyings.count()
    }

    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        self.varyings.arrange()?;
        let built_ins = &mut self.varyings.built_ins;
        let is_rotated = cx.target.key.strip_adjacency && self.registers.input_vertices == 6 && self.vertices_read != 0;
        let given = if is_rotated {
            self.vertices_read | (self.vertices_read << 4 | self.vertices_read >> 2) & 0x3F
        } else {
            self.vertices_read
        };
        self.registers.reads_primitive_id = is_rotated || built_ins.used_of(&[BuiltIn::PrimitiveId]) != 0;
        let is_instanced = gs_instance_cnt::CNT.get(self.registers.instance_cnt) > 1;
        let invocation = built_ins.used_of(&[BuiltIn::InvocationId]) & u8::from(is_instanced);
        let [a, b, id, c] = cx
            .mir
            .add_input_register(given & 0b11 | u8::from(self.registers.reads_primitive_id) << 2 | (given & 0b100) << 1);
        let [d, e, f, invocation] = cx.mir.add_input_register(given >> 3 | invocation << 3);
        self.offsets = [a, b, c, d, e, f];
        emulated::ask_for_integer_registers(&mut cx.mir);
        if is_rotated {
            let is_odd = cx.mir.int2_with(AluOp::AndInt, id, 1);
            for (vertex, (offset, rotated)) in self.offsets.iter_mut().zip([e, f, a, b, c, d]).enumerate() {
                *offset = if self.vertices_read >> vertex & 1 != 0 {
                    cx.mir.pick(is_odd, rotated, *offset)
                } else {
                    Src::NONE
                };
            }
        }
        built_ins.finish(&mut |input| {
            Ok(only(match input.key.built_in() {
                Some(BuiltIn::PrimitiveId) => id,
                Some(BuiltIn::InvocationId) if is_instanced => invocation,
                Some(BuiltIn::InvocationId) => Src::ZERO,
                _ => view_or_device(cx, input)?,
            }))
        })?;
        // There a thread that emits nothing may hang the chip.
        if cx.mir.generation() == Generation::R600 {
            cx.mir.add(Node::bare(Kind::Emit { op: CfOp::CutVertex, stream: 0 }));
        }
        Ok(())
    }

    fn load_input(&mut self, cx: &mut Context, load: Value) -> Result<Vec4> {
        let Some(reach) = Reach::of(cx.ir, load)? else { return self.varyings.built_ins.load(cx, load) };
        let (vertex, used) = (vertex_of(cx, load), cx.used_components(load));
        let (offset, mut loaded) = (self.offset_of(cx, vertex), [Src::ZERO; 4]);
        let index = if reach.is_indexed() { index_of(cx, load, &reach) } else { Src::NONE };
        let Some((_, first)) = reach.starts().next().filter(|_| offset != Src::NONE) else { return Ok(loaded) };
        if let Some(Steps { first_index, step, .. }) = self.steps(cx, &reach, used) {
            let index = cx.mir.plus(index, first_index.wrapping_neg());
            let dwords = multiply_by(&mut cx.mir, index, step);
            let offset = cx.mir.int2(AluOp::AddInt, offset, dwords);
            return Ok(self.fetch(cx, offset, first, used));
        }
        for (at, (number, cell)) in reach.starts().enumerate() {
            let here = self.fetch(cx, offset, cell, used);
            let differs = if at == 0 { Src::NONE } else { cx.mir.plus(index, number.wrapping_neg()) };
            for (lane, here) in loaded.iter_mut().zip(here).filter(|(_, here)| *here != Src::NONE) {
                *lane = if at == 0 { here } else { cx.mir.pick(differs, *lane, here) };
            }
        }
        Ok(loaded)
    }

    fn send(&mut self, cx: &mut Context, message: Value) -> Result<()> {
        let (record, immediate) = (&cx.ir[message], u32::from(cx.ir[message].immediate()));
        if record.op() == Op::UrbWrite {
            let (vertex, data) = (cx.value(record.urb().base), ring::data_of(cx, message));
            let (stream, slot) = (immediate / OutputLayout::STREAM_SLOTS, immediate % OutputLayout::STREAM_SLOTS);
            ring::write(&mut cx.mir, &mut self.writes, stream as usize, vertex, slot, data);
        } else {
            let op = if record.op() == Op::EmitVertex { CfOp::EmitVertex } else { CfOp::CutVertex };
            cx.mir.add(Node::bare(Kind::Emit { op, stream: immediate as u8 }));
        }
        Ok(())
    }

    fn end(&mut self, _: &mut Context, _: &mut Flow) -> Result<()> {
        Ok(())
    }
}
