//! The predicted player at one instant, and what the game may ask about an action there.

use statledger_shared::{
    Amounts, Argument, Caller, Draft, Economy, End, Perform, Player, Refusal, Rules, Unseen,
    instances_of,
    rules::{self, Unrolled},
};
use uuid::Uuid;

use crate::{
    offer::{Check, Offer},
    outbox::{Command, Op},
    replica::Replica,
    view::{Connection, HoldView, View},
};

/// A queued command that raises a rate slows that stat's countdowns, so after one millisecond they
/// would look stalled at some instants and not at others. This is a prime, so that it is no multiple
/// of the time that a rate takes for a unit.
const MOMENT_MS: i64 = 97;
/// As many as a family may have members.
const MAX_OFFERS: usize = 100_000;

/// The prediction for another instant, which is made once for a list of offers, and only if needed.
type Comparison<'c> = Option<Option<Draft<'c>>>;

pub struct Prediction<'c> {
    pub(crate) replica: &'c Replica,
    pub(crate) rules: Rules<'c>,
    pub(crate) connection: Connection,
    pub(crate) draft: Draft<'c>,
    /// The prediction for another instant that was kept at the last input.
    pub(crate) kept: Option<&'c Player>,
}

impl<'c> Prediction<'c> {
    /// The view, and the prediction that it was compared with.
    pub(crate) fn view(&self, may_use_kept: bool) -> (View, Option<Player>) {
        let view = |draft| View::new(draft, self.rules.current(), self.connection);
        let other = self.held_up_lately().filter(|_| may_use_kept).or_else(|| self.held_up_after());
        let mut shown = view(&self.draft);
        if let Some(other) = &other {
            shown.blank_stalled(view(other));
        }
        // With `offline`, the server writes a timeout's receipt only at the player's next command.
        for hold in self.replica.holds() {
            let ends = |it: &Command| matches!(it.op, Op::EndHold(id, ..) if id == hold.id);
            if hold.parcel.is_none()
                && hold.expires_at_ms <= self.draft.player().at_ms
                && !self.replica.outbox.commands.iter().any(ends)
            {
                shown.timed_out.push(HoldView::of(hold, self.rules.current(), hold.expires_at_ms));
            }
        }
        (shown, other.map(Draft::into_player))
    }

    /// Why the action would be refused.
    pub fn check(&self, request: &Perform) -> Option<Check> {
        let judge = |()| rules::check(&self.draft, request, Caller::Player, &Unseen);
        let refusal = self.check_network(request).and_then(judge).err()?;
        Some(self.shown_check(request, refusal, &mut None))
    }

    /// What the action would cost, whether or not the player can pay.
    pub fn price(&self, request: &Perform) -> Option<Amounts> {
        rules::price(&self.draft, request)
    }

    /// `None` where there is no price.
    pub fn offer(&self, request: &Perform) -> Option<Offer> {
        let (offer, _) = self.shown_offer(request.clone(), &self.unrolled(), &mut None)?;
        let most =
            self.check_network(request).map_or(0, |()| rules::max_quantity(&self.draft, request));
        Some(Offer { max_quantity: Some(most), ..offer })
    }

    /// Those of one request, with each member or instance for the arguments that it leaves out, or else of each
    /// product and each action that is open to players and takes no arguments. The error is for the game's developer.
    pub fn offers(&self, only: Option<Perform>) -> Result<Vec<Offer>, String> {
        let (economy, mut requests) = (self.rules.current(), Vec::new());
        if let Some(request) = only {
            requests = with_each_member(economy, self.draft.player(), request)?;
        } else {
            for (name, action) in &economy.actions {
                if (action.is_for_players() || action.product.is_some()) && action.args.is_empty() {
                    requests.push(Perform::new(name, 1));
                }
            }
        }
        let (unrolled, mut offers, mut other) = (self.unrolled(), Vec::new(), None);
        for request in requests {
            let found = self.shown_offer(request, &unrolled, &mut other);
            let found = found.filter(|(offer, has_value)| *has_value || offer.args.is_empty());
            offers.extend(found.map(|(offer, _)| offer));
        }
        Ok(offers)
    }

    /// What the rolls of the pending commands may change.
    fn unrolled(&self) -> Unrolled<'c> {
        let (commands, mut unrolled) =
            (&self.replica.outbox.commands, Unrolled::new(self.rules.current()));
        let started = |hold: Uuid| match commands.iter().find(|command| command.id == hold) {
            Some(Command { op: Op::Perform(perform), .. }) => Some(&perform.action),
            _ => self.replica.holds().iter().find(|open| open.id == hold).map(|open| &open.action),
        };
        for command in commands {
            match &command.op {
                Op::Perform(perform) => unrolled.add(&perform.action, false),
                Op::EndHold(hold, End::Commit, _) => {
                    started(*hold).into_iter().for_each(|action| unrolled.add(action, true));
                }
                _ => {}
            }
        }
        if self.draft.player().automatic.is_unrolled {
            unrolled.add_runs();
        }
        unrolled
    }

    fn check_network(&self, request: &Perform) -> Result<(), Refusal> {
        self.replica.check_network(request, self.connection.is_online())
    }

    /// The offer, and whether it has a value.
    fn shown_offer(
        &self,
        request: Perform,
        unrolled: &Unrolled,
        other: &mut Comparison<'c>,
    ) -> Option<(Offer, bool)> {
        let mut offer = rules::offer(&self.draft, &request)?;
        let refusal = self.check_network(&request).err().or(offer.refusal.take());
        let check = refusal.map(|why| self.shown_check(&request, why, other));
        let (has_value, may_change) = (offer.has_value, unrolled.may_change(&request.action));
        Some((Offer { may_change, ..Offer::new(request, offer, check) }, has_value))
    }

    /// A wait that is as long at another instant cannot run yet, and is left out.
    fn shown_check(&self, request: &Perform, why: Refusal, other: &mut Comparison<'c>) -> Check {
        let mut check = Check::new(why, self.draft.player().at_ms);
        check.ready_in_ms.take_if(|ms| {
            let predict = || self.held_up_lately().or_else(|| self.held_up_after());
            let wait = |other: &Draft| {
                let refusal = rules::check(other, request, Caller::Player, &Unseen).err()?;
                Some(refusal.ready_at_ms? - other.player().at_ms)
            };
            other.get_or_insert_with(predict).as_ref().and_then(wait) == Some(*ms)
        });
        check
    }

    /// The prediction of a moment later, if pending commands are not getting through.
    ///
    /// A command that is judged on arrival, or is older than the rules allow, moves along with the
    /// present. So a countdown that it starts is as long at every instant. Comparing two instants
    /// finds those, whatever rule they come from.
    fn held_up_after(&self) -> Option<Draft<'c>> {
        let (replica, now_ms) = (self.replica, self.draft.player().at_ms);
        let moves = |command: &Command| command.made_at_ms <= Some(now_ms - replica.offline_ms());
        (self.connection.is_held_up && replica.outbox.commands.iter().any(moves))
            .then(|| replica.predict(now_ms + MOMENT_MS))?
    }

    /// The same from what was kept, which spares `check` and `perform` a pass over the outbox. Any
    /// instant serves that is near the draft's, but not too near to tell slow from stalled.
    fn held_up_lately(&self) -> Option<Draft<'c>> {
        let apart_ms = |kept: &Player| (kept.at_ms - self.draft.player().at_ms).abs();
        let kept = self.kept.filter(|kept| (MOMENT_MS / 4..2_000).contains(&apart_ms(kept)))?;
        Some(self.rules.draft(kept.clone(), kept.at_ms))
    }
}

/// The request once for each way to fill in its missing arguments.
fn with_each_member(
    economy: &Economy,
    player: &Player,
    request: Perform,
) -> Result<Vec<Perform>, String> {
    let Some(action) = economy.action(&request.action) else { return Ok(Vec::new()) };
    let mut all =
        vec![Perform { action: economy.action_name(&request.action).into(), ..request.clone() }];
    for (name, parameter) in action.args.iter().filter(|it| !request.args.contains_key(it.0)) {
        let missing = |why| ["offers needs args.", name, " for ", &request.action, why].concat();
        let members = match (&parameter.family, &parameter.instance) {
            (Some(family), _) => economy.members(family),
            (_, Some(kind)) => instances_of(&player.inventory, economy, kind)
                .into_iter()
                .map(|(id, _)| id)
                .collect(),
            _ if parameter.player => return Err(missing(", since it is a player")),
            _ => return Err(missing(", since it is a number")),
        };
        if all.len().saturating_mul(members.len()) > MAX_OFFERS {
            return Err(missing(", since there are more than 100,000 combinations"));
        }
        for partial in std::mem::take(&mut all) {
            for member in &members {
                let mut request = partial.clone();
                request.args.insert(name.clone(), Argument::Text(member.clone()));
                all.push(request);
            }
        }
    }
    Ok(all)
}
