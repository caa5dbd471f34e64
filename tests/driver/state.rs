//! The state registers, and the code that depends on them. `tests/r600/mesa/state.rs` compares these shaders' with Mesa's.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use kiln_emulate::simulator::{self, Machine, Pixel, Quad, Simulator, Vertex};
use kiln_emulate::{Case, FIRST_BUILT_IN, simulate};
use shaderkiln::ir::text::Text;
use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::decode::disassemble;
use shaderkiln::r600::gx2::{Entry, Form, read};
use shaderkiln::r600::registers::*;
use shaderkiln::r600::{Abi, Chip, DriverValueKind, Program, Rule, Target};
use shaderkiln::{compile, compile_gx2, with_ir};
use spirv::BuiltIn;

use crate::{CHIPS, LATE_CHIPS, agree, bits, build, memory, random_case, strict, unoptimised};

const EARLY_CHIPS: [Chip; 4] = [Chip::R600, Chip::Rv730, Chip::Rv770, Chip::Latte];

fn shader(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/state").join(name).with_added_extension("spv"))
        .unwrap()
}

fn program(name: &str, chip: Chip) -> Program<'static> {
    build(&shader(name), &Target::new(chip)).unwrap()
}

fn pixel(program: &Program) -> PixelRegisters {
    let StageRegisters::Pixel(pixel) = program.registers.stage else { panic!("it is no pixel shader") };
    pixel
}

fn gx2() -> Target<'static> {
    let mut target = Target::new(Chip::Latte);
    target.abi = Abi::Gx2;
    target
}

fn forced_to_each_sample(chip: Chip) -> Target<'static> {
    let mut target = Target::new(chip);
    target.key.sample_shading = true;
    target
}

fn case_with(name: &str, built_ins: &[(&str, &[u32])]) -> Case {
    let mut case = random_case(&shader(name), 1, 1);
    case.invocations[0].built_ins.extend(built_ins.iter().map(|&(name, words)| (name.into(), words.to_vec())));
    case
}

/// The first colour, of a shader that agrees with the interpreter.
#[track_caller]
fn colour(name: &str, target: &Target, built_ins: &[(&str, &[u32])]) -> Vec<u32> {
    let case = case_with(name, built_ins);
    bits(&simulate(&agree(&shader(name), target, &case), &case).unwrap()[0], 0)
}

#[test]
fn each_shader_agrees_with_the_interpreter() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/state")).unwrap();
    let names = files.filter_map(|file| Some(file.unwrap().file_name().to_str()?.strip_suffix(".spv")?.to_owned()));
    let mut refused = BTreeMap::<_, Vec<_>>::new();
    // Random input indexes the scratch arrays where nothing was stored, and an outcome has no second blend source.
    for name in names.filter(|name| !name.starts_with("scratch") && name != "dual-source.frag") {
        let spirv = shader(&name);
        for chip in [Chip::Rv730, Chip::Latte, Chip::Cypress] {
            match build(&spirv, &Target::new(chip)) {
                Ok(_) => drop(agree(&spirv, &Target::new(chip), &random_case(&spirv, 1, 2))),
                Err(_) => refused.entry(chip.name()).or_default().push(name.clone()),
            }
        }
    }
    assert_eq!(refused["cypress"], ["post-depth-coverage.frag"]);
    assert_eq!(refused["rv730"], refused["latte"]);
}

/// Where each channel of the colour was interpolated: 0 to 2 are the sample, the centre and the centroid with
/// perspective, and 3 to 5 those without.
fn points(name: &str, target: &Target) -> [Option<f32>; 4] {
    let program = build(&shader(name), target).unwrap();
    let rising = [[0f32; 4], [8.0; 4], [0.0; 4]].map(|corner| corner.map(f32::to_bits));
    let quad = Quad {
        parameters: program.inputs.iter().map(|input| (input.semantic, rising)).collect(),
        pixels: [Pixel { barycentrics: std::array::from_fn(|point| [point as f32 / 8.0, 0.0]), ..Pixel::default() }; 4],
        ..Quad::default()
    };
    let run = Simulator::new(program.code, &program.registers).unwrap().run_quads(&mut Machine::default(), &[quad]);
    run.unwrap().invocations[0].exports[&simulator::Target::Colour(0)].map(|value| value.ok().map(f32::from_bits))
}

#[test]
fn each_input_is_interpolated_at_its_own_point() {
    for target in CHIPS.map(Target::new).iter().chain([&gx2()]) {
        let chip = target.chip;
        assert_eq!(points("plain.frag", target), [Some(1.0); 4], "{chip}");
        assert_eq!(points("linear.frag", target), [Some(4.0); 4], "{chip}");
        assert_eq!(points("centroid.frag", target), [Some(2.0); 4], "{chip}");
        assert_eq!(points("centroid-and-centre.frag", target), [4.0, 5.0, 1.0, 2.0].map(Some), "{chip}");
        assert_eq!(points("centroid-and-position.frag", target)[..2], [Some(2.0); 2], "{chip}");
        assert_eq!(points("at-centroid.frag", target), [1.0, 1.0, 2.0, 2.0].map(Some), "{chip}");
        assert_eq!(points("sample-input.frag", target)[..2], [Some(0.0); 2], "{chip}");
    }
}

#[test]
fn forced_sample_shading_interpolates_at_the_sample_unless_a_point_is_named() {
    for target in CHIPS.map(forced_to_each_sample) {
        assert_eq!(points("centroid-and-centre.frag", &target), [3.0, 3.0, 0.0, 0.0].map(Some), "{}", target.chip);
        assert_eq!(points("at-centroid.frag", &target), [0.0, 0.0, 2.0, 2.0].map(Some), "{}", target.chip);
    }
}

#[test]
fn gx2_s_point_coordinate_is_generated_after_the_interpolated_inputs() {
    use ps_in_control_0::{NUM_INTERP, PARAM_GEN, PARAM_GEN_ADDR};
    let place = [0.25f32, 0.75].map(f32::to_bits);
    assert_eq!(colour("point-coord.frag", &gx2(), &[("PointCoord", &place)])[..2], place);
    for (name, others) in [("point-coord.frag", 0), ("point-coord-and-others.frag", 4)] {
        for target in CHIPS.map(Target::new).iter().chain([&gx2()]) {
            for front in [0, 1] {
                colour(name, target, &[("PointCoord", &place), ("FrontFacing", &[front])]);
            }
        }
        let mut program = build(&shader(name), &gx2()).unwrap();
        let (registers, address) = (pixel(&program), PARAM_GEN_ADDR.on(Chip::Latte.generation()));
        let fields = [PARAM_GEN, address, NUM_INTERP].map(|field| field.get(registers.in_control_0));
        assert_eq!(fields, [1, others, others]);
        assert!(registers.inputs().iter().all(|&input| !ps_input_cntl::PT_SPRITE_TEX.is_set(input)));

        let mut outside = registers;
        outside.in_control_0 = address.replace(outside.in_control_0, program.registers.gprs());
        program.registers.stage = StageRegisters::Pixel(outside);
        let complaint = first_complaint(program.code, Chip::Latte, Some(&program.registers));
        assert_eq!(complaint.unwrap_err().rule, Rule::InputSetup);
    }
}

#[test]
fn a_shader_for_each_sample_sees_only_that_sample_s_coverage() {
    let pixel: [(&str, &[u32]); 2] = [("SampleMask", &[0b1101]), ("SampleId", &[2])];
    for chip in CHIPS {
        let target = Target::new(chip);
        assert_eq!(colour("sample-mask.frag", &target, &pixel)[..2], [0b100, 2], "{chip}");
        assert_eq!(colour("sample-mask.frag", &target, &pixel[1..])[..2], [0b100, 2], "{chip}");
        assert_eq!(colour("sample-position.frag", &target, &pixel)[2], 4f32.to_bits(), "{chip}");
        assert_eq!(colour("sample-input-unused.frag", &target, &pixel)[2], 4f32.to_bits(), "{chip}");
        assert_eq!(colour("coverage.frag", &target, &pixel)[3], 13f32.to_bits(), "{chip}");
        let forced = build(&shader("coverage.frag"), &forced_to_each_sample(chip)).unwrap();
        assert_eq!(bits(&simulate(&forced, &case_with("coverage.frag", &pixel)).unwrap()[0], 0)[3], 4f32.to_bits());
    }
}

#[test]
fn the_position_is_the_sample_s_whenever_each_sample_is_shaded() {
    let is_at_sample = |program: &Program| ps_in_control_0::POSITION_SAMPLE.is_set(pixel(program).in_control_0);
    for chip in CHIPS {
        assert!(is_at_sample(&program("sample-input.frag", chip)), "{chip}");
        assert!(is_at_sample(&program("sample-input-unused.frag", chip)), "{chip}");
        assert!(is_at_sample(&build(&shader("position.frag"), &forced_to_each_sample(chip)).unwrap()), "{chip}");
        assert!(!is_at_sample(&program("position.frag", chip)), "{chip}");
    }
}

#[test]
fn a_sample_s_position_comes_from_the_driver_s_table_if_that_has_a_place() {
    let place = [0.375f32, 0.875].map(f32::to_bits);
    let sample: [(&str, &[u32]); 2] = [("SamplePosition", &place), ("SampleId", &[3])];
    for chip in CHIPS {
        assert_eq!(colour("sample-position.frag", &Target::new(chip), &sample)[..2], place, "{chip}");
        let program = program("sample-position.frag", chip);
        assert_eq!(program.driver_values[0].kind, DriverValueKind::SamplePositions);
        assert!(!ps_in_control_0::POSITION_ENA.is_set(pixel(&program).in_control_0));
    }
    let mut case = case_with("sample-position.frag", &sample);
    case.invocations[0].frag_coord = Some([7.375, 2.875, 0.5, 1.0]);
    let program = agree(&shader("sample-position.frag"), &gx2(), &case);
    assert!(ps_in_control_0::POSITION_SAMPLE.is_set(pixel(&program).in_control_0));
}

#[test]
fn a_program_says_whether_it_runs_for_each_sample() {
    let asking = ["sample-id-unused.frag", "sample-input-unused.frag", "sample-position.frag", "sample-id.frag"];
    let others = ["coverage.frag", "at-offset.frag", "mask-output.frag", "plain.vert", "plain.comp"];
    for (name, wanted) in asking.map(|name| (name, true)).into_iter().chain(others.map(|name| (name, false))) {
        let (spirv, target) = (shader(name), Target::new(Chip::Cypress));
        let stored = with_ir(&spirv, memory(), &strict(), |ir, arena| {
            Ok([ir.bytes().to_vec(), Text::new(ir, arena.scratch())?.to_string().into_bytes()])
        });
        let [binary, text] = stored.unwrap();
        for (form, input) in [("SPIR-V", spirv), ("binary IR", binary), ("text IR", text)] {
            for options in [strict(), unoptimised()] {
                assert_eq!(
                    compile(&input, memory(), &options, &target).unwrap().per_sample_shading,
                    wanted,
                    "{name} as {form}"
                );
            }
        }
        let forced = build(&shader(name), &forced_to_each_sample(Chip::Cypress)).unwrap();
        assert_eq!(forced.per_sample_shading, name.ends_with(".frag"), "{name}");
    }
}

#[test]
fn after_early_tests_only_the_sample_mask_is_exported() {
    use db_shader_control::*;
    let enables = |program: &Program| {
        [Z_EXPORT_ENABLE, STENCIL_EXPORT_ENABLE, MASK_EXPORT_ENABLE]
            .map(|field| field.get(pixel(program).db_shader_control))
    };
    for chip in LATE_CHIPS {
        let early = program("early-tests.frag", chip);
        assert_eq!((enables(&early), exports_ps::EXPORT_Z.get(pixel(&early).exports)), ([0; 3], 0));
        assert!(DEPTH_BEFORE_SHADER.on(chip.generation()).is_set(pixel(&early).db_shader_control));
        assert_eq!(enables(&program("early-tests-mask.frag", chip)), [0, 0, 1]);
        assert_eq!(Z_ORDER.get(pixel(&program("early-tests-write.frag", chip)).db_shader_control), 0);
    }
    for chip in CHIPS {
        let spirv = shader("early-tests-stencil.frag");
        let (case, target) = (random_case(&spirv, 1, 1), Target::new(chip));
        let program = agree(&spirv, &target, &case);
        assert_eq!(enables(&program), [0; 3]);
        assert!(simulate(&program, &case).unwrap()[0].output(FIRST_BUILT_IN + BuiltIn::FragDepth as u32).is_none());
    }
}

#[test]
fn early_tests_that_a_chip_cannot_do_are_refused() {
    let refusal = |name, chip| build(&shader(name), &Target::new(chip)).unwrap_err().to_string();
    for chip in EARLY_CHIPS {
        for name in ["early-tests.frag", "early-tests-mask.frag"] {
            assert!(refusal(name, chip).contains("EarlyFragmentTests"), "{chip}");
        }
    }
    assert!(refusal("post-depth-coverage.frag", Chip::Cayman).contains("PostDepthCoverage"));
}

#[test]
fn a_depth_or_a_stencil_reference_never_goes_without_a_colour() {
    for chip in CHIPS {
        for (name, targets) in [("depth-only.frag", None), ("depth-only.frag", Some(0)), ("stencil.frag", None)] {
            let (spirv, mut target) = (shader(name), Target::new(chip));
            target.key.colour_targets = targets;
            let program = agree(&spirv, &target, &random_case(&spirv, 1, 1));
            assert_eq!(pixel(&program).exports, exports_ps::EXPORT_Z.mask() | exports_ps::EXPORT_COLORS.put(1));
            assert!(program.outputs.is_empty());
        }
    }
}

#[test]
fn before_evergreen_each_register_that_arrives_has_an_input_word() {
    use ps_input_cntl::{FLAT_SHADE, SEL_LINEAR};
    for chip in EARLY_CHIPS {
        assert_eq!(pixel(&program("front-facing.frag", chip)).inputs(), [FLAT_SHADE.mask()]);
        assert_eq!(pixel(&program("position.frag", chip)).inputs(), [FLAT_SHADE.mask() | SEL_LINEAR.mask()]);
        assert_eq!(pixel(&program("sample-id.frag", chip)).inputs().len(), 3);
    }
    // Cemu declares a variable for each id.
    let registers = pixel(&build(&shader("sample-id.frag"), &gx2()).unwrap());
    assert_ne!(registers.inputs()[1], registers.inputs()[2]);
}

/// The index that a shader sees when R0.x is 2 and SQ_VTX_BASE_VTX_LOC is 100.
fn vertex_index(target: &Target) -> u32 {
    let (program, mut machine) = (build(&shader("vertex-index.vert"), target).unwrap(), Machine::default());
    machine.base_vertex = 100;
    for (value, block) in program.driver_values.iter().zip(program.bindings) {
        assert_eq!(value.kind, DriverValueKind::VertexOffset);
        let mut words = vec![0; 1024];
        words[usize::from(block.offset + value.offset) / 4] = machine.base_vertex;
        machine.bind_uniforms(Some(block.bank.into()), block.resource.into(), words);
    }
    let vertex = Vertex { index: 2, ..Vertex::default() };
    let run = Simulator::new(program.code, &program.registers).unwrap().run_vertices(&mut machine, &[vertex]);
    run.unwrap().invocations[0].exports[&simulator::Target::Parameter(program.outputs[0].semantic)][0].unwrap()
}

#[test]
fn the_vertex_s_index_has_the_offset_that_only_fetches_add() {
    for chip in CHIPS {
        assert_eq!(vertex_index(&Target::new(chip)), 102, "{chip}");
    }
    let mut target = gx2();
    assert_eq!(vertex_index(&target), 2, "the offset has no place");
    target.driver_values.bank = Some(9);
    assert_eq!(vertex_index(&target), 102);
    target.key.no_vertex_offset = true;
    assert_eq!(vertex_index(&target), 2, "the driver has said that there is none");
}

#[test]
fn a_gsh_file_lists_the_block_of_the_driver_s_values() {
    let (mut target, mut file, mut blocks) = (gx2(), vec![0; 1 << 14], Vec::new());
    target.driver_values.bank = Some(9);
    let pair = ["vertex-index.vert", "vertex-index.frag"].map(shader);
    let written = compile_gx2([&pair[0], &pair[1]], memory(), [&strict(); 2], &target, Form::File, &mut file).unwrap();
    for shader in read(&file[..written.bytes]).unwrap() {
        let note = |name, entry| {
            if let Entry::Block { location, bytes, .. } = entry {
                blocks.push((name, location, bytes));
            }
        };
        shader.unwrap().for_each_entry(note).unwrap();
    }
    assert_eq!(blocks, [(&b"kiln_DriverValues"[..], 9, 16)]);
}

#[test]
fn each_stage_has_its_own_loop_constant() {
    let (early, late) = (0x3E200, 0x3A200);
    let stages = [("plain.frag", 0), ("vertex-loop.vert", 32), ("waves.comp", 160)];
    for (chip, first, stages) in [(Chip::R600, early, &stages[..2]), (Chip::Cayman, late, &stages)] {
        for &(name, index) in stages {
            let mut found = Vec::new();
            program(name, chip).registers.for_each(|register| {
                found.extend((register.name == "SQ_LOOP_CONST").then_some((register.index, register.address)))
            });
            assert_eq!(found, [(Some(index), first + 4 * u32::from(index))]);
        }
    }
}

#[test]
fn a_workgroup_on_caicos_counts_in_waves_of_32() {
    let waves = |chip| {
        let spirv = shader("shared.comp");
        let program = agree(&spirv, &Target::new(chip), &random_case(&spirv, 1, 1));
        let StageRegisters::Compute(compute) = program.registers.stage else { panic!("it is no compute shader") };
        let has_barrier = disassemble(program.code, chip).to_string().contains("GROUP_BARRIER");
        (lds_alloc::WAVES.get(compute.lds_alloc), has_barrier)
    };
    assert_eq!([Chip::Caicos, Chip::Cedar, Chip::Turks].map(waves), [(2, true), (2, true), (1, false)]);
}
