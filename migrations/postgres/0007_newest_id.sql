-- The latest instant in any version 7 id that the player has used, so that a later id needs no
-- search among their receipts. It stays null for a player from format 1, whose ids were not watched.
ALTER TABLE players ADD COLUMN newest_id_ms BIGINT;
