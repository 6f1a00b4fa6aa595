//! States in which every call is refused. Each test carries out the repair that the message names.

use std::process::Command;

use serde_json::json;

use super::Machine;

/// `repair` runs the first command in backquotes of the text that it is given.
const FUNCTIONS: &str = r#"
    hook() { hookgate hook --policy /given/policy.toml </given/${1:-call}.json; }
    passes() { [[ $(hook) == '{}' ]]; }
    fill() { cat /dev/zero >~/.local/filler 2>/dev/null || true; for _ in {1..100}; do passes || return 0; done; false; }
    repair() { local command=${1#*\`}; eval "${command%%\`*}"; }
    records() { hookgate audit log --event PreToolUse | wc -l; }
    set -eux
"#;

/// Runs a script that must succeed, sealed off from this machine. The state folder is on a disk of 512 KiB.
fn in_box(script: &str) {
    let machine = Machine::new();
    let scratch = &machine.scratch;
    scratch.write("policy.toml", "default = 'allow'\n[output]\nredact = true\n");
    scratch.write("passwd", "dev:x:1000:1000::/home/dev:/bin/sh\n");
    scratch.write("call.json", machine.payload("PreToolUse", "one", &format!("echo {}", "x ".repeat(300))).to_string());
    let token = ["ghp", "_", "Vz4GInISEQ97aLYlxVB48vyX7xzrtz2XeZKW"].concat();
    let mut result = machine.payload("PostToolUse", "one", "make");
    result["tool_response"] = json!({ "stdout": format!("{token}\n{}", "built\n".repeat(3000)), "stderr": "" });
    scratch.write("result.json", result.to_string());

    let options = "--unshare-all --die-with-parent --clearenv --uid 1000 --gid 1000 --ro-bind /usr /usr \
        --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp \
        --tmpfs /home/dev --size 524288 --tmpfs /home/dev/.local --chdir /home/dev --setenv HOME /home/dev \
        --setenv PATH /opt:/usr/bin";
    let mut bwrap = Command::new("bwrap");
    bwrap.args(options.split_whitespace()).args(["--ro-bind", env!("CARGO_BIN_EXE_hookgate"), "/opt/hookgate"]);
    bwrap.arg("--ro-bind").arg(scratch.path("")).arg("/given");
    bwrap.arg("--ro-bind").arg(scratch.path("passwd")).arg("/etc/passwd");
    let output = bwrap.args(["bash", "-c", &format!("{FUNCTIONS}{script}")]).output().unwrap();
    let trace = String::from_utf8_lossy(&output.stderr);
    let last_lines: Vec<_> =
        trace.lines().rev().take(12).map(|line| line.chars().take(700).collect::<String>()).collect();
    assert!(output.status.success(), "newest first:\n{}", last_lines.join("\n"));
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_stopped_holder_of_the_lock_is_named() {
    in_box(
        r#"passes
        bash -c 'exec 9<~/.local/state/hookgate/ledger/head; flock 9; kill -STOP $$' &
        until grep -q ') T' /proc/$!/stat; do sleep .05; done
        reply=$(hook)
        [[ $reply == *'"deny"'*"process $! (bash, stopped)"* ]]
        repair "$reply"; passes; hookgate audit verify"#,
    );
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_damaged_key_fails_doctor_and_is_named_by_the_hook() {
    in_box(
        r#"hookgate install --bin /opt/hookgate; hook result; key=~/.local/state/hookgate/keys/identity.txt
        key_check() { hookgate doctor | grep -A1 ' key  '; }
        for damage in "truncate -s 0" "truncate -s 40" "shred -zxn0" "chmod 0"; do
            [[ $(key_check) == ok* ]]
            $damage $key
            [[ $(key_check) == FAIL*unusable*'fix: '*mv* ]]
            reply=$(hook result)
            [[ $reply == *"the key $key is unusable"* ]]
            repair "$reply"
            [[ $(hook result) == *REDACTED* ]]
            hookgate audit restore $(hookgate audit log -n 1 | cut -d' ' -f3) | grep -q ghp_
        done"#,
    );
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn on_a_full_disk_the_named_prune_takes_outputs_and_then_content() {
    in_box(
        r#"for _ in {1..40}; do passes; done; hook result
        for freed in '1 stored output, the content of 0 records' '0 stored outputs, the content of '; do
            fill; before=$(records)
            [[ $(repair "$(hook)") == "Removed $freed"*'and 0 records'* ]]
            passes; (($(records) == before + 1)); hookgate audit verify
            mv ~/.local/filler ~/.local/filler$before
        done"#,
    );
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn a_disk_that_the_ledger_fills_is_freed_each_time() {
    in_box(
        r#"head -c 460000 /dev/zero >~/.local/other
        for _ in 1 2 3 4; do
            while passes; do :; done
            repair "$(hook)"; passes; hookgate audit verify
        done"#,
    );
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn no_prune_is_suggested_where_it_would_free_nothing() {
    in_box(
        r#"passes; fill
        reply=$(hook)
        [[ $reply == *'"deny"'*'by removing other files'* && $reply != *'audit prune'* ]]
        rm ~/.local/filler; passes; hookgate audit verify"#,
    );
}

#[test]
#[ignore = "needs bubblewrap; run scripts/test"]
fn an_enrolled_machine_keeps_its_envelopes_before_the_first_sync() {
    in_box(
        r#"mkdir /etc/hookgate; touch /etc/hookgate/telemetry-headers; passes
        hookgate audit prune --keep 0B; (($(records) == 1))
        hookgate audit prune --keep 0B --include-not-uploaded; (($(records) == 0))"#,
    );
}
