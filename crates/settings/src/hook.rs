//! The gate's entry under `hooks`: how it is written, and how it is told from other hooks.

use std::collections::BTreeSet;

use hookgate_model::Event;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Os, Settings};

/// Above the hook's deadline, so that the client hears its fault reply even from a machine under load.
pub const HOOK_TIMEOUT_SECONDS: u32 = 15;

/// Where the client sends each event. Paths are text, since they may be another system's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Endpoint {
    Command {
        binary: String,
        policy: Option<String>,
        state_dir: Option<String>,
    },
    /// `POST BASE/hook/EVENT`, with the bearer token that the client finds in `token_variable`.
    Http {
        base_url: String,
        token_variable: String,
    },
}

impl Endpoint {
    /// The endpoint that a program and its arguments run, if the program is hookgate.
    pub(crate) fn run_by(words: &[&str]) -> Option<Self> {
        let [binary, "hook", ..] = words else { return None };
        let file_name = binary.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
        file_name.starts_with("hookgate").then(|| Self::Command {
            binary: (*binary).to_owned(),
            policy: option(words, "--policy").map(str::to_owned),
            state_dir: option(words, "--state-dir").map(str::to_owned),
        })
    }

    /// The binary or the policy, if it is where users can replace it.
    pub fn in_user_area(&self) -> Option<&str> {
        let Self::Command { binary, policy, .. } = self else { return None };
        [binary].into_iter().chain(policy).map(String::as_str).find(|path| crate::is_user_area(path))
    }

    /// The arguments that name the policy and the state folder.
    pub(crate) fn options(&self) -> impl Iterator<Item = &str> {
        let paths = match self {
            Self::Command { policy, state_dir, .. } => [policy.as_deref(), state_dir.as_deref()],
            Self::Http { .. } => [None, None],
        };
        ["--policy", "--state-dir"].into_iter().zip(paths).filter_map(|(option, path)| Some([option, path?])).flatten()
    }

    pub(crate) fn handler(&self, event: &Event, fails_closed: bool) -> Value {
        let mut handler = match self {
            Self::Command { binary, .. } => {
                let args: Vec<&str> = ["hook", event.name()].into_iter().chain(self.options()).collect();
                json!({ "type": "command", "command": binary, "args": args, "timeout": HOOK_TIMEOUT_SECONDS })
            }
            Self::Http { base_url, token_variable } => json!({
                "type": "http",
                "url": format!("{}/hook/{}", base_url.trim_end_matches('/'), event.name()),
                "headers": { "Authorization": format!("Bearer ${{{token_variable}}}") },
                "allowedEnvVars": [token_variable],
                "timeout": HOOK_TIMEOUT_SECONDS,
            }),
        };
        if let (true, Some(fields)) = (fails_closed, handler.as_object_mut()) {
            fields.insert("onFailure".to_owned(), "block".into());
        }
        handler
    }
}

/// Where managed settings expect the shell wrapper's script: beside the policy, where the packs keep the agent from writing.
pub fn managed_wrapper(os: Os) -> String {
    os.managed_policy().replace("policy.toml", "hookgate-shell-prefix")
}

/// One hook in a settings file.
#[derive(Clone, Debug)]
pub struct Handler<'a> {
    pub event: &'a str,
    pub matcher: Option<&'a Value>,
    pub fields: &'a Settings,
    pub(crate) group: usize,
    pub(crate) index: usize,
}

/// Every hook in `settings` that has the shape of one.
pub fn handlers(settings: &Settings) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, groups) in settings.get("hooks").and_then(Value::as_object).into_iter().flatten() {
        for (group, entry) in groups.as_array().into_iter().flatten().enumerate() {
            for (index, hook) in entry.get("hooks").and_then(Value::as_array).into_iter().flatten().enumerate() {
                let handler = |fields| Handler { event, matcher: entry.get("matcher"), fields, group, index };
                found.extend(hook.as_object().map(handler));
            }
        }
    }
    found
}

/// The events on which hookgate is registered.
pub fn gate_events(settings: &Settings) -> BTreeSet<&str> {
    handlers(settings).iter().filter(|hook| hook.endpoint().is_some()).map(|hook| hook.event).collect()
}

/// Makes the hooks that run the binary `from`, and the native rule that guards it, name `to`.
pub fn move_binary(settings: &mut Settings, from: &str, to: &str) {
    let guard = |binary| format!("Edit(/{binary})");
    replace_texts(settings, |text| (text == from).then(|| to.to_owned()).or((text == guard(from)).then(|| guard(to))));
}

/// Replaces each string, at any depth, for which `replacement` gives another.
pub fn replace_texts(settings: &mut Settings, replacement: impl Fn(&str) -> Option<String>) {
    let mut open: Vec<&mut Value> = settings.values_mut().collect();
    while let Some(value) = open.pop() {
        match value {
            Value::String(text) => replacement(text).into_iter().for_each(|new| *text = new),
            Value::Array(items) => open.extend(items),
            Value::Object(members) => open.extend(members.values_mut()),
            _ => {}
        }
    }
}

/// The value of one of a command's options.
fn option<'a>(words: &[&'a str], name: &str) -> Option<&'a str> {
    let joined = words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    joined.or_else(|| words.iter().skip_while(|word| **word != name).nth(1).copied())
}

impl Handler<'_> {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_str()
    }

    /// The program and its arguments. A command in shell form is split at spaces outside quotes.
    pub fn words(&self) -> Vec<&str> {
        let Some(command) = self.text("command") else { return Vec::new() };
        if let Some(args) = self.fields.get("args").and_then(Value::as_array) {
            return [command].into_iter().chain(args.iter().filter_map(Value::as_str)).collect();
        }
        let mut quoted = false;
        let words = command.split(|letter: char| {
            quoted ^= matches!(letter, '"' | '\'');
            !quoted && letter.is_whitespace()
        });
        words.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty()).collect()
    }

    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        option(&self.words(), name)
    }

    /// Where this hook sends events, if it is hookgate's.
    pub fn endpoint(&self) -> Option<Endpoint> {
        if let Some(url) = self.text("url") {
            let base_url = url.strip_suffix(self.event)?.strip_suffix("/hook/")?.to_owned();
            let token_variable = self.fields.get("allowedEnvVars")?.get(0)?.as_str()?.to_owned();
            return Some(Endpoint::Http { base_url, token_variable });
        }
        Endpoint::run_by(&self.words())
    }

    /// Whether its policy is marked as the user's own choice.
    pub fn has_own_policy(&self) -> bool {
        self.words().contains(&"--own-policy")
    }

    pub(crate) fn label(&self) -> String {
        label(self.event, self.fields, self.words().into_iter())
    }

    pub(crate) fn path(&self) -> Vec<String> {
        ["hooks", self.event, &self.group.to_string(), "hooks", &self.index.to_string()].map(str::to_owned).into()
    }
}

/// A hook's short name for people. Arguments and a URL's query are left out, since they may hold a credential.
pub(crate) fn label<'a>(event: &str, fields: &'a Settings, mut words: impl Iterator<Item = &'a str>) -> String {
    let text = |key| fields.get(key).and_then(Value::as_str);
    let host = text("url").and_then(|url| url.split('/').nth(2)?.split('?').next()?.rsplit('@').next());
    let program = words.find(|word| !word.contains('='));
    format!("{event}: {}", program.or(host).or(text("type")).unwrap_or("a hook"))
}
