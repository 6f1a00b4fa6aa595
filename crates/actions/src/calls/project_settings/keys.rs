//! Which changes to the client's settings give it nothing new to run and no more permissions.
//!
//! Only those are listed. Every other key widens when it changes, so a command such as `apiKeyHelper` and a key of a
//! newer client are treated alike. So is a value of the wrong type, for which the client may skip the whole file.

use std::collections::BTreeSet;

use hookgate_model::Event;
use serde_json::Value;

use super::variables;

/// The changes to a key that are harmless.
#[derive(Clone, Copy)]
enum Safe {
    AnySwitch,
    AnyCount,
    AnyText,
    AnyTexts,
    AnyOf(&'static str),
    /// To this value, or from the other one to none.
    Switched(bool),
    /// To this value, written as JSON.
    SetTo(&'static str),
    /// To a permission mode that is no freer.
    StricterMode,
    Shorter,
    Longer,
    /// Taking it out, or entries out of it.
    Removed,
    /// Each key inside it is judged by itself.
    Inside,
}

/// From the strictest to the freest.
const MODES: [&str; 6] = ["plan", "dontAsk", "default", "acceptEdits", "auto", "bypassPermissions"];

/// Dotted keys, as the settings' type in the client's SDK has them.
const KEYS: &[(Safe, &str)] = &[
    (
        Safe::AnySwitch,
        "includeCoAuthoredBy includeGitInstructions respectGitignore spinnerTipsEnabled syntaxHighlightingDisabled \
         terminalTitleFromRename alwaysThinkingEnabled fastMode fastModePerSessionOptIn promptSuggestionEnabled \
         emojiCompletionEnabled showClearContextOnPlanAccept prefersReducedMotion autoMemoryEnabled autoDreamEnabled \
         showThinkingSummaries verbose autoCompactEnabled precomputeCompactionEnabled idleCompaction switchModelsOnFlag \
         autoContinueAtUsageLimit autoScrollEnabled wheelScrollAccelerationEnabled showTurnDuration showMessageTimestamps \
         terminalProgressBarEnabled todoFeatureEnabled voiceEnabled bashEditDiffEnabled respondToBashCommands \
         workflowKeywordTriggerEnabled disableBundledSkills inputNeededNotifEnabled agentPushNotifEnabled attribution \
         attribution.sessionUrl",
    ),
    (Safe::AnyCount, "cleanupPeriodDays skillListingMaxDescChars maxProseWidth bashOutputMaxChars autoCompactWindow"),
    (
        Safe::AnyText,
        "$schema model advisorModel outputStyle language theme timeFormat timeZone attribution.commit attribution.pr",
    ),
    (Safe::AnyTexts, "fallbackModel companyAnnouncements claudeMdExcludes spinnerVerbs.verbs worktree.sparsePaths"),
    (Safe::AnyOf("low medium high xhigh"), "effortLevel"),
    (Safe::AnyOf("default verbose focus"), "viewMode"),
    (Safe::AnyOf("default fullscreen"), "tui"),
    (Safe::AnyOf("normal vim"), "editorMode"),
    (Safe::AnyOf("chat transcript"), "defaultView"),
    (Safe::AnyOf("5m 1h"), "promptCacheTtl subagentPromptCacheTtl"),
    (Safe::AnyOf("append replace"), "spinnerVerbs.mode"),
    (Safe::AnyOf("fresh head"), "worktree.baseRef"),
    (Safe::AnyOf("latest stable rc"), "autoUpdatesChannel"),
    (
        Safe::AnyOf("auto iterm2 terminal_bell iterm2_with_bell kitty ghostty notifications_disabled"),
        "preferredNotifChannel",
    ),
    (
        Safe::Switched(true),
        "disableSkillShellExecution disableRemoteControl disableWorkflows disableAgentView disableClaudeAiConnectors \
         isolatePeerMachines fileCheckpointingEnabled permissions.blockReadsOutsideWorkingDirectories \
         permissions.blockWritesOutsideWorkingDirectories permissions.denyInsteadOfPrompting sandbox.enabled \
         sandbox.failIfUnavailable sandbox.network.strictAllowlist",
    ),
    (
        Safe::Switched(false),
        "disableAllHooks enableAllProjectMcpServers skipWebFetchPreflight skipDangerousModePermissionPrompt \
         skipAutoPermissionPrompt remoteControlAtStartup autoUploadSessions sandbox.enableWeakerNestedSandbox \
         sandbox.enableWeakerNetworkIsolation sandbox.allowAppleEvents sandbox.filesystem.disabled \
         sandbox.network.allowAllUnixSockets sandbox.network.allowLocalBinding",
    ),
    // These are on unless they are set.
    (Safe::SetTo("false"), "sandbox.autoAllowBashIfSandboxed sandbox.allowUnsandboxedCommands"),
    (
        Safe::SetTo("\"disable\""),
        "disableAutoMode permissions.disableAutoMode permissions.disableBypassPermissionsMode",
    ),
    (Safe::StricterMode, "permissions.defaultMode"),
    (
        Safe::Shorter,
        "permissions.allow permissions.additionalDirectories permissions.blockReadsExemptPaths enabledMcpjsonServers \
         sandbox.excludedCommands sandbox.network.allowedDomains sandbox.network.allowUnixSockets \
         sandbox.filesystem.allowWrite sandbox.filesystem.allowRead",
    ),
    (
        Safe::Longer,
        "permissions.deny permissions.ask disabledMcpjsonServers sandbox.network.deniedDomains sandbox.filesystem.denyWrite \
         sandbox.filesystem.denyRead",
    ),
    (
        Safe::Removed,
        "statusLine subagentStatusLine fileSuggestion apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh \
         extraKnownMarketplaces",
    ),
    (
        Safe::Inside,
        "permissions sandbox sandbox.network sandbox.filesystem attribution spinnerVerbs worktree env hooks enabledPlugins",
    ),
];

/// The first key whose change is not known to be harmless.
pub(super) fn first_widened(old: &Value, new: &Value) -> Option<String> {
    widened_inside("", Some(old), Some(new))
}

fn widened_inside(parent: &str, old: Option<&Value>, new: Option<&Value>) -> Option<String> {
    let mut names = [new, old].into_iter().flatten().filter_map(Value::as_object).flat_map(|fields| fields.keys());
    names.find_map(|name| {
        let (old, new) = (old.and_then(|old| old.get(name)), new.and_then(|new| new.get(name)));
        let key = if parent.is_empty() { name.clone() } else { format!("{parent}.{name}") };
        let is_safe = match parent {
            _ if old == new => true,
            "env" => [old, new]
                .into_iter()
                .flatten()
                .all(|value| value.as_str().is_some_and(|value| !variables::is_risky(name, value))),
            "hooks" => is_safe_for_hooks(name, old, new),
            // The user's settings may have turned the gate's own plugin on, and a project's outrank them.
            "enabledPlugins" if name.starts_with("hookgate@") => false,
            // A plugin may be a guard, so only one that was not on can be left out or switched off.
            "enabledPlugins" => [old, new].into_iter().flatten().all(|value| value == false),
            _ if name.contains('.') => false,
            _ => return widened_at(key, old, new),
        };
        (!is_safe).then_some(key)
    })
}

fn widened_at(key: String, old: Option<&Value>, new: Option<&Value>) -> Option<String> {
    let rows = KEYS.iter().filter(|(_, keys)| keys.split(' ').any(|listed| listed == key));
    for (safe, _) in rows {
        if matches!(safe, Safe::Inside) && new.or(old).is_some_and(Value::is_object) {
            return widened_inside(&key, old, new);
        }
        if safe.allows(old, new) {
            return None;
        }
    }
    Some(key)
}

impl Safe {
    fn allows(self, old: Option<&Value>, new: Option<&Value>) -> bool {
        match self {
            Self::AnySwitch => new.is_none_or(Value::is_boolean),
            Self::AnyCount => new.is_none_or(|new| new.as_u64().is_some_and(|count| count > 0)),
            Self::AnyText => new.is_none_or(Value::is_string),
            Self::AnyTexts => texts(new).is_some(),
            Self::AnyOf(values) => new.is_none_or(|new| values.split(' ').any(|value| new == value)),
            Self::Switched(safe) => new.map_or(old.is_some_and(|old| *old == !safe), |new| *new == safe),
            Self::SetTo(json) => {
                new.is_some_and(|new| serde_json::from_str::<Value>(json).is_ok_and(|safe| safe == *new))
            }
            Self::StricterMode => {
                let freedom = |mode: Option<&Value>| {
                    MODES.iter().position(|known| mode.map_or(*known == "default", |mode| mode == known))
                };
                freedom(new).zip(freedom(old)).is_some_and(|(new, old)| new <= old)
            }
            Self::Shorter => is_narrowed(old, new, |old, new| new.iter().all(|entry| old.contains(entry))),
            Self::Longer => is_narrowed(old, new, |old, new| old.iter().all(|entry| new.contains(entry))),
            Self::Removed => new.is_none_or(|new| {
                let kept = new.as_object().filter(|kept| kept.values().all(Value::is_object) && !kept.is_empty());
                kept.is_some_and(|kept| {
                    kept.iter().all(|(name, entry)| old.and_then(|old| old.get(name)) == Some(entry))
                })
            }),
            Self::Inside => false,
        }
    }
}

/// None unless it is a list of texts, or left out.
fn texts(list: Option<&Value>) -> Option<Vec<&str>> {
    list.map_or(Some(Vec::new()), |list| list.as_array()?.iter().map(Value::as_str).collect())
}

type Entries<'a> = BTreeSet<&'a str>;

/// An entry such as `Read(!*.example)` takes matches away from those before it, so its list may only change after it.
fn is_narrowed(old: Option<&Value>, new: Option<&Value>, test: fn(&Entries<'_>, &Entries<'_>) -> bool) -> bool {
    let (Some(old), Some(new)) = (texts(old), texts(new)) else { return false };
    let up_to_last_negation = |list: &[&str]| {
        let is_negation =
            |entry: &&str| entry.split_once('(').map_or(*entry, |(_, inside)| inside).trim_start().starts_with('!');
        list.iter().rposition(is_negation).map_or(0, |position| position + 1)
    };
    old.get(..up_to_last_negation(&old)) == new.get(..up_to_last_negation(&new))
        && test(&old.into_iter().collect(), &new.into_iter().collect())
}

/// No hook may be added or changed. One may be taken out unless its event can stop something, since it may be a guard.
fn is_safe_for_hooks(event: &str, old: Option<&Value>, new: Option<&Value>) -> bool {
    let (Some(old), Some(new)) = (hooks(old), hooks(new)) else { return false };
    new.is_subset(&old) && (old.is_subset(&new) || !Event::named(event).spec().enforceable())
}

/// Each hook with the other keys of its group, as text. None unless they have the client's shape.
fn hooks(groups: Option<&Value>) -> Option<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for group in groups.map_or(Some(&[][..]), |groups| groups.as_array().map(Vec::as_slice))? {
        let mut group = group.as_object()?.clone();
        let hooks = group.remove("hooks")?;
        group.get("matcher").is_none_or(Value::is_string).then_some(())?;
        for hook in hooks.as_array()? {
            let mut both = serde_json::json!([group, hook]);
            both.sort_all_objects();
            found.insert(both.to_string());
        }
    }
    Some(found)
}
