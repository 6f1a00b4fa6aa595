//! The grants of this account: a file for each, in the state folder.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use hookgate_gate::{Grant, GrantStore, Refusal, Requester};
use hookgate_ledger::{Entry, RecordId, Timestamp, quoted};
use hookgate_platform::{Readers, create_private_dir, private_file, sync_dir, write_atomic};

use crate::approvals;
use crate::machine::Machine;

const EXTENSION: &str = "json";
const KEY_BYTES: usize = 32;

/// The folder is locked from the first time that it is read until this is dropped, so that of two hooks that race for
/// a grant, the second finds it spent.
pub struct GrantFiles<'a> {
    machine: &'a Machine,
    is_read_only: bool,
    lock: OnceCell<File>,
}

/// A grant's file, and what it holds.
pub type Stored = (PathBuf, io::Result<Grant>);

impl<'a> GrantFiles<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, is_read_only: false, lock: OnceCell::new() }
    }

    /// For showing what a grant would do. It takes no lock and creates no file.
    pub fn read_only(machine: &'a Machine) -> Self {
        Self { is_read_only: true, ..Self::new(machine) }
    }

    pub(crate) fn folder(&self) -> PathBuf {
        self.machine.state_dir.join("grants")
    }

    /// One record can have both a grant of the user's own and an approval.
    pub fn path(&self, grant: &Grant) -> PathBuf {
        let kind = if grant.approval.is_some() { ".approval" } else { "" };
        self.folder().join(format!("{}{kind}.{EXTENSION}", grant.id))
    }

    pub(crate) fn lock(&self) -> io::Result<()> {
        if !self.is_read_only && self.lock.get().is_none() {
            let file = private_file().write(true).create(true).truncate(false).open(self.folder().join("lock"))?;
            file.lock()?;
            self.lock.get_or_init(|| file);
        }
        Ok(())
    }

    pub fn read(&self) -> io::Result<Vec<Stored>> {
        let files = match self.lock().and_then(|()| fs::read_dir(self.folder())) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            files => files?,
        };
        let paths = files.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()?;
        let paths = paths.into_iter().filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        let read = |path: &Path| {
            let grant: Grant = serde_json::from_slice(&fs::read(path)?)?;
            // A copy under another name would never be marked as spent.
            if self.path(&grant) == path { Ok(grant) } else { Err(io::Error::other("it has another grant's id")) }
        };
        Ok(paths.map(|path| (read(&path), path)).map(|(grant, path)| (path, grant)).collect())
    }

    /// It is on the disk when this returns.
    pub fn save(&self, grant: &Grant) -> io::Result<()> {
        create_private_dir(&self.folder())?;
        self.lock()?;
        write_atomic(&self.path(grant), &serde_json::to_vec(grant)?, Readers::Owner)?;
        sync_dir(&self.folder())
    }

    pub(crate) fn remove_expired(&self, now: Timestamp) -> io::Result<()> {
        let mut expired =
            self.read()?.into_iter().filter(|(_, old)| old.as_ref().is_ok_and(|old| old.has_expired(now)));
        expired.try_for_each(|(path, _)| self.remove(&path))
    }

    pub fn remove(&self, path: &Path) -> io::Result<()> {
        self.lock()?;
        fs::remove_file(path)?;
        sync_dir(&self.folder())
    }

    /// Random bytes among the keys, which the agent may not read.
    pub(crate) fn read_or_make_key(&self, name: &str) -> io::Result<Vec<u8>> {
        let folder = self.machine.state_dir.join("keys");
        let path = folder.join(name);
        match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound && !self.is_read_only => {}
            read => return read,
        }
        let mut key = [0; KEY_BYTES];
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        create_private_dir(&folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.write_all(&key)?;
        draft.as_file().sync_all()?;
        // If another hook has made one meanwhile, that is the one to use.
        let _ = draft.persist_noclobber(&path);
        fs::read(&path)
    }
}

/// What cannot be read lifts nothing, and `hookgate allow --list` reports it.
impl GrantStore for GrantFiles<'_> {
    fn salt(&self) -> Option<Vec<u8>> {
        self.read_or_make_key("grants.salt").ok()
    }

    fn grants(&self) -> Vec<Grant> {
        self.read().into_iter().flatten().filter_map(|(_, grant)| grant.ok()).collect()
    }

    fn requester(&self) -> Option<Requester> {
        let access = approvals::read_access(&self.machine.approval_access_file()).ok()?;
        Some(Requester { host: access.host(), account: self.machine.account.name.clone() })
    }

    fn keep_refusal(&self, refusal: &Refusal) -> Result<(), String> {
        let kept = if self.is_read_only { Ok(()) } else { approvals::keep(self.machine, refusal) };
        kept.map_err(|cause| cause.to_string())
    }

    fn uses(&self, approval: RecordId, since: Timestamp) -> Option<Vec<Entry>> {
        let mut records = approvals::records_of(self.machine, approval, since).ok()?;
        records.retain(|record| record.note.is_none());
        Some(records)
    }

    fn options(&self) -> String {
        let folder = &self.machine.state_dir;
        if *folder == self.machine.account.state_dir() {
            return String::new();
        }
        format!(" --state-dir {}", quoted(&path::absolute(folder).unwrap_or_else(|_| folder.clone())))
    }
}
