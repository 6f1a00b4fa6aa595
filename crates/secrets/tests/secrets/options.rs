use hookgate_secrets::{Kind, Pattern, Scanner, contains_placeholder};

use crate::assert_marked;

#[test]
fn a_users_pattern_replaces_its_match_or_its_secret_group() {
    let scanner = Scanner::default()
        .with_pattern(Pattern::new("acme", Kind::Token, r"acme_\d{4}").unwrap())
        .with_pattern(Pattern::new("door", Kind::Password, r"door code (?<secret>\S+)").unwrap());
    assert_marked(&scanner, &["«acme_1234» and door code «９9»", "«acme_\x1b[1m1234»"]);
}

#[test]
fn an_allow_list_spares_whole_values_only() {
    let scanner = Scanner::default().with_allowed("hunter[0-9]").unwrap();
    assert_marked(&scanner, &["PASSWORD=hunter2", "PASSWORD=«hunter22»"]);
}

#[test]
fn a_broken_expression_is_named() {
    let error = Scanner::default().with_allowed("a)|(b").unwrap_err().to_string();
    assert!(error.starts_with("the pattern `a)|(b` is not a valid regular expression"), "{error}");
}

#[test]
fn only_real_placeholders_count() {
    assert_eq!(
        ["a <REDACTED:token> b", "<REDACTED:other>", "REDACTED"].map(contains_placeholder),
        [true, false, false]
    );
}
