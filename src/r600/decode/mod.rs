//! Counts and lists machine code, without allocating. What cannot be read is a [`Complaint`](super::Complaint).

mod alu;
mod count;
mod fetch;
mod flow;
mod listing;

#[doc(hidden)]
pub use alu::{Alu, Group, Groups, Operand, Source};
pub use count::{Counts, count};
#[doc(hidden)]
pub use fetch::Fetch;
#[doc(hidden)]
pub use flow::{AluClause, Cf, CfKind, FetchClause, Lock, Program, Transfer};
pub use listing::{Listing, disassemble};
#[cfg(feature = "text")]
pub(super) use listing::{write_modifiers, write_operand};
