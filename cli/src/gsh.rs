//! `.gsh` files for the Wii U: `kiln compile --emit gsh` makes one, and `kiln dis` lists one.

use shaderkiln::r600::decode::{count, disassemble};
use shaderkiln::r600::gx2::{self, Entry, Form, Shader};
use shaderkiln::r600::registers::StageRegisters;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Options, compile_gx2};

use crate::batch::Done;
use crate::failure::{Failure, Kind};
use crate::memory::Memory;
use crate::{files, reflection};

/// The format's offsets allow each shader 1 MiB of tables, and the IR's limits bound its code.
const LARGEST_FILE: usize = 16 << 20;

pub fn needs_a_pair() -> Failure {
    Failure::new(Kind::Invalid, "a .gsh file needs both stages: give them as a.vert.spv,a.frag.spv")
}

pub fn make(
    inputs: [&[u8]; 2],
    options: [&Options; 2],
    target: &Target,
    memory: &mut Memory,
) -> Result<Vec<u8>, Failure> {
    let mut file = vec![0; LARGEST_FILE];
    let written = memory.lend(|memory| {
        compile_gx2(inputs, memory, options, target, Form::File, &mut file).map_err(|refusal| refusal.error)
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
        Entry::Loop { offset, value, .. } => format!("loop constant {offset}: {value:#010x}"),
        Entry::Sampler { ty, location, .. } => format!("sampler {name:?}: type {ty}, location {location}"),
        Entry::Attribute { ty, count, location, .. } => {
            format!("attribute {name:?}: {} {ty}, location {location}", count.max(1))
        }
        other => format!("{name:?}: {other:?}"),
    }
}

fn list_shader(shader: &Shader, done: &mut Done) -> Result<(), Failure> {
    let stage = if matches!(shader.registers.stage, StageRegisters::Vertex(_)) { "vertex" } else { "pixel" };
    let mode = if shader.registers.constant_file { "registers" } else { "blocks" };
    done.report += &format!("; {stage} shader, with uniform {mode}\n");
    shader.for_each_entry(|name, entry| done.report += &format!("; {}\n", line(name, entry)))?;
    let words = files::words(shader.code)?;
    done.report += &(reflection::listed(&shader.registers) + &disassemble(&words, Chip::Latte).to_string());
    done.miss = done.miss.take().or(count(&words, Chip::Latte).err().map(|complaint| complaint.to_string()));
    Ok(())
}

pub fn list(file: &[u8]) -> Result<Done, Failure> {
    let mut done = Done::default();
    gx2::read(file)?.try_for_each(|shader| list_shader(&shader?, &mut done))?;
    if done.report.is_empty() {
        return Err(Failure::new(Kind::Invalid, "the file has no vertex or pixel shader"));
    }
    Ok(done)
}
