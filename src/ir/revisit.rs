//! Folds and numbers instructions that are in the shader already, in place, for the passes.

use super::builder::{has_parts, hash_list};
use super::numbering::hash;
use super::{Builder, Op, Record, Rewrites, Type, Value};
use crate::error::Result;

impl Builder<'_, '_, '_> {
    /// Folds and numbers an instruction that is in the shader already, with the cursor left at it or after it.
    /// Gives the value that now stands for it.
    pub(crate) fn revisit(&mut self, value: Value) -> Result<Value> {
        self.ir.resolve_operands(value);
        self.cursor = value;
        let (head, bits) = (self.ir[value].head(), self.ir[value].bits());
        if self.rewrites.contains(Rewrites::FOLD | Rewrites::NUMBER)
            && !self.has_failed()
            && let Some(ordered) = self.screen(head, bits)
            && self.values.insert_new(hash(head, ordered), value).is_some()
        {
            self.ir.overwrite(value, Record::from_parts(head, ordered));
            return Ok(value);
        }
        self.revisit_any(value)
    }

    #[inline(never)]
    fn revisit_any(&mut self, value: Value) -> Result<Value> {
        let better = if self.ir[value].is_pure() { self.improve(value) } else { value };
        self.status()?;
        if better != value {
            self.cursor = self.ir.next(value);
            self.ir.replace(value, better);
        }
        Ok(better)
    }

    /// As `revisit`, without folding, for an instruction of up to four operands that are up to date.
    #[inline]
    pub(crate) fn renumber(&mut self, value: Value) {
        let record = &self.ir[value];
        if !self.numbers(record) || self.has_failed() {
            return;
        }
        let hash = hash(record.head(), record.bits());
        if self.values.insert_new(hash, value).is_some() {
            return;
        }
        match self.values.find(hash, |other| has_parts(self.ir, other, record.head(), record.bits())) {
            Some(found) => {
                self.numbered += 1;
                self.ir.replace(value, found);
            }
            None => {
                let inserted = self.values.insert(hash, value);
                self.or_fail(inserted);
            }
        }
    }

    fn improve(&mut self, value: Value) -> Value {
        let mut record = self.ir[value];
        let is_list = record.count() > Record::INLINE_OPERANDS;
        let mut copy = [Value::NONE; Type::MAX_LANES];
        let mut operands = &copy[..0];
        if is_list || matches!(record.op(), Op::Dot | Op::Vector) {
            copy.iter_mut().zip(self.ir.operands(value)).for_each(|(to, from)| *to = *from);
            let Some(all) = copy.get(..record.count()) else { return value };
            operands = all;
        }
        if self.rewrites.contains(Rewrites::FOLD) {
            let folded = if operands.is_empty() { self.fold(&mut record) } else { self.fold_list(&record, operands) };
            if self.has_failed() {
                return value;
            }
            self.folded += u32::from(folded.is_some() || record.head() != self.ir[value].head());
            match folded {
                Some(simpler) => return simpler,
                None => self.ir.overwrite(value, record),
            }
        }
        if !self.numbers(&record) {
            return value;
        }
        let hash = if is_list { hash_list(&record, operands) } else { hash(record.head(), record.bits()) };
        if self.values.insert_new(hash, value).is_some() {
            return value;
        }
        let found = match is_list {
            true => self.find_list(hash, &record, operands),
            false => self.values.find(hash, |other| has_parts(self.ir, other, record.head(), record.bits())),
        };
        if let Some(found) = found {
            return if found == value { value } else { self.reuse(found) };
        }
        let inserted = self.values.insert(hash, value);
        self.or_fail(inserted);
        value
    }
}
