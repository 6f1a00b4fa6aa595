//! From a person's groups at the provider to what they may do here.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde::Serialize;
use utoipa::ToSchema;

use crate::credentials::Role;
use crate::names::checked_group;

const EVERYONE: &str = "*";

/// One `--oidc-role`.
#[derive(Clone, Debug)]
pub struct Mapping {
    group: String,
    role: Role,
    /// What a viewer is limited to.
    host_groups: Option<BTreeSet<String>>,
}

/// It is applied on every request, so a restart with other mappings holds for those who are signed in.
#[derive(Clone, Copy)]
pub struct RoleMap<'a> {
    pub(super) issuer: Option<&'a str>,
    pub(super) mappings: &'a [Mapping],
}

/// What a caller may do.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Access {
    pub roles: BTreeSet<Role>,
    /// The only groups of hosts that a viewer sees, or null for the whole fleet.
    pub host_groups: Option<BTreeSet<String>>,
}

impl Access {
    pub fn has(&self, needed: Role) -> bool {
        self.roles.iter().any(|role| role.includes(needed))
    }

    pub fn role_names(&self) -> String {
        Vec::from_iter(self.roles.iter().map(|role| role.name())).join(", ")
    }

    pub fn host_group_names(&self) -> Option<String> {
        self.host_groups.as_ref().map(|groups| Vec::from_iter(groups.iter().cloned()).join(", "))
    }
}

impl RoleMap<'_> {
    /// Another provider's groups mean nothing, even where their names are the same.
    pub fn access(self, issuer: &str, groups: &[String]) -> Access {
        let applies = |mapping: &&Mapping| mapping.group == EVERYONE || groups.contains(&mapping.group);
        let own: Vec<_> = self.mappings.iter().filter(applies).filter(|_| self.issuer == Some(issuer)).collect();
        let viewing = own.iter().filter(|mapping| mapping.role.includes(Role::Viewer));
        // One mapping with no limit lifts the limits of the others.
        let limits: Option<Vec<_>> = viewing.map(|mapping| mapping.host_groups.as_ref()).collect();
        Access {
            roles: own.iter().map(|mapping| mapping.role).collect(),
            host_groups: limits.filter(|all| !all.is_empty()).map(|all| all.into_iter().flatten().cloned().collect()),
        }
    }
}

impl FromStr for Mapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A directory's name for a group, such as `cn=ops,dc=acme`, has equals signs of its own.
        let (group, role) =
            text.rsplit_once('=').filter(|(group, _)| !group.is_empty()).ok_or("expected GROUP=ROLE")?;
        let (name, limit) = role.split_once(':').map_or((role, None), |(name, limit)| (name, Some(limit)));
        let role =
            [Role::Admin, Role::Viewer, Role::Approver, Role::Member].into_iter().find(|role| role.name() == name);
        let role = role.ok_or("the role must be admin, viewer, approver or member")?;
        if limit.is_some() && role != Role::Viewer {
            return Err("only a viewer can be limited to groups of hosts".to_owned());
        }
        let checked =
            |name: &str| checked_group(Some(name.trim())).map(str::to_owned).map_err(|failure| failure.message);
        let host_groups = limit.map(|limit| limit.split(',').map(checked).collect()).transpose()?;
        Ok(Self { group: group.to_owned(), role, host_groups })
    }
}
