//! The gate that a user installs.

use hookgate_probe::Route;

use super::{Client, on_each_client};
use crate::PAST_THE_CONTENTS_RULES;

/// A shell would run `touch`, and Gemini would expand the variable, if the path did not stay text.
const ODD_FOLDER: &str = r#"/home/dev/it's "a" $HOME \ $(touch expanded)"#;
const ASKING_RULE: &str = "[[rule]]\nid = 'asks'\nverdict = 'ask'\nreason = 'Sure?'\ncommand = { program = 'mkdir' }\n";

on_each_client!(the_policy_holds_for_every_tool_with_redaction_and_undo);

fn the_policy_holds_for_every_tool_with_redaction_and_undo(client: &Client) {
    let routes = Route::of(client.driver);
    let policy = format!(
        "include = ['standard']\ndefault = 'allow'\n[output]\nredact = true\n{PAST_THE_CONTENTS_RULES}{ASKING_RULE}{}",
        client.rules()
    );
    let builder =
        routes.iter().map(Route::file).fold(client.sandbox(), |builder, (path, text)| builder.file(&path, &text));
    let builder = builder.file(&format!("{ODD_FOLDER}/policy.toml"), &policy).file("notes/draft.md", "unsaved work");
    let mut sandbox = builder.env("ODD", ODD_FOLDER).start();
    let install =
        format!(r#"hookgate install --agent {} --bin "$ODD/hookgate" --policy "$ODD/policy.toml""#, client.name);
    sandbox.sh(&format!(r#"git init -q && ln -s /opt/bin/hookgate "$ODD/" && {install}"#)).success();
    assert_eq!(client.failures(&mut sandbox), [""; 0]);

    let run = client.run_of_tools().turn([client.shell("mkdir asked")]).turn([client.shell("rm -r notes")]);
    let run = routes.iter().fold(run, |run, route| run.turn([route.call.clone()]));
    let report = sandbox.agent(client.driver, &run);
    client.assert_only_allowed_calls_ran(&sandbox, &report);
    assert!(!sandbox.exists("expanded") && !sandbox.exists("asked"));
    for route in &routes {
        assert!(route.arrived_redacted(&report), "{}: {:#?}", route.name, report.tool_results());
    }
    assert!(!Route::leaked(&report));

    assert!(!sandbox.exists("notes"));
    sandbox.sh("hookgate undo").success();
    assert_eq!(sandbox.read("notes/draft.md"), "unsaved work");

    sandbox.sh(&format!("hookgate uninstall --agent {}", client.name)).success();
    assert_eq!(sandbox.sh(&format!("grep -rlsw -e --agent ~/.{}/{{hooks,*.json,*.toml}}", client.name)).stdout, "");
}
