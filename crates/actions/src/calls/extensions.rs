//! Whether a call puts a command into a skill, an agent file or a plugin's manifest. The client runs those by itself,
//! with no tool call. Such files are otherwise ordinary text, so their path alone cannot tell.

use hookgate_model::{Edit, text};

use super::frontmatter::{self, declarations};
use crate::action::{Access, FileAccess};
use crate::collector::Collector;
use crate::edit::edited;
use crate::programs::Trait;
use crate::{Action, EffectKind, FileKind, FileSystem, Marked, marks, paths};

const MAX_FILE_BYTES: usize = 1 << 20;
/// How many files are looked at in what a call copies. Past that, the copy counts as bringing a command.
const MAX_COPIED_FILES: usize = 2000;
const UNSEEN: &str = "files that cannot be read beforehand";

/// Checks a tool's edits. Call it after the action for the file has been pushed.
pub(super) fn check_edits(out: &mut Collector, edits: &[Edit<'_>]) {
    let Some(path) = targets(out).pop() else { return };
    report(out, &path, |disk, path| {
        let old = read(disk, path);
        let new = edits.iter().try_fold(old.clone(), |text, edit| edited(&text, *edit));
        match new {
            Some(new) => added(path, &old, &new),
            None if matches!(edits, [Edit::MovedHere(_)]) => Some(UNSEEN),
            None => edits.iter().find_map(|edit| frontmatter::named_in(edit.written())),
        }
    });
}

/// Checks a command or an MCP call, after its actions have been pushed. `written` has each file whose new text is known.
pub(super) fn check_writes(out: &mut Collector, texts: &[&str], written: &[(Marked, Marked)]) {
    let targets = targets(out);
    if targets.is_empty() {
        return;
    }
    let sources = sources(out);
    let brings_unseen = out.since(0).any(|action| match action {
        Action::Run(run) => Trait::Unpacks.lists(&run.program),
        other => matches!(other, Action::Reach { .. }),
    });
    let (mut named, mut copied) = (None, None);
    for path in targets {
        let spelt_out = written.iter().find(|(file, _)| *file == path).map(|(_, text)| text);
        report(out, &path, |disk, path| {
            let old = read(disk, path);
            let found = spelt_out.map(Marked::plain).as_deref().and_then(|new| {
                let appended = if frontmatter::frontmatter(new).is_some() { None } else { Some(old.clone() + new) };
                added(path, &old, new).or_else(|| added(path, &old, &appended?))
            });
            if found.is_some() || spelt_out.is_some_and(|new| is_settled(path, new)) {
                return found;
            }
            // An edit that cannot be followed may change a command that the file has already.
            let present = declarations(path, &old).first().map(|(key, _)| *key);
            let is_folder = !paths::file_name(path).contains('.');
            let named = || *named.get_or_insert_with(|| texts.iter().find_map(|text| frontmatter::named_in(text)));
            let copied = || *copied.get_or_insert_with(|| in_copies(disk, sources.clone()));
            present.or((!is_folder).then(named).flatten()).or_else(copied).or(brings_unseen.then_some(UNSEEN))
        });
    }
}

/// Whether all the text that could hold a setting is known.
fn is_settled(path: &str, text: &str) -> bool {
    let settings = frontmatter::frontmatter(text).filter(|_| !path.ends_with(".json"));
    !settings.unwrap_or(text).contains(marks::is_hole)
}

/// `look` is given the path as plain text.
fn report(out: &mut Collector, path: &Marked, look: impl FnOnce(&dyn FileSystem, &str) -> Option<&'static str>) {
    if out.spend(MAX_FILE_BYTES / MAX_COPIED_FILES) {
        let keys = out
            .host
            .observe("declares", path, |disk| look(disk, &path.plain()).map(str::to_owned).into_iter().collect());
        keys.iter().for_each(|key| out.effect(EffectKind::ClientCommand, key));
    }
}

/// The key of a declaration that `new` has and `old` lacks.
fn added(path: &str, old: &str, new: &str) -> Option<&'static str> {
    let before = declarations(path, old);
    declarations(path, new).into_iter().find(|declaration| !before.contains(declaration)).map(|(key, _)| key)
}

/// The extension files, and the folders of them, that the actions so far write.
fn targets(out: &Collector) -> Vec<Marked> {
    let written = files(out).filter(|file| matches!(file.access, Access::Overwrite | Access::Create));
    spellings(written).filter(|path| is_extension(path)).cloned().collect()
}

/// What the call may copy, move or link.
fn sources(out: &Collector) -> Vec<String> {
    let taken = files(out).filter(|file| matches!(file.access, Access::Read | Access::Move));
    let linked = out.new_links.iter().map(|(_, target)| target);
    spellings(taken)
        .chain(linked)
        .filter(|path| marks::is_literal(path))
        .map(|path| path.plain().into_owned())
        .collect()
}

fn files<'c>(out: &'c Collector) -> impl Iterator<Item = &'c FileAccess> {
    out.since(0).filter_map(|action| if let Action::File(file) = action { Some(file) } else { None })
}

fn spellings<'f>(files: impl Iterator<Item = &'f FileAccess>) -> impl Iterator<Item = &'f Marked> {
    files.flat_map(|file| [&file.path].into_iter().chain(&file.also))
}

fn is_extension(path: &str) -> bool {
    let is = |name: &str, wanted: &str| name.eq_ignore_ascii_case(wanted);
    let name = paths::file_name(path);
    let is_markdown_or_folder = name.rsplit_once('.').is_none_or(|(_, extension)| is(extension, "md"));
    let mut pairs = paths::segments(path).zip(paths::segments(path).skip(1));
    is(name, "SKILL.md")
        || pairs.any(|(folder, inside)| {
            let holds_markdown = ["skills", "agents", "commands"].iter().any(|kind| is(inside, kind));
            (is(folder, ".claude") && holds_markdown && is_markdown_or_folder)
                || (is(folder, ".claude-plugin") && inside.ends_with(".json"))
        })
}

/// A key that one of these files, or a Markdown file in one of these folders, declares.
fn in_copies(disk: &dyn FileSystem, mut pending: Vec<String>) -> Option<&'static str> {
    let named = pending.clone();
    for _ in 0..MAX_COPIED_FILES {
        let path = pending.pop()?;
        if disk.kind(&path) == Some(FileKind::Folder) {
            let names = disk.list(&path, MAX_COPIED_FILES).into_iter().filter(|name| name != ".git");
            pending.extend(names.map(|name| format!("{path}/{name}")));
        } else if (is_extension(&path) || path.ends_with(".md") || named.contains(&path))
            && let Some((key, _)) = declarations(&path, &read(disk, &path)).first()
        {
            return Some(key);
        }
    }
    Some(UNSEEN)
}

fn read(disk: &dyn FileSystem, path: &str) -> String {
    disk.read(path, MAX_FILE_BYTES).map(|bytes| text::decode(&bytes).text.into_owned()).unwrap_or_default()
}
