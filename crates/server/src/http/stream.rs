//! The body of a response that is sent while it is made.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody};
use hyper::body::Frame;
use tokio::sync::mpsc::{Receiver, Sender, channel};

struct Pieces(Receiver<io::Result<Bytes>>);

/// The body ends when the sender is dropped. An error breaks the connection, so that a part cannot pass for the whole.
pub fn streamed_body() -> (Sender<io::Result<Bytes>>, Body) {
    let (sender, receiver) = channel(1);
    (sender, Body::new(Pieces(receiver)))
}

impl HttpBody for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.0.poll_recv(cx).map(|piece| piece.map(|piece| piece.map(Frame::data)))
    }
}
