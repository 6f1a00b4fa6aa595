use crate::hook::{Answered, bash, hook};
use crate::scratch::Scratch;

const ALLOW_ALL: &str = "default = 'allow'";
const FORCE_PUSH: &str = "git push -f origin main";

#[test]
fn the_users_policy_replaces_the_built_in_one_and_a_projects_never_does() {
    let scratch = Scratch::new();
    scratch.write("home/app/.hookgate/policy.toml", ALLOW_ALL);
    assert_eq!(hook(&scratch, &[], bash(&scratch, FORCE_PUSH)).decision(), Some("deny"));
    scratch.write("home/.config/hookgate/policy.toml", ALLOW_ALL);
    assert_eq!(hook(&scratch, &[], bash(&scratch, FORCE_PUSH)).decision(), None);
    scratch.write("home/app/managed.toml", "include = ['standard']");
    assert_eq!(hook(&scratch, &["--policy", "managed.toml"], bash(&scratch, FORCE_PUSH)).decision(), Some("deny"));
}

#[test]
fn a_projects_policy_is_found_from_a_folder_below_it() {
    let scratch = Scratch::new();
    scratch.write("home/app/.hookgate/policy.toml", "[[rule]]\nid = 'a'\nverdict = 'ask'\ncommand = 'ls'");
    let mut command = scratch.hookgate();
    command.env_remove("CLAUDE_PROJECT_DIR").args(["hook", "--state-dir"]).arg(scratch.path("state"));
    let from_below = bash(&scratch, "ls").replace("home/app", "home/app/src/absent");
    assert_eq!(Answered::from(command.write_stdin(from_below).output().unwrap()).decision(), Some("ask"));
}

#[test]
fn the_agent_cannot_touch_the_policy_or_the_ledger_in_use() {
    let scratch = Scratch::new();
    scratch.write("home/app/rules.toml", "include = ['standard', 'more.toml']");
    scratch.write("home/app/more.toml", "");
    for command in ["echo > rules.toml", "rm more.toml", "cp a more.toml.compiled", "rm -r ../../state"] {
        assert_eq!(
            hook(&scratch, &["--policy", "rules.toml"], bash(&scratch, command)).decision(),
            Some("deny"),
            "{command}"
        );
    }
}
