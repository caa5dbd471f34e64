//! One random stage, as text IR. Each statement stands on its own, so any can be cut out.

use std::fmt::Write;

use kiln_emulate::Random;
use shaderkiln::ir::Stage;

use super::interface::{Ty, Varying};

/// The private variables of each type.
const VARIABLES: u32 = 3;
const MOST_ROUNDS: u32 = 3;
const MOST_EMITS: u32 = 48;
const DEEPEST: u32 = 3;
const BARRIER: &str = "barrier control output\n";

#[derive(Clone, Debug)]
pub enum Statement {
    /// Lines without which the program would be undefined.
    Needed(String),
    Lines(String),
    /// The lines that give the condition, and its name.
    If([String; 2], Vec<Statement>, Vec<Statement>),
    /// The same for the number of rounds, which is worked out for each test.
    Loop([String; 2], u32, Vec<Statement>),
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub stage: Stage,
    head: String,
    pub body: Vec<Statement>,
}

impl Shader {
    pub fn text(&self) -> String {
        let mut text = self.head.clone();
        write_block(&mut text, &self.body, &mut 0);
        text + "return\n"
    }
}

fn write_block(text: &mut String, block: &[Statement], labels: &mut u32) {
    for statement in block {
        *labels += 1;
        let label = format!("b{labels}");
        match statement {
            Statement::Needed(lines) | Statement::Lines(lines) => *text += lines,
            Statement::If([lines, condition], then, other) => {
                _ = writeln!(text, "{lines}branch {condition}, {label}_then, {label}_else");
                for (arm, block) in [("then", then), ("else", other)] {
                    _ = writeln!(text, "{label}_{arm}:");
                    write_block(text, block, labels);
                    _ = writeln!(text, "jump {label}_end");
                }
                _ = writeln!(text, "{label}_end:");
            }
            Statement::Loop([lines, rounds], depth, body) => {
                _ = writeln!(
                    text,
                    "store @round{depth}, 0, 0\njump {label}\n{label}:\n%{label} = load i32 @round{depth}, 0"
                );
                _ = writeln!(
                    text,
                    "{lines}%{label}_on = ult %{label}, {rounds}\nbranch %{label}_on, {label}_body, {label}_end"
                );
                _ = writeln!(text, "{label}_body:");
                write_block(text, body, labels);
                _ = writeln!(text, "%{label}_next = add %{label}, 1\nstore @round{depth}, 0, %{label}_next");
                _ = writeln!(text, "jump {label}\n{label}_end:");
            }
        }
    }
}

/// An if that cannot be cut apart. `number` makes its labels unique.
fn write_if([lines, condition]: [String; 2], then: String, number: u32) -> String {
    format!(
        "{lines}branch {condition}, if{number}, if{number}_end\nif{number}:\n{then}jump if{number}_end\nif{number}_end:\n"
    )
}

/// What the pipeline has settled for a stage.
pub struct Plan {
    pub stage: Stage,
    pub modes: String,
    /// Those that it declares, all of which the stage before has written.
    pub inputs: Vec<Varying>,
    /// Built-ins that no stage writes.
    pub supplied: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// The vertices that it may read, and those of a control shader's output patch.
    pub vertices: [u32; 2],
    pub streams: u32,
    /// Whether it must write every output, as a later stage may branch on it.
    pub fills_outputs: bool,
}

pub struct Generator<'g> {
    random: &'g mut Random,
    plan: &'g Plan,
    lines: String,
    values: u32,
    /// The most vertices that may have been emitted, and how often the present statement may run.
    emits: u32,
    repeats: u32,
    /// In a control shader, whether it is between two barriers where any output may be read and none written.
    is_reading: bool,
}

pub fn shader(random: &mut Random, plan: &Plan) -> Shader {
    let mut generator =
        Generator { random, plan, lines: String::new(), values: 0, emits: 0, repeats: 1, is_reading: false };
    let body = generator.body();
    let count = match plan.stage {
        Stage::Geometry => {
            format!("output_vertices={}", (generator.emits / generator.random.pick(&[1, 1, 1, 2, 4])).max(1))
        }
        Stage::TessellationControl => format!("output_vertices={}", plan.vertices[1]),
        _ => String::new(),
    };
    let captures = if plan.outputs.iter().any(|output| output.capture.is_some()) { "xfb" } else { "" };
    let mut head = format!("kiln-ir 1\nshader {} {} {count} {captures}\n", plan.stage.name(), plan.modes);
    let vertices = match plan.stage {
        Stage::Geometry => Some(plan.vertices[0]),
        Stage::TessellationControl | Stage::TessellationEvaluation => Some(32),
        _ => None,
    };
    head.extend(plan.inputs.iter().map(|input| input.declaration("input", vertices)));
    head.extend(plan.supplied.iter().map(|input| input.declaration("input", None)));
    let vertices = (plan.stage == Stage::TessellationControl).then_some(plan.vertices[1]);
    head.extend(plan.outputs.iter().map(|output| output.declaration("output", vertices)));
    head += "@uniforms = variable uniform bytes=16\n";
    let variables = ["i32_", "f32_", "round"].iter().flat_map(|kind| (0..VARIABLES).map(move |number| (kind, number)));
    head.extend(variables.map(|(kind, number)| format!("@{kind}{number} = variable private bytes=4\n")));
    Shader { stage: plan.stage, head: head + "entry:\n", body }
}

impl Generator<'_> {
    fn define(&mut self, instruction: String) -> String {
        self.values += 1;
        _ = writeln!(self.lines, "%v{} = {instruction}", self.values);
        format!("%v{}", self.values)
    }

    fn take(&mut self) -> String {
        std::mem::take(&mut self.lines)
    }

    fn choose<'v>(&mut self, among: impl Iterator<Item = &'v Varying>) -> Option<&'v Varying> {
        let among: Vec<_> = among.collect();
        (!among.is_empty()).then(|| self.random.pick(&among))
    }

    fn is_control(&self) -> bool {
        self.plan.stage == Stage::TessellationControl
    }

    fn invocation(&mut self) -> String {
        self.define("load i32 @input_InvocationId, 0".into())
    }

    /// A number below `count`, times `scale`. Only if `may_vary` can it be one that is known at run time alone.
    fn index(&mut self, count: u32, scale: u32, may_vary: bool) -> String {
        if count == 1 || !may_vary || self.random.chance(60) {
            return (self.random.below(count) * scale).to_string();
        }
        let any = self.value(Ty::Int, 0);
        let index = self.define(format!("urem {any}, {count}"));
        if scale == 1 { index } else { self.define(format!("mul {index}, {scale}")) }
    }

    /// The offset of `lanes` components of some element.
    fn offset(&mut self, varying: &Varying, lanes: u32, may_vary: bool) -> String {
        let element = self.index(varying.length, varying.stride(), may_vary);
        let lane = self.index(varying.lanes - lanes + 1, varying.size(), may_vary && lanes == 1);
        match (element.parse::<u32>(), lane.parse::<u32>()) {
            (Ok(element), Ok(lane)) => (element + lane).to_string(),
            _ => self.define(format!("add {element}, {lane}")),
        }
    }

    /// An output as this invocation writes it.
    fn own(&mut self, output: &Varying) -> String {
        if !self.is_control() || output.is_of_patch {
            return output.name("output");
        }
        let invocation = self.invocation();
        self.define(format!("element {}, {invocation}", output.name("output")))
    }

    /// One component, which may be taken from a load of several.
    fn load(&mut self, base: String, varying: &Varying, may_vary: bool) -> String {
        let lanes = if self.random.chance(30) { varying.lanes } else { 1 };
        let (offset, lane) = (self.offset(varying, lanes, may_vary), self.random.below(lanes));
        let loaded = self.define(format!("load {} {base}, {offset} align={}", varying.type_of(lanes), varying.size()));
        let mut held = if lanes == 1 { loaded } else { self.define(format!("extract {loaded} lane={lane}")) };
        if varying.bits == 64 {
            let high = self.define(format!("ushr {held}, 32:i32"));
            held = self.define(format!("add {held}, {high}"));
        }
        if varying.bits == 32 { held } else { self.define(format!("uconvert i32 {held}")) }
    }

    /// `value` as `output` keeps it. Both halves of a wide one depend on it.
    fn held(&mut self, output: &Varying, value: String) -> String {
        let held =
            if output.bits == 32 { value } else { self.define(format!("uconvert {} {value}", output.type_of(1))) };
        if output.bits == 64 { self.define(format!("mul {held}, 0x300000005")) } else { held }
    }

    fn load_of_any_vertex(&mut self, name: String, varying: &Varying, vertices: u32, may_vary: bool) -> String {
        if vertices == 0 || varying.is_of_patch {
            return self.load(name, varying, may_vary);
        }
        let is_own = self.is_control() && self.plan.vertices[1] <= vertices && self.random.chance(40);
        let vertex = if is_own { self.invocation() } else { self.index(vertices, 1, may_vary) };
        let base = self.define(format!("element {name}, {vertex}"));
        self.load(base, varying, may_vary)
    }

    /// An expression that is defined wherever it stands.
    fn value(&mut self, ty: Ty, depth: u32) -> String {
        let (plan, name, is_int) = (self.plan, ty.name(), ty == Ty::Int);
        let (kind, may_vary) = (self.random.below(if depth == 0 { 8 } else { 12 }), depth > 0);
        let of_type = |varying: &&Varying| varying.ty == ty;
        match kind {
            0..=2 if let Some(input) = self.choose(plan.inputs.iter().filter(of_type)) => {
                // The reader chooses among attributes with selects, and the back end leaves that to it.
                let may_vary = may_vary && plan.stage != Stage::Vertex;
                self.load_of_any_vertex(input.name("input"), input, plan.vertices[0], may_vary)
            }
            3 if let Some(input) = self.choose(plan.supplied.iter().filter(of_type)) => {
                self.load(input.name("input"), input, false)
            }
            4..=6
                if self.is_reading
                    && let Some(output) = self.choose(plan.outputs.iter().filter(of_type)) =>
            {
                self.load_of_any_vertex(output.name("output"), output, plan.vertices[1], may_vary)
            }
            4 => {
                let offset = 4 * self.random.below(2) + if is_int { 8 } else { 0 };
                self.define(format!("load {name} @uniforms, {offset}"))
            }
            8 if depth > 0 && is_int => self.random.below(9).to_string(),
            8 => {
                let any = self.value(Ty::Int, depth - 1);
                let small = self.define(format!("and {any}, 255"));
                self.define(format!("u_to_f f32 {small}"))
            }
            9.. => {
                let operation = self.random.pick(if is_int {
                    &["add", "mul", "xor", "umax"]
                } else {
                    &["fadd", "fsub", "fmin", "fmax"]
                });
                let [left, right] = [(); 2].map(|()| self.value(ty, depth - 1));
                self.define(format!("{operation} {left}, {right}"))
            }
            _ => {
                let number = self.random.below(VARIABLES);
                self.define(format!("load {name} @{name}_{number}, 0"))
            }
        }
    }

    fn store(&mut self, output: &Varying, offset: &str, lanes: u32) {
        let parts: Vec<_> = (0..lanes)
            .map(|_| {
                let value = self.value(output.ty, 1);
                self.held(output, value)
            })
            .collect();
        let data = if lanes == 1 {
            parts.concat()
        } else {
            self.define(format!("vector {} {}", output.type_of(lanes), parts.join(", ")))
        };
        let base = self.own(output);
        _ = writeln!(self.lines, "store {base}, {offset}, {data} align={}", output.size());
    }

    /// Writes all of an output, whole or a component at a time.
    fn fill(&mut self, output: &Varying) -> String {
        let lanes = if self.random.chance(50) { output.lanes } else { 1 };
        for element in 0..output.length {
            for lane in (0..output.lanes).step_by(lanes as usize) {
                self.store(output, &(element * output.stride() + output.size() * lane).to_string(), lanes);
            }
        }
        self.by_its_owner(output)
    }

    /// Takes the lines so far, which write `output`. Only one invocation writes each of a patch's outputs.
    fn by_its_owner(&mut self, output: &Varying) -> String {
        let lines = self.take();
        if !output.is_of_patch {
            return lines;
        }
        let (invocation, owner) = (self.invocation(), (output.place[0] + output.length) % self.plan.vertices[1]);
        let is_owner = self.define(format!("eq {invocation}, {owner}"));
        write_if([self.take(), is_owner], lines, self.values)
    }

    /// A store to part of an output. It may add to what is there, which nothing else then depends on.
    fn write_output(&mut self) -> Statement {
        let Some(output) = self.choose(self.plan.outputs.iter()) else { return Statement::Lines(String::new()) };
        let lanes = if self.random.chance(60) { 1 } else { 1 + self.random.below(output.lanes) };
        let offset = self.offset(output, lanes, true);
        if lanes == 1 && self.random.chance(30) {
            let base = self.own(output);
            let (old, more) = (self.load(base.clone(), output, true), self.value(output.ty, 1));
            let new = self.define(format!("{} {old}, {more}", if output.ty == Ty::Int { "add" } else { "fadd" }));
            let new = self.held(output, new);
            _ = writeln!(self.lines, "store {base}, {offset}, {new} align={}", output.size());
        } else {
            self.store(output, &offset, lanes);
        }
        Statement::Lines(self.by_its_owner(output))
    }

    /// Each invocation writes the element of a patch's array that has its number.
    fn write_own_element(&mut self) -> Statement {
        let arrays = self.plan.outputs.iter().filter(|output| output.is_of_patch && output.length > 1);
        let (output, invocation) = (self.choose(arrays).expect("the levels are such arrays"), self.invocation());
        let is_inside = self.define(format!("ult {invocation}, {}", output.length));
        let (condition, offset) =
            ([self.take(), is_inside], self.define(format!("mul {invocation}, {}", output.stride())));
        self.store(output, &offset, output.lanes);
        Statement::Lines(write_if(condition, self.take(), self.values))
    }

    fn emit(&mut self, block: &mut Vec<Statement>) {
        let (stream, percent) = (self.random.below(self.plan.streams), self.random.pick(&[100, 100, 60, 0]));
        for output in &self.plan.outputs {
            if self.random.chance(if output.stream == stream { percent } else { 10 }) {
                block.push(Statement::Lines(self.fill(output)));
            }
        }
        if self.random.chance(30) {
            block.push(self.write_output());
        }
        self.emits += self.repeats;
        block.push(Statement::Lines(format!("emit_vertex immediate={stream}\n")));
        block.extend(self.random.chance(30).then(|| Statement::Lines(format!("end_primitive immediate={stream}\n"))));
    }

    fn condition(&mut self) -> [String; 2] {
        let ty = self.random.pick(&[Ty::Int, Ty::Float]);
        let [left, right] = [0, 1].map(|depth| self.value(ty, depth));
        let condition = self.define(format!("{} {left}, {right}", if ty == Ty::Int { "ult" } else { "flt" }));
        [self.take(), condition]
    }

    fn block(&mut self, depth: u32) -> Vec<Statement> {
        let (mut block, is_geometry) = (Vec::new(), self.plan.stage == Stage::Geometry);
        for _ in 0..self.random.below(4) + if depth == 0 { 2 } else { 0 } {
            match self.random.below(10) {
                // Every invocation of a patch must reach each barrier.
                9 if !self.is_control() && self.random.chance(40) => {
                    let ([lines, condition], leave) = (self.condition(), format!("leave{}", self.values));
                    block.push(Statement::Lines(format!(
                        "{lines}branch {condition}, {leave}, {leave}_not\n{leave}:\nreturn\n{leave}_not:\n"
                    )));
                }
                0 | 1 if depth < DEEPEST => {
                    let (condition, before, then) = (self.condition(), self.emits, self.block(depth + 1));
                    let after_then = std::mem::replace(&mut self.emits, before);
                    let other = if self.random.chance(50) { self.block(depth + 1) } else { Vec::new() };
                    self.emits = self.emits.max(after_then);
                    block.push(Statement::If(condition, then, other));
                }
                2 if depth < DEEPEST => {
                    let rounds = match self.random.chance(30) {
                        true => MOST_ROUNDS.to_string(),
                        false => {
                            let any = self.value(Ty::Int, 1);
                            self.define(format!("and {any}, {MOST_ROUNDS}"))
                        }
                    };
                    let rounds = [self.take(), rounds];
                    self.repeats *= MOST_ROUNDS;
                    block.push(Statement::Loop(rounds, depth, self.block(depth + 1)));
                    self.repeats /= MOST_ROUNDS;
                }
                3..=5 if is_geometry && self.emits + self.repeats <= MOST_EMITS => self.emit(&mut block),
                6 if is_geometry => block.push(Statement::Lines(format!(
                    "end_primitive immediate={}\n",
                    self.random.below(self.plan.streams)
                ))),
                3..=7 if !self.is_reading => block.push(self.write_output()),
                _ => {
                    let (ty, number) = (self.random.pick(&[Ty::Int, Ty::Float]), self.random.below(VARIABLES));
                    let mut value = self.value(ty, 2);
                    if depth > 0 && ty == Ty::Int && self.random.chance(50) {
                        let round = self.define(format!("load i32 @round{}, 0", depth - 1));
                        value = self.define(format!("add {value}, {round}"));
                    }
                    block.push(Statement::Lines(format!("{}store @{}_{number}, 0, {value}\n", self.take(), ty.name())));
                }
            }
        }
        block
    }

    /// Gives each component that it reads an output of its own to reach, so that no pass can drop the read.
    fn fragment(&mut self) -> Vec<Statement> {
        let (mut sum, plan) = (self.define("load f32 @uniforms, 0".into()), self.plan);
        for input in plan.inputs.iter().chain(&plan.supplied).flat_map(|input| [input; 2]) {
            let mut read = self.load(input.name("input"), input, false);
            if input.ty == Ty::Int {
                read = self.define(format!("u_to_f f32 {read}"));
            }
            sum = self.define(format!("fadd {sum}, {read}"));
        }
        vec![Statement::Needed(format!("{}store {}, 0, {sum}\n", self.take(), plan.outputs[0].name("output")))]
    }

    fn body(&mut self) -> Vec<Statement> {
        if self.plan.stage == Stage::Fragment {
            return self.fragment();
        }
        let start = (0..VARIABLES).map(|number| {
            format!(
                "store @i32_{number}, 0, {number}\nstore @f32_{number}, 0, {number}.5\nstore @round{number}, 0, 0\n"
            )
        });
        let mut body = vec![Statement::Needed(start.collect())];
        for output in &self.plan.outputs {
            if self.plan.fills_outputs || self.random.chance(70) {
                let lines = self.fill(output);
                body.push(if self.plan.fills_outputs { Statement::Needed(lines) } else { Statement::Lines(lines) });
            }
        }
        body.extend(self.block(0));
        if self.plan.stage == Stage::Geometry && self.emits == 0 {
            self.emit(&mut body);
        }
        if self.is_control() && self.random.chance(40) {
            body.extend([
                Statement::Needed(BARRIER.into()),
                self.write_own_element(),
                Statement::Needed(BARRIER.into()),
            ]);
        }
        for _ in 0..if self.is_control() { 2 * self.random.below(3) } else { 0 } {
            self.is_reading = !self.is_reading;
            body.push(Statement::Needed(BARRIER.into()));
            body.extend(self.block(0));
        }
        body
    }
}
