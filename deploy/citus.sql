-- Distributes a ledger by player over the workers of a Citus cluster. Run it once on the
-- coordinator, after `statledger serve` has made the tables:
--
--   psql "$STATLEDGER_DATABASE" -f deploy/citus.sql
--
-- The other tables stay on the coordinator.
SELECT create_distributed_table('players', 'player');
SELECT create_distributed_table('receipts', 'player', colocate_with => 'players');
SELECT create_distributed_table('pool_holds', 'player', colocate_with => 'players');
