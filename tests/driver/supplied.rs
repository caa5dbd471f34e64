//! What a Vulkan driver needs of samplers and RATs: coordinates that count texels, and buffers that start anywhere.

use kiln_emulate::simulator::{Rat, Simulator};
use kiln_emulate::{Bound, Case, Outcome, simulate};
use shaderkiln::r600::{Chip, DriverValue, DriverValueKind, Program, Target};

use crate::{CHIPS, LATE_CHIPS, build, lines_with, random_case, text};

/// Looks up element `index` of two textures at each vertex's own coordinates.
fn look_up(dim: &str, index: &str) -> Vec<u8> {
    let declarations = format!(
        "@t = variable opaque sampled_texture {dim} f32x4 elements=2 elements\n@u = variable uniform bytes=4 binding=1
        @in = variable input f32x2\n@out = variable output f32x4"
    );
    let point = if dim == "1d" { "f32" } else { "f32x2" };
    let body = format!(
        "%i = {index}\n%e = element @t, %i\n%at = load {point} @in, 0\n%texel = sample_lod f32x4 %e, %e, %at, 0.0\nstore @out, 0, %texel"
    );
    text("vertex", &declarations, &body)
}

/// One vertex, whose uniform chooses `element`, at the centre of the second texel each way.
fn at_a_texel(shader: &[u8], element: u32, counts_texels: bool) -> Case {
    let mut case = random_case(shader, 3, 1);
    let vertex = &mut case.invocations[0];
    vertex.buffers.iter_mut().for_each(|buffer| buffer.words = vec![element]);
    let size = vertex.textures[element as usize].image().unwrap().unwrap().shape().size;
    assert!(size[0] > 2);
    let place = |axis: usize| if counts_texels { 1.5 } else { 1.5 / size[axis] as f32 };
    vertex.textures.iter_mut().for_each(|texture| texture.sampler = Default::default());
    vertex.inputs[0].words = vec![place(0).to_bits(), place(1).to_bits()];
    case
}

/// The texel that the one vertex of `case` gets, where the driver says that the samplers in `mask` count texels.
fn texel(program: &Program, case: &Case, mask: u32) -> Vec<u32> {
    let mut bound = Bound::new(program, &case.invocations[0]).unwrap();
    bound.supply(|value| (value.kind == DriverValueKind::UnnormalisedSamplers).then(|| vec![mask]));
    let mut vertex = kiln_emulate::simulator::Vertex::default();
    let [x, y] = case.invocations[0].inputs[0].words[..].try_into().unwrap();
    vertex.attributes.insert(0, [x, y, 0, 0]);
    let mut run =
        Simulator::new(program.code, &program.registers).unwrap().run_vertices(&mut bound.machine, &[vertex]).unwrap();
    let parameter = kiln_emulate::simulator::Target::Parameter(program.outputs[0].semantic);
    run.invocations.remove(0).exports[&parameter].map(Result::unwrap).into()
}

#[test]
fn a_sampler_counts_texels_if_the_key_or_the_driver_says_so() {
    for (chip, dim) in CHIPS.into_iter().flat_map(|chip| [(chip, "1d"), (chip, "2d")]) {
        for (index, element) in [("add 0, 1", 1), ("load i32 @u, 0", 0), ("load i32 @u, 0", 1)] {
            let shader = look_up(dim, index);
            let plain = build(&shader, &Target::new(chip)).unwrap();
            let wanted = texel(&plain, &at_a_texel(&shader, element, false), 0);
            assert_ne!(texel(&plain, &at_a_texel(&shader, element, true), 0), wanted, "the case shows nothing");
            for mask in 0..4 {
                let case = at_a_texel(&shader, element, mask >> element & 1 != 0);
                let [mut told, mut asking] = [Target::new(chip); 2];
                (told.key.unnormalised_samplers, asking.key.asks_for_unnormalised_samplers) = (mask, true);
                let [told, asking] = [told, asking].map(|target| build(&shader, &target).unwrap());
                assert!(told.driver_values.is_empty() && lines_with(&told, "RESINFO").is_empty());
                assert_eq!(
                    [texel(&told, &case, 0), texel(&asking, &case, mask)],
                    [&wanted[..]; 2],
                    "{chip}, {dim}, {index}, {mask}"
                );
            }
        }
    }
}

#[test]
fn only_a_plain_texture_can_have_its_texels_counted() {
    let declarations =
        "@t = variable opaque sampled_texture 3d f32x4\n@in = variable input f32x3\n@out = variable output f32x4";
    let shader = text(
        "vertex",
        declarations,
        "%at = load f32x3 @in, 0\n%x = sample_lod f32x4 @t, @t, %at, 0.0\nstore @out, 0, %x",
    );
    let mut target = Target::new(Chip::Cypress);
    target.key.asks_for_unnormalised_samplers = true;
    assert!(build(&shader, &target).unwrap().driver_values.is_empty());
    target.key.unnormalised_samplers = 1;
    assert!(build(&shader, &target).unwrap_err().to_string().contains("a sampler that counts texels"));
}

/// Binds each RAT so many dwords before its buffer as the driver then says, and gives the outcome without those.
fn with_early_rats(program: &Program, case: &Case) -> Outcome {
    const GUARD: u32 = 0xBAD;
    let mut bound = Bound::new(program, &case.invocations[0]).unwrap();
    let offset = |resource: u8| u32::from(resource % 8) + 3;
    bound.supply(|value| (value.kind == DriverValueKind::RatOffset).then(|| vec![offset(value.resource)]));
    let written = program.bindings.iter().filter(|binding| binding.is_written);
    let slots = written.flat_map(|it| (0..it.count).map(|element| (it.rat + element, it.resource + element)));
    let rats: Vec<_> =
        slots.map(|(rat, resource)| (bound.machine.rats[&rat.into()], offset(resource) as usize)).collect();
    for &(rat, dwords) in &rats {
        let Rat::Buffer(buffer) = rat else { unreachable!() };
        bound.machine.buffers[buffer].splice(..0, vec![GUARD; dwords]);
    }
    Simulator::new(program.code, &program.registers).unwrap().dispatch(&mut bound.machine, [1; 3]).unwrap();
    for &(rat, dwords) in &rats {
        let Rat::Buffer(buffer) = rat else { unreachable!() };
        assert!(bound.machine.buffers[buffer].drain(..dwords).all(|word| word == GUARD));
    }
    let mut outcome = Outcome::default();
    bound.finish(&mut outcome, 0, 0);
    outcome
}

#[test]
fn each_rat_has_its_own_offset_however_its_buffer_is_chosen() {
    let declarations = "@b = variable global bytes=64 elements=3 elements\n@u = variable uniform bytes=4 binding=1
        @id = variable input i32 built_in=LocalInvocationIndex";
    for index in ["add 1, 1", "load i32 @u, 0", "and %id, 1"] {
        let body = format!(
            "%id = load i32 @id, 0\n%i = {index}\n%e = element @b, %i\n%at = shl %id, 2\n%old = atomic i32 %e, %at, 5 op=add
            %next = add %at, 32\nstore %e, %next, %old\nstore %e, 60, 9"
        );
        let shader = text("compute size_x=4 size_y=1 size_z=1", declarations, &body);
        let mut case = random_case(&shader, 1, 1);
        case.invocations[0].workgroups = Some([1; 3]);
        case.invocations[0].buffers.iter_mut().filter(|it| it.at.binding == 1).for_each(|it| it.words = vec![1]);
        for (chip, is_robust) in LATE_CHIPS.into_iter().zip([false, true, false]) {
            let mut target = Target::new(chip);
            let wanted = simulate(&build(&shader, &target).unwrap(), &case).unwrap().remove(0).buffers;
            (target.key.rat_offsets, target.key.robust_buffer_access) = (true, is_robust);
            assert_eq!(with_early_rats(&build(&shader, &target).unwrap(), &case).buffers, wanted, "{chip}, {index}");
        }
    }
}

#[test]
fn a_texel_buffer_has_an_offset_and_an_image_none() {
    let offsets = |dim, texel| {
        let declarations =
            format!("@first = variable global bytes=4\n@image = variable opaque storage_image {dim} f32x4 binding=1");
        let body = format!("%x = vector 1.0, 2.0, 3.0, 4.0\n%at = {texel}\nimage_store @image, %at, %x");
        let mut target = Target::new(Chip::Cypress);
        target.key.rat_offsets = true;
        let program = build(&text("compute size_x=1 size_y=1 size_z=1", &declarations, &body), &target).unwrap();
        program.driver_values.iter().map(|&DriverValue { resource, offset, .. }| (resource, offset)).collect::<Vec<_>>()
    };
    assert_eq!([offsets("buffer", "add 1, 1"), offsets("2d", "vector 1, 2")], [vec![(169, 1380)], vec![]]);
}
