//! The semantic ids and slots that a driver chooses, and the edge flag.

use kiln_emulate::simulator::{self, Machine, Simulator, Vertex};
use shaderkiln::r600::registers::{Domain, StageRegisters, ps_input_cntl, vs_out_cntl};
use shaderkiln::r600::{Chip, NextStage, Program, Target, Varying, VaryingNumber};

use crate::link::{COLOUR, draw};
use crate::pipelines::{control, fragment, geometry, vertex};
use crate::{CHIPS, LATE_CHIPS, agree, build, lines_with, random_case, shader, text};

const NONE: u8 = VaryingNumber::NONE;

fn numbered(chip: Chip, inputs: &[(u8, u8)], outputs: &[(u8, u8)]) -> Target<'static> {
    let list =
        |pairs: &[(u8, u8)]| &*Vec::from_iter(pairs.iter().map(|&(at, number)| VaryingNumber::new(at, number))).leak();
    let mut target = Target::new(chip);
    (target.input_numbers, target.output_numbers) = (list(inputs), list(outputs));
    target.key.domain = Some(Domain::Quads);
    target
}

fn before(next: NextStage, mut target: Target) -> Target {
    target.key.next_stage = next;
    target
}

fn exported_ids(program: &Program) -> Vec<u8> {
    let registers = program.copy_shader.map_or(program.registers, |copy| copy.registers);
    let StageRegisters::Vertex(vertex) = registers.stage else { panic!("it is not the VS stage") };
    vertex.out_ids[..vertex.parameters()].into()
}

fn slots(varyings: &[Varying]) -> Vec<u8> {
    varyings.iter().map(|run| run.slot / 4).collect()
}

#[test]
fn stages_meet_only_if_they_have_the_same_ids() {
    let ids: Vec<_> = (0..=Varying::PRIMITIVE_ID).map(|location| (location, 200 - location)).collect();
    for chip in CHIPS {
        let [chosen, preset] = [numbered(chip, &ids, &ids), Target::new(chip)];
        let [vertex, fragment] = ["link.vert", "link.frag"].map(|name| build(&shader(name), &chosen).unwrap());
        assert_eq!(draw(&vertex, &fragment), Some(COLOUR), "{chip}");
        assert_ne!(draw(&build(&shader("link.vert"), &preset).unwrap(), &fragment), Some(COLOUR), "{chip}");
        let linked = |target: Target<'static>| build(&shader("link.vert"), &target.linked_to(&fragment).unwrap());
        assert_eq!(draw(&linked(chosen).unwrap(), &fragment), Some(COLOUR), "{chip}");
        assert!(linked(preset).unwrap_err().to_string().contains("different ids"));
    }
}

#[test]
fn what_is_not_listed_keeps_its_id_and_what_has_none_is_not_exported() {
    for chip in CHIPS {
        let target = numbered(chip, &[], &[(0, 10), (1, NONE), (3, 0), (5, NONE)]);
        let program = build(&vertex(), &target).unwrap();
        assert_eq!((exported_ids(&program), program.inputs.len()), (vec![10, 35, 0, 37], 4));
        let program = build(&geometry(), &target).unwrap();
        assert_eq!((exported_ids(&program), program.copy_shader.unwrap().ring.len()), (vec![10, 35, 0, 37], 4));
    }
}

#[test]
fn a_clip_distance_with_no_id_still_clips() {
    let clips = text("vertex", "@clip = variable output f32 built_in=ClipDistance bytes=4", "store @clip, 0, 2.0");
    let program = build(&clips, &numbered(Chip::Cypress, &[], &[(Varying::CLIP_DISTANCES, NONE)])).unwrap();
    let StageRegisters::Vertex(vertex) = program.registers.stage else { unreachable!() };
    assert_eq!((program.outputs.len(), vs_out_cntl::CLIP_DIST_ENA.get(vertex.out_cntl)), (0, 1));
}

#[test]
fn the_point_coordinate_has_the_id_that_is_chosen() {
    let declarations = "@at = variable input f32x2 built_in=PointCoord\n@out = variable output f32";
    let sprite = text("fragment", declarations, "%s = load f32 @at, 0\nstore @out, 0, %s");
    let program = build(&sprite, &numbered(Chip::Rv730, &[(Varying::POINT_COORD, 9)], &[])).unwrap();
    let StageRegisters::Pixel(pixel) = program.registers.stage else { unreachable!() };
    assert_eq!(pixel.inputs(), [ps_input_cntl::SEMANTIC.put(9) | ps_input_cntl::PT_SPRITE_TEX.mask()]);
}

#[test]
fn a_separable_stage_has_the_slots_that_are_chosen() {
    let chosen = [(0, 63), (1, 0), (2, 40), (4, 1)];
    for chip in LATE_CHIPS {
        let target = numbered(chip, &chosen, &[]);
        assert_eq!(slots(agree(&geometry(), &target, &random_case(&geometry(), 1, 3)).inputs), [63, 0, 40, 9, 1]);
        for next in [NextStage::Geometry, NextStage::Tessellation] {
            let target = before(next, numbered(chip, &[], &chosen));
            assert_eq!(slots(agree(&vertex(), &target, &random_case(&vertex(), 1, 3)).outputs), [63, 0, 40, 9, 1, 11]);
        }
    }
}

#[test]
fn an_export_shader_writes_nothing_for_an_output_with_no_slot() {
    let outputs = [(0, NONE), (1, 1), (2, NONE), (3, 0), (4, NONE), (5, NONE)];
    let program = build(&vertex(), &before(NextStage::Geometry, numbered(Chip::Rv730, &[], &outputs))).unwrap();
    let StageRegisters::Export(export) = program.registers.stage else { unreachable!() };
    assert_eq!((export.ring_item_size, lines_with(&program, "MEM_RING").len(), program.inputs.len()), (8, 2, 2));
}

/// The simulator gives a lone control shader other starts and strides than a pipeline of ours has.
#[test]
fn a_control_shader_finds_any_vertex_in_the_driver_s_layout() {
    let declarations = "@v = variable output f32 location=1 elements=4 elements\n@p = variable output f32 patch
        @all = variable output f32 location=2 elements=4 elements";
    // Each invocation reads its neighbour's, at an index that is a sum, a choice or a constant.
    for neighbour in [
        "%n = xor %id, 1",
        "%low = and %id, 1\n%n = add %low, 2",
        "%c = ult %id, 2\n%n = select %c, 3, 0",
        "%n = add 1, 2",
    ] {
        let body = format!(
            "%own = element @v, %id\nstore %own, 0, %x\nbarrier control output\n{neighbour}\n%other = element @v, %n
            %y = load f32 %other, 0\n%to = element @all, %id\nstore %to, 0, %y\nstore @p, 0, 5.0\nstore @outer, 4, 3.0"
        );
        let shader = control("", declarations, &body);
        let target = numbered(
            Chip::Cypress,
            &[(0, 17)],
            &[(1, 63), (2, 0), (Varying::PATCH, 0), (Varying::TESSELLATION_LEVELS, 7)],
        );
        assert_eq!(slots(agree(&shader, &target, &random_case(&shader, 1, 2)).outputs), [63, 0, 7, 0]);
    }
}

#[test]
fn numbers_that_cannot_work_are_refused_by_location() {
    let (chip, stores) = (Chip::Cypress, control("", "@p = variable output f32 patch", "store @p, 0, 1.0"));
    let of_ring = |outputs| before(NextStage::Geometry, numbered(chip, &[], outputs));
    let reader = build(&fragment(), &Target::new(chip)).unwrap();
    for (shader, target, message) in [
        (vertex(), numbered(chip, &[], &[(1, 35)]), "location 2: the target gives two varyings one number"),
        (geometry(), numbered(chip, &[], &[(1, 35)]), "location 2: the target gives two varyings one number"),
        (fragment(), numbered(chip, &[(1, 35)], &[]), "location 2: the target gives two varyings one number"),
        (vertex(), of_ring(&[(1, 8)]), "location 2: the target gives two varyings one number"),
        (geometry(), numbered(chip, &[(1, 8)], &[]), "location 2: the target gives two varyings one number"),
        (vertex(), of_ring(&[(1, 64)]), "64 slots"),
        (fragment(), numbered(chip, &[(3, NONE)], &[]), "location 3: the target gives no number to an input"),
        (geometry(), numbered(chip, &[(3, NONE)], &[]), "location 3: the target gives no number to an input"),
        (stores, numbered(chip, &[], &[(Varying::PATCH, NONE)]), "no number to a control shader's output"),
        (vertex(), numbered(chip, &[], &[(1, 1), (1, 2)]), "location 1: the target numbers a varying twice"),
        (vertex(), numbered(chip, &[(76, 1)], &[]), "location 76: the target numbers a location that no varying"),
        (
            vertex(),
            numbered(chip, &[], &[(2, NONE)]).linked_to(&reader).unwrap(),
            "location 2: the fragment shader reads",
        ),
    ] {
        let refusal = build(&shader, &target).unwrap_err().to_string();
        assert!(refusal.contains(message), "{message}: {refusal}");
    }
    // A clash with a varying that the shader does not have is none.
    build(&vertex(), &numbered(chip, &[], &[(1, 50), (20, 50)])).unwrap();
}

/// Mesa clamps the float to 0..1 and truncates it.
#[test]
fn the_edge_flag_is_an_integer_in_the_second_position() {
    let floats = [0.0, 1.0, 0.75, -3.0, 9.0, f32::NAN].map(f32::to_bits);
    for (ty, given, wanted) in [("f32", floats, [0, 1, 0, 0, 1, 0]), ("i32", [0, 1, 2, !0, 0, 256], [0, 1, 1, 1, 0, 1])]
    {
        let declarations = format!("@in = variable input {ty}\n@edge = variable output {ty} location=7");
        let shader = text("vertex", &declarations, &format!("%x = load {ty} @in, 0\nstore @edge, 0, %x"));
        for (chip, fragment_inputs) in CHIPS.into_iter().zip([None, Some(&[][..])].into_iter().cycle()) {
            let mut target = Target::new(chip);
            (target.key.edge_flag, target.fragment_inputs) = (Some(7), fragment_inputs);
            let program = build(&shader, &target).unwrap();
            let vertices = given.map(|bits| Vertex { attributes: [(0, [bits; 4])].into(), ..Vertex::default() });
            let run = Simulator::new(program.code, &program.registers)
                .unwrap()
                .run_vertices(&mut Machine::default(), &vertices);
            let flags: Vec<_> =
                run.unwrap().invocations.iter().map(|it| it.exports[&simulator::Target::Misc][1]).collect();
            assert_eq!((flags, program.outputs.len()), (wanted.map(Ok).into(), 0), "{chip}");
        }
    }
}
