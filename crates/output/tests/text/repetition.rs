//! Repeated blocks, and lines that differ only in numbers or ids.

use hookgate_output::{Tidied, TidyOptions, tidy};

use crate::{BOTH, COMPACT, numbered, shown};

const LIKE: &str = "log lines like others but for numbers or ids";

#[test]
fn a_block_that_repeats_back_to_back_stays_once() {
    let block = "warning: no route to the bank\n  tried 10.0.0.7\n  will try again\n";
    let fold = "[folded 57 lines: repeats (19) of the block above, from \"warning: no route to the\"]\n";
    assert_eq!(shown(&(block.repeat(20) + "done\n"), BOTH), format!("{block}{fold}done\n"));
}

#[test]
fn each_failure_keeps_its_name_and_message_when_its_trace_is_a_repeat() {
    let trace = numbered("    at step@ (/home/dev/app/src/checkout/steps/payment.js:1@:3)", 5);
    let text = shown(&numbered(&format!("● cart › case @\n\n  TypeError: no price\n{trace}"), 10), BOTH);
    assert_eq!(
        (text.matches("● cart").count(), text.matches("TypeError").count(), text.matches(&trace).count()),
        (10, 10, 1)
    );
    assert!(
        text.contains(
            "TypeError: no price\n[folded 5 lines: repeats of what follows the first copy of the line above]"
        )
    );
}

#[test]
fn log_lines_that_differ_in_numbers_or_ids_keep_their_first_and_last() {
    for line in [
        "Processing batch @ of 900",
        "[@/900] ready",
        "INFO sent the order 7f3a9c@e-41d2-4b7a-9c1e-0a1b2c3d4e5f in 1@ms",
        "2026-01-02T03:04:05.@Z the cache holds @ entries",
        "api-1  | [info] GET /cart/@ 200",
    ] {
        let at = |number: usize| line.replace('@', &number.to_string());
        let log: String = (100..200).map(|number| at(number) + "\n").collect();
        assert_eq!(shown(&log, COMPACT), format!("{}\n[folded 98 lines: {LIKE}]\n{}\n", at(100), at(199)));
    }
}

#[test]
fn a_line_that_stands_out_by_its_numbers_stays() {
    let run = |from: usize| {
        (from..from + 40)
            .map(|id| format!("INFO job {id} ended with code 0 in {}ms\n", 10 + id % 7))
            .collect::<String>()
    };
    for odd in ["INFO job 140 ended with code 1 in 12ms\n", "INFO job 140 ended with code 0 in 31000ms\n"] {
        let text = shown(&format!("{}{odd}{}", run(100), run(141)), BOTH);
        assert!(text.contains(odd) && text.lines().count() < 10, "{text}");
    }
}

#[test]
fn a_failure_keeps_the_lines_on_either_side() {
    let log = numbered("Processing item @", 90).replace("item 57\n", "item 57\nerror: bad checksum\n");
    assert!(shown(&log, BOTH).contains("]\nProcessing item 57\nerror: bad checksum\nProcessing item 58\n["));
}

#[test]
fn data_and_evidence_that_differ_only_in_numbers_stay() {
    for line in [
        "@",
        "order @ total 4@",
        "user-@   Running   0   4@d",
        "| @ | paid |",
        "@,2026-01-02,paid",
        "{\"id\": @, \"level\": \"info\"}",
        "2026-03-01T02:00:00Z backup-@ ready",
        "2026-03-01T02:00:00.@Z  backup  ready",
        "Processing   order-@   4@",
        "BenchmarkSum/@-8 \t 5000\t 2113 ns/op",
        "WARN order @ has no address",
        "src/a.c:@:3: unused variable",
        "INFO GET /cart/@ 500",
        "worker-@\n  state: ready and waiting for the next order to come in from the shop\n  zone: the first of the \
         two in the north of the country, by the river\n  owner: the team that looks after payments and refunds\n  tier: 1",
    ] {
        assert_eq!(tidy(&numbered(line, 100), &BOTH), Tidied::default(), "{line}");
    }
}

#[test]
fn equal_rows_in_a_querys_answer_stay() {
    let query = TidyOptions { command: Some("psql -c 'select state from orders'"), ..BOTH };
    assert_eq!(tidy(&" paid in full\n".repeat(100), &query), Tidied::default());
    assert_eq!(tidy(&numbered(" Processing order @", 100), &query), Tidied::default());
}
