//! The files that one installation or removal writes and deletes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use hookgate_platform::{Readers, create_shared_dir, is_writable, let_everyone_run, mode_of, write_atomic};

use crate::places::Scope;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A client's settings. If their owner has made them read-only, they are not replaced.
    Settings,
    Program,
    Other,
}

/// In the order in which they are made. Each file has its new content, or none if it goes.
pub struct FileChanges {
    pub scope: Scope,
    steps: Vec<(PathBuf, FileKind, Option<Vec<u8>>)>,
}

impl FileChanges {
    pub fn new(scope: Scope) -> Self {
        Self { scope, steps: Vec::new() }
    }

    /// A file that is already as it should be is left alone.
    pub fn set(&mut self, file: &Path, kind: FileKind, content: Option<Vec<u8>>) {
        let differs = match &content {
            Some(bytes) => !fs::read(file).is_ok_and(|present| present == *bytes),
            None => file.exists(),
        };
        let cannot_run = || cfg!(unix) && file.metadata().is_ok_and(|file| mode_of(&file) & 0o100 == 0);
        if differs || (kind == FileKind::Program && cannot_run()) {
            self.steps.push((file.to_owned(), kind, content));
        }
    }

    /// Asks for every file before the first is written, so that a refusal leaves nothing half done.
    pub fn check_access(&self) -> anyhow::Result<()> {
        for (file, kind, _) in &self.steps {
            let folder = file.ancestors().skip(1).find(|folder| folder.exists());
            // A running program cannot be opened for writing, yet it can be replaced.
            let itself = (*kind == FileKind::Settings && file.exists()).then_some(file.as_path());
            if let Some(unwritable) = itself.into_iter().chain(folder).find(|path| !is_writable(path)) {
                let advice = if self.scope == Scope::Managed { "; run this as an administrator" } else { "" };
                bail!("nothing was changed: {} is not writable{advice}", unwritable.display());
            }
        }
        Ok(())
    }

    /// Gives the files that changed.
    pub fn apply(self) -> anyhow::Result<Vec<PathBuf>> {
        self.check_access()?;
        for (file, kind, content) in &self.steps {
            match content {
                Some(bytes) => self.write(file, *kind, bytes)?,
                None => fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?,
            }
        }
        Ok(self.steps.into_iter().map(|(file, ..)| file).collect())
    }

    fn write(&self, file: &Path, kind: FileKind, bytes: &[u8]) -> anyhow::Result<()> {
        let folder = file.parent().unwrap_or(file);
        let written = match self.scope {
            Scope::User => fs::create_dir_all(folder).and_then(|()| write_atomic(file, bytes, Readers::Owner)),
            _ => create_shared_dir(folder).and_then(|()| write_atomic(file, bytes, Readers::Everyone)),
        };
        written
            .and_then(|()| if kind == FileKind::Program { let_everyone_run(file) } else { Ok(()) })
            .with_context(|| format!("cannot write {}", file.display()))
    }
}
