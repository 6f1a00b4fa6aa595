//! The reasons for which a host is not green.

use hookgate_fleet::wire::describe_skew;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::State;
use super::facts::Facts;
use crate::hosts::HostKind;
use crate::moment::Moment;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = HealthReason)]
pub enum Reason {
    DespiteDeny,
    NoDecision,
    NeverSynced,
    NoPolicy,
    OnTrial,
    Behind,
    BundleExpired,
    NotSyncing,
    NoTelemetry,
    Drift,
    LedgerUnreadable,
    Clock,
    OpenFindings,
    Left,
    Revoked,
}

impl Reason {
    pub const ALL: [Self; 15] = [
        Self::DespiteDeny,
        Self::NoDecision,
        Self::NeverSynced,
        Self::NoPolicy,
        Self::OnTrial,
        Self::Behind,
        Self::BundleExpired,
        Self::NotSyncing,
        Self::NoTelemetry,
        Self::Drift,
        Self::LedgerUnreadable,
        Self::Clock,
        Self::OpenFindings,
        Self::Left,
        Self::Revoked,
    ];

    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    pub fn state(self) -> State {
        match self {
            Self::DespiteDeny | Self::NoDecision | Self::NeverSynced | Self::NoPolicy | Self::OnTrial => {
                State::Ungoverned
            }
            Self::Left | Self::Revoked => State::Retired,
            _ => State::Attention,
        }
    }

    pub(super) fn explain(self, host: &Facts) -> String {
        let when = |time: Option<Moment>| time.map_or_else(|| "never".to_owned(), |time| format!("{time} UTC"));
        let (in_force, assigned) = (host.in_force.unwrap_or(0), host.assigned.unwrap_or(0));
        match self {
            Self::DespiteDeny => "A call ran in spite of a deny.".to_owned(),
            Self::NoDecision => "A call ran with no decision in the ledger.".to_owned(),
            Self::NeverSynced if host.kind == HostKind::Http => "It has not yet called the HTTP hook.".to_owned(),
            Self::NeverSynced => "It has not finished a sync since it enrolled.".to_owned(),
            Self::NoPolicy if host.assigned.is_none() => {
                format!("No policy is published to its group, {}.", host.host_group)
            }
            Self::NoPolicy => format!("No policy is in force; it has not applied version {assigned}."),
            Self::OnTrial => format!(
                "Version {in_force} is on trial until {}: it is recorded and not enforced.",
                when(host.trial_ends)
            ),
            Self::Behind => format!("It enforces version {in_force}, and its group has version {assigned}."),
            Self::BundleExpired => format!("Version {in_force} has expired. It stays enforced; publish a newer one."),
            Self::NotSyncing => format!(
                "It has stopped syncing. Last sync: {}. Last telemetry: {}.",
                when(host.last_report),
                when(host.last_telemetry)
            ),
            Self::NoTelemetry => {
                let unseen =
                    || format!("it has recorded tool calls since its last telemetry ({})", when(host.last_telemetry));
                let cause = host.telemetry_problem.clone().unwrap_or_else(unseen);
                format!("Calls that run past the gate cannot be found: {cause}.")
            }
            Self::Drift => format!("Its last sync found drift: {}.", host.drift.as_deref().unwrap_or_default()),
            Self::LedgerUnreadable => "Its last sync could not upload every ledger.".to_owned(),
            Self::Clock => {
                format!("Its clock is {}.", describe_skew(SignedDuration::from_millis(host.clock_skew.unwrap_or(0))))
            }
            Self::OpenFindings => format!("Open findings: {}.", host.open_findings),
            Self::Left => format!("It left the fleet at {}.", when(host.revoked)),
            Self::Revoked => format!("It was revoked at {}.", when(host.revoked)),
        }
    }
}
