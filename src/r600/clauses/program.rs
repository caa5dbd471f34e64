//! Forms all the ALU clauses of a whole program anew, whoever compiled it.

use core::ops::Range;

use super::{Constant, Formed, Nesting, Run, form, measure};
use crate::arena::{Arena, List, Scratch, Table};
use crate::bounded::Bounded;
use crate::error::{Buffer, Error, Place, Result};
use crate::r600::decode::{Alu, AluClause, Cf, CfKind, Fetch, Program, Source};
use crate::r600::isa::{AluFlags, CfAluOp, CfOp, cf_alu1, cf0, cf1, cond, lock_mode};
use crate::r600::{Chip, Errata, Generation, Rule};

/// Writes `code` to `out` with its ALU clauses formed anew, and returns the new length in words.
///
/// Neighbouring clauses are joined wherever that makes fewer, and each gets the fewest locks. If no control-flow
/// instruction moves, everything else stays where it was too. R124 to R127 are taken for clause temporaries.
pub fn reform(code: &[u32], chip: Chip, scratch: &mut [u8], out: &mut [u32]) -> Result<usize> {
    Arena::new(scratch, Buffer::Scratch).scratch().call(|scratch| {
        let mut former = Former::new(code, chip, scratch)?;
        let layout = former.plan()?;
        let too_small = Error::no_room(Buffer::Output, layout.words.saturating_mul(size_of::<u32>()));
        former.write(&layout, out.get_mut(..layout.words).ok_or(too_small)?)?;
        Ok(layout.words)
    })
}

/// A stretch of control-flow instructions: the clauses of one run, or any one other instruction.
#[derive(Clone, Copy, Default)]
struct Piece {
    start: u32,
    end: u32,
    /// For a run, its kind.
    kind: Option<CfAluOp>,
    nesting: Nesting,
}

struct Layout {
    /// Whether every instruction and clause keeps its place.
    in_place: bool,
    cf_words: usize,
    words: usize,
}

struct Former<'a> {
    code: &'a [u32],
    chip: Chip,
    program: Program<'a>,
    is_target: Table<'a, bool>,
    /// For the start of each piece, where it goes.
    moved_to: Table<'a, u32>,
    pieces: List<'a, Piece>,
    groups: List<'a, u32>,
    constants: List<'a, Constant>,
}

/// A PUSH that only stands in for ALU_PUSH_BEFORE on the next clause.
fn is_separate_push(cf: &Cf) -> bool {
    matches!(cf.kind, CfKind::Flow { op: CfOp::Push, target, .. } if target == cf.next)
        && cf1::COND.get(cf.words[1]) == cond::ACTIVE
        && !cf.ends
}

fn nest(nesting: Nesting, cf: &Cf) -> Nesting {
    let (loops, ifs) = match cf.kind {
        CfKind::Alu(AluClause { op: CfAluOp::PushBefore, .. }) | CfKind::Flow { op: CfOp::Push, .. } => (0, 1),
        CfKind::Alu(AluClause { op: CfAluOp::PopAfter, .. }) => (0, -1),
        CfKind::Alu(AluClause { op: CfAluOp::Pop2After, .. }) => (0, -2),
        CfKind::Flow { op: CfOp::Pop, pop_count, .. } => (0, -(pop_count as i16)),
        CfKind::Flow { op: CfOp::LoopEnd, .. } => (-1, 0),
        CfKind::Flow { op, .. } if op.is_loop_start() => (1, 0),
        _ => (0, 0),
    };
    Nesting { loops: nesting.loops.saturating_add_signed(loops), ifs: nesting.ifs.saturating_add_signed(ifs) }
}

impl<'a> Former<'a> {
    fn new(code: &'a [u32], chip: Chip, scratch: Scratch<'a>) -> Result<Self> {
        let program = Program::new(code, chip.generation());
        let length = program.instructions().try_fold(0, |_, cf| cf.map(|cf| cf.next as usize))?;
        let mut is_target = scratch.table(length, false)?;
        for cf in program.instructions().flatten() {
            match cf.kind {
                // What follows the end of the program is not read, so it cannot be moved.
                CfKind::Flow { op: CfOp::Call, .. } => {
                    return Err(Error::unsupported("CALL").at(Place::Word(cf.word() as u32)));
                }
                CfKind::Flow { op, target, .. } if op.has_target() && !is_separate_push(&cf) => {
                    *is_target.get_mut(target as usize).ok_or(Rule::TargetOutside.at(cf.word()))? = true;
                }
                _ => {}
            }
        }
        if let Some(cf) = program.instructions().flatten().find(|cf| cf.is_extended() && is_target[cf.address + 1]) {
            return Err(Rule::TargetOutside.at(cf.word()).into());
        }
        let (moved_to, pieces) = (scratch.table(length + 1, 0)?, scratch.list(length)?);
        Ok(Self {
            code,
            chip,
            program,
            is_target,
            moved_to,
            pieces,
            groups: scratch.list(0)?,
            constants: scratch.list(0)?,
        })
    }

    /// The instructions at these addresses, which `new` has read once already.
    fn instructions(&self, addresses: Range<u32>) -> impl Iterator<Item = Cf> + use<'a> {
        let program = self.program;
        let all = core::iter::successors(program.at(addresses.start).ok(), move |cf| program.at(cf.next).ok());
        all.take_while(move |cf| cf.address < addresses.end)
    }

    /// The longest run from `first` on of at most `most_clauses` clauses, with their number.
    fn run_from(&self, first: &Cf, nesting: Nesting, most_clauses: usize) -> (Piece, usize) {
        let mut piece = Piece { start: first.address, end: first.next, kind: None, nesting };
        let (mut kind, mut clauses, mut whole_quad) = (CfAluOp::Plain, 0, None);
        for cf in self.instructions(first.address..self.is_target.len() as u32) {
            let op = match cf.kind {
                _ if clauses == most_clauses || cf.address != first.address && self.is_target[cf.address] => break,
                CfKind::Alu(clause) => clause.op,
                _ if is_separate_push(&cf) => CfAluOp::PushBefore,
                _ => break,
            };
            let own_mode = cf_alu1::WHOLE_QUAD_MODE.is_set(cf.words[1]);
            if op != CfAluOp::Plain && kind != CfAluOp::Plain || *whole_quad.get_or_insert(own_mode) != own_mode {
                break;
            }
            kind = if op == CfAluOp::Plain { kind } else { op };
            if let CfKind::Alu(clause) = cf.kind {
                (piece.end, piece.kind, clauses) = (cf.next, Some(kind), clauses + 1);
                if self.ends_run(&clause) {
                    break;
                }
            }
        }
        (piece, clauses)
    }

    fn ends_run(&self, clause: &AluClause) -> bool {
        let groups = self.program.groups(clause).flatten();
        let last = groups.clone().last();
        let delays_write = self.chip.has(Errata::STALE_AFTER_RELATIVE_WRITE)
            && last.is_some_and(|group| group.instructions().any(Alu::writes_relative));
        // A run in which one kill cannot end its clause goes on after all of them, so this cut could be lost.
        delays_write
            || last.is_some_and(|group| group.has(AluFlags::KILL))
            || !matches!(clause.op, CfAluOp::Plain | CfAluOp::PushBefore)
            || groups.into_iter().any(|group| group.instructions().any(Alu::updates_mask))
    }

    /// Gathers the groups and constants of a run.
    fn load(&mut self, piece: &Piece) -> Result<Run> {
        let mut run = Run { kind: piece.kind.unwrap_or(CfAluOp::Plain), nesting: piece.nesting, ..Run::new(self.chip) };
        let mut goes_on_after_kill = false;
        self.groups.clear();
        self.constants.clear();
        for cf in self.instructions(piece.start..piece.end) {
            let CfKind::Alu(clause) = cf.kind else { continue };
            let is_exotic = cf_alu1::ALT_CONST.on(self.chip.generation()).is_set(cf.words[1])
                || clause.locks.iter().any(|lock| lock.mode == lock_mode::LOOP_INDEXED);
            if is_exotic {
                return Err(Error::unsupported("ALT_CONST or a loop-indexed lock").at(Place::Word(cf.word() as u32)));
            }
            run.whole_quad = cf_alu1::WHOLE_QUAD_MODE.is_set(cf.words[1]);
            self.groups.extend_from_slice(self.code.get(clause.words()).unwrap_or_default())?;
            self.load_constants(&clause)?;
            let mut groups = self.program.groups(&clause).flatten();
            goes_on_after_kill |= groups.any(|group| group.has(AluFlags::KILL) && group.end < clause.words().end);
        }
        // Where the program goes on after a kill and no cut can follow it, it stays that way.
        run.kill_ends_clause = !goes_on_after_kill || measure(&run, &self.groups, &self.constants).is_ok();
        Ok(run)
    }

    fn load_constants(&mut self, clause: &AluClause) -> Result<()> {
        for group in self.program.groups(clause) {
            let group = group?;
            // The mask changes only after the clause, so a cut would change what the later groups do.
            if group.end < clause.words().end && group.instructions().any(Alu::updates_mask) {
                return Err(Rule::MaskUpdateNotLast.at(group.word).into());
            }
            for operand in group.operands() {
                let Source::Kcache { set, offset } = operand.source else { continue };
                let lock = clause.locks[Bounded(set)];
                let index = lock.constants().nth(offset.into()).ok_or(Rule::UnlockedConstant.at(group.word))?;
                self.constants.push(Constant {
                    index: index as u16,
                    bank: lock.bank as u8,
                    bank_index: lock.bank_index as u8,
                })?;
            }
        }
        Ok(())
    }

    fn measure(&mut self, piece: &Piece) -> Result<Formed> {
        let run = self.load(piece)?;
        measure(&run, &self.groups, &self.constants)
    }

    /// Adds the pieces of the run or instruction at `first`. A run that gains nothing by joining keeps its cuts.
    fn add_pieces(&mut self, first: &Cf, nesting: Nesting) -> Result<Piece> {
        let (whole, clauses) = self.run_from(first, nesting, usize::MAX);
        let (before, mut clauses_apart) = (self.pieces.len(), 0);
        let (mut nesting, mut next) = (nesting, first.address);
        for cf in self.instructions(whole.start..whole.end) {
            if cf.address == next {
                let piece = self.run_from(&cf, nesting, 1).0;
                self.pieces.push(piece)?;
                clauses_apart += if clauses > 1 && piece.kind.is_some() { self.measure(&piece)?.clauses } else { 0 };
                next = piece.end;
            }
            nesting = nest(nesting, &cf);
        }
        if clauses <= 1 || self.measure(&whole)?.clauses < clauses_apart {
            self.pieces.truncate(before);
            self.pieces.push(whole)?;
        }
        Ok(whole)
    }

    fn plan(&mut self) -> Result<Layout> {
        let (mut nesting, mut next) = (Nesting::default(), 0);
        for cf in self.program.instructions().flatten() {
            if cf.address == next {
                next = self.add_pieces(&cf, nesting)?.end;
            }
            nesting = nest(nesting, &cf);
        }
        let (mut address, mut in_place) = (0, true);
        for index in 0..self.pieces.len() {
            let piece = self.pieces[index];
            self.moved_to[piece.start] = address;
            address += if piece.kind.is_some() { self.measure(&piece)?.marker_words as u32 / 2 } else { 1 };
            self.moved_to[piece.end] = address;
            let clauses = self.instructions(piece.start..piece.end).filter(|cf| matches!(cf.kind, CfKind::Alu(_)));
            in_place &= address == piece.end && clauses.count() <= 1;
        }
        let cf_words = 2 * address as usize;
        let packed = self.program.instructions().flatten().fold(cf_words, |end, cf| match cf.kind {
            CfKind::Alu(clause) => end.saturating_add(clause.words().len()),
            CfKind::Fetch(clause) => align_fetches(end).saturating_add(clause.words().len()),
            _ => end,
        });
        in_place &= self.bodies_are_apart(cf_words);
        Ok(Layout { in_place, cf_words, words: if in_place { self.code.len() } else { packed } })
    }

    /// Whether each ALU clause has words of its own, which may then be patched where they are.
    fn bodies_are_apart(&self, cf_words: usize) -> bool {
        let mut end = cf_words;
        self.program.instructions().flatten().all(|cf| match cf.kind {
            CfKind::Alu(clause) => core::mem::replace(&mut end, clause.words().end) <= clause.words().start,
            _ => true,
        })
    }

    fn write(&mut self, layout: &Layout, out: &mut [u32]) -> Result<()> {
        out.fill(0);
        if layout.in_place {
            copy(self.code, out, 0);
        }
        let (generation, mut end) = (self.chip.generation(), layout.cf_words);
        for index in 0..self.pieces.len() {
            let piece = self.pieces[index];
            let marker = self.moved_to[piece.start];
            let Some(cf) = self.instructions(piece.start..piece.end).last() else { continue };
            let target = match cf.kind {
                CfKind::Alu(clause) => {
                    let start = if layout.in_place { clause.words().start } else { end };
                    let run = Run { address: (start / 2) as u32, marker_address: marker, ..self.load(&piece)? };
                    form(
                        &run,
                        &mut self.groups,
                        &self.constants,
                        out.get_mut(2 * marker as usize..).unwrap_or_default(),
                    )?;
                    end = copy(&self.groups, out, start);
                    continue;
                }
                CfKind::Fetch(clause) if !layout.in_place => {
                    let start = align_fetches(end);
                    end = copy(self.code.get(clause.words()).unwrap_or_default(), out, start);
                    Some((start / 2) as u32)
                }
                CfKind::Flow { op, target, .. } if op.has_target() => Some(self.moved_to[target]),
                _ => None,
            };
            copy(&retarget(cf.words, target, generation), out, 2 * marker as usize);
        }
        Ok(())
    }
}

fn align_fetches(word: usize) -> usize {
    word.checked_next_multiple_of(Fetch::WORDS).unwrap_or(usize::MAX)
}

fn retarget([word0, word1]: [u32; 2], target: Option<u32>, generation: Generation) -> [u32; 2] {
    [target.map_or(word0, |target| cf0::ADDR.on(generation).replace(word0, target)), word1]
}

/// Copies `words` to offset `start` of `out`, and returns the offset after them.
fn copy(words: &[u32], out: &mut [u32], start: usize) -> usize {
    out.iter_mut().skip(start).zip(words).for_each(|(place, &word)| *place = word);
    start + words.len()
}
