//! The settings that put the gate in force.

use std::collections::HashSet;

use hookgate_agents::claude::{Registration, wire};
use hookgate_model::{ClientVersion, Event, MAX_SETTINGS_BYTES};
use hookgate_platform::is_private_transport;
use hookgate_policy::{Damaged, Policy};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::{self, FAILS_CLOSED, MINIMUM_CLIENT, OLDEST_CLIENT};
use crate::lock::LOCKED_KEYS;
use crate::sandbox::Sandbox;
use crate::{Backstop, Endpoint, Format, MergeError, Os, Settings, Telemetry, handlers};

/// What to render. Start from [`Plan::new`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub endpoint: Endpoint,
    pub os: Os,
    /// The oldest client that may start.
    pub client: ClientVersion,
    /// Events to register beyond the table's own: those that a rule or the installed client names.
    pub extra_events: Vec<String>,
    #[serde(default)]
    pub backstop: Backstop,
    /// Native `permissions.deny` rules.
    pub native_denies: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Sandbox>,
    /// Hooks, status lines and sandbox settings that the organisation approves, in the shape of a settings file.
    pub approved: Settings,
    pub telemetry: Option<Telemetry>,
    /// The endpoint's policy is the user's own choice, and binds nobody.
    #[serde(default)]
    pub own_policy: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rendered {
    pub settings: Settings,
    /// What these settings cannot promise, on the stated client or over HTTP.
    pub lost: Vec<String>,
    /// What the sandbox changes for users, and the rules that it does not enforce.
    pub sandbox_notes: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RenderError {
    #[error("the {what} must have an absolute path on the machines that get these settings, and {path:?} is not one")]
    RelativePath { what: &'static str, path: String },
    #[error("the {0} needs an https:// URL with a host; http:// is for loopback only")]
    InsecureUrl(&'static str),
    #[error("the URL of the {0} has a user, a query or a fragment: every user can read these settings")]
    CredentialInUrl(&'static str),
    #[error("give the name of the environment variable that holds the token, such as HOOKGATE_TOKEN")]
    TokenVariable,
    #[error("Claude Code {0} is older than {OLDEST_CLIENT}, the oldest on which a deny is known to hold")]
    ClientTooOld(ClientVersion),
    #[error("approved settings may have only {} and sandbox, not {:?}", LOCKED_KEYS.join(", "), .0)]
    NotApprovable(String),
    #[error("approved hooks must be in the shape of a settings file: {{\"hooks\": {{\"EVENT\": [...]}}}}")]
    ApprovedShape,
    #[error("the approved hooks include hookgate's own; leave it out")]
    ApprovedGate,
    #[error("{0} cannot use this HTTP hook: only Claude Code and Copilot have one, and Copilot needs an https:// URL")]
    NoHttp(&'static str),
    #[error("the file name of {0} must start with `hookgate`, which is how its hooks are told from others")]
    BinaryName(String),
    #[error(
        "the settings would be over the client's limit of {} MiB; leave out the native rules with --backstop none, or the sandbox",
        MAX_SETTINGS_BYTES >> 20
    )]
    TooLarge,
    #[error("in the approved settings, {0}")]
    ApprovedSandbox(MergeError),
}

impl Plan {
    pub fn new(endpoint: Endpoint, os: Os) -> Self {
        Self {
            endpoint,
            os,
            client: MINIMUM_CLIENT,
            extra_events: Vec::new(),
            backstop: Backstop::default(),
            native_denies: Vec::new(),
            sandbox: None,
            approved: Settings::new(),
            telemetry: None,
            own_policy: false,
        }
    }

    /// Adds the events that the base layer's rules name, and takes the native deny rules and the sandbox's lists from it.
    pub fn for_policy(mut self, policy: &Policy) -> Result<Self, Damaged> {
        for rule in policy.base().rules() {
            self.extra_events.extend(rule?.events.clone());
        }
        self.extra_events.sort();
        self.extra_events.dedup();
        self.native_denies = self.backstop.rules(policy.base(), &self.endpoint)?;
        if let Some(sandbox) = &mut self.sandbox {
            sandbox.translate(policy.base(), &self.endpoint, self.os)?;
        }
        Ok(self)
    }

    /// Only the gate's hooks and any sandbox, for a user's or a project's settings.
    pub fn hooks(&self) -> Result<Rendered, RenderError> {
        self.check()?;
        let mut lost: Vec<String> = client::losses(self.client).map(str::to_owned).collect();
        let mut hooks = Settings::new();
        for event in self.events() {
            let name = event.name();
            if !client::has_event(self.client, &event) {
                lost.push(format!("{name} is not registered: Claude Code {} lacks it", self.client));
            } else if matches!(self.endpoint, Endpoint::Http { .. }) && !takes_http(&event) {
                lost.push(format!("{name} is not registered: the client sends it to no HTTP hook"));
            } else {
                let mut handler = self.endpoint.handler(&event, self.client >= FAILS_CLOSED);
                if let (true, Some(Value::Array(args))) = (self.own_policy, handler.get_mut("args")) {
                    args.push("--own-policy".into());
                }
                hooks.insert(name.to_owned(), json!([{ "matcher": "", "hooks": [handler] }]));
            }
        }
        let mut settings = self.sandbox.as_ref().map(|sandbox| sandbox.settings(self.os)).unwrap_or_default();
        settings.insert("hooks".to_owned(), hooks.into());
        let sandbox_notes = self.sandbox.iter().flat_map(|sandbox| sandbox.notes(self.os, self.client)).collect();
        Ok(Rendered { settings, lost, sandbox_notes })
    }

    /// The managed settings: the hooks, and what keeps a user from undercutting them.
    pub fn render(&self) -> Result<Rendered, RenderError> {
        let hooks = self.hooks()?;
        let mut settings = Settings::new();
        settings.insert("allowManagedHooksOnly".to_owned(), true.into());
        settings.insert("requiredMinimumVersion".to_owned(), self.client.to_string().into());
        if !self.native_denies.is_empty() {
            settings.insert("permissions".to_owned(), json!({ "deny": self.native_denies }));
        }
        if let Some(telemetry) = &self.telemetry {
            settings.insert("env".to_owned(), telemetry.environment().into());
            // On Windows alone, the client hands the value to a shell even where it is a file's path.
            let quote = if self.os == Os::Windows { "\"" } else { "" };
            let helper = telemetry.headers_helper.as_ref().map(|path| format!("{quote}{path}{quote}"));
            settings.extend(helper.map(|helper| ("otelHeadersHelper".to_owned(), helper.into())));
        }
        settings.extend(hooks.settings);
        let mut approved = self.approved.clone();
        approved.shift_remove("$schema");
        // The shape of the hooks has been checked, so only the sandbox's keys can clash.
        crate::merge(&mut settings, &approved).map_err(RenderError::ApprovedSandbox)?;
        if Format::Json.write(&settings).len() > MAX_SETTINGS_BYTES {
            return Err(RenderError::TooLarge);
        }
        Ok(Rendered { settings, ..hooks })
    }

    fn events(&self) -> Vec<Event> {
        let always = |event: &&Event| wire(event).registration == Registration::Always;
        let mut events: Vec<Event> = Event::KNOWN.iter().filter(always).cloned().collect();
        let mut seen: HashSet<String> = events.iter().map(|event| event.name().to_owned()).collect();
        for event in self.extra_events.iter().map(|name| Event::named(name)) {
            if wire(&event).registration != Registration::Never && seen.insert(event.name().to_owned()) {
                events.push(event);
            }
        }
        events
    }

    fn check(&self) -> Result<(), RenderError> {
        if self.client < OLDEST_CLIENT {
            return Err(RenderError::ClientTooOld(self.client));
        }
        self.endpoint.check(self.os)?;
        if let Some(telemetry) = &self.telemetry {
            check_url("collector", &telemetry.collector)?;
            check_absolute(self.os, "headers helper", telemetry.headers_helper.as_ref())?;
        }
        self.check_approved()
    }

    fn check_approved(&self) -> Result<(), RenderError> {
        let is_approvable = |key: &str| LOCKED_KEYS.contains(&key) || ["$schema", "sandbox"].contains(&key);
        if let Some(key) = self.approved.keys().find(|key| !is_approvable(key)) {
            return Err(RenderError::NotApprovable(key.clone()));
        }
        let is_table = |hooks: &Value| hooks.as_object().is_some_and(|events| events.values().all(Value::is_array));
        if !self.approved.get("hooks").is_none_or(is_table) {
            return Err(RenderError::ApprovedShape);
        }
        let is_gate = |handler: &crate::Handler| matches!(handler.endpoint(), Some(Endpoint::Command { .. }));
        if handlers(&self.approved).iter().any(is_gate) { Err(RenderError::ApprovedGate) } else { Ok(()) }
    }
}

impl Endpoint {
    pub(crate) fn check(&self, os: Os) -> Result<(), RenderError> {
        match self {
            Self::Command { binary, policy, state_dir } => {
                check_absolute(os, "binary", Some(binary))?;
                check_absolute(os, "policy", policy.as_ref())?;
                check_absolute(os, "state folder", state_dir.as_ref())?;
            }
            Self::Http { base_url, token_variable } => {
                check_url("server", base_url)?;
                // Capitals only, so that a token given here by mistake does not end up in the file.
                let is_letter = |letter: char| letter.is_ascii_uppercase() || letter == '_';
                if !token_variable.starts_with(is_letter)
                    || !token_variable.chars().all(|letter| is_letter(letter) || letter.is_ascii_digit())
                {
                    return Err(RenderError::TokenVariable);
                }
            }
        }
        Ok(())
    }
}

fn check_absolute(os: Os, what: &'static str, path: Option<&String>) -> Result<(), RenderError> {
    match path {
        Some(path) if !os.is_absolute(path) => Err(RenderError::RelativePath { what, path: path.clone() }),
        _ => Ok(()),
    }
}

pub(crate) fn takes_http(event: &Event) -> bool {
    !matches!(event, Event::SessionStart | Event::Setup)
}

fn check_url(what: &'static str, url: &str) -> Result<(), RenderError> {
    if url.contains(['@', '?', '#']) {
        Err(RenderError::CredentialInUrl(what))
    } else if is_private_transport(url) {
        Ok(())
    } else {
        Err(RenderError::InsecureUrl(what))
    }
}
