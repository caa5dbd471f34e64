//! Optimises text IR, and runs it before and after.

use kiln_emulate::{BoundBuffer, Case, Interpreter, Invocation, Outcome};
use shaderkiln::arena::Arena;
use shaderkiln::ir::text::{self, Text};
use shaderkiln::ir::{Ir, Level};
use shaderkiln::passes::{Report, optimize};
use shaderkiln::{Buffer, Options, Passes};

/// Enough for every shader in these tests.
pub const ARENA_BYTES: usize = 1 << 21;

/// The passes that tidy up after a loop pass.
pub const TIDYING: Passes =
    Passes::FOLD.union(Passes::NUMBER_VALUES).union(Passes::DEAD_CODE).union(Passes::CLEAN_FLOW);

pub struct Optimized {
    pub text: String,
    pub report: Report,
    pub before: Vec<Outcome>,
    pub after: Vec<Outcome>,
}

impl Optimized {
    /// How many lines hold `pattern`.
    pub fn count(&self, pattern: &str) -> usize {
        self.text.lines().filter(|line| line.contains(pattern)).count()
    }

    /// Fails unless the results are the same, within `tolerance`.
    #[track_caller]
    pub fn assert_same(&self, source: &str, tolerance: f32) {
        assert!(self.before.iter().all(|outcome| !outcome.unspecified), "the test defines nothing:\n{source}");
        if let Err(difference) = Outcome::all_admit(&self.before, &self.after, tolerance) {
            panic!("{difference}\n{source}\nbecame\n{}", self.text);
        }
    }
}

pub fn with_passes(passes: Passes) -> Options<'static> {
    let mut options = Options::default();
    options.passes = passes;
    options
}

/// How many cases a property test tries.
pub fn cases(quick: u64) -> u64 {
    std::env::var("KILN_CASES").map_or(quick, |cases| cases.parse().expect("KILN_CASES is a number"))
}

/// An invocation for each list of words, which fill the buffer at binding 0. Binding 1 has `results` zeros.
pub fn case_of(inputs: impl IntoIterator<Item = Vec<u32>>, results: usize) -> Case {
    let invocation = |words| {
        let mut invocation = Invocation::default();
        invocation.buffers = [words, vec![0; results]].map(|words| BoundBuffer { words, ..Default::default() }).into();
        invocation.buffers[1].at.binding = 1;
        invocation
    };
    Case::new(inputs.into_iter().map(invocation).collect())
}

/// The words at binding 1.
pub fn results(outcome: &Outcome) -> Vec<u32> {
    outcome.buffers[1].words.iter().map(|word| word.bits).collect()
}

pub fn with_ir<T>(source: &str, work: impl FnOnce(&mut Ir, &Arena) -> T) -> T {
    let mut memory = vec![0; ARENA_BYTES];
    let arena = Arena::new(&mut memory, Buffer::Arena);
    let parsed = text::parse(source.as_bytes(), &arena, arena.scratch());
    work(&mut parsed.unwrap_or_else(|error| panic!("{error}\n{source}")), &arena)
}

pub fn optimize_and_run(ir: &mut Ir, arena: &Arena, options: &Options, case: &Case) -> Optimized {
    let before = Interpreter::new(ir).run(case).unwrap();
    let report = optimize(ir, arena.scratch(), options).unwrap();
    ir.verify(arena.scratch(), Level::Canonical).unwrap();
    let text = Text::new(ir, arena.scratch()).unwrap().to_string();
    let after = Interpreter::new(ir).run(case).unwrap_or_else(|error| panic!("{error}\n{text}"));
    Optimized { text, report, before, after }
}

pub fn optimize_text(source: &str, options: &Options, case: &Case) -> Optimized {
    with_ir(source, |ir, arena| optimize_and_run(ir, arena, options, case))
}
