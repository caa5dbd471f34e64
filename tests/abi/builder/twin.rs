//! A shader that is built gets the code that its SPIR-V gets.

use kiln_emulate::{Case, Interpreter, Outcome, simulate};
use shaderkiln::arena::Arena;
use shaderkiln::ir::{
    Declaration, Dim, FastMath, Header, Instruction, Ir, Op, Resource, ShaderBuilder, Space, Stage, Type, Value,
    VariableFlags,
};
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Buffer, Options, compile, with_ir};

use super::{MEMORY_BYTES, compile_in_place};

const TAPS: &[u8] = include_bytes!("taps.frag.spv");

fn float(shader: &mut ShaderBuilder, value: f32) -> Value {
    shader.constant(Type::F32, value.to_bits().into())
}

fn load(shader: &mut ShaderBuilder, ty: Type, variable: Value, offset: u64) -> Value {
    let offset = shader.constant(Type::I32, offset);
    shader.load(ty, variable, offset)
}

/// `taps.frag`, a line at a time.
fn taps(shader: &mut ShaderBuilder) {
    shader.math = FastMath::all();
    let mut frag_coord = Declaration::varying(Space::Input, Type::F32.with_lanes(4), spirv::BuiltIn::FragCoord as u32);
    frag_coord.flags = VariableFlags::BUILT_IN;
    let [result, frag_coord, block, image, uv] = [
        Declaration::varying(Space::Output, Type::F32, 0),
        frag_coord,
        Declaration::data(Space::Uniform, 12),
        Declaration::opaque(Resource::SampledTexture, Dim::D2).bound_to(0, 1),
        Declaration::varying(Space::Input, Type::F32.with_lanes(2), 0),
    ]
    .map(|declaration| shader.declare(&declaration));
    let [zero, one, seven] = [0, 1, 7].map(|number| shader.constant(Type::I32, number));

    let minus_one = float(shader, -1.0);
    shader.store(result, zero, minus_one);
    let compared = [load(shader, Type::F32, frag_coord, 8), load(shader, Type::F32, block, 4)];
    let is_outside = shader.arithmetic(Op::FLt, &compared);
    shader.begin_if(is_outside);
    shader.return_early();
    shader.end_if();

    let (sum, counter) = (shader.local(Type::F32), shader.local(Type::I32));
    shader.begin_loop();
    let i = shader.read(counter);
    let i = shader.arithmetic(Op::IAdd, &[i, one]);
    shader.write(counter, i);
    let u = load(shader, Type::F32, uv, 0);
    let factors = [shader.add(Instruction::new(Op::SToF, Type::F32), &[i]), load(shader, Type::F32, block, 0)];
    let step = shader.arithmetic(Op::FMul, &factors);
    let point = [shader.arithmetic(Op::FAdd, &[u, step]), load(shader, Type::F32, uv, 4)];
    let operands = [image, image, shader.arithmetic(Op::Vector, &point), float(shader, 0.0)];
    let texel = shader.add(Instruction::new(Op::SampleLod, Type::F32.with_lanes(4)), &operands);
    let texel = shader.extract(texel, 0);
    let count = load(shader, Type::I32, block, 8);
    let count = shader.arithmetic(Op::And, &[count, seven]);
    let is_done = shader.arithmetic(Op::SLt, &[count, i]);
    shader.break_if(is_done);
    let half = float(shader, 0.5);
    let is_dark = shader.arithmetic(Op::FLt, &[texel, half]);
    shader.begin_if(is_dark);
    shader.continue_loop();
    shader.end_if();
    let (before, factors) = (shader.read(sum), [float(shader, 2.0), float(shader, 0.25)]);
    let weight = shader.arithmetic(Op::FMul, &factors);
    assert_eq!(weight, half, "constants are folded");
    let part = shader.arithmetic(Op::FMul, &[texel, weight]);
    assert_eq!(shader.arithmetic(Op::FMul, &[half, texel]), part, "equal instructions are shared");
    let after = shader.arithmetic(Op::FAdd, &[before, part]);
    shader.write(sum, after);
    shader.end_loop();

    let factors = [shader.read(sum), float(shader, 1.0)];
    let total = shader.arithmetic(Op::FMul, &factors);
    let total = shader.arithmetic(Op::FAdd, &[total, texel]);
    shader.store(result, zero, total);
}

#[test]
fn a_built_shader_gets_the_code_and_the_values_of_its_spirv() {
    let [mut first, mut second, mut third] = [(); 3].map(|()| vec![0; MEMORY_BYTES]);
    let (arena, options) = (Arena::new(&mut first, Buffer::Arena), Options::default());
    let mut built = Ir::new(&arena, Stage::Fragment).unwrap();
    let mut shader = ShaderBuilder::new(&mut built, &Header::new(Stage::Fragment), arena.scratch()).unwrap();
    taps(&mut shader);
    shader.finish().unwrap();

    let read = |ir: &mut Ir, _: &Arena| {
        let case = Case::random(ir, 1, 16);
        Ok((Interpreter::new(ir).run(&case)?, case))
    };
    let (wanted, case) = with_ir(TAPS, &mut second, &options, read).unwrap();
    let returns = |outcome: &&Outcome| outcome.output(0).unwrap()[0].bits == (-1f32).to_bits();
    assert!((1..wanted.len()).contains(&wanted.iter().filter(returns).count()), "both ways are taken");
    Outcome::all_admit(&wanted, &Interpreter::new(&built).run(&case).unwrap(), 0.0).unwrap();
    for chip in [Chip::R600, Chip::Rv730, Chip::Cypress, Chip::Cayman] {
        let from_spirv = compile(TAPS, &mut second, &options, &Target::new(chip)).unwrap();
        let from_builder = compile(built.bytes(), &mut third, &options, &Target::new(chip)).unwrap();
        Outcome::all_admit(&wanted, &simulate(&from_builder, &case).unwrap(), 1e-3).unwrap();
        assert_eq!(from_builder.code, from_spirv.code, "{chip}");
        assert_eq!(compile_in_place(&mut third, chip, taps).unwrap().code, from_spirv.code, "{chip}, in place");
    }
}
