//! Prompts, responses and tool arguments from telemetry, kept only where the operator has asked for them.

use anyhow::Result;
use hookgate_secrets::Scanner;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::otlp::Event;
use crate::db::{Conditions, Conn, optional_cell, params};
use crate::json_limit;
use crate::moment::Moment;
use crate::page::{Page, Paging, or_default};

/// The attributes that the client's `OTEL_LOG_*` switches fill.
const FIELDS: [&str; 6] = ["prompt", "response", "tool_parameters", "tool_input", "error", "body"];

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Capture {
    pub id: i64,
    pub time: Moment,
    pub event: String,
    #[serde(serialize_with = "or_default")]
    pub tool_use_id: Option<String>,
    pub field: String,
    pub text: String,
}

#[derive(Deserialize, IntoParams)]
pub struct Filter {
    pub host: i64,
    pub session: Option<String>,
    pub tool_use_id: Option<String>,
}

fn filled_fields(event: &Event) -> impl Iterator<Item = &'static str> {
    FIELDS.into_iter().filter(|field| !["", "<REDACTED>"].contains(&event.attributes.text(field)))
}

pub fn has_content(event: &Event) -> bool {
    filled_fields(event).next().is_some()
}

pub fn store(conn: &mut Conn, host_id: i64, events: &[&Event]) -> Result<()> {
    let (scanner, now, mut rows) = (Scanner::default().with_personal_data(true), Moment::now(), Vec::new());
    for event @ Event { name, time, attributes, .. } in events {
        let [session, call] = ["session.id", "tool_use_id"].map(|key| optional_cell(attributes.text(key)));
        for field in filled_fields(event) {
            let text = redact(&scanner, attributes.text(field));
            rows.push(params![host_id, session, call, name, *time, now, field, text]);
        }
    }
    conn.insert("captures (host_id, session, tool_use_id, event, time, received, field, text)", &rows, "")
}

/// Arguments come as JSON in a string, where escapes would hide a secret from the scanner.
fn redact(scanner: &Scanner, text: &str) -> String {
    fn within(scanner: &Scanner, key: &str, value: &mut Value) {
        match value {
            Value::String(text) => *text = scanner.redact_under(key, text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| within(scanner, key, item)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| within(scanner, key, field)),
            _ => {}
        }
    }
    if text.trim_start().starts_with(['{', '[']) && json_limit::is_exceeded(text.as_bytes()) {
        return "<not kept: it has too many values to check for secrets>".to_owned();
    }
    match serde_json::from_str(text) {
        Ok(mut value @ (Value::Object(_) | Value::Array(_))) => {
            within(scanner, "", &mut value);
            scanner.redact(&value.to_string()).into_owned()
        }
        _ => scanner.redact(text).into_owned(),
    }
}

pub fn list(conn: &mut Conn, filter: &Filter, paging: Paging) -> Result<Page<Capture>> {
    let mut conditions = Conditions::default();
    conditions.and_given("host_id = ?", Some(filter.host));
    match &filter.session {
        Some(session) => conditions.and_given("session = ?", Some(session)),
        None => conditions.and("session IS NULL"),
    };
    conditions.and_given("tool_use_id = ?", filter.tool_use_id.as_ref()).and_given("id < ?", paging.before);
    let sql = format!(
        "SELECT id, time, event, tool_use_id, field, text FROM captures WHERE {} ORDER BY id DESC LIMIT {}",
        conditions.sql(),
        paging.limit()
    );
    Ok(paging.page(conn.all(&sql, &conditions.params)?, |capture: &Capture| capture.id))
}
