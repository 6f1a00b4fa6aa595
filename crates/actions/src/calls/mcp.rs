//! MCP tools. Each server names things its own way, so the words in tool and argument names have to tell.

use hookgate_shell::Dialect;
use serde_json::{Map, Value};

use crate::action::Access;
use crate::collector::{Collector, ITEM_COST};
use crate::interpreter::Interpreter;
use crate::interpreter::inline;
use crate::name::Name;
use crate::{Action, EffectKind, Marked, paths, urls};

/// The reader of one call's arguments.
struct Arguments<'a, 'h> {
    out: &'a mut Collector<'h>,
    cwd: Marked,
    tool: Name,
    /// The server's name and the tool's.
    whole: Name,
    recursive: bool,
    is_shell: bool,
}

pub fn add(out: &mut Collector, cwd: &Marked, server: &str, tool: &str, input: &Value) {
    out.push(Action::Mcp { server: Marked::new(server), tool: Marked::new(tool) });
    let folder =
        ["cwd", "workdir", "working_directory", "workingDirectory"].iter().find_map(|key| input.get(key)?.as_str());
    let name = Name::new(tool);
    let recursive = input.get("recursive") == Some(&Value::Bool(true)) || name.has("dir directory folder tree grep");
    let cwd = paths::tidy(&paths::join(cwd, &Marked::new(folder.unwrap_or("."))));
    let whole = Name::new(&format!("{server} {tool}"));
    let language = Name::new(input.get("language").and_then(Value::as_str).unwrap_or_default());
    let is_shell =
        whole.has("bash shell sh zsh terminal tmux powershell pwsh ssh") || language.has("bash shell sh zsh");
    Arguments { out, cwd, tool: name, whole, recursive, is_shell }.value(&Name::new(""), input);
}

impl Arguments<'_, '_> {
    fn value(&mut self, key: &Name, value: &Value) {
        match value {
            Value::String(text) if self.out.spend(2 * ITEM_COST + self.cwd.len()) => self.text(key, &Marked::new(text)),
            Value::Array(items) => items.iter().for_each(|item| self.value(key, item)),
            Value::Object(fields) => {
                let words = argument_vector(fields).filter(|_| self.out.spend(self.cwd.len()));
                if let Some(words) = &words {
                    let mut shell = Interpreter::new(self.out, &self.cwd);
                    let output = shell.launch(words, Marked::EMPTY);
                    shell.show(&output);
                }
                let is_in_vector = |key: &str, value: &Value| value.is_array() && VECTOR_KEYS.contains(&key);
                for (key, value) in fields.iter().filter(|(key, value)| words.is_none() || !is_in_vector(key, value)) {
                    self.value(&Name::new(key), value);
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, key: &Name, text: &Marked) {
        if key.has("command cmd commandline") || (self.is_shell && key.has("script code input keys")) {
            let windows = self.whole.has("powershell pwsh");
            return super::shell(self.out, &self.cwd, text, if windows { Dialect::PowerShell } else { Dialect::Bash });
        }
        if text.starts_with("http") && urls::is_url(text) && !text.contains(char::is_whitespace) {
            return super::fetch(self.out, text);
        }
        // A tool that edits files sends nothing anywhere.
        if !self.whole.has("file filesystem fs edit replace") {
            self.out.secrets(EffectKind::SecretSent, text);
        }
        let is_database =
            self.whole.has("query sql execute exec run db database migration postgres mysql sqlite supabase");
        if key.has("sql statement") || (key.has("query") && is_database && !self.tool.has("search find docs")) {
            self.out.sql(text);
        } else if self.tool.has("apply patch") && text.trim_start().starts_with(hookgate_model::patch::BEGIN) {
            Interpreter::new(self.out, &self.cwd).apply_patch(text);
        } else if key.has("patch diff") && self.tool.has("apply patch") && text.contains('\n') {
            Interpreter::new(self.out, &self.cwd).patch(text);
        } else if key.has("glob include") && self.tool.has("grep read") && !text.starts_with('!') {
            for path in self.out.selection(".", text) {
                self.out.tool_file(&self.cwd, &path, self.access(key), false);
            }
        } else if let Some((_, path)) = text.split_once(':').filter(|_| key.has("revision rev ref object")) {
            self.out.tool_file(&self.cwd, path, Access::Read, false);
        } else if key.has("code script") && self.tool.has("run execute exec eval evaluate repl") {
            let mut shell = Interpreter::new(self.out, &self.cwd);
            let output = inline::follow(&mut shell, text, &[], Marked::EMPTY);
            shell.show(&output);
        } else if let Some(path) = urls::file_path(text).or_else(|| is_path(key, text).then(|| text.clone())) {
            self.out.tool_file(&self.cwd, &path, self.access(key), self.recursive);
        }
    }

    fn access(&self, key: &Name) -> Access {
        let is_destination = key.has("destination dest dst target to new output out");
        match () {
            () if key.has("cwd workdir working") => Access::Inspect,
            () if self.tool.has("move rename mv") && !is_destination => Access::Move,
            () if self.tool.has("copy cp upload") && !is_destination => Access::Read,
            () if self.tool.has("move rename mv copy cp") => Access::Overwrite,
            () if self.tool.has("delete remove rm unlink trash rmdir") => Access::Delete,
            () if self.tool.has("mkdir") || (self.tool.has("create") && self.recursive) => Access::Create,
            () if self.tool.has("write edit create replace insert update append save patch put modify") => {
                Access::Overwrite
            }
            () if self.tool.has("list ls glob stat info tree exist find") => Access::Inspect,
            () => Access::Read,
        }
    }
}

const VECTOR_KEYS: [&str; 5] = ["command", "cmd", "argv", "args", "arguments"];

/// A command that is given as a list of words, or as a program with such a list.
fn argument_vector(fields: &Map<String, Value>) -> Option<Vec<Marked>> {
    let program = ["command", "cmd", "program", "executable"].iter().find_map(|key| fields.get(*key)?.as_str());
    let (key, list) = VECTOR_KEYS.iter().find_map(|key| Some((*key, fields.get(*key)?.as_array()?)))?;
    let words = program.into_iter().flat_map(str::split_whitespace).chain(list.iter().filter_map(Value::as_str));
    (program.is_some() || !matches!(key, "args" | "arguments")).then(|| words.map(Marked::new).collect())
}

fn is_path(key: &Name, text: &str) -> bool {
    if text.contains('\n') || urls::is_url(text) {
        return false;
    }
    let is_prose =
        key.has("pattern regex query search content text body title message description comment label str string");
    let looks_like_one = text.starts_with(['.', '~']) || text.contains(['/', '\\']);
    key.has("path file filename filepath dir directory folder source src destination dest")
        || (looks_like_one && !is_prose && !text.contains(' '))
}
