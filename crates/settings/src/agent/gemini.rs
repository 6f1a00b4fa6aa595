//! Gemini CLI. Its hooks share one file with all its other settings.

use std::path::Path;

use hookgate_model::Agent;
use serde_json::{Value, json};

use super::{
    AgentSettings, ConfigFile, Configuration, Folders, Lock, Obstacle, Role, UserFolder, gate_hooks, shell_form,
};
use crate::{HOOK_TIMEOUT_SECONDS, Os, Syntax, Tier};

/// A refused AfterAgent would loop, and the other events cannot be refused.
const FAIL_CLOSED_EVENTS: [&str; 3] = ["BeforeTool", "AfterTool", "BeforeAgent"];
const NO_ANSWER: &str = "hookgate could not answer. Run hookgate doctor --agent gemini";
const SWITCH: [&str; 2] = ["hooksConfig", "enabled"];
const TRUST_FILE: &str = "trustedFolders.json";
const MANAGED_LOCKS: [Lock; 1] = [Lock {
    role: Role::Hooks,
    keys: &SWITCH,
    value: true,
    without_it: "a user or a project can turn all hooks off",
    turns_off: "the switch by which users stop all hooks, so that their own hooks always run too",
}];

pub struct Gemini;

impl AgentSettings for Gemini {
    fn client(&self) -> &'static dyn Agent {
        &hookgate_agents::GEMINI
    }

    fn user_folder(&self) -> UserFolder {
        UserFolder { name: ".gemini", variable: "GEMINI_CLI_HOME", variable_is_home: true }
    }

    fn files(&self, folders: &Folders<'_>) -> Vec<ConfigFile> {
        let system = match folders.os {
            Os::Linux => "/etc/gemini-cli/",
            Os::Macos => "/Library/Application Support/GeminiCli/",
            Os::Windows => r"C:\ProgramData\gemini-cli\",
        };
        let syntax = Syntax::JsonWithComments;
        let managed = |name, role| ConfigFile::new(format!("{system}{name}"), syntax, Tier::Managed, role);
        let user = |name, role| ConfigFile::new(folders.user.join(name), syntax, Tier::Personal, role);
        let mut files = vec![managed("settings.json", Role::Hooks)];
        // It reads the settings of the folder that it starts in, and of none above.
        files.extend(ConfigFile::of_projects(folders, ".gemini/settings.json", syntax).into_iter().take(1));
        files.extend([user("settings.json", Role::Hooks), managed("system-defaults.json", Role::Other)]);
        files.push(user(TRUST_FILE, Role::Other));
        files
    }

    /// Gemini lets the action happen when a hook is killed or exits with 1, so the shell turns any failure into a refusal.
    fn entry(&self, event: &str, words: &[&str], os: Os) -> Value {
        let on_failure = match os {
            _ if !FAIL_CLOSED_EVENTS.contains(&event) => String::new(),
            Os::Windows => format!(" ; if (-not $?) {{ [Console]::Error.WriteLine('{NO_ANSWER}'); exit 2 }}"),
            Os::Linux | Os::Macos => format!(" || {{ echo '{NO_ANSWER}' >&2; exit 2; }}"),
        };
        let command = shell_form::join(words, os) + &on_failure;
        json!({ "hooks": [{ "name": "hookgate", "type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS * 1000 }] })
    }

    fn locks(&self, tier: Tier) -> &'static [Lock] {
        if tier == Tier::Managed { &MANAGED_LOCKS } else { &[] }
    }

    fn needs_root_as_owner(&self) -> bool {
        true
    }

    fn obstacles(&self, tier: Tier, configuration: &Configuration) -> Vec<Obstacle> {
        let mut found = Vec::from_iter(shell_form::startup_file(configuration));
        if let Some(file) = configuration.setting(&SWITCH, false) {
            found.push(Obstacle::off(
                format!("{} turns `hooksConfig.enabled` off", file.path.display()),
                "remove that key",
            ));
        }
        let gates = configuration.written(tier, Role::Hooks).map(|(_, hooks)| gate_hooks(hooks)).unwrap_or_default();
        let names: Vec<&Value> =
            gates.iter().filter_map(|gate| gate.hook.fields.get("name").or(gate.hook.fields.get("command"))).collect();
        // The lists of all files count together.
        for (file, disabled) in configuration.values(&["hooksConfig", "disabled"]) {
            if disabled.as_array().into_iter().flatten().any(|name| names.contains(&name)) {
                let cause = format!("{} has the gate in `hooksConfig.disabled`", file.path.display());
                found.push(Obstacle::off(cause, "take it out of that list"));
            }
        }
        let variable = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
        let is_ours = |path: &String| {
            configuration.written(tier, Role::Hooks).is_some_and(|(file, _)| file.path == Path::new(path))
        };
        if tier == Tier::Managed && (configuration.variable)(variable).is_some_and(|path| !is_ours(&path)) {
            found.push(Obstacle::off(format!("{variable} puts another file in place of the managed one"), "unset it"));
        }
        if let Some(cause) = distrust(configuration) {
            let cause = format!("Gemini runs no hook at all in a folder that is not trusted, and {cause}");
            found.push(Obstacle::off(cause, "trust the folder, or do not run Gemini in it"));
        }
        found
    }
}

/// What marks the current folder as not trusted. Of a folder that nothing marks, Gemini asks.
fn distrust(configuration: &Configuration) -> Option<String> {
    let trust = (configuration.variable)("GEMINI_CLI_TRUST_WORKSPACE");
    if trust.as_deref() == Some("false")
        || (configuration.variable)("GEMINI_RESTRICTED_MODE").as_deref() == Some("true")
    {
        return Some("GEMINI_CLI_TRUST_WORKSPACE or GEMINI_RESTRICTED_MODE says that of every folder".to_owned());
    }
    if trust.as_deref() == Some("true")
        || configuration.setting(&["security", "folderTrust", "enabled"], false).is_some()
    {
        return None;
    }
    let (file, rules) = configuration.files.iter().find(|(file, _)| file.path.ends_with(TRUST_FILE))?;
    let covers = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        configuration.current_dir.starts_with(folder.parent().filter(|_| *level == "TRUST_PARENT").unwrap_or(folder))
    };
    let (_, level) = rules.iter().filter(covers).max_by_key(|(folder, _)| folder.len())?;
    (level == "DO_NOT_TRUST").then(|| format!("{} says that of this one", file.path.display()))
}
