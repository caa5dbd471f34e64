//! Makes a program and its case from a seed. Each program has its own mix, so that rare shapes come up too.

use kiln_emulate::{Case, Input, Random};
use kiln_test_support::edges;
use shaderkiln::internal::{OpTable, Shape, Traits};
use shaderkiln::ir::{Ir, Op, Stage, VariableFlags};

use crate::tree::{
    ARRAYS, BLOCKS, Expr, Filling, Index, Level, MEMBERS, Object, Parts, Place, Program, Statement, Storage, Texture,
    Ty, UNIFORMS, uniform_rows,
};
use crate::{exact, widths};

const INVOCATIONS: u32 = 6;
const MAX_LOOP_DEPTH: u32 = 3;
/// Tables that are stored before each look-up may take this many scalars in all, so that programs stay small.
const MOST_COPIED: u32 = 1500;
/// A small one counts as this many: without the passes, each of its scalars has a phi in every construct around it.
const LEAST_COPY: u32 = 200;
/// Loop counters are numbered from here, out of reach of assignments.
const FIRST_COUNTER: u32 = 10_000;
const EDGE_FLOATS: [f32; 14] =
    [0.0, -0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 4.0, 0.25, f32::INFINITY, f32::NAN, f32::MIN_POSITIVE, 16_777_216.0];
const EDGE_INTEGERS: [u32; 14] =
    [0, 0, 1, 1, 2, 31, 32, 255, 0xFFFF, 1 << 23, 1 << 24, 1 << 31, u32::MAX >> 1, u32::MAX];
/// The factors that an output scale can be, and a few others.
const POWERS_OF_TWO: [f32; 8] = [0.5, 2.0, 4.0, -0.5, -2.0, 1.0, -1.0, 0.5];
/// The constant parts of indices. With the later ones a byte offset wraps.
const BIASES: [i32; 12] = [1, 1, 2, 2, 3, 4, -1, -3, 64, 5000, 1 << 30, -(1 << 28)];
const FILLINGS: [Filling; 7] = {
    use Filling::*;
    [Copied, Copied, Copied, InTurns(0), FunctionInitialiser, PrivateInitialiser, Overwritten]
};

/// The result and operand types of each use of a scalar opcode. A new row of the opcode table joins by its shape.
fn signatures(op: Op) -> Vec<(Ty, Vec<Ty>)> {
    use Ty::{Bool, Float, Int};
    let uses: &[(Ty, &[Ty])] = match (op, op.shape()) {
        (Op::Dot, _) => &[(Float, &[Float; 4]), (Float, &[Float; 6]), (Float, &[Float; 8])],
        // An index comes only of an access chain.
        _ if !op.is(Traits::SCALAR) || op == Op::Index => &[],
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
        // The rest are between widths.
        _ => &[],
    };
    uses.iter().map(|&(result, operands)| (result, operands.to_vec())).collect()
}

/// A multiple of a half, from `-size` to `size`.
fn halves(random: &mut Random, size: f32) -> f32 {
    random.between(-2.0 * size, 2.0 * size).round() / 2.0
}

fn constant(random: &mut Random, ty: Ty, is_exact: bool) -> u64 {
    if Ty::WIDE_AND_NARROW.contains(&ty) {
        edges::number(random, ty.in_ir())
    } else {
        number(random, ty, is_exact).into()
    }
}

/// A boolean, or 32 bits.
fn number(random: &mut Random, ty: Ty, is_exact: bool) -> u32 {
    match (ty, random.below(10)) {
        (Ty::Bool, _) => random.below(2),
        (Ty::Float, 0..4) if is_exact => random.pick(&POWERS_OF_TWO).to_bits(),
        (Ty::Float, _) if is_exact => halves(random, 8.0).to_bits(),
        (Ty::Float, 0..3) => random.pick(&EDGE_FLOATS).to_bits(),
        (Ty::Float, _) => random.between(-4.0, 4.0).to_bits(),
        (Ty::Int, 0..3) => random.pick(&EDGE_INTEGERS),
        (Ty::Int, 3..6) => random.bits() as u32,
        _ => random.below(12).wrapping_sub(3),
    }
}

/// What `object` starts with, if it is a table.
pub fn table(program: &Program, object: Object) -> Option<Vec<u64>> {
    let Storage::Table(filling) = object.storage else { return None };
    // Tables that are filled in different ways may well hold the same.
    let turn = if let Filling::InTurns(turn) = filling { turn } else { 0 };
    let mut random = Random::new(&[program.seed, 3, object.number.into(), turn.into()]);
    Some((0..object.scalars()).map(|_| constant(&mut random, object.ty, program.is_exact)).collect())
}

/// The types and qualifiers of the varyings. There is a float and an integer among them.
fn members(random: &mut Random, stage: Stage) -> [(Ty, VariableFlags); MEMBERS as usize] {
    use VariableFlags as Flags;
    let mut types = [Ty::Float, Ty::Int, random.pick(&[Ty::Float, Ty::Float, Ty::Int])];
    types.rotate_left(random.below(MEMBERS) as usize);
    let rare = if stage == Stage::Vertex { Flags::INVARIANT } else { Flags::CENTROID };
    let choices = [Flags::empty(), Flags::empty(), Flags::empty(), Flags::FLAT, Flags::NO_PERSPECTIVE, rare];
    types.map(|ty| (ty, if ty == Ty::Int { Flags::FLAT } else { random.pick(&choices) }))
}

struct Generator {
    random: Random,
    /// All but its body.
    program: Program,
    /// The opcodes that this program uses, the common ones several times over.
    operations: Vec<(Op, Ty, Vec<Ty>)>,
    variables: Vec<Object>,
    /// Arrays and tables.
    arrays: Vec<Object>,
    /// How often a run-time index has several parts, in percent.
    split_indices: u32,
    /// How often a statement is a construct, or a texture look-up, in percent.
    constructs: u32,
    lookups: u32,
    /// Statements still to be made.
    budget: u32,
    /// Scalars of tables that have been stored.
    copied: u32,
    loops: u32,
    /// Whether a quad is still sure to be together.
    is_uniform: bool,
}

pub fn program(seed: u64) -> Program {
    with_types(seed, &[])
}

/// One that also has some of the 8-, 16- and 64-bit types. It is shorter, since doubles in software are long.
pub fn wide_program(seed: u64) -> Program {
    let mut random = Random::new(&[seed, 4]);
    let first = random.pick(&Ty::WIDE_AND_NARROW);
    let types: Vec<_> = Ty::WIDE_AND_NARROW.into_iter().filter(|&ty| ty == first || random.chance(40)).collect();
    with_types(seed, &types)
}

fn with_types(seed: u64, others: &[Ty]) -> Program {
    let mut random = Random::new(&[seed]);
    let stage = random.pick(&[Stage::Vertex, Stage::Fragment]);
    let (is_exact, has_blocks) = (random.chance(25) && others.is_empty(), random.chance(25));
    let program = Program { seed, stage, is_exact, has_blocks, members: members(&mut random, stage), body: Vec::new() };
    let percent = random.pick(&[10, 30, 100]);
    let common = [Op::FAdd, Op::FMul, Op::FSub, Op::FNeg, Op::FLt, Op::IAdd, Op::SLt, Op::Select].repeat(3);
    let sums_of_products = [Op::FAdd, Op::FMul].repeat(if is_exact { random.pick(&[0, 8, 40]) } else { 0 });
    let ops = Op::ALL.iter().copied().filter(|_| random.chance(percent)).chain(common).chain(sums_of_products);
    let uses = |op| [signatures(op), widths::signatures(op, others)].concat();
    let operations = ops.flat_map(|op| uses(op).into_iter().map(move |(ty, operands)| (op, ty, operands)));
    let operations = operations.filter(|&(op, ty, _)| !is_exact || exact::permits(op, ty)).collect();
    let count = if random.chance(2) && !is_exact { 600 } else { random.pick(&[3, 6, 6, 12, 12, 30, 100]) };
    let count = if others.is_empty() { count } else { count.min(12) + others.len() as u32 };
    let types = [others, &[Ty::Float, Ty::Int, Ty::Bool, Ty::Float, Ty::Float, Ty::Int, Ty::Float]].concat();
    let variable = |(number, &ty)| Object { storage: Storage::Variable, ty, number };
    let variables = (0..count).zip(types.iter().cycle()).map(variable).collect();
    let (array_count, table_count) = (random.pick(&[0, 0, 0, 1, 2]), random.pick(&[0, 0, 0, 0, 1, 2]));
    let array = |count| Object {
        storage: if count < array_count { Storage::Array } else { Storage::Table(random.pick(&FILLINGS)) },
        ty: random.pick(if others.is_empty() { &[Ty::Float, Ty::Int] } else { others }),
        // The large ones come last, and take long.
        number: random.below(ARRAYS.len() as u32).min(random.below(2 * ARRAYS.len() as u32)),
    };
    let arrays = (0..array_count + table_count).map(array).collect();
    let split_indices = random.pick(&[0, 30, 80]);
    let (constructs, lookups) = (random.pick(&[0, 15, 30, 50]), random.pick(&[0, 0, 5, 30]));
    let budget = random.pick(if others.is_empty() { &[4, 10, 25, 60] } else { &[4, 10, 10, 20] });
    let (copied, loops, is_uniform) = (0, 0, true);
    Generator {
        random,
        program,
        operations,
        variables,
        arrays,
        split_indices,
        constructs,
        lookups,
        budget,
        copied,
        loops,
        is_uniform,
    }
    .main()
}

/// `ir` is the program's, for its textures. The invocations percent their uniforms, so they run side by side.
pub fn case(program: &Program, ir: &Ir) -> Case {
    let Program { seed, is_exact, .. } = *program;
    let (mut case, mut random) = (Case::random(ir, seed, INVOCATIONS), Random::new(&[seed, 1]));
    let types = [Ty::Float, Ty::Int].into_iter().flat_map(|ty| vec![ty; 4 * uniform_rows(UNIFORMS.len()) as usize]);
    let uniforms: Vec<_> = types.map(|ty| number(&mut random, ty, is_exact)).collect();
    for invocation in &mut case.invocations {
        invocation.buffers.iter_mut().for_each(|buffer| buffer.words.clone_from(&uniforms));
        let input = |location| {
            let ty = program.member(location).0;
            let mut input = Input::flat(location, (0..4).map(|_| number(&mut random, ty, is_exact)).collect());
            if ty == Ty::Float && ir.stage() == Stage::Fragment {
                let mut float =
                    |size: f32| if is_exact { halves(&mut random, size) } else { random.between(-size, size) };
                let [centre, ddx, ddy] = [4.0, 0.5, 0.5].map(|size| [size; 4].map(&mut float).to_vec());
                (input.words, input.ddx, input.ddy) = (centre.into_iter().map(f32::to_bits).collect(), ddx, ddy);
            }
            input
        };
        invocation.inputs = (0..BLOCKS * MEMBERS).map(input).collect();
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
        // Only a derivative tells a flat input from a smooth one.
        if self.program.has_blocks && self.has_quad() {
            let input = self.interface(Storage::Input, Ty::Float);
            let slope = Expr::Apply(Op::Ddx, Ty::Float, vec![Expr::Load(self.place_in(input, 0))]);
            body.push(Statement::Store(self.variable(Ty::Float), slope));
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
        Program { body, ..self.program }
    }

    fn locations(&self, ty: Ty) -> Vec<u32> {
        (0..BLOCKS * MEMBERS).filter(|&location| self.program.member(location).0 == ty).collect()
    }

    /// Some input or output.
    fn interface(&mut self, storage: Storage, ty: Ty) -> Object {
        let locations = self.locations(ty);
        Object { storage, ty, number: self.random.pick(&locations) }
    }

    /// Stores that bring every variable, and an element of each array, to the outputs.
    fn results(&mut self) -> Vec<Statement> {
        let mut places: Vec<_> = self.variables.iter().map(|variable| variable.whole()).collect();
        for array in self.arrays.clone().repeat(2) {
            places.push(self.place_in(array, 0));
        }
        let mut outputs: [Vec<Expr>; 2] = Default::default();
        let locations = [Ty::Float, Ty::Int].map(|ty| self.locations(ty));
        let room = locations.each_ref().map(|locations| 4 * locations.len());
        for (count, place) in places.into_iter().enumerate() {
            let bits = match widths::in_32_bits(Expr::Load(place)) {
                (Ty::Float, value) if outputs[0].len() < room[0] => {
                    outputs[0].push(value);
                    continue;
                }
                (Ty::Float, value) => Expr::Apply(Op::Bitcast, Ty::Int, vec![value]),
                (Ty::Bool, value) => Expr::Apply(
                    Op::Select,
                    Ty::Int,
                    vec![value, Expr::Constant(Ty::Int, count as u64 + 1), Expr::Constant(Ty::Int, 0)],
                ),
                (_, value) => value,
            };
            let earlier = (outputs[1].len() == room[1]).then(|| outputs[1].remove(0));
            let op = self.random.pick(&[Op::IAdd, Op::Xor]);
            outputs[1]
                .push(earlier.into_iter().fold(bits, |bits, earlier| Expr::Apply(op, Ty::Int, vec![earlier, bits])));
        }
        let store = |(word, value): (u32, Expr)| {
            let number = locations[usize::from(value.ty() == Ty::Int)][word as usize / 4];
            Statement::Store(Object { storage: Storage::Output, ty: value.ty(), number }.lane(word % 4), value)
        };
        let mut stores: Vec<_> = outputs.into_iter().flat_map(|values| (0..).zip(values)).map(store).collect();
        if self.program.stage == Stage::Vertex {
            let object = Object { storage: Storage::Position, ty: Ty::Float, number: 0 };
            stores.extend((0..4).map(|lane| Statement::Store(object.lane(lane), self.value(Ty::Float))));
        }
        stores
    }

    fn place_in(&mut self, object: Object, depth: u32) -> Place {
        let (levels, lanes) = object.shape();
        let run_time = match object.storage {
            Storage::Uniform if object.number == 0 => 10,
            _ => 60,
        };
        let index = |level: &Level| match level {
            Level::Array(_) if self.random.chance(run_time) => {
                Index { value: self.index_part(depth), parts: self.parts(depth) }
            }
            _ => Index { value: Expr::Constant(Ty::Int, self.random.below(level.count()).into()), parts: Parts::One },
        };
        Place { object, indices: levels.iter().map(index).collect(), lane: self.random.below(lanes) }
    }

    /// Few of these index an array themselves, or expressions would never end.
    fn index_part(&mut self, depth: u32) -> Expr {
        if self.random.chance(35) {
            return self.expression(Ty::Int, depth.min(1), true);
        } else if self.loops > 0 && self.random.chance(50) {
            return Expr::Load(self.counter().whole());
        }
        let input = self.interface(Storage::Input, Ty::Int);
        Expr::Load(if self.random.chance(50) { self.place_in(input, 0) } else { self.variable(Ty::Int) })
    }

    fn parts(&mut self, depth: u32) -> Parts {
        let bias = self.random.pick(&BIASES) as u32;
        match self.random.below(6) {
            _ if !self.random.chance(self.split_indices) => Parts::One,
            0..3 => Parts::Plus(bias),
            3 => Parts::Minus(bias),
            4 => Parts::Doubled(bias),
            _ => Parts::Cancelling(self.index_part(depth)),
        }
    }

    fn counter(&mut self) -> Object {
        Object { storage: Storage::Variable, ty: Ty::Int, number: FIRST_COUNTER + self.random.below(self.loops) }
    }

    /// An array or a table to read.
    fn array(&mut self, ty: Ty) -> Option<Object> {
        let arrays: Vec<_> = self.arrays.iter().copied().filter(|array| array.ty == ty).collect();
        let mut array = (!arrays.is_empty()).then(|| self.random.pick(&arrays))?;
        if let Storage::Table(Filling::InTurns(turn)) = &mut array.storage {
            *turn = self.random.below(2) as u8;
        }
        let is_copied = matches!(array.storage, Storage::Table(Filling::Copied | Filling::InTurns(_)));
        self.copied += array.scalars().max(LEAST_COPY) * u32::from(is_copied);
        Some(array).filter(|_| !is_copied || self.copied <= MOST_COPIED)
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
        let choice = self.random.below(if reads_variables { 20 } else { 9 });
        let object = match choice {
            0..2 => return Expr::Constant(ty, constant(&mut self.random, ty, self.program.is_exact)),
            ..9 if ty == Ty::Bool => {
                return Expr::Apply(
                    Op::FLt,
                    ty,
                    vec![self.leaf(Ty::Float, 0, false), self.leaf(Ty::Float, 0, reads_variables)],
                );
            }
            ..9 if Ty::WIDE_AND_NARROW.contains(&ty) => {
                let [low, high, float] = [Ty::Int, Ty::Int, Ty::Float].map(|ty| self.leaf(ty, 0, false));
                return widths::from_32_bits(&mut self.random, ty, [low, high], float);
            }
            2..5 => {
                let number = if self.random.chance(90) { 0 } else { self.random.below(UNIFORMS.len() as u32) };
                Object { storage: Storage::Uniform, ty, number }
            }
            5..9 => self.interface(Storage::Input, ty),
            9..12 if let Some(array) = self.array(ty) => array,
            12..15 if ty == Ty::Int && self.loops > 0 => self.counter(),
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
        let mut operands: Vec<_> =
            operands.into_iter().map(|ty| self.expression(ty, depth - 1, reads_variables)).collect();
        if self.program.is_exact && (op == Op::FDiv || (op == Op::FMul && self.random.chance(20))) {
            operands[1] = Expr::Constant(ty, self.random.pick(&POWERS_OF_TWO).to_bits().into());
        }
        Expr::Apply(op, ty, operands)
    }

    fn value(&mut self, ty: Ty) -> Expr {
        // A deep expression has chains to regroup.
        let depth = if self.program.is_exact && ty == Ty::Float { 3 } else { 1 + self.random.below(3) };
        self.expression(ty, depth, true)
    }

    fn has_quad(&self) -> bool {
        self.is_uniform && self.program.stage == Stage::Fragment
    }

    fn statement(&mut self) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        if self.budget > 0 && self.random.chance(self.constructs) {
            return self.construct();
        } else if self.random.chance(self.lookups) {
            return self.sample();
        }
        let is_written =
            |array: &Object| matches!(array.storage, Storage::Array | Storage::Table(Filling::Overwritten));
        let arrays: Vec<_> = self.arrays.iter().copied().filter(is_written).collect();
        let object = match self.random.below(20) {
            0 => self.interface(Storage::Output, Ty::Float),
            1..9 if !arrays.is_empty() => self.random.pick(&arrays),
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
                0 if self.program.stage == Stage::Fragment => Statement::Discard,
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
        let trips = if self.random.chance(40) {
            Expr::Constant(Ty::Int, self.random.below(8).into())
        } else {
            self.value(Ty::Int)
        };
        self.loops += 1;
        let body = [vec![self.statement()], self.block(5)].concat();
        self.loops -= 1;
        Statement::Loop { counter, trips, tests_first: self.random.chance(75), body }
    }
}
