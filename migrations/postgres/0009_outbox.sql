-- In the order in which a commit takes its tables, so that one which is under way can end.
LOCK TABLE players, receipts;

-- While a long snapshot is open, the rows that the relay has deleted stay in the outbox and in its
-- index. With the writer's transaction first in the key, the relay can start after them.
ALTER TABLE feed_outbox
    ADD COLUMN transaction_id BIGINT NOT NULL DEFAULT txid_current(),
    DROP CONSTRAINT feed_outbox_pkey,
    ADD PRIMARY KEY (transaction_id, batch);
