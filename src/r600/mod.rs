//! The R600 family: R600, R700, Evergreen and Cayman.

pub mod check;
mod chip;
pub mod clauses;
pub mod decode;
pub mod isa;
pub mod registers;
mod rule;

pub use chip::{Chip, Errata, Generation};
pub use registers::Registers;
pub use rule::{Complaint, Rule};
