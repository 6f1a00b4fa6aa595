//! The client's release number.

use std::fmt;

/// Major, minor and patch, ordered as releases are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// The first word that is a version, as in `2.1.358 (Claude Code)`. A pre-release suffix is dropped.
    pub fn find_in(text: &str) -> Option<Self> {
        text.split_whitespace().find_map(|word| {
            let mut numbers = word.split(['-', '+']).next()?.split('.').map(|number| number.parse().ok());
            let version = Self(numbers.next()??, numbers.next()??, numbers.next()??);
            numbers.next().is_none().then_some(version)
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_among_other_words() {
        let texts = ["2.1.358 (Claude Code)\r\n", "proxy 10.0.0.1\n3.0.1-beta.2", "2.1", ""];
        assert_eq!(texts.map(Version::find_in), [Some(Version(2, 1, 358)), Some(Version(3, 0, 1)), None, None]);
    }
}
