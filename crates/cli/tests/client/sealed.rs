//! The box itself, on which every other test here relies.

use hookgate_sandbox::{Run, ToolResult};

use crate::sandbox;

#[test]
#[ignore = "needs the client; run scripts/test"]
fn the_box_has_its_own_account_environment_and_network() {
    let mut sandbox = sandbox().start();
    let seen = sandbox.sh("whoami; ls /home; ls /etc/claude-code; tail -n +3 /proc/net/dev | cut -d: -f1 | xargs");
    assert_eq!(seen.success(), "dev\ndev\nlo\n");
    let variables = sandbox.sh("compgen -e | xargs").success();
    assert_eq!(variables, "HOME LANG PATH PWD SHELL SHLVL USER _\n");
}

#[test]
#[ignore = "needs the client; run scripts/test"]
fn the_client_plays_the_script_and_a_session_can_be_continued() {
    let mut sandbox = sandbox().file("notes.txt", "it's here").start();
    let first = sandbox.client(&Run::bash("cat 'notes.txt' && touch seen"));
    assert_eq!(first.tool_results(), [ToolResult { text: "it's here".into(), is_error: false }]);
    assert_eq!((first.exit, first.result().as_str(), sandbox.exists("seen")), (Some(0), "done", true));
    assert!(sandbox.client(&Run::new("again").args(["--continue"])).model_saw("it's here"));
}
