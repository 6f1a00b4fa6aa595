//! One result that is being governed.

use hookgate_model::ToolResult;
use serde_json::Value;

use super::scope::Scope;

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub scope: Scope<'a>,
    pub result: &'a ToolResult<'a>,
}

impl Subject<'_> {
    /// The JSON pointers of the logs in a version of the result.
    pub fn logs(self, value: &Value) -> Vec<String> {
        self.scope.request.agent.logs(self.result, value)
    }
}
