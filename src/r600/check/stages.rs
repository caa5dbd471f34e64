//! The rules of stream-out, and of the geometry and tessellation stages.

use super::Checker;
use crate::r600::decode::{Cf, CfKind, Transfer};
use crate::r600::isa::{CfOp, export0, export1, memory_type};
use crate::r600::registers::{
    GeometryRegisters, MAX_PATCH_VERTICES, MAX_STREAMS, StageRegisters, gs_instance_cnt, ring_item_size,
};
use crate::r600::{Chip, Generation, Rule};

const MOST_VERTICES: u32 = 1024;
const MOST_INSTANCES: u32 = 32;
/// The values of ELEM_SIZE for three and for four dwords.
const THREE_DWORDS: u32 = 2;
const FOUR_DWORDS: u32 = 3;

pub(super) fn add(checker: &mut Checker<'_>, cf: &Cf, is_nested: bool) {
    let word = cf.word();
    match cf.kind {
        CfKind::Flow { op: CfOp::CallFs, .. } => checker.require_stage(|stage| stage.semantics().is_some(), word),
        CfKind::Flow { op, .. } if op.is_emit_or_cut() => {
            checker.require_stage(|stage| matches!(stage, StageRegisters::Geometry(_)), word);
            checker.require(cf.stream(checker.generation) < streams(checker.generation), Rule::ReservedValue, word);
            checker.seen.cut |= op == CfOp::CutVertex;
        }
        CfKind::Transfer(transfer) if transfer.is_ring_write() => check_ring_write(checker, cf, &transfer, is_nested),
        CfKind::Transfer(transfer) if transfer.op == CfOp::MemStream => check_stream_out(checker, cf, &transfer),
        _ => {}
    }
    // Until the first of these, every lane is still active.
    let is_decisive = matches!(cf.kind, CfKind::Flow { op, .. } if op != CfOp::Nop) || cf.ends;
    if is_decisive && !core::mem::replace(&mut checker.seen.branch_or_emit, true) {
        let is_geometry = checker.registers.is_some_and(|all| matches!(all.stage, StageRegisters::Geometry(_)));
        let needs_cut = is_geometry && checker.generation == Generation::R600;
        checker.require(checker.seen.cut || !needs_cut, Rule::NoOpeningCut, word);
    }
}

fn streams(generation: Generation) -> u32 {
    if generation.is_evergreen_or_later() { MAX_STREAMS as u32 } else { 1 }
}

/// The dword after the last that it writes, with an index of zero.
fn end_of(cf: &Cf, transfer: &Transfer) -> u32 {
    let channels = u32::BITS - export1::COMP_MASK.get(cf.words[1]).leading_zeros();
    transfer.base + (transfer.burst - 1) * (export0::ELEM_SIZE.get(cf.words[0]) + 1) + channels
}

fn check_ring_write(checker: &mut Checker<'_>, cf: &Cf, transfer: &Transfer, is_nested: bool) {
    let (word, stream) = (cf.word(), usize::from(transfer.stream));
    checker.require(export0::ELEM_SIZE.get(cf.words[0]) == FOUR_DWORDS, Rule::ElementSize, word);
    let room = match checker.registers.map(|registers| &registers.stage) {
        Some(StageRegisters::Export(export)) if stream == 0 => export.ring_item_size,
        Some(StageRegisters::Geometry(geometry)) => {
            // An if may keep every lane from a vertex past the maximum. Only a run can tell.
            let vertices = if is_nested { u32::MAX } else { geometry.max_vert_out.max(1) };
            geometry.vertex_item_sizes.get(stream).map_or(0, |size| size.saturating_mul(vertices))
        }
        _ => return checker.require_stage(|_| false, word),
    };
    checker.require(end_of(cf, transfer) <= room, Rule::RingSize, word);
}

fn check_stream_out(checker: &mut Checker<'_>, cf: &Cf, transfer: &Transfer) {
    let word = cf.word();
    checker.require(export0::ELEM_SIZE.get(cf.words[0]) != THREE_DWORDS, Rule::ElementSize, word);
    checker.require(transfer.kind == memory_type::WRITE, Rule::ReservedValue, word);
    let Some(StageRegisters::Vertex(vertex)) = checker.registers.map(|registers| &registers.stage) else {
        return checker.require_stage(|_| false, word);
    };
    let is_enabled = vertex.stream_out.buffers >> ((4 * transfer.stream + transfer.buffer) & 15) & 1 == 1;
    let stride = vertex.stream_out.strides[usize::from(transfer.buffer) & 3];
    checker.require(is_enabled && end_of(cf, transfer) <= stride.into(), Rule::StreamOutBuffer, word);
}

/// The registers of these stages, once all the code has been seen.
pub(super) fn finish(checker: &mut Checker<'_>, gprs: u32, stage: &StageRegisters) {
    let is_late = checker.generation.is_evergreen_or_later();
    let suits = match stage {
        StageRegisters::Vertex(vertex) => {
            let by_stream = [0, 4, 8, 12].map(|first| vertex.stream_out.buffers >> first & 0xF);
            let buffers = by_stream.iter().fold(0, |all, buffers| all | buffers);
            let is_shared = buffers.count_ones() != vertex.stream_out.buffers.count_ones();
            checker.require(!is_shared && (is_late || buffers == by_stream[0]), Rule::StreamOutBuffer, 0);
            is_late || vertex.tessellator.is_none()
        }
        StageRegisters::Export(export) => {
            checker.require(export.ring_item_size <= ring_item_size::ITEMSIZE.max(), Rule::RingSize, 0);
            is_late || export.tessellator.is_none()
        }
        StageRegisters::Geometry(geometry) => {
            // The offsets of the vertices arrive in R0 and R1.
            checker.require(gprs >= 2, Rule::GprCount, 0);
            checker.require(ring_suits(geometry, checker.chip), Rule::RingSize, 0);
            let instances = gs_instance_cnt::CNT.get(geometry.instance_cnt);
            let later_streams = geometry.vertex_item_sizes.iter().skip(streams(checker.generation) as usize);
            geometry.max_vert_out <= MOST_VERTICES
                && instances <= if is_late { MOST_INSTANCES } else { 1 }
                && later_streams.copied().all(|size| size == 0)
        }
        StageRegisters::Local(local) => {
            checker.require(
                !is_late || fits_lds(checker, local.start.unwrap_or(0), local.vertex_bytes),
                Rule::LdsSize,
                0,
            );
            is_late
        }
        StageRegisters::Hull(hull) => {
            let outputs = hull.output_vertex_bytes.saturating_mul(hull.output_vertices.into());
            let fits = fits_lds(checker, hull.output_start, outputs) && fits_lds(checker, hull.input_start, 0);
            checker.require(!is_late || fits, Rule::LdsSize, 0);
            let needed = hull.tessellator.domain.map_or(1, |domain| [2, 4, 6][domain as usize]);
            checker.require(checker.seen.factors >= needed, Rule::FactorMissing, 0);
            is_late && u32::from(hull.output_vertices) <= MAX_PATCH_VERTICES
        }
        _ => true,
    };
    checker.require(suits, Rule::StageSetup, 0);
}

fn fits_lds(checker: &Checker<'_>, start: u32, bytes: u32) -> bool {
    start.saturating_add(bytes) <= 4 * checker.generation.lds_dwords()
}

fn ring_suits(geometry: &GeometryRegisters, chip: Chip) -> bool {
    let multiple = match chip {
        Chip::Rv610 => 32,
        Chip::R600 | Chip::Rv620 | Chip::Rv630 | Chip::Rv635 | Chip::Rv670 => 16,
        _ => 1,
    };
    let vertex = geometry.vertex_item_sizes.into_iter().fold(0, u32::saturating_add);
    let sizes = vertex.saturating_mul(geometry.max_vert_out)..=ring_item_size::ITEMSIZE.max();
    sizes.contains(&geometry.ring_item_size) && geometry.ring_item_size.is_multiple_of(multiple)
}
