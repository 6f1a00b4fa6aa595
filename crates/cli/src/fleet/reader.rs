//! The child of `sync` that reads one ledger, with no more privilege than its owner has and with no credential.
//!
//! It takes an [`Order`] on stdin, and writes the records that the server lacks and then an [`Ending`], one a line.
//! A further line on stdin tells it that the server has them all.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use hookgate_fleet::wire::MAX_UPLOAD_BYTES;
use hookgate_ledger::{Checkpoint, Flaw, Ledger, Line};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub state_dir: PathBuf,
    pub uid: u32,
    pub gid: u32,
    /// Where the server's copies of this account's chains end.
    pub heads: Vec<Checkpoint>,
    pub with_content: bool,
}

/// Where the ledger ends, or why it could not be read.
pub type Ending = Result<Option<Checkpoint>, String>;

pub fn run() -> anyhow::Result<()> {
    let mut stdin = io::stdin().lines();
    let order: Order = serde_json::from_str(&stdin.next().context("`sync` gives this its orders")??)?;
    let (ledger, mut out) = (Ledger::new(&order.state_dir), BufWriter::new(io::stdout().lock()));
    let ending: Ending = hookgate_platform::become_account(order.uid, order.gid)
        .context("cannot take on the account's privileges")
        .and_then(|()| copy(&ledger, &order, &mut out))
        .map_err(|error| format!("{error:#}"));
    writeln!(out, "{}", serde_json::to_string(&ending)?)?;
    out.flush()?;
    if let (Ok(Some(head)), Some(Ok(_))) = (ending, stdin.next()) {
        ledger.mark_uploaded(&head)?;
    }
    Ok(())
}

fn copy(ledger: &Ledger, order: &Order, out: &mut impl Write) -> anyhow::Result<Option<Checkpoint>> {
    let Some(end) = ledger.head()?.map_or_else(|| last_record(ledger), |head| Ok(Some(head)))? else { return Ok(None) };
    let cursor = match order.heads.iter().find(|held| held.chain == end.chain) {
        Some(held) if goes_on_from(ledger, held, &end)? => Some(held),
        // From the start, so that the server finds the first record that differs.
        _ => None,
    };
    let mut lines = ledger.lines_near(cursor)?;
    let mut end = lines.head().filter(|head| head.chain == end.chain).unwrap_or(end);
    // A crash can leave the head file one record behind.
    end = cursor.filter(|held| held.seq > end.seq).copied().unwrap_or(end);
    while let Some(bytes) = lines.next_line()? {
        let line = match Line::parse(bytes) {
            Ok(line) if line.chain == end.chain && line.is_after(cursor) => line,
            Err(flaw @ Flaw::Version(_)) => bail!("a record cannot be uploaded: {flaw}"),
            // Where this was a record, the server sees a gap.
            _ => continue,
        };
        let whole = order.with_content && line.as_str().len() < MAX_UPLOAD_BYTES;
        let text = if whole { line.as_str().into() } else { line.without_content() };
        if text.len() < MAX_UPLOAD_BYTES {
            writeln!(out, "{text}")?;
        }
        if line.seq >= end.seq {
            end = line.checkpoint();
        }
    }
    Ok(Some(end))
}

/// Whether the ledger has the record that the server holds, or has passed it and pruned it.
fn goes_on_from(ledger: &Ledger, held: &Checkpoint, end: &Checkpoint) -> anyhow::Result<bool> {
    let mut lines = ledger.lines_near(Some(&Checkpoint { seq: held.seq.saturating_sub(1), ..*held }))?;
    while let Some(bytes) = lines.next_line()? {
        if let Some(line) = Line::parse(bytes).ok().filter(|line| line.chain == held.chain && line.seq >= held.seq) {
            return Ok(line.seq > held.seq || line.hash == held.hash);
        }
    }
    Ok(end.seq >= held.seq)
}

/// For a ledger whose head file is lost.
fn last_record(ledger: &Ledger) -> anyhow::Result<Option<Checkpoint>> {
    let (mut lines, mut last) = (ledger.lines()?, None);
    while let Some(bytes) = lines.next_line()? {
        last = Line::parse(bytes).map(|line| line.checkpoint()).ok().or(last);
    }
    Ok(last)
}
