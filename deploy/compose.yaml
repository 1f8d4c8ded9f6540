# twiceshy, Temporal with its UI, and PostgreSQL on one machine. README.md says what to set first.
name: twiceshy

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.30.1
  restart: on-failure:10

services:
  twiceshy:
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, --host=0.0.0.0, --port=8080, --drain=10m]
    stop_grace_period: 11m  # longer than the drain: the container's end kills a running migration
    restart: unless-stopped
    env_file: twiceshy.env  # not .env, or your commands would inherit the database's password
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TWICESHY_STORE_URL: postgresql://twiceshy:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/twiceshy
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - home:/var/lib/twiceshy
      - type: bind
        source: ${PROJECT:?set it in deploy/.env to the folder that holds twiceshy.yaml}
        target: /project
        read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      temporal-namespace: {condition: service_completed_successfully}

  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: twiceshy
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # By TCP, because the server that sets up a new volume answers on its socket and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=twiceshy]
      interval: 5s
      retries: 30

  temporal-schema:
    <<: *temporal-tools
    command: [sh, /schema.sh]
    environment: {SQL_PASSWORD: *password}
    volumes: ["./temporal/schema.sh:/schema.sh:ro"]
    depends_on:
      postgres: {condition: service_healthy}

  # Its port is not published: whoever reaches it can run commands as the worker.
  temporal:
    image: temporalio/server:1.30.1
    restart: unless-stopped
    environment:
      BIND_ON_IP: 0.0.0.0
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: twiceshy
      POSTGRES_PWD: *password
      SQL_MAX_CONNS: 10  # for each of its four services, out of PostgreSQL's 100
      SQL_MAX_IDLE_CONNS: 10
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    volumes: ["./temporal/dynamic.yaml:/etc/temporal/dynamic.yaml:ro"]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      retries: 30
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *temporal-tools
    command:
      - sh
      - -c
      - temporal operator namespace describe -n default || temporal operator namespace create -n default --retention 720h
    environment: {TEMPORAL_ADDRESS: "temporal:7233"}
    depends_on:
      temporal: {condition: service_healthy}

  temporal-ui:
    image: temporalio/ui:2.49.1  # links to runs need 2.40 or later
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"  # it is served over plain HTTP, on loopback
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: {condition: service_healthy}

volumes:
  home:
  postgres:
