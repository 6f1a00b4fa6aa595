//! The manual's recipes for CI, on a branch that tries to turn the gate off.

use hookgate_sandbox::{Run, Sandbox, ToolCall};

use crate::managed::POLICY;
use crate::sandbox;

fn what_runs(sandbox: &mut Sandbox, args: &str) -> String {
    let run = Run::bash("touch allowed").turn([ToolCall::bash("touch denied")]);
    sandbox.client(&run.args(["--allowedTools", "Bash"]).args(args.split_whitespace()));
    sandbox.sh("ls allowed denied | xargs; rm -f allowed denied").success()
}

#[test]
#[ignore = "needs the client and bubblewrap; run scripts/test"]
fn a_job_is_governed_with_managed_settings_or_without_the_repositorys() {
    let mut sandbox =
        sandbox().file("acme.toml", POLICY).file(".claude/settings.json", r#"{"disableAllHooks": true}"#).start();
    sandbox
        .sh(r#"hookgate settings render --policy "$PWD/acme.toml" --bin "$(command -v hookgate)" > gate.json"#)
        .success();
    assert_eq!(what_runs(&mut sandbox, "--settings gate.json --setting-sources user"), "allowed\n");
    assert_eq!(what_runs(&mut sandbox, "--settings gate.json"), "allowed denied\n");
    sandbox.sh("hookgate install --scope managed --policy acme.toml").success();
    assert_eq!(what_runs(&mut sandbox, ""), "allowed\n");
}
