//! Which bundle may take the place of which. A host decides this from signed facts alone, so what the server says of
//! its group counts for nothing. The server asks the same question, to refuse what a host would refuse.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{BundleError, Manifest};

/// The signer's word on which hosts a bundle is for, and where they may go from it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audience {
    /// The groups that it is for. With none, it is for any.
    pub groups: BTreeSet<String>,
    /// Versions that may replace it although they are older or for other groups.
    pub moves_to: BTreeSet<u32>,
}

/// The bundle that a host enforces, as far as that limits the next one. The default is a host with none.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// The highest version that the host has ever applied.
    pub floor: u32,
    pub audience: Audience,
}

impl Audience {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }

    pub fn includes(&self, group: &str) -> bool {
        self.groups.is_empty() || self.groups.contains(group)
    }

    /// The groups, as a message names them.
    pub fn names(&self) -> String {
        Vec::from_iter(self.groups.iter().map(String::as_str)).join(", ")
    }
}

impl Standing {
    pub fn of(held: &Manifest, floor: u32) -> Self {
        Self { floor: floor.max(held.version), audience: held.audience.clone() }
    }

    pub fn admits(&self, offered: &Manifest, now: Timestamp) -> Result<(), BundleError> {
        let (version, held) = (offered.version, &self.audience);
        if !held.moves_to.contains(&version) {
            if version <= self.floor {
                return Err(BundleError::NotNewer { offered: version, held: self.floor });
            }
            if !held.groups.is_empty() && !held.groups.iter().any(|group| offered.audience.includes(group)) {
                return Err(BundleError::OtherGroup { version, offered: offered.audience.names(), held: held.names() });
            }
        }
        if offered.expires <= now {
            return Err(BundleError::Expired { version, expires: offered.expires });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn manifest(version: u32, groups: &[&str], moves_to: &[u32]) -> Manifest {
        let groups = groups.iter().map(|group| (*group).to_owned()).collect();
        let audience = Audience { groups, moves_to: moves_to.iter().copied().collect() };
        Manifest { version, signed: at(100), expires: at(200), policy: String::new(), settings: [].into(), audience }
    }

    #[test]
    fn only_a_newer_unexpired_bundle_replaces_the_one_held() {
        let (held, next) = (Standing::of(&manifest(6, &[], &[]), 0), manifest(7, &[], &[]));
        assert_eq!(held.admits(&next, at(199)), Ok(()));
        assert_eq!(held.admits(&next, at(200)), Err(BundleError::Expired { version: 7, expires: at(200) }));
        assert_eq!(Standing::of(&next, 0).admits(&next, at(199)), Err(BundleError::NotNewer { offered: 7, held: 7 }));
    }

    #[test]
    fn a_signed_move_leads_to_that_version_alone_and_leaves_the_floor() {
        let takes = |held: &Standing| -> Vec<u32> {
            (1..=10).filter(|version| held.admits(&manifest(*version, &[], &[]), at(150)).is_ok()).collect()
        };
        let lax = Standing::of(&manifest(9, &[], &[5]), 0);
        assert_eq!(takes(&lax), [5, 10]);
        assert_eq!(takes(&Standing::of(&manifest(5, &[], &[]), lax.floor)), [10]);
        assert!(matches!(lax.admits(&manifest(5, &[], &[]), at(200)), Err(BundleError::Expired { .. })));
    }

    #[test]
    fn a_newer_bundle_for_other_groups_is_refused() {
        let strict = Standing::of(&manifest(5, &["strict"], &[]), 0);
        let takes = |groups| strict.admits(&manifest(6, groups, &[]), at(150)).is_ok();
        assert_eq!([takes(&["default"]), takes(&["default", "strict"]), takes(&[])], [false, true, true]);
    }
}
