-- A server of format 1 checks the schema only when it starts, and would rewrite a player without
-- the fields that it does not know. Each of these columns is named by its statements on that
-- table, so from here on they fail and it answers 503. A rename reads no row. The former names
-- must never come back.
--
-- The tables are locked in the order in which a commit takes them.
ALTER TABLE players RENAME COLUMN horizon_ms TO id_horizon_ms;
ALTER TABLE receipts RENAME COLUMN fingerprint TO content_fingerprint;
ALTER TABLE counters RENAME COLUMN stripe TO stripe_name;
ALTER TABLE ledger RENAME COLUMN economy TO current_economy;
ALTER TABLE economies RENAME COLUMN source TO source_text;

-- Later formats need no such renames: a server whose format is lower than this stops by itself.
ALTER TABLE ledger ADD COLUMN oldest_format BIGINT NOT NULL DEFAULT 2;

-- Each version of the economy without its actions, and with what it inherits from those before.
-- The program fills it in for the versions of format 1.
CREATE TABLE outlines (
    version BIGINT PRIMARY KEY,
    outline TEXT NOT NULL -- JSON
);

-- A keyed hash of each claim that an applied command has carried. Nothing removes a row, so a
-- claim stays used after its receipt is pruned or its player is erased.
CREATE TABLE claims (
    hash UUID PRIMARY KEY
);
