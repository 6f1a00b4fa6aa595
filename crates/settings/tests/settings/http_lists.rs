//! The expected values are what Claude Code 2.1.358 does.

use hookgate_settings::{Tier, lint};
use serde_json::{Value, json};

use crate::{http_plan, plan, rendered};

fn codes(mut settings: Value, key: &str, list: Value) -> Vec<&'static str> {
    settings[key] = list;
    let findings = lint(settings.to_string().as_bytes(), Tier::Managed);
    findings.into_iter().map(|finding| finding.code).filter(|code| *code != "plain-http").collect()
}

#[test]
fn a_list_of_urls_must_have_a_pattern_that_the_client_matches_to_the_gate() {
    let settings = rendered(&http_plan("https://a.b.test:8099", "TOKEN"));
    let matching = "* https://a.b.test:8099/* https://a.b.test:8099 https://a.b.test:* HTTPS://A.B.TEST.:8099/* https://* \
        https://*/hook/* *://a.b.test:8099/* https://a.* https://*.test/* https://*:8099/* https://a.b.test:08099/h*/*";
    let missing = "https://a.b.test:8099/ https://a.b.test/* https://a.b.test:8099/HOOK/* a.b.test:8099/* */hook/* \
        https://a.b.test:8099* https://a.b.test:80*/* http*://a.b.test:8099/* https://a.b.test:8099/hook http://* \
        https://a.b.test:8099/*?x=* https://a.b.test:8099/hook/PreToolUse https://*.other.test:8099/*";
    for (patterns, expected) in [(matching, &[][..]), (missing, &["gate-url-not-allowed"])] {
        for pattern in patterns.split_whitespace() {
            assert_eq!(codes(settings.clone(), "allowedHttpHookUrls", json!([pattern])), expected, "{pattern}");
        }
    }
    assert_eq!(codes(settings, "allowedHttpHookUrls", json!([])), ["gate-url-not-allowed"]);
}

#[test]
fn a_list_of_variables_must_have_the_token() {
    let with = |list| codes(rendered(&http_plan("https://gate.example", "TOKEN")), "httpHookAllowedEnvVars", list);
    assert_eq!(with(json!(["OTHER", "TOKEN"])), [""; 0]);
    for list in [json!([]), json!(["token"]), json!(["*"])] {
        assert_eq!(with(list), ["gate-variable-not-allowed"]);
    }
}

#[test]
fn the_lists_do_not_concern_a_gate_that_is_a_binary() {
    for key in ["allowedHttpHookUrls", "httpHookAllowedEnvVars"] {
        assert_eq!(codes(rendered(&plan()), key, json!([])), [""; 0]);
    }
}
