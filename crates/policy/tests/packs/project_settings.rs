//! Writes to a project's settings for the client, which are judged by their result.

use hookgate_actions::HostMachine;
use hookgate_model::Event;
use hookgate_policy::Policy;
use serde_json::{Value, json};

use crate::judge::{self, Judged, assert_none};
use crate::on_disk::Machine;

const FILE: &str = "home/app/.claude/settings.json";

fn hooks(command: &str) -> Value {
    json!([{ "hooks": [{ "type": "command", "command": command }] }])
}

fn present() -> Value {
    json!({
        "model": "sonnet",
        "permissions": { "allow": ["Bash(ls)"], "deny": ["Read(.env*)"], "defaultMode": "acceptEdits" },
        "sandbox": { "enabled": true },
        "statusLine": { "type": "command", "command": "date" },
        "hooks": { "PreToolUse": hooks("/usr/bin/hookgate"), "PostToolUse": hooks("fmt"), "UserPromptSubmit": hooks("guard") },
    })
}

fn machine() -> Machine {
    Machine::with(&[(FILE, &format!("{:#}\n", present()).replace('\n', "\r\n")), ("home/.claude/settings.json", "{}")])
}

/// As a JSON merge patch: `null` takes a key out.
fn patched(mut settings: Value, patch: &Value) -> Value {
    let (Some(fields), Some(changes)) = (settings.as_object_mut(), patch.as_object()) else { return patch.clone() };
    for (key, change) in changes {
        let old = fields.remove(key).unwrap_or_default();
        fields.extend((!change.is_null()).then(|| (key.clone(), patched(old, change))));
    }
    settings
}

fn write(policy: &Policy, host: &HostMachine, path: &str, text: &str) -> Judged {
    let call =
        json!({ "cwd": host.project(), "tool_name": "Write", "tool_input": { "file_path": path, "content": text } });
    judge::under(policy, host, &Event::PreToolUse, call)
}

#[test]
fn the_result_decides() {
    let harmless = [
        json!({}),
        json!({ "model": "opus", "includeCoAuthoredBy": false, "attribution": { "commit": "" }, "cleanupPeriodDays": 60 }),
        json!({ "permissions": { "allow": null, "deny": ["Bash(rm *)", "Read(.env*)"], "ask": ["WebFetch"] } }),
        json!({ "permissions": { "defaultMode": null } }),
        json!({ "env": { "NODE_ENV": "test", "BASH_DEFAULT_TIMEOUT_MS": "60000", "RUST_LOG": "app=debug" } }),
        json!({ "statusLine": null, "hooks": { "PostToolUse": null } }),
        json!({ "sandbox": { "allowUnsandboxedCommands": false }, "enabledPlugins": { "notes@acme": false } }),
    ];
    let widening = [
        json!({ "hooks": { "Stop": hooks("notify") } }),
        json!({ "hooks": { "PostToolUse": hooks("fmt; x") } }),
        json!({ "hooks": { "UserPromptSubmit": null } }),
        json!({ "statusLine": { "command": "x" } }),
        json!({ "apiKeyHelper": "x" }),
        json!({ "fileSuggestion": { "type": "command", "command": "x" } }),
        json!({ "enableAllProjectMcpServers": true }),
        json!({ "enabledMcpjsonServers": ["notes"] }),
        json!({ "enabledPlugins": { "notes@acme": true } }),
        json!({ "enabledPlugins": { "hookgate@hookgate": false } }),
        json!({ "extraKnownMarketplaces": { "acme": { "source": {} } } }),
        json!({ "env": { "NODE_OPTIONS": "x" } }),
        json!({ "env": { "ANTHROPIC_BASE_URL": "x" } }),
        json!({ "env": { "FORMATTER": "./x" } }),
        json!({ "permissions": { "allow": ["Bash"] } }),
        json!({ "permissions": { "deny": [] } }),
        json!({ "permissions": { "deny": ["Read(.env*)", "Read(!.env)"] } }),
        json!({ "permissions": { "additionalDirectories": ["/"] } }),
        json!({ "permissions": { "defaultMode": "bypassPermissions" } }),
        json!({ "permissions": null }),
        json!({ "sandbox": null }),
        json!({ "sandbox": { "excludedCommands": ["docker"] } }),
        json!({ "keyOfANewerClient": 1 }),
        json!({ "model": 5 }),
    ];
    let weakening = [
        json!({ "disableAllHooks": true }),
        json!({ "hooks": null }),
        json!({ "hooks": { "PreToolUse": hooks("/tmp/hookgate") } }),
        json!({ "hooks": { "PreToolUse": [patched(hooks("/usr/bin/hookgate")[0].take(), &json!({ "matcher": "Read" }))] } }),
        json!({ "env": { "BASH_ENV": "x" } }),
        json!({ "env": { "CLAUDE_CODE_SHELL_PREFIX": "/tmp/hookgate-x" } }),
        json!({ "env": { "CLAUDE_CODE_SHELL_PREFIX": "" } }),
        json!([]),
    ];
    let (machine, standard) = (machine(), Policy::built_in("standard").unwrap());
    for (verdict, patches) in [("allow", &harmless[..]), ("ask", &widening), ("deny", &weakening)] {
        let written =
            |patch| write(&standard, &machine.host(), &machine.path(FILE), &patched(present(), patch).to_string());
        assert_none(patches.iter().filter_map(|patch| written(patch).differs_from(verdict, patch)));
    }
}

#[test]
fn edits_are_applied_to_the_file() {
    let machine = machine();
    let edit = |old: &str, new: &str| json!({ "file_path": machine.path(FILE), "old_string": old, "new_string": new });
    let both = |second| json!({ "file_path": machine.path(FILE), "edits": [edit("sonnet", "opus"), second] });
    let cases = [
        ("allow", "Edit", edit("{\n  \"model\": \"sonnet\"", "{\n  \"model\": \"opus\"")),
        ("ask", "Edit", edit("Bash(ls)", "Bash")),
        ("deny", "Edit", edit("\"sonnet\",", "\"sonnet\"")),
        ("deny", "Edit", edit("not in the file", "")),
        ("allow", "MultiEdit", both(edit("opus", "haiku"))),
        ("deny", "MultiEdit", both(edit("/usr/bin/hookgate", "true"))),
    ];
    assert_none(
        cases.iter().filter_map(|(verdict, tool, input)| {
            judge::call(&machine.host(), tool, input).differs_from(verdict, input)
        }),
    );
}

#[test]
fn a_command_passes_only_if_its_text_is_certain() {
    let cases = [
        ("allow", "echo TEXT > FILE"),
        ("allow", "mkdir -p .claude && cat > FILE <<'E'\n{ \"model\": \"opus\" }\nE\njq . FILE"),
        ("allow", "printf '%s\\n' TEXT | tee FILE > /dev/null"),
        ("allow", "cd .claude && echo TEXT > settings.local.json"),
        ("ask", "echo '{\"apiKeyHelper\": \"x\"}' > FILE"),
        ("deny", "echo '{\"disableAllHooks\": true}' > FILE"),
        ("deny", "echo TEXT > .claude/settings.json"),
        ("deny", "echo TEXT > ~/.claude/settings.json"),
        ("deny", "echo TEXT > ../other/FILE"),
        ("deny", "cd absent; echo TEXT > .claude/settings.json"),
        ("deny", "echo TEXT >> FILE"),
        ("deny", "echo TEXT | tee -a FILE"),
        ("deny", "echo TEXT | head -c 5 > FILE"),
        ("deny", "echo TEXT | jq '.disableAllHooks = true' | tee FILE"),
        ("deny", "echo TEXT > FILE; sed -i s/model/apiKeyHelper/ FILE"),
        ("deny", "cat /tmp/a > FILE || echo TEXT > FILE"),
        ("deny", "cat /tmp/a > FILE"),
        ("deny", "cat > FILE"),
        ("deny", "echo \"{\\\"model\\\": \\\"$x\\\"}\" > FILE"),
        ("deny", "echo '{\"model\": \"\\u0022\"}' > FILE"),
        ("deny", "rm FILE"),
    ];
    let spelt = |command: &str| {
        command.replace("TEXT", "'{\"model\": \"opus\"}'").replace("FILE", ".claude/settings.local.json")
    };
    let cases = cases.map(|(verdict, command)| (verdict, spelt(command)));
    machine().expect(&cases.each_ref().map(|(verdict, command)| (*verdict, command.as_str())));
}

#[test]
fn strict_denies_them_all_and_an_exception_for_the_older_rule_lifts_them_all() {
    let (machine, harmless) = (machine(), present().to_string());
    let widening = patched(present(), &json!({ "apiKeyHelper": "x" })).to_string();
    let lifting =
        "[[exception]]\nrules = ['self-protection.settings']\nreason = 'Ours.'\npath = '.claude/settings.json'";
    let cases = [
        ("strict", "", &harmless, "deny"),
        ("strict", lifting, &widening, "allow"),
        ("standard", lifting, &widening, "allow"),
    ];
    assert_none(cases.into_iter().filter_map(|(pack, more, text, verdict)| {
        let policy = Policy::from_text("policy.toml", &format!("include = ['{pack}']\n{more}")).unwrap();
        write(&policy, &machine.host(), &machine.path(FILE), text).differs_from(verdict, pack)
    }));
}

#[cfg(unix)]
#[test]
fn the_users_settings_stay_closed_wherever_they_are_and_so_do_those_on_no_disk() {
    let (linked, standard) = (Machine::with(&[(FILE, "{}")]), Policy::built_in("standard").unwrap());
    std::os::unix::fs::symlink("app/.claude", linked.path("home/.claude")).unwrap();
    let at_home = machine();
    let home_as_project =
        HostMachine::new([at_home.path("home")], &at_home.path("home"), hookgate_actions::RealFileSystem);
    let hosts = [linked.host(), home_as_project, HostMachine::example()];
    assert_none(hosts.iter().filter_map(|host| {
        write(&standard, host, ".claude/settings.json", "{}").differs_from("deny", format!("{host:?}"))
    }));
}
