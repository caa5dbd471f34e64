//! Machine code, alone and in the three files that hold it.

use kiln_emulate::{Case, Invocation, simulate};
use shaderkiln::Options;
use shaderkiln::cache::Cache;
use shaderkiln::r600::check::{check, first_complaint};
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{Chip, Program, Registers, Target, clauses, fetch_shader, gx2};

use crate::{memory, words};

/// Lists, counts and checks code, and says whether it is legal.
fn inspect(code: &[u32], chip: Chip, registers: Option<&Registers>) -> bool {
    _ = (disassemble(code, chip).to_string(), count(code, chip));
    let mut is_legal = true;
    check(code, chip, registers, |complaint| is_legal &= complaint.rule.is_caution());
    is_legal
}

/// The first byte chooses the chip. Legal code stays legal when its clauses are formed anew.
pub fn machine_code(input: &[u8]) -> bool {
    let Some((&chip, code)) = input.split_first() else { return false };
    let (chip, code) = (Chip::ALL[usize::from(chip) % Chip::ALL.len()], words(code));
    let (is_legal, mut formed) = (inspect(&code, chip, None), vec![0; 4 * code.len()]);
    if let Ok(length) = clauses::reform(&code, chip, &mut memory(), &mut formed)
        && first_complaint(&code, chip, None).is_ok()
    {
        assert_eq!(first_complaint(&formed[..length], chip, None), Ok(()), "{chip}\n{}", disassemble(&code, chip));
    }
    is_legal
}

pub fn program(input: &[u8]) -> bool {
    let (mut first, mut second) = (memory(), vec![0; 2 * input.len() + 4096]);
    let Ok(program) = Program::load(input, &mut first) else { return false };
    let stored = program.store(&mut second).unwrap().to_vec();
    assert_eq!(Program::load(&stored, &mut memory()).unwrap().code, program.code);
    _ = fetch_shader(&[], &program.registers, &mut [0; shaderkiln::r600::FETCH_SHADER_WORDS]);
    // A loop that never ends takes the simulator seconds, which is its step limit and no fault.
    let chip = program.registers.chip;
    let ends = |code| count(code, chip).is_ok_and(|it| it.loops == 0);
    if program.copy_shader.is_some_and(|copy| !inspect(copy.code, chip, Some(&copy.registers)) || !ends(copy.code)) {
        return true;
    }
    if inspect(program.code, chip, Some(&program.registers)) && ends(program.code) {
        _ = simulate(&program, &Case::new(vec![Invocation::default()]));
    }
    true
}

/// A loaded cache, however small, gives the right program, and saves what it holds.
pub fn cache(input: &[u8]) -> bool {
    const SHADER: &[u8] = include_bytes!("../../examples/shaders/lit.vert.spv");
    let (mut store, mut memory) = (vec![0xA5; 1024 << (input.len() % 5)], vec![0xA5; 1 << 16]);
    let cache = Cache::new(&mut store, [0; 16]).unwrap();
    if cache.load(input).is_err() {
        return false;
    }
    let (options, target) = (Options::default(), Target::new(Chip::Cypress));
    let wanted = shaderkiln::compile(SHADER, &mut memory, &options, &target).unwrap().code.to_vec();
    assert_eq!(cache.compile(SHADER, &mut memory, &options, &target).unwrap().code, wanted);
    let entries = cache.statistics().entries;
    assert_eq!(cache.load(cache.save(&mut memory).unwrap()), Ok(entries));
    true
}

pub fn gsh(input: &[u8]) -> bool {
    let list = |shader: gx2::Shader| {
        shader.for_each_entry(|name, entry| _ = format!("{name:?} {entry:?}")).unwrap();
        for (registers, code) in [(shader.registers, shader.code)].into_iter().chain(shader.copy_shader) {
            inspect(&words(code), Chip::Latte, Some(&registers));
        }
    };
    gx2::read(input).and_then(|mut shaders| shaders.try_for_each(|shader| shader.map(list))).is_ok()
}
