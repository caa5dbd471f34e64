//! The buffer of records, and the edits that keep it whole.
//!
//! Record 0 is the header and the anchor of the circular order; record 1 is the [`Info`]; record 2 is the entry block.

use crate::bounded::copy_items;
use core::ops::{Index, IndexMut};

use zerocopy::{FromBytes, IntoBytes, transmute, transmute_mut, transmute_ref};

use super::{Facts, Info, Level, Op, Record, Stage, Type, Value, Variable};
use crate::arena::{Arena, Fault, FaultCell, Front, Key, Scratch};
use crate::error::{Detail, Error, ErrorKind, Result};

/// The first eight bytes: a `Nop` record's head, and the name.
pub const MAGIC: [u8; 8] = *b"\0\0\0\0KILN";
/// The version of the binary format, in bytes 8 and 9. The count of records follows.
pub const FORMAT_VERSION: u16 = 1;

const RECORD_BYTES: usize = size_of::<Record>();
const VALUES_IN_RECORD: usize = RECORD_BYTES / size_of::<Value>();
const FIXED_RECORDS: usize = 3;

/// A shader, in the front of an arena.
pub struct Ir<'a> {
    records: Front<'a, Record>,
    /// Whether an operand may still name a `Forward` record.
    forwarded: bool,
    /// Only IR that was opened or parsed can be at the input level. The pass that structures it sets this.
    pub(crate) level: Level,
    pub(crate) facts: Facts,
}

impl<'a> Ir<'a> {
    pub(crate) const MAX_RECORDS: usize = u16::MAX as usize;

    /// Starts a shader that only returns.
    pub fn new(arena: &'a Arena<'a>, stage: Stage) -> Result<Self> {
        let records = Front::new(arena, FIXED_RECORDS)?;
        let mut ir = Ir { records, forwarded: false, level: Level::Canonical, facts: Facts::default() };
        ir.start(stage).map(|()| ir)
    }

    /// Drops everything, and starts again with a shader that only returns.
    pub(crate) fn start(&mut self, stage: Stage) -> Result<()> {
        self.records.truncate(FIXED_RECORDS);
        (self.forwarded, self.facts) = (false, Facts { is_straight: true, ..Facts::default() });
        // The operand fields hold the name, the version and, once there are any, the count of records.
        let name: [Value; 2] = transmute!(*b"KILN");
        let header = Record { args: [name[0], name[1], Value::new(FORMAT_VERSION), Value::NONE], ..Record::default() };
        self[Value::NONE] = Record { prev: Value::ENTRY, next: Value::ENTRY, ..header };
        *self.info_mut() = Info { stage: stage as u8, ..Info::default() };
        self[Value::ENTRY] = Record::new(Op::Entry, Type::VOID, [Value::NONE]);
        self.insert(Record::new(Op::Return, Type::VOID, []), Value::NONE).map(drop)
    }

    /// Takes the shader whose `length` bytes, or fewer, start the arena. Only the header is checked: verify the rest.
    pub(crate) fn open_unverified(arena: &'a Arena<'a>, length: usize) -> Result<Self> {
        let cut_short = Error::invalid("the IR is cut short");
        let mut records = Front::<Record>::new(arena, length / RECORD_BYTES).map_err(|_| cut_short)?;
        let header = *records.at(0);
        let [.., version, count] = header.args.map(Value::id);
        if length < RECORD_BYTES || !header.as_bytes().starts_with(&MAGIC) {
            return Err(Error::invalid("this is not binary IR"));
        } else if version != FORMAT_VERSION {
            return Err(Error::unsupported("IR format version").naming(Detail::Number(version.into())));
        } else if !(FIXED_RECORDS..=records.len()).contains(&count.into()) {
            return Err(cut_short);
        }
        records.keep_opened(count.into());
        Ok(Ir { records, forwarded: false, level: Level::Input, facts: Facts::default() })
    }

    /// Drops everything, and takes again the `bytes` that it was opened from.
    #[cfg(feature = "r600")]
    pub(crate) fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        self.records.truncate(1);
        let (header, rest) = Record::read_from_prefix(bytes).map_err(|_| self.shortage(1))?;
        self[Value::NONE] = header;
        if self.records.push_bytes(rest) { Ok(()) } else { Err(self.shortage(1)) }
    }

    /// The whole shader: copying these bytes copies it.
    pub fn bytes(&self) -> &[u8] {
        self.records.as_bytes()
    }

    /// How many records there are, dead and raw ones included: the length for a table keyed by value.
    #[cfg_attr(not(small), inline(always))]
    pub fn record_count(&self) -> usize {
        self.records.len()
    }

    /// The pipeline stage.
    pub fn stage(&self) -> Stage {
        Stage::from_byte(self.info().stage)
    }

    /// How much structure its control flow has.
    pub fn level(&self) -> Level {
        self.level
    }

    pub(crate) fn info(&self) -> &Info {
        transmute_ref!(self.records.at(1))
    }

    pub(crate) fn info_mut(&mut self) -> &mut Info {
        transmute_mut!(self.records.at_mut(1))
    }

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

    /// The [body](Self::body) with its records, each of which is looked up only once.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn walk(&self) -> impl Iterator<Item = (Value, &Record)> {
        self.records_between(Value::ENTRY, Value::NONE)
    }

    /// The same without the [leading loads](Facts::last_leading_load).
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

    /// The operands of `value`.
    #[cfg_attr(not(small), inline(always))]
    pub fn operands(&self, value: Value) -> &[Value] {
        self.operands_of(&self[value])
    }

    /// The same for a record that is at hand.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn operands_of<'r>(&'r self, record: &'r Record) -> &'r [Value] {
        record.args.get(..record.count()).unwrap_or_else(|| {
            let (all, first) = (
                <[Value]>::ref_from_bytes(self.bytes()).unwrap_or_default(),
                VALUES_IN_RECORD * record.args[0].index(),
            );
            all.get(first..first + record.count()).unwrap_or_default()
        })
    }

    /// Calls `visit` with each operand, and perhaps with `Value::NONE` too: a loop over so few would be mispredicted.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn visit_operands(&self, record: &Record, mut visit: impl FnMut(Value)) {
        #[inline(always)]
        fn visit_word(word: u64, visit: &mut impl FnMut(Value)) {
            for shift in [0, 16, 32, 48] {
                visit(Value::new((word >> shift) as u16));
            }
        }
        const FIRST: &[u64; 5] = &[0, 0xFFFF, 0xFFFF_FFFF, 0xFFFF_FFFF_FFFF, u64::MAX];
        match (record.count(), self.records.get(record.args[0].index())) {
            (count @ 0..=4, _) if cfg!(not(small)) => visit_word(record.bits() & FIRST[count], &mut visit),
            (count @ 5..=8, Some(raw)) if cfg!(not(small)) => {
                let [low, high]: [[u8; 8]; 2] = transmute!(*raw);
                visit_word(u64::from_le_bytes(low), &mut visit);
                visit_word(u64::from_le_bytes(high) & FIRST[count - 4], &mut visit);
            }
            _ => self.operands_of(record).iter().copied().for_each(visit),
        }
    }

    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        let (count, first) = (self[value].count(), self[value].args[0]);
        if count <= Record::INLINE_OPERANDS {
            return self[value].args.get_mut(..count).unwrap_or_default();
        }
        let raw = self.records.get_mut(first.index()..).unwrap_or_default().as_mut_bytes();
        <[Value]>::mut_from_prefix_with_elems(raw, count).map_or(&mut [], |(operands, _)| operands)
    }

    /// Changes an operand that `value` has.
    #[inline]
    pub(crate) fn set_operand(&mut self, value: Value, index: usize, new: Value) {
        match self.operands_mut(value).get_mut(index) {
            Some(operand) => *operand = new,
            None => self.faults().note(Fault::Index),
        }
    }

    /// One operand, or `Value::NONE` if there are not so many.
    #[cfg_attr(not(small), inline(always))]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.operands(value).get(index).copied().unwrap_or_default()
    }

    /// The record of `value`, for a quick way that leaves a bad one to the general way.
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn get(&self, value: Value) -> Option<&Record> {
        self.records.get(value.index())
    }

    /// The bits of `value`, if it is a constant.
    #[cfg_attr(not(small), inline(always))]
    pub fn constant(&self, value: Value) -> Option<u64> {
        let record = &self[value];
        (record.op() == Op::Const).then(|| record.bits())
    }

    /// The bytes that a `Name`, `Variable` or `Layout` record owns.
    pub(crate) fn blob(&self, value: Value) -> &[u8] {
        let [.., length, first] = self[value].args;
        self.records.get(first.index()..).unwrap_or_default().as_bytes().get(..length.index()).unwrap_or_default()
    }

    #[cfg(any(feature = "spirv-read", feature = "intel"))]
    pub(crate) fn blob_mut(&mut self, value: Value) -> &mut [u8] {
        let [.., length, first] = self[value].args;
        let raw = self.records.get_mut(first.index()..).unwrap_or_default().as_mut_bytes();
        raw.get_mut(..length.index()).unwrap_or_default()
    }

    /// The `Variable` record behind a variable or an `Element` of one; otherwise `value` itself.
    #[cfg_attr(not(small), inline(always))]
    pub fn root(&self, value: Value) -> Value {
        if self[value].op() == Op::Element { self[value].array() } else { value }
    }

    /// The description of a variable, or of the variable that an `Element` belongs to.
    #[inline]
    pub(crate) fn variable(&self, value: Value) -> &Variable {
        let record = &self[value];
        self.description(if record.op() == Op::Element { &self[record.array()] } else { record })
    }

    /// An empty one for a record that is not a variable.
    #[cfg_attr(not(small), inline(always))]
    fn description(&self, record: &Record) -> &Variable {
        let first = record.args[3].index();
        match self.records.get(first..first + 2).and_then(|raw| raw.first_chunk::<2>()) {
            Some(raw) if record.op() == Op::Variable => transmute_ref!(raw),
            _ => &Variable::EMPTY,
        }
    }

    /// Gives a variable another description.
    #[cfg(any(feature = "spirv-read", feature = "intel"))]
    pub(crate) fn describe(&mut self, value: Value, variable: &Variable) {
        self.facts.is_straight &= variable.space() != super::Space::Private;
        copy_items(self.blob_mut(value), variable.as_bytes());
    }

    /// Every variable, with its description.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (Value, &Variable)> {
        let variables =
            self.records_between(Value::NONE, Value::ENTRY).filter(|(_, record)| record.op() == Op::Variable);
        variables.map(|(value, record)| (value, self.description(record)))
    }

    /// Whether a fragment shader asks to run for each sample. As in Vulkan, to have such an input is to use it, and no
    /// pass removes an input.
    #[cfg(feature = "r600")]
    pub(crate) fn shades_each_sample(&self) -> bool {
        self.stage() == super::Stage::Fragment && self.variables().any(|(_, variable)| variable.is_per_sample_input())
    }
}

/// Public calls. The IR and the scratch may lie in two arenas, and a fault in either is an internal error.
impl<'a> Ir<'a> {
    #[inline]
    pub(crate) fn faults(&self) -> &'a FaultCell {
        self.records.faults()
    }

    /// Does the work of a call that reads the IR.
    pub(crate) fn inspect<R>(&self, scratch: Scratch, work: impl FnOnce(Scratch) -> Result<R>) -> Result<R> {
        self.faults().check()?;
        let result = scratch.call(work);
        self.faults().check().and(result)
    }

    /// Does the work of a call that changes the IR. After an internal error no call takes it, and its bytes do not open.
    pub(crate) fn edit<R>(
        &mut self,
        scratch: Scratch,
        work: impl FnOnce(&mut Self, Scratch) -> Result<R>,
    ) -> Result<R> {
        let result = self.faults().check().and_then(|()| scratch.call(|scratch| work(self, scratch)));
        self.faults().check().and(result).inspect_err(|error| self.spoil_after(error))
    }

    #[cold]
    fn spoil_after(&mut self, error: &Error) {
        if error.kind() == ErrorKind::Internal {
            self[Value::NONE].args[0] = Value::NONE;
            if self.faults().check().is_ok() {
                self.faults().note(Fault::SpoiltIr);
            }
        }
    }
}

/// Edits.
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
        let value = Value::new(self.records.len() as u16);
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
        self[Value::NONE].args[3] = Value::new(self.records.len() as u16);
    }

    /// Adds a record just before `before`.
    #[cfg_attr(not(small), inline(always))]
    pub(crate) fn insert(&mut self, record: Record, before: Value) -> Result<Value> {
        self.try_insert(record, before).ok_or_else(|| self.shortage(1))
    }

    #[cfg_attr(not(small), inline(always))]
    pub(super) fn try_insert(&mut self, record: Record, before: Value) -> Option<Value> {
        let (value, prev) = (Value::new(self.records.len() as u16), self.prev(before));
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
        let first = Value::new(self.records.len() as u16);
        for component in 0..ty.lanes() as u16 {
            let extract = Record::new(Op::Extract, ty.scalar(), [vector]).with_immediate(component);
            self.insert(extract, before)?;
        }
        Ok(first)
    }

    /// The same with no loop, for two to four components, if there is room at hand for four.
    #[cfg(feature = "spirv-read")]
    #[cfg_attr(not(small), inline(always))]
    pub(super) fn insert_lanes_in_room(&mut self, vector: Value, ty: Type, before: Value) -> Option<Value> {
        let (first, prev) = (self.next_id().id(), self.records.get(before.index())?.prev);
        let last = Value::new(first.wrapping_add(ty.lanes() as u16 - 1));
        let low = u64::from(Record::new(Op::Extract, ty.scalar(), [vector]).head()) | u64::from(vector.id()) << 32;
        // A record's second half is two operands and the links. The component and both links count up together.
        const STEP: u64 = 0x0001_0001_0001_0000;
        let second = u64::from(first).wrapping_mul(0x0001_0001 << 32).wrapping_add(0x0002_0000_0001_0000);
        let start = u64::from(prev.id()) << 32 | u64::from(first.wrapping_add(1)) << 48;
        let record = |high: u64| -> Record { transmute!((u128::from(high) << 64 | u128::from(low)).to_le_bytes()) };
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
        let (first, records) = (Value::new(self.records.len() as u16), bytes.len().div_ceil(RECORD_BYTES));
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
        self.facts.is_straight &= variable.space() != super::Space::Private;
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

impl Index<Value> for Ir<'_> {
    type Output = Record;

    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index(&self, value: Value) -> &Record {
        self.records.at(value.index())
    }
}

// An implementation of a trait cannot be private. It is no part of the API.
#[doc(hidden)]
impl IndexMut<Value> for Ir<'_> {
    #[cfg_attr(not(small), inline(always))]
    #[cfg_attr(debug_assertions, track_caller)]
    fn index_mut(&mut self, value: Value) -> &mut Record {
        self.records.at_mut(value.index())
    }
}
