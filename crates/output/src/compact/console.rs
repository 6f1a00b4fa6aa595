//! What Jest and Vitest print for a test's `console` calls, and whether that test passed.

use std::collections::HashMap;

use super::line::{Line, Role, mark};
use super::noise::Class;
use super::passing_output::{OUTPUT, Section};
use super::shape::first_word;
use super::template::hash;

const JEST_HEADING: &str = "● Console";
/// Jest indents a call this much below its file's verdict. With less, the verdict is still to come.
const BELOW_VERDICT: usize = 4;

/// Groups that are nested deeper are not looked up, which keeps the work in proportion to the line.
const MAX_GROUPS: usize = 16;

fn vitest_test(line: &str) -> Option<&str> {
    line.strip_prefix("stdout | ").or_else(|| line.strip_prefix("stderr | "))
}

fn is_jest_call(line: &Line<'_>) -> bool {
    is_jest_alarm(line)
        || (matches!(line.trimmed(), "console.log" | "console.info" | "console.debug") && line.indent() > 0)
}

/// What such a call printed is evidence, whatever its words.
pub(super) fn is_jest_alarm(line: &Line<'_>) -> bool {
    matches!(line.trimmed(), "console.warn" | "console.error") && line.indent() > 0
}

pub(super) fn opens_a_call(line: &Line<'_>) -> bool {
    vitest_test(line.body()).is_some() || is_jest_call(line)
}

/// The calls that passing tests made.
pub(super) fn sections(lines: &mut [Line<'_>]) -> Vec<Section> {
    if !lines.iter().any(opens_a_call) {
        return Vec::new();
    }
    let (verdicts, summaries) = (VitestVerdicts::of(lines), next_summaries(lines));
    let mut sections = Vec::new();
    let mut jest_files = HashMap::new();
    for (at, (line, summary)) in lines.iter().zip(summaries).enumerate() {
        let below = lines.get(at + 1..).unwrap_or_default();
        let length = if let Some(test) = vitest_test(line.body()) {
            verdicts.has_passed(line.stream, test, summary).then(|| vitest_length(line, below))
        } else if is_jest_call(line) {
            let verdict = jest_files.get(&line.stream).copied().filter(|_| line.indent() >= BELOW_VERDICT);
            let is_inside =
                |next: &&Line<'_>| next.stream == line.stream && next.indent() > line.indent() && !is_jest_call(next);
            verdict.unwrap_or(summary == Summary::Clean).then(|| below.iter().take_while(is_inside).count())
        } else {
            if let verdict @ ("PASS" | "FAIL") = first_word(line.body()) {
                jest_files.insert(line.stream, verdict == "PASS");
            }
            None
        };
        sections.extend(length.map(|length| Section { heading: at, lines: at + 1..at + 1 + length }));
    }
    for line in lines.iter_mut().filter(|line| line.role == Role::Plain && vitest_test(line.body()).is_some()) {
        line.role = Role::Test;
    }
    sections
}

/// What a test printed may have blank lines in it, but only the reporter's next line shows that.
fn vitest_length(heading: &Line<'_>, below: &[Line<'_>]) -> usize {
    let is_reporters = |line: &Line<'_>| {
        vitest_test(line.body()).is_some()
            || (line.follows_blank && line.body().starts_with(' ') && line.trimmed().starts_with(['✓', '❯', '×', '↓']))
    };
    let is_summary = |line: &Line<'_>| line.trimmed().starts_with('⎯') || line.trimmed().starts_with("Test Files");
    let length = below
        .iter()
        .take_while(|line| line.stream == heading.stream && !is_reporters(line) && !is_summary(line))
        .count();
    match below.get(length) {
        Some(next) if is_reporters(next) => length,
        _ => below.iter().take(length).take_while(|line| !line.follows_blank).count(),
    }
}

/// What Vitest says of a file, a group or a test. When it says several things, the worst counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    /// A file with a failure that no report names.
    Mixed,
    /// A file whose failures the reports name.
    Reported,
    Failed,
}

#[derive(Default)]
struct VitestVerdicts {
    by_name: HashMap<u64, Verdict>,
    has_reports: bool,
}

impl VitestVerdicts {
    fn of(lines: &[Line<'_>]) -> Self {
        let mut verdicts = Self::default();
        for line in lines {
            let Some((mark @ ("✓" | "❯" | "×" | "FAIL"), rest)) = line.trimmed().split_once(' ') else { continue };
            // A project's name may come before the file's.
            let Some(file) = rest.split(' ').find(|word| word.contains('.')) else { continue };
            let Some(rest) = rest.find(file).and_then(|start| rest.get(start..)) else { continue };
            let is_timed = |(_, time): &(&str, &str)| mark != "FAIL" && time.ends_with("ms");
            let untimed = rest.rsplit_once(' ').filter(is_timed).map_or(rest, |(name, _)| name);
            let test = Some(untimed).filter(|name| name.contains(" > "));
            let mut set = |name, verdict: Verdict| {
                let known = verdicts.by_name.entry(hash(line.stream, name)).or_insert(verdict);
                *known = verdict.max(*known);
            };
            match (mark, test) {
                ("✓", _) => set(test.unwrap_or(file), Verdict::Passed),
                ("❯", None) => set(file, Verdict::Mixed),
                _ => set(test.unwrap_or(file), Verdict::Failed),
            }
            if mark == "FAIL" {
                set(file, Verdict::Reported);
                verdicts.has_reports = true;
            }
        }
        verdicts
    }

    /// `test` is a file, and then each group and the test's name after ` > `.
    fn has_passed(&self, stream: u64, test: &str, summary: Summary) -> bool {
        let of = |name| self.by_name.get(&hash(stream, name)).copied();
        let mut groups = test.match_indices(" > ").take(MAX_GROUPS).filter_map(|(end, _)| test.get(..end));
        if of(test) == Some(Verdict::Failed) || groups.any(|group| of(group) == Some(Verdict::Failed)) {
            return false;
        }
        match of(test).or_else(|| of(first_word(test))) {
            Some(Verdict::Passed) => true,
            Some(Verdict::Reported) => summary != Summary::Missing && test.contains(" > "),
            Some(Verdict::Mixed | Verdict::Failed) => false,
            None => summary == Summary::Clean || (summary == Summary::Failed && self.has_reports),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Summary {
    Missing,
    Clean,
    Failed,
}

/// For each line, the summary of the run that it is in. `| tail` may have cut off all other verdicts.
fn next_summaries(lines: &[Line<'_>]) -> Vec<Summary> {
    let mut next = (0, Summary::Missing);
    let read = |line: &Line<'_>| {
        let text = line.trimmed();
        if text.starts_with("Test Files ") || text.starts_with("Test Suites:") {
            let is_clean = text.contains("passed") && !text.contains("failed");
            next = (line.stream, if is_clean { Summary::Clean } else { Summary::Failed });
        } else if text.starts_with("RUN ") || (text.starts_with("FAIL ") && next.1 == Summary::Clean) {
            next.1 = Summary::Missing;
        }
        if next.0 == line.stream { next.1 } else { Summary::Missing }
    };
    let mut summaries: Vec<Summary> = lines.iter().rev().map(read).collect();
    summaries.reverse();
    summaries
}

/// Jest ends each call with where it was made, in the form of a stack trace. This is how many lines that takes.
pub(super) fn origin_length(heading: &Line<'_>, printed: &[Line<'_>]) -> usize {
    let last_paragraph = printed.iter().rposition(|line| line.follows_blank).and_then(|start| printed.get(start..));
    let frames = last_paragraph.filter(|lines| lines.iter().all(|line| line.role == Role::Frame));
    frames.filter(|_| is_jest_call(heading) && !is_jest_alarm(heading)).map_or(0, <[_]>::len)
}

/// A passing file's heading folds with its calls. If one of those stays, the file's name stays too.
pub(super) fn settle_jest_files(lines: &mut [Line<'_>]) {
    for at in 1..lines.len() {
        let Some([file, heading, below @ ..]) = lines.get(at - 1..) else { continue };
        if file.is(Class::Passed) && heading.trimmed() == JEST_HEADING {
            let mut calls =
                below.iter().take_while(|line| line.indent() > heading.indent() && line.trimmed() != JEST_HEADING);
            if calls.all(|line| line.noise.is_some()) {
                mark(lines, at, Some(OUTPUT))
            } else {
                mark(lines, at - 1, None)
            }
        }
    }
}
