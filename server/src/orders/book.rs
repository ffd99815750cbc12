//! Keeping orders, and bringing their players in line with them.
//!
//! A statement commits first, and marks its order as due. If the server is killed before the player's
//! receipt has committed too, any server's timer goes on with it.

use std::sync::Arc;

use statledger_shared::{
    Actor, PlayerId,
    api::{GrantBody, Problem, Statement, lacking_player, settling, unknown_order},
    decide::{Credential, Order, OrderRecord, Secrets},
};
use uuid::Uuid;

use super::{
    queries,
    stripe::{Event, returned},
};
use crate::{
    commands::sources::Sources,
    database::Transaction,
    error::{Error, Result},
    players::{profiles::Profiles, reads::Reads},
    records::orders::{lock_orders, put_order},
};

const SETTLED_AT_ONCE: i64 = 100;

pub struct OrderBook {
    pub sources: Sources,
    pub reads: Arc<Reads>,
    pub profiles: Arc<Profiles>,
    pub secrets: Secrets,
}

impl OrderBook {
    pub async fn state(&self, statement: &Statement, actor: &Actor) -> Result<Order, Problem> {
        let (tx, record) = Self::lock_in(self.place(statement).await?, &statement.order).await?;
        let record =
            Self::amend(tx, record, |record| statement.amend(record, &self.secrets)).await?;
        Ok(self.settle(record, actor, None).await?)
    }

    pub async fn grant(
        &self,
        name: &str,
        body: &GrantBody,
        actor: &Actor,
    ) -> Result<Order, Problem> {
        let mut body = body.clone();
        // A mistyped name must not take the place of the order's own.
        if let Some(player) = &mut body.player {
            *player = self.reads.stored(player, Credential::Key).await?.0;
        }
        let (mut tx, record) = self.lock(name).await?;
        if let Some(player) =
            body.player.as_ref().filter(|_| record.as_ref().is_some_and(|it| it.grant.is_none()))
        {
            queries::set_payer(&mut tx, name, self.payer(player.as_str())).await?;
        }
        let record = Self::amend(tx, record, |record| body.amend(record)).await?;
        Ok(self.settle(record, actor, Some(&body.reason)).await?)
    }

    /// The event commits before its order is looked for, so of two that come at once, one sees both.
    pub async fn hear(&self, event: Event) -> Result<(), Problem> {
        let name = match event {
            Event::Paid(mut statement) => {
                statement.player = self.profiles.owner(&statement.buyer).await?;
                self.place(&statement).await?.commit().await.map(|()| statement.order)?
            }
            Event::Moved(name, movement) => {
                let mut tx = self.sources.database.transaction().await?;
                queries::note_movement(&mut tx, &name, &movement).await?;
                tx.commit().await.map(|()| name)?
            }
        };
        let (mut tx, record) = self.lock(&name).await?;
        if record.is_none() {
            return Ok(tx.rollback().await?);
        }
        let movements = queries::movements(&mut tx, &name).await?;
        let restate = |record: &mut OrderRecord| {
            if let Some(said_s) = movements.iter().map(|it| it.said_s).max() {
                record.order.as_of_ms = record.order.as_of_ms.max(1000 * said_s);
                record.set_returned(returned(&movements));
            }
            Ok(())
        };
        let record = Self::amend(tx, record, restate).await?;
        Ok(self.settle(record, &Actor::System, None).await.map(drop)?)
    }

    pub async fn find(&self, name: &str) -> Result<Order, Problem> {
        Ok(queries::find(&self.sources.database, name).await?.ok_or_else(unknown_order)?.order)
    }

    pub async fn list(
        &self,
        player: Option<&PlayerId>,
        after: (i64, i64, &str),
        limit: usize,
    ) -> Result<Vec<OrderRecord>> {
        let ids = self.sources.players.resolve(Vec::from_iter(player)).await?;
        let names = player.zip(ids.first()).map(|(name, id)| [id.as_str(), name.as_str()]);
        queries::list(&self.sources.database, names, after, limit).await
    }

    /// Settles what a killed server has left, and counts the orders that wait.
    pub async fn see_to_all(&self) -> Result<()> {
        let (waiting, has_due) = queries::backlog(&self.sources.database).await?;
        self.sources.metrics.orders_waiting.set(waiting);
        let mut outcome = Ok(());
        if has_due {
            for record in queries::due(&self.sources.database, SETTLED_AT_ONCE).await? {
                outcome = outcome.and(self.settle(record, &Actor::System, None).await.map(drop));
            }
        }
        outcome
    }

    async fn place(&self, statement: &Statement) -> Result<Transaction> {
        let (now, versions) = self.sources.economies.refresh().await?;
        let id = self.sources.players.resolve(Vec::from_iter(&statement.player)).await?.pop();
        let buyer = id.as_ref().map_or(&*statement.order, PlayerId::as_str);
        let (record, payer) = (statement.first(now.game_ms(), &self.secrets), self.payer(buyer));
        let mut tx = self.sources.database.transaction().await?;
        queries::place(&mut tx, &record, versions.current().date_at(now.game_ms()), payer).await?;
        Ok(tx)
    }

    /// What counts a buyer once in a day's payers, also after their erasure.
    fn payer(&self, buyer: &str) -> Uuid {
        self.secrets.hash(&format!("Payer\n{buyer}"))
    }

    async fn lock(&self, name: &str) -> Result<(Transaction, Option<OrderRecord>)> {
        Self::lock_in(self.sources.database.transaction().await?, name).await
    }

    async fn lock_in(
        mut tx: Transaction,
        name: &str,
    ) -> Result<(Transaction, Option<OrderRecord>)> {
        let record = lock_orders(&mut tx, &[name.into()].into()).await?.remove(name);
        Ok((tx, record))
    }

    /// Ends the transaction in either case, which keeps its connection.
    async fn amend(
        mut tx: Transaction,
        record: Option<OrderRecord>,
        change: impl FnOnce(&mut OrderRecord) -> Result<(), Problem>,
    ) -> Result<OrderRecord, Problem> {
        let changed = record
            .ok_or_else(unknown_order)
            .and_then(|mut record| change(&mut record).map(|()| record));
        match &changed {
            Ok(record) => {
                put_order(&mut tx, record).await?;
                tx.commit().await?;
            }
            Err(_) => tx.rollback().await?,
        }
        changed
    }

    async fn settle(
        &self,
        record: OrderRecord,
        actor: &Actor,
        reason: Option<&String>,
    ) -> Result<Order> {
        let Some(request) = settling(&record, actor, reason, [Uuid::new_v4(), Uuid::new_v4()])
        else {
            return Ok(record.order);
        };
        let reply = self.sources.writes.submit(request).await?.reply;
        let (mut tx, now) = self.lock(&record.order.order).await?;
        let mut now = now.ok_or_else(|| Error::Damaged("an order is gone".into()))?;
        if let Some(why) =
            lacking_player(&reply).filter(|_| now.is_due && now.order.player == record.order.player)
        {
            now.leave(why);
            put_order(&mut tx, &now).await?;
        }
        tx.commit().await.map(|()| now.order)
    }
}
