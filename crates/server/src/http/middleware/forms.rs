//! What every form of the console gets: it can carry files, it is acted on once, and it comes back if it is refused.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Multipart, Request, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE, LOCATION};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use hookgate_model::text::decode;
use tower::ServiceExt;
use tracing::Instrument;

use super::Endpoint;
use crate::console::{Submission, cookie};
use crate::failure::Failure;
use crate::http::extract::{Received, extension};
use crate::http::{Backend, header_text};
use crate::submissions::{Answer, Claim, Receipt};

/// How often a second click looks whether the first has been answered.
const POLL_TIME: Duration = Duration::from_millis(100);
const MAX_POLLS: u32 = 100;
/// Far more than any form has.
const MAX_PARTS: usize = 100;

/// Makes a form with files look like any other. A file's text comes after the field of the same name, and replaces it.
pub(super) async fn flatten_multipart(request: Request) -> Result<Request, Failure> {
    if !header_text(request.headers(), CONTENT_TYPE).starts_with("multipart/form-data") {
        return Ok(request);
    }
    let damaged = || Failure::bad_request("the form did not arrive whole; send it again");
    let (mut parts, body) = request.into_parts();
    let multipart = Multipart::from_request(Request::from_parts(parts.clone(), body), &()).await;
    let (mut multipart, mut fields) = (multipart.map_err(|_| damaged())?, Vec::<(String, String)>::new());
    while let Some(field) = multipart.next_field().await.map_err(|_| damaged())? {
        if fields.len() >= MAX_PARTS {
            return Err(damaged());
        }
        let name = field.name().unwrap_or_default().to_owned();
        let is_file = field.file_name().is_some_and(|file| !file.is_empty());
        let text = decode(&field.bytes().await.map_err(|_| damaged())?).text.into_owned();
        fields.retain(|(earlier, _)| !(is_file && *earlier == name));
        if !text.is_empty() {
            fields.push((name, text));
        }
    }
    let encoded = Bytes::from(serde_urlencoded::to_string(fields).map_err(anyhow::Error::from)?);
    parts.extensions.insert(Received(encoded.clone()));
    Ok(Request::from_parts(parts, encoded.into()))
}

/// Answers a refused form or search with the page that it was on. `pages` serves that, with all of its own checks.
pub async fn keep_form(State(pages): State<Router>, request: Request, next: Next) -> Result<Response, Failure> {
    let (mut parts, body) = request.into_parts();
    let submission = if parts.method == Method::POST {
        let Received(fields) = extension(&parts.extensions)?;
        Submission { action: parts.uri.path_and_query().map(ToString::to_string), fields, failure: None }
    } else {
        let query = parts.uri.query().unwrap_or_default().to_owned();
        Submission { action: None, fields: query.into(), failure: None }
    };
    parts.extensions.insert(submission.clone());
    let response = next.run(Request::from_parts(parts.clone(), body)).await;
    let is_about_the_form = |failure: &&Failure| match submission.action {
        Some(_) => failure.status != StatusCode::UNAUTHORIZED,
        None => failure.status == StatusCode::BAD_REQUEST,
    };
    let Some(failure) = response.extensions().get::<Failure>().filter(is_about_the_form).cloned() else {
        return Ok(response);
    };
    let status = failure.status;
    let Some(again) = page_request(&parts, Submission { failure: Some(failure), ..submission }) else {
        return Ok(response);
    };
    let Ok(page) = pages.oneshot(again).await;
    let is_page = page.status() == StatusCode::OK && header_text(page.headers(), CONTENT_TYPE).starts_with("text/html");
    Ok(if is_page { (status, page).into_response() } else { response })
}

fn page_request(sent: &Parts, submission: Submission) -> Option<Request> {
    let page = match submission.page() {
        _ if submission.action.is_none() => sent.uri.path().to_owned(),
        Some(page) => page,
        None => format!("/{}", sent.uri.path().split('/').nth(1)?),
    };
    let mut request = Request::get(page).extension(submission).body(Body::empty()).ok()?;
    request.headers_mut().clone_from(&sent.headers);
    request.headers_mut().remove(CONTENT_ENCODING);
    Some(request)
}

/// A browser drops the answer to the first of two clicks, so the second is given the same one, new token and all.
pub async fn act_once(
    State(endpoint): State<Arc<Endpoint>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (backend, Received(fields)): (Backend, _) =
        (extension(request.extensions())?, extension(request.extensions())?);
    let session = cookie::session(&endpoint.app.options, request.headers()).unwrap_or_default();
    let receipt = Receipt::new(session, request.uri().path(), &fields);
    // In a task of its own, which goes on when the browser hangs up.
    let task = async move {
        for _ in 0..MAX_POLLS {
            match backend.write(|conn| receipt.claim(conn)).await? {
                Claim::First => return act(&backend, &receipt, request, next).await,
                Claim::Answered(Answer::Redirect(to)) => return Ok(Redirect::to(&to).into_response()),
                Claim::Answered(Answer::Page(html)) => return Ok(Html(html).into_response()),
                Claim::Waiting => tokio::time::sleep(POLL_TIME).await,
                Claim::Old => break,
            }
        }
        Err(Failure::conflict("this form was sent before, and is not acted on twice"))
    };
    tokio::spawn(task.in_current_span()).await.map_err(anyhow::Error::from)?
}

async fn act(backend: &Backend, receipt: &Receipt, request: Request, next: Next) -> Result<Response, Failure> {
    let (parts, body) = next.run(request).await.into_parts();
    let body = to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?;
    let answer = match header_text(&parts.headers, LOCATION) {
        _ if parts.extensions.get::<Failure>().is_some() => None,
        "" => Some(Answer::Page(decode(&body).text.into_owned())),
        to => Some(Answer::Redirect(to.to_owned())),
    };
    // The act is done, so its answer goes out even if it cannot be kept. The failure has been logged.
    let _ = backend.write(|conn| receipt.settle(conn, answer)).await;
    Ok(Response::from_parts(parts, body.into()))
}
