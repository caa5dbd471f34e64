//! Shapes that ordinary shaders and the quick share of the random programs seldom have.

use kiln_emulate::{Case, simulate};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Error, Options, Passes, compile};

use crate::{CHIPS, verified, vertex_shader};

fn try_compile(shader: &str, chip: Chip) -> Result<(), Error> {
    compile(shader.as_bytes(), &mut vec![0; 1 << 16], &Options::default(), &Target::new(chip)).map(drop)
}

#[test]
fn a_lane_that_discards_and_then_breaks_is_dropped() {
    let shader = "kiln-ir 1\nshader fragment\n@in = variable input f32\n@out = variable output f32\n\
        entry: %x = load f32 @in, 0\njump head\n\
        head: loop merge done\n%v = phi f32 [entry: %x], [next: %more]\n\
        %drops = flt %v, 0.6\ndiscard %drops\n%ends = flt %v, 0.8\nbranch %ends, done, next merge next\n\
        next: %more = fsub %v, 0.25\njump head\n\
        done: store @out, 0, %x\nreturn\n";
    for chip in CHIPS {
        verified(shader, &Target::new(chip), &Options::default(), 0.0);
    }
}

/// Two loops, one in the other, that count by `%step`. The inner one breaks two selections deep.
const NEST: &str = "kiln-ir 1\nshader fragment\n@in = variable input i32 flat\n@out = variable output i32\n\
    entry: %step = load i32 @in, 0\n%stands_still = eq %step, 0\nBEFORE\njump outer\n\
    outer: loop merge done\n%i = phi i32 [entry: 0], [again: %next_i]\nOUTER\njump inner\n\
    inner: loop merge tail\n%j = phi i32 [outer: 0], [next: %next_j]\nINNER\n\
    %is_early = ult %j, 2\nbranch %is_early, next, late merge next\n\
    late: store @out, 0, %j\n%is_over = ule 4, %j\nbranch %is_over, tail, stays merge stays\n\
    stays: jump next\n\
    next: %next_j = add %j, %step\njump inner\n\
    tail: %goes_on = ult %i, 3\nbranch %goes_on, again, done merge again\n\
    again: %next_i = add %i, %step\njump outer\n\
    done: return\n";

#[test]
fn a_discarded_lane_leaves_loops_that_would_not_end_for_it() {
    const PLACES: [&str; 3] = ["BEFORE", "OUTER", "INNER"];
    let case = Case::from_json(br#"{"invocations": [{"inputs": [{"location": 0, "words": [0]}]}]}"#).unwrap();
    for (place, passes) in PLACES.into_iter().flat_map(|place| [(place, Passes::all()), (place, Passes::empty())]) {
        let shader = NEST.replace(place, "discard %stands_still");
        let shader = PLACES.iter().fold(shader, |shader, other| shader.replace(other, ""));
        let (mut options, mut memory) = (Options::default(), vec![0; 1 << 16]);
        options.passes = passes;
        for target in CHIPS.map(Target::new) {
            verified(&shader, &target, &options, 0.0);
            let program = compile(shader.as_bytes(), &mut memory, &options, &target).unwrap();
            let outcome = &simulate(&program, &case).unwrap()[0];
            let groups = outcome.executed.groups.unwrap();
            assert!(outcome.discarded && groups < 100, "{place}: {groups} groups");
        }
    }
}

#[test]
fn an_integer_input_is_flat_without_saying_so() {
    let shader = "kiln-ir 1\nshader fragment\n@in = variable input i32\n@out = variable output i32\n\
        %n = load i32 @in, 0\nstore @out, 0, %n\nreturn\n";
    for chip in CHIPS {
        verified(shader, &Target::new(chip), &Options::default(), 0.0);
    }
}

#[test]
fn a_load_past_the_end_of_a_built_in_is_refused() {
    let built_ins = [
        ("vertex", "InstanceIndex", 4),
        ("vertex", "VertexIndex", 12),
        ("fragment", "FrontFacing", 4),
        ("fragment", "SampleMask", 4),
        ("fragment", "FragCoord", 16),
        ("compute size_x=1 size_y=1 size_z=1", "WorkgroupId", 12),
    ];
    for (stage, name, end) in built_ins {
        let compiled = |offset| {
            let shader = format!(
                "kiln-ir 1\nshader {stage}\n@in = variable input i32x4 built_in={name}\n\
                 @out = variable global bytes=4\n%n = load i32 @in, {offset}\nstore @out, 0, %n\nreturn\n"
            );
            let shader = if stage == "vertex" { shader.replace("global bytes=4", "output i32") } else { shader };
            try_compile(&shader, Chip::Cypress)
        };
        assert_eq!(compiled(0), Ok(()), "{name}");
        assert!(compiled(end).unwrap_err().to_string().contains("past the end of a built-in"), "{name}");
    }
}

#[test]
fn a_store_past_the_end_of_a_built_in_is_refused() {
    for (stage, name, end) in [("vertex", "PointSize", 4), ("vertex", "Position", 16), ("fragment", "FragDepth", 4)] {
        let compiled = |offset| {
            let shader = format!(
                "kiln-ir 1\nshader {stage}\n@out = variable output f32x4 built_in={name} bytes=32\n\
                 store @out, {offset}, 0.5\nreturn\n"
            );
            try_compile(&shader, Chip::Cypress)
        };
        assert_eq!(compiled(end - 4), Ok(()), "{name}");
        assert!(compiled(end).unwrap_err().to_string().contains("past the end of a built-in"), "{name}");
    }
}

#[test]
fn an_access_to_part_of_a_dword_is_refused() {
    for access in ["%result = load f32 @in, 2 align=2", "%result = fneg %x\nstore @out, 1, %x align=1"] {
        let refusal = try_compile(&vertex_shader("", access), CHIPS[0]);
        assert!(refusal.unwrap_err().to_string().contains("not aligned to four bytes"));
    }
}

#[test]
fn each_clip_and_cull_distance_is_reported_as_the_element_that_it_is() {
    let declarations = "@clip = variable output f32 built_in=ClipDistance bytes=16\n\
        @cull = variable output f32 built_in=CullDistance bytes=16";
    for stores in [
        &[("cull", 1)][..],
        &[("clip", 2)],
        &[("clip", 0), ("cull", 1)],
        &[("cull", 0), ("cull", 3), ("clip", 1)],
        &[("clip", 1), ("clip", 3), ("cull", 2)],
    ] {
        let store =
            |((name, element), lane): (&(&str, u32), char)| format!("store @{name}, {}, %{lane}\n", 4 * element);
        let body: String = stores.iter().zip("xyz".chars()).map(store).collect();
        let shader = vertex_shader(declarations, &format!("{body}%result = fneg %w"));
        for chip in CHIPS {
            verified(&shader, &Target::new(chip), &Options::default(), 0.0);
        }
    }
}

/// Only a kill excuses it.
#[test]
fn a_pixel_that_branches_on_an_unwritten_register_and_lives_is_a_fault() {
    let shader = include_str!("../filetests/interpreter/a-discarded-pixel-may-branch-on-an-undefined-value.kir");
    let (mut memory, mut options) = (vec![0; 1 << 16], Options::default());
    options.passes = Passes::empty();
    let case = Case::from_json(br#"{"invocations": [{"inputs": [{"location": 0, "words": [0, 5]}]}]}"#).unwrap();
    let kept = shader.replace("discard %drop", "");
    let program = compile(kept.as_bytes(), &mut memory, &options, &Target::new(Chip::Cypress)).unwrap();
    let fault = simulate(&program, &case).unwrap_err().to_string();
    assert!(fault.contains("depends on a register that was never written"), "{fault}");
}
