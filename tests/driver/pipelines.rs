//! Stream-out, geometry and tessellation: what linking saves, the rarer ways through the back end, and what is refused.

use kiln_emulate::{Arithmetic, Case, Outcome, simulate, simulate_pipeline};
use kiln_test_support::reference;
use shaderkiln::ir::Stage;
use shaderkiln::r600::registers::{Domain, Patches, PipelineRegisters, StageRegisters, lds_alloc, tf_param};
use shaderkiln::r600::{
    Attribute, Bind, Channels, Chip, DriverValueKind, FETCH_SHADER_WORDS, NextStage, Number, Slots, Target, compile_ir,
    default_control_shader, fetch_shader,
};
use shaderkiln::{ErrorKind, Options, PairError, Passes, Pipeline, Profile, compile_pipeline, passes, with_ir};

use crate::{CHIPS, LATE_CHIPS, agree, build, lines_with, memory, random_case, strict, text};

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

/// Location n has attribute n and a constant, for six floats.
pub fn vertex() -> Vec<u8> {
    let declare = |n| format!("@a{n} = variable input f32 location={n}\n@v{n} = variable output f32 location={n}");
    text(
        "vertex",
        &lines(6, declare),
        &lines(6, |n| format!("%a{n} = load f32 @a{n}, 0\n%s{n} = fadd %a{n}, {n}.5\nstore @v{n}, 0, %s{n}")),
    )
}

/// Passes on the first five.
pub fn geometry() -> Vec<u8> {
    let declare = |n| {
        format!("@i{n} = variable input f32 location={n} elements=1 elements\n@o{n} = variable output f32 location={n}")
    };
    let pass = |n| format!("%e{n} = element @i{n}, 0\n%x{n} = load f32 %e{n}, 0\nstore @o{n}, 0, %x{n}");
    text("geometry input_points output_points output_vertices=1", &lines(5, declare), &(lines(5, pass) + "emit_vertex"))
}

/// Reads the first four.
pub fn fragment() -> Vec<u8> {
    let declarations =
        lines(4, |n| format!("@i{n} = variable input f32 location={n}")) + "@colour = variable output f32x4";
    let body =
        lines(4, |n| format!("%x{n} = load f32 @i{n}, 0")) + "%all = vector %x0, %x1, %x2, %x3\nstore @colour, 0, %all";
    text("fragment", &declarations, &body)
}

const LEVELS: &str = "@outer = variable output f32 built_in=TessLevelOuter bytes=16 patch\n@id = variable input i32 built_in=InvocationId
    @in = variable input f32 elements=32 elements";
const OWN_INPUT: &str = "%id = load i32 @id, 0\n%mine = element @in, %id\n%x = load f32 %mine, 0";

pub fn control(modes: &str, declarations: &str, body: &str) -> Vec<u8> {
    let header = format!("tessellation_control {modes} output_vertices=4");
    text(&header, &format!("{LEVELS}\n{declarations}"), &format!("{OWN_INPUT}\n{body}"))
}

fn evaluation(modes: &str, declarations: &str, body: &str) -> Vec<u8> {
    let declarations = format!("@out = variable output f32\n{declarations}");
    text(&format!("tessellation_evaluation {modes}"), &declarations, &format!("{body}\nstore @out, 0, %y"))
}

/// With an evaluation shader's own, all that [`geometry`] reads.
fn more_outputs() -> String {
    lines(4, |n| format!("@more{n} = variable output f32 location={}", n + 1))
}

fn link_in<'m>(
    stages: &[Vec<u8>],
    memory: &'m mut [u8],
    options: &Options,
    target: &Target,
) -> Result<Pipeline<'m>, PairError> {
    let inputs: Vec<_> = stages.iter().map(Vec::as_slice).collect();
    compile_pipeline(&inputs, memory, &vec![options; stages.len()], target)
}

fn link(stages: &[Vec<u8>], chip: Chip) -> Result<Pipeline<'static>, PairError> {
    link_in(stages, memory(), &strict(), &Target::new(chip))
}

/// Links and simulates, and requires the interpreter's bits.
#[track_caller]
fn draw(stages: &[Vec<u8>], options: &Options, chip: Chip) -> Pipeline<'static> {
    let pipeline = link_in(stages, memory(), options, &Target::new(chip)).unwrap();
    let programs: Vec<_> = pipeline.programs().map(|(_, program)| program).collect();
    let (wanted, case) = reference::with_stages(stages, true, |stages| {
        let case = Case::random_primitives(stages, 1, 3, Some(4));
        Ok((reference::interpret(stages, Arithmetic::Chip(chip.generation()), false, &case)?, case))
    })
    .unwrap();
    assert!(wanted.iter().all(|outcome| !outcome.unspecified && !outcome.outputs.is_empty()));
    Outcome::all_admit(&wanted, &simulate_pipeline(&programs, &case).unwrap(), 0.0).unwrap();
    pipeline
}

#[test]
fn linking_drops_what_no_later_stage_reads_and_merges_the_writes_of_the_rest() {
    let (stages, mut unmerged) = ([vertex(), geometry(), fragment()], strict());
    unmerged.passes -= Passes::MERGE_URB_WRITES;
    for chip in CHIPS {
        let writes = |options| {
            let pipeline = draw(&stages, options, chip);
            assert_eq!(pipeline.vertex.inputs.len(), 4, "two attributes feed nothing");
            [pipeline.vertex, pipeline.geometry.unwrap()].map(|program| lines_with(&program, "MEM_RING").len())
        };
        assert_eq!([writes(&strict()), writes(&unmerged)], [[1, 1], [4, 4]]);
        assert!(
            lines_with(&link(&stages, chip).unwrap().geometry.unwrap(), "MOV").is_empty(),
            "four fetches fill one register"
        );
    }
}

#[test]
fn a_lone_stage_has_a_slot_for_each_location() {
    let mut target = Target::new(Chip::Cypress);
    let places = |list: &[shaderkiln::r600::Varying]| list.iter().map(|run| run.slot / 4).collect::<Vec<_>>();
    assert_eq!(places(build(&geometry(), &target).unwrap().inputs), [6, 7, 8, 9, 10]);
    for next in [NextStage::Geometry, NextStage::Tessellation] {
        target.key.next_stage = next;
        assert_eq!(places(agree(&vertex(), &target, &random_case(&vertex(), 1, 3)).outputs), [6, 7, 8, 9, 10, 11]);
    }
}

/// Emits 1.0, 2.0 and so on, as often as its uniform says.
fn counting(most: u32) -> Vec<u8> {
    let body = "%n = load i32 @n, 0\njump head\nhead: loop merge done\n%i = phi i32 [entry: 0], [next: %more]
        %ends = ule %n, %i\nbranch %ends, done, next merge next
        next:\n%more = add %i, 1\nstore @out, 0, %more\nemit_vertex\njump head\ndone:";
    let declarations = "@n = variable uniform bytes=4\n@out = variable output i32 flat";
    text(&format!("geometry input_points output_points output_vertices={most}"), declarations, body)
}

#[test]
fn vertices_past_the_declared_most_are_dropped() {
    let straight = lines(5, |n| format!("store @out, 0, {}\nemit_vertex", n + 1));
    let straight =
        text("geometry input_points output_points output_vertices=3", "@out = variable output i32 flat", &straight);
    for (chip, shader) in CHIPS.into_iter().flat_map(|chip| [(chip, counting(3)), (chip, straight.clone())]) {
        let mut case = random_case(&shader, 1, 1);
        case.invocations[0].buffers.iter_mut().for_each(|buffer| buffer.words = vec![5]);
        let outcome = simulate(&build(&shader, &Target::new(chip)).unwrap(), &case).unwrap().remove(0);
        assert_eq!(outcome.outputs.iter().map(|output| output.words[0].bits).collect::<Vec<_>>(), [1, 2, 3]);
    }
}

#[test]
fn an_output_keeps_its_value_from_one_vertex_to_the_next() {
    let body = "store @out, 0, 7\nemit_vertex\nemit_vertex";
    let shader = text("geometry input_points output_points output_vertices=2", "@out = variable output i32 flat", body);
    let program = build(&shader, &Target::new(Chip::Rv730)).unwrap();
    let outcome = simulate(&program, &random_case(&shader, 1, 1)).unwrap().remove(0);
    assert_eq!(outcome.outputs.iter().map(|output| output.words[0].bits).collect::<Vec<_>>(), [7, 7]);
}

#[test]
fn latte_keeps_only_the_cuts_that_end_a_strip_early() {
    let body = "store @out, 0, 7\nemit_vertex\nend_primitive\nemit_vertex\nend_primitive";
    let cuts = |output, chip| {
        let shader =
            text(&format!("geometry input_points {output} output_vertices=2"), "@out = variable output i32 flat", body);
        lines_with(&build(&shader, &Target::new(chip)).unwrap(), "CUT_VERTEX").len()
    };
    assert_eq!(
        [
            cuts("output_points", Chip::Latte),
            cuts("output_line_strip", Chip::Latte),
            cuts("output_points", Chip::Rv730)
        ],
        [0, 1, 2]
    );
}

#[test]
fn levels_pass_through_lds_only_if_another_invocation_may_store_them() {
    let by = |invocation| {
        let stores =
            lines(4, |level| format!("%l{level} = fadd %x, {level}.0\nstore @outer, {}, %l{level}", 4 * level));
        format!("%is = eq %id, {invocation}\nbranch %is, then, after merge after\nthen:\n{stores}jump after\nafter:")
    };
    let point = evaluation("isolines", "@at = variable input f32x3 built_in=TessCoord", "%y = load f32 @at, 0");
    for chip in LATE_CHIPS {
        let writes = |body: &str| {
            lines_with(
                &draw(&[vertex(), control("", "", body), point.clone()], &strict(), chip).control.unwrap(),
                "LDS_WRITE",
            )
            .len()
        };
        assert_eq!([writes(&by(0)), writes(&by(1)), writes("%at = shl %id, 2\nstore @outer, %at, %x")], [0, 2, 1]);
    }
}

#[test]
fn an_indexed_store_finds_elements_that_linking_has_laid_out_unevenly() {
    let stores = control("", "@each = variable output f32 bytes=64 patch", "%at = shl %id, 4\nstore @each, %at, %x");
    for (read, selects) in [(vec![0, 1, 2, 3], 0), (vec![1, 3], 3)] {
        let sum = lines(read.len() as u32, |n| {
            format!("%e{n} = load f32 @each, {}\n%s{} = fsub %e{n}, %s{n}", 16 * read[n as usize], n + 1)
        });
        let body = format!("%s0 = fadd 0.0, 0.0\n{sum}%y = fneg %s{}", read.len());
        let stages =
            [vertex(), stores.clone(), evaluation("quads", "@each = variable input f32 bytes=64 patch", &body)];
        assert_eq!(lines_with(&draw(&stages, &strict(), Chip::Cypress).control.unwrap(), "CNDE_INT").len(), selects);
    }
}

/// Needs the domain for its third coordinate, and the size of the output patch. From HLSL, its point is `patch`.
fn asking() -> Vec<u8> {
    let declarations =
        "@at = variable input f32x3 built_in=TessCoord patch\n@count = variable input i32 built_in=PatchVertices";
    evaluation("", declarations, "%z = load f32 @at, 8\n%n = load i32 @count, 0\n%f = u_to_f f32 %n\n%y = fadd %z, %f")
}

#[test]
fn an_evaluation_shader_takes_what_the_control_shader_declares() {
    let stages =
        [vertex(), control("triangles spacing_fractional_odd vertex_order_cw", "", "store @outer, 0, 2.0"), asking()];
    let pipeline = draw(&stages, &strict(), Chip::Cayman);
    assert!(
        pipeline
            .programs()
            .all(|(_, program)| program.driver_values.iter().all(|it| it.kind != DriverValueKind::PatchVertices))
    );
    let mut patches = Patches::of(3);
    let word = |patches| pipeline.registers(patches).unwrap().tf_param;
    assert_eq!(
        [tf_param::TYPE, tf_param::PARTITIONING, tf_param::TOPOLOGY].map(|field| field.get(word(patches))),
        [1, 2, 2]
    );
    patches.has_lower_left_origin = true;
    assert_eq!(tf_param::TOPOLOGY.get(word(patches)), 3);
}

#[test]
fn the_peak_of_a_pipeline_is_enough_and_less_asks_for_more() {
    let point = "@at = variable input f32x3 built_in=TessCoord\n".to_string() + &more_outputs();
    let without_control =
        [vertex(), evaluation("quads point_mode", &point, "%y = load f32 @at, 0"), geometry(), fragment()];
    for stages in [&[vertex(), control("triangles", "", ""), asking()][..], &without_control] {
        let (target, whole) = (Target::new(Chip::Cypress), link(stages, Chip::Cypress).unwrap());
        let code =
            |pipeline: &Pipeline| pipeline.programs().map(|(_, program)| program.code.to_vec()).collect::<Vec<_>>();
        for size in (0..whole.vertex.peak_bytes).step_by(208).chain([whole.vertex.peak_bytes]) {
            match link_in(stages, &mut vec![0xA5; size], &strict(), &target) {
                Ok(pipeline) => assert_eq!(code(&pipeline), code(&whole)),
                Err(refusal) => assert!(
                    refusal.error.room().unwrap().1 > size && size < whole.vertex.peak_bytes,
                    "{size}: {refusal}"
                ),
            }
        }
    }
}

#[test]
fn ir_that_was_optimised_with_no_target_compiles_for_any_stage() {
    let mut target = Target::new(Chip::Cypress);
    (target.key.next_stage, target.key.domain) = (NextStage::Tessellation, Some(Domain::Quads));
    for shader in [vertex(), geometry(), counting(64), control("", "", "%at = shl %id, 2\nstore @outer, %at, %x")] {
        let (mut options, case) = (strict(), random_case(&shader, 1, 2));
        options.profile = Profile::R600;
        let got = with_ir(&shader, memory(), &options, |ir, arena| {
            passes::optimize(ir, arena.scratch(), &options)?;
            Ok(simulate(&compile_ir(ir, &target, arena)?, &case).unwrap())
        });
        Outcome::all_admit(&simulate(&agree(&shader, &target, &case), &case).unwrap(), &got.unwrap(), 0.0).unwrap();
    }
}

#[test]
fn a_pipeline_is_refused_with_the_stage_and_the_cause() {
    let quads = || evaluation("quads", "", "%y = fadd 1.0, 1.0");
    let of_patch = || evaluation("quads", "@p = variable input f32 location=3 patch", "%y = load f32 @p, 0");
    let far = evaluation(
        "quads",
        "@v = variable input f32 location=9 elements=32 elements",
        "%e = element @v, 0\n%y = load f32 %e, 0",
    );
    let (hull, control_stage) = (|modes| control(modes, "", ""), Stage::TessellationControl);
    for (stages, chip, stage, cause) in [
        (vec![vertex()], Chip::Cypress, Stage::Vertex, "two to five"),
        (vec![geometry(), fragment()], Chip::Cypress, Stage::Geometry, "in that order"),
        (vec![vertex(), fragment(), geometry()], Chip::Cypress, Stage::Fragment, "in that order"),
        (vec![vertex(), geometry(), geometry()], Chip::Cypress, Stage::Geometry, "in that order"),
        (vec![vertex(), hull("quads"), fragment()], Chip::Cypress, control_stage, "needs an evaluation shader"),
        (vec![hull(""), of_patch()], Chip::Cypress, control_stage, "in that order"),
        (
            vec![vertex(), evaluation("quads", &more_outputs(), "%y = fadd 1.0, 1.0"), geometry()],
            Chip::Cypress,
            control_stage,
            "does not take the primitives",
        ),
        (vec![vertex(), quads()], Chip::Rv770, Stage::TessellationEvaluation, "tessellation before Evergreen"),
        (vec![vertex(), hull("triangles"), quads()], Chip::Cypress, control_stage, "differ in domain"),
        (
            vec![vertex(), hull(""), asking()],
            Chip::Cypress,
            Stage::TessellationEvaluation,
            "does not declare the domain",
        ),
        (
            vec![vertex(), hull(""), of_patch()],
            Chip::Cypress,
            control_stage,
            "location 3: the next stage reads a varying",
        ),
        (vec![vertex(), of_patch()], Chip::Cypress, control_stage, "location 3: the evaluation shader reads a patch's"),
        (vec![vertex(), far], Chip::Cypress, Stage::Vertex, "location 9: the next stage reads a varying"),
    ] {
        let refusal = link(&stages, chip).unwrap_err();
        assert!(refusal.stage == stage && refusal.to_string().contains(cause), "{cause}: {refusal}");
    }
}

#[test]
fn a_chip_refuses_by_name_what_it_lacks() {
    let emitting = |modes, stream| {
        text(
            &format!("geometry input_points output_points output_vertices=1 {modes}"),
            "",
            &format!("emit_vertex immediate={stream}"),
        )
    };
    for (shader, cause) in
        [(emitting("invocations=2", 0), "several invocations"), (emitting("", 1), "a vertex stream other than 0")]
    {
        let refusal = build(&shader, &Target::new(Chip::Rv770)).unwrap_err();
        assert!(refusal.kind() == ErrorKind::Unsupported && refusal.to_string().contains(cause), "{refusal}");
        build(&shader, &Target::new(Chip::Cedar)).unwrap();
    }
    assert!(
        default_control_shader(memory(), &Target::new(Chip::Rv770)).unwrap_err().to_string().contains("tessellation")
    );
}

#[test]
fn a_capture_must_fit_its_buffer() {
    for (declarations, cause) in [
        ("@a = variable output f32x2 binding=8 elements=4 captured", "runs past its buffer's stride"),
        ("@a = variable output f32 binding=8 elements=2 captured", "offset is not a multiple of four"),
        ("@a = variable output f32 binding=6 captured", "stride is not a multiple of four"),
        ("@a = variable output f32 binding=4 stream=1 captured", "only a geometry shader"),
    ] {
        let refusal = build(&text("vertex xfb", declarations, ""), &Target::new(Chip::Cypress)).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn separable_stages_give_their_layout_and_must_fit_the_lds_together() {
    let mut target = Target::new(Chip::Cypress);
    (target.key.next_stage, target.key.domain) = (NextStage::Tessellation, Some(Domain::Quads));
    let local = build(&text("vertex", "@v = variable output f32 location=31", "store @v, 0, 1.0"), &target).unwrap();
    let declarations =
        "@id = variable input i32 built_in=InvocationId\n@v = variable output f32 location=31 elements=32 elements";
    let body = "%id = load i32 @id, 0\n%mine = element @v, %id\nstore %mine, 0, 1.0";
    let hull = build(&text("tessellation_control output_vertices=32", declarations, body), &target).unwrap();
    target.key.next_stage = NextStage::Fragment;
    let domain = build(&evaluation("", "", "%y = fadd 1.0, 1.0"), &target).unwrap();
    assert!(matches!(domain.registers.stage, StageRegisters::Vertex(_)));
    let together = |vertices| {
        PipelineRegisters::new(&[&local.registers, &hull.registers, &domain.registers], Patches::of(vertices))
    };
    let most = together(21).unwrap();
    assert_eq!((most.patch_layout, 4 * lds_alloc::SIZE.get(most.lds_alloc)), ([0, 608, 32 * 608, 608], 53 * 608));
    assert!(together(22).unwrap_err().to_string().contains("32768 bytes of LDS"));
    assert!(PipelineRegisters::new(&[&local.registers, &domain.registers], Patches::of(1)).is_err());
}

#[test]
fn a_constant_output_stays_out_of_the_ring() {
    let writes = |second: u32| {
        let body = format!("store @out, 0, 7\nemit_vertex\nstore @out, 0, {second}\nemit_vertex");
        let shader =
            text("geometry input_points output_points output_vertices=2", "@out = variable output i32 flat", &body);
        lines_with(&agree(&shader, &Target::new(Chip::Cypress), &random_case(&shader, 1, 1)), "MEM_RING").len()
    };
    assert_eq!([writes(7), writes(8)], [0, 2]);
}

#[test]
fn an_indexed_input_of_a_geometry_shader_is_one_fetch_but_on_latte() {
    let declarations =
        "@in = variable input f32 bytes=64 elements=1 elements\n@id = variable input i32 built_in=PrimitiveId
        @out = variable output f32";
    let body = "%id = load i32 @id, 0\n%i = and %id, 3\n%at = shl %i, 4\n%e = element @in, 0\n%x = load f32 %e, %at
        store @out, 0, %x\nemit_vertex";
    let stages = [vertex(), text("geometry input_points output_points output_vertices=1", declarations, body)];
    let fetches = |chip| lines_with(&draw(&stages, &strict(), chip).geometry.unwrap(), "FETCH").len();
    assert_eq!([Chip::Rv730, Chip::Cayman, Chip::Latte].map(fetches), [1, 1, 4]);
}

#[test]
fn a_vertex_shader_has_the_same_fetch_shader_in_any_stage() {
    let layout: Vec<_> =
        (0..6).map(|at| Attribute::new(at, 0, 4 * u16::from(at), Channels::X32, Number::Float)).collect();
    let [plain, export, local] = [NextStage::Fragment, NextStage::Geometry, NextStage::Tessellation].map(|next| {
        let mut target = Target::new(Chip::Cypress);
        target.key.next_stage = next;
        fetch_shader(&layout, &build(&vertex(), &target).unwrap().registers, &mut [0; FETCH_SHADER_WORDS])
            .unwrap()
            .to_vec()
    });
    assert!(plain == export && plain == local);
}

#[test]
fn no_binding_shares_the_ring_s_resource() {
    let declarations = "@t = variable opaque sampled_texture 1d f32x4\n@out = variable output f32x4";
    let body = "%texel = sample_lod f32x4 @t, @t, 0.5, 0.0\nstore @out, 0, %texel\nemit_vertex";
    let (shader, mut target) =
        (text("geometry input_points output_points output_vertices=1", declarations, body), Target::new(Chip::Cypress));
    target.ring_resource = Some(18);
    assert_eq!(build(&shader, &target).unwrap().bindings[0].resource, 19);
    let mut slots = Slots::PRESET;
    slots.resource = Some(18);
    let binds = [Bind::new(0, 0, slots)];
    target.binds = &binds;
    assert!(build(&shader, &target).unwrap_err().to_string().contains("the ring's resource"));
}

/// Mesa's `evergreen_setup_scratch_buffers` has these. The next address limits the stages' registers.
#[test]
fn the_tessellation_stages_have_mesa_s_scratch_registers() {
    let pipeline = link(&[vertex(), control("triangles", "", ""), asking()], Chip::Cypress).unwrap();
    let mut addresses = Vec::new();
    for program in [pipeline.vertex, pipeline.control.unwrap()] {
        program.registers.for_each(|it| addresses.extend(it.name.ends_with("TMP_RING_ITEMSIZE").then_some(it.address)));
    }
    assert_eq!(addresses, [0x28830, 0x28834]);
}
