//! The console in a browser.

use hookgate_fleet::SecretKey;
use hookgate_fleet::wire::Report;
use hookgate_ledger::{Action, ActionKind, Entry};
use hookgate_model::Verdict::{self, Allow, Approve, Ask, Deny};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::search::with_command;
use crate::support::{Chain, Database, Host, Server, bundle, decision, event, eventually, tool_result};
use crate::webdriver::Browser;

const MARKUP: &str = "<img src=x id=injected>\"'></td></textarea>\u{202e}";
const POLICY: &str = "include = [\"standard\"]\n\n[fleet]\nupload_content = true\n";
const NO_KUBECTL: &str = "\n[[rule]]\nid = \"acme.no-kubectl\"\nverdict = \"deny\"\nreason = \"Use the pipeline.\"\ncommand = { program = \"kubectl\" }\n";

pub fn call(id: &str, (verdict, rule, command): (Verdict, &str, &str)) -> Entry {
    let mut entry = with_command(command, Entry { rules: vec![rule.into()], ..decision(id, verdict) });
    let action = Action {
        kind: ActionKind::Run,
        origin: None,
        target: command.into(),
        verdict: Some(verdict),
        rules: vec![rule.into()],
    };
    entry.content.as_mut().unwrap().actions.push(action);
    entry
}

/// A week of a small simulated fleet.
pub fn populate(server: &Server) {
    const CALLS: [(u32, (Verdict, &str, &str)); 9] = [
        (40, (Allow, "standard.shell", "cargo test --workspace")),
        (25, (Allow, "standard.shell", "npm run build")),
        (9, (Allow, "standard.shell", "kubectl get pods")),
        (16, (Approve, "acme.read-only-git", "git status")),
        (4, (Ask, "git.discard-changes", "git reset --hard")),
        (2, (Ask, "network.pipe-to-shell", "curl https://example.com/install | sh")),
        (2, (Deny, "secrets.read", "cat .env")),
        (1, (Deny, "git.force-push", "git push --force origin main")),
        (1, (Deny, "cloud.destroy", "terraform destroy")),
    ];
    let key = SecretKey::generate().unwrap();
    server.publish(&bundle(&key, 6, POLICY), "default").ok();
    server.publish(&bundle(&key, 7, &format!("{POLICY}{NO_KUBECTL}")), "canary").ok();
    let calls: Vec<_> = CALLS.iter().flat_map(|(weight, call)| (0..*weight).map(|_| *call)).collect();
    for number in 0..12 {
        let group = if number < 3 { "canary" } else { "default" };
        let token = server.issue(&json!({ "role": "enroll", "name": "rollout", "group": group }));
        let (host, mut chain) =
            (Host::enroll_by(&server.bearing(&token), &format!("laptop-{number:02}")), Chain::new());
        let (user, mut lines, mut requests) = (format!("dev{number:02}"), Vec::new(), Vec::new());
        for (days_ago, count) in (0..7).rev().zip([34, 41, 12, 7, 38, 46, 43]) {
            let time = Timestamp::now() - SignedDuration::from_hours(24 * days_ago);
            let session = format!("day-{days_ago}");
            for _ in 0..count {
                let seq = chain.head.seq as usize;
                let entry = call(&format!("toolu_{seq}"), calls[(seq * 37 + number * 11) % calls.len()]);
                lines.push(chain.record_at(time, &Entry { session_id: Some(session.clone()), ..entry }));
            }
            let model = ["claude-opus", "claude-sonnet", "claude-sonnet"][number % 3];
            let cost = f64::from(count) * (0.09 + 0.013 * ((days_ago + number as i64) % 5) as f64);
            let figures = json!({ "session.id": session, "user.email": format!("{user}@example.com"), "model": model, "input_tokens": count * 9100, "output_tokens": count * 840, "cost_usd": cost });
            requests.push(event("api_request", &figures));
            requests.last_mut().unwrap()["timeUnixNano"] = time.as_nanosecond().to_string().into();
        }
        lines.drain(if number == 4 { 20..23 } else { 0..0 });
        host.upload_as(&user, &lines);
        requests.extend(["toolu_x1", "toolu_x2", "toolu_x3"].map(tool_result).into_iter().filter(|_| number == 8));
        host.send_logs(&requests);
        std::thread::sleep(std::time::Duration::from_millis(2));
        let drift = (number == 8)
            .then(|| "/etc/hookgate/policy.toml had been edited: put back".to_owned())
            .into_iter()
            .collect();
        let report = Report { drift, ..host.clean_report() };
        host.report(&Report { bundle_version: if number == 2 { 6 } else { report.bundle_version }, ..report });
    }
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn an_administrator_works_through_the_console() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    populate(&server);
    let browser = Browser::start(&server.url);
    browser.open("/");
    browser.picture("sign-in");
    browser.fill("[name=token]", &server.admin_token);
    browser.click("button");
    assert_eq!(browser.text(".tiles [href='/ungoverned'].bad b"), "3");
    assert_eq!(browser.read(&(browser.find("body") + "/css/display")), "flex", "the style sheet was not applied");
    browser.resize(1280, 850);
    browser.picture("overview");
    for (name, path, shown) in [
        ("hosts", "/hosts", "assigned v7"),
        ("host", "/hosts/5", "records 21 to 23 never arrived"),
        ("ungoverned", "/ungoverned", "toolu_x1"),
        ("map", "/map", "Attempts refused"),
        ("usage", "/usage", "dev03@example.com"),
        ("policy", "/policy", "2 of 3"),
        ("diff", "/policy/7", "+id = \"acme.no-kubectl\""),
        ("admin", "/admin", "entries verify"),
    ] {
        browser.open(path);
        browser.picture(name);
        assert!(browser.text("main").contains(shown), "{path}");
    }

    browser.open("/decisions");
    browser.picture("decisions");
    browser.fill("[name=text]", "terraform");
    browser.click("main button");
    browser.find("[name=text][value=terraform]");
    browser.click("td a");
    assert_eq!(browser.text("dd .pill"), "deny");
    browser.picture("story");

    browser.open("/replay?version=7");
    browser.fill("[name=host]", "1");
    browser.click("main button");
    assert!(browser.text("main table").contains("acme.no-kubectl"));
    browser.picture("replay");

    browser.open("/lint");
    browser.fill("textarea", "{\"disableAllHooks\": true}");
    browser.click("main button");
    assert!(browser.text("main table").contains("anti-tamper"));
    browser.picture("lint");

    browser.open("/findings");
    browser.picture("findings");
    browser.click("td button");
    eventually(|| server.list("findings", &["kind"]) == json!([["gap"]]));

    // What a host sends is shown as text on every page that has it.
    let name = MARKUP.replace('\u{202e}', "");
    let host = Host::enroll(&server, &name);
    let entry =
        Entry { tool: Some(MARKUP.into()), session_id: Some(MARKUP.into()), ..call(MARKUP, (Deny, MARKUP, MARKUP)) };
    host.upload(&[Chain::new().record(&entry)]);
    host.send_logs(&[tool_result(MARKUP), event("api_request", &json!({ "model": MARKUP, "user.email": MARKUP }))]);
    std::thread::sleep(std::time::Duration::from_millis(2));
    host.report(&Report { drift: vec![MARKUP.into()], hookgate_version: MARKUP.into(), ..host.clean_report() });
    let story = format!("/decisions/{}", server.list("decisions", &["id"])[0][0]);
    let echoed = format!("/decisions?{}", serde_urlencoded::to_string([("text", &name)]).unwrap());
    for path in [
        "/",
        "/hosts",
        "/hosts/13",
        "/decisions",
        &story,
        &echoed,
        "/ungoverned",
        "/findings",
        "/map?host=13",
        "/usage",
        "/people",
        "/sessions",
        "/admin",
    ] {
        browser.open(path);
        let source = browser.read("/source");
        assert!(source.contains("&lt;img src=x id=injected&gt;"), "{path} does not show the text");
        assert!(!source.contains("id=\"injected\"") && !source.contains('\u{202e}'), "{path}");
    }
    assert_eq!(browser.command("/se/log", &json!({ "type": "browser" })), json!([]));
}
