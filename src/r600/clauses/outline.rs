//! What the planner needs to know about one group.

use super::words::{Site, is_locked, literal_pairs};
use crate::r600::decode::Alu;
use crate::r600::isa::{AluFlags, GPR_COUNT, alu0, alu1, operand, pred_sel, sel};

use crate::r600::{Generation, Rule};

/// A set of what the end of a clause loses: AR, the predicate, and each channel of each clause temporary.
pub(super) type Values = u32;

const AR: Values = 1 << 16;
const PREDICATE: Values = 1 << 17;
const MOST_INSTRUCTIONS: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Outline {
    /// The pair of words after its literals.
    pub(super) end: usize,
    pub(super) constants: usize,
    /// Those of all its operations.
    pub(super) flags: AluFlags,
    pub(super) reads: Values,
    pub(super) sets: Values,
    /// What it sets in every lane, so that the old value is dead.
    pub(super) replaces: Values,
    /// One bit for each index mode whose register it loads.
    pub(super) indices: u8,
    pub(super) pushes: [bool; 2],
    pub(super) pops: [bool; 2],
    pub(super) reads_previous: bool,
    pub(super) reads_relative_constant: bool,
    pub(super) updates_mask: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Reader {
    pub(super) generation: Generation,
    pub(super) first_temporary: u32,
}

impl Outline {
    pub(super) fn loads_ar(&self) -> bool {
        self.sets & AR != 0
    }

    pub(super) fn uses_ar(&self) -> bool {
        self.reads & AR != 0
    }
}

impl Reader {
    /// Outlines the group that starts at pair `start`, and gives each of its constant operands to `found`.
    #[inline]
    pub(super) fn outline(
        self,
        words: &[u32],
        start: usize,
        mut found: impl FnMut(Site<usize>),
    ) -> Result<Outline, Rule> {
        let pairs = words.as_chunks().0;
        let mut outline = Outline {
            end: start,
            constants: 0,
            flags: AluFlags::empty(),
            reads: 0,
            sets: 0,
            replaces: 0,
            indices: 0,
            pushes: [false; 2],
            pops: [false; 2],
            reads_previous: false,
            reads_relative_constant: false,
            updates_mask: false,
        };
        let mut literals = 0;
        for pair in start..start + MOST_INSTRUCTIONS {
            let &[word0, word1] = pairs.get(pair).ok_or(Rule::GroupOverrunsClause)?;
            let alu = Alu::new(2 * pair, [word0, word1], self.generation).ok_or(Rule::UnknownAlu)?;
            let fields =
                [alu0::SRC0.get(word0), alu0::SRC1.get(word0), if alu.op.is_op3() { alu1::SRC2.get(word1) } else { 0 }];
            for (source, bits) in fields.into_iter().enumerate() {
                if operand::SEL.get(bits) == sel::LITERAL {
                    literals = literal_pairs(bits).max(literals);
                } else if source < alu.sources() && self.add_operand(&mut outline, bits) {
                    found(Site { pair, source: source as u8 });
                }
            }
            self.add_effects(&mut outline, &alu);
            if alu0::LAST.is_set(word0) {
                outline.end = pair + 1 + literals;
                return if outline.end <= pairs.len() { Ok(outline) } else { Err(Rule::GroupOverrunsClause) };
            }
        }
        Err(Rule::SlotTaken)
    }

    #[inline]
    fn temporary(self, gpr: u32, chan: u32) -> Values {
        gpr.checked_sub(self.first_temporary).map_or(0, |temporary| 1u32.wrapping_shl(4 * temporary + chan))
    }

    /// Says whether the operand is a locked constant.
    #[inline]
    fn add_operand(self, outline: &mut Outline, bits: u32) -> bool {
        let (selector, is_relative) = (operand::SEL.get(bits), operand::REL.is_set(bits));
        outline.reads |= if is_relative { AR } else { 0 };
        match selector {
            0..GPR_COUNT if is_relative => {}
            0..GPR_COUNT => outline.reads |= self.temporary(selector, operand::CHAN.get(bits)),
            sel::PV | sel::PS => outline.reads_previous = true,
            sel::LDS_QUEUE_A_POP => outline.pops[0] = true,
            sel::LDS_QUEUE_B_POP => outline.pops[1] = true,
            _ if is_locked(selector, self.generation) => {
                outline.constants += 1;
                outline.reads_relative_constant |= is_relative;
                return true;
            }
            _ => {}
        }
        false
    }

    #[inline]
    fn add_effects(self, outline: &mut Outline, alu: &Alu) {
        let mut sets = 0;
        match alu.destination() {
            Some(_) if alu.writes_relative() => outline.reads |= AR,
            Some(gpr) => sets = self.temporary(gpr.into(), alu.chan() as u32),
            None => {}
        }
        outline.flags |= alu.op.flags();
        if alu.op.has(AluFlags::PRED | AluFlags::MOVA | AluFlags::SETS_CF_INDEX | AluFlags::LDS) {
            sets |= if alu.loads_ar() { AR } else { 0 } | if alu.updates_predicate() { PREDICATE } else { 0 };
            outline.reads |= if alu.op.has(AluFlags::SETS_CF_INDEX) { AR } else { 0 };
            outline.indices |= alu.loads_index().map_or(0, |index| 1 << (index & 3));
            outline.updates_mask |= alu.updates_mask();
            outline.pushes = [outline.pushes[0] | alu.queues()[0], outline.pushes[1] | alu.queues()[1]];
        }
        outline.sets |= sets;
        if alu.predicate() == pred_sel::OFF {
            outline.replaces |= sets;
        } else {
            outline.reads |= PREDICATE;
        }
    }
}
