//! What `allowManagedHooksOnly` turns off.

use std::collections::HashSet;

use serde_json::Value;

use crate::{Settings, handlers};

/// The keys that the client then reads from managed settings only.
pub(crate) const LOCKED_KEYS: [&str; 4] = ["hooks", "statusLine", "subagentStatusLine", "fileSuggestion"];

/// What stops working for every user under these managed settings, whatever their own settings hold.
pub fn features(managed: &Settings) -> String {
    // This key follows the lock unless it is given.
    let plugins = if managed.contains_key("disableCommandPluginSources") {
        ""
    } else {
        "; plugins that a command installs, and marketplaces' `headersHelper` commands"
    };
    format!(
        "`allowManagedHooksOnly` turns off `/goal`; the hooks of users, projects, skills, agents and unmanaged plugins; users' \
         `statusLine`, `subagentStatusLine` and `fileSuggestion`{plugins}"
    )
}

/// Names what the lock turns off in a user's or a project's settings. What `managed` has too goes on running.
pub fn turned_off(own: &Settings, managed: &Settings) -> Vec<String> {
    let approved: HashSet<_> = handlers(managed).iter().map(|hook| (hook.event, hook.fields)).collect();
    let mut hooks = handlers(own);
    hooks.retain(|hook| hook.endpoint().is_none() && !approved.contains(&(hook.event, hook.fields)));
    let is_lost = |key: &&str| own.get(*key).is_some_and(|value| !value.is_null() && managed.get(*key) != Some(value));
    let commands = LOCKED_KEYS.into_iter().filter(|key| *key != "hooks").filter(is_lost).map(str::to_owned);
    hooks.iter().map(|hook| hook.label()).chain(commands).collect()
}

/// The ids of the plugins that `own` enables, and whose hooks stop since `managed` does not enable them.
pub fn unmanaged_plugins<'a>(own: &'a Settings, managed: &Settings) -> Vec<&'a str> {
    let is_on = |value: &Value| !value.is_null() && *value != false;
    let is_managed = |id: &str| managed.get("enabledPlugins").and_then(|plugins| plugins.get(id)).is_some();
    let plugins = own.get("enabledPlugins").and_then(Value::as_object).into_iter().flatten();
    plugins.filter(|(id, value)| is_on(value) && !is_managed(id)).map(|(id, _)| id.as_str()).collect()
}

/// Whether the front matter of a skill, a command or an agent declares hooks.
pub fn declares_hooks(markdown: &str) -> bool {
    let mut lines = markdown.lines().map(str::trim_end);
    lines.next() == Some("---") && lines.take_while(|line| *line != "---").any(|line| line.starts_with("hooks:"))
}
