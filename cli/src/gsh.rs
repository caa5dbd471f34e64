//! `.gsh` files for the Wii U: `kiln compile --emit gsh` makes one, and `kiln dis` and `kiln check` read one.

use std::collections::HashMap;
use std::path::Path;

use shaderkiln::r600::gx2::{self, Entry, Form, Shader};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile_gx2_stages};

use crate::batch::Done;
use crate::code::{Code, confirm};
use crate::failure::{Failure, Kind};
use crate::files;
use crate::memory::Memory;

/// The format's offsets allow each shader 1 MiB of tables, and the IR's limits bound its code.
const LARGEST_FILE: usize = 16 << 20;

pub const ONLY_DRAWS: &str = "only vertex, geometry and pixel shaders are supported";

/// A damaged file goes by its name, so that the refusal says what is wrong with it.
pub fn is_one(path: &Path, bytes: &[u8]) -> bool {
    bytes.starts_with(&gx2::MAGIC) || path.extension().is_some_and(|end| end == "gsh")
}

pub fn make(inputs: &[&[u8]], options: &[&Options], target: &Target, memory: &mut Memory) -> Result<Vec<u8>, Failure> {
    let mut file = vec![0; LARGEST_FILE];
    let written = memory.lend(|memory| {
        compile_gx2_stages(inputs, memory, options, target, Form::File, &mut file).map_err(|refusal| refusal.error)
    })?;
    file.truncate(written.bytes);
    Ok(file)
}

/// Names are quoted, so that whatever they hold stays text.
fn line(name: &[u8], entry: Entry) -> String {
    let name = String::from_utf8_lossy(name);
    match entry {
        Entry::Block { location, bytes, .. } => format!("block {name:?}: location {location}, {bytes} bytes"),
        Entry::Uniform { ty, count, offset, block, .. } => {
            let place = block.map_or("the registers".into(), |block| format!("block {block}"));
            format!("uniform {name:?}: {count} {ty} at word {offset} of {place}")
        }
        Entry::InitialValue { words, offset, .. } => format!("initial value at word {offset}: {words:08x?}"),
        Entry::Loop { offset, value, .. } => format!("loop constant {offset}: {value:#010x}"),
        Entry::Sampler { ty, location, .. } => format!("sampler {name:?}: type {ty}, location {location}"),
        Entry::Attribute { ty, count, location, .. } => {
            format!("attribute {name:?}: {} {ty}, location {location}", count.max(1))
        }
        other => format!("{name:?}: {other:?}"),
    }
}

fn stage(shader: &Shader) -> &'static str {
    match shader.registers.stage {
        StageRegisters::Geometry(_) => "geometry",
        StageRegisters::Pixel(_) => "pixel",
        _ => "vertex",
    }
}

fn code(shader: &Shader) -> Result<Code, Failure> {
    let copy = shader.copy_shader.map(|(registers, code)| files::words(code).map(|it| Code::new(it, registers, None)));
    Ok(Code::new(files::words(shader.code)?, shader.registers, copy.transpose()?))
}

fn list_shader(shader: &Shader, done: &mut Done) -> Result<(), Failure> {
    let stage = stage(shader);
    let mode = if shader.registers.constant_file { "registers" } else { "blocks" };
    done.report += &format!("; {stage} shader, with uniform {mode}\n");
    shader.for_each_entry(|name, entry| done.report += &format!("; {}\n", line(name, entry)))?;
    code(shader).map(|code| code.list(done))
}

pub fn list(file: &[u8]) -> Result<Done, Failure> {
    let mut done = Done::default();
    gx2::read(file)?.try_for_each(|shader| list_shader(&shader?, &mut done))?;
    if done.report.is_empty() {
        return Err(nothing_to_read(file));
    }
    done.report.extend(gx2::other_stages(file).map(|stage| format!("; {stage} shader, which is not listed\n")));
    Ok(done)
}

fn nothing_to_read(file: &[u8]) -> Failure {
    match gx2::other_stages(file).next() {
        Some(stage) => Failure::new(Kind::Unsupported, format_args!("the file has a {stage} shader: {ONLY_DRAWS}")),
        None => Failure::new(Kind::Invalid, "the file has no vertex, geometry or pixel shader"),
    }
}

/// The shaders of a file, each named by its stage and its index there.
pub struct Shaders {
    pub checkable: Vec<(String, Code)>,
    pub others: Vec<String>,
}

pub fn shaders(file: &[u8], chip: Option<Chip>) -> Result<Shaders, Failure> {
    confirm(Chip::Latte, chip)?;
    let (mut checkable, mut counts) = (Vec::new(), HashMap::new());
    let mut name = |stage| format!("{stage} shader {}", counts.entry(stage).and_modify(|last| *last += 1).or_insert(0));
    for shader in gx2::read(file)? {
        let shader = shader?;
        let name = name(stage(&shader));
        let code = code(&shader).map_err(|cause| Failure::new(Kind::Invalid, format!("{name}: {cause}")))?;
        checkable.push((name, code));
    }
    let others = gx2::other_stages(file).map(name).collect();
    if checkable.is_empty() { Err(nothing_to_read(file)) } else { Ok(Shaders { checkable, others }) }
}
