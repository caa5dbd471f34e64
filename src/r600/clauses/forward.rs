//! Lets a clause end between a group and its reader, by turning PV and PS operands into the registers behind them.

use super::words::Site;
use crate::bounded::Bounded;
use crate::r600::Generation;
use crate::r600::decode::{Alu, Group, Groups, Source};
use crate::r600::isa::{AluFlags, TRANS_READ_CYCLES, TRANS_SLOT, VECTOR_READ_CYCLES, alu1, operand, pred_sel};

/// The longest group: five instructions and two pairs of literals.
const GROUP_WORDS: usize = 14;

/// New words for the instructions of a group.
pub(super) struct Rewrite {
    word: usize,
    instructions: usize,
    words: [u32; GROUP_WORDS],
}

impl Rewrite {
    /// Makes `after` independent of `before`, if each result that it reads is in a register and the read ports allow.
    pub(super) fn new(before: &Group, after: &Group, generation: Generation, first_temporary: u32) -> Option<Self> {
        // A relative write may land on the register, or be slow to.
        if before.instructions().any(Alu::writes_relative) || after.has(AluFlags::DOUBLE) {
            return None;
        }
        let mut words = [0; GROUP_WORDS];
        for alu in after.instructions() {
            let pair = (alu.word - after.word) / 2;
            *words.as_chunks_mut().0.get_mut(pair)? = alu.words;
            for (source, read) in (0..).zip(alu.operands()) {
                let slot = match read.source {
                    Source::Pv => read.chan.into(),
                    Source::Ps => TRANS_SLOT,
                    _ => continue,
                };
                let writer = writer(before, slot)?;
                let gpr = writer.destination().map(u32::from).filter(|&gpr| gpr < first_temporary)?;
                let bits = operand::SEL.put(gpr) | operand::CHAN.put(writer.chan() as u32);
                Site { pair, source }.replace(&mut words, operand::SEL.mask() | operand::CHAN.mask(), bits);
            }
        }
        let rewritten = Groups::new(&words, 0, generation).next()?.ok()?;
        for (alu, swizzle) in rewritten.slots.iter().zip(find_swizzles(&rewritten)?) {
            if let Some(word1) = alu.and_then(|alu| words.get_mut(alu.word + 1)) {
                *word1 = alu1::BANK_SWIZZLE.replace(*word1, swizzle as u32);
            }
        }
        Some(Self { word: after.word, instructions: after.instructions().count(), words })
    }

    pub(super) fn apply(&self, words: &mut [u32]) {
        let places = words.iter_mut().skip(self.word).take(2 * self.instructions);
        places.zip(self.words).for_each(|(place, word)| *place = word);
    }
}

/// The instruction that leaves a slot's result in a register, in every lane.
fn writer(group: &Group, slot: usize) -> Option<&Alu> {
    let own = group.slots.get(slot)?.as_ref()?;
    let has_same_result = |alu: &&Alu| {
        let same_modifiers = alu.clamps() == own.clamps() && alu.output_scale() == own.output_scale();
        alu.word == own.word || own.op.has(AluFlags::REDUCES) && alu.op == own.op && same_modifiers
    };
    let writer = group.instructions().filter(has_same_result).find(|alu| alu.destination().is_some())?;
    (writer.predicate() == pred_sel::OFF && !writer.op.has(AluFlags::DOUBLE)).then_some(writer)
}

/// The register, and whether it is relative, that each channel supplies in each cycle.
type Ports = [[Option<(u8, bool)>; 4]; 4];

/// Tries every choice of bank swizzles, by backtracking over the slots: at most 6^4 x 4.
fn find_swizzles(group: &Group) -> Option<[usize; 5]> {
    let (mut swizzles, mut ports) = ([0; 5], [Ports::default(); 6]);
    let mut slot = 0;
    while let (Some(alu), Some(swizzle)) = (group.slots.get(slot), swizzles.get_mut(slot)) {
        let choices: &[[u8; 3]] = if slot == TRANS_SLOT { &TRANS_READ_CYCLES } else { &VECTOR_READ_CYCLES };
        let Some(&cycles) = choices.get(*swizzle).filter(|_| alu.is_some() || *swizzle == 0) else {
            *swizzle = 0;
            slot = slot.checked_sub(1)?;
            *swizzles.get_mut(slot)? += 1;
            continue;
        };
        let mut taken = *ports.get(slot)?;
        let fits = |alu: &Alu| may_take(alu, *swizzle) && reserve(&mut taken, alu, cycles, slot == TRANS_SLOT);
        if alu.as_ref().is_none_or(fits) {
            slot += 1;
            *ports.get_mut(slot)? = taken;
        } else {
            *swizzle += 1;
        }
    }
    Some(swizzles)
}

/// Interpolation and LDS work keep the swizzle that they have.
fn may_take(alu: &Alu, swizzle: usize) -> bool {
    let reads_queue = alu.operands().any(|operand| matches!(operand.source, Source::Queue { .. }));
    swizzle == alu.bank_swizzle() as usize || !(reads_queue || alu.op.has(AluFlags::INTERP | AluFlags::LDS))
}

fn reserve(ports: &mut Ports, alu: &Alu, cycles: [u8; 3], in_trans: bool) -> bool {
    let is_constant = |source| {
        matches!(source, Source::Kcache { .. } | Source::ConstantFile(_) | Source::Inline(_) | Source::Literal)
    };
    let first_cycle = if in_trans { alu.operands().filter(|operand| is_constant(operand.source)).count() } else { 0 };
    let mut first_read = None;
    alu.operands().zip(cycles).enumerate().all(|(source, (operand, cycle))| {
        let Source::Gpr(gpr) = operand.source else { return true };
        let (register, cycle) = ((gpr, operand.relative), usize::from(cycle));
        match source {
            0 => first_read = Some((register, operand.chan)),
            1 if !in_trans && first_read == Some((register, operand.chan)) => return true,
            _ => {}
        }
        cycle >= first_cycle && *ports[Bounded(cycle)][Bounded(operand.chan)].get_or_insert(register) == register
    })
}
