//! `kiln compile`

use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;

use clap::ValueEnum;
use serde_json::{Value, json};
use shaderkiln::internal::Phase;
use shaderkiln::ir::{Ir, Stage};
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{Abi, Attribute, Chip, FETCH_SHADER_WORDS, Program, fetch_shader};
use shaderkiln::{Options, compile_pair, compile_then};

use crate::batch::{Batch, Done, Emit};
use crate::failure::Failure;
use crate::flags::{self, ProfileName, ShaderFlags};
use crate::memory::Memory;
use crate::target::{self, TargetFlags};
use crate::warning::{self, Common};
use crate::{Status, files, gsh, print, reflection};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    batch: Batch,
    /// The chip; `kiln targets` lists them
    #[arg(short, long, value_name = "CHIP", default_value = "cypress", default_value_if("emit", "gsh", "latte"), value_parser = flags::chip(), hide_possible_values = true)]
    target: Chip,
    /// What to write. Without -o or --json, a redirect or a pipe gets it [default: program]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Format>,
    /// The most memory to use, for IR and scratch together
    #[arg(long, value_name = "BYTES")]
    arena: Option<usize>,
    /// Do all the work N times, and report the quickest
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    /// A vertex attribute for the fetch shader, as in 1:xyzw8_unorm,buffer=0,offset=12,swizzle=zyxw,swap=32,divisor=1
    #[arg(long = "attribute", value_name = "LOCATION:FORMAT,..", value_parser = target::attribute)]
    layout: Vec<Attribute>,
    /// Print the shader to standard error as these phases leave it, even if the compile fails
    #[arg(long, value_name = "PHASE,..", value_delimiter = ',', value_parser = print::phase())]
    print_after: Vec<Phase>,
    #[command(flatten)]
    driver: TargetFlags,
    #[command(flatten)]
    shader: ShaderFlags,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    /// The machine code with its registers and reflection
    #[default]
    Program,
    /// The machine code alone, as the GPU reads it
    Raw,
    /// A listing. Without -o it is shown
    Asm,
    /// The machine code of a vertex shader's fetch shader; see --attribute
    Fetch,
    /// A linked pair in one file, for the Wii U. It implies -t latte and --abi gx2
    Gsh,
}

impl Emit for Format {
    fn is_text(self) -> bool {
        self == Format::Asm
    }
}

impl Args {
    fn format(&self) -> Format {
        self.emit.unwrap_or_default()
    }
}

pub fn run(mut args: Args, out: &mut dyn Write) -> Status {
    args.batch.follow_redirect(args.emit);
    let mut memory = Memory::capped(args.arena);
    args.batch.run(args.format(), out, |input| match files::pair(input) {
        Some(paths) => link(paths, &args, &mut memory),
        None if args.format() == Format::Gsh => Err(gsh::needs_a_pair()),
        None => compile(input, &args, &mut memory),
    })
}

fn compile(path: &Path, args: &Args, memory: &mut Memory) -> Result<Done, Failure> {
    let input = files::read(path)?;
    let specializations = args.shader.specializations(&input)?;
    let options = args.shader.options(ProfileName::R600, &specializations);
    let target = args.driver.target(args.target);
    print::after(&args.print_after, &input, &options, &target, memory)?;
    memory.time(args.repeat, |memory, lap| {
        compile_then(&input, memory, &options, &target, |program, ir| {
            lap.finish(|compile_us| describe(path, args, &options, &program, ir, compile_us))
        })
    })?
}

/// Crossed names explain many a refusal, so it has the warnings too.
fn link(paths: [&Path; 2], args: &Args, memory: &mut Memory) -> Result<Done, Failure> {
    let inputs = [files::read(paths[0])?, files::read(paths[1])?];
    let specializations = [args.shader.specializations(&inputs[0])?, args.shader.specializations(&inputs[1])?];
    let options = specializations.each_ref().map(|values| args.shader.options(ProfileName::R600, values));
    let linked = link_inputs(paths, &inputs, options, args, memory);
    let mismatches = warning::mismatches([&inputs[0], &inputs[1]], options.each_ref(), memory);
    match linked {
        Ok(pair) => Ok(Done { warnings: [pair.warnings, mismatches].concat(), ..pair }),
        Err(failure) => Err(failure.with_warnings(mismatches)),
    }
}

/// The pair is timed as one call. Each stage is then compiled again, for the names in its IR.
fn link_inputs(
    paths: [&Path; 2],
    inputs: &[Vec<u8>; 2],
    options: [Options; 2],
    args: &Args,
    memory: &mut Memory,
) -> Result<Done, Failure> {
    let mut target = args.driver.target(args.target);
    if args.format() == Format::Gsh {
        target.abi = Abi::Gx2;
    }
    let (varyings, peak_bytes, compile_us) = memory.time(args.repeat, |memory, lap| {
        match compile_pair([&inputs[0], &inputs[1]], memory, options.each_ref(), &target) {
            Ok(pair) => Ok(lap.finish(|time| Ok((pair.fragment.inputs.to_vec(), pair.vertex.peak_bytes, time)))),
            Err(refusal) if refusal.error.room().is_some() => Err(refusal.error),
            Err(refusal) => Ok(Some(Err(refusal))),
        }
    })??;
    target.fragment_inputs = Some(&varyings);
    let mut pair = Done { fields: json!({ "peak_bytes": peak_bytes, "compile_us": compile_us }), ..Done::default() };
    let mut common = Common::default();
    for ((path, input), options) in paths.into_iter().zip(inputs).zip(options) {
        print::after(&args.print_after, input, &options, &target, memory)?;
        let (stage, done) = memory.lend(|memory| {
            compile_then(input, memory, &options, &target, |program, ir| {
                (ir.stage().name(), describe(path, args, &options, &program, ir, compile_us))
            })
        })?;
        let done = done?;
        add_stage(&mut pair.fields, stage, done.fields);
        pair.parts.push((path.into(), done.bytes));
        pair.report += &done.report;
        common.add_shader(&done.warnings);
        let own = done.warnings.into_iter().filter(|warning| !warning.is_about_a_flag());
        pair.warnings.extend(own.filter(|warning| !pair.warnings.contains(warning)).collect::<Vec<_>>());
    }
    pair.warnings.extend(common.into_warnings());
    if args.format() == Format::Gsh {
        pair.parts.clear();
        pair.bytes = gsh::make([&inputs[0], &inputs[1]], options.each_ref(), &target, memory)?;
    }
    Ok(pair)
}

/// A pair's figures are the sums of its stages', and its other fields have an entry for each stage.
fn add_stage(pair: &mut Value, stage: &str, fields: Value) {
    for (name, value) in fields.as_object().into_iter().flatten() {
        match (name.as_str(), value.as_u64()) {
            ("peak_bytes" | "compile_us", _) => {}
            (_, Some(figure)) => {
                pair[name] = (pair[name].as_u64().unwrap_or(0) + figure).into();
                pair["stages"][stage][name] = figure.into();
            }
            _ => pair[name][stage] = value.clone(),
        }
    }
}

fn fetch_code(program: &Program, args: &Args) -> Result<Vec<u32>, Failure> {
    Ok(fetch_shader(&args.layout, &program.registers, &mut [0; FETCH_SHADER_WORDS])?.to_vec())
}

fn emit(program: &Program, args: &Args) -> Result<Vec<u8>, Failure> {
    let raw = |code: &[u32]| code.iter().flat_map(|word| word.to_le_bytes()).collect();
    Ok(match args.format() {
        Format::Program => program.store(&mut vec![0; program.stored_size()])?.to_vec(),
        Format::Raw | Format::Gsh => raw(program.code),
        Format::Fetch => raw(&fetch_code(program, args)?),
        Format::Asm => disassemble(program.code, program.registers.chip).to_string().into_bytes(),
    })
}

fn describe(
    path: &Path,
    args: &Args,
    options: &Options,
    program: &Program,
    ir: &Ir,
    compile_us: f64,
) -> Result<Done, Failure> {
    let (registers, counts) = (&program.registers, count(program.code, args.target)?);
    let (gprs, stack, peak_bytes) = (registers.gprs(), registers.stack_size(), program.peak_bytes);
    let mut fields = json!({
        "dwords": counts.dwords, "groups": counts.groups, "slots": counts.slots, "gprs": gprs, "stack": stack,
        "cf": counts.cf, "alu_clauses": counts.alu_clauses, "fetch_clauses": counts.fetch_clauses,
        "fetches": counts.fetches, "loops": counts.loops, "peak_bytes": peak_bytes, "compile_us": compile_us,
        "registers": reflection::registers(registers), "reflection": reflection::interface(program, ir),
        "register_fields": reflection::register_fields(registers),
        "register_addresses": reflection::register_addresses(registers),
        "register_masks": reflection::register_masks(registers),
    });
    if ir.stage() == Stage::Vertex && !args.layout.is_empty() {
        fields["fetch_shader"] = fetch_code(program, args)?.into();
    }
    let summary = format!(
        "{}: {} shader for {}, compiled in {compile_us:.1} µs and {peak_bytes} bytes\n",
        path.display(),
        ir.stage().name(),
        args.target
    );
    let figures = [
        format!(
            "code       {} dwords: {} operations in {} ALU groups, {} fetches",
            counts.dwords, counts.slots, counts.groups, counts.fetches
        ),
        format!(
            "clauses    {} ALU and {} fetch, among {} control-flow words",
            counts.alu_clauses, counts.fetch_clauses, counts.cf
        ),
        format!("registers  {gprs} GPRs, a stack of {stack}, {} dwords of scratch memory", registers.scratch_dwords),
    ];
    let bytes = emit(program, args)?;
    let report = match args.format() {
        _ if !args.batch.shows_output() => summary,
        Format::Asm => String::from_utf8_lossy(&bytes).into_owned(),
        _ => figures
            .into_iter()
            .chain(reflection::lines(program, ir))
            .fold(summary, |text, line| text + "  " + &line + "\n"),
    };
    let warnings = args.shader.unmatched(options).chain(args.driver.unmatched(ir));
    let warnings = warnings.chain(warning::cut_short(program.passes_cut_short)).collect();
    Ok(Done { bytes, fields, report, warnings, ..Done::default() })
}
