//! A short notation for runs of accesses, and the messages that a shader has in the same notation.
//!
//! A script's statements are parted by `;`. `i` and `j` are numbers from 0 to 7 that are known only at run time. So are
//! `n`, which is `i - 8`; `w`, which is `j + 2^28`; and `m`, which is `i` as the product of two numbers that wrap round.
//!
//! | Statement | Meaning |
//! | --- | --- |
//! | `load TYPE VARIABLE OFFSET FLAGS`, and `store` | an access; OFFSET is like `4` or `16*i+4`, and `|` may replace `+` |
//! | `write SLOT.CHANNELS`, and `read` | a URB message; SLOT is like OFFSET; capitals are the next slot's; `?` is a run-time mask |
//! | `if`, `else`, `loop`, `break`, `end` | control flow that turns on `i` and `j` |
//! | `mix A B` | arithmetic on two of the private scalars, which become values and phis |
//! | anything else | a line of text IR |
//!
//! Every stored value is a new one from the case, and every loaded value is written to a buffer.

use std::fmt::Write;

use kiln_emulate::{Binding, BoundBuffer, Case, Interpreter, Invocation, Outcome, Random, Word};
use shaderkiln::ir::text::Text;
use shaderkiln::ir::{Barrier, Ir, Level, Op, Value};
use shaderkiln::passes::{Messages, Report, optimize};
use shaderkiln::{Options, Passes, Profile};

use crate::support::{optimize_text, with_ir, with_passes};

pub const MEMORY_PASSES: Passes =
    Passes::SPLIT_64BIT.union(Passes::VECTORIZE).union(Passes::WIDEN_STORES).union(Passes::MERGE_URB_WRITES);
/// Of each buffer, and of each variable that does not say otherwise.
pub const BYTES: u32 = 256;
pub const SCALARS: u32 = 4;
const BUFFER_ADDRESS: u64 = 0x1_FFFF_FFC0;
const EDGE_WORDS: [u32; 6] = [0, u32::MAX, 0x8000_0000, 0x7F80_0001, 0xFFC1_2345, 1];

/// `a`, `b` and the address `%far` are all the same memory.
const VARIABLES: [(&str, &str); 20] = [
    ("a", "global binding=0"),
    ("b", "global binding=0"),
    ("only", "global binding=1 restrict"),
    ("uniform", "uniform binding=2"),
    ("shared", "shared bytes=256"),
    ("private", "private bytes=256"),
    ("hot", "hot_zone bytes=16"),
    ("async", "async_stack bytes=256"),
    ("sync", "sync_stack bytes=256"),
    ("stack", "software_stack bytes=256"),
    ("short", "software_stack bytes=24"),
    ("slack", "software_stack bytes=20 padded"),
    ("payload", "payload bytes=250"),
    ("incoming", "incoming_payload bytes=250"),
    ("callable", "callable_data bytes=250"),
    ("attributes", "hit_attribute bytes=32"),
    ("query", "ray_query"),
    ("scene", "opaque acceleration_structure binding=9"),
    ("image", "opaque storage_image buffer i32x4 binding=8"),
    ("out", "output f32x4 location=1 bytes=256"),
];

pub fn intel(passes: Passes) -> Options<'static> {
    let mut options = with_passes(passes);
    options.profile = Profile::Intel;
    options
}

#[derive(Default)]
struct Writer {
    /// Before the script's first statement, the statements, and after the last.
    start: String,
    body: String,
    end: String,
    names: u32,
    sources: u32,
    results: u32,
    open: Vec<(&'static str, u32)>,
}

fn bytes_of(ty: &str) -> u32 {
    let (bits, lanes) = ty[1..].split_once('x').unwrap_or((&ty[1..], "1"));
    bits.parse::<u32>().unwrap() / 8 * lanes.parse::<u32>().unwrap()
}

impl Writer {
    fn line(&mut self, line: &str) {
        writeln!(self.body, "{line}").unwrap();
    }

    fn value(&mut self, instruction: &str) -> String {
        self.names += 1;
        self.line(&format!("%v{} = {instruction}", self.names));
        format!("%v{}", self.names)
    }

    fn source(&mut self, ty: &str) -> String {
        let offset = self.sources * 8 % (BYTES / 2);
        self.sources += 1;
        writeln!(self.start, "%s{} = load {ty} @sources, {offset} volatile", self.sources).unwrap();
        format!("%s{}", self.sources)
    }

    fn keep(&mut self, value: &str, bytes: u32) {
        let text = if self.open.is_empty() { &mut self.end } else { &mut self.body };
        writeln!(text, "store @results, {}, {value} volatile", self.results).unwrap();
        self.results += bytes.next_multiple_of(8);
    }

    fn number(&mut self, text: &str) -> String {
        if let Some((left, right)) = text.rsplit_once(['+', '|']) {
            let [left, right] = [left, right].map(|side| self.number(side));
            self.value(&format!("{} {left}, {right}", if text.rfind('|') > text.rfind('+') { "or" } else { "add" }))
        } else if let Some((scale, index)) = text.split_once('*') {
            self.value(&format!("mul %{index}, {scale}"))
        } else {
            if text.parse::<i64>().is_ok() { text.into() } else { format!("%{text}") }
        }
    }

    fn access(&mut self, is_store: bool, words: &[&str]) {
        let (ty, offset, flags) = (words[0], self.number(words[2]), words[3..].join(" "));
        let base = if words[1].starts_with('%') { words[1].into() } else { format!("@{}", words[1]) };
        if is_store {
            let data = self.source(ty);
            self.line(&format!("store {base}, {offset}, {data} {flags}"));
        } else {
            let loaded = self.value(&format!("load {ty} {base}, {offset} {flags}"));
            self.keep(&loaded, bytes_of(ty));
        }
    }

    fn urb(&mut self, is_write: bool, place: &str) {
        let (slot, channels) = place.split_once('.').unwrap();
        let base = if slot.parse::<u32>().is_ok() { "_".into() } else { self.number(slot) };
        let slot = slot.parse().unwrap_or(0);
        let bits =
            channels.chars().filter_map(|channel| "xyzwXYZW".find(channel)).fold(0u32, |mask, bit| mask | 1 << bit);
        let (mask, lanes) = if bits == 0 { ("%j".into(), 4) } else { (bits.to_string(), bits.ilog2() + 1) };
        let scalar = ["f32", "i32"][self.sources as usize % 2];
        let ty = if lanes == 1 { scalar.into() } else { format!("{scalar}x{lanes}") };
        if is_write {
            let data = self.source(&ty);
            self.line(&format!("urb_write {base}, {mask}, {data} slot={slot}"));
        } else {
            let read = self.value(&format!("urb_read {ty} {base}, {mask} slot={slot}"));
            self.keep(&read, 4 * lanes);
        }
    }

    fn condition(&mut self) -> String {
        let bit = self.value(&format!("and %{}, {}", ["i", "j"][self.names as usize % 2], 1 << (self.names % 3)));
        self.value(&format!("ne {bit}, 0"))
    }

    fn leave_loop_if(&mut self, condition: &str) {
        let (n, looped) = (self.names, self.open.iter().rfind(|open| open.0 == "loop").unwrap().1);
        self.line(&format!("branch {condition}, done{looped}, on{n} merge on{n}\non{n}:"));
    }

    fn flow(&mut self, word: &str) {
        match word {
            "if" => {
                let (condition, n) = (self.condition(), self.names);
                self.line(&format!("branch {condition}, then{n}, else{n} merge end{n}\nthen{n}:"));
                self.open.push(("if", n));
            }
            "loop" => {
                let (n, counter) = (self.names + 1, 4 * (SCALARS as usize + self.open.len()));
                self.line(&format!("store @scalars, {counter}, 0\njump head{n}\nhead{n}: loop merge done{n}"));
                self.open.push(("loop", n));
                let trips = self.value(&format!("load i32 @scalars, {counter}"));
                let next = self.value(&format!("add {trips}, 3"));
                self.line(&format!("store @scalars, {counter}, {next}"));
                let is_over = self.value(&format!("ule %j, {trips}"));
                self.leave_loop_if(&is_over);
            }
            "break" => {
                let condition = self.condition();
                self.leave_loop_if(&condition);
            }
            _ => match (word, self.open.pop().unwrap()) {
                ("else", (_, n)) => {
                    self.line(&format!("jump end{n}\nelse{n}:"));
                    self.open.push(("else", n));
                }
                (_, ("if", n)) => self.line(&format!("jump end{n}\nelse{n}:\njump end{n}\nend{n}:")),
                (_, ("else", n)) => self.line(&format!("jump end{n}\nend{n}:")),
                (_, (_, n)) => self.line(&format!("jump head{n}\ndone{n}:")),
            },
        }
    }

    fn statement(&mut self, statement: &str) {
        match *statement.split_whitespace().collect::<Vec<_>>() {
            [op @ ("load" | "store"), ref rest @ ..] if !statement.contains(',') => self.access(op == "store", rest),
            [op @ ("write" | "read"), place] => self.urb(op == "write", place),
            [word @ ("if" | "else" | "loop" | "break" | "end")] => self.flow(word),
            ["mix", to, from] => {
                let [to, from] = [to, from].map(|index| 4 * index.parse::<u32>().unwrap());
                let [a, b] = [to, from].map(|offset| self.value(&format!("load i32 @scalars, {offset}")));
                let (scaled, salt) = (self.value(&format!("mul {a}, 3")), self.source("i32"));
                let sum = self.value(&format!("add {scaled}, {b}"));
                let mixed = self.value(&format!("xor {sum}, {salt}"));
                self.line(&format!("store @scalars, {to}, {mixed}"));
            }
            _ => self.line(statement),
        }
    }
}

/// The text IR of a script, and the bytes of its results. Two image barriers mark where its statements start and end.
fn shader(stage: &str, script: &str) -> (String, u32) {
    let mut writer = Writer::default();
    script.split(';').map(str::trim).for_each(|statement| writer.statement(statement));
    let mut text = format!("kiln-ir 1\nshader {stage}\n@indices = variable push_constant bytes=28\n");
    text += "@sources = variable uniform binding=3\n@results = variable global binding=4 restrict\n";
    text += "@scalars = variable private bytes=64\n";
    for (name, description) in VARIABLES {
        if writer.body.split([' ', ',', '\n']).any(|word| word.strip_prefix('@') == Some(name)) {
            writeln!(text, "@{name} = variable {description}").unwrap();
        }
    }
    let mut copy_out = |name: &str, bytes: u32| {
        for offset in (0..bytes).step_by(16).filter(|_| writer.body.contains(name)).collect::<Vec<_>>() {
            let copy = format!("%{}{offset}", &name[1..]);
            writeln!(writer.end, "{copy} = load i32x4 {name}, {offset} volatile").unwrap();
            writer.keep(&copy, 16);
        }
    };
    [("@shared", BYTES), ("@private", BYTES), ("@scalars", 4 * SCALARS)]
        .into_iter()
        .for_each(|(name, bytes)| copy_out(name, bytes));
    let Writer { start, body, end, results, .. } = writer;
    let text = text
        + "entry:\n%i = load i32 @indices, 0 volatile\n%j = load i32 @indices, 4 volatile\n"
        + "%far = load i64 @indices, 8 volatile\n"
        + "%n = load i32 @indices, 16 volatile\n%w = load i32 @indices, 20 volatile\n"
        + "%thrice = load i32 @indices, 24 volatile\n%m = mul %thrice, 0xAAAAAAAB\n"
        + &format!("{start}barrier image\n{body}barrier image\n{end}return\n");
    (text, results)
}

fn case(source: &str, results: u32, indices: &[(u32, u32)], seed: u64) -> Case {
    let mut random = Random::new(&[seed]);
    let mut buffer = |binding, bytes: u32| {
        let mut word = |_| if random.chance(30) { random.pick(&EDGE_WORDS) } else { random.bits() as u32 };
        let words = if binding == 4 { vec![0; bytes as usize / 4] } else { (0..bytes / 4).map(&mut word).collect() };
        let address = (binding == 0).then_some(BUFFER_ADDRESS);
        BoundBuffer { at: Binding { binding, ..Binding::default() }, address, words, repeats: false }
    };
    let is_used = |name: &str| source.contains(name);
    let sizes =
        [is_used("binding=0") || source.matches("%far").count() > 1, is_used("binding=1"), is_used("binding=2"), true];
    let sizes = sizes.map(|is_used| if is_used { BYTES } else { 0 }).into_iter().chain([results]);
    let buffers: Vec<_> = (0..).zip(sizes).map(|(binding, bytes)| buffer(binding, bytes)).collect();
    let invocation = |&(i, j): &(u32, u32)| {
        let mut invocation = Invocation::default();
        invocation.push_constants = vec![i, j, BUFFER_ADDRESS as u32, (BUFFER_ADDRESS >> 32) as u32];
        invocation.push_constants.extend([i.wrapping_sub(8), j + (1 << 28), 3 * i]);
        (invocation.buffers, invocation.scene) = (buffers.clone(), seed);
        invocation
    };
    Case::new(indices.iter().map(invocation).collect())
}

/// A number as a multiple of the run-time values plus a constant.
fn linear(ir: &Ir, value: Value) -> (i32, i32) {
    let operands = || [0, 1].map(|index| linear(ir, ir.operand(value, index)));
    match (ir[value].op(), ir.constant(value)) {
        (Op::Nop | Op::Variable | Op::Element, _) => (0, 0),
        (_, Some(bits)) => (0, bits as i32),
        (Op::IAdd | Op::Or, _) => (operands()[0].0 + operands()[1].0, operands()[0].1 + operands()[1].1),
        (Op::IMul, _) => (operands()[0].0.wrapping_mul(operands()[1].1), operands()[0].1.wrapping_mul(operands()[1].1)),
        (Op::Shl, _) => (operands()[0].0 << operands()[1].1, operands()[0].1 << operands()[1].1),
        _ => (1, 0),
    }
}

fn describe(ir: &Ir, value: Value) -> Option<String> {
    let (op, [base, second, data]) = (ir[value].op(), [0, 1, 2].map(|index| ir.operand(value, index)));
    let place =
        |(scale, constant): (i32, i32)| if scale == 0 { constant.to_string() } else { format!("{scale}*i+{constant}") };
    match op {
        Op::Load | Op::Store => {
            let name = if ir[base].ty().is_int() { "%far" } else { str::from_utf8(ir.name(base)).unwrap() };
            let ty = ir[if op == Op::Load { value } else { data }].ty();
            let (scale, start) = (linear(ir, second).0, linear(ir, second).1 + linear(ir, base).1);
            let width = if ty.bits() == 64 { " of 64 bits" } else { "" };
            let is_listed = name == "%far" || (name != "query" && VARIABLES.iter().any(|variable| variable.0 == name));
            is_listed.then(|| {
                format!("{} {name} {}..{}{width}", op.name(), place((scale, start)), start + ty.bytes() as i32)
            })
        }
        Op::UrbWrite | Op::UrbRead => {
            let (scale, slot) = linear(ir, base);
            let mask = ir.constant(second).map_or("?".into(), |mask| format!("{mask:02X}"));
            let prefix = if op == Op::UrbRead { "read " } else { "" };
            Some(format!("{prefix}{}/{mask}", place((scale, slot + i32::from(ir[value].immediate())))))
        }
        Op::Barrier | Op::Atomic | Op::Traverse | Op::Discard | Op::EmitVertex | Op::EndPrimitive | Op::Branch => {
            Some(op.name().into())
        }
        _ => None,
    }
}

/// The messages and fences between the two marks, or in all of a shader that has none.
pub fn shape(ir: &Ir) -> String {
    let is_mark = |value: &Value| ir[*value].op() == Op::Barrier && ir[*value].immediate() == Barrier::IMAGE.bits();
    let marked =
        ir.between(ir.body().find(is_mark).unwrap_or(Value::ENTRY), Value::NONE).take_while(|value| !is_mark(value));
    marked.filter_map(|value| describe(ir, value)).collect::<Vec<_>>().join("; ")
}

/// Every defined bit must be the same, NaNs too, and a record's unwritten bytes must stay unwritten.
fn compare(before: &Outcome, after: &Outcome, has_slack: bool) -> Result<(), String> {
    before.admits(after, 0.0)?;
    let keeps = |(a, b): (&Word, &Word)| a.defined & (!b.defined | (a.bits ^ b.bits)) == 0;
    let buffers = before.buffers.iter().zip(&after.buffers).flat_map(|(a, b)| a.words.iter().zip(&b.words));
    let records = before.lowered.iter().zip(&after.lowered).flat_map(|(a, b)| a.words.iter().zip(&b.words));
    let is_same = !after.unspecified
        && buffers.chain(records.clone()).all(keeps)
        && (has_slack || records.clone().all(|(a, b)| a.defined == b.defined));
    if is_same { Ok(()) } else { Err("a NaN or an unwritten byte has changed".into()) }
}

pub struct Checked {
    pub before: String,
    pub shape: String,
    pub report: Report,
    pub messages: [Messages; 2],
}

/// Optimises a script, compares all of memory for each of `indices`, and sees that a second run changes nothing.
#[track_caller]
pub fn run(stage: &str, script: &str, options: &Options, indices: &[(u32, u32)]) -> Checked {
    let (source, results) = shader(stage, script);
    let case = case(&source, results, indices, script.len() as u64);
    with_ir(&source, |ir, arena| {
        let interpret = |ir: &Ir| {
            let mut interpreter = Interpreter::new(ir);
            interpreter.robust_buffer_access = options.memory.checked_bounds;
            interpreter.run(&case).map_err(|error| error.to_string())
        };
        let (before, messages, wanted) = (shape(ir), Messages::of(ir), interpret(ir).expect(script));
        assert!(wanted.iter().all(|outcome| !outcome.unspecified), "the script defines nothing: {script}");
        let report = optimize(ir, arena.scratch(), options).expect(script);
        ir.verify(arena.scratch(), Level::Canonical).expect(script);
        let text = || Text::new(ir, arena.scratch()).unwrap().to_string();
        let compared = interpret(ir)
            .and_then(|got| wanted.iter().zip(&got).try_for_each(|(a, b)| compare(a, b, script.contains("slack"))));
        if let Err(difference) = compared {
            panic!("{difference}\n{script}\n{options:?}\n{}", text());
        }
        let checked = Checked { before, shape: shape(ir), report, messages: [messages, Messages::of(ir)] };
        let again = optimize(ir, arena.scratch(), options).expect(script).rewrites(MEMORY_PASSES);
        assert_eq!((again, &shape(ir)), (0, &checked.shape), "a second run changed {script}\n{options:?}");
        checked
    })
}

/// The text of an optimised script.
pub fn text(stage: &str, script: &str, options: &Options) -> String {
    optimize_text(&shader(stage, script).0, options, &Case::default()).text
}

/// Checks rows of scripts and their results. An empty result says that nothing changes.
#[track_caller]
pub fn check_rows(stage: &str, options: &Options, rows: &[(&str, &str)]) {
    let indices: Vec<_> = (0..8).flat_map(|i| [(i, i), (i, 7 - i)]).collect();
    for &(script, wanted) in rows {
        let checked = run(stage, script, options, &indices);
        assert_eq!(checked.shape, if wanted.is_empty() { &checked.before } else { wanted }, "{script}");
    }
}
