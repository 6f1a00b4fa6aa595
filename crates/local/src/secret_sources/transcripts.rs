//! The client's transcripts of a session and of its subagents: one JSON object on each line.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use hookgate_agents::claude::transcript::subagents_folder;
use hookgate_agents::written_by_model;
use hookgate_secrets::Needles;
use serde_json::Value;

use crate::output_files::read_regular;

/// How much is read of the end of the session's own transcript, and again of all its subagents' together.
const MAX_BYTES: u64 = 16 << 20;
const MAX_SUBAGENT_FILES: usize = 1000;

/// Searches the model's own messages, which include the inputs of its tool calls.
pub(super) fn search(transcript: &Path, needles: &mut Needles) {
    search_end(transcript, MAX_BYTES, needles);
    let entries = fs::read_dir(subagents_folder(transcript)).into_iter().flatten().flatten().take(MAX_SUBAGENT_FILES);
    let mut files: Vec<_> =
        entries.filter(|entry| entry.path().extension().is_some_and(|own| own == "jsonl")).collect();
    files.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|found| found.modified()).ok()));
    let mut bytes_left = MAX_BYTES;
    for file in files {
        if bytes_left == 0 || needles.are_all_found() {
            break;
        }
        bytes_left -= search_end(&file.path(), bytes_left, needles).unwrap_or_default();
    }
}

/// Gives the number of bytes that were read.
fn search_end(transcript: &Path, max_bytes: u64, needles: &mut Needles) -> Option<u64> {
    let size = fs::metadata(transcript).ok().filter(fs::Metadata::is_file)?.len();
    let (mut file, mut bytes) = (File::open(transcript).ok()?, Vec::new());
    file.seek(SeekFrom::Start(size.saturating_sub(max_bytes))).ok()?;
    file.take(max_bytes).read_to_end(&mut bytes).ok()?;
    for line in bytes.split(|&b| b == b'\n') {
        let entry = needles.occur_in(line).then(|| serde_json::from_slice::<Value>(line).ok()).flatten();
        for text in entry.iter().flat_map(written_by_model) {
            needles.search(text.as_bytes());
        }
    }
    Some(bytes.len() as u64)
}

/// The name by which a subagent can be addressed besides its id.
pub(super) fn subagent_name(transcript: &Path, agent_id: &str) -> Option<String> {
    let about = read_regular(&subagents_folder(transcript).join(format!("agent-{agent_id}.meta.json")))?;
    Some(serde_json::from_slice::<Value>(&about).ok()?.get("name")?.as_str()?.to_owned())
}
