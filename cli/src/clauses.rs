//! `kiln clauses`

use std::io::{self, Write};
use std::path::PathBuf;

use shaderkiln::Buffer;
use shaderkiln::r600::Chip;
use shaderkiln::r600::clauses::reform;
use shaderkiln::r600::decode::count;

use crate::batch::{Done, show};
use crate::code::Code;
use crate::failure::Failure;
use crate::memory::Memory;
use crate::{Status, files, flags, output};

#[derive(clap::Args)]
pub struct Args {
    /// Raw machine code, from any compiler, or a stored program
    file: PathBuf,
    /// The chip that it is for [default: cypress]
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
    /// The file for the new machine code, which is raw; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    let out = if output::is_standard(&args.output) { &mut io::stderr() } else { out };
    show(&args.file, form_anew(args), false, out)
}

fn form_anew(args: &Args) -> Result<Done, Failure> {
    output::keep_apart(&args.output, &files::identities([&*args.file]))?;
    let Code { words: code, chip, .. } = Code::read(&files::read(&args.file)?, args.target)?;
    let mut formed = vec![0; code.len()];
    let length = Memory::default().lend(|scratch| {
        reform(&code, chip, scratch, &mut formed).or_else(|error| {
            let Some((Buffer::Output, bytes)) = error.room() else { return Err(error) };
            formed.resize(bytes / size_of::<u32>(), 0);
            reform(&code, chip, scratch, &mut formed)
        })
    })?;
    formed.truncate(length);
    let (before, after) = (count(&code, chip)?.alu_clauses, count(&formed, chip)?.alu_clauses);
    output::write(&args.output, &formed.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?;
    Ok(Done { report: format!("ALU clauses: {before} before, {after} after\n"), ..Done::default() })
}
