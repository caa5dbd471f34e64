//! The sequences that the Wii U gets in place of what its emulators lack, against Rust's own arithmetic.

use kiln_emulate::{Case, Random, simulate};
use serde_json::json;
use shaderkiln::internal::decode::{Alu, CfKind, Program, Source};
use shaderkiln::r600::check::emulator_gaps;
use shaderkiln::r600::{Abi, Chip, Target};
use shaderkiln::{Options, compile};

use crate::{ARENA_BYTES, verified, vertex_shader};

const EDGES: [u32; 14] =
    [0, 1, 2, 3, 7, 641, 0xFFFF, 0x1_0000, 0x7_FFFF, 0x8_0001, 0x100_0001, 0x7FFF_FFFF, 0x8000_0001, u32::MAX];

fn wii_u() -> Target<'static> {
    let mut target = Target::new(Chip::Latte);
    target.abi = Abi::Gx2;
    target
}

/// Runs `op` on each pair. The second operand is `constant`, if there is one.
fn results(op: &str, constant: Option<u32>, pairs: &[[u32; 2]]) -> Vec<u32> {
    let second = constant.map_or("%b".into(), |constant| (constant as i32).to_string());
    let shader = format!(
        "kiln-ir 1\nshader vertex\n@in = variable input i32x2 location=0\n@out = variable output i32 location=0\nentry:\n\
         %a = load i32 @in, 0\n%b = load i32 @in, 4\n%result = {op} %a, {second}\nstore @out, 0, %result\nreturn\n"
    );
    let mut memory = vec![0; ARENA_BYTES];
    let program = compile(shader.as_bytes(), &mut memory, &Options::default(), &wii_u()).unwrap();
    emulator_gaps(program.code, |word, gap| panic!("{op} {second}, word {word}: {gap}"));
    let invocations = pairs.iter().map(|pair| json!({"inputs": [{"location": 0, "words": pair}]}));
    let case: Case = serde_json::from_value(json!({"invocations": Vec::from_iter(invocations)})).unwrap();
    simulate(&program, &case).unwrap().iter().map(|outcome| outcome.output(0).unwrap()[0].bits).collect()
}

fn of_any_size(random: &mut Random) -> u32 {
    random.bits() as u32 >> (random.bits() % 32)
}

/// `right` gives nothing where the result is undefined.
#[track_caller]
fn assert_right(op: &str, seconds: &[u32], right: impl Fn(u32, u32) -> Option<u32>) {
    let mut random = Random::new(&[13]);
    for &b in seconds {
        // A quotient is likeliest to be wrong beside a multiple.
        let multiples = (0..200).map(|_| (random.bits() as u32).checked_div(b).unwrap_or(0) * b).collect::<Vec<_>>();
        let near = multiples.iter().flat_map(|&multiple| [multiple, multiple.wrapping_sub(1)]);
        let firsts = near.chain(EDGES).chain((0..100).map(|_| of_any_size(&mut random)));
        let pairs: Vec<_> = firsts.map(|a| [a, b]).filter(|&[a, b]| right(a, b).is_some()).collect();
        for constant in [None, Some(b)] {
            for (&[a, b], got) in pairs.iter().zip(results(op, constant, &pairs)) {
                assert_eq!(Some(got), right(a, b), "{op} {a:#x}, {b:#x}, by the constant {constant:?}");
            }
        }
    }
}

fn edges_and_others() -> Vec<u32> {
    let mut random = Random::new(&[7]);
    EDGES[1..].iter().copied().chain((0..20).map(|_| of_any_size(&mut random).max(1))).collect()
}

#[test]
fn division_needs_no_high_product() {
    assert_right("udiv", &edges_and_others(), u32::checked_div);
    assert_right("urem", &edges_and_others(), u32::checked_rem);
    assert_right("sdiv", &edges_and_others(), |a, b| Some((a as i32).checked_div(b as i32)? as u32));
    assert_right("srem", &edges_and_others(), |a, b| Some((a as i32).checked_rem(b as i32)? as u32));
}

#[test]
fn a_high_product_is_made_of_low_ones() {
    assert_right("umul_high", &EDGES, |a, b| Some(((u64::from(a) * u64::from(b)) >> 32) as u32));
    assert_right("smul_high", &EDGES, |a, b| Some(((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32));
}

#[test]
fn a_logical_shift_is_made_of_arithmetic_ones() {
    assert_right("ushr", &[0, 1, 5, 16, 28, 31], u32::checked_shr);
}

#[test]
fn a_shift_shares_the_shader_s_own_mask() {
    let body = "%bits = bitcast i32 %x\n%high = ushr %bits, 20\n%field = and %high, 8191\n%result = u_to_f f32 %field";
    assert_eq!(verified(&vertex_shader("", body), &wii_u(), &Options::default(), 0.0).counts.slots, 3);
}

#[test]
fn scratch_memory_is_the_last_resort_under_any_abi() {
    let scratch_dwords = |chip, elements: u32| {
        let array = format!("@array = variable private bytes={}", 16 * elements);
        let body = "%i = f_to_u i32 %x\n%at = mul %i, 16\nstore @array, %at, %y\n%result = load f32 @array, 0";
        verified(&vertex_shader(&array, body), &Target::new(chip), &Options::default(), 0.0).registers.scratch_dwords
    };
    let taken = [(Chip::Rv730, 110), (Chip::Latte, 110), (Chip::Latte, 130)];
    assert_eq!(taken.map(|(chip, elements)| scratch_dwords(chip, elements)), [440, 0, 520]);
}

/// Cemu would run the write first.
#[test]
fn an_array_is_not_written_in_the_group_that_reads_it() {
    let body = "%i = f_to_u i32 %x\n%at = mul %i, 16\n%old = load f32 @array, %at\nstore @array, 16, %y\n\
                %new = load f32 @array, 16\n%result = fsub %old, %new";
    let shares_a_group = |chip| {
        let shader = vertex_shader("@array = variable private bytes=64", body);
        let mut memory = vec![0; ARENA_BYTES];
        let code = compile(shader.as_bytes(), &mut memory, &Options::default(), &Target::new(chip)).unwrap().code;
        let program = Program::new(code, chip.generation());
        let clauses = program.instructions().flatten();
        let groups = clauses.filter_map(|cf| if let CfKind::Alu(clause) = cf.kind { Some(clause) } else { None });
        groups.flat_map(|clause| program.groups(&clause)).flatten().any(|group| {
            let base = group.operands().find(|operand| operand.relative).map(|operand| operand.source);
            group.instructions().filter_map(Alu::destination).any(|gpr| base == Some(Source::Gpr(gpr.wrapping_sub(1))))
        })
    };
    assert_eq!([Chip::Rv730, Chip::Latte].map(shares_a_group), [true, false]);
}

#[test]
fn the_other_chips_keep_their_instructions() {
    let body = "%up = ceil %x\n%whole = f_to_u i32 %up\n%third = udiv %whole, 3\n%result = u_to_f f32 %third";
    let has = |target: &Target| {
        let listing = verified(&vertex_shader("", body), target, &Options::default(), 0.0).listing;
        ["CEIL", "MULHI_UINT", "LSHR_INT"].map(|op| listing.contains(op))
    };
    assert_eq!([has(&Target::new(Chip::Rv730)), has(&wii_u())], [[true; 3], [false; 3]]);
}
