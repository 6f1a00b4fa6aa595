//! Finds out who is calling, and holds them to the route's role and to their rate.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::Response;

use super::Endpoint;
use crate::console::cookie;
use crate::credentials::{Caller, Role};
use crate::enrolments;
use crate::failure::Failure;
use crate::http::lanes::Lane;
use crate::http::route::Surface;
use crate::http::{Backend, header_text};
use crate::sign_on::RoleMap;

pub async fn authenticate(
    State(endpoint): State<Arc<Endpoint>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (Endpoint { app, rules }, address) = (&*endpoint, endpoint.address(&request));
    let Some(needed) = rules.role else {
        if rules.is_throttled {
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
    tracing::Span::current()
        .record("credential", tracing::field::display(caller.id))
        .record("role", caller.access.role_names());
    app.rate_limits.admit(&caller)?;
    rules.admit(&caller)?;
    if let Some(backend) = request.extensions_mut().get_mut::<Backend>().filter(|_| needed == Role::Viewer) {
        backend.limit_to(caller.access.host_groups.clone());
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// The API takes no cookie, so no other site can make a browser call it.
async fn identify(Endpoint { app, rules }: &Endpoint, headers: &HeaderMap) -> Result<Option<Caller>, Failure> {
    let (secret, find): (_, fn(&mut _, RoleMap<'_>, &str) -> _) = match rules.surface {
        Surface::Console => (cookie::session(&app.options, headers), Caller::by_session),
        _ => (bearer_token(headers), Caller::by_token),
    };
    let Some(secret) = secret else { return Ok(None) };
    Backend::new(app, Lane::Urgent).read(|conn| find(conn, app.options.sign_on.roles(), secret)).await
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header_text(headers, header::AUTHORIZATION).split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
