//! Operands in the raw words. The markers skip the decoder, which builds far more than they need.

use super::constants::{Constant, Cover};
use crate::r600::Generation;
use crate::r600::isa::{alu0, alu1, operand, sel};

/// Where an operand's field is: the instruction, and which of its three operands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Site<Pair = u8> {
    pub(crate) pair: Pair,
    pub(crate) source: u8,
}

impl<Pair: Into<usize>> Site<Pair> {
    /// Replaces the bits of `mask` in the operand.
    #[inline]
    pub(super) fn replace(self, groups: &mut [u32], mask: u32, bits: u32) {
        let pair = groups.as_chunks_mut().0.get_mut(self.pair.into());
        debug_assert!(pair.is_some(), "a site lies outside its groups");
        let Some([word0, word1]) = pair else { return };
        let (word, field) = match self.source {
            0 => (word0, alu0::SRC0),
            1 => (word0, alu0::SRC1),
            _ => (word1, alu1::SRC2),
        };
        *word = *word & !field.put(mask) | field.put(bits);
    }

    #[inline]
    pub(crate) fn select(self, groups: &mut [u32], cover: &Cover, constant: Constant) {
        self.replace(groups, operand::SEL.mask(), cover.selector(constant));
    }
}

/// Whether a selector names one of the locks.
#[inline]
pub(super) const fn is_locked(selector: u32, generation: Generation) -> bool {
    const PAIR: u32 = 2 * sel::KCACHE_SET_SIZE;
    selector.wrapping_sub(sel::KCACHE0) < PAIR
        || selector.wrapping_sub(sel::KCACHE2) < PAIR && generation.is_evergreen_or_later()
}

/// How many pairs of literals a group needs for this literal operand.
#[inline]
pub(super) fn literal_pairs(bits: u32) -> usize {
    operand::CHAN.get(bits) as usize / 2 + 1
}
