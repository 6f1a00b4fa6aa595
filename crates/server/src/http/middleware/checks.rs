//! Refuses misspelt parameters, and forms that another site made a browser send.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::Endpoint;
use super::forms::flatten_multipart;
use crate::console::cookie;
use crate::credentials;
use crate::failure::Failure;
use crate::http::extract::{Received, extension};
use crate::http::route::Surface;
use crate::http::{Query, header_text};

/// A misspelt filter would otherwise match everything.
pub async fn check_parameters(
    State(endpoint): State<Arc<Endpoint>>,
    Query(given): Query<Vec<(String, String)>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    if let Some(known) = &endpoint.rules.parameters
        && let Some((name, _)) = given.iter().find(|(name, _)| !known.contains(name))
    {
        return Err(Failure::bad_request(format!("unknown parameter {name:?}, expected one of {known:?}")));
    }
    Ok(next.run(request).await)
}

pub async fn check_form(
    State(endpoint): State<Arc<Endpoint>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let Endpoint { app, rules } = &*endpoint;
    if rules.surface == Surface::Console && rules.method == Method::POST {
        request = flatten_multipart(request).await?;
        let same_origin = matches!(header_text(request.headers(), "sec-fetch-site"), "" | "same-origin" | "none");
        let session = cookie::session(&app.options, request.headers()).unwrap_or_default();
        let body: Received = extension(request.extensions())?;
        // A form that is open to all has no session to take a token from.
        let has_token = rules.role.is_none() || credentials::is_form_token(session, body.form_token());
        if !(same_origin && has_token) {
            let message = "the form did not come from this console; load the page again";
            return Err(Failure::new(StatusCode::FORBIDDEN, message));
        }
    }
    Ok(next.run(request).await)
}
