//! Where hookgate's files, and the client's, live on this machine.

use std::env;
use std::path::{Path, PathBuf};

use crate::account::Account;
use crate::os::Os;

/// The managed policy, when `--policy` names none. Fixed, so that no environment variable can move it.
pub fn managed_policy_path() -> &'static Path {
    Path::new(Os::current().managed_policy())
}

/// The directory's accounts that use this machine, as the administrator last looked them up.
pub fn account_list_path() -> PathBuf {
    managed_policy_path().with_file_name("accounts")
}

/// Where an account that owns `binary` keeps the directory's answer about itself.
pub(crate) fn own_account_path(binary: &Path) -> PathBuf {
    binary.with_file_name(".hookgate-account")
}

pub fn user_policy_path(home: &Path) -> PathBuf {
    home.join(".config").join("hookgate").join("policy.toml")
}

/// Where `install` keeps an account's copy of the binary.
pub fn user_binary_path(home: &Path) -> PathBuf {
    home.join(".local").join("share").join("hookgate").join(format!("hookgate{}", env::consts::EXE_SUFFIX))
}

pub fn project_policy_path(project: &Path) -> PathBuf {
    project.join(".hookgate").join("policy.toml")
}

/// The client's folder for this account. `None` if the account has no home and names no folder.
pub fn client_config_dir() -> Option<PathBuf> {
    let named = env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(Account::current().homes().first()?.join(".claude")))
}

/// The system's scratch folders. `TMPDIR` is not among them: it could declare any folder disposable.
pub fn temp_dirs() -> &'static [&'static str] {
    if cfg!(target_os = "macos") {
        &["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders"]
    } else {
        &["/tmp", "/var/tmp"]
    }
}
