-- A player's members of families and resting stats, apart from the state that every command rewrites.
ALTER TABLE players
    ADD COLUMN holdings_stamp UUID, -- new with each change of `holdings`
    ADD COLUMN holdings TEXT;       -- JSON: [members, resting stats], or null without any

-- A long value then lies outside the row, uncompressed, and an update that keeps it copies a pointer.
ALTER TABLE players ALTER COLUMN holdings SET STORAGE EXTERNAL;
