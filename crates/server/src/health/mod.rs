//! Whether a host is governed, and if not, why. Every page, the API and the metrics take that from here.
//!
//! It is worked out from the stored [`Facts`] at each request, so it is never stale.

pub mod activity;
mod facts;
mod reason;
pub mod trials;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use self::facts::Facts;
pub use self::reason::Reason;
use crate::bundles::Group;
use crate::db::{Conditions, Conn};
use crate::moment::Moment;

/// A host's state is the last of these that one of its reasons leads to.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = HealthState)]
pub enum State {
    Governed,
    /// It has a policy, but something is amiss or cannot be checked.
    #[default]
    Attention,
    /// It enforces no policy of the fleet's, or a call got past the gate.
    Ungoverned,
    /// It has left the fleet, or was revoked.
    Retired,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Health {
    pub state: State,
    /// The gravest first. A governed host has none.
    pub reasons: Vec<Explained>,
}

#[derive(Serialize, ToSchema)]
pub struct Explained {
    pub code: Reason,
    pub text: String,
}

/// How many hosts are in each state, and how many have each reason.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = HealthSummary)]
pub struct Summary {
    pub governed: i64,
    pub attention: i64,
    pub ungoverned: i64,
    pub retired: i64,
    /// Only those that some host has, the gravest first.
    pub reasons: Vec<ReasonCount>,
    #[serde(skip)]
    governed_by_group: BTreeMap<String, i64>,
}

#[derive(Serialize, ToSchema)]
pub struct ReasonCount {
    pub code: Reason,
    pub hosts: i64,
}

impl State {
    pub const ALL: [Self; 4] = [Self::Governed, Self::Attention, Self::Ungoverned, Self::Retired];

    fn of(reasons: &[Reason]) -> Self {
        reasons.iter().map(|reason| reason.state()).max().unwrap_or(Self::Governed)
    }

    /// The console's class for its colour.
    pub fn tone(self) -> &'static str {
        match self {
            Self::Governed => "approve",
            Self::Attention => "ask",
            Self::Ungoverned => "deny",
            Self::Retired => "",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Governed => "governed",
            Self::Attention => "attention",
            Self::Ungoverned => "ungoverned",
            Self::Retired => "retired",
        }
    }
}

impl Summary {
    pub fn in_state(&self, state: State) -> i64 {
        match state {
            State::Governed => self.governed,
            State::Attention => self.attention,
            State::Ungoverned => self.ungoverned,
            State::Retired => self.retired,
        }
    }

    pub fn with_reason(&self, reason: Reason) -> i64 {
        self.reasons.iter().find(|count| count.code == reason).map_or(0, |count| count.hosts)
    }

    pub fn with_governed(&self, mut groups: Vec<Group>) -> Vec<Group> {
        for group in &mut groups {
            group.governed = self.governed_by_group.get(&group.name).copied().unwrap_or(0);
        }
        groups
    }
}

/// The health of each host that meets `conditions`, by its id.
pub fn of_hosts(conn: &mut Conn, conditions: &Conditions) -> Result<BTreeMap<i64, Health>> {
    let now = Moment::now();
    let health = |facts: Facts| {
        let reasons = facts.reasons(now);
        let explained = reasons.iter().map(|&code| Explained { code, text: code.explain(&facts) });
        (facts.id, Health { state: State::of(&reasons), reasons: explained.collect() })
    };
    Ok(Facts::read(conn, conditions)?.into_iter().map(health).collect())
}

/// The ids of the hosts that meet `conditions` and whose health is `wanted`, the newest first.
pub fn matching(
    conn: &mut Conn,
    conditions: &Conditions,
    wanted: impl Fn(State, &[Reason]) -> bool,
) -> Result<Vec<i64>> {
    let now = Moment::now();
    let is_wanted = |facts: &Facts| {
        let reasons = facts.reasons(now);
        wanted(State::of(&reasons), &reasons)
    };
    Ok(Facts::read(conn, conditions)?.into_iter().filter(is_wanted).map(|facts| facts.id).collect())
}

pub fn summary(conn: &mut Conn) -> Result<Summary> {
    let (now, mut summary, mut by_reason) = (Moment::now(), Summary::default(), BTreeMap::<_, i64>::new());
    for facts in Facts::read(conn, &Conditions::default())? {
        let reasons = facts.reasons(now);
        reasons.iter().for_each(|reason| *by_reason.entry(*reason).or_default() += 1);
        match State::of(&reasons) {
            State::Governed => {
                summary.governed += 1;
                *summary.governed_by_group.entry(facts.host_group).or_default() += 1;
            }
            State::Attention => summary.attention += 1,
            State::Ungoverned => summary.ungoverned += 1,
            State::Retired => summary.retired += 1,
        }
    }
    summary.reasons = by_reason.into_iter().map(|(code, hosts)| ReasonCount { code, hosts }).collect();
    Ok(summary)
}

/// How many hosts, or whether the given one, may have ungoverned calls that the server cannot know of.
pub fn count_unchecked(conn: &mut Conn, host_id: Option<i64>) -> Result<usize> {
    let lacks_telemetry = |_, reasons: &[Reason]| reasons.contains(&Reason::NoTelemetry);
    Ok(matching(conn, Conditions::default().and_given("id = ?", host_id), lacks_telemetry)?.len())
}
