//! One entry, which has the same bytes in memory and in a saved cache.

use postcard::experimental::serialized_size;

use super::key::{Checksum, Key, Secret};

pub(super) struct Entry<'b> {
    pub key: Key,
    /// A program's [contents](super::contents).
    pub program: &'b [u8],
    /// The whole entry, which ends with the checksum of the rest.
    pub bytes: &'b [u8],
}

impl<'b> Entry<'b> {
    /// The entry that `bytes` start with. It may be damaged.
    pub(super) fn at(bytes: &'b [u8]) -> Option<Self> {
        let ((key, program, _), rest) = postcard::take_from_bytes::<(Key, &[u8], Checksum)>(bytes).ok()?;
        Some(Self { key, program, bytes: bytes.get(..bytes.len() - rest.len())? })
    }

    /// Each entry of a run, as far as they can be told apart.
    pub(super) fn each_in(mut bytes: &'b [u8]) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || Self::at(bytes).inspect(|entry| _ = bytes.split_off(..entry.bytes.len())))
    }

    pub(super) fn is_whole(&self, secret: &Secret) -> bool {
        self.bytes.split_last_chunk().is_some_and(|(summed, checksum)| secret.checksum(summed) == *checksum)
    }

    /// The bytes of an entry whose program takes `program_bytes`.
    pub(super) fn size(program_bytes: usize) -> usize {
        size_of::<Key>() + serialized_size(&program_bytes).unwrap_or_default() + program_bytes + size_of::<Checksum>()
    }
}

/// Fills `room`, which has the entry's [size](Entry::size). `store` writes the program.
pub(super) fn write(room: &mut [u8], key: &Key, program_bytes: usize, secret: &Secret, store: impl FnOnce(&mut [u8])) {
    let Some((summed, checksum)) = room.split_last_chunk_mut() else { return };
    let head = postcard::to_slice(&(key, program_bytes), summed).map_or(0, |head| head.len());
    store(summed.get_mut(head..).unwrap_or_default());
    *checksum = secret.checksum(summed);
}
