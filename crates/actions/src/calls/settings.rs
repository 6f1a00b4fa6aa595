//! Whether changed settings leave the gate in force.

use hookgate_protocol::{Event, Payload, parse_json};
use serde_json::Value;

use crate::collector::Collector;
use crate::{EffectKind, Host, paths};

const MAX_SETTINGS_BYTES: usize = 8 << 20;
/// `install` leaves this beside the settings that it changed, and `uninstall` takes it away.
const INSTALL_RECORD: &str = ".hookgate-install.json";
/// Each of these changes what runs after the gate has passed a command, or which settings and policy are read.
const RISKY_VARIABLES: &str = "CLAUDE_CODE_SHELL_PREFIX CLAUDE_CODE_SIMPLE CLAUDE_CONFIG_DIR CLAUDE_PROJECT_DIR \
    BASH_ENV LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES HOME USERPROFILE";

pub fn changed(out: &mut Collector, cwd: &str, payload: &Payload) {
    let project = out.host.project().unwrap_or(cwd);
    let path = match (payload.text("source"), payload.text("file_path")) {
        (Some("skills"), _) => return,
        (_, Some(path)) => paths::tidy(&paths::join(cwd, path)),
        (Some("user_settings"), None) => out.home() + "/.claude/settings.json",
        (Some("project_settings"), None) => format!("{project}/.claude/settings.json"),
        (Some("local_settings"), None) => format!("{project}/.claude/settings.local.json"),
        _ => return,
    };
    let bytes = out.host.disk.read(&path, MAX_SETTINGS_BYTES + 1).unwrap_or_default();
    if bytes.len() > MAX_SETTINGS_BYTES {
        return out
            .refuse(format_args!("the settings file is larger than the limit of {} MiB", MAX_SETTINGS_BYTES >> 20));
    }
    // The client takes a file that it cannot parse as empty.
    let settings = parse_json(&bytes).unwrap_or_default();
    if settings.get("disableAllHooks") == Some(&Value::Bool(true)) {
        out.effect(EffectKind::GateWeakened, "disableAllHooks");
    }
    for (name, value) in settings.get("env").and_then(Value::as_object).into_iter().flatten() {
        let is_own_wrapper =
            name == "CLAUDE_CODE_SHELL_PREFIX" && value.as_str().is_some_and(|path| is_own(out.host, path));
        if RISKY_VARIABLES.split(' ').any(|risky| risky == name) && !is_own_wrapper && value != "" {
            out.effect(EffectKind::GateWeakened, &format!("env.{name}"));
        }
    }
    let record = format!("{}/{INSTALL_RECORD}", paths::parent(&path));
    let is_recorded = paths::file_name(&path) == "settings.json" && out.host.disk.kind(&record).is_some();
    let has_some = Event::KNOWN.iter().any(|event| own_hooks(&settings, event).next().is_some());
    let mut needed = [Event::PreToolUse].into_iter().chain(is_recorded.then_some(Event::ConfigChange));
    if (is_recorded || has_some)
        && let Some(event) = needed.find(|event| !own_hooks(&settings, event).any(sees_everything))
    {
        out.effect(EffectKind::GateWeakened, &format!("hookgate's {} hook is gone or narrowed", event.name()));
    }
}

fn is_own(host: &Host, path: &str) -> bool {
    let path = paths::tidy(&paths::join("/", path));
    is_hookgate(&path)
        || paths::file_name(paths::parent(&path)) == "hookgate"
        || host.own_paths().iter().any(|own| paths::is_within(&path, own))
}

fn is_hookgate(command: &str) -> bool {
    command.split(' ').any(|word| paths::file_name(word).to_ascii_lowercase().starts_with("hookgate"))
}

/// hookgate's hooks on an event, each with the group that it stands in.
fn own_hooks<'s>(settings: &'s Value, event: &Event) -> impl Iterator<Item = (&'s Value, &'s Value)> {
    let list = |value: Option<&'s Value>| value.and_then(Value::as_array).into_iter().flatten();
    list(settings.get("hooks").and_then(|hooks| hooks.get(event.name())))
        .flat_map(move |group| list(group.get("hooks")).map(move |hook| (group, hook)))
        .filter(|(_, hook)| hook.get("command").and_then(Value::as_str).is_some_and(is_hookgate))
}

fn sees_everything((group, hook): (&Value, &Value)) -> bool {
    let is_set = |key: &str| hook.get(key).is_some_and(|value| value != false);
    group.get("matcher").is_none_or(|matcher| matcher == "" || matcher == "*" || matcher == ".*")
        && !["if", "async", "asyncRewake", "once"].into_iter().any(is_set)
}
