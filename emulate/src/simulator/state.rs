//! What a driver binds, and what the fixed hardware feeds a shader.

use std::collections::BTreeMap;

use crate::format::Format;
use crate::texture::{Sampler, Texture};

/// What a fetch's resource number names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Words with no format of their own, so a fetch must give one, except for GX2's uniform blocks. Reads past
    /// the end give zero, but before Cayman only in a fetch that starts there.
    Buffer {
        /// Its place in [`Machine::buffers`].
        buffer: usize,
        /// Bytes from one index to the next: 16 for a uniform block, 4 for a storage buffer.
        stride: u32,
    },
    /// A buffer as a driver describes it to the chip.
    Typed {
        /// Its place in [`Machine::buffers`].
        buffer: usize,
        /// Where it ends.
        bytes: usize,
        /// Bytes from one index to the next.
        stride: u32,
        /// For a fetch that has none of its own.
        format: Option<Format>,
        /// A swizzle before the fetch's own.
        selects: [u8; 4],
        /// What a query of its size gives.
        elements: u32,
    },
    /// An entry of [`Machine::textures`]. A texel buffer is read by a buffer fetch with USE_CONST_FIELDS.
    Texture(usize),
    /// The values that this RAT's atomics and loads return.
    Returns(u32),
    /// The same, with a format for a fetch that has none of its own.
    TypedReturns(u32, Format),
    /// The ring that the stage before has written.
    Ring,
}

/// What a RAT number names. Accesses outside it are dropped, and return zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rat {
    /// An entry of [`Machine::buffers`], indexed in dwords.
    Buffer(usize),
    /// An entry of [`Machine::textures`].
    Image(usize),
}

/// The memory and bindings that a shader runs with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The words of each buffer. Stores change them.
    pub buffers: Vec<Vec<u32>>,
    /// Textures and storage images.
    pub textures: Vec<Texture>,
    /// For each constant bank, its place in `buffers`.
    pub banks: [Option<usize>; 16],
    /// The words of the constant file of R600 and R700.
    pub constant_file: Vec<u32>,
    /// Resources, by number.
    pub resources: BTreeMap<u32, Resource>,
    /// What a fetch shader adds to its resource numbers: from Evergreen on it has a table of its own.
    pub fetch_shader_resources: u32,
    /// Samplers, by number.
    pub samplers: BTreeMap<u32, Sampler>,
    /// Random-access targets, by number.
    pub rats: BTreeMap<u32, Rat>,
    /// For a RAT that shares the return buffer of another, that one's number.
    pub shared_returns: BTreeMap<u32, u32>,
    /// The atomic counters that the driver has loaded, by number.
    pub counters: BTreeMap<u32, u32>,
    /// SQ_VTX_BASE_VTX_LOC, which per-vertex fetches add to their index.
    pub base_vertex: u32,
    /// SQ_VTX_START_INST_LOC, which per-instance fetches add.
    pub start_instance: u32,
    /// The most control-flow instructions and groups that one run may execute.
    pub step_limit: u64,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            buffers: Vec::new(),
            textures: Vec::new(),
            banks: [None; 16],
            constant_file: Vec::new(),
            resources: BTreeMap::new(),
            fetch_shader_resources: 0,
            samplers: BTreeMap::new(),
            rats: BTreeMap::new(),
            shared_returns: BTreeMap::new(),
            counters: BTreeMap::new(),
            base_vertex: 0,
            start_instance: 0,
            step_limit: 1 << 25,
        }
    }
}

impl Machine {
    /// Binds a uniform block as a constant bank, if it has one, and as a fetch resource.
    pub fn bind_uniforms(&mut self, bank: Option<usize>, resource: u32, words: Vec<u32>) {
        let buffer = self.buffers.len();
        self.buffers.push(words);
        if let Some(bank) = bank.and_then(|bank| self.banks.get_mut(bank)) {
            *bank = Some(buffer);
        }
        self.resources.insert(resource, Resource::Buffer { buffer, stride: size_of::<[u32; 4]>() as u32 });
    }

    /// Binds a texture, and returns its place in `textures`.
    pub fn bind_texture(&mut self, resource: u32, texture: Texture) -> usize {
        self.resources.insert(resource, Resource::Texture(self.textures.len()));
        self.textures.push(texture);
        self.textures.len() - 1
    }
}

/// One vertex.
#[derive(Clone, Debug, Default)]
pub struct Vertex {
    /// R0.x.
    pub index: u32,
    /// R0.w.
    pub instance: u32,
    /// By location, for a program with no fetch shader.
    pub attributes: BTreeMap<u8, [u32; 4]>,
}

/// One pixel of a quad.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pixel {
    /// Whether it only runs to help its neighbours.
    pub helper: bool,
    /// The position as the chip gives it: w is the reciprocal of `FragCoord.w`.
    pub position: [f32; 4],
    /// The weights of the second and third vertices: with perspective at the sample, the centre and the centroid,
    /// then the same three without.
    pub barycentrics: [[f32; 2]; 6],
    /// The sample that is shaded.
    pub sample: u32,
    /// The samples of the whole pixel that are covered, whichever is shaded.
    pub sample_mask: u32,
}

/// Four pixels of one triangle.
#[derive(Clone, Debug, Default)]
pub struct Quad {
    /// By semantic id, each vertex's value. The first vertex supplies flat inputs.
    pub parameters: BTreeMap<u8, [[u32; 4]; 3]>,
    /// Whether the triangle faces away.
    pub back_facing: bool,
    /// Top left, top right, bottom left, bottom right.
    pub pixels: [Pixel; 4],
}

impl Quad {
    /// The entry of `parameters` that has the coordinate of a point. No vertex shader exports this id.
    pub const POINT_COORDINATE: u8 = shaderkiln::r600::registers::NO_SEMANTIC;
}
