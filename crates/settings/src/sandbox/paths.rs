//! `path` rules as the sandbox's lists of hidden, read-only and writable paths.
//!
//! In the sandbox's spelling, a path starts with `/`, `~`, `.` (the project) or `**` (any folder of the project), and a
//! folder stands for all that is in it.

use std::collections::HashMap;

use hookgate_policy::Patterns;
use serde_json::Value;

use super::gaps::{Gap, Gaps};
use super::{LayerRule, Level, Lists, Target, written};
use crate::conditions::{alternatives, given_keys, may_overlap, texts};
use crate::{Endpoint, Os};

/// Outside the project the sandbox is read-only, and builds write here.
const BUILD_FOLDERS: &str = "/tmp ~/.cache ~/Library/Caches ~/.npm ~/.local/share/pnpm/store ~/.yarn/berry/cache \
    ~/.bun/install/cache ~/.cargo/registry ~/.cargo/git ~/go/pkg ~/.gradle/caches ~/.m2/repository ~/.nuget/packages";
/// A path that holds one of these is never hidden: no command would start.
const READ_BY_EVERY_COMMAND: &str =
    ". /tmp /bin/sh /usr/bin/env /lib /etc/passwd /proc/self /dev/null ~/.claude/shell-snapshots";
/// Every command saves its working folder here.
const WRITTEN_BY_EVERY_COMMAND: &str = "/tmp";
const USER_POLICY_FOLDER: &str = "~/.config/hookgate";
const USUAL_STATE_FOLDER: &str = "~/.local/state/hookgate";

pub(super) struct Paths<'a> {
    level: Level,
    target: Target,
    endpoint: &'a Endpoint,
    os: Os,
    lists: Lists,
    /// The rules that hide each path.
    hidden_by: HashMap<String, Vec<String>>,
    /// The paths that a rule excludes from a hidden folder, each with that rule.
    reopened: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// A path that a rule leaves out.
struct Exclusion {
    glob: String,
    /// Whether it holds for every command, so that the sandbox may open the path.
    is_unconditional: bool,
}

impl<'a> Paths<'a> {
    pub fn new(level: Level, target: Target, endpoint: &'a Endpoint, os: Os) -> Self {
        Self { level, target, endpoint, os, lists: Lists::default(), hidden_by: HashMap::new(), reopened: Vec::new() }
    }

    /// Makes writable the places outside the project where a rule allows writes.
    pub fn allow(&mut self, rule: &LayerRule<'_>) {
        let Some(path) = rule.conditions.get("path").filter(|path| covers(path, Access::Write)) else { return };
        let globs = globs_of(path);
        let is_whole = rule.rule.unless.is_empty() && !globs.iter().any(|glob| glob.starts_with('!'));
        // The packs allow places that only the client's own tools write.
        if is_whole && given_keys(&rule.conditions) == ["path"] && !rule.source.is_pack() {
            let entries: Vec<String> = globs.iter().flat_map(|glob| self.spelt(glob)).map(folder_of).collect();
            let is_outside = |entry: &String| entry.starts_with(['/', '~']) && is_plain(entry);
            self.lists.allow_write.extend(entries.into_iter().filter(is_outside));
        }
    }

    pub fn deny(&mut self, rule: &LayerRule<'_>, gaps: &mut Gaps) {
        let Some(path) = rule.conditions.get("path") else { return };
        let given = |key| path.get(key).filter(|value| !value.is_null());
        if given("settings").is_some() || given("recursive").is_some_and(|recursive| *recursive == true) {
            return gaps.add(Gap::Conditional, rule, None);
        }
        let (reads, writes) = (covers(path, Access::Read), covers(path, Access::Write));
        let names = given("access").map(texts).unwrap_or_default();
        // A rule that denies `read` but not `unknown` keeps a secret from the model, and lets programs load it.
        if rule.source.is_pack() && self.level == Level::Quiet && names.contains(&"read") && !names.contains(&"unknown")
        {
            return gaps.add(Gap::Loaded, rule, None);
        }
        let is_enforced = |name: &&str| if is_reading(name) { reads } else { writes };
        if !names.iter().all(is_enforced) {
            gaps.add(Gap::Access, rule, None);
        }
        for (access, _) in [(Access::Read, reads), (Access::Write, writes)].into_iter().filter(|(_, denied)| *denied) {
            let Some(exclusions) = self.exclusions(rule, path, access) else {
                gaps.add(Gap::Conditional, rule, None);
                continue;
            };
            for glob in globs_of(path).iter().filter(|glob| !glob.starts_with('!')) {
                for spelt in self.spelt(glob) {
                    if let Err(gap) = self.deny_one(&rule.rule.id, spelt, access, &exclusions) {
                        gaps.add(gap, rule, Some(glob));
                    }
                }
            }
        }
    }

    /// An error says what is not enforced. A part may be, all the same.
    fn deny_one(&mut self, id: &str, glob: String, access: Access, exclusions: &[Exclusion]) -> Result<(), Gap> {
        let entry = folder_of(glob.clone());
        let top = entry.strip_prefix('/').and_then(|rest| rest.split('/').next()).unwrap_or_default();
        if entry.contains(['{', '}', '\\']) || entry.contains(char::is_control) || !is_plain(top) {
            return Err(Gap::Pattern);
        }
        let cutting: Vec<&Exclusion> = exclusions.iter().filter(|other| may_meet(&glob, &other.glob)).collect();
        let can_reopen = |other: &&Exclusion| {
            let inner = folder_of(other.glob.clone());
            other.is_unconditional && is_plain(&inner) && inner != entry && is_within(&inner, &entry)
        };
        if !cutting.is_empty() && (access == Access::Write || !cutting.iter().all(can_reopen)) {
            return Err(Gap::Exclusion);
        }
        let needed = if access == Access::Read { READ_BY_EVERY_COMMAND } else { WRITTEN_BY_EVERY_COMMAND };
        if entry == "**" || needed.split_whitespace().any(|path| is_within(path, &entry)) {
            return Err(Gap::Needed);
        }
        if access == Access::Write && self.os == Os::Linux && !is_plain(&entry) {
            return Err(Gap::WriteWildcard);
        }
        let in_home = entry.strip_prefix("**/").map(|name| format!("~/{name}"));
        let is_out_of_reach = self.target == Target::User && !entry.starts_with(['/', '~']);
        let gap = if is_out_of_reach { Some(Gap::ProjectPath) } else { in_home.is_some().then_some(Gap::AnyFolder) };
        for entry in in_home.into_iter().chain((!is_out_of_reach).then_some(entry)) {
            if access == Access::Write {
                self.lists.deny_write.insert(entry);
                continue;
            }
            self.reopened.extend(cutting.iter().map(|other| (folder_of(other.glob.clone()), id.to_owned())));
            self.hidden_by.entry(entry).or_default().push(id.to_owned());
        }
        gap.map_or(Ok(()), Err)
    }

    /// `None` if an `unless` may hold for any path.
    fn exclusions(&self, rule: &LayerRule<'_>, path: &Value, access: Access) -> Option<Vec<Exclusion>> {
        let own = globs_of(path).into_iter().filter_map(|glob| Some((glob.strip_prefix('!')?.to_owned(), true)));
        let mut globs: Vec<(String, bool)> = own.collect();
        for unless in rule.rule.unless.iter().map(written) {
            let path = unless.get("path").filter(|path| !path.is_null())?;
            let names = path.get("access").filter(|names| !names.is_null()).map(texts);
            if names.is_none_or(|names| names.iter().any(|name| is_reading(name) == (access == Access::Read))) {
                let spared = globs_of(path);
                let is_unconditional = given_keys(&unless) == ["path"]
                    && given_keys(path).iter().all(|key| ["glob", "access"].contains(key))
                    && covers(path, access)
                    && !spared.iter().any(|glob| glob.starts_with('!'));
                let included = spared.into_iter().filter(|glob| !glob.starts_with('!'));
                globs.extend(included.map(|glob| (glob, is_unconditional)));
            }
        }
        let spelt = |(glob, is_unconditional): (String, bool)| {
            self.spelt(&glob).into_iter().map(move |glob| Exclusion { glob, is_unconditional })
        };
        Some(globs.into_iter().flat_map(spelt).collect())
    }

    /// The policy's glob with its root in the sandbox's spelling.
    fn spelt(&self, glob: &str) -> Vec<String> {
        let glob = if glob.ends_with('/') && glob != "/" { format!("{glob}**") } else { glob.to_owned() };
        let (root, rest) = glob.split_at(glob.find('/').unwrap_or(glob.len()));
        let roots = match root {
            "{project}" => vec!["."],
            "{temp}" => vec!["/tmp"],
            "{hookgate}" if rest.is_empty() => self.own_files().chain([self.state_folder()]).collect(),
            "{hookgate}" => vec![self.state_folder()],
            "" if rest.starts_with("/**") => return vec![rest.trim_start_matches('/').to_owned()],
            "" | "~" | "." | "**" => vec![root],
            _ => return vec![format!("{}/{glob}", if rest.is_empty() { "**" } else { "." })],
        };
        roots.into_iter().map(|root| format!("{root}{rest}")).collect()
    }

    fn own_files(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let files = match self.endpoint {
            Endpoint::Command { binary, policy, .. } => [Some(binary.as_str()), policy.as_deref()],
            Endpoint::Http { .. } => [None, None],
        };
        files.into_iter().flatten()
    }

    fn state_folder(&self) -> &'a str {
        match self.endpoint {
            Endpoint::Command { state_dir: Some(folder), .. } => folder,
            _ => USUAL_STATE_FOLDER,
        }
    }

    pub fn finish(mut self) -> Lists {
        // What one rule excludes, another may hide.
        let hides = |path: &str, id: &String| {
            let mut folders = path.match_indices('/').filter_map(|(at, _)| path.get(..at)).chain([path]);
            folders.any(|folder| self.hidden_by.get(folder).is_some_and(|ids| ids.iter().any(|other| other != id)))
        };
        let reopened = self.reopened.iter().filter(|(path, id)| !hides(path, id)).map(|(path, _)| path.clone());
        self.lists.allow_read.extend(reopened);
        // The shell wrapper runs inside the sandbox, and reads the policies there.
        let (usual_policy, wrapper) = (self.os.managed_policy(), crate::managed_wrapper(self.os));
        for file in self.own_files().chain([usual_policy, &wrapper, USER_POLICY_FOLDER]) {
            let matches = |entry: &String| Patterns::new([entry]).is_ok_and(|glob| glob.matches(file));
            if self.hidden_by.keys().any(|entry| is_within(file, entry) || (!is_plain(entry) && matches(entry))) {
                self.lists.allow_read.insert(file.to_owned());
            }
        }
        let is_here = |folder: &&str| self.os == Os::Macos || !folder.starts_with("~/Library");
        self.lists.allow_write.extend(BUILD_FOLDERS.split_whitespace().filter(is_here).map(str::to_owned));
        Lists { deny_read: self.hidden_by.into_keys().collect(), ..self.lists }
    }
}

/// A condition without globs is about every path.
fn globs_of(path: &Value) -> Vec<String> {
    path.get("glob").filter(|globs| !globs.is_null()).map_or_else(|| vec!["/**".to_owned()], alternatives)
}

/// Whether the condition takes in all of this access. A read-only path also stops new files, which `overwrite` alone allows.
fn covers(path: &Value, access: Access) -> bool {
    let names = path.get("access").filter(|names| !names.is_null()).map(texts);
    let has = |name| names.as_ref().is_none_or(|names| names.contains(&name));
    path.is_object()
        && if access == Access::Read { has("read") } else { has("write") || (has("overwrite") && has("create")) }
}

fn is_reading(access: &str) -> bool {
    ["read", "inspect", "unknown"].contains(&access)
}

fn is_plain(glob: &str) -> bool {
    !glob.contains(['*', '?', '['])
}

fn folder_of(glob: String) -> String {
    glob.strip_suffix("/**").map(str::to_owned).unwrap_or(glob)
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Two globs surely differ if their last names do, or if they branch off from one root into different folders.
fn may_meet(one: &str, other: &str) -> bool {
    let mut names = one.split('/').zip(other.split('/')).take_while(|(one, other)| is_plain(one) && is_plain(other));
    let has_one_root = names.next().is_some_and(|(one, other)| one == other);
    let branches = has_one_root && names.any(|(one, other)| !one.eq_ignore_ascii_case(other));
    !branches && may_overlap(one, other)
}
