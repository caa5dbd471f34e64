//! Makes a program and its case from a seed. Each program has its own mix, so that rare shapes come up too.

use shaderkiln::emulate::{Case, Input, Random};
use shaderkiln::ir::{Ir, Op, Shape, Stage, Traits};

use crate::tree::{ARRAYS, Expr, LOCATIONS, Object, Place, Program, Statement, Storage, Texture, Ty, UNIFORM_VECTORS};

const INVOCATIONS: u32 = 6;
const MAX_LOOP_DEPTH: u32 = 3;
/// Loop counters are numbered from here, out of reach of assignments.
const FIRST_COUNTER: u32 = 10_000;
const EDGE_FLOATS: [f32; 14] =
    [0.0, -0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 4.0, 0.25, f32::INFINITY, f32::NAN, f32::MIN_POSITIVE, 16_777_216.0];
const EDGE_INTEGERS: [u32; 14] =
    [0, 0, 1, 1, 2, 31, 32, 255, 0xFFFF, 1 << 23, 1 << 24, 1 << 31, u32::MAX >> 1, u32::MAX];

/// The result and operand types of each use of a scalar opcode. A new row of the opcode table joins by its shape.
fn signatures(op: Op) -> Vec<(Ty, Vec<Ty>)> {
    use Ty::{Bool, Float, Int};
    let uses: &[(Ty, &[Ty])] = match (op, op.shape()) {
        (Op::Dot, _) => &[(Float, &[Float; 4]), (Float, &[Float; 6]), (Float, &[Float; 8])],
        _ if !op.is(Traits::SCALAR) => &[],
        (Op::Select, _) => &[(Float, &[Bool, Float, Float]), (Int, &[Bool, Int, Int]), (Bool, &[Bool; 3])],
        (Op::Bitcast, _) => &[(Int, &[Float]), (Float, &[Int])],
        (Op::PackHalf, _) | (_, Shape::FloatToInt) => &[(Int, &[Float])],
        (Op::UnpackHalf, _) | (_, Shape::IntToFloat) => &[(Float, &[Int])],
        (_, Shape::FloatUnary) => &[(Float, &[Float])],
        (_, Shape::FloatBinary) => &[(Float, &[Float; 2])],
        (_, Shape::FloatCompare) => &[(Bool, &[Float; 2])],
        (_, Shape::IntBinary | Shape::Shift) => &[(Int, &[Int; 2])],
        (_, Shape::IntCompare) => &[(Bool, &[Int; 2])],
        (_, Shape::BitsUnary) => &[(Int, &[Int]), (Bool, &[Bool])],
        (_, Shape::BitsBinary) => &[(Int, &[Int; 2]), (Bool, &[Bool; 2])],
        (_, Shape::Int32Unary) => &[(Int, &[Int])],
        // The rest are between widths, and the chips have only one.
        _ => &[],
    };
    uses.iter().map(|&(result, operands)| (result, operands.to_vec())).collect()
}

fn number(random: &mut Random, ty: Ty) -> u32 {
    match (ty, random.below(10)) {
        (Ty::Bool, _) => random.below(2),
        (Ty::Float, 0..3) => random.pick(&EDGE_FLOATS).to_bits(),
        (Ty::Float, _) => random.between(-4.0, 4.0).to_bits(),
        (Ty::Int, 0..3) => random.pick(&EDGE_INTEGERS),
        (Ty::Int, 3..6) => random.bits() as u32,
        (Ty::Int, _) => random.below(12).wrapping_sub(3),
    }
}

struct Generator {
    random: Random,
    stage: Stage,
    /// The opcodes that this program uses, the common ones several times over.
    operations: Vec<(Op, Ty, Vec<Ty>)>,
    variables: Vec<Object>,
    arrays: Vec<Object>,
    /// How often a statement is a construct, or a texture look-up, in percent.
    constructs: u32,
    lookups: u32,
    /// Statements still to be made.
    budget: u32,
    loops: u32,
    /// Whether a quad is still sure to be together.
    is_uniform: bool,
}

pub fn program(seed: u64) -> Program {
    let mut random = Random::new(&[seed]);
    let stage = random.pick(&[Stage::Vertex, Stage::Fragment]);
    let share = random.pick(&[10, 30, 100]);
    let common = [Op::FAdd, Op::FMul, Op::FSub, Op::FNeg, Op::FLt, Op::IAdd, Op::SLt, Op::Select].repeat(3);
    let ops = Op::ALL.iter().copied().filter(|_| random.chance(share)).chain(common);
    let operations =
        ops.flat_map(|op| signatures(op).into_iter().map(move |(ty, operands)| (op, ty, operands))).collect();
    let count = if random.chance(2) { 600 } else { random.pick(&[3, 6, 6, 12, 12, 30, 100]) };
    let types = [Ty::Float, Ty::Int, Ty::Bool, Ty::Float, Ty::Float, Ty::Int, Ty::Float].into_iter().cycle();
    let variables =
        (0..count).zip(types).map(|(number, ty)| Object { storage: Storage::Variable, ty, number }).collect();
    let array_count = random.pick(&[0, 0, 0, 1, 2]);
    let array = |_| Object {
        storage: Storage::Array,
        ty: random.pick(&[Ty::Float, Ty::Int]),
        number: random.below(ARRAYS.len() as u32),
    };
    let arrays = (0..array_count).map(array).collect();
    let (constructs, lookups) = (random.pick(&[0, 15, 30, 50]), random.pick(&[0, 0, 5, 30]));
    let budget = random.pick(&[4, 10, 25, 60]);
    Generator { random, stage, operations, variables, arrays, constructs, lookups, budget, loops: 0, is_uniform: true }
        .main()
}

/// `ir` is the program's, for its textures. The invocations share their uniforms, so they run side by side.
pub fn case(ir: &Ir, seed: u64) -> Case {
    let (mut case, mut random) = (Case::made_up(ir, seed, INVOCATIONS), Random::new(&[seed, 1]));
    let types = [Ty::Float, Ty::Int].into_iter().flat_map(|ty| [ty; 4 * UNIFORM_VECTORS as usize]);
    let uniforms: Vec<_> = types.map(|ty| number(&mut random, ty)).collect();
    for invocation in &mut case.invocations {
        invocation.buffers.iter_mut().for_each(|buffer| buffer.words.clone_from(&uniforms));
        let input = |location| {
            let ty = if location < LOCATIONS { Ty::Float } else { Ty::Int };
            let mut input = Input::flat(location, (0..4).map(|_| number(&mut random, ty)).collect());
            if ty == Ty::Float && ir.stage() == Stage::Fragment {
                let mut floats = |size: f32| (0..4).map(|_| random.between(-size, size)).collect::<Vec<_>>();
                (input.words, input.ddx, input.ddy) =
                    (floats(4.0).into_iter().map(f32::to_bits).collect(), floats(0.5), floats(0.5));
            }
            input
        };
        invocation.inputs = (0..2 * LOCATIONS).map(input).collect();
    }
    case
}

impl Generator {
    fn main(mut self) -> Program {
        let mut body = Vec::new();
        for variable in self.variables.clone() {
            let depth = self.random.below(3);
            body.push(Statement::Store(variable.whole(), self.expression(variable.ty, depth, false)));
        }
        let mut middle = Vec::new();
        while self.budget > 0 {
            middle.push(self.statement());
        }
        if self.random.chance(70) {
            body.push(Statement::Call(middle))
        } else {
            body.extend(middle)
        }
        body.extend(self.results());
        Program { stage: self.stage, body }
    }

    /// Stores that bring every variable, and an element of each array, to the outputs.
    fn results(&mut self) -> Vec<Statement> {
        let mut places: Vec<_> = self.variables.iter().map(|variable| variable.whole()).collect();
        for array in self.arrays.clone().repeat(3) {
            places.push(self.place_in(array, 0));
        }
        let mut outputs: [Vec<Expr>; 2] = Default::default();
        let room = 4 * LOCATIONS as usize;
        for (count, place) in places.into_iter().enumerate() {
            let bits = match (place.object.ty, Expr::Load(place)) {
                (Ty::Float, value) if outputs[0].len() < room => {
                    outputs[0].push(value);
                    continue;
                }
                (Ty::Float, value) => Expr::Apply(Op::Bitcast, Ty::Int, vec![value]),
                (Ty::Bool, value) => Expr::Apply(
                    Op::Select,
                    Ty::Int,
                    vec![value, Expr::Constant(Ty::Int, count as u32 + 1), Expr::Constant(Ty::Int, 0)],
                ),
                (Ty::Int, value) => value,
            };
            let earlier = (outputs[1].len() == room).then(|| outputs[1].remove(0));
            let op = self.random.pick(&[Op::IAdd, Op::Xor]);
            outputs[1]
                .push(earlier.into_iter().fold(bits, |bits, earlier| Expr::Apply(op, Ty::Int, vec![earlier, bits])));
        }
        let store = |(word, value): (u32, Expr)| {
            let object = Object { storage: Storage::Output, ty: value.ty(), number: word / 4 };
            Statement::Store(Place { object, index: None, lane: word % 4 }, value)
        };
        let mut stores: Vec<_> = outputs.into_iter().flat_map(|values| (0..).zip(values)).map(store).collect();
        if self.stage == Stage::Vertex {
            let object = Object { storage: Storage::Position, ty: Ty::Float, number: 0 };
            stores.extend(
                (0..4).map(|lane| Statement::Store(Place { object, index: None, lane }, self.leaf(Ty::Float, 0, true))),
            );
        }
        stores
    }

    fn place_in(&mut self, object: Object, depth: u32) -> Place {
        let (length, lanes) = object.shape();
        let run_time = if object.storage == Storage::Array { 60 } else { 10 };
        let index = length.map(|length| match self.random.chance(run_time) {
            true => Box::new(self.expression(Ty::Int, depth.min(1), true)),
            false => Box::new(Expr::Constant(Ty::Int, self.random.below(length))),
        });
        Place { object, index, lane: self.random.below(lanes) }
    }

    fn variable(&mut self, ty: Ty) -> Place {
        loop {
            let variable = self.random.pick(&self.variables);
            if variable.ty == ty {
                return variable.whole();
            }
        }
    }

    fn leaf(&mut self, ty: Ty, depth: u32, reads_variables: bool) -> Expr {
        let array = self.arrays.iter().copied().rfind(|array| array.ty == ty);
        let object = match (self.random.below(if reads_variables { 20 } else { 9 }), array) {
            (0..2, _) => return Expr::Constant(ty, number(&mut self.random, ty)),
            (..9, _) if ty == Ty::Bool => {
                return Expr::Apply(
                    Op::FLt,
                    ty,
                    vec![self.leaf(Ty::Float, 0, false), self.leaf(Ty::Float, 0, reads_variables)],
                );
            }
            (2..5, _) => Object { storage: Storage::Uniform, ty, number: 0 },
            (5..9, _) => Object { storage: Storage::Input, ty, number: self.random.below(LOCATIONS) },
            (9..12, Some(array)) => array,
            (12..15, _) if ty == Ty::Int && self.loops > 0 => {
                Object { storage: Storage::Variable, ty, number: FIRST_COUNTER + self.random.below(self.loops) }
            }
            _ => return Expr::Load(self.variable(ty)),
        };
        Expr::Load(self.place_in(object, depth))
    }

    fn expression(&mut self, ty: Ty, depth: u32, reads_variables: bool) -> Expr {
        if depth == 0 || self.random.chance(15) {
            return self.leaf(ty, depth, reads_variables);
        }
        let (op, operands) = loop {
            let (op, result, operands) = &self.operations[self.random.below(self.operations.len() as u32) as usize];
            if *result == ty {
                break (*op, operands.clone());
            }
        };
        let is_derivative = ty == Ty::Float && self.has_quad() && self.random.chance(3);
        let (op, operands) =
            if is_derivative { (self.random.pick(&[Op::Ddx, Op::Ddy]), vec![ty]) } else { (op, operands) };
        let depth = if operands.len() > 3 { depth.min(2) } else { depth };
        Expr::Apply(op, ty, operands.into_iter().map(|ty| self.expression(ty, depth - 1, reads_variables)).collect())
    }

    fn value(&mut self, ty: Ty) -> Expr {
        let depth = 1 + self.random.below(3);
        self.expression(ty, depth, true)
    }

    fn has_quad(&self) -> bool {
        self.is_uniform && self.stage == Stage::Fragment
    }

    fn statement(&mut self) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        if self.budget > 0 && self.random.chance(self.constructs) {
            return self.construct();
        } else if self.random.chance(self.lookups) {
            return self.sample();
        }
        let object = match self.random.below(20) {
            0 => Object { storage: Storage::Output, ty: Ty::Float, number: self.random.below(LOCATIONS) },
            1..9 if !self.arrays.is_empty() => self.random.pick(&self.arrays),
            _ => self.random.pick(&self.variables),
        };
        Statement::Store(self.place_in(object, 1), self.value(object.ty))
    }

    fn sample(&mut self) -> Statement {
        let texture = self.random.pick(&Texture::ALL);
        let ops = [Op::SampleLod, Op::SampleGrad, Op::Fetch, Op::Sample, Op::Sample];
        let op = self.random.pick(&ops[..if self.has_quad() { 5 } else { 3 }]);
        let extras = match op {
            Op::Sample => self.random.below(2) as usize,
            Op::SampleGrad => 2 * texture.axes(),
            _ => 1,
        };
        let ty = if op == Op::Fetch { Ty::Int } else { Ty::Float };
        let operands = (0..texture.coordinates() + extras).map(|_| self.expression(ty, 1, true)).collect();
        Statement::Sample(
            op,
            texture,
            operands,
            [(); 4].map(|()| self.random.chance(60).then(|| self.variable(Ty::Float))),
        )
    }

    /// Some statements, which end in a jump `jumps` times in a hundred.
    fn block(&mut self, jumps: u32) -> Vec<Statement> {
        let mut block: Vec<_> = (0..self.random.below(4)).map(|_| self.statement()).collect();
        if self.random.chance(jumps) {
            block.push(match self.random.below(if self.loops > 0 { 12 } else { 4 }) {
                0 if self.stage == Stage::Fragment => Statement::Discard,
                0..3 => Statement::Return,
                3..8 => Statement::Break,
                _ => Statement::Continue,
            });
        }
        block
    }

    fn construct(&mut self) -> Statement {
        let was_uniform = std::mem::replace(&mut self.is_uniform, false);
        let construct = match self.random.below(10) {
            0..3 if self.loops < MAX_LOOP_DEPTH => self.repetition(),
            3 => {
                let selector = self.value(Ty::Int);
                let cases = (0..2 + self.random.below(4)).map(|_| {
                    let block = self.block(20);
                    block.into_iter().chain(self.random.chance(70).then_some(Statement::Break)).collect()
                });
                Statement::Switch(selector, cases.collect())
            }
            4 => Statement::Call(self.block(0)),
            5..8 => Statement::If(self.value(Ty::Bool), self.block(40), vec![]),
            _ => Statement::If(self.value(Ty::Bool), self.block(20), self.block(20)),
        };
        let listing = format!("{construct:?}");
        self.is_uniform = was_uniform && !listing.contains("Return") && !listing.contains("Discard");
        construct
    }

    fn repetition(&mut self) -> Statement {
        let counter = Object { storage: Storage::Variable, ty: Ty::Int, number: FIRST_COUNTER + self.loops };
        let trips =
            if self.random.chance(40) { Expr::Constant(Ty::Int, self.random.below(8)) } else { self.value(Ty::Int) };
        self.loops += 1;
        let body = [vec![self.statement()], self.block(5)].concat();
        self.loops -= 1;
        Statement::Loop { counter, trips, tests_first: self.random.chance(75), body }
    }
}
