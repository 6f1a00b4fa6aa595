//! Values that only look like secrets stay, and the real ones nearest to them do not.

use hookgate_secrets::Scanner;

use crate::samples::Random;

fn assert_marked(cases: &[&str]) {
    let (letters, digits) = (String::from_iter('a'..='z'), String::from_iter(('1'..='9').chain(['0'])));
    let mut random = Random(21);
    let fill = |case: &&str| random.fill(case).replace("a…z", &letters).replace("1…0", &digits);
    let cases: Vec<_> = cases.iter().map(fill).collect();
    crate::assert_marked(&Scanner::default(), &cases.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn a_key_that_only_counts_or_repeats_stays() {
    assert_marked(&[
        "«ghp_a…z1…0» acme_1…0a…z",
        "API_KEY=1…012345\nAPI_TOKEN=key-a…z\nAPI_KEY=fedcba09876543211…0",
        &format!("API_KEY={}==", "A".repeat(42)),
        "token: 'blahblahblah'\nAPI_KEY=deadbeefcafebabe",
    ]);
}

#[test]
fn counting_does_not_hide_a_password_a_chosen_secret_or_a_random_part() {
    assert_marked(&[
        "DB_PASSWORD=«1…0»\nDB_PASSWORD=«a…z»",
        "JWT_SECRET=«acme1…0»\nJWT_SECRET=«shop_1…0»",
        "«xoxb-1…0-1…0-<alnum:24>»",
        "API_KEY=«a…z<alnum:12>»",
        &format!("API_KEY=«{}<alnum:20>»", "a…z".repeat(4)),
    ]);
}

#[test]
fn samples_and_labels_stay() {
    assert_marked(&[
        "«AKIA<upper:9>EXAMPLE»",
        "sha256~XXXXXXXXXXXX_PUT_YOUR_TOKEN_HERE_XXXXXXXXXXXX",
        "API_KEY=test-api-key\nsecret = \"not-a-real-one\"\n/a?access_token=ACCESS_TOKEN",
        "API_KEY=«test-api-key-<alnum:12>»\nDB_PASSWORD=«test-secret»",
        "db.password=\ndb.url=\n",
    ]);
}

#[test]
fn the_name_of_an_algorithm_stays() {
    for name in ["AES/GCM/NoPadding", "PBEWithMD5AndDES", "RSA/ECB/OAEPWithSHA-1AndMGF1Padding", "sm4-ctr", "aes256"] {
        assert_marked(&[&format!("password: \"{name}\"")]);
    }
    for password in ["aria7", "des2024", "hmac-shop-2024", "sha256-is-my-friend", "aes-256-<alnum:12>"] {
        assert_marked(&[&format!("password: \"«{password}»\"")]);
    }
}

#[test]
fn ciphertext_stays_but_a_hash_can_be_cracked() {
    assert_marked(&[
        "password: ENC(<b64:43>=)",
        "password: \"«$argon2id$v=19$m=65536,t=3,p=4$<alnum:22>$<alnum:43>»\"",
    ]);
}

#[test]
fn a_url_stays_only_if_its_password_and_all_its_hosts_are_samples() {
    assert_marked(&[
        "postgres://a:hunter2@db.example.com:5432/b redis://:s3cr3t@cache.example/0",
        "postgres://a:«<alnum:12>»@db.example.com/b",
        "postgres://a:«hunter2»@db.internal/b",
        "postgres://a:«hunter2»@example.com,db.internal/b",
        "postgres://a:«hunter2»@example.com.internal/b postgres://a:«hunter2»@myexample.com/b",
    ]);
}
