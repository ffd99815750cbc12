-- The same as for PostgreSQL, whose migration says what each part is for.

ALTER TABLE shared_ids ADD COLUMN counted_ms INTEGER;

CREATE TABLE tombstones (
    hash BLOB PRIMARY KEY,
    version INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE erasures (
    player TEXT PRIMARY KEY,
    log_id BLOB
) STRICT, WITHOUT ROWID;

INSERT INTO erasures (player, log_id)
    SELECT subject, id FROM log WHERE event = 'player_erased' ON CONFLICT DO NOTHING;
