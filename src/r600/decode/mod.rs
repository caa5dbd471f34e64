//! Reads machine code, without allocating. What cannot be read is a [`Complaint`](super::Complaint).

mod alu;
mod count;
mod fetch;
mod flow;
mod listing;

pub use alu::{Alu, Group, Groups, Operand, Source};
pub use count::{Counts, count};
pub use fetch::Fetch;
pub use flow::{AluClause, Cf, CfKind, FetchClause, Lock, Program, Transfer};
pub use listing::{Listing, disassemble};
