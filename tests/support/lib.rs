//! What several test programs share.

pub mod corpus;
pub mod edges;
pub mod exceptions;
pub mod module;
pub mod pipelines;
pub mod reference;
pub mod text;
