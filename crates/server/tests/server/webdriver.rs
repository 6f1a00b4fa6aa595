//! Headless Chromium, over WebDriver. Pictures are left in `target/tmp/console`.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{Caller, eventually};

pub struct Browser {
    driver: Child,
    session: Caller,
    site: String,
}

impl Browser {
    pub fn start(site: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let driver = Command::new("chromedriver").arg(format!("--port={port}")).stdout(Stdio::null()).spawn();
        let driver = driver.expect("chromedriver is not installed; run scripts/test");
        let mut browser =
            Self { driver, session: Caller::new(&format!("http://127.0.0.1:{port}")), site: site.to_owned() };
        eventually(|| browser.session.try_send("GET", "/status", b"").is_ok());
        let mut args =
            vec!["--headless", "--disable-gpu", "--disable-quic", "--disable-component-update", "--no-proxy-server"];
        args.extend([
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,850",
            "--hide-scrollbars",
        ]);
        args.extend(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({ "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": { "browser": "WARNING" }, "timeouts": { "implicit": 30_000 } });
        let session = browser.command("/session", &json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session.url += &format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    pub fn command(&self, path: &str, body: &Value) -> Value {
        self.session.post_json(path, body).json()["value"].take()
    }

    pub fn read(&self, path: &str) -> String {
        self.session.get(path).json()["value"].as_str().unwrap().to_owned()
    }

    pub fn open(&self, path: &str) {
        self.command("/url", &json!({ "url": format!("{}{path}", self.site) }));
    }

    /// Forgets who is signed in, here and at the provider, which has the same host name.
    pub fn forget_cookies(&self) {
        self.command("/goog/cdp/execute", &json!({ "cmd": "Network.clearBrowserCookies", "params": {} }));
    }

    /// Waits for an element, and returns its path in WebDriver.
    pub fn find(&self, selector: &str) -> String {
        let found = self.command("/element", &json!({ "using": "css selector", "value": selector }));
        format!("/element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    pub fn text(&self, selector: &str) -> String {
        self.read(&(self.find(selector) + "/text"))
    }

    pub fn fill(&self, selector: &str, text: &str) {
        self.command(&(self.find(selector) + "/value"), &json!({ "text": text }));
    }

    pub fn click(&self, selector: &str) {
        self.command(&(self.find(selector) + "/click"), &json!({}));
    }

    /// Runs a function's body in the page. WebDriver can do that where the page itself may run no script.
    pub fn measure(&self, script: &str) -> Value {
        self.command("/execute/sync", &json!({ "script": script, "args": [] }))
    }

    pub fn resize(&self, width: u32, height: u32) {
        let params = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.command("/goog/cdp/execute", &json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": params }));
    }

    pub fn picture(&self, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("console");
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{name}.png")), BASE64_STANDARD.decode(self.read("/screenshot")).unwrap())
            .unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.session.try_send("DELETE", "", b"");
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
