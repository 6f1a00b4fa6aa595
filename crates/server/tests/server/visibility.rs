//! A viewer who is limited to some groups of hosts learns nothing of the others, on any route.

use std::collections::BTreeSet;

use hookgate_fleet::SecretKey;
use hookgate_fleet::wire::Report;
use hookgate_ledger::Entry;
use hookgate_model::Verdict;
use hookgate_server::{route_list, tables_with_visibility};
use serde_json::json;

use crate::provider::Provider;
use crate::search::with_command;
use crate::support::{Chain, Database, Host, Server, bundle, decision, event, tool_result};

#[test]
fn every_table_says_which_of_its_rows_a_limited_viewer_sees() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Server::command();
    assert!(
        command.args(["admin-token", "--name", "a", "--data"]).arg(folder.path()).output().unwrap().status.success()
    );
    let file = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).min().unwrap();
    let database = rusqlite::Connection::open(file).unwrap();
    let mut query =
        database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").unwrap();
    let tables: BTreeSet<String> = query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert_eq!(tables, tables_with_visibility().map(str::to_owned).collect(), "see TABLES in db/visibility.rs");
}

/// A host of which everything has `mark` in it: its name, user, records, finding, ungoverned call and cost.
fn marked_host(server: &Server, group: &str, mark: &str) {
    let token = server.issue(&json!({ "role": "enroll", "name": "rollout", "group": group }));
    let host = Host::enroll_by(&server.bearing(&token), &format!("{mark}-laptop"));
    let entry = Entry {
        rules: vec![format!("{mark}.rule")],
        session_id: Some(format!("{mark}-session")),
        ..decision(mark, Verdict::Deny)
    };
    host.upload_as(&format!("{mark}-user"), &[Chain::new().record(&with_command(&format!("make {mark}"), entry))]);
    let cost = json!({ "user.email": format!("{mark}@example.com"), "model": format!("{mark}-model"), "cost_usd": 1 });
    host.send_logs(&[tool_result(&format!("{mark}-call")), event("api_request", &cost)]);
    host.report(&Report { drift: vec![format!("{mark} drifted")], ..host.clean_report() });
}

#[test]
#[ignore = "needs the provider and PostgreSQL; run scripts/test"]
fn no_page_export_or_route_shows_another_group() {
    for database in [Database::sqlite(), Database::postgres()] {
        let provider = Provider::start();
        let server = provider.server(&database, &["leads=viewer:default"], &[]);
        let key = SecretKey::generate().unwrap();
        server.publish(&bundle(&key, 1, "# hidden\n[fleet]\nupload_content = true\n"), "canary").ok();
        server.publish(&bundle(&key, 2, "# visible\n[fleet]\nupload_content = true\n"), "default").ok();
        marked_host(&server, "canary", "hidden");
        marked_host(&server, "default", "visible");
        let person = server.signed_on("lee:leads");
        let (token, admin) = (server.bearing(&person.own_token("viewer")), server.signed_in(&server.admin_token));

        let mut closed = Vec::new();
        let routes = route_list().filter(|(method, _, role, _)| method == "GET" && *role == Some("viewer"));
        for (_, pattern, _, is_page) in routes.filter(|route| !route.1.ends_with("openapi.json")) {
            let (limited, whole) = if is_page { (&person, admin.clone()) } else { (&token, server.admin()) };
            let (start, end) = pattern
                .split_once('{')
                .map_or((&*pattern, ""), |(start, rest)| (start, rest.split_once('}').unwrap().1));
            let names: &[&str] = if start == pattern { &[""] } else { &["1", "2"] };
            for path in names.iter().map(|name| format!("{start}{name}{end}")) {
                let (seen, all) = (limited.get(&path), whole.get(&path));
                let shown = seen
                    .text
                    .split("</style>")
                    .last()
                    .unwrap()
                    .replace("type=\"hidden\"", "")
                    .replace("aria-hidden", "");
                assert!(!shown.contains("hidden") && seen.status < 500, "{path}: {shown}");
                if seen.status == 403 {
                    closed.push(path);
                } else if !path.ends_with('1') {
                    assert_eq!(
                        shown.contains("visible"),
                        all.text.split("</style>").last().unwrap().contains("visible"),
                        "{path}"
                    );
                }
            }
        }
        assert_eq!(closed, ["/metrics", "/api/v1/admin-ledger", "/api/v1/admin-ledger/verify", "/admin"]);
        assert_eq!(
            ["hosts/1", "decisions/1", "bundles/1"].map(|path| token.get(&format!("/api/v1/{path}")).status),
            [404; 3]
        );
        let models =
            |caller: &crate::support::Caller| caller.get("/api/v1/usage").json()["models"].as_array().unwrap().len();
        assert_eq!((models(&token), models(&server.admin())), (1, 2));
        let replayed = token.post("/api/v1/replay", "default = 'allow'").ok().text;
        assert!(replayed.contains("visible") && !replayed.contains("hidden"), "{replayed}");
    }
}
