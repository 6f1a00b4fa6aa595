//! Closed by default: credentials, roles, transport and limits.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use hookgate_fleet::wire;
use hookgate_server::route_list;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::json;

use crate::machine::{Machine, failed_start, new_admin_token, stderr, succeeded};
use crate::support::{Chain, Database, Host, Server, eventually, make_certificate};

on_both!(
    each_route_takes_its_own_role_and_no_other,
    a_token_ends_when_it_is_revoked_expired_or_used_up,
    the_first_admin_token_is_shown_once_and_stored_hashed,
    administrative_acts_form_a_chain_that_shows_an_edit,
);

fn each_route_takes_its_own_role_and_no_other(database: &Database) {
    let server = Server::start(database, &["--behind-proxy"]);
    let (host, [hook, _]) = (Host::enroll(&server, "laptop"), server.hook_host("cloud"));
    let issue = |role| (role, server.issue(&json!({ "role": role, "name": "test" })));
    let tokens = [
        issue("viewer"),
        issue("enroll"),
        issue("admin"),
        ("telemetry", host.telemetry_token),
        ("hook", hook),
        ("host", host.token),
    ];
    let viewer = server.signed_in(&tokens[0].1);
    let open: Vec<_> = route_list().filter(|route| route.2.is_none()).map(|route| route.1).collect();
    assert_eq!(open, ["/healthz", "/sign-in", "/sign-in", "/sign-in/provider", "/sign-in/callback"]);

    // Leaving ends the host's tokens, so it is tried last.
    let mut routes: Vec<_> = route_list().collect();
    routes.sort_by_key(|route| route.1 == hookgate_fleet::wire::LEAVE);
    for (index, (method, pattern, role, is_page)) in routes.into_iter().enumerate() {
        let Some(role) = role.filter(|role| *role != "hook") else { continue };
        let path = pattern.replace("{id}", "999").replace("{version}", "999").replace("{name}", "none");
        let status = |caller: crate::support::Caller| {
            caller.with("X-Forwarded-For", &format!("192.0.2.{index}")).try_send(&method, &path, b"").unwrap().status
        };
        let unknown = if is_page { 303 } else { 401 };
        assert_eq!([status(server.stranger()), status(server.bearing("guess"))], [unknown; 2], "{method} {path}");
        if is_page {
            assert_eq!(status(server.admin()), 303, "{path} took a bearer token");
            assert!(["viewer", "member"].contains(&role) || status(viewer.clone()) == 403, "{method} {path}");
            continue;
        }
        assert_eq!(status(viewer.clone()), 401, "{path} took a cookie");
        for (held, token) in &tokens {
            let (status, fits) = (status(server.bearing(token)), *held == role || (*held, role) == ("admin", "viewer"));
            let refusal = if path.starts_with("/v1/") { 401 } else { 403 };
            assert!(
                if fits { ![401, 403, 503].contains(&status) } else { status == refusal },
                "{held} on {method} {path}: {status}"
            );
        }
    }
}

fn a_token_ends_when_it_is_revoked_expired_or_used_up(database: &Database) {
    let server = Server::start(database, &[]);
    let viewer = server.admin().post_json("/api/v1/tokens", &json!({ "role": "viewer", "name": "auditor" })).json();
    let token = viewer["token"].as_str().unwrap();
    let session = server.signed_in(token);
    let statuses = || [server.bearing(token).get("/api/v1/hosts").status, session.get("/hosts").status];
    assert_eq!(statuses(), [200, 200]);
    server.admin().post(&format!("/api/v1/tokens/{}/revoke", viewer["id"]), "").ok();
    assert_eq!(statuses(), [401, 303]);

    let enroll =
        |token: &str| server.bearing(token).post_json(wire::ENROLL, &json!({ "name": "a", "os": "linux" })).status;
    let twice = server.issue(&json!({ "role": "enroll", "name": "pair", "uses": 2 }));
    assert_eq!([enroll(&twice), enroll(&twice), enroll(&twice)], [200, 200, 401]);
    let brief = server.issue(&json!({ "role": "enroll", "name": "brief", "expires_in": "1ms" }));
    std::thread::sleep(std::time::Duration::from_millis(5));
    assert_eq!(enroll(&brief), 401);

    let host = Host::enroll(&server, "stolen");
    server.admin().post(&format!("/api/v1/hosts/{}/revoke", host.id), "").ok();
    assert_eq!(
        [host.sync.get(wire::STATE).status, host.telemetry.post_json("/v1/logs", &json!({})).status],
        [401, 401]
    );
}

fn the_first_admin_token_is_shown_once_and_stored_hashed(database: &Database) {
    let (first, second) = (Server::start(database, &[]), Server::start(database, &[]));
    assert_eq!(second.admin_token, "");
    second.bearing(&first.admin_token).get("/api/v1/hosts").ok();
    let secret = first.admin_token.rsplit('_').next().unwrap();
    assert_eq!(database.number(&format!("SELECT COUNT(*) FROM credentials WHERE digest LIKE '%{secret}%'")), 0);

    first.bearing(&new_admin_token(database)).get("/api/v1/tokens").ok();
}

fn administrative_acts_form_a_chain_that_shows_an_edit(database: &Database) {
    let server = Server::start(database, &[]);
    let host = Host::enroll(&server, "laptop");
    server.admin().post_json(&format!("/api/v1/hosts/{}/group", host.id), &json!({ "group": "canary" })).ok();
    let expected = json!([
        ["first admin (token 1)", "host.move", "host 1, laptop, to group canary"],
        ["test (token 2)", "host.enroll", "host 1, laptop, in group default"],
        ["first admin (token 1)", "token.create", "enroll token 2, test"],
        ["server", "token.create", "admin token 1, first admin"],
    ]);
    assert_eq!(server.list("admin-ledger", &["actor", "act", "detail"]), expected);
    let first_bad = || server.admin().get("/api/v1/admin-ledger/verify").json()["first_bad"].clone();
    assert_eq!(first_bad(), json!(null));
    database.execute("UPDATE admin_acts SET actor = 'nobody' WHERE seq = 3");
    assert_eq!(first_bad(), json!(3));
}

#[test]
fn the_manual_lists_every_route_of_the_api_with_its_role() {
    let manual = include_str!("../../../../docs/api.md");
    let rows = manual.lines().filter(|line| line.starts_with("| `GET ") || line.starts_with("| `POST "));
    let mut listed: Vec<_> =
        rows.map(|row| row.split('|').skip(1).take(2).map(str::trim).collect::<Vec<_>>().join(" ")).collect();
    let routes = route_list().filter(|(.., is_page)| !is_page);
    let mut served: Vec<_> =
        routes.map(|(method, path, role, _)| format!("`{method} {path}` {}", role.unwrap_or("none"))).collect();
    listed.sort();
    served.sort();
    assert_eq!(listed, served);
}

#[test]
fn plain_http_is_for_loopback_only() {
    let database = Database::sqlite();
    assert!(failed_start(&database, "0.0.0.0:0").contains("give --tls-cert and --tls-key, or --behind-proxy"));

    // This server still, but by an address that is not loopback's.
    let (server, machine) = (Server::start(&database, &[]), Machine::new());
    machine.write("token", &server.issue(&json!({ "role": "enroll", "name": "test" })));
    let refused = machine.enroll(&server.url.replace("127.0.0.1", "0.0.0.0"), &[]);
    assert!(!refused.status.success() && stderr(&refused).contains("must be an https:// URL"));
}

#[test]
#[ignore = "needs OpenSSL; run scripts/test"]
fn a_host_syncs_over_tls_only_with_a_server_that_it_trusts() {
    let (database, machine) = (Database::sqlite(), Machine::new());
    let mut openssl = Command::new("openssl");
    openssl.current_dir(machine.path(""));
    make_certificate(openssl);
    machine.write("token", &Server::start(&database, &[]).issue(&json!({ "role": "enroll", "name": "test" })));
    let [cert, key] = ["cert.pem", "key.pem"].map(|name| machine.path(name).display().to_string());
    let server = Server::start(&database, &["--tls-cert", &cert, "--tls-key", &key]);

    assert!(stderr(&machine.enroll(&server.url, &[])).contains("UnknownIssuer"));
    succeeded(machine.enroll(&server.url, &["--ca-cert", "cert.pem"]));
    assert!(machine.sync().0);
}

#[test]
fn a_body_is_limited_before_and_after_unzipping() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let (host, body) = (Host::enroll(&server, "laptop"), vec![b'\n'; wire::MAX_UPLOAD_BYTES + 1]);
    let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
    zipped.write_all(&body[..1 << 20]).unwrap();
    let zipped = zipped.finish().unwrap().repeat(9);
    let (path, too_large) =
        ("/host/v1/records?account=dev", (413, "the body is larger than the limit of 8192 KiB".into()));
    assert_eq!(host.sync.post(path, &body).refusal(), too_large);
    assert_eq!(host.sync.with("Content-Encoding", "gzip").post(path, zipped).refusal(), too_large);
    assert_eq!(host.sync.with("Content-Encoding", "gzip").post(path, "plain").status, 400);
    assert_eq!(host.sync.with("Content-Encoding", "br").post(path, "plain").status, 415);
}

#[test]
fn stalled_uploads_hold_up_only_their_own_sender() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let (host, client) = (Host::enroll(&server, "laptop"), server.bearing(&server.hook_host("cloud")[0]));
    let mut stalled = Vec::new();
    let padded = |text: &str| text.to_owned() + &" ".repeat(4000);
    eventually(|| {
        assert!(stalled.len() < 40, "uploads take memory without limit");
        let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        let head = format!("Host: x\r\nAuthorization: Bearer {}\r\nContent-Length: {}", host.telemetry_token, 8 << 20);
        write!(stream, "POST /v1/logs HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        // One that finds no room is hung up on.
        let _ = stream.write_all(&vec![0; (8 << 20) - 1]);
        stalled.push(stream);
        host.telemetry.post("/v1/logs", vec![0; 8 << 20]).status == 503
    });
    Host::enroll(&server, "other")
        .sync
        .post("/host/v1/records?account=dev", Chain::new().records(2000).join("\n"))
        .ok();
    let read = r#"{"cwd": "/home/dev/app", "tool_name": "Bash", "tool_input": {"command": "ls"}, "hook_event_name": "PreToolUse"}"#;
    assert_eq!(client.post("/hook/PreToolUse", padded(read)).json(), json!({}));
    server.admin().post("/api/v1/lint", padded("{}")).ok();
}

#[test]
fn a_limit_that_would_not_hold_is_refused() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let refusal = |path, body| server.admin().post_json(path, &body).refusal();
    let unscoped = (400, "only an enroll token has a group or uses; others see the whole fleet".to_owned());
    assert_eq!(refusal("/api/v1/tokens", json!({ "role": "viewer", "name": "a", "group": "canary" })), unscoped);
    assert_eq!(refusal("/api/v1/tokens", json!({ "role": "admin", "name": "a", "uses": 1 })), unscoped);
    assert!(refusal("/api/v1/hosts", json!({ "name": "a", "grup": "strict" })).1.contains("unknown field `grup`"));
}

#[test]
fn one_token_past_its_rate_holds_up_no_other() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--rate-limit", "1"]);
    let host = Host::enroll(&server, "laptop");
    let limited = (0..200).map(|_| host.sync.get(wire::STATE)).find(|reply| reply.status != 200).unwrap();
    assert_eq!((limited.status, limited.header("retry-after")), (429, "2"));
    let metrics = server.admin().get("/metrics").ok().text;
    assert!(metrics.contains("hookgate_requests_total{route=\"/host/v1/state\",status=\"429\"} 1\n"), "{metrics}");
    assert!(metrics.contains("\nhookgate_hosts 1\n"), "{metrics}");
}

#[test]
fn shutdown_finishes_the_upload_in_flight() {
    let database = Database::sqlite();
    let mut server = Server::start(&database, &[]);
    let (token, body) = (Host::enroll(&server, "laptop").token, Chain::new().records(3).join("\n"));
    let address = server.url.trim_start_matches("http://").to_owned();
    let mut stream = TcpStream::connect(&address).unwrap();
    let head =
        format!("Host: x\r\nAuthorization: Bearer {token}\r\nExpect: 100-continue\r\nContent-Length: {}", body.len());
    write!(stream, "POST /host/v1/records?account=dev HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    kill(Pid::from_raw(server.process.id().cast_signed()), Signal::SIGTERM).unwrap();
    eventually(|| TcpStream::connect(&address).is_err());
    stream.write_all(body.as_bytes()).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().starts_with("HTTP/1.1 200"));
    assert!(server.process.wait().unwrap().success());
    let Database::Sqlite(folder) = &database else { panic!() };
    assert!(!folder.path().join("hookgate.db-wal").exists(), "a copy of the one file would lack records");
    assert_eq!(database.number("SELECT COUNT(*) FROM records"), 3);
}
