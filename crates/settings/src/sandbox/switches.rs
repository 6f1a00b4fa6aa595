//! The sandbox's switches: the safe value of each, and what gets out without it.

use serde_json::Value;

use crate::agent::{get, set};
use crate::{Os, Settings, Tier};

/// A switch under `sandbox`.
struct Switch {
    /// Its keys, joined by dots.
    name: &'static str,
    safe: bool,
    /// What the client takes if no file sets it.
    unset: bool,
    /// The files that hookgate writes it to.
    written_to: WrittenTo,
    otherwise: &'static str,
}

#[derive(PartialEq)]
enum WrittenTo {
    All,
    /// A lock that counts in managed settings only.
    ManagedLock,
    /// Pinned in managed settings, since a user could turn it on.
    Managed,
    ManagedOnMacos,
    /// A container needs the unsafe value.
    None,
}

const fn switch(name: &'static str, safe: bool, unset: bool, to: WrittenTo, otherwise: &'static str) -> Switch {
    Switch { name, safe, unset, written_to: to, otherwise }
}

#[rustfmt::skip]
const SWITCHES: [Switch; 10] = [
    switch("failIfUnavailable", true, false, WrittenTo::All, "commands run unconfined where the sandbox cannot start"),
    switch("allowUnsandboxedCommands", false, true, WrittenTo::All, "the model can run a command outside the sandbox"),
    switch("allowManagedExcludedCommandsOnly", true, false, WrittenTo::ManagedLock, "a user can exempt any command"),
    switch("allowNestedUserNamespaces", false, false, WrittenTo::Managed, "a command can get around the denied paths"),
    switch("allowAppleEvents", false, false, WrittenTo::ManagedOnMacos, "a command can start an unconfined application"),
    switch("enableWeakerNestedSandbox", false, false, WrittenTo::None, "commands can look at the processes outside"),
    switch("enableWeakerNetworkIsolation", false, false, WrittenTo::None, "data can leave through the trust service"),
    switch("filesystem.disabled", false, false, WrittenTo::Managed, "no path is protected"),
    switch("filesystem.allowManagedReadPathsOnly", true, false, WrittenTo::ManagedLock, "a user can open a hidden path again"),
    switch("network.allowAllUnixSockets", false, false, WrittenTo::Managed, "a command can use sockets such as Docker's"),
];

/// Something that lets a command past a sandbox that is on.
pub struct Weakness {
    /// The keys that lead to it.
    pub keys: Vec<&'static str>,
    pub message: String,
    pub fix: String,
}

/// The content of `sandbox`, without its lists.
pub(super) fn safe_values(tier: Tier, os: Os) -> Settings {
    let mut sandbox = Settings::from_iter([("enabled".to_owned(), true.into())]);
    let is_written = |switch: &&Switch| match switch.written_to {
        WrittenTo::All => true,
        WrittenTo::ManagedLock | WrittenTo::Managed => tier == Tier::Managed,
        WrittenTo::ManagedOnMacos => tier == Tier::Managed && os == Os::Macos,
        WrittenTo::None => false,
    };
    for switch in SWITCHES.iter().filter(is_written) {
        set(&mut sandbox, &switch.name.split('.').collect::<Vec<_>>(), switch.safe.into());
    }
    if tier == Tier::Managed {
        set(&mut sandbox, &["credentials", "preset"], "standard".into());
    }
    sandbox
}

/// Empty if the settings do not turn the sandbox on.
pub fn weaknesses(settings: &Settings, tier: Tier) -> Vec<Weakness> {
    let keys_of = |name: &'static str| ["sandbox"].into_iter().chain(name.split('.')).collect::<Vec<_>>();
    let value = |name| get(settings, &keys_of(name)).filter(|value| !value.is_null());
    if value("enabled") != Some(&Value::Bool(true)) {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut add = |name, message: String, fix: &str| {
        found.push(Weakness { keys: keys_of(name), message, fix: fix.to_owned() });
    };
    for switch in SWITCHES.iter().filter(|switch| tier == Tier::Managed || switch.written_to != WrittenTo::ManagedLock)
    {
        let Switch { name, safe, otherwise, .. } = *switch;
        if value(name).and_then(Value::as_bool).unwrap_or(switch.unset) != safe {
            add(name, format!("`sandbox.{name}` is not {safe}, so {otherwise}"), &format!("set it to {safe}"));
        }
    }
    // The entries are not quoted, since a command line may hold a credential.
    if value("excludedCommands").and_then(Value::as_array).is_some_and(|commands| !commands.is_empty()) {
        let message = "the commands in `sandbox.excludedCommands` run outside the sandbox, with all that they start";
        add("excludedCommands", message.to_owned(), "keep only those that cannot work inside");
    }
    if value("credentials.preset").is_some_and(|preset| preset == "none") {
        let message = "`sandbox.credentials.preset` is \"none\", so commands can read SSH keys and cloud logins";
        add("credentials.preset", message.to_owned(), "set it to \"standard\"");
    }
    for name in ["network.httpProxyPort", "network.socksProxyPort"].into_iter().filter(|name| value(name).is_some()) {
        let message = format!("`sandbox.{name}` replaces the proxy that enforces the lists of hosts");
        add(name, message, "remove it, or have that proxy enforce the lists");
    }
    found
}
