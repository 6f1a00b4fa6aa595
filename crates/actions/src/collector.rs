//! Gathers a call's actions, and bounds the work spent on it.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use hookgate_model::Loss;
use hookgate_secrets::Scanner;

use crate::action::{Access, FileAccess};
use crate::contents::Trace;
use crate::facts::{Given, History, Point, Scope, Scopes};
use crate::filesystem::TOO_MANY;
use crate::glob::{self, Case};
use crate::marked::{Marked, ToMarked, marked};
use crate::{
    Action, EffectKind, FileSystem, HostMachine, LimitError, Origin, TracedAction, UnknownKind, marks, paths, urls,
};

const MAX_ACTIONS: usize = 200_000;
/// Bytes of text that a call may expand to, with every loop unrolled. The limit grows with the call's size, so the
/// time taken stays in proportion to that size.
const BASE_WORK: usize = 16 << 20;
const WORK_PER_BYTE: usize = 64;
const MAX_WORK: usize = 128 << 20;
/// The same for all the scripts that a call runs from disk. It is counted apart, so they take nothing from the call.
pub const SCRIPTS_WORK: usize = 16 << 20;
/// The work counted for each word, variable or path on top of its length, so that short ones are not free.
pub const ITEM_COST: usize = 16;
/// Names that are read from the disk for all of a call's wildcards.
const MAX_LISTED: usize = 50_000;
/// Matches of one wildcard that are followed to see whether they are links.
const MAX_MATCHES: usize = 10_000;
/// No system opens a longer path.
const MAX_PATH_BYTES: usize = 4096;

pub struct Collector<'h> {
    pub host: &'h HostMachine,
    pub actions: Vec<TracedAction>,
    /// What the call destroys, in order and with repeats.
    pub losses: Vec<Loss>,
    /// How many programs have been followed.
    pub launches: usize,
    /// Where the actions that are pushed now are written.
    pub origin: Origin,
    /// The paths are another machine's, so this one's disk says nothing about them.
    pub remote: bool,
    /// What the call has changed so far, and what the arguments of the program being followed say of its target.
    pub history: Arc<History>,
    pub given: Option<Arc<Given>>,
    /// Links that the call itself makes, each with its target.
    pub new_links: Vec<(Marked, Marked)>,
    /// The addresses that the call downloads from.
    pub downloads: Vec<Marked>,
    /// While set, an action is recorded even if it has been before, so that the caller sees all that some code does.
    pub keeps_repeats: bool,
    pub trace: Trace,
    /// Whether scripts are followed into the disk.
    pub reads_scripts: bool,
    on_scripts_budget: bool,
    /// `work`, `most_work` and `listed` of the budget that is not in use.
    other_budget: (usize, usize, usize),
    /// The position of each action in `actions`, by its hash.
    places: BTreeMap<u64, usize>,
    work: usize,
    most_work: usize,
    listed: usize,
    limit: Option<LimitError>,
}

impl<'h> Collector<'h> {
    /// `size` is the number of bytes in the call.
    pub fn new(host: &'h HostMachine, size: usize) -> Self {
        Self {
            host,
            actions: Vec::new(),
            losses: Vec::new(),
            launches: 0,
            origin: Origin::Call,
            remote: false,
            history: Arc::default(),
            given: None,
            new_links: Vec::new(),
            downloads: Vec::new(),
            keeps_repeats: false,
            trace: Trace::default(),
            reads_scripts: false,
            on_scripts_budget: false,
            other_budget: (0, SCRIPTS_WORK, 0),
            places: BTreeMap::new(),
            work: 0,
            most_work: MAX_WORK.min(BASE_WORK + size.saturating_mul(WORK_PER_BYTE)),
            listed: 0,
            limit: None,
        }
    }

    pub fn finish(self) -> Result<Vec<TracedAction>, LimitError> {
        self.limit.map_or(Ok(crate::downloaded_code::with_sources(self.actions, self.downloads)), Err)
    }

    pub fn refuse(&mut self, limit: impl ToString) {
        self.limit.get_or_insert_with(|| LimitError(limit.to_string()));
    }

    pub const fn take_limit(&mut self) -> Option<LimitError> {
        self.limit.take()
    }

    /// Chooses the budget that work is counted against, and gives the earlier choice.
    pub const fn use_scripts_budget(&mut self, wanted: bool) -> bool {
        if wanted != self.on_scripts_budget {
            let in_use = (self.work, self.most_work, self.listed);
            (self.work, self.most_work, self.listed) = std::mem::replace(&mut self.other_budget, in_use);
        }
        std::mem::replace(&mut self.on_scripts_budget, wanted)
    }

    pub const fn scripts_work(&self) -> usize {
        if self.on_scripts_budget { self.work } else { self.other_budget.0 }
    }

    pub const fn scripts_have_budget(&self) -> bool {
        self.scripts_work() <= SCRIPTS_WORK
    }

    /// Counts work against the scripts' budget, whichever is in use.
    pub const fn charge_scripts(&mut self, bytes: usize) {
        let work = if self.on_scripts_budget { &mut self.work } else { &mut self.other_budget.0 };
        *work = work.saturating_add(bytes);
    }

    /// Counts work. False once a limit has been passed, when everything should stop.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes);
        if self.work > self.most_work {
            self.refuse(format_args!("the command expands to more than the limit of {} MiB", self.most_work >> 20));
        }
        self.limit.is_none()
    }

    pub fn push(&mut self, action: Action) {
        let scope = self.scope();
        let mut action = TracedAction { action, origin: self.origin.clone(), call: 0, scopes: Scopes::default() };
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&action);
        let is_same = |at: &usize| !self.keeps_repeats && self.actions.get(*at) == Some(&action);
        let earlier = self.places.get(&hash).copied().filter(is_same);
        if !self.remote {
            self.trace.acted(earlier.unwrap_or(self.actions.len()));
            self.history.note_access(&action);
        }
        if let Some(earlier) = earlier.and_then(|at| self.actions.get_mut(at)) {
            return earlier.scopes.push(scope);
        }
        action.scopes.push(scope);
        if self.actions.len() >= MAX_ACTIONS {
            return self.refuse(format_args!("the call has more than the limit of {MAX_ACTIONS} actions"));
        }
        self.places.insert(hash, self.actions.len());
        self.actions.push(action);
    }

    /// The point in the call that has been reached.
    pub fn scope(&self) -> Scope {
        let at = Point { time: self.history.now(), remote: self.remote, given: self.given.clone() };
        Scope { history: self.history.clone(), at }
    }

    /// The actions from position `start` on.
    pub fn since(&self, start: usize) -> impl DoubleEndedIterator<Item = &Action> + Clone {
        self.actions.iter().skip(start).map(|traced| &traced.action)
    }

    pub fn unknown(&mut self, kind: UnknownKind, detail: &str) {
        if self.spend(detail.len()) {
            self.push(Action::Unknown { kind, detail: detail.to_marked() });
        }
    }

    pub fn effect(&mut self, kind: EffectKind, detail: &str) {
        if self.spend(detail.len()) {
            self.push(Action::Effect { kind, detail: detail.to_marked() });
        }
    }

    /// Reports each credential in the text as an effect of this kind.
    pub fn secrets(&mut self, kind: EffectKind, text: &str) {
        for finding in Scanner::default().scan(text).iter().filter(|finding| finding.certain) {
            self.effect(kind, &Marked::new(&finding.rule));
        }
    }

    /// Records contact with a URL or `user@host`. True if it leaves this machine.
    pub fn reach(&mut self, address: &str) -> bool {
        if let Some(path) = urls::file_path(address) {
            self.file("/", &path, Access::Read, false);
            return false;
        }
        let leaves = self.reach_host(urls::host(address));
        urls::as_curl_reads(address).is_some_and(|address| self.reach_host(urls::host(&address))) || leaves
    }

    fn reach_host(&mut self, host: Marked) -> bool {
        let leaves = !host.is_empty() && !urls::is_loopback(&host);
        if host.contains(marks::is_mark) {
            self.unknown(UnknownKind::Host, &host);
        } else if !host.is_empty() {
            self.push(Action::Reach { host });
        }
        leaves
    }

    pub fn sql(&mut self, text: &str) {
        for statement in crate::sql::statements(text) {
            self.effect(EffectKind::Sql, &statement);
        }
    }

    /// A path that a tool is given. No shell has seen it, yet tools expand `~`.
    pub fn tool_file(&mut self, cwd: &str, path: &str, access: Access, recursive: bool) {
        let path = path.trim();
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => self.file(cwd, &marked!("{}{}", self.home(), rest.replace('\\', "/")), access, recursive),
            None => self.file(cwd, path, access, recursive),
        }
    }

    pub fn home(&self) -> Marked {
        self.host.homes().first().cloned().unwrap_or_else(Marked::unknown)
    }

    pub fn file(&mut self, cwd: &str, written: &str, access: Access, recursive: bool) {
        if cwd.len() > MAX_PATH_BYTES {
            self.refuse(format_args!("the working folder's path is longer than the limit of {MAX_PATH_BYTES} bytes"));
        }
        if written.is_empty() || !self.spend(ITEM_COST + cwd.len() + written.len()) {
            return;
        }
        let joined = paths::join(cwd, written);
        let path = paths::tidy(&joined);
        if path.len() > cwd.len() + MAX_PATH_BYTES || is_stream(&path) {
            return;
        }
        let deletes_tree = recursive && access == Access::Delete;
        if !path.starts_with('/') || (deletes_tree && self.could_be_a_root(&path)) {
            let kind = if deletes_tree { UnknownKind::DeleteTarget } else { UnknownKind::Path };
            self.note_loss(cwd, written, None, access, recursive);
            self.unknown(kind, if path.chars().all(marks::is_hole) { "" } else { &path });
            // `[ -n "$X" ]` counts as inspecting its operand, which would otherwise meet every rule on a path.
            if path.starts_with('/') || (access == Access::Inspect && path.chars().all(marks::is_hole)) {
                return;
            }
        }
        if (access == Access::Delete
            || (access == Access::Attributes && (recursive || path.contains(marks::ANY_DEPTH))))
            && let Some(folder) = swept_folder(&path)
        {
            // The folder itself stays.
            let losses = self.losses.len();
            self.file("/", &marked!("{folder}/"), access, true);
            self.losses.truncate(losses);
        }
        // Removing or renaming a link leaves its target alone.
        let follow_last = !matches!(access, Access::Delete | Access::Move) || written.ends_with(['/', '.']);
        let mut also = Vec::new();
        if !self.remote && path.starts_with('/') && path.len() <= MAX_PATH_BYTES {
            let joined = if joined.len() > MAX_PATH_BYTES { path.clone() } else { joined };
            let joined = self.through_new_links(joined, &path, follow_last);
            if !self.spend(paths::segments(&joined).count() * (64 + joined.len())) {
                return;
            }
            self.note_loss(cwd, written, Some(&joined), access, recursive);
            let real = self.host.real_path(&joined, follow_last);
            if access != Access::Inspect {
                also = self.matches_on_disk(&real, follow_last);
            }
            also.extend((real != path).then_some(real));
        } else {
            self.note_loss(cwd, written, None, access, recursive);
        }
        self.push(Action::File(FileAccess { also, recursive, ..FileAccess::new(access, path) }));
    }

    /// Whether `folder/$name` would be the project, a home or a temp folder if the name were empty.
    fn could_be_a_root(&self, path: &str) -> bool {
        let fixed = path.trim_end_matches(|c| marks::is_mark(c) || c == '/');
        let open = path.get(fixed.len()..).unwrap_or_default();
        let roots = self.host.homes().iter().chain(self.host.temp_dirs());
        open.starts_with('/')
            && open.contains(marks::is_hole)
            && roots.chain(self.host.project()).any(|root| paths::is_within(root, fixed))
    }

    fn through_new_links(&mut self, joined: Marked, path: &str, follow_last: bool) -> Marked {
        let (mut through, mut work) = (None, 0);
        for (link, target) in self.new_links.iter().rev() {
            work += ITEM_COST + link.len();
            let rest = through.as_deref().unwrap_or(path).strip_prefix(link.as_str());
            if let Some(rest) = rest.filter(|rest| rest.starts_with('/') || (rest.is_empty() && follow_last)) {
                work += target.len() + rest.len();
                through = Some(marked!("{target}{rest}"));
            }
            if work > self.most_work {
                break;
            }
        }
        self.spend(work);
        through.unwrap_or(joined)
    }

    /// What a glob such as `*.{ts,env}`, given to `find` or a search tool, selects below a folder.
    pub fn selection(&mut self, folder: &str, glob: &str) -> Vec<Marked> {
        let mut selected = Vec::new();
        if !self.spend(braces_cost(glob)) {
            return selected;
        }
        // With too many alternatives to list, assume every file, hidden ones included.
        for one in glob::alternatives(glob).unwrap_or_else(|| vec!["*".to_owned(), ".*".to_owned()]) {
            if !self.spend(ITEM_COST + folder.len() + one.len()) {
                break;
            }
            let name = marks::globbed(one.trim_start_matches("./"));
            // These globs, unlike the shell's, let `*` match a leading dot.
            let last = name.rsplit('/').next().filter(|last| !marks::is_keyword_search(last) || last.contains("env"));
            let starts_a_name = |c: char| !c.is_ascii_punctuation() && !marks::is_mark(c);
            let hidden = last.and_then(|last| last.strip_prefix(marks::STAR));
            let hidden = hidden.map(|rest| rest.trim_start_matches('.')).filter(|rest| rest.starts_with(starts_a_name));
            selected.extend(hidden.map(|rest| marked!("{folder}/{}/.{rest}", marks::ANY_DEPTH)));
            selected.push(marked!("{folder}/{}/{name}", marks::ANY_DEPTH));
        }
        selected
    }

    /// What a path's wildcards select now. `**` is judged as a pattern alone, since it would mean walking a tree.
    pub fn matches_on_disk(&mut self, pattern: &str, follow_last: bool) -> Vec<Marked> {
        if !pattern.contains(marks::is_wildcard)
            || pattern.contains(marks::is_hole)
            || pattern.contains(marks::ANY_DEPTH)
        {
            return Vec::new();
        }
        let (host, topic) = (self.host, if follow_last { "matches" } else { "matching-names" });
        let found = host.observe(topic, pattern, |disk| {
            self.expand(disk, pattern, follow_last).unwrap_or_else(|| vec![TOO_MANY.to_owned()])
        });
        if found == [TOO_MANY] {
            self.unknown(UnknownKind::Files, pattern);
            return Vec::new();
        }
        found
    }

    /// The plain paths that the pattern selects. None if there are too many names to look at.
    fn expand(&mut self, disk: &dyn FileSystem, pattern: &str, follow_last: bool) -> Option<Vec<String>> {
        let mut found = vec![String::new()];
        for name in paths::segments(pattern) {
            if marks::is_literal(name) {
                found.iter_mut().for_each(|path| path.extend(["/", &marks::plain(name)]));
                continue;
            }
            let wanted = marks::as_glob(name);
            for folder in std::mem::take(&mut found) {
                let names = disk.list(&format!("{folder}/"), MAX_LISTED.saturating_sub(self.listed));
                self.listed += names.len() + 1;
                let visible = names.iter().filter(|entry| name.starts_with('.') || !entry.starts_with('.'));
                let selected = visible.filter(|entry| glob::matches(&wanted, entry, Case::Exact));
                found.extend(selected.map(|entry| format!("{folder}/{entry}")));
                if self.listed > MAX_LISTED || found.len() > MAX_MATCHES {
                    return None;
                }
            }
        }
        if marks::is_literal(paths::file_name(pattern)) {
            found.retain(|path| disk.kind(path).is_some());
        }
        let real = |path: &String| self.host.real_path(&Marked::new(path), follow_last).plain().into_owned();
        let real: Vec<String> = found.iter().map(real).collect();
        found.extend(real);
        found.sort_unstable();
        found.dedup();
        Some(found)
    }
}

/// Devices that stand for no file.
fn is_stream(path: &str) -> bool {
    let device = path.strip_prefix("/dev/");
    device.is_some_and(|name| {
        matches!(name, "null" | "zero" | "stdin" | "stdout" | "stderr" | "tty" | "random" | "urandom")
            || name.starts_with("fd/")
    })
}

/// The folder that `folder/*` empties.
fn swept_folder(path: &str) -> Option<&str> {
    let folder = path.trim_end_matches([marks::STAR, '/']);
    path.get(folder.len()..).filter(|rest| rest.starts_with('/') && rest.contains(marks::STAR)).map(|_| folder)
}

/// The most that reading a glob's braces can take: each group or comma may double the copies of it.
pub fn braces_cost(glob: &str) -> usize {
    let doublings = glob.matches(['{', ',']).take(glob::MAX_ALTERNATIVES.ilog2() as usize).count();
    glob.len() << doublings
}
