//! Stream-out by the target's list, against the same captures in the shader's own layouts.

use kiln_emulate::{Outcome, simulate};
use shaderkiln::r600::registers::{Domain, StageRegisters, StreamOut};
use shaderkiln::r600::{Capture, Chip, Program, Target, Varying, VaryingNumber};

use crate::{CHIPS, LATE_CHIPS, agree, build, random_case, text};

fn capture(location: u8, components: std::ops::Range<u8>, stream: u8, buffer: u8, offset: u16) -> Capture {
    let mut capture = Capture::new(location, components.len() as u8, buffer, offset);
    (capture.component, capture.stream) = (components.start, stream);
    capture
}

fn stream_out(program: &Program) -> StreamOut {
    let StageRegisters::Vertex(vertex) = program.copy_shader.map_or(program.registers, |copy| copy.registers).stage
    else {
        panic!("it is not the VS stage")
    };
    vertex.stream_out
}

/// Outputs of both kinds, and the values that they get: from a uniform, but for one constant.
const OUTPUTS: &str = "@u = variable uniform bytes=32\n@position = variable output f32x4 built_in=Position
    @size = variable output f32 built_in=PointSize\n@v = variable output f32x4 location=31\n@k = variable output f32 location=2";
const STORES: &str = "%p = load f32x4 @u, 0\n%v = load f32x4 @u, 16\n%s = extract %p lane=0
    store @position, 0, %p\nstore @size, 0, %s\nstore @v, 0, %v\nstore @k, 0, 3.5";

/// What each of `captures` takes, as more outputs that have it in their layouts.
fn as_layouts(captures: &[Capture], strides: [u16; 4]) -> [String; 2] {
    let lanes = captures.iter().flat_map(|capture| (0..capture.count).map(move |lane| (capture, lane)));
    let each = lanes.enumerate().map(|(n, (capture, lane))| {
        let (set, offset) = (capture.buffer, 4 * (capture.offset + u16::from(lane)));
        let place = format!("location={} set={set} binding={} elements={offset}", 3 + n, 4 * strides[usize::from(set)]);
        let value = match capture.location {
            Varying::POSITION => format!("extract %p lane={}", capture.component + lane),
            Varying::POINT_SIZE => "extract %p lane=0".into(),
            31 => format!("extract %v lane={}", capture.component + lane),
            _ => "fadd 3.0, 0.5".into(),
        };
        (format!("@c{n} = variable output f32 {place} captured\n"), format!("%c{n} = {value}\nstore @c{n}, 0, %c{n}\n"))
    });
    let (declarations, stores): (String, String) = each.unzip();
    [declarations, stores]
}

fn captured(outcome: &Outcome) -> String {
    assert!(!outcome.captures.is_empty());
    format!("{:?}", outcome.captures)
}

#[test]
fn any_run_of_any_output_is_captured_even_twice_or_if_nothing_else_wants_it() {
    let strides = [9, 0, 0, 6];
    let captures = [
        capture(31, 1..4, 0, 0, 0),
        capture(Varying::POSITION, 0..4, 0, 0, 4),
        capture(31, 3..4, 0, 3, 0),
        capture(Varying::POSITION, 2..4, 0, 3, 1),
        capture(Varying::POINT_SIZE, 0..1, 0, 3, 5),
        capture(2, 0..1, 0, 1, 2),
    ];
    let [more, more_stores] = as_layouts(&captures, strides);
    let withheld = [2, 31].map(|location| VaryingNumber::new(location, VaryingNumber::NONE));
    for (header, end, chips) in [
        ("vertex", "", &CHIPS[..]),
        ("tessellation_evaluation", "", &LATE_CHIPS),
        ("geometry input_points output_points output_vertices=1", "emit_vertex", &CHIPS),
    ] {
        let plain = text(header, OUTPUTS, &format!("{STORES}\n{end}"));
        let laid_out =
            text(&format!("{header} xfb"), &format!("{OUTPUTS}\n{more}"), &format!("{STORES}\n{more_stores}{end}"));
        for &chip in chips {
            let (mut target, case) = (Target::new(chip), random_case(&laid_out, 1, 1));
            target.key.domain = Some(Domain::Quads);
            let witness = agree(&laid_out, &target, &case);
            (target.captures, target.capture_strides) = (&captures, strides);
            let [mut linked, mut numbered] = [target; 2];
            (linked.fragment_inputs, numbered.output_numbers) = (Some(&[][..]), &withheld[..]);
            for (target, parameters) in [(target, 2), (linked, 0), (numbered, 0)] {
                let program = build(&plain, &target).unwrap();
                let [got, wanted] = [program, witness].map(|program| captured(&simulate(&program, &case).unwrap()[0]));
                assert_eq!(got, wanted, "{chip}, {header}");
                assert_eq!((stream_out(&program), program.outputs.len()), (stream_out(&witness), parameters));
            }
        }
    }
}

#[test]
fn each_stream_has_its_own_captures() {
    let shader = |xfb, [first, second]: [&str; 2]| {
        let declarations = format!(
            "@a = variable output i32 flat {first}\n@b = variable output i32 flat location=1 stream=2 {second}"
        );
        let body = "store @a, 0, 7\nemit_vertex\nstore @b, 0, 8\nemit_vertex immediate=2\nstore @b, 0, 9\nemit_vertex immediate=2";
        text(&format!("geometry input_points output_points output_vertices=3 {xfb}"), &declarations, body)
    };
    let (laid_out, captures) = (
        shader("xfb", ["set=1 captured", "elements=4 captured"]),
        [capture(0, 0..1, 0, 1, 0), capture(1, 0..1, 2, 0, 1)],
    );
    for chip in LATE_CHIPS {
        let (mut target, case) = (Target::new(chip), random_case(&laid_out, 1, 1));
        let witness = agree(&laid_out, &target, &case);
        target.captures = &captures;
        let program = build(&shader("", [""; 2]), &target).unwrap();
        let [got, wanted] = [program, witness].map(|it| (captured(&simulate(&it, &case).unwrap()[0]), stream_out(&it)));
        assert_eq!(got, wanted);
    }
}

#[test]
fn a_list_that_cannot_be_captured_is_refused_by_location() {
    let (shader, whole) = (text("vertex", OUTPUTS, STORES), capture(31, 0..4, 0, 0, 0));
    for (captures, message) in [
        (vec![capture(5, 0..1, 0, 0, 0)], "location 5: the target captures an output that the shader does not have"),
        (vec![capture(2, 0..1, 1, 0, 0)], "location 2: the target captures an output that the shader does not have"),
        (vec![capture(31, 3..5, 0, 0, 0)], "location 31: a capture is not one to four components"),
        (vec![capture(31, 0..0, 0, 0, 0)], "location 31: a capture is not one to four components"),
        (vec![capture(2, 0..1, 0, 4, 0)], "4 stream-out buffers"),
        (vec![whole, capture(2, 0..1, 0, 0, 3)], "location 2: two captures overlap"),
        (vec![capture(31, 0..4, 0, 1, 1)], "location 31: a captured output runs past its buffer's stride"),
        (vec![capture(31, 0..4, 0, 0, 1020)], "4092 bytes in a captured vertex"),
        ((0..129).map(|offset| capture(2, 0..1, 0, 0, offset)).collect(), "128 captures"),
    ] {
        let mut target = Target::new(Chip::Cypress);
        (target.captures, target.capture_strides) = (&captures, [0, 4, 0, 0]);
        let refusal = build(&shader, &target).unwrap_err().to_string();
        assert!(refusal.contains(message), "{message}: {refusal}");
    }
}
