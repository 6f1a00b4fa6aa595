//! The hook's own arguments. clap would cost time on every call, and would answer a bad argument with exit 2, which on
//! Stop keeps the agent running and on PermissionRequest is ignored.

use std::ffi::OsString;
use std::path::PathBuf;

use hookgate_agents::Claude;
use hookgate_model::{Agent, Event};

#[derive(Debug, Default)]
pub struct Arguments {
    pub event: Option<String>,
    agent: Option<PathBuf>,
    pub policy: Option<PathBuf>,
    pub state_dir: Option<PathBuf>,
    /// The file that `--policy` names is the user's own, so grants lift all its rules.
    pub own_policy: bool,
    /// The first thing wrong. The rest is still read, so that the fault has the right shape and is recorded.
    pub problem: Option<String>,
}

impl Arguments {
    pub fn parse(mut words: impl Iterator<Item = OsString>) -> Self {
        let mut parsed = Self::default();
        while let Some(word) = words.next() {
            if let Err(problem) = parsed.take(&word.to_string_lossy(), &mut words) {
                parsed.problem.get_or_insert(problem);
            }
        }
        if let Some(Err(problem)) = parsed.agent.as_ref().map(|name| hookgate_agents::parse(&name.to_string_lossy())) {
            parsed.problem.get_or_insert(problem);
        }
        parsed
    }

    /// None if the arguments do not tell.
    pub fn agent(&self) -> Option<&'static dyn Agent> {
        match &self.agent {
            Some(name) => hookgate_agents::named(name.to_str()?),
            None => self.problem.is_none().then_some(&Claude),
        }
    }

    fn take(&mut self, word: &str, rest: &mut impl Iterator<Item = OsString>) -> Result<(), String> {
        let (name, attached) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value.into())));
        let slot = match name {
            "--own-policy" if attached.is_none() => {
                self.own_policy = true;
                return Ok(());
            }
            "--agent" => &mut self.agent,
            "--policy" => &mut self.policy,
            "--state-dir" => &mut self.state_dir,
            // After an unknown option, a word is more likely its value than the name of a new event.
            _ if self.event.is_none()
                && word.starts_with(char::is_alphabetic)
                && (self.problem.is_none() || is_event(word)) =>
            {
                self.event = Some(word.to_owned());
                return Ok(());
            }
            _ => return Err(format!("the hook does not take the argument `{word}`")),
        };
        let value = attached.or_else(|| rest.next()).filter(|value| !value.is_empty());
        match (value, slot.is_some()) {
            (None, _) => Err(format!("the hook's `{name}` has no value")),
            (_, true) => Err(format!("the hook's `{name}` is given twice")),
            (Some(value), false) => {
                *slot = Some(value.into());
                Ok(())
            }
        }
    }
}

fn is_event(word: &str) -> bool {
    let mut own_names = hookgate_agents::ALL.iter().flat_map(|agent| agent.events());
    Event::named(word).is_known() || own_names.any(|(name, _)| name == word)
}
