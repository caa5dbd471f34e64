//! Writes the control-flow words that start each clause.

use super::constants::Cover;
use super::{Formed, Run};
use crate::error::{Buffer, Error, Result};
use crate::r600::Errata;
use crate::r600::isa::{CfAluOp, CfOp, cf_alu_extended0, cf_alu0, cf_alu1, cf0, cf1};

/// What a marker must say about its clause.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub(super) words: usize,
    pub(super) cover: Cover,
    pub(super) loads_ar: bool,
    pub(super) updates_mask: bool,
    pub(super) ends_run: bool,
}

/// The markers of one run. Those that do not fit the buffer are only counted.
pub(super) struct Markers<'a> {
    run: &'a Run,
    buffer: &'a mut [u32],
    formed: Formed,
    address: u32,
    /// The run's kind, until a clause has taken it.
    kind: CfAluOp,
}

pub(super) fn require_room(formed: Formed, buffer: &[u32]) -> Result<Formed> {
    if formed.marker_words > buffer.len() {
        return Err(Error::no_room(Buffer::Output, size_of::<u32>().saturating_mul(formed.marker_words)));
    }
    Ok(formed)
}

impl<'a> Markers<'a> {
    #[inline]
    pub(super) fn new(run: &'a Run, buffer: &'a mut [u32]) -> Self {
        Self { run, buffer, formed: Formed::default(), address: run.address, kind: run.kind }
    }

    pub(super) fn formed(&self) -> Formed {
        self.formed
    }

    #[inline]
    pub(super) fn finish(self) -> Result<Formed> {
        require_room(self.formed, self.buffer)
    }

    #[inline]
    pub(super) fn add(&mut self, clause: &Summary) {
        let (chip, generation) = (self.run.chip, self.run.chip.generation());
        let mut kind = CfAluOp::Plain;
        if clause.ends_run || clause.updates_mask && self.kind == CfAluOp::PushBefore {
            core::mem::swap(&mut kind, &mut self.kind);
        }
        let extended = clause.cover.needs_extension();
        if kind == CfAluOp::PushBefore && (extended || self.run.nesting.needs_separate_push(chip)) {
            self.push();
            kind = CfAluOp::Plain;
        }
        if extended {
            self.extension(&clause.cover);
        }
        let slots = (clause.words / 2) as u32;
        let [word0, word1] = self.locks(&clause.cover, 0, kind);
        let flags = cf_alu1::USES_WATERFALL.on(generation).flag(clause.loads_ar && chip.has(Errata::WATERFALL))
            | cf_alu1::WHOLE_QUAD_MODE.flag(self.run.whole_quad);
        self.write([
            word0 | cf_alu0::ADDR.put(self.address),
            word1 | flags | cf_alu1::COUNT.put(slots.wrapping_sub(1)),
        ]);
        self.address += slots;
        self.formed.clauses += 1;
    }

    #[cold]
    fn push(&mut self) {
        let generation = self.run.chip.generation();
        let next = self.run.marker_address + (self.formed.marker_words / 2) as u32 + 1;
        let op = cf1::INST.on(generation).put(CfOp::Push.number(generation));
        self.write([cf0::ADDR.on(generation).put(next), op | cf1::BARRIER.mask()]);
    }

    #[cold]
    fn extension(&mut self, cover: &Cover) {
        use cf_alu_extended0::{BANK_INDEX_MODE0, BANK_INDEX_MODE1, BANK_INDEX_MODE2, BANK_INDEX_MODE3};
        let [word0, word1] = self.locks(cover, 2, CfAluOp::Extended);
        let fields = [BANK_INDEX_MODE0, BANK_INDEX_MODE1, BANK_INDEX_MODE2, BANK_INDEX_MODE3].into_iter().enumerate();
        self.write([fields.fold(word0, |word, (set, field)| word | field.put(cover.set(set).bank_index)), word1]);
    }

    /// The words of a marker of this kind with two of the locks.
    #[inline]
    fn locks(&self, cover: &Cover, first_set: usize, kind: CfAluOp) -> [u32; 2] {
        let (first, second) = (cover.set(first_set), cover.set(first_set + 1));
        let word0 = cf_alu0::BANK0.put(first.bank) | cf_alu0::BANK1.put(second.bank) | cf_alu0::MODE0.put(first.mode);
        let word1 = cf_alu1::MODE1.put(second.mode) | cf_alu1::LINE0.put(first.line) | cf_alu1::LINE1.put(second.line);
        [word0, word1 | cf_alu1::INST.put(kind.number(self.run.chip.generation())) | cf_alu1::BARRIER.mask()]
    }

    #[inline]
    fn write(&mut self, words: [u32; 2]) {
        if let Some(place) = self.buffer.as_chunks_mut().0.get_mut(self.formed.marker_words / 2) {
            *place = words;
        }
        self.formed.marker_words += 2;
    }
}
