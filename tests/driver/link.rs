//! Linked pairs, drawn from vertex buffer to colour with nothing between them but their registers.

use kiln_emulate::simulator::{self, Machine, Quad, Simulator, Vertex};
use shaderkiln::ir::Stage;
use shaderkiln::r600::decode::count;
use shaderkiln::r600::registers::{PixelRegisters, StageRegisters, VertexRegisters, resources};
use shaderkiln::r600::{
    Abi, Attribute, Channels, Chip, FETCH_SHADER_WORDS, Number, Program, Target, Varying, fetch_shader,
};
use shaderkiln::{Pair, PairError, compile_pair};

use crate::{CHIPS, build, fetch, memory, shader, strict};

/// Halfway between the second and the third vertex, with the first one's number and layer.
pub const COLOUR: [f32; 4] = [24.0, 26.0, 12.0, 27.0];

fn link<'m>(names: [&str; 2], memory: &'m mut [u8], target: &Target) -> Result<Pair<'m>, PairError> {
    compile_pair([&shader(names[0]), &shader(names[1])], memory, [&strict(); 2], target)
}

fn linked(target: &Target) -> Pair<'static> {
    link(["link.vert", "link.frag"], memory(), target).unwrap()
}

/// Draws vertices 1 to 3 of a buffer whose floats count up. `None` if anything goes wrong.
pub fn draw(vertex: &Program, fragment: &Program) -> Option<[f32; 4]> {
    let layout = [0, 1, 2].map(|at| Attribute::new(at, 0, 16 * u16::from(at % 2), Channels::Xyzw32, Number::Float));
    let (mut machine, mut words) = (Machine::default(), [0; FETCH_SHADER_WORDS]);
    fetch::bind(&mut machine, vertex.registers.chip, 0, 32, (0..32).map(|word| (word as f32).to_bits()).collect());
    // The vertex offset is zero.
    vertex
        .bindings
        .iter()
        .for_each(|block| machine.bind_uniforms(Some(block.bank.into()), block.resource.into(), vec![0; 1024]));
    let fetch_shader = fetch_shader(&layout, &vertex.registers, &mut words).ok()?;
    let simulator = Simulator::new(vertex.code, &vertex.registers).ok()?.with_fetch_shader(fetch_shader).ok()?;
    let corners =
        simulator.run_vertices(&mut machine, &[1, 2, 3].map(|index| Vertex { index, ..Vertex::default() })).ok()?;
    let mut quad = Quad::default();
    for (corner, invocation) in corners.invocations.iter().enumerate() {
        let layer = invocation.exports.get(&simulator::Target::Misc)?[2];
        layer.ok().filter(|&layer| layer == corner as u32 + 2)?;
        for (target, values) in &invocation.exports {
            if let &simulator::Target::Parameter(id) = target {
                quad.parameters.entry(id).or_default()[corner] = values.map(|value| value.unwrap_or(u32::MAX));
            }
        }
    }
    quad.pixels[0].barycentrics[1] = [0.5; 2];
    let pixels = Simulator::new(fragment.code, &fragment.registers).ok()?.run_quads(&mut machine, &[quad]).ok()?;
    let [r, g, b, a] = pixels.invocations[0].exports.get(&simulator::Target::Colour(0))?.map(Result::ok);
    Some([r?, g?, b?, a?].map(f32::from_bits))
}

#[test]
fn a_pair_draws_the_same_linked_or_apart() {
    for (chip, abi) in CHIPS.map(|chip| (chip, Abi::Mesa)).into_iter().chain([(Chip::Latte, Abi::Gx2)]) {
        let mut target = Target::new(chip);
        target.abi = abi;
        let (pair, apart) = (linked(&target), build(&shader("link.vert"), &target).unwrap());
        assert_eq!(draw(&pair.vertex, &pair.fragment), Some(COLOUR), "{chip}");
        assert_eq!(draw(&apart, &pair.fragment), Some(COLOUR), "{chip}");
    }
}

#[test]
fn unread_varyings_go_with_the_work_that_feeds_them() {
    let target = Target::new(Chip::Cypress);
    let (vertex, apart) = (linked(&target).vertex, build(&shader("link.vert"), &target).unwrap());
    let parts = |varyings: &[Varying]| varyings.iter().map(|it| (it.location, it.components)).collect::<Vec<_>>();
    assert_eq!(parts(vertex.inputs), [(0, 0b1111), (1, 0b1101)]);
    assert_eq!(parts(vertex.outputs), [(2, 0b101), (5, 1), (32, 1), (34, 1)]);
    assert_eq!([vertex, apart].map(|program| count(program.code, target.chip).unwrap().loops), [0, 1]);
}

#[test]
fn a_wrong_register_spoils_the_picture() {
    let vertex_faults: [fn(&mut VertexRegisters); 4] =
        [|it| it.out_config = 0, |it| it.out_ids[0] += 1, |it| it.out_cntl = 0, |it| it.semantics.swap(0, 1)];
    let pixel_faults: [fn(&mut PixelRegisters); 4] = [
        |it| it.in_control_0 -= 1,
        |it| it.input_cntl.swap(0, 1),
        |it| it.cb_shader_mask = 0x7,
        |it| (it.baryc_cntl, it.input_cntl[0]) = (it.baryc_cntl << 4, it.input_cntl[0] | 1 << 11),
    ];
    for chip in CHIPS {
        let pair = linked(&Target::new(chip));
        for (number, (vertex_fault, pixel_fault)) in vertex_faults.into_iter().zip(pixel_faults).enumerate() {
            let (mut vertex, mut fragment) = (pair.vertex, pair.fragment);
            let (StageRegisters::Vertex(first), StageRegisters::Pixel(second)) =
                (&mut vertex.registers.stage, &mut fragment.registers.stage)
            else {
                panic!("the stages are swapped")
            };
            vertex_fault(first);
            pixel_fault(second);
            assert_ne!(draw(&vertex, &pair.fragment), Some(COLOUR), "{chip}, vertex fault {number}");
            assert_ne!(draw(&pair.vertex, &fragment), Some(COLOUR), "{chip}, pixel fault {number}");
        }
        for field in [resources::NUM_GPRS, resources::STACK_SIZE] {
            let mut vertex = pair.vertex;
            vertex.registers.resources -= field.put(1);
            assert_ne!(draw(&vertex, &pair.fragment), Some(COLOUR), "{chip}");
        }
    }
}

#[test]
fn a_disagreement_is_named() {
    for (names, stage, message) in [
        (
            ["table.vert", "link.frag"],
            Stage::Vertex,
            ": the fragment shader reads a varying that the vertex shader does not have",
        ),
        (["link.vert", "blend.frag"], Stage::Vertex, "location 2: the fragment shader reads more components"),
        (["supplied.vert", "writes.frag"], Stage::Vertex, "location 0: one shader has integers and the other floats"),
        (["link.frag", "link.vert"], Stage::Fragment, "a pair is a vertex shader and then a fragment shader"),
    ] {
        let refusal = link(names, memory(), &Target::new(Chip::Cypress)).unwrap_err();
        assert!(refusal.stage == stage && refusal.to_string().contains(message), "{refusal}");
    }
}

#[test]
fn a_pair_fits_the_size_that_it_reports_or_asks_for() {
    let (names, target) = (["link.vert", "link.frag"], Target::new(Chip::Cypress));
    let whole = linked(&target);
    for skew in 0..8 {
        let tight = link(names, &mut memory()[skew..][..whole.vertex.peak_bytes], &target).unwrap();
        assert_eq!((tight.vertex.code, tight.fragment.code), (whole.vertex.code, whole.fragment.code));
    }
    let mut size = 0;
    while let Err(refusal) = link(names, &mut memory()[..size], &target) {
        let (_, more) = refusal.error.room().unwrap();
        assert!(more > size);
        size = more;
    }
}

#[test]
fn a_program_links_only_to_a_later_stage_for_its_own_chip() {
    let target = Target::new(Chip::Cypress);
    let Pair { vertex, fragment, .. } = linked(&target);
    assert_eq!(build(&shader("link.vert"), &target.linked_to(&fragment).unwrap()).unwrap().code, vertex.code);
    let refusal = |target: Target, program| target.linked_to(program).map(drop).unwrap_err().to_string();
    assert!(refusal(Target::new(Chip::Cedar), &fragment).contains("another chip"));
    assert!(refusal(target, &vertex).contains("is a vertex or compute shader"));
}
