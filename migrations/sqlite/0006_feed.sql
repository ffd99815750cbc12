-- The same as for PostgreSQL, whose migration says what each part is for. With only one writer a
-- commit can take the next positions itself, so there is no outbox.

ALTER TABLE players ADD COLUMN feed_alias INTEGER;

CREATE TABLE feed_aliases (
    alias INTEGER PRIMARY KEY,
    player TEXT NOT NULL
) STRICT;

CREATE TABLE feed (
    last_position INTEGER PRIMARY KEY,
    oldest_ms INTEGER NOT NULL,
    runs TEXT NOT NULL
) STRICT;
CREATE INDEX feed_age ON feed (oldest_ms, last_position);

CREATE TABLE feed_start (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    trimmed INTEGER NOT NULL
) STRICT;
INSERT INTO feed_start VALUES (1, 0);
