//! Every page on a phone and on a laptop, with long names.

use std::fs;

use hookgate_fleet::SecretKey;
use hookgate_fleet::wire::Report;
use hookgate_ledger::{Entry, Trial};
use hookgate_model::Verdict::Deny;
use serde_json::json;

use crate::browser::{call, populate};
use crate::provider::Provider;
use crate::support::{Chain, Database, Host, Server, bundle, event, tool_result};
use crate::webdriver::Browser;

const PHONE: u32 = 390;
const LAPTOP: u32 = 1280;
/// What is wrong with the page's layout, as a list.
const FAULTS: &str = "
    const faults = [], all = selector => [...document.querySelectorAll(selector)], isPhone = innerWidth < 500;
    if (document.documentElement.scrollWidth > innerWidth) faults.push('the page scrolls sideways');
    if (isPhone && all('aside')[0].offsetHeight > 70) faults.push('the menu is tall');
    for (const table of all(isPhone ? 'table.list' : 'table')) {
        const card = table.closest('.card');
        if (card && card.scrollWidth > card.clientWidth) faults.push('columns are pushed out: ' + table.innerText.slice(0, 40));
    }
    for (const cell of all('td')) {
        const text = cell.innerText.trim();
        if (text.length > 12 && cell.offsetWidth < 60) faults.push('a cell is too narrow: ' + text);
    }
    return faults;";

fn add_long_names(server: &Server) {
    let name = format!("{}.build-farm.eu-central-1.corp.example.com", "averyveryverylonghostname".repeat(5));
    let (email, rule) = (format!("{}@example.com", "firstname.lastname".repeat(4)), "acme.long".repeat(8));
    let (host, account) = (Host::enroll(server, &name), "serviceaccount".repeat(4));
    let entry = call("long", (Deny, &rule, &format!("curl https://example.com/{}", "path".repeat(50))));
    let trial = Some(Trial { verdict: Deny, rules: vec![rule] });
    let tool = Some(format!("mcp__{}__query", "longserver".repeat(5)));
    host.upload_as(&account, &[Chain::new().record(&Entry { tool, trial, ..entry })]);
    let cost = json!({ "session.id": "s1", "user.email": email, "model": "claude-opus", "input_tokens": 900, "cost_usd": 99.5 });
    host.send_logs(&[tool_result("long"), tool_result("stray"), event("api_request", &cost)]);
    host.report(&Report { drift: vec![format!("/etc/{name} had been edited")], ..host.clean_report() });
    server.issue(&json!({ "role": "viewer", "name": name }));
    let destination = json!({ "name": name, "format": "json", "url": "http://127.0.0.1:9/" });
    server.admin().post_json("/api/v1/destinations", &destination).ok();
    server.admin().post_json("/api/v1/groups", &json!({ "name": "longgroup".repeat(7) })).ok();
}

#[test]
#[ignore = "needs Chromium and the provider; run scripts/test"]
fn every_page_fits_a_phone_and_a_laptop() {
    let (database, provider) = (Database::sqlite(), Provider::start());
    let server = provider.server(&database, &["admins=admin"], &[]);
    populate(&server);
    add_long_names(&server);
    let browser = Browser::start(&server.url);
    browser.sign_on("/", "ada:admins");
    let newest = |list: &str| server.list(list, &["id"])[0][0].to_string();
    let mut paths = vec!["/decisions?until=soon".to_owned(), "/sessions/1".to_owned()];
    for (method, path, role, is_page) in hookgate_server::route_list() {
        let list = path.split('/').nth(1).unwrap();
        // Approval's own pages need a request, and its tests look at them.
        let is_left_out = path.ends_with("/export") || ["/requests/{id}", "/terminals/{id}"].contains(&path.as_str());
        if method == "GET" && is_page && role.is_some() && !is_left_out {
            paths.push(if path.contains("{id}") {
                path.replace("{id}", &newest(list))
            } else {
                path.replace("{version}", "7")
            });
        }
    }
    let mut faults = Vec::new();
    for path in &paths {
        browser.open(path);
        for (width, height) in [(PHONE, 1100), (LAPTOP, 800)] {
            browser.resize(width, height);
            browser.picture(&format!("{width}{}", path.replace(['/', '?', '='], "-")));
            let found = browser.measure(FAULTS);
            faults.extend(found.as_array().unwrap().iter().map(|fault| format!("{path} at {width}: {fault}")));
        }
    }
    browser.resize(PHONE, 844);
    browser.click("[for=menu]");
    browser.picture("menu");
    assert!(browser.measure("return document.querySelector('aside').offsetHeight").as_u64().unwrap() < 500);
    assert_eq!(browser.read(&(browser.find("aside form a") + "/css/color")), "rgba(219, 227, 240, 1)");
    assert_eq!(faults, Vec::<String>::new());
}

#[test]
#[ignore = "needs Chromium; run scripts/test"]
fn forms_survive_a_mistake_and_a_reload_in_a_browser() {
    let (database, folder) = (Database::sqlite(), tempfile::tempdir().unwrap());
    let server = Server::start(&database, &[]);
    let browser = Browser::start(&server.url);
    browser.open("/policy");
    browser.fill("[name=token]", &server.admin_token);
    browser.click("button");
    let file = folder.path().join("bundle.json");
    fs::write(&file, bundle(&SecretKey::generate().unwrap(), 3, "default = 'allow'")).unwrap();
    browser.fill("[type=file]", file.to_str().unwrap());
    browser.fill("[name=group]", "x");
    browser.click("button.primary");
    assert!(browser.text(".problem").contains("there is no group"));
    browser.picture("wrong-value");
    browser.command(&(browser.find("[name=group]") + "/clear"), &json!({}));
    browser.fill("[name=group]", "default");
    browser.click("button.primary");
    browser.find("[action='/policy/3/assign']");

    browser.open("/admin");
    browser.fill("[name=name]", "rollout");
    browser.click("button.primary");
    assert!(browser.text("#enrol").contains(&server.url));
    browser.picture("token");
    let token = browser.text("pre");
    browser.command("/refresh", &json!({}));
    assert_eq!((browser.text("pre"), server.list("tokens", &["id"])), (token, json!([[2], [1]])));

    browser.open("/admin");
    browser.click("td summary");
    browser.picture("revoke");
    assert_eq!(server.list("tokens", &["revoked"])[0], json!([null]));
    browser.click("td button");
    assert_eq!(browser.text("td .pill"), "revoked");
}
