//! Trying a policy or settings before they are published.

use askama::Template;
use hookgate_settings::Severity;
use serde::Deserialize;

use super::{Pasted, Reply, Ui};
use crate::bundles;
use crate::candidate::{self, Replay};
use crate::decisions::Filter;
use crate::http::{Context, Form, Query};

const REPLAY: &str = "Replay a candidate policy";
const LINT: &str = "Settings linter";

#[derive(Template)]
#[template(path = "replay.html")]
struct ReplayPage<'a> {
    ui: &'a Ui,
    text: String,
    replay: Option<Replay>,
}

/// The bundle whose policy the form starts with.
#[derive(Deserialize)]
pub struct Start {
    version: Option<u32>,
}

pub async fn show_replay(cx: Context, ui: Ui, Query(start): Query<Start>) -> Reply {
    let bundle = cx.read(|conn| start.version.map(|version| bundles::open(conn, version)).transpose()).await?;
    let text = bundle.map(|bundle| bundle.manifest.policy).unwrap_or_default();
    ui.page(REPLAY, &ReplayPage { ui: &ui, text, replay: None })
}

pub async fn replay(cx: Context, ui: Ui, Form(pasted): Form<Pasted>, Form(filter): Form<Filter>) -> Reply {
    let text = pasted.required("a policy")?;
    let replay = Some(cx.read(|conn| candidate::replay(conn, &text, filter, i64::MAX)).await?);
    ui.page(REPLAY, &ReplayPage { ui: &ui, text, replay })
}

#[derive(Template)]
#[template(path = "lint.html")]
struct LintPage<'a> {
    ui: &'a Ui,
    findings: Option<Vec<hookgate_settings::Finding>>,
}

pub async fn show_lint(ui: Ui) -> Reply {
    ui.page(LINT, &LintPage { ui: &ui, findings: None })
}

pub async fn lint(cx: Context, ui: Ui, Form(pasted): Form<Pasted>) -> Reply {
    let text = pasted.required("settings")?;
    let findings = cx.run(|| candidate::lint_settings(text.as_bytes())).await;
    ui.page(LINT, &LintPage { ui: &ui, findings: Some(findings.map_err(|failure| failure.at("pasted"))?) })
}
