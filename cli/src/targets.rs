//! `kiln targets`

use std::io::Write;

use shaderkiln::r600::Chip;

use crate::Status;

pub fn run(out: &mut dyn Write) -> Status {
    for chip in Chip::ALL {
        writeln!(out, "{chip:8} {:10} {} lanes", chip.generation().name(), chip.wave_size())?;
    }
    Ok(true)
}
