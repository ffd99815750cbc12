-- The same as for PostgreSQL, whose migration says what each part is for.

UPDATE ledger SET oldest_format = 3;

CREATE TABLE clock_jump (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    ahead_ms INTEGER NOT NULL,
    until_ms INTEGER NOT NULL
) STRICT;
