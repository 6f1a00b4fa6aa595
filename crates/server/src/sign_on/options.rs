//! The command line's part for sign-on.

use std::path::PathBuf;

use super::RoleMap;
use super::role_map::Mapping;

#[derive(clap::Args)]
#[command(next_help_heading = "Single sign-on")]
pub struct SignOnOptions {
    /// Let people sign in through this OpenID Connect provider
    #[arg(long, value_name = "URL", requires_all = ["oidc_client_id", "oidc_role", "public_url"])]
    pub(super) oidc_issuer: Option<String>,
    /// The id that the provider gave this server
    #[arg(long, value_name = "ID", requires = "oidc_issuer")]
    pub(super) oidc_client_id: Option<String>,
    /// A file with the client's secret [default: HOOKGATE_OIDC_CLIENT_SECRET, else no secret]
    #[arg(long, value_name = "FILE", requires = "oidc_issuer")]
    pub(super) oidc_client_secret_file: Option<PathBuf>,
    /// Give a group of the provider a role: admin, viewer, viewer:HOST_GROUP,..., approver or member. `*` is everyone
    #[arg(long, value_name = "GROUP=ROLE", requires = "oidc_issuer")]
    oidc_role: Vec<Mapping>,
    /// The claim that lists a person's groups; a dotted name reaches into an object
    #[arg(long, value_name = "NAME", default_value = "groups")]
    pub(super) oidc_groups_claim: String,
    /// A scope to ask for besides openid, email, profile and, where the provider has it, groups
    #[arg(long, value_name = "SCOPE", requires = "oidc_issuer")]
    pub(super) oidc_scope: Vec<String>,
}

impl SignOnOptions {
    pub fn roles(&self) -> RoleMap<'_> {
        RoleMap { issuer: self.oidc_issuer.as_deref(), mappings: &self.oidc_role }
    }
}
