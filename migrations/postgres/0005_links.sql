-- Accounts that are another name of a guest. Such a name has no row in `players`.
CREATE TABLE links (
    account TEXT COLLATE "C" PRIMARY KEY,
    guest   TEXT COLLATE "C" NOT NULL UNIQUE
);
