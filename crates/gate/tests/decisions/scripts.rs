//! Calls that run scripts from a real disk.
#![cfg(unix)]

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use hookgate_actions::{HostMachine, RealFileSystem};
use hookgate_gate::{Context, Outcome, Replayed, replay};
use hookgate_model::Verdict::{self, Allow, Approve, Ask, Deny};
use hookgate_policy::Policy;
use jiff::Timestamp;
use tempfile::TempDir;

use crate::{allowing, bash, decided, fake_token, policy, rule, with, with_request};

struct Project {
    home: TempDir,
    policy: Policy,
}

impl Project {
    fn new(policy: Policy, files: &[(&str, &str)]) -> Self {
        let project = Self { home: TempDir::new().unwrap(), policy };
        project.write("README.md", "");
        files.iter().for_each(|(path, text)| project.write(path, text));
        project.git("init");
        project
    }

    fn folder(&self) -> PathBuf {
        self.home.path().canonicalize().unwrap().join("app")
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn git(&self, words: &str) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        git.current_dir(self.folder()).args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"]);
        assert!(git.args(words.split(' ')).output().unwrap().status.success());
    }

    fn commit(&self) {
        ["add .", "commit --allow-empty -m all"].iter().for_each(|words| self.git(words));
    }

    fn outcome(&self, command: &str) -> Outcome<'static> {
        let folder = self.folder();
        let (home, folder) = (folder.parent().unwrap().to_str().unwrap(), folder.to_str().unwrap());
        let host = &HostMachine::new([home], folder, RealFileSystem).with_temp_dirs(["/nowhere"]);
        let payload = with(bash(command), "cwd", folder);
        with_request(payload, None, |request, context| decided(request, &self.policy, &Context { host, ..context }))
    }

    fn expect(&self, verdict: Verdict, commands: &[&str]) {
        let outcomes = commands.iter().map(|command| (command, self.outcome(command).entry));
        let wrong = outcomes.filter(|(_, entry)| entry.verdict != Some(verdict) || entry.fault.is_some());
        let wrong: Vec<_> =
            wrong.map(|(command, entry)| format!("{command}: {:?} {:?}", entry.verdict, entry.reason())).collect();
        assert!(wrong.is_empty(), "not {verdict}: {wrong:#?}");
    }

    fn replayed(&self, command: &str, candidate: &Policy) -> Replayed {
        replay(hookgate_agents::ALL, &self.outcome(command).entry, candidate, Timestamp::UNIX_EPOCH)
    }
}

fn no_touch() -> Policy {
    allowing(&rule("no", "deny", "command = 'touch'"))
}

fn standard() -> Policy {
    Policy::built_in("standard").unwrap()
}

const TOUCHING: [(&str, &str); 15] = [
    ("x.sh", "#!/bin/sh\ntouch a\n"),
    ("outer.sh", ". \"$(dirname \"$0\")/lib.sh\"\nmark\n"),
    ("lib.sh", "TOOL=touch\nmark() {\n  $TOOL a\n}\n"),
    ("pass.sh", "exec \"$@\"\n"),
    ("x.py", "import os\n\nos.system('touch a')\n"),
    ("bin/tool", "#!/usr/bin/env node\nrequire('child_process').execSync('touch a')\n"),
    ("x.awk", "BEGIN { system(\"touch a\") }\n"),
    ("rules", "#!/usr/bin/make -f\nx:\n\ttouch a\n"),
    ("commands.txt", "touch a\n"),
    (
        "package.json",
        r#"{"scripts": {"x": "touch a", "y": "npm run x", "loop": "npm run loop", "env": "env", "ok": "true"}}"#,
    ),
    ("Makefile", "ok:\n\ttrue\nx: y\ny:\n\t@touch a\nz:\n\t$(MAKE) x\n"),
    ("justfile", "x:\n  touch a\n"),
    ("Taskfile.yml", "tasks:\n  x: touch a\n"),
    ("mise.toml", "[tasks]\nx = 'touch a'\n"),
    ("mise-tasks/y", "#!/bin/bash\ntouch a\n"),
];

#[test]
fn a_denied_command_is_found_on_every_route_whether_committed_or_not() {
    let project = Project::new(no_touch(), &TOUCHING);
    project.git("config alias.x !touch");
    project.write("../.gitconfig", "[alias]\n  y = x\n");
    let routes = "./x.sh; bash x.sh; sh -eu x.sh; source x.sh; . ./x.sh; sudo ./x.sh; timeout 5 bash x.sh; cd bin && ../x.sh; \
        sh < x.sh; cat x.sh | bash; eval \"$(cat x.sh)\"; bash <(cat x.sh); sh -c \"$(< x.sh)\"; ssh host bash < x.sh; \
        cp x.sh z.sh && ./z.sh; cat x.sh > z.sh && sh z.sh; echo true >> x.sh && ./x.sh; PATH=.:$PATH x.sh; \
        ./outer.sh; . lib.sh && mark; ./pass.sh touch a; python3 x.py; python -m x; uv run x.py; python < x.py; bin/tool; \
        node bin/tool; awk -f x.awk; ./rules x; npm run x; npm run y; pnpm x; yarn y; bun run y; npm run env -- touch a; \
        cd bin && npm run x; npx run-s ok x; concurrently -k ls 'npm run x'; make x; make z; make -C bin -f ../Makefile y; just x; task x; mise run x; mise run y; \
        printf 'n:\\n\\ttouch a\\n' > Makefile && make n; printf 'n:\\n\\ttouch a\\n' | make -f -; git x; git -C bin y; \
        parallel ::: 'touch a'; parallel 'true && touch {.}' ::: a.b; parallel {1} {2} ::: touch ::: a; parallel < commands.txt; \
        parallel -j2 :::: commands.txt; parallel -a commands.txt; echo 'touch a' | parallel; xargs -a commands.txt env; \
        xargs -a commands.txt -I{} sh -c {}; awk 'BEGIN { system(\"touch a\") }'; awk '{ system(\"touch \" $1) }' x.sh; \
        awk 'BEGIN { \"touch a\" | getline }'; awk 'BEGIN { print \"touch a\" | \"sh\" }'; awk '{ print | \"touch a\" }' x.sh";
    let passing = "cat x.sh; bash -n x.sh; node --check bin/tool; zip a.zip bin -x x.py; . lib.sh; make; make -n x; npm run ok; npm run loop; just --list; \
        ssh host ./x.sh; docker exec web npm run x; echo true > x.sh && ./x.sh; ./missing.sh; git status; parallel --dry-run ::: 'touch a'; \
        cat x.sh && eval \"$(ssh-agent)\"; awk '{ print \"touch a\" }' x.sh";
    for _ in ["new", "committed"] {
        project.expect(Deny, &routes.split("; ").collect::<Vec<_>>());
        project.expect(Allow, &passing.split("; ").collect::<Vec<_>>());
        project.commit();
    }
}

#[test]
fn the_refusal_and_the_record_name_the_way() {
    let files = [
        ("package.json", "{\"scripts\": {\n\"release\": \"./deploy.sh\"}}"),
        ("deploy.sh", "if true; then\n  true &&\n    touch a\nfi\n"),
    ];
    let project = Project::new(no_touch(), &[&TOUCHING[..9], &files].concat());
    for (command, way) in [
        (
            "npm run release",
            "line 3 of deploy.sh, from `./deploy.sh` in line 2 of package.json, from `npm run release`",
        ),
        (". lib.sh; mark", "line 3 of lib.sh, from `source lib.sh`"),
        ("python x.py", "line 3 of x.py, from `python x.py`"),
    ] {
        let entry = project.outcome(command).entry;
        assert!(entry.reason().unwrap().contains(&format!("run touch a, in {way} (rule no")), "{entry:?}");
        assert_eq!(entry.actions().iter().filter_map(|action| action.origin.as_deref()).collect::<Vec<_>>(), [way]);
    }
}

#[test]
fn a_script_is_read_however_it_was_saved() {
    let project = Project::new(no_touch(), &[]);
    let text = "\u{feff}#!/bin/sh\r\nif true; then\r\n  touch\r\nfi\r\n";
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_be_bytes).collect(), b"# \xe9\n\ntouch".to_vec()] {
        project.write("x.sh", bytes);
        assert!(project.outcome("./x.sh").entry.reason().unwrap().contains("line 3 of x.sh"));
    }
}

#[test]
fn the_default_holds_only_for_what_is_new_or_changed() {
    let manifest = "{\"scripts\": {\"test\": \"mocha $SPEC\"}}\n";
    let project = Project::new(Policy::built_in("strict").unwrap(), &[("package.json", manifest)]);
    project.expect(Deny, &["npm test"]);
    project.commit();
    project.expect(Allow, &["npm test"]);
    project.write("package.json", manifest.replace('\n', "\r\n"));
    project.expect(Allow, &["npm test"]);
    project.write("package.json", manifest.replace("mocha", "nmap"));
    project.expect(Deny, &["npm test"]);
    project.write("package.json", manifest.replace("mocha", "$TOOL; cat"));
    project.expect(Allow, &["npm test"]);
}

#[test]
fn an_approval_covers_a_script_only_as_it_was_committed() {
    let project =
        Project::new(allowing(&rule("yes", "approve", "command = 'make'")), &[("Makefile", "x:\n\tcc x.c\n")]);
    project.expect(Allow, &["make"]);
    project.commit();
    project.expect(Approve, &["make"]);
}

#[test]
fn doubt_asks_in_no_script_and_denies_only_in_a_new_one() {
    let unknown =
        "rm -rf \"$OUT\"\n$TOOL --all\neval \"$step\"\ngit push --force-with-lease origin \"$BRANCH\"\necho 'open\n";
    let files = [
        ("unknown.sh", unknown),
        ("may.sh", "cat .en?\n"),
        ("sure.sh", "rm -rf ~\n"),
        ("ask.sh", "git reset --hard\n"),
    ];
    let project = Project::new(standard(), &files);
    project.expect(Allow, &["./unknown.sh"]);
    project.expect(Deny, &["./may.sh", "./sure.sh"]);
    project.commit();
    project.expect(Allow, &["./unknown.sh", "./may.sh"]);
    project.expect(Deny, &["./sure.sh"]);
    project.expect(Ask, &["./ask.sh", "./unknown.sh; rm -rf \"$OUT\""]);
}

#[test]
fn arguments_rule_out_branches() {
    let script = "command=$1\ncase $command in\n test|t*) true;;\n deploy) touch a;;\nesac\nif [ \"$1\" = ship ]; then touch a; fi\n\
        [[ $1 == mark* ]] && touch a\n";
    let options = "while [ $# -gt 0 ]; do case $1 in --mark) touch a;; esac; shift; done\n";
    let project = Project::new(no_touch(), &[("run.sh", script), ("options.sh", options)]);
    project.expect(Allow, &["./run.sh test", "./options.sh -v"]);
    project.expect(
        Deny,
        &["./run.sh deploy", "./run.sh ship", "./run.sh marked", "./run.sh $X", "./options.sh -v --mark"],
    );
}

#[test]
fn installed_tools_and_compiled_programs_are_not_read() {
    let tools = ["node_modules/.bin/tool", "env/bin/tool", "../.nvm/nvm.sh"];
    let project =
        Project::new(no_touch(), &[("env/pyvenv.cfg", ""), ("built", "\x7fELF\0\ntouch a\n"), ("../x.sh", "touch a")]);
    tools.iter().for_each(|tool| project.write(tool, "touch a\n"));
    project.expect(Allow, &[&tools[..], &["./built"]].concat());
    project.expect(Deny, &["../x.sh"]);
}

#[test]
fn a_large_or_odd_script_neither_faults_nor_hides_a_command_in_silence() {
    let project = Project::new(no_touch(), &[]);
    let comments = |megabytes: usize| format!("#{}\n", "-".repeat(1022)).repeat(megabytes << 10);
    let too_deep = format!("{}ls\n", "nice ".repeat(100));
    for padding in [comments(3), "fi\n".to_owned(), too_deep] {
        project.write("x.sh", padding + "touch a\n");
        project.expect(Deny, &["./x.sh"]);
    }
    let doubling = format!("a={}\n{}", "x".repeat(1000), "a=$a$a\n".repeat(30));
    for padding in
        [comments(17), doubling, "fi\n".repeat(20), "( ".repeat(100), "./x.sh \"$@\" more\nexit\n".to_owned()]
    {
        project.write("x.sh", padding + "touch a\n");
        let outcome = project.outcome("./x.sh");
        assert_eq!((outcome.entry.verdict, &outcome.entry.fault), (Some(Allow), &None));
        assert!(outcome.answer.notices.concat().contains("could not be checked in full"), "{outcome:?}");
        assert!(outcome.entry.actions().iter().any(|action| action.origin.is_some()));
        project.expect(Deny, &["./x.sh; touch a"]);
    }
    let project = Project { policy: allowing(&rule("whole", "ask", "unknown = 'script'")), ..project };
    project.expect(Ask, &["./x.sh"]);
    project.commit();
    let outcome = project.outcome("./x.sh");
    assert_eq!((outcome.entry.verdict, outcome.answer.notices), (Some(Allow), Vec::new()));
}

#[test]
fn standard_asks_about_a_new_script_past_a_limit_on_size_or_depth() {
    let project = Project::new(policy("include = ['standard']"), &[("package.json", "{ // a comment")]);
    project.write("large.sh", format!("#{}\n", "-".repeat(1022)).repeat(17 << 10));
    project.write("nested.sh", "( ".repeat(100));
    project.write("Makefile", format!("#{}\n", "-".repeat(1022)).repeat(17 << 10));
    (0..20).for_each(|level| project.write(&format!("{level}.sh"), format!("sh {}.sh\n", level + 1)));
    let doubling = format!("a={}\n{}", "x".repeat(1000), "a=$a$a\n".repeat(30));
    ["doubling.sh", "configure"].iter().for_each(|name| project.write(name, &doubling));
    project.write("caller.sh", "sh doubling.sh\n");
    let past_a_limit = ["sh large.sh", "sh nested.sh", "make", "sh 0.sh", "sh doubling.sh", "sh caller.sh"];
    project.expect(Ask, &past_a_limit);
    project.expect(Allow, &["sh 10.sh", "npm test", "sh configure"]);
    project.commit();
    project.expect(Allow, &past_a_limit);
}

#[test]
fn no_record_or_refusal_holds_a_secret_or_a_scripts_text() {
    let (token, password) = (fake_token(), ["Kq7", "vX2m", "Lp9w"].concat());
    let manifest = format!(r#"{{"scripts": {{"x": "touch {token}"}}}}"#);
    let (settings, script) =
        (format!("PLAIN={password}\n"), format!("# a remark\nDB_PASSWORD={password}\ntouch $DB_PASSWORD\n"));
    let files = [
        ("package.json", &*manifest),
        (".env", &settings),
        ("x.sh", &script),
        ("Makefile", "include .env\nx:\n\ttouch $(PLAIN)\n"),
    ];
    let project = Project::new(no_touch(), &files);
    for command in ["npm run x", "./x.sh", "make", "source .env; touch $PLAIN"] {
        let outcome = project.outcome(command);
        let shown = format!("{outcome:?}");
        assert_eq!(outcome.entry.verdict, Some(Deny));
        assert!(![&*token, &password, "a remark"].iter().any(|text| shown.contains(text)), "{shown}");
    }
    let project =
        Project::new(standard(), &[("env.sh", "export API_TOKEN=abc\n"), ("show.sh", "true\necho $API_TOKEN\n")]);
    project.expect(Ask, &["source env.sh; echo $API_TOKEN"]);
    project.expect(Allow, &["value=$(./show.sh)"]);
    assert!(project.outcome("./show.sh").entry.reason().unwrap().contains("line 2 of show.sh"));
}

#[test]
fn a_replay_gives_the_same_verdict_or_says_why_not() {
    let project = Project::new(no_touch(), &TOUCHING);
    project.git("config alias.x !touch");
    project.write(".env", "# Local.\nexport A=1\nB=\"two words\"\n");
    project.write(".envrc", "A=1 touch a\n");
    project.expect(Deny, &["source .envrc"]);
    assert_eq!(project.replayed("source .env && make", &project.policy), Replayed::Same(Allow));
    for command in ["npm run y", "make x", "just x", "git x"] {
        assert_eq!(project.replayed(command, &project.policy), Replayed::Same(Deny), "{command}");
    }
    assert!(matches!(project.replayed("make x", &allowing("")), Replayed::Changed { after: Allow, .. }));
    assert_eq!(
        project.replayed("./x.sh", &project.policy),
        Replayed::Impossible("it ran a script whose text was not kept")
    );
    let only_make = policy(&format!("default = 'deny'\n{}", rule("make", "allow", "command = 'make'")));
    assert_eq!(
        project.replayed("make ok", &only_make),
        Replayed::Impossible("it is not recorded whether its script was committed")
    );
    let project = Project { policy: only_make, ..project };
    assert_eq!(project.replayed("make ok", &project.policy), Replayed::Same(Deny));
    project.commit();
    assert_eq!(project.replayed("make ok", &project.policy), Replayed::Same(Allow));
}
