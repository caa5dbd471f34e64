//! The samples, as glslang emits them and after `spirv-opt -O`, and the corpus's applications.
//!
//! `cargo test --test passes memory::samples -- --include-ignored --nocapture` prints the figures of `docs/passes.md`.

use std::collections::BTreeSet;

use kiln_emulate::{Case, Interpreter, Outcome, Word};
use shaderkiln::ir::{Ir, Op};
use shaderkiln::passes::{Messages, Report, optimize};
use shaderkiln::{Options, Passes};

use super::script::{MEMORY_PASSES, intel};
use crate::corpus;
use crate::support::ARENA_BYTES;

const SPLIT: Passes = Passes::SPLIT_64BIT;
const JOIN: Passes = Passes::VECTORIZE;
const WIDEN: Passes = Passes::WIDEN_STORES;
const MERGE: Passes = Passes::MERGE_URB_WRITES;
const INVOCATIONS: u32 = 8;

/// Each sample, and the passes that fire on it.
const SAMPLES: [(&str, &[Passes]); 14] = [
    ("path.rgen", &[JOIN, WIDEN]),
    ("path.rchit", &[SPLIT, JOIN, WIDEN]),
    ("path.rmiss", &[JOIN, WIDEN]),
    ("shadows.rchit", &[SPLIT, JOIN, WIDEN]),
    ("checker.rcall", &[JOIN, WIDEN]),
    ("layers.rahit", &[JOIN, WIDEN]),
    ("sphere.rint", &[JOIN, WIDEN]),
    ("picking.comp", &[SPLIT, JOIN, WIDEN]),
    ("draws.comp", &[SPLIT, JOIN]),
    ("orbits.comp", &[SPLIT, JOIN]),
    ("skinning.vert", &[JOIN, MERGE]),
    ("terrain.tesc", &[JOIN, MERGE]),
    ("terrain.tese", &[JOIN, MERGE]),
    ("cascades.geom", &[JOIN, MERGE]),
];

fn read(sample: &str) -> Vec<u8> {
    std::fs::read(format!("{}/examples/shaders/{sample}.spv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn strict(passes: Passes) -> Options<'static> {
    let mut options = intel(passes);
    options.strict_math = true;
    options
}

struct Lowered {
    report: Report,
    messages: Messages,
    /// The bytes that the loads in the code move, and the stores.
    bytes: [u32; 2],
    /// The fewest writes that reach all slots, if each has a constant place; and whether none is under control flow.
    urb_bound: Option<u32>,
    has_straight_writes: bool,
    before: Vec<Outcome>,
    after: Vec<Outcome>,
}

fn urb_bound(ir: &Ir) -> Option<u32> {
    let mut slots = BTreeSet::new();
    for write in ir.body().filter(|&value| ir[value].op() == Op::UrbWrite) {
        let mask = ir.constant(ir.operand(write, 1)).filter(|_| !ir.operand(write, 0).is_some())?;
        slots.extend((0..2).filter(|half| mask >> (4 * half) & 15 != 0).map(|half| ir[write].immediate() + half));
    }
    let mut writes = 0;
    while let Some(lowest) = slots.pop_first() {
        slots.remove(&(lowest + 1));
        writes += 1;
    }
    Some(writes)
}

fn has_straight_writes(ir: &Ir) -> bool {
    let mut depth = 0;
    ir.body().map(|value| ir[value].op()).all(|op| {
        depth += i32::from(matches!(op, Op::Branch | Op::Loop)) - i32::from(matches!(op, Op::Merge | Op::Exit));
        op != Op::UrbWrite || depth == 0
    })
}

fn moved_bytes(ir: &Ir, op: Op) -> u32 {
    let is_message = |value| !["input", "output"].contains(&ir[value].access().space().name());
    let accesses = ir.body().filter(|&value| ir[value].op() == op && is_message(value));
    accesses.map(|value| ir[if op == Op::Load { value } else { ir.operand(value, 2) }].ty().bytes()).sum()
}

/// Lowers a shader, and sees that its results stay the same and that a second run changes nothing.
fn lower(name: &str, spirv: &[u8], options: &Options, invocations: u32) -> Result<Lowered, shaderkiln::Error> {
    shaderkiln::with_ir(spirv, &mut vec![0; 4 * ARENA_BYTES], options, |ir, arena| {
        let case = Case::random(ir, 1, invocations);
        let before = Interpreter::new(ir).run(&case)?;
        let report = optimize(ir, arena.scratch(), options)?;
        let (messages, after) = (Messages::of(ir), Interpreter::new(ir).run(&case)?);
        assert_eq!(Outcome::all_admit(&before, &after, 0.0), Ok(()), "{name}");
        let (bytes, urb_bound) = ([Op::Load, Op::Store].map(|op| moved_bytes(ir, op)), urb_bound(ir));
        let has_straight_writes = has_straight_writes(ir);
        let again = optimize(ir, arena.scratch(), &strict(options.passes & (MEMORY_PASSES | Passes::DEAD_CODE)))?;
        assert_eq!(again.rewrites(MEMORY_PASSES), 0, "{name}");
        Ok(Lowered { report, messages, bytes, urb_bound, has_straight_writes, before, after })
    })
}

/// What `kiln run` prints of the results.
fn printed(outcome: &Outcome) -> Vec<u32> {
    let outputs = outcome.outputs.iter().map(|output| &output.words);
    let rest =
        outcome.events.iter().map(|event| &event.words).chain(outcome.buffers.iter().map(|buffer| &buffer.words));
    outputs.chain(rest).flatten().map(|word: &Word| word.bits).collect()
}

#[test]
fn the_passes_fire_on_each_sample_and_keep_its_results() {
    for (sample, passes) in SAMPLES {
        for file in [sample.into(), sample.replace('.', ".opt.")] {
            lower(&file, &read(&file), &strict(Passes::empty()), 2).unwrap();
            let lowered = lower(&file, &read(&file), &strict(Passes::all()), INVOCATIONS).unwrap();
            let specified: Vec<_> =
                lowered.before.iter().zip(&lowered.after).filter(|run| !run.0.unspecified).collect();
            assert!(specified.len() >= INVOCATIONS as usize / 2, "{file}");
            assert!(specified.iter().all(|(before, after)| printed(before) == printed(after)), "{file}");
            assert!(passes.iter().all(|&pass| lowered.report.rewrites(pass) != 0), "{file}: {:?}", lowered.report);
            assert_eq!(lowered.messages.l1_stores, lowered.messages.region_stores, "{file}");
            if sample.ends_with(".vert") || sample.ends_with(".tese") {
                assert_eq!(Some(lowered.messages.urb_writes), lowered.urb_bound, "{file}");
            }
        }
    }
}

/// Loads, stores, their bytes, region stores, those in L1 and URB writes; then executed loads, stores and URB writes.
fn totals(passes: Passes) -> [u64; 10] {
    SAMPLES.iter().fold([0; 10], |mut totals, (sample, _)| {
        let Lowered { messages: m, bytes, after, .. } =
            lower(sample, &read(sample), &strict(passes), INVOCATIONS).unwrap();
        let fixed = [m.loads, m.stores, bytes[0], bytes[1], m.region_stores, m.l1_stores, m.urb_writes].map(u64::from);
        let runs = after.iter().map(|run| [run.executed.loads, run.executed.stores, run.executed.urb_writes]);
        let executed = runs.fold([0; 3], |sum, run| std::array::from_fn(|index| sum[index] + run[index]));
        totals.iter_mut().zip(fixed.into_iter().chain(executed)).for_each(|(total, figure)| *total += figure);
        totals
    })
}

#[test]
fn each_pass_saves_what_it_is_for() {
    let steps = [Passes::empty(), JOIN, JOIN | SPLIT, JOIN | SPLIT | WIDEN, MEMORY_PASSES];
    let [neither, joined, split, widened, merged] = steps.map(|passes| {
        let figures = totals(!MEMORY_PASSES | passes);
        println!("{passes:?}: {figures:?}");
        figures
    });
    let messages = |figures: [u64; 10]| figures[0] + figures[1];
    assert!(messages(split) < messages(joined) && messages(joined) < messages(neither));
    assert!(split[5] < widened[5] && merged[6] < widened[6]);
}

#[test]
#[ignore = "needs the corpus"]
fn applications_keep_their_results_and_reach_the_urb_bound() {
    // Shaders, their writes without merging and with it, and their bounds: unconditional, conditional, indexed.
    let (mut classes, mut loads) = ([[0; 4]; 3], [0; 2]);
    corpus::test_each(&corpus::shaders("apps"), |shader, spirv| {
        let [plain, merged] =
            [!MEMORY_PASSES, Passes::all()].map(|passes| lower(&shader.name, spirv, &strict(passes), 1));
        let (plain, merged) = (plain?, merged?);
        loads = [loads[0] + plain.messages.loads, loads[1] + merged.messages.loads];
        if shader.stage.starts_with("vert") {
            let class = if plain.urb_bound.is_none() { 2 } else { usize::from(!plain.has_straight_writes) };
            let figures = [1, plain.messages.urb_writes, merged.messages.urb_writes, plain.urb_bound.unwrap_or(0)];
            classes[class].iter_mut().zip(figures).for_each(|(total, figure)| *total += figure);
            anyhow::ensure!(class != 0 || figures[2] == figures[3], "{} writes, not {}", figures[2], figures[3]);
        }
        Ok(())
    });
    println!("vertex shaders: {classes:?}; loads: {loads:?}");
    assert!(classes[0][0] > 0);
}
