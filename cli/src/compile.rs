//! `kiln compile`

use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;

use clap::ValueEnum;
use serde_json::json;
use shaderkiln::compile_then;
use shaderkiln::ir::Ir;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{Chip, Program};

use crate::batch::{Batch, Done};
use crate::failure::Failure;
use crate::flags::{self, ProfileName, ShaderFlags, TargetFlags};
use crate::memory::Memory;
use crate::{Status, files, reflection};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    batch: Batch,
    /// The chip; `kiln targets` lists them
    #[arg(short, long, value_name = "CHIP", default_value = "cypress", value_parser = flags::chip(), hide_possible_values = true)]
    target: Chip,
    /// What to write
    #[arg(long, value_name = "FORMAT", default_value = "program")]
    emit: Format,
    /// The most memory to use, for IR and scratch together
    #[arg(long, value_name = "BYTES")]
    arena: Option<usize>,
    /// Do all the work N times, and report the quickest
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    #[command(flatten)]
    driver: TargetFlags,
    #[command(flatten)]
    shader: ShaderFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// The machine code with its registers and reflection
    Program,
    /// The machine code alone, as the GPU reads it
    Raw,
    /// A listing. Without -o it is shown
    Asm,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    let mut memory = Memory::capped(args.arena);
    args.batch.run(args.emit, out, |input| compile(input, args, &mut memory))
}

fn compile(path: &Path, args: &Args, memory: &mut Memory) -> Result<Done, Failure> {
    let input = files::read(path)?;
    let specializations = args.shader.specializations(&input)?;
    let options = args.shader.options(ProfileName::R600, &specializations);
    let target = args.driver.target(args.target);
    memory.time(args.repeat, |memory, lap| {
        compile_then(&input, memory, &options, &target, |program, ir| {
            lap.finish(|compile_us| describe(path, args, &program, ir, compile_us))
        })
    })?
}

fn emit(program: &Program, format: Format) -> Result<Vec<u8>, Failure> {
    Ok(match format {
        Format::Program => program.store(&mut vec![0; program.stored_size()])?.to_vec(),
        Format::Raw => program.code.iter().flat_map(|word| word.to_le_bytes()).collect(),
        Format::Asm => disassemble(program.code, program.registers.chip).to_string().into_bytes(),
    })
}

fn describe(path: &Path, args: &Args, program: &Program, ir: &Ir, compile_us: f64) -> Result<Done, Failure> {
    let (registers, counts) = (&program.registers, count(program.code, args.target)?);
    let (gprs, stack, peak_bytes) = (registers.gprs(), registers.stack_size(), program.peak_bytes);
    let fields = json!({
        "dwords": counts.dwords, "groups": counts.groups, "slots": counts.slots, "gprs": gprs, "stack": stack,
        "cf": counts.cf, "alu_clauses": counts.alu_clauses, "fetch_clauses": counts.fetch_clauses,
        "fetches": counts.fetches, "loops": counts.loops, "peak_bytes": peak_bytes, "compile_us": compile_us,
        "registers": reflection::registers(registers), "reflection": reflection::interface(program, ir),
    });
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
    let bytes = emit(program, args.emit)?;
    let report = match args.emit {
        _ if !args.batch.shows_output() => summary,
        Format::Asm => String::from_utf8_lossy(&bytes).into_owned(),
        _ => figures
            .into_iter()
            .chain(reflection::lines(program, ir))
            .fold(summary, |text, line| text + "  " + &line + "\n"),
    };
    Ok(Done { bytes, fields, report, miss: None })
}
