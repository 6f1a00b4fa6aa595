//! The ledger through its public interface, on real files.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a test fails by panicking")]

mod append;
mod scratch;
