-- Text keys use the "C" collation: it sorts as the server does, and compares fastest.
-- Every per-player key starts with the player, so that those tables can be distributed by it.

-- Exactly one row.
CREATE TABLE ledger (
    one            BIGINT PRIMARY KEY CHECK (one = 1),
    id             UUID   NOT NULL, -- names this ledger's keys in Redis
    id_secret      UUID   NOT NULL, -- keeps derived receipt ids unpredictable
    token_secret   TEXT   NOT NULL, -- used unless the environment has one
    admin_key_hash TEXT,            -- likewise
    dev_clock_ms   BIGINT,          -- game time, where it is frozen
    economy        BIGINT NOT NULL, -- the current version, 0 before the first
    flag_source    TEXT             -- the text last given with --economy
);

CREATE TABLE economies (
    version  BIGINT PRIMARY KEY,
    since_ms BIGINT NOT NULL,
    actor    TEXT   NOT NULL,
    source   TEXT   NOT NULL
);

-- Room is left in each page so that an update stays in it and touches no index.
CREATE TABLE players (
    version      BIGINT NOT NULL,
    read_version BIGINT NOT NULL, -- what the last write had read, which is its guard
    horizon_ms   BIGINT NOT NULL, -- version 7 ids from before this were pruned
    due_ms       BIGINT,          -- when the first open hold times out
    player       TEXT COLLATE "C" PRIMARY KEY,
    state        TEXT,            -- JSON, or null once erased
    checkpoint   TEXT             -- JSON: the sums of the pruned receipts
) WITH (fillfactor = 70);
CREATE INDEX players_due ON players (due_ms) WHERE due_ms IS NOT NULL;

-- A pruned id that must be remembered keeps its row, with only `player` and `id` set.
CREATE TABLE receipts (
    id          UUID NOT NULL,
    seq         BIGINT,
    at_ms       BIGINT,
    fingerprint BIGINT,
    reverses    UUID, -- set on a reversal that was applied
    player      TEXT COLLATE "C" NOT NULL,
    outcome     TEXT,
    changes     TEXT, -- JSON: [[stat, cause, delta, balance, lost?], ...]
    body        TEXT, -- JSON: [economy, kind, actor, {other fields}]
    PRIMARY KEY (player, id)
);
CREATE UNIQUE INDEX receipts_seq ON receipts (player, seq) WHERE seq IS NOT NULL;
CREATE UNIQUE INDEX receipts_reverses ON receipts (player, reverses) WHERE reverses IS NOT NULL;

CREATE TABLE pools (
    name      TEXT COLLATE "C" PRIMARY KEY,
    remaining BIGINT NOT NULL CHECK (remaining >= 0),
    supplied  BIGINT NOT NULL, -- `initial` and the adjustments
    erased    BIGINT NOT NULL  -- kept by players who were erased since
);

-- The open holds that have stock, so that a pool finds the due ones without reading players.
CREATE TABLE pool_holds (
    player        TEXT COLLATE "C" NOT NULL,
    hold          UUID   NOT NULL,
    pool          TEXT COLLATE "C" NOT NULL,
    amount        BIGINT NOT NULL,
    expires_at_ms BIGINT NOT NULL,
    PRIMARY KEY (player, hold, pool)
);
CREATE INDEX pool_holds_due ON pool_holds (pool, expires_at_ms);

-- A counter's value is the sum of its stripes: one for each writer, one for adjustments, and one
-- for each epoch of its buffer.
CREATE TABLE counters (
    name   TEXT COLLATE "C" NOT NULL,
    key    TEXT COLLATE "C" NOT NULL,
    stripe TEXT COLLATE "C" NOT NULL,
    value  BIGINT NOT NULL,
    PRIMARY KEY (name, key, stripe)
) WITH (fillfactor = 70);

-- The duplicate guard of commands that change a pool or a counter, and no player.
CREATE TABLE shared_ids (
    scope       TEXT COLLATE "C" NOT NULL,
    id          UUID   NOT NULL,
    fingerprint BIGINT NOT NULL,
    answer      TEXT, -- JSON, for adjustments
    PRIMARY KEY (scope, id)
);

CREATE TABLE keys (
    name       TEXT COLLATE "C" PRIMARY KEY,
    role       TEXT   NOT NULL,
    hash       TEXT   NOT NULL UNIQUE,
    created_ms BIGINT NOT NULL
);

-- Who did what, for the changes that leave no receipt.
CREATE TABLE log (
    id      UUID PRIMARY KEY,
    at_ms   BIGINT NOT NULL,
    actor   TEXT   NOT NULL,
    event   TEXT   NOT NULL,
    subject TEXT   NOT NULL,
    note    TEXT
);

-- Hourly sums for the console's overview.
CREATE TABLE activity (
    hour_ms BIGINT NOT NULL,
    measure TEXT COLLATE "C" NOT NULL,
    name    TEXT COLLATE "C" NOT NULL,
    part    TEXT COLLATE "C" NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (hour_ms, measure, name, part)
);
