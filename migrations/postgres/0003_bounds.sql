-- When a count was made, if its id may be pruned. A column without a default rewrites no row.
ALTER TABLE shared_ids ADD COLUMN counted_ms BIGINT;

-- All that stays of an erased player. It makes the id answer 410 for good.
CREATE TABLE tombstones (
    hash    UUID PRIMARY KEY, -- of the id, keyed with `ledger.id_secret`
    version BIGINT NOT NULL
);

-- Erased players who still have a row in `players`, and perhaps receipts.
CREATE TABLE erasures (
    player TEXT COLLATE "C" PRIMARY KEY,
    log_id UUID -- an entry of the log that still has the id in place of its hash
);

-- Format 1 kept the ids of erased players. Its log names them all, so `players` is not read.
INSERT INTO erasures (player, log_id)
    SELECT subject, id FROM log WHERE event = 'player_erased' ON CONFLICT DO NOTHING;
