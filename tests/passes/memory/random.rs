//! Random scripts. `KILN_CASES=100000 cargo test --test passes memory::random` is the long run.

use kiln_emulate::Random;
use shaderkiln::{Cached, Options, Passes, Profile};

use super::script::{Checked, MEMORY_PASSES, SCALARS, intel, run};
use crate::support::{TIDYING, cases};

const TYPES: [(&str, u32); 8] =
    [("i32", 4), ("f32", 4), ("f32", 4), ("i64", 8), ("f64", 8), ("i16", 2), ("f16", 2), ("i8", 1)];
/// Offsets with a negative part, or one that wraps round: `n` is `i - 8`, and `w` is `j + 2^28`.
const SIGNED_SHAPES: [&str; 6] = ["16*n+128+", "4*n+32+", "-16*i+112+", "-4*n+", "4*n+8*j+32+", "16*w+"];
const MAX_DEPTH: usize = 3;
/// A long run reports after this many cases.
const PROGRESS: u64 = 5000;

/// One access. Each script keeps to a few `shapes` of address, so that accesses meet.
fn access(random: &mut Random, variables: &[&str], shapes: &[&str], reach: u32) -> String {
    let (scalar, bytes) = random.pick(&TYPES);
    let lanes = random.pick(&[1, 1, 1, 1, 2, 2, 3, 4, 5, 8]);
    let ty = if lanes == 1 { scalar.into() } else { format!("{scalar}x{lanes}") };
    let shape = random.pick(shapes);
    let stride = shape.split('*').next().and_then(|stride| stride.parse::<i32>().ok()).map_or(16, i32::unsigned_abs);
    let alignment = 1 << (bytes.min(4) | stride).trailing_zeros();
    let offset = random.below(reach) / bytes.min(4) * bytes.min(4);
    let flags = if random.chance(6) { random.pick(&["volatile", "nontemporal", "l1_uncached"]) } else { "" };
    let (op, variable) = (random.pick(&["load", "store"]), random.pick(variables));
    format!(
        "{} {ty} {variable} {shape}{offset} align={alignment} {flags}",
        if variable == "uniform" { "load" } else { op }
    )
}

fn some_of<'t>(random: &mut Random, all: &[&'t str]) -> Vec<&'t str> {
    (0..1 + random.below(3)).map(|_| random.pick(all)).collect()
}

fn accesses(
    random: &mut Random,
    variables: &[&str],
    extra_shapes: &[&str],
) -> impl FnMut(&mut Random) -> String + use<> {
    let shapes = [
        &["", "", "16*i+", "16*j+", "16*i|", "4*i+", "8*j+", "12*i+", "2*i+", "4*i+4*j+"],
        &SIGNED_SHAPES[..],
        extra_shapes,
    ]
    .concat();
    let own = |chosen: Vec<&str>| chosen.into_iter().map(String::from).collect::<Vec<_>>();
    let (variables, shapes, reach) =
        (own(some_of(random, variables)), own(some_of(random, &shapes)), random.pick(&[16, 32, 64]));
    move |random| {
        let [variables, shapes] = [&variables, &shapes].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
        access(random, &variables, &shapes, reach)
    }
}

/// Up to `length` statements, of which `flow` in a hundred open or close control flow.
fn script(random: &mut Random, length: u32, flow: u32, mut statement: impl FnMut(&mut Random) -> String) -> String {
    let (mut statements, mut open) = (Vec::new(), Vec::new());
    for _ in 0..2 + random.below(length) {
        let word = if random.chance(flow) { random.pick(&["if", "loop", "else", "break", "end", "end"]) } else { "" };
        match word {
            "if" | "loop" if open.len() < MAX_DEPTH => open.push(word),
            "else" if open.last() == Some(&"if") => open.last_mut().into_iter().for_each(|last| *last = word),
            "break" if open.contains(&"loop") => {}
            "end" if open.pop().is_some() => {}
            _ => {
                statements.push(statement(random));
                continue;
            }
        }
        statements.push(word.into());
    }
    statements.extend(open.iter().map(|_| "end".into()));
    statements.join("; ")
}

fn options(random: &mut Random, passes: Passes) -> Options<'static> {
    let mut options = intel(passes | random.pick(&[Passes::empty(), TIDYING, TIDYING | MEMORY_PASSES, Passes::all()]));
    options.memory.eight_dword_messages = random.chance(80);
    options
}

/// Tries the cases, and sees that `pass` fired on a fair share of them.
fn each_case(family: u64, pass: Passes, mut case: impl FnMut(&mut Random) -> Checked) {
    let (total, mut fired) = (cases(200), 0);
    for done in 1..=total {
        fired += u64::from(case(&mut Random::new(&[family, done])).report.rewrites(pass) != 0);
        if done % PROGRESS == 0 {
            println!("family {family}: {done} cases have passed, and {pass:?} fired in {fired}");
        }
    }
    assert!(fired >= total / 4);
}

fn check(random: &mut Random, stage: &str, script: &str, options: &Options) -> Checked {
    let [i, j] = [(); 2].map(|()| random.below(8));
    run(stage, script, options, &[(i, j), (i & 1, j & 3)])
}

#[test]
fn joined_accesses_leave_the_same_memory() {
    each_case(1, Passes::VECTORIZE, |random| {
        let mut options = options(random, Passes::SPLIT_64BIT | Passes::VECTORIZE);
        options.memory.checked_bounds = random.chance(20);
        options.profile = random.pick(&[Profile::Intel, Profile::Intel, Profile::Intel, Profile::Generic]);
        let mut next = match options.memory.checked_bounds {
            true => accesses(random, &["a", "b", "only", "uniform"], &["4*i+-8+", "16*j+-16+", "32*i+", "224+"]),
            false => accesses(random, &["a", "a", "b", "%far", "only", "uniform", "shared", "private", "stack"], &[]),
        };
        let script =
            script(random, 14, 3, |random| if random.chance(3) { "barrier shared".into() } else { next(random) });
        check(random, "compute", &script, &options)
    });
}

#[test]
fn widened_stores_leave_the_same_memory() {
    each_case(2, Passes::WIDEN_STORES, |random| {
        let options = options(random, Passes::WIDEN_STORES);
        let mut next = accesses(random, &["stack", "stack", "async", "sync"], &[]);
        let fill =
            if random.chance(70) { "store i32x16 stack 0 volatile; store i32x16 stack 64 volatile; " } else { "" };
        let script =
            script(random, 10, 3, |random| if random.chance(3) { "barrier shared".into() } else { next(random) });
        let checked = check(random, "compute", &format!("{fill}{script}"), &options);
        let is_excused =
            ["volatile", "l1_uncached", " 2*", "4*", "8*", "12*", "|"].iter().any(|word| script.contains(word));
        assert!(is_excused || checked.messages[1].l1_stores == checked.messages[1].region_stores, "{script}");
        checked
    });
}

#[test]
fn merged_writes_leave_the_same_urb() {
    each_case(3, Passes::MERGE_URB_WRITES, |random| {
        let options = options(random, Passes::MERGE_URB_WRITES);
        let (stage, fence) = random.pick(&[("vertex", "barrier output"), ("geometry", "emit_vertex")]);
        let bases = some_of(random, &["", "", "", "i+", "j+", "2*i+", "2*i|", "4*j+", "n+8+", "-1*i+7+"]);
        let script = script(random, 14, 15, |random| {
            let channels: String =
                "xyzwXYZW".chars().take(random.pick(&[4, 4, 8])).filter(|_| random.chance(40)).collect();
            let (op, base) = (random.pick(&["write", "write", "write", "write", "read"]), random.pick(&bases));
            if random.chance(4) { fence.into() } else { format!("{op} {base}{}.{channels}", random.below(5)) }
        });
        let checked = check(random, stage, &format!("{script}; {fence}"), &options);
        assert!(checked.messages[1].urb_writes <= checked.messages[0].urb_writes, "{script}");
        checked
    });
}

#[test]
fn lowered_outputs_are_the_same() {
    each_case(4, Passes::MERGE_URB_WRITES, |random| {
        let options = options(random, Passes::MERGE_URB_WRITES);
        let plain = ["", "", "", "16*i+", "16*j+", "4*i+", "16*i+4*j+", "16*m+"];
        let shapes = some_of(random, &[&plain[..], &SIGNED_SHAPES[..5]].concat());
        let script = script(random, 10, 15, |random| {
            let ty = random.pick(&["f32", "i32", "f32x2", "f32x3", "f32x4", "f64", "i64x2", "f64x4"]);
            let (op, shape) = (random.pick(&["store", "store", "load"]), random.pick(&shapes));
            format!("{op} {ty} out {shape}{} align=4", 4 * random.below(16))
        });
        check(random, "vertex", &script, &options)
    });
}

#[test]
fn lowered_calls_keep_values_and_payloads() {
    each_case(5, Passes::WIDEN_STORES, |random| {
        let mut options = options(random, Passes::PROMOTE_ARRAYS | Passes::WIDEN_STORES);
        options.memory.software_stack = random.pick(&[Cached::all(), Cached::all(), Cached::all(), Cached::LOADS]);
        let mut next = accesses(random, &["payload", "incoming", "callable", "a"], &[]);
        let script = script(random, 14, 25, |random| match random.below(10) {
            0 => {
                let payload = random.pick(&["payload", "incoming"]);
                format!("trace_ray @scene, %i, 255, %j, 1, 2, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, @{payload}")
            }
            1 => "execute_callable %j, @callable".into(),
            2 => format!("load f32 attributes {}", random.pick(&["0", "12", "4*i"])),
            3..6 => format!("mix {} {}", random.below(SCALARS), random.below(SCALARS)),
            _ => next(random),
        });
        check(random, "closest_hit", &script, &options)
    });
}
