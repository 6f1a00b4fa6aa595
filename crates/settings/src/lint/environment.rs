//! What the `env` block and a hook's headers give away.

use hookgate_secrets::{Scanner, is_secret_name};
use serde_json::Value;

use super::Report;
use super::Severity::Advisory;
use crate::{Capture, Settings, handlers};

pub(super) fn check(settings: &Settings, report: &mut Report) {
    for (name, value) in settings.get("env").and_then(Value::as_object).into_iter().flatten() {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let is_on = !matches!(value.trim().to_ascii_lowercase().as_str(), "" | "0" | "false" | "no" | "off" | "null");
        if is_on && name.starts_with("OTEL_LOG_") {
            let kind = Capture::ALL.into_iter().find(|kind| kind.variable() == name);
            let content = kind.map_or("more than events and counts", Capture::content);
            let message = format!("content capture: {name} sends the collector {content}");
            report.add(
                ("content-capture", Advisory),
                &["env", name],
                message,
                r#"set it to "0", unless users have been told"#,
            );
        } else if is_on && is_credential(name, &value) {
            let message = format!("{name} holds a credential, which anyone who can read these settings can use");
            let fix = "rotate it, and supply it through `apiKeyHelper`, `otelHeadersHelper` or the user's environment";
            report.add(("credential", Advisory), &["env", name], message, fix);
        }
    }
    for hook in handlers(settings) {
        for (name, value) in hook.fields.get("headers").and_then(Value::as_object).into_iter().flatten() {
            if value.as_str().is_some_and(|value| !value.contains('$') && is_credential(name, value)) {
                let path = [hook.path(), vec!["headers".to_owned(), name.clone()]].concat();
                let message =
                    format!("the header {name} holds a credential, which anyone who can read these settings can use");
                report.add(
                    ("credential", Advisory),
                    &path,
                    message,
                    "rotate it, and name a variable from `allowedEnvVars`",
                );
            }
        }
    }
}

fn is_credential(name: &str, value: &str) -> bool {
    let mut header_names = value.split([',', '\n']).filter_map(|header| Some(header.split_once(['=', ':'])?.0.trim()));
    let is_secret_header = |name: &str| name.eq_ignore_ascii_case("authorization") || is_secret_name(name);
    let authority = value.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    // The scanner passes over values that look like examples; in deployed settings they are real.
    (is_secret_header(name) && !matches!(value, "1" | "true") && !value.starts_with('/'))
        || (name.ends_with("HEADERS") && header_names.any(is_secret_header))
        || authority.and_then(|authority| authority.rsplit_once('@')).is_some_and(|(user, _)| user.contains(':'))
        || !Scanner::default().scan(value).is_empty()
}
