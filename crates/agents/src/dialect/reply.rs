//! An answer, reduced to what these clients can be told.

use hookgate_model::{Answer, Event, Reply, Stance};
use serde_json::{Map, Value};

use super::results;

#[derive(Default)]
pub(crate) struct Said {
    /// Why the call or the prompt is refused. After a call, the text that the model gets in place of the result.
    pub refusal: Option<String>,
    /// Whether `refusal` is the result itself, redacted or compacted.
    pub is_result: bool,
    pub approval: Option<String>,
    /// For the model. There is none beside a refusal, which then has it.
    pub context: Option<String>,
    /// For the user.
    pub notice: Option<String>,
}

impl Said {
    pub fn new(event: &Event, answer: Answer, takes_context: bool) -> Self {
        let lines = |lines: Vec<String>| (!lines.is_empty()).then(|| lines.join("\n"));
        let mut said = Self { notice: lines(answer.notices), ..Self::default() };
        match answer.stance {
            Stance::Ask(reason) | Stance::Deny(reason) => said.refusal = Some(reason),
            Stance::Approve(reason) => said.approval = Some(reason),
            Stance::Neutral => {}
        }
        if *event == Event::PostToolUse {
            said.refusal = said.refusal.or(answer.end_turn);
            said.is_result = said.refusal.is_none() && answer.tool_output.is_some();
            said.refusal = said.refusal.or_else(|| answer.tool_output.as_ref().map(results::as_text));
        }
        said.refusal = said.refusal.filter(|_| event.spec().can_refuse());
        match (&mut said.refusal, lines(answer.context)) {
            (Some(text), Some(context)) => text.extend(["\n", &context]),
            (_, context) => said.context = context.filter(|_| takes_context),
        }
        said
    }

    /// Moves the notice into a refusal, for a client that may show the user nothing else.
    pub fn add_notice_to_refusal(&mut self) {
        if let Some(reason) = self.refusal.as_mut().filter(|_| !self.is_result)
            && let Some(notice) = self.notice.take()
        {
            reason.extend(["\nFor the user: ", &notice]);
        }
    }
}

/// A reply of the fields that have a value.
pub(crate) fn json<const N: usize>(fields: [(&str, Option<Value>); N]) -> Reply {
    let fields: Map<_, _> = fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    Reply { stdout: format!("{}\n", Value::Object(fields)), stderr: String::new(), exit_code: 0 }
}
