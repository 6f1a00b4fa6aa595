//! The ledger through its public interface, on real files.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a test fails by panicking")]

mod append;
mod backups;
mod originals;
mod reading;
mod recheck;
mod recovery;
mod retention;
mod scratch;
mod tampering;
mod version_1;
mod zeros;
