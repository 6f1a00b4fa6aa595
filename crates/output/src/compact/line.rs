//! One line of a log that is not blank, and what is known of it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use super::folder::Span;
use super::noise::{Class, Noise};
use super::template::hash;
use crate::log_line::{has_level, is_message, is_progress};
use crate::prefix::{self, Prefixed};
use crate::trouble::{is_stack_frame, sounds_like_trouble};
use crate::zone::indent;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// A runner's own line, which names a test. The name may have any words in it.
    Test,
    /// Part of a stack trace.
    Frame,
    /// A numbered line of source. It folds only as part of a repeat.
    Source,
    /// Part of a diff or of an assertion's report. It never folds.
    Diff,
}

#[derive(Debug)]
pub(super) struct Line<'a> {
    pub span: Span,
    text: Cow<'a, str>,
    prefix_length: usize,
    /// Where the body is without its margins.
    words: Range<usize>,
    has_stamp: bool,
    /// Stands for the prefix that says which program printed the line. 0 when there is none.
    pub stream: u64,
    pub role: Role,
    pub follows_blank: bool,
    /// Why the line folds, if it does.
    pub noise: Option<Noise>,
    is_trouble: OnceCell<bool>,
}

impl<'a> Line<'a> {
    pub fn new(text: Cow<'a, str>, span: Span, follows_blank: bool) -> Self {
        let Prefixed { label, stamp, body } = prefix::split(&text);
        let (prefix_length, stream) = (text.len() - body.len(), if label.is_empty() { 0 } else { hash(0, label) });
        let start = prefix_length + indent(body);
        let (words, has_stamp) = (start..start + body.trim_ascii().len(), !stamp.is_empty());
        let is_trouble = OnceCell::new();
        Self {
            span,
            text,
            prefix_length,
            words,
            has_stamp,
            stream,
            role: Role::Plain,
            follows_blank,
            noise: None,
            is_trouble,
        }
    }

    /// The line without its prefix.
    pub fn body(&self) -> &str {
        self.text.get(self.prefix_length..).unwrap_or_default()
    }

    pub fn trimmed(&self) -> &str {
        self.text.get(self.words.clone()).unwrap_or_default()
    }

    pub fn indent(&self) -> usize {
        self.words.start - self.prefix_length
    }

    pub fn stamp(&self) -> &str {
        if self.has_stamp { prefix::split(&self.text).stamp } else { "" }
    }

    pub fn is(&self, class: Class) -> bool {
        self.noise.is_some_and(|noise| noise.class == class)
    }

    pub fn keep(&mut self) {
        self.noise = None;
    }

    pub fn is_trouble(&self) -> bool {
        self.role != Role::Test && *self.is_trouble.get_or_init(|| sounds_like_trouble(&self.text))
    }

    /// Whether the line must stay, unless it is a repeat. `previous` is the line before it.
    pub fn is_evidence(&self, previous: Option<&Self>) -> bool {
        // The line after a failure may be its message, whatever it looks like.
        self.is_trouble()
            || (!self.follows_blank && previous.is_some_and(Self::is_trouble))
            || is_stack_frame(self.body())
            || self.body().contains(" passed")
    }

    /// Whether its stamp, its level or its first word shows that it is a log's line and not data.
    pub fn is_logged(&self) -> bool {
        let (stamp, body) = (self.stamp(), self.body());
        if stamp.is_empty() { has_level(body) || is_progress(body) } else { is_message(stamp, body) }
    }

    /// Whether it shows that the output is of tests or of a build. The summary may be all that `| tail` left.
    pub fn is_sign_of_a_run(&self) -> bool {
        let is_count = |words: &[u8]| {
            matches!(words, [b'0'..=b'9', b' ', b'p', b'a', b's', b's', b'e' | b'i', ..])
                || matches!(words, [b'0'..=b'9', b' ', b'e', b'x', b'a', b'm', b'p', b'l', b'e', b's', b',', ..])
        };
        let bytes = self.body().as_bytes();
        self.role == Role::Test
            || self.is(Class::Build)
            || memchr::memchr2_iter(b'p', b'x', bytes).any(|at| {
                let number = at.saturating_sub(if bytes.get(at) == Some(&b'p') { 2 } else { 3 });
                bytes.get(number..).is_some_and(is_count)
            })
            || (bytes.starts_with(b"=") && (self.body().contains(" FAILURES ") || self.body().contains(" failed")))
    }
}

/// Whether the line at `at` is an ordinary one that nothing has claimed and that holds no evidence.
pub(super) fn is_dispensable(lines: &[Line<'_>], at: usize) -> bool {
    let previous = at.checked_sub(1).and_then(|before| lines.get(before));
    lines.get(at).is_some_and(|line| line.role == Role::Plain && line.noise.is_none() && !line.is_evidence(previous))
}

pub(super) fn mark(lines: &mut [Line<'_>], at: usize, noise: Option<Noise>) {
    if let Some(line) = lines.get_mut(at) {
        line.noise = noise;
    }
}
