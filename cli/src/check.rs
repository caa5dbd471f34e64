//! `kiln check`

use std::io::Write;
use std::path::PathBuf;

use shaderkiln::r600::Chip;
use shaderkiln::r600::check::check;

use crate::batch::{Done, show};
use crate::failure::Failure;
use crate::{Status, files, flags};

#[derive(clap::Args)]
pub struct Args {
    /// A stored program, or raw machine code
    file: PathBuf,
    /// The chip that raw machine code is for
    #[arg(short, long, value_name = "CHIP", default_value = "cypress", value_parser = flags::chip(), hide_possible_values = true)]
    target: Chip,
    /// Fail on cautions too, which are rules that some working code breaks
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.file, judge(args), false, out)
}

fn judge(args: &Args) -> Result<Done, Failure> {
    let code = files::words(&files::read(&args.file)?)?;
    let (mut done, mut errors) = (Done::default(), 0);
    check(&code, args.target, None, |complaint| {
        let is_error = args.strict || !complaint.rule.is_caution();
        errors += usize::from(is_error);
        done.report += &format!("{}: {complaint} [{:?}]\n", if is_error { "error" } else { "caution" }, complaint.rule);
    });
    done.miss = (errors > 0).then(|| format!("the code is not legal on {}", args.target));
    Ok(done)
}
