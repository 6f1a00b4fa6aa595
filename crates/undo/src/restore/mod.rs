//! Puts back what was saved for a call.

mod files;
mod git;

use std::io;
use std::path::{Path, PathBuf};

use hookgate_ledger::RecordId;

use self::files::Files;
use self::git::GitChanges;
use crate::manifest::{Node, When};
use crate::plan::Planner;
use crate::store::CopyReader;
use crate::{Call, Store, at, if_present};

/// What a restore did.
#[derive(Debug, Default)]
pub struct Restored {
    /// Files, links and folders that were put back.
    pub restored: Vec<PathBuf>,
    /// Those that the call had made.
    pub removed: Vec<PathBuf>,
    /// Those that differ from their copies, though the call seems not to have touched them.
    pub left: Vec<PathBuf>,
    pub refs: Vec<String>,
    /// How many paths got their entries in Git's index back.
    pub staged: usize,
    /// Each names what could not be put back.
    pub failures: Vec<io::Error>,
    /// The id under which the state before the restore is saved.
    pub saved_as: Option<RecordId>,
}

impl Store {
    /// Restores everything, or only the files at and below these real paths. What that replaces is first saved as
    /// `call`, and if that fails nothing is changed.
    pub fn restore(&self, id: RecordId, only: &[PathBuf], call: &Call) -> io::Result<Restored> {
        let _lock = self.lock(None)?;
        let (header, mut manifest) = self.manifest(id)?;
        if let Some(path) = only.iter().find(|path| !manifest.has(path)) {
            let unsaved = || format!("{} was not saved for {id}", path.display());
            return Err(io::Error::other(manifest.damage.unwrap_or_else(unsaved)));
        }
        let mut done = Restored::default();
        done.failures.extend(manifest.damage.take().map(io::Error::other));
        let mut changes = Vec::new();
        for saved in manifest.repositories.iter().filter(|_| only.is_empty()) {
            match GitChanges::of(saved) {
                Ok(found) => changes.extend(found),
                Err(cause) => done.failures.push(at(&saved.work_tree)(cause)),
            }
        }
        let mut entries = std::mem::take(&mut manifest.entries);
        changes.iter().for_each(|changes| changes.add_files_brought_by_git(&mut entries));
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        if !only.is_empty() {
            let is_wanted = |path: &Path| only.iter().any(|wanted| path.starts_with(wanted));
            entries.retain(|entry| {
                is_wanted(&entry.path)
                    || (!entry.path.exists() && only.iter().any(|wanted| wanted.starts_with(&entry.path)))
            });
            entries.iter_mut().for_each(|entry| entry.when = When::Always);
        }
        let mut files = Files::new(&manifest, CopyReader::new(self, &header.uses), id);
        let entries = files.differing(entries, |path| changes.iter().any(|changes| changes.restages(path)), &mut done);

        let mut planner = Planner::unlimited();
        for entry in &entries {
            let found = files::behind_no_link(&entry.path).then(|| entry.path.symlink_metadata());
            match found.map(if_present).transpose()?.flatten() {
                Some(found) if found.is_dir() && matches!(entry.node, Node::File { .. } | Node::Link(_)) => {
                    planner.add_tree(&entry.path, When::Always)?;
                }
                found => planner.add_node(&entry.path, found.as_ref(), When::Always)?,
            }
        }
        changes.iter().try_for_each(|changes| changes.add_what_it_replaces(&mut planner))?;
        planner.add_unreachable_objects()?;
        if !entries.is_empty() || changes.iter().any(GitChanges::replaces_something) {
            done.saved_as = Some(self.write(planner.plan, call, self.usage_as_it_is(), None)?);
        }

        // The objects come first, since a file's blob may be among them.
        let mut lacking = Vec::new();
        for saved in &manifest.repositories {
            if let Err(cause) = git::restore_objects(saved, &mut files.copies) {
                done.failures.push(at(&saved.work_tree)(cause));
                lacking.push(&saved.work_tree);
            }
        }
        files.put_back(&entries, &mut done);
        for changes in changes.into_iter().filter(|changes| !lacking.contains(&&changes.saved.work_tree)) {
            let work_tree = &changes.saved.work_tree;
            if let Err(cause) = changes.apply(&mut done) {
                done.failures.push(at(work_tree)(cause));
            }
        }
        Ok(done)
    }
}
