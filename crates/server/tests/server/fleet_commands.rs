//! `hookgate fleet`, and the manual's recipe for policy in Git.

use std::fs;
use std::process::{Command, Output};

use hookgate_fleet::wire::Report;
use serde_json::{Value, json};

use crate::machine::{HOOKGATE, Machine, stderr, succeeded};
use crate::support::{Database, Host, Server, columns, make_certificate};

const POLICY: &str = "include = ['standard']\n[fleet]\nupload_content = true\n";
const NO_CURL: &str = "[[rule]]\nid = 'no-curl'\nverdict = 'deny'\nreason = 'No.'\ncommand = 'curl'\n";

fn fleet(machine: &Machine, server: &Server, token: &str, words: &str) -> Output {
    let mut command = machine.command(&["fleet"]);
    command
        .args(words.split(' '))
        .env("HOOKGATE_SERVER", &server.url)
        .env("HOOKGATE_API_TOKEN", token)
        .output()
        .unwrap()
}

#[test]
fn the_recipe_for_policy_in_git_checks_signs_publishes_and_promotes() {
    let database = Database::sqlite();
    let server = Server::start(&database, &[]);
    let (machine, viewer) =
        (Machine::enrolled(&server, "default"), server.issue(&json!({ "role": "viewer", "name": "ci" })));
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/policy-in-git.md")).unwrap();
    let steps = manual.split_once("## Policy in Git").unwrap().1.split("```sh\n").skip(1);
    let [check, publish, promote] =
        Vec::from_iter(steps.map(|rest| rest.split("```").next().unwrap())).try_into().unwrap();
    let job = |script: &str, token: &str| {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).env_clear().current_dir(machine.path("")).env("HOME", machine.path("home/dev"));
        shell.env("PATH", HOOKGATE.parent().unwrap()).env("FLEET_KEY", machine.path("fleet.key"));
        shell.env("HOOKGATE_SERVER", &server.url).env("HOOKGATE_API_TOKEN", token).output().unwrap()
    };

    machine.write("acme.toml", POLICY);
    assert!(stderr(&job(check, &viewer)).contains("no call was replayed"));
    assert!(stderr(&job(publish, &viewer)).contains("admin"));
    succeeded(job(&[publish, promote].concat(), &server.admin_token));
    assert!(machine.sync().0);
    machine.hook("curl https://example.com");
    machine.hook("ls");
    assert!(machine.sync().0);

    machine.write("acme.toml", &POLICY.replace("'standard'", "'standard', 'rules.toml'"));
    machine.write("rules.toml", NO_CURL);
    let report = succeeded(job(check, &viewer));
    assert!(report.contains("allow -> deny  no-curl") && report.contains("1 of 2 verdicts would change"), "{report}");
    assert!(!job(&check.replace("--max-changes 50", "--max-changes 0"), &viewer).status.success());
    succeeded(job(publish, &server.admin_token));
    assert!(machine.sync().0 && !machine.policy().contains("no-curl"));
    succeeded(job(&format!("VERSION=2\n{promote}"), &server.admin_token));
    assert!(machine.sync().0 && machine.hook("curl https://example.com").contains("deny"));
}

#[test]
fn tokens_are_made_and_lists_are_whole_and_printable() {
    let database = Database::sqlite();
    let (server, machine) = (Server::start(&database, &["--rate-limit", "10000"]), Machine::new());
    let admin = |words: &str| succeeded(fleet(&machine, &server, &server.admin_token, words));
    let enroller = server.bearing(admin("token enroll --name rollout --uses 1001").trim());
    let hosts: Vec<_> = (0..1001).map(|number| Host::enroll_by(&enroller, &format!("host-{number}"))).collect();
    hosts[0].report(&Report { drift: vec!["edited \x1b[2J\u{202e}".into()], ..hosts[0].clean_report() });

    let listed = |words: &str| serde_json::from_str::<Value>(&admin(&format!("{words} --json"))).unwrap();
    assert_eq!(listed("hosts").as_array().unwrap().len(), 1001);
    assert_eq!(columns(&listed("hosts --limit 2"), &["name"]), json!([["host-1000"], ["host-999"]]));
    assert_eq!(listed("hosts --name a&b=c"), json!([]));
    assert_eq!(columns(&listed("findings --kind drift"), &["host"]), json!([["host-0"]]));
    let (table, findings) = (admin("hosts --name host-1000"), admin("findings"));
    assert!(table.starts_with("ID    NAME       GROUP") && table.contains("\n1001  host-1000  default"), "{table}");
    assert!(table.contains("  HEALTH\n") && table.ends_with("  ungoverned\n"), "{table}");
    assert!(findings.contains("edited") && !findings.contains(['\x1b', '\u{202e}']), "{findings}");
    assert_eq!(admin("requests"), "No requests match.\n");

    // As an editor on Windows saves it.
    machine.write("viewer.token", &format!("\u{feff}{}\r\n", admin("token viewer --name siem --expires-in 1h").trim()));
    assert!(
        succeeded(fleet(&machine, &server, "", "grant-key --token-file viewer.token"))
            .starts_with("hookgate-public-1:")
    );
}

#[test]
fn each_mistake_is_named() {
    let database = Database::sqlite();
    let (server, machine) = (Server::start(&database, &[]), Machine::new());
    let admin = server.admin_token.as_str();
    for (token, words, expected) in [
        ("", "hosts", "--token-file or HOOKGATE_API_TOKEN"),
        ("Bearer x", "hosts", "HOOKGATE_API_TOKEN does not hold a token"),
        ("hookgate_admin_0", "hosts", "unknown, expired or revoked"),
        (admin, "hosts --token-file absent", "cannot read absent"),
        (admin, "hosts --server http://fleet.invalid", "https://"),
        (admin, "publish fleet.key --group default", "fleet.key: not a bundle"),
        (admin, "promote 9 --group default", "no such bundle"),
        (admin, "token viewer --name x --uses 2", "only an enroll token"),
        (admin, "findings --kind drfit", "drfit"),
    ] {
        let output = fleet(&machine, &server, token, words);
        assert!(!output.status.success() && stderr(&output).contains(expected), "{words}: {}", stderr(&output));
    }
    assert!(stderr(&machine.run(&["fleet", "hosts"])).contains("--server or HOOKGATE_SERVER"));
}

#[test]
#[ignore = "needs OpenSSL; run scripts/test"]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let (database, machine) = (Database::sqlite(), Machine::new());
    let mut openssl = Command::new("openssl");
    openssl.current_dir(machine.path(""));
    make_certificate(openssl);
    let [cert, key] = ["cert.pem", "key.pem"].map(|name| machine.path(name).display().to_string());
    let server = Server::start(&database, &["--tls-cert", &cert, "--tls-key", &key]);
    assert!(stderr(&fleet(&machine, &server, &server.admin_token, "next-version")).contains("certificate"));
    assert_eq!(succeeded(fleet(&machine, &server, &server.admin_token, "next-version --ca-cert cert.pem")), "1\n");
}
