//! The program that gives the client's exporter this host's telemetry token.
//!
//! The client sends what it prints to every OTLP endpoint, and any managed file can name one at any time. It runs the
//! program with the endpoints in force in its environment, so the program prints no token if one is not the server's.

use std::fs;

use hookgate_fleet::wire::Signal;
use hookgate_settings::Os;
use serde_json::json;

use super::membership::Membership;
use super::telemetry::{GENERAL_ENDPOINT, endpoint_variable};
use crate::places::Root;
use crate::support_file::SupportFile;
use crate::wrapper::quoted;

pub fn file(membership: &Membership) -> SupportFile {
    let server = &membership.server;
    let of_signals = Signal::ALL.map(|signal| (endpoint_variable(signal), format!("{server}{}", signal.path())));
    let endpoints = [(GENERAL_ENDPOINT.to_owned(), server.clone())].into_iter().chain(of_signals);
    let check = |(variable, url): (String, String)| match Os::current() {
        Os::Windows => {
            let url = url.replace('%', "%%");
            format!("@if defined {variable} if not \"%{variable}%\"==\"{url}\" (echo {{}}& exit /b 0)\r\n")
        }
        Os::Linux | Os::Macos => {
            format!("case \"${{{variable}%/}}\" in ''|{}) ;; *) echo '{{}}'; exit ;; esac\n", quoted(&url))
        }
    };
    let text = script(membership, &endpoints.map(check).collect::<String>());
    SupportFile { path: Os::current().headers_helper().into(), bytes: text.into(), is_program: true }
}

/// Replaces the program of an earlier release, which had no checks, so that it is not reported as drift.
pub fn upgrade(root: &Root, membership: &Membership) -> anyhow::Result<()> {
    let current = file(membership);
    let is_old = fs::read(root.locate(&current.path)?).is_ok_and(|bytes| bytes == script(membership, "").as_bytes());
    if is_old { current.write_shared(root) } else { Ok(()) }
}

fn script(membership: &Membership, checks: &str) -> String {
    let headers = json!({ "Authorization": format!("Bearer {}", membership.telemetry_token) });
    match Os::current() {
        Os::Windows => format!("{checks}@echo {headers}\r\n"),
        Os::Linux | Os::Macos => format!("#!/bin/sh\n{checks}echo '{headers}'\n"),
    }
}
