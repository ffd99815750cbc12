-- The same as for PostgreSQL, whose migration says what each part is for.

ALTER TABLE players ADD COLUMN holdings_stamp BLOB;
ALTER TABLE players ADD COLUMN holdings TEXT;
