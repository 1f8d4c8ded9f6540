# From the repository's root: docker build -f deploy/Dockerfile -t twiceshy .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python -m venv /opt/twiceshy
WORKDIR /source
COPY requirements.lock .
RUN /opt/twiceshy/bin/pip install --no-cache-dir --require-hashes -r requirements.lock
COPY . .
RUN /opt/twiceshy/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE}
RUN apt-get update \
    && apt-get install -y --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/twiceshy twiceshy
COPY --from=build /opt/twiceshy /opt/twiceshy
# Its folder stays off PATH, so that `python` and `alembic` in a playbook are yours, not twiceshy's.
RUN ln -s /opt/twiceshy/bin/twiceshy /usr/local/bin/twiceshy

ENV TWICESHY_HOME=/var/lib/twiceshy/state PYTHONUNBUFFERED=1
WORKDIR /project
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
# Commands run under detached supervisors, which only an init can reap.
ENTRYPOINT ["tini", "--", "twiceshy"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8080"]
