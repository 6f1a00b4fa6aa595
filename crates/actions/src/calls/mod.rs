//! From what a request wants to its actions.

mod extensions;
mod frontmatter;
mod mcp;
mod mcp_deletes;
mod project_settings;
mod search;
mod settings;

use std::collections::BTreeMap;

use hookgate_model::{Edit, FileUse, Language, Loss, Request, Sender, Want, texts_in};
use hookgate_shell::Dialect;

use crate::action::{Access, FileAccess};
use crate::collector::Collector;
use crate::contents::{self, Protections};
use crate::facts::CWD;
use crate::interpreter::Interpreter;
use crate::marked::{Marked, marked};
use crate::{Action, EffectKind, HostMachine, LimitError, TracedAction, glob, marks, paths, urls};

/// What the request does. Never empty.
pub fn actions_of(request: &Request<'_>, host: &HostMachine) -> Result<Vec<TracedAction>, LimitError> {
    actions_and_losses_of(request, host).map(|(actions, _)| actions)
}

/// The same, with what the request destroys on this machine.
pub fn actions_and_losses_of(
    request: &Request<'_>,
    host: &HostMachine,
) -> Result<(Vec<TracedAction>, Vec<Loss>), LimitError> {
    of_each_call(request, host, None)
}

/// As [`actions_and_losses_of`], and what the contents of files add: the protected files that a search or an archive takes, and the
/// credentials that are read or written.
pub fn actions_with_contents(
    request: &Request<'_>,
    host: &HostMachine,
    protections: &dyn Protections,
) -> Result<(Vec<TracedAction>, Vec<Loss>), LimitError> {
    of_each_call(request, host, Some(protections))
}

fn of_each_call(
    request: &Request<'_>,
    host: &HostMachine,
    protections: Option<&dyn Protections>,
) -> Result<(Vec<TracedAction>, Vec<Loss>), LimitError> {
    let (mut all, mut losses) = (Vec::new(), Vec::new());
    for (call, wants) in request.wants_by_call().enumerate() {
        let mut out = collect(request, wants, host);
        losses.append(&mut out.losses);
        let trace = std::mem::take(&mut out.trace);
        let mut actions = out.finish()?;
        if let Some(protections) = protections {
            contents::inspect(&mut actions, &trace, wants, host, protections);
        }
        if call == 0 {
            all = actions;
        } else {
            all.extend(actions.into_iter().map(|action| TracedAction { call, ..action }));
        }
    }
    if request.call_count() > 1
        && request.event.spec().tool_gate
        && matches!(request.wants.last(), Some(Want::Patch { .. } | Want::File { .. }))
    {
        refuse_second_write(&all)?;
    }
    Ok((all, losses))
}

/// Each change is judged against the file as it is now, which says nothing of one that comes on top of another.
fn refuse_second_write(actions: &[TracedAction]) -> Result<(), LimitError> {
    let mut writers = BTreeMap::new();
    for traced in actions {
        let Action::File(file @ FileAccess { access: Access::Overwrite, .. }) = &traced.action else { continue };
        let real = file.also.last().unwrap_or(&file.path);
        if writers.insert(real, traced.call).is_some_and(|earlier| earlier != traced.call) {
            return Err(LimitError(format!("the call writes {} twice", crate::action::shown(real))));
        }
    }
    Ok(())
}

fn collect<'h>(request: &Request<'_>, wants: &[Want<'_>], host: &'h HostMachine) -> Collector<'h> {
    let cwd = request.cwd.map(Marked::new).or_else(|| host.project().cloned()).unwrap_or_default();
    let cwd = paths::tidy(&paths::join("/", &cwd));
    let mut out = Collector::new(host, wants.iter().map(text_size).sum());
    // Once a call has run, its scripts may no longer be what they were, and there is nothing left to stop.
    out.reads_scripts = request.event.spec().tool_gate;
    out.history.note_variable(CWD, std::slice::from_ref(&cwd));
    wants.iter().for_each(|want| add(&mut out, &cwd, want));
    if out.actions.is_empty() {
        out.push(Action::Other { name: Marked::new(request.tool.unwrap_or(request.event.name())) });
    }
    out
}

/// The work that a request may cause grows with this.
fn text_size(want: &Want<'_>) -> usize {
    match want {
        Want::Shell { text, .. } | Want::Send { text } | Want::Prompt { text, .. } => text.len(),
        Want::Mcp { arguments, .. } => texts_in(arguments).iter().map(|text| text.len()).sum(),
        _ => 0,
    }
}

fn add(out: &mut Collector, cwd: &Marked, want: &Want<'_>) {
    match *want {
        Want::Shell { text, language: Language::Bash } => shell(out, cwd, &Marked::new(text), Dialect::Bash),
        Want::Shell { text, language: Language::PowerShell } => {
            shell(out, cwd, &Marked::new(text), Dialect::PowerShell)
        }
        Want::File { path, usage: FileUse::Read } => out.tool_file(cwd, &Marked::new(path), Access::Read, false),
        Want::File { path, usage: FileUse::Inspect } => out.tool_file(cwd, &Marked::new(path), Access::Inspect, false),
        Want::File { path, usage: FileUse::Create } => out.tool_file(cwd, &Marked::new(path), Access::Create, false),
        Want::File { path, usage: FileUse::Delete } => out.tool_file(cwd, &Marked::new(path), Access::Delete, false),
        Want::File { path, usage: FileUse::Move } => out.tool_file(cwd, &Marked::new(path), Access::Move, false),
        Want::Patch { path, ref edits } => {
            let losses = out.losses.len();
            out.tool_file(cwd, &Marked::new(path), Access::Overwrite, false);
            // An edit keeps the rest of the file, and the call itself has the text that it replaces.
            if !edits.iter().any(|edit| matches!(edit, Edit::Whole(_) | Edit::MovedHere(_))) {
                out.losses.truncate(losses);
            }
            project_settings::check_edits(out, edits);
            extensions::check_edits(out, edits);
            crate::packages::check_edits(out, edits);
        }
        Want::List { folder, glob } => list(out, cwd, &Marked::new(folder), &Marked::new(glob)),
        Want::Search(ref search) => search::add(out, cwd, search),
        Want::Fetch { url } => fetch(out, &Marked::new(url)),
        Want::Send { text } => out.secrets(EffectKind::SecretSent, text),
        Want::Mcp { server, tool, arguments } => {
            mcp::add(out, cwd, server, tool, arguments);
            // The server may work on another machine's files.
            out.losses.extend(out.losses.last().map(|_| Loss::Unknown));
            extensions::check_writes(out, &texts_in(arguments), &[]);
            crate::packages::check_texts(out, &texts_in(arguments));
            mcp_deletes::add(out, tool, arguments);
        }
        Want::McpResource { server, uri } => {
            out.push(Action::Mcp { server: Marked::new(server), tool: Marked::new("resources/read") });
            urls::file_path(&Marked::new(uri)).into_iter().for_each(|path| out.file(cwd, &path, Access::Read, false));
        }
        Want::Prompt { text, ref mentions } => prompt(out, cwd, text, mentions),
        Want::Message(ref message) if message.sender == Sender::Outside => {
            prompt(out, cwd, message.text, &message.mentions);
        }
        Want::Message(ref message) => prompt(out, cwd, message.text, &[]),
        Want::Settings(scope) => settings::changed(out, cwd, scope),
    }
}

fn shell(out: &mut Collector, cwd: &Marked, command: &Marked, dialect: Dialect) {
    let mut interpreter = Interpreter::new(out, cwd);
    let output = interpreter.subshell(|shell| shell.source(command, dialect, Marked::EMPTY));
    interpreter.show(&output);
    let written = interpreter.into_written();
    project_settings::check_command(out, command, dialect, &written);
    extensions::check_writes(out, &[command], &written);
    crate::packages::check_writes(out, &written);
}

fn fetch(out: &mut Collector, url: &Marked) {
    if out.reach(url) {
        out.secrets(EffectKind::SecretSent, &urls::percent_decoded(url));
    }
}

fn list(out: &mut Collector, cwd: &Marked, folder: &Marked, pattern: &Marked) {
    for one in glob::alternatives(pattern).unwrap_or_else(|| vec!["**".to_owned()]) {
        if !out.spend(folder.len()) {
            break;
        }
        let is_absolute = one.starts_with(['/', '~']) || paths::from_windows(&one).is_some();
        let folder = if is_absolute { Marked::default() } else { marked!("{folder}/") };
        out.tool_file(cwd, &(folder + &marks::globbed(&one)), Access::Inspect, false);
    }
}

fn prompt(out: &mut Collector, cwd: &Marked, text: &str, mentions: &[&str]) {
    out.secrets(EffectKind::SecretInPrompt, text);
    mentions.iter().for_each(|path| out.tool_file(cwd, &Marked::new(path), Access::Read, false));
}
