//! Reaching a server that has a private authority, directly and through a proxy.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use hookgate_settings::Os;
use serde_json::json;

use crate::machine::{Machine, stderr, succeeded};
use crate::support::{Database, Server};

#[cfg(target_os = "linux")]
const CLIENT_AUTHORITIES: &str = "/etc/openssl/certs/hookgate.pem";

/// A script that makes the authority `NAME-ca.pem`, and under it `NAME.pem` with `NAME.key`.
pub fn certificates(name: &str) -> String {
    let request = "openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    format!(
        "{request} -subj /CN={name} -keyout {name}-ca.key -out {name}-ca.pem -addext basicConstraints=critical,CA:TRUE &&
         {request} -subj /CN=server -keyout {name}.key -out {name}.pem -CA {name}-ca.pem -CAkey {name}-ca.key \
            -addext subjectAltName=IP:127.0.0.1,DNS:fleet.test"
    )
}

/// A server with TLS, and a machine that holds its authority and a token.
fn start(database: &Database) -> (Server, Machine) {
    let machine = Machine::new();
    succeeded(Command::new("sh").args(["-c", &certificates("tls")]).current_dir(machine.path("")).output().unwrap());
    machine.write("token", &Server::start(database, &[]).issue(&json!({ "role": "enroll", "name": "test" })));
    let [cert, key] = ["tls.pem", "tls.key"].map(|file| machine.path(file).display().to_string());
    (Server::start(database, &["--tls-cert", &cert, "--tls-key", &key]), machine)
}

fn enroll(machine: &Machine, url: &str, options: &str, variables: &[(&str, &str)]) -> Output {
    let line = format!("enroll --root . --server {url} --public-key fleet.key.pub --token-file token {options}");
    machine.command(&line.split_whitespace().collect::<Vec<_>>()).envs(variables.iter().copied()).output().unwrap()
}

/// Tunnels every connection to `server`. Gives its own address, and the head of each request.
fn start_proxy(server: &Server) -> (String, Receiver<String>) {
    let (listener, (heads, seen)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let (address, target) = (listener.local_addr().unwrap(), server.url.replace("https://", ""));
    thread::spawn(move || {
        for mut client in listener.incoming().map(Result::unwrap) {
            let head = BufReader::new(&client).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            heads.send(head.collect::<Vec<_>>().join("\n")).unwrap();
            let server = TcpStream::connect(&target).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address.to_string(), seen)
}

#[test]
fn an_authority_in_ssl_cert_file_is_trusted_and_kept_for_the_timer() {
    let database = Database::sqlite();
    let (server, machine) = start(&database);
    assert!(stderr(&enroll(&machine, &server.url, "", &[])).contains("or enrol with --ca-cert"));
    let missing = enroll(&machine, &server.url, "", &[("SSL_CERT_FILE", "missing.pem")]);
    assert!(stderr(&missing).contains("SSL_CERT_FILE names no PEM certificate"));
    succeeded(enroll(&machine, &server.url, "", &[("SSL_CERT_FILE", "tls-ca.pem")]));
    machine.write("tls-ca.pem", "");
    assert!(machine.sync().0);
}

#[test]
fn the_proxy_is_kept_for_the_timer_where_only_root_reads_it() {
    let database = Database::sqlite();
    let (server, machine) = start(&database);
    let (address, seen) = start_proxy(&server);
    let proxy = format!("http://me:p%40ss@{address}");
    let output = enroll(&machine, "https://fleet.test", "--ca-cert tls-ca.pem", &[("https_proxy", &proxy)]);
    assert!(output.status.success() && !stderr(&output).contains("p%40ss"), "{}", stderr(&output));
    assert_eq!(seen.try_iter().count(), 1);

    assert!(machine.sync().0);
    let head = seen.try_recv().unwrap();
    assert!(head.starts_with("CONNECT fleet.test:443") && head.contains("Basic bWU6cEBzcw=="), "{head}");
    let holders = Command::new("grep").args(["-rl", "p%40ss", "."]).current_dir(machine.path("")).output().unwrap();
    let file = Os::current().managed_policy().replace("policy.toml", "fleet/host.json");
    assert_eq!(succeeded(holders), format!(".{file}\n"));
    assert_eq!(machine.path(&file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(target_os = "linux")]
#[test]
fn the_client_gets_the_authority_but_no_key_that_was_saved_with_it() {
    let database = Database::sqlite();
    let (server, machine) = start(&database);
    machine.write("both.pem", &(machine.read("tls-ca.key") + &machine.read("tls-ca.pem")));
    succeeded(enroll(&machine, &server.url, "--ca-cert both.pem", &[]));
    assert_eq!(machine.read(CLIENT_AUTHORITIES), machine.read("tls-ca.pem"));
    machine.succeed(&["uninstall", "--scope", "managed", "--root", "."]);
    assert!(!machine.path(CLIENT_AUTHORITIES).exists());
}
