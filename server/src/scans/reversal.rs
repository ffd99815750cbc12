//! Reversing every use of some actions in a period, and previewing that.
//!
//! A player's uses are reversed newest first, whichever action each is of. Each reversal then finds
//! the goods that the one before it gave back, so a loop unwinds.
//!
//! The database lets a receipt be reversed only once, so a run may be killed, repeated or raced. It
//! looks at each use first only so as not to fill histories with refusals.

use std::{iter::zip, sync::Arc};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use statledger_shared::{
    Actor, Command, Irreversible, Op, Player, PlayerId, Receipt, Reverse,
    decide::{Answer, CommandError, PlayerStatus, Request},
};
use uuid::Uuid;

use super::{
    preview::{Carry, Preview},
    runner::{Scan, Scans, apart},
    tally::{Left, Reversals, Tallying},
    uses::{PlayerUses, Selection, Use, UseReader},
    walk::Walk,
};
use crate::{clock::instant_text, commands::sources::Sources, database::write_log, error::Result};

const MAX_NAME_CHARS: usize = 100;

/// The terms on which uses are reversed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Batch {
    /// The ids of its reversals derive from this, which tells them from any others.
    pub name: String,
    pub refund: bool,
    /// Also reverse the commits of holds.
    pub commits: bool,
    /// Also forget the cooldown and the uses of each action that is reversed.
    pub clear: bool,
}

impl Batch {
    pub fn check_name(name: &str) -> Result<String, String> {
        let fits = !name.trim().is_empty() && name.chars().count() <= MAX_NAME_CHARS;
        match fits && !name.contains(char::is_control) {
            true => Ok(name.into()),
            false => Err(format!(
                "a `batch` has 1 to {MAX_NAME_CHARS} characters, and no control characters"
            )),
        }
    }

    fn id_for(&self, original: &Receipt) -> Uuid {
        let name = format!("statledger:reverse:{}\n{}", self.name, original.id);
        Uuid::new_v5(&Uuid::NAMESPACE_URL, name.as_bytes())
    }

    /// It is always partial: whoever has spent the gain still loses what is left of it.
    fn content_for(&self, original: &Receipt) -> Reverse {
        let (receipt, keep_cost, commit) = (original.id, !self.refund, self.commits);
        Reverse { receipt, partial: true, keep_cost, commit, clear: self.clear }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReversalScan {
    reader: UseReader,
    batch: Batch,
    /// Who runs it, as a key's name or else the system, and why. A preview has neither.
    run: Option<(Option<String>, String)>,
    now: Tallying,
    earlier: Tallying,
    left: Left,
    /// In a preview, for the player with whom the next page goes on.
    carry: Option<(PlayerId, Carry)>,
}

/// The uses of one player and one page that are to be reversed, newest first.
type Due = (PlayerId, Vec<Receipt>);

impl ReversalScan {
    pub async fn preview(scans: &Scans, selection: Selection, batch: Batch) -> Result<Self> {
        let (_, versions) = scans.sources.economies.refresh().await?;
        let reader = UseReader::new(selection, versions.current());
        let (run, now, earlier, left, carry) = Default::default();
        Ok(Self { reader, batch, run, now, earlier, left, carry })
    }

    /// Notes the terms in the log, where whoever has to finish the run can find them.
    pub async fn run(
        scans: &Scans,
        selection: Selection,
        batch: Batch,
        actor: Actor,
        reason: String,
    ) -> Result<Self> {
        let note = format!(
            "{} from {} until {}{}{}{}: {reason}",
            selection.actions.join(", "),
            instant_text(selection.since_ms),
            instant_text(selection.until_ms),
            if batch.refund { "" } else { ", without a refund" },
            if batch.commits { ", with commits" } else { "" },
            if batch.clear { ", clearing limits" } else { "" },
        );
        let mut tx = scans.sources.database.transaction().await?;
        write_log(&mut tx, &actor.label(), "reversal_started", &batch.name, Some(note)).await?;
        tx.commit().await?;
        let key = match actor {
            Actor::Key(name) => Some(name),
            Actor::Player | Actor::System => None,
        };
        Ok(Self { run: Some((key, reason)), ..Self::preview(scans, selection, batch).await? })
    }

    /// Counts what is not to be reversed, and returns the rest.
    async fn sort_out(&mut self, sources: &Sources, found: PlayerUses) -> Result<Due> {
        if !found.holds.is_empty()
            && let Some((now_ms, player)) = self.load(sources, &found.player).await?
        {
            let open =
                player.holds.iter().filter(|hold| hold.expires_at_ms + hold.grace_ms > now_ms);
            self.left.open_holds +=
                open.filter(|hold| found.holds.contains(&hold.id)).count() as i64;
        }
        let (mut due, versions) = (Vec::new(), sources.economies.known());
        for Use { receipt, reversal } in found.uses {
            match (reversal, self.batch.content_for(&receipt).obstacle(&receipt)) {
                (Some(reversal), _) if reversal.id == self.batch.id_for(&receipt) => {
                    self.earlier.add(&reversal, versions.current());
                }
                (Some(_), _) => self.left.reversed += 1,
                (None, None) => due.push(receipt),
                (None, Some(Irreversible::Kind)) => self.left.commits += 1,
                (None, Some(Irreversible::Stock)) => self.left.stock += 1,
                (None, Some(Irreversible::Stop)) => self.left.stop += 1,
                (None, Some(Irreversible::Parcel | Irreversible::Order)) => {
                    self.left.two_sided += 1
                }
                (None, Some(Irreversible::Refused | Irreversible::Hold)) => {
                    unreachable!("a use was applied, and started no hold")
                }
            }
        }
        Ok((found.player, due))
    }

    /// Game time and the stored player, unless they are erased or unreadable.
    async fn load(
        &mut self,
        sources: &Sources,
        id: &PlayerId,
    ) -> Result<Option<(i64, Arc<Player>)>> {
        match sources.players.read(id).await.map(|(now, row)| (now, row.status)) {
            Ok((now, PlayerStatus::Active(player))) => Ok(Some((now.game_ms(), player))),
            Ok(_) => Ok(None),
            Err(error) => self.reader.leave_out(id, error).map(|()| None),
        }
    }

    fn request(&self, (player, originals): &Due) -> Request {
        let (key, reason) = self.run.clone().unzip();
        let actor = key.flatten().map_or(Actor::System, Actor::Key);
        let command = |original| Command {
            reason: reason.clone(),
            meta: Some([("batch".into(), self.batch.name.clone().into())].into_iter().collect()),
            ..Command::new(
                self.batch.id_for(original),
                Op::Reverse(self.batch.content_for(original)),
                actor.clone(),
            )
        };
        Request::new(player.clone(), originals.iter().map(command).collect())
    }

    async fn write(&mut self, sources: &Sources, page: Vec<Due>) -> Result<()> {
        let results = join_all(page.iter().map(|due| sources.writes.submit(self.request(due))));
        for ((player, _), result) in zip(&page, results.await) {
            match result {
                Ok(committed) => self.count(sources, committed.reply.answers),
                Err(error) => self.reader.leave_out(player, error)?,
            }
        }
        Ok(())
    }

    async fn foresee(&mut self, sources: &Sources, due: Due) -> Result<()> {
        let (request, (id, originals)) = (self.request(&due), due);
        let Some((now_ms, stored)) = self.load(sources, &id).await? else { return Ok(()) };
        let mut wanted = sources.economies.at_least(stored.economy);
        wanted.add_player(&stored);
        originals.iter().for_each(|original| wanted.add_reversed(original));
        let versions = sources.economies.reach(&wanted).await?;
        let carry = self.carry.take().filter(|(player, _)| *player == id).map(|(_, carry)| carry);
        let preview = Preview { request, originals, stored, carry };
        let (reply, carry) = apart(move || preview.decide(&versions, now_ms)).await?;
        self.carry = self.reader.is_within(&id).then_some((id, carry));
        self.count(sources, reply.answers);
        Ok(())
    }

    fn count(&mut self, sources: &Sources, answers: Vec<Result<Answer, CommandError>>) {
        let versions = sources.economies.known();
        for answer in answers {
            match answer {
                Ok(Answer { receipt, replayed }) if receipt.reversed().is_some() => {
                    let tally = if replayed { &mut self.earlier } else { &mut self.now };
                    tally.add(&receipt, versions.current());
                }
                // Someone else got there first: by hand, or with this batch's name on other terms.
                Ok(_) | Err(CommandError::IdReused(_)) => self.left.reversed += 1,
                Err(_) => self.left.gone += 1,
            }
        }
    }
}

impl Scan for ReversalScan {
    type Report = Reversals;

    async fn page(&mut self, sources: &Sources) -> Result<()> {
        let mut page = Vec::new();
        for found in self.reader.page(sources).await? {
            page.push(self.sort_out(sources, found).await?);
        }
        page.retain(|(_, originals)| !originals.is_empty());
        if self.writes() {
            return self.write(sources, page).await;
        }
        for due in page {
            self.foresee(sources, due).await?;
        }
        Ok(())
    }

    fn walk(&mut self) -> &mut Walk {
        &mut self.reader.walk
    }

    fn writes(&self) -> bool {
        self.run.is_some()
    }

    fn report(&self) -> Reversals {
        let (now, earlier) = (self.now.tally.clone(), self.earlier.tally.clone());
        Reversals { coverage: self.reader.coverage.clone(), now, earlier, left: self.left.clone() }
    }
}
