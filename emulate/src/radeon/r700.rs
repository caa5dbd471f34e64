//! R700 keeps much the same state as Evergreen, in other places. A draw first moves it to where Evergreen has it.

use std::array::from_fn;

use shaderkiln::r600::registers::{gs_mode, shader_stages_en};

use super::bindings::{FETCH_SHADER_RESOURCES, VALID_TEXTURE};
use super::colour::{NORMAL, RESOLVE};
use super::packets::STAGE_SAMPLERS;
use super::programs::Stage;
use super::registers::*;
use super::{Context, Result, Stop, unmodelled};

/// Registers that both have, each with how many there are in a row.
const SHARED: [(Field, u32); 24] = [
    (VGT_PRIMITIVE_TYPE, 1),
    (VGT_NUM_INSTANCES, 1),
    (SQ_GPR_RESOURCE_MGMT_1, 1),
    (SQ_ESGS_RING_BASE, 4),
    (PA_SC_SCREEN_SCISSOR_TL, 2),
    (word(0x28140), 48),           // ALU_CONST_BUFFER_SIZE
    (PA_SC_WINDOW_SCISSOR_TL, 83), // with the masks of the targets, the other scissors and the depth ranges
    (SQ_VTX_SEMANTIC_0, 143),      // up to the last viewport
    (SPI_PS_INPUT_CNTL_0, 38),     // up to SPI_INPUT_Z
    (CB_BLEND0_CONTROL, 8),
    (DB_DEPTH_CONTROL, 1),
    (DB_SHADER_CONTROL, 5), // up to PA_CL_VS_OUT_CNTL
    (word(0x28940), 48),    // ALU_CONST_CACHE
    (PA_SU_POINT_SIZE, 3),
    (VGT_GS_MODE, 1),
    (VGT_GS_OUT_PRIM_TYPE, 1),
    (VGT_PRIMITIVEID_EN, 1),
    (VGT_MULTI_PRIM_IB_RESET_EN, 1),
    (VGT_STRMOUT_BUFFER_SIZE_0, 16),
    (VGT_GS_MAX_VERT_OUT, 1),
    (PA_SC_AA_CONFIG, 1),
    (PA_SC_AA_SAMPLE_LOCS_0, 2),
    (SQ_VTX_BASE_VTX_LOC, 1),
    (SQ_VTX_START_INST_LOC, 1),
];

/// Those that have moved, each with how many there are in a row.
const MOVED: [(Field, Field, u32); 28] = [
    (bits(0x28000, 0, 9), DEPTH_PITCH_TILE_MAX, 1),
    (bits(0x28000, 10, 29), DEPTH_SLICE_TILE_MAX, 1),
    (word(0x28004), DB_DEPTH_VIEW, 1),
    (DB_DEPTH_BASE, DB_Z_WRITE_BASE, 1),
    (DB_DEPTH_BASE, DB_STENCIL_WRITE_BASE, 1),
    (bits(0x28010, 25, 25), TILE_SURFACE_ENABLE, 1),
    (word(0x28614), SPI_VS_OUT_ID_0, 10),
    (bits(0x28808, 1, 1), MULTIWRITE_ENABLE, 1),
    (bits(0x28808, 16, 19), ROP3, 1),
    (word(0x28854), SQ_PGM_EXPORTS_PS, 1),
    (FETCH_SHADER_START, SQ_PGM_START_FS, 1),
    (word(0x288A8), SQ_ESGS_RING_ITEMSIZE, 2),
    (word(0x288C8), SQ_GS_VERT_ITEMSIZE, 1),
    (bits(0x28A4C, 0, 0), MSAA_ENABLE, 1),
    (bits(0x28A4C, 2, 2), LINE_STIPPLE_ENABLE, 1),
    (bits(0x28A4C, 17, 17), PS_ITER_SAMPLE, 1),
    (bits(0x28A4C, 22, 22), VPORT_SCISSOR_ENABLE, 1),
    (bits(0x28AB0, 0, 0), STREAMOUT_EN, 1),
    (bits(0x28B20, 0, 3), VGT_STRMOUT_BUFFER_CONFIG, 1),
    (word(0x28C48), PA_SC_AA_MASK, 1),
    (bits(0x28D0C, 0, 1), FAST_DEPTH_CLEAR, 1),
    (bits(0x28D0C, 2, 2), DEPTH_COPY, 1),
    (bits(0x28D0C, 3, 3), STENCIL_COPY, 1),
    (bits(0x28D0C, 8, 10), COPY_SAMPLE, 1),
    (bits(0x28D0C, 11, 11), ZPASS_INCREMENT_DISABLE, 1),
    (word(0x28D44), DB_ALPHA_TO_MASK, 1),
    (word(0x28DF8), PA_SU_POLY_OFFSET_DB_FMT_CNTL, 6),
    (word(0x28E20), PA_CL_UCP0_X, 24),
];

const TARGET: [(Field, Field); 10] = [
    (FIRST_TARGET_BASE, CB_COLOR0_BASE),
    (bits(0x28060, 0, 9), PITCH_TILE_MAX),
    (bits(0x28060, 10, 29), SLICE_TILE_MAX),
    (word(0x28080), CB_COLOR0_VIEW),
    (bits(0x280A0, 0, 1), COLOR_ENDIAN),
    (bits(0x280A0, 2, 7), COLOR_FORMAT),
    (bits(0x280A0, 12, 14), NUMBER_TYPE),
    (bits(0x280A0, 16, 17), COMP_SWAP),
    (bits(0x280A0, 20, 20), BLEND_CLAMP),
    (bits(0x280A0, 22, 22), BLEND_BYPASS),
];

const TEXTURE: [(Field, Field); 11] = [
    (bits(0x38000, 0, 2), TEX_DIM),
    (bits(0x38000, 3, 6), TEX_ARRAY_MODE),
    (bits(0x38000, 8, 18), TEX_PITCH),
    (bits(0x38000, 19, 31), TEX_WIDTH),
    (bits(0x38004, 0, 12), TEX_HEIGHT),
    (bits(0x38004, 13, 25), TEX_DEPTH),
    (bits(0x38004, 26, 31), TEX_DATA_FORMAT),
    (word(0x38008), TEX_BASE_ADDRESS),
    (word(0x3800C), TEX_MIP_ADDRESS),
    (word(0x38010), SQ_TEX_RESOURCE_WORD4),
    (word(0x38014), SQ_TEX_RESOURCE_WORD5),
];

const BUFFER: [(Field, Field); 3] =
    [(word(0x38000), VTX_BASE_ADDRESS), (word(0x38004), VTX_LAST_BYTE), (word(0x38008), SQ_VTX_CONSTANT_WORD2)];

/// A level of detail has two bits of fraction fewer.
const SAMPLER: [(Field, Field); 10] = [
    (CLAMP_XYZ, CLAMP_XYZ),
    (XY_MAG_IS_LINEAR, XY_MAG_IS_LINEAR),
    (bits(0x3C000, 12, 12), XY_MIN_IS_LINEAR),
    (bits(0x3C000, 17, 18), MIP_FILTER),
    (bits(0x3C000, 22, 23), BORDER_COLOR_TYPE),
    (bits(0x3C000, 26, 28), DEPTH_COMPARE_FUNCTION),
    (bits(0x3C004, 0, 9), bits(0x3C004, 2, 11)),
    (bits(0x3C004, 10, 19), bits(0x3C004, 14, 23)),
    (bits(0x3C004, 20, 31), bits(0x3C008, 2, 13)),
    (SAMPLER_IS_VALID, SAMPLER_IS_VALID),
];

/// SQ_PGM_START, SQ_PGM_RESOURCES and the size of a scratch item; and the first resource.
const PROGRAMS: [(Stage, [u32; 3], u32); 4] = [
    (Stage::Pixel, [0x28840, 0x28850, 0x288BC], 0),
    (Stage::Vertex, [0x28858, 0x28868, 0x288B8], 160),
    (Stage::Export, [0x28880, 0x28890, 0x288B0], 160),
    (Stage::Geometry, [0x2886C, 0x2887C, 0x288B4], 336),
];

const DX9_CONSTS: Field = bits(0x8C00, 2, 2);
const CUBES_HAVE_SEAMS: Field = bits(0x9508, 0, 0);
const FIRST_BORDER: Field = word(0xA400);
const DB_DEPTH_BASE: Field = word(0x2800C);
const DEPTH_FORMAT: Field = bits(0x28010, 0, 2);
const FIRST_TARGET_BASE: Field = word(0x28040);
const CB_SHADER_CONTROL: Field = word(0x287A0);
const SPECIAL_OP: Field = bits(0x28808, 4, 6);
const TARGET_BLEND_ENABLE: Field = bits(0x28808, 8, 15);
const FETCH_SHADER_START: Field = word(0x28894);
pub(super) const SEMANTIC_CLEAR: Field = word(0x288E0);
const KIND: Field = bits(0x38018, 30, 31);
/// A stage has so many resources. The fetch shader's follow the vertex shader's, and it numbers them so.
pub(super) const RESOURCES: u32 = 160;

/// Whether a register holds an address.
pub(super) fn is_base(address: u64) -> bool {
    let is_among = |first: Field, count: u32| (0..count).any(|at| u64::from(first.after(at).address) == address);
    [SQ_ESGS_RING_BASE, SQ_GSVS_RING_BASE, DB_DEPTH_BASE, FETCH_SHADER_START].into_iter().any(|one| is_among(one, 1))
        || PROGRAMS.iter().any(|(_, [start, ..], _)| is_among(word(*start), 1))
        || (0..4).any(|buffer| is_among(VGT_STRMOUT_BUFFER_BASE_0.after(4 * buffer), 1))
        || is_among(FIRST_TARGET_BASE, 8)
        || is_among(word(0x28940), 48)
}

fn copy(from: &RegisterFile, to: &mut RegisterFile, fields: &[(Field, Field)], [source, destination]: [u32; 2]) {
    fields.iter().for_each(|(old, new)| to.replace(new.after(destination), from.get(old.after(source))));
}

impl Context<'_> {
    pub(super) fn moved_to_evergreen(&mut self) -> Result<RegisterFile> {
        let (from, mut to) = (&self.registers, RegisterFile::default());
        if from.is(DX9_CONSTS) {
            return Err(Stop::Unmodelled("the constant file".into()));
        }
        for (old, new, count) in SHARED.map(|(both, count)| (both, both, count)).into_iter().chain(MOVED) {
            (0..count).for_each(|at| copy(from, &mut to, &[(old, new)], [at, at]));
        }
        move_programs(from, &mut to);
        move_targets(from, &mut to)?;
        for number in 0..3 * STAGE_SAMPLERS {
            copy(from, &mut to, &SAMPLER, [number * SAMPLER_WORDS; 2]);
            to.replace(DISABLE_CUBE_WRAP.after(number * SAMPLER_WORDS), from.get(CUBES_HAVE_SEAMS));
            let border = FIRST_BORDER.after(number / STAGE_SAMPLERS * 128 + number % STAGE_SAMPLERS * 4);
            self.borders.insert(number, from_fn(|chan| from.get(border.after(chan as u32))));
        }
        Ok(to)
    }
}

fn move_programs(from: &RegisterFile, to: &mut RegisterFile) {
    let mut tables = vec![(2 * RESOURCES, FETCH_SHADER_RESOURCES, 16)];
    for (stage, old, first_resource) in PROGRAMS {
        let places = stage.places();
        let new = [places.start, places.start + 4, places.scratch_item_size];
        old.into_iter().zip(new).for_each(|(old, new)| to.set(new, from.word(old)));
        tables.push((first_resource, places.first_resource, RESOURCES));
    }
    for (old, new) in tables.into_iter().flat_map(|(old, new, count)| (old..old + count).zip(new..)) {
        let (places @ [old, new], identity) = ([7 * old, RESOURCE_WORDS * new], 0o3210);
        to.replace(RESOURCE_KIND.after(new), from.get(KIND.after(old)));
        if from.get(KIND.after(old)) == VALID_TEXTURE {
            copy(from, to, &TEXTURE, places);
            // With one pipe, a large tile is as high as a small one.
            to.replace(MACRO_TILE_ASPECT.after(new), 1);
        } else {
            copy(from, to, &BUFFER, places);
            to.replace(VTX_DST_SEL.after(new), identity);
        }
    }
    if gs_mode::MODE.get(from.get(VGT_GS_MODE)) == 3 {
        to.replace(VGT_SHADER_STAGES_EN, shader_stages_en::GS_EN.put(1));
        let only_stream = to.get(SQ_GS_VERT_ITEMSIZE).wrapping_mul(to.get(VGT_GS_MAX_VERT_OUT));
        (0..3).for_each(|stream| to.replace(SQ_GSVS_RING_OFFSET_1.after(stream), only_stream));
    }
}

fn move_targets(from: &RegisterFile, to: &mut RegisterFile) -> Result<()> {
    for number in 0..8 {
        if from.get(CB_SHADER_CONTROL) >> number & 1 == 1 || from.get(SPECIAL_OP) != 0 {
            copy(from, to, &TARGET, [number, number * TARGET_WORDS]);
        }
        to.replace(BLEND_ENABLE.after(number), from.get(TARGET_BLEND_ENABLE) >> number);
    }
    let mode = match from.get(SPECIAL_OP) {
        0 => NORMAL,
        7 => RESOLVE,
        _ => 0,
    };
    to.replace(CB_MODE, mode);
    let (depth, stencil) = match from.get(DEPTH_FORMAT) {
        format @ 0..=2 => (format, 0),
        3 => (2, 1),
        format @ (6 | 7) => (3, format - 6),
        format => return Err(unmodelled("depth format", format)),
    };
    to.replace(Z_FORMAT, depth);
    to.replace(STENCIL_FORMAT, stencil);
    Ok(())
}
