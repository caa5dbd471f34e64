//! The line that has a uniform block's initial values, as words.
//!
//! ```text
//! initial @.2, 0x3f800000, 0x0, 0x7
//! ```

use core::fmt::{self, Display, Formatter};

use super::line::Line;
use crate::arena::List;
use crate::error::Result;
use crate::ir::Op;

pub(super) fn write(f: &mut Formatter, block: impl Display, bytes: &[u8]) -> fmt::Result {
    write!(f, "{} {block}", Op::Initial.name())?;
    bytes.as_chunks().0.iter().try_for_each(|&word| write!(f, ", {:#x}", u32::from_le_bytes(word)))?;
    writeln!(f)
}

/// Replaces `bytes` with the words that follow the block.
pub(super) fn parse(line: &mut Line, bytes: &mut List<u8>) -> Result<()> {
    bytes.clear();
    while line.eat(',') {
        bytes.extend_from_slice(&line.number::<u32>()?.to_le_bytes())?;
    }
    Ok(())
}
