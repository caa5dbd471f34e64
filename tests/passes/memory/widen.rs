//! `widen-stores`

use shaderkiln::{Cached, Options, Passes};

use super::script::{MEMORY_PASSES, check_rows, intel, run, text};

fn alone() -> Options<'static> {
    intel(Passes::WIDEN_STORES)
}

#[test]
fn stores_become_whole_chunks() {
    let rows = [
        ("store i32x4 stack 0", ""),
        ("store i32x8 stack 32", ""),
        ("store f32 stack 0", "load stack 4..16; store stack 0..16"),
        ("store f32x2 stack 8", "load stack 0..8; store stack 0..16"),
        ("store f32x2 stack 4", "load stack 0..16; store stack 0..16"),
        ("store i64 stack 4 align=4", "load stack 0..16; store stack 0..16"),
        ("store i16 stack 38", "load stack 32..48; store stack 32..48"),
        ("store i32x5 stack 0", "load stack 20..32; store stack 0..32"),
        ("store i32x5 stack 12", "load stack 0..12; store stack 0..32"),
        ("store i32x2 stack 12", "load stack 0..32; store stack 0..32"),
        ("store i32x4 stack 4", "load stack 0..32; store stack 0..32"),
        ("store i32x8 stack 8", "load stack 0..8; store stack 0..32; load stack 40..48; store stack 32..48"),
        ("store i32x9 stack 0", "store stack 0..32; load stack 36..48; store stack 32..48"),
        (
            "store i32x16 stack 4",
            "load stack 0..4; store stack 0..32; store stack 32..64; load stack 68..80; store stack 64..80",
        ),
        ("store i32 stack 16*i+4", "load stack 16*i+0..16; store stack 16*i+0..16"),
        ("store i32 stack 0; store i32 stack 8", "load stack 0..16; store stack 0..16"),
        ("store i8 stack 0", "load stack 0..16; store stack 0..16"),
        ("store i32 hot 0", "load hot 4..16; store hot 0..16"),
        ("store i32 async 0", "load async 4..16; store async 0..16"),
        ("store i32 sync 0", "load sync 4..16; store sync 0..16"),
    ];
    check_rows("compute", &alone(), &rows);
    // The padding is now written beforehand, so that losing it would show.
    for (script, _) in rows {
        let fill = (0..4).map(|part| format!("store i32x16 stack {} volatile;", 64 * part)).collect::<String>();
        let messages = run("compute", &(fill + script), &intel(Passes::all()), &[(3, 0)]).messages[1];
        assert_eq!(messages.l1_stores, messages.region_stores, "{script}");
    }
}

#[test]
fn padding_that_is_at_hand_or_is_slack_is_not_loaded() {
    let rows = [
        ("load i32x4 stack 0; store i32 stack 4", "load stack 0..16; store stack 0..16"),
        ("store i32x3 stack 0; store i32 stack 12", "store stack 0..16"),
        ("store i32 slack 16", "store slack 16..32"),
        ("store i16 slack 16", "load slack 16..20; store slack 16..32"),
        // The second store may have changed what the load saw.
        (
            "load i32x4 stack 0; store i32x4 stack 16*i; store i32 stack 0",
            "load stack 0..16; store stack 16*i+0..16; load stack 4..16; store stack 0..16",
        ),
    ];
    check_rows("compute", &alone(), &rows);
}

#[test]
fn a_store_stays_unless_its_chunks_are_known_and_its_own() {
    let rows = [
        "store i32 stack 4*i",
        "store i32 short 0",
        "store i32 short 16 align=16",
        "store i32 a 0",
        "store i32 %far 0 align=16",
        "store i32 shared 0",
        "store i32 private 0",
        "store i32 stack 0 volatile",
        "%old = atomic i32 @stack, 0, %i op=exchange",
        "store i32 stack 0 l1_uncached",
    ];
    check_rows("compute", &alone(), &rows.map(|script| (script, "")));
    check_rows("compute", &alone(), &[("store i32 short 0 align=16", "load short 4..16; store short 0..16")]);
}

#[test]
fn a_region_needs_both_its_loads_and_its_stores_cached() {
    for policy in [Cached::LOADS, Cached::STORES, Cached::empty()] {
        let mut options = alone();
        options.memory.software_stack = policy;
        let rows = [("store i32 stack 0", ""), ("store i32 hot 0", "load hot 4..16; store hot 0..16")];
        check_rows("compute", &options, &rows);
        let lowered = run("closest_hit", "store i32x4 incoming 0", &options, &[(0, 0)]);
        assert_eq!(lowered.messages[1].l1_stores, u32::from(policy == Cached::STORES));
        assert_eq!(
            text("closest_hit", "store i32x4 incoming 0", &options).matches("l1_uncached").count(),
            2 - policy.iter().count()
        );
    }
}

#[test]
fn the_targets_options_are_obeyed() {
    let mut options = alone();
    options.memory.eight_dword_messages = false;
    let halves = "load stack 0..12; store stack 0..16; load stack 20..32; store stack 16..32";
    check_rows("compute", &options, &[("store i32x2 stack 12", halves)]);
    options.memory.caches_partial_writes = true;
    check_rows("compute", &options, &[("store i32 stack 0", "")]);
}

#[test]
fn nothing_comes_between_a_padding_load_and_its_store() {
    let twice = |name: &str, between: &str| {
        format!("load {name} 4..16; store {name} 0..16; {between}; load {name} 0..12; store {name} 0..16")
    };
    let rows = [
        ("store i32 stack 0; barrier shared; store i32 stack 12", &*twice("stack", "barrier")),
        ("store i32 stack 0; store i32 stack 4*i; store i32 stack 12", &twice("stack", "store stack 4*i+0..4")),
    ];
    check_rows("compute", &intel(MEMORY_PASSES), &rows);
    let ray = "trace_ray @scene, 0, 255, 0, 0, 0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 9.0, @payload";
    let traced = format!("store i32 payload 0; {ray}; store i32 payload 12");
    check_rows("ray_generation", &intel(MEMORY_PASSES), &[(&traced, &twice("payload", "traverse"))]);
    let called = "store i32 callable 0; execute_callable 1, @callable; store i32 callable 12";
    check_rows("ray_generation", &intel(MEMORY_PASSES), &[(called, &twice("callable", "traverse"))]);
}

#[test]
fn no_later_pass_narrows_a_store() {
    check_rows("compute", &intel(Passes::all()), &[("store i32 stack 0", "load stack 4..16; store stack 0..16")]);
}
