//! The public IR builder.

mod flow;
mod twin;

use kiln_emulate::{Case, Input, Invocation, Random, simulate};
use shaderkiln::arena::Arena;
use shaderkiln::internal::{numbered_local, numbered_value};
use shaderkiln::ir::{
    Declaration, Dim, FastMath, Header, Instruction, Ir, Local, Modes, Op, Resource, ShaderBuilder, Space, Stage, Type,
    Value, VariableFlags,
};
use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::{Chip, Program, Target};
use shaderkiln::{Buffer, Error, ErrorKind, Options, Place, Profile, compile, compile_built, passes, with_ir};

const MEMORY_BYTES: usize = 256 * 1024;

/// A fragment shader with one output, which `body` is given.
fn build_with_output(ty: Type, body: impl FnOnce(&mut ShaderBuilder, Value)) -> Result<Vec<u8>, Error> {
    build_for(&Header::new(Stage::Fragment), |shader| {
        let output = shader.declare(&Declaration::varying(Space::Output, ty, 0));
        body(shader, output);
    })
}

fn build_for(header: &Header, body: impl FnOnce(&mut ShaderBuilder)) -> Result<Vec<u8>, Error> {
    let memory = &mut vec![0; MEMORY_BYTES];
    let arena = Arena::new(memory, Buffer::Arena);
    let mut ir = Ir::new(&arena, Stage::Vertex)?;
    let mut shader = ShaderBuilder::new(&mut ir, header, arena.scratch())?;
    body(&mut shader);
    shader.finish().map(|()| ir.bytes().to_vec())
}

/// A fragment shader that is compiled where it is built.
fn compile_in_place(
    memory: &mut [u8],
    chip: Chip,
    body: impl FnOnce(&mut ShaderBuilder),
) -> Result<Program<'_>, Error> {
    let arena = Arena::new(memory, Buffer::Arena);
    let mut ir = Ir::new(&arena, Stage::Fragment)?;
    let mut shader = ShaderBuilder::new(&mut ir, &Header::new(Stage::Fragment), arena.scratch())?;
    shader.set_profile(Profile::R600);
    body(&mut shader);
    let mut options = Options::default();
    options.validate = true;
    compile_built(shader, &arena, &options, &Target::new(chip))
}

/// A fragment shader that writes the integer that `body` gives.
fn build(body: impl FnOnce(&mut ShaderBuilder) -> Value) -> Result<Vec<u8>, Error> {
    build_with_output(Type::I32, |shader, output| {
        let (result, start) = (body(shader), shader.constant(Type::I32, 0));
        shader.store(output, start, result);
    })
}

/// What the optimiser finds that the shader writes.
fn folded(ir: &[u8]) -> Option<u64> {
    let options = Options::default();
    let found = with_ir(ir, &mut vec![0; MEMORY_BYTES], &options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), &options)?;
        Ok(ir.body().find(|&value| ir[value].op() == Op::Store).and_then(|store| ir.constant(ir.operand(store, 2))))
    });
    found.unwrap()
}

fn with_number(shader: &mut ShaderBuilder, op: Op, local: Local, number: u64) -> Value {
    let operands = [shader.read(local), shader.constant(Type::I32, number)];
    shader.arithmetic(op, &operands)
}

#[test]
fn locals_carry_values_through_arms_and_loops() {
    let ir = build(|shader| {
        let counter = shader.local(Type::I32);
        shader.begin_loop();
        let is_done = with_number(shader, Op::IEq, counter, 5);
        shader.break_if(is_done);
        let is_early = with_number(shader, Op::ULt, counter, 2);
        shader.begin_if(is_early);
        // It is declared deep inside, and still lasts from trip to trip.
        let total = shader.local(Type::I32);
        let sum = with_number(shader, Op::IAdd, total, 3);
        shader.write(total, sum);
        shader.begin_else();
        let product = with_number(shader, Op::IMul, total, 10);
        shader.write(total, product);
        shader.end_if();
        let next = with_number(shader, Op::IAdd, counter, 1);
        shader.write(counter, next);
        shader.end_loop();
        shader.read(total)
    });
    assert_eq!(folded(&ir.unwrap()), Some((3 + 3) * 10 * 10 * 10));
}

#[test]
fn declarations_are_read_back() {
    let mut block = Declaration::data(Space::Uniform, 64).bound_to(2, 3);
    block.name = b"tint";
    let ir = build(|shader| {
        let (block, offset) = (shader.declare(&block), shader.constant(Type::I32, 16));
        let vector = shader.load(Type::I32.with_lanes(4), block, offset);
        shader.extract(vector, 3)
    });
    let memory = &mut [0; 4096];
    Ir::view(&ir.unwrap(), Arena::new(memory, Buffer::Scratch).scratch(), |ir| {
        assert_eq!(ir.header(), Header::new(Stage::Fragment));
        assert_eq!(ir.declarations().last().map(|(_, declaration)| declaration), Some(block));
    })
    .unwrap();
}

#[test]
fn each_mistake_is_named() {
    type Mistake = fn(&mut ShaderBuilder, Value);
    let mistakes: [(Mistake, &str); 15] = [
        (|shader, one| shader.split(one, &mut [Value::NONE; 2]), "so many components"),
        (|shader, one| (shader.begin_loop(), shader.set_profile(Profile::R600), _ = one).0, "after an instruction"),
        (|shader, one| _ = shader.arithmetic(Op::FAdd, &[one, one]), "fadd (i32, i32) -> i32: the operands"),
        (|shader, one| _ = shader.arithmetic(Op::Dot, &[one; 8]), "dot (i32, i32, i32, i32, ...) -> i32: "),
        (|shader, one| _ = shader.arithmetic(Op::Vector, &[one; 17]), "too many operands"),
        (|shader, one| shader.store(one, one, one), "store (i32, i32, i32) -> void: the base"),
        (|shader, _| shader.continue_loop(), "outside every loop"),
        (|shader, _| _ = shader.arithmetic(Op::Not, &[numbered_value(1)]), "not a value of this builder"),
        (|shader, one| _ = shader.arithmetic(Op::Phi, &[one]), "calls of their own"),
        (|shader, one| shader.write(numbered_local(9), one), "a local is not"),
        (|shader, one| shader.begin_if(one), "not a bool"),
        (|shader, _| shader.begin_else(), "follows no if"),
        (|shader, one| shader.break_if(one), "outside every loop"),
        (|shader, _| shader.begin_loop(), "still open"),
        (|shader, _| _ = shader.local(Type::F32.with_lanes(2)), "not a scalar"),
    ];
    for (mistake, words) in mistakes {
        let outcome = build(|shader| {
            let one = shader.constant(Type::I32, 1);
            mistake(shader, one);
            one
        });
        let error = outcome.unwrap_err();
        assert!(error.to_string().contains(words) && matches!(error.place(), Place::Value(_)), "{error}");
    }
}

#[test]
fn the_status_has_the_first_mistake_at_once() {
    let mut first = Ok(());
    let outcome = build(|shader| {
        let one = shader.constant(Type::I32, 1);
        assert_eq!(shader.status(), Ok(()));
        shader.arithmetic(Op::FNeg, &[one]);
        first = shader.status();
        assert_eq!(first.unwrap_err().place(), Place::Value(u32::from(one.id()) + 1));
        shader.end_if();
        one
    });
    assert_eq!(outcome.map(drop), first);
}

#[test]
fn a_field_that_would_have_no_effect_is_refused() {
    let refusal = |outcome: Result<Vec<u8>, Error>| outcome.unwrap_err().to_string();
    type HeaderField = (fn(&mut Header), &'static str);
    let header_fields: [HeaderField; 4] = [
        (|header| header.workgroup_size = [1; 3], "`workgroup_size`"),
        (|header| header.output_vertices = 3, "`output_vertices`"),
        (|header| header.invocations = 1, "`invocations`"),
        (|header| header.modes = Modes::DEPTH_REPLACING, "`modes`"),
    ];
    for (set, name) in header_fields {
        let mut header = Header::new(Stage::Vertex);
        set(&mut header);
        assert!(refusal(build_for(&header, |_| {})).contains(name), "{name}");
    }
    let (input, block) = (Declaration::varying(Space::Input, Type::F32, 0), Declaration::data(Space::Uniform, 16));
    let texture = Declaration::opaque(Resource::SampledTexture, Dim::D2);
    type Field = (Declaration<'static>, fn(&mut Declaration), &'static str);
    let fields: [Field; 10] = [
        (block, |block| block.flags = VariableFlags::FLAT, "`flags`"),
        (block, |block| block.dim = Dim::D2, "`dim`"),
        (block, |block| block.location = 1, "`location`"),
        (block, |block| block.component = 1, "`component`"),
        (texture, |texture| texture.bytes = 4, "`bytes`"),
        (texture, |texture| texture.elements = 2, "`elements`"),
        (texture, |texture| texture.format = 1, "`format`"),
        (input, |input| input.binding = 1, "`binding`"),
        (input, |input| input.index = 1, "`index`"),
        (input, |input| input.stream = 1, "`stream`"),
    ];
    for (mut declaration, set, name) in fields {
        let declare = |what: Declaration| build_for(&Header::new(Stage::Vertex), |shader| _ = shader.declare(&what));
        declare(declaration).unwrap();
        set(&mut declaration);
        assert!(refusal(declare(declaration)).contains(name), "{name}");
    }
}

/// What the reader makes of a real shader is what a front end would ask for.
#[test]
fn every_samples_interface_is_accepted() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/shaders")).unwrap();
    for path in folder.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "spv"))
    {
        let copy = |ir: &mut Ir, _: &Arena| {
            build_for(&ir.header(), |shader| ir.declarations().for_each(|(_, variable)| _ = shader.declare(&variable)))
        };
        let outcome =
            with_ir(&std::fs::read(&path).unwrap(), &mut vec![0; 4 * MEMORY_BYTES], &Options::default(), copy);
        outcome.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
}

/// With the reciprocal, `41 * (1 / 41)` would be just below 1.
#[test]
fn a_quotient_that_is_rounded_is_exact() {
    for rounds_first in [false, true] {
        let ir = build(|shader| {
            shader.math = FastMath::all();
            let (input, start) =
                (shader.declare(&Declaration::varying(Space::Input, Type::F32, 0)), shader.constant(Type::I32, 0));
            let operands = [shader.load(Type::F32, input, start), shader.constant(Type::F32, 41f32.to_bits().into())];
            let quotient = shader.arithmetic(Op::FDiv, &operands);
            let rounded = if rounds_first { shader.arithmetic(Op::Floor, &[quotient]) } else { quotient };
            shader.add(Instruction::new(Op::FToS, Type::I32), &[rounded])
        });
        let mut invocation = Invocation::default();
        invocation.inputs.push(Input::flat(0, vec![41f32.to_bits()]));
        let memory = &mut vec![0; MEMORY_BYTES];
        let program = compile(&ir.unwrap(), memory, &Options::default(), &Target::new(Chip::Cypress)).unwrap();
        assert_eq!(simulate(&program, &Case::new(vec![invocation])).unwrap()[0].output(0).unwrap()[0].bits, 1);
    }
}

#[test]
fn an_element_outlives_its_loop() {
    let mut blocks = Declaration::data(Space::Uniform, 4);
    (blocks.flags, blocks.elements) = (VariableFlags::ELEMENTS, 4);
    let ir = build(|shader| {
        let (blocks, counter) = (shader.declare(&blocks), shader.local(Type::I32));
        shader.begin_loop();
        let next = with_number(shader, Op::IAdd, counter, 1);
        let block = shader.add(Instruction::new(Op::Element, Type::VOID), &[blocks, next]);
        shader.write(counter, next);
        let is_done = with_number(shader, Op::IEq, counter, 3);
        shader.break_if(is_done);
        shader.end_loop();
        let start = shader.constant(Type::I32, 0);
        shader.load(Type::I32, block, start)
    });
    let options = Options::default();
    let index = with_ir(&ir.unwrap(), &mut vec![0; MEMORY_BYTES], &options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), &options)?;
        Ok(ir
            .body()
            .find(|&value| ir[value].op() == Op::Element)
            .and_then(|element| ir.constant(ir.operand(element, 1))))
    });
    assert_eq!(index, Ok(Some(3)));
}

/// Calls that are mostly right, with now and then any instruction, a stray id or a value out of its region.
fn random_calls(shader: &mut ShaderBuilder, mut below: impl FnMut(usize) -> usize) -> Value {
    let locals = [(); 3].map(|()| shader.local(Type::I32));
    let (mut open, mut last) = (Vec::new(), shader.constant(Type::I32, 1));
    for _ in 0..below(30) {
        let local = locals[below(3)];
        let condition = with_number(shader, Op::ULt, local, below(4) as u64);
        match below(40) {
            0 => {
                let instruction = Instruction::new(Op::ALL[below(Op::ALL.len())], Type::from_byte(below(24) as u8));
                let operands: Vec<_> = (0..below(6)).map(|_| numbered_value(below(24) as u32)).collect();
                shader.add(instruction, &operands);
            }
            1..=2 => shader.write(local, last),
            3..=8 => (shader.begin_if(condition), open.push(Op::Branch)).0,
            9..=12 => (shader.begin_loop(), shader.break_if(condition), open.push(Op::Loop)).0,
            13..=16 if open.contains(&Op::Loop) => shader.break_if(condition),
            17..=20 if open.pop_if(|op| *op == Op::Branch).is_some() => (shader.begin_else(), open.push(Op::Else)).0,
            21..=28 => open.pop().into_iter().for_each(|op| close(shader, op)),
            _ => {
                last = with_number(shader, Op::IAdd, locals[below(3)], 1);
                shader.write(local, last);
            }
        }
    }
    open.into_iter().rev().for_each(|op| close(shader, op));
    shader.read(locals[0])
}

fn close(shader: &mut ShaderBuilder, construct: Op) {
    if construct == Op::Loop { shader.end_loop() } else { shader.end_if() }
}

#[test]
fn whatever_it_accepts_compiles_to_legal_code() {
    const SHADERS: usize = 600;
    let (mut random, memory) = (Random::new(&[]), &mut vec![0; 4 * MEMORY_BYTES]);
    let mut below = |end: usize| random.below(end as u32) as usize;
    let built: Vec<_> = (0..SHADERS)
        .flat_map(|_| {
            build(|shader| random_calls(shader, &mut below))
                .inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Invalid, "{error}"))
        })
        .collect();
    assert!((SHADERS / 3..SHADERS * 9 / 10).contains(&built.len()), "{} were accepted", built.len());
    for ir in built {
        let program = compile(&ir, memory, &Options::default(), &Target::new(Chip::Cypress)).unwrap();
        first_complaint(program.code, Chip::Cypress, Some(&program.registers)).unwrap();
    }
}

/// `compile_built` trusts what each call has checked, so no call may take what the verifier would refuse.
#[test]
fn no_instruction_that_a_call_takes_fails_the_verifier() {
    let (mut random, mut accepted) = (Random::new(&[]), std::collections::BTreeSet::new());
    let types =
        [Type::VOID, Type::BOOL, Type::I32, Type::F32, Type::F64, Type::F32.with_lanes(2), Type::I32.with_lanes(4)];
    let memory = &mut vec![0; MEMORY_BYTES];
    for _ in 0..200_000 {
        let arena = Arena::new(memory, Buffer::Arena);
        let mut ir = Ir::new(&arena, Stage::Fragment).unwrap();
        let mut shader = ShaderBuilder::new(&mut ir, &Header::new(Stage::Fragment), arena.scratch()).unwrap();
        shader.set_profile(random.pick(&[Profile::Generic, Profile::R600]));
        let block = shader.declare(&Declaration::data(Space::Uniform, 16));
        let output = shader.declare(&Declaration::varying(Space::Output, Type::F32, 0));
        let start = shader.constant(Type::I32, 0);
        let mut values = vec![Value::NONE, block, output, start, shader.arithmetic(Op::IEq, &[start, start])];
        values.extend(types[2..].iter().map(|&ty| shader.load(ty, block, start)));

        let mut instruction = Instruction::new(random.pick(&Op::ALL[..96]), random.pick(&types));
        instruction.flags = random.pick(&[0, 0, 0, FastMath::all().bits(), u8::MAX]);
        instruction.immediate = random.pick(&[0, 0, 0, 1, 2, 3, 31]);
        let usual = random.pick(&values);
        let count = random.pick(&[1, 1, 2, 2, 2, 3, 4, 6]);
        let operands = Vec::from_iter((0..count).map(|_| if random.chance(60) { usual } else { random.pick(&values) }));
        shader.add(instruction, &operands);
        if shader.status().is_ok() {
            assert_eq!(shader.finish(), Ok(()), "{instruction:?} of {operands:?}");
            accepted.insert(instruction.op as u8);
        }
    }
    assert!(accepted.len() > 50, "only {} opcodes were accepted", accepted.len());
}

#[test]
fn a_comparison_may_give_four_components_but_not_in_spirv() {
    let body = |shader: &mut ShaderBuilder| {
        let four = Type::F32.with_lanes(4);
        let texture = shader.declare(&Declaration::opaque(Resource::SampledTexture, Dim::D1));
        let output = shader.declare(&Declaration::varying(Space::Output, four, 0));
        let [half, start] = [shader.constant(Type::F32, 0.5f32.to_bits().into()), shader.constant(Type::I32, 0)];
        let texel = shader.add(Instruction::new(Op::Sample, four), &[texture, texture, half, Value::NONE, half]);
        shader.store(output, start, texel);
    };
    let memory = &mut vec![0; MEMORY_BYTES];
    let program = compile_in_place(memory, Chip::Cypress, body).unwrap();
    let listing = shaderkiln::r600::decode::disassemble(program.code, Chip::Cypress).to_string();
    assert!(listing.lines().any(|line| line.contains("SAMPLE_C") && line.contains(".xyzw, ")), "{listing}");
    let (ir, written) = (build_for(&Header::new(Stage::Fragment), body).unwrap(), &mut [0; 4096]);
    let refusal = shaderkiln::spirv::optimize(&ir, memory, &Options::default(), written).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported, "{refusal}");
}
