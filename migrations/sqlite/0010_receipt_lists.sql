-- The same as for PostgreSQL, whose migration says what each part is for. SQLite cannot change a
-- table's primary key, so the receipts are copied.

ALTER TABLE players ADD COLUMN latest_ids BLOB;
ALTER TABLE players ADD COLUMN stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE players DROP COLUMN read_version;

CREATE TABLE new_receipts (
    id BLOB NOT NULL,
    seq INTEGER,
    at_ms INTEGER,
    content_fingerprint INTEGER,
    reverses BLOB,
    player TEXT NOT NULL,
    changes TEXT,
    body TEXT,
    is_listed INTEGER,
    earlier_ids BLOB
) STRICT;
INSERT INTO new_receipts (id, seq, at_ms, content_fingerprint, reverses, player, changes, body)
    SELECT id, seq, at_ms, content_fingerprint, reverses, player, changes, body FROM receipts;
DROP TABLE receipts;
ALTER TABLE new_receipts RENAME TO receipts;

CREATE UNIQUE INDEX receipts_id ON receipts (id, player);
CREATE UNIQUE INDEX receipts_history ON receipts (player, seq) WHERE is_listed IS NULL;
CREATE UNIQUE INDEX receipts_reverses ON receipts (player, reverses) WHERE reverses IS NOT NULL;
