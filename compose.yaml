# The aggregator. docs/hosting.md explains the variables, which may go in a .env file beside this one.
name: fleetmem

services:
  aggregator:
    container_name: fleetmem
    build:
      context: .
      dockerfile: Containerfile
      args:
        BASE_IMAGE: ${BASE_IMAGE:-docker.io/library/python:3.11-slim}
        FLEETMEM_UID: ${FLEETMEM_UID:-1000}
        FLEETMEM_GID: ${FLEETMEM_GID:-1000}
    # Rootless podman needs keep-id, or the vault's files would belong to a stranger.
    userns_mode: ${FLEETMEM_USERNS:-}
    user: ${FLEETMEM_UID:-1000}:${FLEETMEM_GID:-1000}
    restart: always
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    # SELinux would otherwise need the user's vault relabelled.
    security_opt: ["no-new-privileges", "label=disable"]
    environment:
      FLEETMEM_VAULT: ${FLEETMEM_VAULT:-${HOME}/fleetmem-vault}
      FLEETMEM_SSH__LISTEN: 0.0.0.0:${FLEETMEM_SYNC_PORT:-7722}
      FLEETMEM_WEB__LISTEN: 0.0.0.0:${FLEETMEM_PAGE_PORT:-7780}
      FLEETMEM_WEB__URL: ${FLEETMEM_PAGE_URL:-}
      FLEETMEM_MEANING__ENABLED: ${FLEETMEM_MEANING__ENABLED:-}
      HF_ENDPOINT: ${HF_ENDPOINT:-https://huggingface.co}
      TZ: ${TZ:-UTC}
    ports:
      - ${FLEETMEM_SYNC_ADDRESS:-0.0.0.0}:${FLEETMEM_SYNC_PORT:-7722}:${FLEETMEM_SYNC_PORT:-7722}
      - ${FLEETMEM_PAGE_ADDRESS:-127.0.0.1}:${FLEETMEM_PAGE_PORT:-7780}:${FLEETMEM_PAGE_PORT:-7780}
    volumes:
      - ${FLEETMEM_STATE:-state}:/data/aggregator
      # The same path inside as outside, so that messages and links name the real folder.
      - type: bind
        source: ${FLEETMEM_VAULT:-${HOME}/fleetmem-vault}
        target: ${FLEETMEM_VAULT:-${HOME}/fleetmem-vault}
        bind: {create_host_path: false}
    # Repeated from the Containerfile, because podman's image format drops it.
    healthcheck:
      test: [CMD, healthy]
      interval: 30s
      timeout: 10s
      start_period: 60s
    logging:
      driver: json-file
      options: {max-size: 10m}

volumes:
  state:

# podman-compose would use a pod, which cannot go with keep-id.
x-podman:
  in_pod: false
