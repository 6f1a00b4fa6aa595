//! The record that lets `uninstall` give back what was there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use hookgate_ledger::Digest;
use hookgate_local::binary_copy::Origin;
use hookgate_model::MAX_SETTINGS_BYTES;
use hookgate_platform::{Os, managed_policy_path};
use hookgate_settings::{Plan, Receipt};
use serde::{Deserialize, Serialize};

use crate::agent;
use crate::file_changes::{FileChanges, FileKind};
use crate::places::{Root, Scope, read_up_to};
use crate::support_file::SupportFile;

/// Beside the settings, so that whoever may write those may write this. No client reads such a file.
pub const RECORD_NAME: &str = ".hookgate-install.json";
const RECORD_VERSION: u32 = 1;
/// A record has each entry of the settings twice, once with its place, so it is several times their size.
const MAX_RECORD_BYTES: usize = 16 * MAX_SETTINGS_BYTES;

/// How to undo one installation. That it exists also tells the hook to refuse settings that have lost the gate.
#[derive(Default, Serialize, Deserialize)]
pub struct InstallRecord {
    version: u32,
    /// Of the file that has the hooks.
    #[serde(flatten)]
    pub hooks: FileEdit,
    /// Of a client's second file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub options: Option<FileEdit>,
    /// What Claude Code's managed settings, or its sandbox at another scope, were rendered from.
    pub plan: Option<Plan>,
    /// Whether `sync` made the installation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_fleet: bool,
    files: Vec<Placed>,
}

/// What was done to one settings file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileEdit {
    /// The file's bytes, if it was there and had no keys.
    pub blank: Option<Vec<u8>>,
    pub changes: Receipt,
}

/// A file that `install` put in place.
#[derive(Serialize, Deserialize)]
struct Placed {
    path: PathBuf,
    content: Digest,
    replaced: Option<String>,
}

/// An installation's record, with those of the other clients at managed scope. All of them use one policy and one
/// binary, which only one record lists at a time: the last to be uninstalled removes them.
pub struct Records<'a> {
    root: &'a Root,
    scope: Scope,
    pub file: PathBuf,
    pub own: InstallRecord,
    others: Vec<(PathBuf, InstallRecord)>,
}

impl InstallRecord {
    /// The machine's path of Claude Code's record.
    pub fn path(scope: Scope) -> anyhow::Result<PathBuf> {
        Ok(scope.settings_file()?.with_file_name(RECORD_NAME))
    }

    pub fn read(root: &Root, path: &Path, scope: Scope) -> anyhow::Result<Self> {
        let file = root.locate(path)?;
        let Some(bytes) = read_up_to(&file, MAX_RECORD_BYTES)? else { return Ok(Self::default()) };
        let damaged =
            || format!("{} is damaged; remove it, and hookgate's hooks can still be taken out", file.display());
        let mut record: Self = serde_json::from_slice(&bytes).with_context(damaged)?;
        ensure!(record.version <= RECORD_VERSION, "{} was written by a newer hookgate; use that one", file.display());
        // A repository can ship a record, so it must not name files to delete or write.
        record.files.retain(|placed| {
            is_removable(scope, &placed.path) && (scope == Scope::Managed || placed.replaced.is_none())
        });
        Ok(record)
    }

    fn take_shared(&mut self) -> Vec<Placed> {
        let copies = [Os::current().binary(), Os::current().private_binary()].map(Path::new);
        let is_shared = |path: &Path| {
            path == managed_policy_path() || copies.iter().any(|copy| path == *copy || path == Origin::file_of(copy))
        };
        self.files.extract_if(.., |placed| is_shared(&placed.path)).collect()
    }

    fn save(&self, file: &Path, changes: &mut FileChanges) -> anyhow::Result<()> {
        changes.set(file, FileKind::Other, Some(serde_json::to_vec(self)?));
        Ok(())
    }
}

impl<'a> Records<'a> {
    pub fn open(root: &'a Root, path: &Path, scope: Scope) -> anyhow::Result<Self> {
        let mut others = Vec::new();
        if scope == Scope::Managed {
            let all = [InstallRecord::path(scope)?].into_iter().chain(agent::managed_records());
            for other in all.filter(|other| other != path) {
                // A record that is missing has no version. A damaged one is for its own installation to report.
                let record = InstallRecord::read(root, &other, scope).ok().filter(|record| record.version > 0);
                others.extend(root.locate(&other).ok().zip(record));
            }
        }
        Ok(Self { root, scope, file: root.locate(path)?, own: InstallRecord::read(root, path, scope)?, others })
    }

    /// Whether `install` put this file in place.
    pub fn has_placed(&self, path: &Path) -> bool {
        let records = self.others.iter().map(|(_, record)| record).chain([&self.own]);
        records.flat_map(|record| &record.files).any(|placed| placed.path == path)
    }

    /// Adds the writing of these files, and then of the records, to `changes`.
    pub fn install(&mut self, support_files: &[SupportFile], changes: &mut FileChanges) -> anyhow::Result<()> {
        let mut relieved = Vec::new();
        for (file, other) in self.others.iter_mut().filter(|_| !support_files.is_empty()) {
            let shared = other.take_shared();
            relieved.extend((!shared.is_empty()).then_some((&*file, &*other)));
            self.own.files.extend(shared);
        }
        for support_file in support_files {
            let file = self.root.locate(&support_file.path)?;
            if is_removable(self.scope, &support_file.path) {
                record_placement(&mut self.own.files, support_file, &file)?;
            }
            let kind = if support_file.is_program { FileKind::Program } else { FileKind::Other };
            changes.set(&file, kind, Some(support_file.bytes.clone()));
        }
        self.own.version = RECORD_VERSION;
        self.own.save(&self.file, changes)?;
        relieved.into_iter().try_for_each(|(file, other)| other.save(file, changes))
    }

    /// Adds the removal of what was placed, and then of the record, to `changes`. `agent` is the one to uninstall.
    pub fn uninstall(mut self, agent: &str, changes: &mut FileChanges) -> anyhow::Result<()> {
        if changes.scope == Scope::Managed && agent::with_managed_gate(self.root).all(|other| other == agent) {
            changes.set(&self.root.locate(&hookgate_platform::account_list_path())?, FileKind::Other, None);
        }
        let shared = self.own.take_shared();
        match self.others.first_mut() {
            _ if shared.is_empty() => {}
            Some((file, heir)) => {
                heir.files.extend(shared);
                heir.save(file, changes)?;
            }
            // Rendered settings have no record, and need the files all the same.
            None if agent::with_managed_gate(self.root).any(|other| other != agent) => {}
            None => self.own.files.extend(shared),
        }
        for placed in self.own.files {
            let file = self.root.locate(&placed.path)?;
            // A file that someone has edited since it was installed is left alone.
            if fs::read(&file).is_ok_and(|present| Digest::of(&present) == placed.content) {
                changes.set(&hookgate_policy::compiled_path(&file), FileKind::Other, None);
                changes.set(&file, FileKind::Other, placed.replaced.map(String::into_bytes));
            }
        }
        changes.set(&self.file, FileKind::Other, None);
        Ok(())
    }
}

pub fn is_record(file: &Path) -> bool {
    file.ends_with(RECORD_NAME)
}

/// Below the managed scope, `uninstall` removes only the wrapper. The account's copy of the binary also serves other
/// settings, and sessions that are still running.
fn is_removable(scope: Scope, path: &Path) -> bool {
    scope == Scope::Managed || crate::wrapper::path(scope).is_ok_and(|wrapper| wrapper == path)
}

/// Remembers what the file replaces, so that `uninstall` can put that back.
fn record_placement(files: &mut Vec<Placed>, support_file: &SupportFile, file: &Path) -> anyhow::Result<()> {
    let present = fs::read(file).ok();
    // Each agent's installation brings the same binary, which is too large to hash for nothing.
    if support_file.is_program && present.as_ref() == Some(&support_file.bytes) {
        return Ok(());
    }
    let content = Digest::of(&support_file.bytes);
    let earlier = files.iter().position(|placed| placed.path == support_file.path).map(|place| files.remove(place));
    let replaced = match (earlier, present) {
        (Some(earlier), Some(present)) if support_file.is_program || Digest::of(&present) == earlier.content => {
            earlier.replaced
        }
        (_, None) => None,
        // A binary that was there before is replaced, and `uninstall` leaves it in place.
        (_, Some(_)) if support_file.is_program => return Ok(()),
        (_, Some(present)) => {
            Some(String::from_utf8(present).with_context(|| format!("{} is not text", file.display()))?)
        }
    };
    files.push(Placed { path: support_file.path.clone(), content, replaced });
    Ok(())
}
