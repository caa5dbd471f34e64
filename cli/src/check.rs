//! `kiln check`

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use shaderkiln::glsl;
use shaderkiln::r600::Chip;
use shaderkiln::r600::check::{check, emulator_gaps};

use crate::batch::{Done, show};
use crate::code::Code;
use crate::failure::Failure;
use crate::glsl::GlslFlags;
use crate::memory::Memory;
use crate::shader::Reading;
use crate::{Status, files, flags, gsh};

#[derive(clap::Args)]
pub struct Args {
    /// A stored program, a .gsh file, raw machine code, such as a fetch shader, or GLSL, which need not be a whole stage
    file: PathBuf,
    /// The chip that raw machine code is for [default: cypress]
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
    /// Fail on warnings too, which are rules that some working code breaks, and for latte on what Cemu lacks
    #[arg(long)]
    strict: bool,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    glsl: GlslFlags,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.file, judge(args), args.json, out)
}

fn judge(args: &Args) -> Result<Done, Failure> {
    let bytes = files::read(&args.file)?;
    if args.glsl.claims(&args.file, &bytes) { judge_text(args, bytes) } else { judge_code(args, &bytes) }
}

fn judge_text(args: &Args, text: Vec<u8>) -> Result<Done, Failure> {
    let mut done = Reading::plain(&args.glsl).with_contents(&[&args.file], vec![text], |shaders| {
        Memory::default().lend(|memory| glsl::check(shaders[0].bytes(), memory, &shaders[0].options()))?;
        Ok(Done::default())
    })?;
    done.miss = (args.strict && !done.warnings.is_empty()).then(|| "the text is valid, but has warnings".into());
    Ok(Done { fields: json!({ "passed": done.miss.is_none() }), ..done })
}

fn judge_code(args: &Args, bytes: &[u8]) -> Result<Done, Failure> {
    let (mut done, mut is_legal, mut has_gaps) = (Done::default(), true, false);
    let shaders = if gsh::is_one(&args.file, bytes) {
        let gsh::Shaders { checkable, others } = gsh::shaders(bytes, args.target)?;
        for name in &others {
            done.report += &format!("note: {name} is not checked: {}\n", gsh::ONLY_DRAWS);
        }
        checkable.into_iter().map(|(name, code)| (name + ": ", code)).collect()
    } else {
        vec![(String::new(), Code::read(bytes, args.target)?)]
    };
    let with_copy = |(place, mut code): (String, Code)| {
        let copy = code.copy_shader.take().map(|copy| (format!("{place}copy shader: "), *copy));
        [(place, code)].into_iter().chain(copy)
    };
    for (place, Code { words, chip, registers, .. }) in shaders.into_iter().flat_map(with_copy) {
        check(&words, chip, registers.as_ref(), |complaint| {
            let is_error = args.strict || !complaint.rule.is_caution();
            is_legal &= !is_error;
            let class = if is_error { "error" } else { "caution" };
            done.report += &format!("{class}: {place}{complaint} [{:?}]\n", complaint.rule);
        });
        if chip == Chip::Latte {
            emulator_gaps(&words, |word, gap| {
                has_gaps = true;
                done.report += &format!("emulator: {place}{} [{gap:?}]\n", gap.at(word));
            });
        }
        done.miss = (!is_legal).then(|| format!("the code is not legal on {chip}"));
    }
    if args.strict && has_gaps {
        done.miss.get_or_insert_with(|| "the code is legal, but would fail in Cemu".into());
    }
    done.fields = json!({ "passed": done.miss.is_none(), "findings": Vec::from_iter(done.report.lines()) });
    Ok(done)
}
