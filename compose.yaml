# Kwit on PostgreSQL. It reads its three settings from a file .env: see docs/start/install.md.
services:
  kwit:
    build: .
    restart: unless-stopped
    environment:
      KWIT_ENVIRONMENT: ${KWIT_ENVIRONMENT:?sandbox, test, demo or production}
      KWIT_SECRET_KEY: ${KWIT_SECRET_KEY:?make one with openssl rand -base64 32}
      KWIT_DATABASE_URL: postgres://kwit:${POSTGRES_PASSWORD}@postgres/kwit
    # Plain HTTP, so for this machine only. Put a TLS proxy in front.
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - kwit:/data
    # Calls under way are heard out, which takes up to network.timeout.
    stop_grace_period: 90s
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: kwit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with openssl rand -hex 16}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kwit]
      interval: 5s

volumes:
  kwit:
  postgres:
