-- The same as for PostgreSQL, whose migration says what each part is for.

CREATE TABLE links (
    account TEXT PRIMARY KEY,
    guest TEXT NOT NULL UNIQUE
) STRICT, WITHOUT ROWID;
