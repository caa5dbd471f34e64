//! What a driver embeds: the header, the IR builder, the separate steps and the cache. `run`, beside this file, tests the installed library.

mod builder;
mod cache;
#[path = "../support/corpus.rs"]
#[allow(dead_code)]
mod corpus;
mod header;
#[path = "../../build/sources.rs"]
mod sources;
mod steps;
