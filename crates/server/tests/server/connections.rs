//! Peers that stall, and peers that only idle.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::Duration;

use crate::support::{Database, Server, eventually};

const HEALTH: &str = "GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n";

fn connect(server: &Server, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream
}

fn read_health(stream: &mut TcpStream) {
    let mut answer = Vec::new();
    while !answer.ends_with(b"\r\n\r\nok\n") {
        let mut byte = [0];
        stream.read_exact(&mut byte).unwrap();
        answer.extend(byte);
    }
}

/// Fails unless the server closes the connection.
fn rest(stream: TcpStream) -> String {
    std::io::read_to_string(stream).unwrap()
}

#[test]
fn a_peer_that_stops_writing_is_dropped_and_one_that_idles_is_kept() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--stall-timeout", "2s"]);
    let [mut idle, mut in_second_head] = [(); 2].map(|()| connect(&server, HEALTH));
    [&mut idle, &mut in_second_head].into_iter().for_each(read_health);
    in_second_head.write_all(b"GET /hea").unwrap();
    let in_body = |path: &str| {
        let token = &server.admin_token;
        connect(
            &server,
            &format!("POST {path} HTTP/1.1\r\nAuthorization: Bearer {token}\r\nContent-Length: 9\r\n\r\n{{"),
        )
    };
    let stalled = [
        connect(&server, ""),
        connect(&server, "GET /hea"),
        in_second_head,
        in_body("/api/v1/lint"),
        in_body("/hook/Stop"),
    ];
    let statuses = stalled.map(|stream| rest(stream).split(' ').nth(1).unwrap_or_default().to_owned());
    assert_eq!(statuses, ["", "", "", "408", "200"]);

    sleep(Duration::from_secs(1));
    idle.write_all(HEALTH.as_bytes()).unwrap();
    read_health(&mut idle);
}

#[test]
fn an_idle_connection_is_closed_in_the_end() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--idle-timeout", "2s"]);
    assert!(rest(connect(&server, HEALTH)).ends_with("ok\n"));
}

#[test]
fn a_peer_that_stops_reading_is_dropped() {
    let database = Database::sqlite();
    let server = Server::start(&database, &["--stall-timeout", "1s"]);
    let mut stream = connect(&server, "");
    stream.set_write_timeout(Some(Duration::from_millis(50))).unwrap();
    // Whole requests only, so that the server is never left waiting for the rest of one.
    let requests = "GET /sign-in HTTP/1.1\r\n\r\n".repeat(100);
    let mut unsent = requests.as_bytes();
    eventually(|| match stream.write(unsent) {
        Ok(sent) => {
            unsent = if sent < unsent.len() { &unsent[sent..] } else { requests.as_bytes() };
            false
        }
        Err(error) => error.kind() != ErrorKind::WouldBlock,
    });
}

#[test]
fn a_path_or_a_method_outside_the_table_is_refused_in_json() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    assert_eq!(server.stranger().get("/hooks").refusal(), (404, "there is no GET /hooks".into()));
    let reply = server.admin().try_send("DELETE", "/api/v1/hosts", b"").unwrap();
    assert_eq!([reply.header("allow"), reply.header("x-content-type-options")], ["GET,HEAD,POST", "nosniff"]);
    assert_eq!(reply.refusal(), (405, "there is no DELETE /api/v1/hosts".into()));
    assert_eq!(server.stranger().try_send("HEAD", "/api/v1/hosts", b"").unwrap().status, 401);
}
