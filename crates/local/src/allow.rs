//! Making and revoking grants, for `hookgate allow`.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail, ensure};
use hookgate_fleet::approval::wire::MAX_REASON_BYTES;
use hookgate_gate::Grant;
use hookgate_ledger::{Entry, NoteKind, Record, RecordId, RuleMatch, Timestamp, printable};
use hookgate_model::Verdict;
use hookgate_secrets::Scanner;

use crate::approvals;
use crate::grant_files::GrantFiles;
use crate::machine::Machine;

/// A grant for one call that is still unused after this long has been forgotten.
const ONCE_LASTS: Duration = Duration::from_secs(24 * 60 * 60);
const LEDGER_WAIT: Duration = Duration::from_secs(5);

/// How long a grant lasts.
#[derive(Clone, Copy)]
pub enum Term {
    Once,
    Until(Timestamp),
    /// Until it is revoked.
    Project,
}

/// Makes the grant for a record, in place of any earlier one for it.
pub fn make(machine: &Machine, record: &Record, term: Term, reason: Option<&str>) -> anyhow::Result<Grant> {
    ensure_not_an_agent()?;
    let (id, entry, now) = (record.id, &record.entry, Timestamp::now());
    ensure!(
        entry.fault.is_none(),
        "record {id} is a fault, which no grant lifts; `hookgate audit show {id}` gives its cause"
    );
    ensure!(
        entry.verdict.is_some_and(Verdict::objects),
        "record {id} is not a refusal or a prompt, so there is nothing to allow"
    );
    let content =
        entry.content.as_ref().with_context(|| format!("record {id} has been pruned; have the call made again"))?;
    if content.grantable.is_empty() {
        ensure!(
            !approvals::is_kept(machine, id),
            "only another person can get record {id} past its rules; run `hookgate request {id} --reason 'WHY'`"
        );
        let rules = if entry.rules.is_empty() { "the policy's default".to_owned() } else { entry.rules.join(", ") };
        bail!(
            "no grant can get record {id} past {}. Grants do not lift the gate's own checks, or a managed rule without \
             `override = \"self\"`; `hookgate policy show` says whom to contact",
            printable(&rules)
        );
    }
    let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
    ensure!(
        reason.is_some() || !content.grantable.iter().any(|one| one.managed),
        "this lifts a managed rule, so it needs --reason 'WHY'; the reason is recorded for the owner of the policy"
    );
    ensure!(
        reason.is_none_or(|reason| reason.len() <= MAX_REASON_BYTES),
        "a reason is limited to {MAX_REASON_BYTES} bytes"
    );
    let (expires, lasts) = match term {
        Term::Once => (Some(now.checked_add(ONCE_LASTS)?), "for one call".to_owned()),
        Term::Until(end) => (Some(end), format!("until {end:.0}")),
        Term::Project => (None, "for the project".to_owned()),
    };
    let payload = content.payload.to_value()?;
    let grant = Grant {
        id,
        made: now,
        once: matches!(term, Term::Once),
        expires,
        project: payload.pointer("/hookgate/project").and_then(|project| project.as_str()).map(str::to_owned),
        reason: reason.map(|reason| Scanner::default().redact(reason).into_owned()),
        matches: content.grantable.clone(),
        spent_by: None,
        approval: None,
    };

    let files = GrantFiles::new(machine);
    files.remove_expired(now)?;
    // The record comes first, so that no grant is ever in force without one.
    let why = grant.reason.as_ref().map(|reason| format!("; reason: {reason}")).unwrap_or_default();
    note(machine, id, Some(&grant), format!("grant {id} made {lasts}: lifts {}{why}", grant.rules()))?;
    files
        .save(&grant)
        .with_context(|| format!("the grant could not be written to {}", files.path(&grant).display()))?;
    Ok(grant)
}

/// `id` is a grant's id or the start of one. A damaged grant can be revoked too.
pub fn revoke(machine: &Machine, id: &str) -> anyhow::Result<RecordId> {
    ensure_not_an_agent()?;
    let (files, id) = (GrantFiles::new(machine), id.trim());
    let named = files.read()?.into_iter().filter_map(|(path, grant)| {
        let name = path.file_prefix()?.to_str().filter(|name| !id.is_empty() && name.starts_with(id))?;
        Some((name.parse::<RecordId>().ok()?, path, grant.ok()))
    });
    let named: Vec<_> = named.collect();
    let Some(&(whole_id, ..)) = named.first() else {
        bail!("there is no grant `{}`; `hookgate allow --list` shows them", printable(id));
    };
    ensure!(
        named.iter().all(|(other, ..)| *other == whole_id),
        "several grants start with `{}`; give more digits",
        printable(id)
    );
    for (_, path, grant) in named {
        files.remove(&path)?;
        note(machine, whole_id, grant.as_ref(), format!("grant {whole_id} revoked"))
            .context("the grant is revoked, but not recorded")?;
    }
    Ok(whole_id)
}

fn note(machine: &Machine, id: RecordId, grant: Option<&Grant>, message: String) -> anyhow::Result<()> {
    let matches = grant.map_or(&[][..], |grant| &grant.matches);
    record_note(machine, matches, Entry { grants: vec![id], ..Entry::from_note(NoteKind::Grant, message) })
}

/// Records the note with the rules of these matches.
pub(crate) fn record_note(machine: &Machine, matches: &[RuleMatch], note: Entry) -> anyhow::Result<()> {
    let rules: BTreeSet<_> = matches.iter().filter_map(|one| one.rule.clone()).collect();
    let mut entry = Entry { rules: rules.into_iter().collect(), ..note };
    Ok(machine.record(&machine.ledger(None), RecordId::random(), &mut entry, Instant::now() + LEDGER_WAIT)?)
}

/// Whether an agent's session has started this process.
pub fn is_run_by_agent() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let in_agents_shell =
        ["AI_AGENT", "CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID", "GEMINI_CLI"];
    // An editor's extension sets `CLAUDECODE` in the user's own terminal too.
    in_agents_shell.into_iter().any(is_set) || (is_set("CLAUDECODE") && !io::stdin().is_terminal())
}

/// The gate refuses this command where it can see it. This stops a program of the agent's that the gate cannot read.
fn ensure_not_an_agent() -> anyhow::Result<()> {
    ensure!(
        !is_run_by_agent(),
        "only the user can change grants, and this was started from an agent's session; run it in a terminal of your own"
    );
    Ok(())
}
