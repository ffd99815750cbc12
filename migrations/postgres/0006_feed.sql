-- The feed lists receipts by an alias of their player and by `seq`. It never has a player's id, so
-- an erasure removes one row of `feed_aliases` and need not search the feed.
ALTER TABLE players ADD COLUMN feed_alias BIGINT; -- random, given with the first listed receipt

CREATE TABLE feed_aliases (
    alias  BIGINT PRIMARY KEY,
    player TEXT COLLATE "C" NOT NULL
);

-- One row for each commit, until the relay moves it to `feed`. A batch's number is given out before
-- its commit, so a reader that went by these numbers would skip rows.
CREATE TABLE feed_outbox (
    batch     BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    receipts  BIGINT NOT NULL, -- how many `runs` lists
    oldest_ms BIGINT NOT NULL, -- the earliest arrival among them
    runs      TEXT   NOT NULL  -- alias:first seq:last seq, separated by spaces
);

-- Receipts have positions from 1 on, without gaps.
CREATE TABLE feed (
    last_position BIGINT PRIMARY KEY,
    oldest_ms     BIGINT NOT NULL,
    runs          TEXT   NOT NULL
);
CREATE INDEX feed_age ON feed (oldest_ms, last_position);

-- Random digits do not compress, and trying would cost each commit time.
ALTER TABLE feed_outbox ALTER COLUMN runs SET STORAGE EXTERNAL;
ALTER TABLE feed ALTER COLUMN runs SET STORAGE EXTERNAL;

-- Exactly one row. The relay and `prune` lock it, so that they take turns.
CREATE TABLE feed_start (
    one     BIGINT PRIMARY KEY CHECK (one = 1),
    trimmed BIGINT NOT NULL -- `prune` has removed the positions up to this one
);
INSERT INTO feed_start VALUES (1, 0);
