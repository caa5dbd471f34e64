//! Random reducible graphs: through canonicalisation alone, through any choice of passes, and short of room.

use std::fmt::Write;

use kiln_emulate::{Case, Interpreter, Outcome, Random};
use shaderkiln::arena::Arena;
use shaderkiln::ir::{Ir, Level};
use shaderkiln::passes::{Pass, Report, optimize};
use shaderkiln::{Buffer, ErrorKind, Options, Passes, Profile};

use crate::support::{case_of, cases, optimize_text, with_ir, with_passes};

/// Variable 0 counts the blocks that have run, and no back edge is taken once it is past a limit.
const VARIABLES: usize = 4;
const DECLARATIONS: &str = "@in = variable uniform bytes=16
@log = variable global binding=1 bytes=16
@array = variable private bytes=16
@color = variable output i32x4";

#[derive(Default)]
struct Block {
    predecessors: Vec<usize>,
    /// A bit for each block that dominates this one.
    dominators: u32,
    code: String,
    /// What the variables hold at its end.
    variables: Vec<String>,
    integers: Vec<String>,
    conditions: Vec<String>,
    vectors: Vec<String>,
}

struct Generator {
    random: Random,
    blocks: Vec<Block>,
    at: usize,
    names: usize,
    is_fragment: bool,
}

impl Generator {
    fn define(&mut self, instruction: String) -> String {
        self.names += 1;
        let name = format!("%v{}", self.names);
        self.perform(format!("{name} = {instruction}"));
        name
    }

    fn perform(&mut self, instruction: String) {
        writeln!(self.blocks[self.at].code, "    {instruction}").unwrap();
    }

    /// One of the values of a kind that dominate this point.
    fn earlier(&mut self, kind: fn(&Block) -> &Vec<String>) -> Option<String> {
        let dominators = self.blocks[self.at].dominators;
        let blocks = self.blocks.iter().enumerate().filter(|(index, _)| dominators >> index & 1 != 0);
        let values: Vec<&String> = blocks.flat_map(|(_, block)| kind(block)).collect();
        (!values.is_empty()).then(|| self.random.pick(&values).clone())
    }

    fn integer(&mut self) -> String {
        match self.random.below(5) {
            0 => self.earlier(|block| &block.integers).unwrap_or("1".into()),
            1 => self.random.below(5).to_string(),
            _ => self.blocks[self.at].variables[self.random.below(VARIABLES as u32) as usize].clone(),
        }
    }

    fn condition(&mut self) -> String {
        let (a, b, known) = (self.integer(), self.integer(), self.earlier(|block| &block.conditions));
        let condition = match (self.random.below(6), known) {
            (0 | 1, Some(known)) => return known,
            (2, Some(known)) => self.define(format!("not {known}")),
            _ => {
                let op = self.random.pick(&["ult", "ule", "eq", "ne"]);
                self.define(format!("{op} {a}, {b}"))
            }
        };
        self.blocks[self.at].conditions.push(condition.clone());
        condition
    }

    fn offset(&mut self) -> String {
        if self.random.chance(75) {
            return (4 * self.random.below(4)).to_string();
        }
        let index = self.integer();
        let offset = self.define(format!("shl {index}, 2"));
        self.define(format!("and {offset}, 12"))
    }

    fn add_statement(&mut self) {
        let (a, b) = (self.integer(), self.integer());
        let variable = 1 + self.random.below(VARIABLES as u32 - 1) as usize;
        let instruction = match self.random.below(14) {
            0..=2 => {
                let (base, offset) = (self.random.pick(&["@log", "@array", "@array", "@color"]), self.offset());
                return self.perform(format!("store {base}, {offset}, {a}"));
            }
            3 if self.is_fragment && self.random.chance(40) => {
                let condition = self.condition();
                return self.perform(format!("discard {condition}"));
            }
            4 => {
                let vector = self.define(format!("load i32x4 {}, 0", ["@log", "@array"][variable & 1]));
                return self.blocks[self.at].vectors.push(vector);
            }
            5 | 6 => format!("load i32 {}, {}", self.random.pick(&["@in", "@log", "@array"]), self.offset()),
            7 => match self.earlier(|block| &block.vectors) {
                Some(vector) => format!("extract {vector} lane={variable}"),
                None => return,
            },
            8 => return self.blocks[self.at].variables[variable] = a,
            9 => format!("add {}, 1", self.blocks[self.at].variables[variable]),
            10 => format!("select {}, {a}, {b}", self.condition()),
            _ => format!("{} {a}, {b}", self.random.pick(&["add", "sub", "xor", "and", "or", "mul", "umin"])),
        };
        let value = self.define(instruction);
        self.blocks[self.at].integers.push(value.clone());
        self.blocks[self.at].variables[variable] = value;
    }

    fn add_terminator(&mut self) {
        let (at, count) = (self.at, self.blocks.len());
        let later = |random: &mut Random| at + 1 + random.below((count - at - 1).min(4) as u32) as usize;
        if at + 1 == count || (!self.blocks[at + 1].predecessors.is_empty() && self.random.chance(8)) {
            for (index, value) in self.blocks[at].variables.clone().iter().enumerate().skip(2) {
                self.perform(format!("store @color, {}, {value}", 4 * index));
            }
            return self.perform("return".into());
        }
        let first = if self.blocks[at + 1].predecessors.is_empty() { at + 1 } else { later(&mut self.random) };
        let headers: Vec<usize> = (1..=at).filter(|index| self.blocks[at].dominators >> index & 1 != 0).collect();
        let goes_back = !headers.is_empty() && self.random.chance(30);
        let second = if goes_back { self.random.pick(&headers) } else { later(&mut self.random) };
        self.blocks[first].predecessors.push(at);
        if first == second {
            return self.perform(format!("jump b{first}"));
        }
        self.blocks[second].predecessors.push(at);
        let mut condition = self.condition();
        if goes_back {
            let limit = 2 + self.random.below(20);
            let is_early = self.define(format!("ult {}, {limit}", self.blocks[at].variables[0]));
            condition =
                if self.random.chance(50) { is_early } else { self.define(format!("and {is_early}, {condition}")) };
        }
        if self.random.chance(50) {
            return self.perform(format!("branch {condition}, b{second}, b{first}"));
        }
        let opposite = self.define(format!("not {condition}"));
        self.perform(format!("branch {opposite}, b{first}, b{second}"));
    }

    fn add_block(&mut self, at: usize) {
        self.at = at;
        let from = self.blocks[at].predecessors.iter().map(|&from| self.blocks[from].dominators);
        self.blocks[at].dominators = from.reduce(|a, b| a & b).unwrap_or(0) | 1 << at;
        let start = |variable| match (at, variable) {
            (0, 0 | 1) => "0".into(),
            (0, _) => self.define(format!("load i32 @in, {}", 4 * variable)),
            _ => format!("%b{at}_{variable}"),
        };
        self.blocks[at].variables = (0..VARIABLES).map(start).collect();
        self.blocks[at].variables[0] = self.define(format!("add {}, 1", self.blocks[at].variables[0]));
        for _ in 0..self.random.below(4) {
            self.add_statement();
        }
        self.add_terminator();
    }

    fn text(&self) -> String {
        let stage = if self.is_fragment { "fragment" } else { "vertex" };
        let mut text = format!("kiln-ir 1\nshader {stage}\n{DECLARATIONS}\n");
        for (at, block) in self.blocks.iter().enumerate() {
            writeln!(text, "b{at}:").unwrap();
            for variable in (0..VARIABLES).filter(|_| at != 0) {
                let input = |&from: &usize| format!("[b{from}: {}]", self.blocks[from].variables[variable]);
                let inputs: Vec<String> = block.predecessors.iter().map(input).collect();
                writeln!(text, "    %b{at}_{variable} = phi i32 {}", inputs.join(", ")).unwrap();
            }
            text += &block.code;
        }
        text
    }
}

struct Graph {
    source: String,
    case: Case,
    loops: usize,
}

fn graph(seed: u64) -> Graph {
    let mut random = Random::new(&[seed]);
    let case = case_of((0..3).map(|_| (0..4).map(|_| random.below(6)).collect()), 4);
    let blocks = (0..2 + random.below(13)).map(|_| Block::default()).collect();
    let mut generator = Generator { is_fragment: random.chance(25), random, blocks, at: 0, names: 0 };
    (0..generator.blocks.len()).for_each(|at| generator.add_block(at));
    let is_header = |(at, block): &(usize, &Block)| block.predecessors.iter().any(|from| from >= at);
    Graph { source: generator.text(), case, loops: generator.blocks.iter().enumerate().filter(is_header).count() }
}

#[test]
fn any_reducible_graph_becomes_canonical_and_keeps_its_loops() {
    let options = with_passes(Passes::CANONICALIZE_LOOPS);
    for seed in 0..cases(600) {
        let Graph { source, case, loops } = graph(seed);
        let once = optimize_text(&source, &options, &case);
        once.assert_same(&source, 0.0);
        assert_eq!(once.count(": loop"), loops, "{source}\n{}", once.text);
        let twice = optimize_text(&once.text, &options, &case);
        assert_eq!((twice.report, &twice.text), (Report::default(), &once.text));
    }
}

fn any_options(seed: u64) -> Options<'static> {
    let mut random = Random::new(&[seed, 1]);
    let percent = random.pick(&[50, 80, 100]);
    let mut options = with_passes(Passes::all().iter().filter(|_| random.chance(percent)).collect());
    options.profile = random.pick(&[Profile::Generic, Profile::R600]);
    options
}

#[test]
fn any_choice_of_passes_keeps_the_results() {
    let mut fired = Passes::empty();
    for seed in 0..cases(1500) {
        let Graph { source, case, .. } = graph(seed);
        let optimized = optimize_text(&source, &any_options(seed), &case);
        optimized.assert_same(&source, 0.0);
        fired.extend(Pass::ALL.iter().map(|pass| pass.flag).filter(|&flag| optimized.report.rewrites(flag) != 0));
    }
    let general = Passes::all().iter().take_while(|&flag| flag != Passes::VERSION_LOOPS).collect();
    assert!(fired.contains(general), "only {fired:?} fired");
}

/// The size of a buffer that is not the one under test.
const PLENTY: usize = 1 << 18;

/// Optimises with `sizes` bytes for the IR and for scratch. Says whether that was enough.
fn optimize_within(binary: &[u8], sizes: [usize; 2], seed: u64, case: &Case, wanted: &[Outcome]) -> bool {
    let [mut memory, mut working, mut spare] = [sizes[0], sizes[1], PLENTY].map(|bytes| vec![0xA5; bytes]);
    memory[..binary.len()].copy_from_slice(binary);
    let (arena, spare) = (Arena::new(&mut memory, Buffer::Ir), Arena::new(&mut spare, Buffer::Scratch));
    let mut ir = Ir::open(&arena, binary.len(), spare.scratch()).unwrap();
    let result = optimize(&mut ir, Arena::new(&mut working, Buffer::Scratch).scratch(), &any_options(seed));
    ir.verify(spare.scratch(), ir.level()).unwrap_or_else(|error| panic!("seed {seed}, {sizes:?}: {error}"));
    assert_eq!(Outcome::all_admit(wanted, &Interpreter::new(&ir).run(case).unwrap(), 0.0), Ok(()), "seed {seed}");
    result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::NoRoom)).is_ok() && ir.level() == Level::Canonical
}

#[test]
fn running_out_of_room_anywhere_leaves_the_meaning() {
    for seed in 0..cases(4000) / 100 {
        let Graph { mut source, case, .. } = graph(seed);
        if seed % 4 != 0 {
            // Canonicalisation takes the most room, and would hide the later passes.
            source = optimize_text(&source, &with_passes(Passes::empty()), &case).text;
        }
        let (binary, wanted) =
            with_ir(&source, |ir, _| (ir.bytes().to_vec(), Interpreter::new(ir).run(&case).unwrap()));
        let fits = |sizes| optimize_within(&binary, sizes, seed, &case, &wanted);
        assert!((binary.len()..PLENTY).step_by(48).any(|bytes| fits([bytes, PLENTY])));
        assert!((0..PLENTY).step_by(56).any(|bytes| fits([PLENTY, bytes])));
    }
}
