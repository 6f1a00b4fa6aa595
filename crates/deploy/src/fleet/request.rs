//! Asking for an approval, and waiting for the answer. It needs no privileges.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::ensure;
use hookgate_fleet::approval::wire::{
    self, ACCESS_FILE, Access, MAX_REASON_BYTES, MAX_WAIT_SECONDS, NewRequest, Progress, SignIn, State, Terminal, Wait,
};
use hookgate_ledger::{Digest, printable};
use hookgate_local::allow::is_run_by_agent;
use hookgate_local::approvals::RefusedCall;
use hookgate_platform::managed_policy_path;
use hookgate_policy::Policy;
use hookgate_secrets::Scanner;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::client::{Client, Unavailable, parsed};
use super::membership::Membership;
use crate::places::Root;
use crate::support_file::SupportFile;

/// Short, so that an answer given just after a restart of the server is not late.
const RETRY_DELAY: Duration = Duration::from_millis(500);
const JSON: &str = "application/json";

pub(super) fn access_path() -> PathBuf {
    managed_policy_path().with_file_name(ACCESS_FILE)
}

/// Only a policy that names a granting key needs the file. Its token is the one that every account can read already.
pub(super) fn access_file(membership: &Membership, policy: Option<&Policy>) -> anyhow::Result<Option<SupportFile>> {
    policy.and_then(|policy| policy.base().approval_keys().next()).map(|_| file_for(membership)).transpose()
}

/// After a new enrolment, an earlier one's token must not stay, or be taken for drift.
pub(super) fn renew_access_file(root: &Root, membership: &Membership) -> anyhow::Result<()> {
    if root.locate(&access_path())?.exists() { file_for(membership)?.write_shared(root) } else { Ok(()) }
}

fn file_for(membership: &Membership) -> anyhow::Result<SupportFile> {
    let access = Access {
        server: membership.server.clone(),
        token: membership.telemetry_token.clone(),
        authorities: super::trust::for_everyone(membership)?,
    };
    Ok(SupportFile { path: access_path(), bytes: serde_json::to_vec_pretty(&access)?, is_program: false })
}

/// What there is to tell the person who waits.
pub enum Update<'a> {
    /// Nobody has signed in for this account, and this is the page for it.
    SignIn(&'a str),
    Sent(&'a Progress),
    /// The server cannot be reached, for this reason, or with `None` it can again.
    Outage(Option<&'a str>),
}

pub enum Ending {
    /// Nothing was sent, because nobody has signed in on this page.
    NotSignedIn(String),
    /// With `Pending`, the time for waiting is up.
    Request(Box<Progress>),
}

/// Sends the request, or finds it again, and waits until it is answered or `deadline` has come.
pub fn request(
    call: &RefusedCall<'_>,
    reason: &str,
    deadline: Option<Instant>,
    tell: &dyn Fn(Update<'_>),
) -> anyhow::Result<Ending> {
    let reason = Scanner::default().redact(reason.trim()).into_owned();
    ensure!(!reason.is_empty(), "--reason is empty; say why the call is needed, for the person who approves it");
    ensure!(reason.len() <= MAX_REASON_BYTES, "a reason is limited to {MAX_REASON_BYTES} bytes");
    let Access { server, token, authorities } = &call.access;
    let client = Client::new(&Membership::new(server, token, Vec::new(), authorities.clone()))?;
    let (line, secret, by_agent) = (Line { client, deadline, tell }, call.terminal_secret()?, is_run_by_agent());
    // An agent sees a command's output only when it has ended, so waiting would keep the link from the user.
    if let Some(link) = line.sign_in(call, secret, !by_agent)? {
        return Ok(Ending::NotSignedIn(link));
    }

    let (record, keys) = (call.refusal.id, call.refusal.keys.clone());
    let new = NewRequest {
        secret,
        record,
        tool_use: call.tool_use.clone(),
        call: call.refusal.call.clone(),
        reason,
        keys,
        by_agent,
    };
    let mut progress: Progress = line.send(wire::REQUESTS, &new)?;
    progress.state = call.take(&progress)?;
    if progress.state == State::Pending {
        tell(Update::Sent(&progress));
    }
    while progress.state == State::Pending {
        let Some(later) = line.poll(wire::ANSWER, |seconds| Wait { secret, record, seconds })? else { break };
        progress = later;
        if progress.state != State::Pending {
            progress.state = call.take(&progress)?;
        }
    }
    Ok(Ending::Request(Box::new(progress)))
}

/// The connection to the server, with the time that is left for waiting.
struct Line<'a> {
    client: Client,
    deadline: Option<Instant>,
    tell: &'a dyn Fn(Update<'_>),
}

impl Line<'_> {
    /// Gives the link to the page for signing in, if nobody has done so.
    fn sign_in(&self, call: &RefusedCall<'_>, secret: Digest, waits: bool) -> anyhow::Result<Option<String>> {
        let terminal = |seconds| Terminal { secret, account: call.account().to_owned(), seconds };
        let (mut state, mut shown) = (self.send(wire::TERMINAL, &terminal(0))?, String::new());
        while let SignIn::Code(code) = state {
            let link = format!("{}/terminals/{}", call.access.server, printable(&code));
            if waits && link != shown {
                (self.tell)(Update::SignIn(&link));
            }
            match if waits { self.poll(wire::TERMINAL, terminal)? } else { None } {
                Some(later) => (state, shown) = (later, link),
                None => return Ok(Some(link)),
            }
        }
        Ok(None)
    }

    fn send<T: DeserializeOwned>(&self, path: &str, message: &impl Serialize) -> anyhow::Result<T> {
        parsed(&self.client.send_with_retries(path, JSON, &serde_json::to_vec(message)?)?)
    }

    /// One long poll, which outlasts any outage. `message` is given the seconds to wait. `None` once the time is up.
    fn poll<M: Serialize, T: DeserializeOwned>(
        &self,
        path: &str,
        message: impl Fn(u64) -> M,
    ) -> anyhow::Result<Option<T>> {
        let mut is_down = false;
        loop {
            let left =
                self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_zero() {
                return Ok(None);
            }
            let body = serde_json::to_vec(&message(left.as_secs().clamp(1, MAX_WAIT_SECONDS)))?;
            match self.client.send(path, JSON, &body) {
                Err(error) if error.is::<Unavailable>() => {
                    if !std::mem::replace(&mut is_down, true) {
                        (self.tell)(Update::Outage(Some(&error.to_string())));
                    }
                    thread::sleep(RETRY_DELAY);
                }
                answer => {
                    if is_down {
                        (self.tell)(Update::Outage(None));
                    }
                    return parsed(&answer?).map(Some);
                }
            }
        }
    }
}
