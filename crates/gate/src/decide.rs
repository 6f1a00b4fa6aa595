//! Request to actions, actions to a verdict, and the verdict to an answer and a record.

use std::borrow::Cow;

use hookgate_ledger::Entry;
use hookgate_model::{Answer, Request, Stance, Verdict, Want};
use hookgate_policy::Policy;

use crate::losses::Losses;
use crate::scrub::Scrubber;
use crate::{
    Context, Fault, Judgement, Outcome, grants, message, output, record, reminders, repair, replaced, scripts,
    unattended,
};

/// Always gives an outcome: a fault has its own.
pub fn decide<'p>(request: &Request<'_>, policy: &'p Policy, context: &Context<'_>) -> Outcome<'p> {
    decide_for(Wanted::Record, request, policy, context)
}

/// How much of an outcome's entry is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Record,
    /// Its verdict and its rules, for a replay. Secrets are then not looked for in the payload, so the words of the answer
    /// must not be shown.
    Verdict,
}

pub(crate) fn decide_for<'p>(
    wanted: Wanted,
    request: &Request<'_>,
    policy: &'p Policy,
    context: &Context<'_>,
) -> Outcome<'p> {
    let request = &with_sender_checked(request, context);
    try_to_decide(wanted, request, policy, context)
        .unwrap_or_else(|fault| fault.outcome(request, Some(policy), context))
}

/// A person can type or paste the envelope of a relayed message, and the client then reads the files that it mentions.
fn with_sender_checked<'r, 'a>(request: &'r Request<'a>, context: &Context<'_>) -> Cow<'r, Request<'a>> {
    match request.message().filter(|message| !message.mentions.is_empty() && context.session.lacks(message.sender)) {
        Some(message) => {
            let typed = Want::Prompt { text: message.text, mentions: message.mentions.clone() };
            Cow::Owned(Request { wants: vec![typed], ..request.clone() })
        }
        None => Cow::Borrowed(request),
    }
}

fn try_to_decide<'p>(
    wanted: Wanted,
    request: &Request<'_>,
    policy: &'p Policy,
    context: &Context<'_>,
) -> Result<Outcome<'p>, Fault> {
    if let Some(error) = &request.error {
        return Err(Fault::Request(error.clone()));
    }
    let (mut judgement, mut losses) = Losses::judge(request, policy, context)?;
    let unread = scripts::notice(&judgement.actions, context.host);
    let mut scrubber = Scrubber::new(Some(policy));
    let mut entry = match wanted {
        Wanted::Record => record::entry(request, Some(policy), context, &mut scrubber),
        Wanted::Verdict => Entry::default(),
    };
    let mut lifted = grants::lift(request, policy, context, &mut judgement, &scrubber);
    if let Some(judged_again) = losses.save(request, policy, context, &judgement, &scrubber)? {
        (judgement, entry) = (judged_again, record::entry(request, Some(policy), context, &mut scrubber));
        lifted = grants::lift(request, policy, context, &mut judgement, &scrubber);
    }
    let mut answer = answer(request, &judgement, context, &scrubber);
    answer.notices.extend(
        unread.filter(|_| judgement.verdict != Some(Verdict::Deny)).map(|notice| scrubber.derived_text(&notice)),
    );
    record::add_judgement(&mut entry, request, &judgement, &answer);
    if wanted == Wanted::Record {
        record::add_actions(&mut entry, request, &judgement, &answer, &scrubber);
    }

    let mut outcome = Outcome { answer, entry, ..Outcome::default() };
    repair::restrict(request, policy, context, &judgement, &mut outcome)?;
    losses.tell(&scrubber, &mut outcome);
    crate::history::guard(request, policy, context, &judgement.actions, &mut outcome)?;
    replaced::check(request, policy, context, &judgement, &scrubber, &mut outcome)?;
    reminders::end_turn(request, context, &mut outcome);
    output::govern(request, policy, context, &judgement.actions, &mut outcome)?;
    unattended::explain(context, &judgement, &mut outcome);
    grants::settle(request, policy, context, &judgement, lifted, &mut outcome)?;
    crate::history::advance(request, policy, context, &judgement, &mut outcome)?;
    reminders::exchange(request, context, &mut outcome);
    Ok(Outcome { judgement: Some(judgement), ..outcome })
}

fn answer(request: &Request<'_>, judgement: &Judgement<'_>, context: &Context<'_>, scrubber: &Scrubber) -> Answer {
    let spec = request.event.spec();
    let reason = || scrubber.derived_text(&message::reason(request, judgement, context.host));
    let stance = match judgement.verdict {
        Some(Verdict::Deny) if spec.can_refuse() => Stance::Deny(reason()),
        Some(Verdict::Ask) => Stance::Ask(reason()),
        Some(Verdict::Approve) => Stance::Approve(reason()),
        Some(Verdict::Allow | Verdict::Deny) | None => Stance::Neutral,
    };
    Answer {
        stance,
        context: judgement.decision.context.iter().filter_map(|rule| rule.context.clone()).collect(),
        ..Answer::default()
    }
}
