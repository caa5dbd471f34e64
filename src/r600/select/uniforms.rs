//! Uniforms: operands from the constant cache, or a buffer fetch when the offset is not constant.
//! In the constant file they are operands too, and a run-time offset goes through AR.

use super::Context;
use super::address;
use super::fetch::BufferFetch;
use super::handle::Handle;
use super::resources::{Block, SAMPLES};
use crate::bounded::Bounded;
use crate::error::{Error, Result};
use crate::ir::{Op, Record, Value};
use crate::r600::bindings::ROW_BYTES;
use crate::r600::isa::{AluOp, data_format, num_format, vtx1};
use crate::r600::mir::{Node, Src, Vec4};
use crate::r600::offset::Offset;
use crate::r600::{Abi, DriverValueKind, Errata};

#[cfg_attr(not(small), inline(always))]
pub(super) fn load(cx: &mut Context, load: Value, record: &Record) -> Result<Vec4> {
    // Most lie at a constant offset well inside a block that is not one of an array.
    if cfg!(not(small))
        && let Some(offset) = cx.ir.constant(record.offset()).map(|bits| bits as u32)
        && offset.is_multiple_of(4)
        && cx.ir[record.base()].op() == Op::Variable
    {
        let (block, bytes) =
            (Block::of(cx.resources.require(record.base())?, 0, cx.target), 4 * record.ty().lanes() as u32);
        if offset.saturating_add(bytes) <= block.bytes {
            let part = block.part(offset, bytes)?;
            return Ok(part.words());
        }
    }
    load_any(cx, load)
}

fn load_any(cx: &mut Context, load: Value) -> Result<Vec4> {
    let (base, offset) = (cx.ir[load].base(), cx.ir[load].offset());
    let (handle, offset, used) = (Handle::of(cx, base)?, Offset::of(cx.ir, offset), cx.used_components(load));
    let bytes = cx.ir[load].ty().bytes();
    if !offset.constant.is_multiple_of(4) {
        return Err(Error::unsupported("a uniform that is not aligned to four bytes"));
    } else if cx.target.key.robust_buffer_access && offset.constant.saturating_add(bytes) > handle.binding.bytes {
        return Ok([Src::ZERO; 4]);
    }
    handle.read(cx, &mut |cx, element| {
        let block = Block::of(&handle.binding, element, cx.target);
        if offset.variable.is_some() || handle.is_indexed() {
            // The array must start inside the bank, wherever the driver has put the block.
            let start = offset.constant.saturating_add_signed(offset.bias);
            block.part(start.min(block.bytes.saturating_sub(bytes)), bytes)?;
            return read_at_run_time(cx, &block, &offset, used);
        }
        let part = block.part(offset.constant, bytes)?;
        Ok(core::array::from_fn(
            |component| if used >> component & 1 != 0 { part.word(4 * component as u32) } else { Src::NONE },
        ))
    })
}

/// The highest row that may be added to the dword at byte `offset`.
fn last_row(cx: &Context, block: &Block, offset: u32) -> u32 {
    let last = block.bytes.saturating_sub(offset.saturating_add(4)) / ROW_BYTES;
    if cx.target.key.robust_buffer_access { last } else { u32::MAX }
}

fn read_at_run_time(cx: &mut Context, block: &Block, offset: &Offset, used: u8) -> Result<Vec4> {
    let mut components = [Src::NONE; 4];
    if !offset.stride.is_multiple_of(ROW_BYTES) {
        for (component, result) in components.iter_mut().enumerate().filter(|(component, _)| used >> component & 1 != 0)
        {
            *result = read_any_dword(cx, block, offset, component)?;
        }
        return Ok(components);
    }
    let last_byte = offset.constant + 4 * used.checked_ilog2().unwrap_or(0);
    let last_row = last_row(cx, block, last_byte);
    // Where a fetch can have no offset, each row's index is best made straight from the shared terms.
    let is_folded = cx.mir.is_emulated() && block.bank.is_some() && last_row == u32::MAX;
    let row = match () {
        _ if is_folded => Src::NONE,
        _ if cfg!(feature = "counters") && !offset.variable.is_some() => Src::ZERO,
        _ => address::row(cx, offset, ROW_BYTES, 0, last_row),
    };
    // The components start anywhere in a row, and may run on into the next.
    let first = offset.constant / 4 % 4;
    for next in 0..2 {
        let channels = used << first >> (4 * next) & 0xF;
        if channels != 0 {
            let (mut block, mut row, mut rows) = (*block, row, offset.constant / ROW_BYTES + next);
            if is_folded {
                row = address::row(cx, offset, ROW_BYTES, block.start / ROW_BYTES + rows, last_row);
                (block.start, rows) = (0, 0);
            }
            let read = read_row(cx, &block, row, rows * ROW_BYTES, channels)?;
            let places = read.into_iter().zip(4 * next..).filter(|(result, _)| *result != Src::NONE);
            places.for_each(|(result, place)| components[Bounded(place - first)] = result);
        }
    }
    Ok(components)
}

/// Only whole rows can be indexed, so a dword at a finer stride is selected from its row.
fn read_any_dword(cx: &mut Context, block: &Block, offset: &Offset, component: usize) -> Result<Src> {
    let variable = cx.value(offset.variable);
    let mut bytes = cx.mir.plus(variable, (offset.constant + 4 * component as u32).wrapping_add_signed(offset.bias));
    if cx.target.key.robust_buffer_access {
        bytes = cx.mir.int2_with(AluOp::MinUint, bytes, block.bytes.saturating_sub(4));
    }
    let row = cx.mir.int2_with(AluOp::LshrInt, bytes, ROW_BYTES.trailing_zeros());
    let [x, y, z, w] = read_row(cx, block, row, 0, 0xF)?;
    let (is_odd, is_high) = (cx.mir.int2_with(AluOp::AndInt, bytes, 4), cx.mir.int2_with(AluOp::AndInt, bytes, 8));
    let (low, high) = (cx.mir.pick(is_odd, y, x), cx.mir.pick(is_odd, w, z));
    Ok(cx.mir.pick(is_high, high, low))
}

/// The `channels` of the row that is `row` rows and `bytes` into a block.
fn read_row(cx: &mut Context, block: &Block, row: Src, bytes: u32, channels: u8) -> Result<Vec4> {
    if block.bank.is_some() {
        let mut format = vtx1::DATA_FORMAT.put(data_format::XYZW32) | vtx1::NUM_FORMAT.put(num_format::INT);
        let (mut row, mut bytes) = (row, block.start + bytes);
        // Cemu ignores a fetch's offset. decaf also wants the format to be the resource's, which only GX2 sets.
        if cx.mir.is_emulated() {
            (row, bytes) = (cx.mir.plus(row, bytes / ROW_BYTES), 0);
            if cx.target.abi == Abi::Gx2 && block.resource >= Abi::Gx2.conventions().first_block_resource {
                format = vtx1::USE_CONST_FIELDS.mask();
            }
        }
        return Ok(BufferFetch::new(&mut cx.mir, block.resource, row, format, bytes).add(&mut cx.mir, channels));
    } else if cx.mir.chip().has(Errata::MOVA_GPR) {
        return Err(Error::unsupported("a uniform register at a run-time offset, on this chip,"));
    }
    let row = cx.mir.in_register(row);
    Ok(core::array::from_fn(|channel| {
        if channels >> channel & 1 == 0 {
            return Src::NONE;
        }
        let operand = block.word(bytes + 4 * channel as u32).relative();
        let src = [operand, Src::NONE, Src::NONE, row];
        Src::node(cx.mir.add(Node { src, ..Node::mov(operand) }))
    }))
}

/// Where a sample is in its pixel, from the driver's values.
pub fn sample_position(cx: &mut Context, sample: Src) -> Result<Vec4> {
    let block = cx.resources.ask_for(DriverValueKind::SamplePositions, 0)?;
    let [x, y] = match cx.mir.constant(sample) {
        Some(sample) => [0, 4].map(|bytes| block.word(sample % SAMPLES * ROW_BYTES + bytes)),
        None => {
            let row = cx.mir.int2_with(AluOp::AndInt, sample, SAMPLES - 1);
            let [x, y, ..] = read_row(cx, &block, row, 0, 0b11)?;
            [x, y]
        }
    };
    Ok([x, y, Src::NONE, Src::NONE])
}
