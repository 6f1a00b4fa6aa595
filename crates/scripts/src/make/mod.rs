//! Makefiles, as GNU make reads them. Files' times are not compared: whatever a goal depends on may be remade.

mod expand;
mod functions;
mod parse;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use self::expand::{Source, Variable, without_inherited};
use self::functions::stem;
use crate::command_line::{CommandLine, Syntax};
use crate::files::join;
use crate::plan::Planner;
use crate::{Call, Step, UNKNOWN};

/// A rule such as `%.o: %.c` does the same to each source file, so a few of them show what it does.
const MAX_USES_OF_A_PATTERN: usize = 8;
const SYNTAX: Syntax = Syntax {
    valued: "-C --directory -f --file --makefile -I --include-dir -E --eval -o --old-file -W --what-if",
    bundles: true,
    options_first: false,
};
const BUILT_IN: [(&str, &str); 6] =
    [("MAKE", "make"), ("RM", "rm -f"), ("CC", "cc"), ("CXX", "g++"), ("AR", "ar"), ("SHELL", "/bin/sh")];

#[derive(Clone, Default)]
struct Place {
    file: Rc<str>,
    line: usize,
}

#[derive(Clone, Default)]
struct Rule {
    /// What the targets of `a.o b.o: %.o: %.c` are matched with.
    static_pattern: Option<String>,
    prerequisites: Vec<String>,
    recipe: Vec<(Place, String)>,
    uses: usize,
}

struct Make<'p, 'f> {
    planner: &'p mut Planner<'f>,
    folder: String,
    include_folders: Vec<String>,
    /// The line that is being read or run.
    place: Place,
    variables: BTreeMap<String, Variable>,
    /// The variables that are being expanded, so that one that names itself comes to an end.
    expanding: Vec<String>,
    exported: BTreeSet<String>,
    rules: Vec<Rule>,
    /// The places in `rules`, by target.
    targets: BTreeMap<String, Vec<usize>>,
    patterns: Vec<(String, usize)>,
    /// Assignments that hold for a target and what it depends on.
    target_variables: BTreeMap<String, Vec<String>>,
    /// Included files that do not exist, which make first tries to make.
    missing: Vec<String>,
    made: BTreeSet<String>,
    is_dry_run: bool,
}

pub(crate) fn plan(call: Call<'_>, planner: &mut Planner<'_>) {
    let line = CommandLine::read(call.arguments, SYNTAX);
    if line.has("-h --help -v --version") {
        return;
    }
    let folder = line.values("-C --directory").iter().fold(call.folder.to_owned(), |from, to| join(&from, to));
    let named = line.values("-f --file --makefile").into_iter();
    let mut files: Vec<String> =
        named.map(|file| join(&folder, if file == "-" { "/dev/stdin" } else { file })).collect();
    if files.is_empty() {
        files.extend(planner.first_in(&folder, &["GNUmakefile", "Makefile", "makefile"]));
    }
    let mut make = Make {
        include_folders: line.values("-I --include-dir").iter().map(|one| join(&folder, one)).collect(),
        is_dry_run: line.has("-n --dry-run --just-print --recon -q --question -t --touch"),
        place: Place { file: join(&folder, "Makefile").into(), line: 0 },
        planner,
        folder,
        variables: BTreeMap::new(),
        expanding: Vec::new(),
        exported: BTreeSet::new(),
        rules: Vec::new(),
        targets: BTreeMap::new(),
        patterns: Vec::new(),
        target_variables: BTreeMap::new(),
        missing: Vec::new(),
        made: BTreeSet::new(),
    };
    // `-j 8` takes a number only if there is one.
    let has_jobs = line.has("-j -l --jobs");
    let words = line.words().into_iter().filter(|word| !has_jobs || word.parse::<f32>().is_err());
    let (assignments, mut goals): (Vec<_>, Vec<_>) = words.partition(|word| word.contains('='));
    make.start(call.environment, &assignments, &goals);
    line.values("-E --eval").iter().for_each(|text| make.parse(text, false));
    files.iter().for_each(|file| _ = make.read(file));
    if goals.is_empty() {
        goals.push(without_inherited(&make.value(".DEFAULT_GOAL")).trim().to_owned());
    }
    std::mem::take(&mut make.missing).iter().for_each(|file| make.make(file, false));
    goals.iter().for_each(|goal| make.make(goal, true));
}

impl Make<'_, '_> {
    fn start(&mut self, environment: &[String], assignments: &[String], goals: &[String]) {
        let inherited = environment.iter().filter_map(|setting| setting.split_once('='));
        let (folder, goals) = (self.folder.clone(), goals.join(" "));
        let make = if self.is_dry_run { "make -n" } else { "make" };
        let own =
            [("CURDIR", &*folder), ("MAKECMDGOALS", &goals), ("MAKE", make), ("MAKEFILE_LIST", ""), ("MAKEFLAGS", "")];
        for (name, value) in BUILT_IN.into_iter().chain(inherited).chain(own) {
            self.set(name, value);
        }
        for assignment in assignments {
            self.assignment(&format!("export {assignment}"), Source::CommandLine);
        }
    }

    fn make(&mut self, target: &str, is_goal: bool) {
        let target = target.trim_start_matches("./");
        if !self.made.insert(target.to_owned()) || !self.planner.enter() {
            return;
        }
        let assignments = self.target_variables.get(target).cloned().unwrap_or_default();
        let size = |make: &Self| make.variables.iter().map(|(name, variable)| name.len() + variable.text.len()).sum();
        let outer = (!assignments.is_empty() && self.planner.spend(size(self))).then(|| self.variables.clone());
        assignments.iter().for_each(|assignment| _ = self.assignment(assignment, Source::File));

        let rules = self.rules_for(target, is_goal);
        let prerequisites: Vec<&str> =
            rules.iter().flat_map(|(rule, _)| &rule.prerequisites).map(String::as_str).collect();
        prerequisites.iter().for_each(|prerequisite| self.make(prerequisite, false));
        let all = prerequisites.join(" ");
        for (rule, stem) in rules.iter().filter(|(rule, _)| !rule.recipe.is_empty()) {
            let first =
                rule.prerequisites.first().map_or(prerequisites.first().copied().unwrap_or_default(), String::as_str);
            for (name, value) in [("@", target), ("<", first), ("^", &all), ("+", &all), ("?", &all), ("*", stem)] {
                self.set(name, value);
            }
            self.run(&rule.recipe);
        }
        if let Some(outer) = outer {
            self.variables = outer;
        }
        self.planner.leave();
    }

    /// The rules with the stem put in for `%`, and that stem.
    fn rules_for(&mut self, target: &str, is_goal: bool) -> Vec<(Rule, String)> {
        let explicit = self.targets.get(target).cloned().unwrap_or_default();
        let stem_in = |rule: &Rule| stem(rule.static_pattern.as_ref()?, target);
        let mut found: Vec<_> = explicit
            .iter()
            .filter_map(|&at| Some((at, stem_in(self.rules.get(at)?).unwrap_or(UNKNOWN).to_owned())))
            .collect();
        if explicit.iter().filter_map(|&at| self.rules.get(at)).all(|rule| rule.recipe.is_empty()) {
            found.extend(self.implicit_rule(target, is_goal));
        }
        let with_stem = |(at, stem): (usize, String)| {
            let rule = self.rules.get(at)?;
            let texts = rule.prerequisites.iter().chain(rule.recipe.iter().map(|(_, text)| text));
            let mut rule = self.planner.spend(texts.map(|text| text.len() + stem.len()).sum()).then(|| rule.clone())?;
            rule.prerequisites.iter_mut().for_each(|name| *name = name.replacen('%', &stem, 1));
            Some((rule, stem))
        };
        found.into_iter().filter_map(with_stem).collect()
    }

    /// The pattern rule with the shortest stem whose prerequisites exist or can be made, or else `.DEFAULT`.
    fn implicit_rule(&mut self, target: &str, is_goal: bool) -> Option<(usize, String)> {
        let patterns = self.planner.spend(self.patterns.len() * target.len()).then_some(&self.patterns)?;
        let mut fitting: Vec<_> =
            patterns.iter().filter_map(|(pattern, at)| Some((stem(pattern, target)?, *at))).collect();
        let fallback =
            self.targets.get(".DEFAULT").and_then(|rules| rules.last()).filter(|_| !self.targets.contains_key(target));
        fitting.extend(fallback.map(|at| (target, *at)));
        fitting.sort_by_key(|(stem, _)| stem.len());
        for (stem, at) in fitting {
            let rule = self.rules.get_mut(at)?;
            self.planner.spend(rule.prerequisites.iter().map(String::len).sum()).then_some(())?;
            // A rule for anything at all does not remake the source files.
            let is_source = stem == target && !is_goal && self.planner.exists(&join(&self.folder, target));
            if rule.recipe.is_empty() || is_source {
                continue;
            }
            let is_for_files = !is_goal && rule.prerequisites.iter().any(|name| name.contains('%'));
            if is_for_files && rule.uses >= MAX_USES_OF_A_PATTERN {
                return None;
            }
            let can_be_had = |name: String| {
                self.planner.spend(name.len() * (1 + self.patterns.len()))
                    && (self.targets.contains_key(&name)
                        || self
                            .patterns
                            .iter()
                            .any(|(pattern, _)| pattern != "%" && functions::stem(pattern, &name).is_some())
                        || self.planner.exists(&join(&self.folder, &name)))
            };
            if rule.prerequisites.iter().map(|name| name.replacen('%', stem, 1)).all(can_be_had) {
                rule.uses += 1;
                return Some((at, stem.to_owned()));
            }
        }
        None
    }

    fn run(&mut self, recipe: &[(Place, String)]) {
        let mut commands: Vec<(Place, String)> = Vec::new();
        for (place, text) in recipe {
            self.place = place.clone();
            let starts_make = text.contains("$(MAKE)") || text.contains("${MAKE}");
            // A variable can hold several lines, and each is a command.
            for (_, line) in parse::logical_lines(&self.expand(text)) {
                let code = without_prefixes(&line);
                let is_forced = line.strip_suffix(code).is_some_and(|prefixes| prefixes.contains('+'));
                if !self.is_dry_run || is_forced || starts_make {
                    match commands.last_mut().filter(|_| self.targets.contains_key(".ONESHELL")) {
                        Some((_, script)) => script.extend(["\n", code]),
                        None => commands.push((place.clone(), code.to_owned())),
                    }
                }
            }
        }
        let variables = self.environment();
        for (place, code) in commands {
            self.place = place;
            self.push(code, &variables);
        }
    }

    /// What `export` and the command line put into a recipe's environment.
    fn environment(&mut self) -> Vec<String> {
        if !self.planner.spend(self.exported.iter().map(String::len).sum()) {
            return Vec::new();
        }
        let names: Vec<String> =
            self.exported.iter().filter(|name| self.variables.contains_key(*name)).cloned().collect();
        let setting = |name: &String| {
            let value = self.value(name);
            // Its shell could not expand the inherited variables in it.
            (!value.contains("${")).then(|| format!("{name}={value}"))
        };
        names.iter().filter_map(setting).collect()
    }

    fn push(&mut self, code: String, variables: &[String]) {
        let (Place { file, line }, folder) = (&self.place, &self.folder);
        self.planner.push(|| Step {
            file: file.to_string(),
            line: *line,
            folder: folder.clone(),
            code,
            variables: variables.to_vec(),
            arguments: Vec::new(),
        });
    }
}

/// A recipe's line without `@`, `-` and `+`, and without a variable such as `$(Q)` that is only ever set to those.
fn without_prefixes(mut line: &str) -> &str {
    loop {
        line = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
        let after_variable = line.strip_prefix("${").and_then(|rest| rest.split_once('}')).map(|(_, rest)| rest);
        match after_variable.filter(|rest| rest.starts_with(|c: char| c.is_alphabetic() || "@.$".contains(c))) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}
