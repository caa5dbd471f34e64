//! What a driver embeds: the header, the IR builder, the separate steps and the cache.
//! `tools/check-c-library` tests the installed library.

mod builder;
mod cache;
mod header;
mod numbers;
mod rust_api;
#[path = "../../build/sources.rs"]
mod sources;
mod steps;

use kiln_test_support::corpus;
