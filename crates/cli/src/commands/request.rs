//! `hookgate request`: asking a second person to approve a refused call.

use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use hookgate_deploy::fleet::request::{Ending, Update, request};
use hookgate_fleet::approval::wire::{Progress, State};
use hookgate_ledger::printable;
use hookgate_local::approvals::RefusedCall;
use hookgate_local::machine::Machine;
use jiff::{Span, SpanRelativeTo};
use serde_json::json;

use crate::progress::Waiting;
use crate::terminal::{self, BAD, GOOD, remark};

/// The exit code while there is no answer yet.
const UNANSWERED: u8 = 3;

/// Ask a second person to approve a refused call, and wait for the answer
///
/// Exits 0 once the call is approved, 1 if it is not, and 3 if there is no answer yet. Running it again goes on with the
/// same request.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookgate request 9f2c41d07ab35e68 --reason 'Incident 4711: roll back the API'
  hookgate request 9f2c41d07ab35e68 --reason 'Release 2.4' --wait 10m")]
pub struct Args {
    /// The record that the refusal named, or its first digits
    id: String,
    /// Why the call is needed, for the person who approves it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// Stop waiting after this long, such as 0s or 10m; the request stays open [default: until it is answered]
    #[arg(long, value_name = "TIME", value_parser = length_of_time)]
    wait: Option<Duration>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The folder that holds the ledger [default: ~/.local/state/hookgate]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let machine = Machine::new(None, args.state_dir.clone());
    let call = RefusedCall::open(&machine, &hookgate_reports::find(&machine.ledger(None), &args.id)?)?;
    let (server, line) = (&call.access.server, Cell::new(None));
    let tell = |update: Update<'_>| {
        line.set(None);
        let (kind, text) = match update {
            Update::SignIn(link) => ("sign in", format!("open {link} to say who you are")),
            Update::Sent(progress) => ("sent", still_open(progress, server)),
            Update::Outage(Some(cause)) => ("warning", format!("{cause}; trying again")),
            Update::Outage(None) => ("note", "the server answers again".to_owned()),
        };
        remark(kind, text);
        line.set(Some(Waiting::start("Waiting; Ctrl-C leaves the request open.".to_owned())));
    };
    let ending = request(&call, &args.reason, args.wait.and_then(|wait| Instant::now().checked_add(wait)), &tell);
    line.set(None);

    let (text, as_json, code) = match ending? {
        Ending::NotSignedIn(link) => (
            format!("Nothing was sent yet. The user has to open {link} and sign in; then run this command again."),
            json!({ "state": "not-signed-in", "link": link }),
            UNANSWERED.into(),
        ),
        Ending::Request(progress) => {
            let code = match progress.state {
                State::Pending => UNANSWERED.into(),
                state => terminal::exit_code(state == State::Approved),
            };
            (in_words(&progress, server), json!(Progress { grant: None, ..*progress }), code)
        }
    };
    if args.json {
        terminal::print_json(&as_json)?
    } else {
        writeln!(terminal::stdout(), "{text}")?
    }
    Ok(code)
}

fn still_open(progress: &Progress, server: &str) -> String {
    let Progress { number, requester, .. } = progress;
    format!("request {number} of {requester} {}, at {server}/requests/{number}", progress.answer())
}

fn in_words(progress: &Progress, server: &str) -> String {
    let answer = format!("Request {} {}", progress.number, printable(progress.answer().trim_end_matches('.')));
    match progress.state {
        State::Pending => {
            format!("The {}. Run this command again to go on waiting.", printable(&still_open(progress, server)))
        }
        State::Approved => format!(
            "{GOOD}{answer}.{GOOD:#}\nMake exactly the same call again before {:.0}. It is let through once.",
            progress.expires
        ),
        State::Used => {
            format!("{BAD}{answer}.{BAD:#}\nThe approval has been used. Another call needs a request of its own.")
        }
        State::Refused | State::Withdrawn | State::Expired => format!("{BAD}{answer}.{BAD:#}\nThe call stays refused."),
    }
}

fn length_of_time(text: &str) -> Result<Duration, &'static str> {
    let length = text.trim().parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    length.and_then(Duration::try_from).map_err(|_| "expected a length of time with its unit, such as 0s, 90s or 10m")
}
