//! `kiln opt`

use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;
use serde_json::{Map, Value, json};
use shaderkiln::arena::Arena;
use shaderkiln::internal::{OpTable, Traits, for_each_entry_point, write_after};
use shaderkiln::ir::text::Text;
use shaderkiln::ir::{Declaration, Ir, Op};
use shaderkiln::passes::{self, Messages, Pass};
use shaderkiln::{Buffer, Error, Passes, with_ir};

use crate::batch::{Batch, Done, Emit};
use crate::failure::{Failure, Kind, printable};
use crate::flags::{ProfileName, ShaderFlags};
use crate::glsl::GlslFlags;
use crate::memory::Memory;
use crate::reflection::initial_words;
use crate::shader::{Reading, Shader};
use crate::warning::Warning;
use crate::{Status, warning};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    batch: Batch,
    /// What to write. Without -o or --json, text is shown, and a redirect or a pipe gets the others [default: ir]
    #[arg(long, value_name = "FORMAT")]
    emit: Option<Format>,
    /// What the result is meant for
    #[arg(long, default_value = "generic")]
    profile: ProfileName,
    /// The most memory to use, for IR and scratch together
    #[arg(long, value_name = "BYTES")]
    arena: Option<usize>,
    /// Do all the work N times, and report the quickest
    #[arg(long, value_name = "N", default_value = "1")]
    repeat: NonZeroU32,
    #[command(flatten)]
    shader: ShaderFlags,
    #[command(flatten)]
    glsl: GlslFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Binary IR
    Ir,
    /// Text IR
    Text,
    /// SPIR-V, for any GPU
    Spirv,
}

impl Emit for Format {
    fn is_text(self) -> bool {
        self == Format::Text
    }
}

#[derive(Default, Serialize)]
struct Figures {
    instructions_before: usize,
    instructions_after: usize,
    ir_bytes: usize,
    peak_bytes: usize,
    compile_us: f64,
    loads: u32,
    stores: u32,
    urb_writes: u32,
    region_stores: u32,
    l1_stores: u32,
    passes: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    initial_values: Vec<InitialValues>,
    #[serde(skip)]
    cut_short: u32,
}

/// Those of one uniform block.
#[derive(Serialize)]
struct InitialValues {
    set: u32,
    binding: u32,
    words: Value,
}

pub fn run(mut args: Args, out: &mut dyn Write) -> Status {
    args.batch.follow_redirect(args.emit);
    let format = args.emit.unwrap_or(if args.batch.shows_output() { Format::Text } else { Format::Ir });
    let mut memory = Memory::capped(args.arena);
    let reading =
        Reading { flags: &args.shader, glsl: &args.glsl, profile: args.profile, target: None, reads_apart: true };
    args.batch.run(format, out, |input| {
        reading.with_files(&[input], |shaders| optimize(&shaders[0], &args, format, &mut memory))
    })
}

fn optimize(shader: &Shader, args: &Args, format: Format, memory: &mut Memory) -> Result<Done, Failure> {
    if format == Format::Spirv && !matches!(args.profile, ProfileName::Generic) {
        return Err(Failure::new(Kind::Unsupported, "--emit spirv is supported only with --profile generic"));
    }
    let (input, options) = (shader.bytes(), shader.options());
    let mut output = Vec::new();
    let (bytes, figures) = memory.time(args.repeat, |memory, lap| {
        let (mut length, mut figures, mut compile_us) = (0, Figures::default(), None);
        let mut work = |ir: &mut Ir, arena: &Arena, is_last: bool| {
            let before = instructions(ir);
            let report = passes::optimize(ir, arena.scratch(), &options)?;
            length = emit(ir, arena, format, &mut output, length)?;
            if is_last {
                compile_us = lap.finish(|time| time);
            }
            figures.add(ir, arena, before, &report);
            Ok(())
        };
        // Only SPIR-V can hold several entry points.
        match format {
            Format::Spirv => for_each_entry_point(input, memory, &options, &mut work),
            _ => with_ir(input, memory, &options, |ir, arena| work(ir, arena, true)),
        }?;
        Ok(compile_us.map(|compile_us| (output[..length].to_vec(), Figures { compile_us, ..figures })))
    })?;
    let mut report = figures.describe(shader.path);
    if args.batch.shows_output() && format == Format::Text {
        report =
            report.lines().fold(String::from_utf8_lossy(&bytes).into_owned(), |text, line| text + "; " + line + "\n");
    }
    let lost = figures.initial_values.iter().filter(|_| format == Format::Spirv);
    let lost = lost.map(|&InitialValues { set, binding, .. }| Warning::InitialValuesLeftOut { set, binding });
    Ok(Done {
        bytes,
        fields: json!(figures),
        report,
        warnings: args
            .shader
            .unmatched(&options)
            .chain(warning::cut_short(Passes::from_bits_retain(figures.cut_short)))
            .chain(lost)
            .collect(),
        ..Done::default()
    })
}

/// Gives the length of what it has put at the start of `output`, whose `earlier` bytes have the other entry points.
fn emit(ir: &Ir, arena: &Arena, format: Format, output: &mut Vec<u8>, earlier: usize) -> Result<usize, Error> {
    match format {
        Format::Ir => ir.bytes().clone_into(output),
        Format::Text => *output = Text::new(ir, arena.scratch())?.to_string().into_bytes(),
        Format::Spirv => loop {
            let written = write_after(ir, arena.scratch(), output, earlier);
            match written.err().and_then(|error| error.room()) {
                Some((Buffer::Output, size)) => output.resize(size, 0),
                _ => return written,
            }
        },
    }
    Ok(output.len())
}

fn instructions(ir: &Ir) -> usize {
    ir.body().filter(|&value| !ir[value].op().is(Traits::LABEL)).count()
}

impl Figures {
    /// Counts one more entry point.
    fn add(&mut self, ir: &Ir, arena: &Arena, instructions_before: usize, report: &passes::Report) {
        let messages = Messages::of(ir);
        self.instructions_before += instructions_before;
        self.instructions_after += instructions(ir);
        self.ir_bytes += ir.bytes().len();
        self.peak_bytes = self.peak_bytes.max(arena.peak_bytes());
        self.loads += messages.loads;
        self.stores += messages.stores;
        self.urb_writes += messages.urb_writes;
        self.region_stores += messages.region_stores;
        self.l1_stores += messages.l1_stores;
        for pass in Pass::ALL {
            let earlier = self.passes.get(pass.name).and_then(Value::as_u64).unwrap_or(0);
            self.passes.insert(pass.name.into(), (earlier + u64::from(report.rewrites(pass.flag))).into());
        }
        for initial in ir.globals().filter(|&value| ir[value].op() == Op::Initial) {
            let block = ir.operand(initial, 0);
            let Declaration { set, binding, .. } = ir.declaration(block);
            self.initial_values.extend(initial_words(ir, block).map(|words| InitialValues { set, binding, words }));
        }
        self.cut_short |= report.cut_short().bits();
    }

    fn describe(&self, path: &Path) -> String {
        let Self { instructions_before: before, instructions_after: after, compile_us, peak_bytes, .. } = self;
        let summary = format!(
            "{}: {before} instructions became {after}, in {compile_us:.1} µs and {peak_bytes} bytes\n",
            printable(path.display())
        );
        let changes = self.passes.iter().filter(|(_, rewrites)| **rewrites != 0);
        changes.fold(summary, |text, (name, rewrites)| text + &format!("  {name:<22}{rewrites}\n"))
    }
}
