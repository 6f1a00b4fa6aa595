//! GitHub Copilot CLI. It reads every file in a folder of hooks, so the gate has a file of its own.

use std::path::PathBuf;

use hookgate_model::Agent;
use serde_json::{Value, json};

use super::{AgentSettings, ConfigFile, Configuration, Effect, Folders, Lock, Obstacle, Role, UserFolder};
use crate::{HOOK_TIMEOUT_SECONDS, Os, Settings, Syntax, Tier};

const ONLY_MANAGED: &str = "allowManagedHooksOnly";
const DISABLE_ALL: &str = "disableAllHooks";
/// Copilot reads Claude Code's project settings too.
const PROJECT_FILES: [&str; 4] = [
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
];
const MANAGED_LOCKS: [Lock; 1] = [Lock {
    role: Role::Options,
    keys: &[ONLY_MANAGED],
    value: true,
    without_it: "a user's hook can replace a command after the gate has passed it",
    turns_off: "all hooks but the managed ones",
}];

pub struct Copilot;

impl AgentSettings for Copilot {
    fn client(&self) -> &'static dyn Agent {
        &hookgate_agents::COPILOT
    }

    fn user_folder(&self) -> UserFolder {
        UserFolder { name: ".copilot", variable: "COPILOT_HOME", variable_is_home: false }
    }

    fn files(&self, folders: &Folders<'_>) -> Vec<ConfigFile> {
        let (policy, managed) = match folders.os {
            Os::Linux => ("/etc/github-copilot/policy.d/", "/etc/github-copilot/"),
            Os::Macos => ("/etc/github-copilot/policy.d/", "/Library/Application Support/GitHubCopilot/"),
            Os::Windows => (r"C:\ProgramData\GitHub\Copilot\policy.d\", r"C:\Program Files\GitHubCopilot\"),
        };
        let own =
            |path, tier| ConfigFile { is_drop_in: true, ..ConfigFile::new(path, Syntax::Json, tier, Role::Hooks) };
        let mut files = vec![
            own(format!("{policy}90-hookgate.json").into(), Tier::Managed),
            ConfigFile::new(format!("{managed}managed-settings.json"), Syntax::Json, Tier::Managed, Role::Options),
            own(folders.user.join("hooks").join("hookgate.json"), Tier::Personal),
        ];
        files.extend(
            PROJECT_FILES.iter().flat_map(|name| ConfigFile::of_projects(folders, name, Syntax::JsonWithComments)),
        );
        files.push(ConfigFile::new(
            folders.user.join("settings.json"),
            Syntax::JsonWithComments,
            Tier::Personal,
            Role::Other,
        ));
        files
    }

    /// With `exec`, no shell runs, so `BASH_ENV` cannot swallow the hook.
    fn entry(&self, _: &str, words: &[&str], _: Os) -> Value {
        json!({ "type": "command", "exec": words.first(), "args": words.get(1..), "timeoutSec": HOOK_TIMEOUT_SECONDS })
    }

    /// Copilot drops a hook that has a token and no TLS, even on loopback.
    fn http_entry(&self, url: &str, token_variable: &str) -> Option<Value> {
        url.starts_with("https://").then(|| {
            json!({
                "type": "http",
                "url": url,
                "headers": { "Authorization": format!("Bearer ${{{token_variable}}}") },
                "allowedEnvVars": [token_variable],
                "timeoutSec": HOOK_TIMEOUT_SECONDS,
            })
        })
    }

    fn preamble(&self) -> Settings {
        Settings::from_iter([("version".to_owned(), 1.into())])
    }

    fn locks(&self, tier: Tier) -> &'static [Lock] {
        if tier == Tier::Managed { &MANAGED_LOCKS } else { &[] }
    }

    fn locked_hook_files(&self, folders: &Folders<'_>) -> Vec<PathBuf> {
        let in_project = |project: &PathBuf| -> Vec<PathBuf> {
            PROJECT_FILES.iter().chain(&[".github/hooks"]).map(|name| project.join(name)).collect()
        };
        let of_user = ["hooks", "settings.json"].map(|name| folders.user.join(name));
        of_user.into_iter().chain(folders.projects.iter().flat_map(in_project)).collect()
    }

    fn needs_root_as_owner(&self) -> bool {
        true
    }

    fn obstacles(&self, tier: Tier, configuration: &Configuration) -> Vec<Obstacle> {
        let managed_fix = "have the gate put into the managed settings";
        let sets = |file: &ConfigFile, key| format!("{} sets `{key}`", file.path.display());
        if tier == Tier::Managed {
            // In a managed file of hooks, it turns that file's hooks off.
            let own = configuration
                .written(tier, Role::Hooks)
                .filter(|(_, hooks)| hooks.get(DISABLE_ALL) == Some(&true.into()));
            return Vec::from_iter(own.map(|(file, _)| Obstacle::off(sets(file, DISABLE_ALL), "remove that key")));
        }
        let locked =
            configuration.locking(ONLY_MANAGED).map(|file| Obstacle::off(sets(file, ONLY_MANAGED), managed_fix));
        // The manual says that the user's own `disableAllHooks` counts too, yet the measured release runs the gate.
        let users_settings = configuration.files.last().map(|(file, _)| file);
        let disabled =
            configuration.values(&[DISABLE_ALL]).filter(|(_, value)| **value == true).map(|(file, _)| Obstacle {
                effect: if Some(file) == users_settings { Effect::Doubtful } else { Effect::Off },
                cause: sets(file, DISABLE_ALL),
                fix: format!("remove that key, or {managed_fix}"),
            });
        locked.into_iter().chain(disabled).collect()
    }
}
