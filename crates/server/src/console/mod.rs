//! The console: pages rendered here, with no script and no asset but one inline style sheet.

pub mod account;
pub mod acknowledge;
pub mod admin;
pub mod alerts;
pub mod bundles;
mod chart;
pub mod checks;
pub mod cookie;
pub mod decisions;
mod figures;
pub mod findings;
mod form;
pub mod groups;
pub mod hosts;
mod literal;
pub mod overview;
pub mod people;
pub mod principals;
pub mod requests;
pub mod session;
pub mod ungoverned;
pub mod usage;
pub mod versions;

use std::sync::LazyLock;

use askama::Template;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hookgate_ledger::{RecordId, printable};
use hookgate_reports::ACCESS_MAP_CSS;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use self::form::FormState;
pub use self::form::Submission;
use crate::credentials::{self, Caller, Role};
use crate::failure::Failure;
use crate::http::{Context, may_open};

/// A browser turns CRLF into LF before it hashes, and a checkout on Windows may have CRLF.
static STYLE: LazyLock<String> =
    LazyLock::new(|| [include_str!("../../templates/console.css"), ACCESS_MAP_CSS].concat().replace('\r', ""));

pub static CONTENT_SECURITY_POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(Sha256::digest(STYLE.as_bytes()));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; img-src data:; form-action 'self'; base-uri 'none'; \
         frame-ancestors 'none'"
    )
});

/// The menu's groups, each with its heading and its pages.
const NAVIGATION: &[(&str, &[(&str, &str)])] = &[
    (
        "Fleet",
        &[("/", "Overview"), ("/hosts", "Hosts"), ("/findings", "Findings"), ("/ungoverned", "Ungoverned calls")],
    ),
    (
        "Activity",
        &[
            ("/people", "People"),
            ("/sessions", "Sessions"),
            ("/decisions", "Decisions"),
            ("/map", "Access map"),
            ("/usage", "Usage"),
        ],
    ),
    ("Rules", &[("/policy", "Policy"), ("/requests", "Requests"), ("/replay", "Replay"), ("/lint", "Settings linter")]),
    ("Server", &[("/admin", "Administration"), ("/alerts", "Alerts"), ("/sign-on", "Single sign-on")]),
];

pub type Reply = Result<Response, Failure>;

/// What every page knows of its request.
pub struct Ui {
    uri: Uri,
    caller: Caller,
    is_admin: bool,
    form_token: String,
    submission: Option<Submission>,
}

/// The large field of a form.
#[derive(Deserialize)]
pub struct Pasted {
    #[serde(default, rename = "pasted")]
    text: String,
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    ui: Option<&'a Ui>,
    title: &'a str,
    style: &'a str,
    /// Already rendered, and escaped, by its own template.
    content: String,
}

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage<'a> {
    message: &'a str,
}

impl<S: Sync> FromRequestParts<S> for Ui {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let cx = Context::from_request_parts(parts, state).await?;
        let form_token = credentials::form_token(cookie::session(&cx.app.options, &parts.headers).unwrap_or_default());
        let (form_token, submission) =
            (format!("{form_token}.{}", RecordId::random()), parts.extensions.get().cloned());
        Ok(Self {
            uri: parts.uri.clone(),
            is_admin: cx.caller.has(Role::Admin),
            caller: cx.caller,
            form_token,
            submission,
        })
    }
}

impl Pasted {
    fn required(self, what: &str) -> Result<String, Failure> {
        let missing = || Failure::bad_request(format!("paste {what}, or pick a file")).at("pasted");
        Some(self.text).filter(|text| !text.trim().is_empty()).ok_or_else(missing)
    }
}

impl Ui {
    fn page(&self, title: &str, content: &impl Template) -> Reply {
        render(Some(self), title, content)
    }

    /// The groups of the menu, with the pages that the caller may open.
    fn menu(&self) -> Vec<(&'static str, Vec<(&'static str, &'static str)>)> {
        let open = |pages: &[(&'static str, &'static str)]| -> Vec<_> {
            pages.iter().copied().filter(|(path, _)| may_open(&self.caller, path)).collect()
        };
        NAVIGATION
            .iter()
            .map(|(heading, pages)| (*heading, open(pages)))
            .filter(|(_, pages)| !pages.is_empty())
            .collect()
    }

    /// The form that is sent to `action`.
    fn form(&self, action: impl ToString) -> FormState<'_> {
        let action = action.to_string();
        let sent = self.submission.as_ref().filter(|sent| sent.action.as_ref() == Some(&action));
        FormState::new(action, sent)
    }

    /// The form that searches this page.
    fn search(&self) -> FormState<'_> {
        FormState::new(self.uri.path().to_owned(), self.submission.as_ref().filter(|sent| sent.action.is_none()))
    }

    /// Why the form that was just sent was refused.
    fn problem(&self) -> Option<&str> {
        Some(&self.submission.as_ref()?.failure.as_ref()?.message)
    }

    /// Results are then left out, or they would pass for what was asked.
    fn is_search_refused(&self) -> bool {
        self.submission.as_ref().is_some_and(|sent| sent.action.is_none() && sent.failure.is_some())
    }

    fn is_at(&self, section: &str) -> bool {
        self.uri.path().split('/').nth(1) == section.split('/').nth(1)
    }

    fn parameters(&self) -> Vec<(String, String)> {
        serde_urlencoded::from_str(self.uri.query().unwrap_or_default()).unwrap_or_default()
    }

    /// What a search form's field was last given.
    fn given(&self, name: &str) -> String {
        self.parameters().into_iter().find(|(key, _)| key == name).map(|(_, value)| value).unwrap_or_default()
    }

    /// A link to this page with one parameter changed.
    fn with(&self, name: &str, value: impl ToString) -> String {
        self.link(self.uri.path(), name, value)
    }

    /// The same for another page that takes this one's parameters.
    fn link(&self, path: &str, name: &str, value: impl ToString) -> String {
        let mut parameters = self.parameters();
        parameters.retain(|(key, value)| key != name && !value.is_empty());
        parameters.push((name.to_owned(), value.to_string()));
        format!("{path}?{}", serde_urlencoded::to_string(parameters).unwrap_or_default())
    }
}

fn render(ui: Option<&Ui>, title: &str, content: &impl Template) -> Reply {
    let html = content.render().and_then(|content| Layout { ui, title, style: &STYLE, content }.render());
    // Escaping keeps recorded text from being markup; this keeps it from reordering or hiding what is shown.
    let mut visible = String::new();
    for piece in html.map_err(anyhow::Error::from)?.split_inclusive(['\n', '\r', '\t']) {
        let text = piece.trim_end_matches(['\n', '\r', '\t']);
        visible.extend([&printable(text), piece.get(text.len()..).unwrap_or_default()]);
    }
    Ok(Html(visible).into_response())
}

fn redirect(path: &str) -> Reply {
    Ok(Redirect::to(path).into_response())
}

pub fn failure_page(status: StatusCode, message: &str) -> Response {
    render(None, status.canonical_reason().unwrap_or_default(), &FailurePage { message }).unwrap_or_default()
}
