//! Does a run-time access to a small array with selects, so that the array can become values.
//!
//! ```text
//! store a, at, x     =>     store a, 0, (at == 0 ? x : load a, 0)
//!                           store a, 16, (at == 16 ? x : load a, 16)
//! ```
//!
//! An indexed array takes whole registers in a row, and a copy of each element on the way out. Selects take neither.

use crate::analysis::moved_type;
use crate::bounded::Bounded;
use crate::ir::{Access, Builder, LOCATION_BYTES, MemoryFlags, Op, Space, Type, Value};
use crate::r600::offset::Offset;
use crate::r600::registers::MAX_VARYINGS;

/// All the output locations together.
const MOST_BYTES: u32 = MAX_VARYINGS as u32 * LOCATION_BYTES;
/// For one access: enough for any part of sixteen vectors.
const MOST_SELECTS: usize = 64;

/// Adds, just before `access`, what does the same to the private `array` at constant offsets. Gives the value of a
/// load, or `Value::NONE` for a store; nothing if the access is better left as it is.
pub(super) fn expand(builder: &mut Builder, access: Value, array: Value) -> Option<Value> {
    let (record, ty) = (builder.ir[access], moved_type(builder.ir, access));
    let (offset, bytes) = (Offset::of(builder.ir, record.offset()), builder.ir.variable(array).bytes.get());
    if !offset.variable.is_some() || bytes > MOST_BYTES || ty.scalar().bits() != u32::BITS {
        return None;
    }
    // The stated alignment rules out the offsets that lie across dwords.
    let (dword, alignment) = (Type::F32.bytes(), record.access().alignment());
    let starts = (0..=bytes.checked_sub(ty.bytes())?)
        .filter(|start| start.is_multiple_of(alignment) && start.checked_rem(offset.stride) == Some(offset.constant));
    if alignment < dword || !(1..=MOST_SELECTS).contains(&(starts.clone().count() * ty.lanes())) {
        return None;
    }
    builder.cursor = access;
    let attributes = Access::new(Space::Private, dword, MemoryFlags::empty());
    let mut loaded = [Value::NONE; Type::MAX_LANES];
    for start in starts {
        let here = builder.i32(start);
        let is_here = builder.binary(Op::IEq, record.offset(), here);
        for lane in 0..ty.lanes() {
            let place = builder.i32(start + dword * lane as u32);
            let old = builder.load(ty.scalar(), array, place, attributes);
            let chosen = &mut loaded[Bounded(lane)];
            if record.op() == Op::Store {
                let new = builder.extract(record.data(), lane);
                let stored = builder.select(is_here, new, old);
                builder.store(array, place, stored, attributes);
            } else {
                *chosen = if chosen.is_some() { builder.select(is_here, old, *chosen) } else { old };
            }
        }
    }
    Some(if record.op() == Op::Store { Value::NONE } else { builder.vector(loaded.get(..ty.lanes())?) })
}
