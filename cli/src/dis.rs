//! `kiln dis`

use std::io::Write;
use std::path::PathBuf;

use shaderkiln::ir::text::Text;
use shaderkiln::r600::Chip;
use shaderkiln::{Options, Passes, Source, with_ir};

use crate::batch::{Done, show};
use crate::code::Code;
use crate::failure::Failure;
use crate::memory::Memory;
use crate::{Status, files, flags, gsh};

/// In either byte order.
const SPIRV_MAGICS: [[u8; 4]; 2] = [0x0723_0203_u32.to_le_bytes(), 0x0723_0203_u32.to_be_bytes()];

#[derive(clap::Args)]
pub struct Args {
    /// A stored program, a .gsh file, raw machine code, or a shader, which is shown as text IR
    file: PathBuf,
    /// The chip that raw machine code is for [default: cypress]
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.file, list(args), false, out)
}

fn list(args: &Args) -> Result<Done, Failure> {
    let bytes = files::read(&args.file)?;
    if Source::of(&bytes) != Source::Spirv || SPIRV_MAGICS.iter().any(|magic| bytes.starts_with(magic)) {
        return list_shader(&bytes);
    } else if gsh::is_one(&args.file, &bytes) {
        return gsh::list(&bytes);
    }
    let mut done = Done::default();
    Code::read(&bytes, args.target)?.list(&mut done);
    Ok(done)
}

fn list_shader(bytes: &[u8]) -> Result<Done, Failure> {
    let mut options = Options::default();
    options.passes = Passes::empty();
    let report = Memory::default()
        .lend(|memory| with_ir(bytes, memory, &options, |ir, arena| Ok(Text::new(ir, arena.scratch())?.to_string())))?;
    Ok(Done { report, ..Done::default() })
}
