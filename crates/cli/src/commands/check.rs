//! `hookgate check`: the verdict on one call, and why.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, bail};
use hookgate_agents::claude::{Claude, ToolUse};
use hookgate_gate::{Context, FAULT, Judgement, decide, how_to_make_an_exception};
use hookgate_ledger::{RecordId, Timestamp, printable};
use hookgate_local::client_files::LocalClientFiles;
use hookgate_local::grant_files::GrantFiles;
use hookgate_local::machine::{Machine, current_project};
use hookgate_local::output_files::OutputFiles;
use hookgate_local::saver::LocalSaver;
use hookgate_model::{Agent, Delivery, Event, Payload, Verdict, parse_json};
use hookgate_policy::{Decision, LayerKind};
use serde::Serialize;

use crate::terminal::{self, DIM, verdict_style};

/// Show the verdict on a call and why; nothing is run or recorded. Exits 1 on ask or deny
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hookgate check 'git push --force origin main'
  hookgate check --tool Read --input '{\"file_path\": \".env\"}'")]
pub struct Args {
    /// A Bash command, in quotes
    #[arg(required_unless_present = "tool", conflicts_with_all = ["tool", "input"])]
    command: Option<String>,
    /// Taken only to say that the quotes are missing
    #[arg(hide = true, allow_hyphen_values = true)]
    unquoted: Vec<String>,
    /// The tool to check in place of Bash
    #[arg(long, value_name = "NAME", requires = "input")]
    tool: Option<String>,
    /// The tool's input
    #[arg(long, value_name = "JSON", requires = "tool")]
    input: Option<String>,
    /// The agent that makes the call: claude, codex, copilot or gemini. --tool then also takes its own tools' names
    #[arg(long, value_name = "NAME", default_value = "claude", value_parser = hookgate_agents::parse)]
    agent: &'static dyn Agent,
    /// The managed policy, in place of the machine's
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The folder that holds the grants [default: ~/.local/state/hookgate]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// The session's permission mode
    #[arg(long, value_name = "MODE", default_value = "default")]
    permission_mode: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    verdict: Verdict,
    rules: Vec<String>,
    /// What gave the verdict.
    matches: Vec<Match<'a>>,
    actions: Vec<JudgedAction>,
    /// Rules that an exception lifted.
    lifted: Vec<&'a str>,
    /// The grants that would let it through. None is spent.
    grants: Vec<RecordId>,
    /// What rules on trial would make of it.
    after_trial: Option<AfterTrial>,
}

#[derive(Serialize)]
struct Match<'a> {
    /// None for the layer's default.
    rule: Option<&'a str>,
    layer: LayerKind,
    action: String,
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct JudgedAction {
    action: String,
    verdict: Verdict,
}

#[derive(Serialize)]
struct AfterTrial {
    verdict: Verdict,
    rules: Vec<String>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let (machine, project) = (Machine::new(args.policy.clone(), args.state_dir.clone()), current_project());
    let payload = in_canonical_names(args, payload(args)?, &machine);
    let request = &args.agent.decode(&payload, Delivery { registered: Some(Event::PreToolUse.name()), client: None });
    if let Some(error) = &request.error {
        bail!("{error}");
    }
    let policy = machine.policy_for_gate(project.as_deref())?;
    let host = machine.host(project.as_deref(), Some(&policy));
    let store = &OutputFiles { ledger: machine.ledger(None), request };
    let grants = &GrantFiles::read_only(&machine);
    let saver = &LocalSaver::for_check(&machine, project.as_deref(), Some(&policy));
    let outcome = decide(request, &policy, &Context { store, saver, grants, ..Context::new(&host, Timestamp::now()) });
    let reason = outcome.entry.reason().unwrap_or_default();
    let judgement = match (&outcome.judgement, policy.broken()) {
        (Some(judgement), _) => judgement,
        (None, Some(broken)) => return Err(broken.error.clone().into()),
        (None, None) => bail!("the hook would deny this as a fault: {}", reason.trim_start_matches(FAULT)),
    };
    let mut report = report(judgement);
    if let Some(objection) = outcome.objection {
        let (rule, action) = (Some(objection.rule), objection.action.to_owned());
        report.matches = vec![Match { rule, layer: policy.base().kind, action, reason: reason.lines().next() }];
    }
    (report.verdict, report.rules) = (outcome.entry.verdict.unwrap_or(Verdict::Allow), outcome.entry.rules.clone());
    report.grants.clone_from(&outcome.entry.grants);
    let way_out =
        how_to_make_an_exception(judgement).filter(|_| report.verdict.objects() && outcome.objection.is_none());
    let notice = outcome.answer.notices.first().filter(|_| !report.verdict.objects()).cloned();
    if args.json { terminal::print_json(&report) } else { print(&report, way_out.or(notice)) }?;
    Ok(terminal::exit_code(!report.verdict.objects()))
}

fn in_canonical_names(args: &Args, payload: Payload, machine: &Machine) -> Payload {
    let is_canonical = |tool: &str| Claude.tool(tool).is_some() || tool.starts_with("mcp__");
    if args.agent.name() == Claude.name() || args.tool.as_deref().is_none_or(is_canonical) {
        return payload;
    }
    let mut fields = payload.into_fields();
    fields.shift_remove("hook_event_name");
    args.agent.translate(fields.into(), Some(Event::PreToolUse.name()), &LocalClientFiles(&|| machine))
}

fn payload(args: &Args) -> anyhow::Result<Payload> {
    if let Some(word) = args.unquoted.first() {
        bail!("unexpected `{}`: put the whole command in quotes, as in `hookgate check 'ls -la'`", printable(word));
    }
    let call = match args.tool.as_deref().zip(args.input.as_deref()) {
        Some((tool, input)) => {
            let input = parse_json(input.as_bytes()).context("--input is not valid JSON")?;
            ToolUse { tool, input, ..ToolUse::default() }
        }
        None => ToolUse::bash(args.command.as_deref().unwrap_or_default()),
    };
    if !call.input.is_object() {
        bail!("--input must be a JSON object, such as '{{\"file_path\": \"notes.md\"}}'");
    }
    let cwd = std::env::current_dir().unwrap_or_default();
    let cwd = cwd.to_string_lossy();
    Ok(ToolUse { cwd: Some(&cwd), permission_mode: Some(&args.permission_mode), ..call }.payload(&Event::PreToolUse))
}

fn report<'p>(judgement: &Judgement<'p>) -> Report<'p> {
    let Judgement { actions, decision, verdict } = judgement;
    let or_allow = |verdict: Option<Verdict>| verdict.unwrap_or(Verdict::Allow);
    let matches = decision.grounds().map(|(action, ground)| Match {
        rule: ground.rule.map(|rule| rule.id.as_str()),
        layer: ground.layer.kind,
        action: actions.get(action).map(ToString::to_string).unwrap_or_default(),
        reason: ground.rule.map(|rule| rule.reason.as_str()).filter(|reason| !reason.is_empty()),
    });
    let judged = actions.iter().zip(&decision.actions);
    let after_trial = |after: &Decision<'_>| AfterTrial { verdict: or_allow(after.verdict()), rules: after.rule_ids() };
    Report {
        verdict: or_allow(*verdict),
        rules: decision.rule_ids(),
        matches: matches.collect(),
        actions: judged
            .map(|(action, judged)| JudgedAction { action: action.to_string(), verdict: or_allow(judged.verdict) })
            .collect(),
        lifted: decision.lifted.iter().map(|rule| rule.id.as_str()).collect(),
        grants: Vec::new(),
        after_trial: decision.after_trial.as_deref().map(after_trial),
    }
}

fn print(report: &Report<'_>, way_out: Option<String>) -> anyhow::Result<()> {
    let mut out = terminal::stdout();
    let style = verdict_style(report.verdict);
    writeln!(out, "{style}{}{style:#}", report.verdict)?;
    for of_action in report.matches.chunk_by(|one, next| one.action == next.action) {
        writeln!(out, "  action  {}", of_action.first().map_or("", |first| &first.action))?;
        for Match { rule, layer, reason, .. } in of_action {
            writeln!(out, "  rule    {} {DIM}({layer} layer){DIM:#}", rule.unwrap_or("none, so the default applies"))?;
            if let Some(reason) = reason.filter(|_| report.verdict != Verdict::Allow) {
                writeln!(out, "  reason  {}", printable(reason))?;
            }
        }
    }
    for rule in &report.lifted {
        writeln!(out, "  lifted  {rule}, by an exception")?;
    }
    for grant in &report.grants {
        writeln!(out, "  lifted  by the grant {grant}")?;
    }
    if let Some(AfterTrial { verdict, rules }) = &report.after_trial {
        writeln!(out, "  trial   will be {verdict} once the trial ends ({})", rules.join(", "))?;
    }
    if let Some(way_out) = way_out {
        writeln!(out, "{DIM}{}{DIM:#}", printable(&way_out))?;
    }
    Ok(())
}
