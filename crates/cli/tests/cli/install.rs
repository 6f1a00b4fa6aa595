//! Always below `--root`, so that no test sees this machine's own client or settings.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use assert_cmd::assert::Assert;
use serde_json::{Value, json};

use crate::scratch::Scratch;

const RECORD: &str = ".hookgate-install.json";
const USER: &str = "root/home/dev/.claude/settings.json";
const COPY: &str = "root/home/dev/.local/share/hookgate/hookgate";
const MANAGED: &str = "root/etc/claude-code/managed-settings.json";
const POLICY: &str = "root/etc/hookgate/policy.toml";
const THEIRS: &str = "\u{feff}{\r\n\t\"theme\": \"dark\",\r\n\t\"allowManagedHooksOnly\": false,\r\n\t\"hooks\": {\r\n\t\t\
    \"PreToolUse\": [{\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"audit\"}]}],\r\n\t\t\
    \"Stop\": []\r\n\t},\r\n\t\"permissions\": {\"deny\": [\"WebSearch\"]}\r\n}\r\n";

pub fn in_root(scratch: &Scratch, args: &str) -> assert_cmd::Command {
    let mut command = scratch.hookgate();
    command.env("HOME", "/home/dev").args(args.split(' ')).arg("--root").arg(scratch.path("root"));
    command
}

pub fn run(scratch: &Scratch, args: &str) -> Assert {
    in_root(scratch, args).assert()
}

pub fn stderr(outcome: Assert) -> String {
    String::from_utf8(outcome.failure().get_output().stderr.clone()).unwrap()
}

fn settings(scratch: &Scratch, file: &str) -> Value {
    hookgate_model::parse_json(&fs::read(scratch.path(file)).unwrap()).unwrap()
}

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// Every file below a folder, with its bytes.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { files(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() })
        .collect()
}

#[test]
fn the_hook_is_registered_with_absolute_paths_and_runs_a_copy_of_the_binary() {
    let scratch = Scratch::new();
    let policy = scratch.write("home/app/my policy.toml", "default = 'allow'");
    in_root(&scratch, "install --state-dir /var/state").args(["--policy", "my policy.toml"]).assert().success();
    let hook = json!({
        "type": "command",
        "command": "/home/dev/.local/share/hookgate/hookgate",
        "args": ["hook", "PreToolUse", "--policy", policy, "--state-dir", "/var/state", "--own-policy"],
        "timeout": 15,
        "onFailure": "block",
    });
    assert_eq!(settings(&scratch, USER)["hooks"]["PreToolUse"], json!([{ "matcher": "", "hooks": [hook] }]));
    assert_eq!(
        files(&scratch.path("root")).into_keys().collect::<Vec<_>>(),
        [scratch.path(USER).with_file_name(RECORD), scratch.path(USER), scratch.path(COPY)]
    );
    assert!(fs::read(scratch.path(COPY)).unwrap() == fs::read(env!("CARGO_BIN_EXE_hookgate")).unwrap());
    assert_eq!(mode(&scratch.path(COPY)), 0o755);

    // Running sessions, other clients and other projects may still need it.
    run(&scratch, "uninstall").success();
    assert_eq!(files(&scratch.path("root")).into_keys().collect::<Vec<_>>(), [scratch.path(COPY)]);
}

#[test]
fn installing_again_changes_nothing_and_uninstalling_gives_back_what_was_there() {
    for (scope, file) in [("user --bin /opt/hookgate", USER), ("managed --bin /opt/hookgate", MANAGED)] {
        for before in [None, Some(""), Some("{ }\n"), Some("{\"model\":\"opus\"}"), Some(THEIRS)] {
            let scratch = Scratch::new();
            before.map(|text| scratch.write(file, text));
            let original = files(&scratch.path("root"));
            run(&scratch, &format!("install --scope {scope}")).success();
            let installed = files(&scratch.path("root"));
            run(&scratch, &format!("install --scope {scope}")).success();
            assert!(files(&scratch.path("root")) == installed, "{scope} {before:?}");
            for _ in 0..2 {
                run(&scratch, &format!("uninstall --scope {}", scope.split(' ').next().unwrap())).success();
                assert_eq!(files(&scratch.path("root")), original, "{scope} {before:?}");
            }
        }
    }
}

#[test]
fn other_hooks_and_the_order_of_keys_are_kept_and_an_earlier_gate_is_replaced() {
    let scratch = Scratch::new();
    scratch.write(USER, THEIRS);
    run(&scratch, "install --bin /old/hookgate").success();
    run(&scratch, "install --bin /new/hookgate").success();
    let settings = settings(&scratch, USER);
    let keys: Vec<_> = settings.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["theme", "allowManagedHooksOnly", "hooks", "permissions"]);
    let commands: Vec<_> =
        settings["hooks"]["PreToolUse"].as_array().unwrap().iter().map(|group| &group["hooks"][0]["command"]).collect();
    assert_eq!(commands, ["audit", "/new/hookgate"]);
}

#[test]
fn a_linked_file_stays_a_link_and_keeps_its_mode() {
    let scratch = Scratch::new();
    let target = scratch.write("root/home/dev/dotfiles/claude.json", "{\"theme\":\"dark\"}");
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(scratch.path("root/home/dev/.claude")).unwrap();
    symlink("../dotfiles/claude.json", scratch.path(USER)).unwrap();
    run(&scratch, "install").success();
    assert!(scratch.path(USER).is_symlink() && settings(&scratch, USER)["hooks"].is_object());
    assert_eq!(mode(&target), 0o640);
}

#[test]
fn no_link_leads_out_of_the_root_and_no_client_is_run() {
    for link in ["ABSOLUTE", "../../../outside.json"] {
        let scratch = Scratch::new();
        let outside = scratch.write("outside.json", "{}");
        let client = scratch.write("bin/claude", format!("#!/bin/sh\necho ran > {}", outside.display()));
        fs::set_permissions(client, fs::Permissions::from_mode(0o755)).unwrap();
        fs::create_dir_all(scratch.path("root/etc/claude-code")).unwrap();
        symlink(link.replace("ABSOLUTE", outside.to_str().unwrap()), scratch.path(MANAGED)).unwrap();
        run(&scratch, "install --scope managed --bin /opt/hookgate").success();
        assert_eq!(fs::read_to_string(outside).unwrap(), "{}");
    }
}

#[test]
fn each_scope_has_its_own_file() {
    let scratch = Scratch::new();
    in_root(&scratch, "install --bin /opt/hookgate").env("CLAUDE_CONFIG_DIR", "/srv/claude").assert().success();
    run(&scratch, "install --scope project --bin /opt/hookgate").success();
    let project = scratch.path(&format!("root{}/.claude/settings.json", scratch.path("home/app").display()));
    let mut expected = [project, scratch.path("root/srv/claude/settings.json")]
        .map(|file| [file.with_file_name(RECORD), file])
        .concat();
    expected.sort();
    assert_eq!(files(&scratch.path("root")).into_keys().collect::<Vec<_>>(), expected);
}

#[test]
fn nothing_is_touched_when_the_settings_or_the_policy_cannot_be_read() {
    for (file, text, args, cause) in [
        (USER, "{\n  // mine\n}", "install", "line 2, column 3: not valid JSON"),
        (USER, "[]", "uninstall", "not a JSON object"),
        (MANAGED, r#"{"hooks": []}"#, "install --scope managed", "`hooks` should be an object"),
        (POLICY, "defualt = 'deny'", "install --scope managed", "did you mean `default`"),
        ("root/home/dev/.config/hookgate/policy.toml", "[[rule]", "install", "hookgate/policy.toml:1:8"),
        (USER, "{}", "install --policy missing.toml", "missing.toml"),
        (USER, "{}", "install --collector https://otel.example", "need --scope managed"),
    ] {
        let scratch = Scratch::new();
        let path = scratch.write(file, text);
        let message = stderr(run(&scratch, args));
        assert!(message.contains(cause), "{message}");
        assert_eq!(files(&scratch.path("root")), [(path, text.into())].into());
    }
}

#[test]
fn a_managed_tree_has_the_binary_and_the_whole_policy_and_can_be_taken_back() {
    let scratch = Scratch::new();
    scratch.write("home/app/team.toml", "[[rule]]\nid = 'no-nc'\nverdict = 'deny'\nreason = 'No.'\ncommand = 'nc'");
    scratch.write("home/app/acme.toml", "default = 'allow'\ninclude = ['team.toml']");
    scratch.write(POLICY, "# The one before.\n");
    scratch.write(MANAGED, r#"{"permissions": {"deny": ["WebSearch"]}}"#);
    let original = files(&scratch.path("root"));
    run(&scratch, "install --scope managed --policy acme.toml").success();

    let settings = settings(&scratch, MANAGED);
    assert_eq!(settings["permissions"]["deny"], json!(["WebSearch", "Bash(nc *)"]));
    let hook = &settings["hooks"]["Stop"][0]["hooks"][0];
    assert_eq!(hook["command"], "/usr/local/bin/hookgate");
    assert_eq!(hook["args"], json!(["hook", "Stop", "--policy", "/etc/hookgate/policy.toml"]));
    assert_eq!(mode(&scratch.path("root/usr/local/bin/hookgate")), 0o755);
    assert!(fs::read_to_string(scratch.path(POLICY)).unwrap().contains("no-nc"));
    scratch.hookgate().args(["settings", "lint"]).arg(scratch.path(MANAGED)).assert().success();

    run(&scratch, "uninstall --scope managed").success();
    assert!(files(&scratch.path("root")) == original);
}

#[test]
fn a_policy_that_was_edited_in_place_survives() {
    let scratch = Scratch::new();
    run(&scratch, "install --scope managed --bin /opt/hookgate").success();
    let policy = scratch.write(POLICY, "default = 'ask'");
    run(&scratch, "install --scope managed --bin /opt/hookgate").success();
    run(&scratch, "uninstall --scope managed").success();
    assert_eq!(files(&scratch.path("root")), [(policy, "default = 'ask'".into())].into());
}

#[test]
fn an_installation_that_the_client_would_not_run_fails() {
    for (file, text) in [(USER, r#"{"disableAllHooks": true}"#), (MANAGED, r#"{"allowManagedHooksOnly": true}"#)] {
        let scratch = Scratch::new();
        scratch.write(file, text);
        let printed = String::from_utf8(run(&scratch, "install").code(1).get_output().stdout.clone()).unwrap();
        assert!(printed.contains("The gate is not in force") && printed.contains(file), "{printed}");
    }
}

#[test]
fn the_users_own_policy_counts_beside_a_named_one() {
    let scratch = Scratch::new();
    scratch.write("home/app/acme.toml", "default = 'allow'");
    let own = "root/home/dev/.config/hookgate/policy.toml";
    scratch.write(own, "[[rule]");
    run(&scratch, "install --policy acme.toml").failure();
    scratch.write(own, "[[rule]]\nid = 'shown'\nverdict = 'allow'\nevents = ['MessageDisplay']");
    run(&scratch, "install --policy acme.toml").success();
    assert_eq!(settings(&scratch, USER)["hooks"]["MessageDisplay"][0]["hooks"][0]["args"][1], "MessageDisplay");
}

#[test]
fn beside_a_managed_gate_a_user_is_told_that_it_is_in_force() {
    let scratch = Scratch::new();
    run(&scratch, "install --scope managed --bin /opt/hookgate").success();
    let printed = |args| String::from_utf8(run(&scratch, args).success().get_output().stdout.clone()).unwrap();
    assert!(printed("install").contains("note: these hooks stay idle: the gate in managed settings"));
    assert!(printed("uninstall").contains("note: hookgate is still registered in managed settings"));
}

#[test]
fn install_and_doctor_tell_of_a_rule_that_can_never_match() {
    let scratch = Scratch::new();
    scratch.write("root/opt/hookgate", "");
    scratch.write(POLICY, "default = 'allow'\n[[rule]]\nid = 'a'\nverdict = 'deny'\nreason = 'No.'\ntools = 'bash'");
    for args in ["install --scope managed --bin /opt/hookgate", "doctor"] {
        let printed = String::from_utf8(run(&scratch, args).success().get_output().stdout.clone()).unwrap();
        assert!(printed.contains("policy.toml:3: `a` can never match: no tool is named `bash`"), "{printed}");
    }
}

/// Runs `install` on a terminal, types `answer`, and gives what the terminal showed.
fn on_terminal(scratch: &Scratch, options: &str, answer: &str) -> String {
    let mut script = assert_cmd::Command::new("/usr/bin/script");
    script.env_clear().env("HOME", "/home/dev").current_dir(scratch.path("home/app"));
    script.env("BIN", env!("CARGO_BIN_EXE_hookgate")).env("ROOT", scratch.path("root"));
    script
        .args(["-qec", &format!(r#""$BIN" install --root "$ROOT" --bin /opt/hookgate {options}"#), "/dev/null"])
        .write_stdin(answer);
    String::from_utf8(script.assert().success().get_output().stdout.clone()).unwrap()
}

const OFFER: &str = "Turn on redaction in";
const USER_POLICY: &str = "root/home/dev/.config/hookgate/policy.toml";

#[test]
fn redaction_is_offered_on_a_terminal_only_and_stays_off_without_a_yes() {
    let scratch = Scratch::new();
    let piped = in_root(&scratch, "install").write_stdin("y\n").output().unwrap();
    assert!(!String::from_utf8(piped.stdout).unwrap().contains(OFFER));
    assert!(!on_terminal(&scratch, "--json", "y\n").contains(OFFER));
    for answer in ["\n", "no\n"] {
        assert!(on_terminal(&scratch, "", answer).contains(OFFER));
    }
    assert_eq!((scratch.path(USER_POLICY).exists(), &settings(&scratch, USER)["env"]), (false, &Value::Null));
}

#[test]
fn a_yes_turns_redaction_on_in_the_policy_that_counts_and_sets_up_the_wrapper() {
    let (mine, on) = ("# Mine.\ninclude = ['strict'] # for now\n", "[output]\nredact = true\n");
    let standard = "version = 1\ninclude = [\"standard\"]\n";
    for (present, options, edited, settings_file, expected) in [
        (None, "", USER_POLICY, USER, format!("{standard}\n{on}")),
        (Some(USER_POLICY), "", USER_POLICY, USER, format!("{mine}\n{on}")),
        (Some(POLICY), "", USER_POLICY, USER, on.to_owned()),
        (Some("home/app/a.toml"), "--policy a.toml", "home/app/a.toml", USER, format!("{mine}\n{on}")),
        (Some(POLICY), "--scope managed", POLICY, MANAGED, format!("{mine}\n{on}")),
    ] {
        let scratch = Scratch::new();
        if let Some(path) = present {
            scratch.write(path, mine);
        }
        on_terminal(&scratch, options, "Y\n");
        assert_eq!(fs::read_to_string(scratch.path(edited)).unwrap(), expected);
        assert!(settings(&scratch, settings_file)["env"]["CLAUDE_CODE_SHELL_PREFIX"].is_string());
        assert!(!on_terminal(&scratch, options, "\n").contains(OFFER));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn doctor_fails_a_managed_binary_that_starts_through_the_dynamic_loader() {
    let scratch = Scratch::new();
    scratch.write("root/opt/hookgate", "");
    let put = |program| fs::copy(program, scratch.path("root/opt/hookgate")).unwrap();
    let failure = || String::from_utf8(run(&scratch, "doctor").failure().get_output().stdout.clone()).unwrap();
    // Only hookgate itself is linked statically, and this test is not.
    put(std::env::current_exe().unwrap());
    run(&scratch, "install --bin /opt/hookgate").success();
    run(&scratch, "doctor").success();

    run(&scratch, "install --scope managed --bin /opt/hookgate").success();
    let printed = failure();
    assert!(printed.contains("is dynamically linked") && printed.contains("fix: put a static hookgate"), "{printed}");
    scratch.write("root/opt/hookgate", "#!/bin/sh\nexec /usr/bin/hookgate \"$@\"\n");
    assert!(failure().contains("is a script"));
    scratch.write("root/opt/hookgate", "\x7fELF");
    assert!(failure().contains("cannot be read as a program"));
    put(env!("CARGO_BIN_EXE_hookgate").into());
    run(&scratch, "doctor").success();
}

#[test]
fn doctor_writes_nothing_in_a_tree_even_if_a_compiled_policy_is_damaged() {
    let scratch = Scratch::new();
    scratch.write("root/opt/hookgate", "");
    let rule = |n| format!("[[rule]]\nid = 'no-p{n}'\nverdict = 'deny'\nreason = 'Use q.'\ncommand = 'p{n}'\n");
    let policy = scratch.write(POLICY, format!("default = 'allow'\n{}", (0..50).map(rule).collect::<String>()));
    run(&scratch, "install --scope managed --bin /opt/hookgate").success();
    hookgate_policy::Policy::from_file(&policy).unwrap().keep_compiled().unwrap();
    let copy = hookgate_policy::compiled_path(&policy);
    let mut damaged = fs::read(&copy).unwrap();
    let reason = damaged.windows(6).position(|bytes| bytes == b"Use q.").unwrap();
    damaged[reason] ^= 1;
    fs::write(&copy, &damaged).unwrap();
    run(&scratch, "doctor").success();
    assert!(fs::read(&copy).unwrap() == damaged);
    // The damage is where a reader of the rules meets it.
    hookgate_policy::Policy::from_file(&policy).unwrap().rules().unwrap();
    assert!(fs::read(&copy).unwrap() != damaged);
}
