//! Redacts a saved output that is too large to hold in memory.

use hookgate_ledger::OutputChange;
use hookgate_output::{Redactor, Tally};
use sha2::{Digest, Sha256};

use super::large::CLIENT_LIMIT;
use super::lossless;
use super::store::OversizedFile;
use super::stream::StreamBuffer;
use crate::Fault;

/// In bytes, with room for UTF-16.
const LONGEST_MARKER: usize = 64;

/// The redacted copy that was written to an [`OversizedFile`].
pub(super) struct RedactedCopy {
    pub found: Tally,
    /// As much of its start as the client gives a hook.
    pub start: String,
    /// Its sizes and hashes.
    pub change: OutputChange,
}

pub(super) fn redact(file: &mut dyn OversizedFile, redactor: &Redactor) -> Result<RedactedCopy, Fault> {
    let (mut buffer, mut found, mut start) = (StreamBuffer::default(), Tally::new(), Vec::new());
    let (mut change, mut hash_before, mut hash_after) = (OutputChange::default(), Sha256::new(), Sha256::new());
    let mut has_more = true;
    while has_more {
        let chunk = file.read_chunk()?;
        has_more = !chunk.is_empty();
        change.bytes_before += chunk.len() as u64;
        hash_before.update(&chunk);
        buffer.push(&chunk);

        let count = if has_more { whole_words(&buffer, redactor) } else { buffer.held().len() };
        let (text, tally) = buffer.excerpt(count).redact(redactor, &mut |_, _, _| {});
        buffer.release(count);
        for (rule, count) in tally {
            *found.entry(rule).or_default() += count;
        }

        let redacted = lossless::encode(&text);
        change.bytes_after += redacted.len() as u64;
        hash_after.update(&redacted);
        start.extend(redacted.iter().take(CLIENT_LIMIT - start.len()));
        file.write_redacted(&redacted)?;
    }
    (change.sha256_before, change.sha256_after) =
        (hex::encode(hash_before.finalize()), hex::encode(hash_after.finalize()));
    Ok(RedactedCopy { found, start: String::from_utf8_lossy(&start).into_owned(), change })
}

/// How much to redact now. The last word waits for the next chunk, since it may be the first letters of a marker.
fn whole_words(buffer: &StreamBuffer, redactor: &Redactor) -> usize {
    let is_in_word = |b: &&u8| b.is_ascii_alphanumeric() || b"-_\0".contains(b);
    let last_word = buffer.held().iter().rev().take(LONGEST_MARKER).take_while(is_in_word).count();
    buffer.settled(redactor).min(buffer.held().len() - last_word)
}
