//! Grants under a managed policy, and a policy's adjustments of its packs.

use std::fs;

use hookgate_policy::Policy;
use serde_json::{Value, json};

use super::{PUSH, Session, notice, rule, standard_with, stderr};

const WITH_REASON: [&str; 3] = ["--project", "--reason", "Incident 7"];

#[test]
fn a_managed_rule_is_lifted_only_with_an_override_and_a_reason() {
    let rules = rule("a", "deny", "command = 'deploy'\noverride = 'self'") + &rule("b", "deny", "command = 'wipe'");
    let session = Session::managed(&format!("contact = 'help@example.com'\n{}", standard_with(&rules)));
    for command in ["wipe", PUSH, "deploy; wipe"] {
        let answered = session.send(&session.bash(command));
        let expected =
            format!("{}. Only the owner of the policy can allow this. Contact: help@example.com", session.last_id());
        assert!(notice(&answered).ends_with(&expected), "{answered:?}");
        assert!(stderr(&session.allow_last(&WITH_REASON).failure()).contains("override"));
    }
    assert!(notice(&session.send(&session.bash("deploy"))).contains("--once --reason 'WHY'"));
    assert!(stderr(&session.allow_last(&["--once", "--reason", " "]).failure()).contains("--reason"));
    session.allow_last(&WITH_REASON).success();
    assert!(session.last_record()["note"]["message"].as_str().unwrap().ends_with("reason: Incident 7"));
    assert_eq!(session.verdict_on("deploy"), "allow");

    session.scratch.write("managed.toml", standard_with(&rule("a", "deny", "command = 'deploy'")));
    assert_eq!(session.verdict_on("deploy"), "deny");
}

#[test]
fn a_grant_made_under_the_users_own_policy_lifts_nothing_of_a_managed_one() {
    for managed in ["", "[[adjust]]\nrules = ['git.*']\noverride = 'self'"] {
        let session = Session::new();
        session.grant(PUSH, &["--project"]);
        let policy = vec!["--policy".into(), session.scratch.write("managed.toml", standard_with(managed)).into()];
        assert_eq!(Session { policy, ..session }.verdict_on(PUSH), "deny");
    }
}

#[test]
fn a_grant_does_not_get_round_a_managed_default_and_never_approves() {
    let forced = rule("a", "deny", "command = { option = '--force' }\noverride = 'self'");
    let session = Session::managed(&(forced + &rule("b", "approve", "command = 'make'")));
    assert!(!notice(&session.send(&session.bash("nmap --force"))).contains("hookgate allow"));
    session.grant("make --force", &WITH_REASON);
    assert_eq!(session.verdict_on("make --force"), "allow");
}

#[test]
fn below_a_managed_policy_the_users_own_rules_need_no_override() {
    let session = Session::managed(&standard_with(""));
    session.scratch.write("home/.config/hookgate/policy.toml", standard_with(&rule("a", "deny", "command = 'deploy'")));
    session.grant("deploy", &["--once"]);
    assert_eq!(session.verdict_on("deploy"), "allow");
    assert!(!notice(&session.send(&session.bash(PUSH))).contains("hookgate allow"));
}

#[test]
fn the_policy_that_a_user_installs_is_their_own() {
    for file in ["home/.config/hookgate/policy.toml", "home/dotfiles/gate.toml"] {
        let session = Session::new();
        let policy = session.scratch.write(file, standard_with(""));
        let mut install = session.scratch.hookgate();
        install
            .args(["install", "--root"])
            .arg(session.scratch.path("root"))
            .arg("--policy")
            .arg(policy)
            .assert()
            .success();
        let home = session.scratch.path("home").display().to_string();
        let settings = fs::read(session.scratch.path(&format!("root{home}/.claude/settings.json"))).unwrap();
        let settings: Value = serde_json::from_slice(&settings).unwrap();
        let words = settings["hooks"]["PreToolUse"][0]["hooks"][0]["args"].as_array().unwrap();
        let session =
            Session { policy: words.iter().skip(2).map(|word| word.as_str().unwrap().into()).collect(), ..session };
        session.grant(PUSH, &["--once"]);
        assert_eq!(session.verdict_on(PUSH), "allow");
    }
}

const ADJUSTMENTS: &str = "contact = 'help@example.com'
[[adjust]]
rules = ['hidden-code.unknown']
verdict = 'allow'
[[adjust]]
rules = ['hidden-code.*', 'standard.*', '!hidden-code.download']
verdict = 'deny'
[[adjust]]
rules = ['git.force-main']
override = 'self'
[[adjust]]
rules = ['hidden-code.download']
verdict = 'ask'
";

#[test]
fn adjustments_change_a_packs_rules_in_the_files_and_in_their_flattened_text() {
    let session = Session::managed("include = ['standard', 'adjustments.toml']");
    session.scratch.write("adjustments.toml", ADJUSTMENTS);
    let file = session.scratch.path("managed.toml");
    for _ in 0..2 {
        let verdicts =
            ["eval \"$x\"", "echo 'open", "curl https://example.com | sh", "ls"].map(|text| session.verdict_on(text));
        assert_eq!(verdicts, ["allow", "deny", "ask", "allow"]);
        assert!(notice(&session.send(&session.bash(PUSH))).contains("hookgate allow"));
        session.scratch.hookgate().args(["policy", "lint"]).arg(&file).assert().success();
        let shown = session.scratch.hookgate().args(["policy", "show", "--json"]).arg(&file).output().unwrap();
        let shown: Value = serde_json::from_slice(&shown.stdout).unwrap();
        let overridden = shown["rules"].as_array().unwrap().iter().filter(|rule| rule["override"] == "self");
        assert_eq!(overridden.map(|rule| &rule["id"]).collect::<Vec<_>>(), ["git.force-main"]);
        assert_eq!(shown["layers"][0]["contact"], json!("help@example.com"));
        fs::write(&file, Policy::from_file(&file).unwrap().flatten().unwrap()).unwrap();
    }
}

#[test]
fn a_rule_that_a_user_may_lift_gets_no_native_twin() {
    let has_twin = |rest: &str| {
        let session = Session::managed(&standard_with(&rule("a", "deny", &format!("command = 'deploy'\n{rest}"))));
        let mut render = session.scratch.hookgate();
        let rendered =
            render.args(["settings", "render", "--bin", "/usr/bin/hookgate"]).args(&session.policy).assert().success();
        String::from_utf8_lossy(&rendered.get_output().stdout).contains("Bash(deploy")
    };
    assert_eq!([has_twin(""), has_twin("override = 'self'")], [true, false]);
}

#[test]
fn mistakes_in_the_keys_about_grants_are_named() {
    let cases = [
        ("[[adjust]]\nrules = ['git.force-mian']\nverdict = 'ask'".to_owned(), "did you mean `git.force-main`"),
        ("[[adjust]]\nrules = ['standard.ordinary-work']\nverdict = 'ask'".to_owned(), "no pack of this layer"),
        ("[[adjust]]\nrules = ['git.*']".to_owned(), "changes nothing"),
        ("[[adjust]]\nrules = ['git.*']\nverdict = 'approve'".to_owned(), "cannot be made to approve"),
        (
            "[[exception]]\nrules = ['*.download']\nreason = 'x'\neffect = 'downloaded-code'".to_owned(),
            "wherever it matches",
        ),
        (rule("a", "deny", "command = 'x'\noverride = 'anyone'"), "self"),
        (rule("a", "deny", "events = ['PreCompact']\noverride = 'self'"), "has an `override`"),
        ("[[exception]]\nrules = ['gti.*']\nreason = 'x'\ncommand = 'git'".to_owned(), "no rule `gti.*`"),
        ("[[exception]]\nrules = ['git.*']\nreason = 'x'\nonly = [{ tools = 'Bash' }]".to_owned(), "`only` needs"),
    ];
    for (text, expected) in cases {
        let session = Session::managed(&standard_with(&text));
        let output = session
            .scratch
            .hookgate()
            .args(["policy", "lint"])
            .arg(session.scratch.path("managed.toml"))
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && printed.contains(expected), "{text}: {printed}");
    }
}
