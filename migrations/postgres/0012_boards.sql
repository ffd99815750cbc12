-- The same as `activity`, by game day, and with the numbers of players.
CREATE TABLE activity_days (
    date    BIGINT NOT NULL, -- counted from 1970-01-01
    measure TEXT COLLATE "C" NOT NULL,
    name    TEXT COLLATE "C" NOT NULL,
    part    TEXT COLLATE "C" NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (date, measure, name, part)
);

-- How far the players from before a leaderboard have been listed on it.
CREATE TABLE board_fills (
    board   TEXT COLLATE "C" NOT NULL,
    edition BIGINT NOT NULL, -- the version that added it
    last    TEXT, -- the last player so far, and null at the end
    PRIMARY KEY (board, edition)
);

-- A row stays for good, so that a round pays once.
CREATE TABLE board_rounds (
    id       BIGINT PRIMARY KEY, -- a hash of the next three
    board    TEXT COLLATE "C" NOT NULL,
    edition  BIGINT NOT NULL,
    number   BIGINT NOT NULL,
    economy  BIGINT NOT NULL, -- a version under which it ran
    seen_ms  BIGINT NOT NULL, -- and an instant at which it did
    ended_ms BIGINT,
    stage    BIGINT NOT NULL, -- 0 open, 1 closed, 2 without its scores
    turns    BIGINT NOT NULL
);
CREATE INDEX board_rounds_kept ON board_rounds (board) WHERE stage < 2;

CREATE TABLE board_scores (
    alias      BIGINT NOT NULL, -- as in `feed_aliases`
    round      BIGINT NOT NULL,
    sort_key   BIGINT NOT NULL, -- the best is the least
    arrived_ms BIGINT NOT NULL,
    turn       BIGINT NOT NULL,
    is_hidden  BIGINT NOT NULL, -- while the player is frozen
    PRIMARY KEY (alias, round)
);
CREATE INDEX board_scores_rank ON board_scores (round, is_hidden, sort_key, arrived_ms, turn);

-- How many of a round's listed scores lie in each narrow range, for ranks far from the top.
CREATE TABLE score_counts (
    round   BIGINT NOT NULL,
    bucket  BIGINT NOT NULL,
    players BIGINT NOT NULL,
    PRIMARY KEY (round, bucket)
);

-- JSON: what a commit adds to `activity`, `activity_days` and `board_scores`. The relay adds it, in the transaction
-- that takes the row from the outbox.
ALTER TABLE feed_outbox ADD COLUMN figures TEXT;
ALTER TABLE feed_outbox ALTER COLUMN figures SET STORAGE EXTERNAL;
