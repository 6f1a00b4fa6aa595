//! The decision that an output belongs to.

use hookgate_model::Request;
use hookgate_output::Redactor;
use hookgate_policy::Policy;

use super::known_values;
use super::settings::Settings;
use crate::{Context, Fault};

#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub request: &'a Request<'a>,
    pub policy: &'a Policy,
    pub context: &'a Context<'a>,
}

impl Scope<'_> {
    /// Finds what `settings` ask for, and the values of this machine's own secrets.
    pub fn redactor(self, settings: &Settings<'_>) -> Result<Redactor, Fault> {
        let redactor = settings.redactor()?;
        let known = known_values::load(self, &redactor)?;
        Ok(redactor.knowing(known))
    }
}
