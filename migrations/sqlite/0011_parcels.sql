-- The same as for PostgreSQL, whose migration says what each part is for.
CREATE TABLE player_tags (
    tag TEXT PRIMARY KEY,
    player TEXT NOT NULL UNIQUE,
    name TEXT
) STRICT, WITHOUT ROWID;
CREATE TABLE open_parcels (
    id BLOB PRIMARY KEY,
    sender TEXT NOT NULL,
    recipient TEXT,
    shelf TEXT,
    member_shelf TEXT,
    section TEXT NOT NULL,
    sort_key INTEGER NOT NULL,
    sent_ms INTEGER NOT NULL,
    until_ms INTEGER NOT NULL,
    listing TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX open_parcels_inbox ON open_parcels (recipient, sent_ms, id) WHERE recipient IS NOT NULL;
CREATE INDEX open_parcels_shelf ON open_parcels (shelf, section, sort_key, sent_ms, id) WHERE shelf IS NOT NULL;
CREATE INDEX open_parcels_member_shelf ON open_parcels (member_shelf, section, sort_key, sent_ms, id) WHERE member_shelf IS NOT NULL;
CREATE TABLE game_parcels (
    id BLOB PRIMARY KEY,
    fingerprint INTEGER NOT NULL,
    audience TEXT NOT NULL,
    player TEXT,
    number INTEGER,
    code TEXT,
    goods TEXT NOT NULL,
    sent_ms INTEGER NOT NULL,
    expires_at_ms INTEGER,
    is_withdrawn INTEGER NOT NULL DEFAULT 0,
    accepted INTEGER NOT NULL DEFAULT 0,
    declined INTEGER NOT NULL DEFAULT 0,
    actor TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX game_parcels_sent ON game_parcels (sent_ms, id);
CREATE INDEX game_parcels_player ON game_parcels (player, sent_ms, id) WHERE player IS NOT NULL;
CREATE INDEX game_parcels_many ON game_parcels (sent_ms, id) WHERE player IS NULL;
CREATE INDEX game_parcels_all ON game_parcels (number) WHERE audience = 'all';

CREATE TABLE parcel_codes (
    code TEXT PRIMARY KEY,
    parcel BLOB NOT NULL
) STRICT, WITHOUT ROWID;
ALTER TABLE ledger ADD COLUMN parcels_to_all INTEGER NOT NULL DEFAULT 0;
