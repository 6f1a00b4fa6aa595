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
pub mod groups;
pub mod hosts;
pub mod overview;
pub mod principals;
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
use hookgate_ledger::printable;
use hookgate_reports::ACCESS_MAP_CSS;
use serde::Deserialize;
use sha2::{Digest, Sha256};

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

const NAVIGATION: &[(&str, &str)] = &[
    ("/", "Overview"),
    ("/hosts", "Hosts"),
    ("/decisions", "Decisions"),
    ("/ungoverned", "Ungoverned calls"),
    ("/findings", "Findings"),
    ("/map", "Access map"),
    ("/usage", "Usage"),
    ("/policy", "Policy"),
    ("/replay", "Replay"),
    ("/lint", "Settings linter"),
    ("/alerts", "Alerts"),
    ("/admin", "Administration"),
    ("/sign-on", "Single sign-on"),
];

pub type Reply = Result<Response, Failure>;

/// What every page knows of its request.
pub struct Ui {
    uri: Uri,
    caller: Caller,
    is_admin: bool,
    form_token: String,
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
        Ok(Self { uri: parts.uri.clone(), is_admin: cx.caller.has(Role::Admin), caller: cx.caller, form_token })
    }
}

impl Ui {
    fn page(&self, title: &str, content: &impl Template) -> Reply {
        render(Some(self), title, content)
    }

    fn may_open(&self, path: &str) -> bool {
        may_open(&self.caller, path)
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
        let mut parameters = self.parameters();
        parameters.retain(|(key, value)| key != name && !value.is_empty());
        parameters.push((name.to_owned(), value.to_string()));
        format!("?{}", serde_urlencoded::to_string(parameters).unwrap_or_default())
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
