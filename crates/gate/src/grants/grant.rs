//! A grant, and the store that the gate's caller keeps grants in.

use hookgate_fleet::approval::SignedGrant;
use hookgate_ledger::{Entry, RecordId, RuleMatch};
use hookgate_model::{Event, Request};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Refusal, Requester};

/// A user's leave for the calls that match one record's objections.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// The id of the record that it was made for.
    pub id: RecordId,
    pub made: Timestamp,
    /// It lets one call through.
    pub once: bool,
    pub expires: Option<Timestamp>,
    /// For people only. The fingerprints are what binds it to the project.
    pub project: Option<String>,
    pub reason: Option<String>,
    pub matches: Vec<RuleMatch>,
    pub spent_by: Option<Spender>,
    /// Set if a second person gave it. The user can edit the other fields, so then only these signed terms lift a rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<SignedGrant>,
}

/// The call that has used up a grant for one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spender {
    session: Option<String>,
    subagent: Option<String>,
    call: Option<String>,
    /// More events of the call may reach the gate.
    pub(super) is_under_way: bool,
}

/// Asked only about a call that meets an objection.
pub trait GrantStore {
    /// A secret of this account that goes into each fingerprint. `None` where nobody can make a grant.
    fn salt(&self) -> Option<Vec<u8>> {
        None
    }

    /// Every grant. A store that will be given [`Outcome::spent_grants`](crate::Outcome::spent_grants) has to stay
    /// locked from here until it has saved them.
    fn grants(&self) -> Vec<Grant> {
        Vec::new()
    }

    /// What `hookgate allow` needs on its command line to find this store, with a space before it.
    fn options(&self) -> String {
        String::new()
    }

    /// For a replay: the record of the call, whose grants count again.
    fn replayed(&self) -> Option<&Entry> {
        None
    }

    /// `None` where no approval can be requested.
    fn requester(&self) -> Option<Requester> {
        None
    }

    /// Keeps a refused call for `hookgate request`. The error is a cause.
    fn keep_refusal(&self, _: &Refusal) -> Result<(), String> {
        Err("there is no store".to_owned())
    }

    /// The records of the calls that this approval has let through since then. `None` if they cannot be read.
    fn uses(&self, _approval: RecordId, _since: Timestamp) -> Option<Vec<Entry>> {
        None
    }
}

/// For a caller that has no grants.
pub struct NoGrants;

impl GrantStore for NoGrants {}

impl Grant {
    /// Whether it could let a new call through.
    pub fn is_open(&self, now: Timestamp) -> bool {
        self.spent_by.is_none() && !self.has_expired(now)
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|end| end <= now)
    }

    /// The rules that it lifts, in words.
    pub fn rules(&self) -> String {
        rule_names(&self.matches)
    }

    pub(super) fn holds_for(&self, request: &Request<'_>, now: Timestamp) -> bool {
        self.spent_by.as_ref().map_or_else(|| self.is_open(now), |spender| spender.made(request))
    }

    pub(super) fn lifts(&self, wanted: &RuleMatch) -> bool {
        let has_reason = self.reason.as_ref().is_some_and(|reason| !reason.trim().is_empty());
        (has_reason || !wanted.managed) && self.matches.iter().any(|own| own.fingerprint == wanted.fingerprint)
    }

    /// Whether the next call that it lets through uses it up.
    pub(super) fn would_be_spent(&self) -> bool {
        self.once && self.spent_by.is_none()
    }
}

pub(super) fn rule_names<'a>(matches: impl IntoIterator<Item = &'a RuleMatch>) -> String {
    let names = matches.into_iter().map(|one| one.rule.as_deref().unwrap_or("the default"));
    Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>()).join(", ")
}

impl Spender {
    pub(super) fn of(request: &Request<'_>) -> Self {
        let ids = request.ids;
        let call = if request.event.spec().mentions_files { ids.prompt } else { ids.tool_use };
        Self {
            session: ids.session.map(str::to_owned),
            subagent: ids.subagent.map(str::to_owned),
            call: call.filter(|call| !call.is_empty()).map(str::to_owned),
            // PermissionRequest is the last gate before a call runs.
            is_under_way: request.event != Event::PermissionRequest,
        }
    }

    /// Whether the request is another event of the same call. The client gives a PermissionRequest no id, but sends
    /// one only for a call that PreToolUse has not refused.
    pub(super) fn made(&self, request: &Request<'_>) -> bool {
        let other = Self::of(request);
        let is_same_call = match other.call {
            Some(_) => other.call == self.call,
            None => request.event == Event::PermissionRequest,
        };
        self.is_under_way && is_same_call && (&other.session, &other.subagent) == (&self.session, &self.subagent)
    }
}
