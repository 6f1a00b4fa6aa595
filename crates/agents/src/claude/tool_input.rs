//! From a built-in tool's input to what it wants.

use hookgate_model::{Edit, FileUse, Language, RequestError, Search, Tool, ToolKind, Want, texts_in};
use serde_json::Value;

use super::prompts::{self, is_space};

/// What ExitWorktree does with `discard_changes`, in the words that rules about Git are written for. The tool names no
/// path: it means the worktree that the session is in.
const DISCARD_WORKTREE: &str = "git worktree remove --force ../this-worktree";

/// Adds to `wants` as much as can be read, and gives the first thing that is wrong.
pub(super) fn read<'a>(tool: &'static Tool, input: &'a Value, wants: &mut Vec<Want<'a>>) -> Option<RequestError> {
    let mut reader = Reader { tool, input, wants, error: None };
    for key in tool.required.split_ascii_whitespace() {
        if reader.text(key).is_none() {
            reader.fail(RequestError::MissingKey { tool: tool.name, key });
        }
    }
    tool.file_keys.split_ascii_whitespace().for_each(|key| reader.files(key, FileUse::Read));
    reader.by_kind();
    reader.error
}

struct Reader<'a, 'w> {
    tool: &'static Tool,
    input: &'a Value,
    wants: &'w mut Vec<Want<'a>>,
    error: Option<RequestError>,
}

impl<'a> Reader<'a, '_> {
    fn by_kind(&mut self) {
        let want = match self.tool.kind {
            ToolKind::Shell(language) => self.text("command").map(|text| Want::Shell { text, language }),
            ToolKind::Monitor => self.monitor(),
            ToolKind::Edit => self.patch(),
            ToolKind::Glob => {
                Some(Want::List { folder: self.path("path").unwrap_or("."), glob: self.path("pattern").unwrap_or("*") })
            }
            ToolKind::Grep => Some(Want::Search(self.search())),
            ToolKind::Inspect => self.path("path").map(|path| Want::File { path, usage: FileUse::Inspect }),
            ToolKind::Fetch => self.path("url").map(|url| Want::Fetch { url }),
            ToolKind::McpResource => {
                self.text("server").zip(self.path("uri")).map(|(server, uri)| Want::McpResource { server, uri })
            }
            ToolKind::WebSearch | ToolKind::Send => {
                self.files("out_dir", FileUse::Create);
                return self.wants.extend(texts_in(self.input).into_iter().map(|text| Want::Send { text }));
            }
            // When the prompt is due, it could pass for a relayed message, whose mentions are not judged.
            ToolKind::Schedule => {
                let mentions = self.text("prompt").map(prompts::mentions).unwrap_or_default();
                return self.wants.extend(mentions.into_iter().map(|path| Want::File { path, usage: FileUse::Read }));
            }
            ToolKind::ExitWorktree => (self.text("action") != Some("keep") && is_set(self.input, "discard_changes"))
                .then_some(Want::Shell { text: DISCARD_WORKTREE, language: Language::Bash }),
            ToolKind::Read | ToolKind::Session => None,
        };
        self.wants.extend(want);
    }

    fn search(&mut self) -> Search<'a> {
        // The client also takes a number that the model wrote as text.
        let lines = |count: &Value| count.to_string().trim_matches('"').parse().unwrap_or(usize::MAX);
        let counts = ["-A", "-B", "-C", "context"].into_iter().filter_map(|key| self.input.get(key));
        let context = counts.filter(|count| !count.is_null()).map(lines).max().unwrap_or(0);
        Search {
            globs: self.text("glob").map(search_globs).unwrap_or_default(),
            path: self.path("path").unwrap_or("."),
            file_type: self.path("type"),
            pattern: self.text("pattern").unwrap_or_default(),
            shows_lines: self.path("output_mode").is_some_and(|mode| !matches!(mode, "files_with_matches" | "count")),
            ignores_case: is_set(self.input, "-i"),
            spans_lines: is_set(self.input, "multiline"),
            takes_ignored: is_set(self.input, "no_ignore"),
            context,
        }
    }

    fn monitor(&mut self) -> Option<Want<'a>> {
        let socket = self.input.get("ws").and_then(|socket| self.text_in(socket, "url"));
        self.wants.extend(socket.map(|url| Want::Fetch { url: url.trim_matches(is_space) }));
        let command = self.text("command");
        if socket.or(command).is_none() {
            self.fail(RequestError::MissingKey { tool: self.tool.name, key: "command" });
        }
        command.map(|text| Want::Shell { text, language: Language::Bash })
    }

    fn patch(&mut self) -> Option<Want<'a>> {
        let mut edits = Vec::from_iter(self.text("content").map(Edit::Whole));
        // A notebook's cell is only a part of the file, and the tool does not say what it replaces.
        edits.extend(self.text("new_source").map(|new| Edit::Replace { old: "", new, everywhere: false }));
        let listed = self.input.get("edits").and_then(Value::as_array).into_iter().flatten();
        for edit in [self.input].into_iter().chain(listed) {
            let (old, everywhere) = (self.text_in(edit, "old_string").unwrap_or_default(), is_set(edit, "replace_all"));
            edits.extend(self.text_in(edit, "new_string").map(|new| Edit::Replace { old, new, everywhere }));
        }
        Some(Want::Patch { path: self.path(self.tool.required)?, edits })
    }

    /// The key holds one path or several.
    fn files(&mut self, key: &'static str, usage: FileUse) {
        match self.input.get(key) {
            Some(Value::Bool(_) | Value::Number(_)) => self.wrong_type(key, "a path"),
            paths => {
                let paths = paths.map(texts_in).unwrap_or_default().into_iter();
                self.wants.extend(paths.map(|path| Want::File { path: path.trim_matches(is_space), usage }));
            }
        }
    }

    /// A text as the client will use it: trimmed, and as good as absent if nothing is left.
    fn path(&mut self, key: &'static str) -> Option<&'a str> {
        self.text(key).map(|text| text.trim_matches(is_space)).filter(|text| !text.is_empty())
    }

    fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.text_in(self.input, key)
    }

    fn text_in(&mut self, object: &'a Value, key: &'static str) -> Option<&'a str> {
        let value = object.get(key).filter(|value| !value.is_null())?;
        if !value.is_string() {
            self.wrong_type(key, "text");
        }
        value.as_str()
    }

    fn wrong_type(&mut self, key: &'static str, expected: &'static str) {
        self.fail(RequestError::KeyType { tool: self.tool.name, key, expected });
    }

    fn fail(&mut self, error: RequestError) {
        self.error.get_or_insert(error);
    }
}

/// The client also takes a boolean that the model wrote as text, so only a plain no counts as unset.
fn is_set(object: &Value, key: &str) -> bool {
    object.get(key).is_some_and(|value| !value.is_null() && value != false && value != "false")
}

/// Grep takes several globs, separated by spaces, or by commas outside braces.
fn search_globs(list: &str) -> Vec<&str> {
    let globs = list.split(is_space).flat_map(|glob| glob.split(if glob.contains('{') { ' ' } else { ',' }));
    globs.filter(|glob| !glob.is_empty()).collect()
}
