//! The clients that the tests run.

use std::env;
use std::path::{Path, PathBuf};

/// The release that `scripts/test` installs.
pub const PINNED_VERSION: &str = include_str!("../client-version").trim_ascii();

/// The binary named by `HOOKGATE_TEST_CLIENT`, else the one that `scripts/test` cached. Never one from `PATH`.
pub fn client_binary() -> PathBuf {
    let path = env::var_os("HOOKGATE_TEST_CLIENT")
        .map_or_else(|| cache().join(format!("claude-{PINNED_VERSION}")), PathBuf::from);
    path.canonicalize().unwrap_or_else(|error| {
        panic!("no client at {} ({error}): run scripts/test, or set HOOKGATE_TEST_CLIENT", path.display())
    })
}

/// The folder in which `scripts/fetch-agents` put the pinned release of another client.
pub fn agent_folder(name: &str) -> PathBuf {
    let mut pinned = include_str!("../agent-versions").lines().filter_map(|line| line.split_once(' '));
    let (_, version) = pinned.find(|(agent, _)| *agent == name).expect("no release of this agent is pinned");
    let folder = cache().join(format!("{name}-{version}"));
    assert!(folder.is_dir(), "no client at {}: run scripts/fetch-agents", folder.display());
    folder
}

/// The Node that `scripts/fetch-agents` fetched, where the one in `/usr` is too old for Gemini.
pub fn fetched_node() -> Option<PathBuf> {
    Some(cache().join("node")).filter(|folder| folder.is_dir())
}

fn cache() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|cache| !cache.is_empty()).map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| Path::new(&env::var_os("HOME").unwrap_or_default()).join(".cache"));
    cache.join("hookgate-tests")
}
