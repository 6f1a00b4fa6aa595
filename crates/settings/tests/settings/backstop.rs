use hookgate_policy::Policy;
use hookgate_settings::{Backstop, Plan};

use crate::{deny, plan};

fn planned(text: &str, backstop: Backstop) -> Plan {
    Plan { backstop, ..plan() }.for_policy(&Policy::from_text("test.toml", text).unwrap()).unwrap()
}

#[test]
fn unconditional_denies_are_repeated_in_the_clients_spelling() {
    for (conditions, expected) in [
        ("tools = ['WebSearch', 'mcp__pay__*', 'Edit', 'Task*']", &["WebSearch", "mcp__pay__*"][..]),
        ("command = 'mkfs.{ext4,xfs}'", &["Bash(mkfs.ext4 *)", "Bash(mkfs.xfs *)"]),
        (
            "command = { program = 'kubectl', subcommand = ['delete', 'config set'] }",
            &["Bash(kubectl config set *)", "Bash(kubectl delete *)"],
        ),
        (
            "host = ['paste.example', '*.paste.example', 'x*']",
            &["WebFetch(domain:*.paste.example)", "WebFetch(domain:paste.example)"],
        ),
        ("mcp = { server = 'db', tool = 'drop' }", &["mcp__db__drop"]),
        ("mcp = 'db'", &["mcp__db__*"]),
        (
            "path = { glob = ['~/.acme/', '/srv/**', '{project}/ci/deploy.yml', '*.lock', '{temp}/**', '~/.config'], access = ['write', 'delete'] }",
            &["Edit(//**/*.lock)", "Edit(//srv/**)", "Edit(/ci/deploy.yml)", "Edit(~/.acme/**)"],
        ),
        ("path = '{hookgate}'", &["Edit(//etc/hookgate/policy.toml)", "Edit(//usr/local/bin/hookgate)"]),
    ] {
        assert_eq!(planned(&deny(conditions), Backstop::Quiet).native_denies, expected, "{conditions}");
        assert_eq!(planned(&deny(conditions), Backstop::None).native_denies, [""; 0]);
    }
}

#[test]
fn no_native_rule_is_wider_than_the_policy() {
    for conditions in [
        "command = { program = 'git', subcommand = 'push', option = '--force' }",
        "command = { program = 'rm', operand = '/' }",
        "command = ['mkfs*', 'mkfs.fat', '!mkfs.fat']",
        "command = 'nc'\ntools = 'PowerShell'",
        "command = 'nc'\nwhen = { git_branch = 'main' }",
        "tools = 'WebSearch'\nwhen = { env = { CI = '*' } }",
        "path = '/srv/**'\nwhen = { user = 'kim' }",
        "path = '/srv/**'\nunless = [{ when = { user = 'kim' } }]",
        "command = 'nc'\nagent_type = 'reviewer'",
        "command = 'nc'\npermission_mode = 'plan'",
        "command = 'nc'\nevents = ['PreSkillShellCommand']",
        "command = 'nc'\nunless = [{ command = { option = '-z' } }]",
        "command = 'nc'\ntrial_until = '2099-01-01'",
        "command = 'nc'\n[[exception]]\nrules = ['r']\nreason = 'Probes.'\ncommand = { option = '-z' }",
        "path = { glob = '~/**', access = 'delete' }",
        "path = { glob = '/srv/**', access = 'write' }",
        "path = { glob = '/srv/**', recursive = true }",
        "path = ['/srv/**', '!*.log']",
        "path = '/srv/**'\nunless = [{ path = '/srv/tmp/**' }]",
    ] {
        assert_eq!(planned(&deny(conditions), Backstop::All).native_denies, [""; 0], "{conditions}");
    }
    let on_trial = format!("trial_until = '2099-01-01'\n{}", deny("command = 'nc'"));
    for policy in [on_trial, deny("command = 'nc'").replace("deny", "ask")] {
        assert_eq!(planned(&policy, Backstop::All).native_denies, [""; 0], "{policy}");
    }
}

#[test]
fn reads_are_repeated_only_on_request_and_never_over_an_exclusion() {
    let policy = deny("path = { glob = ['.env', '.env.*', '!.env.example'], access = 'read' }")
        + "unless = [{ path = { glob = '{temp}/**', access = 'delete' } }]";
    assert_eq!(planned(&policy, Backstop::Quiet).native_denies, [""; 0]);
    assert_eq!(planned(&policy, Backstop::All).native_denies, ["Read(//**/.env)"]);
}

#[test]
fn events_that_a_rule_names_are_registered() {
    let policy = "[[rule]]\nid = 'r'\nverdict = 'allow'\nevents = ['MessageDisplay', 'PreDeploy']";
    assert_eq!(planned(policy, Backstop::Quiet).extra_events, ["MessageDisplay", "PreDeploy"]);
}

#[test]
fn a_projects_settings_are_left_to_the_hook_unless_strict_denies_them_all() {
    let denies = |pack: &str| {
        let native = planned(&format!("include = ['{pack}']"), Backstop::Quiet).native_denies;
        ["Edit(~/.claude/settings.json)", "Edit(//**/.claude/settings.json)"].map(|rule| native.contains(&rule.into()))
    };
    assert_eq!([denies("standard"), denies("strict")], [[true, false], [true, true]]);
}

#[test]
fn a_rule_is_left_out_exactly_where_an_exception_names_it() {
    let ids = ["a.one", "a.two", "b.one", "é.x", "a{1,2}", "a*"];
    let rules: String = ids
        .iter()
        .enumerate()
        .map(|(place, id)| deny(&format!("command = 'p{place}'")).replace("'r'", &format!("'{id}'")))
        .collect();
    let entries = [
        "*",
        "a.one",
        "a.*",
        "*.one",
        "?.t?o",
        "[ab].one",
        "{a,é}.*",
        "a.{one,two}",
        "*[e]",
        "a{1,2}",
        r"a\*",
        "!a.one",
        "x",
    ];
    for pair in entries.iter().flat_map(|one| entries.map(|other| format!("['{one}', '{other}']"))) {
        let text = format!("{rules}[[exception]]\nrules = {pair}\nreason = 'x'\ncommand = 'x'");
        let policy = Policy::from_text("test.toml", &text).unwrap();
        let named = &policy.base().exceptions().next().unwrap().rules;
        let kept = policy.base().rules().enumerate().filter(|(_, rule)| !rule.as_ref().unwrap().is_in(named));
        let expected: Vec<String> = kept.map(|(place, _)| format!("Bash(p{place} *)")).collect();
        assert_eq!(planned(&text, Backstop::Quiet).native_denies, expected, "{pair}");
    }
}
