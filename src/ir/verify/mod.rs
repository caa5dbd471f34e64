//! Checks IR, from any bytes, in time that is nearly linear. What passes is safe for every pass and back end.
//!
//! - `records`: the order is one ring; opcodes are known; operand lists and blobs lie in the buffer and overlap
//!   nothing; operands name records in the order; unused fields are zero; globals precede the entry block, and name
//!   only earlier ones.
//! - `declarations`: the stage, modes, constants and variables hold known values.
//! - `types`: each instruction has the operands, result, flags and immediate of its opcode, and suits the stage.
//! - `images`: the same for texture and image instructions.
//! - `rays`: the same for ray-tracing and URB instructions.
//! - `blocks`: a block is a label, phis, instructions and one terminator; edges are numbered as they are laid out;
//!   a phi has an input for each edge; a branch's targets have no other edge, and no phis.
//! - `structure`, at the canonical level: the order follows the grammar of [`ir`](super), and a value is used only
//!   in its region.
//! - `graph`, at the input level: each block is reached from an earlier one, a jump upwards goes to a block that
//!   dominates it, and a definition dominates its uses.
//! - `facts`: what is recorded as holding of the shader does hold.

mod blocks;
mod declarations;
mod facts;
mod graph;
mod images;
mod rays;
mod records;
mod structure;
mod types;

use super::{Ir, Value};
use crate::Options;
use crate::arena::{Arena, Scratch};
use crate::error::{Error, ErrorKind, Result};
pub(super) use types::is_plainly_typed;

/// How much structure the control flow has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Any reducible graph. Only the labels' places count: their kinds and operands are hints.
    Input,
    /// Nested ifs and loops, as passes and back ends take them.
    Canonical,
}

impl<'a> Ir<'a> {
    /// Takes the binary IR whose `length` bytes, or fewer, start the arena, and verifies it.
    pub fn open(arena: &'a Arena<'a>, length: usize, scratch: Scratch<'_>) -> Result<Self> {
        let mut ir = Self::open_unverified(arena, length)?;
        ir.verify_binary(scratch).map(|()| ir)
    }

    /// As `verify_input`, for binary IR. Text is written by hand, but these bytes are as a front end made them.
    pub(super) fn verify_binary(&mut self, scratch: Scratch<'_>) -> Result<()> {
        self.verify_input(scratch)?;
        self.facts.has_chained_offsets = self.enables().is_some();
        Ok(())
    }

    /// Verifies IR that came from outside, and notes which level it has.
    pub(crate) fn verify_input(&mut self, scratch: Scratch<'_>) -> Result<()> {
        self.level = self.verified_level(scratch, Level::Input)?;
        self.note_rare_records();
        Ok(())
    }

    /// Checks every rule of `level`. Canonical IR meets both levels.
    pub fn verify(&self, scratch: Scratch<'_>, level: Level) -> Result<()> {
        self.verified_level(scratch, level).and_then(|_| facts::check(self))
    }

    /// Under [`Options::validate`], verifies what the compiler has made.
    pub(crate) fn validate(&self, scratch: Scratch<'_>, options: &Options) -> Result<()> {
        match options.validate {
            false => Ok(()),
            true if cfg!(feature = "validate") => self.verify(scratch, self.level).map_err(Error::in_own_work),
            true => Err(Error::unsupported("validation, in a build without the `validate` feature,")),
        }
    }

    /// Checks the operands, result, flags and immediate of one instruction.
    pub(super) fn verify_types(&self, value: Value) -> Result<()> {
        types::check(self, value).map_err(at(value))
    }

    /// Checks the description of one variable.
    pub(super) fn verify_variable(variable: &super::Variable) -> Result<()> {
        declarations::check_variable(variable)
    }

    /// Checks every rule of `least`, and gives the highest level that the IR meets.
    fn verified_level(&self, scratch: Scratch<'_>, least: Level) -> Result<Level> {
        self.inspect(scratch, |scratch| {
            let places = records::check(self, scratch)?;
            declarations::check(self)?;
            self.body().try_for_each(|value| self.verify_types(value))?;
            scratch.scope(|scratch| blocks::check(self, scratch))?;
            match scratch.scope(|scratch| structure::check(self, scratch)) {
                Err(error) if least == Level::Input && error.kind() == ErrorKind::Invalid => {
                    graph::check(self, &places, scratch).map(|()| Level::Input)
                }
                result => result.map(|()| Level::Canonical),
            }
        })
    }
}

#[inline]
pub(super) fn require(holds: bool, complaint: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid(complaint)) }
}

fn at(value: Value) -> impl Fn(Error) -> Error {
    move |error| error.at(value.place())
}
