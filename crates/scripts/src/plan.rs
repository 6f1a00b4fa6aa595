//! What a runner would run, and the bounds on finding that out.

use std::collections::BTreeSet;

use crate::UNKNOWN;
use crate::files::{self, Files, MAX_FILE_BYTES};

/// The one reason for an [`Unread`] file that is not a limit.
pub const UNPARSABLE: &str = "it cannot be parsed";
/// Bytes that reading and expanding may go through for one call of a runner.
const MAX_WORK: usize = 64 << 20;
/// What a look at the disk counts as.
const LOOK_COST: usize = 2048;
/// What a step counts as beyond its text.
const STEP_COST: usize = 2048;
/// Includes, variables and prerequisites inside one another.
const MAX_DEPTH: usize = 64;

/// Shell code that a runner would start, in a shell of its own. If it begins with `#!`, that line names its language.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    pub file: String,
    /// Where the code begins, counted from 1.
    pub line: usize,
    pub folder: String,
    pub code: String,
    /// `NAME=value` for what the runner adds to the environment.
    pub variables: Vec<String>,
    /// `$1` and those after it.
    pub arguments: Vec<String>,
}

/// A file that holds more than the steps show.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unread {
    pub file: String,
    pub why: &'static str,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// In the order in which they would run.
    pub steps: Vec<Step>,
    pub unread: BTreeSet<Unread>,
    /// About as many bytes as were gone through.
    pub work: usize,
}

pub(crate) struct Planner<'f> {
    files: &'f dyn Files,
    plan: Plan,
    read: BTreeSet<String>,
    work: usize,
    depth: usize,
    was_too_deep: bool,
    /// Files are found, and reported as unread.
    pub reads_nothing: bool,
}

impl<'f> Planner<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Self {
            files,
            plan: Plan::default(),
            read: BTreeSet::new(),
            work: 0,
            depth: 0,
            was_too_deep: false,
            reads_nothing: false,
        }
    }

    pub fn finish(mut self) -> Plan {
        if self.work > MAX_WORK || self.was_too_deep {
            // Any of the files may be the cause.
            let why = if self.was_too_deep { "it is nested too deeply" } else { "it expands to too much" };
            self.plan.unread.extend(self.read.into_iter().map(|file| Unread { file, why }));
        }
        Plan { work: self.work, ..self.plan }
    }

    /// Counts work. False once the limit has been passed.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes);
        self.work <= MAX_WORK
    }

    /// Goes one level down, unless a limit forbids it. If so, call [`Self::leave`] afterwards.
    pub fn enter(&mut self) -> bool {
        self.was_too_deep |= self.depth >= MAX_DEPTH;
        let may_enter = self.depth < MAX_DEPTH && self.spend(MAX_DEPTH);
        self.depth += usize::from(may_enter);
        may_enter
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Counts a text that has been worked out. Past the limit it is unknown, so nothing can grow from it.
    pub fn counted(&mut self, text: String) -> String {
        if self.spend(text.len()) { text } else { UNKNOWN.to_owned() }
    }

    /// Past the limit the step is not even made, since each has its own copy of the variables.
    pub fn push(&mut self, step: impl FnOnce() -> Step) {
        let Some(step) = self.spend(0).then(step) else { return };
        let texts = step.variables.iter().chain(&step.arguments).chain([&step.file, &step.folder, &step.code]);
        if self.spend(texts.map(|text| text.len() + 1).sum()) && !step.code.trim().is_empty() && self.spend(STEP_COST) {
            self.plan.steps.push(step);
        }
    }

    pub fn unread(&mut self, file: &str, why: &'static str) {
        self.plan.unread.insert(Unread { file: file.to_owned(), why });
    }

    pub fn text(&mut self, path: &str) -> Option<String> {
        if self.reads_nothing && self.exists(path) {
            self.unread(path, "other scripts have used up the limit");
            return None;
        }
        let bytes = self.may_look(path).then(|| self.files.read(path))??;
        if bytes.len() > MAX_FILE_BYTES {
            self.unread(path, "it is too large");
            return None;
        }
        self.read.insert(path.to_owned());
        self.spend(bytes.len()).then(|| files::text_of(&bytes))
    }

    pub fn exists(&mut self, path: &str) -> bool {
        self.may_look(path) && self.files.exists(path)
    }

    fn may_look(&mut self, path: &str) -> bool {
        path.starts_with('/') && self.spend(LOOK_COST + path.len())
    }

    /// The first of the names that the folder has.
    pub fn first_in(&mut self, folder: &str, names: &[&str]) -> Option<String> {
        names.iter().map(|name| files::join(folder, name)).find(|path| self.exists(path))
    }

    /// The same for the nearest folder, going up, that has one.
    pub fn nearest(&mut self, folder: &str, names: &[&str]) -> Option<String> {
        files::ancestors(folder).find_map(|folder| self.first_in(folder, names))
    }

    /// The existing paths that a glob selects. `**` enters no hidden folder and no `node_modules`.
    pub fn glob(&mut self, folder: &str, pattern: &str) -> Vec<String> {
        let mut found = vec![String::new()];
        for name in files::join(folder, pattern).split('/').skip(1) {
            if name == "**" {
                let mut next = 0;
                while let Some(folder) = found.get(next).cloned() {
                    found.extend(self.entries(&folder, "*"));
                    next += 1;
                }
            } else if name.contains(['*', '?', '[', '{']) {
                found = found.iter().flat_map(|folder| self.entries(folder, name)).collect();
            } else {
                found.iter_mut().for_each(|path| path.extend(["/", name]));
            }
        }
        found.retain(|path| self.exists(path));
        found
    }

    fn entries(&mut self, folder: &str, pattern: &str) -> Vec<String> {
        let mut names = if self.may_look(folder) { self.files.list(folder) } else { Vec::new() };
        self.spend(names.len() * (folder.len() + pattern.len()));
        names.retain(|name| name != "node_modules" && (pattern.starts_with('.') || !name.starts_with('.')));
        names.retain(|name| fits(pattern, name));
        names.sort_unstable();
        names.iter().map(|name| format!("{folder}/{name}")).collect()
    }
}

/// Braces multiply the time that matching takes, so a pattern with many of them selects everything.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    const MAX_BRACES: usize = 4;
    pattern.matches('{').count() > MAX_BRACES || fast_glob::glob_match(pattern, text)
}

/// The words as a shell must be given them to get the same words, each after a space.
pub(crate) fn quoted(words: &[String]) -> String {
    words.iter().map(|word| format!(" '{}'", word.replace('\'', r"'\''"))).collect()
}

/// Finds the line of a place in a text.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}
