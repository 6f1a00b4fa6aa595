//! The fleet server: signed policy goes out, and ledgers and telemetry come in. [`main`] runs it.
//!
//! - `http` takes a request from the socket to its handler, by one table of routes. [`route_list`] gives that table.
//! - The handlers are in `api` (JSON), `console` (pages) and `hook` (the HTTP hook). They share one `app::App`.
//! - Each other module keeps one kind of thing, such as `hosts`, `bundles` or `findings`, with its SQL. `witness` checks
//!   uploaded records against the head of their chain, and `db` runs the SQL on SQLite or PostgreSQL.
//!
//! ```
//! let mut routes = hookgate_server::route_list();
//! let (_, _, role, _) = routes.find(|(method, path, ..)| method == "POST" && path == "/api/v1/bundles").unwrap();
//! assert_eq!(role, Some("admin"));
//! ```

mod access_map;
mod acknowledgements;
mod admin_ledger;
mod alerts;
mod api;
mod app;
mod bundle_history;
mod bundles;
mod caller;
mod candidate;
mod clock;
mod config;
mod console;
mod credentials;
mod db;
mod decisions;
mod enrolments;
mod failure;
mod findings;
mod fleet_counters;
mod groups;
mod health;
mod hook;
mod hosts;
mod http;
mod json_limit;
mod log;
mod metrics;
mod moment;
mod names;
mod originals;
mod outbound;
mod overview;
mod page;
mod people;
mod principals;
mod reconcile;
mod reports;
mod requests;
mod selection;
mod sessions;
mod sign_on;
mod submissions;
mod tallies;
mod telemetry;
mod upkeep;
mod witness;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;
use tracing::warn;

use crate::app::App;
use crate::config::{Cli, Command, Options};
use crate::credentials::NewToken;
pub use crate::db::tables_with_visibility;
pub use crate::http::route_list;
use crate::metrics::Metrics;
use crate::telemetry::forward::Forwarder;

pub fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Serve(options) => serve(*options),
        Command::AdminToken { name, storage } => storage.open_existing().and_then(|db| {
            let issued = db.write(|conn| credentials::issue(conn, "command line", &NewToken::admin(name)));
            Ok(writeln!(io::stdout(), "{}", issued.map_err(|failure| anyhow!(failure.message))?.token)?)
        }),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // There is nowhere left to say that stderr is closed.
    let _ = writeln!(io::stderr(), "error: {}", hookgate_ledger::printable(&format!("{error:#}")));
    ExitCode::FAILURE
}

fn serve(options: Options) -> Result<()> {
    log::start(options.log_level);
    // Bound first, so that a start that fails does not use up the one showing of the admin token.
    let listener = http::Listener::bind(&options)?;
    let provider = sign_on::Provider::new(&options.sign_on, options.public_url.as_deref())?;
    let metrics = Metrics::default();
    let forwarder = Forwarder::start(&options.forward, &metrics.forwarded_exports)?;
    let db = options.storage.open()?;
    db.write(health::trials::note_new_bundles)?;
    let grant_key = requests::grant_key::load(&db, options.grant_key.as_deref())?;
    if let Some(first) = db.write(credentials::issue_first).map_err(|failure| anyhow!(failure.message))?
        && let Err(cause) = writeln!(io::stdout(), "admin token, shown only this once: {}", first.token)
    {
        warn!(%cause, "the admin token could not be shown; `hookgate-server admin-token` makes another");
    }
    if options.keep_content.is_some() {
        warn!("advisory: prompts and tool arguments in telemetry are kept; redaction can miss a secret");
    }
    listener.serve(App::new(db, options, provider, metrics, forwarder, grant_key))
}
