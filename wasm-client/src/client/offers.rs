//! What the game may ask about an action before it performs it.

use statledger_shared::{Amounts, Argument, Caller, Draft, Perform, Refusal, Unseen};

use super::Client;
use crate::{Check, Now, Offer};

impl Client {
    /// Why the action would be refused, if the client can tell that it would.
    pub fn check(&self, now: Now, request: &Perform) -> Option<Check> {
        let draft = self.predict(self.clock.server_ms(now))?;
        let checked = self.check_network(request);
        let refusal = checked.and_then(|()| draft.check(request, Caller::Player, &Unseen)).err()?;
        Some(self.shown_check(&draft, request, refusal, &mut None))
    }

    /// What the action would cost, whether or not the player can pay. `None` if there is no such
    /// action, it does not take these arguments, or the client cannot read the rules.
    pub fn price(&self, now: Now, request: &Perform) -> Option<Amounts> {
        self.predict(self.clock.server_ms(now))?.price(request)
    }

    /// `None` where [`Client::price`] is.
    pub fn offer(&self, now: Now, request: &Perform) -> Option<Offer> {
        let draft = self.predict(self.clock.server_ms(now))?;
        let (offer, _) = self.shown_offer(&draft, request.clone(), &mut None)?;
        let most = self.check_network(request).map_or(0, |()| draft.max_quantity(request));
        Some(Offer { max_quantity: Some(most), ..offer })
    }

    /// Those of one action, or else of each one that is open to players and takes no arguments. An
    /// action whose argument is a member has one for each member that has a value.
    pub fn offers(&self, now: Now, only: Option<&str>) -> Vec<Offer> {
        let (mut offers, mut other) = (Vec::new(), None);
        let Some((draft, rules)) = self.predict(self.clock.server_ms(now)).zip(self.rules()) else {
            return offers;
        };
        let economy = rules.current();
        let mut add = |request: Perform| {
            let is_plain = request.args.is_empty();
            let found = self.shown_offer(&draft, request, &mut other);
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

    /// The offer, and whether it has a value.
    fn shown_offer<'c>(
        &'c self,
        draft: &Draft,
        request: Perform,
        other: &mut Comparison<'c>,
    ) -> Option<(Offer, bool)> {
        let mut offer = draft.offer(&request)?;
        let refusal = self.check_network(&request).err().or(offer.refusal.take());
        let check = refusal.map(|why| self.shown_check(draft, &request, why, other));
        let has_value = offer.has_value;
        Some((Offer::new(request, offer, check), has_value))
    }

    /// A wait that is as long at another instant cannot run yet, and is left out.
    fn shown_check<'c>(
        &'c self,
        draft: &Draft,
        request: &Perform,
        refusal: Refusal,
        other: &mut Comparison<'c>,
    ) -> Check {
        let mut check = Check::new(refusal, draft.player().at_ms);
        check.ready_in_ms.take_if(|ms| {
            let predict = || self.held_up_lately(draft).or_else(|| self.held_up_after(draft));
            let wait = |other: &Draft| {
                let refusal = other.check(request, Caller::Player, &Unseen).err()?;
                Some(refusal.ready_at_ms? - other.player().at_ms)
            };
            other.get_or_insert_with(predict).as_ref().and_then(wait) == Some(*ms)
        });
        check
    }
}

/// The prediction for another instant, which is made once for a list of offers, and only if needed.
type Comparison<'c> = Option<Option<Draft<'c>>>;
