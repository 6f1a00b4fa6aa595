//! The parts of a request that a handler can ask for. They stand in for axum's types of the same names, because they
//! refuse with a [`Failure`], take a blank field as not given, and need no `Content-Type`.

use std::any::type_name;
use std::borrow::Cow;
use std::time::Instant;

use anyhow::anyhow;
use axum::body::Bytes;
use axum::extract::FromRequestParts;
use axum::http::header::{AsHeaderName, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap};
use axum::response::{IntoResponse, Response};
use hookgate_model::text::decode;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::Failure;
use crate::json_limit;

const FORM_TOKEN: &[u8] = b"form_token=";
/// The hidden field that says which page a form was on.
pub const FORM_PAGE: &str = "form_page";

/// The open part of the route's path.
pub struct Path<T>(pub T);

/// Some of the query's parameters. A handler can ask for several of these.
pub struct Query<T>(pub T);

/// Some of a form's fields. A handler can ask for several of these.
pub struct Form<T>(pub T);

/// A JSON body, of a request or of a response.
pub struct Json<T>(pub T);

/// A body that is a text.
pub struct Text(pub String);

/// When the request's headers had been read.
#[derive(Clone, Copy)]
pub struct Arrived(pub Instant);

/// The whole body, unzipped.
#[derive(Clone)]
pub(super) struct Received(pub Bytes);

impl Received {
    /// Without the random part after the dot, which tells one loading of a page from the next.
    pub fn form_token(&self) -> &[u8] {
        let field = pairs(&self.0).find_map(|pair| pair.strip_prefix(FORM_TOKEN)).unwrap_or_default();
        field.split(|&byte| byte == b'.').next().unwrap_or_default()
    }
}

/// A value that a layer of the middleware has left on the request.
pub(super) fn extension<T: Clone + Send + Sync + 'static>(extensions: &Extensions) -> Result<T, Failure> {
    Ok(extensions.get().cloned().ok_or_else(|| anyhow!("no layer provides {}", type_name::<T>()))?)
}

/// Empty if the header is missing or is not ASCII.
pub fn header_text(headers: &HeaderMap, name: impl AsHeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0)).map_err(|_| Failure::not_found("page"))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        fields(pairs(parts.uri.query().unwrap_or_default().as_bytes())).map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Form<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let Received(body) = extension(&parts.extensions)?;
        fields(pairs(&body).filter(|pair| !pair.starts_with(FORM_TOKEN) && !pair.starts_with(FORM_PAGE.as_bytes())))
            .map(Self)
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Json<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let Received(body) = extension(&parts.extensions)?;
        parse_json(&body).map(Self)
    }
}

impl<S: Sync> FromRequestParts<S> for Text {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let Received(body) = extension(&parts.extensions)?;
        Ok(Self(text(&body)?.into_owned()))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        match serde_json::to_string(&self.0) {
            Ok(text) => ([(CONTENT_TYPE, "application/json")], text + "\n").into_response(),
            Err(error) => Failure::from(anyhow::Error::from(error)).into_response(),
        }
    }
}

/// What [`Json`] does, for a large body that is better parsed in the route's lane.
pub fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    json_limit::check(body)?;
    let text = text(body)?;
    // Serde would read a list as a struct's fields in order.
    if text.trim_start().starts_with('[') {
        return Err(Failure::bad_request("the body must be a JSON object, not a list"));
    }
    let parsed = serde_json::from_str(&text);
    parsed.map_err(|error| Failure::bad_request(format!("the body is not the JSON expected: {error}")))
}

fn text(body: &[u8]) -> Result<Cow<'_, str>, Failure> {
    let decoded = decode(body);
    if decoded.is_lossy { Err(Failure::bad_request("the body is not UTF-8")) } else { Ok(decoded.text) }
}

/// A field left blank in a form is a field not given.
fn pairs(encoded: &[u8]) -> impl Iterator<Item = &[u8]> {
    encoded.split(|&byte| byte == b'&').filter(|pair| !is_blank(pair))
}

fn is_blank(pair: &[u8]) -> bool {
    pair.splitn(2, |&byte| byte == b'=').nth(1).is_none_or(<[u8]>::is_empty)
}

fn fields<'a, T: DeserializeOwned>(pairs: impl Iterator<Item = &'a [u8]>) -> Result<T, Failure> {
    let given: Vec<u8> = pairs.flat_map(|pair| pair.iter().chain(b"&")).copied().collect();
    let parser = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(&given));
    serde_path_to_error::deserialize(parser)
        .map_err(|error| in_plain_words(&error.path().to_string(), &error.inner().to_string()))
}

/// Serde gives its errors only as text.
fn in_plain_words(path: &str, error: &str) -> Failure {
    let quoted = error.split('`').nth(1).unwrap_or_default();
    let choices = error.rsplit_once(", expected ").map(|(_, list)| list.trim_start_matches("one of ").replace('`', ""));
    let (field, problem) = match (error.split(" `").next().unwrap_or_default(), choices) {
        ("missing field", _) => (quoted, format!("{quoted} needs a value")),
        ("duplicate field", _) => (quoted, format!("{quoted} is given more than once")),
        ("unknown field", _) => (quoted, format!("there is no field {quoted:?}")),
        ("unknown variant", Some(choices)) => {
            (path, format!("{quoted:?} is not known as {path}; expected one of {choices}"))
        }
        _ if error.contains("`true`") => (path, format!("{path} must be true or false")),
        _ if error.contains("too large") => (path, format!("{path} is too large")),
        _ => (path, format!("{path} must be a whole number, and not negative")),
    };
    Failure::bad_request(problem).at(field)
}
