//! What `doctor` can tell from the files of a tree. The rest is tested with the client.
#![cfg(target_os = "linux")]

use serde_json::Value;

use crate::install::in_root;
use crate::scratch::Scratch;

const REMOTE: &str = "root/home/dev/.claude/remote-settings.json";
const DROP_IN: &str = "root/etc/claude-code/managed-settings.d/99-team.json";
const POLICY: &str = "root/etc/hookgate/policy.toml";
const NO_NC: &str = "[[rule]]\nid = 'no-nc'\nverdict = 'deny'\nreason = 'No.'\ncommand = 'nc'";

#[test]
fn whatever_displaces_or_weakens_a_managed_tree_is_named() {
    for (file, text, expected) in [
        (REMOTE, "{}", &[][..]),
        (REMOTE, r#"{"model": "opus", "managedSourcesBehavior": "merge"}"#, &[]),
        (REMOTE, r#"{"model": "opus"}"#, &["displaced, and not applied: managed settings", "in none of the settings"]),
        (DROP_IN, r#"{"disableAllHooks": true}"#, &["`disableAllHooks` is on in managed settings"]),
        (DROP_IN, r#"{"allowManagedHooksOnly": false}"#, &["anti-tamper", "would write it: allowManagedHooksOnly"]),
        (DROP_IN, "{,}", &["the client refuses to start"]),
        ("root/etc/claude-code/managed-settings.d/.hidden.json", "{,}", &[]),
        ("root/home/dev/.claude/settings.json", r#"{"disableAllHooks": true}"#, &[]),
        (
            POLICY,
            &NO_NC.replace("'nc'", "'ncat'"),
            &["permissions.deny, Bash(nc *), which the policy no longer denies"],
        ),
    ] {
        let scratch = Scratch::new();
        scratch.write(POLICY, NO_NC);
        scratch.write("root/opt/hookgate", "");
        in_root(&scratch, "install --scope managed --bin /opt/hookgate").assert().success();
        scratch.write(file, text);
        let output = in_root(&scratch, "doctor --json").output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failed");
        let failed: Vec<_> = failed.map(|check| check["detail"].as_str().unwrap()).collect();
        assert_eq!(
            (failed.len(), output.status.success()),
            (expected.len(), expected.is_empty()),
            "{text}: {failed:?}"
        );
        assert!(failed.iter().zip(expected).all(|(detail, part)| detail.contains(part)), "{text}: {failed:?}");
    }
}
