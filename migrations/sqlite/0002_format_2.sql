-- The same as for PostgreSQL, whose migration says what each part is for.

ALTER TABLE players RENAME COLUMN horizon_ms TO id_horizon_ms;
ALTER TABLE receipts RENAME COLUMN fingerprint TO content_fingerprint;
ALTER TABLE counters RENAME COLUMN stripe TO stripe_name;
ALTER TABLE ledger RENAME COLUMN economy TO current_economy;
ALTER TABLE economies RENAME COLUMN source TO source_text;

ALTER TABLE ledger ADD COLUMN oldest_format INTEGER NOT NULL DEFAULT 2;

CREATE TABLE outlines (
    version INTEGER PRIMARY KEY,
    outline TEXT NOT NULL
) STRICT;

CREATE TABLE claims (
    hash BLOB PRIMARY KEY
) STRICT, WITHOUT ROWID;
