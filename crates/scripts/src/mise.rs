//! The tasks of mise: those in `mise.toml`, and files in its task folders.

use std::collections::{BTreeMap, BTreeSet};

use crate::command_line::{CommandLine, Syntax};
use crate::document::Node;
use crate::files::{ancestors, join};
use crate::plan::{Planner, fits, quoted};
use crate::template::{self, inherited};
use crate::{Call, Step, UNKNOWN};

/// The first that defines a task wins.
const FILE_NAMES: [&str; 8] = [
    "mise.local.toml",
    ".mise.local.toml",
    "mise.toml",
    ".mise.toml",
    "mise/config.toml",
    ".mise/config.toml",
    ".config/mise.toml",
    ".config/mise/config.toml",
];
const TASK_FOLDERS: [&str; 5] = ["mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks"];
const SYNTAX: Syntax = Syntax {
    valued: "-C --cd -E --env -j --jobs -o --output -s --shell -t --tool",
    bundles: true,
    options_first: true,
};
/// mise's own commands, which a task of the same name does not replace.
const COMMANDS: &str = "activate cache completion config doctor en env exec fmt generate help i install latest link lock ls \
    outdated plugins prune registry reshim search set settings shell sync tasks tool trust uninstall unset unuse up upgrade use \
    version where which x";

struct Task {
    file: String,
    root: String,
    /// The whole file, for its `env` and `vars`.
    config: Node,
    /// A task that is a file has none.
    table: Option<Node>,
}

struct Mise<'a, 'p, 'f> {
    planner: &'p mut Planner<'f>,
    tasks: &'a BTreeMap<String, Task>,
    done: BTreeSet<Vec<String>>,
}

pub(crate) fn plan(call: Call<'_>, planner: &mut Planner<'_>) {
    let mut line = CommandLine::read(call.arguments, SYNTAX);
    if matches!(line.operands.as_slice(), [first, second, ..] if first == "tasks" && (second == "run" || second == "r"))
    {
        line.subcommand(SYNTAX);
    }
    match line.operands.first().map(String::as_str) {
        Some("run" | "r" | "watch" | "w") => _ = line.subcommand(SYNTAX),
        Some(first) if !COMMANDS.split_whitespace().any(|command| command == first) => {}
        _ => return,
    }
    if line.has("-n --dry-run -h --help") {
        return;
    }
    let tasks = &tasks(&join(call.folder, line.value("-C --cd").unwrap_or(".")), planner);
    let mut mise = Mise { planner, tasks, done: BTreeSet::new() };
    let words = if line.operands.is_empty() { vec!["default".to_owned()] } else { line.words() };
    words.split(|word| word == ":::").for_each(|words| mise.call(words));
}

fn tasks(folder: &str, planner: &mut Planner<'_>) -> BTreeMap<String, Task> {
    let mut tasks = BTreeMap::new();
    for root in ancestors(folder) {
        let task = |file: &str, config: &Node, table| Task {
            file: file.to_owned(),
            root: root.to_owned(),
            config: config.clone(),
            table,
        };
        for file in FILE_NAMES.map(|name| join(root, name)) {
            let Some(config) = Node::read(&file, planner) else { continue };
            for (name, table) in config.entries_at("tasks") {
                for name in table.items_at("alias").iter().filter_map(Node::text).chain([name.as_str()]) {
                    tasks.entry(name.to_owned()).or_insert_with(|| task(&file, &config, Some(table.clone())));
                }
            }
        }
        for folder in TASK_FOLDERS.map(|name| join(root, name)) {
            for file in planner.glob(&folder, "**/*") {
                let path = file.strip_prefix(&folder).unwrap_or_default().trim_start_matches('/').replace('/', ":");
                let name = path.rsplit_once('.').map_or(path.as_str(), |(name, _)| name).trim_end_matches(":_default");
                for name in [name, &path] {
                    tasks.insert(name.to_owned(), task(&file, &Node::default(), None));
                }
            }
        }
    }
    tasks
}

impl Mise<'_, '_, '_> {
    /// A task's name or a glob, then its arguments.
    fn call(&mut self, words: &[String]) {
        let Some((pattern, arguments)) = words.split_first() else { return };
        if !self.planner.spend(words.iter().map(|word| word.len() + 1).sum())
            || !self.done.insert(words.to_vec())
            || !self.planner.spend(self.tasks.len() * pattern.len())
            || !self.planner.enter()
        {
            return;
        }
        let arguments = arguments.strip_prefix(&["--".to_owned()]).unwrap_or(arguments);
        let tasks = self.tasks;
        for (_, task) in tasks.iter().filter(|(name, _)| fits(pattern, name)) {
            match &task.table {
                Some(table) => self.run(task, table, arguments),
                None => self.run_file(task, arguments),
            }
        }
        self.planner.leave();
    }

    fn run_file(&mut self, task: &Task, arguments: &[String]) {
        let text = self.planner.text(&task.file).unwrap_or_default();
        for list in text.lines().filter_map(|line| line.strip_prefix("#MISE depends")) {
            list.split('"').skip(1).step_by(2).for_each(|reference| self.call(&split(reference)));
        }
        let code = quoted(std::slice::from_ref(&task.file)) + &quoted(arguments);
        self.planner.push(|| Step {
            file: task.file.clone(),
            line: 1,
            folder: task.root.clone(),
            code,
            ..Step::default()
        });
    }

    fn run(&mut self, task: &Task, table: &Node, arguments: &[String]) {
        if !self.planner.spend(table.size + task.config.entries().len() + task.config.entries_at("env").len()) {
            return;
        }
        table.items_at("depends").iter().for_each(|reference| self.reference(reference));
        let settings = task.config.entries_at("env").iter().chain(table.entries_at("env"));
        let setting = |(name, value): &(String, Node)| {
            let value = fill(self.planner, task, value.text()?, &mut [].iter());
            self.planner.spend(name.len()).then(|| format!("{name}={value}"))
        };
        let variables = settings.filter_map(setting).collect();
        let folder = join(&task.root, &fill(self.planner, task, table.text_at("dir").unwrap_or("."), &mut [].iter()));
        let step = Step { file: task.file.clone(), folder, variables, ..Step::default() };
        let commands = if table.entries().is_empty() { table.items() } else { table.items_at("run") };
        for (at, command) in commands.iter().enumerate() {
            let Some(code) = command.text() else {
                self.reference(command);
                continue;
            };
            let mut left = arguments.iter();
            let mut code = fill(self.planner, task, code, &mut left);
            if !code.starts_with("#!") && at + 1 == commands.len() {
                code = code.trim_end().to_owned() + &quoted(left.as_slice());
            }
            self.planner.push(|| Step { line: command.line, code, arguments: arguments.to_vec(), ..step.clone() });
        }
        if let Some((node, path)) = table.get("file").zip(table.text_at("file")) {
            let code = quoted(&[join(&task.root, path)]) + &quoted(arguments);
            self.planner.push(|| Step { line: node.line, code, ..step });
        }
        table.items_at("depends_post").iter().for_each(|reference| self.reference(reference));
    }

    /// `"build --release"`, `{ task = "build" }` or `{ tasks = ["a", "b"] }`
    fn reference(&mut self, node: &Node) {
        for name in [node].into_iter().chain(node.get("task")).chain(node.items_at("tasks")).filter_map(Node::text) {
            if !self.planner.spend(node.items_at("args").len()) {
                return;
            }
            let arguments = node.items_at("args").iter().filter_map(Node::text).map(str::to_owned);
            self.call(&split(name).into_iter().chain(arguments).collect::<Vec<_>>());
        }
    }
}

fn split(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

/// Of Tera's templates, variables and arguments are read. Both sides of an `if` stay.
fn fill(planner: &mut Planner<'_>, task: &Task, text: &str, arguments: &mut std::slice::Iter<'_, String>) -> String {
    if !planner.spend(text.len()) {
        return UNKNOWN.to_owned();
    }
    let mut pieces = text.split("{%");
    let first = pieces.next().unwrap_or_default();
    let text: String =
        [first].into_iter().chain(pieces.map(|piece| piece.split_once("%}").map_or(piece, |(_, rest)| rest))).collect();
    let filled = template::fill(&text, |expression| {
        let value = match expression.split_once(['.', '(']).unwrap_or((expression, "")) {
            ("config_root", _) => Some(task.root.clone()),
            ("env", name) => Some(inherited(name)),
            ("vars", name) => {
                let vars = planner.spend(task.config.entries().len()).then(|| task.config.get("vars")).flatten();
                let value = vars.filter(|vars| planner.spend(vars.entries().len())).and_then(|vars| vars.text_at(name));
                value.filter(|value| planner.spend(value.len())).map(str::to_owned)
            }
            ("arg", _) => arguments.next().map(|word| quoted(std::slice::from_ref(word)).trim_start().to_owned()),
            _ => None,
        };
        value.filter(|value| !value.contains("{{")).unwrap_or_else(|| UNKNOWN.to_owned())
    });
    planner.counted(filled)
}
