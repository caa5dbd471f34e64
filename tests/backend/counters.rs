//! Atomic counters.

use shaderkiln::ir::COUNTER_SET;
use shaderkiln::r600::{Bind, BindingKind, Chip, Program, Slots, Target};
use shaderkiln::{ErrorKind, Options, compile, compile_pair, compile_pipeline};

use super::{Verified, verified};

const LATE_CHIPS: [Chip; 3] = [Chip::Cedar, Chip::Cypress, Chip::Cayman];
const COUNTERS: &str = "@one = variable global i32 counter set=1 binding=2 location=8
    @many = variable global i32 counter set=1 binding=2 location=16 elements=4 elements
    @other = variable global i32 counter set=1 binding=3";

/// `body` has `%varied` and `%uniform`, which are small integers, and defines `%result`.
fn shader(stage: &str, declarations: &str, body: &str) -> String {
    format!(
        "kiln-ir 1\nshader {stage}\n@in = variable input i32 flat location=0\n@out = variable output i32 location=0
        @u = variable uniform bytes=16\n{declarations}\n%varied = load i32 @in, 0\n%uniform = load i32 @u, 0
        {body}\nstore @out, 0, %result\nreturn\n"
    )
}

fn run(stage: &str, body: &str, chip: Chip) -> Verified {
    verified(&shader(stage, COUNTERS, body), &Target::new(chip), &Options::default(), 0.0)
}

#[test]
fn each_operation_works_in_each_stage_with_and_without_its_result() {
    let operations = ["load", "exchange", "add", "umin", "umax", "smin", "smax", "and", "or", "xor"];
    for (stage, chip) in ["vertex", "fragment"].into_iter().flat_map(|stage| LATE_CHIPS.map(|chip| (stage, chip))) {
        for (op, operand) in operations.into_iter().flat_map(|op| ["%varied", "0", "0x3f800000"].map(|it| (op, it))) {
            let body = format!(
                "%unused = atomic i32 @other, 0, {operand} op={op}\n%result = atomic i32 @one, 0, {operand} op={op}"
            );
            let Verified { listing, .. } = run(stage, &body, chip);
            assert_eq!(listing.matches("GDS_").count(), 2, "{listing}");
            assert_eq!(listing.contains("valid_pixel"), stage == "fragment", "{listing}");
        }
        let swaps = "%old = atomic i32 @one, 0, 5 op=exchange\n%hit = vector i32x2 %varied, 5\n%miss = vector i32x2 9, 6
            %first = atomic i32 @one, 0, %hit op=compare_exchange\n%result = atomic i32 @one, 0, %miss op=compare_exchange";
        run(stage, swaps, chip);
    }
}

#[test]
fn a_discarded_pixel_counts_only_what_came_before() {
    let body = "%before = atomic i32 @one, 0, 1 op=add\n%is_gone = eq %varied, 1\ndiscard %is_gone
        %result = atomic i32 @other, 0, 1 op=add";
    LATE_CHIPS.into_iter().for_each(|chip| _ = run("fragment", body, chip));
}

#[test]
fn evergreen_indexes_counters_by_a_register_or_by_ifs_and_cayman_by_address() {
    for (index, on_evergreen) in [("%uniform", 1), ("%varied", 4)] {
        let body = format!("%counter = element @many, {index}\n%result = atomic i32 %counter, 0, 3 op=add");
        let [early, late] = [Chip::Cypress, Chip::Cayman].map(|chip| run("vertex", &body, chip).listing);
        assert_eq!((early.matches("GDS_").count(), early.contains("SET_CF_IDX0")), (on_evergreen, on_evergreen == 1));
        assert_eq!((late.matches("GDS_").count(), late.contains("MOVA")), (1, false));
    }
}

/// The binding, offset, bytes and first counter of each.
fn places(target: &Target) -> Vec<(u32, u16, u32, u16)> {
    let text =
        shader("vertex", COUNTERS, "%old = atomic i32 @one, 0, 1 op=add\n%result = atomic i32 @other, 0, %old op=add");
    verified(&text, target, &Options::default(), 0.0);
    let (mut memory, mut file, mut more) = (vec![0; 1 << 20], vec![0; 1 << 12], vec![0; 1 << 12]);
    let program = compile(text.as_bytes(), &mut memory, &Options::default(), target).unwrap();
    let loaded = Program::load(program.store(&mut file).unwrap(), &mut more).unwrap();
    let counters = loaded.bindings.iter().filter(|binding| binding.kind == BindingKind::AtomicCounters);
    counters.map(|it| (it.binding, it.offset, it.bytes, it.counter)).collect()
}

#[test]
fn counters_follow_the_first_one_unless_the_driver_places_their_buffer() {
    let mut target = Target::new(Chip::Cypress);
    target.key.first_counter = 3;
    assert_eq!(places(&target), [(2, 8, 4, 3), (2, 16, 16, 4), (3, 0, 4, 8)]);
    let mut slots = Slots::PRESET;
    slots.offset = Some(16);
    let binds = [Bind::new(COUNTER_SET, 2, slots)];
    target.binds = &binds;
    assert_eq!(places(&target), [(2, 8, 4, 6), (2, 16, 16, 8), (3, 0, 4, 3)]);
    // The others step over a buffer that is placed.
    let over = [Bind::new(COUNTER_SET, 3, slots)];
    target.binds = &over;
    assert_eq!(places(&target), [(2, 8, 4, 3), (2, 16, 16, 5), (3, 0, 4, 4)]);
}

#[test]
fn a_buffer_that_is_placed_badly_is_refused() {
    let own = |stage, binding: u32| {
        let declaration = format!("@one = variable global i32 counter set=1 binding={binding}");
        shader(stage, &declaration, "%result = atomic i32 @one, 0, 1 op=add")
    };
    let (vertex, fragment, options) = (own("vertex", 0), own("fragment", 1), Options::default());
    let counters = |binding, offset| {
        let (mut slots, mut target, mut memory) = (Slots::PRESET, Target::new(Chip::Cypress), vec![0; 1 << 20]);
        slots.offset = Some(offset);
        let binds = [Bind::new(COUNTER_SET, binding, slots)];
        target.binds = &binds;
        let pair = compile_pair([vertex.as_bytes(), fragment.as_bytes()], &mut memory, [&options; 2], &target);
        let first = |program: Program| program.bindings.iter().find(|it| it.set == COUNTER_SET).unwrap().counter;
        pair.map(|pair| [pair.vertex, pair.fragment].map(first)).map_err(|refusal| refusal.to_string())
    };
    assert_eq!([counters(1, 0), counters(0, 4)], [Ok([1, 0]), Ok([1, 0])]);
    assert!(counters(0, 0).unwrap_err().contains("placed over those of a later stage"));
    assert!(counters(1, 2).unwrap_err().contains("not a multiple of 4"));
}

#[test]
fn linked_stages_share_a_counter_and_keep_the_others_apart() {
    let body = "%old = atomic i32 @one, 0, 1 op=add\n%result = atomic i32 @other, 0, %old op=add";
    let declared = |one: u32, elements: u32| {
        format!(
            "@other = variable global i32 counter set=1 binding=0 location={one}
            @one = variable global i32 counter set=1 binding=2 location=8
            @many = variable global i32 counter set=1 binding=3 elements={elements} elements"
        )
    };
    let [vertex, fragment, longer] = [("vertex", 0, 2), ("fragment", 4, 2), ("vertex", 0, 3)]
        .map(|(stage, one, elements)| shader(stage, &declared(one, elements), body));
    let (mut memory, options, target) = (vec![0; 1 << 20], Options::default(), Target::new(Chip::Cypress));
    let counters = |program: Program| {
        let all = program.bindings.iter().filter(|binding| binding.kind == BindingKind::AtomicCounters);
        all.map(|binding| binding.counter).collect::<Vec<_>>()
    };
    let (inputs, wanted) = ([vertex.as_bytes(), fragment.as_bytes()], [[4, 1, 2], [0, 1, 2]]);
    let pair = compile_pair(inputs, &mut memory, [&options; 2], &target).unwrap();
    assert_eq!([pair.vertex, pair.fragment].map(counters), wanted);
    let pipeline = compile_pipeline(&inputs, &mut memory, &[&options; 2], &target).unwrap();
    assert_eq!([pipeline.vertex, pipeline.fragment.unwrap()].map(counters), wanted);
    let refusal = compile_pair([longer.as_bytes(), inputs[1]], &mut memory, [&options; 2], &target).unwrap_err();
    assert!(refusal.error.to_string().contains("overlapping atomic counters"), "{refusal}");
}

/// `glslangValidator -G counted.frag`.
#[test]
fn opengl_s_spirv_is_read_and_not_written() {
    const SPIRV: &[u8] = include_bytes!("counted.frag.spv");
    let (mut memory, options) = (vec![0; 1 << 20], Options::default());
    let program = compile(SPIRV, &mut memory, &options, &Target::new(Chip::Cypress)).unwrap();
    let json = r#"{"invocations": [{"inputs": [{"location": 0, "words": [2]}],
        "buffers": [{"set": 1, "binding": 0, "words": [0, 7, 0, 0, 10, 20, 30]}]}]}"#;
    let outcome = kiln_emulate::simulate(&program, &kiln_emulate::Case::from_json(json.as_bytes()).unwrap()).unwrap();
    assert_eq!(outcome[0].output(0).unwrap().iter().map(|word| word.bits).collect::<Vec<_>>(), [7, 29, 8, 10]);
    let refusal = shaderkiln::with_ir(SPIRV, &mut memory, &options, |ir, arena| {
        shaderkiln::passes::optimize(ir, arena.scratch(), &options)?;
        shaderkiln::spirv::write(ir, arena.scratch(), &mut [0; 1 << 12]).map(drop)
    });
    assert!(refusal.unwrap_err().to_string().contains("OpenGL's atomic counters is not supported"));
}

#[test]
fn what_a_chip_lacks_is_refused_by_name() {
    let refusal = |chip, elements: u32, access: &str| {
        let declaration = format!("@many = variable global i32 counter set=1 elements={elements} elements");
        let text = shader("vertex", &declaration, &format!("%counter = element @many, %varied\n%result = {access}"));
        let result = compile(text.as_bytes(), &mut vec![0; 1 << 20], &Options::default(), &Target::new(chip)).map(drop);
        result.err().map(|error| (error.kind(), error.to_string()))
    };
    let add = "atomic i32 %counter, 0, 1 op=add";
    for (chip, most) in [(Chip::Cypress, 12), (Chip::Cayman, 4096)] {
        assert_eq!(refusal(chip, most, add), None);
        let (kind, text) = refusal(chip, most + 1, add).unwrap();
        assert!(kind == ErrorKind::Limit && text.contains(&format!("{most} atomic counters")), "{text}");
    }
    let (kind, text) = refusal(Chip::Rv770, 2, add).unwrap();
    assert!(kind == ErrorKind::Unsupported && text.contains("an atomic counter before Evergreen"), "{text}");
    for misuse in ["load i32 %counter, 0", "atomic i32 %counter, 4, 1 op=add"] {
        assert_eq!(refusal(Chip::Cypress, 2, misuse).unwrap().0, ErrorKind::Invalid);
    }
}
