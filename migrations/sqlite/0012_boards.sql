-- The same as for PostgreSQL, whose migration says what each part is for.
CREATE TABLE activity_days (
    date INTEGER NOT NULL,
    measure TEXT NOT NULL,
    name TEXT NOT NULL,
    part TEXT NOT NULL,
    total INTEGER NOT NULL,
    PRIMARY KEY (date, measure, name, part)
) STRICT, WITHOUT ROWID;
CREATE TABLE board_fills (
    board TEXT NOT NULL,
    edition INTEGER NOT NULL,
    last TEXT,
    PRIMARY KEY (board, edition)
) STRICT, WITHOUT ROWID;
CREATE TABLE board_rounds (
    id INTEGER PRIMARY KEY,
    board TEXT NOT NULL,
    edition INTEGER NOT NULL,
    number INTEGER NOT NULL,
    economy INTEGER NOT NULL,
    seen_ms INTEGER NOT NULL,
    ended_ms INTEGER,
    stage INTEGER NOT NULL,
    turns INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX board_rounds_kept ON board_rounds (board) WHERE stage < 2;

CREATE TABLE board_scores (
    alias INTEGER NOT NULL,
    round INTEGER NOT NULL,
    sort_key INTEGER NOT NULL,
    arrived_ms INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    is_hidden INTEGER NOT NULL,
    PRIMARY KEY (alias, round)
) STRICT, WITHOUT ROWID;
CREATE INDEX board_scores_rank ON board_scores (round, is_hidden, sort_key, arrived_ms, turn);
CREATE TABLE score_counts (
    round INTEGER NOT NULL,
    bucket INTEGER NOT NULL,
    players INTEGER NOT NULL,
    PRIMARY KEY (round, bucket)
) STRICT, WITHOUT ROWID;
-- The feed needs no outbox here, so only the figures wait in one.
CREATE TABLE feed_outbox (
    batch INTEGER PRIMARY KEY,
    figures TEXT NOT NULL
) STRICT;
