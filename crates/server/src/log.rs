//! The operator's log: one JSON object a line, on stderr.

use std::io;

use tracing::Level;

pub fn start(level: Level) {
    let format = tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false).with_target(false);
    // A server with no stderr goes on serving.
    format.with_max_level(level).with_writer(io::stderr).log_internal_errors(false).init();
    // A panic's message can quote what a caller sent, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(tracing::field::display), "panicked")
    }));
}
