//! `install`, `uninstall` and `settings render` for Codex, Copilot and Gemini. Always below `--root`.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use assert_cmd::assert::Assert;

use crate::install::{files, in_root, run, stderr};
use crate::scratch::Scratch;

pub const AGENTS: [&str; 3] = ["codex", "copilot", "gemini"];
const POLICY: &str = "root/etc/hookgate/policy.toml";
const BINARY: &str = "root/usr/local/bin/hookgate";
const THEIRS: [(&str, &str); 7] = [
    (
        "home/dev/.codex/config.toml",
        "# mine\r\nmodel = 'a' # why\r\n\r\n[features]\r\nunified_exec_tty = true # on\r\n\r\n# last",
    ),
    (
        "home/dev/.codex/hooks.json",
        r#"{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"audit"}]}],"Stop":[]}}"#,
    ),
    ("home/dev/.copilot/hooks/mine.json", "{}"),
    ("home/dev/.gemini/settings.json", "// mine\n{\n\t\"ui\": { \"theme\": \"dark\" } /* why */\n\t// last\n}\n"),
    (
        "etc/codex/requirements.toml",
        "# Acme\nallowed_sandbox_modes = ['read-only']\n\n[[hooks.PreToolUse]] # ours\nhooks = [{ type = 'command', command = 'audit' }]\n",
    ),
    ("etc/github-copilot/managed-settings.json", "{\n    \"allowManagedHooksOnly\": false\n}"),
    ("etc/gemini-cli/settings.json", "{\n  // off for now\n  \"hooksConfig\": {\"enabled\": false}\n}\n"),
];

pub fn stdout(outcome: Assert) -> String {
    String::from_utf8(outcome.get_output().stdout.clone()).unwrap()
}

fn texts(folder: &Path) -> Vec<(std::path::PathBuf, String)> {
    files(folder).into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

#[test]
fn installing_twice_changes_nothing_more_and_uninstalling_gives_back_every_byte() {
    for theirs in [&THEIRS[..], &[]] {
        let scratch = Scratch::new();
        theirs.iter().for_each(|(path, text)| drop(scratch.write(&format!("root/{path}"), text)));
        scratch.write("root/opt/hookgate", "");
        let before = texts(&scratch.path("root"));
        for (agent, scope) in AGENTS.into_iter().flat_map(|agent| [(agent, "user"), (agent, "managed")]) {
            // The managed settings of the fixture turn Gemini's hooks off.
            let code = i32::from((agent, scope) == ("gemini", "user") && !theirs.is_empty());
            let install = format!("install --agent {agent} --scope {scope} --bin /opt/hookgate");
            assert!(stdout(run(&scratch, &install).code(code)).starts_with("Registered"));
            let installed = texts(&scratch.path("root"));
            assert!(stdout(run(&scratch, &install).code(code)).starts_with("Already registered"));
            assert_eq!(texts(&scratch.path("root")), installed, "{agent} {scope}");

            run(&scratch, &format!("{install} --state-dir /var/other")).code(code);
            run(&scratch, &format!("uninstall --agent {agent} --scope {scope}")).success();
            assert_eq!(texts(&scratch.path("root")), before, "{agent} {scope}");
        }
    }
}

#[test]
fn the_policy_and_the_binary_stay_until_the_last_agent_is_uninstalled() {
    for order in [["claude", "codex", "gemini"], ["gemini", "codex", "claude"]] {
        let scratch = Scratch::new();
        scratch.write(POLICY, "# the earlier one\ndefault = 'allow'");
        scratch.write("home/app/acme.toml", "include = ['strict']");
        for options in
            ["claude --policy acme.toml", "codex --bin /opt/hookgate", "gemini --policy acme.toml --bin /opt/hookgate"]
        {
            run(&scratch, &format!("install --scope managed --agent {options}")).success();
        }
        for agent in order {
            assert!(scratch.path(BINARY).exists(), "{agent}");
            assert_eq!(fs::read_to_string(scratch.path(POLICY)).unwrap(), "include = ['strict']");
            run(&scratch, &format!("uninstall --scope managed --agent {agent}")).success();
        }
        assert_eq!(
            texts(&scratch.path("root")),
            [(scratch.path(POLICY), "# the earlier one\ndefault = 'allow'".to_owned())]
        );
    }
}

#[test]
fn rendered_settings_are_those_that_install_writes_and_they_keep_the_policy_in_place() {
    let managed = ["codex/requirements.toml", "github-copilot/policy.d/90-hookgate.json", "gemini-cli/settings.json"];
    for (agent, file) in AGENTS.into_iter().zip(managed) {
        let (scratch, file) = (Scratch::new(), format!("root/etc/{file}"));
        scratch.write("home/app/acme.toml", "include = ['strict']");
        let options = ["--agent", agent, "--policy", "acme.toml", "--bin", "/usr/bin/hookgate"];
        let rendered = stdout(scratch.hookgate().args(["settings", "render"]).args(options).assert().success());
        in_root(&scratch, "install --scope managed").args(options).assert().success();
        assert_eq!(fs::read_to_string(scratch.path(&file)).unwrap(), rendered);
        run(&scratch, &format!("uninstall --scope managed --agent {agent}")).success();

        run(&scratch, "install --scope managed --bin /usr/bin/hookgate").success();
        scratch.write(&file, rendered);
        run(&scratch, "uninstall --scope managed").success();
        assert!(scratch.path(POLICY).exists(), "{agent}");
    }
}

#[test]
fn each_clients_own_variable_moves_its_folder() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("root/real")).unwrap();
    symlink("real", scratch.path("root/link")).unwrap();
    let variables = ["CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"];
    for ((agent, variable), file) in
        AGENTS.into_iter().zip(variables).zip(["hooks.json", "hooks/hookgate.json", ".gemini/settings.json"])
    {
        in_root(&scratch, &format!("install --agent {agent} --bin /opt/hookgate"))
            .env(variable, "/link")
            .assert()
            .success();
        assert!(scratch.path("root/real").join(file).exists() && !scratch.path("root/home").exists(), "{agent}");
        in_root(&scratch, &format!("uninstall --agent {agent}")).env(variable, "/link").assert().success();
    }
    in_root(&scratch, "install --agent codex").env("CODEX_HOME", "/link").assert().success();
    let trust = fs::read_to_string(scratch.path("root/real/config.toml")).unwrap();
    assert!(trust.contains("[hooks.state.\"/real/hooks.json:pre_tool_use:0:0\"]"), "{trust}");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_nothing_is_written() {
    for (agent, file, text, cause) in [
        ("codex", ".codex/config.toml", "a = 1\ntoken = 'hunter2", "line 2: not valid TOML"),
        ("codex", ".codex/config.toml", "features = 1", "`features` should be an object"),
        ("codex", ".codex/hooks.json", "{ // no comments\n}", "not valid JSON"),
        ("gemini", ".gemini/settings.json", "{\"a\": 1,}", "not valid JSON"),
        ("gemini", ".gemini/settings.json", "[] // a list", "not a JSON object"),
        ("gemini", ".gemini/settings.json", "{\"hooks\": {\"BeforeTool\": {}}}", "`hooks.BeforeTool` should be a list"),
    ] {
        let scratch = Scratch::new();
        let path = scratch.write(&format!("root/home/dev/{file}"), text);
        let said = stderr(run(&scratch, &format!("install --agent {agent}")));
        assert!(said.contains(file) && said.contains(cause) && !said.contains("hunter2"), "{said}");
        assert_eq!(texts(&scratch.path("root")), [(path, text.to_owned())]);
    }
}

#[test]
fn what_only_claude_code_has_is_refused() {
    let scratch = Scratch::new();
    assert!(stderr(run(&scratch, "install --agent codex --scope project")).contains("not for a project"));
    assert!(
        stderr(run(&scratch, "install --agent gemini --scope managed --backstop all")).contains("Claude Code only")
    );
    scratch.write("home/app/acme.toml", "include = ['strict']");
    for (option, cause) in
        [("--http=http://localhost", "needs an https:// URL"), ("--format=profile", "only as a file")]
    {
        let outcome =
            scratch.hookgate().args(["settings", "render", "--policy=acme.toml", "--agent=copilot", option]).assert();
        assert!(stderr(outcome).contains(cause));
    }
    assert!(!scratch.path("root").exists());
}

/// Such a hook could not be told from other hooks, so Codex's trust would not be recorded.
#[test]
fn a_binary_under_another_name_is_refused() {
    assert!(
        stderr(run(&Scratch::new(), "install --agent codex --bin /opt/gate")).contains("must start with `hookgate`")
    );
}

#[test]
fn install_and_doctor_mention_a_client_until_it_has_the_gate() {
    let scratch = Scratch::new();
    scratch.write("root/home/dev/.gemini/settings.json", "{}");
    let mentions = |command| stdout(run(&scratch, command)).contains("hookgate install --agent gemini");
    let commands = ["install", "doctor", "install --agent codex", "doctor --agent codex"];
    assert_eq!(commands.map(mentions), [true; 4]);
    run(&scratch, "install --agent gemini").success();
    assert_eq!(commands.map(mentions), [false; 4]);
}
