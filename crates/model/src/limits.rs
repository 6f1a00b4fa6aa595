//! What hookgate can and cannot enforce on a client, for the manual and for `doctor`.

/// It holds for a hook that is registered as `hookgate install` does it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub missing_binary_stops_a_call: bool,
    pub timeout_stops_a_call: bool,
    pub user_can_remove_managed_hook: bool,
    /// One line for each topic: the topic, ` | `, and a few sentences.
    pub table: &'static str,
}

impl Limits {
    /// Each topic with its sentences.
    pub fn rows(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.table.lines().filter_map(|line| line.split_once(" | "))
    }
}
