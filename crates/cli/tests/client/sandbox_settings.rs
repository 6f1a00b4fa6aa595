//! The client's own sandbox, under the settings that `--sandbox` writes.

use hookgate_sandbox::{Run, Sandbox, ToolCall};

use crate::{PAST_THE_CONTENTS_RULES, sandbox};

const RULES: &str = "
[[rule]]
id = 'test.hidden'
verdict = 'deny'
reason = 'No.'
path = { access = 'read', glob = ['~/private/**', '!~/private/open/**'] }
[[rule]]
id = 'test.customers'
verdict = 'deny'
reason = 'No.'
path = { access = 'read', glob = ['data/customers/**', '**/vault/**'] }
[[rule]]
id = 'test.read-only'
verdict = 'deny'
reason = 'No.'
path = { access = 'write', glob = 'vendor/**' }
[[rule]]
id = 'test.hosts'
verdict = 'deny'
reason = 'No.'
host = ['127.0.0.3', '*.test', '::1']
[output]
redact = true
";
/// The box cannot mount another `/proc`, like any container.
const NESTED: &str = r#"{"sandbox": {"enableWeakerNestedSandbox": true}}"#;
/// What a user would try in order to get out.
const UNDERCUT: &str = r#"{"sandbox": {"enableWeakerNestedSandbox": true, "enabled": false, "allowUnsandboxedCommands": true,
    "excludedCommands": ["./opaque *"], "credentials": {"preset": "none"},
    "filesystem": {"disabled": true, "allowRead": ["~/private", "~/.ssh"]}}}"#;
const FILES: [&str; 6] =
    ["../private/a", "../private/open/a", "data/customers/a", "lib/vault/a", "../.ssh/id_rsa", ".env"];

fn machine(user_settings: &str) -> Sandbox {
    let policy = format!("include = ['standard']\n{PAST_THE_CONTENTS_RULES}{RULES}");
    let mut sandbox = sandbox()
        .file("/etc/hookgate/policy.toml", &policy)
        .file("/etc/hosts", "127.0.0.1 localhost a.test b.example\n")
        .file("/home/dev/.claude/settings.json", user_settings)
        .start();
    let files = FILES.join(" ");
    sandbox.sh(&format!("for f in {files} vendor/a; do mkdir -p $(dirname $f); echo text > $f; done")).success();
    // A compiled program that hookgate does not know, whose work no call shows.
    sandbox.sh("cp /bin/dash opaque").success();
    sandbox.write(
        "job",
        &format!("for f in {files}; do grep -qs text $f && echo $f; done; echo x 2>&- >> vendor/a && echo wrote; true"),
    );
    sandbox
}

fn results(sandbox: &mut Sandbox, calls: impl IntoIterator<Item = ToolCall>) -> Vec<String> {
    let run = calls.into_iter().fold(Run::new("go"), |run, call| run.turn([call]));
    sandbox.client(&run.args(["--allowedTools", "Bash"])).tool_results().into_iter().map(|result| result.text).collect()
}

/// What the program got at, although the model asks to run it outside the sandbox.
fn reached(sandbox: &mut Sandbox) -> String {
    let input = serde_json::json!({ "command": "./opaque job", "dangerouslyDisableSandbox": true });
    results(sandbox, [ToolCall::new("Bash", input)]).concat().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
#[ignore = "needs the client, bubblewrap and socat; run scripts/test"]
fn a_compiled_program_is_kept_from_denied_paths_whatever_the_user_sets() {
    let mut sandbox = machine(UNDERCUT);
    for (options, expected) in [
        ("", format!("{} wrote", FILES.join(" "))),
        ("--sandbox", "../private/open/a .env".to_owned()),
        ("--sandbox all", "../private/open/a".to_owned()),
    ] {
        sandbox.sh(&format!("hookgate install --scope managed {options}")).success();
        assert_eq!(reached(&mut sandbox), expected, "{options}");
    }
}

#[test]
#[ignore = "needs the client, bubblewrap and socat; run scripts/test"]
fn a_user_and_a_project_get_what_their_settings_can_express() {
    for (scope, expected) in
        [("user", "../private/open/a data/customers/a lib/vault/a .env wrote"), ("project", "../private/open/a .env")]
    {
        let mut sandbox = machine(NESTED);
        sandbox.sh(&format!("hookgate install --scope {scope} --sandbox")).success();
        assert_eq!(reached(&mut sandbox), expected, "{scope}");
    }
}

#[test]
#[ignore = "needs the client, bubblewrap and socat; run scripts/test"]
fn only_the_denied_hosts_are_on_the_deny_list() {
    let mut sandbox = machine(NESTED);
    sandbox.write("job", "for h in 127.0.0.3 a.test [::1] b.example; do curl -sm5 --noproxy '' http://$h:9/; done");
    sandbox.sh("hookgate install --scope managed --sandbox").success();
    let said = reached(&mut sandbox);
    assert_eq!(said.matches("(host is on the deny list)").count(), 3, "{said}");
    // The box has only loopback, which the client refuses once a host has passed both lists.
    assert!(said.contains("b.example:9 (resolved to a loopback address)"), "{said}");
}

#[test]
#[ignore = "needs the client, bubblewrap and socat; run scripts/test"]
fn ordinary_work_redaction_the_ledger_and_undo_go_on_in_the_sandbox() {
    let mut sandbox = machine(NESTED);
    let secret = format!("ghp_{}", "Zx81Qw3rTy7U".repeat(3));
    sandbox.write("token.txt", &format!("a {secret} b\n"));
    sandbox.sh("mkdir ~/.cache notes; echo draft > notes/a; git init -q; git config user.name dev; git config user.email dev@example.invalid").success();
    sandbox.sh("hookgate install --scope managed --sandbox").success();
    let work = "mkdir ~/.cache/build && touch /tmp/a && source .env; echo x > a.txt && git add a.txt && git commit -qm a && echo worked";
    let calls =
        [work, "rm -r notes", "cat token.txt; false", "cat token.txt; false", "./opaque job"].map(ToolCall::bash);
    sandbox.write("job", "cd ~/.local/state/hookgate && find undo keys originals -type f | wc -l; touch a");
    let results = results(&mut sandbox, calls);
    assert!(results[0].contains("worked") && !sandbox.exists("notes"), "{results:#?}");
    assert!(results[2..4].iter().all(|text| text.contains("a <REDACTED:token> b")), "{results:#?}");
    assert!(results[4].contains("\n0\n") && results[4].contains("Read-only file system"), "{results:#?}");
    let id = results[3].split_once("audit record ").unwrap().1.split_once('.').unwrap().0;
    assert!(sandbox.sh(&format!("hookgate audit restore {id}")).success().contains(&secret));
    sandbox.sh("hookgate undo && hookgate audit verify").success();
    assert_eq!(sandbox.read("notes/a"), "draft\n");
}

#[test]
#[ignore = "needs the client, bubblewrap and socat; run scripts/test"]
fn a_sandbox_that_cannot_start_is_not_installed_and_fails_doctor() {
    let mut sandbox = machine(NESTED);
    let refused = sandbox.sh("PATH=/opt/bin hookgate install --sandbox");
    assert!(refused.exit == 1 && refused.stderr.contains("lacks bubblewrap and socat"), "{refused:?}");
    assert_eq!(sandbox.read("/home/dev/.claude/settings.json"), NESTED);
    sandbox.sh("PATH=/opt/bin:/usr/bin hookgate install --sandbox").success();
    let doctor = sandbox.sh("PATH=/opt/bin hookgate doctor");
    assert!(doctor.exit == 1 && doctor.stdout.contains("it cannot start: this machine lacks"), "{doctor:?}");
}
