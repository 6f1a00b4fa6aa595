use hookgate_gate::{Replayed, replay};
use hookgate_model::Verdict::{Allow, Deny};
use jiff::Timestamp;
use serde_json::json;

use super::Machine;
use crate::{allowing, bash, policy, rule, tool};

fn on_main() -> Machine {
    Machine::new(&[
        ("app/.git/HEAD", "ref: refs/heads/main\n"),
        ("app/.git/refs/heads/fix", ""),
        ("app/infra/eu/a.tf", ""),
    ])
}

#[test]
fn what_lets_a_call_through_needs_the_fact_to_be_sure() {
    let (deny, when) = (rule("r", "deny", "command = 'x'"), "when = { git_branch = 'fix*' }");
    let policies = [
        allowing(&format!("{deny}unless = [{{ {when} }}]")),
        allowing(&format!("{deny}[[exception]]\nrules = ['r']\nreason = 'Why.'\n{when}")),
        policy(&(rule("git", "allow", "command = ['git', 'y', 'cd']") + &rule("r", "allow", when))),
    ];
    for policy in policies {
        on_main().assert_verdicts(
            &policy,
            &[
                ("x", Deny),
                ("git switch fix-$N && x", Allow),
                ("git switch $B && x", Deny),
                ("if y; then git switch fix; fi; x", Deny),
                ("git switch fix; x; git switch main; x", Deny),
                ("cd /; x", Deny),
            ],
        );
    }
}

#[test]
fn without_match_unknown_only_a_known_fact_counts() {
    let policy = allowing(&rule("r", "deny", "command = 'x'\nmatch_unknown = false\nwhen = { git_branch = 'main' }"));
    on_main().assert_verdicts(&policy, &[("x", Deny), ("git switch $B; x", Allow)]);
}

#[test]
fn a_folder_takes_in_what_lies_below_it() {
    for globs in ["'infra'", "'{project}/infra/**'", "'~/app/infra/'", "['{project}', '!src']"] {
        let policy = allowing(&rule("r", "deny", &format!("command = ['x', 'make']\nwhen = {{ folder = {globs} }}")));
        on_main().assert_verdicts(
            &policy,
            &[
                ("cd infra && x", Deny),
                ("make -C infra/eu", Deny),
                ("cd $X && x", Deny),
                ("cd src && x", Allow),
                ("cd .. && x", Allow),
            ],
        );
    }
}

#[test]
fn the_user_and_the_agent_hold_for_any_tool() {
    let verdict = |when| {
        let policy = allowing(&rule("r", "deny", &format!("when = {{ {when} }}")));
        on_main().decide(&policy, tool("TodoWrite", json!({ "todos": [] }))).entry.verdict
    };
    assert_eq!(verdict("user = 'k*', agent = 'claude'"), Some(Deny));
    assert_eq!(verdict("user = ['*', '!kim']"), Some(Allow));
    assert_eq!(verdict("user = 'kim', agent = 'codex'"), Some(Allow));
}

#[test]
fn a_fact_is_read_only_for_a_rule_that_needs_it_and_a_replay_says_so() {
    let candidate = allowing(&rule("r", "deny", "command = 'git'\nwhen = { git_branch = 'main' }"));
    let unneeded = [(allowing(""), "git commit"), (candidate, "ls")];
    let [committed, listed] =
        unneeded.each_ref().map(|(policy, command)| on_main().decide(policy, bash(command)).entry);
    assert!(!format!("{committed:?}{listed:?}").contains("git-"));
    let replayed = replay(hookgate_agents::ALL, &committed, &unneeded[1].0, Timestamp::UNIX_EPOCH);
    assert_eq!(replayed, Replayed::Impossible("a rule needs a fact that was not recorded"));
}

#[test]
fn past_the_limit_on_switches_a_fact_is_unknown() {
    let switched = |count| "git switch fix; ".repeat(count) + "x probe";
    on_main().assert_facts("git_branch", &[(&switched(64), "fix"), (&switched(65), "unknown")]);
}
