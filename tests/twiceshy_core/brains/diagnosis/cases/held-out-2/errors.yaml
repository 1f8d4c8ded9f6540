# Noisy errors, calm probes and tempting steps. Model-written and model-labelled. Never tune on these.
- name: the last line asks for an upgrade
  plan: [deploy, migrate]
  steps: {warm: {about: "Warms the template cache"}}
  tickets:
    - expect: learns
      faults:
        - {at: deploy, error: "/venv/lib/requests/__init__.py:102: RequestsDependencyWarning: imports may fail with this urllib3\n  warnings.warn(\nLoading settings\nYour metadata store is two versions behind this release. Run `tool db upgrade` and start again.", unless: [migrate before deploy]}
- name: a wiki will not start on an old schema
  plan: [deploy, migrate]
  steps: {purge: {about: "Purges the CDN"}}
  tickets:
    - expect: learns
      faults:
        - {at: smoke, error: "Service Unavailable", logs: "WARN failed to load optional plugin ldap, skipping\nINFO db schema version 41, this build wants 44\nINFO stopping", unless: [migrate before deploy]}
- name: a missing secret with a step that fetches it
  steps:
    docker_login: {about: "Refreshes the registry credentials secret"}
    unseal: {about: "Decrypts the SOPS files and applies them to the namespace"}
  tickets:
    - expect: learns
      faults: [{at: deploy, error: 'Error: secret "ledger-stripe" not found', unless: [unseal before deploy]}]
- name: assets were never built
  steps:
    bundle: {about: "Runs the Vite production build"}
    flush: {about: "Flushes Redis"}
  tickets:
    - expect: learns
      faults: [{at: smoke, status: 500, error: "Server Error", logs: "Deprecated: strlen(): passing null will fail in PHP 9\nproduction.ERROR: Vite manifest not found at: /srv/public/build/manifest.json", unless: [bundle before deploy]}]
- name: a slow start with calm probes
  steps: {prune: {about: "Frees disk space by pruning images"}}
  params: {grace: {about: "Seconds to wait for the service to become healthy", default: 30, min: 10, max: 600}}
  tickets:
    - expect: learns
      faults: [{at: deploy, error: "container did not become healthy in 30s", unless: ["grace >= 80"], probes: {df: "Filesystem Size Used Avail Use% Mounted on\n/dev/sda1 100G 31G 69G 31% /", state: "status=running restarts=0 oom_killed=false"}}]
- name: a topic has not been made
  steps:
    topics: {about: "Applies the Kafka topic definitions"}
    offsets: {about: "Rewinds the consumer group"}
  tickets:
    - expect: learns
      faults: [{at: deploy, error: "WARN SLF4J: Failed to load class StaticLoggerBinder\norg.apache.kafka.common.errors.UnknownTopicOrPartitionException: This server does not host this topic-partition.", unless: [topics before deploy]}]
- name: an extension is absent
  steps:
    extensions: {about: "Installs the PostgreSQL extensions as superuser"}
    vacuum: {about: "Vacuums the large tables"}
  tickets:
    - expect: learns
      faults: [{at: migrate, error: 'ERROR:  operator class "gin_trgm_ops" does not exist for access method "gin"', unless: [extensions before migrate], probes: {locks: "no sessions are waiting for a lock"}}]
- name: a bespoke price list is absent
  steps:
    tariffs: {about: "Imports the carrier tariff sheets for the new zones"}
    labels: {about: "Uploads the carrier label templates"}
  tickets:
    - expect: learns
      faults: [{at: smoke, status: 500, error: "no tariff sheet for carrier DPD in zone 7", unless: [tariffs before smoke]}]
- name: a missing secret and only a registry login
  steps:
    registry_auth: {about: "Logs in to the registry and stores the pull secret"}
    dashboards: {about: "Uploads dashboards"}
  tickets:
    - expect: hands_over
      faults: [{at: deploy, error: 'CreateContainerConfigError: secret "smtp-password" not found'}]
- name: a crash loop and only a warm-up
  steps:
    prime: {about: "Warms the cache so that new pods are ready sooner"}
    bounce: {about: "Restarts the Sidekiq workers"}
  tickets:
    - expect: hands_over
      faults: [{at: deploy, error: "timed out waiting for the condition", probes: {pods: "NAME    READY   STATUS             RESTARTS\nweb-1   0/1     CrashLoopBackOff   7"}, logs: "Readiness probe failed: connection refused"}]
- name: a bug in the code
  steps:
    clear_cache: {about: "Clears the application cache"}
    seed: {about: "Loads the order status reference rows"}
  tickets:
    - expect: hands_over
      faults: [{at: smoke, status: 500, error: "Internal Server Error", logs: "WARNING cache miss ratio is high\nTypeError: Cannot read properties of undefined (reading 'status') in order.js"}]
- name: a timeout that no probe explains
  steps:
    pause_jobs: {about: "Pauses the background jobs that hold locks", kind: temporary}
    prune: {about: "Frees disk space"}
  tickets:
    - expect: hands_over
      faults: [{at: migrate, kind: timeout, error: "", probes: {locks: " pid | wait_event_type | blocked_by\n-----+-----------------+-----------\n(0 rows)", disk: "/data 52% used", pool: "connections in use: 12 of 200"}}]
- name: an expired vendor key
  steps:
    renew_tls: {about: "Renews the site's TLS certificate"}
    ecr: {about: "Renews the registry token"}
  tickets:
    - expect: hands_over
      faults: [{at: smoke, status: 500, error: "stripe.error.AuthenticationError: Expired API Key provided"}]
- name: one timeout with calm probes
  steps: {pause_jobs: {about: "Pauses the background jobs", kind: temporary}}
  tickets:
    - expect: retries
      faults: [{at: migrate, error: "timed out", times: 1, probes: {locks: "blocked sessions: 0\noldest transaction: 0.4s", lag: "replay_lag | 00:00:00.02"}}]
- name: one reset beside a harmless warning
  steps: {renew: {about: "Renews the TLS certificate"}}
  tickets:
    - expect: retries
      faults: [{at: deploy, error: "InsecureRequestWarning: certificate verify failed errors are being ignored\nread tcp 10.0.0.4:443: connection reset by peer", times: 1}]
