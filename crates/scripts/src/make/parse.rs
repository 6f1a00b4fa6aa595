//! A makefile's lines: assignments, conditionals, includes and rules.

use std::rc::Rc;

use super::expand::{Source, Variable, is_known, split_outside_brackets, without_inherited};
use super::{Make, Place, Rule};
use crate::files::{holds_settings, join};

/// An `ifeq` or its kind that has not ended.
#[derive(Clone, Copy)]
struct Conditional {
    branch: Truth,
    /// Whether an earlier branch was taken.
    earlier: Truth,
}

/// A condition on an inherited variable is likely to go as it would if the variable were not set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Truth {
    No,
    Unlikely,
    Likely,
    Yes,
}

impl Truth {
    const fn of(holds: bool, is_certain: bool) -> Self {
        match (holds, is_certain) {
            (true, true) => Self::Yes,
            (true, false) => Self::Likely,
            (false, false) => Self::Unlikely,
            (false, true) => Self::No,
        }
    }

    fn negated(self) -> Self {
        Self::of(self < Self::Likely, matches!(self, Self::Yes | Self::No))
    }
}

/// The lines with their numbers. One that ends in a backslash goes on, and keeps that backslash and its line break.
pub fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut goes_on) = (Vec::<(usize, String)>::new(), false);
    for (index, line) in text.lines().enumerate() {
        match lines.last_mut().filter(|_| goes_on) {
            Some((_, whole)) => whole.extend(["\n", line]),
            None if line.is_empty() => {}
            None => lines.push((index + 1, line.to_owned())),
        }
        goes_on = (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
    }
    lines
}

/// A line that is no recipe, in one piece and without its comment.
fn statement(line: &str) -> String {
    let joined = line.split("\\\n").map(str::trim).collect::<Vec<_>>().join(" ").replace("\\#", "\0");
    let (code, _) = split_outside_brackets(&joined, |c| c == '#').unwrap_or((&joined, ""));
    code.trim().replace('\0', "#")
}

fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

/// The line without `export` and its kind, and those words.
fn without_modifiers(line: &str) -> (&str, &str) {
    let mut rest = line;
    while let ("export" | "override" | "private", after) = first_word(rest) {
        rest = after;
    }
    (rest, line.strip_suffix(rest).unwrap_or_default())
}

impl Make<'_, '_> {
    /// False if there is no such file.
    pub(super) fn read(&mut self, file: &str) -> bool {
        let Some(text) = self.planner.text(file) else { return false };
        let outer = std::mem::replace(&mut self.place, Place { file: Rc::from(file), line: 0 });
        let list = format!("{} {file}", self.value("MAKEFILE_LIST"));
        self.set("MAKEFILE_LIST", list.trim_start());
        self.parse(&text, true);
        self.place = outer;
        true
    }

    /// Text that is no file of its own keeps the line of the `eval` that it comes from.
    pub(super) fn parse(&mut self, text: &str, is_file: bool) {
        if !self.planner.enter() {
            return;
        }
        let (mut conditionals, mut rule) = (Vec::<Conditional>::new(), None);
        let mut lines = logical_lines(text).into_iter();
        while let Some((number, line)) = lines.next().filter(|_| self.planner.spend(1 + conditionals.len())) {
            if is_file {
                self.place.line = number;
            }
            let truth = conditionals.iter().map(|open| open.branch).min().unwrap_or(Truth::Yes);
            let prefix = self.variables.get(".RECIPEPREFIX").and_then(|prefix| prefix.text.chars().next());
            if let Some(code) = line.strip_prefix(prefix.unwrap_or('\t'))
                && let Some(rule) = rule.and_then(|at| self.rules.get_mut::<usize>(at))
            {
                rule.recipe.extend((truth > Truth::No).then(|| (self.place.clone(), code.to_owned())));
                continue;
            }
            let statement = statement(&line);
            if statement.is_empty() || self.conditional(&statement, truth, &mut conditionals) {
                continue;
            }
            let source = if truth == Truth::Unlikely { Source::UnlikelyBranch } else { Source::File };
            if let ("define", header) = first_word(without_modifiers(&statement).0) {
                let (name, operator) = header.split_at(header.find([':', '+', '?', '!', '=']).unwrap_or(header.len()));
                let body = definition(&mut lines);
                if truth > Truth::No {
                    self.assign(name, operator.trim().trim_end_matches('='), &body, source);
                }
            } else if truth > Truth::No {
                rule =
                    if self.assignment(&statement, source) { None } else { self.directive_or_rule(&statement, &line) };
            }
        }
        self.planner.leave();
    }

    /// False if the line is no part of a conditional.
    fn conditional(&mut self, line: &str, truth: Truth, open: &mut Vec<Conditional>) -> bool {
        match first_word(line) {
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                let branch = if truth == Truth::No { Truth::No } else { self.condition(line) };
                open.push(Conditional { branch, earlier: if truth == Truth::No { Truth::Yes } else { Truth::No } });
            }
            ("else", condition) => {
                if let Some(last) = open.last_mut() {
                    last.earlier = last.earlier.max(last.branch);
                    let is_tested = last.earlier != Truth::Yes && !condition.is_empty();
                    last.branch =
                        last.earlier.negated().min(if is_tested { self.condition(condition) } else { Truth::Yes });
                }
            }
            ("endif", _) => _ = open.pop(),
            _ => return false,
        }
        true
    }

    fn condition(&mut self, line: &str) -> Truth {
        let (keyword, rest) = first_word(line);
        let truth = if keyword.ends_with("def") {
            let name = self.expand(rest);
            let variable = self.variables.get(name.trim());
            Truth::of(variable.is_some_and(|variable| !variable.text.is_empty()), variable.is_some())
        } else {
            let bracketed = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
            let sides = match bracketed {
                Some(both) => split_outside_brackets(both, |c| c == ','),
                None => rest.split_once(' '),
            };
            let quotes: &[char] = if bracketed.is_some() { &[] } else { &['"', '\''] };
            let sides: [&str; 2] = sides.unwrap_or_default().into();
            let [left, right] = sides.map(|side| self.expand(side.trim().trim_matches(quotes)));
            Truth::of(without_inherited(&left) == without_inherited(&right), is_known(&left) && is_known(&right))
        };
        if keyword.starts_with("ifn") { truth.negated() } else { truth }
    }

    /// False if the line is no assignment.
    pub(super) fn assignment(&mut self, line: &str, source: Source) -> bool {
        let (line, modifiers) = without_modifiers(line);
        let Some((left, value)) = split_outside_brackets(line, |c| c == '=') else { return false };
        let name = left.trim_end_matches([':', '+', '?', '!']);
        if split_outside_brackets(name, |c| c == ':').is_some() {
            return false;
        }
        let source = if modifiers.contains("override") { Source::Override } else { source };
        let name = self.assign(name, left.strip_prefix(name).unwrap_or_default(), value.trim_start(), source);
        self.exported.extend(modifiers.contains("export").then_some(name));
        true
    }

    /// `operator` is what stands before the `=`. Gives the variable's name.
    fn assign(&mut self, name: &str, operator: &str, value: &str, source: Source) -> String {
        let name = self.expand(name).trim().to_owned();
        let old = self.variables.get(&name).cloned();
        let (text, is_expanded) = match (operator, &old) {
            ("?", Some(_)) => return name,
            ("+", Some(old)) => {
                let more = if old.is_expanded { self.expand(value) } else { value.to_owned() };
                (format!("{} {more}", old.text).trim_start().to_owned(), old.is_expanded)
            }
            ("!", _) => (self.expand(&format!("$(shell {value})")), true),
            ("" | "?" | "+", _) => (value.to_owned(), false),
            _ => (self.expand(value), true),
        };
        // The values in a file such as `.env` stay unknown, since any of them may be a secret.
        let is_kept = self.planner.spend(text.len()) && !holds_settings(&self.place.file);
        if is_kept && old.is_none_or(|old| old.source <= source) {
            self.variables.insert(name.clone(), Variable { text: text.into(), is_expanded, source });
        }
        name
    }

    /// Gives the rule that the following recipe belongs to.
    fn directive_or_rule(&mut self, statement: &str, whole_line: &str) -> Option<usize> {
        match first_word(statement) {
            ("include" | "-include" | "sinclude", names) => {
                self.names(names).iter().for_each(|name| self.include(name))
            }
            ("export", names) => {
                let names = self.names(names);
                self.exported.extend(names);
            }
            ("unexport" | "vpath" | "undefine", _) => {}
            _ => return self.rule(statement, whole_line),
        }
        None
    }

    fn names(&mut self, text: &str) -> Vec<String> {
        let text = without_inherited(&self.expand(text));
        text.split_whitespace()
            .filter(|name| *name != "|")
            .map(|name| name.trim_start_matches("./").to_owned())
            .collect()
    }

    fn include(&mut self, name: &str) {
        let folders = [&self.folder].into_iter().chain(&self.include_folders);
        let files = folders
            .map_while(|folder| self.planner.spend(folder.len() + name.len()).then(|| self.planner.glob(folder, name)))
            .find(|files| !files.is_empty())
            .unwrap_or_default();
        if files.is_empty() {
            self.missing.push(name.to_owned());
        }
        // What a compiler wrote into a `.d` file only lists headers, and there are thousands of those files.
        let is_header_list = |file: &str| file.ends_with(".o.d") || file.ends_with(".Po") || file.ends_with(".Plo");
        for file in files.iter().filter(|file| !is_header_list(file)) {
            self.read(&join(&self.folder, file));
        }
    }

    fn rule(&mut self, statement: &str, whole_line: &str) -> Option<usize> {
        let (head, recipe) = match split_outside_brackets(statement, |c| c == ';') {
            Some((head, _)) => (head, split_outside_brackets(whole_line, |c| c == ';').map(|(_, recipe)| recipe)),
            None => (statement, None),
        };
        let Some((targets, rest)) = split_outside_brackets(head, |c| c == ':') else {
            // Such as `$(eval ...)`, or a variable that holds a rule.
            let expanded = self.expand(head);
            if expanded != head && expanded.contains(':') {
                self.parse(&expanded.replace('$', "$$"), false);
            }
            return None;
        };
        let (targets, rest) = (self.names(targets.trim_end_matches('&')), rest.trim_start_matches(':'));
        if split_outside_brackets(rest, |c| c == '=').is_some() {
            for target in targets.into_iter().filter(|_| self.planner.spend(rest.len())) {
                self.target_variables.entry(target).or_default().push(rest.trim().to_owned());
            }
            return None;
        }
        let (static_pattern, rest) = match split_outside_brackets(rest, |c| c == ':') {
            Some((pattern, rest)) => (self.names(pattern).pop(), rest),
            None => (None, rest),
        };
        let prerequisites = self.names(rest);
        let recipe = Vec::from_iter(recipe.map(|code| (self.place.clone(), code.to_owned())));
        let at = self.rules.len();
        self.rules.push(Rule { static_pattern, prerequisites, recipe, uses: 0 });
        for target in targets {
            if target.contains('%') {
                self.patterns.push((target, at));
                continue;
            }
            let is_special = target.starts_with('.') && !target.contains('/');
            if !is_special && self.variables.get(".DEFAULT_GOAL").is_none_or(|goal| goal.text.is_empty()) {
                self.set(".DEFAULT_GOAL", &target);
            }
            self.targets.entry(target).or_default().push(at);
        }
        Some(at)
    }
}

/// The lines up to the `endef` that closes a `define`.
fn definition(lines: &mut impl Iterator<Item = (usize, String)>) -> String {
    let mut open = 1;
    let body = lines.map(|(_, line)| line).take_while(|line| {
        match line.split_whitespace().next() {
            Some("define") => open += 1,
            Some("endef") => open -= 1,
            _ => {}
        }
        open > 0
    });
    body.collect::<Vec<_>>().join("\n")
}
