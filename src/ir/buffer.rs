//! The buffer of records: how it starts and opens, and what it holds. `walks` has its order, and `edits` changes it.
//!
//! Record 0 is the header and the anchor of the circular order; record 1 is the [`Info`]; record 2 is the entry block.

use core::ops::{Index, IndexMut};

use zerocopy::{FromBytes, IntoBytes, transmute, transmute_mut, transmute_ref};

use super::{Facts, Info, Level, Op, Record, Stage, Type, Value, Variable};
use crate::arena::{Arena, Fault, FaultCell, Front, Key, Scratch};
use crate::error::{Detail, Error, ErrorKind, Result};

/// The first eight bytes: a `Nop` record's head, and the name.
pub const MAGIC: [u8; 8] = *b"\0\0\0\0KILN";
/// The version of the binary format, in bytes 8 and 9. The count of records follows.
pub const FORMAT_VERSION: u16 = 1;

pub(super) const RECORD_BYTES: usize = size_of::<Record>();
const VALUES_IN_RECORD: usize = RECORD_BYTES / size_of::<Value>();
pub(super) const FIXED_RECORDS: usize = 3;

/// A shader, in the front of an arena.
pub struct Ir<'a> {
    pub(super) records: Front<'a, Record>,
    /// Whether an operand may still name a `Forward` record.
    pub(super) forwarded: bool,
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

    #[cfg(any(front_end, feature = "intel", feature = "r600"))]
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
    #[cfg(any(front_end, feature = "intel", feature = "r600"))]
    pub(crate) fn describe(&mut self, value: Value, variable: &Variable) {
        self.facts.is_straight &= variable.space() != super::Space::Private;
        crate::bounded::copy_items(self.blob_mut(value), variable.as_bytes());
    }

    /// Adds `flags` to the variable that `image` is, or is an element of. Passes and back ends look for them there.
    #[cfg(front_end)]
    #[cold]
    pub(crate) fn qualify(&mut self, image: Value, flags: super::VariableFlags) {
        let mut variable = *self.variable(image);
        variable.flags |= flags.bits();
        self.describe(self.root(image), &variable);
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
