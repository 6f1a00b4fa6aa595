//! The machine that a call is judged for.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::filesystem::{EmptyFileSystem, FileKind, FileSystem};
use crate::marked::{Marked, ToMarked};
use crate::{Environment, Fact, Observations, Snapshot, marks, paths};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;
const LINK: &str = "link";
const USUAL_TEMP_DIRS: [&str; 2] = ["/tmp", "/var/tmp"];

/// A small view of the machine. It remembers what it has read from the disk, so build one for each event.
pub struct HostMachine {
    homes: Place,
    project: Place,
    temp_dirs: Place,
    own_paths: Place,
    disk: Box<dyn FileSystem>,
    environment: Option<Environment>,
    user: Option<String>,
    sight: Sight,
    /// What a rule's example states in place of files. None for any other host.
    assumed: Option<BTreeMap<Fact, String>>,
    observed: Mutex<Observations>,
    needed_unrecorded_fact: AtomicBool,
    /// False for a recorded host on which no link was found.
    may_have_links: bool,
}

/// How much of the machine can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sight {
    Here,
    /// Nothing: the call is made on another machine.
    Elsewhere,
    /// Only what its record has.
    Past,
}

/// What a placeholder in a path pattern stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Home,
    Project,
    Temp,
    Own,
}

#[derive(Debug, Default)]
struct Place {
    given: Vec<Marked>,
    /// The given paths and where their links lead.
    spellings: OnceLock<Vec<Marked>>,
}

impl Place {
    fn new<S: AsRef<str>>(paths: impl IntoIterator<Item = S>) -> Self {
        let mut given = Vec::new();
        for path in paths.into_iter().filter(|path| !path.as_ref().is_empty()) {
            let path = Marked::new(path.as_ref());
            let path = if paths::is_tidy(&path) { path } else { paths::tidy(&paths::join("/", &path)) };
            if !given.contains(&path) {
                given.push(path);
            }
        }
        Self { given, spellings: OnceLock::new() }
    }
}

impl HostMachine {
    /// A host with `/tmp` and `/var/tmp` as its temp folders. Paths are absolute, in Unix or Windows form.
    ///
    /// Rules about `~` protect all `homes`. A `~` in a command means the first, so put `HOME` before the account's.
    pub fn new<S: AsRef<str>>(
        homes: impl IntoIterator<Item = S>,
        project: &str,
        disk: impl FileSystem + 'static,
    ) -> Self {
        Self {
            homes: Place::new(homes),
            project: Place::new([project]),
            temp_dirs: Place::new(USUAL_TEMP_DIRS),
            own_paths: Place::default(),
            disk: Box::new(disk),
            environment: None,
            user: None,
            sight: Sight::Here,
            assumed: None,
            observed: Mutex::default(),
            needed_unrecorded_fact: AtomicBool::new(false),
            may_have_links: true,
        }
    }

    /// The host of a rule's examples: home `/home/dev`, project `/home/dev/app`, user `dev` and nothing on disk.
    pub fn example() -> Self {
        Self::new(["/home/dev"], "/home/dev/app", EmptyFileSystem).with_user("dev").assuming(BTreeMap::new())
    }

    /// Takes these as what the machine's files say, and any other fact as not set.
    #[must_use]
    pub fn assuming(self, facts: BTreeMap<Fact, String>) -> Self {
        Self { assumed: Some(facts), ..self }
    }

    /// Sets the variables that commands inherit. Without it none is set, and what `env` would print is not known.
    #[must_use]
    pub fn with_environment(self, environment: Environment) -> Self {
        Self { environment: Some(environment), ..self }
    }

    /// Sets the login name of the account that runs the session.
    #[must_use]
    pub fn with_user(self, name: &str) -> Self {
        Self { user: Some(name.to_owned()), ..self }
    }

    /// For a call that is made on another machine, whose facts are unknown.
    #[must_use]
    pub fn elsewhere(self) -> Self {
        Self { sight: Sight::Elsewhere, ..self }
    }

    /// For a call that was made earlier, whose facts may have changed since.
    #[must_use]
    pub fn in_the_past(self) -> Self {
        Self { sight: Sight::Past, ..self }
    }

    /// Whether a rule has asked a host [in the past](Self::in_the_past) for a fact that its record lacks.
    pub fn needed_unrecorded_fact(&self) -> bool {
        self.needed_unrecorded_fact.load(Ordering::Relaxed)
    }

    pub(crate) fn note_unrecorded_fact(&self) {
        self.needed_unrecorded_fact.store(true, Ordering::Relaxed);
    }

    pub(crate) const fn sight(&self) -> Sight {
        self.sight
    }

    pub(crate) const fn environment(&self) -> Option<&Environment> {
        self.environment.as_ref()
    }

    pub(crate) fn user_name(&self) -> Option<&str> {
        self.user.as_deref()
    }

    pub(crate) const fn is_example(&self) -> bool {
        self.assumed.is_some()
    }

    pub(crate) fn assumed(&self, fact: Fact) -> Option<&str> {
        self.assumed.as_ref()?.get(&fact).map(String::as_str)
    }

    /// Sets what `{temp}` stands for.
    #[must_use]
    pub fn with_temp_dirs<S: AsRef<str>>(self, folders: impl IntoIterator<Item = S>) -> Self {
        Self { temp_dirs: Place::new(folders), ..self }
    }

    /// Sets what `{hookgate}` stands for: the running binary, and the policy files and state folder in use.
    #[must_use]
    pub fn with_own_paths<S: AsRef<str>>(self, paths: impl IntoIterator<Item = S>) -> Self {
        Self { own_paths: Place::new(paths), ..self }
    }

    pub fn homes(&self) -> &[Marked] {
        &self.homes.given
    }

    pub fn project(&self) -> Option<&Marked> {
        self.project.given.first()
    }

    pub fn temp_dirs(&self) -> &[Marked] {
        &self.temp_dirs.given
    }

    pub fn own_paths(&self) -> &[Marked] {
        &self.own_paths.given
    }

    /// The folders that a placeholder stands for, and where their links lead.
    pub fn roots(&self, root: Root) -> &[Marked] {
        let place = match root {
            Root::Home => &self.homes,
            Root::Project => &self.project,
            Root::Temp => &self.temp_dirs,
            Root::Own => &self.own_paths,
        };
        place.spellings.get_or_init(|| {
            let real = place.given.iter().map(|path| self.real_path(path, true));
            place.given.iter().cloned().chain(real.filter(|path| !place.given.contains(path))).collect()
        })
    }

    /// Follows the links in an absolute path as far as it exists, with `..` taken as the kernel takes it.
    pub(crate) fn real_path(&self, path: &str, follow_last: bool) -> Marked {
        // What these links point to depends on the process that asks.
        if !path.starts_with('/') || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") {
            return paths::tidy(path);
        }
        if !self.may_have_links && paths::is_tidy(path) {
            return path.to_marked();
        }
        let mut pending: Vec<String> = paths::segments(path).rev().map(str::to_owned).collect();
        let mut real = String::new();
        let mut links_left = MAX_LINKS;
        while let Some(name) = pending.pop() {
            if name == ".." {
                real.truncate(real.rfind('/').unwrap_or(0));
                continue;
            }
            let parent_len = real.len();
            real.extend(["/", &name]);
            let follows = (follow_last || !pending.is_empty()) && links_left > 0;
            if follows
                && marks::is_literal(&real)
                && !real.starts_with("/proc/")
                && let Some(target) = self.link_target(&real)
            {
                links_left -= 1;
                real.truncate(parent_len);
                pending.extend(paths::segments(&paths::join(&real, &target)).rev().map(str::to_owned));
                real.clear();
            }
        }
        if real.is_empty() { Marked::new("/") } else { real.to_marked() }
    }

    /// A path of this system in the spelling that actions have.
    pub fn path_of(&self, native: &str) -> String {
        paths::tidy(&paths::join("/", &Marked::new(native))).plain().into_owned()
    }

    /// The only way to the disk and the environment. What `look` gives is remembered, and goes into the record, so it must hold no secret.
    /// Finding nothing, as on an empty disk, must give an empty list.
    ///
    /// `subject` is marked text. Inside `look` all text is plain, so give the disk [`Marked::plain`] paths. The answers
    /// are escaped here, whether they come from the disk or from a record.
    pub(crate) fn observe(
        &self,
        topic: &str,
        subject: &str,
        look: impl FnOnce(&dyn FileSystem) -> Vec<String>,
    ) -> Vec<Marked> {
        let escaped = |answers: &[String]| answers.iter().map(|answer| Marked::new(answer)).collect();
        let observed = || self.observed();
        let question = [topic, " ", subject].concat();
        if let Some(known) = observed().get(&question) {
            return escaped(known);
        }
        let found = look(&*self.disk);
        let answers = escaped(&found);
        observed().insert(question, found);
        answers
    }

    /// What is at the path, following links.
    pub fn kind(&self, path: &str) -> Option<FileKind> {
        if !marks::is_literal(path) {
            return None;
        }
        let look = |disk: &dyn FileSystem| disk.kind(&marks::plain(path)).map(|kind| kind.name().to_owned());
        let found = self.observe("kind", path, |disk| Vec::from_iter(look(disk)));
        FileKind::ALL.into_iter().find(|kind| found == [kind.name()])
    }

    pub(crate) fn link_target(&self, path: &str) -> Option<Marked> {
        self.may_have_links.then_some(())?;
        self.observe(LINK, path, |disk| Vec::from_iter(disk.link_target(&marks::plain(path)))).pop()
    }

    pub(crate) fn observed(&self) -> MutexGuard<'_, Observations> {
        self.observed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The questions about a topic that have been answered with something.
    pub fn answered(&self, topic: &str) -> Vec<String> {
        let is_about_it = |question: &str| question.strip_prefix(topic).is_some_and(|subject| subject.starts_with(' '));
        let observed = self.observed();
        let answered = observed.iter().filter(|(question, found)| !found.is_empty() && is_about_it(question));
        answered.map(|(question, _)| question.clone()).collect()
    }

    pub fn snapshot(&self) -> Snapshot {
        let observed = self.observed();
        let found = observed.iter().filter(|(_, found)| !found.is_empty());
        let plain = |path: &Marked| path.plain().into_owned();
        Snapshot {
            home: self.homes().first().map(plain),
            project: self.project().map(plain),
            other_homes: self.homes().iter().skip(1).map(plain).collect(),
            temp_dirs: (self.temp_dirs() != USUAL_TEMP_DIRS).then(|| self.temp_dirs().iter().map(plain).collect()),
            own_paths: self.own_paths().iter().map(plain).collect(),
            elsewhere: self.sight == Sight::Elsewhere,
            observed: found.map(|(question, found)| (question.clone(), found.clone())).collect(),
        }
    }
}

/// A host that answers as the recorded one did, and has nothing else on its disk.
impl From<Snapshot> for HostMachine {
    fn from(Snapshot { home, project, other_homes, temp_dirs, own_paths, elsewhere, observed }: Snapshot) -> Self {
        let host = Self::new(home.into_iter().chain(other_homes), &project.unwrap_or_default(), EmptyFileSystem);
        let temp_dirs = temp_dirs.map_or_else(|| Place::new(USUAL_TEMP_DIRS), Place::new);
        let sight = if elsewhere { Sight::Elsewhere } else { Sight::Past };
        let may_have_links = observed.keys().any(|question| question.starts_with(LINK));
        Self { temp_dirs, own_paths: Place::new(own_paths), sight, may_have_links, observed: observed.into(), ..host }
    }
}

impl fmt::Debug for HostMachine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Host").field("homes", &self.homes()).field("project", &self.project()).finish()
    }
}
