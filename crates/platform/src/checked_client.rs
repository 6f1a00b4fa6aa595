//! The mark of the newest Claude Code that `install`, `doctor` or `verify` has checked.

use std::path::Path;
use std::{fs, io};

use crate::{Readers, create_private_dir, write_atomic};

const FILE_NAME: &str = "checked-client";

/// The version as text, if any has been checked.
pub fn checked_client(state_dir: &Path) -> Option<String> {
    Some(fs::read_to_string(state_dir.join(FILE_NAME)).ok()?.trim().to_owned())
}

pub fn mark_client_checked(state_dir: &Path, version: &str) -> io::Result<()> {
    create_private_dir(state_dir)?;
    write_atomic(&state_dir.join(FILE_NAME), format!("{version}\n").as_bytes(), Readers::Owner)
}
