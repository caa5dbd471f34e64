//! Walks along the order of the records.

use super::{Ir, Op, Record, Value};

impl Ir<'_> {
    /// The record after `value` in the order. The first follows `Value::NONE`, which also follows the last.
    #[cfg_attr(not(small), inline(always))]
    pub fn next(&self, value: Value) -> Value {
        self[value].next
    }

    /// The record before `value` in the order.
    #[cfg_attr(not(small), inline(always))]
    pub fn prev(&self, value: Value) -> Value {
        self[value].prev
    }

    /// The records after `start` and before `end`.
    #[cfg_attr(not(small), inline(always))]
    pub fn between(&self, start: Value, end: Value) -> impl Iterator<Item = Value> {
        self.records_between(start, end).map(|(value, _)| value)
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn records_between(&self, start: Value, end: Value) -> impl Iterator<Item = (Value, &Record)> {
        let mut next = self.next(start);
        core::iter::from_fn(move || {
            let value = Some(next).filter(|&value| value != end && value.is_some())?;
            let record = &self[value];
            next = record.next;
            Some((value, record))
        })
    }

    /// The body without the [leading loads](super::Facts::last_leading_load). Each record is looked up only once.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn walk_work(&self) -> impl Iterator<Item = (Value, &Record)> {
        self.records_between(self.before_work(), Value::NONE)
    }

    /// The records after `start`, from the last to the first.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn walk_back_to(&self, start: Value) -> impl Iterator<Item = (Value, &Record)> {
        let mut prev = self.prev(Value::NONE);
        core::iter::from_fn(move || {
            let value = Some(prev).filter(|&value| value != start)?;
            let record = &self[value];
            prev = record.prev;
            Some((value, record))
        })
    }

    /// Constants and declarations.
    pub fn globals(&self) -> impl Iterator<Item = Value> {
        self.between(Value::NONE, Value::ENTRY)
    }

    /// Everything after the entry label.
    pub fn body(&self) -> impl Iterator<Item = Value> {
        self.between(Value::ENTRY, Value::NONE)
    }

    /// The phis that open a block.
    pub fn phis(&self, label: Value) -> impl Iterator<Item = Value> {
        self.between(label, Value::NONE).take_while(|&value| self[value].op() == Op::Phi)
    }
}
