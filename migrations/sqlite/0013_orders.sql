-- The same as for PostgreSQL, whose migration says what each part is for.
CREATE TABLE product_orders (
    name TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    player TEXT,
    is_due INTEGER NOT NULL,
    urgency INTEGER NOT NULL,
    placed_ms INTEGER NOT NULL,
    date INTEGER,
    payer BLOB,
    currency TEXT NOT NULL,
    revenue INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX product_orders_listed ON product_orders (urgency, placed_ms, name);
CREATE INDEX product_orders_player ON product_orders (player) WHERE player IS NOT NULL;
CREATE INDEX product_orders_date ON product_orders (date) WHERE date IS NOT NULL;
CREATE INDEX product_orders_due ON product_orders (name) WHERE is_due = 1;
CREATE TABLE stripe_movements (
    payment TEXT NOT NULL,
    part TEXT NOT NULL,
    said_s INTEGER NOT NULL,
    made_s INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    is_undone INTEGER NOT NULL,
    PRIMARY KEY (payment, part)
) STRICT, WITHOUT ROWID;
