//! The socket, TLS, and a shutdown that lets requests finish.

use std::io::{self, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tracing::{error, warn};

use super::{connection, router};
use crate::app::App;
use crate::config::Options;
use crate::upkeep;

const MAX_CONNECTIONS: u32 = 4000;
/// How long a connection that was asked to make room gets, before the next one is asked too.
const EVICTION_TIME: Duration = Duration::from_millis(10);
const SHUTDOWN_TIME: Duration = Duration::from_secs(20);
/// The limits on nesting assume the stack of a main thread, so handlers get as much.
const STACK_BYTES: usize = 8 << 20;

pub struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
}

/// The open connections.
struct Connections {
    slots: Arc<Semaphore>,
    /// Asks the oldest to close.
    make_room: Arc<Notify>,
    /// Asks all to close.
    stopping: watch::Sender<bool>,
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
            let connections = Connections::new();
            tokio::select! {
                failed = self.accept(&app, &router, &connections) => return failed,
                () = run_upkeep(&app) => {}
                () = crate::alerts::run(&app) => {}
                () = stop.notified() => {}
            }
            if timeout(SHUTDOWN_TIME, connections.close_all()).await.is_err() {
                warn!("closing the connections that did not finish in {SHUTDOWN_TIME:?}");
            }
            Ok(())
        })
    }

    async fn accept(self, app: &Arc<App>, router: &Router, connections: &Connections) -> Result<()> {
        let socket = tokio::net::TcpListener::from_std(self.socket)?;
        loop {
            let (stream, peer) = match socket.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    // Out of file descriptors, most likely, so some are freed.
                    error!(cause = %error, "cannot accept a connection");
                    connections.make_room.notify_waiters();
                    sleep(Duration::from_millis(250)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let (slot, close) = (connections.slot().await?, connections.close_requested());
            let (app, router, tls) = (Arc::clone(app), router.clone(), self.tls.clone());
            tokio::spawn(async move {
                let (_slot, options) = (slot, &app.options);
                let Some(tls) = tls else { return connection::serve(stream, peer.ip(), router, options, close).await };
                if let Ok(Ok(stream)) = timeout(options.stall_timeout, tls.accept(stream)).await {
                    connection::serve(stream, peer.ip(), router, options, close).await;
                }
            });
        }
    }
}

impl Connections {
    fn new() -> Self {
        let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
        Self { slots, make_room: Arc::default(), stopping: watch::Sender::new(false) }
    }

    /// Connections may idle for minutes, so when all slots are taken the oldest gives way.
    async fn slot(&self) -> Result<OwnedSemaphorePermit> {
        loop {
            if self.slots.available_permits() == 0 {
                self.make_room.notify_one();
            }
            if let Ok(slot) = timeout(EVICTION_TIME, Arc::clone(&self.slots).acquire_owned()).await {
                return Ok(slot?);
            }
        }
    }

    fn close_requested(&self) -> impl Future<Output = ()> + use<> {
        let (make_room, mut stopping) = (Arc::clone(&self.make_room), self.stopping.subscribe());
        async move {
            tokio::select! {
                () = make_room.notified() => {}
                _ = stopping.changed() => {}
            }
        }
    }

    async fn close_all(&self) {
        self.stopping.send_replace(true);
        // The semaphore is never closed.
        let _ = self.slots.acquire_many(MAX_CONNECTIONS).await;
    }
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
