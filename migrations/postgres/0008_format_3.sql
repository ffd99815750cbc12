-- A server of format 2 would rewrite a player without the fields that it does not know.
UPDATE ledger SET oldest_format = 3;

-- At most one row: a jump of the database's clock that a server is waiting out. A program that
-- starts meanwhile has not seen the jump, and learns of it here.
CREATE TABLE clock_jump (
    one      BIGINT PRIMARY KEY CHECK (one = 1),
    ahead_ms BIGINT NOT NULL, -- how far the clock is ahead of game time
    until_ms BIGINT NOT NULL  -- what the clock will show when the wait ends
);
