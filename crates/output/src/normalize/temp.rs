//! Temporary folders with generated names become `<TMP>`, `<TMP2>`..., unless the model may need one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::reports::Reports;
use super::splice::Splice;
use crate::prefix;
use crate::terminal::frames;
use crate::trouble::is_stack_frame;
use crate::zone::{Zone, Zones};

/// The folders that are needed somewhere, and so stay everywhere.
pub(super) struct TempFolders(HashSet<String>);

impl TempFolders {
    pub fn replace(text: &str, in_use: [&str; 2]) -> Option<(String, usize)> {
        folders(text).next()?;
        let needed = Self::needed(text, in_use);
        let mut numbers = HashMap::new();
        let (mut out, mut end, mut count) = (Splice::new(text), 0, 0);
        for place in folders(text) {
            let folder = text.get(place.clone())?;
            if needed.0.contains(folder) {
                continue;
            }
            let next = numbers.len() + 1;
            let placeholder = numbers
                .entry(folder)
                .or_insert_with(|| if next == 1 { "<TMP>".to_owned() } else { format!("<TMP{next}>") });
            out.keep(text.get(end..place.start)?);
            out.replace(folder, placeholder);
            (end, count) = (place.end, count + 1);
        }
        Some((out.finish()?, count))
    }

    fn needed(text: &str, in_use: [&str; 2]) -> Self {
        let mut needed = Self(HashSet::new());
        in_use.into_iter().for_each(|text| needed.add(text));
        let (mut zones, mut reports) = (Zones::default(), Reports::new(text));
        let mut is_pointed_at = false;
        for (number, frame) in frames(text).enumerate() {
            let body = prefix::split(&frame.text).body;
            let line = body.trim_ascii();
            let matters = zones.of(body, frame.starts_line) != Zone::Log || is_pointed_at || !line.contains(' ');
            if folders(frame.raw).next().is_some()
                && (matters || is_stack_frame(body) || hands_over(line) || reports.cover(number))
            {
                needed.add(frame.raw);
            }
            is_pointed_at = line.ends_with(':');
        }
        needed
    }

    fn add(&mut self, text: &str) {
        for folder in folders(text).filter_map(|place| text.get(place)) {
            if !self.0.contains(folder) {
                self.0.insert(folder.to_owned());
            }
        }
    }
}

/// Whether the line tells its reader where to find something.
fn hands_over(line: &str) -> bool {
    let mut words = line.split([' ', ':', '=', '"', '\'', '(', ',']).filter(|word| word.len() < 17);
    words.any(|word| {
        matches!(
            word.to_ascii_lowercase().as_str(),
            "saved"
                | "saving"
                | "wrote"
                | "written"
                | "writing"
                | "created"
                | "generated"
                | "exported"
                | "extracted"
                | "downloaded"
                | "cloned"
                | "cloning"
                | "copied"
                | "moved"
                | "stored"
                | "installed"
                | "kept"
                | "see"
                | "open"
                | "edit"
                | "run"
                | "cd"
                | "check"
                | "inspect"
                | "available"
                | "report"
                | "output"
                | "log"
                | "logs"
                | "result"
                | "results"
                | "artifact"
                | "artifacts"
                | "backup"
                | "screenshot"
                | "dump"
                | "details"
                | "passed"
                | "path"
                | "file"
                | "listening"
                | "socket"
                | "rootdir"
                | "entering"
                | "full_output_path"
        )
    })
}

/// Where the text names a generated folder directly inside a temporary root, root included.
fn folders(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut end = 0;
    memchr::memchr2_iter(b'/', b':', bytes).filter_map(move |at| {
        let start = if bytes.get(at) == Some(&b':') { at.checked_sub(1)? } else { at };
        let before = start.checked_sub(1).and_then(|at| bytes.get(at));
        if start < end
            || !matches!(before, None | Some(b' ' | b'\t' | b'\n' | b'=' | b'"' | b'\'' | b'`' | b'(' | b'[' | b','))
        {
            return None;
        }
        let rest = after_generated(after_root(text.get(start..)?)?)?;
        end = text.len() - rest.len();
        Some(start..end)
    })
}

fn component(path: &str) -> Option<(&str, &str)> {
    let length = path.bytes().take(256).take_while(|b| b.is_ascii_alphanumeric() || b"._-~+".contains(b)).count();
    let name = path.get(..length)?.trim_end_matches('.');
    path.split_at_checked(name.len())
}

fn after_root(path: &str) -> Option<&str> {
    if let Some(user) = path.get(1..).and_then(|path| path.strip_prefix(":\\Users\\")) {
        return component(user)?.1.strip_prefix("\\AppData\\Local\\Temp\\");
    }
    let path = path.strip_prefix("/private").unwrap_or(path);
    if let Some(bucket) = path.strip_prefix("/var/folders/") {
        return component(component(bucket)?.1.strip_prefix('/')?)?.1.strip_prefix("/T/");
    }
    path.strip_prefix("/var").unwrap_or(path).strip_prefix("/tmp/")
}

fn after_generated(path: &str) -> Option<&str> {
    let (name, rest) = component(path)?;
    if name.starts_with("pytest-of-") {
        let run = rest.strip_prefix(['/', '\\']).and_then(component).filter(|(run, _)| run.starts_with("pytest-"));
        return Some(run.map_or(rest, |(_, rest)| rest));
    }
    is_generated(name).then_some(rest)
}

/// A name from `mktemp` or its kind. One that a person chose, such as `build` or `release-2024`, means something.
fn is_generated(name: &str) -> bool {
    let random = |prefix: &str, length: usize| name.strip_prefix(prefix).is_some_and(|rest| rest.len() == length);
    let tail = name.rsplit(['-', '_', '.']).next().unwrap_or(name).as_bytes();
    let switches = tail.windows(2).filter(|pair| matches!(pair, [a, b] if a.is_ascii_digit() != b.is_ascii_digit() || (a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    random("tmp", 8)
        || random("tmp.", 10)
        || random(".tmp", 6)
        || random("rustc", 6)
        || random("cargo-install", 6)
        || (name.starts_with("pip-") && name.rsplit('-').next().is_some_and(|suffix| suffix.len() == 8))
        || tail.iter().rev().take_while(|byte| byte.is_ascii_digit()).count() >= 9
        || (name.starts_with("go-build") && tail.last().is_some_and(u8::is_ascii_digit))
        || (tail.len() >= 6 && switches.count() >= 3)
}
