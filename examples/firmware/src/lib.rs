//! What the board and the host share: the messages between them, and the work that a job asks for.
//!
//! On the wire a message is its length, as four little-endian bytes, and then its `postcard` encoding.
//! The host sends [`Job`]s, one at a time, and the board sends [`Reply`]s.

#![no_std]

use core::fmt::Display;

use serde::{Deserialize, Serialize, Serializer};
use shaderkiln::ir::Stage;
use shaderkiln::r600::{Chip, Target};
use shaderkiln::{Error, Options, Passes, Profile, compile, passes, with_ir};

/// The version of these messages.
pub const VERSION: u16 = 2;

/// A shader, and what to do with it.
#[derive(Serialize, Deserialize)]
pub struct Job<'a> {
    /// What to make.
    pub goal: Goal,
    /// As in [`Options`].
    pub entry: Option<&'a str>,
    /// As in [`Options`].
    pub strict_math: bool,
    /// The bits of [`Options::passes`].
    pub passes: u32,
    /// For GLSL, its place in [`Stage::ALL`].
    pub stage: Option<u8>,
    /// SPIR-V, binary IR or GLSL.
    pub shader: &'a [u8],
}

/// What a job makes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Goal {
    /// A stored program for this chip.
    Program(Chip),
    /// Binary IR, optimised for any GPU.
    GenericIr,
    /// Binary IR, after the Intel passes.
    IntelIr,
}

/// What the board says. `Text` is a message: anything that prints on the way out, and a string on the way in.
#[derive(Serialize, Deserialize)]
pub enum Reply<'a, Text> {
    /// The board has started.
    Hello {
        /// Its [`VERSION`].
        version: u16,
        /// The size of its arena.
        arena_bytes: u32,
        /// The longest job that it takes.
        mailbox_bytes: u32,
    },
    /// The next bytes of the `defmt` stream.
    Log(&'a [u8]),
    /// The job's result.
    Made {
        /// A stored program, or binary IR.
        bytes: &'a [u8],
        /// How much of the arena it needed.
        peak_bytes: u32,
    },
    /// The job has no result.
    Refused {
        /// Why.
        message: Text,
        /// If it was for want of room, a size that gets further.
        try_bytes: Option<u32>,
    },
    /// The job is over.
    Finished {
        /// The most stack that was in use during it.
        stack_bytes: u32,
    },
}

/// Serialises as the text that it prints, with no buffer.
pub struct Printed<'a>(pub &'a dyn Display);

impl Serialize for Printed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self.0)
    }
}

/// Why a job has no result.
pub enum Failure {
    /// The mailbox holds no job.
    Garbled,
    /// The compiler refused the shader.
    Refused(Error),
}

/// Does the job that `mailbox` starts with, and lends `done` its result and the arena's peak use.
/// A program is stored over the job, so the mailbox must have room for either.
pub fn work(mailbox: &mut [u8], arena: &mut [u8], done: &mut dyn FnMut(&[u8], usize)) -> Result<(), Failure> {
    let job: Job = postcard::from_bytes(mailbox).map_err(|_| Failure::Garbled)?;
    let mut options = Options::default();
    options.entry = job.entry;
    options.strict_math = job.strict_math;
    options.passes = Passes::from_bits_truncate(job.passes);
    options.glsl.stage = job.stage.and_then(|stage| Stage::ALL.get(usize::from(stage)).copied());
    options.profile = match job.goal {
        Goal::GenericIr => Profile::Generic,
        Goal::IntelIr => Profile::Intel,
        Goal::Program(chip) => {
            let program = compile(job.shader, arena, &options, &Target::new(chip)).map_err(Failure::Refused)?;
            done(program.store(mailbox).map_err(Failure::Refused)?, program.peak_bytes);
            return Ok(());
        }
    };
    with_ir(job.shader, arena, &options, |ir, arena| {
        passes::optimize(ir, arena.scratch(), &options)?;
        done(ir.bytes(), arena.peak_bytes());
        Ok(())
    })
    .map_err(Failure::Refused)
}
