//! `kiln check`

use std::io::Write;
use std::path::PathBuf;

use shaderkiln::r600::Chip;
use shaderkiln::r600::check::check;

use crate::batch::{Done, show};
use crate::code::Code;
use crate::failure::Failure;
use crate::{Status, files, flags};

#[derive(clap::Args)]
pub struct Args {
    /// A stored program, or raw machine code
    file: PathBuf,
    /// The chip that raw machine code is for [default: cypress]
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
    /// Fail on cautions too, which are rules that some working code breaks
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.file, judge(args), false, out)
}

fn judge(args: &Args) -> Result<Done, Failure> {
    let Code { words, chip, registers } = Code::read(&files::read(&args.file)?, args.target)?;
    let (mut done, mut errors) = (Done::default(), 0);
    check(&words, chip, registers.as_ref(), |complaint| {
        let is_error = args.strict || !complaint.rule.is_caution();
        errors += usize::from(is_error);
        done.report += &format!("{}: {complaint} [{:?}]\n", if is_error { "error" } else { "caution" }, complaint.rule);
    });
    done.miss = (errors > 0).then(|| format!("the code is not legal on {chip}"));
    Ok(done)
}
