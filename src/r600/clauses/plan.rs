//! Chooses where each clause ends: at the last legal cut before it overflows.

use super::constants::{Constant, Locks};
use super::forward::{self, Rewrite};
use super::marker::Summary;
use super::single::Site;
use super::{MOST_TEMPORARIES, Run};
use crate::error::{Error, Place, Result};
use crate::r600::Generation;
use crate::r600::decode::{Alu, Group, Groups, Source};
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluFlags, GPR_COUNT, pred_sel};

const CLAUSE_WORDS: usize = 2 * ALU_CLAUSE_SLOTS;

/// A boundary between groups: how many groups, words and constants of the run come before it.
#[derive(Clone, Copy, Default)]
struct Boundary {
    group: usize,
    word: usize,
    constant: usize,
}

pub(super) struct Planner {
    generation: Generation,
    first_temporary: u32,
    /// The operations that end a clause.
    closers: AluFlags,
    start: Boundary,
}

pub(super) struct Clause {
    pub(super) summary: Summary,
    start: Boundary,
    /// The next clause's first group, if it read PV or PS.
    rewrite: Option<Rewrite>,
}

/// The constant operands of a group.
fn constant_sites(group: &Group) -> impl Iterator<Item = Site<usize>> {
    group.instructions().flat_map(|alu| {
        let locked = (0..).zip(alu.operands()).filter(|(_, operand)| matches!(operand.source, Source::Kcache { .. }));
        locked.map(|(source, _)| Site { pair: alu.word / 2, source })
    })
}

impl Clause {
    pub(super) fn patch(&self, generation: Generation, words: &mut [u32], constants: &[Constant]) {
        let mut constants = constants.iter().skip(self.start.constant);
        let mut at = self.start.word;
        while at < self.start.word + self.summary.words {
            let Some(Ok(group)) = Groups::new(words, at, generation).next() else { break };
            for (site, &constant) in constant_sites(&group).zip(&mut constants) {
                site.select(words, &self.summary.cover, constant);
            }
            at = group.end;
        }
        if let Some(rewrite) = &self.rewrite {
            rewrite.apply(words);
        }
    }
}

/// What the groups of a clause hold between them.
#[derive(Clone, Copy)]
struct Contents {
    locks: Locks,
    loads_ar: bool,
    updates_mask: bool,
    forbids_barrier: bool,
    /// One bit for each index register that was loaded.
    indices: u8,
    closers: AluFlags,
    closed: bool,
}

impl Contents {
    fn new(generation: Generation, closers: AluFlags) -> Self {
        let locks = Locks::new(generation);
        Self { locks, loads_ar: false, updates_mask: false, forbids_barrier: false, indices: 0, closers, closed: false }
    }

    /// Adds a group, or says that the clause cannot take it.
    fn try_add(&mut self, group: &Group, constants: &[Constant]) -> bool {
        let fits = !self.closed
            && !(self.forbids_barrier && group.has(AluFlags::BARRIER))
            && constants.iter().all(|&constant| {
                self.indices >> (constant.bank_index & 3) & 1 == 0 && self.locks.try_add_constant(constant)
            });
        for alu in group.instructions() {
            self.loads_ar |= alu.loads_ar();
            self.updates_mask |= alu.updates_mask();
            self.forbids_barrier |= alu.op.has(AluFlags::INTERP | AluFlags::PRED | AluFlags::KILL) || alu.uses_ar();
            self.indices |= alu.loads_index().map_or(0, |index| 1 << (index & 3));
            self.closed |= alu.updates_mask() || alu.op.has(self.closers);
        }
        fits
    }
}

const AR: usize = 0;
const PREDICATE: usize = 1;
const TEMPORARIES: usize = 2;

/// Finds the boundaries across which something is live that the end of a clause would lose.
struct Liveness {
    first_temporary: u32,
    /// For AR, the predicate and each channel of a temporary, the group that set it, counted from the clause's start.
    set_by: [Option<usize>; TEMPORARIES + 4 * MOST_TEMPORARIES],
    queued: [usize; 2],
    /// Bit n forbids a cut after group n.
    forbidden: u128,
}

impl Liveness {
    fn temporary(&self, gpr: u8, chan: usize) -> Option<usize> {
        u32::from(gpr).checked_sub(self.first_temporary).map(|temporary| TEMPORARIES + 4 * temporary as usize + chan)
    }

    fn forbid(&mut self, groups: core::ops::Range<usize>) {
        let below = |group: usize| u128::MAX.checked_shl(group as u32).map_or(u128::MAX, |above| !above);
        self.forbidden |= below(groups.end) & !below(groups.start);
    }

    /// Notes that group `index` reads a value, and says whether it was set.
    fn read(&mut self, value: usize, index: usize) -> bool {
        self.set_by.get(value).copied().flatten().map(|setter| self.forbid(setter..index)).is_some()
    }

    fn reads(&mut self, alu: &Alu, index: usize) -> bool {
        let mut all_set = !alu.uses_ar() || self.read(AR, index);
        all_set &= alu.predicate() == pred_sel::OFF || self.read(PREDICATE, index);
        for operand in alu.operands().filter(|operand| !operand.relative) {
            if let Source::Gpr(gpr) = operand.source
                && let Some(value) = self.temporary(gpr, operand.chan.into())
            {
                all_set &= self.read(value, index);
            }
        }
        all_set
    }

    fn writes(&mut self, alu: &Alu, index: usize) {
        let temporary =
            alu.destination().filter(|_| !alu.writes_relative()).and_then(|gpr| self.temporary(gpr, alu.chan()));
        let values = [alu.loads_ar().then_some(AR), alu.updates_predicate().then_some(PREDICATE), temporary];
        for value in values.into_iter().flatten() {
            // A predicated write keeps the old value in the other lanes.
            if let Some(setter) = self.set_by.get_mut(value)
                && (setter.is_none() || alu.predicate() == pred_sel::OFF)
            {
                *setter = Some(index);
            }
        }
        for (queued, adds) in self.queued.iter_mut().zip(alu.queues()) {
            *queued += usize::from(adds);
        }
    }

    /// Notes group `index`, and says whether all that it reads was set in this clause.
    fn add(&mut self, group: &Group, index: usize) -> bool {
        let all_set = group.instructions().fold(true, |all_set, alu| self.reads(alu, index) & all_set);
        for (queued, pops) in self.queued.iter_mut().zip(group.pops()) {
            *queued = queued.saturating_sub(pops.into());
        }
        group.instructions().for_each(|alu| self.writes(alu, index));
        if self.queued != [0; 2] || group.instructions().any(Alu::loads_ar) {
            self.forbid(index..index + 1);
        }
        all_set
    }

    /// Whether a later group could still read something that one of the first `groups` set.
    fn is_open(&self, groups: usize) -> bool {
        self.set_by.iter().flatten().any(|&setter| setter < groups)
    }
}

/// The groups that fit the clause: where each starts, in slots from the first, and the cuts that are ruled out.
struct Window {
    starts: heapless::Vec<u8, ALU_CLAUSE_SLOTS>,
    forbidden: u128,
}

impl Planner {
    pub(super) fn new(run: &Run) -> Self {
        let first_temporary = GPR_COUNT - u32::from(run.clause_temporaries).min(MOST_TEMPORARIES as u32);
        let closers = if run.kill_ends_clause { AluFlags::KILL | AluFlags::BARRIER } else { AluFlags::BARRIER };
        Self { generation: run.chip.generation(), first_temporary, closers, start: Boundary::default() }
    }

    /// The next clause, or none at the end of the run.
    pub(super) fn next(&mut self, words: &[u32], constants: &[Constant]) -> Result<Option<Clause>> {
        if words.is_empty() {
            return Err(Error::invalid("the run has no groups"));
        }
        if self.start.word == words.len() {
            let spare = self.start.constant < constants.len();
            return if spare {
                Err(Error::invalid("there are more constants than constant operands"))
            } else {
                Ok(None)
            };
        }
        let window = self.window(words, constants)?;
        for (last, &start) in window.starts.iter().enumerate().rev() {
            let mut groups = Groups::new(words, self.start.word + 2 * usize::from(start), self.generation).flatten();
            let rewrite = match (groups.next(), groups.next()) {
                (_, None) => None,
                _ if window.forbidden >> (last % ALU_CLAUSE_SLOTS) & 1 == 1 => continue,
                (Some(before), Some(after)) if forward::reads_previous(&after) => {
                    let Some(rewrite) = Rewrite::new(&before, &after, self.generation, self.first_temporary) else {
                        continue;
                    };
                    Some(rewrite)
                }
                _ => None,
            };
            return self.take(last + 1, rewrite, words, constants).map(Some);
        }
        let cause = match window.starts.len() {
            0 => "the group needs more constant locks than a clause has",
            _ => "the group needs a new clause, and there is no legal cut before it",
        };
        Err(Error::invalid(cause).at(Place::Group((self.start.group + window.starts.len()) as u32)))
    }

    /// The groups from the start of the clause on, each with its constants.
    fn groups<'a>(
        &self,
        words: &'a [u32],
        constants: &'a [Constant],
    ) -> impl Iterator<Item = Result<(Group, &'a [Constant])>> + use<'a> {
        let (generation, mut rest) = (self.generation, constants.get(self.start.constant..).unwrap_or_default());
        (self.start.group..).zip(Groups::new(words, self.start.word, generation)).map(move |(index, group)| {
            let place = Place::Group(index as u32);
            let group = group.map_err(|complaint| Error::invalid(complaint.rule.text()).at(place))?;
            let missing = Error::invalid("there are fewer constants than constant operands").at(place);
            let own;
            (own, rest) = rest.split_at_checked(constant_sites(&group).count()).ok_or(missing)?;
            if !own.iter().all(|constant| constant.exists(generation)) {
                return Err(Error::invalid("the chip has no such constant").at(place));
            }
            if group.operands().any(|operand| operand.relative && matches!(operand.source, Source::Kcache { .. })) {
                return Err(Error::unsupported("a relative read of the constant cache").at(place));
            }
            Ok((group, own))
        })
    }

    /// Walks the groups that fit, and then as far as a value that they set could reach.
    fn window(&self, words: &[u32], constants: &[Constant]) -> Result<Window> {
        let mut liveness =
            Liveness { first_temporary: self.first_temporary, set_by: [None; _], queued: [0; 2], forbidden: 0 };
        let (mut contents, mut starts) = (Contents::new(self.generation, self.closers), heapless::Vec::new());
        let mut horizon = usize::MAX;
        for (index, item) in self.groups(words, constants).enumerate() {
            let (group, own) = item?;
            let offset = group.word - self.start.word;
            let fits = starts.len() == index
                && group.end - self.start.word <= CLAUSE_WORDS
                && contents.try_add(&group, own)
                && starts.push((offset / 2) as u8).is_ok();
            if !fits {
                horizon = horizon.min(offset + CLAUSE_WORDS);
                if offset >= horizon || !liveness.is_open(starts.len()) {
                    break;
                }
            }
            if !liveness.add(&group, index) && fits {
                let cause = "AR, the predicate or a clause temporary is read without being set within reach";
                return Err(Error::invalid(cause).at(Place::Group((self.start.group + index) as u32)));
            }
        }
        Ok(Window { starts, forbidden: liveness.forbidden })
    }

    /// Makes a clause of the next `groups` groups.
    fn take(
        &mut self,
        groups: usize,
        rewrite: Option<Rewrite>,
        words: &[u32],
        constants: &[Constant],
    ) -> Result<Clause> {
        let (start, mut contents) = (self.start, Contents::new(self.generation, self.closers));
        for item in self.groups(words, constants).take(groups) {
            let (group, own) = item?;
            contents.try_add(&group, own);
            self.start =
                Boundary { group: self.start.group + 1, word: group.end, constant: self.start.constant + own.len() };
        }
        let summary = Summary {
            words: self.start.word - start.word,
            cover: contents.locks.cover(),
            loads_ar: contents.loads_ar,
            updates_mask: contents.updates_mask,
            ends_run: self.start.word == words.len(),
        };
        Ok(Clause { summary, start, rewrite })
    }
}
