//! The options of `policy sign`, which live in the policy's `[signing]` table so that the next signing has them too.

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use hookgate_model::text::decode;
use hookgate_platform::{Readers, write_atomic};
use hookgate_policy::{Policy, Signing};
use hookgate_settings::Telemetry;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use toml_edit::{DocumentMut, Item, Value};

use crate::managed_options::ManagedOptions;
use crate::places::absolute_text;
use crate::policy_text::{edited, set, with_table_at_end};

const TABLE: &str = "signing";
const DEFAULT_LIFE: &str = "90d";

/// What the policy's files say. A file's own options outrank those of the files that it includes.
pub fn stored(policy: &Policy) -> anyhow::Result<Signing> {
    let mut all = Signing::default();
    for file in policy.base().sources.iter().filter_map(|source| source.path.as_deref()) {
        let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        let mut own = Signing::in_policy(&decode(&bytes).text)?;
        own.approved = own.approved.map(|approved| absolute_text(&file.with_file_name(approved))).transpose()?;
        all = all.or(own);
    }
    Ok(all)
}

/// The options for managed settings, as the table holds them.
pub fn of_managed(managed: &ManagedOptions) -> anyhow::Result<Signing> {
    let telemetry = managed.telemetry.as_ref();
    let capture = telemetry.map(|telemetry| &telemetry.capture).filter(|capture| !capture.is_empty());
    Ok(Signing {
        collector: telemetry.map(|telemetry| telemetry.collector.clone()),
        headers_helper: telemetry.and_then(|telemetry| telemetry.headers_helper.clone()),
        send_to_collector: converted("send_to_collector", capture)?,
        client_version: managed.client_version.map(|version| version.to_string()),
        approved: managed.approved.as_deref().map(absolute_text).transpose()?,
        backstop: converted("backstop", managed.backstop)?,
        sandbox: converted("sandbox", managed.sandbox)?,
        ..Signing::default()
    })
}

pub fn managed(options: &Signing) -> anyhow::Result<ManagedOptions> {
    let capture: Vec<_> = converted("send_to_collector", options.send_to_collector.as_deref().unwrap_or_default())?;
    let headers_helper = options.headers_helper.clone();
    ensure!(
        options.collector.is_some() || (capture.is_empty() && headers_helper.is_none()),
        "`headers_helper` and `send_to_collector` under [signing] need a `collector`"
    );
    Ok(ManagedOptions {
        client_version: converted("client_version", &options.client_version)?,
        approved: options.approved.as_ref().map(Into::into),
        backstop: converted("backstop", &options.backstop)?,
        sandbox: converted("sandbox", &options.sandbox)?,
        telemetry: options.collector.clone().map(|collector| Telemetry { collector, headers_helper, capture }),
    })
}

/// How long hosts will accept the bundle.
pub fn life(options: &Signing) -> anyhow::Result<SignedDuration> {
    let text = options.expires_in.as_deref().unwrap_or(DEFAULT_LIFE);
    let life = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    life.ok().filter(SignedDuration::is_positive).with_context(|| {
        format!("--expires-in takes a length of time in weeks or less, such as 12h or 90d, and not {text:?}")
    })
}

/// Goes through the serialized names, so that the table spells each value as the settings do.
fn converted<T: DeserializeOwned>(key: &str, value: impl Serialize) -> anyhow::Result<T> {
    serde_json::from_value(json!(value)).with_context(|| format!("`{key}` under [signing]"))
}

/// The keys and values in `given` that differ from `stored`, for the table in `file`.
pub fn changes(file: &Path, given: &Signing, stored: &Signing) -> Vec<(String, Value)> {
    let (given, stored, mut changes) = (json!(given), json!(stored), Vec::new());
    let folder = file.canonicalize().ok().and_then(|file| Some(file.parent()?.to_owned())).unwrap_or_default();
    for (key, value) in given.as_object().into_iter().flatten().filter(|(key, value)| stored.get(key) != Some(value)) {
        let value = match value {
            // A relative path still holds in another checkout.
            serde_json::Value::String(path) if key == "approved" => {
                Path::new(path).strip_prefix(&folder).ok().and_then(Path::to_str).unwrap_or(path).into()
            }
            serde_json::Value::String(text) => text.into(),
            serde_json::Value::Array(items) => items.iter().filter_map(|item| item.as_str()).collect(),
            _ => continue,
        };
        changes.push((key.clone(), value));
    }
    changes
}

pub fn save(file: &Path, changes: &[(String, Value)]) -> anyhow::Result<()> {
    ensure!(!file.metadata()?.permissions().readonly(), "it is read-only");
    let text = edited(&fs::read(file)?, |document| with_changes(document, changes))?;
    Ok(write_atomic(&file.canonicalize()?, text.as_bytes(), Readers::Owner)?)
}

fn with_changes(mut document: DocumentMut, changes: &[(String, Value)]) -> anyhow::Result<String> {
    if !document.contains_key(TABLE) {
        document = with_table_at_end(&document, "[signing]\n").parse()?;
    }
    let table = document.get_mut(TABLE).and_then(Item::as_table_like_mut).context("`signing` is not a table")?;
    for (key, value) in changes {
        set(table, key, value.clone());
    }
    Ok(document.to_string())
}

/// A host whose hookgate does not know the table would refuse the whole bundle.
pub fn without_table(policy: String) -> anyhow::Result<String> {
    let mut document: DocumentMut = policy.parse()?;
    Ok(if document.remove(TABLE).is_some() { document.to_string() } else { policy })
}
