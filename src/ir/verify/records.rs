//! The rules that make the buffer safe to walk. The other families rely on them.

use super::{at, require};
use crate::arena::{Key, Scratch, Table};
use crate::error::Result;
use crate::ir::{Ir, Op, Record, Traits, Value};

/// Each record's place in the order, counted from 1, or one of the two marks below.
pub(super) type Places<'s> = Table<'s, u16>;

const UNUSED: u16 = 0;
const RAW: u16 = u16::MAX;
/// The record that holds the stage and modes.
pub(super) const INFO: Value = Value::new(1);
const BLOB_OPERANDS: usize = 2;

pub(super) fn check<'s>(ir: &Ir, scratch: Scratch<'s>) -> Result<Places<'s>> {
    let mut places = scratch.table(ir.record_count(), UNUSED)?;
    places[Value::NONE] = RAW;
    places[INFO] = RAW;
    number(ir, &mut places)?;
    let has_entry = places[Value::ENTRY] != UNUSED && ir[Value::ENTRY].op() == Op::Entry;
    require(has_entry, "the entry block is missing").map_err(at(Value::ENTRY))?;
    for value in ir.between(Value::NONE, Value::NONE) {
        check_fields(ir, value, &mut places).map_err(at(value))?;
    }
    for value in ir.between(Value::NONE, Value::NONE) {
        check_operands(ir, value, &places).map_err(at(value))?;
    }
    Ok(places)
}

fn number(ir: &Ir, places: &mut Places) -> Result<()> {
    let mut value = Value::NONE;
    loop {
        let next = ir.next(value);
        let is_free = !next.is_some() || places.get(next.index()) == Some(&UNUSED);
        require(is_free && ir.prev(next) == value, "the order's links are broken").map_err(at(value))?;
        if !next.is_some() {
            return Ok(());
        }
        places[next] = if value.is_some() { places[value] + 1 } else { 1 };
        value = next;
    }
}

fn check_fields(ir: &Ir, value: Value, places: &mut Places) -> Result<()> {
    let record = &ir[value];
    let (op, count) = (record.op(), record.count());
    require(op.is_known() && !matches!(op, Op::Nop | Op::Forward), "the opcode is unknown, or marks a removed record")?;
    let is_before_entry = places[value] < places[Value::ENTRY];
    require(op.is(Traits::GLOBAL) == is_before_entry, "constants and declarations, and nothing else, come first")?;
    let [first, .., length, last] = record.args;
    let unused = if op.is(Traits::BLOB) {
        require(count <= BLOB_OPERANDS, "a declaration has too many operands")?;
        claim(places, last, length.index())?;
        count..BLOB_OPERANDS
    } else if count > Record::INLINE_OPERANDS {
        claim(places, first, count * size_of::<Value>())?;
        1..Record::INLINE_OPERANDS - 1
    } else if op == Op::Const {
        0..0
    } else {
        // Whether the opcode has an immediate in the last field is a rule of its type.
        count..Record::INLINE_OPERANDS - 1
    };
    let unused = record.args.get(unused).unwrap_or_default();
    require(!unused.iter().any(|field| field.is_some()), "an unused field is not zero")
}

/// Marks the raw records that hold `bytes` from `first` on.
fn claim(places: &mut Places, first: Value, bytes: usize) -> Result<()> {
    let end = first.index() + bytes.div_ceil(size_of::<Record>());
    let raw = places.get_mut(first.index()..end).filter(|raw| raw.iter().all(|&place| place == UNUSED));
    let claimed = raw.map(|raw| raw.fill(RAW));
    require(claimed.is_some(), "an operand list or a blob overlaps another record, or the end")
}

fn check_operands(ir: &Ir, value: Value, places: &Places) -> Result<()> {
    for &operand in ir.operands(value).iter().filter(|operand| operand.is_some()) {
        let place = places.get(operand.index()).copied().unwrap_or(UNUSED);
        require(place != UNUSED && place != RAW, "an operand names no record in the order")?;
        require(place < places[value] || !ir[value].op().is(Traits::GLOBAL), "a declaration names a later record")?;
    }
    Ok(())
}
