//! Loop versioning and loop constant hoisting, on loops that log each step.

use kiln_emulate::{Case, Random};
use shaderkiln::{Options, Passes};

use crate::support::{Optimized, TIDYING, case_of, cases, optimize_text, results, with_passes};

const SPLITS: Passes = Passes::VERSION_LOOPS.union(Passes::HOIST_LOOP_CONSTANTS);
/// Every loop here also leaves after this many trips, so that one that would never end can be compared.
const MAX_TRIPS: usize = 12;
/// The trips and the last `t`, then for each trip its start, its end, their ratio and the copy that it ran in.
const LOG_WORDS: usize = 2 + 4 * MAX_TRIPS;

/// One way to write a geometric-step loop.
#[derive(Clone, Copy)]
struct GeometricLoop {
    clamps_start: bool,
    tests_first: bool,
    carries_n: bool,
    is_commuted: bool,
    /// `if t >= hi { break }`, which goes on if either is NaN.
    tests_opposite: bool,
    multiplies_by_reciprocal: bool,
    math: &'static str,
    /// A second ratio, which may be folded and so has the loop split, but whose result is overwritten.
    has_decoy: bool,
    work: &'static str,
}

const TWO_SIDED: GeometricLoop = GeometricLoop {
    clamps_start: true,
    tests_first: true,
    carries_n: true,
    is_commuted: false,
    tests_opposite: false,
    multiplies_by_reciprocal: false,
    math: "reassociate reciprocal",
    has_decoy: false,
    work: "",
};
const ONE_SIDED: GeometricLoop =
    GeometricLoop { clamps_start: false, tests_first: false, carries_n: false, ..TWO_SIDED };

impl GeometricLoop {
    fn text(self) -> String {
        let Self { math, work, .. } = self;
        let pair = |a, b| if self.is_commuted { format!("{b}, {a}") } else { format!("{a}, {b}") };
        let test = |tested| match self.tests_opposite {
            false => format!("%on = flt {tested}, %hi\n    branch %on, kept, done merge kept\nkept:"),
            true => format!("%off = fle %hi, {tested}\n    branch %off, done, kept merge kept\nkept:"),
        };
        let (top, bottom) = if self.tests_first { (test("%t"), String::new()) } else { (String::new(), test("%n")) };
        let (tester, latch) = if self.tests_first { ("head", "more") } else { ("more", "kept") };
        let counter = if self.tests_first { "kept" } else { "head" };
        let (carried, product) = match self.carries_n {
            true => {
                (format!("%n = phi f32 [entry: %n0], [{latch}: %step]"), format!("%step = fmul {}", pair("%n", "%k")))
            }
            false => (String::new(), format!("%n = fmul {}", pair("%t", "%k"))),
        };
        let start = if self.clamps_start { "%a" } else { "%t" };
        let clamp = if self.clamps_start { format!("%a = fmax {}", pair("%t", "%lo")) } else { String::new() };
        let ratio = match self.multiplies_by_reciprocal {
            true => format!("%inverse = rcp {start} {math}\n    %ratio = fmul {}", pair("%b", "%inverse")),
            false => format!("%ratio = fdiv %b, {start}"),
        };
        let (step_math, decoy) = match self.has_decoy {
            true => {
                (TWO_SIDED.math, format!("%decoy = fdiv %b, {start} {}\n    store @log, 4, %decoy", TWO_SIDED.math))
            }
            false => (math, String::new()),
        };
        let (end, trips_at_test) = (pair("%n", "%hi"), if self.tests_first { "%i" } else { "%next" });
        format!(
            "kiln-ir 1
shader fragment
@in = variable uniform bytes=16
@log = variable global binding=1 bytes={bytes}
@image = variable opaque sampled_texture 1d f32x4 binding=2
entry:
    %t0 = load f32 @in, 0
    %k = load f32 @in, 4
    %lo = load f32 @in, 8
    %hi = load f32 @in, 12
    %n0 = fmul %t0, %k {math}
    jump head
head: loop merge done
    %t = phi f32 [entry: %t0], [{latch}: %n]
    %i = phi i32 [entry: 0], [{latch}: %next]
    {carried}
    {top}
    {product} {step_math}
    {clamp}
    %b = fmin {end}
    {ratio} {math}
    {decoy}
    {work}
    %row = shl %i, 4
    %at = add %row, 8
    %entry = vector {start}, %b, %ratio, -7.0
    store @log, %at, %entry
    %next = add %i, 1
    %is_last = eq %next, {MAX_TRIPS}
    branch %is_last, done, more merge more
more:
    {bottom}
    jump head
done:
    %trips = phi i32 [{tester}: {trips_at_test}], [{counter}: %next]
    %last = phi f32 [{tester}: %t], [{counter}: %n]
    store @log, 0, %trips
    store @log, 4, %last
    return
",
            bytes = 4 * LOG_WORDS
        )
    }

    fn pass(self) -> Passes {
        if self.clamps_start { Passes::VERSION_LOOPS } else { Passes::HOIST_LOOP_CONSTANTS }
    }
}

fn options() -> Options<'static> {
    with_passes(SPLITS | TIDYING | Passes::HOIST_INVARIANTS)
}

/// Each row is `t0`, `k`, `lo` and `hi`.
fn case_with(rows: &[[f32; 4]]) -> Case {
    case_of(rows.iter().map(|row| row.map(f32::to_bits).into()), LOG_WORDS)
}

/// Splits the loop, and checks the results, the number of copies, and that a second run changes nothing.
fn split(form: GeometricLoop, options: &Options, case: &Case) -> Optimized {
    let source = form.text();
    let once = optimize_text(&source, options, case);
    let copies = if form.clamps_start { 3 } else { 2 };
    assert_eq!((once.report.rewrites(form.pass()), once.report.rewrites(SPLITS)), (1, 1), "{source}");
    assert_eq!((once.count(": loop"), once.count("fmin")), (copies, 1), "{}", once.text);
    // The logged ratio alone may differ, by its rounding.
    let exact = |words: Vec<u32>| words.into_iter().enumerate().filter(|(at, _)| at % 4 != 0 || *at == 0);
    let canonical = |(_, bits): (usize, u32)| if f32::from_bits(bits).is_nan() { u32::MAX } else { bits };
    for (before, after) in once.before.iter().zip(&once.after) {
        assert!(exact(results(before)).map(canonical).eq(exact(results(after)).map(canonical)), "{source}\n{case:?}");
    }
    once.assert_same(&source, if form.math.is_empty() { 0.0 } else { 3e-7 });
    let twice = optimize_text(&once.text, options, case);
    assert_eq!((twice.report.rewrites(Passes::all()), &twice.text), (0, &once.text));
    once
}

/// The steps that the split loop takes, and its trips in each copy.
fn trace(form: GeometricLoop, row: [f32; 4]) -> (Vec<(f32, f32)>, Vec<usize>) {
    let case = case_with(&[row]);
    let text = split(form, &options(), &case).text;
    let copies: Vec<&str> = text.split("-7.0").collect();
    let numbered = copies.iter().enumerate().skip(1).map(|(copy, rest)| format!("{copy}.0{rest}"));
    let marked: String = [copies[0].to_owned()].into_iter().chain(numbered).collect();
    let log = results(&optimize_text(&marked, &with_passes(Passes::empty()), &case).after[0]);
    let trips: Vec<[f32; 4]> =
        log[2..].as_chunks().0[..log[0] as usize].iter().map(|t| t.map(f32::from_bits)).collect();
    let trips_in = |copy| trips.iter().filter(|trip| trip[3] == copy as f32).count();
    (trips.iter().map(|trip| (trip[0], trip[1])).collect(), (1..copies.len()).map(trips_in).collect())
}

#[track_caller]
fn assert_trace(form: GeometricLoop, row: [f32; 4], steps: &[(f32, f32)], trips: &[usize]) {
    assert_eq!(trace(form, row), (steps.to_vec(), trips.to_vec()));
}

#[test]
fn versioning_takes_the_right_steps_in_the_right_copies() {
    let steps = [(3., 2.), (3., 4.), (4., 8.), (8., 16.), (16., 20.)];
    assert_trace(TWO_SIDED, [1., 2., 3., 20.], &steps, &[2, 2, 1]);
    assert_trace(TWO_SIDED, [5., 2., 3., 30.], &[(5., 10.), (10., 20.), (20., 30.)], &[0, 2, 1]);
    assert_trace(TWO_SIDED, [1., 2., 1.5, 3.5], &[(1.5, 2.), (2., 3.5)], &[1, 0, 1]);
    assert_trace(
        TWO_SIDED,
        [1., 2., 3., 5.],
        &steps[..2].iter().copied().chain([(4., 5.)]).collect::<Vec<_>>(),
        &[0, 0, 3],
    );
    // Here `t < hi / k` holds, though `t * k < hi` does not.
    assert_trace(TWO_SIDED, [15., 1.3, 1., 19.5], &[(15., 19.5)], &[0, 0, 1]);
}

#[test]
fn hoisting_takes_the_right_steps_in_the_right_copies() {
    assert_trace(ONE_SIDED, [1., 3., 0., 30.], &[(1., 3.), (3., 9.), (9., 27.), (27., 30.)], &[3, 1]);
    assert_trace(ONE_SIDED, [1., 3., 0., 9.], &[(1., 3.), (3., 9.)], &[1, 1]);
    assert_trace(ONE_SIDED, [40., 3., 0., 30.], &[(40., 30.)], &[0, 1]);
    assert_eq!(trace(ONE_SIDED, [f32::NAN, 3., 0., 30.]).1, [0, 1]);
}

#[test]
fn what_fails_the_guard_runs_in_the_original() {
    let denormal = f32::MIN_POSITIVE / 2.0;
    let changes = [(1, 1.), (1, 0.5), (1, -2.), (0, 0.), (0, -1.), (0, denormal)];
    for (place, value) in changes.into_iter().chain((0..4).map(|place| (place, f32::NAN))) {
        let mut row = [1., 2., 3., 20.];
        row[place] = value;
        for form in [TWO_SIDED, GeometricLoop { tests_opposite: true, ..TWO_SIDED }] {
            assert_eq!(trace(form, row).1[..2], [0, 0], "{row:?}");
        }
        assert!(place == 2 || trace(ONE_SIDED, row).1[0] == 0, "{row:?}");
    }
}

#[test]
fn the_divide_and_what_depends_on_it_leave_the_middle_copy() {
    let work = "%power = exp2 %ratio\n    store @log, 4, %power";
    let optimized = split(GeometricLoop { work, ..TWO_SIDED }, &options(), &case_with(&[[1., 2., 1., 1000.]]));
    let (before, after) = (optimized.before[0].executed, optimized.after[0].executed);
    assert_eq!([before.divides, before.transcendentals, after.divides, after.transcendentals], [10, 10, 1, 2]);
}

#[test]
fn a_short_loop_pays_for_the_guard() {
    let case = case_with(&[[1., 2., 3., 5.]]);
    let whole = optimize_text(&TWO_SIDED.text(), &with_passes(options().passes - SPLITS), &case);
    let [whole, split] = [whole, split(TWO_SIDED, &options(), &case)].map(|run| run.after[0].executed.instructions);
    println!("three trips, all in the original: {whole} instructions became {split}");
    assert!((whole + 1..whole + 20).contains(&split));
}

#[test]
fn the_ratio_is_folded_only_with_both_permissions() {
    let case = case_with(&[[3., 1.7, 1., 100.]]);
    for math in ["", "reassociate", "reciprocal"] {
        for form in [GeometricLoop { math, ..TWO_SIDED }, GeometricLoop { math, ..ONE_SIDED }] {
            assert_eq!(optimize_text(&form.text(), &options(), &case).report.rewrites(SPLITS), 0);
            let forced = split(GeometricLoop { has_decoy: true, ..form }, &options(), &case);
            assert_eq!(results(&forced.after[0])[4], 1.7f32.to_bits() + 1);
        }
    }
    assert_eq!(results(&split(TWO_SIDED, &options(), &case).after[0])[4], 1.7f32.to_bits());
}

#[test]
fn loops_that_must_not_be_split_are_not() {
    let long: String = (0..200).map(|_| "    store @log, 4, %b\n").collect();
    let works = [
        "barrier buffer",
        "%slope = ddx %b\n    store @log, 4, %slope",
        "%texel = sample f32x4 @image, @image, %b\n    store @log, 8, %texel",
        &long,
    ];
    for form in [TWO_SIDED, ONE_SIDED] {
        let source = form.text();
        let with_work = works.map(|work| source.replace("%row =", &format!("{work}\n    %row =")));
        let (step, stepped) = if form.carries_n { ("%step", "%n") } else { ("%n", "%t") };
        let product = format!("{step} = fmul {stepped}, %k");
        let changed = [
            source.replace(&product, &format!("%again = load f32 @log, 4\n    {step} = fmul {stepped}, %again")),
            source.replace(&product, &format!("{step} = fadd {stepped}, %k")),
            source.replace("%on = flt", "%on = fle"),
            source.replace("%on = flt", "%on = fne"),
            source.replace("%b = fmin %n, %hi", "%b = fmin %n, %lo"),
        ];
        let wrong_start = form.carries_n.then(|| source.replace("%n0 = fmul %t0, %k", "%n0 = fmul %t0, %lo"));
        for source in with_work.into_iter().chain(changed).chain(wrong_start) {
            let optimized = optimize_text(&source, &options(), &case_with(&[[1., 2., 3., 20.]]));
            assert_eq!((optimized.report.rewrites(SPLITS), optimized.count(": loop")), (0, 1), "{source}");
            optimized.assert_same(&source, 0.0);
        }
    }
}

#[test]
fn each_split_has_its_own_switch() {
    let case = case_with(&[[1., 2., 3., 20.]]);
    for form in [TWO_SIDED, ONE_SIDED] {
        let options = with_passes(options().passes - form.pass());
        assert_eq!(optimize_text(&form.text(), &options, &case).count(": loop"), 1);
    }
}

fn any_row(random: &mut Random) -> [f32; 4] {
    let edges = [0., -0., 1., -1., f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN_POSITIVE, 1e-40];
    let mut row = [(0.1, 4.), (0.9, 3.), (0., 8.), (0., 60.)].map(|(low, high)| random.between(low, high));
    for place in 0..4 {
        // A bound that is a step's end, or next to one, is where rounding decides.
        let on_a_step = (0..random.below(5)).fold(row[0], |t, _| t * row[1]).to_bits();
        row[place] = match random.below(10) {
            0 => random.pick(&edges),
            1..=3 if place >= 2 => f32::from_bits(on_a_step.wrapping_add(random.below(3)).wrapping_sub(1)),
            _ => row[place],
        };
    }
    row
}

#[test]
fn every_form_of_loop_is_split_exactly() {
    for seed in 0..cases(400) {
        let mut random = Random::new(&[seed]);
        let [clamps_start, tests_first, carries_n, is_commuted, tests_opposite, multiplies_by_reciprocal, is_strict] =
            [(); 7].map(|()| random.chance(50));
        let math = if is_strict { "" } else { TWO_SIDED.math };
        let form = GeometricLoop {
            clamps_start,
            tests_first,
            carries_n,
            is_commuted,
            tests_opposite,
            multiplies_by_reciprocal,
            math,
            has_decoy: is_strict,
            work: "",
        };
        split(form, &options(), &case_with(&[(); 4].map(|()| any_row(&mut random))));
    }
}
