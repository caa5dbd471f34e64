//! Random programs with every kind of jump, whose values are used as far away as dominance allows. This file's own
//! evaluator says what each must give.

use std::collections::{BTreeMap, BTreeSet};

use kiln_emulate::{Case, Input, Interpreter, Invocation, Outcome, Random, simulate};
use shaderkiln::ir::{Declaration, Header, Local, Op, ShaderBuilder, Space, Stage, Type, Value, VariableFlags};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile, with_ir};

use super::{MEMORY_BYTES, build_for, compile_in_place};

/// Value 0 is the input. Each other is made by one statement.
type Name = usize;
/// The values that every path has made; nothing if no path comes here.
type Made = Option<BTreeSet<Name>>;

/// All loops together stop after this many trips.
const TRIPS: u32 = 12;

enum Statement {
    /// `name = a * 3 + b + sum + name`, also as the second component of a vector. It becomes the sum.
    Make(Name, [Name; 2]),
    /// Stores the value, or its whole vector.
    Store(Name, bool),
    /// Tests one bit of a value.
    If(Name, u32, [Vec<Statement>; 2]),
    Loop(Vec<Statement>),
    Jump(Jump),
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
    Return,
}

fn meet(a: Made, b: Made) -> Made {
    match (a, b) {
        (Some(a), Some(b)) => Some(&a & &b),
        (a, b) => a.or(b),
    }
}

struct Generator {
    random: Random,
    names: usize,
    /// For each open loop, what its breaks have in common.
    breaks: Vec<Made>,
    /// Whether to use one value that some path has not made, and whether that has been done.
    may_stray: bool,
    has_strayed: bool,
}

impl Generator {
    fn pick(&mut self, made: &Made) -> Name {
        let Some(made) = made else { return 0 };
        let others = Vec::from_iter((0..self.names).filter(|name| !made.contains(name)));
        if self.may_stray && !self.has_strayed && !others.is_empty() && self.random.chance(20) {
            self.has_strayed = true;
            return self.random.pick(&others);
        }
        self.random.pick(&Vec::from_iter(made.iter().rev().take(3).copied()))
    }

    fn statements(&mut self, made: &mut Made, depth: u32) -> Vec<Statement> {
        (0..1 + self.random.below(5)).map(|_| self.statement(made, depth)).collect()
    }

    fn statement(&mut self, made: &mut Made, depth: u32) -> Statement {
        match self.random.below(16) {
            0..=3 if depth < 4 => {
                let (tested, mut other) = (self.pick(made), made.clone());
                let arms = [self.statements(made, depth + 1), self.statements(&mut other, depth + 1)];
                *made = meet(made.take(), other);
                Statement::If(tested, self.random.below(4), arms)
            }
            4..=5 if depth < 4 => {
                self.breaks.push(None);
                let body = self.statements(made, depth + 1);
                *made = self.breaks.pop().unwrap();
                Statement::Loop(body)
            }
            6..=8 if depth > 0 => {
                let jumps: &[_] = match self.breaks.is_empty() {
                    true => &[Jump::Return],
                    false => &[Jump::Break, Jump::Break, Jump::Break, Jump::Continue, Jump::Return],
                };
                let (jump, here) = (self.random.pick(jumps), made.take());
                if let Some(breaks) = self.breaks.last_mut().filter(|_| jump == Jump::Break) {
                    *breaks = meet(breaks.take(), here);
                }
                Statement::Jump(jump)
            }
            // What no path reaches makes no value.
            9..=14 if made.is_some() => {
                let operands = [self.pick(made), self.pick(made)];
                made.as_mut().unwrap().insert(self.names);
                self.names += 1;
                Statement::Make(self.names - 1, operands)
            }
            _ => Statement::Store(self.pick(made), self.random.chance(50)),
        }
    }
}

#[derive(Default)]
struct Evaluator {
    vectors: BTreeMap<Name, [u32; 2]>,
    sum: u32,
    trips: u32,
    output: [u32; 2],
}

impl Evaluator {
    fn run(&mut self, statements: &[Statement]) -> Result<(), Jump> {
        statements.iter().try_for_each(|statement| self.step(statement))
    }

    fn step(&mut self, statement: &Statement) -> Result<(), Jump> {
        match statement {
            Statement::Make(name, operands) => {
                let [a, b] = operands.map(|operand| self.vectors[&operand][1]);
                self.sum = a.wrapping_mul(3).wrapping_add(b).wrapping_add(self.sum).wrapping_add(*name as u32);
                self.vectors.insert(*name, [a, self.sum]);
            }
            Statement::Store(name, true) => self.output = self.vectors[name],
            Statement::Store(name, false) => self.output[0] = self.vectors[name][1],
            Statement::If(name, bit, arms) => self.run(&arms[usize::from(self.vectors[name][1] >> bit & 1 == 0)])?,
            Statement::Loop(body) => loop {
                self.trips += 1;
                match if self.trips > TRIPS { Err(Jump::Return) } else { self.run(body) } {
                    Err(Jump::Break) => break,
                    Err(Jump::Return) => return Err(Jump::Return),
                    _ => {}
                }
            },
            Statement::Jump(jump) => return Err(*jump),
        }
        Ok(())
    }
}

struct Translator<'t, 'b, 'a> {
    shader: &'t mut ShaderBuilder<'b, 'a>,
    vectors: BTreeMap<Name, Value>,
    output: Value,
    sum: Local,
    trips: Local,
}

impl Translator<'_, '_, '_> {
    fn with_number(&mut self, op: Op, value: Value, number: u32) -> Value {
        let number = self.shader.constant(Type::I32, number.into());
        self.shader.arithmetic(op, &[value, number])
    }

    fn scalar(&mut self, name: Name) -> Value {
        self.shader.extract(self.vectors[&name], 1)
    }

    fn run(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.step(statement));
    }

    fn step(&mut self, statement: &Statement) {
        match statement {
            Statement::Make(name, operands) => {
                let [a, b] = operands.map(|operand| self.scalar(operand));
                let terms = [self.with_number(Op::IMul, a, 3), b, self.shader.read(self.sum)];
                let sum = terms.into_iter().reduce(|x, y| self.shader.arithmetic(Op::IAdd, &[x, y])).unwrap();
                let sum = self.with_number(Op::IAdd, sum, *name as u32);
                self.shader.write(self.sum, sum);
                self.vectors.insert(*name, self.shader.arithmetic(Op::Vector, &[a, sum]));
            }
            Statement::Store(name, is_whole) => {
                let value = if *is_whole { self.vectors[name] } else { self.scalar(*name) };
                let start = self.shader.constant(Type::I32, 0);
                self.shader.store(self.output, start, value);
            }
            Statement::If(name, bit, [then, other]) => {
                let tested = self.scalar(*name);
                let masked = self.with_number(Op::And, tested, 1 << bit);
                let is_set = self.with_number(Op::INe, masked, 0);
                self.shader.begin_if(is_set);
                self.run(then);
                self.shader.begin_else();
                self.run(other);
                self.shader.end_if();
            }
            Statement::Loop(body) => {
                self.shader.begin_loop();
                let trips = self.shader.read(self.trips);
                let (more, is_over) = (self.with_number(Op::IAdd, trips, 1), self.with_number(Op::IEq, trips, TRIPS));
                self.shader.write(self.trips, more);
                self.shader.begin_if(is_over);
                self.shader.return_early();
                self.shader.end_if();
                self.run(body);
                self.shader.end_loop();
            }
            Statement::Jump(Jump::Break) => self.shader.break_loop(),
            Statement::Jump(Jump::Continue) => self.shader.continue_loop(),
            Statement::Jump(Jump::Return) => self.shader.return_early(),
        }
    }
}

/// Also says whether the program uses a value that some path has not made.
fn generate(seed: u64, may_stray: bool) -> (Vec<Statement>, bool) {
    let random = Random::new(&[seed]);
    let mut generator = Generator { random, names: 1, breaks: Vec::new(), may_stray, has_strayed: false };
    let (mut program, made) = (vec![Statement::Store(0, true)], &mut Some(BTreeSet::from([0])));
    (0..3).for_each(|_| program.extend(generator.statements(made, 0)));
    program.push(Statement::Store(generator.pick(made), true));
    (program, generator.has_strayed)
}

fn translate(program: &[Statement]) -> Result<Vec<u8>, shaderkiln::Error> {
    build_for(&Header::new(Stage::Fragment), |shader| translate_into(shader, program))
}

fn translate_into(shader: &mut ShaderBuilder, program: &[Statement]) {
    let pair = Type::I32.with_lanes(2);
    let output = shader.declare(&Declaration::varying(Space::Output, pair, 0));
    let mut input = Declaration::varying(Space::Input, pair, 0);
    input.flags = VariableFlags::FLAT;
    let (input, start) = (shader.declare(&input), shader.constant(Type::I32, 0));
    let vectors = BTreeMap::from([(0, shader.load(pair, input, start))]);
    let (sum, trips) = (shader.local(Type::I32), shader.local(Type::I32));
    Translator { shader, vectors, output, sum, trips }.run(program);
}

#[test]
fn jumps_and_distant_uses_give_the_right_values() {
    let (memory, options) = (&mut vec![0; 8 * MEMORY_BYTES], &Options::default());
    let inputs = Vec::from_iter((0..12).map(|number| [number, 7 * number + 1]));
    let case = Case::new(Vec::from_iter(inputs.iter().map(|words| {
        let mut invocation = Invocation::default();
        invocation.inputs.push(Input::flat(0, words.to_vec()));
        invocation
    })));
    let outputs = |outcomes: Vec<Outcome>| {
        let defined = |outcome: &Outcome, at: usize| {
            Some(outcome.output(0).unwrap()[at]).filter(|word| word.defined == !0).map(|word| word.bits)
        };
        Vec::from_iter(outcomes.iter().map(|outcome| [0, 1].map(|at| defined(outcome, at))))
    };
    for seed in 0..400 {
        let (program, _) = generate(seed, false);
        let wanted = Vec::from_iter(inputs.iter().map(|&input| {
            let mut evaluator = Evaluator { vectors: BTreeMap::from([(0, input)]), ..Evaluator::default() };
            _ = evaluator.run(&program);
            evaluator.output.map(Some)
        }));
        let ir = translate(&program).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let interpreted = with_ir(&ir, memory, options, |ir, _| Interpreter::new(ir).run(&case)).unwrap();
        assert_eq!(outputs(interpreted), wanted, "seed {seed}, interpreted");
        let code = compile(&ir, memory, options, &Target::new(Chip::Cypress)).unwrap();
        assert_eq!(outputs(simulate(&code, &case).unwrap()), wanted, "seed {seed}, simulated");
        let code = compile_in_place(memory, Chip::Cypress, |shader| translate_into(shader, &program)).unwrap();
        assert_eq!(outputs(simulate(&code, &case).unwrap()), wanted, "seed {seed}, compiled in place");
    }
}

#[test]
fn a_value_that_some_path_has_not_made_is_refused() {
    let programs = Vec::from_iter((0..400).map(|seed| generate(seed, true)).filter(|(_, has_strayed)| *has_strayed));
    assert!(programs.len() > 100);
    for (program, _) in programs {
        assert!(translate(&program).is_err_and(|error| error.to_string().contains("not dominated")));
    }
}
