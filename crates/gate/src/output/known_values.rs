//! The values of the secrets in the environment and in the files that the policy protects.

use std::path::Path;
use std::sync::Arc;

use hookgate_model::{Event, FileUse, Request, Verdict, Want};
use hookgate_output::Redactor;
use hookgate_secrets::{KnownValues, values_in_file, values_in_variable};

use super::scope::Scope;
use crate::Fault;

/// How much of all the protected files together is read.
const MAX_TOTAL_BYTES: usize = 4 << 20;

/// Reads them afresh. `redactor` tells which parts of a file or a variable are secrets.
pub(super) fn load(scope: Scope<'_>, redactor: &Redactor) -> Result<Option<Arc<KnownValues>>, Fault> {
    let (sources, scan) = (scope.context.secrets, &|text: &str| redactor.scan("", text));
    let mut values: Vec<_> =
        sources.environment().iter().flat_map(|(name, value)| values_in_variable(name, value, scan)).collect();
    let mut bytes_read = 0;
    for file in sources.protected_files(&scope.policy.hash(), &|file| is_protected(scope, file))? {
        let Some(text) = sources.text_of(&file) else { continue };
        values.extend(values_in_file(&file, &text, scan));
        bytes_read += text.len();
        if bytes_read > MAX_TOTAL_BYTES {
            break;
        }
    }
    Ok(KnownValues::new(values).map(Arc::new))
}

/// Whether the policy would object if the model read the file.
pub(super) fn is_protected(Scope { request, policy, context }: Scope<'_>, file: &Path) -> Result<bool, Fault> {
    let path = file.to_string_lossy();
    let wants = vec![Want::File { path: &path, usage: FileUse::Read }];
    let read = Request {
        event: Event::PreToolUse,
        tool: Some("Read"),
        wants,
        other_calls: Vec::new(),
        results: Vec::new(),
        ..request.clone()
    };
    let by_name = hookgate_actions::actions_of(&read, context.host)?;
    Ok(policy.judge(context.case(&read, &by_name))?.verdict().is_some_and(Verdict::objects))
}
