//! The layouts of the Intel profile, pinned by number, and the interpreter's faults.

use kiln_emulate::{Case, Interpreter, Outcome};
use shaderkiln::passes::optimize;
use shaderkiln::{ErrorKind, Passes};

use super::script::{intel, shape};
use crate::support::{TIDYING, optimize_and_run, with_ir};

const RAY: &str = "0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0";

fn source(stage: &str, variables: &str, body: &str) -> String {
    format!("kiln-ir 1\nshader {stage}\n{variables}\nentry:\n{body}\nreturn\n").replace("; ", "\n")
}

/// The URB messages and the text of a lowered shader, which must give the same results.
fn lower(stage: &str, variables: &str, body: &str) -> (String, String) {
    let source = source(stage, variables, body);
    with_ir(&source, |ir, arena| {
        let case = Case::random(ir, 1, 16);
        let lowered = optimize_and_run(ir, arena, &intel(TIDYING), &case);
        let specified = lowered.before.iter().filter(|outcome| !outcome.unspecified);
        assert!(specified.into_iter().any(|outcome| !outcome.outputs.is_empty() || !outcome.events.is_empty()));
        assert_eq!(Outcome::all_admit(&lowered.before, &lowered.after, 0.0), Ok(()), "{}", lowered.text);
        (shape(ir), lowered.text)
    })
}

#[test]
fn each_output_of_a_vertex_has_its_channels() {
    let rows = [
        ("i32 built_in=PrimitiveShadingRateKHR", "0, 1", "0/01"),
        ("i32 built_in=Layer", "0, 1", "0/02"),
        ("i32 built_in=ViewportIndex", "0, 1", "0/04"),
        ("f32 built_in=PointSize", "0, 1.0", "0/08"),
        ("f32x4 built_in=Position", "0, %four", "1/0F"),
        ("f32 built_in=CullDistance bytes=8", "4, 1.0", "3/01"),
        ("f32x4 location=3", "0, %four", "7/0F"),
        ("f32 location=0 component=2", "0, 1.0", "4/04"),
        ("f16 location=0 component=1", "0, 1.0:f16", "4/02"),
        ("f64x3 location=1", "0, %doubles", "5/3F"),
        ("f32x4 location=1 bytes=64", "%row, %four", "1*i+5/0F"),
        ("f32x4 location=1", "%lane, 1.0", "1*i+5/?"),
    ];
    let values = "%i = load i32 @i, 0; %row = shl %i, 4; %lane = shl %i, 2; %x = u_to_f f32 %i; %d = u_to_f f64 %i; \
                  %four = vector %x, 1.0, 2.0, 3.0; %doubles = vector %d, %d, %d";
    for (output, stored, wanted) in rows {
        let clip = "@clip = variable output f32 built_in=ClipDistance bytes=12";
        let variables = format!("@i = variable input i32; {clip}; @o = variable output {output}");
        assert_eq!(lower("vertex", &variables, &format!("{values}; store @o, {stored}")).0, wanted, "{output}");
    }
}

#[test]
fn the_base_of_a_message_is_the_whole_index() {
    let variables = "@i = variable input i32; @o = variable output f32 location=1 bytes=128";
    let body = "%i = load i32 @i, 0; %back = sub 0, %i; %row = shl %back, 4; %at = add %row, 64; store @o, %at, 1.0";

    let (_, text) = lower("vertex", variables, body);

    assert!(text.contains("slot=5"), "only the variable's own slot may be added to the base: {text}");
}

#[test]
fn a_patch_has_its_levels_and_constants_before_its_vertices() {
    let variables = "@id = variable input i32 built_in=InvocationId; \
                     @inner = variable output f32 built_in=TessLevelInner bytes=8 patch; \
                     @outer = variable output f32 built_in=TessLevelOuter bytes=16 patch; \
                     @constant = variable output f32 location=1 patch; \
                     @each = variable output f32 location=0 elements=3 elements";
    let body = "%id = load i32 @id, 0; %x = u_to_f f32 %id; %own = element @each, %id; store %own, 0, %x; \
                store @inner, 4, 2.0; store @outer, 0, 3.0; %lane = shl %id, 2; store @outer, %lane, %x; \
                barrier control output; %last = element @each, 2; %theirs = load f32 %last, 0; store @constant, 0, %theirs";
    let (messages, _) = lower("tessellation_control output_vertices=3", variables, body);
    assert_eq!(messages, "5*i+8/01; 0/04; 1/08; 1*i+1/?; barrier; read 18/01; 3/01");
}

#[test]
fn fragment_outputs_stay_out_of_the_urb() {
    assert_eq!(lower("fragment", "@color = variable output f32", "store @color, 0, 1.0").0, "");
}

#[test]
fn each_ray_built_in_is_read_from_its_region() {
    let rows = [
        ("ray_generation", "LaunchIdKHR", "i32x3", "hot_zone", 4),
        ("miss", "WorldRayOriginKHR", "f32x3", "async_stack", 64),
        ("miss", "WorldRayDirectionKHR", "f32x3", "async_stack", 76),
        ("miss", "RayTminKHR", "f32", "async_stack", 88),
        ("miss", "RayTmaxKHR", "f32", "async_stack", 92),
        ("miss", "IncomingRayFlagsKHR", "i32", "async_stack", 104),
        ("miss", "CullMaskKHR", "i32", "async_stack", 108),
        ("closest_hit", "RayTmaxKHR", "f32", "async_stack", 0),
        ("intersection", "RayTmaxKHR", "f32", "async_stack", 0),
        ("any_hit", "RayTmaxKHR", "f32", "async_stack", 32),
        ("any_hit", "HitKindKHR", "i32", "async_stack", 44),
        ("closest_hit", "PrimitiveId", "i32", "async_stack", 16),
        ("closest_hit", "RayGeometryIndexKHR", "i32", "async_stack", 20),
        ("intersection", "ObjectRayOriginKHR", "f32x3", "async_stack", 128),
        ("closest_hit", "ObjectRayDirectionKHR", "f32x3", "async_stack", 172),
        ("closest_hit", "InstanceId", "i32", "async_stack", 24),
        ("any_hit", "InstanceCustomIndexKHR", "i32", "async_stack", 56),
        ("any_hit", "ObjectToWorldKHR", "f32x12", "async_stack", 56),
        ("any_hit", "WorldToObjectKHR", "f32x12", "async_stack", 56),
    ];
    for (stage, built_in, ty, region, offset) in rows {
        let variables = format!("@b = variable input {ty} built_in={built_in}; @p = variable global {ty}");
        let source = source(stage, &variables, &format!("%v = load {ty} @b, 0; store @p, 0, %v"));
        with_ir(&source, |ir, arena| {
            let case = Case::random(ir, 1, 4);
            let lowered = optimize_and_run(ir, arena, &intel(TIDYING), &case);
            lowered.assert_same(&source, 0.0);
            let load = ir.body().find(|&value| ir[value].op().name() == "load").unwrap();
            let place = (ir[load].access().space().name(), ir.constant(ir.operand(load, 1)));
            assert_eq!(place, (region, Some(offset)), "{built_in} in {stage}");
        });
    }
}

#[test]
fn every_getter_of_an_array_of_queries_gives_what_it_gave() {
    const TYPE: u32 = 4479;
    let of_the_ray = [(6016, "f32"), (6017, "i32"), (6026, "bool"), (6029, "f32x3"), (6030, "f32x3")];
    let integers = [TYPE, 6019, 6020, 6021, 6022, 6023].map(|opcode| (opcode, "i32"));
    let others = [
        (6018, "f32"),
        (6024, "f32x2"),
        (6025, "bool"),
        (6027, "f32x3"),
        (6028, "f32x3"),
        (6031, "f32x12"),
        (6032, "f32x12"),
    ];
    let of_a_hit = integers.into_iter().chain(others).flat_map(|getter| [(getter, 0), (getter, 1)]);
    for ((opcode, ty), committed) in of_the_ray.map(|getter| (getter, 0)).into_iter().chain(of_a_hit) {
        let variables = "@scene = variable opaque acceleration_structure; @queries = variable ray_query elements=3 elements; \
                         @i = variable input i32; @result = variable global";
        let stored =
            if ty == "bool" { "%bits = select %got, 1, 0; store @result, 0, %bits" } else { "store @result, 0, %got" };
        let body = format!(
            "%i = load i32 @i, 0; %q = element @queries, %i; query_initialize %q, @scene, 4, 255, {RAY}; \
             %first = query_proceed bool %q; %type = query_get i32 %q immediate={TYPE}; %is_box = ne %type, 0; \
             branch %is_box, box, triangle merge on; box:; query_generate %q, 0.75; jump on; \
             triangle:; query_confirm %q; jump on; on:; %second = query_proceed bool %q; \
             %got = query_get {ty} %q flags={committed} immediate={opcode}; {stored}"
        );
        assert!(!lower("vertex", variables, &body).1.contains("query_get"));
    }
}

#[test]
fn what_the_profile_cannot_place_is_refused() {
    let rows = [
        (
            "any_hit",
            "@v = variable hit_attribute bytes=36",
            "%x = load f32 @v, 0; %y = feq %x, %x; terminate_ray %y",
            ErrorKind::Limit,
        ),
        ("vertex", "@v = variable output f32 location=5000", "store @v, 0, 1.0", ErrorKind::Limit),
        ("vertex", "@v = variable output f32 built_in=ClipDistance bytes=36", "store @v, 0, 1.0", ErrorKind::Limit),
        ("vertex", "@v = variable output f32 built_in=FragDepth", "store @v, 0, 1.0", ErrorKind::Unsupported),
        (
            "miss",
            "@v = variable incoming_payload f32; @own = variable hot_zone bytes=16",
            "store @v, 0, 1.0",
            ErrorKind::Unsupported,
        ),
    ];
    for (stage, variables, body, kind) in rows {
        let refusal =
            with_ir(&source(stage, variables, body), |ir, arena| optimize(ir, arena.scratch(), &intel(Passes::all())));
        assert_eq!(refusal.map_err(|error| error.kind()).err(), Some(kind), "{variables}");
    }
}

#[test]
fn the_interpreter_faults_outside_the_invocations_own_record() {
    let variables = "@zone = variable hot_zone bytes=16; @short = variable async_stack bytes=24; \
                     @frame = variable software_stack bytes=4 elements padded; @queries = variable sync_stack bytes=256 elements=2 elements";
    let faults = |body: &str| {
        with_ir(&source("miss", variables, body), |ir, _| Interpreter::new(ir).run(&Case::random(ir, 1, 1)).is_err())
    };
    let own = "%top = load i32 @zone, 0; %at = element @frame, %top";
    let callers = "%top = load i32 @zone, 0; %below = sub %top, 1; %at = element @frame, %below";
    for inside in ["store @zone, 12, 1", "store @short, 20, 1", &format!("{own}; store %at, 12, 1")] {
        assert!(!faults(inside), "{inside}");
    }
    let outside = [
        "store @zone, 16, 1",
        "%x = load i32x4 @short, 16",
        "%q = element @queries, 2; store %q, 0, 1",
        &format!("{own}; store %at, 16, 1"),
        &format!("{callers}; store %at, 0, 1"),
        "store @zone, 0, 99",
    ];
    for body in outside {
        assert!(faults(body), "{body}");
    }
}
