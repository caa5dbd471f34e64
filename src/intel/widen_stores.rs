//! Makes stores to the ray-tracing regions whole 16-byte chunks, which the first-level cache keeps.
//!
//! Stores that share a chunk are brought together. The bytes that none of them writes come from values at hand, are
//! left undefined if they are layout slack, and are otherwise loaded just before the store.
//!
//! Needs: records that are private to the invocation. Gives: stores of whole chunks. Cost: as for joining stores.
//! Out of room: widened stores stay widened.

use crate::passes::{Changed, Context, Step};
use core::ops::Range;

use crate::analysis::{Address, CHUNK};
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Ir, MemoryFlags, Type, Value, VariableFlags};
use crate::message_counts::is_l1_eligible;
use crate::passes::memory::Edit;
use crate::passes::memory::image::{DWORD, Image};
use crate::passes::memory::messages::Target;
use crate::passes::memory::stretch::{Item, Stretch};
use crate::{Cached, Passes};

pub(crate) const STEP: Step = Step::new(Passes::WIDEN_STORES, run);

/// It counts the stores that were not L1-eligible and now are.
fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let Context { ir, options, report, .. } = cx;
    if options.memory.caches_partial_writes || !ir.variables().any(|(_, variable)| variable.space().is_region()) {
        return Ok(Changed::No);
    }
    let is_cached = |space| options.memory.policy(space) == Some(Cached::all());
    Edit::run(ir, scratch, |edit, scratch| {
        let (mut stretch, mut image) = (Stretch::new(scratch)?, Image::new(scratch)?);
        let mut fence = Value::ENTRY;
        while fence.is_some() {
            fence = stretch.scan(edit.ir, fence, is_cached)?;
            stretch.find_freedom(true);
            for leader in (0..stretch.items.len()).rev() {
                if stretch.items[leader].is_store {
                    let widened = widen(edit, &mut stretch, &mut image, Target::new(options), leader)?;
                    report.add(Passes::WIDEN_STORES, widened);
                }
            }
        }
        Ok(())
    })
}

fn round_out(places: Range<i32>, phase: i32, unit: i32) -> Range<i32> {
    ((places.start + phase) & -unit) - phase..((places.end + phase + unit - 1) & -unit) - phase
}

/// The chunks that `places` touch, counted from `address`, if all their bytes are inside its variable.
fn chunks_around(ir: &Ir, address: &Address, places: Range<i32>) -> Option<Range<i32>> {
    let variable = ir.variable(address.root);
    let chunks = round_out(places, address.phase.remainder(CHUNK)? as i32, CHUNK as i32);
    let mut size = u64::from(variable.bytes.get());
    if variable.is(VariableFlags::PADDED) {
        size = size.next_multiple_of(CHUNK.into());
    }
    let is_inside = match address.offset.constant().map(i64::from) {
        Some(offset) => offset + i64::from(chunks.start) >= 0 && offset + i64::from(chunks.end) <= size as i64,
        // The store itself is inside, and a variable of whole chunks ends where one does.
        None => size.is_multiple_of(CHUNK.into()),
    };
    (address.root.is_some() && is_inside).then_some(chunks)
}

/// The place, counted from `address`, from which its variable holds nothing.
fn slack_start(ir: &Ir, address: &Address) -> i32 {
    let variable = ir.variable(address.root);
    let offset = address.offset.constant().filter(|_| variable.is(VariableFlags::PADDED));
    offset
        .and_then(|offset| i32::try_from(i64::from(variable.bytes.get()) - i64::from(offset)).ok())
        .unwrap_or(i32::MAX)
}

fn widen(edit: &mut Edit, stretch: &mut Stretch, image: &mut Image, target: Target, leader: usize) -> Result<u32> {
    let Item { value: anchor, address, .. } = stretch.items[leader];
    if address.access().flags().contains(MemoryFlags::L1_UNCACHED) {
        return Ok(0);
    }
    let Some(span) = stretch.cluster(leader, -1, |_, places| chunks_around(edit.ir, &address, places))? else {
        return Ok(0);
    };
    let partial = stretch.members.iter().filter(|member| !is_l1_eligible(&stretch.items[member.item].address)).count();
    if partial == 0 {
        return Ok(0);
    }
    image.reset(anchor, address.phase, span.clone());
    stretch.lay_members(image);
    stretch.recall(leader, image, |_| true);
    let slack = slack_start(edit.ir, &address);
    edit.cursor = anchor;
    // A member that had to stay behind may leave a chunk between the others untouched.
    let is_touched = |chunk: i32| {
        stretch.members.iter().any(|member| member.places().start < chunk + CHUNK as i32 && chunk < member.places().end)
    };
    let mut start = span.start;
    while start < span.end {
        let chunks = (start..span.end.min(start + target.widest)).step_by(CHUNK as usize);
        let end = start + (chunks.take_while(|&chunk| is_touched(chunk)).count() * CHUNK as usize) as i32;
        if end > start {
            if let Some(places) = padding(image, start..end, slack) {
                image.load(edit, places, Type::I32);
            }
            image.store(edit, start..end, Type::I32);
        }
        start = end.max(start + CHUNK as i32);
    }
    for member in stretch.members.iter() {
        let item = &mut stretch.items[member.item];
        item.is_gone = true;
        edit.remove(item.value);
    }
    edit.commit()?;
    Ok(partial as u32)
}

/// What to load for `piece`: its one run of missing bytes, or else all of it.
fn padding(image: &Image, piece: Range<i32>, slack: i32) -> Option<Range<i32>> {
    let missing = (piece.start..piece.end.min(slack)).filter(|&place| !image.has(place));
    let run = missing.clone().next()?..missing.clone().next_back()? + 1;
    let dwords = round_out(run.clone(), -piece.start, DWORD);
    Some(if missing.count() == run.len() && dwords.len() <= CHUNK as usize { dwords } else { piece })
}
