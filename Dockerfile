FROM node:20-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local /usr/local
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked && install -D target/dist/samovar /out/samovar

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/samovar samovar
COPY --from=build /out/samovar /source/packaging/bin/*.sh /usr/local/bin/
USER 10001
WORKDIR /var/lib/samovar
VOLUME /var/lib/samovar
ENV LANG=C.UTF-8 SAMOVAR_DATA=/var/lib/samovar SAMOVAR_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["curl", "-fsS", "http://127.0.0.1:8080/health"]
ENTRYPOINT ["samovar"]
CMD ["serve"]
