//! Passes telemetry on to an organisation's own collector, since the client exports to one place only.
//!
//! Intake only adds to a queue in memory, so a slow or absent collector never holds it up.

mod options;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use hookgate_fleet::wire::{Forward, Signal};
use hookgate_platform::is_private_transport;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use tracing::warn;
use ureq::Agent;
use ureq::http::StatusCode;

use self::options::Destination;
pub use self::options::ForwardOptions;
use crate::outbound;

/// For each signal. An export that does not fit is dropped.
const QUEUE_BYTES: usize = 32 << 20;
/// What an export counts for besides its body, so that empty ones cannot fill the memory.
const EXPORT_OVERHEAD: usize = 256;
const SENDERS_PER_SIGNAL: usize = 16;
const REQUEST_TIME: Duration = Duration::from_secs(30);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
const DRAIN_TIME: Duration = Duration::from_secs(5);

/// Exports by signal and outcome.
pub type Outcomes = Family<[(&'static str, &'static str); 2], Counter>;

pub struct Forwarder(Vec<(Arc<Queue>, Sender<Export>)>);

struct Queue {
    to: Destination,
    agent: Agent,
    /// Of the exports that wait or are being sent.
    bytes: AtomicUsize,
    outcomes: Outcomes,
}

struct Export {
    content_type: &'static str,
    body: Vec<u8>,
}

impl Forwarder {
    pub fn start(options: &ForwardOptions, outcomes: &Outcomes) -> Result<Self> {
        let mut queues = Vec::new();
        for to in options.destinations()? {
            if !is_private_transport(&to.url.to_string()) {
                warn!(host = to.host(), "advisory: {} and their headers are forwarded without TLS", to.signal.name());
            }
            let queue = Arc::new(Queue { agent: agent(&to), to, bytes: 0.into(), outcomes: outcomes.clone() });
            let (sender, receiver) = mpsc::channel();
            let receiver = Arc::new(Mutex::new(receiver));
            for _ in 0..SENDERS_PER_SIGNAL {
                let (queue, receiver) = (Arc::clone(&queue), Arc::clone(&receiver));
                thread::Builder::new().name("forward".to_owned()).spawn(move || queue.send_all(&receiver))?;
            }
            queues.push((queue, sender));
        }
        Ok(Self(queues))
    }

    /// What hosts are told, so that they know whether their own collector will go on getting telemetry.
    pub fn forwards(&self) -> Vec<Forward> {
        self.0.iter().map(|(queue, _)| Forward { signal: queue.to.signal, host: queue.to.host().to_owned() }).collect()
    }

    /// Never waits. Returns whether the signal is forwarded at all.
    pub fn pass_on(&self, signal: Signal, content_type: &'static str, body: &[u8]) -> bool {
        let Some((queue, sender)) = self.0.iter().find(|(queue, _)| queue.to.signal == signal) else { return false };
        let with_this = |held: usize| Some(held + body.len() + EXPORT_OVERHEAD).filter(|total| *total <= QUEUE_BYTES);
        let fits = queue.bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, with_this).is_ok();
        if !fits || sender.send(Export { content_type, body: body.to_vec() }).is_err() {
            queue.note_failure("dropped", "the queue is full");
        }
        true
    }
}

impl Drop for Forwarder {
    /// Gives the queues a moment to empty when the server stops.
    fn drop(&mut self) {
        let is_empty = || self.0.iter().all(|(queue, _)| queue.bytes.load(Ordering::Relaxed) == 0);
        let deadline = Instant::now() + DRAIN_TIME;
        while !is_empty() && Instant::now() < deadline {
            thread::sleep(FIRST_RETRY);
        }
        if !is_empty() {
            warn!("stopping with telemetry that was not forwarded");
        }
    }
}

impl Queue {
    fn send_all(&self, receiver: &Mutex<Receiver<Export>>) {
        let next = || receiver.lock().unwrap_or_else(PoisonError::into_inner).recv();
        while let Ok(export) = next() {
            self.send_with_retries(&export);
            self.bytes.fetch_sub(export.body.len() + EXPORT_OVERHEAD, Ordering::Relaxed);
        }
    }

    fn send_with_retries(&self, export: &Export) {
        let mut delay = FIRST_RETRY;
        loop {
            match self.send(export) {
                Ok(status) if status.is_success() => {
                    self.count("sent");
                    return;
                }
                // These are the statuses that OTLP says to retry.
                Ok(status) if matches!(status.as_u16(), 429 | 502..=504) => {
                    self.note_failure("retried", status.as_str())
                }
                Ok(status) => return self.note_failure("refused", status.as_str()),
                Err(cause) => self.note_failure("retried", &format!("{cause:#}")),
            }
            thread::sleep(delay);
            delay = LONGEST_RETRY.min(delay * 2);
        }
    }

    fn send(&self, export: &Export) -> Result<StatusCode> {
        let mut request = self.agent.post(&self.to.url).content_type(export.content_type);
        for (name, value) in &self.to.headers()? {
            request = request.header(name, value);
        }
        let mut response = request.send(&export.body)?;
        // Reading the body frees the connection for the next export. The status alone says how this one went.
        drop(response.body_mut().read_to_vec());
        Ok(response.status())
    }

    fn count(&self, outcome: &'static str) -> u64 {
        self.outcomes.get_or_create(&[("signal", self.to.signal.name()), ("outcome", outcome)]).inc() + 1
    }

    /// Logs ever more rarely, since an outage fails every export.
    fn note_failure(&self, outcome: &'static str, cause: &str) {
        let count = self.count(outcome);
        if count.is_power_of_two() {
            warn!(
                signal = self.to.signal.name(),
                host = self.to.host(),
                outcome,
                count,
                cause,
                "cannot forward telemetry"
            );
        }
    }
}

fn agent(to: &Destination) -> Agent {
    let config = outbound::config(to.host(), REQUEST_TIME);
    config
        .max_idle_connections(SENDERS_PER_SIGNAL)
        .max_idle_connections_per_host(SENDERS_PER_SIGNAL)
        .build()
        .new_agent()
}
