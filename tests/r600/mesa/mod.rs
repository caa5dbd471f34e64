//! Calibrates the decoder, checker, simulator and clause markers on Mesa's machine code.
//!
//! Each chip and back end takes a different share of the corpus; `KILN_ALL=1` gives each all of it.
//! `--nocapture` prints the figures and every exception.

mod cut;
mod driver;
mod interface;
mod programs;

use std::collections::BTreeMap;
use std::{env, fs};

use shaderkiln::emulate::{Arithmetic, Case, Interpreter, Outcome};
use shaderkiln::r600::check::check;
use shaderkiln::r600::decode::{Counts, count};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, Registers, Rule};

use crate::markers::reformed;
use driver::Driver;
use interface::Interface;
use programs::{Compiled, Shader, corpus};

const CHIPS: [Chip; 3] = [Chip::Rv730, Chip::Cypress, Chip::Cayman];
const BACKENDS: [&str; 2] = ["sfn", "sfn-sb"];
const LEAST_PERCENT: usize = 98;

/// What a program must give.
struct Expected {
    case: Case,
    /// Where the case has no expectations of its own, the interpreter's outcomes with IEEE arithmetic and with the chip's.
    outcomes: Vec<Vec<Outcome>>,
    interface: Interface,
}

#[derive(Default)]
struct Tally {
    programs: usize,
    not_compiled: usize,
    exceptions: Vec<String>,
    cautions: BTreeMap<Rule, usize>,
    /// ALU clauses: Mesa's, after cutting, and after forming anew.
    clauses: [u32; 3],
    /// Programs that gained a clause, because Mesa goes on after a kill or a barrier.
    grown: usize,
}

fn broken_rules(code: &[u32], registers: &Registers) -> Vec<Rule> {
    let mut rules = Vec::new();
    check(code, registers.chip, Some(registers), |complaint| rules.push(complaint.rule));
    rules.sort();
    rules.dedup();
    rules
}

fn assert_counts_agree(compiled: &Compiled, ours: Counts) {
    let Compiled { groups, slots, literal_dwords, fetches, cf, alu_clauses, fetch_clauses, loops, .. } = *compiled;
    assert_eq!(
        [
            ours.groups,
            ours.slots,
            ours.literal_dwords,
            ours.fetches,
            ours.cf,
            ours.alu_clauses,
            ours.fetch_clauses,
            ours.loops
        ],
        [groups, slots, literal_dwords, fetches, cf, alu_clauses, fetch_clauses, loops],
        "{}",
        compiled.file.display()
    );
}

impl Tally {
    fn add(&mut self, chip: Chip, shader: &Shader, compiled: &Compiled, expected: &Expected) {
        self.programs += 1;

        if let Err(exception) = self.judge(chip, compiled, expected) {
            self.exceptions.push(format!("{chip} {}: {exception}", shader.name));
        }
    }

    fn judge(&mut self, chip: Chip, compiled: &Compiled, expected: &Expected) -> Result<(), String> {
        let registers = compiled.registers(chip, expected.interface.group_size);
        let (cautions, errors): (Vec<_>, Vec<_>) =
            broken_rules(&compiled.code, &registers).into_iter().partition(|rule| rule.is_caution());
        cautions.into_iter().for_each(|rule| *self.cautions.entry(rule).or_default() += 1);
        if !errors.is_empty() {
            return Err(format!("{errors:?}"));
        }
        assert_counts_agree(compiled, count(&compiled.code, chip).unwrap());
        let driver = Driver { layout: &compiled.layout, registers: &registers, interface: &expected.interface };
        let outcomes = driver.run(&compiled.code, &expected.case);
        self.form_anew(&driver, compiled, &expected.case, &outcomes.as_ref().ok().cloned());
        let outcomes = outcomes.map_err(|fault| fault.to_string())?;
        expected.case.check(&outcomes)?;
        expected
            .outcomes
            .iter()
            .map(|wanted| compare(wanted, &outcomes, &registers))
            .reduce(Result::or)
            .unwrap_or(Ok(()))
    }

    /// The clause markers are allowed no exceptions.
    fn form_anew(&mut self, driver: &Driver<'_>, compiled: &Compiled, case: &Case, outcomes: &Option<Vec<Outcome>>) {
        let (chip, file) = (driver.registers.chip, compiled.file.display());
        let cut = cut::cut_everywhere(&compiled.code, chip);
        let clauses = |code: &[u32]| count(code, chip).unwrap().alu_clauses;
        let [direct, joined] = [&compiled.code, &cut]
            .map(|code| reformed(code, chip).unwrap_or_else(|error| panic!("{chip} {file}: {error}")));
        let most = compiled.alu_clauses + cut::owed_cuts(&compiled.code, chip);
        self.grown += usize::from(clauses(&joined) > compiled.alu_clauses);
        for formed in [&direct, &joined] {
            assert!(clauses(formed) <= most, "{chip} {file} has more clauses");
            assert!(
                broken_rules(formed, driver.registers).into_iter().all(Rule::is_caution),
                "{chip} {file} became illegal"
            );
            assert!(driver.run(formed, case).ok() == *outcomes, "{chip} {file} gives other results");
            assert!(reformed(formed, chip).as_ref() == Ok(formed), "{chip} {file} changes when formed again");
        }
        for (total, more) in self.clauses.iter_mut().zip([compiled.alu_clauses, clauses(&cut), clauses(&joined)]) {
            *total += more;
        }
    }
}

/// How far a float may be from the interpreter's, since Mesa reorders arithmetic.
const TOLERANCE: f32 = 1e-3;

/// Mesa compiles for a draw with one colour target, so the others are not looked at.
fn compare(wanted: &[Outcome], got: &[Outcome], registers: &Registers) -> Result<(), String> {
    if wanted.iter().all(|outcome| outcome.unspecified) {
        return Err("the interpreter settles nothing".into());
    }
    let mut wanted = wanted.to_vec();
    if let StageRegisters::Pixel(_) = registers.stage {
        wanted
            .iter_mut()
            .for_each(|outcome| outcome.outputs.retain(|output| output.location == 0 || output.built_in.is_some()));
    }
    Outcome::all_admit(&wanted, got, TOLERANCE)
}

fn calibrate(set: &str, expect: impl Fn(&Shader, &[u8], Chip) -> (Case, Vec<Vec<Outcome>>)) {
    let shares = if env::var_os("KILN_ALL").is_some() { 1 } else { CHIPS.len() * BACKENDS.len() };
    let mut enough = true;
    for (backend_number, backend) in BACKENDS.into_iter().enumerate() {
        let mut tally = Tally::default();
        for (chip_number, chip) in CHIPS.into_iter().enumerate() {
            let share = (backend_number * CHIPS.len() + chip_number) % shares;
            for (shader, compiled) in programs::compile(set, chip, backend, share, shares) {
                if compiled.code.is_empty() {
                    tally.not_compiled += 1;
                    continue;
                }
                let spirv = fs::read(corpus(set).join(&shader.files.spirv)).unwrap();
                let (case, outcomes) = expect(&shader, &spirv, chip);
                tally.add(chip, &shader, &compiled, &Expected { case, outcomes, interface: Interface::of(&spirv) });
            }
        }
        let Tally { programs, not_compiled, exceptions, cautions, clauses: [mesa, cut, formed], grown } = tally;
        let right = programs - exceptions.len();
        println!(
            "{set}, {backend}: {right} of {programs} programs are legal and right; Mesa failed on {not_compiled} more"
        );
        println!("  ALU clauses: {mesa} from Mesa, {cut} once cut, {formed} formed anew; {grown} programs grew");
        println!("  cautions: {cautions:?}");
        exceptions.iter().for_each(|exception| println!("  {backend} {exception}"));
        enough &= programs > 0 && 100 * right >= LEAST_PERCENT * programs;
    }
    assert!(enough);
}

#[test]
#[ignore = "needs the corpus and Mesa's r600 driver"]
fn mesa_s_code_gives_piglit_s_values() {
    calibrate("piglit", |shader, _, _| {
        let json = fs::read(corpus("piglit").join(shader.files.case.as_ref().unwrap())).unwrap();
        (Case::from_json(&json).unwrap(), Vec::new())
    });
}

#[test]
#[ignore = "needs the corpus and Mesa's r600 driver"]
fn mesa_s_code_gives_the_interpreter_s_values_for_the_applications() {
    calibrate("apps", |shader, spirv, chip| {
        let interpreted = shaderkiln::with_ir(spirv, &mut vec![0; 1 << 23], &Default::default(), |ir, _| {
            let case = Case::made_up(ir, 1, 4);
            let outcomes = [Arithmetic::Ieee, Arithmetic::Chip(chip.generation())].map(|arithmetic| {
                let mut interpreter = Interpreter::new(ir).with_arithmetic(arithmetic);
                interpreter.step_limit = 1 << 20;
                interpreter.run(&case).unwrap_or_default()
            });
            Ok((case, outcomes.into()))
        });
        interpreted.unwrap_or_else(|error| panic!("{}: {error}", shader.name))
    });
}
