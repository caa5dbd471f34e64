//! The VS stage after a geometry shader. Its *copy shader* fetches one emitted vertex from the ring, captures it, and if it
//! is of stream 0 exports it. It has no IR: the geometry shader's layout and outputs say all.
//!
//! | Register | At the start |
//! | --- | --- |
//! | R0.x | where the vertex is in the ring, and in the top two bits its stream |

use super::capture::{self, Captures};
use super::rasteriser::{self, Rasteriser};
use super::{HardwareStage, Interface, NO_RATS};
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Space};
use crate::r600::isa::AluOp;
use crate::r600::layout::{Cell, Constant, OutputLayout, SLOT_DWORDS, cells_of, ring_slots, window};
use crate::r600::mir::{EMPTY, Kind, NodeId, Src, Vec4};
use crate::r600::registers::{MAX_STREAMS, StageRegisters, VertexRegisters};
use crate::r600::select::{self, Context, Flow, Job, Selected, Stage, ring};
use crate::r600::{Errata, Varying};

pub(in crate::r600) const STAGE: HardwareStage = HardwareStage { gx2_register_budget: Some(64), select };

const STREAM_SHIFT: u32 = 30;

struct CopyShader<'i, 's> {
    geometry: &'i Ir<'i>,
    layout: &'i OutputLayout<'i>,
    vertex: Src,
    /// The dwords of the present stream's vertex, by slot.
    slots: List<'s, Vec4>,
    rasteriser: Rasteriser<'s>,
    captures: Option<Captures<'s>>,
}

fn select<'s>(job: Job, scratch: Scratch<'s>) -> Result<(Selected<'s>, Interface<'s>)> {
    let geometry = job.geometry.ok_or(Error::internal("a copy shader has no geometry shader"))?;
    let (rasteriser, captures) = (Rasteriser::new(scratch)?, Captures::of(geometry, job.target, scratch)?);
    let (layout, slots) = (job.output_layout()?, scratch.list(8)?);
    let mut stage = CopyShader { geometry, layout, vertex: Src::NONE, slots, rasteriser, captures };
    let selected = select::run(job, &NO_RATS, &mut stage, scratch)?;
    let stream_out = stage.captures.map(|captures| captures.registers).unwrap_or_default();
    let registers =
        StageRegisters::Vertex(VertexRegisters { stream_out, is_copy_shader: true, ..stage.rasteriser.registers });
    Ok((selected, Interface::of(registers, scratch.list(0)?, stage.rasteriser.outputs)))
}

impl Stage for CopyShader<'_, '_> {
    fn begin(&mut self, cx: &mut Context) -> Result<()> {
        // The Wii U's emulators refuse any ALU clause here.
        cx.mir.entry().needs_alu_clause = cx.target.chip.has(Errata::VERTEX_NEEDS_ALU) && !cx.mir.is_emulated();
        [self.vertex, ..] = cx.mir.add_input_register(1);
        Ok(())
    }

    fn end(&mut self, cx: &mut Context, flow: &mut Flow) -> Result<()> {
        if self.layout.emitted <= 1 {
            return self.copy(cx, 0, self.vertex);
        }
        let offset = cx.mir.int2_with(AluOp::AndInt, self.vertex, (1 << STREAM_SHIFT) - 1);
        let own = cx.mir.int2_with(AluOp::LshrInt, self.vertex, STREAM_SHIFT);
        let captured =
            self.captures.as_ref().map_or(0, |captures| captures.registers.streams()) & u32::from(self.layout.emitted);
        for stream in (0..MAX_STREAMS as u32).rev().filter(|&stream| stream == 0 || captured >> stream & 1 != 0) {
            let differs = cx.mir.plus(own, stream.wrapping_neg());
            flow.if_zero(cx, differs, &mut |cx| self.copy(cx, stream as u8, offset))?;
        }
        Ok(())
    }
}

impl CopyShader<'_, '_> {
    fn copy(&mut self, cx: &mut Context, stream: u8, offset: Src) -> Result<()> {
        let layout = &self.layout.streams[Bounded(stream)];
        self.fetch(cx, layout, offset)?;
        let (slots, constants) = (&self.slots, if stream == 0 { &*self.layout.constants } else { &[] });
        let constant = |cell: Cell| constants.iter().find(|constant| constant.cell == cell);
        let at = |dword: u32| slots[dword / SLOT_DWORDS][Bounded(dword % SLOT_DWORDS)];
        if let Some(captures) = &mut self.captures {
            let operand_of = |cx: &mut Context, cell: Cell| {
                cell.dword_in(layout).map(at).or_else(|| Some(cx.mir.int(constant(cell)?.bits)))
            };
            let target = cx.target;
            for cell in target.captures.iter().filter(|capture| capture.stream == stream).flat_map(capture::cells) {
                operand_of(cx, cell).into_iter().for_each(|operand| captures.set_listed(target, stream, cell, operand));
            }
            let outputs =
                self.geometry.variables().map(|(_, variable)| variable).filter(|_| target.captures.is_empty());
            for output in outputs.filter(|output| output.space() == Space::Output && output.stream == stream) {
                let Ok(Some(first)) = Cell::first_of(output, self.geometry.stage()) else { continue };
                for dword in 0..output.bytes.get().div_ceil(4) {
                    let operand = operand_of(cx, first.plus(dword));
                    operand.map_or(Ok(()), |operand| captures.set(output, dword, operand))?;
                }
            }
            captures.write(cx, stream, &mut |_, _| {});
        }
        if stream != 0 {
            return Ok(());
        }
        self.rasteriser.clip_distances =
            Some(rasteriser::clip_distances(|cell| cell.dword_in(layout).is_some() || constant(cell).is_some()));
        for &Constant { cell, is_integer, bits } in constants {
            let operand = cx.mir.int(bits);
            self.rasteriser.set_position(cell, operand, is_integer)?;
            self.rasteriser.set_parameter(cx.target, cell, operand, is_integer)?;
        }
        for (run, (cell, dword)) in layout.iter().flat_map(|run| cells_of(run).map(move |cell| (run, cell))) {
            // Of two places, the first is for the position and the later one for the parameter.
            if cell.dword_in(layout) == Some(dword) {
                self.rasteriser.set_position(cell, at(dword), run.is_integer)?;
            }
            self.rasteriser.set_parameter(cx.target, cell, at(dword), run.is_integer)?;
        }
        let first_export = cx.mir.next_node();
        self.rasteriser.export(cx)?;
        if cx.mir.is_emulated() {
            self.export_whole_slots(cx, first_export);
        }
        Ok(())
    }

    /// One fetch gives all the runs of a slot, and one that runs on into the next has its own. The dwords stay in the
    /// order of the ring, which saves stream-out most moves. The emulators take only whole slots.
    fn fetch(&mut self, cx: &mut Context, layout: &[Varying], offset: Src) -> Result<()> {
        self.slots.clear();
        self.slots.resize(ring_slots(layout) as usize, EMPTY)?;
        let start_of = |run: &Varying| window(run.slot.into(), u32::from(run.slot) + run.components.count_ones() - 1);
        for (at, run) in layout.iter().enumerate() {
            let (start, first) = (start_of(run), u32::from(run.slot));
            if self.slots[first / SLOT_DWORDS][Bounded(first % SLOT_DWORDS)] != Src::NONE {
                continue;
            }
            let here = layout.iter().skip(at).filter(|other| start_of(other) == start).flat_map(cells_of);
            let channels =
                if cx.mir.is_emulated() { 0xF } else { here.fold(0, |all, (_, dword)| all | 1 << (dword - start)) };
            let fetched = ring::fetch(cx, offset, start, channels, true);
            cx.mir.keep_in_place(fetched, cx.mir.is_emulated());
            for (dword, result) in (start..).zip(fetched).filter(|(_, result)| *result != Src::NONE) {
                self.slots[dword / SLOT_DWORDS][Bounded(dword % SLOT_DWORDS)] = result;
            }
        }
        Ok(())
    }

    /// The emulators also take no swizzle.
    fn export_whole_slots(&self, cx: &mut Context, first: NodeId) {
        for id in first.until(cx.mir.next_node()).iter() {
            let (node, is_in) =
                (*cx.mir.node(id), |slot: &&Vec4, operand| operand != Src::NONE && slot.contains(&operand));
            let Some(&slot) = self.slots.iter().find(|slot| node.src.into_iter().any(|operand| is_in(slot, operand)))
            else {
                continue;
            };
            if matches!(node.kind, Kind::Export(_)) {
                let added = slot.into_iter().zip(node.src).filter(|(_, old)| *old == Src::NONE);
                added.filter_map(|(new, _)| new.as_node()).for_each(|new| cx.mir.count_use(new));
                cx.mir.node_mut(id).src = slot;
            }
        }
    }
}
