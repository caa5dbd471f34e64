//! What an entry keeps of a program: its [stored form](Program::store), and before that its declarations if the target
//! asks for them. Those are, in postcard's encoding, the bytes of the IR and the id of each binding's variable.

use postcard::experimental::serialized_size;
use serde::{Serialize, Serializer};

use crate::bounded::{MustFit, copy_items};
use crate::error::{Buffer, Error, Result};
use crate::r600::{Binding, Program};

/// Little-endian ids, with their length in bytes.
struct Variables<'b>(&'b [Binding]);

impl Serialize for Variables<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> core::result::Result<S::Ok, S::Error> {
        let byte = |at: usize| self.0.get(at / 2).map_or(0, |binding| binding.variable.id().to_le_bytes()[at % 2]);
        serializer.collect_seq((0..2 * self.0.len()).map(byte))
    }
}

fn head(program: &Program) -> Option<impl Serialize> {
    (!program.declarations.is_empty()).then_some((program.declarations, Variables(program.bindings)))
}

pub(super) fn size(program: &Program) -> usize {
    head(program).map_or(0, |head| serialized_size(&head).unwrap_or_default()) + program.stored_size()
}

pub(super) fn write(program: &Program, room: &mut [u8]) {
    let start = head(program).map_or(0, |head| postcard::to_slice(&head, room).map_or(0, |head| head.len()));
    program.store(room.get_mut(start..).unwrap_or_default()).map(drop).must_fit();
}

pub(super) fn read<'p>(contents: &[u8], has_declarations: bool, memory: &'p mut [u8]) -> Result<Program<'p>> {
    if !has_declarations {
        return Program::load(contents, memory);
    }
    let ((ir, variables), stored) =
        postcard::take_from_bytes::<(&[u8], &[u8])>(contents).or(Err(Error::invalid("a cached program is damaged")))?;
    let room = Error::no_room(Buffer::Arena, ir.len() + 2 * stored.len());
    let (declarations, rest) = memory.split_at_mut_checked(ir.len()).ok_or(room)?;
    copy_items(declarations, ir);
    let program = Program::load_naming(stored, rest, variables.as_chunks().0).map_err(|error| {
        error.room().map_or(error, |(buffer, bytes)| Error::no_room(buffer, bytes.saturating_add(ir.len())))
    })?;
    Ok(Program { declarations, peak_bytes: program.peak_bytes + ir.len(), ..program })
}
