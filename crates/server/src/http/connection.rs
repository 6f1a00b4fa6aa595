//! One connection's life: it may idle between requests for long, but not stall in the middle of one.

use std::io::{self, IoSlice};
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};
use tower::ServiceExt;

use crate::config::Options;

const MAX_HEAD_BYTES: usize = 64 << 10;
/// A peer that reads an answer a little at a time gets this many stall timeouts for all of it.
const STALLS_FOR_AN_ANSWER: u32 = 10;

#[derive(Clone, Copy)]
enum Phase {
    Idle,
    /// A request's headers are due by then.
    Head(Instant),
    /// The middleware has its own limits for the body.
    Serving,
}

#[derive(Clone)]
struct SharedPhase(Arc<Mutex<Phase>>);

/// A stream that fails when its peer stops in the middle of a request's headers, or of reading an answer.
struct Watched<S> {
    stream: S,
    stall: Duration,
    phase: SharedPhase,
    read_timer: Pin<Box<Sleep>>,
    write_timer: Pin<Box<Sleep>>,
    /// When the peer first kept this answer waiting, and since when it has taken none of it.
    answer_waited: Option<Instant>,
    write_waited: Option<Instant>,
}

/// Once `close` is ready, the connection ends as soon as it has no request in flight.
pub async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    peer: IpAddr,
    router: Router,
    options: &Options,
    close: impl Future<Output = ()>,
) {
    let stall = options.stall_timeout;
    // Some load balancers open connections before they have a request to send.
    let first = if options.behind_proxy { Phase::Idle } else { Phase::Head(Instant::now() + stall) };
    let phase = SharedPhase(Arc::new(Mutex::new(first)));
    let [read_timer, write_timer] = [(); 2].map(|()| Box::pin(sleep(stall)));
    let stream = Watched {
        stream,
        stall,
        phase: phase.clone(),
        read_timer,
        write_timer,
        answer_waited: None,
        write_waited: None,
    };
    let service = service_fn(move |mut request: Request<Incoming>| {
        let (router, phase) = (router.clone(), phase.clone());
        request.extensions_mut().insert(ConnectInfo(peer));
        *phase.lock() = Phase::Serving;
        async move {
            let response = router.oneshot(request).await;
            *phase.lock() = Phase::Idle;
            response
        }
    });
    let mut http = http1::Builder::new();
    // hyper starts this timeout as soon as an answer is sent.
    http.timer(TokioTimer::new()).header_read_timeout(options.idle_timeout).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    // A peer that hangs up or times out is not the server's error.
    tokio::select! {
        _ = connection.as_mut() => return,
        () = close => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

impl SharedPhase {
    fn lock(&self) -> MutexGuard<'_, Phase> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn fail_at<T>(deadline: Instant, mut timer: Pin<&mut Sleep>, cx: &mut Context) -> Poll<io::Result<T>> {
    timer.as_mut().reset(deadline);
    timer.poll(cx).map(|()| Err(io::ErrorKind::TimedOut.into()))
}

impl<S: Unpin> Watched<S> {
    fn write<T>(
        &mut self,
        cx: &mut Context,
        poll: impl FnOnce(Pin<&mut S>, &mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if let Poll::Ready(done) = poll(Pin::new(&mut self.stream), cx) {
            self.write_waited = None;
            return Poll::Ready(done);
        }
        let for_this_write = *self.write_waited.get_or_insert_with(Instant::now) + self.stall;
        let for_all = *self.answer_waited.get_or_insert_with(Instant::now) + self.stall * STALLS_FOR_AN_ANSWER;
        fail_at(for_this_write.min(for_all), self.write_timer.as_mut(), cx)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(cx, buffer);
        let phase = *self.phase.lock();
        match (phase, &read) {
            (Phase::Idle, Poll::Ready(_)) => *self.phase.lock() = Phase::Head(Instant::now() + self.stall),
            (Phase::Head(deadline), Poll::Pending) => return fail_at(deadline, self.read_timer.as_mut(), cx),
            _ => {}
        }
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.write(cx, |stream, cx| stream.poll_write(cx, bytes))
    }

    fn poll_write_vectored(mut self: Pin<&mut Self>, cx: &mut Context, slices: &[IoSlice]) -> Poll<io::Result<usize>> {
        self.write(cx, |stream, cx| stream.poll_write_vectored(cx, slices))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    /// hyper flushes once it has written a whole answer.
    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        let flushed = self.write(cx, AsyncWrite::poll_flush);
        if flushed.is_ready() {
            self.answer_waited = None;
        }
        flushed
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        self.write(cx, AsyncWrite::poll_shutdown)
    }
}
