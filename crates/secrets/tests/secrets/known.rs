//! Values that are known from a machine's files and variables.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hookgate_secrets::{KnownValues, Scanner, values_in_file, values_in_variable};

const PASSWORD: &str = "Gr8/wind &\\mill?>~é";

fn scan(text: &str) -> Vec<hookgate_secrets::Finding> {
    Scanner::default().scan(text)
}

fn known(password: &str) -> KnownValues {
    KnownValues::new(values_in_variable("DB_PASSWORD", password, &scan)).unwrap()
}

fn redact(password: &str, text: &str) -> String {
    Scanner::default().with_known(Arc::new(known(password))).redact(text).into_owned()
}

fn wrapped(text: &str, width: usize, line_end: &str) -> String {
    text.as_bytes().chunks(width).map(|line| format!("{}{line_end}", str::from_utf8(line).unwrap())).collect()
}

#[test]
fn a_value_is_found_in_each_encoding() {
    let percent = |keeps: fn(&u8) -> bool| -> String {
        PASSWORD.bytes().map(|b| if keeps(&b) { char::from(b).to_string() } else { format!("%{b:02X}") }).collect()
    };
    let json = serde_json::to_string(PASSWORD).unwrap();
    for form in [
        PASSWORD.to_owned(),
        PASSWORD.replace("wind", "\x1b[1mwind\x1b[0m"),
        hex::encode(PASSWORD),
        hex::encode_upper(PASSWORD),
        STANDARD.encode(PASSWORD),
        STANDARD.encode(format!("{PASSWORD}\n")),
        STANDARD.encode(format!("app:{PASSWORD}")),
        URL_SAFE_NO_PAD.encode(format!("root:{PASSWORD}")),
        STANDARD.encode(PASSWORD).replace('/', "%2F").replace('+', "%2B").replace('=', ""),
        percent(u8::is_ascii_alphanumeric),
        percent(u8::is_ascii_alphanumeric).replace("%20", "+").replace("%2F", "%2f"),
        percent(|_| false),
        json.trim_matches('"').replace('/', "\\/").replace('&', "\\u0026").replace('é', "\\u00e9"),
        PASSWORD.replace('&', "&amp;").replace('>', "&gt;"),
    ] {
        assert_eq!(
            redact(PASSWORD, &format!("error: got {form} here")),
            "error: got <REDACTED:password> here",
            "{form}"
        );
    }
}

#[test]
fn a_value_is_found_wherever_the_lines_of_its_encoding_break() {
    for lead in 0..80 {
        let file = format!("{}\nDB_PASSWORD={PASSWORD}\n{}", "#".repeat(lead), "#".repeat(150));
        let encodings = [
            (STANDARD.encode(&file), 76, "\n"),
            (STANDARD.encode(&file), 64, "\r\n  "),
            (hex::encode(&file), 60, "\n"),
        ];
        for (encoded, width, line_end) in encodings {
            let text = wrapped(&encoded, width, line_end) + "FAILED\n";
            let shown = redact(PASSWORD, &text);
            assert!(shown.contains("<REDACTED:password>") && shown.ends_with("FAILED\n"), "{shown}");
            assert_eq!((shown.lines().count(), known(PASSWORD).origin_in(&shown)), (text.lines().count(), None));
        }
    }
}

#[test]
fn a_dump_loses_the_lines_of_a_value_with_their_text_column() {
    let xxd = "00000000: 2320 6c69 7665 2073 6574 7469 6e67 730a  # live settings.\n\
        00000010: 2020 2020 2020 2020 2020 2020 5375 6d6d              Summ\n\
        00000020: 6572 3230 3331 2178 0a                   er2031!x.\n";
    let first_line = xxd.lines().next().unwrap();
    assert_eq!(redact("Summer2031!x", xxd), format!("{first_line}\n<REDACTED:password>\n\n"));
    let hexdump = "00000000  53 75 6d 6d 65 72 32 30  33 31 21 78 0a           |Summer2031!x.|\n0000000d\n";
    assert_eq!(redact("Summer2031!x", hexdump), "<REDACTED:password>\n0000000d\n");
    assert_eq!(redact("Summer2031!x", " 53 75 6d 6d 65 72 32 30 33 31 21 78\n"), "<REDACTED:password>\n");
}

#[test]
fn the_longest_of_values_that_start_alike_is_found() {
    let file = "A_PASSWORD=Summer2031\nB_PASSWORD=Summer2031!x\nC_PASSWORD=Summer2031!y\n";
    let known = KnownValues::new(values_in_file(Path::new(".env"), file, &scan)).unwrap();
    let shown = Scanner::default().with_known(Arc::new(known)).redact("Summer2031!x Summer2031!z Summer2030");
    assert_eq!(shown, "<REDACTED:password> <REDACTED:password>!z Summer2030");
}

#[test]
fn a_file_gives_its_secrets_and_its_generated_values_but_no_identifier() {
    let generated = |n: u8| format!("Qw3rTy7UZx81Lk5mNb2{n}");
    let file = format!(
        "DATABASE_URL=postgres://app:Summer%402031@db/app\nACME={}\n\"pepper\": \"{}\",\nCLIENT_ID={}\nVITE_MAP={}\n\
         NODE_ENV=development\nBUCKET_FOR=acme-uploads-eu-west-1\nSMTP_PASSWORD=postgres\nPIN_SECRET=4711\n",
        generated(1),
        generated(2),
        generated(3),
        generated(4)
    );
    let values = values_in_file(Path::new(".env"), &file, &scan);
    let texts: std::collections::BTreeSet<_> = values.into_iter().map(|value| value.text).collect();
    assert_eq!(Vec::from_iter(texts), [&generated(1), &generated(2), "Summer%402031", "Summer@2031"]);
}

#[test]
fn a_passphrase_in_a_file_is_known_even_if_it_reads_as_a_sentence() {
    let file = "export ADMIN_PASSWORD='Blue tigers must jump'\nGREETING=\"Welcome to the shop\"\n";
    let texts: Vec<_> = values_in_file(Path::new(".env"), file, &scan).into_iter().map(|value| value.text).collect();
    assert_eq!(texts, ["Blue tigers must jump"]);
}

#[test]
fn a_stream_is_held_where_a_value_may_have_begun() {
    let (known, hex) = (known(PASSWORD), hex::encode(format!("{}{PASSWORD}", "#".repeat(25))));
    assert_eq!(known.unfinished_from(b"using Gr8/wind &"), Some(6));
    assert_eq!(
        known.unfinished_from(wrapped(&hex, 60, "\n").split_inclusive('\n').next().unwrap().as_bytes()),
        Some(50)
    );
    assert_eq!(known.unfinished_from(format!("using {PASSWORD}\n").as_bytes()), None);
}
