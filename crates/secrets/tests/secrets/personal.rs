use hookgate_secrets::Scanner;

use crate::{assert_marked, redact};

#[test]
fn personal_data_is_found_only_when_asked_for() {
    let cases = [
        "Author: A <«a.b+c@mail.example»>, wrote.",
        "call «+81 90-1234-5678» or «(415) 555-0132» or «415-555-0132»",
        "電話は«090-1234-5678»、«０３－１２３４－５６７８»です",
        "\"phone\": \"«+14155550132»\"",
        "card «4242 4242 4242 4242» 12 30, «378282246310005»",
        "«DE89 3704 0044 0532 0130 00» and «GB82WEST12345698765432»",
        "ssn «123-45-6789»",
        "«1234 5678 9018», 個人番号: «123456789018»",
        "«AB 12 34 56 C» «12345678Z» «529.982.247-25» «11010519491231002X» «900101-1234567»",
    ];
    assert_marked(&Scanner::default().with_personal_data(true), &cases);
    assert_eq!(cases.map(redact), cases);
}

#[test]
fn wrong_checksums_and_other_numbers_stay() {
    assert_marked(
        &Scanner::default().with_personal_data(true),
        &[
            "4242 4242 4242 4241, DE89 3704 0044 0532 0130 01, 1234 5678 9012, 000-12-3456, 12345678A",
            "2026-01-02 10:11:12.123456789 +0900, 1767225600000, 192.168.100.200, account 123456789018",
            "550e8400-e29b-41d4-a716-446655440000, 0.4242424242424242, +3.14159265358",
            "+1234567890",
            "git@host.example:a/b.git react@18.2.0 icon@2x.png ssh://me@host.example",
        ],
    );
}
