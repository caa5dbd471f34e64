//! Volatile and coherent reads, and the loops that wait for them or for an atomic.

use kiln_emulate::{Case, simulate};
use shaderkiln::ir::text::Text;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Profile, passes, spirv, with_ir};

use crate::{CHIPS, LATE_CHIPS, agree, bits, build, lines_with, memory, random_case, shader};

/// The loops in `waits.comp`.
const WAITS: usize = 11;

fn optimised(input: &[u8], profile: Profile) -> String {
    let mut options = Options::default();
    options.profile = profile;
    let text = with_ir(input, memory(), &options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), &options)?;
        Ok(Text::new(ir, arena.scratch())?.to_string())
    });
    text.unwrap()
}

fn written(input: &[u8]) -> Vec<u8> {
    let (options, out) = (Options::default(), memory());
    let length = with_ir(input, memory(), &options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), &options)?;
        spirv::write(ir, arena.scratch(), out)
    });
    out[..length.unwrap()].to_vec()
}

fn listing(shader: &str, chip: Chip) -> String {
    disassemble(build(shader.as_bytes(), &Target::new(chip)).unwrap().code, chip).to_string()
}

#[test]
fn every_kind_of_wait_stays_through_the_passes_and_the_writer() {
    let original = shader("waits.comp");
    for (module, profile) in [&original, &written(&original)]
        .into_iter()
        .flat_map(|module| [Profile::Generic, Profile::R600, Profile::Intel].map(|profile| (module, profile)))
    {
        let text = optimised(module, profile);
        assert_eq!(text.matches("loop merge").count(), WAITS, "{profile:?}: {text}");
        let images = text.lines().filter(|line| line.contains("storage_image"));
        assert_eq!(images.filter(|line| line.contains(" volatile")).count(), 4, "{profile:?}: {text}");
    }
}

#[test]
fn every_kind_of_wait_stays_in_machine_code_and_no_image_is_cached() {
    let spirv = shader("waits.comp");
    for chip in LATE_CHIPS {
        let program = agree(&spirv, &Target::new(chip), &random_case(&spirv, 1, 1));
        assert_eq!(count(program.code, chip).unwrap().loops as usize, WAITS);
        assert!(program.bindings.iter().filter(|binding| binding.binding >= 3).all(|image| image.has_returns));
    }
}

#[test]
fn memory_that_only_others_write_is_read_afresh_each_time() {
    let spirv = shader("volatile-read-only.comp");
    for chip in LATE_CHIPS {
        let program = agree(&spirv, &Target::new(chip), &random_case(&spirv, 1, 1));
        let flag = format!(", b{} ", program.bindings[0].resource);
        assert_eq!([&flag, "NOP_RET"].map(|part| lines_with(&program, part).len()), [2, 2], "{chip}");
    }
}

#[test]
fn the_writer_keeps_each_volatile_access() {
    let shader = "kiln-ir 1\nshader compute size_x=1 size_y=1 size_z=1\n\
        @shared = variable shared i32\n@word = layout struct count=1, vector i32\n\
        @uniform = variable uniform bytes=4 layout=@word\n@id = variable input i32 built_in=LocalInvocationIndex volatile\n\
        %id = load i32 @id, 0 volatile\n%n = load i32 @uniform, 0 volatile\n\
        store @shared, 0, %n volatile\n%m = load i32 @shared, 0 volatile\nreturn\n";
    let text = optimised(&written(shader.as_bytes()), Profile::Generic);
    let accesses = text.lines().filter(|line| line.contains("load ") || line.contains("store "));
    assert_eq!(accesses.filter(|line| line.contains(" volatile")).count(), 4, "{text}");
}

#[test]
fn volatile_reads_are_fetched_in_order_even_if_unused() {
    let shader = "kiln-ir 1\nshader vertex\n@flags = variable global bytes=16 non_writable\n@out = variable output i32\n\
        %unused = load i32 @flags, 0 volatile\n%late = load i32 @flags, 4 volatile\n%early = load i32 @flags, 8 volatile\n\
        %place = and %early, 12\n%far = load i32 @flags, %place volatile\n%sum = add %far, %late\nstore @out, 0, %sum\nreturn\n";
    for chip in CHIPS {
        let program = agree(shader.as_bytes(), &Target::new(chip), &random_case(shader.as_bytes(), 1, 1));
        assert_eq!(count(program.code, chip).unwrap().fetch_clauses, 4, "{}", listing(shader, chip));
    }
}

#[test]
fn a_barrier_keeps_reads_apart_in_a_shader_that_writes_nothing() {
    let shader = "kiln-ir 1\nshader vertex\n@shared = variable global bytes=8 non_writable\n@out = variable output i32\n\
        %flag = load i32 @shared, 0 coherent\nbarrier buffer device\n%data = load i32 @shared, 4 coherent\n\
        %both = and %flag, %data\nstore @out, 0, %both\nreturn\n";
    for chip in CHIPS {
        let program = build(shader.as_bytes(), &Target::new(chip)).unwrap();
        assert_eq!(count(program.code, chip).unwrap().fetch_clauses, 2, "{}", listing(shader, chip));
    }
}

/// The pixel is demoted between two reads. The loop ends only for a lane that sees so, and else the watchdog does.
#[test]
fn a_volatile_helper_flag_sees_a_demotion() {
    let shader = "kiln-ir 1\nshader fragment\n@helper = variable input i32 built_in=HelperInvocation volatile\n\
        entry: jump head\nhead: loop merge done\n%flag = load i32 @helper, 0 volatile\n%is_helper = ne %flag, 0\n\
        branch %is_helper, done, again merge again\nagain: demote true\njump head\ndone: return\n";
    for chip in CHIPS {
        agree(shader.as_bytes(), &Target::new(chip), &random_case(shader.as_bytes(), 1, 1));
    }
}

/// A loop over `%i` that ends on `%ends`, and then perhaps a derivative of what it counted.
fn pixel_loop(before: &str, inside: &str, result: &str) -> String {
    format!(
        "kiln-ir 1\nshader fragment\n@words = variable global bytes=16\n@x = variable input f32\n@out = variable output f32\n\
         @notes = variable private bytes=8\n\
         entry: %x = load f32 @x, 0\n{before}\njump head\nhead: loop merge done dont_unroll\n\
         %i = phi i32 [entry: 0], [again: %j]\n%sum = phi f32 [entry: %x], [again: %more]\n{inside}\n\
         branch %ends, done, again merge again\nagain: %j = add %i, 1\n%more = fadd %sum, %x\njump head\n\
         done: %last = phi f32 [head: %sum]\n%result = {result}\nstore @out, 0, %result\nreturn\n"
    )
}

#[test]
fn helpers_skip_a_loop_only_if_it_might_not_end_for_them() {
    let (add, column) = ("%old = atomic i32 @words, 0, 1 op=add", "%wide = fmul %x, 4.0\n%own = f_to_u i32 %wide");
    let counting = "%old = load i32 @words, %own\n%new = add %old, 1\nstore @words, %own, %new\n%ends = ule 3, %old";
    let noted = "%at = and %i, 4\n%note = load i32 @notes, %at\nstore @notes, %at, %old\n%ends = eq %note, 2";
    let loops = [
        (pixel_loop("", &format!("{add}\n%ends = eq %old, 3"), "fneg %last"), true, -4.0),
        (pixel_loop("", &format!("{add}\n%ends = eq %old, 3"), "ddx %x"), true, 1.0),
        (pixel_loop("", &format!("{add}\n{noted}"), "ddx %x"), true, 1.0),
        (pixel_loop(add, "store @words, 4, %i\n%ends = eq %i, %old", "ddx %x"), true, 1.0),
        (pixel_loop(column, counting, "fneg %last"), true, -4.0),
        (pixel_loop("", &format!("{add}\nstore @words, 4, %old\n%ends = eq %i, 3"), "ddx %last"), false, 4.0),
    ];
    let case = br#"{"invocations": [{"buffers": [{"set": 0, "binding": 0, "words": [0, 0, 0, 0]}],
        "inputs": [{"location": 0, "words": [1065353216], "ddx": [1], "ddy": [0]}]}]}"#;
    for ((shader, is_skipped, result), chip) in loops.iter().flat_map(|each| LATE_CHIPS.map(|chip| (each, chip))) {
        let listing = listing(shader, chip);
        let start = listing.lines().find(|line| line.contains("LOOP_START")).unwrap();
        assert_eq!(start.contains("valid_pixel"), *is_skipped, "{shader}{listing}");
        let program = build(shader.as_bytes(), &Target::new(chip)).unwrap();
        let outcome = simulate(&program, &Case::from_json(case).unwrap()).unwrap().remove(0);
        assert_eq!(f32::from_bits(bits(&outcome, 0)[0]), *result, "{shader}");
    }
}

/// Its atomics are dropped from then on, so it would wait for ever.
#[test]
fn a_pixel_that_is_demoted_in_a_loop_round_an_atomic_leaves_it() {
    let inside = "%old = atomic i32 @words, 0, 1 op=add\n%far = flt 1.5, %x\ndemote %far\n%ends = eq %old, 3";
    let shader = pixel_loop("", inside, "fneg %last");
    for chip in LATE_CHIPS {
        let program = build(shader.as_bytes(), &Target::new(chip)).unwrap();
        let run = |x: f32| {
            let case = format!(
                r#"{{"invocations": [{{"buffers": [{{"set": 0, "binding": 0, "words": [0, 0, 0, 0]}}],
                "inputs": [{{"location": 0, "words": [{}]}}]}}]}}"#,
                x.to_bits()
            );
            simulate(&program, &Case::from_json(case.as_bytes()).unwrap()).unwrap().remove(0)
        };
        let (kept, demoted) = (run(1.0), run(2.0));
        assert_eq!((f32::from_bits(bits(&kept, 0)[0]), kept.buffers[0].words[0].bits), (-4.0, 4));
        assert_eq!((demoted.discarded, demoted.buffers[0].words[0].bits), (true, 1));
    }
}
