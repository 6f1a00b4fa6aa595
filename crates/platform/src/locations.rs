//! Where hookgate's files live.

use std::path::{Path, PathBuf};

/// The managed policy, when `--policy` names none. Fixed, so that no environment variable can move it.
pub fn managed_policy_path() -> &'static Path {
    Path::new(if cfg!(windows) {
        r"C:\Program Files\hookgate\policy.toml"
    } else if cfg!(target_os = "macos") {
        "/Library/Application Support/hookgate/policy.toml"
    } else {
        "/etc/hookgate/policy.toml"
    })
}

pub fn user_policy_path(home: &Path) -> PathBuf {
    home.join(".config").join("hookgate").join("policy.toml")
}

pub fn project_policy_path(project: &Path) -> PathBuf {
    project.join(".hookgate").join("policy.toml")
}

/// The system's scratch folders. `TMPDIR` is not among them: it could declare any folder disposable.
pub fn temp_dirs() -> &'static [&'static str] {
    if cfg!(target_os = "macos") {
        &["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders"]
    } else {
        &["/tmp", "/var/tmp"]
    }
}
