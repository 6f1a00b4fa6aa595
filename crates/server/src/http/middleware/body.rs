//! Reads a request's body, within limits of size, memory and time.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use flate2::read::MultiGzDecoder;
use http_body_util::BodyExt;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout, timeout_at};

use super::Endpoint;
use crate::credentials::Caller;
use crate::failure::Failure;
use crate::http::extract::{Received, extension};
use crate::http::header_text;
use crate::http::memory::Reservation;

/// For a whole body.
const BODY_TIME: Duration = Duration::from_secs(60);
const DISCARD_TIME: Duration = Duration::from_secs(2);

/// The body as it comes from the socket. It is shared with the layer that renders failures, which reads what is left.
#[derive(Clone)]
pub struct Unread(Arc<Mutex<Body>>);

pub async fn receive_body(
    State(endpoint): State<Arc<Endpoint>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (queue, limit) = (endpoint.app.lanes.queue(endpoint.rules.lane), endpoint.rules.max_body);
    let mut memory = queue.bodies.reservation(request.extensions().get().map(|caller: &Caller| caller.id));
    let is_zipped = match header_text(request.headers(), header::CONTENT_ENCODING).to_ascii_lowercase().as_str() {
        "" | "identity" => false,
        "gzip" => true,
        _ => return Err(Failure::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the only content encoding taken is gzip")),
    };
    let unread: Unread = extension(request.extensions())?;
    let mut bytes = unread.read(limit, endpoint.app.options.stall_timeout, &mut memory).await?;
    if is_zipped {
        bytes = queue.run(move || unzip(&bytes, limit)).await?;
        memory.resize(bytes.len())?;
    }
    let bytes = Bytes::from(bytes);
    *request.body_mut() = bytes.clone().into();
    request.extensions_mut().insert(Received(bytes));
    Ok(next.run(request).await)
}

impl Unread {
    pub fn take_from(request: &mut Request) -> Self {
        let unread = Self(Arc::new(Mutex::new(std::mem::take(request.body_mut()))));
        request.extensions_mut().insert(unread.clone());
        unread
    }

    /// Reserves memory as bytes arrive, so that a sender cannot hold what it has only announced.
    pub async fn read(&self, limit: usize, stall: Duration, memory: &mut Reservation<'_>) -> Result<Vec<u8>, Failure> {
        let (mut body, mut bytes, deadline) = (self.0.lock().await, Vec::new(), Instant::now() + BODY_TIME);
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large(limit));
        }
        let late = |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "the body stalled, or took over a minute to arrive");
        while let Some(frame) = timeout_at(deadline.min(Instant::now() + stall), body.frame()).await.map_err(late)? {
            let Ok(chunk) = frame.map_err(Failure::bad_request)?.into_data() else { continue };
            if bytes.len() + chunk.len() > limit {
                return Err(too_large(limit));
            }
            memory.resize(bytes.len() + chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    /// Reads past a refused body for a moment. Closing on unread bytes resets the connection, and the answer is lost.
    pub async fn discard(&self) {
        let read = async {
            let mut body = self.0.lock().await;
            while let Some(Ok(_)) = body.frame().await {}
        };
        let _ = timeout(DISCARD_TIME, read).await;
    }
}

fn too_large(limit: usize) -> Failure {
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than the limit of {} KiB", limit >> 10))
}

fn unzip(zipped: &[u8], limit: usize) -> Result<Vec<u8>, Failure> {
    let mut plain = Vec::new();
    let read = MultiGzDecoder::new(zipped).take(limit as u64 + 1).read_to_end(&mut plain);
    let length = read.map_err(|error| Failure::bad_request(format!("the body is not gzip: {error}")))?;
    if length > limit { Err(too_large(limit)) } else { Ok(plain) }
}
