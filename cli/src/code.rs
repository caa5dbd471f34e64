//! Machine code from a file: a stored program, or raw words.

use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{Chip, Program, Registers};

use crate::batch::Done;
use crate::failure::{Failure, Kind};
use crate::memory::Memory;
use crate::{files, reflection};

pub struct Code {
    pub words: Vec<u32>,
    pub chip: Chip,
    /// Raw code has none.
    pub registers: Option<Registers>,
    /// A geometry shader's.
    pub copy_shader: Option<Box<Code>>,
}

/// What stands between the listings of a geometry shader and of its copy shader.
pub const COPY_HEADING: &str = "; copy shader\n";

impl Code {
    pub fn new(words: Vec<u32>, registers: Registers, copy_shader: Option<Code>) -> Self {
        Self { words, chip: registers.chip, registers: Some(registers), copy_shader: copy_shader.map(Box::new) }
    }

    /// A stored program names its own chip, which `chip` may only confirm.
    pub fn read(bytes: &[u8], chip: Option<Chip>) -> Result<Self, Failure> {
        if !bytes.starts_with(&Program::MAGIC) {
            let (words, chip) = (files::words(bytes)?, chip.unwrap_or(Chip::Cypress));
            return Ok(Self { words, chip, registers: None, copy_shader: None });
        }
        let code = Memory::default().lend(|memory| {
            let program = Program::load(bytes, memory)?;
            let copy = program.copy_shader.map(|copy| Self::new(copy.code.to_vec(), copy.registers, None));
            Ok(Self::new(program.code.to_vec(), program.registers, copy))
        })?;
        confirm(code.chip, chip).map(|()| code)
    }

    /// Adds its registers and its listing to the report, and then its copy shader's.
    pub fn list(&self, done: &mut Done) {
        done.report.extend(self.registers.iter().map(reflection::listed));
        done.report += &disassemble(&self.words, self.chip).to_string();
        done.miss = done.miss.take().or(count(&self.words, self.chip).err().map(|complaint| complaint.to_string()));
        if let Some(copy) = &self.copy_shader {
            done.report += COPY_HEADING;
            copy.list(done);
        }
    }
}

/// Refuses a `-t` that is not the chip that a file names.
pub fn confirm(own: Chip, asked: Option<Chip>) -> Result<(), Failure> {
    match asked.filter(|&asked| asked != own) {
        Some(other) => Err(Failure::new(Kind::Invalid, format_args!("the program is for {own}, not {other}"))),
        None => Ok(()),
    }
}
