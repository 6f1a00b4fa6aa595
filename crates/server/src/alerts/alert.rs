//! One thing that people should hear of.

use hookgate_ledger::{CANARY_SESSION, Entry, NoteKind, RAN_DESPITE_THE_GATE};
use hookgate_model::text::clip;
use hookgate_model::{Event, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::clip_cell;
use crate::moment::Moment;

const MAX_SUMMARY_BYTES: usize = 500;
const MAX_RULES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Finding,
    Ungoverned,
    /// A secret was in what the model is shown.
    Exposure,
    Grant,
    /// A request for approval.
    Request,
    /// A call was denied by one of the rules that the destination names.
    Denial,
    Test,
}

impl Topic {
    /// What a destination gets unless it chooses.
    pub const USUAL: [Self; 5] = [Self::Finding, Self::Ungoverned, Self::Exposure, Self::Grant, Self::Request];

    pub fn name(self) -> &'static str {
        match self {
            Self::Finding => "finding",
            Self::Ungoverned => "ungoverned",
            Self::Exposure => "exposure",
            Self::Grant => "grant",
            Self::Request => "request",
            Self::Denial => "denial",
            Self::Test => "test",
        }
    }

    pub fn counted(self, count: i64) -> String {
        let noun = match self {
            Self::Finding => "finding",
            Self::Ungoverned => "ungoverned call",
            Self::Exposure => "exposed secret",
            Self::Grant => "grant",
            Self::Request => "approval request",
            Self::Denial => "denied call",
            Self::Test => "test alert",
        };
        format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
    }

    /// Someone is waiting, so it is not held back for others to join it.
    pub fn is_urgent(self) -> bool {
        matches!(self, Self::Request | Self::Test)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Alert {
    pub topic: Topic,
    pub time: Timestamp,
    pub summary: String,
    /// The console's page for it. It is a path until a message is made.
    pub link: String,
    pub host_id: Option<i64>,
    pub host: Option<String>,
    pub user: Option<String>,
    pub rules: Vec<String>,
}

impl Alert {
    pub fn new(topic: Topic, summary: &str, link: String) -> Self {
        let summary = clip(summary, MAX_SUMMARY_BYTES).to_owned();
        Self { topic, time: Timestamp::now(), summary, link, host_id: None, host: None, user: None, rules: Vec::new() }
    }

    #[must_use]
    pub fn of_user(self, user: &str) -> Self {
        Self { user: Some(clip_cell(user).to_owned()), ..self }
    }

    #[must_use]
    pub fn with_rules<'r>(self, rules: impl IntoIterator<Item = &'r str>) -> Self {
        Self { rules: rules.into_iter().take(MAX_RULES).map(|rule| clip_cell(rule).to_owned()).collect(), ..self }
    }

    /// What a record's envelope gives cause for. No command or path is in an envelope, so none is in an alert.
    pub fn of_record(host_id: i64, account: &str, entry: &Entry, time: Moment) -> Vec<Self> {
        let is_denied = entry.verdict == Some(Verdict::Deny) && entry.enforced;
        let ran_anyway = entry.rules.iter().any(|rule| rule == RAN_DESPITE_THE_GATE);
        let is_quiet = !is_denied && !ran_anyway && entry.exposures.is_empty() && entry.grants.is_empty();
        if is_quiet || entry.session_id.as_deref() == Some(CANARY_SESSION) {
            return Vec::new();
        }
        let (call, rules) = (entry.tool.as_deref().unwrap_or(&entry.event), entry.rules.join(", "));
        let kinds = Vec::from_iter(entry.exposures.iter().map(|exposure| exposure.rule.as_str())).join(", ");
        let exposure = match is_denied {
            _ if entry.exposures.is_empty() => None,
            false => Some(format!("A secret reached the model ({kinds}).")),
            // A prompt that was refused is gone, but a result stays in the conversation.
            true => (entry.event == Event::PostToolBatch.name())
                .then(|| format!("A turn was stopped with a secret in its conversation ({kinds}).")),
        };
        let grant = match &entry.note {
            // The user's own reason may quote the call.
            Some(note) => {
                note.message.split("; reason:").next().filter(|_| note.kind == NoteKind::Grant).map(str::to_owned)
            }
            None => (!entry.grants.is_empty() && !entry.repeats_a_decision())
                .then(|| format!("A grant let a call of {call} through.")),
        };
        let ungoverned = ran_anyway.then(|| format!("A call of {call} was replaced, and ran in spite of the policy."));
        let denial = (is_denied && !entry.repeats_a_decision()).then(|| format!("{call} was denied by {rules}."));

        let filters = [
            ("host", Some(host_id.to_string())),
            ("session", entry.session_id.as_deref().map(|id| clip_cell(id).to_owned())),
        ];
        let link = format!("/decisions?everything=true&{}", serde_urlencoded::to_string(filters).unwrap_or_default());
        let alert = |(topic, summary): (Topic, Option<String>)| {
            let alert = Self { time: time.timestamp(), ..Self::new(topic, &summary?, link.clone()) };
            Some(alert.of_user(account).with_rules(entry.rules.iter().map(String::as_str)))
        };
        let all = [
            (Topic::Exposure, exposure),
            (Topic::Grant, grant),
            (Topic::Ungoverned, ungoverned),
            (Topic::Denial, denial),
        ];
        all.into_iter().filter_map(alert).collect()
    }
}
