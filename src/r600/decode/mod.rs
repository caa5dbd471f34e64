//! Counts and lists machine code, without allocating. What cannot be read is a [`Complaint`](super::Complaint).

mod alu;
mod count;
mod fetch;
mod flow;
mod gds;
mod listing;

/// The decoded instructions, which the checker and the simulator read.
pub(crate) mod parts {
    pub use super::alu::{Alu, Group, Groups, Operand, Source};
    pub use super::fetch::Fetch;
    pub use super::flow::{AluClause, Cf, CfKind, FetchClause, Lock, Program, Transfer};
    pub use super::gds::Gds;
}

pub use count::{Counts, count};
pub use listing::{Listing, disassemble};
#[cfg(feature = "text")]
pub(super) use listing::{write_modifiers, write_operand};
pub(crate) use parts::*;
