//! The socket, TLS, and a shutdown that lets requests finish.

use std::io::{self, Write};
use std::net::{IpAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{Notify, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;
use tracing::{error, warn};

use super::router;
use crate::app::App;
use crate::config::Options;
use crate::upkeep;

const MAX_CONNECTIONS: usize = 4000;
/// For a handshake, for headers, and for an idle connection to send its next request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const SHUTDOWN_TIME: Duration = Duration::from_secs(20);
/// The limits on nesting assume the stack of a main thread, so handlers get as much.
const STACK_BYTES: usize = 8 << 20;

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub fn bind(options: &Options) -> Result<Self> {
        let address = options.listen;
        ensure!(
            hookgate_platform::is_loopback_address(address.ip()) || options.is_secure(),
            "{address} is not loopback, and tokens would cross the network in the clear; \
             give --tls-cert and --tls-key, or --behind-proxy if a proxy ends TLS"
        );
        let files = options.tls_cert.as_deref().zip(options.tls_key.as_deref());
        let tls = files.map(|(chain, key)| acceptor(chain, key)).transpose()?;
        let socket = TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        socket.set_nonblocking(true)?;
        Ok(Self { socket, tls })
    }

    pub fn serve(self, app: App) -> Result<()> {
        // Dropped after the runtime: closing a PostgreSQL connection blocks.
        let app = Arc::new(app);
        let router = router::build(&app)?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
        let stop = Arc::new(Notify::new());
        let signalled = Arc::clone(&stop);
        ctrlc::set_handler(move || signalled.notify_one())?;
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        // A supervisor that has closed stdout does not need the line.
        let _ = writeln!(io::stdout(), "listening on {scheme}://{}", self.socket.local_addr()?);
        runtime.block_on(async {
            let connections = GracefulShutdown::new();
            tokio::select! {
                failed = self.accept(&router, &connections) => return failed,
                () = run_upkeep(&app) => {}
                () = crate::alerts::run(&app) => {}
                () = stop.notified() => {}
            }
            if timeout(SHUTDOWN_TIME, connections.shutdown()).await.is_err() {
                warn!("closing the connections that did not finish in {SHUTDOWN_TIME:?}");
            }
            Ok(())
        })
    }

    async fn accept(self, router: &Router, connections: &GracefulShutdown) -> Result<()> {
        let socket = tokio::net::TcpListener::from_std(self.socket)?;
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            let slot = Arc::clone(&slots).acquire_owned().await?;
            let (stream, peer) = match socket.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    // Out of file descriptors, most likely; that passes as connections close.
                    error!(cause = %error, "cannot accept a connection");
                    sleep(Duration::from_millis(250)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let (router, tls, watcher) = (router.clone(), self.tls.clone(), connections.watcher());
            tokio::spawn(async move {
                let _slot = slot;
                let Some(tls) = tls else { return serve_connection(router, stream, peer.ip(), watcher).await };
                if let Ok(Ok(stream)) = timeout(IDLE_TIMEOUT, tls.accept(stream)).await {
                    serve_connection(router, stream, peer.ip(), watcher).await;
                }
            });
        }
    }
}

async fn serve_connection(
    router: Router,
    stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
    peer: IpAddr,
    watcher: Watcher,
) {
    let service = service_fn(move |mut request: Request<Incoming>| {
        request.extensions_mut().insert(ConnectInfo(peer));
        router.clone().oneshot(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).max_buf_size(64 << 10);
    // A peer that hangs up or times out is not the server's error.
    let _ = watcher.watch(http.serve_connection(TokioIo::new(stream), service)).await;
}

async fn run_upkeep(app: &Arc<App>) {
    loop {
        let shared = Arc::clone(app);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || upkeep::run(&shared.db, &shared.options)).await {
            error!(cause = format!("{error:#}"), "upkeep failed and will be tried again");
        }
        app.rate_limits.forget_idle();
        sleep(upkeep::interval(&app.options)).await;
    }
}

fn acceptor(chain: &Path, key: &Path) -> Result<TlsAcceptor> {
    let certificates = CertificateDer::pem_file_iter(chain).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let certificates = certificates.with_context(|| format!("cannot read the certificates in {}", chain.display()))?;
    let key = PrivateKeyDer::from_pem_file(key).with_context(|| format!("cannot read the key in {}", key.display()))?;
    let config = ServerConfig::builder_with_provider(hookgate_fleet::tls_provider())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(certificates, key)
        .context("--tls-cert and --tls-key are not a certificate and its key")?;
    Ok(Arc::new(config).into())
}
