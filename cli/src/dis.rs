//! `kiln dis`

use std::io::Write;
use std::path::PathBuf;

use shaderkiln::ir::text::Text;
use shaderkiln::r600::Chip;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::{Options, Passes, with_ir};

use crate::batch::{Done, show};
use crate::failure::Failure;
use crate::memory::Memory;
use crate::{Status, files, flags};

#[derive(clap::Args)]
pub struct Args {
    /// A stored program, raw machine code, or a shader, which is shown as text IR
    file: PathBuf,
    /// The chip that raw machine code is for
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.file, list(args), false, out)
}

fn list(args: &Args) -> Result<Done, Failure> {
    let bytes = files::read(&args.file)?;
    let Some(chip) = args.target else { return list_shader(&bytes) };
    let code = files::words(&bytes)?;
    let miss = count(&code, chip).err().map(|complaint| complaint.to_string());
    Ok(Done { report: disassemble(&code, chip).to_string(), miss, ..Done::default() })
}

fn list_shader(bytes: &[u8]) -> Result<Done, Failure> {
    let mut options = Options::default();
    options.passes = Passes::empty();
    let report = Memory::default()
        .lend(|memory| with_ir(bytes, memory, &options, |ir, arena| Ok(Text::new(ir, arena.scratch())?.to_string())))?;
    Ok(Done { report, ..Done::default() })
}
