//! Codex CLI. It skips a user's hook in silence unless `config.toml` has the hook's hash, under a key that names the
//! hook's file, event and place.

use std::path::PathBuf;

use hookgate_model::Agent;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::hooks::{Hook, all_hooks};
use super::{
    AgentSettings, ConfigFile, Configuration, Folders, Lock, Obstacle, Role, TOKEN_PLACEHOLDER, UserFolder, gate_hooks,
    get, set, shell_form,
};
use crate::{Capture, HOOK_TIMEOUT_SECONDS, Os, Settings, Syntax, Telemetry, Tier};

/// Codex warns of a longer timeout on these events.
const BRIEF_EVENTS: [&str; 2] = ["SessionEnd", "Interrupt"];
const BRIEF_TIMEOUT_SECONDS: u32 = 3;
const DEFAULT_TIMEOUT_SECONDS: u32 = 600;
/// Codex drops a hook that has `onFailure` on an event that cannot be refused, and a refused Stop would loop.
const FAIL_CLOSED_EVENTS: [&str; 4] = ["PreToolUse", "PermissionRequest", "PostToolUse", "UserPromptSubmit"];
const HOOK_TYPES: [&str; 4] = ["command", "mcp_tool", "prompt", "agent"];
const ONLY_MANAGED: &str = "allow_managed_hooks_only";

const NO_TERMINAL: Lock = Lock {
    role: Role::Options,
    keys: &["features", "unified_exec_tty"],
    value: false,
    without_it: "the model can type commands into a running shell, which fires no hook",
    turns_off: "commands that the model runs in a terminal and types into, such as a REPL",
};
const MANAGED_LOCKS: [Lock; 3] = [
    Lock {
        role: Role::Hooks,
        keys: &[ONLY_MANAGED],
        value: true,
        without_it: "a user's hook can replace a command after the gate has passed it",
        turns_off: "all hooks but the managed ones",
    },
    Lock {
        role: Role::Hooks,
        keys: &["features", "hooks"],
        value: true,
        without_it: "`--disable hooks` turns the gate off",
        turns_off: "`--disable hooks`",
    },
    Lock { role: Role::Hooks, ..NO_TERMINAL },
];

pub struct Codex;

impl AgentSettings for Codex {
    fn client(&self) -> &'static dyn Agent {
        &hookgate_agents::CODEX
    }

    fn user_folder(&self) -> UserFolder {
        UserFolder { name: ".codex", variable: "CODEX_HOME", variable_is_home: false }
    }

    fn files(&self, folders: &Folders<'_>) -> Vec<ConfigFile> {
        let system = if folders.os == Os::Windows { r"C:\ProgramData\OpenAI\Codex\" } else { "/etc/codex/" };
        let managed = |name, role| ConfigFile::new(format!("{system}{name}"), Syntax::Toml, Tier::Managed, role);
        let user = |name, syntax, role| ConfigFile::new(folders.user.join(name), syntax, Tier::Personal, role);
        let mut files = vec![managed("requirements.toml", Role::Hooks), managed("managed_config.toml", Role::Options)];
        files.extend(ConfigFile::of_projects(folders, ".codex/config.toml", Syntax::Toml));
        files.extend([user("hooks.json", Syntax::Json, Role::Hooks), user("config.toml", Syntax::Toml, Role::Options)]);
        files.push(managed("config.toml", Role::Other));
        files
    }

    fn entry(&self, event: &str, words: &[&str], os: Os) -> Value {
        let timeout = if BRIEF_EVENTS.contains(&event) { BRIEF_TIMEOUT_SECONDS } else { HOOK_TIMEOUT_SECONDS };
        let mut hook = json!({ "type": "command", "command": shell_form::join(words, os), "timeout": timeout });
        if let Some(fields) = hook.as_object_mut().filter(|_| FAIL_CLOSED_EVENTS.contains(&event)) {
            fields.insert("onFailure".to_owned(), "block".into());
        }
        json!({ "hooks": [hook] })
    }

    fn locks(&self, tier: Tier) -> &'static [Lock] {
        if tier == Tier::Managed { &MANAGED_LOCKS } else { &[NO_TERMINAL] }
    }

    fn locked_hook_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let in_projects = folders.projects.iter().map(|project| project.join(".codex"));
        let all = [folders.user.to_owned()].into_iter().chain(in_projects);
        all.flat_map(|folder| ["hooks.json", "config.toml"].map(|name| folder.join(name))).collect()
    }

    fn needs_root_as_owner(&self) -> bool {
        false
    }

    fn trust(&self, file: &ConfigFile, hooks: &Settings) -> Settings {
        let mut options = Settings::new();
        for gate in gate_hooks(hooks) {
            let state = json!({ "enabled": true, "trusted_hash": hash(&gate.hook) });
            set(&mut options, &["hooks", "state", &state_key(file, &gate.hook)], state);
        }
        options
    }

    fn follow_moves(&self, file: &ConfigFile, old: &Settings, new: &Settings, options: &mut Settings) {
        let states = options.get_mut("hooks").and_then(|hooks| hooks.get_mut("state")?.as_object_mut());
        let Some(states) = states else { return };
        let gate_keys: Vec<String> = gate_hooks(old).iter().map(|gate| state_key(file, &gate.hook)).collect();
        states.retain(|key, _| !gate_keys.contains(key));
        // The user's own hooks keep their order, so the two lists pair up.
        let [old, new] = [old, new].map(|hooks| keys_of_others(file, hooks));
        let moves = old.into_iter().zip(new).filter(|(from, to)| from != to);
        let moved: Vec<_> = moves.filter_map(|(from, to)| Some((to, states.shift_remove(&from)?))).collect();
        states.extend(moved);
    }

    fn telemetry(&self, telemetry: &Telemetry) -> Result<Settings, &'static str> {
        let sends = |content| telemetry.capture.contains(&content);
        if !sends(Capture::ToolInput) {
            return Err("its telemetry always has each tool's arguments, so it needs `--send-to-collector tool-input`");
        }
        let exporter = json!({
            "endpoint": format!("{}/v1/logs", telemetry.collector.trim_end_matches('/')),
            "protocol": "binary",
            "headers": { "Authorization": TOKEN_PLACEHOLDER },
        });
        let mut options = Settings::new();
        set(&mut options, &["otel", "log_user_prompt"], sends(Capture::Prompts).into());
        set(&mut options, &["otel", "exporter", "otlp-http"], exporter);
        if !sends(Capture::ToolOutput) {
            set(&mut options, &["otel", "tool_result", "max_bytes"], 0.into());
        }
        Ok(options)
    }

    fn obstacles(&self, tier: Tier, configuration: &Configuration) -> Vec<Obstacle> {
        let mut found = Vec::from_iter(shell_form::startup_file(configuration));
        // `codex_hooks` is the feature's older name.
        let mut switches = configuration.files.iter().filter_map(|(file, settings)| {
            Some((file, get(settings, &["features", "hooks"]).or(get(settings, &["features", "codex_hooks"]))?))
        });
        if let Some((file, _)) = switches.next().filter(|(_, value)| **value == false) {
            found.push(Obstacle::off(
                format!("{} turns the `hooks` feature off", file.path.display()),
                "remove that key",
            ));
        }
        if tier == Tier::Managed {
            return found;
        }
        if let Some(file) = configuration.locking(ONLY_MANAGED) {
            let cause = format!("{} sets `{ONLY_MANAGED}`", file.path.display());
            found.push(Obstacle::off(cause, "have the gate put into the managed settings"));
        }
        let Some((file, hooks)) = configuration.written(tier, Role::Hooks) else { return found };
        found.extend(unreadable_part(hooks).map(|part| {
            Obstacle::off(
                format!("Codex skips all of {}, because of {part}", file.path.display()),
                "remove or mend that",
            )
        }));
        let options = configuration.written(tier, Role::Options).map(|(_, options)| options);
        let is_skipped = |hook: &Hook<'_>| {
            let state = |key| get(options?, &["hooks", "state", &state_key(file, hook), key]);
            state("enabled") == Some(&Value::Bool(false)) || state("trusted_hash") != Some(&hash(hook).into())
        };
        let skipped: Vec<&str> =
            gate_hooks(hooks).iter().filter(|gate| is_skipped(&gate.hook)).map(|gate| gate.event).collect();
        if !skipped.is_empty() {
            let cause = format!("the hook is not trusted, or is disabled, so Codex skips it on {}", skipped.join(", "));
            found.push(Obstacle::off(cause, "run `hookgate install --agent codex` again, with the same options"));
        }
        found
    }
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

fn state_key(file: &ConfigFile, hook: &Hook<'_>) -> String {
    format!("{}:{}:{}:{}", file.path.display(), snake_case(hook.event), hook.place.0, hook.place.1)
}

/// The keys of the hooks that are not the gate, by event.
fn keys_of_others(file: &ConfigFile, hooks: &Settings) -> Vec<String> {
    let gates: Vec<_> = gate_hooks(hooks).iter().map(|gate| (gate.event, gate.hook.place)).collect();
    let mut others = all_hooks(hooks);
    others.retain(|hook| !gates.contains(&(hook.event, hook.place)));
    others.sort_by_key(|hook| hook.event);
    others.iter().map(|hook| state_key(file, hook)).collect()
}

/// Of the hook with its defaults filled in, as JSON with sorted keys.
fn hash(hook: &Hook<'_>) -> String {
    let mut fields = hook.fields.as_object().cloned().unwrap_or_default();
    fields.entry("async").or_insert(false.into());
    fields.entry("timeout").or_insert(DEFAULT_TIMEOUT_SECONDS.into());
    let mut identity = json!({ "event_name": snake_case(hook.event), "hooks": [fields] });
    if let Some((members, matcher)) = identity.as_object_mut().zip(hook.group.get("matcher")) {
        members.insert("matcher".to_owned(), matcher.clone());
    }
    identity.sort_all_objects();
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}

/// What makes Codex reject the whole of a `hooks.json` that is valid JSON.
fn unreadable_part(hooks: &Settings) -> Option<String> {
    if let Some(key) = hooks.keys().find(|key| !["hooks", "description"].contains(&key.as_str())) {
        return Some(format!("its key {key:?}"));
    }
    let is_readable = |hook: &Hook<'_>| {
        let kind = hook.fields.get("type").and_then(Value::as_str).unwrap_or_default();
        let has_command = kind != "command" || hook.fields.get("command").is_some_and(Value::is_string);
        HOOK_TYPES.contains(&kind) && has_command && hook.fields.get("timeout").is_none_or(Value::is_u64)
    };
    // Codex does not look into an event that it does not know.
    let events = Codex.events();
    let mut in_groups = all_hooks(hooks).into_iter().filter(|hook| hook.group.get("hooks").is_some());
    let broken = in_groups.find(|hook| events.contains(&hook.event) && !is_readable(hook))?;
    Some(format!("the `type`, `command` or `timeout` of a hook on {}", broken.event))
}
