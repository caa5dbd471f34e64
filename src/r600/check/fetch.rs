//! The rules of a fetch clause.

use super::Checker;
use crate::r600::decode::{Cf, Fetch, FetchClause};
use crate::r600::isa::{CfOp, FetchOp, GPR_COUNT, mem_read0, mem_read2, swizzle};
use crate::r600::{Complaint, Generation, Rule};

/// The select that is neither a channel, a number nor the mask.
pub(super) const RESERVED_SELECT: u8 = 6;
/// What the last word of a fetch may hold: zero, or what Nintendo's compiler leaves there.
const PADDINGS: [u32; 2] = [0, 0x0DEA_DFEC];

pub(super) fn check(
    checker: &mut Checker<'_>,
    cf: &Cf,
    clause: &FetchClause,
    fetches: impl Iterator<Item = Result<Fetch, Complaint>>,
) {
    checker.require(clause.words().start.is_multiple_of(Fetch::WORDS), Rule::FetchAlignment, cf.word());
    checker.require(clause.count as usize <= checker.chip.fetch_clause_length(), Rule::FetchClauseLength, cf.word());
    // For each channel, one bit for each register that the clause has fetched into.
    let mut fetched = [0u128; 4];
    let (mut has_gradients, mut has_offsets) = ([false; 2], false);
    for fetch in fetches {
        let Some(fetch) = checker.readable(fetch) else { continue };
        check_fields(checker, &fetch, clause);
        let has_source = |gprs: &u128| gprs >> (fetch.source() % GPR_COUNT) & 1 != 0;
        let mut read = fetch.source_selects().into_iter().filter_map(|select| fetched.get(usize::from(select)));
        if read.clone().any(has_source) {
            checker.require(false, Rule::FetchDependence, fetch.word);
        } else if read.next().is_some() {
            checker.require(!fetched.iter().any(has_source), Rule::FetchBesideAddress, fetch.word);
        }
        for (gprs, select) in fetched.iter_mut().zip(fetch.destination_selects()) {
            *gprs |= u128::from(fetch.op != FetchOp::Semantic && u32::from(select) != swizzle::MASKED)
                << (fetch.destination() % GPR_COUNT);
        }
        match fetch.op {
            FetchOp::SetGradientsH => has_gradients[0] = true,
            FetchOp::SetGradientsV => has_gradients[1] = true,
            FetchOp::SetTextureOffsets => has_offsets = true,
            FetchOp::SampleG | FetchOp::SampleCG => {
                checker.require(has_gradients == [true; 2], Rule::FetchStateNotSet, fetch.word)
            }
            FetchOp::Gather4O | FetchOp::Gather4CO => checker.require(has_offsets, Rule::FetchStateNotSet, fetch.word),
            FetchOp::Ld => checker.require(fetch.offsets() == [0; 3], Rule::LoadOffset, fetch.word),
            FetchOp::Memory => {
                let last = if mem_read0::INDEXED.is_set(fetch.words[0]) {
                    mem_read2::ARRAY_SIZE
                } else {
                    mem_read2::ARRAY_BASE
                };
                checker.use_scratch(last.get(fetch.words[2]), fetch.word);
            }
            _ => {}
        }
    }
}

fn check_fields(checker: &mut Checker<'_>, fetch: &Fetch, clause: &FetchClause) {
    let in_texture_clause = matches!(clause.op, CfOp::Tex | CfOp::TexAck);
    let suits_clause = match fetch.op {
        _ if fetch.is_texture() => in_texture_clause,
        FetchOp::Memory => true,
        _ => !in_texture_clause || checker.generation != Generation::R600,
    };
    checker.require(suits_clause, Rule::FetchClauseKind, fetch.word);
    let (sources, destinations) = (fetch.source_selects(), fetch.destination_selects());
    let is_reserved = sources.contains(&RESERVED_SELECT)
        || destinations.contains(&RESERVED_SELECT)
        || !PADDINGS.contains(&fetch.words[3]);
    checker.require(!is_reserved, Rule::ReservedValue, fetch.word);
    if sources.iter().any(|&select| u32::from(select) < swizzle::ZERO) {
        checker.use_outside_alu(fetch.source(), fetch.word);
    }
    if fetch.op != FetchOp::Semantic && destinations.iter().any(|&select| u32::from(select) != swizzle::MASKED) {
        checker.use_outside_alu(fetch.destination(), fetch.word);
    }
    fetch.index_modes().into_iter().for_each(|mode| checker.use_index(mode, fetch.word));
}
