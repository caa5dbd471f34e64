//! Compaction: drops the records that are out of the order, and numbers the rest in layout order, in place.

use super::{Ir, Record, Traits, Value};
use crate::arena::{Key, Scratch, Table};
use crate::bounded::Bounded;
use crate::error::Result;

impl Ir<'_> {
    /// The field that names the first raw record that `value` owns, and how many it owns.
    fn raw_records(&self, value: Value) -> Option<(usize, usize)> {
        let record = &self[value];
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
        for value in self.globals().chain(self.body()) {
            place(value.index());
            if let Some((field, records)) = self.raw_records(value) {
                let first = self[value].args[Bounded(field)].index();
                (first..first + records).for_each(&mut place);
            }
        }
        places[Value::ENTRY] = Value::ENTRY;
        count.into()
    }

    /// Folding puts the older of two variable operands first. This keeps that so when their ids cross.
    fn keep_operand_order(&mut self, value: Value, places: &Table<Value>) {
        let [a, b, ..] = self[value].args;
        if self[value].op().is(Traits::COMMUTES)
            && (a.id() < b.id()) != (places[a].id() < places[b].id())
            && self.constant(a).or(self.constant(b)).is_none()
        {
            self[value].args.swap(0, 1);
        }
    }

    fn rename(&mut self, places: &Table<Value>) {
        let mut value = Value::NONE;
        loop {
            self.keep_operand_order(value, places);
            self.operands_mut(value).iter_mut().for_each(|operand| *operand = places[*operand]);
            let raw = self.raw_records(value);
            let record = &mut self[value];
            if let Some((field, records)) = raw {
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

    /// Each swap puts one record where it belongs.
    fn move_to_places(&mut self, places: &mut Table<Value>) {
        for index in 0..self.record_count() {
            let here = Value::new(index as u16);
            while places[here].is_some() && places[here] != here {
                let there = places[here];
                (self[here], self[there]) = (self[there], self[here]);
                (places[here], places[there]) = (places[there], there);
            }
        }
    }
}
