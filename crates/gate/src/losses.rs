//! Saves what a call destroys, and judges the call in the light of that.

use hookgate_actions::TracedAction;
use hookgate_ledger::RecordId;
use hookgate_model::{Loss, Recovery, Request, Stance, Verdict, Want, text};
use hookgate_policy::Policy;

use crate::judge::judged;
use crate::scrub::Scrubber;
use crate::{Context, Fault, Judgement, Outcome};

/// How much of a command the list of saved calls keeps.
const MAX_CALL_CHARS: usize = 200;

/// Where copies are kept for `hookgate undo`.
pub trait Saver {
    /// Looks at what the losses would take, and changes nothing. `None` where there is no disk to look at.
    fn assess(&self, losses: &[Loss]) -> Option<Assessment>;
    /// Saves what was last assessed, and gives the id to restore it by if that is worth a notice. The error is a cause.
    fn save(&self, id: RecordId, call: &str) -> Result<Option<RecordId>, String>;
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub recovery: Recovery,
    /// As in "4 files, 80 GB, not committed".
    pub summary: String,
    /// Why it cannot be saved.
    pub obstacle: Option<String>,
}

/// Nothing can be saved, as on the HTTP hook.
pub struct NoSaver;

impl Saver for NoSaver {
    fn assess(&self, _: &[Loss]) -> Option<Assessment> {
        None
    }

    fn save(&self, _: RecordId, _: &str) -> Result<Option<RecordId>, String> {
        Err("there is no store".to_owned())
    }
}

/// What a call destroys, and what has become of that so far.
pub(crate) struct Losses {
    /// Empty where there is nothing to save.
    losses: Vec<Loss>,
    assessment: Option<Assessment>,
    saved_as: Option<RecordId>,
}

impl Losses {
    /// Judges the call as if what can be saved had been.
    pub fn judge<'p>(
        request: &Request<'_>,
        policy: &'p Policy,
        context: &Context<'_>,
    ) -> Result<(Judgement<'p>, Self), Fault> {
        let (actions, mut losses) = policy.actions_and_losses(request, context.host)?;
        if !request.event.spec().tool_gate || !losses.iter().any(Loss::destroys) {
            losses.clear();
        }
        let mut this = Self { losses, assessment: None, saved_as: None };
        let mut judgement = judged(request, policy, context, actions)?;
        let mut is_worth_a_look = !this.losses.is_empty();
        // Nothing is gained by searching the home folder for a call that is refused whatever is found.
        if is_worth_a_look && judgement.verdict == Some(Verdict::Deny) {
            let recorded = context.host.recovery();
            context.host.note_recovery(Recovery::NothingLost);
            is_worth_a_look =
                judged(request, policy, context, judgement.actions.clone())?.verdict != Some(Verdict::Deny);
            context.host.note_recovery(recorded);
        }
        if is_worth_a_look && let Some(assessment) = context.saver.assess(&this.losses) {
            context.host.note_recovery(assessment.recovery);
            this.assessment = Some(assessment);
            judgement = judged(request, policy, context, judgement.actions)?;
        }
        Ok((judgement, this))
    }

    /// Saves the losses of a call that is not denied. If that fails, it gives the judgement that then holds.
    pub fn save<'p>(
        &mut self,
        request: &Request<'_>,
        policy: &'p Policy,
        context: &Context<'_>,
        judgement: &Judgement<'p>,
        scrubber: &Scrubber,
    ) -> Result<Option<Judgement<'p>>, Fault> {
        if self.losses.is_empty() || judgement.verdict == Some(Verdict::Deny) {
            return Ok(None);
        }
        // There is no assessment yet if a grant has lifted a refusal.
        self.assessment = self.assessment.take().or_else(|| context.saver.assess(&self.losses));
        let Some(assessment) = &mut self.assessment else { return Ok(None) };
        if assessment.obstacle.is_none() && assessment.recovery != Recovery::NothingLost {
            match context.saver.save(context.id, &describe(request, &judgement.actions, scrubber)) {
                Ok(id) => self.saved_as = id,
                Err(cause) => assessment.obstacle = Some(cause),
            }
        }
        if assessment.obstacle.is_none() || context.host.recovery() == Recovery::Unsaved {
            return Ok(None);
        }
        context.host.note_recovery(Recovery::Unsaved);
        judged(request, policy, context, judgement.actions.clone()).map(Some)
    }

    /// Tells the user what was saved, or what would go and why it cannot be saved.
    pub fn tell(self, scrubber: &Scrubber, outcome: &mut Outcome<'_>) {
        let Some(Assessment { summary, obstacle, .. }) = self.assessment else { return };
        if let Some(id) = self.saved_as.filter(|_| !outcome.is_denied()) {
            outcome.answer.notices.push(format!("hookgate saved {summary}. `hookgate undo {id}` reverses this call."));
        }
        let Some(cause) = obstacle else { return };
        let line = format!("This destroys {summary}, which hookgate cannot save: {cause}.");
        let line = scrubber.derived_text(&line).replace(char::is_control, " ");
        if let Stance::Ask(reason) | Stance::Deny(reason) = &mut outcome.answer.stance {
            // The user may see only the first line.
            reason.insert_str(reason.find('\n').unwrap_or(reason.len()), &format!(" {line}"));
            outcome.entry.content.get_or_insert_default().reason = Some(reason.clone());
        } else {
            outcome.answer.notices.push(line);
        }
    }
}

fn describe(request: &Request<'_>, actions: &[TracedAction], scrubber: &Scrubber) -> String {
    let whole = match request.wants.first() {
        Some(Want::Shell { text, .. }) => (*text).to_owned(),
        _ => actions.iter().find(|action| action.may_destroy()).map(ToString::to_string).unwrap_or_default(),
    };
    let scrubbed = scrubber.derived_text(&whole);
    text::ellipsize(scrubbed.trim().lines().next().unwrap_or_default(), MAX_CALL_CHARS).into_owned()
}
