//! What the approver is shown of a call, and that a change to any of it voids the approval.

use hookgate_fleet::approval::{Call, Excerpt, Piece};
use serde_json::{Value, json};

use super::approval::{Enrolled, NEEDS_OPS};
use super::rule;

fn described(machine: &Enrolled, call: &Value) -> Call {
    serde_json::from_str(&machine.refusal_of(call).call).unwrap()
}

fn described_last(machine: &Enrolled) -> Call {
    serde_json::from_str(&machine.last_refusal().call).unwrap()
}

/// With `[kind]` for what is hidden, and a `!` if that could be a command or its target.
fn shown(excerpt: &Excerpt) -> String {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => text.clone(),
        Piece::Hidden { kind, .. } => format!("[{kind}{}]", if piece.is_risky() { "!" } else { "" }),
    };
    excerpt.text.iter().map(piece).collect()
}

fn token(filler: &str) -> String {
    ["ghp", &format!("Zx81Qw3rTy7{filler}").repeat(3)].join("_")
}

#[test]
fn a_script_or_a_task_is_shown_and_may_not_change() {
    let cases = [
        ("sh release.sh", "release.sh", "deploy api\n# reviewed\n", "deploy api\n# reviewed\n"),
        ("make release", "Makefile", "release:\n\tdeploy api\n", "deploy api"),
        ("npm run release", "package.json", r#"{"scripts": {"release": "deploy api"}}"#, "deploy api"),
    ];
    for (command, file, text, expected) in cases {
        let (machine, path) = (Enrolled::new(""), format!("home/app/{file}"));
        machine.scratch.write(&path, text);
        let call = described(&machine, &machine.bash(command));
        assert!(
            call.scripts.iter().any(|script| script.name.contains(file) && shown(script).contains(expected)),
            "{call:?}"
        );
        machine.approve(command);
        machine.scratch.write(&path, text.replace("deploy api", "deploy api # and more"));
        assert_eq!(machine.verdict_on(command), "deny");
        machine.scratch.write(&path, text);
        assert_eq!(machine.verdict_on(command), "allow");
    }
}

#[test]
fn the_cluster_and_the_variables_are_shown_and_may_not_change() {
    let (machine, command) = (Enrolled::new(""), "deploy && kubectl get pods");
    let use_context = |name: &str| machine.scratch.write("home/.kube/config", format!("current-context: {name}\n"));
    use_context("staging");
    let call = described(&machine, &machine.bash(command));
    assert!(call.facts.iter().any(|fact| (&*fact.name, &*fact.value) == ("kube_context", "staging")), "{call:?}");
    machine.approve(command);
    use_context("production");
    assert_eq!(machine.verdict_on(command), "deny");
    use_context("staging");
    assert_eq!(machine.verdict_on(command), "allow");

    machine.approve("deploy $STAGE");
    machine.hook(&machine.bash("deploy $STAGE")).env("STAGE", "production").assert().success();
    assert_eq!(machine.last_record()["verdict"], "deny");
    machine
        .hook(&machine.bash("deploy $STAGE $API_TOKEN"))
        .envs([("STAGE", "test"), ("API_TOKEN", "k9")])
        .assert()
        .success();
    let facts = described_last(&machine).facts.into_iter().map(|fact| format!("{}={}", fact.name, fact.value));
    assert_eq!(facts.take(2).collect::<Vec<_>>(), ["$API_TOKEN=(unknown)", "$STAGE=test"]);
}

#[test]
fn a_secret_is_hidden_and_marked_and_still_bound() {
    let machine = Enrolled::new("");
    let command = |filler| format!("deploy --note '<REDACTED:token>' --auth {}", token(filler));
    let call = described(&machine, &machine.bash(&command("U")));
    assert_eq!(shown(&call.input[0]), "deploy --note '<REDACTED:token>' --auth [token]");
    machine.approve(&command("U"));
    assert_eq!([machine.verdict_on(&command("V")), machine.verdict_on(&command("U"))], ["deny", "allow"]);

    let smuggled =
        described(&machine, &machine.bash("DB_PASSWORD='k3;touch${IFS}x9Q'; deploy; echo 'k3;touch${IFS}x9Q' > f"));
    let text = shown(&smuggled.input[0]);
    assert!(text.contains("k3;touch") || text.matches("[password!]").count() == 2, "{text}");
}

#[test]
fn no_secret_of_a_script_or_value_of_a_settings_file_is_kept() {
    let machine = Enrolled::new("");
    machine.scratch.write("home/app/.env", "REGION=north9\nSTAMP=$(date)\n");
    machine.scratch.write("home/app/release.sh", format!(". ./.env\ndeploy {}\n", token("U")));
    let refusal = machine.refusal_of(&machine.bash("sh release.sh"));
    let kept = serde_json::to_string(&refusal).unwrap();
    assert!(!kept.contains("north9") && !kept.contains("Zx81"), "{kept}");
    let texts: Vec<_> = serde_json::from_str::<Call>(&refusal.call).unwrap().scripts.iter().map(shown).collect();
    assert_eq!(texts, ["REGION=[setting]\nSTAMP=$(date)\n", ". ./.env\ndeploy [token]\n"]);
}

#[test]
fn every_argument_of_another_tool_is_shown_whole() {
    let machine = Enrolled::new(&rule("db", "deny", &format!("mcp = {{ server = 'db' }}\n{NEEDS_OPS}")));
    let input = json!({ "text": "two words", "dry_run": false, "description": "x", "rows": [1] });
    let call = described(&machine, &machine.call("mcp__db__change", input));
    let fields: Vec<_> = call.input.iter().map(|field| format!("{}: {}", field.name, shown(field))).collect();
    assert_eq!(fields, ["description: x", "JSON of dry_run: false", "JSON of rows: [\n  1\n]", "text: two words"]);
}

#[test]
fn every_file_of_a_patch_is_shown() {
    let machine = Enrolled::new(&rule("w", "deny", &format!("path = '**/prod.yaml'\n{NEEDS_OPS}")));
    let patch = "*** Begin Patch\n*** Add File: prod.yaml\n+one\n*** Add File: b.txt\n+two\n*** Delete File: c.txt\n*** End Patch";
    let mut call = machine.call("apply_patch", json!({ "command": patch }));
    call["turn_id"] = "1".into();
    machine.hook(&call).args(["PreToolUse", "--agent", "codex"]).assert().success();
    let input = described_last(&machine).input;
    let fields: Vec<_> = input.iter().map(|field| format!("{}={}", field.name, shown(field))).collect();
    for expected in
        ["part 1, Write: content=one\n", "part 2, Write: content=two\n", "part 3, Edit: patch_action=delete"]
    {
        assert!(fields.iter().any(|field| field == expected), "{fields:?}");
    }
}

#[test]
fn a_file_of_settings_is_named_and_may_not_change() {
    for (command, file) in [(". ./.env && deploy", ".env"), ("deploy ./stage.env", "stage.env")] {
        let machine = Enrolled::new("");
        let set = |stage: &str| machine.scratch.write(&format!("home/app/{file}"), format!("STAGE={stage}\n"));
        set("staging");
        let refusal = machine.refusal_of(&machine.bash(command));
        assert!(described_last(&machine).facts.iter().any(|fact| fact.value.ends_with(file)), "{refusal:?}");
        assert!(!refusal.call.contains("staging"));
        machine.approve(command);
        set("production");
        assert_eq!(machine.verdict_on(command), "deny");
        set("staging");
        assert_eq!(machine.verdict_on(command), "allow");
    }
}

#[test]
fn a_target_that_is_hidden_by_calling_it_a_secret_is_marked_as_risky() {
    let machine = Enrolled::new("");
    let call = described(&machine, &machine.bash("DB_PASSWORD=cust0mers-Pr9d deploy cust0mers-Pr9d"));
    assert_eq!(shown(&call.input[0]), "DB_PASSWORD=[password] deploy [password!]");
}
