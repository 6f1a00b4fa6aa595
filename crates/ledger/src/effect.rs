//! What effect a record's answer had.

use hookgate_model::{Event, Verdict};

use crate::Entry;

impl Entry {
    /// Whether the answer stopped the call.
    pub fn refused(&self) -> bool {
        self.enforced && self.verdict == Some(Verdict::Deny)
    }

    /// Whether its `exposures` were kept from the model. In Claude Code, a refusal just after a tool has run holds nothing
    /// back. The other clients show it in place of the result.
    pub fn stopped_its_secrets(&self) -> bool {
        let is_after_the_call = ["PostToolUse", "PostToolUseFailure"].contains(&self.event.as_str());
        self.refused() && (!is_after_the_call || self.agent() != Some("claude"))
    }

    /// Whether this only repeats the verdict that `PreToolUse` gave on the same call.
    pub fn repeats_a_decision(&self) -> bool {
        let later = [Event::PermissionRequest, Event::PostToolUse];
        later.iter().any(|event| event.name() == self.event)
            && !self.refused()
            && !self.rules.iter().any(|rule| rule == crate::RAN_DESPITE_THE_GATE)
    }
}
