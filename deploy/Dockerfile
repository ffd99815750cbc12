# From the root of the checkout: docker build -f deploy/Dockerfile -t statledger .

FROM node:22-bookworm-slim AS console
WORKDIR /source
COPY . .
RUN npm ci && npm run build --workspace web/console

FROM rust:1.95-bookworm AS server
WORKDIR /source
COPY . .
COPY --from=console /source/server/assets/console server/assets/console
RUN cargo build --release --locked

FROM debian:bookworm-slim
# The certificates are for TLS to an identity provider or to Redis.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /data statledger
COPY --from=server /source/target/release/statledger /usr/local/bin/statledger
USER 10001
WORKDIR /data
ENV STATLEDGER_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["statledger"]
CMD ["serve"]
