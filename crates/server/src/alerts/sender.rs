//! The loop that makes deliveries and tries them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{Request, StatusCode, Uri};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::hmac;
use serde_json::value::RawValue;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::sleep;
use tracing::{error, warn};

use super::deliveries::{self, Attempt, Claimed, REQUEST_TIME};
use super::destinations::{Format, SECRET_PREFIX, parse_header};
use super::messages::{self, Event};
use super::{batches, grouping};
use crate::app::App;
use crate::moment::Moment;
use crate::outbound;

/// Another replica may have written an alert, so the database is asked this often.
const POLL: Duration = Duration::from_millis(250);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);

pub async fn run(app: &Arc<App>) {
    let (mut attempts, mut destinations) = (JoinSet::new(), HashMap::new());
    loop {
        let (shared, busy) = (Arc::clone(app), destinations.values().copied().collect::<Vec<_>>());
        match spawn_blocking(move || next_deliveries(&shared, &busy)).await.map_err(anyhow::Error::from).flatten() {
            Ok(claimed) => {
                for delivery in claimed {
                    let (shared, destination) = (Arc::clone(app), delivery.destination_id);
                    destinations
                        .insert(attempts.spawn_blocking(move || try_once(&shared, &delivery)).id(), destination);
                }
            }
            Err(cause) => {
                error!(cause = format!("{cause:#}"), "alerts cannot be sent now, and will be tried again");
                sleep(PAUSE_AFTER_ERROR).await;
            }
        }
        tokio::select! {
            Some(ended) = attempts.join_next_with_id() => {
                destinations.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
            }
            () = sleep(POLL) => {}
        }
    }
}

fn next_deliveries(app: &App, busy: &[i64]) -> Result<Vec<Claimed>> {
    if !app.db.read(|conn| conn.one::<bool>("SELECT EXISTS (SELECT 1 FROM destinations)", &[]))? {
        return Ok(Vec::new());
    }
    grouping::group_waiting(&app.db, &app.options)?;
    batches::take_next(&app.db)?;
    deliveries::claim(&app.db, busy)
}

fn try_once(app: &App, delivery: &Claimed) {
    let attempt = request(app, delivery).map(post).unwrap_or_else(|cause| {
        error!(cause = format!("{cause:#}"), "a delivery could not be written");
        failed("the server could not write the message; its log has the cause".to_owned())
    });
    if !attempt.has_arrived() {
        warn!(destination = delivery.destination_id, result = attempt.result, "a delivery did not arrive");
    }
    if let Err(cause) = app.db.write(|conn| delivery.finish(conn, &attempt)) {
        error!(cause = format!("{cause:#}"), "the end of a delivery could not be noted, so it will be sent again");
    }
}

fn request(app: &App, delivery: &Claimed) -> Result<Request<Vec<u8>>> {
    let events = || match (&delivery.body, delivery.after_record.zip(delivery.last_record)) {
        (Some(test), _) => Ok(vec![Event {
            time: Moment::now(),
            host: "hookgate-server".to_owned(),
            json: RawValue::from_string(test.clone())?,
        }]),
        (None, records) => {
            let (after, last) = records.context("a delivery with neither a body nor records")?;
            app.db.read(|conn| batches::events(conn, after, last))
        }
    };
    let (content_type, body) = match delivery.format {
        Format::Json | Format::Slack => {
            ("application/json", delivery.body.clone().context("a message with no body")?.into_bytes())
        }
        Format::Splunk => ("application/json", messages::for_splunk(&events()?)?),
        Format::Otlp => ("application/x-protobuf", messages::for_otlp(&events()?)),
    };
    let (id, seconds) = (&delivery.message_id, Moment::now().timestamp().as_second());
    let mut request = Request::post(&delivery.url).header(CONTENT_TYPE, content_type).header("webhook-id", id);
    if let Some(secret) = &delivery.secret {
        let key = hmac::Key::new(hmac::HMAC_SHA256, &BASE64_STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX))?);
        let signature =
            BASE64_STANDARD.encode(hmac::sign(&key, &[format!("{id}.{seconds}.").as_bytes(), &body].concat()));
        request = request.header("webhook-timestamp", seconds).header("webhook-signature", format!("v1,{signature}"));
    }
    if let Some((name, value)) = delivery.header.as_deref().and_then(parse_header) {
        request = request.header(name, value);
    }
    Ok(request.body(body)?)
}

fn post(request: Request<Vec<u8>>) -> Attempt {
    // Retention has removed the records of this batch, and Splunk would refuse an empty one for good.
    if request.body().is_empty() {
        return Attempt {
            status: Some(StatusCode::NO_CONTENT),
            result: "nothing was left to send".to_owned(),
            retry_after: None,
        };
    }
    let uri: Uri = request.uri().clone();
    let agent = outbound::config(uri.host().unwrap_or_default(), REQUEST_TIME).build().new_agent();
    let response = match agent.run(request) {
        Ok(response) => response,
        Err(cause) => return failed(format!("no answer: {}", cause.to_string().replace(&uri.to_string(), "the url"))),
    };
    let status = response.status();
    let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    let result =
        if status.is_redirection() { format!("{status}: redirects are not followed") } else { status.to_string() };
    Attempt { status: Some(status), result, retry_after: seconds.map(Duration::from_secs) }
}

fn failed(result: String) -> Attempt {
    Attempt { status: None, result, retry_after: None }
}
