//! Secrets that were not redacted, and placeholders on their way back into a file.

use hookgate_gate::Outcome;
use hookgate_ledger::Exposure;
use hookgate_model::{Answer, Stance, Verdict};
use serde_json::{Value, json};

use crate::store::{Asked, after, governed};
use crate::{HIDDEN, allowing, bash, fake_token, outcome, output, rule, tool, with};

fn tokens(count: u64) -> Vec<Exposure> {
    vec![Exposure { rule: "github-personal-token".into(), count }]
}

fn batch(inputs: &[Value]) -> Value {
    let call = |input| json!({ "tool_name": "Bash", "tool_input": input, "tool_response": fake_token() });
    json!({ "hook_event_name": "PostToolBatch", "tool_calls": inputs.iter().map(call).collect::<Vec<_>>() })
}

fn ruling(outcome: Outcome<'_>) -> (Option<Verdict>, bool, Vec<String>) {
    (outcome.entry.verdict, outcome.entry.enforced, outcome.entry.rules)
}

fn denied_by(rule: &str) -> (Option<Verdict>, bool, Vec<String>) {
    (Some(Verdict::Deny), true, vec![rule.into()])
}

fn showing(result: impl Into<Value>) -> Value {
    with(batch(&[]), "tool_calls", json!([{ "tool_name": "mcp__a__b", "tool_response": result.into() }]))
}

fn is_stopped(result: &str) -> bool {
    outcome(&output(""), showing(result)).entry.stopped_its_secrets()
}

#[test]
fn without_redaction_a_credential_ends_the_turn_and_is_counted_once() {
    let stopped = outcome(&output(""), batch(&[json!({}), json!({})]));
    let reason = stopped.entry.reason().unwrap().to_owned();
    let notice = stopped.answer.notices.concat();
    assert!(notice.contains("/rewind") && notice.contains("`redact = true`"), "{notice}");
    // A terminal shows both, so the reason does not repeat the whole notice.
    assert!(reason.ends_with("(github-personal-token). Run /rewind before you go on."), "{reason}");
    let expected = Answer { stance: Stance::Deny(reason), notices: vec![notice], ..Answer::default() };
    assert_eq!((stopped.answer, stopped.entry.exposures), (expected, tokens(1)));
    let failure = with(with(after("Bash", ""), "hook_event_name", "PostToolUseFailure"), "error", fake_token());
    for earlier in [after("Bash", fake_token()), failure] {
        let earlier = outcome(&output(""), earlier);
        assert_eq!((earlier.answer, earlier.entry.exposures), (Answer::default(), vec![]));
    }
    assert_eq!(outcome(&output("allow = ['ghp_.*']"), showing(fake_token())).answer, Answer::default());
}

#[test]
fn a_doubtful_secret_is_reported_as_let_through_unless_the_turn_ends() {
    let result = json!({ "password": "c0rrect-h0rse-battery", "api_key": "Zx81Qw3rTy7UZx81Qw3r" });
    let assigned = Exposure { rule: "secret-assignment".into(), count: 2 };
    let passed = outcome(&output(""), showing(result.clone()));
    assert_eq!((passed.answer.stance, passed.entry.exposures), (Stance::Neutral, vec![assigned.clone()]));
    assert!(passed.answer.notices[0].contains("let it through"));
    let stopped = outcome(&output(""), showing(with(result, "a", fake_token())));
    assert_eq!(stopped.entry.exposures, [tokens(1), vec![assigned]].concat());
    assert!(!stopped.answer.notices.concat().contains("let it through"));
}

#[test]
fn publishable_keys_and_samples_end_nothing() {
    let body = "Zx81Qw3rTy7U".repeat(3);
    let google = format!("AIza{body}");
    let jwt = |claims: &str| format!("eyJhbGciOiJIUzI1NiJ9.{claims}.{body}");
    let (anon, service) = (jwt("eyJyb2xlIjoiYW5vbiJ9"), jwt("eyJyb2xlIjoic2VydmljZV9yb2xlIn0"));
    for public in [
        format!("STRIPE_API_KEY=pk_live_{body}"),
        format!("NEXT_PUBLIC_MAPS_KEY={google}"),
        format!("apiKey: \"{google}\",\nauthDomain: \"a.firebaseapp.com\""),
        format!("key {anon}"),
        ["AKIA", "IOSFODNN7EXAMPLE"].concat(),
        ["sk_test", "4eC39HqLyjWDarjtT1zdp7dc"].join("_"),
    ] {
        assert_eq!(outcome(&output(""), showing(public.as_str())).answer, Answer::default(), "{public}");
    }
    for secret in [google, format!("NEXT_PUBLIC_KEY={service}"), format!("NEXT_PUBLIC_KEY=sk_live_{body}")] {
        assert!(is_stopped(&secret), "{secret}");
    }
}

#[test]
fn a_secret_that_slipped_past_redaction_stops_the_turn() {
    let leaks = || batch(&[json!({ "command": "env", "list": ["a", 1] }), json!({})]);
    let stopped = outcome(&output("redact = true"), leaks());
    let reason = stopped.entry.reason().unwrap().to_owned();
    assert_eq!(
        reason.split(". ").next(),
        Some("hookgate stopped the turn: a tool's result still holds a secret (github-personal-token)")
    );
    let notice = stopped.answer.notices.concat();
    assert!(notice.contains("/rewind") && !notice.contains("`redact = true`"), "{notice}");
    let expected = Answer { stance: Stance::Deny(reason), notices: vec![notice], ..Answer::default() };
    assert_eq!((&stopped.answer, &stopped.entry.exposures), (&expected, &tokens(1)));
    assert_eq!(ruling(stopped), denied_by("output.unredacted"));
}

#[test]
fn the_user_is_told_of_what_the_wrapper_redacted() {
    let notices = |done: &str, id: &str| {
        let result =
            format!("Exit code 1\n[hookgate changed this output ({done}) under a policy; audit record {id}.]\nx");
        let calls = json!([{ "tool_name": "Bash", "tool_response": result }]);
        outcome(&output("redact = true"), with(batch(&[]), "tool_calls", calls)).answer.notices
    };
    let id = "0123456789abcdef";
    let expected = [format!("hookgate hid 2 values from the model; audit record {id}.")];
    assert_eq!(notices("values redacted: 2", id), expected);
    assert_eq!(notices("values redacted: 2, lines folded: 9", id), expected);
    assert_eq!([notices("lines folded: 9", id), notices("values redacted: 2", "run this")], [[""; 0]; 2]);
}

#[test]
fn a_secret_that_the_model_wrote_itself_stops_nothing() {
    let quoting = batch(&[json!({ "args": [format!("login {}", fake_token())] })]);
    assert_eq!(outcome(&output("redact = true"), quoting).answer, Answer::default());
}

/// Ways to put `@` into `app.conf`.
const WRITES: &[&str] = &[
    "cat > app.conf <<'EOF'\nport=2\nkey=@\nEOF",
    "cat <<EOF | sudo tee app.conf >/dev/null\nkey=@\nEOF",
    "sed -i 's/^key=.*/key=@/' app.conf",
    "sed 's/^key=.*/key=@/' app.conf > new && mv new app.conf",
    "echo 'key=@' > app.conf",
    "printf 'key=%s' '@' >> app.conf",
    "v='@'; echo \"key=$v\" | tee -a app.conf",
    "grep -q '@' app.conf || echo 'key=@' >> app.conf",
    "perl -pi -e 's/key=.*/key=@/' app.conf",
    "awk -i inplace '{ print \"key=@\" }' app.conf",
    "python3 -c \"open('app.conf', 'w').write('key=@')\"",
    "python3 - <<'EOF'\nfrom pathlib import Path\np = Path('app.conf')\np.write_text(p.read_text() + 'key=@')\nEOF",
    "python3 - <<'EOF'\nimport json\nname = 'app.conf'\nwith open(name, 'w') as f:\n    json.dump({'key': '@'}, f)\nEOF",
    "node -e \"require('fs').writeFileSync('app.conf', 'key=@')\"",
    "ruby -e 'File.write(\"app.conf\", \"key=@\")'",
    "git apply <<'EOF'\n--- a/app.conf\n+++ b/app.conf\n+key=@\nEOF",
    "patch -p1 <<'EOF'\n--- a/app.conf\n+++ b/app.conf\n+key=@\nEOF",
    "yq -i '.key = \"@\"' app.conf",
    "ed app.conf <<'EOF'\n1c\nkey=@\n.\nw\nEOF",
    "bash -c 'echo \"key=@\" > app.conf'",
];

fn saves_a_placeholder(payload: Value, file: &str) -> bool {
    governed(&output("redact = true"), payload, Some(file.as_bytes())).0.entry.rules == ["output.placeholder"]
}

#[test]
fn no_way_of_writing_saves_a_placeholder_over_a_value() {
    let line = format!("key={HIDDEN}");
    let others = [
        tool("PowerShell", json!({ "command": format!("Set-Content app.conf '{line}'") })),
        tool("PowerShell", json!({ "command": format!("'{line}' | Out-File -FilePath app.conf") })),
        tool("PowerShell", json!({ "command": format!("[IO.File]::WriteAllText('app.conf', '{line}')") })),
        tool("mcp__fs__write_file", json!({ "path": "app.conf", "content": line })),
        tool("mcp__fs__edit_file", json!({ "path": "app.conf", "edits": [{ "oldText": "a", "newText": line }] })),
        bash("echo key=\\<REDACTED:token\\> > app.conf"),
    ];
    let calls = WRITES.iter().map(|command| bash(&command.replace('@', HIDDEN))).chain(others);
    let (real, manual) = (format!("key={}", fake_token()), format!("It becomes {HIDDEN}."));
    let is_wrong =
        |call: &Value| !saves_a_placeholder(call.clone(), &real) || saves_a_placeholder(call.clone(), &manual);
    assert_eq!(calls.filter(is_wrong).map(|call| call["tool_input"].to_string()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_placeholder_is_not_saved_in_a_file_that_the_command_does_not_name() {
    for command in [
        "npm config set _authToken '@'",
        "git config github.token '@'",
        "for f in $(ls); do sed -i 's/a/@/' \"$f\"; done",
        "python3 -c \"import sys; open(sys.stdin.read(), 'w').write('@')\"",
    ] {
        assert!(saves_a_placeholder(bash(&command.replace('@', HIDDEN)), ""), "{command}");
    }
}

#[test]
fn a_placeholder_may_be_searched_for_and_spoken_of() {
    let free = [
        "grep -rn REDACTED . > found.txt",
        "grep -rn '@' . 2>/dev/null | tee found.txt",
        "rg -e '@' -l > found.txt",
        "git log -S'@' > found.txt",
        "git add -A && git commit -m 'Explain @'",
        "git commit -m \"$(cat <<'EOF'\nExplain @\nEOF\n)\"",
        "echo '@' >&2",
        "sed -n '/@/p' app.conf",
        "python3 -c \"print('@' in open('app.conf').read())\"",
    ];
    let is_denied = |command: &&str| saves_a_placeholder(bash(&command.replace('@', HIDDEN)), &fake_token());
    assert_eq!(free.into_iter().filter(is_denied).collect::<Vec<_>>(), [""; 0]);
    assert!(!saves_a_placeholder(bash(&format!("cat > a.md <<'EOF'\nIt becomes `{HIDDEN}`.\nEOF")), ""));
}

#[test]
fn only_so_many_parts_of_lines_with_placeholders_are_searched_for() {
    let lines = |count: usize, end: &str| (0..count).map(|n| format!("{n} {HIDDEN}{end}\n")).collect::<String>();
    let file = lines(100, ".") + &fake_token();
    let is_denied = |content: String| {
        let write = tool("Write", json!({ "file_path": "a.md", "content": content }));
        governed(&output("redact = true"), write, Some(file.as_bytes())).0.entry.verdict == Some(Verdict::Deny)
    };
    assert_eq!([lines(100, "."), lines(64, ""), lines(65, "")].map(is_denied), [false, false, true]);
}

#[test]
fn a_placeholder_may_not_be_saved_over_a_real_value() {
    let writing = |name| tool(name, json!({ "file_path": "a.env", "content": format!("KEY={HIDDEN}") }));
    let (redacting, file) = (output("redact = true"), format!("KEY={}", fake_token()));
    let (refused, asked) = governed(&redacting, writing("Write"), Some(file.as_bytes()));
    assert_eq!(asked, [Asked::Read("/home/dev/app/a.env".into())]);
    assert_eq!(
        refused.entry.reason().unwrap().split(" A placeholder").next(),
        Some("hookgate denied this. It would save a <REDACTED:...> placeholder in the file.")
    );
    assert_eq!(ruling(refused), denied_by("output.placeholder"));
    for (policy, payload) in [
        (&output(""), writing("Write")),
        (&redacting, writing("mcp__a__b")),
        (&redacting, with(writing("Write"), "hook_event_name", "PermissionDenied")),
    ] {
        assert_eq!(outcome(policy, payload).answer, Answer::default());
    }
    let denying = allowing(&(rule("a", "deny", "") + "[output]\nredact = true"));
    assert_eq!(ruling(outcome(&denying, writing("Write"))), denied_by("a"));
}
