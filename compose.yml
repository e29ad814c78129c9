# This file has not been run in Docker. See docs/scaling.md.
services:
  bot:
    build:
      context: .
      args: {PACKAGES: "${PACKAGES:-}"}
    command: [serve, --host, 0.0.0.0, --workers, "2", --json-logs]
    env_file: # the bot's keys and tokens
      - {path: "${BOT}/.env", required: false}
    environment:
      STORE_URL: postgresql://bothost:${DB_PASSWORD:?choose one of letters and digits}@postgres/bothost
      LOCK_URL: redis://redis
    ports: ["127.0.0.1:5005:5005"]
    volumes:
      - ${BOT:?give the bot's folder, such as ./my-bot}:/bot
      - state:/bot/.bothost
      - downloads:/home/bothost/.cache
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    stop_grace_period: 1m
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: bothost
      POSTGRES_PASSWORD: ${DB_PASSWORD}
    volumes: ["conversations:/var/lib/postgresql/data"]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, bothost], interval: 2s, retries: 30}
    restart: unless-stopped

  redis: # holds only locks, so it needs no volume
    image: redis:7
    command: [redis-server, --save, ""]
    healthcheck: {test: [CMD, redis-cli, ping], interval: 2s, retries: 30}
    restart: unless-stopped

volumes:
  conversations:
  downloads:
  state:
