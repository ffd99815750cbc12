-- All but `record` is there to be searched and added up.
CREATE TABLE product_orders (
    name      TEXT COLLATE "C" PRIMARY KEY,
    record    TEXT NOT NULL, -- JSON
    player    TEXT COLLATE "C",
    is_due    BIGINT NOT NULL,
    urgency   BIGINT NOT NULL, -- 2 if it waits, 1 with a shortfall, and otherwise 0
    placed_ms BIGINT NOT NULL,
    date      BIGINT, -- the game day, unless it is a test
    payer     UUID, -- a keyed hash of the buyer, unless it was free
    currency  TEXT COLLATE "C" NOT NULL,
    revenue   BIGINT NOT NULL
);
CREATE INDEX product_orders_listed ON product_orders (urgency, placed_ms, name);
CREATE INDEX product_orders_player ON product_orders (player) WHERE player IS NOT NULL;
CREATE INDEX product_orders_date ON product_orders (date) WHERE date IS NOT NULL;
CREATE INDEX product_orders_due ON product_orders (name) WHERE is_due = 1;

-- The latest that Stripe has said of each charge, refund and dispute of a payment.
CREATE TABLE stripe_movements (
    payment  TEXT COLLATE "C" NOT NULL,
    part     TEXT COLLATE "C" NOT NULL,
    said_s   BIGINT NOT NULL, -- the event's time
    made_s   BIGINT NOT NULL, -- the part's own
    amount   BIGINT NOT NULL,
    is_undone BIGINT NOT NULL, -- a refund that failed, or a dispute whose funds came back
    PRIMARY KEY (payment, part)
);
