FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package kwit

FROM debian:bookworm-slim
# The networks' certificates are checked against the system's roots. Curl is for health checks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 kwit \
    && install --directory --owner kwit --mode 0700 /data
COPY --from=build /src/target/release/kwit /usr/local/bin/kwit
USER kwit
ENV KWIT_DATA_DIR=/data KWIT_API__LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/ready"]
ENTRYPOINT ["kwit"]
CMD ["serve"]
