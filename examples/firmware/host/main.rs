//! The host side of the rig: sends shaders to the board, and compares each result with its own.

mod board;
mod results;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use rig::{Failure, Goal, Job};
use shaderkiln::Passes;
use shaderkiln::r600::Chip;

use board::{Board, Outcome};
use results::{Row, Verdict};

const QEMU: &str = "qemu-system-arm";
const QEMU_FLAGS: &str = "-M mps2-an386 -display none -serial none -monitor none -semihosting -kernel";
/// In the order of the stages.
const GLSL_EXTENSIONS: [&str; 6] = ["vert", "tesc", "tese", "geom", "frag", "comp"];
/// More than any shader within the compiler's limits needs.
const HOST_ARENA_BYTES: usize = 64 << 20;

/// Compiles shaders on a Cortex-M4, and compares the results with the host's.
#[derive(Parser)]
#[command(bin_name = "examples/firmware/run")]
struct Args {
    /// SPIR-V, binary IR, or GLSL whose extension tells its stage, such as .vert or .frag
    #[arg(required = true)]
    shaders: Vec<PathBuf>,
    /// The chip to compile for; `kiln targets` lists them
    #[arg(short, long, value_name = "CHIP", default_value = "cypress", value_parser = chip)]
    target: Chip,
    /// Only optimise, and compare the IR
    #[arg(long, conflicts_with = "target")]
    profile: Option<Profile>,
    /// The entry point, where the modules have several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Make no inexact rewrite of float arithmetic
    #[arg(long)]
    strict_math: bool,
    /// Run only the passes that the output needs
    #[arg(long)]
    no_optimize: bool,
    /// Show the board's log
    #[arg(long)]
    log: bool,
    /// List only the shaders that the board did not compile to the host's bytes
    #[arg(short, long)]
    quiet: bool,
    /// A shell command whose standard input and output reach a board, in place of QEMU
    #[arg(long, value_name = "COMMAND")]
    connect: Option<String>,
    /// The image, which also has the strings of its log
    #[arg(long, value_name = "ELF", hide = true)]
    image: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Profile {
    Generic,
    Intel,
}

fn chip(name: &str) -> Result<Chip, &'static str> {
    Chip::from_name(name).ok_or("no such chip")
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Args {
    fn command(&self) -> Command {
        let mut command = Command::new(if self.connect.is_some() { "sh" } else { QEMU });
        match &self.connect {
            Some(line) => command.args(["-c", line]),
            None => command.args(QEMU_FLAGS.split(' ')).arg(&self.image),
        };
        command
    }

    fn job(&self, path: &Path) -> Result<Vec<u8>> {
        let goal = match self.profile {
            None => Goal::Program(self.target),
            Some(Profile::Generic) => Goal::GenericIr,
            Some(Profile::Intel) => Goal::IntelIr,
        };
        let passes = if self.no_optimize { Passes::empty() } else { Passes::all() }.bits();
        let extension = path.extension().unwrap_or_default();
        let stage = GLSL_EXTENSIONS.iter().position(|&known| extension == known).map(|stage| stage as u8);
        let (entry, shader) = (self.entry.as_deref(), &read(path)?);
        let job = Job { goal, entry, strict_math: self.strict_math, passes, stage, shader };
        Ok(postcard::to_allocvec(&job)?)
    }
}

fn on_host(mut mailbox: Vec<u8>, mailbox_bytes: u32, arena: &mut [u8]) -> Outcome {
    mailbox.resize(mailbox.len().max(mailbox_bytes as usize), 0);
    let (mut bytes, mut peak_bytes) = (Vec::new(), 0);
    match rig::work(&mut mailbox, arena, &mut |made, peak| (bytes, peak_bytes) = (made.into(), peak as u32)) {
        Ok(()) => Outcome::Made { bytes, peak_bytes },
        Err(Failure::Refused(error)) => Outcome::Refused { message: error.to_string(), try_bytes: None },
        Err(Failure::Garbled) => unreachable!("the job was encoded here"),
    }
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let strings = defmt_decoder::Table::parse(&read(&args.image)?)?.context("the image has no defmt strings")?;
    let mut board = Board::start(args.command(), &strings)?;
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?;
    let progress = ProgressBar::new(args.shaders.len() as u64).with_style(style);
    let (mut arena, mut rows) = (vec![0; HOST_ARENA_BYTES], Vec::new());
    for path in &args.shaders {
        let name = path.file_name().unwrap_or_default().to_string_lossy().escape_debug().to_string();
        progress.set_message(name.clone());
        let job = args.job(path)?;
        let log = |line| {
            if args.log {
                progress.suspend(|| eprintln!("{name}: {line}"));
            }
        };
        let (outcome, stack_bytes) = board.ask(&job, log).with_context(|| name.clone())?;
        let verdict = Verdict::of(&outcome, &on_host(job, board.mailbox_bytes, &mut arena), board.arena_bytes);
        rows.push(Row { name, board: outcome, stack_bytes, verdict });
        progress.inc(1);
    }
    progress.finish_and_clear();
    let table = results::table(rows.iter().filter(|row| !args.quiet || row.verdict != Verdict::Same));
    if !table.is_empty() {
        println!("{table}\n");
    }
    println!("{}", results::summary(&rows, board.arena_bytes));
    Ok(ExitCode::from(u8::from(rows.iter().any(|row| row.verdict == Verdict::Differs))))
}
