//! The real Claude Code in the sealed box, the server, the provider, Chromium and a webhook's receiver.

use std::process::{Child, Command};
use std::thread;

use hookgate_sandbox::{HOOKGATE as INSTALLED, Run, Sandbox, ToolCall};
use serde_json::json;

use super::command::page_of;
use super::{Site, acts, alerts, policy};
use crate::machine::HOOKGATE;
use crate::receiver::Receiver;
use crate::support::{Database, Server, columns, eventually};
use crate::webdriver::Browser;

const SOCKET: &str = "/tmp/server.sock";
const DEPLOY: &str = "#!/bin/sh\necho \"$@\" >> /home/dev/deployed";
const RELEASE: &str = "sh release.sh";

/// The box has a network of its own. This gives it the test's server, and nothing else, at the same address.
struct Bridge(Child);

impl Bridge {
    fn new(sandbox: &mut Sandbox, server: &Server) -> Self {
        let (address, socket) = (server.url.trim_start_matches("http://"), sandbox.host_path(SOCKET));
        let mut outside = Command::new("socat");
        // A socket's path is limited to about 100 bytes.
        outside.current_dir(socket.parent().unwrap()).args(["UNIX-LISTEN:server.sock,fork", &format!("TCP:{address}")]);
        let bridge = Self(outside.spawn().unwrap());
        eventually(|| socket.exists());
        let port = address.rsplit(':').next().unwrap().parse().unwrap();
        sandbox.serve(&format!("socat TCP-LISTEN:{port},bind=127.0.0.1,fork UNIX-CONNECT:{SOCKET}"), port);
        bridge
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// What the model is given for each of these commands, in one session.
fn agent_runs(sandbox: &mut Sandbox, commands: &[&str]) -> Vec<String> {
    let run = commands[1..].iter().fold(Run::bash(commands[0]), |run, command| run.turn([ToolCall::bash(command)]));
    let report = sandbox.client(&run.args(["--allowedTools", "Bash"]));
    report.tool_results().into_iter().map(|result| result.text).collect()
}

#[test]
#[ignore = "needs Claude Code, bubblewrap, the provider and Chromium; run scripts/test"]
fn a_call_is_refused_requested_approved_by_another_person_and_runs_once() {
    let database = Database::sqlite();
    let site = Site::start(&database);
    let (server, url) = (&site.server, &site.server.url);
    let receiver = Receiver::answering(&[]);
    receiver.add_to(server, json!({}));
    let token = ["ghp", &"Zx81Qw3rTy7U".repeat(3)].join("_");
    let script = format!("export GITHUB_TOKEN={token}\n# pr\u{43e}duction \u{202e}\ndeploy api\n");
    let builder = Sandbox::builder().hookgate(&*HOOKGATE).file("/opt/bin/deploy", DEPLOY).file("release.sh", &script);
    let mut sandbox = builder.file("acme.toml", &policy(server)).file("admin.token", &server.admin_token).start();
    let _bridge = Bridge::new(&mut sandbox, server);
    let set_up = format!(
        "set -e; export HOOKGATE_SERVER={url}; hookgate policy keygen
        hookgate policy sign acme.toml --version 1 --bin {INSTALLED} --collector {url} > bundle.json
        hookgate fleet publish bundle.json --group default --token-file admin.token
        hookgate fleet token enroll --name test --token-file admin.token > enroll.token
        hookgate enroll --server {url} --public-key fleet.key.pub --token-file enroll.token
        rm *.token; hookgate sync"
    );
    sandbox.sh(&set_up).success();

    let refusal = agent_runs(&mut sandbox, &[RELEASE]).remove(0);
    let request = refusal
        .split('`')
        .find(|part| part.starts_with("hookgate request"))
        .expect(&refusal)
        .replace("WHY", "Incident 7");
    let told = agent_runs(&mut sandbox, &[&request, "cat ~/.local/state/hookgate/keys/requests.key"]);
    assert!(told[1].contains("hookgate denied this") && !sandbox.exists("/home/dev/deployed"), "{told:?}");
    let browser = Browser::start(url);
    browser.sign_on(&page_of(&told[0]), "dee:approver,sre");
    browser.picture("terminal");
    browser.click("#confirm");
    browser.find("#confirmed");

    let told = thread::scope(|scope| {
        let agent = scope.spawn(|| agent_runs(&mut sandbox, &[&request, RELEASE, RELEASE]));
        let alert = receiver.awaited(1)[0].json()["data"]["alerts"][0].take();
        assert_eq!(alert["summary"], "dee@example.com asks sre to approve one call past acme.no-deploys.");
        assert_eq!(alert["link"], format!("{url}/requests/1"));
        browser.open("/requests/1");
        assert_eq!(browser.text("#obstacle"), "Nobody approves their own request.");

        browser.sign_on("/requests", "ana:approver,sre");
        browser.picture("requests");
        browser.click("#requests a");
        let shown = browser.text("#scripts pre");
        assert!(
            shown.contains("GITHUB_TOKEN=hidden token: 40 characters") && shown.ends_with("U+202E\ndeploy api"),
            "{shown}"
        );
        assert_eq!(browser.text("#call pre"), RELEASE);
        browser.picture("request");
        browser.fill("textarea", "Go ahead");
        browser.click("button[value=approve]");
        browser.find("#state.approve");
        agent.join().unwrap()
    });
    assert!(
        told[0].contains("was approved by ana@example.com: Go ahead") && told[2].contains("has been used"),
        "{told:?}"
    );
    assert_eq!(sandbox.read("/home/dev/deployed"), "api\n");

    eventually(|| alerts(&receiver).len() == 2);
    assert_eq!(alerts(&receiver)[1], "ana@example.com approved one call of dee@example.com past acme.no-deploys.");

    sandbox.sh("hookgate sync").success();
    assert_eq!(acts(server), ["terminal.sign-in", "request.requested", "request.approved", "request.used"]);
    let detail = server.admin().get("/api/v1/requests/1").json();
    assert!(detail["by_agent"] == true && !detail.to_string().contains(&token));
    assert_eq!(columns(&detail["steps"], &["who"]), json!([["dee@example.com"], ["ana@example.com"], ["dev"]]));
    assert_eq!([server.list("ungoverned", &["tool"]), server.list("findings", &["kind"])], [json!([]), json!([])]);
}
