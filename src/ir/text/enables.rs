//! The line that lists the source's capabilities, and then its extensions.
//!
//! ```text
//! enables Shader DrawParameters "SPV_KHR_shader_draw_parameters"
//! ```

use core::fmt::{self, Formatter};

use spirv::Capability;

use super::line::Line;
use super::literal::{append_unescaped, write_string};
use crate::arena::List;
use crate::error::Result;
use crate::ir::Ir;
use crate::ir::enables::Enables;

pub(super) const KEYWORD: &str = "enables";

pub(super) fn write(f: &mut Formatter, enables: Enables) -> fmt::Result {
    f.write_str(KEYWORD)?;
    enables.capabilities().try_for_each(|number| match Capability::from_u32(number) {
        Some(capability) => write!(f, " {capability:?}"),
        None => write!(f, " {number}"),
    })?;
    enables.extensions().try_for_each(|name| f.write_str(" ").and_then(|()| write_string(f, name)))?;
    writeln!(f)
}

/// Reads what follows the keyword. `bytes` is room to work in.
pub(super) fn parse(line: &mut Line, ir: &mut Ir, bytes: &mut List<u8>) -> Result<()> {
    bytes.clear();
    let number = |word: &str| word.parse::<Capability>().map(|known| known as u32).or(word.parse()).ok();
    while let Some(capability) = line.word_as(number) {
        bytes.extend_from_slice(&capability.to_le_bytes())?;
    }
    let capability_bytes = bytes.len();
    while let Some(name) = line.string()? {
        append_unescaped(name, bytes)?;
        bytes.push(b' ')?;
    }
    let (capabilities, extensions) = bytes.split_at_checked(capability_bytes).unwrap_or_default();
    ir.declare_enables(Enables { capabilities, extensions })
}
