//! Atomic counters.

use shaderkiln::ir::COUNTER_SET;
use shaderkiln::r600::{Bind, BindingKind, Chip, Program, Slots, Target};
use shaderkiln::{ErrorKind, Options, compile};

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
