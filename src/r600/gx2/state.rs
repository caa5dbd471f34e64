//! The register words that the two structures start with.

use core::array::from_fn;

use crate::error::{Error, Result};
use crate::r600::registers::{MAX_VARYINGS, NO_SEMANTIC, PixelRegisters, StageRegisters, VertexRegisters};
use crate::r600::{Chip, Registers};

pub(super) const VERTEX_WORDS: usize = 52;
pub(super) const PIXEL_WORDS: usize = 41;
const OUT_ID_WORDS: usize = 10;
/// The shares of the stack that `GX2SetShaderMode` gives the stages.
const VERTEX_STACK: u32 = 64;
const PIXEL_STACK: u32 = 192;
/// VGT_VERTEX_REUSE_BLOCK_CNTL and VGT_HOS_REUSE_DEPTH. Fewer vertices stay in the parameter cache when each is large.
const REUSE_DEPTHS: [u32; 2] = [14, 16];
const SHALLOW_REUSE_DEPTHS: [u32; 2] = [2, 4];
const MOST_PARAMETERS_WITH_DEEP_REUSE: usize = 21;

/// The word at which each register or run of them starts.
mod vertex {
    pub const RESOURCES: usize = 0;
    pub const OUT_CONFIG: usize = 2;
    pub const OUT_IDS: usize = 4;
    pub const OUT_CNTL: usize = 14;
    pub const SEMANTIC_COUNT: usize = 16;
    pub const SEMANTICS: usize = 17;
}

mod pixel {
    pub const INPUT_CNTL: usize = 5;
}

/// Refuses what the console cannot run. The back end has kept to the register budget.
pub(super) fn require_runnable(registers: &Registers) -> Result<()> {
    let most = if matches!(registers.stage, StageRegisters::Vertex(_)) { VERTEX_STACK } else { PIXEL_STACK };
    if registers.stack_size() > most { Err(Error::limit(most, "stack entries under GX2")) } else { Ok(()) }
}

pub(super) fn encode(registers: &Registers, put: &mut dyn FnMut(&[u32])) {
    match &registers.stage {
        StageRegisters::Vertex(vertex) => {
            let (parameters, ids) = (vertex.parameters(), vertex.out_ids.as_chunks().0);
            let (primitive_id, stream_out) = (0, 0);
            let semantics = vertex.semantics.iter().rposition(|&id| id != NO_SEMANTIC).map_or(0, |last| last + 1);
            put(&[registers.resources, primitive_id, vertex.out_config, parameters.div_ceil(4) as u32]);
            put(&from_fn::<_, OUT_ID_WORDS, _>(|word| u32::from_le_bytes(*ids.get(word).unwrap_or(&[NO_SEMANTIC; 4]))));
            put(&[vertex.out_cntl, vertex.semantic_clear(), semantics as u32]);
            put(&vertex.semantics.map(u32::from));
            put(&[stream_out]);
            put(if parameters > MOST_PARAMETERS_WITH_DEEP_REUSE { &SHALLOW_REUSE_DEPTHS } else { &REUSE_DEPTHS });
        }
        StageRegisters::Pixel(pixel) => {
            put(&[registers.resources, pixel.exports, pixel.in_control_0, pixel.in_control_1]);
            put(&[pixel.inputs().len() as u32]);
            put(&pixel.input_cntl);
            put(&[pixel.cb_shader_mask, pixel.cb_shader_control(), pixel.db_shader_control, pixel.input_z]);
        }
        _ => {}
    }
}

pub(super) fn decode_vertex(words: [u32; VERTEX_WORDS]) -> Registers {
    let stage = VertexRegisters {
        out_config: words[vertex::OUT_CONFIG],
        out_ids: from_fn(|index| words[vertex::OUT_IDS + index / 4].to_le_bytes()[index % 4]),
        out_cntl: words[vertex::OUT_CNTL],
        semantics: from_fn::<_, MAX_VARYINGS, _>(|index| {
            let is_set = index < words[vertex::SEMANTIC_COUNT] as usize;
            if is_set { words[vertex::SEMANTICS + index] as u8 } else { NO_SEMANTIC }
        }),
        ..VertexRegisters::default()
    };
    Registers { resources: words[vertex::RESOURCES], ..Registers::new(Chip::Latte, StageRegisters::Vertex(stage)) }
}

pub(super) fn decode_pixel(words: [u32; PIXEL_WORDS]) -> Registers {
    let [resources, exports, in_control_0, in_control_1, .., cb_shader_mask, _, db_shader_control, input_z] = words;
    let input_cntl = from_fn(|index| words[pixel::INPUT_CNTL + index]);
    let stage = PixelRegisters {
        exports,
        in_control_0,
        in_control_1,
        input_cntl,
        input_z,
        cb_shader_mask,
        db_shader_control,
        ..PixelRegisters::default()
    };
    Registers { resources, ..Registers::new(Chip::Latte, StageRegisters::Pixel(stage)) }
}
