-- What a player has of the members of families, apart from the state that every command rewrites.
ALTER TABLE players
    ADD COLUMN members_stamp UUID, -- new with each change of `members`
    ADD COLUMN members TEXT;       -- JSON, or null without any

-- A long value then lies outside the row, uncompressed, and an update that keeps it copies a pointer.
ALTER TABLE players ALTER COLUMN members SET STORAGE EXTERNAL;
