//! Sends one ledger to the server, in batches, as a [`super::reader`] hands it over.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, anyhow, ensure};
use hookgate_fleet::wire::{self, MAX_UPLOAD_BYTES, State, WithoutContent};
use hookgate_ledger::{ChainId, Recheck};
use hookgate_platform::{OwnedLedger, without_groups};

use super::client::Client;
use super::reader::{ReadRequest, ReadResult, Task, Uploaded};

const BATCH_BYTES: usize = 512 << 10;
/// A user can stall the reader of their own ledger, and must not hold up everyone else's. The next sync goes on.
const TIME_FOR_ONE_LEDGER: Duration = Duration::from_secs(180);

/// Adds the records that the server stored to `stored`.
pub fn upload(
    client: &Client,
    state: &State,
    ledger: &OwnedLedger,
    with_content: bool,
    earlier: BTreeMap<ChainId, Recheck>,
    stored: &mut u64,
) -> anyhow::Result<Option<Uploaded>> {
    let account = &ledger.account;
    let heads = state.heads.iter().filter(|held| held.account == *account).map(|held| held.head).collect();
    run_reader(ledger, Task::Upload { heads, with_content, earlier }, |batch| {
        client.upload(wire::RECORDS, account, batch).map(|receipt| *stored += receipt.stored)
    })
}

/// Sends the content of records that were uploaded without it.
pub fn send_content(client: &Client, ledger: &OwnedLedger, wanted: &WithoutContent) -> anyhow::Result<()> {
    let send = |batch: &[u8]| client.upload(wire::CONTENT, &ledger.account, batch).map(drop);
    run_reader(ledger, Task::SendContent(wanted.clone()), send).map(drop)
}

pub fn remove_upload_mark(ledger: &OwnedLedger) -> anyhow::Result<()> {
    run_reader(ledger, Task::RemoveUploadMark, |_| Ok(())).map(drop)
}

fn run_reader(
    ledger: &OwnedLedger,
    task: Task,
    send: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<Option<Uploaded>> {
    let OwnedLedger { state_dir, uid, gid, .. } = ledger.clone();
    let request = serde_json::to_string(&ReadRequest { state_dir, uid, gid, task })?;
    let mut command = Command::new(env::current_exe()?);
    command
        .args(["sync", "--read-ledger"])
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = without_groups(&mut command).spawn().context("cannot start the reader")?;
    let (mut reader_stdin, lines) = child.stdin.take().zip(child.stdout.take()).context("the reader has no pipes")?;
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let _ = finished.recv_timeout(TIME_FOR_ONE_LEDGER);
            // It has usually ended already.
            let _ = child.kill().and_then(|()| child.wait());
        });
        writeln!(reader_stdin, "{request}")?;
        let mut lines = BufReader::new(lines);
        let uploaded = send_in_batches(&mut lines, send)?;
        // Lets the reader mark the records as uploaded, and waits for it to end. The upload counts even if that fails.
        let _ = writeln!(reader_stdin, "stored").and_then(|()| lines.read(&mut [0]));
        Ok(uploaded)
    })
}

fn send_in_batches(
    lines: &mut impl BufRead,
    mut send: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<Option<Uploaded>> {
    let (mut batch, mut line) = (Vec::new(), Vec::new());
    loop {
        line.clear();
        lines.take(MAX_UPLOAD_BYTES as u64).read_until(b'\n', &mut line)?;
        let is_record = line.ends_with(b"\n") && line.starts_with(b"{\"v\":");
        if !batch.is_empty() && (!is_record || batch.len() + line.len() > BATCH_BYTES) {
            send(&batch)?;
            batch.clear();
        }
        if !is_record {
            ensure!(line.ends_with(b"\n"), "reading was cut off, or took more than 3 minutes");
            return serde_json::from_slice::<ReadResult>(&line)?.map_err(|problem| anyhow!(problem));
        }
        batch.extend_from_slice(&line);
    }
}
