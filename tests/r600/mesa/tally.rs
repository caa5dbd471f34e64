//! Judges one of Mesa's programs, and keeps count.

use std::collections::BTreeMap;

use kiln_emulate::{Case, Outcome, Word};
use shaderkiln::r600::check::check;
use shaderkiln::r600::decode::{Counts, count};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, Registers, Rule};

use super::cut;
use super::driver::Driver;
use super::interface::Interface;
use super::programs::Compiled;
use crate::markers::reformed;

/// What a program must give.
pub struct Expected {
    pub case: Case,
    /// For a case with no expectations, the interpreter's outcomes with IEEE arithmetic and with the chip's.
    pub outcomes: Vec<Vec<Outcome>>,
    pub interface: Interface,
}

#[derive(Default)]
pub struct Tally {
    pub warnings: BTreeMap<Rule, usize>,
    /// ALU clauses: Mesa's, after cutting, and after forming anew.
    pub clauses: [u32; 3],
    /// Programs that gained a clause, because Mesa goes on after a kill or a barrier.
    pub grown: usize,
    /// Programs that still go on after a kill, because no cut there is legal.
    pub uncut: usize,
}

pub fn broken_rules(code: &[u32], registers: &Registers) -> Vec<Rule> {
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
    /// Says why the program is not legal and right.
    pub fn judge(&mut self, chip: Chip, compiled: &Compiled, expected: &Expected) -> Result<(), String> {
        let registers = compiled.registers(chip, expected.interface.group_size);
        let (warnings, errors): (Vec<_>, Vec<_>) =
            broken_rules(&compiled.code, &registers).into_iter().partition(|rule| rule.is_caution());
        warnings.into_iter().for_each(|rule| *self.warnings.entry(rule).or_default() += 1);
        if !errors.is_empty() {
            return Err(format!("{errors:?}"));
        }
        assert_counts_agree(compiled, count(&compiled.code, chip).unwrap());
        let driver = Driver { layout: &compiled.layout, registers: &registers, interface: &expected.interface };
        let outcomes = driver.run(&compiled.code, &expected.case);
        self.form_anew(&driver, compiled, &expected.case, outcomes.as_ref().ok());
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
    fn form_anew(&mut self, driver: &Driver<'_>, compiled: &Compiled, case: &Case, outcomes: Option<&Vec<Outcome>>) {
        let (chip, file) = (driver.registers.chip, compiled.file.display());
        let cut = cut::cut_everywhere(&compiled.code, chip);
        let clauses = |code: &[u32]| count(code, chip).unwrap().alu_clauses;
        let [direct, joined] = [&compiled.code, &cut]
            .map(|code| reformed(code, chip).unwrap_or_else(|error| panic!("{chip} {file}: {error}")));
        let (theirs, broken) = (cut::boundaries(&compiled.code, chip), broken_rules(&compiled.code, driver.registers));
        self.uncut += usize::from(!cut::boundaries(&joined, chip).owed.is_empty());
        self.grown += usize::from(clauses(&joined) > compiled.alu_clauses);
        for formed in [&direct, &joined] {
            let ours = cut::boundaries(formed, chip);
            let chosen = ours.starts.difference(&theirs.owed).count();
            assert!(chosen <= theirs.starts.len(), "{chip} {file} has more clauses than its kills and barriers force");
            assert!(ours.owed.is_subset(&theirs.owed), "{chip} {file} lost a cut at a kill or a barrier");
            let is_excused = |rule: &Rule| broken.contains(rule) && *rule != Rule::BarrierClause;
            assert!(broken_rules(formed, driver.registers).iter().all(is_excused), "{chip} {file} breaks a rule");
            assert!(driver.run(formed, case).as_ref().ok() == outcomes, "{chip} {file} gives other results");
            assert!(reformed(formed, chip).as_ref() == Ok(formed), "{chip} {file} changes when formed again");
        }
        for (total, more) in self.clauses.iter_mut().zip([compiled.alu_clauses, clauses(&cut), clauses(&joined)]) {
            *total += more;
        }
    }
}

/// OpenGL leaves open a float that is not finite.
fn is_known(word: &Word) -> bool {
    word.defined != 0 && (!word.is_float || f32::from_bits(word.bits).is_finite())
}

/// Whether a comparison with this outcome could fail.
pub fn judges_something(outcome: &Outcome) -> bool {
    let mut words = outcome.outputs.iter().flat_map(|output| &output.words);
    !outcome.unspecified && (outcome.outputs.is_empty() || words.any(is_known))
}

/// Whether it could fail at every output, and in more than a colour's alpha.
pub fn judges_every_output(outcome: &Outcome) -> bool {
    !outcome.unspecified && outcome.outputs.iter().all(|output| output.words.iter().take(3).any(is_known))
}

/// How far a float may be from the interpreter's, since Mesa reorders arithmetic.
pub const TOLERANCE: f32 = 1e-3;

/// The location that the semantic id of an unused entry stands for.
const DUMMY_PARAMETER: u32 = 245;

/// Mesa compiles for a draw with one colour target, so the others are not looked at.
fn compare(wanted: &[Outcome], got: &[Outcome], registers: &Registers) -> Result<(), String> {
    let mut wanted = wanted.to_vec();
    if let StageRegisters::Pixel(_) = registers.stage {
        wanted
            .iter_mut()
            .for_each(|outcome| outcome.outputs.retain(|output| output.location == 0 || output.built_in.is_some()));
    }
    // The chip needs one export, so Mesa adds it to a shader that has none.
    let compulsory = if matches!(registers.stage, StageRegisters::Pixel(_)) { 0 } else { DUMMY_PARAMETER };
    wanted.iter_mut().for_each(|outcome| outcome.possible_outputs.push(compulsory..compulsory + 1));
    if !wanted.iter().any(judges_something) {
        return Err("the interpreter defines nothing".into());
    }
    Outcome::all_admit(&wanted, got, TOLERANCE)
}
