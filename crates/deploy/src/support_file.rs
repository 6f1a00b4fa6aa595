//! The files that settings depend on: a policy, the binary, a script.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use hookgate_platform::{Readers, create_shared_dir, let_everyone_run, write_atomic};

use crate::places::{Root, own_binary};

/// A file to put in place along with the settings.
pub struct SupportFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub is_program: bool,
}

impl SupportFile {
    /// A copy of this binary, to go to `path`.
    pub fn own_binary(path: PathBuf) -> anyhow::Result<Self> {
        let own = own_binary()?;
        let bytes = fs::read(&own).with_context(|| format!("cannot read {}", own.display()))?;
        Ok(Self { path, bytes, is_program: true })
    }

    /// Writes it, with its folders, so that every account can read it.
    pub fn write_shared(&self, root: &Root) -> anyhow::Result<()> {
        let path = root.locate(&self.path)?;
        create_shared_dir(path.parent().unwrap_or(&path))
            .and_then(|()| write_atomic(&path, &self.bytes, Readers::Everyone))
            .and_then(|()| if self.is_program { let_everyone_run(&path) } else { Ok(()) })
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
