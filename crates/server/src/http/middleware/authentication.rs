//! Finds out who is calling, and holds them to the route's role and to their rate.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::Endpoint;
use crate::console::cookie;
use crate::credentials::{self, Caller};
use crate::enrolments;
use crate::failure::Failure;
use crate::http::lanes::Lane;
use crate::http::route::Surface;
use crate::http::{Backend, header_text};

pub async fn authenticate(
    State(endpoint): State<Arc<Endpoint>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (Endpoint { app, rules }, address) = (&*endpoint, endpoint.address(&request));
    let Some(needed) = rules.role else {
        if rules.method != Method::GET {
            app.rate_limits.admit_stranger(address)?;
        }
        return Ok(next.run(request).await);
    };
    let Some(caller) = identify(&endpoint, request.headers()).await? else {
        app.rate_limits.admit_stranger(address)?;
        if let Some(token) = bearer_token(request.headers()) {
            Backend::new(app, Lane::Bulk).run(|| Ok(enrolments::note_refused(&app.db, token)?)).await?;
        }
        return Err(Failure::unauthorized());
    };
    tracing::Span::current().record("credential", caller.id).record("role", caller.role.name());
    app.rate_limits.admit(&caller)?;
    if !caller.role.includes(needed) {
        let status = if rules.surface == Surface::Otlp { StatusCode::UNAUTHORIZED } else { StatusCode::FORBIDDEN };
        let (has, needs) = (caller.role.name(), needed.name());
        return Err(Failure::new(status, format!("this needs a token with the role {needs}, not {has}")));
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// The API takes no cookie, so no other site can make a browser call it.
async fn identify(Endpoint { app, rules }: &Endpoint, headers: &HeaderMap) -> Result<Option<Caller>, Failure> {
    let (secret, find): (_, fn(&mut _, &str) -> _) = match rules.surface {
        Surface::Console => (cookie::session(&app.options, headers), credentials::by_session),
        _ => (bearer_token(headers), credentials::by_token),
    };
    let Some(secret) = secret else { return Ok(None) };
    Backend::new(app, Lane::Urgent).read(|conn| find(conn, secret)).await
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header_text(headers, header::AUTHORIZATION).split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
