-- The same tables as for PostgreSQL, whose migration says what each column is for.

CREATE TABLE ledger (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    id BLOB NOT NULL,
    id_secret BLOB NOT NULL,
    token_secret TEXT NOT NULL,
    admin_key_hash TEXT,
    dev_clock_ms INTEGER,
    economy INTEGER NOT NULL,
    flag_source TEXT
) STRICT;

CREATE TABLE economies (
    version INTEGER PRIMARY KEY,
    since_ms INTEGER NOT NULL,
    actor TEXT NOT NULL,
    source TEXT NOT NULL
) STRICT;

CREATE TABLE players (
    version INTEGER NOT NULL,
    read_version INTEGER NOT NULL,
    horizon_ms INTEGER NOT NULL,
    due_ms INTEGER,
    player TEXT PRIMARY KEY,
    state TEXT,
    checkpoint TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX players_due ON players (due_ms) WHERE due_ms IS NOT NULL;

CREATE TABLE receipts (
    id BLOB NOT NULL,
    seq INTEGER,
    at_ms INTEGER,
    fingerprint INTEGER,
    reverses BLOB,
    player TEXT NOT NULL,
    outcome TEXT,
    changes TEXT,
    body TEXT,
    PRIMARY KEY (player, id)
) STRICT;
CREATE UNIQUE INDEX receipts_seq ON receipts (player, seq) WHERE seq IS NOT NULL;
CREATE UNIQUE INDEX receipts_reverses ON receipts (player, reverses) WHERE reverses IS NOT NULL;

CREATE TABLE pools (
    name TEXT PRIMARY KEY,
    remaining INTEGER NOT NULL CHECK (remaining >= 0),
    supplied INTEGER NOT NULL,
    erased INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE pool_holds (
    player TEXT NOT NULL,
    hold BLOB NOT NULL,
    pool TEXT NOT NULL,
    amount INTEGER NOT NULL,
    expires_at_ms INTEGER NOT NULL,
    PRIMARY KEY (player, hold, pool)
) STRICT, WITHOUT ROWID;
CREATE INDEX pool_holds_due ON pool_holds (pool, expires_at_ms);

CREATE TABLE counters (
    name TEXT NOT NULL,
    key TEXT NOT NULL,
    stripe TEXT NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (name, key, stripe)
) STRICT, WITHOUT ROWID;

CREATE TABLE shared_ids (
    scope TEXT NOT NULL,
    id BLOB NOT NULL,
    fingerprint INTEGER NOT NULL,
    answer TEXT,
    PRIMARY KEY (scope, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE keys (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE log (
    id BLOB PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    actor TEXT NOT NULL,
    event TEXT NOT NULL,
    subject TEXT NOT NULL,
    note TEXT
) STRICT, WITHOUT ROWID;

CREATE TABLE activity (
    hour_ms INTEGER NOT NULL,
    measure TEXT NOT NULL,
    name TEXT NOT NULL,
    part TEXT NOT NULL,
    total INTEGER NOT NULL,
    PRIMARY KEY (hour_ms, measure, name, part)
) STRICT, WITHOUT ROWID;
