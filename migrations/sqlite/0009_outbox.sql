-- SQLite has no outbox. This keeps the numbers of its migrations equal to PostgreSQL's.
SELECT 1;
