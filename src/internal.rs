//! The one door for the project's own crates: the command, the C library, the emulators and the tests.
//!
//! Nothing here is part of the API, and any of it may change in any version. A method that a public type keeps to
//! itself is offered here as a function, or through a trait.

use crate::error::{Buffer, Error, Place};
pub use crate::ir::op::{Shape, Traits};
use crate::ir::{Ir, Local, Op, Value};

/// Float constants of any width, as `f64`.
pub mod float {
    pub use crate::ir::float::{from_f64, least_normal, to_f64};
}

#[cfg(all(feature = "spirv-read", feature = "spirv-write"))]
pub use crate::spirv::{optimize::for_each_entry_point, write::write_after};
#[cfg(feature = "r600")]
pub use machine_code::*;

#[cfg(feature = "r600")]
mod machine_code {
    use crate::r600::Chip;
    pub use crate::r600::check::flow::least_stack_size;
    pub use crate::r600::chip::Errata;
    #[cfg(feature = "text")]
    pub use crate::{compile::compile_printing, r600::inspection::Phase};

    /// The instruction set: opcodes, operand selectors and bit layouts.
    pub mod isa {
        pub use crate::r600::isa::*;
    }

    /// Decoded instructions.
    pub mod decode {
        pub use crate::r600::decode::parts::*;
    }

    /// What code for a chip must work around.
    pub trait ChipErrata: Copy {
        fn errata(self) -> Errata;

        /// Whether the chip has any of `errata`.
        fn has(self, errata: Errata) -> bool {
            self.errata().intersects(errata)
        }
    }

    impl ChipErrata for Chip {
        fn errata(self) -> Errata {
            Chip::errata(self)
        }
    }
}

/// The columns of the opcode table.
pub trait OpTable: Copy {
    fn shape(self) -> Shape;

    /// Whether it has `one` trait.
    fn is(self, one: Traits) -> bool;

    fn is_any(self, traits: Traits) -> bool;
}

impl OpTable for Op {
    fn shape(self) -> Shape {
        Op::shape(self)
    }

    fn is(self, one: Traits) -> bool {
        Op::is(self, one)
    }

    fn is_any(self, traits: Traits) -> bool {
        Op::is_any(self, traits)
    }
}

/// As [`Ir::view`], but only the header is checked. Do not hand the IR to a pass, a writer or a back end.
pub fn view_unverified<R>(bytes: &[u8], read: impl FnOnce(&Ir) -> R) -> Result<R, Error> {
    Ir::view_unverified(bytes, read)
}

/// An error that prints as `rule`.
pub const fn invalid(rule: &'static str) -> Error {
    Error::invalid(rule)
}

/// An error that prints as "`feature` is not supported".
pub const fn unsupported(feature: &'static str) -> Error {
    Error::unsupported(feature)
}

/// An error that prints as "over the limit of `most` `things`".
pub const fn limit(most: u32, things: &'static str) -> Error {
    Error::limit(most, things)
}

/// An error that says that `buffer` is too small, and that `try_bytes` get further.
pub fn no_room(buffer: Buffer, try_bytes: usize) -> Error {
    Error::no_room(buffer, try_bytes)
}

/// Gives `error` a place, unless it has one already.
pub fn placed(error: Error, place: Place) -> Error {
    error.at(place)
}

/// The value that C calls `id`. The builder refuses one that it has not given out.
pub fn numbered_value(id: u32) -> Value {
    Value::new(id.try_into().unwrap_or(u16::MAX))
}

/// The local that C calls `number`. The builder refuses one that it has not given out.
pub fn numbered_local(number: u32) -> Local {
    Local(number)
}

/// What C calls `local`.
pub fn local_number(local: Local) -> u32 {
    local.0
}
