//! Make's functions. One that is not here gives unknown text.

use super::Make;
use super::expand::{is_known, split_outside_brackets, without_inherited};
use crate::UNKNOWN;
use crate::files::join;

/// What the `%` of a pattern stands for in a name that fits it.
pub fn stem<'n>(pattern: &str, name: &'n str) -> Option<&'n str> {
    match pattern.split_once('%') {
        Some((before, after)) => name.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == name).then_some(""),
    }
}

pub fn replace_pattern(from: &str, to: &str, text: &str) -> String {
    each_word(text, |word| Some(stem(from, word).map_or_else(|| word.to_owned(), |stem| to.replacen('%', stem, 1))))
}

fn each_word(text: &str, change: impl FnMut(&str) -> Option<String>) -> String {
    text.split_whitespace().filter_map(change).collect::<Vec<_>>().join(" ")
}

fn split_arguments(mut text: &str, most: usize) -> Vec<&str> {
    let mut arguments = Vec::new();
    while let Some((first, rest)) = split_outside_brackets(text, |c| c == ',').filter(|_| arguments.len() + 1 < most) {
        arguments.push(first);
        text = rest;
    }
    arguments.push(text);
    arguments
}

impl Make<'_, '_> {
    pub(super) fn function(&mut self, name: &str, text: &str) -> String {
        let most = match name {
            "call" | "or" | "and" => usize::MAX,
            "if" | "foreach" | "subst" | "patsubst" => 3,
            "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" | "word" => 2,
            _ => 1,
        };
        let arguments = split_arguments(text, most);
        // These choose which of their arguments are expanded.
        match (name, arguments.as_slice()) {
            ("if", [condition, branches @ ..]) => {
                let condition = self.expand(condition);
                let is_unset = without_inherited(&condition).trim().is_empty();
                return branches.get(usize::from(is_unset)).map(|branch| self.expand(branch)).unwrap_or_default();
            }
            ("or", _) => {
                let mut values = arguments.iter().map(|argument| self.expand(argument));
                return values.find(|value| !without_inherited(value).trim().is_empty()).unwrap_or_default();
            }
            ("foreach", [variable, list, body]) => {
                let list = without_inherited(&self.expand(list));
                return each_word(&list, |word| {
                    self.planner.spend(variable.len()).then_some(())?;
                    Some(self.with([(variable.trim().to_owned(), word)], |make| make.expand(body)))
                });
            }
            _ => {}
        }
        let values: Vec<String> = arguments.iter().map(|argument| self.expand(argument)).collect();
        let values: Vec<&str> = values.iter().map(String::as_str).collect();
        match (name, values.as_slice()) {
            ("shell", [code]) => {
                self.push((*code).to_owned(), &[]);
                if code.trim() == "pwd" { self.folder.clone() } else { UNKNOWN.to_owned() }
            }
            ("eval", [text]) => {
                self.parse(text, false);
                String::new()
            }
            ("call", [name, ..]) => {
                let numbered = values.iter().enumerate().map(|(number, value)| (number.to_string(), *value));
                self.with(numbered, |make| make.value(name.trim()))
            }
            ("info" | "warning" | "error", _) => String::new(),
            ("strip", [text]) => each_word(text, |word| Some(word.to_owned())),
            _ => {
                let growth = values.iter().rev().skip(1).map(|value| value.len()).sum::<usize>() + 1;
                let words = values.last().map_or(0, |text| {
                    if name == "subst" { text.len() } else { text.split(char::is_whitespace).count() }
                });
                let is_affordable = self.planner.spend(growth.saturating_mul(words));
                is_affordable.then(|| self.text_function(name, &values)).flatten().unwrap_or_else(|| UNKNOWN.to_owned())
            }
        }
    }

    fn text_function(&mut self, name: &str, values: &[&str]) -> Option<String> {
        // A word that is not known stays so, and the others are still worked on.
        let known_words = |text: &str, change: &dyn Fn(&str) -> Option<String>| {
            each_word(text, |word| if is_known(word) { change(word) } else { Some(UNKNOWN.to_owned()) })
        };
        let last_slash = |word: &str| word.rfind('/').map_or(0, |at| at + 1);
        Some(match (name, values) {
            ("addprefix", [prefix, text]) => each_word(text, |word| Some(format!("{prefix}{word}"))),
            ("addsuffix", [suffix, text]) => each_word(text, |word| Some(format!("{word}{suffix}"))),
            ("patsubst", [from, to, text]) => {
                known_words(text, &|word| Some(replace_pattern(from.trim(), to.trim(), word)))
            }
            ("filter" | "filter-out", [patterns, text]) if is_known(patterns) => known_words(text, &|word| {
                let fits = patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
                (fits == (name == "filter")).then(|| word.to_owned())
            }),
            ("dir", [text]) => known_words(text, &|word| {
                Some(word.get(..last_slash(word)).filter(|dir| !dir.is_empty()).unwrap_or("./").to_owned())
            }),
            ("notdir", [text]) => known_words(text, &|word| word.get(last_slash(word)..).map(str::to_owned)),
            ("basename", [text]) => known_words(text, &|word| {
                Some(
                    word.rsplit_once('.')
                        .filter(|(_, end)| !end.contains('/'))
                        .map_or(word, |(base, _)| base)
                        .to_owned(),
                )
            }),
            ("abspath" | "realpath", [text]) => each_word(text, |word| Some(join(&self.folder, word))),
            ("sort", [text]) => {
                Vec::from_iter(text.split_whitespace().collect::<std::collections::BTreeSet<_>>()).join(" ")
            }
            _ if !values.iter().all(|value| is_known(value)) => return None,
            ("subst", [from, to, text]) if !from.is_empty() => text.replace(from, to),
            ("findstring", [wanted, text]) => if text.contains(wanted) { wanted } else { "" }.to_owned(),
            ("firstword", [text]) => text.split_whitespace().next().unwrap_or_default().to_owned(),
            ("lastword", [text]) => text.split_whitespace().next_back().unwrap_or_default().to_owned(),
            ("word", [number, text]) => {
                let at = number.trim().parse::<usize>().ok()?.checked_sub(1)?;
                text.split_whitespace().nth(at).unwrap_or_default().to_owned()
            }
            ("wildcard", [patterns]) => {
                let inside = format!("{}/", self.folder);
                let mut found = Vec::new();
                for pattern in patterns.split_whitespace() {
                    let prefix = if pattern.starts_with('/') { "" } else { &inside };
                    let paths = self.planner.glob(&self.folder, &pattern.replace("**", "*"));
                    found.extend(paths.iter().map(|path| path.strip_prefix(prefix).unwrap_or(path).to_owned()));
                }
                found.join(" ")
            }
            _ => return None,
        })
    }

    /// Runs `body` with these variables set.
    fn with<'v>(
        &mut self,
        values: impl IntoIterator<Item = (String, &'v str)>,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let mut outer = Vec::new();
        for (name, value) in values {
            let old = self.variables.remove(&name);
            self.set(&name, value);
            outer.push((name, old));
        }
        let result = body(self);
        for (name, old) in outer {
            self.variables.remove(&name);
            self.variables.extend(old.map(|old| (name, old)));
        }
        result
    }
}
