//! Random float expressions through folding and reassociation.
//!
//! They are in double precision on small dyadic numbers, so that rounding cannot hide a wrong rule or fake one.

use std::fmt::Write;

use kiln_emulate::Random;
use shaderkiln::{Options, Passes, Profile};

use crate::support::{case_of, cases, optimize_text, results};

const INPUTS: usize = 6;
const RESULTS: usize = 4;
const CONSTANTS: [f64; 9] = [0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0, -0.25, 4.0];
/// A value of a higher degree in the inputs is not used again, so that every grouping of it is exact.
const MAX_DEGREE: u32 = 4;

#[derive(Clone)]
struct Term {
    name: String,
    degree: u32,
}

struct Generator {
    random: Random,
    text: String,
    terms: Vec<Term>,
    names: usize,
    /// How many instructions in a hundred have fast-math flags.
    fast: u32,
}

impl Generator {
    fn define(&mut self, instruction: String, is_float: bool) -> String {
        self.names += 1;
        let flags = if is_float && self.random.chance(self.fast) { " fast" } else { "" };
        writeln!(self.text, "    %v{} = {instruction}{flags}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    /// Mostly the newest value, which is then used only once.
    fn operand(&mut self) -> Term {
        let term = match self.random.below(4) {
            0 => Term { name: format!("{:?}:f64", self.random.pick(&CONSTANTS)), degree: 1 },
            1 | 2 if self.terms.len() > INPUTS => self.terms.pop().unwrap(),
            _ => self.terms[self.random.below(self.terms.len() as u32) as usize].clone(),
        };
        if term.degree > MAX_DEGREE { self.terms[0].clone() } else { term }
    }

    fn product(&mut self, a: &Term, b: &Term) -> Term {
        Term { name: self.define(format!("fmul {}, {}", a.name, b.name), true), degree: a.degree + b.degree }
    }

    fn dot(&mut self, a: &[Term], b: &[Term]) -> Term {
        let factors: Vec<String> = a.iter().zip(b).map(|(a, b)| format!("{}, {}", a.name, b.name)).collect();
        let degree = a.iter().zip(b).map(|(a, b)| a.degree + b.degree).max().unwrap();
        Term { name: self.define(format!("dot {}", factors.join(", ")), true), degree }
    }

    fn condition(&mut self) -> String {
        let (op, a, b) = (self.random.pick(&["flt", "flt", "fle", "feq", "fne"]), self.operand(), self.operand());
        let test = self.define(format!("{op} {}, {}", a.name, b.name), true);
        match self.random.below(6) {
            0 => self.define(format!("not {test}"), false),
            1 => {
                let (op, other) = (self.random.pick(&["and", "or"]), self.condition());
                self.define(format!("{op} {test}, {other}"), false)
            }
            _ => test,
        }
    }

    fn vector(&mut self, lanes: u32) -> Vec<Term> {
        let (scale, is_scaled) = (self.operand(), self.random.chance(30));
        let lanes: Vec<Term> = (0..lanes).map(|_| self.operand()).collect();
        lanes.into_iter().map(|lane| if is_scaled { self.product(&lane, &scale) } else { lane }).collect()
    }

    /// `(A * B) * v`, of inputs.
    fn add_matrix_products(&mut self) {
        let mut pair = || [(); 2].map(|()| self.terms[self.random.below(INPUTS as u32) as usize].clone());
        let (rows, columns, vector) = ([pair(), pair()], [pair(), pair()], pair());
        for row in rows {
            let cells = columns.clone().map(|column| self.dot(&row, &column));
            let lane = self.dot(&cells, &vector);
            self.terms.push(lane);
        }
    }

    /// Two lanes under the same conditions, as if-conversion leaves them.
    fn add_nested_selects(&mut self) {
        let (conditions, common) = ([(); 3].map(|()| self.condition()), self.operand());
        let (shapes, op) = ([(); 2].map(|()| self.random.below(6)), self.random.pick(&["fadd", "fmul"]));
        for _ in 0..2 {
            let [x, y] = [(); 2].map(|()| self.terms[self.random.below(INPUTS as u32) as usize].name.clone());
            let [yes, no] = [0, 1].map(|side| match shapes[side] {
                0 => x.clone(),
                1 => y.clone(),
                2 | 3 => self.define(format!("select {}, {x}, {y}", conditions[side]), false),
                _ => self.define(format!("{op} {}, {}", [&x, &y][side], common.name), true),
            });
            let name = self.define(format!("select {}, {yes}, {no}", conditions[2]), false);
            self.terms.push(Term { name, degree: common.degree + 1 });
        }
    }

    fn add_term(&mut self) {
        let (a, b) = (self.operand(), self.operand());
        let degree = a.degree.max(b.degree);
        let term = match self.random.below(20) {
            0..=4 => self.product(&a, &b),
            5 | 6 => {
                let lanes = 2 + self.random.below(3);
                let left = self.vector(lanes);
                let right = if self.random.chance(20) { left.clone() } else { self.vector(lanes) };
                self.dot(&left, &right)
            }
            7 => return self.add_matrix_products(),
            13 => return self.add_nested_selects(),
            8..=10 => {
                let op = self.random.pick(&["fneg", "fneg", "fabs", "saturate", "floor", "fract"]);
                Term { name: self.define(format!("{op} {}", a.name), true), degree }
            }
            11 | 12 => {
                let condition = self.condition();
                Term { name: self.define(format!("select {condition}, {}, {}", a.name, b.name), false), degree }
            }
            _ => {
                let op = self.random.pick(&["fadd", "fadd", "fadd", "fsub", "fsub", "fmin", "fmax"]);
                Term { name: self.define(format!("{op} {}, {}", a.name, b.name), true), degree }
            }
        };
        self.terms.push(term);
    }
}

fn expressions(mut random: Random, fast: u32) -> String {
    let (count, mut text) = (4 + random.below(40), String::from("kiln-ir 1\nshader vertex\n"));
    writeln!(text, "@in = variable uniform bytes={}", 8 * INPUTS).unwrap();
    writeln!(text, "@out = variable global binding=1 bytes={}\nentry:", 8 * RESULTS).unwrap();
    let mut generator = Generator { random, text, terms: Vec::new(), names: 0, fast };
    for input in 0..INPUTS {
        let name = generator.define(format!("load f64 @in, {}", 8 * input), false);
        generator.terms.push(Term { name, degree: 1 });
    }
    (0..count).for_each(|_| generator.add_term());
    for (index, term) in generator.terms.iter().rev().take(RESULTS).enumerate() {
        writeln!(generator.text, "    store @out, {}, {}", 8 * index, term.name).unwrap();
    }
    generator.text + "    return\n"
}

#[test]
fn folding_and_regrouping_keep_exact_results() {
    let mut regrouped = 0;
    for seed in 0..cases(3000) {
        let mut random = Random::new(&[seed]);
        let mut input = || (f64::from(random.below(17)) / 2.0 - 4.0).to_bits();
        let mut words = || (0..INPUTS).map(|_| input()).flat_map(|bits| [bits as u32, (bits >> 32) as u32]).collect();
        let case = case_of([words(), words(), words()], 2 * RESULTS);
        let (mut options, fast) = (Options::default(), random.pick(&[0, 80, 100, 100]));
        options.profile = random.pick(&[Profile::Generic, Profile::R600]);
        let source = expressions(random, fast);
        let optimized = optimize_text(&source, &options, &case);
        regrouped += optimized.report.rewrites(Passes::REASSOCIATE);
        // Fast math may change the sign of a zero.
        let numbers = |outcome| -> Vec<u64> {
            let doubles = results(outcome)
                .as_chunks()
                .0
                .iter()
                .map(|&[low, high]| u64::from(high) << 32 | u64::from(low))
                .collect::<Vec<_>>();
            doubles.into_iter().map(|bits| if fast != 0 && bits << 1 == 0 { 0 } else { bits }).collect()
        };
        let is_same = optimized.before.iter().map(numbers).eq(optimized.after.iter().map(numbers));
        assert!(is_same, "seed {seed}\n{source}\nbecame\n{}", optimized.text);
    }
    assert!(regrouped > 0);
}

/// Code that shares nothing but constants with the expressions: it has an input and a result of its own.
fn unrelated_code() -> [String; 4] {
    let (load, store) = (format!("%u0 = load f64 @in, {}\n", 8 * INPUTS), format!("store @out, {},", 8 * RESULTS));
    let chain = |length: usize, step: &dyn Fn(usize, f64) -> String| {
        let steps = (0..length).map(|at| format!("%u{} = {} fast\n", at + 1, step(at, CONSTANTS[3 + at % 6])));
        format!("{load}{}{store} %u{length}\n", steps.collect::<String>())
    };
    let ifs = (0..4).map(|at| {
        format!(
            "%c{at} = flt %u0, {at}.5:f64\nbranch %c{at}, t{at}, m{at} merge m{at}\nt{at}:\n{store} %u0\njump m{at}\nm{at}:\n"
        )
    });
    let counted = format!(
        "{load}jump first\nfirst:\njump head\nhead: loop merge done\n%i = phi i32 [first: 0], [more: %next]\n{store} %u0\n\
         %next = add %i, 1\n%end = eq %next, 3\nbranch %end, done, more merge more\nmore:\njump head\ndone:\n"
    );
    [
        chain(600, &|at, number| {
            if at % 2 == 0 { format!("sin %u{at}") } else { format!("fdiv {number:?}:f64, %u{at}") }
        }),
        chain(60, &|at, number| {
            if at % 3 == 0 { format!("fmul %u{at}, {number:?}:f64") } else { format!("fadd %u{at}, %u0") }
        }),
        format!("{load}{}", ifs.collect::<String>()),
        counted,
    ]
}

#[test]
fn unrelated_code_changes_no_bit_of_a_result() {
    let (unrelated, mut rounded_anew) = (unrelated_code(), 0);
    for seed in 0..cases(300) {
        let mut random = Random::new(&[seed]);
        // Sevenths are not exact, so each grouping rounds in its own way.
        let mut input = || (f64::from(random.between(-30.0, 30.0)) / 7.0).to_bits();
        let mut words = || (0..=INPUTS).map(|_| input()).flat_map(|bits| [bits as u32, (bits >> 32) as u32]).collect();
        let case = case_of([(); 8].map(|()| words()), 2 * RESULTS + 2);
        let mut options = Options::default();
        options.profile = random.pick(&[Profile::Generic, Profile::R600, Profile::R600]);
        let source = expressions(random, 100)
            .replace(&format!("uniform bytes={}", 8 * INPUTS), &format!("uniform bytes={}", 8 * INPUTS + 8))
            .replace(&format!("=1 bytes={}", 8 * RESULTS), &format!("=1 bytes={}", 8 * RESULTS + 8));
        let own =
            |outcomes: &[_]| -> Vec<_> { outcomes.iter().map(|it| results(it)[..2 * RESULTS].to_vec()).collect() };
        let alone = optimize_text(&source, &options, &case);
        rounded_anew += u32::from(own(&alone.before) != own(&alone.after));
        for code in &unrelated {
            let before = source.replace("entry:\n", &format!("entry:\n{code}"));
            for grown in [before, source.replace("    return\n", &format!("{code}return\n"))] {
                let beside = optimize_text(&grown, &options, &case);
                let is_same = own(&beside.after) == own(&alone.after);
                assert!(is_same, "seed {seed}\n{}\nbut with more code\n{}", alone.text, beside.text);
            }
        }
    }
    assert!(rounded_anew > 10, "only {rounded_anew} shaders were regrouped to any effect");
}
