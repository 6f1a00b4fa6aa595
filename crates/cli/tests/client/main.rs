//! The binary with the real clients, each test in a sealed box.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, clippy::panic, reason = "a test fails by panicking")]

mod accounts;
mod agents;
mod doctor;
mod gates;
mod grants;
mod history;
mod install;
mod managed;
mod output;
mod plugin;
mod relayed;
mod replies;
mod sandbox_settings;
mod scripts;
mod sealed;
mod unattended;
mod undo;
mod verify;

use hookgate_sandbox::{Builder, Sandbox};

/// These rules would stop a call before it prints its secret, and some tests are about what happens after that.
const PAST_THE_CONTENTS_RULES: &str = "[[adjust]]\nrules = ['secret-contents.*']\nverdict = 'allow'\n";

/// A box with `hookgate` and `claude` on its `PATH`.
fn sandbox() -> Builder {
    Sandbox::builder().hookgate(env!("CARGO_BIN_EXE_hookgate"))
}
