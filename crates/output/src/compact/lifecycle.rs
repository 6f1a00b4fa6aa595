//! Pairs the line that starts a test with the line that ends it. A start folds only if its test is known to have
//! passed: one that never ended is the test that hung or crashed.

use std::collections::HashMap;

use super::line::{Line, Role, is_dispensable, mark};
use super::noise::{Class, Noise};
use super::passing_output::Section;
use super::runners::{is_node_id, without_percentage};
use super::shape::{first_word, fits, fits_any};
use super::template::hash;

/// How a runner goes on after it has started a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Start {
    /// A later line names the test again, with its verdict.
    Named,
    /// The same, but other tests may print in between.
    Parallel,
    /// The line is about a test that may have started before.
    Resumed,
    /// The verdict may have no name beside it.
    Inline,
    /// Only the summary says that it has ended.
    Unanswered,
}

struct Test {
    start: Start,
    has_passed: bool,
    /// The line that ended it.
    end: Option<usize>,
    /// An open test of the same name.
    outer: Option<usize>,
}

#[derive(Default)]
struct Tests {
    all: Vec<Test>,
    open: HashMap<u64, usize>,
    /// Each line that starts or resumes a test, with that test.
    starts: Vec<(usize, usize)>,
    /// The key of the test that a verdict with no name is about.
    inline: Option<u64>,
    unanswered: Vec<usize>,
}

/// Keeps the starts of tests that did not pass, and gives the stretches that passing tests printed.
pub(super) fn settle(lines: &mut [Line<'_>]) -> Vec<Section> {
    let mut tests = Tests::default();
    for (at, line) in lines.iter_mut().enumerate().filter(|(_, line)| matches!(line.role, Role::Plain | Role::Test)) {
        if let Some((start, name)) = start(line) {
            tests.start(at, start, hash(line.stream, name));
        } else if !tests.open.is_empty() || !tests.unanswered.is_empty() {
            tests.end(at, line);
        }
    }
    let mut sections = Vec::new();
    // Until this line a test that did not pass is running, and anything printed may be its output.
    let mut in_doubt_until = 0;
    for (number, &(at, test)) in tests.starts.iter().enumerate() {
        let Some(test) = tests.all.get(test) else { continue };
        if !test.has_passed {
            mark(lines, at, None);
            if matches!(test.start, Start::Parallel | Start::Resumed) {
                in_doubt_until = in_doubt_until.max(test.end.unwrap_or(usize::MAX));
            }
            continue;
        }
        if lines.get(at).is_some_and(|line| line.trimmed().ends_with(" ...")) && is_dispensable(lines, at) {
            mark(lines, at, Some(Class::Started.by("test.started")));
        }
        let next = tests.starts.get(number + 1).map_or(lines.len(), |&(next, _)| next);
        let stream = lines.get(at).map(|line| line.stream);
        let printed = lines.get(at + 1..next.min(test.end.unwrap_or(0))).unwrap_or_default().iter();
        let end = at + 1 + printed.take_while(|line| line.role != Role::Test && Some(line.stream) == stream).count();
        match lines.get(at).and_then(|line| line.noise) {
            Some(noise) if noise.class == Class::Build => {}
            Some(_) if end == at + 1 => {}
            _ if at < in_doubt_until => {}
            Some(_) => sections.push(Section { heading: at, lines: at + 1..end }),
            None => sections.push(Section { heading: at, lines: at..end }),
        }
    }
    sections
}

impl Tests {
    fn start(&mut self, at: usize, start: Start, key: u64) {
        let known = self.open.get(&key).copied().filter(|_| start == Start::Resumed);
        let test = known.unwrap_or(self.all.len());
        self.starts.push((at, test));
        if known.is_some() {
            return;
        }
        let outer = if start == Start::Unanswered {
            self.unanswered.push(test);
            None
        } else {
            self.open.insert(key, test)
        };
        self.all.push(Test { start, has_passed: false, end: None, outer });
        if start == Start::Inline {
            self.inline = Some(key);
        }
    }

    fn end(&mut self, at: usize, line: &mut Line<'_>) {
        if !self.unanswered.is_empty() && line.role == Role::Plain && line.trimmed().contains(" passed") {
            for test in self.unanswered.drain(..) {
                self.all.get_mut(test).into_iter().for_each(|test| test.has_passed = true);
            }
        }
        let Some(name) = ended(line.trimmed()) else { return };
        let named = Some(hash(line.stream, name)).filter(|key| self.open.contains_key(key));
        // unittest puts a docstring between the name and the verdict.
        let follows_start = self.starts.last().is_some_and(|&(start, _)| start + 1 == at);
        let is_nameless = name.is_empty() || (follows_start && line.noise.is_none() && line.body().contains(" ... "));
        let Some(key) = named.or(self.inline.filter(|_| is_nameless)) else { return };
        self.inline = None;
        let Some(test) = self.open.remove(&key).and_then(|test| self.all.get_mut(test)) else { return };
        self.open.extend(test.outer.map(|outer| (key, outer)));
        if named.is_none()
            && let Some(noise) = nameless_pass(line.trimmed())
        {
            (line.noise, line.role) = (Some(noise), Role::Test);
        }
        (test.end, test.has_passed) = (Some(at), line.noise.is_some());
    }
}

fn nameless_pass(line: &str) -> Option<Noise> {
    match without_percentage(line) {
        "PASSED" => Some(Class::Passed.by("pytest.passed")),
        _ => (line == "ok" || line.ends_with(" ... ok")).then_some(Class::Passed.by("test.passed")),
    }
}

pub(super) fn starts_a_test(line: &Line<'_>) -> bool {
    start(line).is_some()
}

/// The test or the build step that the line starts.
fn start<'l>(line: &'l Line<'_>) -> Option<(Start, &'l str)> {
    let text = line.trimmed();
    let Some(noise) = line.noise else { return start_with_output(text).map(|name| (Start::Inline, name)) };
    let after = |opening: &str| text.split_once(opening).map(|(_, name)| name.trim_ascii());
    Some(match noise.rule {
        "docker.step" => (Start::Resumed, first_word(text)),
        _ if noise.class != Class::Started => return None,
        "go-test.started" if text.starts_with('{') => (Start::Parallel, go_json_test(text)?),
        "go-test.started" if text.starts_with("=== RUN") => (Start::Parallel, last_word(text)),
        "go-test.started" => (Start::Resumed, last_word(text)),
        "nextest.started" | "gtest.started" | "ctest.started" => (Start::Named, last_word(text)),
        "tap.started" => (Start::Named, after("Subtest:")?),
        "node-test.started" => (Start::Named, after("▶")?),
        "gradle.started" => (Start::Named, text.strip_suffix(" STARTED")?),
        "gradle.output" => (Start::Resumed, text.rsplit_once(' ')?.0),
        "mix.started" => (Start::Named, text.rsplit_once(" [L#").map_or(text, |(name, _)| name)),
        "maven.started" => (Start::Inline, last_word(text)),
        "pytest.started" | "unittest.started" => (Start::Inline, text),
        _ => (Start::Unanswered, text),
    })
}

/// A start that no recogniser took, since its line may go on with what the test printed.
fn start_with_output(line: &str) -> Option<&str> {
    if line.starts_with("test")
        && let Some((name, rest)) = line.split_once(" ...")
    {
        return (!is_verdict(first_word(rest)) && fits_any(name, "test *|test* (*)")).then_some(name);
    }
    if let Some(name) = line.strip_suffix(" ...") {
        return Some(name);
    }
    let name = first_word(line);
    let rest = line.get(name.len() + 1..)?;
    (is_node_id(name) && !is_verdict(first_word(rest))).then_some(name)
}

fn is_verdict(word: &str) -> bool {
    matches!(
        word.trim_end_matches(','),
        "ok" | "PASSED" | "FAILED" | "FAIL" | "ERROR" | "SKIPPED" | "XFAIL" | "XPASS" | "skipped" | "ignored"
    )
}

/// The name of the test that the line ends, whatever the verdict. Empty for a verdict with no name.
fn ended(line: &str) -> Option<&str> {
    let first = first_word(line);
    let rest = line.get(first.len()..)?.trim_ascii_start();
    Some(match first {
        "---" => rest.split(' ').nth(1)?,
        "[" => first_word(line.split_once("] ")?.1),
        "ok" | "not" if rest.contains(" - ") => rest.split_once(" - ")?.1,
        "✔" | "✖" => before_time(rest),
        "*" => before_time(line),
        "PASS" | "FAIL" if rest.starts_with('[') => last_word(line),
        "Tests" | "[INFO]" | "[WARNING]" | "[ERROR]" if line.contains("Time elapsed") => {
            line.rsplit_once(" in ").map_or("", |(_, class)| class)
        }
        _ if first.starts_with('{') => go_json_test(line).filter(|_| line.contains(",\"Elapsed\":"))?,
        _ if first.starts_with("[gw") => line.split_once("] PASSED ")?.1,
        _ if first.starts_with('#') && matches!(first_word(rest), "DONE" | "CACHED" | "CANCELED" | "ERROR:") => first,
        _ if rest.starts_with("Test ") && fits(first, "#") => first_word(rest.split_once(": ")?.1),
        _ if is_verdict(first) && (without_percentage(line) == first || rest.starts_with(['(', '\''])) => "",
        _ => match line.rsplit_once(" ... ") {
            Some((name, verdict)) if is_verdict(first_word(verdict)) => name,
            _ => without_percentage(line).rsplit_once(' ').filter(|(_, verdict)| is_verdict(verdict))?.0,
        },
    })
}

fn before_time(line: &str) -> &str {
    line.rsplit_once(" (").map_or(line, |(name, _)| name)
}

fn last_word(line: &str) -> &str {
    line.rsplit([' ', '\t']).next().unwrap_or(line)
}

/// The package and the test of an event of `go test -json`.
fn go_json_test(line: &str) -> Option<&str> {
    let (_, test) = line.split_once("\"Package\":")?;
    Some(test.split_once(",\"Elapsed\"").map_or(test.trim_end_matches('}'), |(test, _)| test))
}
