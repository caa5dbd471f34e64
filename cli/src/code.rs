//! Machine code from a file: a stored program, or raw words.

use shaderkiln::r600::{Chip, Program, Registers};

use crate::failure::{Failure, Kind};
use crate::files;
use crate::memory::Memory;

pub struct Code {
    pub words: Vec<u32>,
    pub chip: Chip,
    /// Raw code has none.
    pub registers: Option<Registers>,
}

impl Code {
    /// A stored program names its own chip, which `chip` may only confirm.
    pub fn read(bytes: &[u8], chip: Option<Chip>) -> Result<Self, Failure> {
        if !bytes.starts_with(&Program::MAGIC) {
            return Ok(Self { words: files::words(bytes)?, chip: chip.unwrap_or(Chip::Cypress), registers: None });
        }
        let (words, registers) = Memory::default()
            .lend(|memory| Program::load(bytes, memory).map(|program| (program.code.to_vec(), program.registers)))?;
        confirm(registers.chip, chip)?;
        Ok(Self { words, chip: registers.chip, registers: Some(registers) })
    }
}

/// Refuses a `-t` that is not the chip that a file names.
pub fn confirm(own: Chip, asked: Option<Chip>) -> Result<(), Failure> {
    match asked.filter(|&asked| asked != own) {
        Some(other) => Err(Failure::new(Kind::Invalid, format_args!("the program is for {own}, not {other}"))),
        None => Ok(()),
    }
}
