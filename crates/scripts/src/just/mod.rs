//! The recipes of `just`.

mod parse;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use self::parse::{FILE_NAMES, Justfile, Recipe};
use self::tokens::Token;
use crate::command_line::{CommandLine, Syntax};
use crate::files::{join, parent};
use crate::plan::{Planner, quoted};
use crate::template::{self, inherited, setting};
use crate::{Call, Step, UNKNOWN};

const SYNTAX: Syntax = Syntax {
    valued: "-f --justfile -d --working-directory --shell --shell-arg --color --dotenv-filename -E --dotenv-path --tempdir",
    bundles: true,
    options_first: true,
};
const RUNS_NOTHING: &str = "-n --dry-run -l --list -s --show --summary --dump --fmt --init -e --edit --variables --groups \
    --completions -h --help -V --version --man --changelog --usage";

pub(crate) fn plan(call: Call<'_>, planner: &mut Planner<'_>) {
    // `--set NAME VALUE` is the same as the operand `NAME=VALUE`.
    let (mut arguments, mut overrides, mut rest) = (Vec::new(), Vec::new(), call.arguments);
    while let Some(word) = rest.split_off_first() {
        match (word == "--set").then(|| rest.split_off(..2)).flatten() {
            Some(setting) => overrides.push(setting.join("=")),
            None => arguments.push(word.clone()),
        }
    }
    let line = CommandLine::read(&arguments, SYNTAX);
    if line.has(RUNS_NOTHING) {
        return;
    }
    let mut words = line.words();
    overrides.extend(words.drain(..words.iter().take_while(|word| word.contains('=')).count()));
    // `just docs/build` looks for the justfile from `docs`.
    let mut start = call.folder.to_owned();
    if let Some((folder, name)) = words.first().cloned().as_ref().and_then(|first| first.rsplit_once('/')) {
        start = join(&start, folder);
        words.splice(..1, (!name.is_empty()).then(|| name.to_owned()));
    }
    let named = line.value("-f --justfile").or(setting(call.environment, "JUST_JUSTFILE"));
    let Some(file) = named.map(|file| join(call.folder, file)).or_else(|| planner.nearest(&start, &FILE_NAMES)) else {
        return;
    };
    let folder = line.value("-d --working-directory").map(|folder| join(call.folder, folder));
    let justfile = Justfile::read(&file, planner);
    let mut just = Just::new(&justfile, folder, &overrides, call, planner);
    let mut words = words.as_slice();
    let runs_recipes = !line.has("--evaluate");
    while runs_recipes && just.next_recipe(&mut words).is_some() && !words.is_empty() {}
}

struct Just<'a, 'f> {
    justfile: &'a Justfile,
    planner: &'a mut Planner<'f>,
    call: Call<'a>,
    /// What backticks and recipes are run with, and the line that is being read.
    next: Step,
    variables: BTreeMap<String, String>,
    parameters: BTreeMap<String, String>,
    done: BTreeSet<(String, Vec<String>)>,
}

impl<'a, 'f> Just<'a, 'f> {
    /// Every variable is evaluated before any recipe runs.
    fn new(
        justfile: &'a Justfile,
        folder: Option<String>,
        overrides: &[String],
        call: Call<'a>,
        planner: &'a mut Planner<'f>,
    ) -> Self {
        let folder = folder.unwrap_or_else(|| parent(&justfile.file).to_owned());
        let folder = join(&folder, justfile.settings.get("working-directory").map_or(".", String::as_str));
        let overrides = overrides.iter().filter_map(|setting| setting.split_once('='));
        let variables = overrides.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let next = Step { folder, ..Step::default() };
        let mut just =
            Self { justfile, planner, call, next, variables, parameters: BTreeMap::new(), done: BTreeSet::new() };
        for assignment in &justfile.assignments {
            let value = just.variable(&assignment.name);
            if assignment.is_exported || justfile.settings.contains_key("export") {
                just.export(&assignment.name, &value);
            }
        }
        just
    }

    fn export(&mut self, name: &str, value: &str) {
        self.next.variables.push(format!("{name}={}", if value.contains("${") { UNKNOWN } else { value }));
    }

    /// Runs the recipe that the words begin with, or the default one, and takes its arguments off them.
    fn next_recipe(&mut self, words: &mut &[String]) -> Option<()> {
        let justfile = self.justfile;
        let name = words.split_off_first().or(justfile.default.as_ref())?;
        let name = justfile.aliases.get(name).unwrap_or(name);
        let (first, inner) = name.split_once("::").unwrap_or((name, ""));
        if let Some(paths) = justfile.modules.get(first) {
            let file = paths.iter().find(|path| self.planner.exists(path)).filter(|_| self.planner.enter())?;
            let all: Vec<String> =
                (!inner.is_empty()).then(|| inner.to_owned()).into_iter().chain(words.iter().cloned()).collect();
            let (module, mut left) = (Justfile::read(file, self.planner), all.as_slice());
            let ran = Just::new(&module, None, &[], self.call, self.planner).next_recipe(&mut left);
            self.planner.leave();
            *words = words.get(words.len().saturating_sub(left.len())..).unwrap_or_default();
            return ran;
        }
        let recipe = justfile.recipes.get(name)?;
        let takes_the_rest = recipe.parameters.last().is_some_and(|last| last.takes_the_rest);
        let arguments =
            words.split_off(..if takes_the_rest { words.len() } else { words.len().min(recipe.parameters.len()) })?;
        if self.done.insert((name.clone(), arguments.to_vec()))
            && self.planner.spend(recipe.size)
            && self.planner.enter()
        {
            let outer = (std::mem::take(&mut self.parameters), self.next.clone());
            self.planner
                .spend(self.next.variables.iter().chain(arguments).chain([&self.next.folder]).map(String::len).sum());
            self.run(recipe, arguments);
            (self.parameters, self.next) = outer;
            self.planner.leave();
        }
        Some(())
    }

    fn run(&mut self, recipe: &Recipe, arguments: &[String]) {
        (self.next.file, self.next.line) = (recipe.file.clone(), recipe.line);
        for (at, parameter) in recipe.parameters.iter().enumerate() {
            let value = match arguments.get(at..).unwrap_or_default() {
                [] => self.evaluate(&parameter.default),
                rest if parameter.takes_the_rest => rest.join(" "),
                [first, ..] => first.clone(),
            };
            if parameter.is_exported || self.justfile.settings.contains_key("export") {
                self.export(&parameter.name, &value);
            }
            self.parameters.insert(parameter.name.clone(), value);
        }
        let mut sides = recipe.dependencies.splitn(2, |token| *token == Token::Sign('&'));
        self.dependencies(sides.next().unwrap_or_default());
        let folder = match recipe.attributes.get("working-directory") {
            _ if recipe.attributes.contains_key("no-cd") => self.call.folder.to_owned(),
            folder => join(&self.next.folder, folder.map_or(".", String::as_str)),
        };
        for (line, code) in commands(recipe) {
            self.next.line = line;
            let code = template::fill(&code, |expression| self.evaluate(&tokens::statement(expression).0));
            self.planner.push(|| Step {
                code,
                folder: folder.clone(),
                arguments: arguments.to_vec(),
                ..self.next.clone()
            });
        }
        self.dependencies(sides.next().unwrap_or_default());
    }

    fn dependencies(&mut self, mut tokens: &[Token]) {
        while !tokens.is_empty() {
            let words = match tokens {
                [Token::Sign('('), ..] => {
                    let call = tokens::value(&mut tokens, false);
                    let mut call = call.get(1..call.len().saturating_sub(1)).unwrap_or_default();
                    let mut words = vec![recipe_path(&mut call)];
                    while !call.is_empty() {
                        words.push(self.expression(&mut call));
                    }
                    words
                }
                _ => vec![recipe_path(&mut tokens)],
            };
            self.next_recipe(&mut words.as_slice());
        }
    }

    fn variable(&mut self, name: &str) -> String {
        if let Some(value) = self.parameters.get(name).or(self.variables.get(name)) {
            return if self.planner.spend(value.len()) { value.clone() } else { UNKNOWN.to_owned() };
        }
        let assignments = &self.justfile.assignments;
        let found = self.planner.spend(assignments.len()).then(|| assignments.iter().find(|one| one.name == name));
        let Some(assignment) = found.flatten() else { return UNKNOWN.to_owned() };
        // One that names itself finds this.
        self.variables.insert(name.to_owned(), UNKNOWN.to_owned());
        (self.next.file, self.next.line) = (assignment.file.clone(), assignment.line);
        let value = self.evaluate(&assignment.value);
        self.variables.insert(name.to_owned(), value.clone());
        value
    }

    fn evaluate(&mut self, mut tokens: &[Token]) -> String {
        let value = if tokens.is_empty() { String::new() } else { self.expression(&mut tokens) };
        if tokens.is_empty() {
            return value;
        }
        // A conditional or another operator. The commands in it may still run.
        while !tokens.is_empty() {
            self.expression(&mut tokens);
        }
        UNKNOWN.to_owned()
    }

    /// Takes values that are joined by `+` and `/` off the tokens.
    fn expression(&mut self, tokens: &mut &[Token]) -> String {
        let mut joined = String::new();
        loop {
            if tokens.first() != Some(&Token::Sign('/')) {
                let value = tokens::value(tokens, true);
                if self.planner.spend(value.len()) && self.planner.enter() {
                    let text = self.value(value);
                    joined += &self.planner.counted(text);
                    self.planner.leave();
                }
            }
            match tokens.first() {
                Some(Token::Sign('+')) => {}
                Some(Token::Sign('/')) => joined.push('/'),
                _ => return joined,
            }
            tokens.split_off_first();
        }
    }

    fn value(&mut self, tokens: &[Token]) -> String {
        match tokens {
            [Token::Text(text)] => text.clone(),
            [Token::Name(name)] => self.variable(name),
            [Token::Backticks(code)] => self.function("shell", std::slice::from_ref(code)),
            [Token::Name(function), _, inside @ .., _] => {
                let (mut inside, mut arguments) = (inside, Vec::new());
                while !inside.is_empty() {
                    arguments.push(self.expression(&mut inside));
                    inside = inside.strip_prefix(&[Token::Sign(',')]).unwrap_or(inside);
                }
                self.function(function, &arguments)
            }
            [_, inside @ .., _] => self.evaluate(inside),
            _ => UNKNOWN.to_owned(),
        }
    }

    fn function(&mut self, name: &str, arguments: &[String]) -> String {
        match (name.replace("directory", "dir").as_str(), arguments) {
            ("shell", [code, arguments @ ..]) => {
                self.planner.push(|| Step { code: code.clone(), arguments: arguments.to_vec(), ..self.next.clone() });
                UNKNOWN.to_owned()
            }
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => {
                let known = setting(self.call.environment, name).or(default.first().map(String::as_str));
                known.map_or_else(|| inherited(name), str::to_owned)
            }
            ("justfile_dir" | "source_dir", []) => parent(&self.justfile.file).to_owned(),
            ("justfile" | "source_file", []) => self.justfile.file.clone(),
            ("invocation_dir" | "invocation_dir_native", []) => self.call.folder.to_owned(),
            ("home_dir", []) => inherited("HOME"),
            ("just_executable", []) => "just".to_owned(),
            ("require" | "which" | "trim" | "clean", [text]) => text.clone(),
            ("quote", [_]) => quoted(arguments).trim_start().to_owned(),
            ("join", _) => arguments.join("/"),
            _ => UNKNOWN.to_owned(),
        }
    }
}

/// Takes `name` or `module::name` off the tokens.
fn recipe_path(tokens: &mut &[Token]) -> String {
    let mut length = 1;
    while let Some([Token::Sign(':'), Token::Sign(':'), _, ..]) = tokens.get(length..) {
        length += 3;
    }
    parse::path(tokens.split_off(..length).unwrap_or_default())
}

/// Each line is a command of its own, unless the recipe is a script.
fn commands(recipe: &Recipe) -> Vec<(usize, String)> {
    let Some((first_line, first)) = recipe.body.first() else { return Vec::new() };
    let indent = first.strip_suffix(first.trim_start()).unwrap_or_default();
    let interpreter = recipe.attributes.get("script");
    if first.trim_start().starts_with("#!") || interpreter.is_some() {
        let shebang = interpreter.filter(|name| !name.is_empty()).map(|name| format!("#!/usr/bin/env {name}\n"));
        let start = first_line - usize::from(shebang.is_some());
        let (mut script, mut at) = (shebang.unwrap_or_default(), *first_line);
        for (line, code) in &recipe.body {
            script += &"\n".repeat(line - std::mem::replace(&mut at, *line));
            script += code.strip_prefix(indent).unwrap_or(code);
        }
        return vec![(start, script)];
    }
    let mut commands: Vec<(usize, String)> = Vec::new();
    for (line, code) in &recipe.body {
        match commands.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.extend(["\n", code.trim_start()]),
            None => commands.push((*line, code.trim_start().trim_start_matches(['@', '-']).to_owned())),
        }
    }
    commands
}
