//! Stream-out: the shader in the VS stage writes each captured location of a vertex to its buffer. What it captures
//! is in the target's list, or else in its own outputs' layouts.
//!
//! A write has no swizzle: channel c lands at dword ARRAY_BASE + c of the vertex. So values that lie side by side in a
//! register already are written from there, and any others are first moved into one.

use super::HAS_STAGES;
use crate::arena::{List, Scratch};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Ir, Modes, Space, Stage, Variable, VariableFlags};
use crate::r600::isa::{CfOp, cf1, export0, export1, mem_stream};
use crate::r600::layout::{Cell, SLOT_DWORDS, element_dwords};
use crate::r600::legalize::stream_number;
use crate::r600::mir::{EMPTY, NodeId, Src, Vec4, present};
use crate::r600::registers::{MAX_STREAMS, StreamOut, strmout_vtx_stride};
use crate::r600::select::{Context, at, ring};
use crate::r600::{Capture, Target, numbers};

const MAX_STRIDE_BYTES: u32 = 4 * strmout_vtx_stride::STRIDE.max();
/// One for each component of all the locations.
const MAX_LISTED: usize = 128;
const TOO_MANY_BUFFERS: Error = Error::limit(MAX_STREAMS as u32, "stream-out buffers");
const ONLY_STREAM_0: Error = Error::invalid("only a geometry shader has a stream other than 0");

#[inline]
pub(super) fn has_any(ir: &Ir, target: &Target) -> bool {
    ir.info().modes().contains(Modes::XFB) || !target.captures.is_empty()
}

/// Whether an output's own layout has it captured.
pub(in crate::r600) fn is_captured(ir: &Ir, target: &Target, output: &Variable) -> bool {
    HAS_STAGES
        && output.is(VariableFlags::CAPTURED)
        && ir.info().modes().contains(Modes::XFB)
        && target.captures.is_empty()
}

/// Whether the target has a cell captured.
pub(in crate::r600) fn is_listed(target: &Target, stream: u8, cell: Cell) -> bool {
    HAS_STAGES && target.captures.iter().take(MAX_LISTED).any(|capture| lane_of(capture, stream, cell).is_some())
}

pub(super) fn cells(capture: &Capture) -> impl Iterator<Item = Cell> {
    (0..capture.count).map(|lane| Cell::new(capture.location, u32::from(capture.component) + u32::from(lane)))
}

fn lane_of(capture: &Capture, stream: u8, cell: Cell) -> Option<u32> {
    let lane = cell.channel().number().wrapping_sub(capture.component.into());
    ((capture.stream, capture.location) == (stream, cell.row()) && lane < capture.count.into()).then_some(lane)
}

/// Up to four dwords that follow each other in a buffer.
#[derive(Clone, Copy, Default)]
struct Run {
    stream: u8,
    buffer: u8,
    start: u32,
    dwords: Vec4,
}

pub(super) struct Captures<'s> {
    runs: List<'s, Run>,
    pub registers: StreamOut,
}

impl<'s> Captures<'s> {
    /// There are none for a shader without transform feedback.
    #[inline]
    pub(super) fn of(ir: &Ir, target: &Target, scratch: Scratch<'s>) -> Result<Option<Self>> {
        if !HAS_STAGES || !has_any(ir, target) {
            return Ok(None);
        } else if !target.captures.is_empty() {
            return Self::listed(ir, target, scratch).map(Some);
        }
        Ok(Some(Self { runs: scratch.list(4)?, registers: registers(ir, target)? }))
    }

    /// Each of the target's captures is one run.
    #[cold]
    fn listed(ir: &Ir, target: &Target, scratch: Scratch<'s>) -> Result<Self> {
        if target.captures.len() > MAX_LISTED {
            return Err(Error::limit(MAX_LISTED as u32, "captures"));
        }
        let (mut runs, mut registers) = (scratch.list(target.captures.len())?, StreamOut::default());
        for (index, capture @ &Capture { stream, buffer, offset, .. }) in target.captures.iter().enumerate() {
            let checked = check_listed(ir, capture, target.captures.get(..index).unwrap_or_default());
            let added = checked.and(stream_number(stream.into(), target)).and_then(|stream| {
                let stride = u32::from(target.capture_strides[Bounded(buffer)]);
                add_to_buffer(&mut registers, buffer.into(), stream, 4 * end_of(capture), 4 * stride)
            });
            added.map_err(|error| numbers::at_location(error, capture.location))?;
            runs.push(Run { stream, buffer, start: offset.into(), dwords: EMPTY })?;
        }
        Ok(Self { runs, registers })
    }

    /// Notes what a cell is, for each of the target's captures that has it.
    pub(super) fn set_listed(&mut self, target: &Target, stream: u8, cell: Cell, operand: Src) {
        for (run, capture) in self.runs.iter_mut().zip(target.captures) {
            lane_of(capture, stream, cell).into_iter().for_each(|lane| run.dwords[Bounded(lane)] = operand);
        }
    }

    /// Notes what dword `dword` of an output is. A vertex's are packed, in the order of the source.
    pub(super) fn set(&mut self, output: &Variable, dword: u32, operand: Src) -> Result<()> {
        let (size, stride) = element_dwords(output);
        let (element, within) = (dword.checked_div(stride).unwrap_or(0), dword.checked_rem(stride).unwrap_or(0));
        if !output.is(VariableFlags::CAPTURED) || within >= size || dword >= output.bytes.get().div_ceil(4) {
            return Ok(());
        }
        let place = element * size + within;
        // The scalars of a built-in array share registers, as no others do.
        let lane = if output.is(VariableFlags::BUILT_IN) { place } else { within } % SLOT_DWORDS;
        let (stream, buffer, start) = (output.stream, output.set.get() as u8, output.elements.get() / 4 + place - lane);
        if !self.runs.iter().rev().any(|run| (run.buffer, run.start) == (buffer, start)) {
            self.runs.push(Run { stream, buffer, start, dwords: EMPTY })?;
        }
        let run = self.runs.iter_mut().rfind(|run| (run.buffer, run.start) == (buffer, start));
        run.into_iter().for_each(|run| run.dwords[Bounded(lane)] = operand);
        Ok(())
    }

    /// Adds the writes of one stream. `moved` is told of operands and the copies that have been made of them.
    pub(super) fn write(&self, cx: &mut Context, stream: u8, moved: &mut dyn FnMut(Vec4, Vec4)) {
        for run in self.runs.iter().filter(|run| run.stream == stream) {
            let (dwords, mut left) = (cx.reload_output(run.dwords), present(run.dwords));
            while left != 0 {
                let (first, count) = (left.trailing_zeros(), (left >> left.trailing_zeros()).trailing_ones());
                left &= !0 << (first + count);
                let from = |channel: u32| -> Vec4 {
                    core::array::from_fn(|at| {
                        let step = (at as u32).wrapping_sub(channel);
                        if step < count { dwords[Bounded(first + step)] } else { Src::NONE }
                    })
                };
                let start = run.start + first;
                let channel = (0..=start.min(SLOT_DWORDS - count)).find(|&channel| cx.mir.is_in_place(from(channel)));
                let channel = channel.unwrap_or(0);
                let data = cx.mir.collect_for_write(from(channel));
                if !cx.is_spilling() {
                    moved(from(channel), data);
                }
                write(cx, run, start - channel, count, data);
            }
        }
    }
}

fn write(cx: &mut Context, run: &Run, base: u32, count: u32, data: Vec4) {
    let generation = cx.mir.generation();
    let which = mem_stream::BUFFER.put(run.buffer.into()) | mem_stream::STREAM.on(generation).put(run.stream.into());
    let op = CfOp::MemStream.word(generation) + cf1::INST.on(generation).put(which);
    // No element has three dwords. The size only bounds a burst, but the Wii U's emulators count channels up to it.
    let element = if count == 3 { SLOT_DWORDS } else { count } - 1;
    let size = if cx.mir.is_emulated() { SLOT_DWORDS - 1 } else { export1::ARRAY_SIZE.max() };
    let word0 = export0::ARRAY_BASE.put(base) | export0::ELEM_SIZE.put(element);
    ring::add_write(&mut cx.mir, [word0, op | export1::ARRAY_SIZE.put(size)], data, Src::NONE, NodeId::NONE);
}

/// A buffer is enabled even if nothing is stored to it, so that its vertices are counted.
#[cold]
fn registers(ir: &Ir, target: &Target) -> Result<StreamOut> {
    let (mut registers, mut strides) = (StreamOut::default(), [0; MAX_STREAMS]);
    let outputs = || ir.variables().filter(|(_, variable)| variable.space() == Space::Output);
    // Any output of a buffer may be the one that states its stride.
    for (_, output) in outputs() {
        if let Some(stride) = strides.get_mut(output.set.get() as usize) {
            *stride = output.binding.get().max(*stride);
        }
    }
    for (value, output) in outputs().filter(|(_, output)| output.is(VariableFlags::CAPTURED)) {
        let (buffer, stream, end) = place(ir, target, output).map_err(|error| at(error, value))?;
        add_to_buffer(&mut registers, buffer, stream, end, strides[Bounded(buffer)])
            .map_err(|error| at(error, value))?;
    }
    Ok(registers)
}

/// Notes a capture that ends at byte `end` of a vertex, whose stride is `stated` unless that is 0.
fn add_to_buffer(registers: &mut StreamOut, buffer: usize, stream: usize, end: u32, stated: u32) -> Result<()> {
    let (stride, bit) = (&mut registers.strides[Bounded(buffer)], 1 << (4 * stream + buffer));
    Err(match () {
        _ if stated.max(end) > MAX_STRIDE_BYTES => Error::limit(MAX_STRIDE_BYTES, "bytes in a captured vertex"),
        _ if !stated.is_multiple_of(4) => Error::invalid("a capture's stride is not a multiple of four bytes"),
        _ if stated != 0 && end > stated => Error::invalid("a captured output runs past its buffer's stride"),
        _ if registers.buffers & 0x1111 << buffer & !bit != 0 => {
            Error::invalid("two streams are captured to one buffer")
        }
        _ => {
            *stride = (*stride).max((stated.max(end) / 4) as u16);
            registers.buffers |= bit;
            return Ok(());
        }
    })
}

/// Refuses one of the target's captures that the shader cannot give, or that overlaps an `earlier` one.
fn check_listed(ir: &Ir, capture: &Capture, earlier: &[Capture]) -> Result<()> {
    let has_it = |output: &Variable| {
        let Ok(Some(first)) = Cell::first_of(output, ir.stage()) else { return false };
        let last = first.plus(output.bytes.get().div_ceil(4).saturating_sub(1));
        output.stream == capture.stream && (first.row()..=last.row()).contains(&capture.location)
    };
    let overlaps = |other: &Capture| {
        other.buffer == capture.buffer
            && u32::from(other.offset) < end_of(capture)
            && u32::from(capture.offset) < end_of(other)
    };
    Err(match () {
        _ if usize::from(capture.buffer) >= MAX_STREAMS => TOO_MANY_BUFFERS,
        _ if capture.count == 0 || capture.component.saturating_add(capture.count) > SLOT_DWORDS as u8 => {
            Error::invalid("a capture is not one to four components of a location")
        }
        _ if !ir.variables().any(|(_, variable)| variable.space() == Space::Output && has_it(variable)) => {
            Error::invalid("the target captures an output that the shader does not have on that stream")
        }
        _ if capture.stream != 0 && ir.stage() != Stage::Geometry => ONLY_STREAM_0,
        _ if earlier.iter().any(overlaps) => Error::invalid("two captures overlap in their buffer"),
        _ => return Ok(()),
    })
}

/// In dwords.
fn end_of(capture: &Capture) -> u32 {
    u32::from(capture.offset) + u32::from(capture.count)
}

/// A captured output's buffer and stream, and the byte at which it ends.
fn place(ir: &Ir, target: &Target, output: &Variable) -> Result<(usize, usize, u32)> {
    let ((size, stride), offset) = (element_dwords(output), output.elements.get());
    let elements = output.bytes.get().div_ceil(4).saturating_add(stride - 1).checked_div(stride).unwrap_or(0);
    let end = offset.saturating_add(elements.saturating_mul(4 * size));
    if output.set.get() >= MAX_STREAMS as u32 {
        Err(TOO_MANY_BUFFERS)
    } else if (1..u32::BITS).contains(&output.ty().bits()) {
        Err(Error::unsupported("capturing an 8- or 16-bit output, on the R600 family,"))
    } else if !offset.is_multiple_of(4) {
        Err(Error::invalid("a capture's offset is not a multiple of four bytes"))
    } else if output.stream != 0 && ir.stage() != Stage::Geometry {
        Err(ONLY_STREAM_0)
    } else {
        Ok((output.set.get() as usize, stream_number(output.stream.into(), target)?, end))
    }
}
