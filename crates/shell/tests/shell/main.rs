#![allow(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, reason = "a failed test should panic")]

mod bash;
mod cmd;
mod limits;
mod powershell;
mod properties;
#[cfg(unix)]
mod real_bash;
mod render;
