use std::io::Write;
use std::process::ExitCode;

use annotate_snippets::Level;
use hookgate_deploy::advice;
use serde_json::json;

use super::inspection::{Finding, Inspection, print_findings};
use crate::terminal::{self, GOOD, count};

pub(super) fn run(args: &Inspection) -> anyhow::Result<ExitCode> {
    let (level, rules, findings) = match args.chosen.load() {
        Ok(policy) if args.chosen.file.is_some() => (Level::WARNING, policy.rules()?.len(), advice::on_file(&policy)?),
        Ok(policy) => (Level::WARNING, policy.rules()?.len(), advice::on_layers(&policy)?),
        Err(error) => (Level::ERROR, 0, vec![error]),
    };
    if args.json {
        let findings: Vec<Finding> = findings.iter().map(Finding::from).collect();
        terminal::print_json(&json!({ "loads": level != Level::ERROR, "rules": rules, "findings": findings }))?;
    } else if findings.is_empty() {
        writeln!(terminal::stdout(), "{GOOD}ok{GOOD:#}: {}, no problems", count(rules as u64, "rule"))?;
    } else {
        print_findings(&level, &findings)?;
    }
    Ok(terminal::exit_code(findings.is_empty()))
}
