use std::fmt;

/// The version of the Claude Code that sent an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ClientVersion(pub [u32; 3]);

impl ClientVersion {
    /// The first that was seen to prompt for `ask` under `bypassPermissions`. Older ones have let it pass unseen.
    pub(crate) const ASKS_WHEN_BYPASSING: Self = Self([2, 1, 358]);

    /// Reads the hook's `AI_AGENT` variable, such as `claude-code_2-1-358_harness`.
    pub fn from_agent(agent: &str) -> Option<Self> {
        Self::parse(agent.strip_prefix("claude-code_")?)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split(['.', '-', '_']).map(|number| number.parse().ok());
        Some(Self([numbers.next()??, numbers.next()??, numbers.next()??]))
    }
}

impl fmt::Display for ClientVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
