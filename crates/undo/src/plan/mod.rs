//! Finds what a call would destroy, without changing anything.

mod checkouts;
mod clean;
mod discards;
mod files;
mod matching;
mod paths;
mod pathspecs;
mod rebuildable;
mod refs;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Instant;

use hookgate_model::{Loss, Recovery};

pub(crate) use self::checkouts::Checkout;
pub use self::matching::{makes_new_file, real_path};
use crate::manifest::{Content, Node, Size, Totals, When};

/// More would not be on disk before the client stops waiting for the hook.
const MAX_BYTES: u64 = 500_000_000;
/// Files, folders and Git objects. More would not fit the hook's memory.
const MAX_ITEMS: usize = 60_000;
/// A guess at what a variable names is worth no more than this, since everyday commands would pay for it.
const MAX_GUESSED_ITEMS: usize = 1_000;
const MAX_GUESSED_BYTES: u64 = 20_000_000;

/// Where things are worth saving, and how long the search may take.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The project and the homes, which count even inside a disposable folder.
    pub kept: Vec<PathBuf>,
    /// Temp folders and caches.
    pub disposable: Vec<PathBuf>,
    pub deadline: Instant,
}

/// What has to be saved.
#[derive(Default)]
pub struct Plan {
    pub(crate) nodes: BTreeMap<PathBuf, (Node, When)>,
    pub(crate) checkouts: Vec<Checkout>,
    /// The call destroys more than is known.
    is_partial: bool,
    /// The search ended before it had seen everything.
    is_cut_short: bool,
    /// The index, or an absent file, would change.
    changes_git: bool,
    /// The size of the Git objects.
    object_bytes: u64,
    /// Why it cannot be saved.
    obstacle: Option<String>,
}

/// A plan that is being made.
pub(crate) struct Planner<'s> {
    pub plan: Plan,
    /// None while a restore saves what it replaces: then nothing is skipped, and there are no limits.
    scope: Option<&'s Scope>,
    deadline: Option<Instant>,
    /// Whether to take a whole work tree where a discard's reach is not known.
    widens: bool,
    has_widened: bool,
}

impl Plan {
    pub fn of(losses: &[Loss], scope: &Scope) -> Self {
        let halfway = Instant::now() + scope.deadline.saturating_duration_since(Instant::now()) / 2;
        let has_git = losses.iter().any(|loss| matches!(loss, Loss::Git { .. }));
        let (plan, has_widened) = Self::attempt(losses, scope, true, if has_git { halfway } else { scope.deadline });
        // That a whole work tree is too large says nothing of what the call takes from it.
        if has_widened && plan.obstacle.is_some() {
            Self::attempt(losses, scope, false, scope.deadline).0
        } else {
            plan
        }
    }

    fn attempt(losses: &[Loss], scope: &Scope, widens: bool, deadline: Instant) -> (Self, bool) {
        let mut planner = Planner { scope: Some(scope), deadline: Some(deadline), widens, ..Planner::unlimited() };
        let found = planner
            .add_paths(losses)
            .and_then(|()| planner.add_discards(losses))
            .and_then(|()| planner.add_unreachable_objects())
            .and_then(|()| planner.leave_to_git());
        let Planner { mut plan, has_widened, .. } = planner;
        plan.is_cut_short = found.is_err();
        plan.obstacle = match found {
            Err(cause) if cause.kind() == ErrorKind::TimedOut && plan.is_empty() => {
                plan.is_partial = true;
                None
            }
            Err(cause) => Some(cause.to_string()),
            Ok(()) => (plan.totals().bytes > MAX_BYTES).then(|| format!("the limit for a call is {}", Size(MAX_BYTES))),
        };
        (plan, has_widened)
    }

    /// What becomes of the losses if the plan is saved.
    pub fn recovery(&self) -> Recovery {
        match () {
            () if self.obstacle.is_some() => Recovery::Unsaved,
            () if self.is_partial => Recovery::Unknown,
            () if self.is_empty() => Recovery::NothingLost,
            () => Recovery::Saved,
        }
    }

    /// The paths that the call is expected to change, or with `or_may` all that are saved.
    pub fn paths(&self, or_may: bool) -> impl Iterator<Item = &std::path::Path> {
        self.nodes
            .iter()
            .filter(move |(_, (_, when))| or_may || *when != When::Restaged)
            .map(|(path, _)| path.as_path())
    }

    pub fn obstacle(&self) -> Option<&str> {
        self.obstacle.as_deref()
    }

    /// Whether there is nothing to bring back. A call that only creates files is not worth a manifest.
    pub fn is_empty(&self) -> bool {
        !self.changes_git && self.nodes.values().all(|(node, _)| *node == Node::Absent)
    }

    /// As in "4 files, 80 GB, not committed".
    pub fn summary(&self) -> String {
        match (self.is_cut_short, self.totals()) {
            (true, totals) if totals == Totals::default() => "files that could not be counted".to_owned(),
            (true, totals) => format!("at least {totals}"),
            (false, totals) => totals.to_string(),
        }
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals { bytes: self.object_bytes, ..Totals::default() };
        for (node, _) in self.nodes.values() {
            match node {
                Node::File { content: Content::Git(..), .. } => totals.in_git += 1,
                Node::File { size, .. } => totals.bytes = totals.bytes.saturating_add(*size),
                Node::Link(_) => {}
                Node::Absent | Node::Folder { .. } => continue,
            }
            totals.files += 1;
        }
        for saved in self.checkouts.iter().map(|checkout| &checkout.saved) {
            let refs = saved.refs.iter().filter(|saved| saved.name != "HEAD" && saved.value.is_some());
            totals.refs += (refs.count() + saved.stashes.len()) as u64;
        }
        totals
    }
}

impl Planner<'_> {
    pub fn unlimited() -> Self {
        Self { plan: Plan::default(), scope: None, deadline: None, widens: false, has_widened: false }
    }

    /// `more` are items that are not in the plan yet.
    fn within_limits(&self, more: usize) -> io::Result<()> {
        if self.scope.is_some() && self.plan.nodes.len() + more > MAX_ITEMS {
            return Err(io::Error::other(format!("there are more than the limit of {MAX_ITEMS} files for a call")));
        }
        crate::in_time(self.deadline)
    }
}
