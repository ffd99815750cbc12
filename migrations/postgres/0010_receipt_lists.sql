-- An index that starts with the player has a page for each few players, so in a large ledger every
-- receipt changed two pages that nothing else had. Now version 7 ids append to the primary key,
-- and only one receipt in 16 is indexed by `seq`. It lists the ids of the others before it, and
-- the player's row lists those since. Earlier receipts are all indexed, so no row is rewritten.
--
-- A line with IF NOT EXISTS has already run in a database that had a ledger, without its locks.
ALTER TABLE receipts ADD COLUMN IF NOT EXISTS is_listed BIGINT;
CREATE UNIQUE INDEX IF NOT EXISTS receipts_id ON receipts (id, player);
CREATE UNIQUE INDEX IF NOT EXISTS receipts_history ON receipts (player, seq) WHERE is_listed IS NULL;

ALTER TABLE players ADD COLUMN latest_ids BYTEA; -- 16 bytes each, oldest first
ALTER TABLE players ADD COLUMN stamp BIGINT NOT NULL DEFAULT 0; -- random, and new with each write
ALTER TABLE players DROP COLUMN read_version;

ALTER TABLE receipts ADD COLUMN earlier_ids BYTEA;
ALTER TABLE receipts DROP COLUMN outcome;
ALTER TABLE receipts DROP CONSTRAINT receipts_pkey;
ALTER TABLE receipts ADD CONSTRAINT receipts_id PRIMARY KEY USING INDEX receipts_id;
DROP INDEX receipts_seq;
