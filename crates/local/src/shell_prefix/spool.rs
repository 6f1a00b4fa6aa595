//! Inside the client's sandbox the wrapper cannot write the ledger, and must not be able to. It leaves each original in
//! the sandbox's temporary folder, and the next hook, which runs outside and before the model can act, seals and
//! records it. The hook trusts nothing but the bytes: it redacts them again itself.
//!
//! A file holds the original with the text around it, which may be what gives a secret away. It is named
//! `ID.START-END.original`, after the record and the original's place in the file.

use std::fs::{self, File};
use std::io;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use hookgate_agents::claude::ToolUse;
use hookgate_gate::{Excerpt, Fault, OutputStore, ShellOutput, Treatment};
use hookgate_ledger::{RecordId, Sealing};
use hookgate_model::{Event, Request};
use hookgate_platform::{create_private_dir, private_file};
use hookgate_policy::Policy;

use super::recorder::Recorder;
use super::registration;
use crate::machine::Machine;
use crate::output_files::read_regular;
use crate::session::client_temp_dir;

const FOLDER: &str = "hookgate-spool";
const EXTENSION: &str = "original";
/// What is left after this waits for the next hook, so that a full spool cannot run this one out of time.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// A file that still lacks its extension after this long was left by a wrapper that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// Stores one excerpt in the spool.
pub struct Spool<'a> {
    folder: PathBuf,
    excerpt: Excerpt<'a>,
}

impl<'a> Spool<'a> {
    pub fn within(sandbox_folder: &Path, excerpt: Excerpt<'a>) -> Self {
        Self { folder: sandbox_folder.join(FOLDER), excerpt }
    }

    /// Moves what wrappers have left into the ledger. A file that cannot be moved stays for the next hook.
    pub fn collect(machine: &Machine, policy: &Policy, request: &Request<'_>) {
        // Redaction may have been turned off since a file was left.
        if !ShellOutput::of(policy).redacts && !registration::is_in_force() {
            return;
        }
        let Ok(files) = fs::read_dir(client_temp_dir().join(FOLDER)) else { return };
        let call = ToolUse { tool: "Bash", session: request.ids.session, cwd: request.cwd, ..ToolUse::default() };
        let payload = call.payload(&Event::PostToolUse);
        let recorder = Recorder { machine, policy, payload: &payload };
        let deadline = Instant::now() + TIME_LIMIT;
        for file in files.flatten().map(|file| file.path()).filter(|file| is_complete(file)) {
            if Instant::now() < deadline {
                // The hook's own record meets the same fault, and reports it.
                let _ = move_to_ledger(&recorder, &file, deadline);
            }
        }
    }
}

fn is_complete(file: &Path) -> bool {
    let Some(found) = file.symlink_metadata().ok().filter(|found| found.is_file()) else { return false };
    let is_abandoned = || found.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER));
    file.extension().is_some_and(|extension| extension == EXTENSION) || is_abandoned()
}

/// `None` if the file stays.
fn move_to_ledger(recorder: &Recorder<'_>, file: &Path, deadline: Instant) -> Option<()> {
    let (id, range) = parse_name(file.file_name()?.to_str()?)?;
    // Two hooks must not both record it. The first removes the file before it unlocks it, so the second reads nothing.
    let lock = File::open(file).ok()?;
    lock.try_lock().ok()?;
    let bytes = read_regular(file)?;
    let excerpt = range.and_then(|range| Excerpt::of(&bytes, range)).unwrap_or(Excerpt::whole(&bytes));
    // Anything in the sandbox can choose the name, so an original that has a record is never replaced.
    let id = if recorder.ledger().reclaim(id).ok()? { id } else { RecordId::random() };
    recorder.record(id, excerpt, Treatment::RedactAgain, deadline).ok()?;
    fs::remove_file(file).ok()
}

fn parse_name(name: &str) -> Option<(RecordId, Option<Range<usize>>)> {
    let mut parts = name.split('.');
    let id = parts.next()?.parse().ok()?;
    let bounds = parts.next().and_then(|part| part.split_once('-'));
    Some((id, bounds.and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?))))
}

impl OutputStore for Spool<'_> {
    fn store_original(&self, id: RecordId, _: &[u8], _: Sealing<'_>) -> Result<String, Fault> {
        let Excerpt { before, bytes, after } = self.excerpt;
        let name = format!("{id}.{}-{}", before.len(), before.len() + bytes.len());
        let store = || -> io::Result<()> {
            create_private_dir(&self.folder)?;
            let draft = self.folder.join(&name);
            let mut file = private_file().write(true).create_new(true).open(&draft)?;
            [before, bytes, after].iter().try_for_each(|part| file.write_all(part))?;
            fs::rename(draft, self.folder.join(format!("{name}.{EXTENSION}")))
        };
        let folder = self.folder.display();
        store().map_err(|cause| Fault::Output(format!("the original could not be kept in {folder} ({cause})")))?;
        Ok(folder.to_string())
    }
}
