//! The text of a policy file, as its errors and findings point into it.

use std::ops::Range;
use std::sync::Arc;

/// A file can have a finding in each of its rules, so clones share the text, and a line is found without a scan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceText {
    text: Arc<str>,
    line_starts: Arc<[usize]>,
}

/// The lines around a place, which are all that is needed to show it.
#[derive(Debug, PartialEq, Eq)]
pub struct Excerpt<'a> {
    pub text: &'a str,
    /// The number of its first line in the file.
    pub first_line: usize,
    /// The place, in the excerpt.
    pub span: Range<usize>,
}

impl From<&str> for SourceText {
    fn from(text: &str) -> Self {
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text: text.into(), line_starts }
    }
}

impl SourceText {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The number of the line that has this byte, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// It begins a line early, since a place at the very end of a file is shown on the line before.
    pub fn excerpt(&self, span: &Range<usize>) -> Excerpt<'_> {
        let first_line = (self.line_of(span.start) - 1).max(1);
        let start_of = |line: usize| self.line_starts.get(line - 1).copied().unwrap_or(self.text.len());
        let (start, end) = (start_of(first_line), start_of(self.line_of(span.end) + 1));
        let text = self.text.get(start..end).unwrap_or_default();
        Excerpt { text, first_line, span: span.start - start..span.end.saturating_sub(start) }
    }
}
