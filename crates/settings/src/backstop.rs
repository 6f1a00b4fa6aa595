//! A policy's unconditional denies as the client's own `permissions.deny` rules, which hold even if no hook runs.
//!
//! A native rule has no exceptions, so whatever it could not say exactly is left to the hook. No `!` rule is ever
//! written: in a merged list it would also cut into the organisation's own rules.

use hookgate_model::{Event, Verdict};
use hookgate_policy::{Conditions, Damaged, Layer, Rule};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Endpoint;
use crate::conditions::{
    alternatives, given_keys, has_only, is_name, last_name, may_exempt_reads, may_overlap, texts, unreduced,
};
use crate::exceptions::ExceptionIndex;

/// Which denies are repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backstop {
    None,
    /// Those that add no prompt to ordinary work.
    #[default]
    Quiet,
    /// Reads too. Under any `Read` rule at all, the client asks before `cd DIR && cat FILE`.
    All,
}

impl Backstop {
    pub(crate) fn rules(self, layer: &Layer, endpoint: &Endpoint) -> Result<Vec<String>, Damaged> {
        let mut native = Vec::new();
        if self == Self::None {
            return Ok(native);
        }
        let exceptions = ExceptionIndex::new(layer);
        for source in layer.sources.iter().filter(|source| source.trial_until.is_none()) {
            for rule in source.rules() {
                let rule = rule?;
                if is_always_enforced(rule) && !exceptions.can_lift(rule, source) {
                    native.extend(self.translate(rule, endpoint).unwrap_or_default());
                }
            }
        }
        native.sort();
        native.dedup();
        Ok(native)
    }

    /// Works from the conditions as they are written, so that a key that is unknown here rules the rule out.
    fn translate(self, rule: &Rule, endpoint: &Endpoint) -> Option<Vec<String>> {
        let conditions = serde_json::to_value(&rule.conditions).ok()?;
        let reaches = |tool| rule.conditions.tools.as_ref().is_none_or(|tools| tools.matches(tool));
        match given_keys(&conditions).as_slice() {
            ["path"] => self.paths(conditions.get("path")?, &rule.unless, endpoint),
            _ if !rule.unless.is_empty() => None,
            ["tools"] => Some(whole_tools(conditions.get("tools")?)),
            ["command"] | ["tools", "command"] if reaches("Bash") => commands(conditions.get("command")?),
            ["host"] | ["tools", "host"] if reaches("WebFetch") => Some(hosts(conditions.get("host")?)),
            ["mcp"] => mcp_tools(conditions.get("mcp")?),
            _ => None,
        }
    }

    fn paths(self, path: &Value, unless: &[Conditions], endpoint: &Endpoint) -> Option<Vec<String>> {
        has_only(path, &["glob", "access"])?;
        let globs = alternatives(path.get("glob")?);
        // An `unless` that is about the result of a write takes its own globs out, and leaves the others whole.
        let judged = |unless| judged_globs(unless).filter(|judged| judged.iter().all(|glob| globs.contains(glob)));
        let taken_out: Vec<String> = unless.iter().filter_map(judged).flatten().collect();
        let unless: Vec<&Conditions> = unless.iter().filter(|unless| judged(unless).is_none()).collect();
        let globs: Vec<&String> = globs.iter().filter(|glob| !taken_out.contains(glob)).collect();
        let access = path.get("access").filter(|access| !access.is_null()).map(texts);
        let denies = |name| access.as_ref().is_none_or(|names| names.contains(&name));
        // An `Edit` rule also stops `rm` and `touch`.
        let edits = denies("delete") && (denies("write") || (denies("overwrite") && denies("create")));
        let reads = denies("read") && !unless.iter().copied().any(may_exempt_reads);
        let tools = [("Edit", edits && unless.is_empty()), ("Read", reads && self == Self::All)];
        let excluded: Vec<&str> = globs.iter().filter_map(|glob| glob.strip_prefix('!')).collect();
        let mut native = Vec::new();
        for glob in
            globs.iter().filter(|glob| !glob.starts_with('!') && !excluded.iter().any(|other| may_overlap(glob, other)))
        {
            for (tool, _) in tools.iter().filter(|(tool, denied)| *denied && (*tool == "Read" || has_no_contents(glob)))
            {
                native.extend(anchored(glob, endpoint).into_iter().map(|pattern| format!("{tool}({pattern})")));
            }
        }
        Some(native)
    }
}

fn is_always_enforced(rule: &Rule) -> bool {
    rule.verdict == Some(Verdict::Deny)
        && rule.covers(&Event::PreToolUse)
        && !rule.history.restrict()
        && rule.trial_until.is_none()
        && rule.r#override.is_none()
}

/// The globs of conditions that hold only for some results of a write to a project's settings.
fn judged_globs(conditions: &Conditions) -> Option<Vec<String>> {
    let path = serde_json::to_value(conditions.path.as_ref()?).ok()?;
    let given = |key| path.get(key).filter(|value| !value.is_null());
    given("settings").and(given("glob")).map(alternatives)
}

fn whole_tools(tools: &Value) -> Vec<String> {
    let is_server = |tool: &str| tool.starts_with("mcp__") && tool.strip_suffix("__*").is_some_and(is_name);
    // To the client, these two names stand for every tool that reads or edits.
    let is_tool = |tool: &str| is_name(tool) && !["Read", "Edit"].contains(&tool);
    unreduced(tools).into_iter().filter(|tool| is_server(tool) || is_tool(tool)).collect()
}

fn commands(command: &Value) -> Option<Vec<String>> {
    has_only(command, &["program", "subcommand"])?;
    let mut starts = unreduced(command.get("program")?);
    if let Some(subcommands) = command.get("subcommand").filter(|words| !words.is_null()).map(unreduced) {
        let with_each =
            |program: &String| subcommands.iter().map(|words| format!("{program} {words}")).collect::<Vec<_>>();
        starts = starts.iter().flat_map(with_each).collect();
    }
    Some(starts.iter().filter(|start| start.split(' ').all(is_name)).map(|start| format!("Bash({start} *)")).collect())
}

fn hosts(hosts: &Value) -> Vec<String> {
    let is_domain = |host: &String| is_name(host.strip_prefix("*.").unwrap_or(host)) && !host.contains(':');
    unreduced(hosts).into_iter().filter(is_domain).map(|host| format!("WebFetch(domain:{host})")).collect()
}

fn mcp_tools(mcp: &Value) -> Option<Vec<String>> {
    has_only(mcp, &["server", "tool"])?;
    let names = |patterns| unreduced(patterns).into_iter().filter(|name| is_name(name)).collect::<Vec<_>>();
    let tools = mcp.get("tool").filter(|tools| !tools.is_null()).map_or_else(|| vec!["*".to_owned()], names);
    let servers = names(mcp.get("server")?);
    Some(servers.iter().flat_map(|server| tools.iter().map(move |tool| format!("mcp__{server}__{tool}"))).collect())
}

/// A native rule on a folder takes all that is in it, which the policy's does not: only trees and files will do.
fn has_no_contents(glob: &str) -> bool {
    let name = last_name(glob);
    let extension = name.trim_start_matches('.').rsplit_once('.').map(|(_, extension)| extension);
    name == "**" || name == "{hookgate}" || extension.is_some_and(|extension| is_name(extension) && extension != "d")
}

/// The glob in the client's spelling, where `//` is the file system's root and `/` the project's.
fn anchored(glob: &str, endpoint: &Endpoint) -> Vec<String> {
    let glob = if glob.ends_with('/') { format!("{glob}**") } else { glob.to_owned() };
    let patterns = match (glob.as_str(), endpoint) {
        ("{hookgate}", Endpoint::Command { binary, policy, .. }) => {
            let own = [binary].into_iter().chain(policy);
            own.filter(|path| path.starts_with('/') && !path.contains(['*', '?', '[']))
                .map(|path| format!("/{path}"))
                .collect()
        }
        _ if glob.starts_with("~/") => vec![glob],
        _ if glob.starts_with('/') => vec![format!("/{glob}")],
        _ if glob.starts_with("**") => vec![format!("//{glob}")],
        _ if glob.starts_with("{project}/") => vec![glob.replacen("{project}", "", 1)],
        _ if glob.contains('/') => vec![format!("/{glob}")],
        _ => vec![format!("//**/{glob}")],
    };
    let is_plain =
        |pattern: &String| !pattern.contains(['{', '}', '(', ')', '\\']) && !pattern.contains(char::is_control);
    patterns.into_iter().filter(is_plain).collect()
}
