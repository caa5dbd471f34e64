//! Turns each load or store of 64-bit components into one of twice as many dwords, low half first.
//!
//! Needs: nothing. Gives: no 64-bit access in memory but volatile and atomic ones. Past 16 dwords it gives two accesses.
//! Cost: one walk. Out of room: split accesses stay split.

use super::Edit;
use super::image::{DWORD, Image};
use super::messages::is_memory;
use super::stretch::Item;
use crate::Passes;
use crate::analysis::moved_type;
use crate::arena::Scratch;
use crate::error::Result;
use crate::ir::{Ir, Op, Type, Value};
use crate::passes::{Changed, Context, Step};

const MAX_BYTES: i32 = Type::MAX_LANES as i32 * DWORD;

fn is_wide(ir: &Ir, value: Value) -> bool {
    matches!(ir[value].op(), Op::Load | Op::Store)
        && moved_type(ir, value).bits() == u64::BITS
        && !ir[value].access().is_volatile()
}

pub(crate) const STEP: Step = Step::new(Passes::SPLIT_64BIT, run);

fn run(cx: &mut Context, scratch: Scratch) -> Result<Changed> {
    let Context { ir, report, .. } = cx;
    if !ir.body().any(|value| is_wide(ir, value)) {
        return Ok(Changed::No);
    }
    Edit::run(ir, scratch, |edit, scratch| {
        let mut image = Image::new(scratch)?;
        edit.each_instruction(|edit, value| {
            if is_wide(edit.ir, value)
                && let Some(item) = Item::of(edit.ir, value, is_memory)
            {
                split(edit, &mut image, &item)?;
                report.add(Passes::SPLIT_64BIT, 1);
            }
            Ok(())
        })
    })
}

fn split(edit: &mut Edit, image: &mut Image, item: &Item) -> Result<()> {
    let bytes = item.address.bytes as i32;
    let parts = [0..bytes.min(MAX_BYTES), MAX_BYTES..bytes].into_iter().filter(|places| !places.is_empty());
    image.reset(item.value, item.address.phase, 0..bytes);
    if item.is_store {
        image.lay_under(item.data, 0..bytes);
        parts.for_each(|places| image.store(edit, places, Type::I32));
        edit.remove(item.value);
    } else {
        parts.for_each(|places| image.load(edit, places, Type::I32));
        let value = image.value(edit, edit.ty(item.value), 0);
        edit.replace(item.value, value);
    }
    edit.commit()
}
