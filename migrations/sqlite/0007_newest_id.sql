-- The same as for PostgreSQL, whose migration says what it is for.

ALTER TABLE players ADD COLUMN newest_id_ms INTEGER;
