//! `split-64bit`, `vectorize`, and the cut to legal messages.

use shaderkiln::{Options, Passes};

use super::script::{check_rows, intel, run, text};
use crate::support::{TIDYING, with_passes};

const BOTH: Passes = Passes::SPLIT_64BIT.union(Passes::VECTORIZE);

fn check(rows: &[(&str, &str)]) {
    check_rows("compute", &intel(BOTH), rows);
}

fn check_unchanged(stage: &str, options: &Options, scripts: &[&str]) {
    check_rows(stage, options, &scripts.iter().map(|&script| (script, "")).collect::<Vec<_>>());
}

#[test]
fn wide_lanes_become_dwords_in_one_access() {
    let rows = [
        ("load i64 a 0", "load a 0..8"),
        ("store f64x2 %far 16*i", "store %far 16*i+0..16"),
        ("store i64 hot 8; load f64 async 0; store i64 sync 0", "store hot 8..16; load async 0..8; store sync 0..8"),
        ("store i64x4 stack 0; load i64 shared 0", "store stack 0..32; load shared 0..8"),
        ("load i64 a 0 volatile; store i64 a 8 volatile", ""),
        ("%old = atomic i64 @a, 0, %far op=add", ""),
    ];
    check_rows("compute", &intel(Passes::SPLIT_64BIT), &rows);
    let kept = text("compute", "load i64 %far 8*i align=8 nontemporal", &intel(Passes::SPLIT_64BIT));
    assert!(kept.contains("align=8 nontemporal"), "{kept}");
    check_unchanged("compute", &intel(Passes::VECTORIZE), &["load i64 a 0; load i32 a 8"]);
}

#[test]
fn neighbours_join_into_the_fewest_messages() {
    check(&[
        ("load i64 a 0; load i32 a 8; load f32 a 12", "load a 0..16"),
        ("store i32 a 12; store i64 a 0; load i32 only 0; store i32 a 8", "load only 0..4; store a 0..16"),
        ("load f64x3 a 0", "load a 0..16; load a 16..24"),
        ("load i32 a 0; load i32 a 8", "load a 0..12"),
        ("store i32 a 0; store i32 a 8", ""),
        ("load i32 a 0; store i32 b 4*i; load i32 a 4", ""),
        ("load i32 a 0; store i32 only 4*i; load i32 a 4", "load a 0..8; store only 4*i+0..4"),
        ("store i32 a 0; load i32 a 0; store i32 a 4", "store a 0..8"),
        ("store i32 a 0; barrier buffer; store i32 a 4", ""),
        ("store i32x3 a 0; store i16 a 6; store i32 a 12", "store a 0..16"),
        ("store i32 a 0; store i32 a 0", "store a 0..4"),
        ("load i32 a 0; load i32 a 16", ""),
        ("load i32 a 28; load i32 a 0", "load a 0..32"),
        ("load i32 a 0; load i32x4 a 24; load i32x4 a 40", "load a 0..4; load a 24..56"),
        ("load i8 a 0; load i8 a 1; load f16 a 2; load f32 a 4", "load a 0..8"),
        ("load i32 a 16*i|4; load i32 a 16*i; load i32 a 16*j", "load a 16*i+0..8; load a 16*i+0..4"),
        ("load i32 a i|4 align=1; load i32 a i align=1", ""),
        ("%next = add %far, 8; load i32 %next 0; load i64 %far 0", "load %far 0..12"),
        ("load i32 a 0; load i32 a 4 nontemporal; load i32 b 4", ""),
    ]);
}

#[test]
fn messages_have_legal_sizes() {
    check(&[
        ("store i32x7 a 0", "store a 0..16; store a 16..28"),
        ("load i32x16 a 0 volatile", "load a 0..32; load a 32..64"),
        ("store i8x3 a 0", "store a 0..2; store a 2..3"),
        ("store i32x3 stack 4; store i32 stack 16; store i32x2 stack 20", "store stack 4..16; store stack 16..28"),
        ("store i32x3 a 4; store i32 a 16; store i32x2 a 20", "store a 4..20; store a 20..28"),
        ("load i16x2 a 2*i; load i16x2 a 2*i+4; load i16x4 a 2*i+8", "load a 2*i+0..8; load a 2*i+8..16"),
        ("load i16x2 a 2; load i16x2 a 6; load i16x4 a 10", "load a 2..18"),
    ]);
    let mut options = intel(BOTH);
    let script = "load f32x4 a 0; load f32x4 a 16";
    check_rows("compute", &options, &[(script, "load a 0..32")]);
    options.memory.eight_dword_messages = false;
    check_rows("compute", &options, &[(script, "")]);
}

#[test]
fn no_access_passes_one_that_may_overlap_it() {
    let scripts = [
        "load i32 a 0; store i32 a 4*i; load i32 a 4",
        "load i32 a 0; store i32 %far 4; load i32 a 4",
        "store i32 a 0; load i32 b 0; store i32 a 4",
        "store i32 a 0; store i32 b 0; store i32 a 4",
        "store i32 a 0; load i32x2 a 0; store i32 a 4",
        "store i32 shared 0; store i32 shared 4*i; load i32 shared 0",
        "store i32 a 0; store i32 a 0 nontemporal; store i32 a 4",
    ];
    check_unchanged("compute", &intel(BOTH), &scripts);
    check(&[
        ("load i32 a 16*i; store i32 a 16*j+8; load i32 a 16*i+4", "load a 16*i+0..8; store a 16*i+8..12"),
        ("store i32 shared 0; store i32 private 0; store i32 shared 4", "store private 0..4; store shared 0..8"),
    ]);
}

#[test]
fn a_helpers_store_is_not_forwarded() {
    check_unchanged("fragment", &intel(BOTH), &["store i32 a 0; load i32 a 0"]);
}

#[test]
fn no_access_passes_a_fence() {
    let ray = "trace_ray @scene, 0, 255, 0, 0, 0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 9.0, @payload";
    let fences = [
        ("compute", "barrier control"),
        ("compute", "%old = atomic i32 @only, 0, 1 op=add"),
        ("compute", "load i32 only 0 volatile"),
        ("compute", "%texel = vector %i, %i, %i, %i; image_store @image, 0, %texel"),
        ("compute", "if; store i32 only 0; end"),
        ("fragment", "%ends = ult %i, 4; discard %ends"),
        ("any_hit", "%ends = ult %i, 4; ignore_intersection %ends"),
        ("any_hit", "%ends = ult %i, 4; terminate_ray %ends"),
        ("ray_generation", ray),
        ("ray_generation", "execute_callable 0, @callable"),
    ];
    for (stage, fence) in fences {
        for op in ["load", "store"] {
            let script = format!("{op} i32 a 0; {fence}; {op} i32 a 4");
            let shape = run(stage, &script, &intel(BOTH), &[(0, 0), (7, 7)]).shape;
            assert!(shape.starts_with(&format!("{op} a 0..4")) && shape.ends_with(&format!("{op} a 4..8")), "{shape}");
        }
    }
}

#[test]
fn the_window_is_150_instructions_and_joining_shortens_it() {
    let work = |count| (0..count).map(|n| format!("%w{} = mul %w{n}, %j;", n + 1)).collect::<String>();
    let apart = |count| format!("%w0 = not %i; load i32 a 0; {} load i32 a 4", work(count));
    check(&[(&apart(149), "load a 0..8"), (&apart(150), "")]);
    let between = "load i32 uniform 0;".repeat(200);
    check(&[(&format!("load i32 a 0; {between} load i32 a 4"), "load a 0..8; load uniform 0..4")]);
}

#[test]
fn a_robust_access_acts_as_its_parts_did() {
    let mut options = intel(BOTH);
    options.memory.checked_bounds = true;
    let rows = [
        ("load i32 a 252; load i32 a 256", "load a 252..260"),
        ("store i32 a 248; store i64 a 252 align=4", "store a 248..260"),
        ("store i32 a 64*i; store i64 a 64*i+4 align=4", "store a 64*i+0..12"),
        ("store i32 a 256; load i32 a 256", ""),
        ("load i16 a 254; load i16 a 256", ""),
        ("load i32 a 4*i+-4; load i32 a 4*i", ""),
        ("load i32 a -4; load i32 a 0", ""),
        ("%k = and %i, 7; load i32 a 4*k; load i32 a 4*k+4", "load a 4*i+0..8"),
    ];
    check_rows("compute", &options, &rows);
    options.profile = Options::default().profile;
    check_unchanged("compute", &options, &["load i32 a 0; load i32 a 4"]);
}

#[test]
fn the_generic_profile_makes_only_vectors_that_spirv_can_place() {
    let rows = [
        ("load i64 a 0; load i32 a 8; load f32 a 12", "load a 0..16"),
        ("store f32 a 16*i; store f32 a 16*i+4; store f32 a 16*i+8", "store a 16*i+0..12"),
        ("load i32 %far 4; load i32 %far 8", "load %far 4..12"),
        ("load i32 a 4; load i32 a 8", ""),
        ("load i32 a 0; load i32 a 8", ""),
        ("load f32x4 a 0; load f32x4 a 16", ""),
        ("load f64x3 a 0", ""),
        ("load i16 a 0; load i16 a 2", ""),
        ("store i32 private 0; store i32 private 4", ""),
    ];
    check_rows("compute", &with_passes(BOTH | TIDYING), &rows);
    let mut options = with_passes(BOTH);
    options.profile = shaderkiln::Profile::R600;
    check_unchanged("compute", &options, &["load i32 a 0; load i32 a 4"]);
}
