//! The dependencies that a call adds by changing a manifest.

use std::collections::{BTreeMap, BTreeSet};

use hookgate_model::Edit;
use hookgate_packages::{Entry, Format};

use super::entries::{add, unknown_dependency};
use super::project::{Project, entries_in, entries_in_written};
use super::tools::Tool;
use crate::action::Access;
use crate::collector::Collector;
use crate::edit::edited;
use crate::marked::{Marked, ToMarked};
use crate::{Action, marks, paths};

/// Programs and subcommands that only put back what was committed, list what is installed, or lay a file out.
const ADD_NOTHING: [&str; 8] = ["git", "freeze", "export", "compile", "prettier", "sort", "cd", "source"];

/// After the action for a tool that spells out its edits.
pub fn check_edits(out: &mut Collector, edits: &[Edit<'_>]) {
    for (path, format) in written_manifests(out) {
        changed(out, &path, format, &BTreeMap::new(), |project| match edits {
            [] | [Edit::MovedHere(_)] => vec![unknown_dependency()],
            [Edit::Whole(text)] => entries_in(format, text),
            _ => {
                let apply =
                    |old: &str| edits.iter().try_fold(old.replace("\r\n", "\n"), |text, edit| edited(&text, *edit));
                let new = project.observe("edited-packages", &path, |old| Some(entries_in(format, &apply(old)?)));
                new.unwrap_or_else(|| edits.iter().flat_map(|edit| added_by(format, *edit)).collect())
            }
        });
    }
}

/// What an edit seems to add, where the file is not there to apply it to.
fn added_by(format: Format, edit: Edit<'_>) -> Vec<Entry> {
    let before = match edit {
        Edit::Replace { old, .. } | Edit::Hunk { old, .. } => format.read_fragment(old),
        Edit::Whole(_) | Edit::MovedHere(_) => Vec::new(),
    };
    let before = BTreeSet::from_iter(before);
    format.read_fragment(edit.written()).into_iter().filter(|entry| !before.contains(entry)).collect()
}

/// After the actions of a command. `written` has the text of each file that it spells out.
pub fn check_writes(out: &mut Collector, written: &[(Marked, Marked)]) {
    let manifests = written_manifests(out);
    if manifests.is_empty() {
        return;
    }
    let written: BTreeMap<Marked, Marked> = written.iter().cloned().collect();
    let adds_nothing = |action: &Action| match action {
        Action::Run(run) if run.words.first().is_some_and(|word| word.text == "apply") => false,
        Action::Run(run) => {
            let names = [&run.program].into_iter().chain(run.words.iter().take(2).map(|word| &word.text));
            names.into_iter().any(|name| ADD_NOTHING.contains(&name.as_str()))
                || run.options.iter().any(|option| run.program == "python" && option.is("-m"))
        }
        _ => true,
    };
    let is_harmless = out.since(0).all(adds_nothing);
    for (path, format) in manifests {
        changed(out, &path, format, &written, |_| match written.get(&path) {
            Some(text) if !text.trim().chars().all(marks::is_hole) || text.trim().is_empty() => {
                entries_in_written(format, text)
            }
            _ if is_harmless => Vec::new(),
            _ => vec![unknown_dependency()],
        });
    }
}

/// After an MCP call's actions. Which of its texts goes into the file is not known, so each counts.
pub fn check_texts(out: &mut Collector, texts: &[&str]) {
    for (path, format) in written_manifests(out) {
        if !out.spend(texts.iter().map(|text| text.len() + 1).sum()) {
            return;
        }
        let contents = texts.iter().filter(|text| Format::of_manifest(text).is_none());
        changed(out, &path, format, &BTreeMap::new(), |_| {
            contents.flat_map(|text| entries_in_written(format, &Marked::new(text))).collect()
        });
    }
}

fn written_manifests(out: &Collector) -> BTreeMap<Marked, Format> {
    let files = out.since(0).filter_map(|action| if let Action::File(file) = action { Some(file) } else { None });
    let paths = files
        .filter(|file| file.access == Access::Overwrite)
        .flat_map(|file| [&file.path].into_iter().chain(&file.also));
    paths.filter_map(|path| Some((path.clone(), Format::of_manifest(path)?.0))).collect()
}

/// Adds the dependencies that the file will have and does not have now. Under a new registry, all of them are new.
fn changed(
    out: &mut Collector,
    path: &Marked,
    format: Format,
    written: &BTreeMap<Marked, Marked>,
    new_entries: impl FnOnce(&mut Project) -> Vec<Entry>,
) {
    let (tool, folder) = (Tool::of_manifest(format), paths::parent(path).to_marked());
    let mut project = Project { out, tool, folder: folder.clone(), written, variables: &[], saved: None };
    let (new, old) = (new_entries(&mut project), project.on_disk(path, format).unwrap_or_default());
    let known: BTreeSet<&Entry> = old.iter().filter(|entry| **entry != unknown_dependency()).collect();
    let mut added: Vec<Entry> = new.iter().filter(|entry| !known.contains(entry)).cloned().collect();
    if added.iter().any(|entry| matches!(entry, Entry::Registry(_) | Entry::Extra(_) | Entry::Named(..))) {
        added.extend(if new.iter().any(|entry| entry.dependency().is_some()) { &new } else { &old }.iter().cloned());
    }
    let added = project.with_includes(added, &folder);
    if added.iter().any(|entry| entry.dependency().is_some()) {
        let settings = [new, old, project.settings(&added, false)].concat();
        add(project.out, tool.ecosystem, &added, &settings);
    }
}
