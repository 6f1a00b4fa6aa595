//! Keeps the store within its budget and its age.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io;

use hookgate_ledger::{Digest, RecordId};
use hookgate_platform::{free_bytes, private_file};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::copies::PACK;
use super::{Store, lines, manifests};
use crate::manifest::Size;
use crate::{Call, if_present};

/// A call this recent is not removed to make room for another, since nobody may have seen its damage yet.
const PROTECTED: SignedDuration = SignedDuration::from_hours(1);
const PRUNE_INTERVAL: SignedDuration = SignedDuration::from_hours(6);
/// Within this time, the same save again is the client asking twice about one call.
const REPEAT_INTERVAL: SignedDuration = SignedDuration::from_mins(1);
/// Left free on the disk, because a ledger that cannot be written removes its oldest records.
const RESERVE_BYTES: u64 = 16_000_000;
/// The packs that a new save looks into for copies that it need not make again.
const RECENT_PACKS: usize = 3;
const USAGE: &str = "usage";

/// What spares a save from reading every manifest. It can always be counted again.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub(super) bytes: u64,
    counted: Timestamp,
    pub(super) recent_packs: Vec<String>,
    /// The hash of the last manifest, with its call's id and time.
    pub(super) latest: Option<(Digest, RecordId, Timestamp)>,
}

impl Usage {
    pub(super) fn add(&mut self, bytes: u64, uses: &BTreeSet<String>) {
        self.bytes += bytes;
        self.recent_packs.retain(|name| !uses.contains(name));
        self.recent_packs.extend(uses.iter().filter(|name| name.ends_with(PACK)).cloned());
        self.recent_packs.drain(..self.recent_packs.len().saturating_sub(RECENT_PACKS));
    }

    pub(super) fn repeated(&self, manifest: Digest, call: &Call) -> Option<RecordId> {
        let (digest, id, time) = self.latest?;
        (digest == manifest && call.time.duration_since(time) < REPEAT_INTERVAL).then_some(id)
    }
}

impl Store {
    fn usage(&self) -> Option<Usage> {
        let usage: Usage = lines::read(USAGE, &fs::read(self.folder.join(USAGE)).ok()?)?;
        (Timestamp::now().duration_since(usage.counted).abs() < PRUNE_INTERVAL).then_some(usage)
    }

    pub(super) fn forget_usage(&self) -> io::Result<()> {
        if_present(fs::remove_file(self.folder.join(USAGE))).map(drop)
    }

    /// A failure only makes the next save count again.
    pub(super) fn keep_usage(&self, usage: &Usage) {
        let file = private_file().write(true).create(true).truncate(true).open(self.folder.join(USAGE));
        let _ = file.and_then(|file| lines::write(file, USAGE, usage));
    }

    /// For a save that may go past the budget, and removes nothing.
    pub(crate) fn usage_as_it_is(&self) -> Usage {
        self.usage().unwrap_or_default()
    }

    /// Removes what is past its age, if that has not been done lately.
    pub fn expire(&self) -> io::Result<()> {
        if self.folder.is_dir() && self.usage().is_none() {
            let _lock = self.lock(Some(std::time::Instant::now()))?;
            self.keep_usage(&self.prune(0)?);
        }
        Ok(())
    }

    /// Why these bytes could not be saved even in an empty store.
    pub fn refuses(&self, bytes: u64) -> Option<String> {
        (bytes > self.budget).then(|| format!("the budget for copies is {}", Size(self.budget)))
    }

    pub(super) fn make_room(&self, bytes: u64) -> io::Result<Usage> {
        if let Some(reason) = self.refuses(bytes) {
            return Err(io::Error::other(reason));
        }
        let fits = |usage: &Usage| usage.bytes.saturating_add(bytes) <= self.budget;
        let usage = self.usage().filter(fits).map_or_else(|| self.prune(bytes), Ok)?;
        if !fits(&usage) {
            return Err(io::Error::other(format!("the last hour's copies fill the budget of {}", Size(self.budget))));
        }
        match free_bytes(&self.folder) {
            Some(free) if free < bytes + RESERVE_BYTES => {
                Err(io::Error::other(format!("the disk has {} free", Size(free))))
            }
            _ => Ok(usage),
        }
    }

    /// Keeps the newest calls that leave room for `wanted` bytes, and the copies that they use.
    pub(super) fn prune(&self, wanted: u64) -> io::Result<Usage> {
        let name_and_size =
            |path: std::path::PathBuf| Some((path.file_name()?.to_str()?.to_owned(), path.metadata().ok()?.len()));
        let mut unused: HashMap<String, u64> = self.files()?.into_iter().filter_map(name_and_size).collect();
        let (calls, damaged) = self.calls()?;
        let (mut usage, mut is_full) = (Usage { counted: Timestamp::now(), ..Usage::default() }, false);
        let max_age = SignedDuration::from_hours(24 * i64::from(self.days));
        for header in calls {
            let (manifest, age) =
                (manifests::file_name(header.call.id), usage.counted.duration_since(header.call.time));
            let needs = || header.uses.iter().chain([&manifest]);
            let more: u64 = needs().filter_map(|name| unused.get(name)).sum();
            is_full |= (usage.bytes + more).saturating_add(wanted) > self.budget;
            if age < PROTECTED || (!is_full && age < max_age) {
                usage.bytes += more;
                for name in needs() {
                    unused.remove(name);
                }
            } else {
                // The manifest goes first, so that none is ever left without its copies.
                unused.remove(&manifest);
                if_present(fs::remove_file(self.folder.join(manifest)))?;
            }
        }
        for (name, bytes) in unused.into_iter().filter(|(name, _)| name.contains('.')) {
            let path = self.folder.join(&name);
            // A manifest that cannot be read may be a later release's, and may use any copy.
            let is_recent = || {
                path.metadata()
                    .and_then(|found| found.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age < max_age.unsigned_abs()))
            };
            if !damaged.is_empty() && !name.ends_with(super::DRAFT) && is_recent() {
                usage.bytes += bytes;
            } else {
                if_present(fs::remove_file(&path))?;
            }
        }
        Ok(usage)
    }
}
