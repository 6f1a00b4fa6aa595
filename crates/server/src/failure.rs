//! Why a request was not served.

use std::fmt::Display;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::Extension;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

/// While the database is away, every request fails with the same cause.
const REPEAT_AFTER: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: StatusCode,
    /// Safe to show to the caller.
    pub message: String,
    /// The field or parameter that was wrong. The console shows the message beside it.
    pub field: Option<String>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), field: None }
    }

    pub fn at(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()), ..self }
    }

    /// The same, unless the field is already known.
    pub fn or_at(self, field: &str) -> Self {
        if self.field.is_some() { self } else { self.at(field) }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn unauthorized() -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "the token is missing, unknown, expired or revoked")
    }

    pub fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server is busy; try again shortly")
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }
}

impl IntoResponse for Failure {
    /// The body is left to the `render_failure` layer, which knows what the route's callers can read.
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

impl From<anyhow::Error> for Failure {
    /// The cause goes to the operator only. 503 is the status that hosts and OTLP exporters retry.
    fn from(error: anyhow::Error) -> Self {
        static LAST_LOGGED: Mutex<Option<(String, Instant)>> = Mutex::new(None);
        let (cause, mut last) = (format!("{error:#}"), LAST_LOGGED.lock().unwrap_or_else(PoisonError::into_inner));
        if !last.as_ref().is_some_and(|(logged, time)| *logged == cause && time.elapsed() < REPEAT_AFTER) {
            tracing::error!(cause, "a request failed");
            *last = Some((cause, Instant::now()));
        }
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the server could not complete the request; its log has the cause")
    }
}
