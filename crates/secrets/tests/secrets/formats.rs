use std::collections::BTreeSet;

use hookgate_secrets::Scanner;

use crate::redact;
use crate::samples::{Random, of_every_format};

#[test]
fn every_format_is_found_whole_and_named() {
    let samples = of_every_format(&mut Random(1));
    assert!(samples.iter().map(|sample| sample.rule).collect::<BTreeSet<_>>().len() >= 200);
    let missed: Vec<_> = samples
        .iter()
        .filter(|sample| {
            let line = format!("src/app.rs:12: error: refused {} (401)", sample.text);
            !Scanner::default().scan(&line).iter().any(|found| {
                found.certain && found.rule == sample.rule && line.get(found.range.clone()) == Some(&sample.secret)
            })
        })
        .map(|sample| (sample.rule, &sample.text))
        .collect();
    assert_eq!(missed, []);
}

#[test]
fn a_token_is_found_after_any_separator_or_escape() {
    let token = Random(2).fill("ghp_<alnum:36>");
    for before in ["", "-", "+", "=", "\"", "\\n", "%3D", "x_", "鍵は", "\\u001b[31m", "\\u003d", "\u{feff}"] {
        assert_eq!(redact(&format!("{before}{token}.")), format!("{before}<REDACTED:token>."));
    }
}

#[test]
fn colour_codes_do_not_hide_a_token_wherever_they_split_it() {
    let token = Random(3).fill("ghp_<alnum:36>");
    for at in 1..token.len() {
        let (head, tail) = token.split_at(at);
        let line = format!("a \x1b[01;31m\x1b[K{head}\x1b[m\x1b[K{tail}\x1b[0m b");
        assert_eq!(redact(&line), "a \x1b[01;31m\x1b[K<REDACTED:token>\x1b[0m b");
    }
}

#[test]
fn a_key_that_only_holds_the_word_example_is_redacted_but_not_certain() {
    let found = Scanner::default().scan(&Random(5).fill("ghp_<alnum:15>EXAMPLE<alnum:14>"));
    assert_eq!(found.iter().map(|finding| finding.certain).collect::<Vec<_>>(), [false]);
}

#[test]
fn hashes_ids_digests_and_fillers_stay() {
    let mut random = Random(4);
    for _ in 0..200 {
        let text = random.fill(
            "commit <hex:40>\nid <hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>\n\"integrity\": \"sha512-<b64:86>==\"\n\
             checksum = \"<hex:64>\"\ngolang.org/x/oauth2 v0.1.0 h1:<b64:43>=\nimage@sha256:<hex:64>\n\
             ssh-ed25519 AAAAC3NzaC1lZDI1NTE5<b64:48> me\ncache_key: <hex:32>\nnextPageToken: <alnum:40>\n",
        );
        assert_eq!(redact(&text), text);
    }
    let fillers =
        format!("ghp_{} sk-ant-api03-your-key-goes-right-here-please xoxb-your-slack-bot-token", "x".repeat(36));
    assert_eq!(redact(&fillers), fillers);
}

#[test]
fn the_tests_for_randomness_lose_fewer_than_one_credential_in_a_thousand() {
    let mut random = Random(9);
    let samples: Vec<_> = (0..30).flat_map(|_| of_every_format(&mut random)).collect();
    let missed: Vec<_> = samples.iter().map(|sample| &sample.text).filter(|text| redact(text) == **text).collect();
    assert!(missed.len() * 1000 < samples.len(), "{missed:#?}");
}
