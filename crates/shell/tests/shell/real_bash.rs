//! Compares the reader with bash itself. Bash runs in an empty folder with an empty `PATH`, where the only command
//! beyond its built-in ones is `r`, which records its arguments.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use hookgate_shell::{Dialect, Step, Word, parse};
use proptest::prelude::*;

use crate::properties::{runner, soup};

const RECORDER: &str = r#"r() { local IFS=$'\037'; printf '%s\036' "r$IFS$*" >&9; }
exec 9>&1 >/dev/null; PATH=$PWD; eval "$1"; wait"#;

/// The calls of `r` that bash makes, each as its words.
fn recorded(script: &str) -> Vec<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new("bash")
        .args(["--norc", "-f", "-c", RECORDER, "bash", script])
        .env_clear()
        .envs([("PATH", "/usr/bin:/bin"), ("LC_ALL", "C.UTF-8")])
        .current_dir(folder.path())
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let calls = String::from_utf8_lossy(&output.stdout);
    calls.split_terminator('\x1e').map(|call| call.split('\x1f').map(str::to_owned).collect()).collect()
}

/// The words of each simple command that the reader finds, and whether it left anything unknown.
fn found(script: &str) -> (Vec<Vec<Option<String>>>, bool) {
    let tree = parse(script, Dialect::Bash).unwrap();
    let steps = tree.steps();
    let words = |step: &Step| match step {
        Step::Run(simple) => Some(simple.words.iter().map(Word::literal).collect()),
        _ => None,
    };
    (steps.iter().filter_map(words).collect(), steps.iter().any(|step| matches!(step, Step::Unknown(_))))
}

/// Gives each `r @` a number of its own.
fn numbered(script: &str) -> String {
    script
        .split("r @")
        .enumerate()
        .map(|(n, rest)| if n == 0 { rest.to_owned() } else { format!("r n{n}n{rest}") })
        .collect()
}

fn numbers<'a>(words: impl Iterator<Item = &'a String>) -> BTreeSet<&'a String> {
    words.filter(|word| word.len() > 2 && word.starts_with('n')).collect()
}

/// Places for a script, at `§`, in which bash runs it. They avoid `;`, which bash 5.2 loses after a heredoc in `$( )`.
const PLACES: [&str; 30] = [
    "r @\n§",
    "r @ && {\n§\n}",
    "! r @ || (\n§\n)",
    "r @ | {\n§\n}",
    "r @ $(\n§\n)",
    "r @ \"a $( §\n) b\"",
    "x=$( §\n) r @",
    "x=(a $( §\n))",
    "r @ <( §\n)",
    "r @ <<< \"$( §\n)\"",
    "r @ ${u:-$( §\n)}",
    "r @ \"${u:-\"$( §\n)\"}\"",
    "r @ \"${PWD/a/$( §\n)}\"",
    "r @ $(( 1 $( §\n) ))",
    "(( 1 $( §\n) ))",
    "r @ $((r @)\n§\n)",
    "[[ a == $( §\n) ]]",
    "[[ a =~ (b|$( §\n)) ]]",
    "if r @; then §\nfi",
    "if ! r @; then :; else §\nfi",
    "for i in a; do §\ndone",
    "for i in $( §\n); do :; done",
    "case a in (b) ;; a) §\n;; esac",
    "case $( §\n) in *) r @; esac",
    "r @ && time {\n§\n} 2>&1",
    "r @ # r 0 ) '\n§",
    "r @ <<'E'\nr 0 $(r 0) \" \nE\n§",
    "r @ <<-E && r @\n\t'$(r @)' `r @`\n\tE\n§",
    "r @ 'r 0; $(r 0)' \"\\$(r 0)\" \\\n`r @ \\`r @\\``\n§",
    "r @ {a,b}$( §\n)",
];

#[test]
#[ignore = "needs bash 5.2 or later; run scripts/test"]
fn nested_scripts_yield_exactly_the_commands_that_bash_runs() {
    let scripts = prop::collection::vec(prop::sample::select(&PLACES[..]), 1..5)
        .prop_map(|places| numbered(&places.iter().fold("r @".to_owned(), |inner, place| place.replace('§', &inner))));
    let property = |script: String| {
        let (ran, (commands, unknown)) = (recorded(&script), found(&script));
        prop_assert!(!unknown);
        let read = commands.iter().filter_map(|words| words.get(1)?.as_ref());
        prop_assert_eq!(numbers(read), numbers(ran.iter().map(|words| &words[1])));
        prop_assert!(!commands.contains(&vec![Some("r".to_owned()), Some("0".to_owned())]));
        Ok(())
    };
    runner(150).run(&scripts, property).unwrap();
}

/// No piece names a path, a loop without end, or a built-in command that acts outside the shell.
const SYNTAX: &str = "r @ ¦r @ ¦;r @ ¦\nr @ ¦$(r @ )¦`r @ `¦ ¦ ¦\n¦;¦&&¦||¦|¦(¦ )¦{ ¦;}¦}¦'¦'¦\"¦\"¦`¦\\¦\\\n¦$¦$(¦${u:-¦${u#¦$((¦))¦\
    $'¦#¦ #¦<<E¦<<'E'¦<<-E¦\nE\n¦E¦\t¦<<<¦<(¦x=¦x=(¦x[¦]¦]=¦[[ ¦ ]]¦ =~ ¦if ¦;then ¦;fi¦case a in ¦a)¦;;¦ esac¦! ¦,¦{";

#[test]
#[ignore = "needs bash 5.2 or later; run scripts/test"]
fn no_text_makes_bash_run_a_command_that_was_dropped_in_silence() {
    let property = |script: String| {
        let (commands, unknown) = found(&script);
        // A name that comes from an expansion is explicit too.
        if unknown || commands.iter().any(|words| words.iter().take(2).any(Option::is_none)) {
            return Ok(());
        }
        for call in recorded(&script).iter().filter(|call| !call[1].is_empty()) {
            prop_assert!(commands.iter().any(|words| words.get(1) == Some(&Some(call[1].clone()))), "{call:?}");
        }
        Ok(())
    };
    runner(1000).run(&soup(SYNTAX, 10).prop_map(|script| numbered(&script)), property).unwrap();
}

const QUOTING: &str = r#"a¦b¦é¦1¦03¦-¦ ¦'¦'¦"¦"¦\¦\\¦$'¦$"¦\n¦\x41¦\101¦\cA¦{¦{¦}¦}¦,¦,¦{1..3}¦{c..a}¦#¦=¦*¦[¦]¦!"#;

#[test]
#[ignore = "needs bash 5.2 or later; run scripts/test"]
fn words_are_the_arguments_that_bash_passes() {
    let property = |words: String| {
        let script = format!("r z {words}");
        let (commands, unknown) = found(&script);
        let ran = recorded(&script);
        prop_assert_eq!(unknown, ran.is_empty());
        if let [command] = &commands[..]
            && let Some(words) = command.iter().cloned().collect::<Option<Vec<_>>>()
            && !unknown
        {
            prop_assert_eq!(vec![words], ran);
        }
        Ok(())
    };
    runner(400).run(&soup(QUOTING, 9), property).unwrap();
}
