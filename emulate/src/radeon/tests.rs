//! Small streams around our own shaders, so that these tests need no Mesa.

use std::cell::Cell;
use std::collections::BTreeSet;

use shaderkiln::internal::decode::Program;
use shaderkiln::r600::registers::{ps_input_cntl, resources};
use shaderkiln::r600::{Attribute, Channels, Chip, FETCH_SHADER_WORDS, Generation, Number, Target, fetch_shader};
use shaderkiln::{Options, compile, ir};

use super::assembly::Topology;
use super::memory::words;
use super::packets::{DRAW_INDEX_AUTO, NUM_INSTANCES, first_register};
use super::programs::Stage;
use super::registers::*;
use super::tessellator::tessellate;
use super::{Memory, Radeon, Stop};
use crate::Format;

const VERTEX_SHADER: &str = "#version 450
    layout(location = 0) in vec4 position; layout(location = 1) in vec4 given; layout(location = 0) out vec4 colour;
    void main() { gl_Position = position; colour = given; }";
const PIXEL_SHADER: &str = "#version 450
    layout(location = 0) in vec4 colour; layout(location = 0) out vec4 result;
    void main() { result = colour; }";

const SIZE: usize = 8;
/// Where things are in the one buffer, which starts at address 0.
const CODE: [u32; 3] = [0x100, 0x400, 0x800];
const VERTICES: u32 = 0xC00;
const COLOURS: u32 = 0x1000;
const DEPTHS: u32 = 0x1400;
const TRIANGLES: u32 = 4;

/// A position, and the red of a colour.
type Corner = ([f32; 4], f32);

/// An 8 x 8 target that holds one float a pixel, and a stream that is ready to draw on it.
struct Rig {
    bytes: Vec<Cell<u8>>,
    packets: Vec<u32>,
}

impl Rig {
    fn new() -> Self {
        let mut rig = Self { bytes: vec![Cell::new(0); 0x2000], packets: Vec::new() };
        rig.load(VERTEX_SHADER, ir::Stage::Vertex, Stage::Vertex, CODE[0]);
        rig.load(PIXEL_SHADER, ir::Stage::Fragment, Stage::Pixel, CODE[1]);
        let buffer = 992 * RESOURCE_WORDS;
        let (half, corner) = ((SIZE as f32 / 2.0).to_bits(), (SIZE << 16 | SIZE) as u32);
        let state = [
            (VTX_BASE_ADDRESS.after(buffer), VERTICES),
            (VTX_LAST_BYTE.after(buffer), 0x3FF),
            (VTX_STRIDE.after(buffer), size_of::<[f32; 5]>() as u32),
            (VTX_DST_SEL.after(buffer), 0o3210),
            (RESOURCE_KIND.after(buffer), 3),
            (NUM_CLAUSE_TEMP_GPRS, 4),
            (PA_CL_VTE_CNTL, VPORT_ENA.put(0xF) | VTX_W0_FMT.put(1)),
            (PA_SC_VPORT_ZMIN_0.after(1), 1f32.to_bits()),
            (CB_COLOR_CONTROL, CB_MODE.put(1) | ROP3.put(0xC)),
            (CB_TARGET_MASK, 0xF),
            (CB_COLOR0_BASE, COLOURS >> 8),
            (CB_COLOR0_INFO, COLOR_FORMAT.put(14) | NUMBER_TYPE.put(7)),
        ];
        let viewport = (0..4).map(|word| (PA_CL_VPORT_XSCALE_0.after(word), half));
        let scissors = [PA_SC_SCREEN_SCISSOR_TL, PA_SC_WINDOW_SCISSOR_TL, PA_SC_GENERIC_SCISSOR_TL];
        for (field, value) in state.into_iter().chain(viewport).chain(scissors.map(|first| (first.after(1), corner))) {
            rig.set(field.address, field.put(value));
        }
        rig.packet(NUM_INSTANCES, &[1]);
        rig
    }

    fn load(&mut self, source: &str, language: ir::Stage, stage: Stage, address: u32) {
        let (mut options, mut memory) = (Options::default(), vec![0; 1 << 20]);
        options.glsl.stage = Some(language);
        let program = compile(source.as_bytes(), &mut memory, &options, &Target::new(Chip::Cypress)).unwrap();
        self.write(address, program.code);
        self.set(stage.places().start, address >> 8);
        program.registers.for_each(|register| self.set(register.address, register.value));
        if stage == Stage::Vertex {
            let layout = [(0, 0, Channels::Xyzw32), (1, 16, Channels::X32)]
                .map(|(location, offset, channels)| Attribute::new(location, 0, offset, channels, Number::Float));
            self.write(CODE[2], fetch_shader(&layout, &program.registers, &mut [0; FETCH_SHADER_WORDS]).unwrap());
            self.set(SQ_PGM_START_FS.address, CODE[2] >> 8);
        }
    }

    fn write(&self, address: u32, words: &[u32]) {
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        self.bytes[address as usize..].iter().zip(bytes).for_each(|(place, byte)| place.set(byte));
    }

    fn packet(&mut self, opcode: u32, body: &[u32]) {
        self.packets.push(3 << 30 | (body.len() as u32 - 1) << 16 | opcode << 8);
        self.packets.extend(body);
    }

    fn set(&mut self, address: u32, value: u32) {
        let setters = (0..0x100).filter_map(|opcode| Some((first_register(opcode, true)?, opcode)));
        let (first, opcode) = setters.filter(|&(first, _)| first <= address).max().unwrap();
        self.packet(opcode, &[(address - first) / 4, value]);
    }

    fn with(mut self, register: Field, value: u32) -> Self {
        self.set(register.address, value);
        self
    }

    /// Gives the rows of the target.
    fn draw(mut self, primitive: u32, corners: &[Corner]) -> Result<Vec<[f32; SIZE]>, Stop> {
        let floats = corners.iter().flat_map(|&([x, y, z, w], red)| [x, y, z, w, red]);
        self.write(VERTICES, &Vec::from_iter(floats.map(f32::to_bits)));
        self.set(VGT_PRIMITIVE_TYPE.address, primitive);
        self.packet(DRAW_INDEX_AUTO, &[corners.len() as u32, 2]);
        let mut memory = Memory::default();
        memory.map(0, &self.bytes);
        Radeon::new(Chip::Cypress)?.submit(&self.packets, &memory)?;
        let pixel = |at: usize| f32::from_bits(memory.read(u64::from(COLOURS) + 4 * at as u64).unwrap());
        Ok((0..SIZE).map(|y| std::array::from_fn(|x| pixel(y * SIZE + x))).collect())
    }
}

/// Two triangles that fill the target, with each corner's z, w and red given by its x.
fn square(corner: impl Fn(f32) -> [f32; 3]) -> [Corner; 6] {
    [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|[x, y]: [f32; 2]| {
        let [z, w, red] = corner(x);
        ([x * w, y * w, z * w, w], red)
    })
}

fn level(red: f32) -> [Corner; 6] {
    square(|_| [0.0, 1.0, red])
}

/// Blends by adding.
fn adding() -> Rig {
    Rig::new().with(CB_BLEND0_CONTROL, BLEND_ENABLE.put(1) | COLOR_BLEND.put(0x101))
}

#[test]
fn a_pixel_on_a_shared_edge_is_drawn_once() {
    assert_eq!(adding().draw(TRIANGLES, &level(1.0)).unwrap(), [[1.0; SIZE]; SIZE]);
}

#[test]
fn inputs_are_interpolated_with_perspective() {
    let rows =
        Rig::new().draw(TRIANGLES, &square(|x| if x < 0.0 { [0.0, 1.0, 0.0] } else { [0.0, 3.0, 1.0] })).unwrap();
    for (x, &red) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        let across = (x as f32 + 0.5) / SIZE as f32;
        assert!((red - across / 3.0 / (1.0 - across + across / 3.0)).abs() < 1e-6, "{rows:?}");
    }
}

#[test]
fn the_near_plane_and_a_user_plane_clip() {
    let rig = Rig::new().with(PA_CL_CLIP_CNTL, UCP_ENA.put(1));
    let rig = rig.with(PA_CL_UCP0_X, (-1f32).to_bits()).with(PA_CL_UCP0_X.after(3), 0.5f32.to_bits());
    let rows = rig.draw(TRIANGLES, &square(|x| [x - 0.25, 1.0, 1.0])).unwrap();
    assert_eq!(rows, [[0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0]; SIZE]);
}

#[test]
fn the_nearer_surface_wins() {
    let rig = Rig::new().with(DB_Z_INFO, Z_FORMAT.put(2)).with(DB_Z_WRITE_BASE, DEPTHS >> 8);
    let greater = Z_ENABLE.put(1) | Z_WRITE_ENABLE.put(1) | ZFUNC.put(4);
    let both = [square(|x| [0.5 + x / 4.0, 1.0, 1.0]), square(|x| [0.5 - x / 4.0, 1.0, 2.0])];
    let rows = rig.with(DB_DEPTH_CONTROL, greater).draw(TRIANGLES, both.as_flattened()).unwrap();
    assert_eq!(rows, [[2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 1.0]; SIZE]);
}

#[test]
fn a_line_and_a_point_cover_their_pixels() {
    let ends = [([-0.75, -0.875, 0.0, 1.0], 1.0), ([0.25, -0.875, 0.0, 1.0], 1.0)];
    let line = adding().with(PA_SU_LINE_CNTL, 8).draw(2, &ends).unwrap();
    assert_eq!(line[..2], [[0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0], [0.0; SIZE]]);
    let point = adding().with(PA_SU_POINT_SIZE, 16 << 16 | 16).draw(1, &[([0.0, 0.0, 0.0, 1.0], 1.0)]).unwrap();
    assert_eq!((point[3][3], point[4][4], point.as_flattened().iter().sum::<f32>()), (1.0, 1.0, 4.0));
}

#[test]
fn a_wrong_register_gives_wrong_pixels_or_a_stop() {
    let resources_of = |stage: Stage| Stage::places(stage).start + 4;
    let faults = [
        (SPI_PS_INPUT_CNTL_0.address, ps_input_cntl::SEMANTIC.put(99)),
        (SPI_VS_OUT_ID_0.address, 99),
        (SPI_PS_IN_CONTROL_0.address, 0),
        (SPI_BARYC_CNTL.address, 0),
        (SQ_PGM_EXPORTS_PS.address, 0),
        (CB_SHADER_MASK.address, 0xE),
        (resources_of(Stage::Vertex), resources::NUM_GPRS.put(2) | resources::STACK_SIZE.put(1)),
        (resources_of(Stage::Vertex), resources::NUM_GPRS.put(3)),
    ];
    let ramp = square(|x| [0.0, 1.0, x]);
    let right = Rig::new().draw(TRIANGLES, &ramp).unwrap();
    for (address, value) in faults {
        let mut rig = Rig::new();
        rig.set(address, value);
        assert_ne!(rig.draw(TRIANGLES, &ramp).as_ref(), Ok(&right), "{address:#x}");
    }
}

#[test]
fn a_wrong_instruction_gives_wrong_pixels() {
    let (rig, ramp) = (Rig::new(), square(|x| [0.0, 1.0, x]));
    let code = words(&rig.bytes[CODE[1] as usize..]);
    let export = Program::new(&code, Generation::Evergreen).instructions().last().unwrap().unwrap();
    // Red now takes another channel.
    rig.write(CODE[1] + 4 * export.word() as u32, &[export.words[0], export.words[1] ^ 1]);
    assert_ne!(rig.draw(TRIANGLES, &ramp).unwrap(), Rig::new().draw(TRIANGLES, &ramp).unwrap());
}

#[test]
fn it_stops_at_what_it_cannot_do() {
    let stop = |rig: Rig, primitive| rig.draw(primitive, &level(1.0)).unwrap_err().to_string();
    let mut unknown = Rig::new();
    unknown.packet(0x32, &[0; 3]);
    assert_eq!(stop(unknown, TRIANGLES), "packet 0x32 of 3 words is not modelled");
    assert_eq!(stop(Rig::new(), 22), "primitive type 0x16 is not modelled");
    assert_eq!(stop(Rig::new().with(CB_COLOR0_BASE, 0x20), TRIANGLES), "address 0x2000 is in no buffer of the stream");
    let too_wide = Rig::new().with(CB_COLOR0_PITCH, 0x100);
    assert_eq!(stop(too_wide, TRIANGLES), "a surface runs past the end of its buffer");
    assert_eq!(Radeon::new(Chip::Rv670).unwrap_err().to_string(), "the command stream of rv670 is not modelled");
}

#[test]
fn the_provoking_vertex_is_that_of_opengl() {
    let cases: [(_, &[usize], &[usize]); 5] = [
        (Topology::TriangleStrip, &[0, 1, 2, 3], &[2, 3, 4, 5]),
        (Topology::TriangleFan, &[1, 2, 3, 4], &[2, 3, 4, 5]),
        (Topology::QuadStrip, &[0, 0, 2, 2], &[3, 3, 5, 5]),
        (Topology::Polygon, &[0; 4], &[0; 4]),
        (Topology::LineLoop, &[0, 1, 2, 3, 4, 5], &[1, 2, 3, 4, 5, 0]),
    ];
    for (topology, first, last) in cases {
        assert_eq!(Vec::from_iter(topology.assemble(6, false, false).iter().map(|each| each.vertices[0])), first);
        let lasts = topology.assemble(6, true, false).into_iter().map(|each| *each.vertices.last().unwrap());
        assert_eq!(Vec::from_iter(lasts), last);
    }
}

#[test]
fn the_triangles_of_a_patch_tile_its_domain() {
    let patches: [(&[f32], f32); 4] =
        [(&[1.0; 4], 0.5), (&[2.5, 1.0, 7.0, 4.2], 0.5), (&[3.0, 1.0, 2.0, 5.5, 1.0, 3.3], 1.0), (&[6.0; 6], 1.0)];
    for ((factors, area), partitioning) in patches.into_iter().flat_map(|patch| [0, 2, 3].map(|each| (patch, each))) {
        let factors = Vec::from_iter(factors.iter().map(|factor| Ok(factor.to_bits())));
        let points = tessellate(partitioning << 2 | 2 << 5, &factors);
        let areas = points.as_chunks().0.iter().map(|corners: &[[u32; 2]; 3]| {
            let [a, b, c] = corners.map(|point| point.map(f32::from_bits));
            ((b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])) / 2.0
        });
        assert!(areas.clone().all(|area| area >= 0.0) && (areas.sum::<f32>() - area).abs() < 1e-4, "{factors:?}");
    }
    assert_eq!(BTreeSet::from_iter(tessellate(0, &[Ok(3f32.to_bits()); 6])).len(), 16);
    assert!(tessellate(2 << 5, &[0.0, 2.0, 2.0, 2.0].map(|factor: f32| Ok(factor.to_bits()))).is_empty());
}

#[test]
fn a_format_gives_back_what_it_has_stored() {
    // 5_6_5 normalised, 2_10_10_10 as signed integers, and 10_11_11 floats.
    let cases = [
        (Format::new(8, 0, false), [1.0, 0.0, 1.0, 1.0].map(f32::to_bits), 0xF81F),
        (Format::new(25, 1, true), [-1, 2, -512, 1].map(i32::cast_unsigned), 0x6000_0BFF),
        (Format::new(22, 0, false), [1.0, 2.0, 0.5, 1.0].map(f32::to_bits), 0x7020_03C0),
    ];
    for (format, texel, element) in cases {
        assert_eq!((format.unwrap().encode(texel), format.unwrap().decode(element)), (element, texel));
    }
}
