//! Accepts or declines a parcel, from another player or from the game.

use serde::Serialize;
use uuid::Uuid;

use super::amounts::{apply, check_arrival, check_fit, check_room, known, negated};
use crate::{
    base::{Amounts, PlayerId, add_to, as_typed},
    decide::{
        context::{Context, Denial, Operation},
        game_parcel::{Audience, GameParcel, ParcelUses},
        records::ParcelRecord,
    },
    economy::Economy,
    player::{Cause, Detail, End, Hold, Kind, Parcel, Refusal, RefusalCode as Code},
    rules::{Draft, accept, instances},
};

const MAX_CODE_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TakeParcel {
    Accept(Uuid),
    Decline(Uuid),
    /// Accepts the parcel that has this code.
    Redeem(String),
}

impl Operation for TakeParcel {
    fn kind(&self) -> Kind {
        if let Self::Decline(_) = self { Kind::Decline } else { Kind::Accept }
    }

    fn check(&mut self, _: &PlayerId) -> Result<(), String> {
        if let Self::Redeem(code) = self {
            if code.len() > MAX_CODE_BYTES || code.contains('\0') {
                return Err(format!(
                    "a `code` has at most {MAX_CODE_BYTES} bytes, none of them NUL"
                ));
            }
            *code = as_typed(code);
        }
        Ok(())
    }

    fn describe(&self, _: &Economy, _: &PlayerId, detail: &mut Detail) {
        if let Self::Accept(parcel) | Self::Decline(parcel) = self {
            detail.parcel = Some(*parcel);
        }
    }

    fn run(&self, context: &mut Context) -> Result<(), Denial> {
        if context.draft.player.frozen {
            return Err(Code::Frozen.into());
        }
        let (id, accepts) = match self {
            Self::Accept(id) => (*id, true),
            Self::Decline(id) => (*id, false),
            Self::Redeem(code) => return redeem(code, context),
        };
        // Asked for first, so that one more load brings both.
        let own_tag = context.own_tag();
        match context.journal().parcel(id).ok_or(Code::UnknownParcel)? {
            ParcelRecord::FromGame(parcel) => from_the_game(&parcel, accepts, context),
            ParcelRecord::FromPlayer(sender) => {
                from_a_player(id, &sender, own_tag, accepts, context)
            }
        }
    }
}

fn from_a_player(
    id: Uuid,
    sender: &PlayerId,
    own_tag: String,
    accepts: bool,
    context: &mut Context,
) -> Result<(), Denial> {
    let from = context.journal().tag_of(sender);
    // The error would name the sender, who may be this very player, or erased.
    let (sender, mut draft) = context.other_player(sender).map_err(|_| Code::UnknownParcel)?;
    let position =
        draft.player.holds.iter().position(|hold| hold.id == id).ok_or(Code::UnknownParcel)?;
    let hold = draft.player.holds[position].clone();
    let parcel = hold.parcel.as_deref().ok_or(Code::UnknownParcel)?;
    let is_theirs = match &parcel.to {
        Some(tag) if *tag == own_tag => true,
        // The tag may be from before a link, which takes one more load to find out.
        Some(tag) => context.journal().owner_of(tag).as_ref() == Some(context.player()),
        None => accepts,
    };
    if !is_theirs || draft.player.frozen {
        return Err(Code::UnknownParcel.into());
    }
    match accepts {
        true => exchange(&hold, parcel, position, &mut draft, context)?,
        false => draft.close_hold(position, End::Release),
    }
    context.draft.detail.action = Some(hold.action.clone());
    for detail in [&mut context.draft.detail, &mut draft.detail] {
        (detail.from, detail.to) = (Some(from.clone()), Some(own_tag.clone()));
    }
    context.record_other(&sender, if accepts { Kind::Accept } else { Kind::Release }, draft);
    Ok(())
}

fn exchange(
    hold: &Hold,
    parcel: &Parcel,
    position: usize,
    sender: &mut Draft,
    context: &mut Context,
) -> Result<(), Refusal> {
    let Context { draft: recipient, world, .. } = context;
    let economy = recipient.economy;
    // Nobody pays for what a new version has hidden.
    let mut named = hold.held.keys().chain(parcel.extra.keys()).chain(parcel.price.keys());
    let send = economy.actions.get(&hold.action).and_then(|action| action.send.as_ref());
    let send =
        send.filter(|_| named.all(|stat| economy.has_stat(stat))).ok_or(Code::UnknownParcel)?;
    let (moved, mut gains): (Amounts, Amounts) =
        hold.held.clone().into_iter().partition(|(name, _)| economy.is_instance(name));
    if moved.keys().any(|name| instances::member_of(sender, name).is_none()) {
        return Err(Code::UnknownParcel.into());
    }
    let counted = accept::admit(recipient, &hold.action, send)?;
    let price = negated(&parcel.price);
    check_fit(recipient, &price, false)?;
    parcel.extra.iter().for_each(|(stat, amount)| add_to(&mut gains, stat, *amount));
    let paid = &mut recipient.copy();
    apply(paid, &price, Cause::Parcel);
    check_arrival(paid, &gains, &moved)?;

    let stats: Vec<_> = moved.keys().map(|name| instances::stats_of(sender, name)).collect();
    let listed = sender.detail.removed.len();
    accept::sell(sender, position, world)?;
    apply(recipient, &price, Cause::Parcel);
    apply(recipient, &gains, Cause::Parcel);
    for (removed, stats) in sender.detail.removed[listed..].iter().zip(&stats) {
        instances::restore(recipient, removed, stats, Cause::Parcel);
    }
    recipient.player.uses.extend(counted);
    recipient.detail.extra.clone_from(&parcel.extra);
    Ok(())
}

fn from_the_game(parcel: &GameParcel, accepts: bool, context: &mut Context) -> Result<(), Denial> {
    let claim = context.secrets().parcel_claim(parcel.id, context.player());
    let claim = matches!(parcel.audience, Audience::All { .. }).then_some(claim);
    if !parcel.waits_for(context.player(), &context.draft.player, context.now_ms())
        || claim.is_some_and(|claim| context.journal().is_claimed(claim))
    {
        return Err(Code::UnknownParcel.into());
    }
    use_up(parcel, accepts, claim, context)
}

fn redeem(code: &str, context: &mut Context) -> Result<(), Denial> {
    let (now_ms, journal) = (context.now_ms(), context.journal());
    let parcel = match journal.parcel_of(code).and_then(|id| journal.parcel(id)) {
        Some(ParcelRecord::FromGame(parcel)) if parcel.is_open(now_ms) => parcel,
        _ => return Err(Code::UnknownCode.into()),
    };
    let of_player = context.secrets().parcel_claim(parcel.id, context.player());
    let of_code = matches!(parcel.audience, Audience::Codes(_))
        .then(|| context.secrets().code_claim(parcel.id, code));
    let is_used_up = of_code.is_some_and(|claim| context.journal().is_claimed(claim))
        || matches!(parcel.audience, Audience::Code { max_uses: Some(most) } if parcel.uses.accepted >= most);
    if context.journal().is_claimed(of_player) {
        return Err(Code::AlreadyClaimed.into());
    }
    if is_used_up {
        return Err(Code::UnknownCode.into());
    }
    context.draft.detail.parcel = Some(parcel.id);
    use_up(&parcel, true, of_code.into_iter().chain([of_player]), context)
}

fn use_up(
    parcel: &GameParcel,
    accepts: bool,
    claims: impl IntoIterator<Item = Uuid>,
    context: &mut Context,
) -> Result<(), Denial> {
    if accepts {
        let draft = &mut context.draft;
        let economy = draft.economy;
        let contents = known(draft, &parcel.goods.contents_under(economy))?;
        let makes = parcel.goods.make_under(economy).into_iter();
        let makes =
            makes.map(|(kind, new)| new.checked(&kind, economy)).collect::<Result<Vec<_>, _>>()?;
        check_fit(draft, &contents, false)?;
        check_room(draft, &contents, &makes)?;
        apply(draft, &contents, Cause::Parcel);
        draft.maker = Some((context.heading.id, 0));
        makes.iter().for_each(|making| instances::make(draft, making, Cause::Parcel));
    }
    let journal = context.journal();
    claims.into_iter().for_each(|claim| journal.claim(claim));
    journal.use_parcel(
        parcel.id,
        ParcelUses { accepted: accepts.into(), declined: (!accepts).into() },
    );
    Ok(())
}
