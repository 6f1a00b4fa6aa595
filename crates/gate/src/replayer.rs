//! Replays calls in their order, so that each meets the history that the candidate policy would have kept.

use std::cell::Cell;
use std::collections::HashMap;

use hookgate_actions::{HostMachine, Snapshot};
use hookgate_ledger::Entry;
use hookgate_model::{ActionKind, Agent, Delivery, Event, Payload, Request, Verdict, Want};
use hookgate_policy::{History, Policy, Tally};
use jiff::Timestamp;
use serde::Deserialize;

use crate::candidate::Candidate;
use crate::decide::{Wanted, decide_for};
use crate::history::RecordedHistory;
use crate::record::SNAPSHOT;
use crate::replay::{agent_of, compare, replay_in, try_to_replay};
use crate::replay_cache::ReplayCache;
use crate::{Context, Outcome, Replayed, Session, SessionChange, UnreadableHistory};

/// Give it the calls of each session oldest first. Sessions may be mixed.
pub struct Replayer<'a> {
    candidate: Candidate<'a>,
    /// By host and session id.
    sessions: HashMap<(String, String), Timeline>,
    cache: ReplayCache,
}

#[derive(Default)]
struct Timeline {
    /// Under the candidate.
    history: History,
    /// The real history, as of the last record that showed it.
    recorded: Tally,
}

/// The session that one replayed call meets.
pub(crate) struct ReplayedSession {
    history: Result<History, UnreadableHistory>,
    changed: Cell<Option<History>>,
    was_asked: Cell<bool>,
}

impl Session for ReplayedSession {
    fn history(&self) -> Result<&History, &UnreadableHistory> {
        self.was_asked.set(true);
        self.history.as_ref()
    }
}

impl ReplayedSession {
    fn new(history: Option<History>) -> Self {
        let unreadable = || UnreadableHistory { message: "it could not be at the time".to_owned(), is_damaged: true };
        Self { history: history.ok_or_else(unreadable), changed: Cell::default(), was_asked: Cell::default() }
    }

    pub fn apply(&self, outcome: &Outcome<'_>) {
        self.changed.set(SessionChange::history_among(&outcome.changes).cloned());
    }
}

impl Timeline {
    /// Takes over what the real history gained from calls that were not replayed, such as those of pruned records.
    fn catch_up(&mut self, recorded: Tally) {
        if recorded.has_lost_any_of(&self.recorded) {
            *self = Self::default();
        }
        self.history.tally.follow(&self.recorded, &recorded);
        self.recorded = recorded;
    }

    fn keep(&mut self, session: ReplayedSession) {
        if let Some(history) = session.changed.take() {
            self.history = history;
        }
    }
}

impl<'a> Replayer<'a> {
    pub fn new(agents: &'a [&'a dyn Agent], candidate: &'a Policy, now: Timestamp) -> Self {
        Self {
            candidate: Candidate::new(agents, candidate, now),
            sessions: HashMap::new(),
            cache: ReplayCache::default(),
        }
    }

    /// Trials are taken as over: a replay is for seeing what a policy will do once it is enforced.
    pub fn record(&mut self, entry: &Entry) -> Replayed {
        let candidate @ Candidate { agents, policy, .. } = &self.candidate;
        if !policy.uses_history() {
            let alone = || follow(entry, candidate, &ReplayedSession::new(None), false).0;
            return self.record_out_of_order(entry).unwrap_or_else(alone);
        }
        let name = (entry.host.clone(), entry.session_id.clone().unwrap_or_default());
        let timeline = self.sessions.entry(name).or_default();
        let recorded =
            recorded_history(entry, policy).filter(|_| entry.note.is_none() && agent_of(entry, agents).is_some());
        let was_unreadable = recorded.as_ref().is_some_and(|recorded| recorded.before.is_none());
        let (before, after) = recorded.map(|recorded| (recorded.before, recorded.after)).unwrap_or_default();
        before.into_iter().for_each(|before| timeline.catch_up(before));

        let session = ReplayedSession::new((!was_unreadable).then(|| timeline.history.clone()));
        let (replayed, is_followed) = follow(entry, candidate, &session, after.is_some());
        if is_followed {
            timeline.keep(session);
            after.into_iter().for_each(|after| timeline.recorded = after);
        } else {
            after.into_iter().for_each(|after| timeline.catch_up(after));
        }
        replayed
    }

    /// Replays a record that neither needs its session's history nor adds to it, as most do not. Those can be replayed in
    /// any order, and need not be given to [`Self::record`]. None for any other.
    pub fn record_out_of_order(&self, entry: &Entry) -> Option<Replayed> {
        let has_history = entry.content.as_ref().is_some_and(|content| content.history.is_some());
        if has_history && self.candidate.policy.uses_history() {
            return None;
        }
        let replay = || {
            let session = ReplayedSession::new(None);
            let (replayed, _) = follow(entry, &self.candidate, &session, false);
            (!session.was_asked.get()).then_some(replayed)
        };
        // Most other events are not judged at all, which is quicker than looking them up.
        if Event::named(&entry.event).spec().tool_gate { self.cache.get_or(entry, replay) } else { replay() }
    }

    /// Compares the candidate's verdict on a request with the one that it had `before`.
    pub fn request(&mut self, request: &Request<'_>, before: Verdict, host: &HostMachine) -> Replayed {
        let Candidate { policy, now, .. } = self.candidate;
        let name = (String::new(), request.ids.session.unwrap_or_default().to_owned());
        let timeline = self.sessions.entry(name).or_default();
        let session = ReplayedSession::new(Some(timeline.history.clone()));
        let outcome =
            decide_for(Wanted::Verdict, request, policy, &Context { session: &session, ..Context::new(host, now) });
        session.apply(&outcome);
        timeline.keep(session);
        compare(request, &outcome, host, before, &[])
    }
}

/// Replays a record, and says whether `session` then has what it adds to the history. `changed_history` says whether the
/// real call did.
fn follow(entry: &Entry, candidate: &Candidate, session: &ReplayedSession, changed_history: bool) -> (Replayed, bool) {
    let agent = match agent_of(entry, candidate.agents) {
        _ if entry.note.is_some() => return (Replayed::NotAGate, false),
        Some(agent) => agent,
        None => return (Replayed::Impossible("it is of an agent that this release does not know"), false),
    };
    let replayed = replay_in(agent, entry, candidate, session);
    let event = Event::named(&entry.event);
    let is_watched = || candidate.policy.history_rules().flatten().any(|rule| rule.watches(&event));
    let is_followed = match replayed {
        _ if !candidate.policy.uses_history() => false,
        Replayed::Same(_) | Replayed::Changed { .. } => true,
        Replayed::NotAGate => is_watched() && try_to_replay(agent, entry, candidate, session).is_ok(),
        Replayed::Impossible(_) if !changed_history && event.spec().mentions_files && !entry.refused() => {
            replay_mentions(agent, entry, candidate, session).is_some()
        }
        Replayed::Impossible(_) => false,
    };
    (replayed, is_followed)
}

/// A user's policy that is named as the candidate is loaded as a managed one, so it is given the base layer's history.
fn recorded_history(entry: &Entry, candidate: &Policy) -> Option<RecordedHistory> {
    let RecordedHistory { base, before, after } =
        RecordedHistory::deserialize(entry.content.as_ref()?.history.as_ref()?).ok()?;
    let has_that_layer = candidate.layers().any(|layer| layer.kind.name() == base);
    let moved = |tally: Tally| if has_that_layer { tally } else { tally.moved(&base, candidate.base().kind.name()) };
    Some(RecordedHistory { before: before.map(moved), after: after.map(moved), base })
}

/// A prompt's text is not kept, but its record lists the files that it mentioned.
fn replay_mentions(agent: &dyn Agent, entry: &Entry, candidate: &Candidate, session: &ReplayedSession) -> Option<()> {
    let fields = entry.content.as_ref()?.payload.to_value().ok()?;
    let host = HostMachine::from(Snapshot::deserialize(fields.get(SNAPSHOT)?).ok()?);
    let payload = Payload::try_from(fields).ok()?;
    let mut request = agent.decode(&payload, Delivery { registered: Some(&entry.event), client: None });
    let read = entry.actions().iter().filter(|action| action.kind == ActionKind::Read);
    request.wants = vec![Want::Prompt { text: "", mentions: read.map(|action| action.target.as_str()).collect() }];
    (request.error, request.ids.prompt) = (None, entry.prompt_id.as_deref());
    let context = Context { session, ..Context::new(&host, candidate.now) };
    session.apply(&decide_for(Wanted::Verdict, &request, candidate.policy, &context));
    Some(())
}
