//! Recall and false alarms beside Kingfisher, on the same text. The text is generated here, partly from this crate's
//! own table of formats, so it favours this crate: it shows regressions and false alarms, and ranks nobody.
//!
//! `scripts/bench-secrets` installs Kingfisher and runs this.

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a benchmark fails by panicking")]

#[path = "../tests/secrets/samples.rs"]
mod samples;

use std::collections::BTreeSet;
use std::process::Command;

use hookgate_secrets::Scanner;
use samples::Random;
use serde_json::Value;

const ROUNDS: usize = 5;
/// Formats that any scanner can be expected to know, at the lengths that their providers issue.
const COMMON: [&str; 12] = [
    "GITLAB_TOKEN=glpat-<alnum:20>",
    "aws_access_key_id = AKIA<upper:16>\naws_secret_access_key = <b64:40>",
    "GOOGLE_API_KEY=AIzaSy<url:33>",
    "SLACK_BOT_TOKEN=xoxb-<digit:12>-<digit:13>-<alnum:24>",
    "STRIPE_KEY=sk_live_<alnum:24>",
    "ANTHROPIC_API_KEY=sk-ant-api03-<url:93>AA",
    "OPENAI_API_KEY=sk-proj-<url:74>T3BlbkFJ<url:74>",
    "SENDGRID_API_KEY=SG.<url:22>.<url:43>",
    "DIGITALOCEAN_TOKEN=dop_v1_<hex:64>",
    "SHOPIFY_TOKEN=shpat_<hex:32>",
    "DATABRICKS_TOKEN=dapi<hex:32>",
    "LINEAR_API_KEY=lin_api_<alnum:40>",
];
const UNMARKED: [&str; 10] = [
    "DB_PASSWORD=<alnum:14>",
    "{\"client_secret\": \"<alnum:32>\"}",
    "  api_key: <hex:32>",
    "password = \"<alnum:12>\"",
    "postgres://app:<alnum:16>@db.internal:5432/shop",
    "Server=db;User Id=sa;Password=<alnum:14>;",
    "Authorization: Bearer <alnum:40>",
    "curl -u deploy:<alnum:20> https://ci.internal",
    "mysql -u root -p<alnum:12> shop",
    "GET /v1/items?access_token=<alnum:32> 200",
];
const HARMLESS: [&str; 12] = [
    "commit <hex:40>",
    "request_id=<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>",
    "\"integrity\": \"sha512-<b64:86>==\"",
    "checksum = \"<hex:64>\"",
    "golang.org/x/oauth2 v0.21.0 h1:<b64:43>=",
    "image: auth-service@sha256:<hex:64>",
    "API_KEY=${API_KEY_<upper:4>}",
    "let token = self.next_token_<digit:2>();",
    "tests/test_auth.py::test_password_<digit:3> PASSED",
    "cache_key: <hex:32>",
    "src=\"data:image/png;base64,<b64:400>\"",
    "postgres://app:${DB_PASSWORD}@db<digit:2>/shop",
];

fn main() {
    let mut random = Random(2026);
    let mut filled = |shapes: &[&str]| -> Vec<String> {
        shapes.iter().cycle().take(shapes.len() * ROUNDS * 4).map(|shape| random.fill(shape)).collect()
    };
    let (common, unmarked, harmless) = (filled(&COMMON), filled(&UNMARKED), filled(&HARMLESS));
    let every_format = samples::of_every_format(&mut random).into_iter();
    let every_format = every_format.map(|sample| {
        assert!(sample.text.ends_with(&sample.secret) && !sample.rule.is_empty());
        format!("request failed for {}", sample.text)
    });
    let groups = [
        ("every marker in our table, in a log line", every_format.collect()),
        ("12 common formats, in env files", common),
        ("private keys", (0..ROUNDS).map(|_| random.private_key("RSA PRIVATE KEY", 25)).collect()),
        ("unmarked passwords and tokens", unmarked),
        ("harmless lines (false alarms)", harmless),
    ];
    println!("{:42} {:>6} {:>9} {:>11} {:>15}", "texts flagged", "of", "hookgate", "kingfisher", "low confidence");
    for (name, texts) in groups {
        let ours = texts.iter().filter(|text| !Scanner::default().scan(text).is_empty()).count();
        let [medium, low] = ["medium", "low"].map(|confidence| kingfisher(&texts, confidence));
        println!("{name:42} {:6} {ours:9} {medium:11} {low:15}", texts.len());
    }
}

/// How many of the texts Kingfisher flags. It runs with no network, so it cannot try a credential on its provider.
fn kingfisher(texts: &[String], confidence: &str) -> usize {
    let binary = std::env::var("KINGFISHER").expect("KINGFISHER names its binary; run scripts/bench-secrets");
    let folder = tempfile::tempdir().unwrap();
    for (number, text) in texts.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.txt")), format!("{text}\n")).unwrap();
    }
    let sealed = "--unshare-all --clearenv --die-with-parent --ro-bind /usr /usr --symlink usr/lib /lib \
        --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp --setenv HOME /tmp";
    let output = Command::new("bwrap")
        .args(sealed.split(' '))
        .args(["--ro-bind", &binary, "/kingfisher", "--ro-bind", folder.path().to_str().unwrap(), "/texts"])
        .args("/kingfisher scan /texts --no-validate --no-update-check --no-dedup --format jsonl".split(' '))
        .args(["--confidence", confidence])
        .output()
        .unwrap();
    assert!(matches!(output.status.code(), Some(0 | 200)), "{}", String::from_utf8_lossy(&output.stderr));
    let reports = String::from_utf8(output.stdout).unwrap();
    let reports = reports.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    reports.filter_map(|report| Some(report.pointer("/finding/path")?.to_string())).collect::<BTreeSet<_>>().len()
}
