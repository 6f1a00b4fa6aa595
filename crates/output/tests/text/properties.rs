use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::logs::{EVIDENCE, STRETCHES, evidence, fixtures, long_log};
use crate::{BOTH, COMPACT, NORMALIZE, shown};

static LOGS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| {
    let real = fixtures().into_iter().map(|(_, log)| log.split_inclusive('\n').map(str::to_owned).collect());
    real.chain(STRETCHES.map(|stretch| long_log(stretch, 1000))).collect()
});

const PIECES: [&str; 24] = [
    "\n",
    "\n",
    "\r",
    "\r\n",
    "\x1b",
    "\x1b[",
    "\x1b[0m",
    "\x1b[1A",
    "\x1b]",
    "\x07",
    "\x08",
    "⠋",
    " ",
    "é",
    "error",
    "50%",
    "2026-01-02T03:04:05Z",
    "/tmp/.tmpAbC123",
    "@@ -1 +1 @@",
    "  at a (node_modules/a.js:1)",
    "test a ... ok",
    "✓",
    "-",
    ":",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn evidence_planted_anywhere_is_kept(
        log: Index,
        plants in vec((any::<Index>(), 0..EVIDENCE.len()), 1..12),
        options in select(&[COMPACT, NORMALIZE, BOTH][..]),
        (before, after) in select(&[("", "\n"), ("\x1b[31m", "\x1b[0m\r\n"), ("12%\r", "\r13%\r")][..]),
    ) {
        let mut lines = log.get(&LOGS).clone();
        let mut planted = Vec::new();
        for (number, (place, kind)) in plants.into_iter().enumerate() {
            let line = evidence(kind, number).trim_end().to_owned();
            lines.insert(place.index(lines.len()), format!("{before}{line}{after}"));
            planted.push(line);
        }
        let text = shown(&lines.concat(), options);
        planted.retain(|line| !text.contains(line));
        prop_assert_eq!(planted, [""; 0]);
    }

    #[test]
    fn markers_account_for_every_line_and_the_rest_is_untouched(
        stretches in vec((any::<Index>(), any::<Index>(), 1..40usize), 1..30),
    ) {
        let lines: Vec<&str> = stretches
            .into_iter()
            .flat_map(|(log, start, length)| log.get(&LOGS).iter().skip(start.index(log.get(&LOGS).len())).take(length))
            .map(String::as_str)
            .filter(|line| line.ends_with('\n') && !line.contains(['\r', '\x1b']))
            .collect();
        let mut original = lines.iter();
        for line in shown(&lines.concat(), COMPACT).split_inclusive('\n') {
            match line.strip_prefix("[folded ").and_then(|marker| marker.split_once(' ')) {
                Some((count, _)) => prop_assert!(original.nth(count.parse::<usize>().unwrap() - 1).is_some()),
                None => prop_assert_eq!(Some(&line), original.next()),
            }
        }
        prop_assert_eq!(original.next(), None);
    }

    #[test]
    fn any_jumble_keeps_its_errors(pieces in vec(select(&PIECES[..]), 0..80)) {
        let text = format!("{}\nerror: the end\n", pieces.concat());
        prop_assert!(shown(&text, BOTH).ends_with("error: the end\n"));
    }
}
