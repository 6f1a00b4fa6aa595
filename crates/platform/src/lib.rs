//! What hookgate needs of the operating system, so that the other crates are the same on every system.
//!
//! - [`Account`] is the current user, with its homes and its state folder. [`OwnedLedger`] finds those of all users.
//! - [`Os`] has the usual paths of each system, for settings that are written on one and used on another.
//! - [`write_atomic`], [`private_file`] and [`create_private_dir`] write files whole, and for the right [`Readers`].
//!
//! ```
//! use hookgate_platform::{Os, Readers, write_atomic};
//!
//! assert_eq!(Os::Linux.managed_policy(), "/etc/hookgate/policy.toml");
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("token");
//! write_atomic(&file, b"for this account only", Readers::Owner)?;
//! assert_eq!(std::fs::read(&file)?, b"for this account only");
//! # Ok::<(), std::io::Error>(())
//! ```

mod account;
mod administration;
mod derived;
#[cfg(target_os = "linux")]
mod directory;
mod enrolment;
mod file_state;
mod files;
mod ledger_owners;
mod limits;
mod locations;
mod name_service;
mod nodes;
mod os;
#[cfg(unix)]
mod passwd;
pub mod supervised;
mod transport;

pub use account::{Account, host_name};
pub use administration::{
    create_shared_dir, device_policy, is_elevated, is_private_file, is_writable, let_everyone_run, part_not_only_roots,
    user_writable_part,
};
pub use derived::{open_if_as_protected_as, write_as_protected_as};
#[cfg(target_os = "linux")]
pub use directory::refresh_account_list;
pub use enrolment::is_enrolled;
pub use file_state::{LockHolder, change_stamp, lock_holders};
pub use files::{
    Readers, close_to_everyone, create_private_dir, create_secret_dir, private_file, sync_dir, write_atomic,
};
pub use ledger_owners::{OwnedLedger, become_account, without_groups};
pub use limits::survive_file_size_limit;
pub use locations::{
    account_list_path, client_config_dir, managed_policy_path, project_policy_path, temp_dirs, user_binary_path,
    user_policy_path,
};
pub use name_service::resolve;
pub use nodes::{birth_of, create_link, free_bytes, mode_of, path_from_bytes, runs_programs, set_mode};
pub use os::{Os, is_user_area};
pub use transport::{is_loopback_address, is_loopback_host, is_private_transport};

/// Elsewhere the directory is asked with no process of its own, so no list is kept.
#[cfg(not(target_os = "linux"))]
pub fn refresh_account_list() -> std::io::Result<()> {
    Ok(())
}
