//! The evidence guard: every line of evidence in the original must be in the result, in order and in full.
//!
//! It uses no code of the transforms and trusts nothing that they report.

mod evidence;
mod lines;
mod prefix;
mod unfinished;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use crate::MissingEvidence;
use lines::{Lines, content};
use prefix::message;
use unfinished::Unfinished;

const TIMESTAMP: &[u8] = b"<TIMESTAMP>";
const FOLD: &[u8] = b"[folded ";
const LONGEST_TIMESTAMP: usize = 48;

/// Compares a rewritten text with its original.
pub fn check_evidence(original: &str, rewritten: &str) -> Result<(), MissingEvidence> {
    let earlier = memchr::memmem::find(rewritten.as_bytes(), b" repeats ").is_some().then(HashSet::new);
    let mut guard = Guard { result: Lines::new(rewritten), matched: Vec::new(), earlier, trace: None };
    let (mut lines, mut unfinished, mut calls) = (Lines::new(original), Unfinished::default(), Calls::default());
    let (mut number, mut in_hunk, mut follows_finding) = (1, false, false);
    let mut in_outline = evidence::has_outline(original);
    while let Some(line) = lines.next() {
        let (whole, printed) = (content(line.text), message(line.text));
        let body = content(printed);
        in_hunk = line.text.starts_with(b"@@ -")
            || (in_hunk
                && matches!(line.text, [] | [b'+' | b'-' | b' ' | b'\\', ..])
                && !line.text.starts_with(b"--- "));
        let is_message = std::mem::take(&mut follows_finding) && line.is_final;
        if in_hunk && matches!(line.text, [b'+' | b'-' | b'@', ..]) {
            guard.end_trace()?;
            guard.find(|kept| kept == whole, None, number, "a line of a diff")?;
        } else if !calls.is_origin(printed) && !guard.read_trace(whole, printed, number)? && !body.is_empty() {
            unfinished.read(body, number);
            let what = evidence::in_words(body)
                .or_else(|| (line.is_final && evidence::is_summary(body)).then_some("a summary"))
                .or(is_message.then_some("the message of a failure"));
            in_outline = in_outline && !evidence::ends_outline(body);
            let is_name = || evidence::names_a_test(body) || (in_outline && evidence::is_example(printed));
            match what.filter(|_| !is_name()) {
                // When it happened is part of a finding.
                Some(what @ evidence::FINDING) => {
                    guard.find(|kept| kept == whole, Some(whole), number, what)?;
                    follows_finding = line.is_final;
                }
                Some(what) => guard.require(whole, number, what)?,
                None => {}
            }
        }
        number += usize::from(line.is_final);
    }
    guard.end_trace()?;
    unfinished.check(rewritten)
}

/// Jest ends what `console.log` printed with a blank line and the place of the call, which only looks like a trace.
#[derive(Default, Clone, Copy, PartialEq)]
enum Calls {
    #[default]
    Outside,
    Message,
    AfterBlank,
    Origin,
}

impl Calls {
    fn is_origin(&mut self, line: &[u8]) -> bool {
        *self = match (*self, line.trim_ascii()) {
            (_, b"console.log" | b"console.info" | b"console.debug") => Self::Message,
            (Self::AfterBlank | Self::Origin, [b'a', b't', b' ', ..]) => Self::Origin,
            (Self::Outside | Self::Origin, _) => Self::Outside,
            (_, []) => Self::AfterBlank,
            _ if line.starts_with(b"    ") => Self::Message,
            _ => Self::Outside,
        };
        *self == Self::Origin
    }
}

struct Guard<'a> {
    result: Lines<'a>,
    /// The line of the result that was matched last. It also stands for the repeats that follow it.
    matched: Vec<u8>,
    /// The result's lines so far, without their prefixes. Where the result says that repeats were folded, one of them
    /// may stand for a later copy. `None` if it never says so.
    earlier: Option<HashSet<u64>>,
    trace: Option<Trace>,
}

/// The newest frame of a stack trace, which is evidence if it is the last.
struct Trace {
    indent: usize,
    number: usize,
    is_numbered: bool,
    /// Its lines so far. `None` for the first frame, whose lines are required as they come.
    held: Option<Vec<u8>>,
}

impl Guard<'_> {
    /// Whether the line is part of a stack trace. `line` is `whole` without its prefix.
    fn read_trace(&mut self, whole: &[u8], line: &[u8], number: usize) -> Result<bool, MissingEvidence> {
        let body = content(line);
        let indent = line.len() - line.trim_ascii_start().len();
        let is_below = self.trace.as_ref().is_some_and(|trace| indent > trace.indent && !body.is_empty());
        if is_below && !evidence::opens_frame(line) {
            // A frame's source line. If it is alarming, it and its frame are evidence wherever they stand.
            if let Some(what) = evidence::in_words(body).filter(|_| !evidence::names_a_test(body)) {
                self.require_held_frame()?;
                self.require(whole, number, what)?;
            }
            return Ok(true);
        }
        if !evidence::opens_frame(line) {
            self.end_trace()?;
            return Ok(false);
        }
        // A numbered frame gives its place on a line of its own.
        let awaits_place = self.trace.as_mut().is_some_and(|trace| std::mem::take(&mut trace.is_numbered));
        if !(is_below && awaits_place && body.starts_with(b"at ")) {
            let held = self.trace.is_some().then(Vec::new);
            self.trace =
                Some(Trace { indent, number, is_numbered: body.first().is_some_and(u8::is_ascii_digit), held });
        }
        match self.trace.as_mut().and_then(|trace| trace.held.as_mut()) {
            Some(held) => held.extend(whole.iter().chain(b"\n")),
            None => self.require(whole, number, "the first frame of a stack trace")?,
        }
        Ok(true)
    }

    fn end_trace(&mut self) -> Result<(), MissingEvidence> {
        self.require_held_frame()?;
        self.trace = None;
        Ok(())
    }

    fn require_held_frame(&mut self) -> Result<(), MissingEvidence> {
        let Some((number, held)) = self.trace.as_mut().and_then(|trace| Some((trace.number, trace.held.take()?)))
        else {
            return Ok(());
        };
        let mut lines = held.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).enumerate();
        lines.try_for_each(|(at, line)| self.require(line, number + at, "the last frame of a stack trace"))
    }

    fn require(&mut self, line: &[u8], number: usize, what: &'static str) -> Result<(), MissingEvidence> {
        self.find(|kept| preserves(kept, line), Some(line), number, what)
    }

    /// Reads on to the line that `is_it`, or to a fold that has an earlier copy of `repeatable` before it.
    fn find(
        &mut self,
        is_it: impl Fn(&[u8]) -> bool,
        repeatable: Option<&[u8]>,
        line: usize,
        what: &'static str,
    ) -> Result<(), MissingEvidence> {
        let is_found = |kept: &[u8], earlier: &Option<HashSet<u64>>| {
            let has_copy = |(line, earlier): (&[u8], &HashSet<u64>)| earlier.contains(&digest(line));
            is_it(kept) || (is_fold_of_repeats(kept) && repeatable.zip(earlier.as_ref()).is_some_and(has_copy))
        };
        if is_found(&self.matched, &self.earlier) {
            return Ok(());
        }
        while let Some(kept) = self.result.next() {
            let kept = content(kept.text);
            if let Some(earlier) = &mut self.earlier {
                earlier.insert(digest(kept));
            }
            if is_found(kept, &self.earlier) {
                kept.clone_into(&mut self.matched);
                return Ok(());
            }
        }
        Err(MissingEvidence { line, what })
    }
}

fn is_fold_of_repeats(line: &[u8]) -> bool {
    line.starts_with(FOLD) && line.split(|&byte| byte == b' ').any(|word| word == b"repeats")
}

/// Stands for a line without its prefix.
fn digest(line: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(content(message(line)));
    hasher.finish()
}

/// Whether `kept` is `original`, but for timestamps that gave way to their placeholder.
fn preserves(mut kept: &[u8], mut original: &[u8]) -> bool {
    loop {
        let same = kept.iter().zip(original).take_while(|(a, b)| a == b).count();
        (kept, original) = (kept.split_at(same).1, original.split_at(same).1);
        let Some(after) = kept.strip_prefix(TIMESTAMP) else { return kept.is_empty() && original.is_empty() };
        // What follows the placeholder says where the timestamp ended.
        let window = after.get(..64).unwrap_or(after);
        let anchor = window.split(|&byte| byte == b'<').next().unwrap_or_default();
        let ends_at = |length: &usize| {
            original.split_at_checked(*length).is_some_and(|(time, rest)| {
                rest.starts_with(anchor) && rest.is_empty() == after.is_empty() && is_time(time)
            })
        };
        let Some(length) = (8..=LONGEST_TIMESTAMP).find(ends_at) else { return false };
        (kept, original) = (after, original.split_at(length).1);
    }
}

/// It has a time of day, and no word longer than the name of a day, a month or a zone.
fn is_time(text: &[u8]) -> bool {
    text.windows(5).any(|five| matches!(five, [b':', b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9']))
        && text
            .split(|byte| !byte.is_ascii_alphabetic())
            .all(|word| word.len() <= 3 && !word.eq_ignore_ascii_case(b"err"))
}
