//! What the user is told of grants. The model is told only of `hookgate request`.

use hookgate_fleet::approval::Terms;
use hookgate_ledger::{RecordId, RuleMatch, printable};
use hookgate_policy::Ground;

use crate::{Context, message};

/// `matches` are what the user can lift, and `request` says how to ask for the rest.
/// The client shows the notice of a prompt only once it is answered, so that one speaks of the next time.
pub(super) fn offer(context: &Context<'_>, matches: &[RuleMatch], request: Option<&str>, is_prompt: bool) -> String {
    let reason = if matches.iter().any(|one| one.managed) { " --reason 'WHY'" } else { "" };
    let (id, options) = (context.id, context.grants.options());
    let what = match (request, is_prompt) {
        (Some(_), _) => "For its other rules",
        (None, true) => "To skip this prompt next time",
        (None, false) => "To allow this",
    };
    let allow = (!matches.is_empty()).then(|| {
        format!(
            "{what}, run `hookgate allow {id} --once{reason}{options}` in a terminal of your own. For longer, replace \
             `--once` with `--for 1h` or `--project`."
        )
    });
    format!("hookgate record {id}. {}", Vec::from_iter(request.into_iter().chain(allow.as_deref())).join(" "))
}

pub(super) fn no_approval(id: RecordId, ground: Ground<'_>, cause: &str) -> String {
    format!("hookgate record {id}. No approval can be requested: {cause}. {}", message::how_to_lift(ground))
}

/// For a call that no grant can let through. `obstacle` is the rule or the default that is in the way, if one is.
pub(super) fn no_offer(id: RecordId, obstacle: Option<Ground<'_>>) -> String {
    let advice = obstacle.map(|ground| format!(" {}", message::how_to_lift(ground)));
    format!("hookgate record {id}.{}", advice.unwrap_or_default())
}

pub(super) fn used(grant: RecordId, rules: &str, terms: Option<&Terms>) -> String {
    let approvers =
        terms.map(|terms| format!(", which {} approved", terms.approvers.join(" and "))).unwrap_or_default();
    format!("hookgate lifted {} for this call, by the grant {grant}{}.", printable(rules), printable(&approvers))
}
