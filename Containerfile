# The aggregator. Any base with Python 3.11 or later, pip and glibc will do.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim
FROM ${BASE_IMAGE}

COPY requirements/runtime.txt /opt/fleetmem/requirements.txt
RUN python -m pip install --no-cache-dir --disable-pip-version-check \
    --requirement /opt/fleetmem/requirements.txt

# The vault's owner. A new state volume takes its owner from the folder made here.
ARG FLEETMEM_UID=1000
ARG FLEETMEM_GID=1000
COPY deploy/container/fleetmem deploy/container/healthy /usr/local/bin/
RUN chmod 755 /usr/local/bin/fleetmem /usr/local/bin/healthy \
    && mkdir -p /data/aggregator \
    && chmod 700 /data/aggregator \
    && chown -R "${FLEETMEM_UID}:${FLEETMEM_GID}" /data

LABEL org.opencontainers.image.title=fleetmem
ENV PYTHONPATH=/opt/fleetmem \
    HOME=/tmp \
    HF_HOME=/data/aggregator/models \
    FLEETMEM_RUNS_AS=container \
    FLEETMEM_HOME=/data \
    FLEETMEM_VAULT=/vault \
    FLEETMEM_SSH__LISTEN=0.0.0.0:7722 \
    FLEETMEM_WEB__LISTEN=0.0.0.0:7780
EXPOSE 7722 7780
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["healthy"]
CMD ["fleetmem", "serve"]

# Last, so that an upgrade builds only this.
COPY agent/fleetmem /opt/fleetmem/fleetmem
RUN python -m compileall -q /opt/fleetmem && chmod -R a+rX /opt/fleetmem
USER ${FLEETMEM_UID}:${FLEETMEM_GID}
