//! `kiln run`

use std::io::Write;
use std::path::{Path, PathBuf};

use kiln_emulate::simulator::{Fault, FaultKind};
use kiln_emulate::{Case, Interpreter, Outcome, Word, simulate};
use serde_json::json;
use shaderkiln::r600::Chip;
use shaderkiln::{Options, Passes, compile_then, passes, with_ir};

use crate::batch::{Done, show};
use crate::failure::{Failure, Kind};
use crate::flags::{self, ProfileName, ShaderFlags};
use crate::memory::Memory;
use crate::target::TargetFlags;
use crate::{Status, files};

/// How many words of a buffer a person is shown.
const SHOWN_WORDS: usize = 16;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("data").required(true))]
pub struct Args {
    /// A shader: SPIR-V, binary IR or text IR; - is standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The inputs to run it on, and what to expect
    #[arg(long, value_name = "CASE.json", group = "data")]
    case: Option<PathBuf>,
    /// Use random inputs, which depend on this number and on where they are bound
    #[arg(long, value_name = "N", group = "data")]
    seed: Option<u64>,
    /// Compile for this chip, and run the machine code in the simulator
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
    /// Interpret the IR after this profile's passes
    #[arg(long, default_value = "generic", conflicts_with = "target")]
    profile: ProfileName,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    driver: TargetFlags,
    #[command(flatten)]
    shader: ShaderFlags,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.input, execute(args), args.json, out)
}

fn execute(args: &Args) -> Result<Done, Failure> {
    let (input, mut memory) = (files::read(&args.input)?, Memory::default());
    let specializations = args.shader.specializations(&input)?;
    let options = args.shader.options(args.profile, &specializations);
    let case = match &args.case {
        Some(path) => read_case(path)?,
        None => random_case(&input, options, args.seed.unwrap_or_default(), &mut memory)?,
    };
    let mut warnings: Vec<_> = args.shader.unmatched(&options).collect();
    let outcomes = match args.target.map(|chip| args.driver.target(chip)) {
        Some(target) => {
            let simulated = memory.lend(|memory| {
                compile_then(&input, memory, &options, &target, |program, ir| {
                    warnings.extend(args.driver.unmatched(ir));
                    simulate(&program, &case)
                })
            })?;
            simulated.map_err(fault)?
        }
        None => memory.lend(|memory| {
            with_ir(&input, memory, &options, |ir, arena| {
                passes::optimize(ir, arena.scratch(), &options)?;
                Interpreter::new(ir).run(&case).inspect(|_| warnings.extend(args.driver.unmatched(ir)))
            })
        })?,
    };
    let report = outcomes.iter().enumerate().map(|(index, outcome)| describe(index, outcome)).collect();
    Ok(Done {
        fields: json!({ "invocations": outcomes }),
        report,
        miss: case.check(&outcomes).err(),
        warnings,
        ..Done::default()
    })
}

fn fault(fault: Fault) -> Failure {
    let kind = match fault.kind {
        FaultKind::StepLimit | FaultKind::LoopLimit => Kind::Limit,
        FaultKind::Unsupported(_) => Kind::Unsupported,
        _ => Kind::Invalid,
    };
    Failure::new(kind, format_args!("in the simulator, {fault}"))
}

fn read_case(path: &Path) -> Result<Case, Failure> {
    let case = Case::from_json(&files::read(path)?);
    case.map_err(|error| Failure::new(Kind::Invalid, format_args!("the case {}: {error}", path.display())))
}

/// The case comes from the shader as it was written, so that it is the same whatever is done to that.
fn random_case(input: &[u8], mut options: Options, seed: u64, memory: &mut Memory) -> Result<Case, Failure> {
    (options.passes, options.profile) = (Passes::empty(), Default::default());
    memory.lend(|memory| with_ir(input, memory, &options, |ir, _| Ok(Case::random(ir, seed, 1))))
}

fn describe(index: usize, outcome: &Outcome) -> String {
    let work = match (outcome.executed.groups, outcome.executed.clauses) {
        (Some(groups), Some(clauses)) => format!("{groups} groups in {clauses} clauses"),
        _ => format!("{} instructions", outcome.executed.instructions),
    };
    let discarded = if outcome.discarded { ", discarded" } else { "" };
    let unspecified = if outcome.unspecified { ", with undefined behaviour" } else { "" };
    let outputs = outcome.outputs.iter().map(|output| (output.name(), &output.words));
    let buffers =
        outcome.buffers.iter().map(|buffer| (format!("buffer {}.{}", buffer.at.set, buffer.at.binding), &buffer.words));
    let lines = outputs.chain(buffers).map(|(name, words)| {
        let shown: Vec<_> = words.iter().take(SHOWN_WORDS).map(describe_word).collect();
        format!("  {name}: {}{}\n", shown.join(" "), if words.len() > SHOWN_WORDS { " ..." } else { "" })
    });
    format!("invocation {index}: {work}{discarded}{unspecified}\n{}", lines.collect::<String>())
}

fn describe_word(word: &Word) -> String {
    match word {
        Word { defined: 0, .. } => "_".into(),
        Word { is_float: true, bits, .. } => format!("{:?}", f32::from_bits(*bits)),
        Word { bits, .. } => format!("{bits:#x}"),
    }
}
