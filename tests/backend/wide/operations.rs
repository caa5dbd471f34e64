//! Each operation alone, on every pair of edge values and on random ones. `KILN_ALL=1` takes ten times as many of those.

use std::env;

use kiln_emulate::{Case, Input, Invocation, Random};
use kiln_test_support::edges;
use shaderkiln::Options;
use shaderkiln::ir::Type;
use shaderkiln::r600::{Chip, Target};

use super::{CHIPS, agrees, simulated, strict};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];
const FLOATS: [Type; 3] = [Type::F16, Type::F32, Type::F64];

fn bits_of(ty: Type) -> Type {
    Type::int(ty.bits()).unwrap()
}

/// `instruction` takes `%a` and `%b` of type `from`, or the i32 `%n`. The outputs are its result's bits, and if it is a NaN.
fn shader(instruction: &str, from: Type, to: Type) -> String {
    let operand = |name: &str, offset: u32| {
        format!(
            "%{name}_long = load i64 @in, {offset}\n%{name}_bits = uconvert {} %{name}_long\n\
             %{name} = bitcast {from} %{name}_bits\n",
            bits_of(from)
        )
    };
    let result = match to {
        Type::BOOL => "%long = select %r, 1:i64, 0:i64".into(),
        _ => format!("%bits = bitcast {} %r\n%long = uconvert i64 %bits", bits_of(to)),
    };
    let nan = if to.is_float() { "%is_nan = fne %r, %r\n%nan = select %is_nan, 1, 0\nstore @nan, 0, %nan" } else { "" };
    format!(
        "kiln-ir 1\nshader vertex\n@in = variable input i64x2\n@out = variable output i64\n\
         @nan = variable output i32 location=1\n{}{}%low = low32 i32 %b_long\n%n = and %low, {}\n\
         %r = {instruction}\n{result}\nstore @out, 0, %long\n{nan}\nreturn\n",
        operand("a", 0),
        operand("b", 8),
        from.bits() - 1
    )
}

fn case_of(pairs: &[[u64; 2]]) -> Case {
    let invocation = |pair: &[u64; 2]| {
        let mut invocation = Invocation::default();
        invocation.inputs =
            vec![Input::flat(0, pair.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect())];
        invocation
    };
    Case::new(pairs.iter().map(invocation).collect())
}

/// Some random pairs are close together, so that differences cancel and quotients are nearly whole.
fn random_pairs(ty: Type) -> Vec<[u64; 2]> {
    let (mut random, count) =
        (Random::new(&[ty.to_byte().into()]), if env::var_os("KILN_ALL").is_some() { 3_000 } else { 300 });
    let pair = |_| {
        let [a, b] = [(); 2].map(|()| edges::number(&mut random, ty));
        [a, if random.chance(20) { a ^ b >> random.below(ty.bits()) } else { b }]
    };
    (0..count).map(pair).collect()
}

/// Each chip takes its own share of the pairs of edges, unless all are asked for.
fn check(instructions: &[&str], from: Type, to: Type) {
    let edges = edges::all(from);
    let shares = if env::var_os("KILN_ALL").is_some() { 1 } else { 2 };
    for (number, chip) in CHIPS.into_iter().enumerate() {
        let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b]));
        let share = pairs.filter(|&[a, b]| Random::new(&[a, b]).below(shares) == number as u32 % shares);
        let binary = case_of(&[share.collect(), random_pairs(from)].concat());
        let unary = case_of(
            &[edges.iter().copied().zip((0..).step_by(7)).map(Into::into).collect(), random_pairs(from)].concat(),
        );
        for instruction in instructions {
            let case = if instruction.contains("%b") { &binary } else { &unary };
            agrees(&shader(instruction, from, to), &Target::new(chip), &strict(), case);
        }
    }
}

fn check_each(names: &str, operands: &str, from: Type, to: Type) {
    let instructions: Vec<_> = names.split(' ').map(|name| format!("{name} {to} {operands}")).collect();
    check(&instructions.iter().map(String::as_str).collect::<Vec<_>>(), from, to);
}

#[test]
fn integer_arithmetic_gives_the_interpreter_s_bits() {
    for ty in [Type::I8, Type::I16, Type::I64] {
        check_each(
            "add sub mul umul_high smul_high udiv sdiv urem srem umin umax smin smax and or xor",
            "%a, %b",
            ty,
            ty,
        );
        check_each("eq ne ult ule slt sle", "%a, %b", ty, Type::BOOL);
        check_each("shl ushr sshr", "%a, %n", ty, ty);
        check(&["not %a", "udiv %a, 10", "srem %a, -7", "mul %a, 100", "sub 5, %a"], ty, ty);
        for count in [1, 7, 31, 32, 33, 63].into_iter().filter(|&count| count < ty.bits()) {
            check_each("shl ushr sshr", &format!("%a, {count}:i32"), ty, ty);
        }
    }
}

#[test]
fn float_arithmetic_gives_the_interpreter_s_bits() {
    for ty in [Type::F16, Type::F64] {
        check_each("fadd fsub fmul fdiv fmin fmax", "%a, %b", ty, ty);
        check_each("feq fne flt fle", "%a, %b", ty, Type::BOOL);
        check_each("fneg fabs saturate floor ceil trunc round_even fract rcp sqrt rsqrt", "%a", ty, ty);
    }
    check_each("exp2 log2 sin cos", "%a", Type::F16, Type::F16);
}

#[test]
fn conversions_give_the_interpreter_s_bits() {
    let types = || INTEGERS.into_iter().chain(FLOATS);
    for (from, to) in types().flat_map(|from| types().map(move |to| (from, to))) {
        let names = match (from.is_float(), to.is_float()) {
            _ if from == to || from.bits() == 32 && to.bits() == 32 => continue,
            (true, true) => "fconvert",
            (true, false) => "f_to_s f_to_u",
            (false, true) => "s_to_f u_to_f",
            (false, false) => "sconvert uconvert",
        };
        check_each(names, "%a", from, to);
    }
}

/// Before Evergreen a half float that is not stored is rounded without being packed.
#[test]
fn a_half_float_in_passing_is_rounded_alike() {
    let shader = shader("fconvert f32 %half", Type::F32, Type::F32).replace("%r =", "%half = fconvert f16 %a\n%r =");
    let ties = (0..0x7C00).step_by(29).map(|half: u64| [(half << 13) + (112 << 23) + (1 << 12), 0]);
    let edges = edges::all(Type::F32).into_iter().map(|bits| [bits, 0]);
    let case = case_of(&ties.chain(edges).chain(random_pairs(Type::F32)).collect::<Vec<_>>());
    for chip in CHIPS {
        agrees(&shader, &Target::new(chip), &strict(), &case);
    }
}

/// The simulator's estimates have only 20 bits.
#[test]
fn refined_estimates_are_within_a_last_place() {
    type Function = fn(f64, f64) -> f64;
    let functions: [(&str, &str, Function); 4] = [
        ("rcp %a fast", "RECIP_64", |a, _| 1.0 / a),
        ("fdiv %a, %b approximate", "RECIP_64", |a, b| a / b),
        ("sqrt %a fast", "RECIPSQRT_64", |a, _| a.sqrt()),
        ("rsqrt %a fast", "RECIPSQRT_64", |a, _| 1.0 / a.sqrt()),
    ];
    let specials = [0.0, 1.0, 4.0, 49.0, f64::INFINITY, f64::NAN, -9.0].map(f64::to_bits);
    let is_moderate = |pair: &[u64; 2]| pair.iter().all(|&bits| (1e-100..1e100).contains(&f64::from_bits(bits).abs()));
    let mut pairs: Vec<_> = random_pairs(Type::F64).into_iter().filter(is_moderate).collect();
    pairs.extend(specials.iter().flat_map(|&a| specials.map(|b| [a, b])));
    for (instruction, estimate, exact) in functions {
        let (shader, target) = (shader(instruction, Type::F64, Type::F64), Target::new(Chip::Cayman));
        let (outcomes, listing) = simulated(&shader, &target, &Options::default(), &case_of(&pairs));
        assert!(listing.contains(estimate), "{listing}");
        for (pair, outcome) in pairs.iter().zip(outcomes) {
            let words = &outcome.outputs.iter().find(|output| output.location == 0).unwrap().words;
            let got = f64::from_bits(u64::from(words[1].bits) << 32 | u64::from(words[0].bits));
            let [a, b] = pair.map(f64::from_bits);
            let wanted = exact(a, b);
            // The reference for a reciprocal root has itself been rounded twice.
            let places = if wanted.fract() == 0.0 && specials.contains(&pair[0]) {
                0
            } else {
                1 + u64::from(instruction.contains("rsqrt"))
            };
            let is_near = wanted.to_bits().abs_diff(got.to_bits()) <= places || wanted == got;
            assert!(
                if wanted.is_nan() { got.is_nan() } else { is_near },
                "{instruction}: {a}, {b}: {got}, not {wanted}"
            );
        }
    }
}
