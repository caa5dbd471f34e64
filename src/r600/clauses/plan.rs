//! Chooses where each clause ends: at the last legal cut before it overflows.

use super::constants::{Constant, Locks};
use super::forward::Rewrite;
use super::marker::Summary;
use super::outline::{Outline, Reader, Values};
use super::{MOST_TEMPORARIES, Run};
use crate::bounded::MustFit;
use crate::error::{Error, Place, Result};
use crate::r600::decode::Groups;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluFlags, GPR_COUNT};

/// A boundary between groups: how many groups, pairs of words and constants of the run come before it.
#[derive(Clone, Copy, Default)]
struct Boundary {
    group: usize,
    pair: usize,
    constant: usize,
}

pub(super) struct Planner {
    reader: Reader,
    /// The operations that end a clause.
    closers: AluFlags,
    start: Boundary,
}

pub(super) struct Clause {
    pub(super) summary: Summary,
    reader: Reader,
    start: Boundary,
    /// The next clause's first group, if it read PV or PS.
    rewrite: Option<Rewrite>,
}

/// A group that fits the clause. Its end and its constants count from the start of the clause.
#[derive(Clone, Copy, Default)]
struct Candidate {
    reads: Values,
    replaces: Values,
    end: u8,
    constants: u16,
    loads_ar: bool,
    updates_mask: bool,
    reads_previous: bool,
    leaves_queue: bool,
}

type Candidates = heapless::Vec<Candidate, ALU_CLAUSE_SLOTS>;

/// What the groups of a clause hold between them.
struct Contents {
    locks: Locks,
    set: Values,
    queued: [u8; 2],
    indices: u8,
    forbids_barrier: bool,
}

impl Boundary {
    fn after(self, group: &Outline) -> Self {
        Self { group: self.group + 1, pair: group.end, constant: self.constant + group.constants }
    }

    fn refuse(self, cause: &'static str) -> Error {
        Error::invalid(cause).at(Place::Group(self.group as u32))
    }
}

impl Clause {
    pub(super) fn patch(&self, words: &mut [u32], constants: &[Constant]) {
        let mut constants = constants.iter().skip(self.start.constant);
        let mut pair = self.start.pair;
        while pair < self.start.pair + self.summary.words / 2 {
            let mut sites = heapless::Vec::<_, 15>::new();
            let Ok(group) = self.reader.outline(words, pair, |site| sites.push(site).must_fit()) else { break };
            for (site, &constant) in sites.iter().zip(&mut constants) {
                site.select(words, &self.summary.cover, constant);
            }
            pair = group.end;
        }
        if let Some(rewrite) = &self.rewrite {
            rewrite.apply(words);
        }
    }
}

impl Contents {
    /// Adds a group, or says that the clause cannot take it. An index is usable only from the next clause.
    fn try_add(&mut self, group: &Outline, constants: &[Constant]) -> bool {
        let is_ready = |constant: Constant| self.indices >> (constant.bank_index & 3) & 1 == 0;
        if self.forbids_barrier && group.flags.contains(AluFlags::BARRIER)
            || !constants.iter().all(|&constant| is_ready(constant) && self.locks.try_add_constant(constant))
        {
            return false;
        }
        self.set |= group.sets;
        self.indices |= group.indices;
        self.forbids_barrier |=
            group.flags.intersects(AluFlags::INTERP | AluFlags::PRED | AluFlags::KILL) || group.uses_ar();
        for queue in 0..self.queued.len() {
            self.queued[queue] =
                self.queued[queue].saturating_sub(group.pops[queue].into()) + u8::from(group.pushes[queue]);
        }
        true
    }
}

impl Planner {
    pub(super) fn new(run: &Run) -> Self {
        let first_temporary = GPR_COUNT - u32::from(run.clause_temporaries).min(MOST_TEMPORARIES as u32);
        let closers = if run.kill_ends_clause { AluFlags::KILL | AluFlags::BARRIER } else { AluFlags::BARRIER };
        Self {
            reader: Reader { generation: run.chip.generation(), first_temporary },
            closers,
            start: Boundary::default(),
        }
    }

    /// The next clause, or none at the end of the run.
    pub(super) fn next(&mut self, words: &[u32], constants: &[Constant]) -> Result<Option<Clause>> {
        if words.is_empty() {
            return Err(Error::invalid("the run has no groups"));
        }
        if 2 * self.start.pair == words.len() {
            let has_spare = self.start.constant < constants.len();
            return if has_spare {
                Err(Error::invalid("there are more constants than constant operands"))
            } else {
                Ok(None)
            };
        }
        let mut candidates = Candidates::new();
        let (overflow, set) = self.gather(words, constants, &mut candidates)?;
        if 2 * overflow.pair == words.len() {
            return Ok(Some(self.take(&candidates, None, words, constants)));
        }
        let (mut live, mut is_forwarded) = self.look_ahead(words, overflow.pair, set);
        while let Some((last, earlier)) = candidates.split_last() {
            if live == 0 && !last.leaves_queue && !last.loads_ar {
                let last_start = self.start.pair + earlier.last().map_or(0, |group| group.end.into());
                let rewrite = is_forwarded.then(|| self.unforward(words, last_start)).flatten();
                if rewrite.is_some() || !is_forwarded {
                    return Ok(Some(self.take(&candidates, rewrite, words, constants)));
                }
            }
            (live, is_forwarded) = (live & !last.replaces | last.reads, last.reads_previous);
            candidates.pop();
        }
        Err(overflow.refuse(match overflow.group - self.start.group {
            0 => "the group needs more constant locks than a clause has",
            _ => "the group needs a new clause, and there is no legal cut before it",
        }))
    }

    /// The group at a boundary, with its constants.
    fn read<'a>(&self, words: &[u32], constants: &'a [Constant], at: Boundary) -> Result<(Outline, &'a [Constant])> {
        let group = self.reader.outline(words, at.pair, drop).map_err(|rule| at.refuse(rule.text()))?;
        match constants.get(at.constant..at.constant + group.constants) {
            None => Err(at.refuse("there are fewer constants than constant operands")),
            Some(own) if !own.iter().all(|constant| constant.exists(self.reader.generation)) => {
                Err(at.refuse("the chip has no such constant"))
            }
            Some(_) if group.reads_relative_constant => {
                Err(Error::unsupported("a relative read of the constant cache").at(Place::Group(at.group as u32)))
            }
            Some(own) => Ok((group, own)),
        }
    }

    /// Lists the groups that fit one clause. Gives the boundary after them, and the values that they set.
    fn gather(&self, words: &[u32], constants: &[Constant], candidates: &mut Candidates) -> Result<(Boundary, Values)> {
        let locks = Locks::new(self.reader.generation);
        let mut contents = Contents { locks, set: 0, queued: [0; 2], indices: 0, forbids_barrier: false };
        let mut at = self.start;
        while 2 * at.pair < words.len() {
            let (group, own) = self.read(words, constants, at)?;
            if group.reads & !contents.set != 0 {
                return Err(at.refuse("AR, the predicate or a clause temporary is read without being set within reach"));
            }
            if group.end - self.start.pair > ALU_CLAUSE_SLOTS || !contents.try_add(&group, own) {
                break;
            }
            at = at.after(&group);
            candidates
                .push(Candidate {
                    reads: group.reads,
                    replaces: group.replaces,
                    end: (at.pair - self.start.pair) as u8,
                    constants: (at.constant - self.start.constant) as u16,
                    loads_ar: group.loads_ar(),
                    updates_mask: group.updates_mask,
                    reads_previous: group.reads_previous,
                    leaves_queue: contents.queued != [0; 2],
                })
                .must_fit();
            if group.updates_mask || group.flags.intersects(self.closers) {
                break;
            }
        }
        Ok((at, contents.set))
    }

    /// Which of `set` are live at `pair`, and whether the group there reads PV or PS. No value can outlive one more
    /// clause, so the search ends there.
    fn look_ahead(&self, words: &[u32], pair: usize, mut set: Values) -> (Values, bool) {
        let outline = |pair| self.reader.outline(words, pair, drop).ok();
        let mut next = outline(pair);
        let (mut live, is_forwarded) = (0, next.is_some_and(|group| group.reads_previous));
        while let Some(group) = next {
            live |= set & group.reads;
            set &= !(group.reads | group.replaces);
            next = (set != 0 && group.end < pair + ALU_CLAUSE_SLOTS).then(|| outline(group.end)).flatten();
        }
        (live, is_forwarded)
    }

    /// Frees the group after the one at `pair` from its PV and PS.
    fn unforward(&self, words: &[u32], pair: usize) -> Option<Rewrite> {
        let mut groups = Groups::new(words, 2 * pair, self.reader.generation);
        let (before, after) = (groups.next()?.ok()?, groups.next()?.ok()?);
        Rewrite::new(&before, &after, self.reader.generation, self.reader.first_temporary)
    }

    /// Makes a clause of `groups`.
    fn take(
        &mut self,
        groups: &[Candidate],
        rewrite: Option<Rewrite>,
        words: &[u32],
        constants: &[Constant],
    ) -> Clause {
        let (start, last) = (self.start, groups.last().copied().unwrap_or_default());
        self.start = Boundary {
            group: start.group + groups.len(),
            pair: start.pair + usize::from(last.end),
            constant: start.constant + usize::from(last.constants),
        };
        let mut locks = Locks::new(self.reader.generation);
        for &constant in constants.get(start.constant..self.start.constant).unwrap_or_default() {
            locks.try_add_constant(constant);
        }
        let summary = Summary {
            words: 2 * usize::from(last.end),
            cover: locks.cover(),
            loads_ar: groups.iter().any(|group| group.loads_ar),
            updates_mask: last.updates_mask,
            ends_run: 2 * self.start.pair == words.len(),
        };
        Clause { summary, reader: self.reader, start, rewrite }
    }
}
