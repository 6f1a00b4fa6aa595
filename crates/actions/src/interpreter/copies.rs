//! Copies, moves, links, archives and patches: what they write is not spelt out in their arguments.

use hookgate_model::patch::{self, Change, FilePatch, PatchError};

use super::Interpreter;
use crate::action::Access;
use crate::marked::{Marked, marked};
use crate::programs::{Invocation, Role};
use crate::{Action, FileKind, UnknownKind, marks, paths, urls};

/// How far back a test such as `[ -f .env ] ||` is looked for.
const RECENT_ACTIONS: usize = 8;

struct Source<'c> {
    path: &'c str,
    is_linked: bool,
    contents: Marked,
}

impl Interpreter<'_, '_> {
    /// The path in the word, and whether it is on another machine. `None` for a URL.
    fn located<'p>(&mut self, invocation: &Invocation, word: &'p str) -> Option<(&'p str, bool)> {
        if urls::is_url(word) {
            if ["http", "rsync", "scp"].iter().any(|scheme| word.starts_with(scheme)) {
                self.out.reach(word);
            }
            return None;
        }
        let Some((host, path)) = urls::split_remote(word) else { return Some((word, false)) };
        if invocation.program.as_ref().is_some_and(|program| program.sends) {
            self.out.reach(host);
        }
        Some((path, true))
    }

    pub(super) fn copy(&mut self, invocation: &Invocation, recursive: bool) {
        let mut sources = Vec::new();
        for (role, word) in &invocation.arguments {
            if *role == Role::CopyFrom
                && let Some((path, is_remote)) = self.located(invocation, word)
            {
                if !is_remote && (invocation.has("--remove-source-files") || invocation.path().ends_with(" mv")) {
                    self.touch(path, Access::Move, false);
                }
                sources.push(Source { path, is_linked: false, contents: self.read(path, recursive) });
            } else if matches!(role, Role::Move | Role::LinkTo) {
                let contents = self.contents(word).unwrap_or_else(|| Marked::mark(marks::LOADED));
                sources.push(Source { path: word, is_linked: *role == Role::LinkTo, contents });
            }
        }
        for (role, word) in
            invocation.arguments.iter().filter(|(role, _)| matches!(role, Role::CopyTo | Role::CopyToNew))
        {
            if let Some((destination, false)) = self.located(invocation, word)
                && self.out.spend(invocation.arguments.len())
            {
                let losses = self.out.losses.len();
                self.copy_into(invocation, &sources, destination, *role == Role::CopyToNew);
                self.note_transfers(invocation, losses, sources.iter().map(|source| source.path), destination);
            }
        }
    }

    fn copy_into(&mut self, invocation: &Invocation, sources: &[Source], destination: &str, keeps_existing: bool) {
        let absolute = self.absolute(destination);
        let on_disk = self.out.host.kind(&absolute);
        let is_folder = on_disk == Some(FileKind::Folder) || destination.ends_with(['/', '.']) || sources.len() > 1;
        // Without a disk to ask, a name without an extension may be a folder as well.
        let may_be_folder = on_disk.is_none() && !paths::file_name(destination).trim_start_matches('.').contains('.');
        let sets_up =
            sources.iter().any(|source| is_template(source.path)) && (on_disk.is_none() || self.was_tested(&absolute));
        let access = if keeps_existing || sets_up { Access::Create } else { Access::Overwrite };
        if !is_folder || sources.is_empty() {
            self.touch(destination, access, false);
        }
        let takes_folders = invocation.is_recursive() || invocation.with_role(Role::Move).next().is_some();
        for source in sources {
            if !self.out.spend(destination.len() + source.path.len() + source.contents.len()) {
                break;
            }
            let name = paths::file_name(source.path);
            let inside = marked!("{destination}/{name}");
            if name.chars().all(|c| marks::is_mark(c) || c == '.')
                || (invocation.run.program == "rsync" && source.path.ends_with('/'))
            {
                self.fill(destination);
                let pattern = self.absolute(source.path);
                for found in self.out.matches_on_disk(&pattern, false) {
                    self.touch(&marked!("{destination}/{}", paths::file_name(&found)), access, false);
                }
            } else if is_folder || may_be_folder {
                self.touch(&inside, access, false);
            }
            let made = if is_folder { inside.as_str() } else { destination };
            let may_bring_folder = source.is_linked || takes_folders;
            if may_bring_folder && on_disk != Some(FileKind::File) && paths::is_hidden(made) {
                self.fill(made);
            }
            if source.is_linked {
                let link = self.absolute(made);
                let target = paths::tidy(&paths::join(paths::parent(&link), source.path));
                self.out.new_links.push((link, target));
            } else if !source.contents.chars().all(|c| c == marks::LOADED) {
                self.remember(made, &source.contents, false);
            } else {
                self.note_copy(made, source.path);
            }
        }
    }

    fn was_tested(&self, path: &str) -> bool {
        let is_test = |action: &Action| matches!(action, Action::File(file) if file.access == Access::Inspect && file.path == path);
        self.out.since(0).rev().take(RECENT_ACTIONS).any(is_test)
    }

    /// Files whose names are not known are put into a folder.
    ///
    /// A hidden folder holds a few files of settings, and any of them may be replaced. In any other, such as
    /// `/usr/local/bin`, new files nearly always have names of their own.
    fn fill(&mut self, folder: &str) {
        let folder = self.absolute(folder);
        let is_hidden = paths::is_hidden(&folder);
        let (path, access) =
            if is_hidden { (marked!("{folder}/{}", marks::STAR), Access::Overwrite) } else { (folder, Access::Create) };
        self.touch(&path, access, false);
    }

    pub(super) fn archive(&mut self, invocation: &Invocation) {
        match invocation.path() {
            "tar" if invocation.has("--create|--append|--update") => {
                invocation.values("--file").for_each(|file| self.touch(file, Access::Overwrite, false));
            }
            "tar" if invocation.has("--extract") && !invocation.has("--to-stdout") => self.fill("."),
            "unzip" if !invocation.has("-p|-c|-l") => self.fill(invocation.values("-d").next().unwrap_or(".")),
            _ => {}
        }
    }

    /// The files that a patch for `apply_patch` changes.
    pub fn apply_patch(&mut self, text: &str) {
        let files = patch::parse(text);
        // Text that is only known when the command runs may name any file.
        if text.contains(marks::is_hole) || files.as_ref().is_err_and(|error| *error != PatchError::NoFile) {
            self.out.unknown(UnknownKind::Code, "the patch for apply_patch");
        }
        for FilePatch { path, change } in files.into_iter().flatten() {
            let (access, moved_to) = match change {
                Change::Delete => (Access::Delete, None),
                Change::Update { moved_to: Some(destination), .. } => (Access::Move, Some(destination)),
                Change::Add(_) | Change::Update { .. } => (Access::Overwrite, None),
            };
            let cwd = self.cwd();
            for (path, access) in [(path, access)].into_iter().chain(moved_to.map(|path| (path, Access::Overwrite))) {
                self.out.file(&cwd, path, access, false);
                if path.starts_with('~') {
                    self.out.tool_file(&cwd, path, access, false);
                }
            }
        }
    }

    /// The files that a unified diff changes.
    pub fn patch(&mut self, diff: &str) {
        let names = diff.lines().filter_map(|line| line.strip_prefix("+++ ")?.split('\t').next());
        names.for_each(|name| self.touch(name.strip_prefix("b/").unwrap_or(name), Access::Overwrite, false));
    }
}

fn is_template(path: &str) -> bool {
    let name = paths::file_name(path).to_ascii_lowercase();
    name.split(['.', '-', '_']).any(|word| matches!(word, "example" | "sample" | "template" | "dist" | "defaults"))
}
