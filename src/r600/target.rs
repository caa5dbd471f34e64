//! What a driver tells the back end.

use super::Chip;
use super::isa::FIRST_CLAUSE_TEMPORARY;

/// A driver's conventions for slots and semantic ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Abi {
    /// Those of Mesa's r600 driver.
    #[default]
    Mesa,
    /// Those of the Wii U's GX2.
    Gx2,
}

/// The numbers behind an [`Abi`].
pub(crate) struct Conventions {
    pub banks: u8,
    pub first_block_resource: u8,
    pub first_texture_resource: u8,
    pub textures: u8,
    pub samplers: u8,
    /// The semantic id of location 0.
    pub first_semantic: u8,
}

impl Abi {
    pub(crate) const fn conventions(self) -> &'static Conventions {
        match self {
            Abi::Mesa => &Conventions {
                banks: 15,
                first_block_resource: 0,
                first_texture_resource: 18,
                textures: 32,
                samplers: 18,
                first_semantic: 33,
            },
            Abi::Gx2 => &Conventions {
                banks: 16,
                first_block_resource: 0x80,
                first_texture_resource: 0,
                textures: 18,
                samplers: 18,
                first_semantic: 0x8A,
            },
        }
    }
}

/// The chip to compile for, and the driver around it. Start from [`Target::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The chip.
    pub chip: Chip,
    /// How slots and semantic ids are numbered.
    pub abi: Abi,
    /// The stage's share of the registers, without the four clause temporaries. Past it, values go to scratch memory.
    pub max_gprs: u8,
}

impl Target {
    /// Mesa's conventions, and all the registers that a shader can name.
    pub const fn new(chip: Chip) -> Self {
        Self { chip, abi: Abi::Mesa, max_gprs: FIRST_CLAUSE_TEMPORARY as u8 }
    }
}
