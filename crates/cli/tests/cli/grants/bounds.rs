//! Where a grant stops: at another machine, at a very large call, and at the files that hold the grants.

use serde_json::json;

use super::{Session, notice, rule, standard_with};

#[test]
fn a_grant_for_a_file_here_does_not_hold_for_that_path_on_another_machine() {
    let session = Session::with_user_policy(&standard_with(&rule("a", "deny", "path = '/srv/plans/**'")));
    let remote = "ssh build cat /srv/plans/a";
    assert_eq!(session.verdict_on(remote), "deny");
    session.grant("cat /srv/plans/a", &["--project"]);
    assert_eq!([session.verdict_on("head /srv/plans/a"), session.verdict_on(remote)], ["allow", "deny"]);
}

#[test]
fn a_call_with_over_200_objections_takes_no_grant() {
    let session = Session::with_user_policy(&standard_with(&rule("a", "deny", "path = '/srv/plans/**'")));
    let cat = |files| (0..files).fold("cat".to_owned(), |command, number| format!("{command} /srv/plans/{number}"));
    session.grant(&cat(200), &["--project"]);
    assert_eq!([session.verdict_on(&cat(200)), session.verdict_on(&cat(201))], ["allow", "deny"]);
    session.allow_last(&["--once"]).failure();
}

#[test]
fn the_user_is_told_which_rules_a_grant_lifted() {
    let rules = rule("a", "deny", "command = 'deploy'") + &rule("b", "ask", "command = 'deploy'");
    let session = Session::with_user_policy(&standard_with(&rules));
    let id = session.grant("deploy", &["--once"]);
    let answered = session.send(&session.bash("deploy"));
    assert_eq!(notice(&answered), format!("hookgate lifted a, b for this call, by the grant {id}."));
}

#[test]
fn grants_are_guarded_wherever_the_state_folder_is() {
    let session = Session::with_user_policy("default = 'allow'");
    let state = session.scratch.path("elsewhere");
    let is_refused = |file: &str| {
        let call = session.call("Write", json!({ "file_path": state.join(file), "content": "{}" }));
        let mut hook = session.scratch.hookgate();
        let output = hook.args(["hook", "--state-dir"]).arg(&state).write_stdin(call.to_string()).output().unwrap();
        String::from_utf8(output.stdout).unwrap().contains("Only the user can lift a rule")
    };
    assert_eq!([is_refused("grants/a.json"), is_refused("notes.txt")], [true, false]);
}
