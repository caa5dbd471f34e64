//! The rules of a GDS clause, beyond those of any fetch clause.

use super::Checker;
use super::fetch::RESERVED_SELECT;
use crate::r600::decode::Gds;
use crate::r600::isa::{GPR_COUNT, cf_index, gds1, swizzle};
use crate::r600::registers::StageRegisters;
use crate::r600::{Complaint, Generation, Rule};

pub(super) fn check(checker: &mut Checker<'_>, instructions: impl Iterator<Item = Result<Gds, Complaint>>) {
    // For each channel, one bit for each register that the clause has written.
    let mut written = [0u128; 4];
    for gds in instructions {
        let Some(gds) = checker.readable(gds) else { continue };
        let (sources, destinations) = (gds.source_selects(), gds.destination_selects());
        let is_masked = |select: u8| u32::from(select) == swizzle::MASKED;
        let is_sound = !sources.contains(&RESERVED_SELECT)
            && destinations.iter().all(|&select| is_masked(select) || (select == 0 && gds.op.is_some()))
            && gds.words[3] == 0;
        checker.require(is_sound, Rule::ReservedValue, gds.word);
        for gprs in sources.into_iter().filter_map(|select| written.get(usize::from(select))) {
            checker.require(gprs >> (gds.source() % GPR_COUNT) & 1 == 0, Rule::FetchDependence, gds.word);
        }
        if sources.iter().any(|&select| u32::from(select) < swizzle::ZERO) {
            checker.use_outside_alu(gds.source(), gds.word);
        }
        for (gprs, _) in written.iter_mut().zip(destinations).filter(|&(_, select)| !is_masked(select)) {
            *gprs |= 1 << (gds.destination() % GPR_COUNT);
            checker.use_outside_alu(gds.destination(), gds.word);
        }
        if gds.op.is_some() {
            check_counter(checker, &gds);
        } else {
            checker.require_stage(|stage| matches!(stage, StageRegisters::Hull(_)), gds.word);
            checker.seen.factors += 1;
        }
    }
}

fn check_counter(checker: &mut Checker<'_>, gds: &Gds) {
    let is_named = gds1::ALLOC_CONSUME.is_set(gds.words[1]);
    let suits = if checker.generation == Generation::Cayman {
        !is_named && gds.uav() == 0 && gds.index_mode() == cf_index::NONE
    } else {
        is_named && gds.uav() < checker.generation.atomic_counters()
    };
    checker.require(suits, Rule::CounterPlace, gds.word);
    checker.use_index(gds.index_mode(), gds.word);
}
