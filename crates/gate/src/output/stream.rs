//! Redacting output a part at a time. Each part is scanned together with the text around it, so a secret is found
//! wherever the parts are cut.

use std::ops::Range;

use hookgate_output::{Redactor, Tally, Visit};
use hookgate_secrets::{CONTEXT_BYTES, replace};

use super::lossless;

/// A part of a stream, and as much of the stream as is known on either side of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Excerpt<'a> {
    pub before: &'a [u8],
    pub bytes: &'a [u8],
    pub after: &'a [u8],
}

impl<'a> Excerpt<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// `None` if `range` does not lie in `stream`.
    pub fn of(stream: &'a [u8], range: Range<usize>) -> Option<Self> {
        Some(Self { before: stream.get(..range.start)?, after: stream.get(range.end..)?, bytes: stream.get(range)? })
    }

    /// The part with its secrets replaced, as [`lossless`] text, and what was found in it.
    pub(super) fn redact(self, redactor: &Redactor, visit: &mut Visit<'_>) -> (String, Tally) {
        let [before, text, after] = [self.before, self.bytes, self.after].map(lossless::decode);
        let (start, end) = (before.len(), before.len() + text.len());
        let all = [before.as_str(), &text, &after].concat();
        let mut findings = redactor.scan("", &all);
        findings.retain(|finding| finding.range.start < end && finding.range.end > start);
        let mut tally = Tally::new();
        for finding in &mut findings {
            visit(finding, "", &all);
            finding.range = finding.range.start.saturating_sub(start)..finding.range.end.min(end) - start;
            *tally.entry((finding.rule.clone(), finding.kind)).or_default() += 1;
        }
        (if findings.is_empty() { text } else { replace(&text, &findings).into_owned() }, tally)
    }
}

/// The bytes of a stream that are held, and the last of those that were released.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StreamBuffer {
    bytes: Vec<u8>,
    released: usize,
}

impl StreamBuffer {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn held(&self) -> &[u8] {
        self.bytes.get(self.released..).unwrap_or_default()
    }

    /// The first `count` held bytes.
    pub fn excerpt(&self, count: usize) -> Excerpt<'_> {
        Excerpt::of(&self.bytes, self.released..self.released + count).unwrap_or_default()
    }

    /// Stops holding the first `count` held bytes.
    pub fn release(&mut self, count: usize) {
        let forgotten = (self.released + count).saturating_sub(CONTEXT_BYTES);
        self.bytes.drain(..forgotten);
        self.released = self.released + count - forgotten;
    }

    /// How many of the held bytes come before any unfinished secret.
    pub(super) fn settled(&self, redactor: &Redactor) -> usize {
        redactor.settled(&self.bytes).saturating_sub(self.released)
    }

    /// For handing the stream over to another process.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.released.to_le_bytes()[..], &self.bytes].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (released, bytes) = bytes.split_first_chunk()?;
        let released = usize::from_le_bytes(*released);
        (released <= bytes.len()).then(|| Self { bytes: bytes.to_vec(), released })
    }
}
