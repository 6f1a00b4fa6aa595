//! The client that the tests run.

use std::env;
use std::path::{Path, PathBuf};

/// The release that `scripts/test` installs.
pub const PINNED_VERSION: &str = include_str!("../client-version").trim_ascii();

/// The binary named by `HOOKGATE_TEST_CLIENT`, else the one that `scripts/test` cached. Never one from `PATH`.
pub fn client_binary() -> PathBuf {
    let path = env::var_os("HOOKGATE_TEST_CLIENT").map_or_else(cached, PathBuf::from);
    path.canonicalize().unwrap_or_else(|error| {
        panic!("no client at {} ({error}): run scripts/test, or set HOOKGATE_TEST_CLIENT", path.display())
    })
}

fn cached() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|cache| !cache.is_empty()).map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| Path::new(&env::var_os("HOME").unwrap_or_default()).join(".cache"));
    cache.join("hookgate-tests").join(format!("claude-{PINNED_VERSION}"))
}
