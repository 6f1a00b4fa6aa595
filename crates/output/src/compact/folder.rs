//! Replaces runs of noise with markers. It knows nothing of what the lines say.

use std::fmt::Write;

use super::noise::{Class, Noise};
use crate::{Change, Rewrite, Transform};

/// A marker takes a line, so it must stand for at least this many.
const MIN_LINES: usize = 2;
/// Below this, the pointer to the full output would cost more than the folds save.
pub(super) const MIN_SAVING: usize = 160;

/// A place in the text: the offset, and the number of lines before it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Place {
    pub offset: usize,
    pub line: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Span {
    pub start: Place,
    pub end: Place,
}

#[derive(Debug)]
pub(super) struct Folder<'a> {
    text: &'a str,
    out: String,
    copied: usize,
    totals: Vec<(Noise, usize)>,
    /// The open run: where it is, and the lines that each recogniser has in it.
    run: Option<Span>,
    counts: Vec<(Noise, usize)>,
    /// The newest noise. It joins the run when more comes, as it may yet be wanted as an introduction.
    newest: Option<(Span, Noise)>,
    /// What the open run is a repeat of.
    repeated: String,
}

impl<'a> Folder<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            out: String::new(),
            copied: 0,
            totals: Vec::new(),
            run: None,
            counts: Vec::new(),
            newest: None,
            repeated: String::new(),
        }
    }

    /// Starts a run of repeats, which has a marker of its own.
    pub fn open_repeat(&mut self, description: String) {
        self.close(true);
        self.repeated = description;
    }

    /// Adds noise. Blank lines since the last noise fold with it.
    pub fn fold(&mut self, span: Span, noise: Noise) {
        // These markers speak of their neighbours, so they share with nothing else.
        let stands_alone = |class| matches!(class, Class::Repeat | Class::Frame);
        if let Some((_, newest)) = self.newest
            && newest.class != noise.class
            && (stands_alone(newest.class) || stands_alone(noise.class))
        {
            self.close(true);
        }
        self.admit_newest();
        self.newest = Some((span, noise));
    }

    fn admit_newest(&mut self) {
        let Some((span, noise)) = self.newest.take() else { return };
        let run = self.run.get_or_insert(Span { start: span.start, end: span.start });
        add(&mut self.counts, noise, span.end.line - run.end.line);
        run.end = span.end;
    }

    /// Ends the run. `is_followed` says that a kept line comes next, which the newest step may explain.
    pub fn close(&mut self, is_followed: bool) {
        let Some((_, newest)) = self.newest else { return };
        if is_followed && newest.class.introduces() {
            self.newest = None;
        }
        self.admit_newest();
        if let Some(run) = self.run.take()
            && run.end.line - run.start.line >= MIN_LINES
        {
            self.replace(run);
        }
        self.counts.clear();
    }

    fn replace(&mut self, run: Span) {
        let has_passes = self.counts.iter().any(|(noise, _)| noise.class == Class::Passed);
        let mut marker = String::with_capacity(80);
        let kept = self.text.get(self.copied..run.start.offset).unwrap_or_default();
        if !kept.is_empty() && !kept.ends_with('\n') {
            marker.push('\n');
        }
        let _ = write!(marker, "[folded {} lines", run.end.line - run.start.line);
        let mut separator = ": ";
        for (noise, _) in &self.counts {
            let label = match noise.class {
                Class::Repeat => &self.repeated,
                Class::Started if has_passes => Class::Passed.label(),
                class => class.label(),
            };
            if !marker.contains(label) {
                marker.extend([separator, label]);
                separator = ", ";
            }
        }
        marker.push_str("]\n");
        if marker.len() < run.end.offset - run.start.offset {
            self.out.extend([kept, &marker]);
            self.copied = run.end.offset;
            self.counts.iter().for_each(|&(noise, lines)| add(&mut self.totals, noise, lines));
        }
    }

    pub fn finish(mut self) -> Option<Rewrite> {
        self.close(false);
        if self.copied < self.out.len() + MIN_SAVING {
            return None;
        }
        self.out.push_str(self.text.get(self.copied..)?);
        let change = |(noise, count): (Noise, usize)| Change {
            kind: Transform::Compaction,
            rule: noise.rule,
            reason: noise.class.label(),
            count,
        };
        Some(Rewrite { text: self.out, changes: self.totals.into_iter().map(change).collect() })
    }
}

fn add(counts: &mut Vec<(Noise, usize)>, noise: Noise, lines: usize) {
    match counts.iter_mut().find(|(counted, _)| counted.rule == noise.rule) {
        Some((_, count)) => *count += lines,
        None => counts.push((noise, lines)),
    }
}
