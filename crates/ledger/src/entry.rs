//! What a record says. Everything outside [`Content`] is the envelope, which may leave the machine: it never holds a
//! command, a path or an argument.

use hookgate_model::{ActionKind, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Checkpoint, Digest, RecordId};

/// Among a record's rules when its call was replaced after the gate had passed it, and would have been stopped.
pub const RAN_DESPITE_THE_GATE: &str = "gate.ran-despite-the-gate";

/// The session of the call that `hookgate doctor` puts through the hook. No agent made it.
pub const CANARY_SESSION: &str = "hookgate-doctor";

/// One event as the gate reports it, or one administrative act.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub host: String,
    pub user: String,
    /// The coding agent, such as `codex`. Read it with [`Self::agent`], since older records do not have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_use_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_type: Option<String>,
    pub event: String,
    pub class: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// `None` when the answer was neutral and no rule matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    pub enforced: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<String>,
    /// The kind of fault that decided the answer in place of the policy. Its message is the content's `reason`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<String>,
    /// The grants that let the call through, or the one that a note is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<RecordId>,
    /// The one among them that a second person gave, or the request that a note is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<RecordId>,
    /// Set on an ask in a session that no person attends.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unattended: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_hash: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exposures: Vec<Exposure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<OutputChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<Note>,
    /// Written after the envelope. `None` also in a record whose content was detached.
    #[serde(skip_serializing)]
    pub content: Option<Content>,
}

/// What rules on trial would have decided.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    pub verdict: Verdict,
    pub rules: Vec<String>,
}

/// Secrets of one kind that were seen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exposure {
    pub rule: String,
    pub count: u64,
}

/// How a tool's output was changed before the model saw it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OutputChange {
    pub transforms: Vec<Transform>,
    pub bytes_before: u64,
    pub bytes_after: u64,
    /// Of exactly the bytes given to `store_original`, which `audit restore` checks. In hex, as [`crate::Digest`] prints.
    /// Empty where the content has it instead.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub sha256_before: String,
    pub sha256_after: String,
    /// Where the original is, relative to the state folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// The evidence guard dropped compaction and normalization.
    pub guard_dropped: bool,
}

/// What one rule did to an output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Transform {
    /// `redact`, `compact` or `normalize`.
    pub kind: String,
    pub rule: String,
    pub reason: String,
    pub count: u64,
}

/// The body of an administrative record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    pub message: String,
    /// For a prune, the last record that it removed. For a recovery that found records gone, the last one before them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<Checkpoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Recovery,
    /// The head file was older than the segments, and the chain breaks after the segment that it named.
    BackupRestored,
    Prune,
    ClientVersion,
    Admin,
    /// A grant was made or revoked.
    Grant,
    /// An approval was requested.
    Request,
    /// The request was approved or refused, or it ended with no answer.
    Answer,
    /// `hookgate undo` was run.
    Undo,
    /// A kind from a later release.
    #[serde(other)]
    Other,
}

/// The detachable part of a record. The caller has already removed secrets from all of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub payload: RecordedPayload,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    /// The session's marks and counts before and after the call, where a rule needed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<Value>,
    /// The hash of an original with a secret in it. In the envelope, it would let the server guess a weak one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_sha256_before: Option<String>,
    /// What a grant for this record would lift. Empty if no grant could let the call through.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grantable: Vec<RuleMatch>,
    /// What grants did lift, even if the call was then refused for another reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub granted: Vec<RuleMatch>,
}

/// One rule's objection to one action. A grant is a list of these.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleMatch {
    /// `None` for a layer's default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The action in words, for people.
    pub action: String,
    /// Its position among the call's actions.
    pub position: usize,
    /// The rule is a managed one, so a grant for it needs a reason.
    pub managed: bool,
    /// The group that may lift it, if the user may not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approvers: Option<String>,
    /// Equal for the same rule on the same action in the same project. It is salted, as an action may hold a password.
    pub fingerprint: Digest,
}

/// A payload as JSON text, made with `value.into()`. Readers parse it only when they need it, so that a payload nested
/// to the parser's limit cannot make its record unreadable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RecordedPayload(Box<RawValue>);

/// One thing that a call does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Action {
    pub kind: ActionKind,
    /// The program, path, host, `server/tool`, effect or tool.
    pub target: String,
    /// The line of a script that it comes from, and the way there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

impl Entry {
    /// An administrative record. The caller fills in `host` and `user`.
    pub fn from_note(kind: NoteKind, message: impl Into<String>) -> Self {
        Note { kind, message: message.into(), through: None }.into()
    }

    /// The agent whose event it records. Before records named one, Claude Code was the only one.
    pub fn agent(&self) -> Option<&str> {
        self.agent.as_deref().or(self.note.is_none().then_some("claude"))
    }

    pub fn actions(&self) -> &[Action] {
        self.content.as_ref().map_or(&[], |content| &content.actions)
    }

    /// The change to the tool's output. A record may only say that the evidence guard dropped one.
    pub fn output_change(&self) -> Option<&OutputChange> {
        self.output.as_ref().filter(|change| !change.guard_dropped || !change.transforms.is_empty())
    }

    pub fn reason(&self) -> Option<&str> {
        self.content.as_ref()?.reason.as_deref()
    }

    /// Every rule that had a part in the call: the deciding ones, those on trial and those of its other actions.
    pub fn rules_fired(&self) -> impl Iterator<Item = &str> {
        let on_trial = self.trial.iter().flat_map(|trial| &trial.rules);
        let of_actions = self.actions().iter().flat_map(|action| &action.rules);
        self.rules.iter().chain(on_trial).chain(of_actions).map(String::as_str)
    }
}

impl From<Note> for Entry {
    fn from(note: Note) -> Self {
        Self { event: "Note".into(), class: "admin".into(), note: Some(note), ..Self::default() }
    }
}

impl RecordedPayload {
    pub fn as_json(&self) -> &str {
        self.0.get()
    }

    pub fn to_value(&self) -> serde_json::Result<Value> {
        serde_json::from_str(self.as_json())
    }
}

impl From<&Value> for RecordedPayload {
    fn from(value: &Value) -> Self {
        // A `Value` always serializes.
        Self(serde_json::value::to_raw_value(value).unwrap_or_default())
    }
}

impl From<Value> for RecordedPayload {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl PartialEq for RecordedPayload {
    fn eq(&self, other: &Self) -> bool {
        self.as_json() == other.as_json()
    }
}
