//! Rules that only a second person can lift: checking a signed grant, and offering `hookgate request`.

use hookgate_fleet::PublicKey;
use hookgate_fleet::approval::{Call, MAX_CALL_BYTES, Terms, Unfit};
use hookgate_ledger::{Digest, Entry, RecordId, RuleMatch, printable};
use hookgate_model::{Event, Request, Stance};
use hookgate_policy::Policy;
use serde::{Deserialize, Serialize};

use super::Grant;
use super::description::describe;
use super::matches::Found;
use crate::{Context, Judgement, Outcome};

/// The machine and the account that a grant has to name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requester {
    pub host: Digest,
    pub account: String,
}

/// What `hookgate request` needs of a refused call. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    /// The id of its record.
    pub id: RecordId,
    /// The JSON of its [`Call`].
    pub call: String,
    pub keys: Vec<PublicKey>,
    pub matches: Vec<RuleMatch>,
    pub project: Option<String>,
}

/// A call that meets rules with approvers.
pub(super) struct Approvable {
    call: Call,
    host: Digest,
    refusal: Refusal,
    /// The grants that seem to be meant for it, and why they do not hold.
    unfit: Vec<(RecordId, Unfit)>,
}

impl Approvable {
    /// The error says why no approval can be had. `None` if no objection has approvers.
    pub fn of(
        request: &Request<'_>,
        policy: &Policy,
        context: &Context<'_>,
        judgement: &Judgement<'_>,
        objections: &[Found<'_>],
    ) -> Option<Result<Self, &'static str>> {
        let objections: Vec<_> = objections.iter().filter(|found| found.ground.approvers().is_some()).collect();
        let keys: Vec<_> =
            objections.first()?.ground.layer.approval_keys().filter_map(|key| key.parse().ok()).collect();
        if !request.event.spec().tool_gate {
            return Some(Err("only a tool call can be approved"));
        }
        if keys.is_empty() {
            return Some(Err("the policy names no key that may grant"));
        }
        let Some(Requester { host, account }) = context.grants.requester() else {
            return Some(Err("this machine is not in a fleet"));
        };
        let call = describe(request, policy, context, judgement, &objections, &account);
        let Some(text) = serde_json::to_string(&call).ok().filter(|text| text.len() <= MAX_CALL_BYTES) else {
            return Some(Err("the call and its scripts are larger than the limit of 1 MiB"));
        };
        let matches = objections.iter().map(|found| found.matched.clone()).collect();
        let project = context.host.project().map(|project| project.plain().into_owned());
        let refusal = Refusal { id: context.id, call: text, keys, matches, project };
        Some(Ok(Self { call, host, refusal, unfit: Vec::new() }))
    }

    /// The first of the signed grants that holds for this call, and its terms.
    pub fn find(&mut self, grants: Vec<Grant>, request: &Request<'_>, context: &Context<'_>) -> Option<(Grant, Terms)> {
        for grant in grants {
            match self.check(&grant, request, context) {
                Ok(terms) => return Some((Grant { once: true, ..grant }, terms)),
                Err(unfit) => {
                    let has_its_rules =
                        grant.matches.iter().any(|one| self.refusal.matches.iter().any(|own| own.rule == one.rule));
                    let is_meant =
                        matches!(unfit, Unfit::Used | Unfit::Expired) || (has_its_rules && grant.is_open(context.now));
                    self.unfit.extend(is_meant.then_some((grant.id, unfit)));
                }
            }
        }
        None
    }

    fn check(&self, grant: &Grant, request: &Request<'_>, context: &Context<'_>) -> Result<Terms, Unfit> {
        let ensure = |holds: bool, otherwise: Unfit| if holds { Ok(()) } else { Err(otherwise) };
        let terms = grant.approval.as_ref().ok_or(Unfit::Altered)?.open(&self.refusal.keys)?;
        ensure(terms.id == grant.id, Unfit::Altered)?;
        ensure((terms.host, &terms.account) == (self.host, &self.call.account), Unfit::OtherRequester)?;
        ensure(terms.policy == self.call.policy, Unfit::OtherPolicy)?;
        ensure(terms.call == Digest::of(self.refusal.call.as_bytes()), Unfit::OtherCall)?;
        ensure(terms.rules.iter().eq(self.call.rules()), Unfit::OtherCall)?;
        let is_spender = grant.spent_by.as_ref().map(|spender| spender.made(request));
        ensure(is_spender != Some(false), Unfit::Used)?;
        // The client sends this only for a call that PreToolUse has just let through.
        if is_spender.is_some() && request.event == Event::PermissionRequest {
            return Ok(terms);
        }
        terms.check_time(context.now)?;
        // The user can put back a copy of the unspent file, so the ledger is asked too.
        let uses = context.grants.uses(terms.id, terms.start()).ok_or(Unfit::UseUnknown)?;
        let is_this_call = |earlier: &Entry| {
            (earlier.session_id.as_deref(), earlier.tool_use_id.as_deref())
                == (request.ids.session, request.ids.tool_use)
        };
        ensure(uses.iter().all(|earlier| is_spender.is_some() && is_this_call(earlier)), Unfit::Used)?;
        Ok(terms)
    }

    /// Keeps the call for `hookgate request`, and tells the model of that command. It gives what to tell the user.
    pub fn offer(&self, context: &Context<'_>, outcome: &mut Outcome<'_>) -> Result<String, String> {
        context.grants.keep_refusal(&self.refusal).map_err(|cause| format!("the call could not be kept ({cause})"))?;
        let unfit: String = self.unfit.iter().map(|(id, why)| format!("The approval {id} {why}. ")).collect();
        let groups = Vec::from_iter(self.call.groups()).join(" and ");
        let offer = format!(
            "{unfit}Another person, in {}, can approve this one call. To ask and wait for the answer, run `hookgate request {} \
             --reason 'WHY'{}`. Then make exactly the same call again.",
            printable(&groups),
            context.id,
            context.grants.options()
        );
        // A prompt is for the user, who can answer it.
        if let (Stance::Deny(reason), _) | (Stance::Ask(reason), true) =
            (&mut outcome.answer.stance, context.unattended)
        {
            reason.extend(["\n", &offer]);
            outcome.entry.content.get_or_insert_default().reason = Some(reason.clone());
        }
        Ok(offer)
    }
}
