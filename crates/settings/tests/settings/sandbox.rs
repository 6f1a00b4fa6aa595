use hookgate_policy::Policy;
use hookgate_settings::sandbox::{Level, Sandbox, Target};
use hookgate_settings::{Os, Plan, Tier, lint};
use serde_json::{Value, json};

use crate::{deny, object, plan};

/// The content of `sandbox`, and the notes.
fn translated(policy: &str, level: Level, target: Target, os: Os) -> (Value, String) {
    let plan = Plan { sandbox: Sandbox::new(level, target), os, ..plan() };
    let rendered = plan.for_policy(&Policy::from_text("test.toml", policy).unwrap()).unwrap().hooks().unwrap();
    (rendered.settings["sandbox"].clone(), rendered.sandbox_notes.join("\n"))
}

fn managed(policy: &str) -> (Value, String) {
    translated(policy, Level::Quiet, Target::Managed, Os::Linux)
}

fn list(value: &Value) -> String {
    value.as_array().into_iter().flatten().map(|entry| entry.as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The note that names the rule `r`, or nothing.
fn note_on_rule(notes: &str) -> String {
    notes.lines().filter(|note| note.ends_with(": r") || note.contains(": r (")).collect()
}

#[test]
fn a_denied_path_is_hidden_or_read_only_and_whatever_is_left_out_is_named() {
    // The conditions; what is hidden, opened again and read-only; and a part of the note.
    for (conditions, expected, note) in [
        ("path = '~/private/**'", ["~/private", "", "~/private"], ""),
        (
            "path = { glob = ['data/', '{project}/a.db', '/srv/{x,y}/**'], access = 'read' }",
            ["./a.db ./data /srv/x /srv/y", "", ""],
            "",
        ),
        ("path = { glob = 'vendor/**', access = 'write' }\ntools = ['Bash', 'Edit']", ["", "", "./vendor"], ""),
        ("path = { glob = '~/keys/*.pem', access = 'read' }", ["~/keys/*.pem", "", ""], ""),
        ("path = { glob = ['~/a/**', '!~/a/public/**'], access = 'read' }", ["~/a", "~/a/public", ""], ""),
        (
            "path = { glob = '~/a/**', access = 'read' }\nunless = [{ path = '~/a/b.txt' }]",
            ["~/a", "~/a/b.txt", ""],
            "",
        ),
        ("path = ['~/a/**', '!~/b/**']", ["~/a", "", "~/a"], ""),
        ("path = { glob = '~/.config/**', access = 'read' }", ["~/.config", "~/.config/hookgate", ""], ""),
        ("path = { glob = '*.kdbx', access = 'read' }", ["**/*.kdbx ~/*.kdbx", "", ""], "only in the project"),
        ("path = ['~/a/**', '!~/a/public/**']", ["~/a", "~/a/public", ""], "`!` entries"),
        ("path = ['~/a/**', '!*.md']", ["", "", ""], "`!` entries"),
        ("path = '~/a/**'\nunless = [{ path = '~/a/b', when = { user = 'x' } }]", ["", "", ""], "`unless`"),
        ("path = { glob = '*.lock', access = 'write' }", ["", "", ""], "writes by wildcard: r (*.lock)"),
        ("path = { glob = 'migrations/**', access = ['overwrite', 'delete'] }", ["", "", ""], "narrower"),
        ("path = { glob = ['/etc/**', '~/**', '{project}/**'], access = 'read' }", ["", "", ""], "no command runs"),
        ("path = { access = 'read' }", ["", "", ""], "no command runs"),
        ("path = '/*/x'", ["", "", ""], "no form"),
        ("path = '~/a/**'\nwhen = { user = 'x' }", ["", "", ""], "further conditions"),
        ("path = '~/a/**'\ntools = 'Read'", ["", "", ""], "further conditions"),
        ("path = '~/a/**'\nafter = 'x'", ["", "", ""], "further conditions"),
        ("path = '~/a/**'\noverride = 'self'", ["", "", ""], "an override"),
        ("path = '~/a/**'\ntrial_until = 2099-01-01", ["", "", ""], "a trial"),
        ("path = '~/a/**'\n[[exception]]\nrules = ['r']\nreason = 'x'\npath = '~/a/b'", ["", "", ""], "an exception"),
    ] {
        let (sandbox, notes) = managed(&deny(conditions));
        let lists = ["denyRead", "allowRead", "denyWrite"].map(|key| list(&sandbox["filesystem"][key]));
        assert_eq!(lists, expected, "{conditions}");
        let found = note_on_rule(&notes);
        assert!(found.contains(note) && found.is_empty() == note.is_empty(), "{conditions}: {notes}");
    }
    assert!(
        note_on_rule(&managed(&deny("host = 'a.example'").replace("'deny'", "'ask'")).1).contains("rules that ask")
    );
}

#[test]
fn an_exclusion_does_not_open_what_another_rule_hides() {
    let policy = deny("path = ['~/a/**', '!~/a/b/**']") + &deny("path = '~/a/**'").replace("'r'", "'s'");
    assert_eq!(managed(&policy).0["filesystem"]["allowRead"], Value::Null);
}

#[test]
fn what_a_system_or_a_scope_cannot_do_is_left_out_there_only() {
    let policy = deny("path = ['*.lock', 'data/**']");
    let (macos, _) = translated(&policy, Level::Quiet, Target::Managed, Os::Macos);
    assert_eq!(list(&macos["filesystem"]["denyWrite"]), "**/*.lock ./data ~/*.lock");
    let (user, notes) = translated(&policy, Level::Quiet, Target::User, Os::Linux);
    assert_eq!(list(&user["filesystem"]["denyRead"]), "~/*.lock");
    assert!(notes.contains("cannot name paths in a project; the other scopes can: r (*.lock), r (data/**)"), "{notes}");
}

#[test]
fn the_packs_files_that_programs_load_are_hidden_only_on_request() {
    let hidden = |level| {
        let (sandbox, notes) = translated("include = ['standard']", level, Target::Managed, Os::Linux);
        let has = |entry: &str| sandbox["filesystem"]["denyRead"].as_array().unwrap().contains(&entry.into());
        (["~/.local/state/hookgate/undo", "**/.env", "~/.npmrc"].map(has), notes.contains("programs load"))
    };
    assert_eq!((hidden(Level::Quiet), hidden(Level::All)), (([true, false, false], true), ([true; 3], false)));
}

#[test]
fn hosts_are_open_or_listed_as_in_the_policy() {
    let allow = |conditions| deny(conditions).replace("'deny'", "'allow'").replace("'r'", "'a'");
    let open = |conditions| format!("default = 'allow'\n{}", deny(conditions));
    // The policy; what is allowed and denied; whether all else is refused; and a part of the note.
    for (policy, expected, is_locked, note) in [
        ("include = ['standard']".to_owned(), ["*", ""], false, ""),
        (
            open("host = ['Paste.example', '*.{a,b}.example', '::1']"),
            ["*", "*.a.example *.b.example [::1] paste.example"],
            false,
            "",
        ),
        (open("host = '10.*'"), ["*", ""], false, "no form for these patterns: r (10.*)"),
        (open("host = ['*.a.example', 'b.example', '!ok.a.example']"), ["*", "b.example"], false, "r (*.a.example)"),
        (open("host = ['*', '!*.corp.example']"), ["*.corp.example", ""], true, ""),
        (
            open("host = '*'\nunless = [{ host = ['a.example', '10.*'] }]"),
            ["a.example", ""],
            true,
            "may not reach them",
        ),
        (open("host = '*'"), ["", ""], true, ""),
        (allow("host = 'pypi.org'"), ["files.pythonhosted.org pypi.org", ""], true, ""),
        (allow("host = ['a.example', 'b.test']") + &deny("host = ['*', '!*.example']"), ["a.example", ""], true, ""),
        (format!("default = 'ask'\n{}", allow("host = 'a.example'")), ["a.example", ""], false, ""),
    ] {
        let (sandbox, notes) = managed(&policy);
        let network = &sandbox["network"];
        assert_eq!(["allowedDomains", "deniedDomains"].map(|key| list(&network[key])), expected, "{policy}");
        assert_eq!(network["allowManagedDomainsOnly"] == true, is_locked, "{policy}");
        let found = note_on_rule(&notes);
        assert!(found.contains(note) && found.is_empty() == note.is_empty(), "{policy}: {notes}");
    }
}

#[test]
fn a_default_that_denies_paths_is_said_to_be_left_to_the_hook() {
    let is_said = |pack: &str| managed(&format!("include = ['{pack}']")).1.contains("the policy's `default`");
    assert_eq!(["strict", "standard"].map(is_said), [true, false]);
}

#[test]
fn a_place_where_the_policy_allows_writes_is_writable() {
    let policy = deny("path = ['~/shared/**', 'src/**']").replace("'deny'", "'allow'");
    let writable = list(&managed(&policy).0["filesystem"]["allowWrite"]);
    assert!(writable.contains("~/shared") && writable.contains("~/.cache") && !writable.contains("src"), "{writable}");
}

#[test]
fn the_rendered_sandbox_has_no_weakness_and_an_approved_one_is_reported() {
    let weak = |approved| {
        let plan = Plan { sandbox: Sandbox::new(Level::Quiet, Target::Managed), approved: object(approved), ..plan() };
        let findings = lint(crate::rendered(&plan).to_string().as_bytes(), Tier::Managed);
        findings.into_iter().map(|finding| format!("{} {}", finding.code, finding.place)).collect::<Vec<_>>()
    };
    assert_eq!(weak(json!({})), [""; 0]);
    assert_eq!(
        weak(json!({ "sandbox": { "allowUnsandboxedCommands": true, "excludedCommands": ["docker *"] } })),
        ["weak-sandbox sandbox.allowUnsandboxedCommands", "weak-sandbox sandbox.excludedCommands"]
    );
}
