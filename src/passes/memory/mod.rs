//! The passes that rearrange loads and stores. Each leaves every byte of memory, and every loaded value, as it was.

mod counts;
mod edit;
mod image;
mod messages;
#[cfg(feature = "intel")]
pub(super) mod split;
mod stretch;
pub(super) mod vectorize;
#[cfg(feature = "intel")]
pub(super) mod widen;

pub use counts::Messages;
pub(super) use edit::Edit;
