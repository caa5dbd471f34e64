//! Exports and memory writes.

use super::Checker;
use super::fetch::RESERVED_SELECT;
use crate::r600::decode::{Cf, Transfer};
use crate::r600::isa::{CfOp, RatOp, export_base, export_type, export0, export1, memory_type, swizzle};
use crate::r600::registers::{
    MAX_VARYINGS, PixelRegisters, StageRegisters, VertexRegisters, db_shader_control, exports_ps, vs_out_cntl,
};
use crate::r600::{Errata, Rule};

const COLOUR_TARGETS: u32 = 8;
const DEPTH: u64 = 1 << export_base::DEPTH;

/// The exports of one type so far.
#[derive(Clone, Copy, Default)]
struct Series {
    /// One bit for each base.
    bases: u64,
    /// The same, leaving out exports that are wholly masked.
    written: u64,
    last_word: usize,
    is_done: bool,
}

/// By export type.
#[derive(Default)]
pub(super) struct Exports([Series; 3]);

impl Exports {
    pub(super) fn add(&mut self, checker: &mut Checker<'_>, cf: &Cf, transfer: &Transfer, is_nested: bool) {
        let word = cf.word();
        if transfer.selects.iter().any(|&select| u32::from(select) < swizzle::ZERO) {
            checker.use_outside_alu(transfer.gpr + transfer.burst - 1, word);
        }
        if !transfer.is_export() {
            return check_memory(checker, cf, transfer);
        }
        // A copy shader's exports are for stream 0 alone.
        let may_be_nested = transfer.kind != export_type::PIXEL && checker.is_copy_shader();
        checker.require(!is_nested || may_be_nested, Rule::ExportInControlFlow, word);
        checker.require(!transfer.selects.contains(&RESERVED_SELECT), Rule::ReservedValue, word);
        let Some(series) = self.0.get_mut(transfer.kind as usize) else {
            return checker.require(false, Rule::ReservedValue, word);
        };
        checker.require(!series.is_done, Rule::ExportDone, word);
        (series.last_word, series.is_done) = (word, transfer.op == CfOp::ExportDone);
        for base in transfer.base..transfer.base + transfer.burst {
            let exists = match transfer.kind {
                export_type::PIXEL => base < COLOUR_TARGETS || base == export_base::DEPTH,
                export_type::POSITION => (export_base::POSITION..=export_base::LAST_POSITION).contains(&base),
                _ => (base as usize) < MAX_VARYINGS,
            };
            checker.require(exists, Rule::ExportTarget, word);
            let bit = u64::from(exists) << (base % u64::BITS);
            series.bases |= bit;
            series.written |= if transfer.selects == [swizzle::MASKED as u8; 4] { 0 } else { bit };
        }
    }

    /// Without registers, the exports tell the stage.
    pub(super) fn finish(&self, checker: &mut Checker<'_>, word: usize) {
        let [pixel, position, parameter] = self.0;
        for series in self.0 {
            checker.require(series.is_done || series.bases == 0, Rule::ExportDone, series.last_word);
        }
        let has_vertex_exports = position.bases | parameter.bases != 0;
        let stage = checker.registers.map(|registers| &registers.stage);
        let is_vertex = stage.map_or(has_vertex_exports, |stage| matches!(stage, StageRegisters::Vertex(_)));
        let is_pixel = stage.map_or(!is_vertex && pixel.bases != 0, |stage| matches!(stage, StageRegisters::Pixel(_)));
        for (series, is_wanted) in [(pixel, is_pixel), (position, is_vertex), (parameter, is_vertex)] {
            checker.require(is_wanted || series.bases == 0, Rule::ExportTarget, series.last_word);
            checker.require(!is_wanted || series.bases != 0, Rule::ExportMissing, word);
        }
        let lacks_alu = is_vertex && !checker.seen.alu_clause && checker.chip.has(Errata::VERTEX_NEEDS_ALU);
        // The Wii U's emulators take no ALU clause in a copy shader, so the console's own compiler makes none.
        let is_excused = checker.chip.has(Errata::EMULATED) && checker.is_copy_shader();
        checker.require(!lacks_alu || is_excused, Rule::VertexWithoutAlu, word);
        match stage {
            Some(StageRegisters::Vertex(registers)) => check_vertex(checker, registers, position, parameter),
            Some(StageRegisters::Pixel(registers)) => check_pixel(checker, registers, pixel),
            _ => {}
        }
    }
}

fn check_memory(checker: &mut Checker<'_>, cf: &Cf, transfer: &Transfer) {
    let ([word0, word1], word) = (cf.words, cf.word());
    let is_indexed = transfer.kind & memory_type::INDEXED != 0;
    if is_indexed {
        checker.use_outside_alu(export0::INDEX_GPR.get(word0), word);
    }
    let needs_mark = transfer.kind & memory_type::ACKNOWLEDGED != 0 && checker.generation.is_evergreen_or_later();
    checker.require(!needs_mark || export1::MARK.on(checker.generation).is_set(word1), Rule::UnmarkedWrite, word);
    match transfer.op {
        CfOp::MemScratch if is_indexed => checker.use_scratch(export1::ARRAY_SIZE.get(word1), word),
        CfOp::MemScratch => checker.use_scratch(transfer.base + transfer.burst - 1, word),
        CfOp::MemRat | CfOp::MemRatCacheless => {
            let op = RatOp::from_number(export0::RAT_INST.get(word0), checker.generation);
            checker.require(op.is_some(), Rule::ReservedValue, word);
            checker.use_index(export0::RAT_INDEX_MODE.get(word0), word);
        }
        _ => {}
    }
}

fn first_bits(count: u32) -> u64 {
    !u64::MAX.checked_shl(count).unwrap_or(0)
}

fn check_vertex(checker: &mut Checker<'_>, registers: &VertexRegisters, position: Series, parameter: Series) {
    use vs_out_cntl::{VS_OUT_CCDIST0_VEC_ENA, VS_OUT_CCDIST1_VEC_ENA, VS_OUT_MISC_VEC_ENA};
    let enables = VS_OUT_MISC_VEC_ENA.mask() | VS_OUT_CCDIST0_VEC_ENA.mask() | VS_OUT_CCDIST1_VEC_ENA.mask();
    let vectors = first_bits(1 + (registers.out_cntl & enables).count_ones()) << export_base::POSITION;
    checker.require(position.bases == vectors || position.bases == 0, Rule::ExportCount, position.last_word);
    let parameters = first_bits(registers.parameters() as u32);
    checker.require(parameter.bases == parameters || parameter.bases == 0, Rule::ExportCount, parameter.last_word);
}

fn check_pixel(checker: &mut Checker<'_>, registers: &PixelRegisters, pixel: Series) {
    use db_shader_control::{MASK_EXPORT_ENABLE, STENCIL_EXPORT_ENABLE, Z_EXPORT_ENABLE};
    let (colours, enabled) = (pixel.bases & !DEPTH, u64::from(registers.cb_shader_control()));
    let through_highest = |targets: u64| first_bits(u64::BITS - targets.leading_zeros());
    let counted = if checker.generation.is_evergreen_or_later() { through_highest(colours) } else { colours };
    let depth_enables = Z_EXPORT_ENABLE.mask() | STENCIL_EXPORT_ENABLE.mask() | MASK_EXPORT_ENABLE.mask();
    let agrees = exports_ps::EXPORT_COLORS.get(registers.exports) == counted.count_ones()
        && exports_ps::EXPORT_Z.is_set(registers.exports) == (pixel.bases & DEPTH != 0)
        && (registers.db_shader_control & depth_enables != 0) == (pixel.written & DEPTH != 0)
        && pixel.written & !DEPTH & !enabled == 0;
    checker.require(agrees || pixel.bases == 0, Rule::ExportCount, pixel.last_word);
    let lacks_export = checker.chip.has(Errata::EXPORT_EVERY_TARGET) && through_highest(enabled | colours) != colours;
    let lacks_mask = checker.chip.has(Errata::COLOUR_MASK_GAP) && through_highest(enabled) != enabled;
    checker.require(!lacks_export && !lacks_mask, Rule::ColourGap, pixel.last_word);
}
