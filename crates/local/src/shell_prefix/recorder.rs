//! Takes an excerpt of a command's output through the gate and into the ledger.

use std::path::Path;
use std::time::Instant;

use hookgate_agents::Claude;
use hookgate_gate::{Context, Excerpt, Fault, OutputStore, Piece, ShellOutput, StreamBuffer, Treatment};
use hookgate_ledger::{Ledger, RecordId, Timestamp};
use hookgate_model::{Agent, Delivery, Payload, Request};
use hookgate_policy::Policy;

use crate::machine::{Machine, client_version, project_of};
use crate::output_files::OutputFiles;
use crate::secret_sources::LocalSources;

pub struct Recorder<'a> {
    pub machine: &'a Machine,
    pub policy: &'a Policy,
    /// The command's PostToolUse, without its result.
    pub payload: &'a Payload,
}

impl Recorder<'_> {
    pub fn ledger(&self) -> Ledger {
        self.machine.ledger(Some(self.policy))
    }

    fn request(&self) -> Request<'_> {
        Claude.decode(self.payload, Delivery { registered: None, client: client_version() })
    }

    /// Waits for the ledger's lock until `deadline`. `None` if nothing changes.
    pub fn record(
        &self,
        id: RecordId,
        excerpt: Excerpt<'_>,
        treatment: Treatment,
        deadline: Instant,
    ) -> Result<Option<Piece>, Fault> {
        let files = OutputFiles { ledger: self.ledger(), request: &self.request() };
        let Some(mut piece) = self.govern(id, excerpt, treatment, &files)? else { return Ok(None) };
        self.machine.record(&files.ledger, id, &mut piece.entry, deadline)?;
        Ok(Some(piece))
    }

    /// Puts the original in `store`, and writes no record.
    pub fn govern(
        &self,
        id: RecordId,
        excerpt: Excerpt<'_>,
        treatment: Treatment,
        store: &dyn OutputStore,
    ) -> Result<Option<Piece>, Fault> {
        self.with_context(|request, context| {
            ShellOutput::govern(request, self.policy, &Context { id, store, ..*context }, excerpt, treatment)
        })
    }

    /// How many of the bytes that `buffer` holds come before any unfinished secret.
    pub fn settled(&self, buffer: &StreamBuffer) -> Result<usize, Fault> {
        self.with_context(|request, context| ShellOutput::settled(request, self.policy, context, buffer))
    }

    fn with_context<T>(&self, work: impl FnOnce(&Request<'_>, &Context<'_>) -> T) -> T {
        let request = self.request();
        let project = project_of(request.cwd.map(Path::new));
        let host = self.machine.host(project.as_deref(), None);
        let secrets = &LocalSources::new(self.machine, project.as_deref(), &request);
        work(&request, &Context { secrets, ..Context::new(&host, Timestamp::now()) })
    }
}
