//! The OpenAPI description, against the table of routes and against the server.

use std::fs;
use std::process::Command;

use hookgate_fleet::SecretKey;
use hookgate_model::Verdict;
use hookgate_server::route_list;
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Chain, Database, Host, Server, bundle, decision, event, tool_result};

const DOCUMENT: &str = "/api/v1/openapi.json";

#[test]
fn every_route_but_the_consoles_is_described_with_its_role() {
    let database = Database::sqlite();
    let document = Server::start(&database, &[]).admin().get(DOCUMENT).json();
    let routes: Vec<_> = route_list().filter(|(.., is_page)| !is_page).collect();
    for (method, path, role, _) in &routes {
        let operation = &document["paths"][path][method.to_lowercase()];
        assert!(operation["summary"].is_string(), "the handler of {method} {path} needs a doc comment");
        let statuses = operation["responses"].as_object().unwrap();
        assert!(statuses.keys().any(|status| status.starts_with('2')), "{method} {path} describes no answer");
        assert_eq!(operation["security"][0]["bearer"][0], json!(role), "{method} {path}");
    }
    let described = document["paths"].as_object().unwrap().values().map(|path| path.as_object().unwrap().len());
    assert_eq!(described.sum::<usize>(), routes.len());
    for reference in document.to_string().split("\"#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name} is not defined");
    }
}

/// Something of every kind, so that the answers are not all empty lists. Returns a token for each role of a machine.
fn populate(server: &Server) -> [(&'static str, String); 4] {
    server.publish(&bundle(&SecretKey::generate().unwrap(), 1, "include = [\"standard\"]"), "default").ok();
    let (host, mut chain) = (Host::enroll(server, "laptop"), Chain::new());
    host.upload(&[chain.record(&decision("denied", Verdict::Deny))]);
    host.upload(&chain.records(3)[1..]);
    let request =
        event("api_request", &json!({ "session.id": "s1", "model": "opus", "cost_usd": 0.5, "prompt": "hello" }));
    host.send_logs(&[tool_result("denied"), tool_result("unseen"), request]);
    host.report(&host.clean_report());
    let ([hook, _], enroll) =
        (server.hook_host("cloud"), server.issue(&json!({ "role": "enroll", "name": "many", "uses": 9999 })));
    [
        ("^/host/v1/enroll", enroll),
        ("^/host/v1/(?!enroll)", host.token),
        ("^/v1/", host.telemetry_token),
        ("^/hook/", hook),
    ]
}

/// `HOOKGATE_TEST_EXAMPLES` asks for a longer run.
#[test]
#[ignore = "needs Schemathesis; run scripts/test"]
fn schemathesis_finds_no_answer_that_differs_from_the_description() {
    let (database, folder) = (Database::sqlite(), TempDir::new().unwrap());
    let server = Server::start(&database, &["--rate-limit", "100000", "--keep-content", "1d"]);
    let headers = |token: &str| format!("headers = {{ Authorization = 'Bearer {token}' }}\n");
    let by_route = populate(&server)
        .map(|(paths, token)| format!("[[operations]]\ninclude-path-regex = '{paths}'\n{}", headers(&token)));
    // These go in the last table, which is the hook's. It answers 200 to a bad request too.
    let hook = ["negative_data_rejection", "ignored_auth", "missing_required_header", "unsupported_method"]
        .map(|check| format!("checks.{check}.enabled = false\n"))
        .concat();
    // A schema cannot say that a bundle must be signed, or that a group must exist.
    let checks = "checks.positive_data_acceptance.enabled = false\n";
    fs::write(
        folder.path().join("schemathesis.toml"),
        headers(&server.admin_token) + checks + &by_route.concat() + &hook,
    )
    .unwrap();
    // It would otherwise revoke the tokens that it runs with.
    let last = database.number("SELECT MAX(id) FROM credentials");
    database.execute(&format!(
        "CREATE TRIGGER keep BEFORE UPDATE OF revoked ON credentials WHEN old.id <= {last} BEGIN SELECT RAISE(IGNORE); END"
    ));
    let examples = std::env::var("HOOKGATE_TEST_EXAMPLES").unwrap_or("5".into());
    let mut command = Command::new(std::env::var_os("HOOKGATE_TEST_SCHEMATHESIS").expect("run scripts/test"));
    command.env_clear().current_dir(&folder).args(["run", &format!("{}{DOCUMENT}", server.url), "--seed", "1"]);
    command.args([
        "--max-examples",
        &examples,
        "--phases",
        "coverage,fuzzing",
        "--suppress-health-check",
        "all",
        "--no-color",
    ]);
    // The server would send alerts to whatever address was made up.
    command.args(["--exclude-name", "POST /api/v1/destinations"]);
    let output = command.output().unwrap();
    println!("{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_list_is_not_taken_for_an_empty_message() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let host = Host::enroll(&server, "laptop");
    let replies =
        [host.sync.post_json("/host/v1/report", &json!([])), host.telemetry.post_json("/v1/logs", &json!([]))];
    assert_eq!(replies.map(|reply| reply.status), [400; 2]);
}
