//! Geometry shaders and stream-out.

use anyhow::{Result, anyhow};
use gfx2::{PixelShader as Ps, ShaderMode, VertexShader as Vs};
use kiln_emulate::{Arithmetic, Case, Interpreter, Linked, Outcome, simulate_pipeline, with_stages};
use kiln_test_support::exceptions::{Exception, Misses};
use kiln_test_support::pipelines;
use shaderkiln::r600::check::{emulator_gaps, first_complaint};
use shaderkiln::r600::gx2::{self, Form};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, NextStage, Program, Target, Uniforms};
use shaderkiln::{Buffer, PairError, compile_gx2_stages, compile_pipeline};

use crate::console::words;
use crate::{MEMORY_BYTES, container, strict, target};

const BILLBOARD: [&[u8]; 3] = [
    include_bytes!("../../examples/shaders/billboard.vert.spv"),
    include_bytes!("../../examples/shaders/billboard.geom.spv"),
    include_bytes!("../../examples/shaders/billboard.frag.spv"),
];
const SPARKS: &[u8] = include_bytes!("../../examples/shaders/sparks.vert.spv");

/// Where a block's header has the low byte of its type.
const BLOCK_TYPE: usize = 19;

/// The places of a `GX2GeometryShader`'s registers.
const RESOURCES_GS: usize = 0;
const OUT_PRIM_TYPE: usize = 1;
const GS_MODE: usize = 2;
const OUT_CNTL: usize = 3;
const RESOURCES_VS: usize = 4;
const VERT_ITEMSIZE: usize = 5;
const OUT_CONFIG: usize = 6;
const OUT_ID_0: usize = 8;
const STRMOUT_BUFFER_EN: usize = 18;

fn write(inputs: &[&[u8]], target: &Target, file: &mut [u8]) -> Result<usize, PairError> {
    let (options, mut memory) = (strict(), vec![0; MEMORY_BYTES]);
    let written = compile_gx2_stages(inputs, &mut memory, &vec![&options; inputs.len()], target, Form::File, file)?;
    Ok(written.bytes)
}

fn gsh(inputs: &[&[u8]], target: &Target) -> Result<Vec<u8>, PairError> {
    let mut file = vec![0; 1 << 20];
    write(inputs, target, &mut file).map(|bytes| file[..bytes].to_vec())
}

fn read(inputs: &[&[u8]], target: &Target, kinds: &[u32]) -> gfx2::Shader {
    let mut file = gsh(inputs, target).unwrap();
    container::check_blocks(&file, kinds);
    // By a slip, gfx2 0.7.3 wants a geometry shader's code in a pixel shader's type of block.
    let is_geometry_code = |header: &[u8]| header.starts_with(b"BLK{") && header[BLOCK_TYPE] == 9;
    if let Some(start) = file.windows(BLOCK_TYPE + 1).position(is_geometry_code) {
        file[start + BLOCK_TYPE] = 7;
    }
    gfx2::Shader::from_gsh(&file).unwrap()
}

fn has_gaps(code: &[u8]) -> bool {
    let mut has = false;
    emulator_gaps(&words(code), |_, _| has = true);
    has
}

/// The code, the ring sizes, the exports and the semantic ids are the file's.
#[test]
fn a_pipeline_runs_from_its_file() -> Result<()> {
    let (target, options, mut memory) = (target(Uniforms::Blocks), strict(), vec![0; MEMORY_BYTES]);
    let file = read(&BILLBOARD, &target, &[3, 5, 8, 9, 10, 6, 7]);
    let (es, gs, ps) = (&file.vertex[0], &file.geometry[0], &file.pixel[0]);
    assert_eq!([es.mode, gs.mode], [ShaderMode::GeometryShader; 2]);
    assert_eq!((gs.uniform_blocks[0].name.as_str(), gs.uniform_blocks[0].location), ("Size", 1));
    assert_eq!((gs.has_stream_out, gs.regs[STRMOUT_BUFFER_EN], gs.regs[OUT_PRIM_TYPE]), (false, 0, 2));
    let code = [&es.program, &gs.program, &gs.copy_program];
    assert_eq!(code.map(|code| has_gaps(code)), [false; 3]);

    let pipeline = compile_pipeline(&BILLBOARD, &mut memory, &[&options; 3], &target)?;
    assert_eq!(gs.regs[GS_MODE], pipeline.registers(Default::default())?.gs_mode);
    let [mut vertex, mut geometry, mut fragment]: [Program; 3] =
        [pipeline.vertex, pipeline.geometry.unwrap(), pipeline.fragment.unwrap()];
    let (mut copy, code) = (geometry.copy_shader.unwrap(), code.map(|code| words(code)));
    [vertex.code, geometry.code, copy.code] = [&code[0], &code[1], &code[2]];
    vertex.registers.resources = es.regs[Vs::SQ_PGM_RESOURCES_VS];
    (geometry.registers.resources, copy.registers.resources) = (gs.regs[RESOURCES_GS], gs.regs[RESOURCES_VS]);
    let (StageRegisters::Export(first), StageRegisters::Geometry(second), StageRegisters::Vertex(last)) =
        (&mut vertex.registers.stage, &mut geometry.registers.stage, &mut copy.registers.stage)
    else {
        panic!("the stages are not ES, GS and VS");
    };
    (first.ring_item_size, second.ring_item_size) = (es.ring_item_size, gs.ring_item_size);
    second.vertex_item_sizes[0] = gs.regs[VERT_ITEMSIZE];
    (last.out_config, last.out_cntl) = (gs.regs[OUT_CONFIG], gs.regs[OUT_CNTL]);
    let ids = gs.regs[OUT_ID_0].to_le_bytes();
    // Cemu takes an id for the number of its parameter.
    assert_eq!(ids, [0x80, 0x81, 0xFF, 0xFF]);
    last.out_ids[..4].copy_from_slice(&ids);
    let (mut outputs, mut inputs) = (geometry.outputs.to_vec(), fragment.inputs.to_vec());
    outputs.iter_mut().for_each(|output| output.semantic = ids[usize::from(output.slot)]);
    inputs.iter_mut().for_each(|it| it.semantic = ps.regs[Ps::SPI_PS_INPUT_CNTL_0 + usize::from(it.slot)] as u8);
    (geometry.copy_shader, geometry.outputs, fragment.inputs) = (Some(copy), &outputs, &inputs);

    let (case, wanted) = with_stages(&BILLBOARD, &options, |stages| {
        let case = Case::random_primitives(stages, 1, 3, None);
        let arithmetic = Arithmetic::Chip(Chip::Latte.generation());
        let linked = Linked::new(stages.iter().map(|ir| Interpreter::new(ir).with_arithmetic(arithmetic)).collect())?;
        linked.run(&case).map(|wanted| (case, wanted))
    })?;
    let mut got = simulate_pipeline(&[&vertex, &geometry, &fragment], &case)?;
    assert!(got.iter().all(|outcome| outcome.emitted() == 4 && outcome.outputs.len() == 4 * 3));
    // The cut that ends the shader is left out for Cemu.
    got.iter_mut().zip(&wanted).for_each(|(got, wanted)| got.events.clone_from(&wanted.events));
    Outcome::all_admit(&wanted, &got, 1e-5).map_err(|miss| anyhow!(miss))
}

#[test]
fn each_stage_has_a_file_alone() {
    let mut target = target(Uniforms::Blocks);
    assert_eq!(read(&BILLBOARD[..1], &target, &[3, 5]).vertex[0].mode, ShaderMode::UniformBlock);
    assert_eq!(read(&BILLBOARD[1..2], &target, &[8, 9, 10]).geometry.len(), 1);
    assert_eq!(read(&BILLBOARD[2..], &target, &[6, 7]).pixel.len(), 1);
    target.key.next_stage = NextStage::Geometry;
    let es = read(&BILLBOARD[..1], &target, &[3, 5]).vertex.remove(0);
    // Location 0 is the seventh slot of the fixed layout.
    assert_eq!((es.mode, es.ring_item_size), (ShaderMode::GeometryShader, 4 * 7));
}

#[test]
fn a_vertex_shader_captures() {
    let vertex = read(&[SPARKS], &target(Uniforms::Blocks), &[3, 5]).vertex.remove(0);
    assert_eq!((vertex.has_stream_out, vertex.stream_out_stride), (true, [28, 0, 0, 0]));
    assert_eq!((vertex.regs[Vs::VGT_STRMOUT_BUFFER_EN], has_gaps(&vertex.program)), (1, false));
}

#[test]
fn a_geometry_shader_captures() {
    let shader = "kiln-ir 1\nshader geometry input_points output_points xfb output_vertices=1
        @out = variable output f32x2 location=0 set=1 binding=16 elements=4 captured
        %value = vector f32x2 1.0, 2.0\nstore @out, 0, %value\nemit_vertex\nreturn\n";
    let geometry = read(&[shader.as_bytes()], &target(Uniforms::Blocks), &[8, 9, 10]).geometry.remove(0);
    assert_eq!((geometry.has_stream_out, geometry.stream_out_stride), (true, [0, 16, 0, 0]));
    assert_eq!((geometry.regs[STRMOUT_BUFFER_EN], has_gaps(&geometry.copy_program)), (2, false));
}

#[test]
fn geometry_mode_has_no_uniform_registers() {
    let refusal = gsh(&BILLBOARD, &target(Uniforms::Registers)).unwrap_err().error;
    assert_eq!(refusal.to_string(), "a geometry shader with uniform registers is not supported");
}

#[test]
fn a_short_buffer_or_a_damaged_file_is_refused() {
    let target = target(Uniforms::Blocks);
    let mut file = gsh(&BILLBOARD, &target).unwrap();
    for length in (0..file.len()).step_by(397) {
        let refusal = write(&BILLBOARD, &target, &mut vec![0; length]).unwrap_err().error;
        let (Buffer::Output, enough) = refusal.room().unwrap() else { panic!("{refusal}") };
        assert_eq!(write(&BILLBOARD, &target, &mut vec![0; enough]).unwrap(), file.len());
    }
    let count = |file: &[u8]| gx2::read(file)?.try_fold(0, |count, shader| shader.map(|_| count + 1));
    assert_eq!(count(&file), Ok(3));
    assert!((0..file.len()).all(|length| count(&file[..length]).is_err()));
    for at in 0..file.len() {
        file[at] ^= 0xFF;
        assert!(!count(&file).is_ok_and(|shaders| shaders > 3));
        file[at] ^= 0xFF;
    }
}

/// What the console or Cemu cannot take, by a part of the message.
const MISSES: &[Exception] = &[
    (
        "stream-out buffers 2 and 3",
        &[
            "kodi-data/gl_shader_frag_multi_blendcolor@captured",
            "meshlab/Cook-Torrance@captured",
            "meshlab/SEM@captured",
            "pink-pony-data/water@captured",
            "samples/four-buffers.vert",
            "samples/third-buffer.vert",
            "spec/arb_gl_spirv/execution/xfb/vs_two_sets",
            "spec/arb_gl_spirv/execution/xfb/vs_two_sets_ifc",
            "spec/arb_gl_spirv/execution/xfb/vs_two_sets_struct",
        ],
    ),
    // A cut between two strips.
    (
        "this control-flow instruction",
        &[
            "performous/stereo3d",
            "samples/129-vertices.geom",
            "samples/257-vertices.geom",
            "samples/513-vertices.geom",
            "samples/cuts.geom",
            "spec/glsl-1.50/execution/geometry/gs-conditional-emit",
        ],
    ),
    (
        "parameters from 16 on",
        &[
            "spec/glsl-1.50/execution/geometry/gs-fs-max-in-out-components",
            "spec/glsl-1.50/execution/variable-indexing/gs-output-array-float-index-wr",
            "spec/glsl-1.50/execution/variable-indexing/gs-output-array-vec2-index-wr",
            "spec/glsl-1.50/execution/variable-indexing/gs-output-array-vec3-index-wr",
            "spec/glsl-1.50/execution/variable-indexing/gs-output-array-vec4-index-wr",
        ],
    ),
    ("the primitive's id without a geometry shader", &["samples/primitive-id.frag"]),
];

#[test]
#[ignore = "needs the corpus and glslang"]
fn the_corpus_s_pipelines_are_legal_and_have_only_forms_that_cemu_has() {
    let mut misses = Misses::default();
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/gx2-pipelines");
    for pipeline in pipelines::all(folder).iter().filter(|pipeline| pipeline.runs_on(Chip::Latte)) {
        let (modules, name) = (pipeline.modules(), pipeline.name.as_str());
        let mut miss = |what: String| {
            let is_named = |(cause, names): &Exception| what.contains(cause) && names.contains(&name);
            assert!(MISSES.iter().any(is_named), "{name}: {what}");
            misses.add(name, what);
        };
        match gsh(&modules.iter().map(Vec::as_slice).collect::<Vec<_>>(), &target(Uniforms::Blocks)) {
            Err(refusal) => miss(refusal.error.to_string()),
            Ok(file) => {
                for shader in gx2::read(&file).unwrap().map(Result::unwrap) {
                    for (registers, code) in [(shader.registers, shader.code)].into_iter().chain(shader.copy_shader) {
                        assert_eq!(first_complaint(&words(code), Chip::Latte, Some(&registers)), Ok(()), "{name}");
                        emulator_gaps(&words(code), |_, gap| miss(gap.to_string()));
                    }
                }
            }
        }
    }
    misses.assert_are(MISSES);
}
