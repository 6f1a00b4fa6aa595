//! Sets up the shell-prefix wrapper. The client wants a bare path, so a two-line script supplies the arguments.

use std::env;
use std::path::PathBuf;

use anyhow::Context;
use hookgate_gate::ShellOutput;
use hookgate_ledger::Digest;
use hookgate_local::shell_prefix::registration::SCRIPT_NAME;
pub use hookgate_local::shell_prefix::registration::{VARIABLE, is_ours};
use hookgate_platform::supervised::CAN_SUPERVISE;
use hookgate_platform::{Account, user_policy_path};
use hookgate_policy::Policy;
use hookgate_settings::{Endpoint, Os, Settings, managed_wrapper};
use serde_json::json;

use crate::places::{Root, Scope, absolute_text};
use crate::support_file::SupportFile;

const END: &str = " -- \"$@\"\n";

/// Beside the policy, where the packs keep the agent from writing. Each settings file has a script of its own.
pub fn path(scope: Scope) -> anyhow::Result<PathBuf> {
    if scope == Scope::Managed {
        return Ok(managed_wrapper(Os::current()).into());
    }
    let home = Account::current().homes().into_iter().next().context("this account has no home: set HOME")?;
    let settings = Digest::of(scope.settings_file()?.as_os_str().as_encoded_bytes()).to_string();
    Ok(user_policy_path(&home).with_file_name(format!("{SCRIPT_NAME}-{settings:.8}")))
}

/// Whether `[output]` changes the output of Bash calls, in `policy` or, below the managed scope, in the user's own.
pub fn is_needed(root: &Root, scope: Scope, policy: &Policy) -> bool {
    let needs = |policy: &Policy| ShellOutput::of(policy).needs_wrapper();
    let users = |home: &PathBuf| Policy::from_file_read_only(&root.locate(&user_policy_path(home)).ok()?).ok();
    let user_policy_needs_it = || Account::current().homes().iter().filter_map(users).any(|policy| needs(&policy));
    CAN_SUPERVISE && (needs(policy) || (scope != Scope::Managed && user_policy_needs_it()))
}

/// Adds the wrapper's variable to `addition`, and returns the script. `present` is the settings without hookgate: a prefix there, or in
/// the user's environment, goes on running behind this one.
pub fn add(
    root: &Root,
    scope: Scope,
    endpoint: &Endpoint,
    present: &Settings,
    addition: &mut Settings,
) -> anyhow::Result<Option<SupportFile>> {
    let in_settings = present.get("env").and_then(|env| env.get(VARIABLE)?.as_str()).map(str::to_owned);
    let in_environment = env::var(VARIABLE).ok().filter(|_| scope != Scope::Managed && root.is_this_machine());
    let inner = in_settings.or(in_environment).filter(|prefix| !prefix.is_empty() && !is_ours(prefix));
    let Some(script) = script(endpoint, &inner) else { return Ok(None) };
    let path = path(scope)?;
    register(absolute_text(&path)?, addition);
    Ok(Some(SupportFile { path, bytes: script.into_bytes(), is_program: true }))
}

pub fn register(script_path: String, settings: &mut Settings) {
    if let Some(env) = settings.entry("env").or_insert(json!({})).as_object_mut() {
        env.insert(VARIABLE.to_owned(), script_path.into());
    }
}

/// `None` for an endpoint that is not a binary on the machine.
pub fn script(endpoint: &Endpoint, inner: &Option<String>) -> Option<String> {
    let Endpoint::Command { binary, policy, state_dir } = endpoint else { return None };
    let options = [("policy", policy), ("state-dir", state_dir), ("inner", inner)];
    let options = options.iter().filter_map(|(name, value)| Some(format!(" --{name}={}", quoted(value.as_ref()?))));
    Some(format!("#!/bin/sh\nexec {} shell-prefix{}{END}", quoted(binary), options.collect::<String>()))
}

/// Whether `text` is what [`script`] gives for this endpoint, with any inner prefix.
pub fn is_script_of(text: &str, endpoint: &Endpoint) -> bool {
    let Some(expected) = script(endpoint, &None) else { return false };
    let rest = text.strip_prefix(expected.trim_end_matches(END));
    rest.is_some_and(|rest| rest == END || (rest.starts_with(" --inner=") && rest.ends_with(END)))
}

pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
