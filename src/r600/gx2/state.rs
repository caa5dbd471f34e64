//! The words of the structures that hold registers.

use core::array::from_fn;

use crate::error::{Error, Result};
use crate::r600::registers::{
    ExportRegisters, GeometryRegisters, MAX_VARYINGS, NO_SEMANTIC, PixelRegisters, StageRegisters, StreamOut,
    VertexRegisters, ps_input_cntl,
};
use crate::r600::{Chip, Registers};

pub(super) const VERTEX_WORDS: usize = 52;
pub(super) const GEOMETRY_WORDS: usize = 19;
pub(super) const PIXEL_WORDS: usize = 41;
/// After a vertex or geometry shader's tables: its ring's item size, whether it has stream-out, and four strides in bytes.
pub(super) const STREAM_WORDS: usize = 6;
const OUT_ID_WORDS: usize = 10;

/// The values of `GX2ShaderMode`.
pub(super) const REGISTER_MODE: u32 = 0;
const BLOCK_MODE: u32 = 1;
pub(super) const GEOMETRY_MODE: u32 = 2;

/// The shares of the stack that `GX2SetShaderMode` gives the stages; and in geometry mode.
const VERTEX_STACK: u32 = 64;
const PIXEL_STACK: u32 = 192;
const EXPORT_STACK: u32 = 32;
const GEOMETRY_STACK: u32 = 48;
const PIXEL_STACK_AFTER_GEOMETRY: u32 = 176;
/// After a geometry shader Cemu takes the bits of a semantic id below this one for the number of its parameter.
const NUMBERED_SEMANTIC: u8 = 0x80;
/// VGT_VERTEX_REUSE_BLOCK_CNTL and VGT_HOS_REUSE_DEPTH. Fewer vertices stay in the parameter cache when each is large.
const REUSE_DEPTHS: [u32; 2] = [14, 16];
const SHALLOW_REUSE_DEPTHS: [u32; 2] = [2, 4];
const MOST_PARAMETERS_WITH_DEEP_REUSE: usize = 21;

const MOST_EMITTED: u32 = 1024;
const MOST_INPUT_VERTICES: u8 = 6;

/// The word at which each register or run of them starts.
mod vertex {
    pub const RESOURCES: usize = 0;
    pub const OUT_CONFIG: usize = 2;
    pub const OUT_IDS: usize = 4;
    pub const OUT_CNTL: usize = 14;
    pub const SEMANTIC_COUNT: usize = 16;
    pub const SEMANTICS: usize = 17;
    pub const STRMOUT_BUFFER_EN: usize = 49;
}

mod pixel {
    pub const INPUT_CNTL: usize = 5;
}

fn require_stack(registers: &Registers, most: u32) -> Result<()> {
    if registers.stack_size() > most { Err(Error::limit(most, "stack entries under GX2")) } else { Ok(()) }
}

/// Refuses what the console cannot run. The back end has kept to the register budget.
pub(super) fn require_runnable(registers: &Registers) -> Result<()> {
    let most = match registers.stage {
        StageRegisters::Vertex(vertex) if cfg!(feature = "stages") && vertex.exports_primitive_id => {
            return Err(Error::unsupported("under GX2, the primitive's id without a geometry shader"));
        }
        StageRegisters::Vertex(_) => VERTEX_STACK,
        _ if mode(registers) != GEOMETRY_MODE => PIXEL_STACK,
        _ if registers.constant_file => {
            return Err(Error::unsupported("under GX2, a shader with uniform registers before a geometry shader"));
        }
        StageRegisters::Export(_) => EXPORT_STACK,
        _ => GEOMETRY_STACK,
    };
    require_stack(registers, most)
}

/// Gives each parameter of a `copy` shader its own number as its semantic id, there and in the `pixel` shader.
pub(super) fn follow_geometry_shader(copy: &mut Registers, pixel: &mut Registers) -> Result<()> {
    require_stack(pixel, PIXEL_STACK_AFTER_GEOMETRY)?;
    let (StageRegisters::Vertex(copy), StageRegisters::Pixel(pixel)) = (&mut copy.stage, &mut pixel.stage) else {
        return Ok(());
    };
    let (old, parameters, inputs) = (copy.out_ids, copy.parameters(), pixel.inputs().len());
    // The export of a shader that has no parameter has the id 0.
    let renumbered = |id: u8| {
        let parameter = old.iter().take(parameters).position(|&own| own == id && id != 0 && id != NO_SEMANTIC);
        parameter.map_or(id, |parameter| NUMBERED_SEMANTIC | parameter as u8)
    };
    copy.out_ids = old.map(renumbered);
    for control in pixel.input_cntl.iter_mut().take(inputs) {
        let id = renumbered(ps_input_cntl::SEMANTIC.get(*control) as u8);
        *control = ps_input_cntl::SEMANTIC.replace(*control, id.into());
    }
    Ok(())
}

/// The `GX2ShaderMode` of a shader's structure.
pub(super) fn mode(registers: &Registers) -> u32 {
    match registers.stage {
        StageRegisters::Export(_) | StageRegisters::Geometry(_) if cfg!(feature = "stages") => GEOMETRY_MODE,
        _ if registers.constant_file => REGISTER_MODE,
        _ => BLOCK_MODE,
    }
}

/// The registers of the VS stage; for an ES, those of one that exports nothing.
fn as_vertex(registers: &Registers) -> VertexRegisters {
    match registers.stage {
        StageRegisters::Vertex(vertex) => vertex,
        StageRegisters::Export(ExportRegisters { semantics, .. }) if cfg!(feature = "stages") => {
            VertexRegisters { semantics, ..Default::default() }
        }
        _ => VertexRegisters::default(),
    }
}

/// SPI_VS_OUT_CONFIG, and SPI_VS_OUT_ID with its count.
fn encode_parameters(vertex: &VertexRegisters, put: &mut dyn FnMut(&[u32])) {
    let ids = vertex.out_ids.as_chunks().0;
    put(&[vertex.out_config, vertex.parameters().div_ceil(4) as u32]);
    put(&from_fn::<_, OUT_ID_WORDS, _>(|word| u32::from_le_bytes(*ids.get(word).unwrap_or(&[NO_SEMANTIC; 4]))));
}

pub(super) fn stream_words(registers: &Registers, copy: Option<&Registers>) -> [u32; STREAM_WORDS] {
    let ring_item_size = match registers.stage {
        _ if cfg!(not(feature = "stages")) => return [0; STREAM_WORDS],
        StageRegisters::Export(export) => export.ring_item_size,
        StageRegisters::Geometry(geometry) => geometry.ring_item_size,
        _ => 0,
    };
    let StreamOut { strides, buffers } = as_vertex(copy.unwrap_or(registers)).stream_out;
    let [a, b, c, d] = strides.map(|dwords| 4 * u32::from(dwords));
    [ring_item_size, (buffers != 0).into(), a, b, c, d]
}

/// The words that a structure starts with. A geometry shader's have those of its `copy` shader among them.
pub(super) fn encode(registers: &Registers, copy: Option<&Registers>, put: &mut dyn FnMut(&[u32])) {
    match &registers.stage {
        StageRegisters::Vertex(_) | StageRegisters::Export(_) => {
            let (vertex, primitive_id) = (as_vertex(registers), 0);
            let semantics = vertex.semantics.iter().rposition(|&id| id != NO_SEMANTIC).map_or(0, |last| last + 1);
            put(&[registers.resources, primitive_id]);
            encode_parameters(&vertex, put);
            put(&[vertex.out_cntl, vertex.semantic_clear(), semantics as u32]);
            put(&vertex.semantics.map(u32::from));
            put(&[vertex.stream_out.buffers.into()]);
            put(if vertex.parameters() > MOST_PARAMETERS_WITH_DEEP_REUSE {
                &SHALLOW_REUSE_DEPTHS
            } else {
                &REUSE_DEPTHS
            });
        }
        StageRegisters::Geometry(geometry) if let Some(copy) = copy.filter(|_| cfg!(feature = "stages")) => {
            let vertex = as_vertex(copy);
            put(&[registers.resources, geometry.out_prim_type, geometry.gs_mode(), vertex.out_cntl, copy.resources]);
            put(&[geometry.vertex_item_sizes[0]]);
            encode_parameters(&vertex, put);
            put(&[vertex.stream_out.buffers.into()]);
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

fn on_latte(resources: u32, stage: StageRegisters) -> Registers {
    Registers { resources, ..Registers::new(Chip::Latte, stage) }
}

fn decode_ids(words: &[u32]) -> [u8; MAX_VARYINGS] {
    from_fn(|index| words.get(index / 4).map_or(NO_SEMANTIC, |word| word.to_le_bytes()[index % 4]))
}

fn decode_stream_out(buffers: u32, [_, is_on, strides @ ..]: [u32; STREAM_WORDS]) -> StreamOut {
    let captured = StreamOut { strides: strides.map(|bytes| (bytes / 4) as u16), buffers: buffers as u16 };
    if is_on != 0 { captured } else { StreamOut::default() }
}

pub(super) fn decode_vertex(words: [u32; VERTEX_WORDS], mode: u32, stream: [u32; STREAM_WORDS]) -> Registers {
    let semantics = from_fn::<_, MAX_VARYINGS, _>(|index| {
        let is_set = index < words[vertex::SEMANTIC_COUNT] as usize;
        if is_set { words[vertex::SEMANTICS + index] as u8 } else { NO_SEMANTIC }
    });
    let stage = if mode == GEOMETRY_MODE {
        StageRegisters::Export(ExportRegisters { ring_item_size: stream[0], semantics, tessellator: None })
    } else {
        StageRegisters::Vertex(VertexRegisters {
            out_config: words[vertex::OUT_CONFIG],
            out_ids: decode_ids(&words[vertex::OUT_IDS..]),
            out_cntl: words[vertex::OUT_CNTL],
            semantics,
            stream_out: decode_stream_out(words[vertex::STRMOUT_BUFFER_EN], stream),
            ..VertexRegisters::default()
        })
    };
    on_latte(words[vertex::RESOURCES], stage)
}

/// Those of the geometry shader and of its copy shader. The structure does not say what primitive it takes, so it gets
/// the largest, nor how many vertices it emits, so it gets as many as its ring holds.
pub(super) fn decode_geometry(words: [u32; GEOMETRY_WORDS], stream: [u32; STREAM_WORDS]) -> [Registers; 2] {
    let [resources, out_prim_type, _, out_cntl, copy_resources, vertex_dwords, out_config, _, ids @ .., buffers] =
        words;
    let geometry = GeometryRegisters {
        out_prim_type,
        max_vert_out: stream[0].checked_div(vertex_dwords).unwrap_or(1).min(MOST_EMITTED),
        vertex_item_sizes: [vertex_dwords, 0, 0, 0],
        ring_item_size: stream[0],
        input_vertices: MOST_INPUT_VERTICES,
        ..GeometryRegisters::default()
    };
    let (out_ids, stream_out) = (decode_ids(&ids), decode_stream_out(buffers, stream));
    let copy = VertexRegisters { out_config, out_ids, out_cntl, stream_out, ..VertexRegisters::default() };
    [on_latte(resources, StageRegisters::Geometry(geometry)), on_latte(copy_resources, StageRegisters::Vertex(copy))]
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
    on_latte(resources, StageRegisters::Pixel(stage))
}
