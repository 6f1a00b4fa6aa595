//! Turns every failure, panic and missed deadline into an answer that the route's callers understand.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use hookgate_fleet::wire::Refusal;
use tokio::time::timeout;
use tracing::Instrument;

use super::Endpoint;
use super::body::Unread;
use crate::failure::Failure;
use crate::http::route::Surface;
use crate::http::{Json, header_text};
use crate::telemetry::otlp::Encoding;
use crate::{console, hook};

/// How much of a refused hook request is read, and for how long, to find out which event it is.
const REFUSED_HOOK_BYTES: usize = 256 << 10;
const REFUSED_HOOK_TIME: Duration = Duration::from_secs(1);

pub async fn render_failure(State(endpoint): State<Arc<Endpoint>>, mut request: Request, next: Next) -> Response {
    let (Endpoint { app, rules }, unread, uri) = (&*endpoint, Unread::take_from(&mut request), request.uri().clone());
    let encoding = Encoding::of(header_text(request.headers(), header::CONTENT_TYPE)).unwrap_or(Encoding::Protobuf);
    let mut response = next.run(request).await;
    let Failure { status, message, .. } = match response.extensions_mut().remove() {
        Some(failure) => failure,
        None if rules.surface == Surface::Hook && response.status() != StatusCode::OK => {
            Failure::new(response.status(), response.status())
        }
        None => return response,
    };
    let response = match rules.surface {
        Surface::Hook => {
            let mut memory = app.lanes.refused.reservation(None);
            let read =
                timeout(REFUSED_HOOK_TIME, unread.read(REFUSED_HOOK_BYTES, REFUSED_HOOK_TIME, &mut memory)).await;
            hook::fault(app, &uri, &read.ok().and_then(Result::ok).unwrap_or_default(), &message)
        }
        Surface::Console if status == StatusCode::UNAUTHORIZED => {
            Redirect::to(&console::session::sign_in_link((rules.method == Method::GET).then_some(&uri))).into_response()
        }
        Surface::Console => refusal(status, console::failure_page(status, &message)),
        Surface::Otlp => {
            refusal(status, ([(header::CONTENT_TYPE, encoding.content_type())], encoding.refusal(message)))
        }
        Surface::Api => refusal(status, Json(Refusal { error: message })),
    };
    unread.discard().await;
    response
}

fn refusal(status: StatusCode, body: impl IntoResponse) -> Response {
    let mut response = (status, body).into_response();
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "2")),
        _ => None,
    };
    response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Answers a hook request before the client gives up on it.
pub async fn enforce_deadline(
    State(endpoint): State<Arc<Endpoint>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    if endpoint.rules.surface != Surface::Hook {
        return Ok(next.run(request).await);
    }
    // In a task of its own, because a task that is blocked cannot notice its deadline.
    let mut task = tokio::spawn(next.run(request).in_current_span());
    let Ok(finished) = timeout(hook::DEADLINE, &mut task).await else {
        task.abort();
        return Err(Failure::new(StatusCode::GATEWAY_TIMEOUT, "the server did not decide in time"));
    };
    Ok(finished.map_err(anyhow::Error::from)?)
}

pub fn after_panic(_: Box<dyn Any + Send>) -> Response {
    Failure::from(anyhow!("a handler panicked")).into_response()
}
