//! This account's side of an approval, without the network: the refused call, the grant that comes back, and the
//! record of each step.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use anyhow::{Context as _, anyhow, bail, ensure};
use hookgate_fleet::approval::wire::{Access, Progress, State};
use hookgate_fleet::approval::{Terms, Unfit};
use hookgate_gate::{Grant, GrantStore, Refusal};
use hookgate_ledger::{Digest, Entry, NoteKind, Record, RecordId, Timestamp};
use hookgate_platform::{Readers, create_private_dir, write_atomic};
use serde::{Deserialize, Serialize};

use crate::allow::record_note;
use crate::grant_files::GrantFiles;
use crate::machine::Machine;

/// A request can be made within a day, and the server keeps it open for another.
const KEPT_FOR: Duration = Duration::from_secs(2 * 24 * 60 * 60);
/// An agent that tries again and again must not fill the disk.
const MAX_KEPT: usize = 100;

#[derive(Serialize, Deserialize)]
struct Kept {
    refusal: Refusal,
    access_file: PathBuf,
}

/// Inside the folder of grants, which the agent may not write under any policy.
fn folder(machine: &Machine) -> PathBuf {
    GrantFiles::read_only(machine).folder().join("refusals")
}

fn path(machine: &Machine, id: RecordId) -> PathBuf {
    folder(machine).join(format!("{id}.json"))
}

pub(crate) fn is_kept(machine: &Machine, id: RecordId) -> bool {
    path(machine, id).exists()
}

pub(crate) fn keep(machine: &Machine, refusal: &Refusal) -> io::Result<()> {
    create_private_dir(&folder(machine))?;
    let dated = |file: fs::DirEntry| Some((file.metadata().ok()?.modified().ok()?, file.path()));
    let mut earlier: Vec<_> = fs::read_dir(folder(machine))?.flatten().filter_map(dated).collect();
    earlier.sort_by_key(|(modified, _)| Reverse(*modified));
    for (newer, (modified, path)) in earlier.into_iter().enumerate() {
        if newer + 1 >= MAX_KEPT || modified.elapsed().is_ok_and(|age| age > KEPT_FOR) {
            // Another hook may have removed it already.
            let _ = fs::remove_file(path);
        }
    }
    let kept = Kept { refusal: refusal.clone(), access_file: machine.approval_access_file() };
    write_atomic(&path(machine, refusal.id), &serde_json::to_vec(&kept)?, Readers::Owner)
}

pub(crate) fn read_access(file: &Path) -> io::Result<Access> {
    Ok(serde_json::from_slice(&fs::read(file)?)?)
}

/// The notes about an approval and the calls that it let through, among the records written since then.
pub(crate) fn records_of(
    machine: &Machine,
    id: RecordId,
    since: Timestamp,
) -> Result<Vec<Entry>, hookgate_ledger::Error> {
    let field = format!(r#""approval":"{id}""#);
    let finder = memchr::memmem::Finder::new(&field);
    let (mut lines, mut found) =
        (machine.ledger(None).lines_written_since(since.try_into().unwrap_or(UNIX_EPOCH))?, Vec::new());
    while let Some(line) = lines.next_line()? {
        found.extend(finder.find(line).and_then(|_| Record::parse(line).ok()).map(|record| record.entry));
    }
    found.retain(|entry| entry.approval == Some(id));
    Ok(found)
}

/// A refused call for which an approval can be requested.
pub struct RefusedCall<'a> {
    machine: &'a Machine,
    refused_at: Timestamp,
    pub tool_use: Option<String>,
    pub refusal: Refusal,
    pub access: Access,
}

impl<'a> RefusedCall<'a> {
    pub fn open(machine: &'a Machine, record: &Record) -> anyhow::Result<Self> {
        let (id, path) = (record.id, path(machine, record.id));
        if !is_kept(machine, id) {
            ensure!(
                record.entry.content.as_ref().is_none_or(|content| content.grantable.is_empty()),
                "record {id} needs no approval: the user can lift its rules with `hookgate allow`"
            );
            bail!(
                "no approval can be requested for record {id}. That takes a refusal that named `hookgate request`, among \
                 the last {MAX_KEPT} and at most two days old; have the call made again"
            );
        }
        let kept = fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        let Kept { refusal, access_file } =
            kept.with_context(|| format!("cannot read {}; have the call made again", path.display()))?;
        let access = read_access(&access_file)
            .with_context(|| format!("cannot read {}, which `hookgate sync` writes", access_file.display()))?;
        Ok(Self { machine, refused_at: record.time, tool_use: record.entry.tool_use_id.clone(), refusal, access })
    }

    pub fn account(&self) -> &str {
        &self.machine.account.name
    }

    /// What stands for the person who has signed in for this account. It can make requests and nothing else. Each
    /// server gets another, so that a file that names a false server gains nothing.
    pub fn terminal_secret(&self) -> anyhow::Result<Digest> {
        let key = GrantFiles::new(self.machine).read_or_make_key("requests.key");
        let key = key.with_context(|| format!("cannot keep a key in {}", self.machine.state_dir.display()))?;
        Ok(Digest::of(&serde_json::to_vec(&(key, &self.access.server, &self.access.token))?))
    }

    /// Records each step that the ledger lacks, and saves the grant if one has come. It gives the state as this machine
    /// knows it, which may have used the grant already.
    pub fn take(&self, progress: &Progress) -> anyhow::Result<State> {
        let files = GrantFiles::new(self.machine);
        // Held to the end, so that no hook spends the grant meanwhile and no second command repeats a step.
        files.lock()?;
        let terms =
            progress.grant.as_ref().map(|grant| self.check(grant.open(&self.refusal.keys), progress.id)).transpose()?;
        let records = records_of(self.machine, progress.id, self.refused_at)?;
        let notes =
            |kind| records.iter().filter(move |record| record.note.as_ref().is_some_and(|note| note.kind == kind));
        let note = |kind, message: String| {
            let note =
                Entry { grants: vec![self.refusal.id], approval: Some(progress.id), ..Entry::from_note(kind, message) };
            record_note(self.machine, &self.refusal.matches, note)
        };
        let Progress { number, requester, reason, .. } = progress;
        if !notes(NoteKind::Request).any(|note| note.grants == [self.refusal.id]) {
            note(NoteKind::Request, format!("request {number} made by {requester}; reason: {reason}"))?;
        }
        // The record comes first, so that no grant is ever in force without one.
        if progress.state != State::Pending && notes(NoteKind::Answer).next().is_none() {
            note(NoteKind::Answer, format!("request {number} {}", progress.answer()))?;
        }
        let Some(terms) = terms else { return Ok(progress.state) };
        let is_spent = files.grants().iter().any(|grant| grant.approval == progress.grant && grant.spent_by.is_some());
        if is_spent || records.iter().any(|record| record.note.is_none()) {
            return Ok(State::Used);
        }
        let now = Timestamp::now();
        terms
            .check_time(now)
            .map_err(|unfit| anyhow!("the approval {unfit}; have the call made again, and send a new request"))?;
        files.remove_expired(now)?;
        let grant = Grant {
            id: terms.id,
            made: terms.issued,
            once: true,
            expires: Some(terms.expires),
            project: self.refusal.project.clone(),
            reason: Some(reason.clone()),
            matches: self.refusal.matches.clone(),
            spent_by: None,
            approval: progress.grant.clone(),
        };
        files
            .save(&grant)
            .with_context(|| format!("the grant could not be written to {}", files.path(&grant).display()))?;
        Ok(progress.state)
    }

    /// The hook checks all of this again. Here it is for a clear error, and for a true record.
    fn check(&self, opened: Result<Terms, Unfit>, id: RecordId) -> anyhow::Result<Terms> {
        let is_for_it = |terms: &Terms| (terms.id, terms.call) == (id, Digest::of(self.refusal.call.as_bytes()));
        let terms = opened.and_then(|terms| if is_for_it(&terms) { Ok(terms) } else { Err(Unfit::OtherCall) });
        terms.map_err(|unfit| anyhow!("the server's approval {unfit}"))
    }
}
