//! Makes several lists at once. A build for size then has a row of a table for each, in place of a call and a check.

use core::mem::MaybeUninit;
use core::ptr::NonNull;

use super::list::Room;
use super::{List, Scratch, item_bytes};
use crate::error::Result;

/// A tuple of `N` lists.
pub(crate) trait Lists<'s, const N: usize>: Sized {
    fn new(scratch: Scratch<'s>, capacities: &[u8; N]) -> Result<Self>;
}

/// What a list's room needs to know of its type.
struct Item {
    bytes: usize,
    write_default: unsafe fn(NonNull<u8>),
}

impl Item {
    const fn of<T: Default>() -> Item {
        // SAFETY: the caller gives room for a `T`.
        Item { bytes: item_bytes::<T>(), write_default: |place| unsafe { place.cast().write(T::default()) } }
    }
}

/// Fills as many `rooms` as there are `items` and `capacities`.
#[cfg_attr(small, inline(never))]
#[cfg_attr(not(small), inline(always))]
fn fill<'s>(
    scratch: Scratch<'s>,
    rooms: &mut [MaybeUninit<Room<'s>>],
    items: &[Item],
    capacities: &[u8],
) -> Result<()> {
    for ((room, item), &capacity) in rooms.iter_mut().zip(items).zip(capacities) {
        // SAFETY: `write_default` writes one item of that size.
        room.write(unsafe {
            Room::new_with(scratch, capacity.into(), item.bytes, |spare| (item.write_default)(spare))
        }?);
    }
    Ok(())
}

macro_rules! tuples {
    ($($count:literal: $($item:ident)*;)*) => {$(
        impl<'s, $($item: Copy + Default),*> Lists<'s, $count> for ($(List<'s, $item>,)*) {
            #[inline(always)]
            #[expect(non_snake_case, reason = "a room has the name of its type")]
            fn new(scratch: Scratch<'s>, capacities: &[u8; $count]) -> Result<Self> {
                let mut rooms = [const { MaybeUninit::uninit() }; $count];
                fill(scratch, &mut rooms, const { &[$(Item::of::<$item>()),*] }, capacities)?;
                let [$($item),*] = rooms;
                // SAFETY: `fill` has made each room, for its type.
                Ok(($(unsafe { List::<$item>::from_room($item.assume_init()) },)*))
            }
        }
    )*};
}

tuples! {
    2: A B;
    3: A B C;
    5: A B C D E;
    7: A B C D E F G;
    9: A B C D E F G H I;
}
