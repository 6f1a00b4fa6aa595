//! The hook's work, kept where a fault handler on another thread can see how far it got.

use std::io::{self, Read};
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use hookgate_agents::{CODEX, Claude, Received, session_folder};
use hookgate_gate::{Context, Fault, NoGrants, Outcome, decide, withheld};
use hookgate_ledger::{Entry, Ledger, NoteKind, RecordId, Timestamp};
use hookgate_model::{Agent, Answer, Event, MAX_EVENT_BYTES, NoClientFiles, Payload, Reply, Request};
use hookgate_platform::survive_file_size_limit;
use hookgate_policy::Policy;

use super::arguments::Arguments;
use super::deadlines::{HISTORY_DEADLINE, LOCK_DEADLINE};
use crate::client_files::{self, LocalClientFiles};
use crate::grant_files::GrantFiles;
use crate::machine::{Machine, client_version, current_project, is_unattended, project_of};
use crate::output_files::OutputFiles;
use crate::saver::LocalSaver;
use crate::secret_sources::LocalSources;
use crate::session::LocalSession;
use crate::shell_prefix::registration;
use crate::shell_prefix::spool::Spool;
use crate::{checked_client, saved_output};

/// A record gets at least this long to take the lock, however late it is.
const MIN_LOCK_WAIT: Duration = Duration::from_millis(100);

pub struct Run {
    arguments: Arguments,
    pub started: Instant,
    payload: OnceLock<Received>,
    machine: OnceLock<Machine>,
    project: OnceLock<Option<PathBuf>>,
    policy: OnceLock<Policy>,
    decided: OnceLock<()>,
    panic_place: OnceLock<String>,
}

impl Run {
    pub fn new(arguments: Arguments, started: Instant) -> Self {
        Self {
            arguments,
            started,
            payload: OnceLock::new(),
            machine: OnceLock::new(),
            project: OnceLock::new(),
            policy: OnceLock::new(),
            decided: OnceLock::new(),
            panic_place: OnceLock::new(),
        }
    }

    pub fn work(&self) -> Result<Reply, Fault> {
        survive_file_size_limit();
        let payload = self.read_payload();
        if let Some(problem) = &self.arguments.problem {
            return Err(Fault::Argument(problem.clone()));
        }
        let request = &decode(payload?);
        let project = self.project.get_or_init(|| project(request)).as_deref();
        let policy = self.machine().policy_for_gate(project)?;
        let policy =
            if self.arguments.own_policy && self.arguments.policy.is_some() { policy.owned_by_user() } else { policy };
        let policy = self.policy.get_or_init(|| policy);
        // A compiled copy that cannot be written only makes the next call slower.
        let _ = policy.keep_compiled();
        if policy.broken().is_none() && is_claude(request) {
            Spool::collect(self.machine(), policy, request);
        }
        self.with_context(request, |context, session| {
            let grants = &GrantFiles::new(self.machine());
            let mut outcome = decide(request, policy, &Context { grants, ..*context });
            saved_output::withhold(&self.ledger(), request, context.id, &mut outcome);
            self.decided.get_or_init(|| ());
            session.store_history(&outcome.changes)?;
            if policy.uses_history() && !is_claude(request) {
                client_files::note_session(&self.machine().state_dir, request)?;
            }
            self.record(context.id, &mut outcome.entry)?;
            outcome.spent_grants.iter().try_for_each(|grant| grants.save(grant)).map_err(Fault::Grant)?;
            session.apply(&outcome.changes);
            if request.event == Event::SessionStart {
                // The next save tries again, and reports what is wrong.
                let _ = self.machine().undo_store(Some(policy)).expire();
                crate::history::remove_idle(&self.machine().state_dir, request.ids.session.unwrap_or_default());
                self.report_new_client(request, &mut outcome)?;
                outcome.answer.notices.extend(crate::binary_copy::notice(&self.machine().state_dir));
                outcome.answer.notices.extend(registration::missing_notice(policy).filter(|_| is_claude(request)));
            }
            Ok(reply(request, outcome))
        })
    }

    fn report_new_client(&self, request: &Request<'_>, outcome: &mut Outcome<'_>) -> Result<(), Fault> {
        let notice = request.client.and_then(|client| checked_client::notice(&self.machine().state_dir, client));
        let Some(notice) = notice else { return Ok(()) };
        let mut note = Entry::from_note(NoteKind::ClientVersion, &notice);
        note.client_version.clone_from(&outcome.entry.client_version);
        note.session_id.clone_from(&outcome.entry.session_id);
        outcome.answer.notices.push(notice);
        self.record(RecordId::random(), &mut note)
    }

    fn read_payload(&self) -> Result<&Received, Fault> {
        // Room for the longest output that the client sends whole. Pages that stay empty cost nothing.
        let mut bytes = Vec::with_capacity(40 << 10);
        let read = io::stdin().lock().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut bytes);
        read.map_err(|cause| Fault::Input(format!("the event could not be read ({cause})")))?;
        let payload = Payload::parse(&bytes)?;
        let files = &LocalClientFiles(&|| self.machine());
        let received = Received::new(self.arguments.agent(), self.arguments.event.as_deref(), payload, files);
        Ok(self.payload.get_or_init(|| received))
    }

    /// Stands for a payload that could not be read.
    fn unread(&self) -> Received {
        Received::new(self.arguments.agent(), self.arguments.event.as_deref(), Payload::default(), &NoClientFiles)
    }

    fn machine(&self) -> &Machine {
        self.machine.get_or_init(|| Machine::new(self.arguments.policy.clone(), self.arguments.state_dir.clone()))
    }

    fn with_context<T>(&self, request: &Request<'_>, work: impl FnOnce(&Context<'_>, &LocalSession<'_>) -> T) -> T {
        let (machine, project) = (self.machine(), self.project.get().and_then(Option::as_deref));
        let session = &LocalSession::new(&machine.state_dir, request, self.started + HISTORY_DEADLINE);
        let context = Context {
            host: &machine.host(project, self.policy.get()),
            now: Timestamp::now(),
            id: RecordId::random(),
            session,
            store: &OutputFiles { ledger: self.ledger(), request },
            grants: &NoGrants,
            unattended: is_claude(request) && is_unattended(),
            saver: &LocalSaver::new(machine, project, self.policy.get(), self.started),
            secrets: &LocalSources::new(machine, project, request),
        };
        work(&context, session)
    }

    fn ledger(&self) -> Ledger {
        self.machine().ledger(self.policy.get())
    }

    fn record(&self, id: RecordId, entry: &mut Entry) -> Result<(), Fault> {
        let deadline = (self.started + LOCK_DEADLINE).max(Instant::now() + MIN_LOCK_WAIT);
        Ok(self.machine().record(&self.ledger(), id, entry, deadline)?)
    }

    /// Hands over the reply first, in case the record hangs.
    pub fn record_fault(&self, fault: &Fault, send: impl Fn(Reply)) {
        let unread = self.unread();
        let request = &decode(self.payload.get().unwrap_or(&unread));
        self.with_context(request, |context, session| {
            let mut outcome = fault.outcome(request, self.policy.get(), context);
            if self.policy.get().is_none() && outcome.answer.tool_output.is_some() {
                // The fault may have come before the policy was read.
                outcome.answer.tool_output = withheld(request, self.machine().policy(None).ok().as_ref());
            }
            saved_output::withhold(&self.ledger(), request, context.id, &mut outcome);
            send(reply(request, outcome.clone()));
            // The fault's reply has been sent, so a failure to record it changes nothing.
            let _ = self.record(context.id, &mut outcome.entry);
            session.apply(&outcome.changes);
        });
    }

    /// The fault's reply, made without touching the file system or judging anything.
    pub fn bare_fault_reply(&self, fault: &Fault) -> Reply {
        let unread = self.unread();
        let request = &decode(self.payload.get().unwrap_or(&unread));
        let message = fault.message();
        let tool_output = withheld(request, self.policy.get());
        let answer = Answer { tool_output, ..Answer::for_fault(&request.event, &message) };
        Reply { stderr: format!("{message}\n"), ..request.agent.encode(&request.event, answer) }
    }

    /// What the work is busy with, for the deadline's message.
    pub fn stage(&self) -> &'static str {
        match (self.payload.get(), self.policy.get(), self.decided.get()) {
            (None, ..) => "waiting for the event on stdin",
            (_, None, _) => "reading the policy",
            (.., None) => "judging the call",
            _ => "writing the ledger",
        }
    }

    pub fn note_panic(&self, place: Option<&Location<'_>>) {
        self.panic_place.get_or_init(|| place.map(|place| format!("a panic at {place}")).unwrap_or_default());
    }

    pub fn panic_place(&self) -> String {
        self.panic_place.get().cloned().unwrap_or_default()
    }
}

fn decode(received: &Received) -> Request<'_> {
    received.decode(client_version().filter(|_| received.agent.name() == Claude.name()))
}

/// Another client may have been started from Claude Code, and then has that one's variables too.
fn is_claude(request: &Request<'_>) -> bool {
    request.agent.name() == Claude.name()
}

/// Codex names no project, and its `cwd` is wherever the model asks for a command to run. It starts the hook in the
/// session's own folder.
fn project(request: &Request<'_>) -> Option<PathBuf> {
    if request.agent.name() == CODEX.name() {
        current_project()
    } else {
        project_of(session_folder(request).map(Path::new))
    }
}

/// A fault is also told on stderr, which is its only trace where the event's fault reply is neutral.
fn reply(request: &Request<'_>, outcome: Outcome<'_>) -> Reply {
    let mut reply = request.agent.encode(&request.event, outcome.answer);
    if let (Some(_), Some(message)) = (&outcome.entry.fault, outcome.entry.reason()) {
        reply.stderr = format!("{message}\n");
    }
    reply
}
