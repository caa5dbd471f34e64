//! The edits that keep the buffer of records whole: adding, moving, replacing and removing.

use zerocopy::{IntoBytes, transmute_ref};

use super::buffer::{FIXED_RECORDS, RECORD_BYTES};
use super::{Ir, Op, Record, Space, Type, Value, Variable};
use crate::arena::{Fault, Key};
use crate::bounded::copy_items;
use crate::error::{Error, Result};

impl Ir<'_> {
    /// Makes sure that `records` more can be added, so that an edit cannot fail half-way.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn reserve(&mut self, records: usize) -> Result<()> {
        if self.try_reserve(records) { Ok(()) } else { Err(self.shortage(records)) }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn try_reserve(&mut self, records: usize) -> bool {
        self.has_room_for(records) || (self.has_ids(records) && self.records.try_reserve(records))
    }

    #[cfg_attr(not(small), inline(always))]
    fn has_ids(&self, records: usize) -> bool {
        records <= Self::MAX_RECORDS - self.records.len()
    }

    /// Why `records` more could not be added.
    #[cold]
    pub(super) fn shortage(&self, records: usize) -> Error {
        if self.has_ids(records) {
            self.records.no_room(records)
        } else {
            Error::limit(Self::MAX_RECORDS as u32, "IR records")
        }
    }

    /// The records that an instruction with this many operands takes.
    pub(crate) const fn records_for(operands: usize) -> usize {
        if operands <= Record::INLINE_OPERANDS { 1 } else { 1 + (operands * size_of::<Value>()).div_ceil(RECORD_BYTES) }
    }

    /// Adds a record that is not yet in the order, as every if and loop has its last label added.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn add(&mut self, record: Record) -> Result<Value> {
        if !self.records.has_room() {
            self.reserve_one()?;
        }
        let value = self.next_id();
        self.records.push(record);
        self.facts.is_straight = false;
        self.note_count();
        Ok(value)
    }

    #[cold]
    fn reserve_one(&mut self) -> Result<()> {
        self.reserve(1)
    }

    #[cfg_attr(not(small), inline(always))]
    fn note_count(&mut self) {
        self[Value::NONE].args[3] = self.next_id();
    }

    /// Adds a record just before `before`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn insert(&mut self, record: Record, before: Value) -> Result<Value> {
        self.try_insert(record, before).ok_or_else(|| self.shortage(1))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn try_insert(&mut self, record: Record, before: Value) -> Option<Value> {
        let (value, prev) = (self.next_id(), self.prev(before));
        if !self.has_ids(1) || !self.records.push(Record { prev, next: before, ..record }) {
            return None;
        }
        let records = &mut *self.records;
        records.get_mut(before.index())?.prev = value;
        records.get_mut(prev.index())?.next = value;
        records.first_mut()?.args[3] = Value::new(value.id() + 1);
        Some(value)
    }

    /// The id that the next record will have.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn next_id(&self) -> Value {
        Value::new(self.records.len() as u16)
    }

    /// Whether there is room at hand for `count` more records: the arena need not be asked.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn has_room_for(&self, count: usize) -> bool {
        self.records.has_room_for(count)
    }

    /// As `try_insert`, for the record that has these parts, if there is room at hand. It calls nothing.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert_in_room(&mut self, head: u32, bits: u64, before: Value) -> Option<Value> {
        let (value, prev) = (self.next_id(), self.records.get(before.index())?.prev);
        self.records.push_first(&[Record { prev, next: before, ..Record::from_parts(head, bits) }], 1).then_some(())?;
        self.link_new(prev, [value, value], before);
        Some(value)
    }

    /// The same, after raw records, which the record names by [`next_id`](Self::next_id).
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert_with_raw<const N: usize>(
        &mut self,
        raw: &[Record; N],
        head: u32,
        bits: u64,
        before: Value,
    ) -> Option<Value> {
        (self.has_room_for(N + 1) && self.records.push_first(raw, N)).then_some(())?;
        self.insert_in_room(head, bits, before)
    }

    /// Makes their neighbours and the header name the records that have just been added.
    #[cfg_attr(not(small), inline(always))]
    fn link_new(&mut self, prev: Value, [first, last]: [Value; 2], before: Value) {
        let records = &mut *self.records;
        let mut link = || {
            records.get_mut(before.index())?.prev = last;
            records.get_mut(prev.index())?.next = first;
            records.first_mut().map(|header| header.args[3] = Value::new(last.id().wrapping_add(1)))
        };
        if link().is_none() {
            self.faults().note(Fault::Index);
        }
    }

    /// Adds an `Extract` for each of the components of `vector`, of type `ty`, in records that follow each other.
    pub(super) fn insert_lanes(&mut self, vector: Value, ty: Type, before: Value) -> Result<Value> {
        self.reserve(ty.lanes())?;
        let first = self.next_id();
        for component in 0..ty.lanes() as u16 {
            let extract = Record::new(Op::Extract, ty.scalar(), [vector]).with_immediate(component);
            self.insert(extract, before)?;
        }
        Ok(first)
    }

    /// The same with no loop, for two to four components, if there is room at hand for four.
    #[cfg(front_end)]
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert_lanes_in_room(&mut self, vector: Value, ty: Type, before: Value) -> Option<Value> {
        let (first, prev) = (self.next_id().id(), self.records.get(before.index())?.prev);
        let last = Value::new(first.wrapping_add(ty.lanes() as u16 - 1));
        let low = u64::from(Record::new(Op::Extract, ty.scalar(), [vector]).head()) | u64::from(vector.id()) << 32;
        // A record's second half is two operands and the links. The component and both links count up together.
        const STEP: u64 = 0x0001_0001_0001_0000;
        let second = u64::from(first).wrapping_mul(0x0001_0001 << 32).wrapping_add(0x0002_0000_0001_0000);
        let start = u64::from(prev.id()) << 32 | u64::from(first.wrapping_add(1)) << 48;
        let record =
            |high: u64| -> Record { zerocopy::transmute!((u128::from(high) << 64 | u128::from(low)).to_le_bytes()) };
        let (third, fourth) = (second.wrapping_add(STEP), second.wrapping_add(2 * STEP));
        let records = [record(start), record(second), record(third), record(fourth)];
        (ty.lanes() <= 4 && self.records.push_first(&records, ty.lanes())).then_some(())?;
        self.records.last_mut()?.next = before;
        self.link_new(prev, [Value::new(first), last], before);
        Some(Value::new(first))
    }

    /// Copies `bytes` into raw records, padded with zeros, and gives the first.
    #[cfg_attr(not(small), inline(always))]
    fn add_raw(&mut self, bytes: &[u8]) -> Result<Value> {
        let (first, records) = (self.next_id(), bytes.len().div_ceil(RECORD_BYTES));
        if !self.has_ids(records) || !self.records.push_bytes(bytes) {
            return Err(self.shortage(records));
        }
        self.note_count();
        Ok(first)
    }

    /// Gives `record`, which has no operands yet, any number of them.
    #[inline]
    pub(crate) fn with_operands(&mut self, mut record: Record, operands: &[Value]) -> Result<Record> {
        record.count = u8::try_from(operands.len())
            .map_err(|_| Error::limit(Record::MAX_OPERANDS as u32, "operands of an instruction, or exits of a loop"))?;
        if operands.len() <= Record::INLINE_OPERANDS {
            copy_items(&mut record.args, operands);
        } else {
            record.args[0] = self.add_raw(operands.as_bytes())?;
        }
        Ok(record)
    }

    /// Drops one operand of a phi. It needs no room.
    pub(crate) fn remove_operand(&mut self, phi: Value, index: usize) {
        let operands = self.operands_mut(phi);
        let mut carried = Value::NONE;
        operands.iter_mut().skip(index).rev().for_each(|operand| core::mem::swap(operand, &mut carried));
        if let Ok([a, b, c, d, _]) = <[Value; 5]>::try_from(&*operands) {
            self[phi].args = [a, b, c, d];
        }
        self[phi].count = self[phi].count.saturating_sub(1);
    }

    /// Adds a declaration that owns `bytes`, after the other globals.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn declare(&mut self, mut record: Record, bytes: &[u8]) -> Result<Value> {
        let length = u16::try_from(bytes.len()).map_err(|_| Error::limit(u16::MAX.into(), "bytes in a name"))?;
        record.args[2] = Value::new(length);
        record.args[3] = self.add_raw(bytes)?;
        self.insert(record, Value::ENTRY)
    }

    pub(crate) fn declare_name(&mut self, name: &[u8]) -> Result<Value> {
        self.declare(Record::new(Op::Name, Type::VOID, []), name)
    }

    #[inline(never)]
    pub(crate) fn declare_variable(&mut self, variable: &Variable, name: Value, layout: Value) -> Result<Value> {
        let record = Record::new(Op::Variable, Type::VOID, [name, layout]);
        self.facts.is_straight &= variable.space() != Space::Private;
        self.declare_padded::<2>(record, transmute_ref!(variable), size_of::<Variable>())
    }

    /// As `declare`, for `length` bytes that have been padded with zeros to fill `raw`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn declare_padded<const N: usize>(
        &mut self,
        mut record: Record,
        raw: &[Record; N],
        length: usize,
    ) -> Result<Value> {
        (record.args[2], record.args[3]) = (Value::new(length as u16), self.next_id());
        let quickly =
            if cfg!(small) { None } else { self.insert_with_raw(raw, record.head(), record.bits(), Value::ENTRY) };
        quickly.map_or_else(|| self.declare_slowly(record.head(), record.bits(), raw.as_bytes()), Ok)
    }

    #[inline(never)]
    fn declare_slowly(&mut self, head: u32, bits: u64, raw: &[u8]) -> Result<Value> {
        self.add_raw(raw)?;
        self.insert(Record::from_parts(head, bits), Value::ENTRY)
    }

    /// Puts `value`, which is out of the order, just before `before`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn link(&mut self, value: Value, before: Value) {
        self.link_range(value, value, before);
    }

    #[cfg_attr(not(small), inline(always))]
    fn link_range(&mut self, first: Value, last: Value, before: Value) {
        let prev = core::mem::replace(&mut self[before].prev, last);
        self[prev].next = first;
        self[first].prev = prev;
        self[last].next = before;
    }

    /// Takes `first` to `last` out of the order. Their own links stay, so a walk can step on from them.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn unlink_range(&mut self, first: Value, last: Value) {
        let (prev, next) = (self.prev(first), self.next(last));
        self[prev].next = next;
        self[next].prev = prev;
        if last == self.facts.last_leading_load {
            self.facts.last_leading_load = prev;
        }
    }

    /// Moves `first` to `last` to just before `before`, which is not among them.
    pub(crate) fn move_range(&mut self, first: Value, last: Value, before: Value) {
        self.unlink_range(first, last);
        self.link_range(first, last, before);
    }

    /// Changes what a record says, and leaves it where it is.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn overwrite(&mut self, value: Value, record: Record) {
        let old = &mut self[value];
        *old = Record { prev: old.prev, next: old.next, ..record };
    }

    /// Removes a record that nothing uses.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn remove(&mut self, value: Value) {
        self.unlink_range(value, value);
        self.overwrite(value, Record::default());
    }

    /// Removes `value`; its users will find `replacement`. A pass that does this ends with [`Ir::resolve_all`].
    #[inline]
    pub(crate) fn replace(&mut self, value: Value, replacement: Value) {
        debug_assert!(self.resolve(replacement) != value);
        self.unlink_range(value, value);
        self.overwrite(value, Record::new(Op::Forward, self[value].ty(), [replacement]));
        self.forwarded = true;
    }

    /// What `value` has been replaced by, or `value` itself.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn resolve(&self, mut value: Value) -> Value {
        while self[value].op() == Op::Forward {
            value = self[value].args[0];
        }
        value
    }

    /// Brings the operands of `value` up to date, and says whether any changed.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn resolve_operands(&mut self, value: Value) -> bool {
        let is_stale = |operand: &Value| self[*operand].op() == Op::Forward;
        self.forwarded && self.operands(value).iter().any(is_stale) && self.resolve_stale_operands(value)
    }

    fn resolve_stale_operands(&mut self, value: Value) -> bool {
        let mut changed = false;
        for index in 0..self[value].count() {
            let old = self.operand(value, index);
            if self[old].op() == Op::Forward {
                let new = self.resolve(old);
                self[old].args[0] = new;
                self.set_operand(value, index, new);
                changed = true;
            }
        }
        changed
    }

    /// Says that the caller has brought every operand up to date itself.
    pub(crate) fn note_resolved(&mut self) {
        self.forwarded = false;
    }

    /// Brings every operand up to date. It costs nothing unless something was replaced.
    pub(crate) fn resolve_all(&mut self) {
        if self.forwarded {
            let mut value = self.next(self.before_work());
            while value.is_some() {
                self.resolve_operands(value);
                value = self.next(value);
            }
            self.forwarded = false;
        }
    }

    /// Drops the records from `count` on, which nothing may refer to any more.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.records.truncate(count.max(FIXED_RECORDS));
        self.note_count();
    }
}
