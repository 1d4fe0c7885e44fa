# SearXNG for kitfox, at http://localhost:8090. Start it with `docker compose up -d` in this folder.
name: kitfox

services:
  searxng:
    # Engines change and old images stop finding things: SEARXNG_VERSION in .env picks a newer tag.
    image: docker.io/searxng/searxng:${SEARXNG_VERSION:-2026.11.21-c6ee3e9fd}
    restart: unless-stopped
    ports:
      - "127.0.0.1:8090:8080"
    environment:
      FORCE_OWNERSHIP: "false"  # settings.yml is yours, and mounted read-only
    volumes:
      - ./settings.yml:/etc/searxng/settings.yml:ro,z
      - data:/var/cache/searxng
    # The first start makes this install's secret and keeps it in the volume. Then the image's own entrypoint runs.
    entrypoint:
      - /bin/sh
      - -euc
      - |
        secret=/var/cache/searxng/secret
        [ -s "$$secret" ] || (umask 077; head -c 48 /dev/urandom | base64 | tr -dc a-zA-Z0-9 > "$$secret")
        SEARXNG_SECRET=$$(cat "$$secret")
        export SEARXNG_SECRET
        exec /usr/local/searxng/entrypoint.sh
    security_opt:
      - no-new-privileges:true

volumes:
  data:
