//! The child of `sync` that reads one ledger, with no more privilege than its owner has and with no credential.
//!
//! It takes a `ReadRequest` on stdin, and writes records and then a `ReadResult`, one a line. After an upload, a further
//! line on stdin tells it that the server has them all. When the machine leaves its fleet, the same child removes the
//! ledger's upload mark, since root must not follow the links in a user's folder.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use hookgate_fleet::wire::{MAX_UPLOAD_BYTES, WithoutContent};
use hookgate_ledger::{ChainId, Checkpoint, Damage, Ledger, Line, Recheck};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct ReadRequest {
    pub state_dir: PathBuf,
    pub uid: u32,
    pub gid: u32,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Upload {
        /// Where the server's copies of this account's chains end.
        heads: Vec<Checkpoint>,
        with_content: bool,
        /// What the last sync found in this ledger.
        earlier: BTreeMap<ChainId, Recheck>,
    },
    SendContent(WithoutContent),
    RemoveUploadMark,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Uploaded {
    /// Where the ledger ends.
    pub head: Checkpoint,
    /// To the records that the server held before.
    pub damage: Vec<Damage>,
    pub recheck: Recheck,
}

/// Nothing for an empty ledger, and for a task other than an upload.
pub(super) type ReadResult = Result<Option<Uploaded>, String>;

pub fn run() -> anyhow::Result<()> {
    let mut stdin = io::stdin().lines();
    let request: ReadRequest = serde_json::from_str(&stdin.next().context("`sync` gives this its orders")??)?;
    let (ledger, mut out) = (Ledger::new(&request.state_dir), BufWriter::new(io::stdout().lock()));
    let result: ReadResult = hookgate_platform::become_account(request.uid, request.gid)
        .context("cannot take on the account's privileges")
        .and_then(|()| match &request.task {
            Task::Upload { heads, with_content, earlier } => upload(&ledger, heads, *with_content, earlier, &mut out),
            Task::SendContent(wanted) => write_content(&ledger, wanted, &mut out).map(|()| None),
            Task::RemoveUploadMark => Ok(ledger.remove_upload_mark().map(|()| None)?),
        })
        .map_err(|error| format!("{error:#}"));
    writeln!(out, "{}", serde_json::to_string(&result)?)?;
    out.flush()?;
    if let (Ok(Some(Uploaded { head, .. })), Some(Ok(_))) = (result, stdin.next()) {
        ledger.mark_uploaded(&head)?;
    }
    Ok(())
}

fn upload(
    ledger: &Ledger,
    heads: &[Checkpoint],
    with_content: bool,
    earlier: &BTreeMap<ChainId, Recheck>,
    out: &mut impl Write,
) -> anyhow::Result<Option<Uploaded>> {
    let Some(mut head) = write_records(ledger, heads, with_content, out)? else { return Ok(None) };
    // New records come first, since the rest is slow the first time.
    out.flush()?;
    let earlier = earlier.get(&head.chain).cloned().unwrap_or_default();
    let recheck = ledger.recheck(head.chain, &earlier, with_content)?;
    let held = heads.iter().find(|held| held.chain == head.chain).map_or(0, |held| held.seq.min(head.seq));
    let (known, damage) = (earlier.damage(held)?, recheck.damage(held)?);
    // Only the server can tell which records before a broken link were given new hashes, so it gets them all once.
    if damage.iter().any(|damage| damage.breaks_the_chain() && !known.contains(damage)) {
        head = write_records(ledger, &[], with_content, out)?.unwrap_or(head);
    }
    Ok(Some(Uploaded { head, damage, recheck }))
}

fn write_content(ledger: &Ledger, wanted: &WithoutContent, out: &mut impl Write) -> anyhow::Result<()> {
    let before = Checkpoint { seq: wanted.from.saturating_sub(1), ..Checkpoint::start(wanted.chain) };
    let mut lines = ledger.lines_near(Some(&before))?;
    while let Some(bytes) = lines.next_line()? {
        let Some(line) = Line::parse(bytes).ok().filter(|line| line.chain == wanted.chain) else { continue };
        let has_content = line.content_hash.is_some() && !line.is_detached();
        if has_content && (wanted.from..=wanted.to).contains(&line.seq) && bytes.len() < MAX_UPLOAD_BYTES {
            writeln!(out, "{}", line.as_str())?;
        }
    }
    Ok(())
}

fn write_records(
    ledger: &Ledger,
    heads: &[Checkpoint],
    with_content: bool,
    out: &mut impl Write,
) -> anyhow::Result<Option<Checkpoint>> {
    ledger.each_to_upload(heads, |line| {
        let whole = with_content && line.as_str().len() < MAX_UPLOAD_BYTES;
        let text = if whole { line.as_str().into() } else { line.without_content() };
        if text.len() < MAX_UPLOAD_BYTES {
            writeln!(out, "{text}")?;
        }
        Ok(())
    })
}
