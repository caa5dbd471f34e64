//! A copy of a shader's declarations alone, as binary IR of a shader that only returns.
//!
//! Every record keeps its id, so that a value names the same variable in both. The copy ends after the last variable of
//! the interface, which front ends declare early, and what is left out before that becomes a `Nop`.

use zerocopy::{FromBytes, IntoBytes};

use super::buffer::{FIXED_RECORDS, RECORD_BYTES};
use super::{Ir, Op, Record, Space, Type, Value};
use crate::arena::Key;
use crate::bounded::copy_items;

impl Ir<'_> {
    /// Whether a record is in the excerpt in its own right, and not only as another's operand.
    fn is_of_interface(&self, value: Value) -> bool {
        match self[value].op() {
            Op::Variable => self.variable(value).space() != Space::Private,
            Op::Layout => self[value].count() != 0,
            op => matches!(op, Op::Mode | Op::Initial | Op::Entry),
        }
    }

    /// Calls `visit` for each record of the excerpt but the fixed ones, perhaps several times.
    fn for_each_in_excerpt(&self, visit: &mut dyn FnMut(Value)) {
        for value in self.globals().chain([Value::ENTRY]).filter(|&value| self.is_of_interface(value)) {
            let parts = self.operands(value).iter().chain([&value]);
            parts.filter(|part| part.index() >= FIXED_RECORDS).for_each(|&part| visit(part));
        }
    }

    /// The size of the excerpt.
    pub(crate) fn excerpt_bytes(&self) -> usize {
        let mut end = FIXED_RECORDS;
        self.for_each_in_excerpt(&mut |value| {
            end = end
                .max(value.index() + 1)
                .max(self[value].args[3].index() + self.blob(value).len().div_ceil(RECORD_BYTES));
        });
        (end + 1) * RECORD_BYTES
    }

    /// `output` is [so many](Self::excerpt_bytes) zeros.
    pub(crate) fn write_excerpt(&self, output: &mut [u8]) {
        let records = <[Record]>::mut_from_bytes(output).unwrap_or_default();
        copy_items(
            records.get_mut(..FIXED_RECORDS).unwrap_or_default(),
            self.records.get(..FIXED_RECORDS).unwrap_or_default(),
        );
        self.for_each_in_excerpt(&mut |value| {
            let (raw, blob) = (records.get_mut(self[value].args[3].index()..).unwrap_or_default(), self.blob(value));
            copy_items(raw.as_mut_bytes().get_mut(..blob.len()).unwrap_or_default(), blob);
            edit(records, value, |record| *record = self[value]);
        });
        let (count, mut previous) = (records.len() as u16, Value::NONE);
        let last = Value::new(count.wrapping_sub(1));
        edit(records, last, |record| *record = Record::new(Op::Return, Type::VOID, []));
        edit(records, Value::NONE, |header| header.args[3] = Value::new(count));
        let mut link = |records: &mut [Record], value| {
            edit(records, previous, |record| record.next = value);
            edit(records, value, |record| record.prev = previous);
            previous = value;
        };
        for value in self.globals().filter(|&value| value != last) {
            if records.get(value.index()).is_some_and(|record| record.op() != Op::Nop) {
                link(records, value);
            }
        }
        [Value::ENTRY, last, Value::NONE].into_iter().for_each(|value| link(records, value));
    }
}

fn edit(records: &mut [Record], value: Value, change: impl FnOnce(&mut Record)) {
    if let Some(record) = records.get_mut(value.index()) {
        change(record);
    }
}
