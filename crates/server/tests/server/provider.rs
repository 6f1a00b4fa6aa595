//! A real OpenID provider on loopback, and people who sign in through it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Caller, Database, Reply, Server};
use crate::webdriver::Browser;

pub struct Provider {
    process: Child,
    pub issuer: String,
    /// Where the server must listen, since the provider knows its address.
    address: String,
    folder: TempDir,
}

/// Follows redirects and keeps cookies, as a browser does.
#[derive(Clone, Default)]
pub struct Visitor {
    cookies: BTreeMap<String, String>,
}

impl Provider {
    pub fn start() -> Self {
        let libraries = env::var("HOOKGATE_TEST_PROVIDER").expect("the provider is not installed; run scripts/test");
        let folder = TempDir::new_in(libraries).unwrap();
        let (script, secret) = (folder.path().join("provider.mjs"), "q7V+/ ".repeat(6) + "end");
        fs::write(&script, include_str!("../provider/provider.mjs")).unwrap();
        fs::write(folder.path().join("secret"), format!("\u{feff}{secret}\r\n")).unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut node = Command::new("node");
        node.arg(script).args([secret, format!("http://{address}/sign-in/callback")]);
        let mut process = node.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let issuer = lines.find_map(|line| Some(line.strip_prefix("issuer ")?.to_owned()));
        Self { process, issuer: issuer.expect("the provider did not start"), address, folder }
    }

    /// Starts the one server that the provider knows, or with `--listen` a replica of it. `roles` are those of `--oidc-role`.
    pub fn server(&self, database: &Database, roles: &[&str], options: &[&str]) -> Server {
        let (public_url, secret) = (format!("http://{}/", self.address), self.folder.path().join("secret"));
        let mut all = vec!["--public-url", &public_url, "--oidc-issuer", &self.issuer];
        if !options.contains(&"--listen") {
            all.extend(["--listen", &self.address]);
        }
        all.extend(["--oidc-client-id", "hookgate", "--oidc-client-secret-file", secret.to_str().unwrap()]);
        all.extend(roles.iter().flat_map(|role| ["--oidc-role", role]).chain(options.iter().copied()));
        Server::start(database, &all)
    }

    /// See `provider.mjs`.
    pub fn control(&self, settings: &Value) {
        Caller::new(&self.issuer).post_json("/control", settings).ok();
    }

    pub fn stop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Visitor {
    fn send(&mut self, method: &str, url: &str, body: &str) -> Reply {
        let caller = self.at(url).with("Content-Type", "application/x-www-form-urlencoded");
        let reply = caller.try_send(method, "", body.as_bytes()).unwrap();
        for cookie in reply.headers.get_all("set-cookie") {
            let (name, value) = cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.to_owned(), value.to_owned());
        }
        self.cookies.retain(|_, value| !value.is_empty());
        reply
    }

    pub fn get(&mut self, url: &str) -> Reply {
        self.send("GET", url, "")
    }

    /// Sends this visitor's cookies to paths below `url`.
    pub fn at(&self, url: &str) -> Caller {
        let cookies = self.cookies.iter().map(|(name, value)| format!("{name}={value}"));
        Caller::new(url).with("Cookie", &Vec::from_iter(cookies).join("; "))
    }

    /// Goes through the provider as `who`, and gives the address that it sends the browser back to.
    pub fn callback(&mut self, server: &Server, who: &str) -> String {
        let mut url = url::Url::parse(&format!("{}/sign-in/provider", server.url)).unwrap();
        while url.path() != "/sign-in/callback" {
            let is_form = url.path().starts_with("/interaction/");
            let form = serde_urlencoded::to_string([("who", who)]).unwrap();
            let reply = self.send(if is_form { "POST" } else { "GET" }, url.as_str(), &form);
            assert_eq!(reply.status, 303, "{url}: {}", reply.text);
            url = url.join(reply.header("location")).unwrap();
        }
        url.into()
    }
}

impl Server {
    /// A person's console session. `who` is `NAME` or `NAME:GROUP,GROUP`.
    pub fn signed_on(&self, who: &str) -> Caller {
        let mut visitor = Visitor::default();
        let callback = visitor.callback(self, who);
        let reply = visitor.get(&callback);
        assert_eq!(reply.status, 303, "{}", reply.text);
        visitor.at(&self.url)
    }
}

impl Caller {
    /// Sends a form of the console as whoever is signed in.
    pub fn submit(&self, path: &str, fields: &str) -> Reply {
        let page = self.get("/requests").ok().text;
        let token = page.split("name=\"form_token\" value=\"").nth(1).unwrap().split('"').next().unwrap();
        self.post(path, format!("form_token={token}&{fields}"))
    }

    /// A new token of the signed-in person.
    pub fn own_token(&self, role: &str) -> String {
        let page = self.submit("/account/tokens", &format!("name=mine&role={role}&days=30")).ok().text;
        let secret = page.split(&format!("hookgate_{role}_")).nth(1).unwrap();
        format!("hookgate_{role}_{secret:.64}")
    }
}

impl Browser {
    /// Opens `path` with nobody signed in, and signs in through the provider.
    pub fn sign_on(&self, path: &str, who: &str) {
        self.forget_cookies();
        self.open(path);
        self.click("#sso");
        self.fill("input[name=who]", who);
        self.click("input[name=who] + button");
        self.find("main");
    }
}
