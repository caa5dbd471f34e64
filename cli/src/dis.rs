//! `kiln dis`

use std::io::Write;
use std::path::PathBuf;

use shaderkiln::ir::text::Text;
use shaderkiln::r600::Chip;
use shaderkiln::{Source, with_ir};

use crate::batch::{Done, show};
use crate::code::Code;
use crate::failure::Failure;
use crate::glsl::GlslFlags;
use crate::memory::Memory;
use crate::shader::{Reading, Shader};
use crate::{Status, files, flags, gsh};

#[derive(clap::Args)]
pub struct Args {
    /// A stored program, a .gsh file, raw machine code, or a shader, which is shown as text IR
    file: PathBuf,
    /// The chip that raw machine code is for [default: cypress]
    #[arg(short, long, value_name = "CHIP", value_parser = flags::chip(), hide_possible_values = true)]
    target: Option<Chip>,
    #[command(flatten)]
    glsl: GlslFlags,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Status {
    show(&args.file, list(args), false, out)
}

fn list(args: &Args) -> Result<Done, Failure> {
    let bytes = files::read(&args.file)?;
    let is_ir = !matches!(Source::of(&bytes), Source::Spirv | Source::Glsl);
    let is_shader = is_ir || files::is_spirv(&bytes) || args.glsl.claims(&args.file, &bytes);
    if is_shader {
        return Reading::plain(&args.glsl)
            .with_contents(&[&args.file], vec![bytes], |shaders| list_shader(&shaders[0]));
    } else if gsh::is_one(&args.file, &bytes) {
        return gsh::list(&bytes);
    }
    let mut done = Done::default();
    Code::read(&bytes, args.target)?.list(&mut done);
    Ok(done)
}

fn list_shader(shader: &Shader) -> Result<Done, Failure> {
    let (bytes, options) = (shader.bytes(), shader.options());
    let report = Memory::default()
        .lend(|memory| with_ir(bytes, memory, &options, |ir, arena| Ok(Text::new(ir, arena.scratch())?.to_string())))?;
    Ok(Done { report, ..Done::default() })
}
