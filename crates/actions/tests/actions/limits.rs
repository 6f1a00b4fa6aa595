use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::{bash, call};

fn refusal(command: &str) -> String {
    bash(command).unwrap_err().to_string()
}

#[test]
fn text_that_multiplies_is_refused() {
    let doubling = format!("x=ab; {}", "x=$x$x; ".repeat(64));
    assert_eq!(refusal(&doubling), "the command expands to more than the limit of 128 MiB");
}

#[test]
fn wrappers_and_evaluated_text_count_as_nesting() {
    for command in ["env ".repeat(100) + "ls", "eval ".repeat(100) + "ls", "x='eval $x'; eval $x".to_owned()] {
        assert_eq!(refusal(&command), "the command is nested deeper than the limit of 64 levels");
    }
}

#[test]
fn nesting_below_the_limit_is_followed_to_the_bottom() {
    let actions = bash(&format!("{}cat a{}", "echo \"$(".repeat(60), ")\"".repeat(60))).unwrap();
    assert!(actions.iter().any(|action| action.to_string() == "read /home/dev/app/a"));
}

#[test]
fn nested_counting_loops_are_not_unrolled() {
    let actions = bash("for a in {1..200}; do for b in {1..200}; do for c in {1..200}; do true; done; done; done");
    assert_eq!(actions.unwrap().len(), 1);
}

const PIECES: &str = "rm find xargs git push tar cp ln sh python3 printf cd read trap curl cmd powershell -c -e -I -rf -- \
    -exec --= /c {} ; | && $( ) ( ' \" ` $x ${x% ${x: } x= * [ ] ~ .. / \\ % @ : é \u{1} \u{3} \u{f} < > <<E \n open(";

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_actions_or_names_a_limit(
        pieces in proptest::collection::vec((proptest::sample::select(PIECES.split(' ').collect::<Vec<_>>()), any::<bool>()), 0..14),
        tool in proptest::sample::select(&["Bash", "PowerShell"][..]),
    ) {
        let command: String = pieces.iter().flat_map(|&(piece, joined)| [piece, if joined { "" } else { " " }]).collect();
        match call(tool, &json!({ "command": command })) {
            Ok(actions) => prop_assert!(!actions.is_empty()),
            Err(limit) => prop_assert!(limit.to_string().contains("limit")),
        }
    }
}
