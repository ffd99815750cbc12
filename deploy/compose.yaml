# In a checkout, once:
#
#   (umask 077; set -C; echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > deploy/.env)
#
# and then:
#
#   docker compose -f deploy/compose.yaml up
#
# The database keeps that password, so keep the file. Any setting of the server can go in it too, such
# as STATLEDGER_TRUSTED_PROXY or STATLEDGER_JWKS_URL, and ECONOMY may name your own file by its full
# path. The first start prints an admin key, unless STATLEDGER_ADMIN_KEY is set.
name: statledger

services:
  statledger:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file:
      - path: .env
        required: false
    environment:
      STATLEDGER_DATABASE: postgres://statledger:${POSTGRES_PASSWORD:?see the top of compose.yaml}@postgres/statledger
      STATLEDGER_REDIS: redis://redis
      STATLEDGER_ECONOMY: /economy.toml
      STATLEDGER_GUESTS: ${STATLEDGER_GUESTS:-true}
      STATLEDGER_CORS_ORIGIN: ${STATLEDGER_CORS_ORIGIN:-http://localhost:5173}
      STATLEDGER_ADMIN_KEY: ${STATLEDGER_ADMIN_KEY:-}
      STATLEDGER_TOKEN_SECRET: ${STATLEDGER_TOKEN_SECRET:-}
    volumes:
      - ${ECONOMY:-../examples/rpg.toml}:/economy.toml:ro
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: statledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of compose.yaml}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the first start answers on its socket before it is ready.
      test: pg_isready --host 127.0.0.1 --username statledger
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:7
    # It only repeats what the database has, so it needs no disk.
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-ttl]
    restart: unless-stopped

volumes:
  postgres:
