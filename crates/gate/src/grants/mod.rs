//! Grants: a user's leave, given with `hookgate allow`, for a call that a rule has stopped.
//!
//! The record of a stopped call lists its objections, each with a fingerprint. A grant is a copy of that list, and
//! lifts the objections of a later call that have the same fingerprints. [`lift`] does that before the answer is made.
//! [`settle`] comes after every other check, so that a call that is refused after all spends nothing.
//!
//! A rule with `approvers` is lifted only by a grant that the server has signed for the whole call: see [`approval`].

mod approval;
mod description;
mod grant;
mod guard;
mod matches;
mod notice;

use hookgate_fleet::approval::Terms;
use hookgate_ledger::{Entry, RuleMatch};
use hookgate_model::{Event, Request, Stance, Verdict};
use hookgate_policy::{Ground, Policy};

use self::approval::Approvable;
pub use self::approval::{Refusal, Requester};
pub use self::grant::{Grant, GrantStore, NoGrants, Spender};
use self::matches::Found;
use crate::judge::enforceable;
use crate::scrub::Scrubber;
use crate::{Context, Fault, Judgement, Outcome, output};

/// What grants have done to a call's objections.
#[derive(Default)]
pub(crate) struct Lifted<'p> {
    used: Vec<Used>,
    standing: Vec<Found<'p>>,
    /// Set if an objection has approvers. The error says why nobody can be asked.
    approvable: Option<Result<Approvable, &'static str>>,
}

/// A grant, with what it lifted.
struct Used {
    grant: Grant,
    /// Those of a signed grant, once they have been checked.
    terms: Option<Terms>,
    lifted: Vec<RuleMatch>,
}

impl Used {
    fn lifts(&self, found: &Found<'_>) -> bool {
        match self.terms {
            // The terms are for this very call, with all of its objections that have approvers.
            Some(_) => found.ground.approvers().is_some(),
            None => found.ground.is_grantable() && self.grant.lifts(&found.matched),
        }
    }
}

pub(crate) fn lift<'p>(
    request: &Request<'_>,
    policy: &Policy,
    context: &Context<'_>,
    judgement: &mut Judgement<'p>,
    scrubber: &Scrubber,
) -> Lifted<'p> {
    let mut lifted = Lifted::default();
    if let Some(record) = context.grants.replayed() {
        lift_as_recorded(request, std::slice::from_ref(record), judgement);
    } else if !judgement.verdict.is_some_and(Verdict::objects) {
        return lifted;
    } else if let Some(call) = request.ids.tool_use.filter(|_| request.event == Event::PostToolUse) {
        // The call has run. Its grant may have expired since, and the disk has changed.
        let mut passed = context.session.gate_records(call);
        passed.retain(|record| !record.refused());
        lift_as_recorded(request, &passed, judgement);
    } else {
        lifted = lift_by_store(request, policy, context, judgement, scrubber);
    }
    lifted
}

fn lift_by_store<'p>(
    request: &Request<'_>,
    policy: &Policy,
    context: &Context<'_>,
    judgement: &mut Judgement<'p>,
    scrubber: &Scrubber,
) -> Lifted<'p> {
    let objections = matches::objections(request, context, judgement, scrubber);
    let mut approvable = Approvable::of(request, policy, context, judgement, &objections);
    let mut grants = if objections.is_empty() { Vec::new() } else { context.grants.grants() };
    grants.sort_by_key(|grant| (grant.would_be_spent(), grant.made));
    let (signed, own): (Vec<_>, Vec<_>) = grants.into_iter().partition(|grant| grant.approval.is_some());
    let own = own.into_iter().filter(|grant| grant.holds_for(request, context.now)).map(|grant| (grant, None));
    let approved = approvable.iter_mut().flatten().next().and_then(|call| call.find(signed, request, context));
    let usable = own.chain(approved.map(|(grant, terms)| (grant, Some(terms))));
    let mut used: Vec<_> = usable.map(|(grant, terms)| Used { grant, terms, lifted: Vec::new() }).collect();
    let mut standing = Vec::new();
    for found in objections {
        match used.iter_mut().find(|used| used.lifts(&found)) {
            Some(used) => used.lifted.push(found.matched),
            None => standing.push(found),
        }
    }
    used.retain(|used| !used.lifted.is_empty());
    if !used.is_empty() {
        take_away(request, judgement, &|position, ground| {
            let is_this = |one: &RuleMatch| {
                is_of(one, ground) && (one.position, one.managed) == (position, ground.layer.binds_user)
            };
            used.iter().flat_map(|used| &used.lifted).any(|one| is_this(one) && may_be_lifted_as(one, ground))
        });
    }
    // An ask that nobody hears would use the grant up on a call that does not run.
    if judgement.verdict == Some(Verdict::Ask)
        && context.unattended
        && used.iter().any(|used| used.grant.would_be_spent())
    {
        judgement.verdict = Some(Verdict::Deny);
    }
    Lifted { used, standing, approvable }
}

/// Whether whoever lifted that match may lift this ground.
fn may_be_lifted_as(matched: &RuleMatch, ground: Ground<'_>) -> bool {
    ground.is_grantable() || ground.approvers().is_some_and(|group| matched.approvers.as_deref() == Some(group))
}

/// Lifts what grants lifted in these records of the same call.
fn lift_as_recorded(request: &Request<'_>, records: &[Entry], judgement: &mut Judgement<'_>) {
    for record in records.iter().filter(|record| !granted(record).is_empty()) {
        // Where a rule still objected to another action, only the position tells the two apart.
        let still_objected = |one: &RuleMatch| {
            record.verdict.is_some_and(Verdict::objects)
                && one.rule.as_ref().is_none_or(|rule| record.rules.contains(rule))
        };
        take_away(request, judgement, &|position, ground| {
            granted(record).iter().any(|one| {
                is_of(one, ground)
                    && (may_be_lifted_as(one, ground) || !one.managed)
                    && (one.position == position || !still_objected(one))
            })
        });
        // No grant is spent on an ask in an unattended session, so that call was refused.
        if judgement.verdict == Some(Verdict::Ask) && record.unattended && record.refused() {
            judgement.verdict = Some(Verdict::Deny);
        }
    }
}

/// For a call that has run, judged again as it ran: lifts what was granted to it in `earlier`, its records at the gate,
/// and ends the grants that it spent.
pub(crate) fn after_the_call(
    as_run: &Request<'_>,
    context: &Context<'_>,
    earlier: &[Entry],
    judged: &mut Judgement<'_>,
    scrubber: &Scrubber,
) -> Vec<Grant> {
    if earlier.iter().all(|record| record.grants.is_empty()) {
        return Vec::new();
    }
    let mut objections = matches::objections(as_run, context, judged, scrubber);
    objections.retain(|found| earlier.iter().flat_map(granted).any(|one| one.fingerprint == found.matched.fingerprint));
    take_away(as_run, judged, &|position, ground| {
        objections.iter().any(|found| found.matched.position == position && is_of(&found.matched, ground))
    });
    let end = |mut grant: Grant| {
        grant.spent_by.as_mut().filter(|spender| spender.made(as_run))?.is_under_way = false;
        Some(grant)
    };
    context.grants.grants().into_iter().filter_map(end).collect()
}

fn granted(record: &Entry) -> &[RuleMatch] {
    record.content.as_ref().map_or(&[], |content| &content.granted)
}

fn is_of(matched: &RuleMatch, ground: Ground<'_>) -> bool {
    matched.rule.as_ref() == ground.rule.map(|rule| &rule.id)
}

fn take_away<'p>(request: &Request<'_>, judgement: &mut Judgement<'p>, is_lifted: &dyn Fn(usize, Ground<'p>) -> bool) {
    judgement.decision.lift(is_lifted);
    judgement.verdict = enforceable(request, judgement.decision.verdict());
}

/// Spends and records the grants that were used, and tells the user how to get past what still stops the call.
pub(crate) fn settle(
    request: &Request<'_>,
    policy: &Policy,
    context: &Context<'_>,
    judgement: &Judgement<'_>,
    Lifted { used, standing, approvable }: Lifted<'_>,
    outcome: &mut Outcome<'_>,
) -> Result<(), Fault> {
    let makes_a_grant = guard::check(request, context, &judgement.actions, outcome)?;
    // The client shows what PreToolUse said of the call, and this would repeat it.
    let is_repeat = request.event == Event::PermissionRequest && !outcome.is_denied();
    for Used { grant, terms, lifted } in used {
        if !outcome.is_denied() {
            outcome.entry.grants.extend((!outcome.entry.grants.contains(&grant.id)).then_some(grant.id));
            outcome.entry.approval = terms.as_ref().map(|terms| terms.id).or(outcome.entry.approval);
            let notice = || notice::used(grant.id, &grant::rule_names(&lifted), terms.as_ref());
            outcome.answer.notices.extend((!is_repeat).then(notice));
            outcome
                .spent_grants
                .extend(grant.would_be_spent().then(|| Grant { spent_by: Some(Spender::of(request)), ..grant }));
        }
        outcome.entry.content.get_or_insert_default().granted.extend(lifted);
    }
    let is_stopped = matches!(outcome.answer.stance, Stance::Deny(_) | Stance::Ask(_));
    // A refusal of a result or of a relayed message has a notice of its own.
    if !is_stopped || !request.can.stop || !request.results.is_empty() || request.message().is_some() {
        return Ok(());
    }
    // The checks on secrets are skipped for a call that a rule has denied, and they may refuse it once that is lifted.
    let is_denied = outcome.is_denied();
    let would_be_refused = || {
        let mut without_rules = Outcome::default();
        is_denied
            && (output::govern(request, policy, context, &judgement.actions, &mut without_rules).is_err()
                || without_rules.is_denied())
    };
    let notice = match needed(judgement, standing) {
        _ if makes_a_grant || outcome.objection.is_some() => notice::no_offer(context.id, None),
        Ok(_) if would_be_refused() => notice::no_offer(context.id, None),
        Ok(found) => offer(context, found, approvable, outcome),
        Err(obstacle) => notice::no_offer(context.id, obstacle),
    };
    outcome.answer.notices.extend((!is_repeat).then_some(notice));
    Ok(())
}

/// Names `hookgate request` for the objections that have approvers, and `hookgate allow` for the others.
fn offer(
    context: &Context<'_>,
    needed: Vec<Found<'_>>,
    approvable: Option<Result<Approvable, &str>>,
    outcome: &mut Outcome<'_>,
) -> String {
    let (own, of_others): (Vec<_>, Vec<_>) = needed.into_iter().partition(|found| found.ground.is_grantable());
    let mut request = None;
    if let Some((found, approvable)) = of_others.first().zip(approvable) {
        match approvable.map_err(str::to_owned).and_then(|call| call.offer(context, outcome)) {
            Ok(offer) => request = Some(offer),
            Err(cause) => return notice::no_approval(context.id, found.ground, &cause),
        }
    }
    let own: Vec<_> = own.into_iter().map(|found| found.matched).collect();
    let is_prompt = !outcome.is_denied() && !context.unattended;
    let notice = notice::offer(context, &own, request.as_deref(), is_prompt);
    outcome.entry.content.get_or_insert_default().grantable = own;
    notice
}

/// What a grant has to lift: the objections to the actions that the user was told of. An ask about another action
/// stays. The error is what no grant can lift.
fn needed<'p>(judgement: &Judgement<'p>, mut standing: Vec<Found<'p>>) -> Result<Vec<Found<'p>>, Option<Ground<'p>>> {
    let verdict = judgement.decision.verdict();
    let is_decisive =
        |position| judgement.decision.actions.get::<usize>(position).is_some_and(|action| action.verdict == verdict);
    standing.retain(|found| is_decisive(found.matched.position));
    // A managed ask behind a deny stays too, and is then put to the user.
    standing.retain(|found| found.ground.is_grantable() || Some(found.verdict) == verdict);
    match standing.iter().find(|found| !found.ground.is_grantable() && found.ground.approvers().is_none()) {
        Some(found) => Err(Some(found.ground)),
        None if standing.is_empty() => Err(crate::message::first_ground(judgement)),
        None => Ok(standing),
    }
}
