//! What the oracle defines, what it leaves open, and that it can tell two results apart.

use shaderkiln::ir::Ir;
use shaderkiln::{Options, with_ir};

use super::{Interpreter, Linked};
use crate::{Case, Outcome, Word, with_stages};

const PIXEL: &str = r#"{"invocations": [{"inputs": [{"location": 0, "words": [0], "ddx": [1], "ddy": [0]}]}]}"#;

fn run(shader: &str, case: &str) -> Result<Outcome, String> {
    let (source, case) =
        (format!("kiln-ir 1\n{}", shader.replace('|', "\n")), Case::from_json(case.as_bytes()).unwrap());
    let outcome = with_ir(source.as_bytes(), &mut vec![0; 1 << 16], &Options::default(), |ir, _| {
        Interpreter { step_limit: 1000, ..Interpreter::new(ir) }.invoke(&case.invocations[0])
    });
    outcome.map_err(|error| error.to_string())
}

/// Runs `body` on a quad in which `%x` is 0 on the left and 1 on the right, and writes `%y`.
fn pixel(body: &str) -> Result<Outcome, String> {
    let head = "shader fragment|@x = variable input f32|@y = variable output f32|entry: %x = load f32 @x, 0";
    run(&format!("{head}|{body}|store @y, 0, %y|return"), PIXEL)
}

fn is_defined(body: &str) -> bool {
    let outcome = pixel(body).unwrap();
    !outcome.unspecified && outcome.outputs[0].words[0].defined != 0
}

#[test]
fn an_unspecified_value_taints_only_what_depends_on_it() {
    let quotient = "%zero = f_to_u i32 %x|%bad = udiv 1, %zero|%f = u_to_f f32 %bad|%c = flt %f, 1.0";
    assert!(!is_defined(&format!("{quotient}|%y = fadd %f, 1.0")));
    assert!(is_defined(&format!("{quotient}|%y = select false, %f, 1.0")));
    assert!(is_defined(&format!("{quotient}|%d = and %c, false|%y = select %d, 2.0, 1.0")));
    assert!(!is_defined(&format!("{quotient}|branch %c, a, m|a: jump m|m: %y = fneg %x")));
}

#[test]
fn a_derivative_needs_its_neighbour_at_the_same_instruction() {
    let arm =
        |op| format!("%c = flt %x, 0.5|branch %c, a, m|a: %d = {op} %x|jump m|m: %y = phi f32 [a: %d], [entry: %x]");
    assert!(is_defined(&arm("ddy")) && !is_defined(&arm("ddx")));
    assert!(is_defined("%c = flt 0.5, %x|demote %c|%y = ddx %x"));
    assert!(!is_defined("%c = flt 0.5, %x|discard %c|%y = ddx %x"));
}

#[test]
fn a_result_of_a_derivative_without_its_neighbour_is_reported_as_unspecified() {
    let outcome = |ending: &str, y: &str| pixel(&format!("%c = flt 0.5, %x|{ending} %c|%d = ddx %x|%y = {y}")).unwrap();
    assert!(outcome("discard", "fneg %d").unspecified && !outcome("discard", "fneg %d").is_lost);
    assert!(!outcome("discard", "fneg %x").unspecified && !outcome("demote", "fneg %d").unspecified);
}

#[test]
fn an_endless_loop_meets_the_step_limit() {
    assert!(run("shader vertex|jump a|a: jump a", PIXEL).unwrap_err().contains("limit of 1000 interpreter steps"));
}

#[test]
fn a_barrier_waits_for_the_whole_workgroup() {
    let shader = "shader compute size_x=3|@i = variable input i32 built_in=LocalInvocationIndex
        @shared = variable shared bytes=12|@out = variable global bytes=12
        %i = load i32 @i, 0|%own = mul %i, 4|%other = sub 8, %own
        store @shared, %own, %i|barrier control shared|%seen = load i32 @shared, %other
        %old = atomic i32 @out, %own, %seen op=add|return";
    let case =
        r#"{"invocations": [{"workgroups": [1, 2, 1], "buffers": [{"set": 0, "binding": 0, "words": [0, 0, 7]}]}]}"#;
    let words: Vec<_> = run(shader, case).unwrap().buffers[0].words.iter().map(|word| word.bits).collect();
    assert_eq!(words, [4, 2, 7]);
}

#[test]
fn outcomes_differ_by_one_bit_unless_a_tolerance_or_a_nan_excuses_it() {
    let [one, next, nan, other_nan] = ["1.0", "1.0000001", "0x7fc00000:f32", "0xffc00001:f32"]
        .map(|y| pixel(&format!("%y = bitcast f32 {y}")).unwrap());
    assert!(one.admits(&next, 0.0).is_err() && one.admits(&next, 1e-6).is_ok());
    assert!(nan.admits(&other_nan, 0.0).is_ok() && nan.admits(&one, 0.0).is_err() && one.admits(&nan, 1.0).is_err());
    assert!(one.admits(&pixel("discard true|%y = fneg %x").unwrap(), 1.0).is_err());
}

#[test]
fn no_tolerance_excuses_a_lost_infinity_or_a_zero_for_a_small_number() {
    let admits = |wanted: &str, got: &str| {
        let [wanted, got] = [wanted, got].map(|y| pixel(&format!("%y = bitcast f32 {y}")).unwrap());
        wanted.admits(&got, 1e-3).is_ok()
    };
    const NAN: &str = "0x7fc00000:f32";
    for (wanted, got) in [("inf", "inf"), (NAN, NAN), ("0.0005", "0.0005001"), ("0.0", "0.000001"), ("0.0", "-0.0")] {
        assert!(admits(wanted, got), "{got} for {wanted}");
    }
    let others = [("inf", "1.0"), ("inf", "-inf"), ("inf", NAN), (NAN, "1.0"), (NAN, "inf"), ("0.0", "0.0005")];
    for (wanted, got) in [("0.0005", "0.0"), ("0.0005", "0.0009"), ("0.0000001", "0.0")].into_iter().chain(others) {
        assert!(!admits(wanted, got), "{got} for {wanted}");
    }
}

#[test]
fn an_extra_output_differs_unless_another_path_writes_it() {
    let outcome = |body: &str| {
        run(&format!("shader vertex|@a = variable output i32|@b = variable output i32 location=1|{body}|return"), PIXEL)
    };
    let [one, both, either] = ["jump end", "jump more", "branch false, more, end"].map(|start| {
        let more = if start == "jump end" { "" } else { "more: store @b, 0, 2|jump end" };
        outcome(&format!("store @a, 0, 1|{start}|{more}|end:")).unwrap()
    });
    assert!(one.admits(&both, 0.0).unwrap_err().contains("location 1, which the shader never writes"));
    assert_eq!(either.admits(&both, 0.0), Ok(()));
}

#[test]
fn an_element_past_the_end_of_its_array_is_unspecified() {
    for (element, is_inside) in [(1, true), (2, false)] {
        let shader = format!(
            "shader vertex|@blocks = variable uniform bytes=4 elements=2 elements|@out = variable output i32
            %block = element @blocks, {element}|%n = load i32 %block, 0|store @out, 0, %n|return"
        );
        let outcome = run(&shader, r#"{"invocations": [{}]}"#).unwrap();
        assert_eq!(outcome.outputs[0].words[0].defined == u32::MAX, is_inside);
    }
}

/// Runs a pipeline on the first invocation of `case`.
fn linked(shaders: &[&str], case: &str) -> Outcome {
    let sources: Vec<_> = shaders.iter().map(|shader| format!("kiln-ir 1\n{}", shader.replace('|', "\n"))).collect();
    let case = Case::from_json(case.as_bytes()).unwrap();
    let run = |stages: &[&Ir]| Linked::new(stages.iter().map(|ir| Interpreter::new(ir)).collect())?.run(&case);
    with_stages(&sources, &Options::default(), run).unwrap().remove(0)
}

/// The words, with `_` for those that are undefined.
fn shown(words: &[Word]) -> String {
    let show = |word: &Word| if word.defined == 0 { "_".into() } else { word.bits.to_string() };
    words.iter().map(show).collect::<Vec<_>>().join(" ")
}

fn listed(outcome: &Outcome) -> Vec<String> {
    let outputs = outcome.outputs.iter().map(|output| format!("{}: {}", output.name(), shown(&output.words)));
    let events = outcome.events.iter().map(|event| format!("{} {}", event.kind, shown(&event.words)));
    let captures = outcome.captures.iter().map(|each| format!("buffer {}: {}", each.buffer, shown(&each.words)));
    outputs.chain(events).chain(captures).collect()
}

#[test]
fn a_capture_packs_elements_and_leaves_gaps_alone() {
    let shader = "shader vertex xfb|@a = variable output i32x2 location=0 component=1 bytes=24 captured set=2 binding=28 elements=4
        @d = variable output i64x3 location=2 bytes=56 captured binding=48|@c = variable output i32 built_in=Layer captured set=2 binding=28 elements=24
        store @a, 0, 1|store @a, 4, 2|store @a, 20, 4|store @c, 0, 9|store @d, 16, 0x600000005:i64|store @d, 32, 7:i64|return";
    let outcome = run(shader, r#"{"invocations": [{}]}"#).unwrap();
    assert!(
        listed(&outcome).ends_with(&["buffer 0: _ _ _ _ 5 6 7 0 _ _ _ _", "buffer 2: 0 1 2 _ 4 0 9"].map(String::from))
    );
    let mut wrong = outcome.clone();
    wrong.captures[1].words[5].bits = 1;
    assert!(outcome.admits(&wrong, 0.0).unwrap_err().starts_with("captured buffer 2, word 5"));
    wrong.captures.pop();
    assert!(outcome.admits(&wrong, 0.0).unwrap_err().starts_with("the captured buffers"));
}

const PASSES_ON: &str = "shader vertex xfb|@in = variable input i32|@out = variable output i32 captured binding=4
    %x = load i32 @in, 0|store @out, 0, %x|return";
const TWO_VERTICES: &str = r#"{"invocations": [{"inputs": [{"location": 0, "words": [10]}, {"location": 0, "vertex": 1, "words": [20]}],
    "built_ins": {"PatchVertices": [2], "PrimitiveId": [3], "TessLevelOuter": [5, 6, 7, 8]}, "domain_points": [[0, 0], [0, 0]]}]}"#;

#[test]
fn an_emit_takes_the_outputs_of_its_stream_up_to_the_maximum_of_each_instance() {
    let geometry = "shader geometry xfb input_lines output_points output_vertices=2 invocations=2
        @in = variable input i32 elements elements=2|@id = variable input i32 built_in=InvocationId
        @a = variable output i32|@b = variable output i32 location=1 stream=1 captured set=1 binding=4
        %id = load i32 @id, 0|%v = element @in, %id|%x = load i32 %v, 0
        store @a, 0, %id|store @b, 0, %x|emit_vertex immediate=1|store @b, 0, 99|emit_vertex|store @a, 0, 98|emit_vertex|return";
    let emits = ["emit_vertex 1", "emit_vertex 0"];
    let wanted = [&["location 1: 10 _ _ _", "location 1 index 2: 20 _ _ _"], &emits[..], &emits, &["buffer 1: 10 20"]];
    assert_eq!(listed(&linked(&[PASSES_ON, geometry], TWO_VERTICES)), wanted.concat());
}

#[test]
fn a_patch_passes_a_missing_control_shader_and_loses_what_is_not_read() {
    let evaluation = "shader tessellation_evaluation isolines|@in = variable input i32 elements elements=32
        @count = variable input i32 built_in=PatchVertices|@a = variable output i32x3|@b = variable output i32 location=1
        %count = load i32 @count, 0|%v = element @in, 1|%x = load i32 %v, 0|%w = element @in, 2|%y = load i32 %w, 0
        store @a, 0, %x|store @a, 4, 1|store @a, 8, %count|store @b, 0, %y|return";
    let fragment = "shader fragment|@a = variable input i32x3 flat|@id = variable input i32 built_in=PrimitiveId flat
        @out = variable output i32|%a = load i32x3 @a, 0|%x = extract %a lane=0|%y = extract %a lane=1|%z = extract %a lane=2
        %id = load i32 @id, 0|%xz = add %x, %z|%sum = add %xz, %id|store @out, 0, %sum|return";
    let vertex = |index| [format!("location 0{index}: 20 _ 2 _"), format!("PrimitiveId{index}: 3")];
    let wanted = [&vertex("")[..], &vertex(" index 1"), &["tessellate 5 6".into()]].concat();
    assert_eq!(listed(&linked(&[PASSES_ON, evaluation, fragment], TWO_VERTICES)), wanted);
    // The patch has no third vertex.
    assert_eq!(
        listed(&linked(&[PASSES_ON, evaluation], TWO_VERTICES))[..2],
        ["location 0: 20 1 2 _", "location 0 index 1: 20 1 2 _"]
    );
}
