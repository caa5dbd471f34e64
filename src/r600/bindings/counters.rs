//! Gives atomic counters their places in the global data share.

use super::chosen;
use crate::error::{Error, Result};
use crate::ir::Ir;
use crate::r600::isa::COUNTER_BYTES;
use crate::r600::{Binding, BindingKind, Target};

/// Describes the counters among `bindings`. Those whose buffer the driver has not placed follow one another from the
/// key's first counter, by binding and then as they are declared. Those that a later stage has keep their places.
#[cold]
pub(super) fn assign(bindings: &mut [Binding], ir: &Ir, target: &Target) -> Result<()> {
    let later = || target.later_bindings.iter().copied().flatten().filter(|it| it.kind == BindingKind::AtomicCounters);
    let unplaced = later().filter(|other| chosen(target, other).offset.is_none());
    let ends = unplaced.map(|other| u32::from(other.counter) + other.bytes / COUNTER_BYTES);
    let mut next = ends.fold(target.key.first_counter.into(), u32::max);
    for binding in bindings.iter_mut().filter(|binding| binding.kind == BindingKind::AtomicCounters) {
        let variable = ir.variable(binding.variable);
        let (offset, count) = (variable.location.get(), if binding.count == 1 { 1 } else { variable.elements.get() });
        let placed = chosen(target, binding).offset.map(|start| offset.saturating_add(start.into()) / COUNTER_BYTES);
        let placed = match placed {
            None => shared(later().filter(|other| other.binding == binding.binding), offset, count)?,
            placed => placed,
        };
        let first = placed.unwrap_or(next);
        next = next.saturating_add(if placed.is_some() { 0 } else { count });
        let narrow = |number: u32| number.min(u16::MAX.into()) as u16;
        (binding.counter, binding.offset) = (narrow(first), narrow(offset));
        (binding.count, binding.bytes) = (1, count.saturating_mul(COUNTER_BYTES));
    }
    Ok(())
}

/// The first of the `count` counters at `offset` in a buffer, if they are among the `others` of that buffer.
fn shared<'b>(others: impl Iterator<Item = &'b Binding>, offset: u32, count: u32) -> Result<Option<u32>> {
    let end = offset.saturating_add(count.saturating_mul(COUNTER_BYTES));
    for other in others {
        let start = u32::from(other.offset);
        let other_end = start.saturating_add(other.bytes);
        if start <= offset && end <= other_end {
            return Ok(Some(u32::from(other.counter) + (offset - start) / COUNTER_BYTES));
        } else if start < end && offset < other_end {
            return Err(Error::invalid("two stages declare overlapping atomic counters differently"));
        }
    }
    Ok(None)
}

/// Makes sure that the chip has the counters of a binding that the code uses.
#[cold]
pub(super) fn check(binding: &Binding, target: &Target) -> Result<()> {
    let most = target.chip.generation().atomic_counters();
    if most == 0 {
        Err(Error::unsupported("an atomic counter before Evergreen"))
    } else if binding.bytes == 0 {
        Err(Error::unsupported("an array of atomic counters with no fixed length"))
    } else if binding.offset == u16::MAX {
        Err(Error::limit(u32::from(u16::MAX) + 1, "bytes before an atomic counter in its buffer"))
    } else if u32::from(binding.offset) % COUNTER_BYTES != 0 {
        Err(Error::invalid("an atomic counter's offset is not a multiple of 4"))
    } else if u32::from(binding.counter) + binding.bytes / COUNTER_BYTES > most {
        Err(Error::limit(most, "atomic counters"))
    } else {
        Ok(())
    }
}
