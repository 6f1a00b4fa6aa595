//! What an administrator chooses to put into managed settings.

use std::path::PathBuf;

use anyhow::Context;
use hookgate_model::ClientVersion;
use hookgate_policy::Policy;
use hookgate_settings::sandbox::{Level, Sandbox};
use hookgate_settings::{Backstop, Document, Endpoint, MINIMUM_CLIENT, Os, Plan, Telemetry};

use crate::places::{Scope, read_if_there};

#[derive(Default, PartialEq)]
pub struct ManagedOptions {
    /// The oldest client in the fleet.
    pub client_version: Option<ClientVersion>,
    /// A settings file with other hooks, status lines and sandbox settings that the organisation approves.
    pub approved: Option<PathBuf>,
    pub backstop: Option<Backstop>,
    /// The one option that holds at every scope.
    pub sandbox: Option<Level>,
    pub telemetry: Option<Telemetry>,
}

impl ManagedOptions {
    pub fn plan(&self, endpoint: Endpoint, os: Os, policy: &Policy) -> anyhow::Result<Plan> {
        self.plan_at(Scope::Managed, endpoint, os, policy)
    }

    pub(crate) fn plan_at(&self, scope: Scope, endpoint: Endpoint, os: Os, policy: &Policy) -> anyhow::Result<Plan> {
        let mut plan = Plan::new(endpoint, os);
        plan.client = self.client_version.unwrap_or(MINIMUM_CLIENT);
        plan.backstop = self.backstop.unwrap_or(Backstop::Quiet);
        plan.sandbox = Sandbox::new(self.sandbox.unwrap_or_default(), scope.sandbox_target());
        if let Some(file) = &self.approved {
            let bytes = read_if_there(file)?.with_context(|| format!("{} does not exist", file.display()))?;
            plan.approved = Document::parse(&bytes).with_context(|| file.display().to_string())?.settings().clone();
        }
        plan.telemetry.clone_from(&self.telemetry);
        Ok(plan.for_policy(policy)?)
    }
}
