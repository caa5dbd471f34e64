//! Control-flow instructions.

use core::ops::Range;

use super::{Fetch, Gds, Groups};
use crate::r600::isa::{
    CfAluOp, CfOp, LINE_SIZE, cf_alu_extended0, cf_alu0, cf_alu1, cf0, cf1, export0, export1, lock_mode, mem_stream,
    swizzle,
};
use crate::r600::{Complaint, Generation, Rule};

/// Machine code for one generation.
#[derive(Clone, Copy, Debug)]
pub struct Program<'a> {
    code: &'a [u32],
    generation: Generation,
}

/// A control-flow instruction. ALU_EXTENDED counts as part of the marker after it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Cf {
    /// Where it starts, in 64-bit units.
    pub address: u32,
    /// Where the next one starts.
    pub next: u32,
    /// Its last two words.
    pub words: [u32; 2],
    /// Whether the program ends after it. A fetch shader ends with its RETURN.
    pub ends: bool,
    /// What it does.
    pub kind: CfKind,
}

/// The four layouts of a control-flow instruction.
#[derive(Clone, Copy, Debug)]
pub enum CfKind {
    /// Runs ALU groups.
    Alu(AluClause),
    /// Runs fetches.
    Fetch(FetchClause),
    /// Exports registers, or writes them to memory.
    Transfer(Transfer),
    /// Anything else.
    Flow {
        /// The operation.
        op: CfOp,
        /// The address field.
        target: u32,
        /// How many stack elements it may pop.
        pop_count: u32,
    },
}

/// A constant-cache lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lock {
    /// One of [`lock_mode`].
    pub mode: u32,
    /// The bank.
    pub bank: u32,
    /// The first line.
    pub line: u32,
    /// One of [`cf_index`](crate::r600::isa::cf_index).
    pub bank_index: u32,
}

/// An ALU clause's marker.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AluClause {
    /// What it does to the stack.
    pub op: CfAluOp,
    /// Where the groups start, in 64-bit units.
    pub address: u32,
    /// Their length in those units.
    pub slots: u32,
    /// The locks. The last two need ALU_EXTENDED.
    pub locks: [Lock; 4],
}

/// A fetch clause's marker.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct FetchClause {
    /// The kind of clause.
    pub op: CfOp,
    /// Where the fetches start, in 64-bit units.
    pub address: u32,
    /// How many there are.
    pub count: u32,
}

/// An export or a memory access. [`export0`] and [`export1`] name the rest of its fields.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transfer {
    /// The operation.
    pub op: CfOp,
    /// An [`export_type`](crate::r600::isa::export_type) or a [`memory_type`](crate::r600::isa::memory_type).
    pub kind: u32,
    /// The first target or element.
    pub base: u32,
    /// The first register.
    pub gpr: u32,
    /// How many registers.
    pub burst: u32,
    /// What each channel takes. A memory access has its mask here, as x, y, z, w or masked.
    pub selects: [u8; 4],
    /// The stream of a ring write or of stream-out.
    pub stream: u8,
    /// The buffer of stream-out.
    pub buffer: u8,
}

impl Lock {
    /// The constants that it holds.
    pub fn constants(&self) -> Range<u32> {
        self.line * LINE_SIZE..(self.line + self.mode.min(lock_mode::TWO_LINES)) * LINE_SIZE
    }

    fn pair([word0, word1]: [u32; 2]) -> [Self; 2] {
        let lock = |mode, bank, line| Self { mode, bank, line, bank_index: 0 };
        [
            lock(cf_alu0::MODE0.get(word0), cf_alu0::BANK0.get(word0), cf_alu1::LINE0.get(word1)),
            lock(cf_alu1::MODE1.get(word1), cf_alu0::BANK1.get(word0), cf_alu1::LINE1.get(word1)),
        ]
    }
}

impl AluClause {
    /// The offsets of its words.
    pub fn words(&self) -> Range<usize> {
        2 * self.address as usize..2 * (self.address + self.slots) as usize
    }
}

impl FetchClause {
    /// The offsets of its words.
    pub fn words(&self) -> Range<usize> {
        let start = (self.address as usize).saturating_mul(2);
        start..start.saturating_add(Fetch::WORDS * self.count as usize)
    }
}

impl Transfer {
    /// Whether it is an export, and not a memory access.
    pub fn is_export(&self) -> bool {
        matches!(self.op, CfOp::Export | CfOp::ExportDone)
    }

    /// Whether it writes the ring of an ES or a GS.
    pub fn is_ring_write(&self) -> bool {
        CfOp::MEM_RINGS.contains(&self.op)
    }

    fn new(op: CfOp, [word0, word1]: [u32; 2], generation: Generation) -> Self {
        let added = cf1::INST.on(generation).get(word1).wrapping_sub(op.number(generation));
        let ring = CfOp::MEM_RINGS.iter().position(|&ring| ring == op);
        let mut transfer = Self {
            op,
            kind: export0::TYPE.get(word0),
            base: export0::ARRAY_BASE.get(word0),
            gpr: export0::GPR.get(word0),
            burst: export1::BURST_COUNT.on(generation).get(word1) + 1,
            selects: swizzle::unpack(export1::SWIZZLE.get(word1)),
            stream: ring.map_or(mem_stream::STREAM.on(generation).get(added) as u8, |stream| stream as u8),
            buffer: mem_stream::BUFFER.get(added) as u8,
        };
        if !transfer.is_export() {
            let mask = export1::COMP_MASK.get(word1);
            transfer.selects =
                [0, 1, 2, 3].map(|chan| if mask >> chan & 1 == 1 { chan } else { swizzle::MASKED as u8 });
        }
        transfer
    }
}

impl Cf {
    /// The offset of its first word.
    pub fn word(&self) -> usize {
        2 * self.address as usize
    }

    /// The stream of an emit or a cut.
    pub fn stream(&self, generation: Generation) -> u32 {
        cf1::COUNT.on(generation).get(self.words[1])
    }

    /// Whether it starts with ALU_EXTENDED.
    pub fn is_extended(&self) -> bool {
        self.next - self.address == 2
    }
}

impl<'a> Program<'a> {
    /// A view of `code`, which is in the host's byte order.
    pub fn new(code: &'a [u32], generation: Generation) -> Self {
        Self { code, generation }
    }

    /// The control-flow instructions in order, up to the end of the program or the first that cannot be read.
    pub fn instructions(self) -> impl Iterator<Item = Result<Cf, Complaint>> + Clone + 'a {
        core::iter::successors(Some(self.at(0)), move |last| match last {
            Ok(cf) if !cf.ends => Some(self.at(cf.next)),
            _ => None,
        })
    }

    /// The control-flow instruction at `address`. Its clause, if it has one, is inside the code.
    pub fn at(self, address: u32) -> Result<Cf, Complaint> {
        let words = self.pair(address).ok_or(Rule::NoEnd.at(self.code.len()))?;
        let cf =
            if cf1::IS_ALU.is_set(words[1]) { self.alu_marker(address, words) } else { self.other(address, words) };
        let cf = cf.map_err(|rule| rule.at(2 * address as usize))?;
        let body = match cf.kind {
            CfKind::Alu(clause) => clause.words(),
            CfKind::Fetch(clause) => clause.words(),
            _ => 0..0,
        };
        if body.end <= self.code.len() { Ok(cf) } else { Err(Rule::ClauseOutside.at(cf.word())) }
    }

    /// The groups of an ALU clause.
    pub fn groups(self, clause: &AluClause) -> Groups<'a> {
        let words = clause.words();
        Groups::new(self.code.get(..words.end).unwrap_or_default(), words.start, self.generation)
    }

    /// The instructions of a fetch clause; none for a GDS clause.
    pub fn fetches(self, clause: &FetchClause) -> impl Iterator<Item = Result<Fetch, Complaint>> + use<'a> {
        self.body(clause, clause.op != CfOp::Gds).map(move |(word, words)| Fetch::new(word, words, self.generation))
    }

    /// The instructions of a GDS clause; none for any other.
    pub fn gds(self, clause: &FetchClause) -> impl Iterator<Item = Result<Gds, Complaint>> + use<'a> {
        self.body(clause, clause.op == CfOp::Gds).map(move |(word, words)| Gds::new(word, words, self.generation))
    }

    /// The offset and the words of each instruction of a clause that `is_wanted`.
    fn body(
        self,
        clause: &FetchClause,
        is_wanted: bool,
    ) -> impl Iterator<Item = (usize, [u32; Fetch::WORDS])> + use<'a> {
        let body = self.code.get(clause.words()).filter(|_| is_wanted).unwrap_or_default();
        let start = clause.words().start;
        body.as_chunks().0.iter().enumerate().map(move |(index, &words)| (start + index * Fetch::WORDS, words))
    }

    fn pair(self, address: u32) -> Option<[u32; 2]> {
        self.code.as_chunks().0.get(address as usize).copied()
    }

    fn alu_op(self, [_, word1]: [u32; 2]) -> Option<CfAluOp> {
        CfAluOp::from_number(cf_alu1::INST.get(word1), self.generation)
    }

    fn alu_marker(self, address: u32, first: [u32; 2]) -> Result<Cf, Rule> {
        let mut op = self.alu_op(first).ok_or(Rule::UnknownCf)?;
        let (mut words, mut extension, mut next) = (first, [0; 2], address + 1);
        if op == CfAluOp::Extended {
            (words, extension) = (self.pair(next).ok_or(Rule::LoneExtended)?, first);
            op = self.alu_op(words).filter(|&op| op != CfAluOp::Extended).ok_or(Rule::LoneExtended)?;
            next += 1;
        }
        let ([lock0, lock1], [lock2, lock3]) = (Lock::pair(words), Lock::pair(extension));
        let mut locks = [lock0, lock1, lock2, lock3];
        for (lock, (_, field)) in locks.iter_mut().zip(cf_alu_extended0::ALL) {
            lock.bank_index = field.on(self.generation).get(extension[0]);
        }
        let (start, slots) = (cf_alu0::ADDR.get(words[0]), cf_alu1::COUNT.get(words[1]) + 1);
        Ok(Cf { address, next, words, ends: false, kind: CfKind::Alu(AluClause { op, address: start, slots, locks }) })
    }

    fn other(self, address: u32, words: [u32; 2]) -> Result<Cf, Rule> {
        let (generation, [word0, word1]) = (self.generation, words);
        let number = cf1::INST.on(generation).get(word1);
        let first = number & !(mem_stream::BUFFER.mask() | mem_stream::STREAM.on(generation).mask());
        let number = if first == CfOp::MemStream.number(generation) { first } else { number };
        let op = CfOp::from_number(number, generation).ok_or(Rule::UnknownCf)?;
        let target = cf0::ADDR.on(generation).get(word0);
        let kind = if op.is_fetch_clause() {
            let count = cf1::COUNT.on(generation).get(word1) | cf1::COUNT_3.on(generation).get(word1) << 3;
            CfKind::Fetch(FetchClause { op, address: target, count: count + 1 })
        } else if op.is_export_or_memory() {
            CfKind::Transfer(Transfer::new(op, words, generation))
        } else {
            CfKind::Flow { op, target, pop_count: cf1::POP_COUNT.get(word1) }
        };
        let ends = matches!(op, CfOp::End | CfOp::Return) || cf1::END_OF_PROGRAM.on(generation).is_set(word1);
        Ok(Cf { address, next: address + 1, words, ends, kind })
    }
}
