//! The settings of Codex, Copilot and Gemini. All that differs between them is in one [`AgentSettings`] each.
//!
//! At each [`Tier`], hookgate writes to a file for the hooks, and at most one more for options. [`Addition`] is what
//! goes into the two.

mod codex;
mod copilot;
mod files;
mod gemini;
mod hooks;
mod shell_form;

use std::path::PathBuf;

use hookgate_model::{Agent, Event};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::files::{ConfigFile, Configuration, Folders, Role, UserFolder};
pub use self::hooks::{GateHook, gate_hooks, move_binary, other_hooks, remove_gate};
use crate::{Endpoint, Os, RenderError, Settings, Telemetry, Tier};

pub const ALL: [&dyn AgentSettings; 3] = [&codex::Codex, &copilot::Copilot, &gemini::Gemini];

/// `None` for Claude Code, which the rest of this crate is about.
pub fn named(name: &str) -> Option<&'static dyn AgentSettings> {
    ALL.into_iter().find(|agent| agent.name() == name)
}

pub trait AgentSettings: Sync {
    /// The client's wire format, events and limits.
    fn client(&self) -> &'static dyn Agent;

    /// The agent's name, which is also its program's.
    fn name(&self) -> &'static str {
        self.client().name()
    }

    fn title(&self) -> &'static str {
        self.client().title()
    }

    fn user_folder(&self) -> UserFolder;

    /// Every file that bears on the gate. Where two set the same key, the earlier one wins.
    fn files(&self, folders: &Folders<'_>) -> Vec<ConfigFile>;

    /// The client's names of the events to register the gate on.
    fn events(&self) -> Vec<&'static str> {
        self.client().events().into_iter().map(|(name, _)| name).collect()
    }

    /// The client's name of the event that comes before each tool call.
    fn tool_event(&self) -> Option<&'static str> {
        self.client().events().into_iter().find(|(_, event)| *event == Event::PreToolUse).map(|(name, _)| name)
    }

    /// The item of the event's list that runs `words`, and that stops the action on a failure where the client can.
    fn entry(&self, event: &str, words: &[&str], os: Os) -> Value;

    /// The item that posts the event to `url`, with the token in this variable. `None` if the client cannot do that.
    fn http_entry(&self, _url: &str, _token_variable: &str) -> Option<Value> {
        None
    }

    /// What a file of hooks needs besides `hooks`.
    fn preamble(&self) -> Settings {
        Settings::new()
    }

    fn locks(&self, tier: Tier) -> &'static [Lock];

    /// Where users keep hooks that the managed locks turn off: files, and folders of JSON files. Empty if the locks
    /// turn off no hook.
    fn locked_hook_files(&self, _folders: &Folders<'_>) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the client skips a managed file that anyone but root owns or can write.
    fn needs_root_as_owner(&self) -> bool;

    /// The options without which the client skips the gate in a user's `hooks`, the content of `file`.
    fn trust(&self, _file: &ConfigFile, _hooks: &Settings) -> Settings {
        Settings::new()
    }

    /// Updates a user's `options` where they name hooks by their place in `file`, which changes from `old` to `new`.
    fn follow_moves(&self, _file: &ConfigFile, _old: &Settings, _new: &Settings, _options: &mut Settings) {}

    /// The managed options that send the client's telemetry to a collector, or why there are none.
    fn telemetry(&self, _telemetry: &Telemetry) -> Result<Settings, &'static str> {
        Err("its telemetry has no call id that the hook also gets")
    }

    /// What keeps the gate of this tier from working, apart from a missing [`Lock`].
    fn obstacles(&self, tier: Tier, configuration: &Configuration) -> Vec<Obstacle>;
}

/// Stands for the host's telemetry token in a bundle, which is the same for all hosts.
pub const TOKEN_PLACEHOLDER: &str = "Bearer HOST_TELEMETRY_TOKEN";

/// A switch that closes a way around the gate.
pub struct Lock {
    pub role: Role,
    pub keys: &'static [&'static str],
    pub value: bool,
    pub without_it: &'static str,
    /// What users lose by it.
    pub turns_off: &'static str,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub effect: Effect,
    pub cause: String,
    pub fix: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The client does not run the gate.
    Off,
    /// The gate runs, and calls can get past it.
    Weakened,
    /// It may turn the gate off.
    Doubtful,
}

impl Obstacle {
    fn off(cause: String, fix: &str) -> Self {
        Self { effect: Effect::Off, cause, fix: fix.to_owned() }
    }
}

/// What hookgate adds to a client's files at one tier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Addition {
    pub hooks: Settings,
    pub options: Settings,
}

/// The hook to register.
pub struct HookPlan<'a> {
    pub endpoint: &'a Endpoint,
    /// Whether the policy is the user's own choice.
    pub own_policy: bool,
    pub os: Os,
    pub tier: Tier,
}

impl HookPlan<'_> {
    fn entry(&self, agent: &dyn AgentSettings, event: &str) -> Result<Value, RenderError> {
        match self.endpoint {
            Endpoint::Command { binary, .. } => {
                let mut words = vec![binary.as_str(), "hook", event, "--agent", agent.name()];
                words.extend(self.endpoint.options().chain(self.own_policy.then_some("--own-policy")));
                Endpoint::run_by(&words).ok_or_else(|| RenderError::BinaryName(binary.clone()))?;
                Ok(agent.entry(event, &words, self.os))
            }
            Endpoint::Http { base_url, token_variable } => {
                let url = format!("{}/hook/{event}?agent={}", base_url.trim_end_matches('/'), agent.name());
                agent.http_entry(&url, token_variable).ok_or(RenderError::NoHttp(agent.title()))
            }
        }
    }
}

impl Addition {
    pub fn new(agent: &dyn AgentSettings, plan: &HookPlan<'_>) -> Result<Self, RenderError> {
        plan.endpoint.check(plan.os)?;
        let mut events = Settings::new();
        for event in agent.events() {
            events.insert(event.to_owned(), json!([plan.entry(agent, event)?]));
        }
        let mut addition = Self { hooks: agent.preamble(), options: Settings::new() };
        for lock in agent.locks(plan.tier) {
            set(
                if lock.role == Role::Options { &mut addition.options } else { &mut addition.hooks },
                lock.keys,
                lock.value.into(),
            );
        }
        addition.hooks.insert("hooks".to_owned(), events.into());
        Ok(addition)
    }
}

impl Lock {
    /// `None` if the lock is on.
    pub fn obstacle(&self, tier: Tier, configuration: &Configuration) -> Option<Obstacle> {
        // A user's own setting is no lock against that user.
        let counts = |file: &ConfigFile| tier == Tier::Personal || (file.tier, file.role) == (tier, self.role);
        let first = configuration.values(self.keys).find(|(file, _)| counts(file));
        if first.is_some_and(|(_, value)| *value == self.value) {
            return None;
        }
        let (key, value) = (self.keys.join("."), self.value);
        let place = first.map(|(file, _)| file).or(configuration.written(tier, self.role).map(|(file, _)| file))?;
        Some(Obstacle {
            effect: Effect::Weakened,
            cause: format!("`{key}` is not {value} in {}, so {}", place.path.display(), self.without_it),
            fix: format!("set it to {value}"),
        })
    }
}

pub(crate) fn get<'a>(settings: &'a Settings, keys: &[&str]) -> Option<&'a Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(settings.get(*first)?, |value, key| value.get(key))
}

pub(crate) fn set(settings: &mut Settings, keys: &[&str], value: Value) -> Option<()> {
    let (last, parents) = keys.split_last()?;
    let parent =
        parents.iter().try_fold(settings, |object, key| object.entry(*key).or_insert(json!({})).as_object_mut())?;
    parent.insert((*last).to_owned(), value);
    Some(())
}
