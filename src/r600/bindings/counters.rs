//! Gives atomic counters their places in the global data share.

use core::ops::Range;

use super::chosen;
use crate::error::{Error, Result};
use crate::ir::Ir;
use crate::r600::isa::COUNTER_BYTES;
use crate::r600::{Binding, BindingKind, Target};

/// No chip has it.
const NO_COUNTER: u16 = u16::MAX;

/// Describes the counters among `bindings`. Those whose buffer the driver has not placed take the lowest free numbers
/// from the key's first counter, by binding and then as they are declared. Those that a later stage has keep their places.
#[cold]
pub(super) fn assign(bindings: &mut [Binding], ir: &Ir, target: &Target) -> Result<()> {
    let later = || target.later_bindings.iter().copied().flatten().filter(is_counter);
    let start_of = |binding: &Binding| chosen(target, binding).offset.map(u32::from);
    let narrow = |number: u32| number.min(u16::MAX.into()) as u16;
    for binding in bindings.iter_mut().filter(|binding| is_counter(&&**binding)) {
        let variable = ir.variable(binding.variable);
        let (offset, count) = (variable.location.get(), if binding.count == 1 { 1 } else { variable.elements.get() });
        (binding.offset, binding.count, binding.bytes) = (narrow(offset), 1, count.saturating_mul(COUNTER_BYTES));
        binding.counter =
            start_of(binding).map_or(NO_COUNTER, |start| narrow(offset.saturating_add(start) / COUNTER_BYTES));
        if start_of(binding).is_some_and(|start| start % COUNTER_BYTES != 0) {
            return Err(Error::invalid(
                "a buffer of atomic counters is placed at an offset that is not a multiple of 4",
            ));
        } else if later().any(|other| start_of(other).is_none() && overlaps(other, numbers(binding))) {
            return Err(Error::invalid(
                "a buffer of atomic counters is placed over those of a later stage: place that one too, or raise the first counter",
            ));
        }
    }
    for index in 0..bindings.len() {
        let Some(&own) = bindings.get(index).filter(|it| is_counter(it) && start_of(it).is_none()) else { continue };
        let (count, mut free) = (own.bytes / COUNTER_BYTES, u32::from(target.key.first_counter));
        let taken = target.later_bindings.iter().copied().flatten().chain(&*bindings).filter(is_counter);
        while let Some(other) = taken.clone().find(|other| overlaps(other, free..free.saturating_add(count))) {
            free = numbers(other).end;
        }
        let first = shared(later().filter(|other| other.binding == own.binding), own.offset.into(), count)?;
        bindings.get_mut(index).into_iter().for_each(|binding| binding.counter = narrow(first.unwrap_or(free)));
    }
    Ok(())
}

fn is_counter(binding: &&Binding) -> bool {
    binding.kind == BindingKind::AtomicCounters
}

/// The chip's counters that a binding has.
fn numbers(binding: &Binding) -> Range<u32> {
    binding.counter.into()..u32::from(binding.counter) + binding.bytes / COUNTER_BYTES
}

fn overlaps(binding: &Binding, others: Range<u32>) -> bool {
    let own = numbers(binding);
    binding.counter != NO_COUNTER && own.start.max(others.start) < own.end.min(others.end)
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
