//! The numbers that a driver gives varyings, so that a stage of ours can meet one from another compiler.

use serde::Serialize;

use super::{HAS_INTEROP, Target, Varying};
use crate::error::{Error, Place, Result};

/// The number of one location, in place of the ABI's. Beside the rasteriser it is the semantic id. In a ring or in LDS it
/// is the slot of 16 bytes, below 64, of a stage that is neither linked nor packs its inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct VaryingNumber {
    /// As a [`Varying`]'s, or [`Varying::POINT_COORD`].
    pub location: u8,
    /// The id or the slot, or [`VaryingNumber::NONE`].
    pub number: u8,
}

impl VaryingNumber {
    /// The next stage does not get this output. It is still captured, and a built-in keeps its effect on the rasteriser.
    pub const NONE: u8 = u8::MAX;

    /// Gives `number` to `location`.
    pub const fn new(location: u8, number: u8) -> Self {
        Self { location, number }
    }
}

pub(super) const UNNUMBERED_INPUT: Error = Error::invalid("the target gives no number to an input that is read");
pub(super) const CLASH: Error = Error::invalid("the target gives two varyings one number");

pub(super) fn at_location(error: Error, location: u8) -> Error {
    error.at(Place::Location(location.into()))
}

/// The number that the driver has chosen, if it has.
#[inline]
pub(super) fn chosen(numbers: &[VaryingNumber], location: u8) -> Option<u8> {
    numbers.iter().find(|entry| HAS_INTEROP && entry.location == location).map(|entry| entry.number)
}

#[cold]
pub(super) fn check(numbers: &[VaryingNumber]) -> Result<()> {
    let mut seen = [false; Varying::POINT_COORD as usize + 1];
    numbers.iter().try_for_each(|entry| {
        let complaint = match seen.get_mut(usize::from(entry.location)).map(|seen| core::mem::replace(seen, true)) {
            Some(false) => return Ok(()),
            Some(true) => "the target numbers a varying twice",
            None => "the target numbers a location that no varying can have",
        };
        Err(at_location(Error::invalid(complaint), entry.location))
    })
}

impl Target<'_> {
    /// The semantic id of an output on its way to the rasteriser.
    #[inline]
    pub(super) fn output_id(&self, location: u8) -> u8 {
        chosen(self.output_numbers, location).unwrap_or(self.abi.conventions().semantic(location))
    }

    /// Whether the driver keeps an output from the next stage.
    #[inline]
    pub(super) fn withholds(&self, location: u8) -> bool {
        chosen(self.output_numbers, location) == Some(VaryingNumber::NONE)
    }
}
