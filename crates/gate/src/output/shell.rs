//! Output that the shell-prefix wrapper brings, in pieces and with no hook event.

use hookgate_ledger::Entry;
use hookgate_model::Request;
use hookgate_policy::Policy;
use serde_json::Value;

use super::lossless;
use super::rewrite::Rewrite;
use super::scope::Scope;
use super::settings::Settings;
use super::stream::{Excerpt, StreamBuffer};
use super::subject::Subject;
use crate::scrub::Scrubber;
use crate::{Context, Fault, record};

/// The `event` of a record that the shell-prefix wrapper writes.
const SHELL_OUTPUT: &str = "ShellOutput";

/// What the policy does to the output of Bash calls, which is all that the shell-prefix wrapper sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShellOutput {
    pub redacts: bool,
    pub tidies: bool,
}

/// What is done to an excerpt of a command's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// Redact it, if the policy says so. The hook tidies the output of a command that succeeds.
    Redact,
    /// It is the whole output of a failed command: also tidy it, if the policy says so.
    RedactAndTidy,
    /// It was redacted but not recorded, so it is redacted even if the policy no longer says so.
    RedactAgain,
}

/// A changed piece of a command's output. The caller records `entry` before it lets `bytes` through.
pub struct Piece {
    pub bytes: Option<Vec<u8>>,
    pub entry: Entry,
    /// The line that tells the model of the change.
    pub note: String,
}

impl ShellOutput {
    pub fn of(policy: &Policy) -> Self {
        let settings = Settings::for_shell(policy);
        Self { redacts: settings.redact, tidies: settings.compact || settings.normalize }
    }

    pub fn needs_wrapper(self) -> bool {
        self.redacts || self.tidies
    }

    /// How many of the bytes that `buffer` holds come before any unfinished secret.
    pub fn settled(
        request: &Request<'_>,
        policy: &Policy,
        context: &Context<'_>,
        buffer: &StreamBuffer,
    ) -> Result<usize, Fault> {
        Ok(buffer.settled(&Scope { request, policy, context }.redactor(&Settings::for_shell(policy))?))
    }

    /// `request` is the PostToolUse of the command. `None` if there is nothing to change and nothing to record.
    pub fn govern(
        request: &Request<'_>,
        policy: &Policy,
        context: &Context<'_>,
        excerpt: Excerpt<'_>,
        treatment: Treatment,
    ) -> Result<Option<Piece>, Fault> {
        let mut settings = Settings::for_shell(policy);
        settings.redact |= treatment == Treatment::RedactAgain;
        settings.compact &= treatment == Treatment::RedactAndTidy;
        settings.normalize &= treatment == Treatment::RedactAndTidy;
        let result = request.results.first().ok_or_else(|| Fault::Internal("output with no call".to_owned()))?;
        let subject = Subject { scope: Scope { request, policy, context }, result };
        let rewrite = Rewrite::of_stream(subject, &settings, context.store, excerpt)?;
        Ok(rewrite.change.is_some().then(|| {
            let mut entry = record::entry(request, Some(policy), context, &mut Scrubber::new(Some(policy)));
            entry.event = SHELL_OUTPUT.to_owned();
            rewrite.record_in(&mut entry);
            let bytes = rewrite.shown.as_ref().and_then(Value::as_str).map(lossless::encode);
            Piece { bytes, entry, note: rewrite.note.unwrap_or_default() }
        }))
    }
}
