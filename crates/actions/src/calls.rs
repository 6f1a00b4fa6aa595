//! From an event to its actions.

use hookgate_protocol::{Event, Payload};

use crate::action::{Access, FileAccess};
use crate::{Action, Host, LimitError, paths};

/// What the event does. Never empty.
pub fn actions_of(event: &Event, payload: &Payload, host: &Host) -> Result<Vec<Action>, LimitError> {
    let cwd = paths::join("/", payload.text("cwd").or(host.project()).unwrap_or("/"));
    let file = payload.tool_input().and_then(|input| input.get("file_path")?.as_str());
    let action = match (payload.mcp_tool(), file) {
        (Some((server, tool)), _) => Action::Mcp { server: server.to_owned(), tool: tool.to_owned() },
        (None, Some(path)) => {
            let access = if payload.tool_name() == Some("Read") { Access::Read } else { Access::Overwrite };
            let path = host.real_path(&paths::join(&cwd, path), true);
            Action::File(FileAccess { access, path, also: Vec::new(), recursive: false })
        }
        (None, None) => Action::Call { name: payload.tool_name().unwrap_or(event.name()).to_owned() },
    };
    Ok(vec![action])
}
