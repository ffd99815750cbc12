//! The predicted player at one instant, and what the game may ask about an action there.

use statledger_shared::{
    Amounts, Argument, Caller, Draft, Perform, Player, Refusal, Rules, Unseen, rules,
};

use crate::{
    offer::{Check, Offer},
    outbox::Command,
    replica::Replica,
    view::{Connection, View},
};

/// A queued command that raises a rate slows that stat's countdowns, so after one millisecond they
/// would look stalled at some instants and not at others. This is a prime, so that it is no multiple
/// of the time that a rate takes for a unit.
const MOMENT_MS: i64 = 97;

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
        let (offer, _) = self.shown_offer(request.clone(), &mut None)?;
        let most =
            self.check_network(request).map_or(0, |()| rules::max_quantity(&self.draft, request));
        Some(Offer { max_quantity: Some(most), ..offer })
    }

    /// Those of one action, or else of each one that is open to players and takes no arguments. An
    /// action whose argument is a member has one for each member that has a value.
    pub fn offers(&self, only: Option<&str>) -> Vec<Offer> {
        let (economy, mut offers, mut other) = (self.rules.current(), Vec::new(), None);
        let mut add = |request: Perform| {
            let is_plain = request.args.is_empty();
            let found = self.shown_offer(request, &mut other);
            offers.extend(found.filter(|found| is_plain || found.1).map(|(offer, _)| offer));
        };
        for (name, action) in &economy.actions {
            let is_open = action.caller == Caller::Player && action.args.is_empty();
            if !only.map_or(is_open, |only| economy.action_name(only) == name) {
                continue;
            }
            let Some((argument, parameter)) = action.args.iter().next() else {
                add(Perform::new(name, 1));
                continue;
            };
            for member in economy.members(parameter.family.as_deref().unwrap_or_default()) {
                let mut request = Perform::new(name, 1);
                request.args.insert(argument.clone(), Argument::Text(member));
                add(request);
            }
        }
        offers
    }

    fn check_network(&self, request: &Perform) -> Result<(), Refusal> {
        self.replica.check_network(request, self.connection.is_online())
    }

    /// The offer, and whether it has a value.
    fn shown_offer(&self, request: Perform, other: &mut Comparison<'c>) -> Option<(Offer, bool)> {
        let mut offer = rules::offer(&self.draft, &request)?;
        let refusal = self.check_network(&request).err().or(offer.refusal.take());
        let check = refusal.map(|why| self.shown_check(&request, why, other));
        let has_value = offer.has_value;
        Some((Offer::new(request, offer, check), has_value))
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
