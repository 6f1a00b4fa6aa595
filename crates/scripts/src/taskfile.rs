//! The tasks of Task, in `Taskfile.yml`.

use std::collections::{BTreeMap, BTreeSet};

use crate::command_line::{CommandLine, Syntax};
use crate::document::Node;
use crate::files::{join, parent};
use crate::plan::{Planner, quoted};
use crate::template::{self, inherited};
use crate::{Call, Step, UNKNOWN};

const FILE_NAMES: [&str; 8] = [
    "Taskfile.yml",
    "taskfile.yml",
    "Taskfile.yaml",
    "taskfile.yaml",
    "Taskfile.dist.yml",
    "taskfile.dist.yml",
    "Taskfile.dist.yaml",
    "taskfile.dist.yaml",
];
const SYNTAX: Syntax = Syntax {
    valued: "-d --dir -t --taskfile -o --output -C --concurrency -I --interval --sort",
    bundles: true,
    options_first: false,
};
const RUNS_NOTHING: &str = "-l --list -a --list-all --summary -i --init -h --help --version --completion";

/// The variable that holds the folder in which an included Taskfile's tasks start. No template can name it.
const START: &str = " start";

type Variables = BTreeMap<String, String>;

/// A Taskfile as it is included.
#[derive(Clone)]
struct Taskfile {
    file: String,
    document: Node,
    folder: String,
    variables: Variables,
    environment: Vec<String>,
}

struct Task<'p, 'f> {
    planner: &'p mut Planner<'f>,
    root: Option<Taskfile>,
    /// `NAME=value` from the command line, which outranks a Taskfile's own variables but not a task's.
    overrides: Variables,
    done: BTreeSet<(String, String, Variables)>,
    /// A dry run still evaluates variables and preconditions.
    is_dry_run: bool,
}

pub(crate) fn plan(call: Call<'_>, planner: &mut Planner<'_>) {
    let line = CommandLine::read(call.arguments, SYNTAX);
    if line.has(RUNS_NOTHING) {
        return;
    }
    let folder = join(call.folder, line.value("-d --dir").unwrap_or("."));
    let file = match line.value("-t --taskfile").map(|path| join(call.folder, path)) {
        Some(path) => planner.first_in(&path, &FILE_NAMES).or(Some(path)),
        None => planner.nearest(&folder, &FILE_NAMES),
    };
    let Some(file) = file else { return };
    let (assignments, mut names): (Vec<_>, Vec<_>) =
        line.operands.iter().map(String::as_str).partition(|word| word.contains('='));
    let mut variables = pairs(call.environment.iter().map(String::as_str));
    let own =
        [("CLI_ARGS", quoted(&line.passed_on)), ("ROOT_DIR", parent(&file).to_owned()), ("USER_WORKING_DIR", folder)];
    variables.extend(own.map(|(name, value)| (name.to_owned(), value)));
    let mut task = Task {
        planner,
        root: None,
        overrides: pairs(assignments.into_iter()),
        done: BTreeSet::new(),
        is_dry_run: line.has("-n --dry --status"),
    };
    let folder = parent(&file).to_owned();
    task.root = task.open(Taskfile { file, document: Node::default(), folder, variables, environment: Vec::new() });
    let Some(root) = task.root.clone() else { return };
    if names.is_empty() {
        names.push("default");
    }
    names.iter().for_each(|name| _ = task.call(&root, name, &Variables::new()));
}

fn pairs<'a>(settings: impl Iterator<Item = &'a str>) -> Variables {
    settings
        .filter_map(|setting| setting.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}

impl Task<'_, '_> {
    fn open(&mut self, mut scope: Taskfile) -> Option<Taskfile> {
        let document = Node::read(&scope.file, self.planner)?;
        scope.variables.insert("TASKFILE_DIR".to_owned(), parent(&scope.file).to_owned());
        scope.variables.extend(self.overrides.clone());
        self.define(&mut scope, &document, true);
        Some(Taskfile { document, ..scope })
    }

    /// Adds a table's `vars` and `env` to the scope.
    fn define(&mut self, scope: &mut Taskfile, table: &Node, is_global: bool) {
        for key in ["vars", "env"] {
            for (name, node) in table.entries_at(key) {
                self.planner.spend(name.len());
                node.get("sh").into_iter().for_each(|code| self.push(scope, code));
                let value = node.text().map_or_else(|| UNKNOWN.to_owned(), |text| self.fill(text, &scope.variables));
                if key == "env" {
                    scope.environment.push(format!("{name}={}", if value.contains("${") { UNKNOWN } else { &value }));
                }
                if !is_global || !self.overrides.contains_key(name) {
                    scope.variables.insert(name.clone(), value);
                }
            }
        }
    }

    /// Counts the work of copying a scope. False past the limit.
    fn count_copy(&mut self, scope: &Taskfile) -> bool {
        let texts = scope.variables.iter().flat_map(|(name, value)| [name, value]).chain(&scope.environment);
        self.planner.spend(0) && self.planner.spend(texts.chain([&scope.folder]).map(String::len).sum())
    }

    /// False if there is no such task.
    fn call(&mut self, scope: &Taskfile, name: &str, given: &Variables) -> bool {
        if !self.planner.spend(name.len() + given.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>()) {
            return false;
        }
        if !self.done.insert((scope.file.clone(), name.to_owned(), given.clone())) {
            return true;
        }
        if !self.count_copy(scope) || !self.planner.spend(scope.document.size) || !self.planner.enter() {
            return false;
        }
        let found = match name.strip_prefix(':').and_then(|name| Some((name, self.root.clone()?))) {
            Some((name, root)) => self.call(&root, name, given),
            None => self.own(scope, name, given) || self.included(scope, name, given),
        };
        self.planner.leave();
        found
    }

    fn own(&mut self, scope: &Taskfile, name: &str, given: &Variables) -> bool {
        let tasks = scope.document.entries_at("tasks");
        let fits =
            |pattern: &str| name.strip_prefix(pattern.split_once('*')?.0)?.strip_suffix(pattern.rsplit('*').next()?);
        let named = tasks.iter().find(|(key, task)| key == name || has_alias(task, name));
        let Some((key, task)) = named.or_else(|| tasks.iter().find(|(key, _)| fits(key).is_some())) else {
            return false;
        };
        let mut scope = scope.clone();
        scope.variables.extend(given.clone());
        scope.variables.insert("TASK".to_owned(), name.to_owned());
        scope.variables.extend(
            fits(key).filter(|_| key.matches('*').count() == 1).map(|word| ("MATCH".to_owned(), word.to_owned())),
        );
        self.define(&mut scope, task, false);
        let folder = self.fill(task.text_at("dir").unwrap_or("."), &scope.variables);
        scope.folder = join(&scope.folder, &folder);
        for dependency in task.items_at("deps") {
            self.subtask(&scope, dependency.text().or(dependency.text_at("task")), dependency);
        }
        for check in ["if", "preconditions", "status"].iter().flat_map(|key| task.items_at(key)) {
            self.push(&scope, check.get("sh").unwrap_or(check));
        }
        let short_form = if task.entries().is_empty() { task.items() } else { &[] };
        for command in short_form.iter().chain(task.items_at("cmds")).chain(task.items_at("cmd")) {
            self.command(&mut scope, command.get("defer").unwrap_or(command));
        }
        true
    }

    fn command(&mut self, scope: &mut Taskfile, command: &Node) {
        let variable = command.get("for").and_then(|each| each.text_at("as")).unwrap_or("ITEM");
        let items = command.items_at("for").iter().map(|item| item.text().filter(|_| command.text_at("for").is_none()));
        let items: Vec<_> = items.map(|item| item.unwrap_or(UNKNOWN)).collect();
        for item in if items.is_empty() { &[UNKNOWN] } else { items.as_slice() } {
            if !self.planner.spend(size_of::<Step>() + item.len() + variable.len() + command.entries().len()) {
                break;
            }
            scope.variables.insert(variable.to_owned(), (*item).to_owned());
            self.subtask(scope, command.text_at("task"), command);
            if !self.is_dry_run {
                self.push(scope, command.get("cmd").unwrap_or(command));
            }
        }
    }

    fn subtask(&mut self, scope: &Taskfile, name: Option<&str>, reference: &Node) {
        let Some(name) = name.map(|name| self.fill(name, &scope.variables)) else { return };
        let mut given = Variables::new();
        for (name, node) in reference.entries_at("vars") {
            self.planner.spend(name.len() + node.size);
            node.get("sh").into_iter().for_each(|code| self.push(scope, code));
            given.insert(name.clone(), self.fill(node.text().unwrap_or(UNKNOWN), &scope.variables));
        }
        // The other task starts in its Taskfile's folder, not in this task's.
        let folder = scope.variables.get(START).cloned().unwrap_or_else(|| parent(&scope.file).to_owned());
        if self.count_copy(scope) {
            self.call(&Taskfile { folder, ..scope.clone() }, &name, &given);
        }
    }

    fn included(&mut self, scope: &Taskfile, name: &str, given: &Variables) -> bool {
        let (namespace, inner) = name.split_once(':').unwrap_or((name, "default"));
        scope.document.entries_at("includes").iter().any(|(key, include)| {
            let inner = match include.text_at("flatten") {
                Some("true") => name,
                _ if key == namespace || has_alias(include, namespace) => inner,
                _ => return false,
            };
            if !self.count_copy(scope) {
                return false;
            }
            let path = include.text().or(include.text_at("taskfile")).unwrap_or(UNKNOWN);
            let path = join(parent(&scope.file), &self.fill(path, &scope.variables));
            let mut included = scope.clone();
            self.define(&mut included, include, false);
            included.folder =
                include.text_at("dir").map_or(included.folder, |folder| join(parent(&scope.file), folder));
            included.variables.insert(START.to_owned(), included.folder.clone());
            included.file = self.planner.first_in(&path, &FILE_NAMES).unwrap_or(path);
            self.open(included).is_some_and(|included| self.call(&included, inner, given))
        })
    }

    fn push(&mut self, scope: &Taskfile, node: &Node) {
        let Some(code) = node.text().map(|code| self.fill(code, &scope.variables)) else { return };
        let Taskfile { file, folder, environment, .. } = scope;
        self.planner.push(|| Step {
            file: file.clone(),
            line: node.line,
            folder: folder.clone(),
            code,
            variables: environment.clone(),
            arguments: Vec::new(),
        });
    }

    /// Of Go's templates, variables and their defaults are read. Both sides of an `if` stay.
    fn fill(&mut self, text: &str, variables: &Variables) -> String {
        if !self.planner.spend(text.len()) {
            return UNKNOWN.to_owned();
        }
        let filled = template::fill(text, |expression| {
            let expression = expression.trim_matches(['-', ' ']);
            let known = |word: &str| variables.get(word.strip_prefix('.')?).cloned();
            let literal = |word: &str| Some(word.strip_prefix('"')?.strip_suffix('"')?.to_owned());
            let value = match expression.split_whitespace().collect::<Vec<_>>().as_slice() {
                ["if" | "else" | "end" | "range" | "with" | "/*", ..] => Some(String::new()),
                ["index", name, "0"] => known(name),
                [name, "|", "default", other] | ["default", other, name] => {
                    known(name).or(literal(other)).or(known(other))
                }
                [name] if name.starts_with('.') => known(name).or(Some(inherited(name.trim_start_matches('.')))),
                _ => literal(expression),
            };
            value.unwrap_or_else(|| UNKNOWN.to_owned())
        });
        self.planner.counted(filled)
    }
}

fn has_alias(node: &Node, name: &str) -> bool {
    node.items_at("aliases").iter().any(|alias| alias.text() == Some(name))
}
