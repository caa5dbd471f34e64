//! ALU groups. A slot is not encoded, so it is derived as the hardware derives it.

use crate::r600::isa::{
    AluFlags, AluOp, GPR_COUNT, GROUP_LITERALS, LdsOp, Slots, TRANS_SLOT, alu0, alu1, cf_index, mova_target, omod,
    operand, sel,
};
use crate::r600::{Complaint, Generation, Rule};

/// What an operand's selector names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A register.
    Gpr(u8),
    /// A constant that the clause has locked.
    Kcache {
        /// Which lock.
        set: u8,
        /// The distance from the lock's first constant.
        offset: u8,
    },
    /// An entry of the constant file.
    ConstantFile(u8),
    /// A built-in constant, with these bits.
    Inline(u32),
    /// One of the group's literals.
    Literal,
    /// A vector slot's result in the previous group.
    Pv,
    /// Slot t's result in the previous group.
    Ps,
    /// An interpolation parameter.
    Parameter(u8),
    /// The head of an LDS queue.
    Queue {
        /// 0 for A, 1 for B.
        queue: u8,
        /// Whether the group removes it.
        pop: bool,
    },
    /// Any other selector.
    Special(u16),
}

/// An operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand {
    /// What it reads.
    pub source: Source,
    /// Which channel or literal.
    pub chan: u8,
    /// Whether an index is added.
    pub relative: bool,
    /// Whether the sign is cleared, which comes before negation.
    pub absolute: bool,
    /// Whether the sign is flipped.
    pub negate: bool,
}

/// An ALU instruction.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Alu {
    /// The offset of its first word.
    pub word: usize,
    /// Its words.
    pub words: [u32; 2],
    /// The operation.
    pub op: AluOp,
    /// For an LDS access, which.
    pub lds: Option<LdsOp>,
    generation: Generation,
}

/// Instructions that run together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Group {
    /// The offset of its first word.
    pub word: usize,
    /// The offset after its literals.
    pub end: usize,
    /// What is in x, y, z, w and t.
    pub slots: [Option<Alu>; 5],
    /// The literals; zero where there are fewer.
    pub literals: [u32; GROUP_LITERALS],
}

/// The groups in some words, up to the first that cannot be read.
#[derive(Clone, Debug)]
pub struct Groups<'a> {
    words: &'a [u32],
    next: usize,
    generation: Generation,
}

impl Source {
    fn new(selector: u32, generation: Generation) -> Self {
        const KCACHE_LOW_END: u32 = sel::KCACHE1 + sel::KCACHE_SET_SIZE;
        const KCACHE_HIGH_END: u32 = sel::KCACHE3 + sel::KCACHE_SET_SIZE;
        const PARAMETER_END: u32 = sel::PARAMETER + crate::r600::registers::MAX_VARYINGS as u32;
        let late = generation.is_evergreen_or_later();
        let kcache = |first_set, from_first: u32| Self::Kcache {
            set: first_set + (from_first / sel::KCACHE_SET_SIZE) as u8,
            offset: (from_first % sel::KCACHE_SET_SIZE) as u8,
        };
        match selector {
            0..GPR_COUNT => Self::Gpr(selector as u8),
            sel::KCACHE0..KCACHE_LOW_END => kcache(0, selector - sel::KCACHE0),
            sel::CONSTANT_FILE.. if !late => Self::ConstantFile((selector - sel::CONSTANT_FILE) as u8),
            sel::KCACHE2..KCACHE_HIGH_END => kcache(2, selector - sel::KCACHE2),
            sel::PARAMETER..PARAMETER_END => Self::Parameter((selector - sel::PARAMETER) as u8),
            sel::LDS_QUEUE_A..=sel::LDS_QUEUE_B_POP if late => {
                Self::Queue { queue: (selector - sel::LDS_QUEUE_A) as u8 & 1, pop: selector >= sel::LDS_QUEUE_A_POP }
            }
            sel::ZERO => Self::Inline(0),
            sel::ONE => Self::Inline(1f32.to_bits()),
            sel::ONE_INT => Self::Inline(1),
            sel::MINUS_ONE_INT => Self::Inline(u32::MAX),
            sel::HALF => Self::Inline(0.5f32.to_bits()),
            sel::LITERAL => Self::Literal,
            sel::PV => Self::Pv,
            sel::PS => Self::Ps,
            _ => Self::Special(selector as u16),
        }
    }
}

impl Alu {
    #[inline]
    pub(crate) fn new(word: usize, words: [u32; 2], generation: Generation) -> Option<Self> {
        let op = AluOp::decode(words[1], generation)?;
        let lds = match op {
            AluOp::LdsIdxOp => Some(LdsOp::from_number(alu1::LDS_OP.get(words[1]), generation)?),
            _ => None,
        };
        Some(Self { word, words, op, lds, generation })
    }

    /// How many operands it reads.
    pub fn sources(&self) -> usize {
        self.lds.map_or(self.op.sources(), LdsOp::sources)
    }

    /// The operands that it reads.
    pub fn operands(&self) -> impl Iterator<Item = Operand> + use<> {
        let alu = *self;
        (0..self.sources()).map(move |index| alu.operand(index))
    }

    /// The operand fields that its form has, whether it reads them or not.
    pub(crate) fn operand_fields(&self) -> impl Iterator<Item = Operand> + use<> {
        let alu = *self;
        (0..2 + usize::from(self.op.is_op3())).map(move |index| alu.operand(index))
    }

    fn operand(&self, index: usize) -> Operand {
        let [word0, word1] = self.words;
        let (bits, absolute) = match index {
            0 => (alu0::SRC0.get(word0), alu1::SRC0_ABS.is_set(word1)),
            1 => (alu0::SRC1.get(word0), alu1::SRC1_ABS.is_set(word1)),
            _ => (alu1::SRC2.get(word1), false),
        };
        Operand {
            source: Source::new(operand::SEL.get(bits), self.generation),
            chan: operand::CHAN.get(bits) as u8,
            relative: operand::REL.is_set(bits),
            absolute: absolute && !self.op.is_op3(),
            negate: operand::NEG.is_set(bits) && self.lds.is_none(),
        }
    }

    /// The register that it writes, if any.
    pub fn destination(&self) -> Option<u8> {
        let writes = self.op.is_op3() || alu1::WRITE.is_set(self.words[1]);
        let has_no_result = self.op.has(AluFlags::LDS | AluFlags::MOVA) || self.op.sources() == 0;
        (writes && !has_no_result).then_some(alu1::DST_GPR.get(self.words[1]) as u8)
    }

    /// The destination channel, which also chooses a vector slot.
    pub fn chan(&self) -> usize {
        alu1::DST_CHAN.get(self.words[1]) as usize
    }

    /// Whether it writes a register to which an index is added.
    pub fn writes_relative(&self) -> bool {
        self.destination().is_some() && alu1::DST_REL.is_set(self.words[1])
    }

    /// Whether it reads AR.
    pub fn uses_ar(&self) -> bool {
        self.writes_relative()
            || self.operands().any(|operand| operand.relative)
            || self.op.has(AluFlags::SETS_CF_INDEX)
    }

    /// Whether it loads AR.
    pub fn loads_ar(&self) -> bool {
        self.op.has(AluFlags::MOVA) && self.loads_index().is_none()
    }

    /// Which of [`cf_index`] it loads, if any.
    pub fn loads_index(&self) -> Option<u32> {
        match (self.op, self.generation, alu1::DST_GPR.get(self.words[1])) {
            (AluOp::SetCfIdx0, ..) | (AluOp::MovaInt, Generation::Cayman, mova_target::IDX0) => Some(cf_index::IDX0),
            (AluOp::SetCfIdx1, ..) | (AluOp::MovaInt, Generation::Cayman, mova_target::IDX1) => Some(cf_index::IDX1),
            _ => None,
        }
    }

    /// Whether the result is limited to 0..1.
    pub fn clamps(&self) -> bool {
        self.lds.is_none() && alu1::CLAMP.is_set(self.words[1])
    }

    /// One of [`omod`].
    pub fn output_scale(&self) -> u32 {
        if self.op.is_op3() { omod::OFF } else { alu1::OMOD.on(self.generation).get(self.words[1]) }
    }

    /// Whether it updates the execution mask.
    pub fn updates_mask(&self) -> bool {
        !self.op.is_op3() && alu1::UPDATE_EXEC.is_set(self.words[1])
    }

    /// Whether it updates the predicate.
    pub fn updates_predicate(&self) -> bool {
        !self.op.is_op3() && alu1::UPDATE_PRED.is_set(self.words[1])
    }

    /// One of [`pred_sel`](crate::r600::isa::pred_sel).
    pub fn predicate(&self) -> u32 {
        alu0::PRED_SEL.get(self.words[0])
    }

    /// The bank swizzle.
    pub fn bank_swizzle(&self) -> u32 {
        alu1::BANK_SWIZZLE.get(self.words[1])
    }

    /// The offset of an LDS access, in dwords.
    pub fn lds_offset(&self) -> u32 {
        let [word0, word1] = self.words;
        let low =
            [alu1::LDS_OFFSET_0, alu1::LDS_OFFSET_1, alu1::LDS_OFFSET_2, alu1::LDS_OFFSET_3].map(|bit| bit.get(word1));
        let high = [alu0::LDS_OFFSET_4, alu0::LDS_OFFSET_5].map(|bit| bit.get(word0));
        low.into_iter().chain(high).rev().fold(0, |offset, bit| offset << 1 | bit)
    }

    /// How many results it adds to LDS queues A and B.
    pub fn queues(&self) -> [bool; 2] {
        [self.lds.is_some_and(LdsOp::returns), self.lds == Some(LdsOp::Read2Ret)]
    }
}

impl Group {
    /// The instructions, in slot order.
    pub fn instructions(&self) -> impl Iterator<Item = &Alu> + Clone {
        self.slots.iter().flatten()
    }

    /// The instructions with their slots.
    pub fn by_slot(&self) -> impl Iterator<Item = (usize, &Alu)> + Clone {
        self.slots.iter().enumerate().filter_map(|(slot, alu)| Some((slot, alu.as_ref()?)))
    }

    /// Every operand that is read, in order.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.instructions().flat_map(Alu::operands)
    }

    /// Whether any operation has any of `flags`.
    pub fn has(&self, flags: AluFlags) -> bool {
        self.instructions().any(|alu| alu.op.has(flags))
    }

    /// Whether it removes the head of LDS queue A, and of B. However many operands ask, a queue moves once.
    pub fn pops(&self) -> [bool; 2] {
        [0, 1].map(|queue| self.operands().any(|operand| operand.source == Source::Queue { queue, pop: true }))
    }

    fn place(&mut self, alu: Alu) -> Result<(), Complaint> {
        let in_trans = match alu.op.slots(alu.generation) {
            Slots::Trans => true,
            Slots::Any => self.slots[alu.chan() & 3].is_some(),
            _ => false,
        };
        let slot = if in_trans { &mut self.slots[TRANS_SLOT] } else { &mut self.slots[alu.chan() & 3] };
        slot.replace(alu).map_or(Ok(()), |_| Err(Rule::SlotTaken.at(alu.word)))
    }
}

impl<'a> Groups<'a> {
    /// The groups from offset `start` to the end of `words`.
    pub fn new(words: &'a [u32], start: usize, generation: Generation) -> Self {
        Self { words, next: start, generation }
    }

    fn read(&self) -> Result<Group, Complaint> {
        let overrun = Rule::GroupOverrunsClause.at(self.next);
        let mut group = Group { word: self.next, end: self.next, slots: [None; 5], literals: [0; GROUP_LITERALS] };
        let mut literals = 0;
        loop {
            let &words = self.words.get(group.end..).and_then(|rest| rest.first_chunk()).ok_or(overrun)?;
            let alu = Alu::new(group.end, words, self.generation).ok_or(Rule::UnknownAlu.at(group.end))?;
            group.place(alu)?;
            group.end += 2;
            for operand in alu.operand_fields().filter(|operand| operand.source == Source::Literal) {
                literals = literals.max(usize::from(operand.chan | 1) + 1);
            }
            if alu0::LAST.is_set(words[0]) {
                break;
            }
        }
        let values = self.words.get(group.end..group.end + literals).ok_or(overrun)?;
        group.literals.iter_mut().zip(values).for_each(|(literal, &value)| *literal = value);
        group.end += literals;
        Ok(group)
    }
}

impl Iterator for Groups<'_> {
    type Item = Result<Group, Complaint>;

    fn next(&mut self) -> Option<Self::Item> {
        let group = (self.next < self.words.len()).then(|| self.read())?;
        self.next = group.as_ref().map_or(usize::MAX, |group| group.end);
        Some(group)
    }
}
