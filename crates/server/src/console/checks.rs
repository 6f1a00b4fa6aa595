//! Trying a policy or settings before they are published.

use askama::Template;
use axum::http::StatusCode;
use hookgate_settings::Severity;
use serde::Deserialize;

use super::{Pasted, Reply, Ui};
use crate::bundles;
use crate::candidate::{self, Replay};
use crate::decisions::Filter;
use crate::failure::Failure;
use crate::http::{Context, Form, Query};

#[derive(Template)]
#[template(path = "replay.html")]
struct ReplayPage<'a> {
    ui: &'a Ui,
    text: String,
    outcome: Option<Result<Replay, String>>,
}

/// The bundle whose policy the form starts with.
#[derive(Deserialize)]
pub struct Start {
    version: Option<u32>,
}

pub async fn replay(
    cx: Context,
    ui: Ui,
    Query(start): Query<Start>,
    Form(Pasted { mut text }): Form<Pasted>,
    filter: Result<Form<Filter>, Failure>,
) -> Reply {
    let mut outcome = None;
    if !text.is_empty() {
        outcome = Some(match cx.read(|conn| candidate::replay(conn, &text, filter?.0, i64::MAX)).await {
            // A mistake in the candidate is shown beside it, so that the text is not lost.
            Err(failure) if failure.status == StatusCode::BAD_REQUEST => Err(failure.message),
            other => Ok(other?),
        });
    } else if let Some(version) = start.version {
        text = cx.read(|conn| bundles::open(conn, version)).await?.manifest.policy;
    }
    ui.page("Replay a candidate policy", &ReplayPage { ui: &ui, text, outcome })
}

#[derive(Template)]
#[template(path = "lint.html")]
struct LintPage<'a> {
    ui: &'a Ui,
    text: String,
    findings: Option<Vec<hookgate_settings::Finding>>,
}

pub async fn lint(cx: Context, ui: Ui, Form(Pasted { text }): Form<Pasted>) -> Reply {
    let lint = || candidate::lint_settings(text.as_bytes());
    let findings = cx.run(|| (!text.is_empty()).then(lint).transpose()).await?;
    ui.page("Settings linter", &LintPage { ui: &ui, text, findings })
}
