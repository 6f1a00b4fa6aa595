//! Decides past calls again under a candidate policy. `progress` is told the bytes read so far, and the bytes in all.

use std::collections::HashMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, bail};
use hookgate_actions::{EmptyFileSystem, HostMachine};
use hookgate_agents::Claude;
use hookgate_agents::claude::transcript::{self, Item};
use hookgate_gate::{DENIED, ReplayReport, Replayed, Replayer};
use hookgate_ledger::{Ledger, Record, Timestamp};
use hookgate_model::{Agent, Delivery, Verdict};
use hookgate_policy::Policy;

use crate::machine::Machine;

pub fn replay_ledger(
    machine: &Machine,
    candidate: &Policy,
    progress: impl Fn(u64, u64),
) -> anyhow::Result<ReplayReport> {
    let state_dir = &machine.state_dir;
    let mut lines = Ledger::new(state_dir).lines()?;
    if lines.total_bytes() == 0 {
        bail!("there are no records in {}; name transcript files to replay those", state_dir.display());
    }
    let now = Timestamp::now();
    let [out_of_order, mut in_order] = [(); 2].map(|()| Replayer::new(hookgate_agents::ALL, candidate, now));
    // The error is a record that has to wait for the earlier ones of its session.
    let replay = |line: &[u8]| match Record::parse(line) {
        Ok(Record { entry, .. }) => out_of_order.record_out_of_order(&entry).ok_or_else(|| Box::new(entry)),
        Err(_) => Ok(Replayed::Impossible("its record is damaged")),
    };
    let mut report = ReplayReport::default();
    lines.in_batches(
        |batch| batch.lines().map(replay).collect::<Vec<_>>(),
        |batch, results| {
            results.drain(..).for_each(|result| report.add(result.unwrap_or_else(|entry| in_order.record(&entry))));
            progress(batch.progress.0, batch.progress.1);
            anyhow::Ok(())
        },
    )?;
    Ok(report)
}

pub fn replay_transcripts(
    paths: &[impl AsRef<Path>],
    machine: &Machine,
    candidate: &Policy,
    progress: impl Fn(u64, u64),
) -> anyhow::Result<ReplayReport> {
    let total = paths.iter().filter_map(|path| Some(path.as_ref().metadata().ok()?.len())).sum();
    let (mut report, mut done) = (ReplayReport::default(), 0);
    let homes: Vec<String> = machine.account.homes().iter().map(|home| home.to_string_lossy().into_owned()).collect();
    for files in by_session(paths, candidate) {
        let mut replayer = Replayer::new(hookgate_agents::ALL, candidate, Timestamp::now());
        // The folder that a session starts in is its project; later calls may run elsewhere.
        let mut project = None;
        let mut replay = |item| {
            let (payload, before) = match item {
                Item::UnreadableLine => return report.add(Replayed::Impossible("its line is not JSON")),
                Item::Call { payload, error: Some(error) } if error.contains(DENIED) => (payload, Some(Verdict::Deny)),
                Item::Call { payload, .. } => (payload, Some(Verdict::Allow)),
                // It only adds to the history: a prompt that was refused is in no transcript.
                Item::Prompt(payload) if candidate.uses_history() => (payload, None),
                Item::Prompt(_) => return,
            };
            let request = Claude.decode(&payload, Delivery::default());
            let project = project.get_or_insert_with(|| request.cwd.unwrap_or_default().to_owned());
            let host = HostMachine::new(&homes, project, EmptyFileSystem).in_the_past();
            let replayed = replayer.request(&request, before.unwrap_or(Verdict::Allow), &host);
            report.add(before.map_or(Replayed::NotAGate, |_| replayed));
        };
        let mut unsorted = Vec::new();
        for path in files {
            let each =
                |position, item| if candidate.uses_history() { unsorted.push((position, item)) } else { replay(item) };
            let advance = |bytes| {
                done += bytes;
                progress(done, total);
            };
            let read = File::open(path).and_then(|file| transcript::read(BufReader::new(file), each, advance));
            read.with_context(|| format!("cannot read {}", path.display()))?;
        }
        unsorted.sort_by(|(one, _), (other, _)| one.cmp(other));
        unsorted.into_iter().for_each(|(_, item)| replay(item));
    }
    Ok(report)
}

/// Puts a session's transcript together with those of its subagents, if the candidate has a use for that.
fn by_session<'p>(paths: &'p [impl AsRef<Path>], candidate: &Policy) -> Vec<Vec<&'p Path>> {
    let (mut sessions, mut positions) = (Vec::<Vec<_>>::new(), HashMap::new());
    for path in paths.iter().map(AsRef::as_ref) {
        // A pipe can be read only once. A file that cannot be opened is reported when it is replayed.
        let file = (candidate.uses_history() && path.is_file()).then(|| File::open(path).ok()).flatten();
        let id = file.and_then(|file| transcript::first_session(BufReader::new(file)));
        let position = id.map(|id| *positions.entry(id).or_insert(sessions.len()));
        match position.and_then(|position| sessions.get_mut(position)) {
            Some(files) => files.push(path),
            None => sessions.push(vec![path]),
        }
    }
    sessions
}
