//! What tidying did, for the audit record and the note to the model.

use std::fmt;

/// The outcome of [`tidy`](crate::tidy).
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tidied {
    /// The new text, or `None` when the text stands as it was given.
    pub text: Option<String>,
    /// One entry for each recogniser that acted. Empty when `text` is `None`.
    pub changes: Vec<Change>,
    /// Set when the evidence guard threw the result away; `text` is then `None`.
    pub dropped: Option<MissingEvidence>,
}

impl Tidied {
    /// Whether the new text went through this kind of transform.
    pub fn did(&self, kind: Transform) -> bool {
        self.changes.iter().any(|change| change.kind == kind)
    }
}

/// What a transform proposes, before the evidence guard has seen it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rewrite {
    pub text: String,
    pub changes: Vec<Change>,
}

/// A kind of transform.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transform {
    Compaction,
    Normalization,
}

impl Transform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compaction => "compaction",
            Self::Normalization => "normalization",
        }
    }
}

/// What one recogniser did to a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub kind: Transform,
    /// The recogniser's stable name, such as `pytest.passed`.
    pub rule: &'static str,
    /// Why that is noise, in a few words.
    pub reason: &'static str,
    /// Lines folded, or replacements made.
    pub count: usize,
}

/// The evidence guard's objection. It quotes nothing, so it is safe to record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MissingEvidence {
    /// The line of the original, counted from 1.
    pub line: usize,
    /// What the line holds, such as "a failure or a finding".
    pub what: &'static str,
}

impl fmt::Display for MissingEvidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the rewrite lost {} at line {}", self.what, self.line)
    }
}
