//! Where each signal is forwarded to, and with which headers.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hookgate_fleet::wire::Signal;
use hookgate_model::text::decode;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

#[derive(clap::Args)]
pub struct ForwardOptions {
    /// Pass telemetry on to this OTLP/HTTP collector. logs=URL, metrics=URL or traces=URL gives one signal's whole URL
    #[arg(long, value_name = "[SIGNAL=]URL")]
    forward_telemetry: Vec<String>,
    /// A file with that collector's request headers, a `Name: value` on each line
    #[arg(long, value_name = "[SIGNAL=]FILE", requires = "forward_telemetry")]
    forward_headers: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Destination {
    pub signal: Signal,
    pub url: Uri,
    headers: Option<PathBuf>,
}

impl ForwardOptions {
    pub(super) fn destinations(&self) -> Result<Vec<Destination>> {
        let mut all = Vec::new();
        for signal in Signal::ALL {
            let general = general(&self.forward_telemetry)?
                .map(|base| format!("{}{}", base.trim_end_matches('/'), signal.path()));
            let Some(url) = of_signal(&self.forward_telemetry, signal)?.map(str::to_owned).or(general) else {
                continue;
            };
            let is_http = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https")) && url.host().is_some();
            // The URL is not repeated, since it may hold a key.
            let url =
                url.parse().ok().filter(is_http).context("--forward-telemetry takes an http:// or https:// URL")?;
            let headers = of_signal(&self.forward_headers, signal)?.or(self::general(&self.forward_headers)?);
            let destination = Destination { signal, url, headers: headers.map(PathBuf::from) };
            destination.headers()?;
            all.push(destination);
        }
        let shared = general(&self.forward_headers)?.map(PathBuf::from);
        let mut hosts: Vec<_> =
            all.iter().filter(|to| shared.is_some() && to.headers == shared).map(Destination::host).collect();
        hosts.dedup();
        ensure!(
            hosts.len() <= 1,
            "--forward-headers would go to several hosts; give each signal its own, as logs=FILE"
        );
        Ok(all)
    }
}

impl Destination {
    pub fn host(&self) -> &str {
        self.url.host().unwrap_or_default()
    }

    /// Read for each request, so that a renewed credential needs no restart.
    pub fn headers(&self) -> Result<HeaderMap> {
        let Some(file) = &self.headers else { return Ok(HeaderMap::new()) };
        let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        let header = |(index, line): (usize, &str)| {
            let parsed = line.split_once(':').and_then(|(name, value)| {
                Some((name.trim().parse::<HeaderName>().ok()?, value.trim().parse::<HeaderValue>().ok()?))
            });
            parsed.with_context(|| format!("line {} of {} is not `Name: value`", index + 1, file.display()))
        };
        decode(&bytes).text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).map(header).collect()
    }
}

fn of_signal(given: &[String], signal: Signal) -> Result<Option<&str>> {
    at_most_one(given.iter().filter_map(|value| without_name(value, signal)))
}

fn general(given: &[String]) -> Result<Option<&str>> {
    let is_general = |value: &&str| Signal::ALL.into_iter().all(|signal| without_name(value, signal).is_none());
    at_most_one(given.iter().map(String::as_str).filter(is_general))
}

fn without_name(value: &str, signal: Signal) -> Option<&str> {
    value.strip_prefix(signal.name())?.strip_prefix('=')
}

fn at_most_one<'a>(mut values: impl Iterator<Item = &'a str>) -> Result<Option<&'a str>> {
    let first = values.next();
    ensure!(values.next().is_none(), "each signal takes one --forward-telemetry and one --forward-headers");
    Ok(first)
}
