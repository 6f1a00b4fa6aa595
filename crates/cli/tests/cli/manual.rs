//! The help and the docs say what the binary does.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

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

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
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
            let failures: Vec<_> =
                policy.run_examples().unwrap().into_iter().filter_map(|result| result.failure).collect();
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

#[test]
fn colour_gives_way_to_no_color() {
    let coloured = |no_color| {
        let mut command = Scratch::new().hookgate();
        command.current_dir("/").args(["check", "ls"]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert_eq!([coloured(""), coloured("1")], [true, false]);
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_no_failure() {
    let scratch = Scratch::new();
    crate::hook::hook(&scratch, &["Stop"], "{}");
    for call in [
        "events",
        "check ls",
        "check env",
        "completions zsh",
        "policy show",
        "policy schema",
        "policy test",
        "settings render --bin /usr/bin/hookgate",
        "audit log --state-dir state",
        "audit export --state-dir state",
        "audit map --state-dir state",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_hookgate"));
        command.env_clear().env("HOME", scratch.path("home")).current_dir(scratch.path("")).args(call.split(' '));
        let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let (fails, said) = (call == "check env", String::from_utf8_lossy(&output.stderr));
        assert!(output.status.code() == Some(fails.into()) && !said.contains("error"), "{call}: {said}");
    }
}
