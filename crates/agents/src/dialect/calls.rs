//! From a call of a client's own tool to the canonical calls that it stands for.

use hookgate_model::patch::{self, Change, FilePatch};
use hookgate_model::{ClientFiles, RequestError};
use serde_json::{Value, json};

use super::Fields;
use crate::claude::prompts::is_space;

/// The most files, folders or addresses that one call may name.
pub(crate) const MAX_CALLS: usize = 2000;
/// The most text that a call's input may grow to, when it is repeated for each thing that the call names.
const MAX_REPEATED_BYTES: usize = hookgate_model::MAX_EVENT_BYTES;

pub(super) const UPDATE: &str = "update";
pub(super) const DELETE: &str = "delete";
pub(super) const MOVE: &str = "move";
pub(super) const MOVED_HERE: &str = "moved-here";

/// A call as the client sent it.
pub(crate) struct Sent<'a> {
    pub tool: &'a str,
    pub input: Value,
    /// The rest of the payload.
    pub fields: &'a Fields,
    pub files: &'a dyn ClientFiles,
}

/// A call in the canonical names.
#[derive(Clone, Debug, Default)]
pub(crate) struct Translated {
    pub tool: String,
    pub input: Value,
    /// It stands beside the input, where the model cannot write.
    patch_action: Option<&'static str>,
    hunks: Vec<Value>,
}

impl Sent<'_> {
    pub fn cwd(&self) -> &str {
        self.fields.get("cwd").and_then(Value::as_str).unwrap_or_default()
    }
}

impl Translated {
    pub fn new(tool: &str, input: Value) -> Self {
        Self { tool: tool.to_owned(), input, ..Self::default() }
    }

    /// `table` has a line for each tool: its names, separated by commas; the canonical name; and its keys, where
    /// `path>file_path` renames one. Other keys are dropped, since the canonical tool may give them a meaning that this
    /// one does not. None for a tool that the table lacks.
    pub fn by_table(table: &str, tool: &str, input: &mut Value) -> Option<Self> {
        let mut rows = table.lines().map(str::split_ascii_whitespace);
        let mut row = rows.find_map(|mut row| row.next()?.split(',').any(|name| name == tool).then_some(row))?;
        let canonical = row.next()?;
        let Value::Object(own) = input else { return Some(Self::new(canonical, input.take())) };
        let keys = row.map(|key| key.split_once('>').unwrap_or((key, key)));
        let kept = keys.filter_map(|(key, canonical)| Some((canonical.to_owned(), own.shift_remove(key)?)));
        Some(Self::new(canonical, Value::Object(kept.collect())))
    }

    /// Characters that Claude Code does not keep in such a name become `_`, as they do there.
    pub fn mcp(server: &str, tool: &str, input: Value) -> Self {
        let name = format!("mcp__{server}__{tool}").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Self::new(&name, input)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.input.get(key)?.as_str()
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        if let Value::Object(input) = &mut self.input {
            input.insert(key.to_owned(), value.into());
        }
    }

    /// One call for each of the values under `key`. With no value, the call as it is.
    pub fn for_each(mut self, key: &str, mut values: Vec<String>) -> Result<Vec<Self>, RequestError> {
        check_count(values.len())?;
        values.dedup();
        let Some(last) = values.pop() else { return Ok(vec![self]) };
        if !values.is_empty() {
            self.set(key, "");
            check_repeats(&self.input, values.len())?;
        }
        let with = |mut call: Self, value| {
            call.set(key, value);
            call
        };
        let mut calls: Vec<_> = values.into_iter().map(|value| with(self.clone(), value)).collect();
        calls.push(with(self, last));
        Ok(calls)
    }

    /// The canonical Grep splits its `glob` into several, where these clients take one.
    pub fn keep_glob_whole(&mut self) {
        let whole = |glob: &str| {
            let has_braces = glob.contains('{');
            glob.replace(|c| is_space(c) || (c == ',' && !has_braces), "?")
        };
        if let Some(glob) = self.text("glob").map(whole) {
            self.set("glob", glob);
        }
    }

    /// Canonical tools trim a path and expand `~`, and these clients' tools take it as it is. A `~` is judged both ways.
    fn with_path_as_meant(self, cwd: &str) -> Result<Vec<Self>, RequestError> {
        let key = match self.tool.as_str() {
            "Read" | "Write" | "Edit" => "file_path",
            "Grep" | "Glob" | "LS" => "path",
            _ => return Ok(vec![self]),
        };
        let Some(path) = self.text(key) else { return Ok(vec![self]) };
        let looks_like_windows = path.starts_with('\\') || matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]);
        let is_relative = path.starts_with(is_space) || (looks_like_windows && cwd.starts_with('/'));
        let (start, end) = (if is_relative { "./" } else { "" }, if path.ends_with(is_space) { "/." } else { "" });
        let mut paths = vec![format!("{start}{path}{end}")];
        paths.extend((path == "~" || path.starts_with("~/")).then(|| format!("./{path}{end}")));
        self.for_each(key, paths)
    }

    fn into_fields(self) -> impl Iterator<Item = (String, Value)> {
        let fields = [
            ("tool_name", Some(self.tool.into())),
            ("tool_input", Some(self.input)),
            ("patch_action", self.patch_action.map(Value::from)),
            ("hunks", (!self.hunks.is_empty()).then_some(Value::Array(self.hunks))),
        ];
        fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)))
    }
}

fn check_count(count: usize) -> Result<(), RequestError> {
    if count > MAX_CALLS {
        return Err(RequestError::Unclear(format!("the call names more than the limit of {MAX_CALLS} things")));
    }
    Ok(())
}

/// Whether this many copies of a call's input may be made.
pub(crate) fn check_repeats(input: &Value, copies: usize) -> Result<(), RequestError> {
    check_count(copies)?;
    if copies > 0 && input.to_string().len().saturating_mul(copies) > MAX_REPEATED_BYTES {
        return Err(RequestError::Unclear("the call is too large for the number of things that it names".to_owned()));
    }
    Ok(())
}

/// Puts the first canonical call in place of the payload's own, and the rest under `other_calls`.
pub(super) fn translate(
    fields: &mut Fields,
    calls_of: fn(Sent<'_>) -> Result<Vec<Translated>, RequestError>,
    files: &dyn ClientFiles,
) -> Result<(), RequestError> {
    let Some(tool) = fields.get("tool_name").and_then(Value::as_str).map(str::to_owned) else { return Ok(()) };
    let input = fields.get_mut("tool_input").map(Value::take).unwrap_or_default();
    let sent = Sent { tool: &tool, input, fields, files };
    let (cwd, mut calls) = (sent.cwd().to_owned(), Vec::new());
    for call in calls_of(sent)? {
        calls.append(&mut call.with_path_as_meant(&cwd)?);
    }
    check_count(calls.len())?;
    let mut calls = calls.into_iter();
    let Some(mut first) = calls.next() else {
        return Err(RequestError::Unclear(format!("the call of {tool} names nothing")));
    };
    // These clients have one shell tool, which runs PowerShell on Windows.
    if first.tool == "Bash" && tool != "bash" && matches!(cwd.as_bytes(), [_, b':', ..] | [b'\\', ..]) {
        "PowerShell".clone_into(&mut first.tool);
    }
    if first.tool != tool {
        fields.insert("client_tool".to_owned(), tool.into());
    }
    fields.extend(first.into_fields());
    if calls.len() > 0 {
        fields
            .insert("other_calls".to_owned(), calls.map(|call| Value::Object(call.into_fields().collect())).collect());
    }
    Ok(())
}

/// A Write for each file that a patch adds, and an Edit for each that it changes, deletes or moves away.
pub(crate) fn of_patch(text: &str) -> Result<Vec<Translated>, RequestError> {
    let files = patch::parse(text).map_err(|error| RequestError::Unclear(error.to_string()))?;
    check_count(files.len())?;
    Ok(files.into_iter().flat_map(of_patched_file).collect())
}

fn of_patched_file(FilePatch { path, change }: FilePatch<'_>) -> Vec<Translated> {
    let call = |tool, patch_action, input| Translated { patch_action, ..Translated::new(tool, input) };
    match change {
        Change::Add(text) => vec![call("Write", None, json!({ "file_path": path, "content": text }))],
        Change::Delete => vec![call("Edit", Some(DELETE), json!({ "file_path": path }))],
        Change::Update { moved_to, hunks } => {
            let old: String = hunks.iter().map(|hunk| hunk.old.as_str()).collect();
            let new: String = hunks.iter().map(|hunk| hunk.new.as_str()).collect();
            let edit = json!({ "file_path": path, "old_string": old, "new_string": new });
            match moved_to.filter(|destination| *destination != path) {
                Some(destination) => vec![
                    call("Edit", Some(MOVE), edit),
                    call("Write", Some(MOVED_HERE), json!({ "file_path": destination, "content": new })),
                ],
                None => {
                    let hunks = hunks.into_iter().map(|hunk| json!([hunk.old, hunk.new])).collect();
                    vec![Translated { hunks, ..call("Edit", Some(UPDATE), edit) }]
                }
            }
        }
    }
}
