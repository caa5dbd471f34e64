//! Compaction: drops the records that are out of the order, and numbers the rest in layout order, in place.

use super::{Ir, Record, Traits, Value};
use crate::arena::{Key, Scratch, Table};
use crate::bounded::Bounded;
use crate::error::Result;

impl Ir<'_> {
    /// The field that names the first raw record that `record` owns, and how many it owns.
    #[cfg_attr(not(small), inline(always))]
    fn raw_records(record: &Record) -> Option<(usize, usize)> {
        if record.op().is(Traits::BLOB) {
            Some((3, record.args[2].index().div_ceil(size_of::<Record>())))
        } else {
            (record.count() > Record::INLINE_OPERANDS).then(|| (0, Self::records_for(record.count()) - 1))
        }
    }

    /// Every `Value` held outside the IR is stale afterwards. If it fails, nothing has changed.
    pub(crate) fn compact(&mut self, scratch: Scratch) -> Result<()> {
        self.resolve_all();
        scratch.scope(|scratch| {
            let mut places = scratch.table(self.record_count(), Value::NONE)?;
            let count = self.choose_places(&mut places);
            self.rename(&places);
            self.facts.last_leading_load = places[self.facts.last_leading_load];
            self.move_to_places(&mut places);
            self.truncate(count);
            Ok(())
        })
    }

    /// Gives the number of records that stay.
    fn choose_places(&self, places: &mut Table<Value>) -> usize {
        let mut count = Value::ENTRY.id() + 1;
        let mut place = |old: usize| {
            places[old] = Value::new(count);
            count = count.wrapping_add(1);
        };
        for (value, record) in self.records_between(Value::NONE, Value::NONE) {
            if value == Value::ENTRY {
                continue;
            }
            place(value.index());
            if let Some((field, records)) = Self::raw_records(record) {
                let first = record.args[Bounded(field)].index();
                (first..first + records).for_each(&mut place);
            }
        }
        places[Value::ENTRY] = Value::ENTRY;
        count.into()
    }

    /// Folding puts the older of two variable operands first. This keeps that so when their ids cross.
    #[cfg_attr(not(small), inline(always))]
    fn rename_operands(&mut self, value: Value, places: &Table<Value>) {
        let record = &mut self[value];
        let [a, b, ..] = record.args;
        match record.count() {
            0 => {}
            1 => record.args[0] = places[a],
            2 => {
                let (new_a, new_b) = (places[a], places[b]);
                (record.args[0], record.args[1]) = (new_a, new_b);
                if record.op().is(Traits::COMMUTES)
                    && (a.id() < b.id()) != (new_a.id() < new_b.id())
                    && self.constant(a).or(self.constant(b)).is_none()
                {
                    self[value].args.swap(0, 1);
                }
            }
            _ => self.operands_mut(value).iter_mut().for_each(|operand| *operand = places[*operand]),
        }
    }

    fn rename(&mut self, places: &Table<Value>) {
        let mut value = Value::NONE;
        loop {
            self.rename_operands(value, places);
            let record = &mut self[value];
            if let Some((field, records)) = Self::raw_records(record) {
                let first = &mut record.args[Bounded(field)];
                *first = if records == 0 { Value::NONE } else { places[*first] };
            }
            value = record.next;
            (record.prev, record.next) = (places[record.prev], places[record.next]);
            if !value.is_some() {
                return;
            }
        }
    }

    /// Each record that is put where it belongs displaces the next to be moved, unless that is dead or has moved.
    fn move_to_places(&mut self, places: &mut Table<Value>) {
        for index in 0..places.len() {
            let mut there = core::mem::take(&mut places[index]);
            if !there.is_some() {
                continue;
            }
            let mut moving = self[Value::new(index as u16)];
            while there.is_some() {
                moving = core::mem::replace(&mut self[there], moving);
                there = core::mem::take(&mut places[there]);
            }
        }
    }
}
