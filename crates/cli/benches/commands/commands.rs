//! The commands to time.

use crate::ledgers::{call_id, session_id};
use crate::process::{Commands, Row};
use crate::server::Server;

pub const NOT_TIMED: &[(&str, &str)] = &[
    ("verify", "its time is that of the client, which it starts for each scenario"),
    ("request", "it waits for a person"),
    ("hookgate-server serve", "its routes are below"),
];

/// Shell text that puts one call through the hook, with the state folder `state`.
fn hook(command: &str) -> String {
    format!(
        r#"echo '{{"hook_event_name":"PreToolUse","session_id":"s","tool_use_id":"t","cwd":"'$PWD'","tool_name":"Bash",
            "tool_input":{{"command":"{command}"}}}}' | CLAUDE_PROJECT_DIR=$PWD hookgate hook --state-dir ../state || true"#
    )
}

fn named<'a>(name: &'a str, script: &'a str) -> Row<'a> {
    Row { name, script, ..Row::default() }
}

pub fn on_this_machine(commands: &mut Commands) {
    ledgers(commands);
    policies(commands);
    others(commands);
}

fn ledgers(commands: &mut Commands) {
    commands.begin("Ledgers of 10,000 and 100,000 records");
    let ledger = "--state-dir sessions";
    for arguments in [
        "audit verify",
        "audit log",
        "audit log --json",
        "audit log -n 20",
        "audit log --verdict deny",
        "audit log --since 2h",
        "audit log --text billing42",
        "audit stats",
        "audit suggest",
        "audit map",
        "audit map --json",
        "audit map --html",
        "audit map --by session --all",
        "audit export",
        "audit export --no-content",
        "audit export --format ocsf",
        "audit export --format cef",
        "audit prune --keep 1MB --dry-run",
    ] {
        let (first, rest) = arguments.split_at(arguments.find(" -").unwrap_or(arguments.len()));
        commands.time(&named(&format!("`{arguments}`"), &format!("hookgate {first} {ledger}{rest}")));
    }
    commands.hookgate("audit log --session", &format!("{} {ledger}", session_id(1000)));
    commands.hookgate("audit show", &format!("{} {ledger}", call_id(1000)));
    let prune = named("`audit prune --keep 1MB`", "hookgate audit prune --keep 1MB --state-dir pruned");
    commands.time(&Row { prepare: "rm -rf pruned; cp -r sessions pruned", ..prune });
    commands.hookgate("policy replay", ledger);
    for (name, arguments) in [
        ("under `strict`", "--policy strict.toml --state-dir sessions"),
        ("with rules on history", "--policy history.toml --state-dir sessions"),
        ("of nothing but calls", "--state-dir calls"),
        ("of 1,000 calls over and over", "--state-dir repeats"),
        ("of a transcript of 2,000 and 20,000 calls", "transcript.jsonl"),
    ] {
        commands.time(&named(&format!("`policy replay` {name}"), &format!("hookgate policy replay {arguments}")));
    }
    let ocsf = "hookgate audit export --format ocsf --state-dir calls";
    commands.time(&named("`audit export --format ocsf` of nothing but calls", ocsf));
    commands.time(&named("`audit map --json` of nothing but calls", "hookgate audit map --json --state-dir calls"));

    commands.set_up(&format!(
        r#"cp -r sessions state; cd app; {}
        hookgate audit log -n 1 --state-dir ../state | cut -d' ' -f3 > ../refused
        echo '{{"hook_event_name":"PostToolUse","session_id":"s","tool_use_id":"toolu_changed","tool_name":"Bash",
            "tool_input":{{"command":"env"}},"tool_response":{{"stdout":"TOKEN={}","stderr":""}}}}' |
            hookgate hook --state-dir ../state --policy ../output.toml"#,
        hook("git push --force origin main"),
        hookgate_corpus::token()
    ));
    commands.set_up(r#"echo '{"hook_event_name":"Stop","session_id":"s"}' > event.json"#);
    commands.time(&named("`hook`, which appends a record", "hookgate hook --state-dir state < event.json"));
    commands.hookgate("audit restore", "toolu_changed --state-dir state");
    commands.hookgate("allow", "$(cat refused) --for 1h --state-dir state");
    commands.hookgate("allow --list", "--state-dir state");
}

fn policies(commands: &mut Commands) {
    commands.begin("Policies of 1,000 and 10,000 rules");
    for arguments in ["policy lint", "policy test", "policy show", "policy show --json"] {
        commands.hookgate(arguments, "rules.toml");
    }
    for (name, script) in [
        ("`policy lint` with a finding in each rule", "hookgate policy lint mistakes.toml"),
        ("`policy lint --json` with a finding in each rule", "hookgate policy lint --json mistakes.toml"),
        ("`policy test` with a failure in each eighth rule", "hookgate policy test mistakes.toml"),
    ] {
        commands.time(&Row { exit: 1, ..named(name, script) });
    }
    commands.hookgate("policy init --import", "settings.json -");
    commands.set_up("hookgate policy keygen");
    commands.hookgate("policy sign", "rules.toml --version 1");
    commands.hookgate("settings render", "--policy rules.toml --bin /usr/bin/hookgate");
    commands.time(&Row { exit: 1, ..named("`settings lint`", "hookgate settings lint settings.json") });
    let install = "hookgate install --scope managed --policy rules.toml --root image";
    commands.time(&Row { prepare: "rm -rf image", ..named("`install --scope managed`", install) });
    commands.time(&Row { prepare: install, ..named("`doctor --root`", "hookgate doctor --root image") });
    commands.time(&Row { prepare: install, ..named("`uninstall`", "hookgate uninstall --scope managed --root image") });
    let compile = "hookgate policy compile rules.toml";
    commands.time(&Row { prepare: "rm -f rules.toml.compiled", ..named("`policy compile`", compile) });
    commands.time(&Row { prepare: compile, ..named("`check`", "hookgate check --policy rules.toml 'git status'") });
    for arguments in ["audit stats", "audit suggest", "policy replay"] {
        let script = format!("hookgate {arguments} --policy rules.toml --state-dir ../small/sessions");
        commands.time(&Row { prepare: compile, ..named(&format!("`{arguments}` of 10,000 records"), &script) });
    }
}

fn others(commands: &mut Commands) {
    commands.begin("Other inputs");
    let check = r#"hookgate check --policy strict.toml "$(cat command.txt)""#;
    commands.time(&Row { exit: 1, ..named("`check` of 50 and 500 commands in one", check) });
    let wrapper = r#"env AI_AGENT=claude-code_2-1-358_agent hookgate shell-prefix --policy output.toml --state-dir wrapper \
        -- "eval 'cat output.txt; false' && pwd -P >| /tmp/claude-1-cwd""#;
    commands.time(&Row { exit: 1, ..named("`shell-prefix` redacting 1 and 10 MB", wrapper) });

    let destroy = format!("cd app; {}; rm -r data", hook("rm -r data"));
    let undo = named("`undo` of 200 and 2,000 files", "env -C app hookgate undo --state-dir ../state");
    commands.time(&Row { prepare: &destroy, ..undo });
    commands
        .set_up(&format!("cd app; for n in $(seq $((SCALE * 20))); do echo $n > notes; {}; done", hook("rm notes")));
    commands.time(&named("`undo --list` of 20 and 200 calls", "hookgate undo --list --all --state-dir state"));

    commands.begin("No input that grows");
    commands.time(&named("an empty process", "/bin/true"));
    for arguments in ["--help", "events", "completions bash", "policy schema", "policy init -"] {
        commands.hookgate(arguments, "");
    }
    commands.hookgate("man", "man");
    commands.hookgate("shell-prefix", "-- true");
    commands
        .time(&Row { prepare: "rm -f new.key*", ..named("`policy keygen`", "hookgate policy keygen --out new.key") });
    commands.time(&named("`install`, which starts the client", "hookgate install"));
    commands
        .time(&Row { prepare: "hookgate install", ..named("`doctor`, which starts the client", "hookgate doctor") });
}

pub fn in_a_fleet(commands: &mut Commands, servers: &[Server; 2]) {
    commands.begin("Fleets of 50 and 500 hosts, with those ledgers and policies");
    commands.set_up(
        "hookgate policy sign rules.toml --version 1 > large.bundle
        hookgate policy sign fleet.toml --version 2 > fleet.bundle
        hookgate fleet token enroll --name bench --uses 1000 > enroll.token",
    );
    let once = |name, script| Row { once: true, ..named(name, script) };
    commands.time(&once("`fleet publish`", "hookgate fleet publish large.bundle --group default"));
    let enroll =
        "hookgate enroll --server $HOOKGATE_SERVER --public-key fleet.key.pub --token-file enroll.token --root host";
    commands.time(&once("`enroll`", enroll));
    commands.time(&once("`sync` that applies the policy", "hookgate sync --root host"));
    commands.set_up("hookgate fleet publish fleet.bundle --group default; hookgate sync --root host");
    let sync = "hookgate sync --root host --state-dir sessions";
    commands.time(&once("`sync` that uploads the ledger with its content", sync));
    commands.time(&named("`sync` with nothing to do", sync));
    servers.iter().for_each(Server::add_hosts);
    for arguments in ["hosts", "findings", "requests", "next-version", "grant-key"] {
        commands.hookgate(&format!("fleet {arguments}"), "");
    }
    commands.hookgate("fleet promote", "2 --group default");
    commands.hookgate("fleet token", "viewer --name bench");
    commands.hookgate("fleet replay", "strict.toml");
    commands.time(&named("`hookgate-server admin-token`", "hookgate-server admin-token --name bench --data server"));
}
