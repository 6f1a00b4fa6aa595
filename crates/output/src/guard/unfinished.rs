//! Tests that started and were never said to pass. One of them hung, crashed or failed, so its name is evidence.
//!
//! A test is known by what is left of its line without the runners' words, counters and times at either end.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};

use super::evidence::{is_summary, names_a_test};
use super::lines::{Lines, content};
use super::prefix::message;
use crate::MissingEvidence;

#[derive(Default)]
pub(super) struct Unfinished {
    /// For each name, the lines at which tests of that name started.
    open: HashMap<u64, Vec<usize>>,
    /// The latest start, which a verdict with no name is about.
    latest: Option<(u64, usize)>,
    /// Starts that only a summary answers.
    listed: Vec<(u64, usize)>,
    /// A line that ends in dots starts a test only in Deno's report.
    in_deno: bool,
}

#[derive(PartialEq)]
enum Start {
    New,
    /// The test may be open already.
    Again,
    Listed,
}

impl Unfinished {
    /// `line` is trimmed and has no prefix.
    pub fn read(&mut self, line: &[u8], number: usize) {
        self.in_deno |= line.starts_with(b"running ") && has(line, " from ");
        if let Some(start) = start(line, self.in_deno) {
            let name = name(line);
            if start == Start::Listed {
                return self.listed.push((name, number));
            }
            let open = self.open.entry(name).or_default();
            if start == Start::New || open.is_empty() {
                open.push(number);
            }
            self.latest = Some((name, number));
        } else if (self.in_deno || !self.listed.is_empty()) && is_summary(line) {
            self.in_deno = false;
            self.listed.clear();
        } else if !self.open.is_empty() && (names_a_test(line) || has(line, "\"Action\":\"pass\"")) {
            self.pass(line, number);
        }
    }

    fn pass(&mut self, line: &[u8], number: usize) {
        let named = Some(name(line)).filter(|name| self.open.contains_key(name));
        let is_about_latest = |&(_, start): &(u64, usize)| {
            core(line).is_empty()
                || line.starts_with(b"Tests run")
                || (start + 1 == number && line.ends_with(b"... ok"))
        };
        let Some(name) = named.or(self.latest.filter(is_about_latest).map(|(name, _)| name)) else { return };
        if self.open.get_mut(&name).is_some_and(|starts| starts.pop().is_some() && starts.is_empty()) {
            self.open.remove(&name);
        }
    }

    pub fn check(self, rewritten: &str) -> Result<(), MissingEvidence> {
        if self.open.is_empty() && self.listed.is_empty() {
            return Ok(());
        }
        let (mut kept, mut lines) = (HashSet::new(), Lines::new(rewritten));
        while let Some(line) = lines.next() {
            let line = content(message(line.text));
            kept.extend(start(line, true).map(|_| name(line)));
        }
        let open = self.open.iter().filter_map(|(&name, starts)| Some((name, *starts.first()?)));
        let missing = open.chain(self.listed).filter(|(name, _)| !kept.contains(name)).map(|(_, line)| line).min();
        missing.map_or(Ok(()), |line| Err(MissingEvidence { line, what: "a test that did not finish" }))
    }
}

fn has(line: &[u8], text: &str) -> bool {
    find(line, text).is_some()
}

fn find(line: &[u8], text: &str) -> Option<usize> {
    let rarest = text.bytes().position(|byte| byte != b' ' && byte != b'"')?;
    let mut places = memchr::memchr_iter(*text.as_bytes().get(rarest)?, line).filter_map(|at| at.checked_sub(rarest));
    places.find(|&at| line.split_at(at).1.starts_with(text.as_bytes()))
}

fn start(line: &[u8], in_deno: bool) -> Option<Start> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let first = words.next()?;
    let is_new = match first {
        b"===" | b"[" => match words.next()? {
            b"PAUSE" | b"CONT" => return words.next().map(|_| Start::Again),
            word => word == b"RUN",
        },
        b"RUNS" => return Some(Start::Listed),
        [b'[', b'0'..=b'9', ..] => return has(line, " › ").then_some(Start::Listed),
        b"#" => words.next()? == b"Subtest:",
        b"START" => matches!(words.next()?, [b'[' | b'(', ..]),
        b"Start" => matches!(words.next()?, [b'0'..=b'9', .., b':']),
        b"Running" => {
            words
                .next()
                .is_some_and(|class| class.ends_with(b"Test") || class.ends_with(b"Tests") || class.ends_with(b"IT"))
                && words.next().is_none()
        }
        b"Test" if line.ends_with(b" started") || line.ends_with(b" started.") => true,
        b"*" => line.ends_with(b"]") && has(line, " [L#") && !has(line, ") [L#"),
        [0xe2, 0x96, 0xb6] => !line.ends_with(b"ms)"),
        [b'{', ..] => has(line, "\"Action\":\"run\""),
        _ if line.ends_with(b" STARTED") => has(line, " > "),
        _ if has(first, ".py::") => !has(line, " PASSED"),
        [b't', b'e', b's', b't', ..] if line.ends_with(b")") && words.clone().count() == 1 => has(line, "."),
        _ => line.ends_with(b" ...") && (in_deno || first.starts_with(b"test")),
    };
    is_new.then_some(Start::New)
}

fn name(line: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(core(line));
    hasher.finish()
}

fn core(line: &[u8]) -> &[u8] {
    if line.starts_with(b"{") {
        let test = line.split_at(find(line, "\"Package\"").unwrap_or(0)).1;
        return test.split_at(find(test, ",\"Elapsed\"").unwrap_or(test.len() - 1)).0;
    }
    let mut rest = line;
    if line.starts_with(b"Tests run") {
        rest = line.rsplit(|&byte| byte == b' ').next().unwrap_or(line);
    }
    while let Some(word) = rest.split(u8::is_ascii_whitespace).next()
        && !word.is_empty()
        && (is_runners(word) || matches!(word, [b'0'..=b'9', ..] | [b'#', b'0'..=b'9', ..]))
    {
        rest = rest.split_at(word.len()).1.trim_ascii_start();
    }
    // pytest leaves what a test prints on the line that names it.
    if let Some(id) =
        rest.split(|&byte| byte == b' ').next().filter(|id| has(id, ".py::") && (!has(id, "[") || id.ends_with(b"]")))
    {
        return id;
    }
    while let Some(word) = rest.rsplit(u8::is_ascii_whitespace).next()
        && !word.is_empty()
        && is_runners(word)
    {
        rest = rest.split_at(rest.len() - word.len()).0.trim_ascii_end();
    }
    rest
}

/// A runner's own word, a mark, or a measure such as `(0.01s)` or `42%]`.
fn is_runners(word: &[u8]) -> bool {
    match word {
        b"RUN" | b"RUNS" | b"PAUSE" | b"CONT" | b"START" | b"Start" | b"STARTED" | b"Running" | b"Subtest:"
        | b"Test" => true,
        b"ok" | b"OK" | b"PASS" | b"PASS:" | b"PASSED" | b"Passed" | b"sec" | b"ms)" => true,
        [b'(' | b'[', b'0'..=b'9', ..] | [b'[', b'L', b'#', ..] | [b'[', b'g', b'w', ..] => true,
        [b'0'..=b'9', ..] => word.iter().any(|byte| b".%/".contains(byte)),
        [0xe2, _, _] => true,
        _ => word.iter().all(u8::is_ascii_punctuation),
    }
}
