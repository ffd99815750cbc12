-- A player gets a row when their tag is first needed.
CREATE TABLE player_tags (
    tag    TEXT COLLATE "C" PRIMARY KEY,
    player TEXT COLLATE "C" NOT NULL UNIQUE,
    name   TEXT
);

-- The open parcels of players. Each is a hold in its sender's state, and is listed here by the same
-- commit. Stats go by their first names, which no rename changes.
CREATE TABLE open_parcels (
    id           UUID PRIMARY KEY,
    sender       TEXT COLLATE "C" NOT NULL,
    recipient    TEXT COLLATE "C", -- a tag
    shelf        TEXT COLLATE "C", -- on the market: the stat, the family or the kind
    member_shelf TEXT COLLATE "C", -- and the member, if there is one
    section      TEXT COLLATE "C" NOT NULL, -- the stat of the price
    sort_key     BIGINT NOT NULL, -- sorts as the price for each unit does
    sent_ms      BIGINT NOT NULL,
    until_ms     BIGINT NOT NULL,
    listing      TEXT NOT NULL -- JSON
);
CREATE INDEX open_parcels_inbox ON open_parcels (recipient, sent_ms, id) WHERE recipient IS NOT NULL;
CREATE INDEX open_parcels_shelf ON open_parcels (shelf, section, sort_key, sent_ms, id) WHERE shelf IS NOT NULL;
CREATE INDEX open_parcels_member_shelf ON open_parcels (member_shelf, section, sort_key, sent_ms, id) WHERE member_shelf IS NOT NULL;

-- Mail, codes and prizes. Who has accepted one that is for many is in `claims`, as a keyed hash.
CREATE TABLE game_parcels (
    id            UUID PRIMARY KEY,
    fingerprint   BIGINT NOT NULL,
    audience      TEXT NOT NULL, -- player, all, code or codes
    player        TEXT COLLATE "C",
    number        BIGINT, -- among those to all; or the most uses; or how many codes
    code          TEXT,
    goods         TEXT NOT NULL, -- JSON
    sent_ms       BIGINT NOT NULL,
    expires_at_ms BIGINT,
    is_withdrawn  BIGINT NOT NULL DEFAULT 0,
    accepted      BIGINT NOT NULL DEFAULT 0,
    declined      BIGINT NOT NULL DEFAULT 0,
    actor         TEXT NOT NULL,
    reason        TEXT NOT NULL
);
CREATE INDEX game_parcels_sent ON game_parcels (sent_ms, id);
CREATE INDEX game_parcels_player ON game_parcels (player, sent_ms, id) WHERE player IS NOT NULL;
CREATE INDEX game_parcels_many ON game_parcels (sent_ms, id) WHERE player IS NULL;
CREATE INDEX game_parcels_all ON game_parcels (number) WHERE audience = 'all';

CREATE TABLE parcel_codes (
    code   TEXT COLLATE "C" PRIMARY KEY,
    parcel UUID NOT NULL
);

-- A new player notes this number, and gets none of the parcels up to it.
ALTER TABLE ledger ADD COLUMN parcels_to_all BIGINT NOT NULL DEFAULT 0;
