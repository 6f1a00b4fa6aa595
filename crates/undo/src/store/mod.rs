//! The folder `undo` in the state folder: a manifest for each call, and the copies that they share.

mod copies;
mod lines;
mod manifests;
mod prune;

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hookgate_ledger::{Digest, Ledger, RecordId};
use hookgate_platform::{create_private_dir, private_file, sync_dir};
use sha2::{Digest as _, Sha256};

use self::copies::CopyWriter;
pub(crate) use self::copies::{CopyReader, Hashing};
use crate::manifest::{Content, Entry, FORMAT_VERSION, Node, SavedObject};
use crate::{Call, Header, Manifest, Plan, at, if_present};

pub const DEFAULT_BUDGET: u64 = 2_000_000_000;
pub const DEFAULT_DAYS: u32 = 7;
const LOCK_POLL: Duration = Duration::from_millis(2);
/// Only the holder of the lock writes these, so any other that is found was left by a crash.
const DRAFT: &str = "draft";

pub struct Store {
    folder: PathBuf,
    /// It has the key that seals the copies.
    ledger: Ledger,
    budget: u64,
    days: u32,
}

impl Store {
    pub fn new(state_dir: &Path) -> Self {
        let (folder, ledger) = (state_dir.join("undo"), Ledger::new(state_dir));
        Self { folder, ledger, budget: DEFAULT_BUDGET, days: DEFAULT_DAYS }
    }

    /// Sets the bytes, and the age, past which the oldest calls are removed.
    #[must_use]
    pub fn with_limits(self, budget: u64, days: u32) -> Self {
        Self { budget, days, ..self }
    }

    /// Puts the plan's copies on disk, and then its manifest. Gives the id that it is saved under, which is an earlier
    /// one if the client has only repeated its last call.
    pub fn save(&self, plan: Plan, call: &Call, deadline: Option<Instant>) -> io::Result<RecordId> {
        if let Some(obstacle) = plan.obstacle() {
            return Err(io::Error::other(obstacle));
        }
        let _lock = self.lock(deadline)?;
        let usage = self.make_room(plan.totals().bytes)?;
        self.write(plan, call, usage, deadline)
    }

    /// The caller holds the lock.
    pub(crate) fn write(
        &self,
        plan: Plan,
        call: &Call,
        mut usage: prune::Usage,
        deadline: Option<Instant>,
    ) -> io::Result<RecordId> {
        // Until the count is written again, the next save counts for itself and removes what a crash left.
        self.forget_usage()?;
        let totals = plan.totals();
        let mut copies = CopyWriter::new(self, call.id, &usage.recent_packs, deadline);
        let written = copy_all(plan, &mut copies).and_then(|manifest| {
            let (uses, bytes) = copies.finish()?;
            usage.add(bytes, &uses);
            let mut hasher = Hashing::new(io::sink());
            serde_json::to_writer(BufWriter::new(&mut hasher), &(&call.text, &call.project, &manifest))?;
            let digest = hasher.digest();
            let is_as_good =
                |(header, saved): (Header, Manifest)| saved.damage.is_none() && uses.is_subset(&header.uses);
            if let Some(id) = usage.repeated(digest, call).filter(|&id| self.manifest(id).is_ok_and(is_as_good)) {
                return Ok(id);
            }
            let entries = manifest.entries.len();
            let header = Header { version: FORMAT_VERSION, call: call.clone(), totals, uses, entries };
            usage.bytes += self.write_manifest(&header, &manifest)?;
            usage.latest = Some((digest, call.id, call.time));
            Ok(call.id)
        });
        match &written {
            Ok(_) => self.keep_usage(&usage),
            // The ledger needs the room that the drafts take.
            Err(_) => drop(self.prune(0)),
        }
        written
    }

    fn draft_path(&self, name: &str) -> io::Result<PathBuf> {
        let path = self.folder.join(name).with_extension(DRAFT);
        if_present(fs::remove_file(&path)).map(|_| path)
    }

    fn draft(&self, name: &str) -> io::Result<(PathBuf, File)> {
        let path = self.draft_path(name)?;
        let file = private_file().write(true).create_new(true).open(&path).map_err(at(&path))?;
        Ok((path, file))
    }

    pub(crate) fn lock(&self, deadline: Option<Instant>) -> io::Result<File> {
        if !self.folder.is_dir() {
            create_private_dir(&self.folder).map_err(at(&self.folder))?;
            self.folder.parent().map_or(Ok(()), sync_dir)?;
        }
        let path = self.folder.join("lock");
        let file = private_file().write(true).create(true).truncate(false).open(&path).map_err(at(&path))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::Error(cause)) => return Err(cause),
                Err(TryLockError::WouldBlock) if crate::in_time(deadline).is_err() => {
                    return Err(io::Error::new(ErrorKind::TimedOut, "another save or an undo is still running"));
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL),
            }
        }
    }

    fn files(&self) -> io::Result<Vec<PathBuf>> {
        let entries = if_present(fs::read_dir(&self.folder)).map_err(at(&self.folder))?;
        entries.into_iter().flatten().map(|entry| Ok(entry?.path())).collect()
    }
}

pub(crate) fn digest_of(bytes: &[u8]) -> Digest {
    Digest(Sha256::digest(bytes).into())
}

fn copy_all(plan: Plan, copies: &mut CopyWriter<'_>) -> io::Result<Manifest> {
    let mut manifest = Manifest::default();
    for (path, (mut node, when)) in plan.nodes {
        if let Node::File { size, content: content @ Content::Planned, .. } = &mut node {
            // A file that has gone since the plan was made is not this call's loss.
            let Some(file) = if_present(File::open(&path)).map_err(at(&path))? else { continue };
            let (digest, length) = copies.add_file(&path, file, *size).map_err(at(&path))?;
            (*size, *content) = (length, Content::Copy(digest));
        }
        manifest.entries.push(Entry { path, node, when });
    }
    for mut checkout in plan.checkouts {
        for id in checkout.objects {
            let (kind, bytes) = checkout.repository.read_object(id)?;
            checkout.saved.objects.push(SavedObject { id, kind, copy: copies.add_bytes(&bytes)? });
        }
        manifest.repositories.push(checkout.saved);
    }
    Ok(manifest)
}
