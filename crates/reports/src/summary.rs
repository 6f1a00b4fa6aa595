//! A record in a few words, for a log line or a SIEM's message. The words are recorded text: escape them for their use.

use std::borrow::Cow;

use hookgate_agents::Claude;
use hookgate_ledger::Entry;
use hookgate_model::Agent;

/// The short descriptions of an [`Entry`].
pub trait Summary {
    /// The verdict's name, or `fault`, `note` or `neutral`.
    fn outcome(&self) -> &'static str;

    /// What the record is about: the command, else the deciding action's target, else the note or the reason.
    fn subject(&self) -> Option<Cow<'_, str>>;

    /// The deciding rules, and whatever else is unusual about the record.
    fn remarks(&self) -> Vec<String>;
}

impl Summary for Entry {
    fn outcome(&self) -> &'static str {
        match self.verdict {
            _ if self.fault.is_some() => "fault",
            Some(verdict) => verdict.name(),
            None if self.note.is_some() => "note",
            None => "neutral",
        }
    }

    fn subject(&self) -> Option<Cow<'_, str>> {
        #[derive(serde::Deserialize)]
        struct Payload<'a> {
            #[serde(borrow)]
            tool_input: Input<'a>,
            other_calls: Option<serde::de::IgnoredAny>,
        }
        #[derive(serde::Deserialize)]
        struct Input<'a> {
            #[serde(borrow, alias = "file_path", alias = "url")]
            command: Cow<'a, str>,
        }
        let payload = self.content.as_ref().map(|content| content.payload.as_json());
        let payload = payload.and_then(|json| serde_json::from_str::<Payload>(json).ok());
        // Of several files, the one that decided says more than the first.
        if let Some(payload) = payload.filter(|payload| payload.other_calls.is_none() || self.actions().is_empty()) {
            return Some(payload.tool_input.command);
        }
        let deciding = self.actions().iter().rev().max_by_key(|action| action.verdict);
        let target = deciding.map(|action| action.target.as_str());
        let target = target.filter(|&target| target != self.event && Some(target) != self.tool.as_deref());
        target.or(self.note.as_ref().map(|note| note.message.as_str())).or(self.reason()).map(Cow::Borrowed)
    }

    fn remarks(&self) -> Vec<String> {
        let objects = self.verdict.is_some_and(|verdict| verdict.objects());
        let remarks = [
            self.agent.clone().filter(|agent| agent != Claude.name()),
            (!self.rules.is_empty()).then(|| self.rules.join(", ")),
            self.fault.clone(),
            (objects && !self.enforced).then(|| "not enforced".into()),
            self.trial.as_ref().map(|trial| format!("on trial: {} by {}", trial.verdict, trial.rules.join(", "))),
            (!self.exceptions.is_empty()).then(|| "exception used".into()),
            (!self.grants.is_empty() && self.note.is_none())
                .then(|| if self.approval.is_some() { "approval used" } else { "grant used" }.into()),
            self.unattended.then(|| "nobody to ask".into()),
            (!self.exposures.is_empty()).then(|| "secret seen".into()),
            self.output_change().map(|_| "output changed".into()),
        ];
        remarks.into_iter().flatten().collect()
    }
}
