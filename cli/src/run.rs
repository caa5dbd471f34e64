//! `kiln run`

use std::io::Write;
use std::path::{Path, PathBuf};

use kiln_emulate::simulator::{Fault, FaultKind};
use kiln_emulate::{Case, Interpreter, Linked, Outcome, Word, simulate, simulate_pipeline, with_stages};
use serde_json::json;
use shaderkiln::ir::Ir;
use shaderkiln::r600::registers::Patches;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, Passes, compile, compile_pipeline, passes, with_ir};

use crate::batch::{Done, show};
use crate::failure::{Failure, Kind};
use crate::flags::{self, ProfileName, ShaderFlags};
use crate::glsl::GlslFlags;
use crate::memory::Memory;
use crate::shader::{Reading, Shader};
use crate::target::TargetFlags;
use crate::warning::Common;
use crate::{Status, files};

/// How many words of a buffer a person is shown.
const SHOWN_WORDS: usize = 16;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("data").required(true))]
pub struct Args {
    /// A shader: GLSL, SPIR-V, binary IR or text IR; - is standard input. Two to five, joined by commas, are a pipeline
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
    #[command(flatten)]
    glsl: GlslFlags,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    // The interpreter has every extension, and still takes the ABI's layout.
    let target = Some(args.driver.target(args.target.unwrap_or(Chip::Cypress)));
    let reading = Reading { flags: &args.shader, glsl: &args.glsl, profile: args.profile, target, reads_apart: true };
    let paths = files::stages(&args.input).unwrap_or(vec![args.input.as_path()]);
    show(&args.input, reading.with_files(&paths, |shaders| execute(shaders, args)), args.json, out)
}

fn execute(shaders: &[Shader], args: &Args) -> Result<Done, Failure> {
    let (mut memory, mut warnings) = (Memory::default(), Common::default());
    // A case comes from the shaders as they were written, so that it is the same whatever is done to them.
    let mut written = Vec::new();
    for shader in shaders {
        let mut options = shader.options();
        (options.passes, options.profile) = (Passes::empty(), Default::default());
        written.push(memory.lend(|memory| {
            with_ir(shader.bytes(), memory, &options, |ir, _| {
                warnings.add_shader(&Vec::from_iter(args.shader.unmatched(&options).chain(args.driver.unmatched(ir))));
                Ok(ir.bytes().to_vec())
            })
        })?);
    }
    let case = case(args, &written)?;
    let outcomes = match args.target.map(|chip| args.driver.target(chip)) {
        Some(mut target) => {
            (target.key.strip_adjacency, target.key.keeps_idle_cuts) = (case.strip_adjacency, true);
            run_on_chip(shaders, &target, &case, &mut memory)?
        }
        None => interpret(shaders, args, &case, &mut memory)?,
    };
    let report = outcomes.iter().enumerate().map(|(index, outcome)| describe(index, outcome)).collect();
    Ok(Done {
        fields: json!({ "invocations": outcomes }),
        report,
        miss: case.check(&outcomes).err(),
        warnings: warnings.into_warnings(),
        ..Done::default()
    })
}

/// What the flags say of the draw holds for the case too.
fn case(args: &Args, written: &[Vec<u8>]) -> Result<Case, Failure> {
    let (seed, patch_vertices) = (args.seed.unwrap_or_default(), args.driver.patch_vertices.map(u32::from));
    let mut case = match &args.case {
        Some(path) => read_case(path)?,
        None => with_stages(written, &Options::default(), |stages| match stages {
            [alone] => Ok(Case::random(alone, seed, 1)),
            all => Ok(Case::random_primitives(all, seed, 1, patch_vertices)),
        })?,
    };
    with_stages(written, &Options::default(), |stages| {
        stages.iter().for_each(|ir| case.add_initial_values(ir));
        Ok(())
    })?;
    case.strip_adjacency |= args.driver.strip_adjacency;
    for invocation in &mut case.invocations {
        invocation.built_ins.extend(patch_vertices.map(|count| ("PatchVertices".into(), vec![count])));
    }
    Ok(case)
}

fn interpret(shaders: &[Shader], args: &Args, case: &Case, memory: &mut Memory) -> Result<Vec<Outcome>, Failure> {
    let optimise = |shader: &Shader| {
        let (bytes, options) = (shader.bytes(), &shader.options());
        memory.lend(|memory| {
            with_ir(bytes, memory, options, |ir, arena| {
                passes::optimize(ir, arena.scratch(), options).map(|_| ir.bytes().to_vec())
            })
        })
    };
    let optimised = shaders.iter().map(optimise).collect::<Result<Vec<_>, _>>()?;
    Ok(with_stages(&optimised, &Options::default(), |stages| match stages {
        [alone] => interpreter(alone).run(case),
        all => {
            let mut linked = Linked::new(all.iter().map(|ir| interpreter(ir)).collect())?;
            linked.domain = args.driver.domain();
            linked.run(case)
        }
    })?)
}

fn run_on_chip(shaders: &[Shader], target: &Target, case: &Case, memory: &mut Memory) -> Result<Vec<Outcome>, Failure> {
    let (inputs, options): (Vec<_>, Vec<_>) = shaders.iter().map(|shader| (shader.bytes(), shader.options())).unzip();
    if let ([bytes], [options]) = (&inputs[..], &options[..]) {
        let simulated =
            memory.lend(|memory| compile(bytes, memory, options, target).map(|program| simulate(&program, case)));
        return simulated?.map_err(fault);
    }
    let options = Vec::from_iter(&options);
    memory.lend(|memory| match compile_pipeline(&inputs, memory, &options, target) {
        Ok(pipeline) => {
            // This names a patch that does not fit the LDS.
            case.invocations
                .iter()
                .try_for_each(|each| pipeline.registers(Patches::of(each.vertex_count() as u8)).map(drop))?;
            Ok(simulate_pipeline(&Vec::from_iter(pipeline.programs().map(|(_, program)| program)), case).map_err(fault))
        }
        Err(refusal) if refusal.error.room().is_some() => Err(refusal.error),
        Err(refusal) => Ok(Err(refusal.into())),
    })?
}

fn interpreter<'i>(ir: &'i Ir<'i>) -> Interpreter<'i> {
    let mut interpreter = Interpreter::new(ir);
    interpreter.keeps_outputs = true;
    interpreter
}

fn fault(fault: Fault) -> Failure {
    let kind = match fault.kind {
        FaultKind::StepLimit | FaultKind::LoopLimit => Kind::Limit,
        FaultKind::Unsupported(_) => Kind::Unsupported,
        _ => Kind::Invalid,
    };
    match fault.kind {
        // It is about the draw, and no instruction.
        FaultKind::Unsupported(_) if fault.word == 0 => Failure::new(kind, fault.kind),
        _ => Failure::new(kind, format_args!("in the simulator, {fault}")),
    }
}

fn read_case(path: &Path) -> Result<Case, Failure> {
    let case = Case::from_json(&files::read(path)?);
    case.map_err(|error| Failure::new(Kind::Invalid, format_args!("the case {}: {error}", path.display())))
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
    let events = outcome.events.iter().map(|event| (event.kind.into(), &event.words));
    let captures = outcome.captures.iter().map(|capture| (format!("captured in {}", capture.buffer), &capture.words));
    let lines = outputs.chain(events).chain(captures).chain(buffers).map(|(name, words)| {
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
