//! Rules that are only about the call, such as its tool or a field, which the index cannot tell apart.
//!
//! Their conditions are stored side by side, so that a call tries them all in one read and keeps none in memory.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use hookgate_model::Request;

use crate::{Conditions, Damaged, Rule};

/// More than a hook needs. A replay or a server judges many calls, and keeps the conditions decoded.
const USES_BEFORE_KEEPING: usize = 16;

pub(crate) fn encode<'a>(rules: impl Iterator<Item = &'a Rule>) -> Result<Vec<u8>, Damaged> {
    let is_about_the_call =
        |conditions: &Conditions| conditions.kinds().next().is_none() && *conditions != Conditions::default();
    let mut screened =
        rules.map(|rule| &rule.conditions).enumerate().filter(|(_, conditions)| is_about_the_call(conditions));
    screened.try_fold(Vec::new(), |bytes, entry| postcard::to_extend(&entry, bytes).map_err(|_| Damaged))
}

#[derive(Debug, Default)]
pub(crate) struct Screen {
    bytes: Cow<'static, [u8]>,
    uses: AtomicUsize,
    kept: OnceLock<Result<Vec<(usize, Conditions)>, Damaged>>,
}

impl Screen {
    pub fn new(bytes: Cow<'static, [u8]>) -> Self {
        Self { bytes, ..Self::default() }
    }

    /// The numbers of the rules that cannot match this call, in order.
    pub fn ruled_out(&self, request: &Request<'_>) -> Result<Vec<usize>, Damaged> {
        let if_ruled_out =
            |(number, conditions): &(usize, Conditions)| (!conditions.could_hold_for_call(request)).then_some(*number);
        if self.kept.get().is_none() && self.uses.fetch_add(1, Ordering::Relaxed) < USES_BEFORE_KEEPING {
            return self.entries().filter_map(|entry| entry.map(|entry| if_ruled_out(&entry)).transpose()).collect();
        }
        let kept = self.kept.get_or_init(|| self.entries().collect()).as_ref().map_err(|_| Damaged)?;
        Ok(kept.iter().filter_map(if_ruled_out).collect())
    }

    fn entries(&self) -> impl Iterator<Item = Result<(usize, Conditions), Damaged>> {
        let mut bytes: &[u8] = &self.bytes;
        std::iter::from_fn(move || {
            let next = (!bytes.is_empty()).then(|| postcard::take_from_bytes(std::mem::take(&mut bytes)))?;
            Some(next.map_err(|_| Damaged).map(|(entry, rest)| {
                bytes = rest;
                entry
            }))
        })
    }
}

#[cfg(test)]
mod tests {
    use hookgate_agents::claude::{Claude, ToolUse};
    use hookgate_model::{Agent, Delivery, Event};

    #[test]
    fn only_rules_that_cannot_match_the_call_are_ruled_out() {
        let conditions = [
            "tools = 'Read'",
            "tools = 'Bash'",
            "field = { 'tool_input.command' = { regex = 'wipe' } }",
            "field = { 'tool_input.command' = { regex = 'git.*x$' } }",
            "field = { 'tool_input.url' = '*' }",
            "tools = 'Read'\ncommand = 'git'",
            "",
        ];
        let rule = |(n, keys)| format!("[[rule]]\nid = 'r{n}'\nverdict = 'deny'\nreason = 'No.'\n{keys}\n");
        let text: String = conditions.into_iter().enumerate().map(rule).collect();
        let (_, rules) = crate::file::parse("policy.toml", &text).unwrap();
        let bytes = super::encode(rules.iter().map(|(rule, _)| rule)).unwrap();
        let payload = ToolUse::bash("git status").payload(&Event::PreToolUse);
        let call = Claude.decode(&payload, Delivery::default());
        let screen = super::Screen::new(bytes.into());
        for _ in 0..2 * super::USES_BEFORE_KEEPING {
            assert_eq!(screen.ruled_out(&call), Ok(vec![0, 2, 4]));
        }
    }
}
