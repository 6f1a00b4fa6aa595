use std::io::Write;
use std::process::{Command, Stdio};

use hookgate_ledger::{Action, ActionKind, Entry, Line, NoteKind, OutputChange};
use hookgate_model::Verdict;
use hookgate_reports::{Format, to_cef, to_ocsf};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::samples::{append, call, empty_ledger, line_at, record, seeded};

/// Splits at each separator that no backslash escapes.
fn split_unescaped(text: &str, separator: char) -> Vec<String> {
    let (mut parts, mut chars) = (vec![String::new()], text.chars());
    while let Some(c) = chars.next() {
        match c {
            '\\' => parts.last_mut().unwrap().extend([c, chars.next().unwrap()]),
            _ if c == separator => parts.push(String::new()),
            _ => parts.last_mut().unwrap().push(c),
        }
    }
    parts
}

/// The extension's keys, as the CEF standard reads them: the word before each unescaped `=`.
fn cef_keys(line: &str) -> Vec<String> {
    let mut pieces = split_unescaped(&split_unescaped(line, '|')[7..].join("|"), '=');
    pieces.pop();
    pieces.iter().map(|piece| piece.rsplit(' ').next().unwrap().into()).collect()
}

fn with_text_everywhere(text: &str) -> Entry {
    let some = || Some(text.to_owned());
    let (host, user, event, class) = (text.into(), text.into(), text.into(), text.into());
    let mut entry = Entry { host, user, event, class, tool: some(), session_id: some(), ..call(text, Verdict::Deny) };
    entry.content.as_mut().unwrap().reason = some();
    Entry { rules: vec![text.into()], tool_use_id: some(), agent_type: some(), policy_hash: some(), ..entry }
}

#[test]
fn json_lines_still_verify() {
    let line = line_at("2026-03-01T12:00:00Z", &call("ls \u{9b}", Verdict::Allow));
    assert_eq!(Format::JsonLines.render(line.as_bytes()).as_ref(), Ok(&line));
    assert_eq!(Line::parse(line.as_bytes()).unwrap().check(), Ok(()));
}

#[test]
fn an_edited_line_is_still_exported_as_one_line_of_json() {
    let line = line_at("2026-03-01T12:00:00Z", &Entry::default());
    let edited = line.replace("\"user\":", "\r\t\"user\":");
    assert_eq!(Format::JsonLines.render(edited.as_bytes()), Ok(line.replace("\"user\":", "  \"user\":")));
}

#[test]
fn a_cursor_from_before_a_restored_backup_skips_no_new_record() {
    let (_folder, ledger) = &empty_ledger();
    let grow = |count| (0..count).map(|_| append(ledger, &call("ls", Verdict::Allow))).max_by_key(|at| at.seq);
    let export = |after| {
        let mut out = Vec::new();
        let exported =
            hookgate_reports::Export { after, ..Default::default() }.write(ledger, &mut out, |_, _| {}).unwrap();
        (String::from_utf8(out).unwrap().lines().count(), exported.started_over, exported.last)
    };
    let early = grow(2);
    let files = ["head", "000000000001.jsonl"].map(|name| ledger.dir().join(name));
    let backup = files.map(|file| (std::fs::read(&file).unwrap(), file));
    let cursor = grow(2);
    assert_eq!(export(early), (2, false, cursor));
    backup.iter().for_each(|(bytes, file)| std::fs::write(file, bytes).unwrap());
    let last = grow(3);
    assert_eq!([export(cursor), export(last)], [(5, true, last), (0, false, last)]);
}

#[test]
fn cef_escapes_as_the_standard_says() {
    let record = record(&Entry { tool: Some(r"a|b\c=d".into()), ..call("x=1 | y\\\r\nz\u{1b}", Verdict::Deny) });
    let (version, hookgate_ledger::Record { chain, prev, hash, .. }) = (env!("CARGO_PKG_VERSION"), &record);
    let expected = [
        format!(r"CEF:0|hookgate|hookgate|{version}|PreToolUse:deny|PreToolUse a\|b\\c=d: deny|6|rt=1772366400000"),
        r"externalId=1d1d1d1d1d1d1d1d dvchost=laptop suser=dev sourceServiceName=claude cat=gating act=deny destinationServiceName=a|b\\c\=d"
            .into(),
        r"msg=x\=1 | y\\\r\nz\\u{1b} cn1=1 cn1Label=seq cn2=1 cn2Label=enforced cn3=0 cn3Label=secretsSeen".into(),
        format!("cs1={chain} cs1Label=chain cs2={prev} cs2Label=prev cs3={hash} cs3Label=hash"),
        "cs4=test.deny cs4Label=rules cs5=session-1 cs5Label=sessionId".into(),
    ];
    assert_eq!(to_cef(&record), expected.join(" "));
}

#[test]
fn no_text_forges_a_field_or_a_line() {
    let plain = cef_keys(&to_cef(&record(&with_text_everywhere("x"))));
    let pieces =
        vec!["\\", "|", "=", "\n", "\r", " ", " act=allow", "\u{1b}", "\u{85}", "\u{2028}", "語", "\"", "CEF:0|"];
    let text = (prop::collection::vec(prop::sample::select(pieces), 0..12), prop::sample::select(vec![1, 300]));
    proptest!(seeded(200), |((pieces, repeats) in text)| {
        let record = record(&with_text_everywhere(&format!("x{}", pieces.concat().repeat(repeats))));
        let (cef, ocsf) = (to_cef(&record), to_ocsf(&record));
        prop_assert_eq!(cef_keys(&cef), plain.clone());
        prop_assert_eq!(&split_unescaped(&cef, '|')[6], "6");
        let breaks_the_line = |c: char| c.is_control() || c == '\u{2028}';
        prop_assert!(!cef.contains(breaks_the_line) && !ocsf.contains(breaks_the_line));
        prop_assert_eq!(&serde_json::from_str::<Value>(&ocsf).unwrap()["actor"]["user"]["name"], &record.entry.user);
    });
}

#[test]
fn ocsf_keeps_the_verdict_and_the_chain() {
    let record = record(&call("git push", Verdict::Deny));
    let event: Value = serde_json::from_str(&to_ocsf(&record)).unwrap();
    let fields = ["/type_uid", "/action", "/disposition", "/message", "/resources/0/name", "/time"];
    assert_eq!(
        json!(fields.map(|field| event.pointer(field))),
        json!([600_399, "Denied", "Blocked", "PreToolUse Bash: deny: git push", "git", 1_772_366_400_000_u64])
    );
    let chain = ["chain", "seq", "prev", "hash"].map(|field| &event["unmapped"][field]);
    assert_eq!(json!(chain), json!([record.chain, 1, record.prev, record.hash]));
}

/// Whether the published schema accepts the event, and if not, why.
fn validate_ocsf(event: &str) -> Result<(), String> {
    let tools = std::env::var("HOOKGATE_TEST_OCSF").unwrap_or_else(|_| panic!("no OCSF schema; run scripts/test"));
    let mut validator = Command::new(format!("{tools}/bin/check-jsonschema"));
    validator.args(["--schemafile", &format!("{tools}/events.schema.json"), "-"]);
    let mut validator = validator.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    validator.stdin.take().unwrap().write_all(event.as_bytes()).unwrap();
    let output = validator.wait_with_output().unwrap();
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stdout).into()) }
}

#[test]
#[ignore = "needs the OCSF schema; run scripts/test"]
fn ocsf_events_fit_the_published_schema() {
    let only = |kind| {
        let mut entry = call("x", Verdict::Allow);
        entry.content.as_mut().unwrap().actions = vec![Action { kind, target: "/app/x".into(), ..Action::default() }];
        entry
    };
    let mut entries = vec![
        Entry::default(),
        Entry::from_note(NoteKind::Recovery, "mended"),
        Entry { fault: Some("deadline".into()), ..Entry::default() },
        Entry { output: Some(OutputChange::default()), ..Entry::default() },
        Entry { enforced: false, ..call("x", Verdict::Deny) },
        with_text_everywhere("\n\u{1b} 語"),
    ];
    entries.extend(Verdict::ALL.map(|verdict| call("x", verdict)));
    entries.extend(ActionKind::ALL.map(only));
    let events = format!("[{}]", entries.iter().map(|entry| to_ocsf(&record(entry))).collect::<Vec<_>>().join(","));
    assert_eq!(validate_ocsf(&events), Ok(()));
    assert!(validate_ocsf(&events.replace("\"disposition_id\":23", "\"disposition_id\":98")).is_err());
}

#[test]
fn a_long_export_keeps_its_order_and_names_the_line_that_was_edited() {
    let (_folder, ledger) = &empty_ledger();
    let long = |number| call(&format!("echo <{number}> {}", "x".repeat(30_000)), Verdict::Allow);
    let heads: Vec<_> = (1..=100).map(|number| append(ledger, &long(number))).collect();
    let file = ledger.dir().join("000000000001.jsonl");
    let text = std::fs::read_to_string(&file).unwrap().replace("<77>", "<78>");
    std::fs::write(&file, &text).unwrap();

    let (export, mut out) = (hookgate_reports::Export { after: Some(heads[29]), ..Default::default() }, Vec::new());
    let exported = export.write(ledger, &mut out, |_, _| {}).unwrap();
    assert!(String::from_utf8(out).unwrap().lines().eq(text.lines().skip(30)));
    assert_eq!((exported.last, exported.flaws), (Some(heads[99]), 1));
    assert_eq!(exported.first_flaw.map(|(place, _)| (place.file, place.line)), Some((file, 77)));
}

#[test]
fn ocsf_leaves_out_what_a_record_lacks() {
    let mut entry = Entry { policy_hash: Some("1".into()), session_id: None, ..call("ls", Verdict::Allow) };
    entry.content.as_mut().unwrap().actions.push(Action::default());
    for entry in [entry, Entry::default()] {
        let event = to_ocsf(&record(&entry));
        assert_eq!(serde_json::from_str::<Value>(&event).unwrap().to_string(), event);
        assert!(!event.contains("null"), "{event}");
    }
}
