use crate::redact;
use crate::samples::Random;

const LABEL: &str = "RSA PRIVATE KEY";
const GONE: &str = "<REDACTED:private-key>";

fn key() -> String {
    Random(6).private_key(LABEL, 3)
}

fn redacted_key() -> String {
    format!("-----BEGIN {LABEL}-----\n{}-----END {LABEL}-----", format!("{GONE}\n").repeat(4))
}

#[test]
fn each_line_of_a_key_is_replaced_and_what_surrounds_it_stays() {
    let layouts: [fn(usize, &str) -> String; 6] = [
        |_, line| format!("{line}\n"),
        |_, line| format!("{line}\r\n"),
        |_, line| format!("    {line}\n"),
        |number, line| format!("keys/id_rsa:{number}:{line}\n"),
        |number, line| format!("{number:6}\t{line}\n"),
        |_, line| format!("  \"{line}\\n\" +\n"),
    ];
    for layout in layouts {
        let lay_out = |key: String| key.lines().enumerate().map(|(at, line)| layout(at + 9, line)).collect::<String>();
        assert_eq!(redact(&(lay_out(key()) + "FAILED test_a\n")), lay_out(redacted_key()) + "FAILED test_a\n");
    }
}

#[test]
fn a_key_on_one_line_is_replaced() {
    for joint in ["\\n", " "] {
        let line = format!("\"private_key\": \"{}\", \"id\": 1", key().replace('\n', joint));
        let expected =
            format!("\"private_key\": \"-----BEGIN {LABEL}-----{joint}{GONE}{joint}-----END {LABEL}-----\", \"id\": 1");
        assert_eq!(redact(&line), expected);
    }
}

#[test]
fn the_head_or_the_tail_of_a_key_is_replaced() {
    for (skip, take) in [(0, 3), (2, 4)] {
        let cut = |key: String| key.lines().skip(skip).take(take).collect::<Vec<_>>().join("\n");
        let around = |key| format!("error: one\n{}\nerror: two\n", cut(key));
        assert_eq!(redact(&around(key())), around(redacted_key()));
    }
}

#[test]
fn headers_before_the_material_stay() {
    let with_headers = |key: String| key.replacen('\n', "\nProc-Type: 4,ENCRYPTED\n\n", 1);
    assert_eq!(redact(&with_headers(key())), with_headers(redacted_key()));
}

#[test]
fn certificates_and_code_that_names_the_armour_stay() {
    let code =
        format!("if line == \"-----BEGIN {LABEL}-----\" {{\n    parse(line)\n}}\nend(\"-----END {LABEL}-----\")");
    for text in [Random(7).private_key("CERTIFICATE", 3), code, redacted_key()] {
        assert_eq!(redact(&text), text);
    }
}
