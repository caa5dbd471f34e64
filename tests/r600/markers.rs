//! The clause markers on their own.

use shaderkiln::internal::decode::{AluClause, CfKind, Program, Source};
use shaderkiln::internal::isa::*;
use shaderkiln::r600::check::first_complaint;
use shaderkiln::r600::clauses::{Constant, Nesting, Run, form, reform};
use shaderkiln::r600::decode::count;
use shaderkiln::r600::{Chip, Rule};
use shaderkiln::{Buffer, Error, Place};

use crate::asm::*;

/// Room for the control-flow instructions of any run here.
const MARKER_WORDS: usize = 1024;

/// A run, made into a whole program.
pub struct Formed {
    chip: Chip,
    pub code: Vec<u32>,
    pub clauses: Vec<AluClause>,
    pub instructions: usize,
}

impl Formed {
    fn slots(&self) -> Vec<u32> {
        self.clauses.iter().map(|clause| clause.slots).collect()
    }

    fn kinds(&self) -> Vec<CfAluOp> {
        self.clauses.iter().map(|clause| clause.op).collect()
    }

    /// What each constant operand now reads.
    fn constants(&self) -> Vec<Constant> {
        let program = Program::new(&self.code, self.chip.generation());
        let mut constants = Vec::new();
        for clause in &self.clauses {
            for operand in program.groups(clause).flat_map(|group| group.unwrap().operands().collect::<Vec<_>>()) {
                let Source::Kcache { set, offset } = operand.source else { continue };
                let lock = clause.locks[usize::from(set)];
                let index = lock.constants().nth(offset.into()).unwrap() as u16;
                constants.push(Constant { index, bank: lock.bank as u8, bank_index: lock.bank_index as u8 });
            }
        }
        constants
    }
}

pub fn reformed(code: &[u32], chip: Chip) -> Result<Vec<u32>, Error> {
    let (mut scratch, mut out) = (vec![0; 4096 + 64 * code.len()], vec![0; 2 * code.len() + 16]);
    let length = reform(code, chip, &mut scratch, &mut out)?;
    Ok(out[..length].to_vec())
}

/// Forms the run, and requires that its operands read the right constants, that it is legal, and that forming it
/// again changes nothing. A refusal must leave the groups alone.
pub fn try_form(mut run: Run, groups: &[Vec<Op>]) -> Result<Formed, Error> {
    let chip = run.chip;
    let (original, constants) = encode(chip, groups);
    let (mut words, mut code) = (original.clone(), vec![0; MARKER_WORDS]);
    run.address = MARKER_WORDS as u32 / 2;
    let formed = form(&run, &mut words, &constants, &mut code).inspect_err(|_| assert_eq!(words, original))?;

    let instructions = formed.marker_words / 2;
    let pops = u32::from(run.kind == CfAluOp::PushBefore);
    let ending = Asm::new(chip).cf(CfOp::Pop, instructions as u32 + 1, pops).cf(CfOp::Nop, 0, 0).end();
    code[formed.marker_words..][..ending.len()].copy_from_slice(&ending);
    code.extend(words);
    let all = Program::new(&code, chip.generation()).instructions();
    let clauses =
        all.filter_map(|cf| if let CfKind::Alu(clause) = cf.unwrap().kind { Some(clause) } else { None }).collect();
    let result = Formed { chip, code, clauses, instructions };
    assert_eq!((result.clauses.len(), result.constants()), (formed.clauses, constants));
    assert_eq!(first_complaint(&result.code, chip, None), Ok(()));
    if run.nesting == Nesting::default() {
        assert_eq!(reformed(&result.code, chip).as_ref(), Ok(&result.code));
    }
    Ok(result)
}

fn formed(chip: Chip, groups: &[Vec<Op>]) -> Formed {
    try_form(Run::new(chip), groups).unwrap()
}

fn on_cypress(ops: impl IntoIterator<Item = Op>) -> Formed {
    formed(Chip::Cypress, &singly(ops))
}

fn filler(slots: usize) -> Vec<Op> {
    vec![mov(0, X, r(1, X)); slots]
}

fn reads(constants: impl IntoIterator<Item = (u8, u16)>) -> Vec<Vec<Op>> {
    singly(constants.into_iter().map(|(bank, index)| mov(0, X, constant(bank, index))))
}

fn pushing(chip: Chip, nesting: Nesting, groups: &[Vec<Op>]) -> Formed {
    let mut run = Run::new(chip);
    (run.kind, run.nesting) = (CfAluOp::PushBefore, nesting);
    try_form(run, groups).unwrap()
}

#[test]
fn a_clause_holds_128_slots_with_its_literal_pairs() {
    assert_eq!(on_cypress(filler(128)).slots(), [128]);
    assert_eq!(on_cypress(vec![mov(0, X, literal(5)); 64]).slots(), [128]);
}

#[test]
fn a_129th_slot_starts_a_second_clause() {
    assert_eq!(on_cypress(filler(129)).slots(), [128, 1]);
    assert_eq!(on_cypress([filler(127), vec![mov(0, X, literal(5))]].concat()).slots(), [127, 2]);
}

#[test]
fn operands_that_share_a_literal_cost_one_pair() {
    assert_eq!(on_cypress([op(AluOp::Add, 0, X, &[literal(5), literal(5)])]).slots(), [2]);
    assert_eq!(on_cypress(vec![op(AluOp::Add, 0, X, &[literal(5), literal(5)]); 64]).slots(), [128]);
}

#[test]
fn the_literals_of_a_four_slot_operation_count() {
    let dot = (0..4).map(|chan| op(AluOp::Dot4, 0, chan, &[r(1, chan), literal(chan + 2)]));
    let cube = (0..4).map(|chan| op(AluOp::Cube, 0, chan, &[r(1, chan), literal(chan + 2)]));
    let interpolation = (0..4).map(|chan| {
        op(AluOp::InterpXy, 0, chan, &[literal(chan + 2), r(sel::PARAMETER, X)]).swizzled(bank_swizzle::VECTOR_210)
    });
    for group in [dot.collect(), cube.collect(), interpolation.collect::<Vec<_>>()] {
        assert_eq!(formed(Chip::Cypress, &vec![group; 22]).slots(), [126, 6]);
    }
}

#[test]
fn a_lock_may_start_on_an_odd_line() {
    let groups = reads((30..34).flat_map(|index| [(0, index), (1, 0)]));
    let clauses = formed(Chip::Rv770, &groups).clauses;
    assert_eq!(clauses.len(), 1);
    assert_eq!(clauses[0].locks[0].constants(), 16..48);
}

#[test]
fn one_line_takes_a_one_line_lock() {
    let clause = formed(Chip::Cypress, &reads((0..16).map(|index| (3, index)))).clauses[0];
    assert_eq!(clause.locks.map(|lock| lock.mode), [lock_mode::ONE_LINE, 0, 0, 0]);
}

#[test]
fn a_lock_does_not_run_into_the_next_bank() {
    let clause = formed(Chip::Rv770, &reads([(0, 4095), (1, 0)])).clauses[0];
    assert_eq!(clause.locks.map(|lock| lock.mode), [lock_mode::ONE_LINE, lock_mode::ONE_LINE, 0, 0]);
}

#[test]
fn four_banks_take_one_extended_clause_or_a_cut_at_every_third() {
    let groups = reads((0..8).map(|read| (read % 4, 0)));
    for chip in [Chip::Cypress, Chip::Cayman] {
        let formed = formed(chip, &groups);
        assert_eq!((formed.slots(), formed.instructions), (vec![8], 2));
    }
    for chip in [Chip::R600, Chip::Rv770] {
        assert_eq!(formed(chip, &groups).slots(), [2, 2, 2, 2]);
    }
}

#[test]
fn a_group_that_needs_too_many_locks_is_refused() {
    let three_banks = (0..3).map(|bank| mov(0, bank, constant(bank as u8, 0))).collect();
    let error = try_form(Run::new(Chip::R600), &[reads([(5, 40)]), vec![three_banks]].concat()).err().unwrap();
    assert_eq!(error.to_string(), "group 1: the group needs more constant locks than a clause has");
}

#[test]
fn a_push_shares_its_clause_with_the_work_before_it() {
    let groups = |slots| singly([filler(slots), vec![test(r(0, X))]].concat());
    assert_eq!(pushing(Chip::Cypress, Nesting::default(), &groups(3)).kinds(), [CfAluOp::PushBefore]);
    assert_eq!(pushing(Chip::Cypress, Nesting::default(), &groups(130)).kinds(), [CfAluOp::Plain, CfAluOp::PushBefore]);
}

#[test]
fn a_push_stands_apart_where_an_erratum_asks() {
    let stands_apart =
        |chip, loops, ifs| pushing(chip, Nesting { loops, ifs }, &singly([test(r(0, X))])).instructions == 2;
    let depths = |chip| (0..10).filter(|&ifs| stands_apart(chip, 0, ifs)).map(|ifs| ifs + 1).collect::<Vec<_>>();
    assert_eq!(depths(Chip::Barts), [3, 4, 7, 8]);
    assert_eq!(depths(Chip::Cedar), [7, 8]);
    assert!(depths(Chip::Cypress).is_empty());
    assert_eq!([1, 2].map(|loops| stands_apart(Chip::Cayman, loops, 0)), [false, true]);

    let extended = [reads((0..3).map(|bank| (bank, 0))), singly([test(r(0, X))])].concat();
    let formed = pushing(Chip::Cypress, Nesting::default(), &extended);
    assert_eq!((formed.kinds(), formed.instructions), (vec![CfAluOp::Plain], 3));
}

#[test]
fn a_kill_or_a_barrier_ends_its_clause_and_is_counted() {
    assert_eq!(on_cypress([filler(2), vec![kill(constant(2, 70))], filler(1)].concat()).slots(), [3, 1]);
    assert_eq!(on_cypress([filler(2), vec![bare(AluOp::GroupBarrier, &[])], filler(1)].concat()).slots(), [3, 1]);
    assert_eq!(on_cypress([filler(128), vec![kill(r(0, X))]].concat()).slots(), [128, 1]);
}

#[test]
fn a_barrier_starts_a_new_clause_after_what_it_may_not_follow() {
    let flat = op(AluOp::InterpLoadP0, 0, X, &[r(sel::PARAMETER, X)]);
    let predicate = test(r(0, X)).flip(alu1::UPDATE_EXEC.mask());
    let indexed = vec![bare(AluOp::MovaInt, &[r(1, X)]), mov(0, X, relative(2, X))];
    for before in [vec![kill(r(0, X))], vec![flat], vec![predicate], indexed] {
        let slots = before.len() as u32;
        assert_eq!(on_cypress([before, vec![bare(AluOp::GroupBarrier, &[])]].concat()).slots(), [slots, 1]);
    }
}

#[test]
fn what_a_clause_would_lose_keeps_its_readers_with_it() {
    let pairs = [
        (lds(LdsOp::ReadRet, &[r(1, X)]), mov(0, X, r(sel::LDS_QUEUE_A_POP, X))),
        (bare(AluOp::MovaInt, &[r(1, X)]), mov(0, X, relative(2, X))),
        (mov(125, Y, r(1, X)), mov(0, X, r(125, Y))),
        (test(r(0, X)).flip(alu1::UPDATE_EXEC.mask()), mov(0, X, r(1, X)).flip0(alu0::PRED_SEL.put(pred_sel::ONE))),
    ];
    for (setter, reader) in pairs {
        assert_eq!(on_cypress([filler(100), vec![setter], filler(60), vec![reader]].concat()).slots(), [100, 62]);
    }
}

#[test]
fn an_indexed_bank_is_locked_in_a_later_clause_than_its_index() {
    let read = mov(0, X, unplaced(Constant { bank_index: cf_index::IDX1 as u8, ..Constant::new(2, 20) }));
    let load = bare(AluOp::MovaInt, &[r(1, X)]);
    assert_eq!(on_cypress([load.clone(), bare(AluOp::SetCfIdx1, &[]), read.clone()]).slots(), [2, 1]);
    let direct_load = load.flip(alu1::DST_GPR.put(mova_target::IDX1));
    assert_eq!(formed(Chip::Cayman, &singly([direct_load, read])).slots(), [1, 1]);
}

#[test]
fn a_forwarded_operand_becomes_its_register_where_the_ports_allow() {
    let forwarded = r(sel::PV, X);
    let reader = vec![mov(0, X, forwarded), mov(0, Y, r(3, X))];
    let chain = [singly([mov(5, X, r(1, X))]), singly(vec![mov(5, X, forwarded); 127])].concat();
    let cut = formed(Chip::Cypress, &[chain.clone(), vec![reader]].concat());
    assert_eq!(cut.slots(), [128, 2]);
    let group = Program::new(&cut.code, cut.chip.generation()).groups(&cut.clauses[1]).next().unwrap().unwrap();
    assert_eq!(group.operands().next().unwrap().source, Source::Gpr(5));

    let ports_full = vec![mov(0, X, forwarded), op(AluOp::Cnde, 0, Y, &[r(1, X), r(2, X), r(3, X)])];
    assert_eq!(formed(Chip::Cypress, &[chain, vec![ports_full]].concat()).slots(), [127, 3]);
}

#[test]
fn a_run_with_no_legal_cut_is_refused_at_the_group_that_overflows() {
    let unwritten = |source| bare(AluOp::Add, &[source, constant(1, 50)]);
    let chain = singly([vec![unwritten(r(1, X))], vec![unwritten(r(sel::PV, X)); 128]].concat());
    assert_eq!(try_form(Run::new(Chip::Cypress), &chain).err().unwrap().place(), Place::Group(128));
}

#[test]
fn bad_arguments_are_refused() {
    let run = Run::new(Chip::Rv730);
    let (words, constants) = encode(run.chip, &reads([(0, 1), (0, 2)]));
    let attempt =
        |words: &[u32], constants: &[Constant], room| form(&run, &mut words.to_vec(), constants, &mut vec![0; room]);
    let message = |words: &[u32], constants: &[Constant]| attempt(words, constants, 8).unwrap_err().to_string();
    assert_eq!(message(&words, &constants[..1]), "group 1: there are fewer constants than constant operands");
    assert_eq!(message(&words[..2], &constants), "there are more constants than constant operands");
    assert_eq!(message(&words[..2], &[Constant::new(16, 0)]), "group 0: the chip has no such constant");
    assert_eq!(message(&words[..3], &constants), format!("group 1: {}", Rule::GroupOverrunsClause.text()));
    assert_eq!(message(&[], &[]), "the run has no groups");
    assert_eq!(attempt(&words, &constants, 1).unwrap_err().room(), Some((Buffer::Output, 8)));
}

#[test]
fn a_kill_that_no_cut_can_follow_does_not_cost_another_kill_its_cut() {
    let uncuttable = [mov(125, X, r(1, X)), kill(r(0, X)), mov(0, X, r(125, X))];
    let code = Asm::new(Chip::Cypress).alu([kill(r(0, Y))]).alu(uncuttable).colour(0);
    assert_eq!(count(&reformed(&code, Chip::Cypress).unwrap(), Chip::Cypress).unwrap().alu_clauses, 2);
}

#[test]
fn a_program_is_joined_only_between_its_jump_targets() {
    let one = || filler(1);
    let opened = Asm::new(Chip::Cypress).alu(one()).cf(CfOp::Push, 2, 0).alu([test(r(0, X))]).cf(CfOp::Jump, 7, 1);
    let cut = opened
        .fetches(CfOp::Tex, &[fetch(FetchOp::Sample, 1, 0, 0)])
        .alu(one())
        .clause(CfAluOp::PopAfter, &singly(one()));
    let opened = Asm::new(Chip::Cypress).clause(CfAluOp::PushBefore, &singly([one(), vec![test(r(0, X))]].concat()));
    let unlocked = [cf_alu0::MODE0.put(lock_mode::ONE_LINE), 0];
    let body = opened.flip(unlocked).cf(CfOp::Jump, 4, 1).fetches(CfOp::Tex, &[fetch(FetchOp::Sample, 1, 0, 0)]);
    let joined = body.clause(CfAluOp::PopAfter, &singly(filler(2))).flip(unlocked).alu(filler(2)).flip(unlocked);
    assert_eq!(reformed(&cut.alu(one()).alu(one()).colour(0), Chip::Cypress), Ok(joined.colour(0)));
}
