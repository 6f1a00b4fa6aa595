//! The copy of the binary that `install` registers, and whether it has fallen behind the one that it was made from.
//!
//! Package managers remove and move their files without telling anyone, and a hook whose binary is missing refuses every
//! call. So the settings name a copy. The hook never renews that copy: an agent may be able to write the original.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use hookgate_platform::{Readers, change_stamp, create_private_dir, write_atomic};
use serde::{Deserialize, Serialize};

/// In the state folder: the stamp of the origin whose removal the user has been told of.
const REMOVAL_REPORTED: &str = "removed-origin";

/// The binary that a copy was made from.
#[derive(Serialize, Deserialize)]
pub struct Origin {
    pub path: PathBuf,
    /// While this is unchanged, neither file has to be read.
    stamp: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OriginState {
    Same,
    Changed,
    Removed,
}

impl Origin {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), stamp: change_stamp(&path.metadata()?) })
    }

    /// The file, beside a copy, that names its origin.
    pub fn file_of(copy: &Path) -> PathBuf {
        copy.with_extension("origin")
    }

    /// `None` for a binary that is not a copy.
    pub fn of(copy: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::file_of(copy)).ok()?).ok()
    }

    /// `None` if this account may not look, as with a file in an administrator's home.
    pub fn state(&self, copy: &Path) -> Option<OriginState> {
        match self.path.metadata() {
            Ok(file) if change_stamp(&file) == self.stamp || has_same_bytes(&self.path, copy).ok()? => {
                Some(OriginState::Same)
            }
            Ok(_) => Some(OriginState::Changed),
            Err(error) => (error.kind() == ErrorKind::NotFound).then_some(OriginState::Removed),
        }
    }
}

pub fn has_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    Ok(one.metadata()?.len() == other.metadata()?.len() && fs::read(one)? == fs::read(other)?)
}

/// What the user should know when a session starts, if this process runs from a copy.
pub fn notice(state_dir: &Path) -> Option<String> {
    let copy = env::current_exe().ok()?;
    let origin = Origin::of(&copy)?;
    let (from, to) = (origin.path.display(), copy.display());
    match origin.state(&copy)? {
        OriginState::Same => None,
        OriginState::Changed => Some(format!(
            "hookgate: {from} has changed, and the gate still runs its earlier copy, {to}. If you upgraded hookgate, \
             run `hookgate install` again, with the same options."
        )),
        // Caches are cleaned as a matter of course, so this is said once.
        OriginState::Removed => is_first_report(state_dir, origin.stamp).then(|| {
            format!(
                "hookgate: {from} is gone, and the gate still runs from its own copy. To take the gate out, run \
                 `{to} uninstall`, with any --scope and --agent that you installed with."
            )
        }),
    }
}

fn is_first_report(state_dir: &Path, stamp: u64) -> bool {
    let (file, stamp) = (state_dir.join(REMOVAL_REPORTED), stamp.to_string());
    if fs::read_to_string(&file).is_ok_and(|reported| reported == stamp) {
        return false;
    }
    // If this fails, the notice is only repeated.
    drop(create_private_dir(state_dir).and_then(|()| write_atomic(&file, stamp.as_bytes(), Readers::Owner)));
    true
}
