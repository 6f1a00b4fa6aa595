use hookgate_actions::HostMachine;

use crate::{now, policy};

fn findings(text: &str) -> Vec<String> {
    policy(text)
        .lint(&hookgate_agents::Claude, now(), &HostMachine::example())
        .unwrap()
        .into_iter()
        .map(|finding| finding.message)
        .collect()
}

fn deny(rest: &str) -> String {
    format!("[[rule]]\nid = 'a'\nverdict = 'deny'\nreason = 'Because.'\n{rest}\n")
}

#[test]
fn a_sound_policy_has_no_findings() {
    let text = deny("tools = ['Bash', 'mcp__x__y']\ncommand = 'rm'\nunless = [{ permission_mode = 'plan' }]");
    assert_eq!(findings(&format!("include = ['standard']\n{text}")), [""; 0]);
}

#[test]
fn a_rule_on_a_fact_neither_cancels_nor_outranks_one_without() {
    let on_main = deny("command = 'rm'\nwhen = { git_branch = 'main' }\nunless = [{ when = { user = 'kim' } }]");
    let asks = deny("command = 'rm'").replace("'a'", "'b'").replace("deny", "ask");
    let on_prod = deny("command = 'rm'\nwhen = { kube_context = 'prod' }").replace("'a'", "'c'");
    assert_eq!(findings(&format!("include = ['standard']\n{on_main}{asks}{on_prod}")), [""; 0]);
}

#[test]
fn each_mistake_is_found() {
    let allow = "[[rule]]\nid = 'b'\nverdict = 'allow'\ncommand = 'rm'\ntools = 'Bash'";
    let exception = |rest: &str| deny(&format!("command = 'rm'\n[[exception]]\nreason = 'x'\n{rest}"));
    for (text, expected) in [
        (deny("tools = 'bash'"), "`a` can never match: no tool is named `bash`"),
        (deny("tools = 'Bash(rm:*)'"), "`a` can never match: no tool is named `Bash(rm:*)`"),
        (deny("tools = 'Read'\ncommand = 'rm'"), "`a` can never match: none of its tools yields a `command` action"),
        (
            deny("tools = 'Bash'\nevents = ['TaskCreated']"),
            "`a` can never match: TaskCreated is not about one tool call",
        ),
        (deny("when = { git_remote = 'origin' }"), "`a` has `origin` as its `git_remote`, which it never is"),
        (deny("when = { agent = 'claude-code' }"), "`a` has `claude-code` as its `agent`, which it never is"),
        (deny("when = { env = { '$CI' = '*' } }"), "`a` has `$CI` in `env`, which names no variable"),
        (
            exception("rules = ['a']\nwhen = { env = { CI = '1' } }"),
            "this exception holds for any command that sets `CI`",
        ),
        (deny("permission_mode = 'yolo'"), "`a` can never match: it names no permission mode"),
        (deny("host = 'x'\nunless = [{ host = 'x' }]"), "`a` can never match: its `unless` holds wherever it does"),
        (deny("events = ['PrToolUs']"), "`a` names `PrToolUs`, which is not a known event"),
        (deny(&format!("command = 'rm'\n{allow}")), "`b` can never decide: the stricter `a` matches wherever it does"),
        (deny("trial_until = 2030-01-01"), "`a` has been enforced since its trial ended on 2030-01-01"),
        ("[[rule]]\nid = 'a'\nverdict = 'ask'".into(), "`a` has no `reason`"),
        (exception("rules = ['a']\ntools = 'Bash'\nexpires = 2030-06-14"), "this exception expired on 2030-06-14"),
        (exception("rules = ['z']\ntools = 'Bash'"), "this layer has no rule `z`"),
        (exception("rules = ['a']\npath = '/x'"), "this exception can never lift `a`, which matches by `command`"),
    ] {
        assert_eq!(findings(&text), [expected], "{text}");
    }
}

#[test]
fn mistakes_in_names_tables_and_allow_lists_are_found_and_the_file_still_loads() {
    let allow = |id: &str, rest: &str| format!("[[rule]]\nid = '{id}'\nverdict = 'allow'\n{rest}\n");
    let list = allow("list", "command = ['ls', 'git']");
    let output = |line: &str| format!("[output]\n{line}");
    let retention = |size: &str| format!("[audit]\nretention = '{size}'");
    let mut cases = vec![
        (output("redact = ['Bahs']"), "no tool is named `Bahs`"),
        (output("redact = ['Read', 'Bash,Read']"), "no tool is named `Bash,Read`"),
        (output("redact = ['{Bash,Raed}']"), "no tool is named `Raed`"),
        (output("redact = ['*', '!read']"), "no tool is named `read`"),
        (output("redact = ['mcp__github']"), "no tool is named `mcp__github`"),
        (output("compact = ['Shell']"), "no tool is named `Shell`"),
        (output("normalize = ['Read']"), "`normalize` leaves the output of `Read` as it is"),
        (output("patterns = [{ name = 'a', regex = '(ACME_)?.+' }]"), "matches ordinary text"),
        (deny("command = 'kubectl\u{200b}'"), "the invisible character U+200B"),
        (deny("path = '~/My\u{a0}Notes/**'"), "the invisible character U+00A0"),
        (deny("host = ['a.example', ' b.example']"), "a space at the start or the end of ` b.example`"),
        (retention("6M"), "not months"),
        (retention("6 m"), "not months"),
        (retention("2G"), "half of a unit"),
        (retention("30000000"), "has no unit"),
        (retention("1.000 MB"), "mark for thousands"),
        (retention("8 Gb"), "not bits"),
        (deny("tools = ['mcp__*', 'WebFecth']"), "no tool is named `WebFecth`"),
        (deny("unless = [{ tools = 'read' }]"), "has an `unless` that can never match: no tool is named `read`"),
        (deny("field = { 'tool_input.comand' = '*' }"), "none of its tools has the input `comand`"),
        (deny("tools = 'Read'\nfield = { 'tool_input.path' = '*' }"), "none of its tools has the input `path`"),
        (deny("field = { 'toolinput.command' = '*' }"), "none of its events has the field `toolinput`"),
        (deny("field = { prompt = '*' }"), "none of its events has the field `prompt`"),
        (deny("events = ['PreModelSwitch']\nunless = [{ field = { to_modle = 'a' } }]"), "the field `to_modle`"),
        (deny("[[exception]]\nrules = ['a']\nreason = 'x'\nfield = { cdw = 'a' }"), "the field `cdw`"),
        (deny("unless = [{ field = { cwd = { regex = 'a|' } } }]"), "holds for nearly any `cwd`"),
        (deny("context = '''\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x'''"), "unresolved merge conflict"),
        (format!("include = ['standard']\n{list}"), "`list` restricts nothing: `standard.ordinary-work` allows"),
        (format!("default = 'allow'\n{list}"), "`list` restricts nothing: this layer's `default`"),
        ("default = 'allow'\ninclude = ['strict']".into(), "the allow-lists of `strict` leave out"),
        (format!("include = ['strict']\n{}", allow("all", "host = '*'")), "the allow-list `strict.hosts` leaves out"),
    ];
    for broad in ["", "tools = 'Bash'", "tools = '*'", "command = '*'"] {
        cases.push((allow("all", broad) + &list, "`list` restricts nothing: `all` allows the rest too"));
    }
    for regex in [".*", ".+", r"\S+", r"[\s\S]*", r"(?s)^.{20,}$", r"\w+", "EXAMPLE|.*", "ghp_.*", "AKIA[A-Z0-9]{16}"] {
        cases.push((output(&format!("allow = ['{regex}']")), "matches real secrets too"));
    }
    for (text, expected) in cases {
        let found = findings(&text);
        assert!(matches!(found.as_slice(), [only] if only.contains(expected)), "{text}\n{found:?}");
    }
    for sound in [
        output(
            "redact = ['*', '!Read', 'mcp__github__*', 'Web*']\ncompact = ['Bash', 'mcp__ci__logs']\nnormalize = true",
        ),
        output("allow = ['AKIA[A-Z0-9]{9}EXAMPLE', 'sk_test_.*', '[0-9a-f]{40}']"),
        retention("1.5 GiB"),
        retention("500mb"),
        deny("tools = ['Teleport', 'mcp__a__b']\nfield = { 'tool_input.target' = '*', 'effort.level' = 'max' }"),
        deny("events = ['PreTeleport']\nfield = { target = '*' }"),
        format!("include = ['standard', 'strict']\n{list}"),
        format!("include = ['standard', {{ name = 'strict', trial_until = 2099-01-01 }}]\n{list}"),
        allow("files", "path = '**'") + &list,
    ] {
        assert_eq!(findings(&sound), [""; 0], "{sound}");
    }
}

#[test]
fn a_recipient_of_low_order_is_found() {
    for key in [
        "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq5cu47z",
        "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqzqqsuwj9m",
        "age1ur4h5lpmgxu2u9jku0a0r87ydtdqnr0tnsetrlvxvgz3vh6fhqqqzyt4v9",
        "age1amlllllllllllllllllllllllllllllllllllllllllllllllalselrwrv",
    ] {
        let text = format!("[output]\nrecipient = '{key}'");
        assert!(findings(&text)[0].contains("low order"), "{key}");
    }
    let base_point = "age1pyqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq8r66x";
    assert_eq!(findings(&format!("[output]\nrecipient = '{base_point}'")), [""; 0]);
}

#[test]
fn approvers_on_a_rule_that_only_asks_are_found() {
    let keys = format!("[approval]\nkeys = ['hookgate-public-1:{}']", "66".repeat(32));
    let of =
        |text: String| findings(&format!("include = ['standard']\n{text}\noverride = {{ approvers = 'sre' }}\n{keys}"));
    let alone = "so the user can confirm the call alone";
    assert_eq!(of(deny("command = 'x'")), [""; 0]);
    assert_eq!(
        of(deny("command = 'x'").replace("deny", "ask")),
        [format!("`a` has `approvers`, but only asks, {alone}")]
    );

    let adjust = |rest: &str| of(format!("[[adjust]]\n{rest}"));
    let found = [format!("this gives `approvers` to `git.force-main`, which only asks, {alone}")];
    assert_eq!(adjust("rules = ['git.force-main']\nverdict = 'ask'"), found);
    assert_eq!(adjust("rules = ['git.force-mai*']\nverdict = 'ask'"), found);
    assert_eq!(adjust("rules = ['git.force-main']"), [""; 0]);
    assert_eq!(adjust("rules = ['*']"), [""; 0]);
}

/// Comparing each pair of these rules would take minutes.
#[test]
fn the_few_mistakes_among_thousands_of_rules_are_found_with_their_lines() {
    let rule = |id: &str, keys: &str| format!("[[rule]]\nid = '{id}'\nreason = 'No.'\n{keys}\n");
    let mut text = "default = 'deny'\n".to_owned() + &rule("first", "mark = 'm0'\ncommand = 'start'");
    for n in 0..1500 {
        text += &rule(&format!("deny{n}"), &format!("verdict = 'deny'\ncommand = 'x'\nwhen = {{ user = 'u{n}' }}"));
        text += &rule(&format!("ask{n}"), &format!("verdict = 'ask'\ncommand = 'x'\nwhen = {{ user = 'v{n}' }}"));
        text += &rule(&format!("allow{n}"), &format!("verdict = 'allow'\ntools = 'mcp__s{n}__*'"));
        text += &rule(&format!("mark{n}"), &format!("mark = 'm{}'\nafter = 'm{n}'\ncommand = 'y'", n + 1));
    }
    let line = text.lines().count() + 2;
    text += &rule("hidden", "verdict = 'ask'\ncommand = 'x'\nwhen = { user = 'u700', git_branch = 'main' }");
    text += &rule("lifted", "verdict = 'ask'\ncommand = 'x'\nwhen = { user = 'u1400' }");
    text += &rule("void", "verdict = 'allow'\ntools = 'mcp__s9__*'\npermission_mode = 'plan'");
    text += "[[exception]]\nrules = ['*y14??', 'dney7']\nreason = 'Safe.'\ncommand = 'x'";

    let found = policy(&text).lint(&hookgate_agents::Claude, now(), &HostMachine::example()).unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(|finding| (finding.message.as_str(), finding.line().unwrap() - line))),
        [
            ("`hidden` can never decide: the stricter `deny700` matches wherever it does", 0),
            ("`void` restricts nothing: `allow9` allows the rest too", 12),
            ("this layer has no rule `dney7`", 18),
        ]
    );
    assert_eq!(found[2].help.as_deref(), Some("did you mean `deny7`?"));
}

#[test]
fn the_index_of_ids_names_the_rules_that_each_entry_names() {
    let standard = policy("include = ['strict']");
    let rules = standard.rules().unwrap();
    let index = hookgate_rules::RulesById::new(&rules);
    let ids = rules.iter().map(|rule| rule.id.clone());
    let globs = ids.clone().flat_map(|id| {
        let (start, end) = id.split_at(id.len() / 2);
        [format!("{start}*"), format!("*{end}"), format!("{{{start},x}}{end}"), format!("?{}", id.split_at(1).1)]
    });
    for entry in ids.chain(globs).chain(["*", "[gs]*", "git.[", "nothing*", "g\\it.*"].map(String::from)) {
        let expected: Vec<_> = rules.iter().copied().filter(|rule| rule.is_named_by(&entry)).collect();
        assert!(index.named_by(&entry) == expected, "{entry}");
    }
}
