//! The chips, by number and by name.

use core::ffi::c_char;

use shaderkiln::r600::Chip;

use crate::call::Call;
use crate::report::{Failure, Name, Result};

/// One of KILN_CHIP_*. They have Mesa's names, and LATTE is the Wii U's. 0 is no chip.
pub type kiln_chip = u32;
pub const KILN_CHIP_R600: kiln_chip = 1;
pub const KILN_CHIP_RV610: kiln_chip = 2;
pub const KILN_CHIP_RV630: kiln_chip = 3;
pub const KILN_CHIP_RV670: kiln_chip = 4;
pub const KILN_CHIP_RV620: kiln_chip = 5;
pub const KILN_CHIP_RV635: kiln_chip = 6;
pub const KILN_CHIP_RS780: kiln_chip = 7;
pub const KILN_CHIP_RS880: kiln_chip = 8;
pub const KILN_CHIP_RV770: kiln_chip = 9;
pub const KILN_CHIP_RV730: kiln_chip = 10;
pub const KILN_CHIP_RV710: kiln_chip = 11;
pub const KILN_CHIP_RV740: kiln_chip = 12;
pub const KILN_CHIP_LATTE: kiln_chip = 13;
pub const KILN_CHIP_CEDAR: kiln_chip = 14;
pub const KILN_CHIP_REDWOOD: kiln_chip = 15;
pub const KILN_CHIP_JUNIPER: kiln_chip = 16;
pub const KILN_CHIP_CYPRESS: kiln_chip = 17;
pub const KILN_CHIP_HEMLOCK: kiln_chip = 18;
pub const KILN_CHIP_PALM: kiln_chip = 19;
pub const KILN_CHIP_SUMO: kiln_chip = 20;
pub const KILN_CHIP_SUMO2: kiln_chip = 21;
pub const KILN_CHIP_BARTS: kiln_chip = 22;
pub const KILN_CHIP_TURKS: kiln_chip = 23;
pub const KILN_CHIP_CAICOS: kiln_chip = 24;
pub const KILN_CHIP_CAYMAN: kiln_chip = 25;
pub const KILN_CHIP_ARUBA: kiln_chip = 26;

pub(crate) const fn number(chip: Chip) -> kiln_chip {
    chip as kiln_chip + 1
}

pub(crate) fn numbered(name: Name, chip: kiln_chip) -> Result<Chip> {
    Chip::ALL.get((chip as usize).wrapping_sub(1)).copied().ok_or(Failure::of(name, "the chip is unknown"))
}

/// The chip with a lower-case name such as "cypress", or 0, which every call refuses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kiln_chip_named(name: *const c_char) -> kiln_chip {
    unsafe { Call::default().string("name", name) }.ok().flatten().and_then(Chip::from_name).map_or(0, number)
}
