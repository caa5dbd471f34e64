//! Seeded random runs for the clause markers, and damaged programs for everything that reads machine code.

use kiln_emulate::Random;
use kiln_emulate::simulator::{Machine, Simulator, Target, Value, Vertex};
use shaderkiln::internal::isa::*;
use shaderkiln::r600::check::check;
use shaderkiln::r600::clauses::Run;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{Chip, Generation};

use crate::asm::*;
use crate::markers::{reformed, try_form};
use crate::simulator::sum_of_odd_numbers;

const CHIPS: [Chip; 4] = [Chip::Rv670, Chip::Rv730, Chip::Cedar, Chip::Cayman];
const BANKS: u32 = 3;
const CONSTANTS: u32 = 100;

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("KILN_CASES").map_or(quick, |cases| cases.parse().expect("KILN_CASES is a number"))
}

fn constant_value(bank: u32, index: u32) -> u32 {
    (bank * CONSTANTS + index + 1).wrapping_mul(0x9E37_79B9)
}

/// A run that adds things up in R2.x, with the sum that it must reach.
fn random_run(random: &mut Random, generation: Generation) -> (Vec<Vec<Op>>, u32) {
    let (mut groups, mut sum, mut temporary) = (singly([mov(2, X, r(sel::ZERO, X))]), 0u32, None);
    let (banks, constants) = (1 + random.below(BANKS), 1 + random.below(CONSTANTS));
    for _ in 0..random.below(300) {
        let (bank, index, bits) = (random.below(banks), random.below(constants), random.bits() as u32);
        let (term, value) = match (random.below(8), temporary) {
            (0, Some(saved)) => (r(126, Y), saved),
            (0..=3, _) => (literal(bits), bits),
            _ => (constant(bank as u8, index as u16), constant_value(bank, index)),
        };
        let so_far = if random.chance(80) { r(sel::PV, X) } else { r(2, X) };
        let mut group = vec![op(AluOp::AddInt, 2, X, &[so_far, term])];
        sum = sum.wrapping_add(value);
        // With two locks, a value that is live for long would often leave no legal cut.
        temporary = temporary.filter(|_| generation.is_evergreen_or_later() && random.chance(50));
        if random.chance(5) {
            group.push(mov(126, Y, literal(!bits)));
            temporary = Some(!bits);
        }
        groups.push(group);
    }
    (groups, sum)
}

/// What the markers at the start of `code` leave in R2.x.
fn simulate(code: &[u32], marker_words: usize, chip: Chip) -> Value {
    let ending = Asm::new(chip).position(2);
    let mut code = code.to_vec();
    code[marker_words..][..ending.len()].copy_from_slice(&ending);
    let mut machine = Machine::default();
    for bank in 0..BANKS {
        machine.bind_uniforms(
            Some(bank as usize),
            bank,
            (0..4 * CONSTANTS).map(|word| constant_value(bank, word / 4)).collect(),
        );
    }
    let outcome =
        Simulator::new(&code, &vertex_registers(chip)).unwrap().run_vertices(&mut machine, &[Vertex::default()]);
    outcome.unwrap().invocations[0].exports[&Target::Position][0]
}

#[test]
fn a_run_gives_its_sum_wherever_it_is_cut() {
    let (mut formed_runs, mut cuts) = (0, 0);
    for seed in seeds(200) {
        let mut random = Random::new(&[seed]);
        let chip = random.pick(&CHIPS);
        let (groups, sum) = random_run(&mut random, chip.generation());
        match try_form(Run::new(chip), &groups) {
            Ok(formed) => {
                assert_eq!(simulate(&formed.code, 2 * formed.instructions, chip), Ok(sum), "seed {seed}");
                (formed_runs, cuts) = (formed_runs + 1, cuts + formed.clauses.len() as u64 - 1);
            }
            Err(error) => assert!(error.to_string().ends_with("no legal cut before it"), "seed {seed}: {error}"),
        }
    }
    assert!(10 * formed_runs > 9 * seeds(200).end && cuts > formed_runs, "{formed_runs} runs, {cuts} cuts");
}

/// A program with some of everything, and a few of its bits or words changed.
fn damaged_program(random: &mut Random, chip: Chip) -> Vec<u32> {
    let indexed = [bare(AluOp::MovaInt, &[r(0, X)]), mov(1, X, relative(2, X)), mov(125, X, r(sel::KCACHE0, X))];
    let fetches = [FetchOp::Fetch, FetchOp::Sample].map(|op| fetch(op, 1, 0, 0));
    let body = sum_of_odd_numbers(chip).alu(indexed).fetches(CfOp::Tex, &fetches);
    let mut code = body.memory(CfOp::MemScratch, memory_type::INDEXED, 0, 0, 0).position(2);
    for _ in 0..=random.below(4) {
        let word = random.below(code.len() as u32) as usize;
        code[word] ^= if random.chance(80) { 1 << random.below(u32::BITS) } else { random.bits() as u32 };
    }
    code.truncate(if random.chance(5) { random.below(code.len() as u32) as usize } else { code.len() });
    code
}

#[test]
fn damaged_code_is_refused_without_a_panic_and_forming_legal_code_keeps_it_legal() {
    for seed in seeds(4000) {
        let mut random = Random::new(&[seed]);
        let chip = random.pick(&CHIPS);
        let (code, mut registers) = (damaged_program(&mut random, chip), vertex_registers(chip));
        registers.scratch_dwords = 16;
        let errors = |code: &[u32]| {
            let mut errors = Vec::new();
            check(code, chip, Some(&registers), |complaint| {
                errors.extend((!complaint.rule.is_caution()).then_some(complaint))
            });
            errors
        };
        let is_legal = errors(&code).is_empty();
        assert!(count(&code, chip).is_ok() || !is_legal, "seed {seed}");
        assert!(!disassemble(&code, chip).to_string().is_empty());
        if let Ok(formed) = reformed(&code, chip) {
            assert!(!is_legal || errors(&formed).is_empty(), "seed {seed}: {:?}", errors(&formed));
        }
        let mut machine = Machine::default();
        machine.step_limit = 1000;
        machine.bind_uniforms(Some(0), 0, vec![1; 8]);
        let vertices = [0, 3].map(|index| Vertex { index, ..Vertex::default() });
        _ = Simulator::new(&code, &registers).and_then(|simulator| simulator.run_vertices(&mut machine, &vertices));
    }
}
