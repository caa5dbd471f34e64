//! The card's address space, and the surfaces in it.

use std::cell::Cell;
use std::collections::BTreeMap;

use super::{Result, Stop};

pub(super) type Bytes<'a> = &'a [Cell<u8>];

/// The buffers that a stream may touch, by their addresses.
#[derive(Debug, Default)]
pub struct Memory<'a> {
    buffers: BTreeMap<u64, Bytes<'a>>,
    listed: Vec<u64>,
}

/// Up to sixteen bytes, as one number.
pub(super) fn load(bytes: Bytes<'_>) -> u128 {
    bytes.iter().rev().fold(0, |value, byte| value << 8 | u128::from(byte.get()))
}

pub(super) fn store(bytes: Bytes<'_>, value: u128) {
    bytes.iter().zip(value.to_le_bytes()).for_each(|(place, byte)| place.set(byte));
}

/// The last is filled up with zeros.
pub(super) fn words(bytes: Bytes<'_>) -> Vec<u32> {
    let (whole, rest) = bytes.as_chunks::<4>();
    let whole = whole.iter().map(|word| u32::from_le_bytes(word.each_ref().map(Cell::get)));
    whole.chain((!rest.is_empty()).then(|| load(rest) as u32)).collect()
}

/// The address in two words of a packet.
pub(super) fn address(low: u32, high: u32) -> u64 {
    u64::from(high & 0xFF) << u32::BITS | u64::from(low)
}

impl<'a> Memory<'a> {
    /// Puts a buffer at `address`. A relocation names it by its place among these calls.
    pub fn map(&mut self, address: u64, bytes: &'a [Cell<u8>]) {
        self.buffers.insert(address, bytes);
        self.listed.push(address);
    }

    pub(super) fn listed(&self, place: usize) -> Option<u32> {
        u32::try_from(*self.listed.get(place)?).ok()
    }

    /// From `address` to the end of its buffer, or `most` bytes if that is less.
    pub(super) fn up_to(&self, address: u64, most: usize) -> Result<Bytes<'a>> {
        let before = self.buffers.range(..=address).next_back();
        let rest = before.and_then(|(start, bytes)| bytes.get(usize::try_from(address - start).ok()?..));
        rest.filter(|rest| !rest.is_empty()).map(|rest| &rest[..most.min(rest.len())]).ok_or(Stop::Unmapped(address))
    }

    pub(super) fn bytes(&self, address: u64, count: usize) -> Result<Bytes<'a>> {
        let bytes = self.up_to(address, count)?;
        if bytes.len() == count { Ok(bytes) } else { Err(Stop::Unmapped(address + bytes.len() as u64)) }
    }

    pub(super) fn read(&self, address: u64) -> Result<u32> {
        Ok(load(self.bytes(address, 4)?) as u32)
    }

    pub(super) fn write(&self, address: u64, count: usize, value: u64) -> Result<()> {
        self.bytes(address, count).map(|bytes| store(bytes, value.into()))
    }
}

/// One level of a texture or a target. Even a tiled one is laid out row by row here, with a pixel's samples side by
/// side: a driver shows the host only linear copies of it.
#[derive(Clone, Copy)]
pub(super) struct Surface<'a> {
    pub(super) bytes: Bytes<'a>,
    pub(super) element_bytes: usize,
    pub(super) samples: usize,
    /// The pixels of a row, and of a slice.
    pub(super) pitch: usize,
    pub(super) slice: usize,
}

impl<'a> Surface<'a> {
    /// The bytes of one sample.
    pub(super) fn at(&self, [x, y, slice]: [u32; 3], sample: usize) -> Result<Bytes<'a>> {
        let pixel = slice as usize * self.slice + y as usize * self.pitch + x as usize;
        let start = (pixel * self.samples + sample) * self.element_bytes;
        match self.bytes.get(start..start + self.element_bytes) {
            Some(bytes) => Ok(bytes),
            None => Err(Stop::Invalid("a surface runs past the end of its buffer")),
        }
    }
}
