//! `kiln compile`

use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;

use clap::ValueEnum;
use serde_json::{Value, json};
use shaderkiln::internal::Phase;
use shaderkiln::ir::Ir;
use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::{
    Abi, Attribute, Chip, FETCH_SHADER_WORDS, Program, Registers, Target, fetch_shader, fixed_fetch_shader,
};
use shaderkiln::{Options, compile_then};

use crate::batch::{Batch, Done, Emit, Part};
use crate::failure::{Failure, Kind, printable};
use crate::flags::{self, ProfileName, ShaderFlags};
use crate::glsl::GlslFlags;
use crate::memory::Memory;
use crate::shader::{Reading, Shader};
use crate::target::{self, TargetFlags};
use crate::{Status, code, files, gsh, link, print, reflection, warning};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub batch: Batch,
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
    pub repeat: NonZeroU32,
    /// A vertex attribute for the fetch shader, as in 1:xyzw8_unorm,buffer=0,offset=12,swizzle=zyxw,swap=32,divisor=1
    #[arg(long = "attribute", value_name = "LOCATION:FORMAT,..", value_parser = target::attribute)]
    layout: Vec<Attribute>,
    /// A patch's domain has its origin at the lower left, as in OpenGL. It changes a pipeline's registers
    #[arg(long)]
    pub lower_left_origin: bool,
    /// Print the shader to standard error as these phases leave it, even if the compile fails
    #[arg(long, value_name = "PHASE,..", value_delimiter = ',', value_parser = print::phase())]
    pub print_after: Vec<Phase>,
    #[command(flatten)]
    pub driver: TargetFlags,
    #[command(flatten)]
    pub shader: ShaderFlags,
    #[command(flatten)]
    glsl: GlslFlags,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// The machine code with its registers and reflection
    #[default]
    Program,
    /// The machine code alone, as the GPU reads it
    Raw,
    /// A listing. Without -o it is shown
    Asm,
    /// The machine code of a vertex shader's fetch shader; see --attribute
    Fetch,
    /// The machine code of a geometry shader's copy shader
    Copy,
    /// A shader or a pipeline in one file, for the Wii U. It implies -t latte and --abi gx2
    Gsh,
}

impl Emit for Format {
    fn is_text(self) -> bool {
        self == Format::Asm
    }
}

impl Args {
    pub fn format(&self) -> Format {
        self.emit.unwrap_or_default()
    }

    pub fn target(&self) -> Target<'_> {
        let mut target = self.driver.target(self.target);
        if self.format() == Format::Gsh {
            target.abi = Abi::Gx2;
        }
        target
    }
}

pub fn run(mut args: Args, out: &mut dyn Write) -> Status {
    args.batch.follow_redirect(args.emit);
    let mut memory = Memory::capped(args.arena);

    let reads_apart = !args.print_after.is_empty();
    let reading = Reading {
        flags: &args.shader,
        glsl: &args.glsl,
        profile: ProfileName::R600,
        target: Some(args.target()),
        reads_apart,
    };
    args.batch.run(args.format(), out, |input| {
        reading.with_files(&files::stages(input).unwrap_or(vec![input]), |shaders| match shaders {
            [alone] => compile(alone, &args, &mut memory),
            all => link::run(all, &args, &mut memory),
        })
    })
}

fn compile(shader: &Shader, args: &Args, memory: &mut Memory) -> Result<Done, Failure> {
    let (path, input, options, target) = (shader.path, shader.bytes(), shader.options(), args.target());
    print::after(&args.print_after, input, &options, &target, memory)?;
    let mut done = memory.time(args.repeat, |memory, lap| {
        compile_then(input, memory, &options, &target, |program, ir| {
            lap.finish(|compile_us| describe(path, args, &options, &program, Some(ir), compile_us))
        })
    })??;
    match args.format() {
        Format::Gsh => done.bytes = gsh::make(&[input], &[&options], &target, memory)?,
        _ if !done.bytes.is_empty() => {}
        Format::Copy => return Err(Failure::new(Kind::Invalid, "only a geometry shader has a copy shader")),
        _ => return Err(Failure::new(Kind::Invalid, "only a vertex shader has a fetch shader")),
    }
    Ok(done)
}

fn fetch_code(program: &Program, args: &Args) -> Result<Vec<u32>, Failure> {
    let (registers, words) = (&program.registers, &mut [0; FETCH_SHADER_WORDS]);
    let code = match args.driver.fixed_attributes {
        true => fixed_fetch_shader(&args.layout, registers.chip, words),
        false => fetch_shader(&args.layout, registers, words),
    };
    Ok(code?.to_vec())
}

fn raw(code: &[u32]) -> Vec<u8> {
    code.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// It is empty if the stage has no such output.
fn emit(program: &Program, args: &Args) -> Result<Vec<u8>, Failure> {
    let (chip, copy) = (program.registers.chip, program.copy_shader.map(|copy| copy.code));
    Ok(match args.format() {
        Format::Program => program.store(&mut vec![0; program.stored_size()])?.to_vec(),
        Format::Raw | Format::Gsh => raw(program.code),
        Format::Copy => raw(copy.unwrap_or_default()),
        Format::Fetch if program.registers.stage.semantics().is_none() => Vec::new(),
        Format::Fetch => raw(&fetch_code(program, args)?),
        Format::Asm => {
            let copy = copy.map(|code| format!("{}{}", code::COPY_HEADING, disassemble(code, chip)));
            format!("{}{}", disassemble(program.code, chip), copy.unwrap_or_default()).into_bytes()
        }
    })
}

/// What is said of any code, as JSON and as lines for a person.
fn figures(code: &[u32], registers: &Registers) -> Result<(Value, [String; 3]), Failure> {
    let (counts, gprs, stack) = (count(code, registers.chip)?, registers.gprs(), registers.stack_size());
    let fields = json!({
        "dwords": counts.dwords, "groups": counts.groups, "slots": counts.slots, "gprs": gprs, "stack": stack,
        "cf": counts.cf, "alu_clauses": counts.alu_clauses, "fetch_clauses": counts.fetch_clauses,
        "fetches": counts.fetches, "loops": counts.loops, "registers": reflection::registers(registers),
        "register_fields": reflection::register_fields(registers),
        "register_addresses": reflection::register_addresses(registers),
        "register_masks": reflection::register_masks(registers),
    });
    let lines = [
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
    Ok((fields, lines))
}

/// The default control shader has no `ir`.
pub fn describe(
    path: &Path,
    args: &Args,
    options: &Options,
    program: &Program,
    ir: Option<&Ir>,
    compile_us: f64,
) -> Result<Done, Failure> {
    let ((mut fields, lines), peak_bytes) = (figures(program.code, &program.registers)?, program.peak_bytes);
    (fields["peak_bytes"], fields["compile_us"]) = (peak_bytes.into(), compile_us.into());
    fields["reflection"] = reflection::interface(program, ir);
    if program.registers.stage.semantics().is_some() && !args.layout.is_empty() {
        fields["fetch_shader"] = fetch_code(program, args)?.into();
    }
    let (mut lines, mut companion) = ([&lines[..], &reflection::lines(program, ir)].concat(), None);
    if let Some(copy) = &program.copy_shader {
        let (mut own, [code, ..]) = figures(copy.code, &copy.registers)?;
        own["reflection"] = json!({ "ring_resource": copy.ring_resource, "ring": copy.ring });
        fields["copy_shader"] = own;
        lines.push(code.replacen("code", "copy", 1));
        companion =
            (args.format() == Format::Raw).then(|| Part { input: path.into(), infix: "copy", bytes: raw(copy.code) });
    }
    let summary = format!(
        "{}: {} shader for {}, compiled in {compile_us:.1} µs and {peak_bytes} bytes\n",
        printable(path.display()),
        ir.map_or("default control", |ir| ir.stage().name()),
        args.target
    );
    let bytes = emit(program, args)?;
    let report = match args.format() {
        _ if !args.batch.shows_output() => summary,
        Format::Asm => String::from_utf8_lossy(&bytes).into_owned(),
        _ => lines.into_iter().fold(summary, |text, line| text + "  " + &line + "\n"),
    };
    let warnings = args.shader.unmatched(options).chain(ir.into_iter().flat_map(|ir| args.driver.unmatched(ir)));
    let warnings = warnings.chain(warning::cut_short(program.passes_cut_short)).collect();
    Ok(Done { bytes, companion, fields, report, warnings, ..Done::default() })
}
