//! Gives IR what the back end needs of it.

pub(crate) mod shadow_outputs;
pub(crate) mod stop_discarded;
