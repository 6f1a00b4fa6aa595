//! Gemini's tools, and what they make of their input after the hook has seen it.

use hookgate_model::{RequestError, texts_in};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::claude::prompts::is_space;
use crate::dialect::calls::{MAX_CALLS, Sent, Translated};

pub(super) const SHELL: &str = "run_shell_command";

const TOOLS: &str = "
    run_shell_command Bash command description is_background>run_in_background additional_permissions>dangerouslyDisableSandbox
    read_file Read file_path start_line>offset
    replace Edit file_path old_string new_string allow_multiple>replace_all
    write_file Write file_path content
    grep_search,search_file_content Grep pattern dir_path>path include>glob include_pattern>glob no_ignore context before>-B after>-A
    glob Glob pattern dir_path>path
    list_directory LS dir_path>path ignore
    web_fetch WebFetch url prompt
    google_web_search WebSearch query
    read_mcp_resource ReadMcpResourceTool uri
    list_mcp_resources ListMcpResourcesTool serverName>server
    read_background_output BashOutput pid>bash_id
    list_background_processes,tracker_list_tasks,tracker_visualize TaskList
    write_todos,update_topic TodoWrite todos
    tracker_create_task TaskCreate title>subject description
    tracker_update_task,tracker_add_dependency TaskUpdate id>taskId title>subject description status
    tracker_get_task TaskGet id>taskId
    invoke_agent Agent agent_name>subagent_type prompt
    complete_task SubagentHandback
    activate_skill Skill name>skill
    get_internal_docs ToolSearch path>query
    ask_user AskUserQuestion questions
    enter_plan_mode EnterPlanMode
    exit_plan_mode ExitPlanMode";

/// A search with few matches shows up to this many lines around them, unasked.
const ADDED_CONTEXT: u64 = 50;
/// How often a path may be percent-decoded on its way to the disk.
const MAX_DECODINGS: usize = 3;

pub(super) fn calls(mut sent: Sent<'_>) -> Result<Vec<Translated>, RequestError> {
    if let Some(server) = sent.fields.get("mcp_context").filter(|context| !context.is_null()) {
        let name = |key| server.get(key).and_then(Value::as_str).ok_or(RequestError::MissingField("mcp_context"));
        return Ok(vec![Translated::mcp(name("server_name")?, name("tool_name")?, sent.input)]);
    }
    if sent.tool == "read_many_files" {
        return Ok(many_files(&sent.input));
    }
    let Some(mut call) = Translated::by_table(TOOLS, sent.tool, &mut sent.input) else {
        return Ok(vec![Translated::new(sent.tool, sent.input)]);
    };
    let key = match call.tool.as_str() {
        "WebFetch" => {
            let urls = ["url", "prompt"].into_iter().filter_map(|key| call.text(key)).flat_map(urls_in).collect();
            return call.for_each("url", urls);
        }
        "ReadMcpResourceTool" => {
            // The client looks for the resource on every server, unless the address starts with the name of one.
            let uri = call.text("uri").unwrap_or_default().to_owned();
            let (server, rest) = uri.split_once(':').unwrap_or_default();
            call.set("server", server);
            return call.for_each("uri", rest.contains(':').then(|| rest.to_owned()).into_iter().collect());
        }
        "Edit" => check_is_there(&call, &sent).map(|()| "file_path")?,
        "Read" | "Write" => "file_path",
        "Grep" => {
            set_search_options(&mut call, &sent.input);
            "path"
        }
        "Glob" => "path",
        _ => return Ok(vec![call]),
    };
    let paths = call.text(key).map(spellings).unwrap_or_default();
    call.for_each(key, paths)
}

/// Every path that the client may make of this one. It drops NULs and a leading `@`, and decodes `%2E`.
fn spellings(path: &str) -> Vec<String> {
    let path = path.replace('\0', "");
    let bare = path.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']).to_owned());
    let decoded = |path: &String| Some(percent_decode_str(path).decode_utf8().ok()?.into_owned());
    let mut paths = Vec::new();
    for start in [path].into_iter().chain(bare.filter(|bare| !bare.is_empty())) {
        // The client decodes a path once it is absolute, so a decoded `/` at the start does not make it so.
        let is_relative = !start.starts_with('/');
        let all = std::iter::successors(Some(start), decoded).take(1 + MAX_DECODINGS);
        paths.extend(all.map(|path| if is_relative && path.starts_with('/') { format!(".{path}") } else { path }));
    }
    paths
}

/// Where a relative path names no file, the client edits any file in the workspace whose path ends so.
fn check_is_there(call: &Translated, sent: &Sent<'_>) -> Result<(), RequestError> {
    let path = call.text("file_path").unwrap_or_default();
    let is_searched_for = !is_absolute(path) && call.text("old_string") != Some("");
    if is_searched_for && sent.files.is_missing(&resolved(sent.cwd(), path)) {
        let cause =
            "the file to edit is not at that relative path, and another would be chosen unless the path is absolute";
        return Err(RequestError::Unclear(cause.to_owned()));
    }
    Ok(())
}

fn is_absolute(path: &str) -> bool {
    std::path::Path::new(path).is_absolute()
}

pub(super) fn resolved(cwd: &str, path: &str) -> String {
    match path {
        "" | "." => cwd.to_owned(),
        _ if is_absolute(path) => path.to_owned(),
        _ => format!("{cwd}/{path}"),
    }
}

/// `rest` has the keys that the table did not take.
fn set_search_options(call: &mut Translated, rest: &Value) {
    let is_on = |key| rest.get(key) == Some(&Value::Bool(true));
    call.set("output_mode", if is_on("names_only") { "files_with_matches" } else { "content" });
    call.set("-i", !is_on("case_sensitive"));
    if call.input.get("context").is_none_or(Value::is_null) {
        call.set("context", ADDED_CONTEXT);
    }
    if let Some(text) = call.text("pattern").filter(|_| is_on("fixed_strings")) {
        let escaped = text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]));
        call.set("pattern", escaped.collect::<String>());
    }
    call.keep_glob_whole();
}

/// Each entry is a file, a folder or a glob. All that it selects is shown, as by a search that matches every line.
fn many_files(input: &Value) -> Vec<Translated> {
    let takes_ignored = input.pointer("/file_filtering_options/respect_git_ignore") == Some(&Value::Bool(false));
    let entries = ["include", "paths"].into_iter().filter_map(|key| input.get(key)).flat_map(texts_in);
    let calls = entries.take(1 + MAX_CALLS).flat_map(|entry| {
        let search = json!({ "pattern": "", "path": entry, "output_mode": "content", "no_ignore": takes_ignored });
        let mut search = Translated::new("Grep", search);
        let Some(fixed) = entry.find(['*', '?', '[', '{', '(']).and_then(|wildcard| entry.get(..wildcard)) else {
            return vec![Translated::new("Read", json!({ "file_path": entry })), search];
        };
        let (folder, glob) = entry.split_at(fixed.rfind('/').map_or(0, |slash| slash + 1));
        search.set("path", folder);
        search.set("glob", glob);
        search.keep_glob_whole();
        vec![search]
    });
    calls.collect()
}

/// The client takes each word that has `://` in it. To JavaScript, U+0085 does not end a word.
fn urls_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c| is_space(c) && c != '\u{85}').filter(|word| word.contains("://"));
    let urls = words.map(|word| word.trim_start_matches(|c: char| !c.is_ascii_alphabetic()));
    urls.take(1 + MAX_CALLS)
        .map(|url| url.trim_end_matches(['.', ',', ';', '!', '?', ')', '>', '"', '\'', '`']).to_owned())
}
