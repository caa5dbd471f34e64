//! The passes that rearrange loads and stores. Each leaves every byte of memory, and every loaded value, as it was.

mod edit;
pub(crate) mod image;
pub(crate) mod messages;
#[cfg(feature = "intel")]
pub(crate) mod split;
pub(crate) mod stretch;
pub(crate) mod vectorize;

pub(crate) use edit::Edit;
