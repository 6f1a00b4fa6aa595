//! A running server, and requests to it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use hookgate_fleet::{Manifest, SecretKey};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::{HeaderMap, Request};

use super::{Database, columns};

pub struct Server {
    pub process: Child,
    pub url: String,
    /// Empty unless this was the database's first start.
    pub admin_token: String,
}

/// Someone who sends requests, with the same headers on each.
#[derive(Clone)]
pub struct Caller {
    agent: Agent,
    pub url: String,
    headers: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Server {
    pub fn command() -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hookgate-server"));
        command.env_clear().env("HOOKGATE_LOG_LEVEL", "warn");
        command
    }

    pub fn start(database: &Database, options: &[&str]) -> Self {
        Self::start_as(Self::command(), database, options)
    }

    pub fn start_as(mut command: Command, database: &Database, options: &[&str]) -> Self {
        let any_port = (!options.contains(&"--listen")).then_some("--listen=127.0.0.1:0");
        command.arg("serve").args(any_port).args(database.arguments()).args(options);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut server = Self { process, url: String::new(), admin_token: String::new() };
        for line in lines.map(Result::unwrap) {
            let last_word = line.rsplit(' ').next().unwrap().to_owned();
            if line.starts_with("listening on") {
                server.url = last_word;
                return server;
            }
            server.admin_token = last_word;
        }
        panic!("the server did not start");
    }

    /// The most memory that the server has had, where Linux says.
    pub fn peak_megabytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).ok()?;
        let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next())?;
        Some(kibibytes.parse::<u64>().ok()? * 1024 / 1_000_000)
    }

    pub fn stranger(&self) -> Caller {
        Caller::new(&self.url)
    }

    pub fn bearing(&self, token: &str) -> Caller {
        self.stranger().with("Authorization", &format!("Bearer {token}"))
    }

    pub fn admin(&self) -> Caller {
        self.bearing(&self.admin_token)
    }

    pub fn issue(&self, token: &Value) -> String {
        self.admin().post_json("/api/v1/tokens", token).json()["token"].as_str().unwrap().to_owned()
    }

    pub fn publish(&self, bundle: &str, group: &str) -> Reply {
        self.admin().post(&format!("/api/v1/bundles?group={group}"), bundle)
    }

    /// The hook token and the telemetry token of a new host of the HTTP hook.
    pub fn hook_host(&self, name: &str) -> [String; 2] {
        let host = self.admin().post_json("/api/v1/hosts", &json!({ "name": name })).json();
        ["hook_token", "telemetry_token"].map(|key| host[key].as_str().unwrap().to_owned())
    }

    /// Someone signed in to the console.
    pub fn signed_in(&self, token: &str) -> Caller {
        let reply = self.stranger().post("/sign-in", format!("token={token}"));
        self.stranger().with("Cookie", reply.header("set-cookie").split(';').next().unwrap())
    }

    /// Columns of a list in the API.
    pub fn list(&self, path: &str, names: &[&str]) -> Value {
        columns(&self.admin().get(&format!("/api/v1/{path}")).json()["items"], names)
    }

    /// Every line of the export.
    pub fn export(&self) -> Vec<String> {
        let (mut lines, mut cursor) = (Vec::new(), "0".to_owned());
        loop {
            let page = self.admin().get(&format!("/api/v1/export?cursor={cursor}")).ok();
            if page.text.is_empty() {
                return lines;
            }
            lines.extend(page.text.lines().map(str::to_owned));
            cursor = page.header("hookgate-cursor").to_owned();
        }
    }
}

impl Drop for Server {
    /// With SIGKILL.
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Caller {
    pub fn new(url: &str) -> Self {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
        let config = config.timeout_global(Some(Duration::from_secs(120))).max_idle_age(Duration::from_secs(3));
        Self { agent: config.build().new_agent(), url: url.to_owned(), headers: Vec::new() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut caller = self.clone();
        caller.headers.retain(|(other, _)| *other != name);
        caller.headers.push((name, value.to_owned()));
        caller
    }

    /// The same caller at another replica.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    pub fn try_send(&self, method: &str, path: &str, body: &[u8]) -> Result<Reply, ureq::Error> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let response =
            if method == "POST" { self.agent.run(request.body(body)?) } else { self.agent.run(request.body(())?) };
        let (head, mut body) = response?.into_parts();
        let text = String::from_utf8_lossy(&body.read_to_vec()?).into_owned();
        Ok(Reply { status: head.status.as_u16(), headers: head.headers, text })
    }

    pub fn get(&self, path: &str) -> Reply {
        self.try_send("GET", path, b"").unwrap()
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Reply {
        self.try_send("POST", path, body.as_ref()).unwrap()
    }

    pub fn post_json(&self, path: &str, body: &Value) -> Reply {
        self.with("Content-Type", "application/json").post(path, body.to_string())
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 200, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok().text).unwrap()
    }

    /// The status and the message of a refusal.
    pub fn refusal(self) -> (u16, String) {
        (
            self.status,
            serde_json::from_str::<Value>(&self.text).unwrap()["error"].as_str().unwrap_or_default().to_owned(),
        )
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

/// A bundle with empty settings that is good for a month.
pub fn bundle(key: &SecretKey, version: u32, policy: &str) -> String {
    let (signed, settings) = (Timestamp::now(), BTreeMap::from([(std::env::consts::OS.to_owned(), json!({}))]));
    let expires = signed + SignedDuration::from_hours(30 * 24);
    Manifest { version, signed, expires, policy: policy.to_owned(), settings, audience: Default::default() }
        .sign(key)
        .unwrap()
}
