//! The common case, on the raw words: a run that is plainly one clause. Anything in doubt is left to the planner.

use super::constants::{Constant, Cover, Locks};
use super::marker::Summary;
use crate::r600::Generation;
use crate::r600::isa::{ALU_CLAUSE_SLOTS, AluFlags, AluOp, GPR_COUNT, alu0, alu1, operand, sel};

/// Where an operand's field is: the instruction, and which of its three operands.
#[derive(Clone, Copy)]
pub(super) struct Site<Pair = u8> {
    pub(super) pair: Pair,
    pub(super) source: u8,
}

impl<Pair: Into<usize>> Site<Pair> {
    /// Replaces the bits of `mask` in the operand.
    #[inline]
    pub(super) fn replace(self, groups: &mut [u32], mask: u32, bits: u32) {
        let Some([word0, word1]) = groups.as_chunks_mut().0.get_mut(self.pair.into()) else { return };
        let (word, field) = match self.source {
            0 => (word0, alu0::SRC0),
            1 => (word0, alu0::SRC1),
            _ => (word1, alu1::SRC2),
        };
        *word = *word & !field.put(mask) | field.put(bits);
    }

    #[inline]
    pub(super) fn select(self, groups: &mut [u32], cover: &Cover, constant: Constant) {
        self.replace(groups, operand::SEL.mask(), cover.selector(constant));
    }
}

type Sites = heapless::Vec<Site, { 3 * ALU_CLAUSE_SLOTS }>;

/// What the planner must see: these bear on the cuts even in the last group, or hide their number of operands.
const FOR_THE_PLANNER: AluFlags = AluFlags::BARRIER.union(AluFlags::LDS);
const NOTABLE: AluFlags = FOR_THE_PLANNER.union(AluFlags::KILL).union(AluFlags::PRED).union(AluFlags::MOVA);

/// Forms the run if it is one clause, and says whether it was. `mark` gets the clause before the groups change.
#[inline]
pub(super) fn form<T, E>(
    generation: Generation,
    groups: &mut [u32],
    constants: &[Constant],
    mark: impl FnOnce(&Summary) -> Result<T, E>,
) -> Option<Result<T, E>> {
    let mut sites = Sites::new();
    let summary = scan(generation, groups, constants, &mut sites)?;
    Some(mark(&summary).inspect(|_| {
        for (site, &constant) in sites.iter().zip(constants) {
            site.select(groups, &summary.cover, constant);
        }
    }))
}

#[inline]
fn scan(generation: Generation, groups: &[u32], constants: &[Constant], sites: &mut Sites) -> Option<Summary> {
    let (pairs, []) = groups.as_chunks() else { return None };
    if pairs.is_empty() || pairs.len() > ALU_CLAUSE_SLOTS {
        return None;
    }
    let mut locks = Locks::new(generation);
    // An indexed bank may need a cut after the load of its index.
    let is_plain = |constant: Constant| constant.exists(Generation::R600);
    if !constants.iter().all(|&constant| is_plain(constant) && locks.try_add(constant.bank, constant.index)) {
        return None;
    }
    let (mut at, mut loads_ar, mut updates_mask, mut kills) = (0, false, false, false);
    while at < pairs.len() && !(updates_mask || kills) {
        let mut literal_pairs = 0;
        loop {
            let &[word0, word1] = pairs.get(at)?;
            let op = AluOp::decode(word1, generation)?;
            if op.has(NOTABLE) {
                if op.has(FOR_THE_PLANNER) {
                    return None;
                }
                loads_ar |= op.has(AluFlags::MOVA);
                kills |= op.has(AluFlags::KILL);
                updates_mask |= alu1::UPDATE_EXEC.is_set(word1);
            }
            let mut note = |source: u8, bits: u32| {
                let selector = operand::SEL.get(bits);
                if selector < GPR_COUNT {
                } else if selector == sel::LITERAL {
                    literal_pairs = literal_pairs.max(operand::CHAN.get(bits) as usize / 2 + 1);
                } else if is_locked(selector, generation) && usize::from(source) < op.sources() {
                    sites.push(Site { pair: at as u8, source }).ok().filter(|()| !operand::REL.is_set(bits))?;
                }
                Some(())
            };
            note(0, alu0::SRC0.get(word0))?;
            note(1, alu0::SRC1.get(word0))?;
            if alu1::IS_OP3.is_set(word1) {
                note(2, alu1::SRC2.get(word1))?;
            }
            at += 1;
            if alu0::LAST.is_set(word0) {
                break;
            }
        }
        at += literal_pairs;
    }
    let whole = at == pairs.len() && sites.len() == constants.len();
    whole.then(|| Summary { words: groups.len(), cover: locks.cover(), loads_ar, updates_mask, ends_run: true })
}

#[inline]
fn is_locked(selector: u32, generation: Generation) -> bool {
    let is_in_pair = |first: u32| selector.wrapping_sub(first) < 2 * sel::KCACHE_SET_SIZE;
    is_in_pair(sel::KCACHE0) || is_in_pair(sel::KCACHE2) && generation.is_evergreen_or_later()
}
