//! The help and the docs say what the binary does.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::scratch::Scratch;

fn help(scratch: &Scratch, command: &[String]) -> String {
    String::from_utf8(scratch.hookgate().args(command).arg("--help").assert().success().get_output().stdout.clone())
        .unwrap()
}

/// The help of `command` and of every command below it.
fn helps(scratch: &Scratch, command: Vec<String>) -> Vec<(Vec<String>, String)> {
    let text = help(scratch, &command);
    let listed = text.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let mut all: Vec<_> = names.flat_map(|name| helps(scratch, [&command[..], &[name.to_owned()]].concat())).collect();
    all.push((command, text));
    all
}

/// The name and text of the README and of each page.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn every_command_has_help_with_an_example() {
    let all = helps(&Scratch::new(), Vec::new());
    assert!(all.len() > 30);
    let lacking: Vec<_> =
        all.iter().filter(|(_, text)| !text.contains("\nExample")).map(|(command, _)| command).collect();
    assert!(lacking.is_empty(), "{lacking:?}");
}

#[test]
fn every_command_line_in_the_docs_and_the_help_uses_real_commands_and_options() {
    let all = helps(&Scratch::new(), Vec::new());
    let pages = pages();
    let examples = all.iter().filter_map(|(_, text)| Some(text.split_once("\nExample")?.1));
    let scripts = pages.iter().flat_map(|(_, page)| blocks(page, "sh")).chain(examples);
    let scripts: Vec<String> = scripts.map(|script| script.replace("\\\n", " ")).collect();
    let lines = scripts.iter().flat_map(|script| script.split(['\n', '|', '&', ';']));
    let calls = lines.filter_map(|line| line.trim().trim_start_matches("sudo ").strip_prefix("hookgate "));
    let mut checked = 0;
    for call in calls {
        let unquoted: String = call.split(" #").next().unwrap().split('\'').step_by(2).collect();
        let words: Vec<String> = unquoted.split_whitespace().map(str::to_owned).collect();
        // Commands come before their parents, so the first that fits is the longest.
        let (_, help) = all.iter().find(|(command, _)| words.starts_with(command)).unwrap();
        assert!(!help.contains("\nCommands:") || words[0].starts_with('-'), "no such command: {call}");
        for option in words.iter().filter(|word| word.starts_with("--")) {
            assert!(help.contains(option.split('=').next().unwrap()), "no option {option}: {call}");
        }
        checked += 1;
    }
    assert!(checked > 40);
}

#[test]
fn every_policy_in_the_docs_loads_and_its_examples_hold() {
    let mut checked = 0;
    for (name, page) in pages() {
        for block in blocks(&page, "toml") {
            let rule = if name.ends_with("conditions.md") { "[[rule]]\nid = 'a'\nverdict = 'deny'\n" } else { "" };
            let block = &format!("{rule}{block}");
            let policy =
                hookgate_policy::Policy::from_text(&name, block).unwrap_or_else(|error| panic!("{error}\n{block}"));
            let failures: Vec<_> = policy
                .run_examples(&hookgate_agents::Claude)
                .unwrap()
                .into_iter()
                .filter_map(|result| result.failure)
                .collect();
            assert_eq!(failures, [], "{name}");
            checked += 1;
        }
    }
    assert!(checked > 5);
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    for (name, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.is_empty() && !link.contains("://")) {
            assert!(Path::new(&name).with_file_name(link).exists(), "{name}: {link}");
        }
    }
}

/// A call of each command that has none below it, in an order that works, and whether it fails. `verify`, `enroll` and
/// `sync` have nobody to talk to here. Whatever would touch this machine works below `root`.
const CALLS: &[(&str, bool)] = &[
    ("install --root root", false),
    ("doctor --root root", false),
    ("uninstall --root root", false),
    ("doctor --root root", true),
    ("check ls", false),
    ("check env", true),
    ("undo --list --state-dir state", false),
    ("undo --state-dir state", true),
    ("policy init p.toml", false),
    ("policy lint p.toml", false),
    ("policy lint absent.toml", true),
    ("policy test p.toml", false),
    ("policy show p.toml", false),
    ("policy schema", false),
    ("policy replay p.toml --state-dir state", false),
    ("policy compile p.toml", false),
    ("policy keygen", false),
    ("policy sign p.toml --version 1", false),
    ("audit log --state-dir state", false),
    ("audit show call --state-dir state", false),
    ("audit verify --state-dir state", false),
    ("audit stats --state-dir state", false),
    ("audit suggest --state-dir state", false),
    ("allow --list --state-dir state", false),
    ("audit map --state-dir state", false),
    ("audit export --state-dir state", false),
    ("audit restore call --state-dir state", false),
    ("audit prune --state-dir state", false),
    ("verify --client absent", true),
    ("settings render --policy p.toml --bin /usr/bin/hookgate", false),
    ("settings lint p.toml", true),
    ("enroll --root root --server x --public-key x --token-file x", true),
    ("sync --root root", true),
    ("request call --reason why --state-dir state", true),
    ("fleet publish x --group x", true),
    ("fleet promote 1 --group x", true),
    ("fleet next-version", true),
    ("fleet replay p.toml", true),
    ("fleet token viewer --name x", true),
    ("fleet hosts", true),
    ("fleet findings", true),
    ("fleet requests", true),
    ("fleet grant-key", true),
    ("events", false),
    ("hook Stop --state-dir state", false),
    ("shell-prefix --state-dir state -- true", false),
    ("completions zsh", false),
    ("man pages", false),
    ("--help", false),
    ("--bogus", true),
];

/// Runs all of `CALLS` in a new scratch folder, and gives those that printed `unwanted` or had the wrong exit code.
#[cfg(target_os = "linux")]
fn calls_that_print(unwanted: &str, prepare: impl Fn(&mut Command)) -> Vec<&'static str> {
    let scratch = Scratch::new();
    let policy = scratch.write("redacting.toml", "default = 'allow'\n[output]\nredact = true");
    let token = ["ghp", &"Zx81Qw3rTy7U".repeat(3)].join("_");
    let result =
        serde_json::json!({ "tool_use_id": "call", "tool_name": "Bash", "tool_response": { "stdout": token } });
    crate::hook::hook(&scratch, &["PostToolUse", "--policy", policy.to_str().unwrap()], result.to_string());
    let binary = env!("CARGO_BIN_EXE_hookgate");
    let misbehaves = |&&(call, fails): &&(&str, bool)| {
        let mut command = Command::new(binary);
        command.env_clear().env("HOME", scratch.path("home")).env("SHELL", "/bin/sh").current_dir(scratch.path(""));
        prepare(command.args(call.split(' ')));
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        printed.contains(unwanted) || !matches!((output.status.code(), fails), (Some(0), false) | (Some(1 | 2), true))
    };
    CALLS.iter().filter(misbehaves).map(|(call, _)| *call).collect()
}

#[test]
fn every_command_is_among_the_calls() {
    let leaves = helps(&Scratch::new(), Vec::new()).into_iter().filter(|(_, help)| !help.contains("\nCommands:"));
    let uncalled = leaves
        .map(|(command, _)| command.join(" "))
        .filter(|name| !CALLS.iter().any(|(call, _)| call.starts_with(name)));
    assert_eq!(uncalled.collect::<Vec<_>>(), [""; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn colour_gives_way_to_no_color() {
    let coloured =
        |no_color| calls_that_print("\x1b", |command| _ = command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color));
    assert!(coloured("").contains(&"check ls"));
    assert_eq!(coloured("1"), [""; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_is_no_error_and_hides_no_failure() {
    let closed = || std::io::pipe().unwrap().1;
    assert_eq!(calls_that_print("Broken pipe", |command| _ = command.stdout(closed())), [""; 0]);
    assert_eq!(calls_that_print("panicked", |command| _ = command.stdout(closed()).stderr(closed())), [""; 0]);
}
