//! The forms of ring writes, stream-out and copy shaders that Cemu lacks.
//!
//! It does not translate a copy shader, but reads from it which slot of the ring is which export.

use super::EmulatorGap;
use crate::r600::Abi;
use crate::r600::decode::{Cf, CfKind, Fetch, Program, Transfer};
use crate::r600::isa::{CfOp, FetchOp, export_base, export_type, export0, export1, swizzle};

const XYZW: [u8; 4] = [0, 1, 2, 3];
const STREAM_OUT_BUFFERS: u8 = 2;
const PARAMETERS: u32 = 16;

pub(super) fn reads_ring(fetch: &Fetch) -> bool {
    fetch.op == FetchOp::Fetch && fetch.resource() == Abi::Gx2.conventions().ring_resource.into()
}

/// A geometry shader has its fetches in TEX clauses.
pub(super) fn is_copy_shader(program: Program) -> bool {
    let first = program.instructions().flatten().next().map(|cf| cf.kind);
    matches!(first, Some(CfKind::Fetch(clause)) if clause.op == CfOp::Vtx
        && program.fetches(&clause).flatten().all(|fetch| reads_ring(&fetch)))
}

/// Of a ring write or of stream-out, in any shader.
pub(super) fn gap_in_write(cf: &Cf, write: &Transfer) -> Option<EmulatorGap> {
    let [word0, word1] = cf.words;
    match write.op {
        CfOp::MemRing => {
            let is_slot = export0::ELEM_SIZE.get(word0) == 3 && write.base.is_multiple_of(4);
            (!is_slot).then_some(EmulatorGap::RingSlot)
        }
        CfOp::MemStream if write.buffer >= STREAM_OUT_BUFFERS => Some(EmulatorGap::StreamOutBuffer),
        CfOp::MemStream => {
            let channels = export1::ARRAY_SIZE.get(word1) + 1;
            let is_whole = write.burst == 1 && channels <= 4 && export1::COMP_MASK.get(word1) >> channels == 0;
            (!is_whole).then_some(EmulatorGap::StreamOutSize)
        }
        _ => None,
    }
}

pub(super) fn find_in_copy_shader(program: Program, report: &mut dyn FnMut(u32, EmulatorGap)) {
    for cf in program.instructions().flatten() {
        let gap = match &cf.kind {
            CfKind::Fetch(clause) if clause.op == CfOp::Vtx => {
                let is_whole = |fetch: &Fetch| {
                    reads_ring(fetch)
                        && (fetch.source(), fetch.source_selects()[0], fetch.destination_selects()) == (0, 0, XYZW)
                };
                let others = program.fetches(clause).flatten().filter(|fetch| !is_whole(fetch));
                others.for_each(|fetch| report(fetch.word as u32, EmulatorGap::CopyShaderSwizzle));
                None
            }
            CfKind::Transfer(export) if export.is_export() => gap_in_export(export),
            CfKind::Transfer(write) if write.op == CfOp::MemStream => gap_in_write(&cf, write),
            CfKind::Flow { op: CfOp::Nop, .. } => None,
            _ => Some(EmulatorGap::CopyShaderInstruction),
        };
        gap.into_iter().for_each(|gap| report(cf.word() as u32, gap));
    }
}

/// It passes over an export that has a swizzle, which is right for one that reads no register.
fn gap_in_export(export: &Transfer) -> Option<EmulatorGap> {
    if export.selects.iter().all(|&select| u32::from(select) >= swizzle::ZERO) {
        let is_idle = export.kind == export_type::PARAMETER || export.base == export_base::POSITION;
        return (!is_idle).then_some(EmulatorGap::CopyShaderSwizzle);
    } else if export.kind == export_type::PARAMETER && export.base + export.burst > PARAMETERS {
        return Some(EmulatorGap::CopyShaderParameter);
    }
    (export.selects != XYZW).then_some(EmulatorGap::CopyShaderSwizzle)
}
