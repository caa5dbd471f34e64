//! Questions about canonical IR that several passes ask. Nothing here changes it.

mod address;
mod census;
mod dependence;
#[cfg(feature = "r600")]
mod divergence;
mod known;
mod offset;
mod speculation;
mod structure;
mod sum;
#[cfg(any(feature = "r600", feature = "spirv-write"))]
mod tables;

pub(crate) use address::{Address, CHUNK, moved_type};
pub(crate) use census::Census;
pub(crate) use dependence::Dependences;
#[cfg(feature = "r600")]
pub(crate) use divergence::Divergence;
pub(crate) use known::Known;
#[cfg(feature = "spirv-write")]
pub(crate) use offset::MAX_STEPS;
pub(crate) use offset::Offset;
pub(crate) use speculation::speculation_cost;
pub(crate) use structure::{Arm, If, Loop, strip_not};
pub(crate) use sum::Sum;
#[cfg(any(feature = "r600", feature = "spirv-write"))]
pub(crate) use tables::ConstantTables;
