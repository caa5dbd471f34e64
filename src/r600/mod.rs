//! The R600 family: R600, R700, Evergreen and Cayman.

mod chip;
pub mod isa;
pub mod registers;

pub use chip::{Chip, Errata, Generation};
pub use registers::Registers;
