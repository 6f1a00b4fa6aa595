use hookgate_shell::{Dialect, Step, parse};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// `PROPTEST_CASES` asks for a longer run of the same seeded sequence.
pub fn runner(cases: u32) -> TestRunner {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |number| number.parse().unwrap());
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
}

/// Up to `most` of the pieces, which are separated by `¦`, in any order.
pub fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('¦').collect::<Vec<_>>());
    prop::collection::vec(piece, 1..most).prop_map(|pieces| pieces.concat())
}

const PIECES: &str = " ¦ ¦\n¦\r¦\t¦;¦&¦|¦(¦)¦{¦}¦[¦]¦<¦>¦<<¦'¦\"¦`¦\\¦^¦$¦${¦$(¦$((¦$'¦@¦@'\n¦\n'@¦#¦<#¦%¦!¦~¦=¦,¦.¦..¦:¦::¦-¦+¦*¦/¦?¦\
    a¦é¦\u{201c}¦\0¦1¦if ¦then ¦fi¦else ¦for ¦ in ¦do ¦done¦case ¦esac¦[[ ¦ ]]¦function ¦switch ¦foreach ¦try¦param¦set ¦\
    rd¦/f ¦%i ¦exist ¦--% ¦coproc ¦time ";

#[test]
fn any_text_is_read_and_a_last_command_is_never_lost() {
    let property = |text: String| {
        for dialect in [Dialect::Bash, Dialect::PowerShell, Dialect::Cmd] {
            // The marker may end up as data, but it must be somewhere in the tree. `#>` ends an open comment.
            let tree = parse(&format!("{text}\n#>x\n\nmarker"), dialect).unwrap();
            prop_assert!(format!("{tree:?}").contains("marker"), "{dialect:?}");
            prop_assert!(parse(&text, dialect).is_ok());
        }
        Ok(())
    };
    runner(4000).run(&soup(PIECES, 14), property).unwrap();
}

#[test]
fn quoted_text_is_one_argument_and_never_a_command() {
    let property = |text: String| {
        let escaped: String =
            text.chars().flat_map(|next| "$`\"\\".contains(next).then_some('\\').into_iter().chain([next])).collect();
        let plain = text.replace(['\r', '\u{201c}', '~'], "");
        let spellings = [
            (Dialect::Bash, format!("a '{}'", text.replace('\'', r"'\''")), &text),
            (Dialect::Bash, format!("a \"{escaped}\""), &text),
            (Dialect::PowerShell, format!("a '{}'", plain.replace('\'', "''")), &plain),
        ];
        for (dialect, command, expected) in spellings {
            let tree = parse(&command, dialect).unwrap();
            let [Step::Run(simple)] = tree.steps()[..] else { panic!("{command:?} is not one command") };
            let words: Vec<_> = simple.words.iter().map(|word| word.literal().unwrap()).collect();
            prop_assert_eq!(words, ["a", expected]);
        }
        Ok(())
    };
    runner(1000).run(&soup(PIECES, 10), property).unwrap();
}
