//! Black-box tests of the binary, each in a scratch folder.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a test fails by panicking")]

mod agent_doctor;
mod agent_install;
mod agents;
mod audit;
mod check;
#[cfg(unix)]
mod cookbook;
mod crates;
mod doctor;
mod events;
mod faults;
mod grants;
mod history;
mod hook;
mod install;
mod known_secrets;
mod layers;
mod leaks;
mod lock;
mod manual;
mod output;
mod policy;
mod repair;
mod sandbox;
mod saved_output;
mod scratch;
mod settings;
mod shell_prefix;
mod undo;
