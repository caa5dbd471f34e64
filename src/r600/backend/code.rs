//! The program's words as the scheduler writes them, and their linking once the registers are known.

use super::graph::NodeId;
use super::lives::Lives;
use crate::arena::{Arena, List, Scratch};
use crate::error::{Error, ErrorKind, Result};
use crate::r600::clauses::{self, Constant, MAX_MARKER_WORDS, Nesting, Run, Site};
use crate::r600::isa::{
    CfAluOp, CfOp, alu0, alu1, cf_alu0, cf_alu1, cf0, cf1, export_type, export0, export1, fetch_count, fetch0, fetch1,
    operand,
};
use crate::r600::{Chip, Errata, Generation};

/// STACK_SIZE is a byte.
const MAX_STACK_SIZE: u32 = 255;

/// An instruction, and the homes whose registers go into it: what it writes, then what it reads.
#[derive(Clone, Copy)]
pub(super) struct Pending<const WORDS: usize> {
    pub words: [u32; WORDS],
    pub homes: [NodeId; 2],
}

impl<const WORDS: usize> Default for Pending<WORDS> {
    fn default() -> Self {
        Self { words: [0; WORDS], homes: [0; 2] }
    }
}

/// An open if or loop.
#[derive(Clone, Copy, Default)]
struct Open {
    /// Its JUMP or LOOP_START.
    start: u32,
    /// Its ELSE, or 0; for a loop, where its breaks begin in `Code::breaks`.
    middle: u32,
}

pub(super) struct Code<'s> {
    chip: Chip,
    /// Clause addresses count from the start of their own kind until linking. Exports and writes have their data's
    /// home, then their index's.
    control: List<'s, Pending<2>>,
    pub alu: List<'s, [u32; 2]>,
    /// For each pair of `alu`: its three operands' homes and its result's.
    pub alu_homes: List<'s, [NodeId; 4]>,
    /// The uniforms that the open ALU clause reads, in order.
    pub constants: List<'s, Constant>,
    /// Whether the uniforms are in the constant file instead, and need no locks.
    pub has_constant_file: bool,
    /// Where each is read.
    pub sites: List<'s, Site>,
    pub fetches: List<'s, Pending<3>>,
    clause_start: usize,
    /// The last control-flow instruction that anything jumps to.
    last_target: u32,
    open: List<'s, Open>,
    breaks: List<'s, u32>,
    nesting: Nesting,
    pub stack_size: u32,
}

impl<'s> Code<'s> {
    pub(super) fn new(chip: Chip, scratch: Scratch<'s>, slots: usize, others: usize) -> Result<Self> {
        Ok(Self {
            chip,
            control: scratch.list(others + 6)?,
            alu: scratch.list(slots)?,
            alu_homes: scratch.list(slots)?,
            constants: scratch.list(slots.min(128))?,
            has_constant_file: false,
            sites: scratch.list(slots.min(128))?,
            fetches: scratch.list(others)?,
            clause_start: 0,
            last_target: 0,
            open: scratch.list(0)?,
            breaks: scratch.list(0)?,
            nesting: Nesting::default(),
            stack_size: 0,
        })
    }

    fn generation(&self) -> Generation {
        self.chip.generation()
    }

    fn here(&self) -> u32 {
        self.control.len() as u32
    }

    /// The slots of the open ALU clause.
    #[inline]
    pub(super) fn clause_slots(&self) -> usize {
        self.alu.len() - self.clause_start
    }

    #[inline]
    pub(super) fn end_alu_clause(&mut self, kind: CfAluOp) -> Result<()> {
        if self.clause_slots() == 0 { Ok(()) } else { self.mark_alu_clause(kind) }
    }

    fn mark_alu_clause(&mut self, kind: CfAluOp) -> Result<()> {
        let mut run = Run::new(self.chip);
        (run.address, run.marker_address, run.kind, run.nesting) =
            (self.clause_start as u32, self.here(), kind, self.nesting);
        let mut markers = [0; MAX_MARKER_WORDS];
        let groups = self.alu.get_mut(self.clause_start..).unwrap_or_default().as_flattened_mut();
        let constants = if self.has_constant_file { &[] } else { &*self.constants };
        let formed = clauses::form_at_sites(&run, groups, constants, &self.sites, &mut markers);
        // The markers have room for one clause.
        let formed = match formed {
            Ok(formed) if formed.clauses == 1 => formed,
            Err(error) if error.kind() == ErrorKind::Limit => return Err(error),
            other => {
                debug_assert!(false, "the groups form {other:?}");
                return Err(Error::internal("the scheduler's groups do not form one ALU clause"));
            }
        };
        for &words in markers.as_chunks().0.iter().take(formed.marker_words / 2) {
            self.control.push(Pending { words, homes: [0; 2] })?;
        }
        self.clause_start = self.alu.len();
        self.constants.clear();
        self.sites.clear();
        Ok(())
    }

    /// Word 1 of a control-flow instruction, with no other field.
    pub(super) fn opcode(op: CfOp, generation: Generation) -> u32 {
        cf1::INST.on(generation).put(op.number(generation)) | cf1::BARRIER.mask()
    }

    /// Adds an instruction, and gives its address.
    pub(super) fn add(&mut self, op: CfOp, address: u32, fields: u32) -> Result<u32> {
        self.control.push(Pending { words: [address, Self::opcode(op, self.generation()) | fields], homes: [0; 2] })?;
        Ok(self.here() - 1)
    }

    /// Adds an export or a memory write.
    pub(super) fn add_transfer(&mut self, transfer: Pending<2>) -> Result<()> {
        self.control.push(transfer)
    }

    /// Makes a clause of the fetches from `first` on.
    pub(super) fn end_fetch_clause(&mut self, op: CfOp, first: usize, is_for_valid_pixels: bool) -> Result<()> {
        let (more, generation) = ((self.fetches.len() - first).wrapping_sub(1) as u32, self.generation());
        let mode = cf1::VALID_PIXEL_MODE.on(generation).flag(is_for_valid_pixels);
        self.add(op, 2 * first as u32, fetch_count(more, generation) | mode).map(drop)
    }

    fn deepen(&mut self, start: u32, middle: u32) -> Result<()> {
        self.stack_size = self.stack_size.max(self.nesting.stack_size(self.chip));
        if self.stack_size > MAX_STACK_SIZE {
            return Err(Error::limit(MAX_STACK_SIZE, "stack entries for nested ifs and loops"));
        }
        self.open.push(Open { start, middle })
    }

    fn aim(&mut self, jump: u32, target: u32, pops: u32) {
        let [word0, word1] = &mut self.control[jump].words;
        (*word0, *word1) = (target, *word1 | cf1::POP_COUNT.put(pops));
        self.last_target = self.last_target.max(target);
    }

    /// The open ALU clause ends with the predicate.
    pub(super) fn begin_if(&mut self) -> Result<()> {
        self.end_alu_clause(CfAluOp::PushBefore)?;
        self.nesting.ifs += 1;
        let jump = self.add(CfOp::Jump, 0, 0)?;
        self.deepen(jump, 0)
    }

    pub(super) fn begin_else(&mut self) -> Result<()> {
        self.end_alu_clause(CfAluOp::Plain)?;
        let middle = self.add(CfOp::Else, 0, 0)?;
        self.open.top().middle = middle;
        Ok(())
    }

    pub(super) fn end_if(&mut self) -> Result<()> {
        let Open { start, mut middle } = self.open.pop_top();
        if self.clause_slots() != 0 {
            self.end_alu_clause(CfAluOp::PopAfter)?;
        } else {
            if middle + 1 == self.here() {
                self.control.pop();
                middle = 0;
            }
            self.add(CfOp::Pop, self.here() + 1, cf1::POP_COUNT.put(1))?;
        }
        self.nesting.ifs -= 1;
        if middle != 0 {
            self.aim(start, middle, 0);
        }
        self.aim(if middle != 0 { middle } else { start }, self.here(), 1);
        Ok(())
    }

    pub(super) fn begin_loop(&mut self, is_for_valid_pixels: bool) -> Result<()> {
        self.end_alu_clause(CfAluOp::Plain)?;
        self.nesting.loops += 1;
        let mode = cf1::VALID_PIXEL_MODE.on(self.generation()).flag(is_for_valid_pixels);
        let start = self.add(CfOp::LoopStartDx10, 0, mode)?;
        self.deepen(start, self.breaks.len() as u32)
    }

    pub(super) fn add_break(&mut self) -> Result<()> {
        self.end_alu_clause(CfAluOp::Plain)?;
        let at = self.add(CfOp::LoopBreak, 0, 0)?;
        self.breaks.push(at)
    }

    pub(super) fn end_loop(&mut self) -> Result<()> {
        self.end_alu_clause(CfAluOp::Plain)?;
        let Open { start, middle: first_break } = self.open.pop_top();
        let end = self.add(CfOp::LoopEnd, start + 1, 0)?;
        self.nesting.loops -= 1;
        self.aim(start, end + 1, 0);
        while self.breaks.len() > first_break as usize {
            let at = self.breaks.pop_top();
            self.aim(at, end, 0);
        }
        Ok(())
    }

    /// Marks the end of the program. `ends_with_export` says that the last instruction can carry the mark.
    pub(super) fn end_program(&mut self, ends_with_export: bool) -> Result<()> {
        self.end_alu_clause(CfAluOp::Plain)?;
        let generation = self.generation();
        if CfOp::End.exists(generation) {
            return self.add(CfOp::End, 0, 0).map(drop);
        } else if !ends_with_export {
            self.add(CfOp::Nop, 0, 0)?;
        }
        let last = self.here() - 1;
        self.control[last].words[1] |= cf1::END_OF_PROGRAM.on(generation).mask();
        Ok(())
    }

    /// Fills in the registers, and lays out the control flow and then the clauses.
    pub(super) fn link<'o>(mut self, lives: &Lives, output: &Arena<'o>) -> Result<&'o [u32]> {
        let register = |home: NodeId| u32::from(lives.homes[home].register);
        self.join_exports(register);
        let (control, alu, fetches) = (self.control.len(), self.alu.len(), 2 * self.fetches.len());
        // Fetches start on an even address. Putting them first or last nearly always avoids padding.
        let (alu_start, fetch_start) = if control % 2 == 0 || fetches == 0 {
            (control + fetches, control)
        } else {
            (control, (control + alu + 1) & !1)
        };
        let pairs = output.lasting((alu_start + alu).max(fetch_start + fetches), [0u32; 2])?;
        let generation = self.generation();
        for (pair, &Pending { words: [word0, word1], homes: [data, index] }) in
            pairs.iter_mut().zip(self.control.iter())
        {
            let word0 = if cf1::IS_ALU.is_set(word1) {
                let is_extension = cf_alu1::INST.get(word1) == CfAluOp::Extended.number(generation);
                word0 + cf_alu0::ADDR.put(if is_extension { 0 } else { alu_start as u32 })
            } else if CfOp::from_number(cf1::INST.on(generation).get(word1), generation)
                .is_some_and(CfOp::is_fetch_clause)
            {
                word0 + cf0::ADDR.on(generation).put(fetch_start as u32)
            } else {
                word0 | export0::GPR.put(register(data)) | export0::INDEX_GPR.put(register(index))
            };
            *pair = [word0, word1];
        }
        let slots = self.alu.iter().zip(self.alu_homes.iter());
        for (pair, (&[word0, word1], &[a, b, c, result])) in
            pairs.get_mut(alu_start..).unwrap_or_default().iter_mut().zip(slots)
        {
            let select = |home| operand::SEL.put(register(home));
            // Only the OP2 form can be without a register, and there the bit is the write mask.
            let unwritten = alu1::WRITE.flag(result != 0 && !lives.homes[result].needs_register);
            let word1 = word1 & !unwritten | alu1::SRC2.put(select(c)) | alu1::DST_GPR.put(register(result));
            *pair = [word0 | alu0::SRC0.put(select(a)) | alu0::SRC1.put(select(b)), word1];
        }
        let places = pairs.get_mut(fetch_start..).unwrap_or_default().as_chunks_mut().0;
        for (place, &Pending { words: [word0, word1, word2], homes: [result, source] }) in
            places.iter_mut().zip(self.fetches.iter())
        {
            *place = [
                [word0 | fetch0::SRC_GPR.put(register(source)), word1 | fetch1::DST_GPR.put(register(result))],
                [word2, 0],
            ];
        }
        Ok(pairs.as_flattened())
    }

    /// Joins the final exports into bursts where registers and targets both count up. Emulators take only bursts of colours.
    fn join_exports(&mut self, register: impl Fn(NodeId) -> u32) {
        let (generation, is_emulated) = (self.generation(), self.chip.has(Errata::EMULATED));
        let (inst, burst, end) =
            (cf1::INST.on(generation), export1::BURST_COUNT.on(generation), cf1::END_OF_PROGRAM.on(generation));
        let is = |word1: u32, op: CfOp| inst.get(word1) == op.number(generation);
        let mut kept = self.last_target as usize;
        for at in kept + 1..self.control.len() {
            let (first, next) = (self.control[kept], self.control[at]);
            let length = burst.get(first.words[1]) + 1;
            let continues = is(first.words[1], CfOp::Export)
                && (is(next.words[1], CfOp::Export) || is(next.words[1], CfOp::ExportDone))
                && length <= burst.max()
                && (!is_emulated || export0::TYPE.get(first.words[0]) == export_type::PIXEL)
                && next.words[0] == first.words[0] + length
                && register(next.homes[0]) == register(first.homes[0]) + length
                && (first.words[1] ^ next.words[1]) & !(inst.mask() | burst.mask() | end.mask()) == 0;
            if continues {
                self.control[kept].words[1] = next.words[1] | burst.put(length);
            } else {
                kept += 1;
                self.control[kept] = next;
            }
        }
        self.control.truncate(kept + 1);
    }
}
