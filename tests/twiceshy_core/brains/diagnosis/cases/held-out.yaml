# These cases are model-written and model-labelled.
- name: first inference blows the envoy route timeout
  plan: [migrate, deploy, flags]
  steps:
    clear_model_cache: {about: Deletes downloaded weights from the node disks}
    batch_off: {about: Suspends the offline scoring CronJob, kind: temporary}
    restart_envoy: {about: Restarts the upstream proxy pods}
    send_samples: {about: Pushes a few canned requests of each shape through every new replica}
    nodes_ready: {about: Succeeds when the GPU node pool is at its requested size, kind: wait}
  params:
    progress_deadline: {about: progressDeadlineSeconds of the Deployment, default: 600, min: 120, max: 1800}
  tickets:
  - expect: learns
    faults:
    - at: smoke
      status: 504
      unless: [deploy before send_samples, send_samples before smoke]
      error: |
        upstream request timeout
      logs: |
        2026-11-17 09:02:11.402 I tensorflow_serving/core/loader_harness.cc:95] Successfully loaded servable version {name: leafblight version: 17}
        2026-11-17 09:02:11.403 I tensorflow_serving/servables/tensorflow/saved_model_warmup_util.cc:81] No warmup data file found at /models/leafblight/17/assets.extra/tf_serving_warmup_requests
        2026-11-17 09:02:58.950 I xla/service/service.cc:168] Compiled cluster using XLA!  This line is logged at most once for the lifetime of the process.
        [2026-11-17T09:02:40.117Z] "GET /healthz HTTP/1.1" 504 UT 0 24 15000
  - expect: first_try
    faults: same

- name: sqlx migrator through a transaction-mode supavisor
  plan: [migrate, deploy, flags]
  steps:
    database_reset: {about: Drops and recreates the database, approval: true}
    pause_realtime: {about: Stops the realtime listeners, kind: temporary}
    sqlx_prepare: {about: Regenerates the prepared query data in .sqlx}
    rebuild_statements: {about: Regenerates this month's customer statements}
  params:
    pg_mode: {about: Supavisor mode used for schema changes, default: transaction, choices: [transaction, session]}
    connect_timeout: {about: Seconds to wait for a database connection, default: 10, min: 2, max: 60}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [pg_mode = session]
      error: |
        error: while executing migrations: error returned from database: prepared statement "sqlx_s_1" already exists

        Caused by:
            0: error returned from database: prepared statement "sqlx_s_1" already exists
            1: prepared statement "sqlx_s_1" already exists
  - expect: first_try
    faults: same

- name: apt mirror does not carry the release yet
  plan: [migrate, deploy, flags]
  steps:
    silence_nagios: {about: Schedules downtime for the hosts, kind: temporary}
    reimage: {about: Reinstalls the hosts from the base image, approval: true}
    aptly_caught_up: {about: Succeeds once the regional mirror has published the snapshot that contains this build, kind: wait}
    autoremove: {about: Removes packages that nothing depends on}
    accept_minions: {about: Accepts pending Salt keys}
  params:
    batch: {about: Minions updated at once, default: 2, min: 1, max: 10}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [aptly_caught_up before deploy]
      error: |
        gate-03:
                  ID: turnstile-daemon
            Function: pkg.installed
              Result: False
             Comment: Problem encountered installing package(s). Additional info follows:
                      errors:
                          - E: Version '5.18.0-1' for 'turnstiled' was not found
        Succeeded: 6
        Failed:    1
        ERROR: Minions returned with non-zero exit code
  - expect: first_try
    faults:
    - at: deploy
      unless: [aptly_caught_up before deploy]
      error: |
        gate-03:
                  ID: turnstile-daemon
            Function: pkg.installed
              Result: False
             Comment: Problem encountered installing package(s). Additional info follows:
                      errors:
                          - E: Version '5.19.0-1' for 'turnstiled' was not found
        Succeeded: 6
        Failed:    1
        ERROR: Minions returned with non-zero exit code

- name: dokku host has filled up with old images
  plan: [migrate, deploy, flags]
  steps:
    housekeeping: {about: 'Prunes exited containers, dangling layers and the builder''s cache'}
    wipe_storage: {about: Deletes the mounted storage directory to free space, approval: true}
    rebuild_proxy: {about: Regenerates the nginx configuration}
    backup_uploads: {about: Writes a tarball of the uploads to /var/backups}
    git_unlock: {about: Removes the app's deploy lock file}
  params:
    checks_wait: {about: Seconds before zero-downtime checks start, default: 30, min: 5, max: 300}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [housekeeping before deploy]
      error: |
        -----> Building quiz-night from Dockerfile
        remote: #11 [6/8] RUN npm ci
        remote: #11 19.42 npm warn tar TAR_ENTRY_ERROR ENOSPC: no space left on device, write
        remote: #11 ERROR: process "/bin/sh -c npm ci" did not complete successfully: exit code: 228
        remote:  !     Failure during app build
         ! [remote rejected] main -> main (pre-receive hook declined)
  - expect: first_try
    faults: same

- name: mariadb script stopped halfway
  plan: [migrate, deploy, flags]
  steps:
    force_version: {about: Sets the recorded version and clears the dirty mark without running anything, approval: true}
    optimize_tables: {about: Rebuilds fragmented tables}
    stop_workers: {about: Stops the consumers that keep transactions open, kind: temporary}
    replicas_caught_up: {about: Succeeds when replication lag is zero, kind: wait}
  params:
    lock_wait: {about: lock_wait_timeout for the migration session, default: 30, min: 5, max: 300}
  tickets:
  - expect: hands_over
    faults:
    - at: migrate
      times: 1
      error: |
        error: migration failed in line 0: ALTER TABLE tickets ADD COLUMN gate_id INT;
        ALTER TABLE tickets MODIFY barcode CHAR(12) NOT NULL;
         (details: Error 1406 (22001): Data too long for column 'barcode' at row 88213)
    - at: migrate
      error: |
        error: Dirty database version 64. Fix and force version.

- name: nobody has put the key in vault
  plan: [migrate, deploy, flags]
  steps:
    sync_secrets: {about: Forces External Secrets to read from Vault again}
    renew_token: {about: Renews the deployer's Vault token}
    apply_config: {about: Applies the environment's ConfigMaps}
    hold_cronjobs: {about: Suspends the namespace's CronJobs, kind: temporary}
  params:
    rollout_seconds: {about: Time allowed for the rollout, default: 180, min: 60, max: 900}
  tickets:
  - expect: hands_over
    faults:
    - at: deploy
      error: |
        Waiting for deployments to stabilize...
         - courier:deployment/labels: container api in error: CreateContainerConfigError: secret "labels-carrier-key" not found
        1/1 deployment(s) failed
      logs: |
        Warning  UpdateFailed  externalsecret/labels-carrier-key  error retrieving secret at .data[0], key: prod/labels/carrier, err: Secret does not exist (x46 over 3h)
        vault: No value found at kv/metadata/prod/labels/carrier

- name: hasura does not track the new table
  plan: [migrate, deploy, flags]
  steps:
    events_off: {about: Pauses event trigger delivery, kind: temporary}
    apply_metadata: {about: 'Pushes the repo''s tracked tables, relationships and permissions to the engine'}
    codegen: {about: Generates typed query hooks for the web client}
    clear_metadata: {about: Wipes the engine's metadata, approval: true}
    clear_cdn: {about: Purges cached GraphQL responses at the edge}
  tickets:
  - expect: learns
    facts: {migration: additive}
    faults:
    - at: smoke
      status: 502
      unless: [migrate before apply_metadata, apply_metadata before smoke]
      error: |
        {"errors":[{"message":"field 'kiln_firings' not found in type: 'query_root'","extensions":{"path":"$.selectionSet.kiln_firings","code":"validation-failed"}}]}
  - expect: first_try
    facts: {migration: additive}
    faults:
    - at: smoke
      status: 502
      unless: [migrate before apply_metadata, apply_metadata before smoke]
      error: |
        {"errors":[{"message":"field 'glaze_batches' not found in type: 'query_root'","extensions":{"path":"$.selectionSet.glaze_batches","code":"validation-failed"}}]}

- name: avro producer meets a subject nobody registered
  plan: [migrate, deploy, flags]
  steps:
    create_topics: {about: Creates any topics listed in topics.yaml}
    publish_contracts: {about: Uploads the repo's .avsc files so that producers may use them}
    delete_subjects: {about: Hard-deletes all subjects of this service, approval: true}
    registry_login: {about: Signs in to the container registry}
    pause_connectors: {about: Pauses the Kafka Connect sinks, kind: temporary}
  tickets:
  - expect: learns
    faults:
    - at: smoke
      status: 500
      unless: [publish_contracts before smoke]
      error: |
        {"details":"Error id 3f6a1c0e-2, org.apache.kafka.common.errors.SerializationException: Error retrieving Avro schema","stack":""}
      logs: |
        2026-11-20 11:41:09,214 ERROR [io.sma.rea.mes.kafka] (smallrye-kafka-producer-thread-0) SRMSG18206: Unable to write to Kafka from channel landings (topic: catch.landed)
        Caused by: io.confluent.kafka.schemaregistry.client.rest.exceptions.RestClientException: Subject 'catch.landed-value' not found.; error code: 40401
            at io.confluent.kafka.schemaregistry.client.rest.RestService.sendHttpRequest(RestService.java:314)
  - expect: first_try
    faults:
    - at: smoke
      status: 500
      unless: [publish_contracts before smoke]
      error: |
        {"details":"Error id 3f6a1c0e-2, org.apache.kafka.common.errors.SerializationException: Error retrieving Avro schema","stack":""}
      logs: |
        2026-11-20 11:41:09,214 ERROR [io.sma.rea.mes.kafka] (smallrye-kafka-producer-thread-0) SRMSG18206: Unable to write to Kafka from channel landings (topic: catch.graded)
        Caused by: io.confluent.kafka.schemaregistry.client.rest.exceptions.RestClientException: Subject 'catch.graded-value' not found.; error code: 40401
            at io.confluent.kafka.schemaregistry.client.rest.RestService.sendHttpRequest(RestService.java:314)

- name: django has two leaf migrations
  plan: [migrate, deploy, flags]
  steps:
    pause_rq: {about: Suspends the RQ workers, kind: temporary}
    fake_all: {about: Records every migration as applied, approval: true}
    clear_pyc: {about: Deletes compiled files from the migrations folders}
    other_release_done: {about: Succeeds when no conflicting pipeline is running, kind: wait}
  params:
    db_alias: {about: Database alias that manage.py uses, default: pooled, choices: [pooled, direct]}
  tickets:
  - expect: hands_over
    faults:
    - at: migrate
      error: |
        CommandError: Conflicting migrations detected; multiple leaf nodes in the migration graph: (0058_plot_water_butt, 0058_plot_shed_size in plots).
        To fix them run 'python manage.py makemigrations --merge'

- name: flipper memoizes the previous gate on each dyno
  plan: [migrate, deploy, flags]
  steps:
    warm_search: {about: Runs the fifty commonest searches}
    purge_build_cache: {about: Clears the Heroku build cache}
    maintenance: {about: Turns maintenance mode on, kind: temporary}
    flush_redis: {about: 'Empties Redis, sessions and jobs included', approval: true}
    ttl_passed: {about: Succeeds when all dynos report the same switch settings as the control plane, kind: wait}
  tickets:
  - expect: learns
    flags: {waitlist_offers: true}
    faults:
    - at: smoke
      status: 404
      unless: [flags before ttl_passed, ttl_passed before smoke]
      error: |
        {"error":"not_found","detail":"waitlist_offers is off"}
      logs: |
        app[web.2]: Flipper feature(waitlist_offers) enabled? false (0.1ms) [ adapter=active_support_cache_store hit=true expires_in=241s ]
        app[web.1]: Flipper feature(waitlist_offers) enable true (6.2ms) [ gate_name=boolean ]
        heroku[router]: at=info method=GET path="/healthz" dyno=web.2 connect=0ms service=9ms status=404 bytes=212
  - expect: first_try
    flags: {class_packs: true}
    faults:
    - at: smoke
      status: 404
      unless: [flags before ttl_passed, ttl_passed before smoke]
      error: |
        {"error":"not_found","detail":"class_packs is off"}
      logs: |
        app[web.2]: Flipper feature(class_packs) enabled? false (0.1ms) [ adapter=active_support_cache_store hit=true expires_in=241s ]
        app[web.1]: Flipper feature(class_packs) enable true (6.2ms) [ gate_name=boolean ]
        heroku[router]: at=info method=GET path="/healthz" dyno=web.2 connect=0ms service=9ms status=404 bytes=212

- name: flink offers to throw state away
  plan: [migrate, deploy, flags]
  steps:
    add_taskmanagers: {about: Adds two task managers}
    lag_zero: {about: Succeeds when the consumer group has caught up, kind: wait}
    allow_non_restored: {about: 'Submits with --allowNonRestoredState, discarding what does not match', approval: true}
    take_savepoint: {about: Triggers a savepoint of the running job}
  params:
    parallelism: {about: Job parallelism, default: 4, min: 1, max: 32}
  tickets:
  - expect: hands_over
    faults:
    - at: deploy
      error: |
        org.apache.flink.client.program.ProgramInvocationException: The main method caused an error: Failed to execute job 'meter-balances'.
            at org.apache.flink.client.program.PackagedProgram.callMainMethod(PackagedProgram.java:372)
        Caused by: java.lang.IllegalStateException: Failed to rollback to checkpoint/savepoint s3://meter-state/savepoint-41c7aa-90de12f3b6c8. Cannot map checkpoint/savepoint state for operator 7b2e94d1c05a8f36e1d4a9c27f08b365 to the new program, because the operator is not available in the new program. If you want to allow to skip this, you can set the --allowNonRestoredState option on the CLI.

- name: sqitch attaches a constraint to a half-built index
  plan: [migrate, deploy, flags]
  steps:
    validate_fks: {about: Validates constraints that were added as NOT VALID}
    redo_concurrent_builds: {about: Runs REINDEX CONCURRENTLY on whatever a cancelled CREATE left behind}
    hold_imports: {about: Stops the supplier import, kind: temporary}
    revert_all: {about: Reverts every change in the plan, approval: true}
    repack: {about: Runs pg_repack on bloated tables}
  params:
    lock_ms: {about: 'lock_timeout for schema changes, in milliseconds', default: 2000, min: 500, max: 30000}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [redo_concurrent_builds before migrate]
      error: |
        Deploying changes to prod
          + pallets_sscc_unique .. psql:deploy/pallets_sscc_unique.sql:3: NOTICE:  relation "pallets_sscc_idx" already exists, skipping
        psql:deploy/pallets_sscc_unique.sql:5: ERROR:  index "pallets_sscc_idx" is not valid
        LINE 1: ALTER TABLE pallets ADD CONSTRAINT pallets_sscc_key UNIQUE U...
        not ok
        "psql" unexpectedly returned exit value 3
        Deploy failed
  - expect: first_try
    faults:
    - at: migrate
      unless: [redo_concurrent_builds before migrate]
      error: |
        Deploying changes to prod
          + crates_sscc_unique .. psql:deploy/crates_sscc_unique.sql:3: NOTICE:  relation "crates_sscc_idx" already exists, skipping
        psql:deploy/crates_sscc_unique.sql:5: ERROR:  index "crates_sscc_idx" is not valid
        LINE 1: ALTER TABLE crates ADD CONSTRAINT crates_sscc_key UNIQUE U...
        not ok
        "psql" unexpectedly returned exit value 3
        Deploy failed

- name: sqlite is held by the replication sidecar
  plan: [migrate, deploy, flags]
  steps:
    park_litestream: {about: Stops the sidecar that streams the file to object storage and keeps a reader open, kind: temporary}
    integrity_check: {about: Runs PRAGMA integrity_check on the database}
    restore_replica: {about: Overwrites the database from object storage, approval: true}
    rotate_logs: {about: Rotates and compresses the journal}
    lock_signups: {about: Closes the registration form, kind: temporary}
  params:
    unit_start_sec: {about: TimeoutStartSec of the systemd unit, default: 45, min: 10, max: 300}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [park_litestream before migrate]
      error: |
        Running migration 2026-11-15-090000_rebuild_loans
        Failed to run 2026-11-15-090000_rebuild_loans with: database is locked
      logs: |
        COMMAND      PID  TYPE  MODE  PATH
        litestrea    612  POSIX READ  /var/lib/toolshed/app.db
        litestrea    612  POSIX READ  /var/lib/toolshed/app.db-shm
  - expect: first_try
    faults: same

- name: scylla table change during a rolling restart
  plan: [migrate, deploy, flags]
  steps:
    compact: {about: Runs a major compaction on the keyspace}
    hold_loader: {about: Stops the nightly bulk loader, kind: temporary}
    run_repair: {about: Starts a full anti-entropy repair}
    ring_all_up: {about: Succeeds when nodetool shows every node as UN, kind: wait}
    remove_node: {about: Removes an unreachable node from the cluster for good, approval: true}
  params:
    cql_timeout: {about: Client request timeout in seconds, default: 20, min: 5, max: 120}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [ring_all_up before migrate]
      error: |
        INFO  [main] o.c.c.m.MigrationTask - Keyspace buoys is at version 26
        Exception in thread "main" org.cognitor.cassandra.migration.MigrationException: Error during migration of script 027_wave_period.cql
        Caused by: com.datastax.oss.driver.api.core.servererrors.UnavailableException: Not enough replicas available for query at consistency ALL (3 required but only 2 alive)
            at com.datastax.oss.driver.internal.core.util.concurrent.CompletableFutures.getUninterruptibly(CompletableFutures.java:149)
      logs: |
        scylla-operator: rolling restart of rack b in progress (2 of 6 members done), waiting for member buoys-b-2
  - expect: first_try
    faults: same

- name: sam hits the cloudformation api rate
  plan: [migrate, deploy, flags]
  steps:
    continue_rollback: {about: Continues a failed stack rollback}
    delete_stack: {about: Deletes the stack, approval: true}
    prune_layers: {about: Deletes unused layer versions}
    raise_throttle: {about: Raises the API Gateway stage's rate limit}
  params:
    reserved_concurrency: {about: Concurrent executions reserved for the function, default: 50, min: 5, max: 500}
  tickets:
  - expect: retries
    faults:
    - at: deploy
      times: 1
      error: |2
            Uploading to lostproperty/3f9a0c.template  4412 / 4412  (100.00%)
        Initiating deployment
        =====================
        Error: Failed to create changeset for the stack: lostproperty, An error occurred (Throttling) when calling the CreateChangeSet operation (reached max retries: 4): Rate exceeded

- name: ecs task refers to a parameter not yet written
  plan: [migrate, deploy, flags]
  steps:
    old_tasks_gone: {about: Succeeds when only the primary deployment is left, kind: wait}
    rotate_db_secret: {about: Rotates the database password in Secrets Manager}
    chamber_import: {about: Copies this service's settings file from the repo into AWS under its path}
    scale_cluster: {about: Adds two container instances}
  params:
    grace_period: {about: Health check grace period in seconds, default: 60, min: 0, max: 600}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [chamber_import before deploy]
      error: |
        2026/11/14 08:31:02 seedbank/prod Updating service tasks...
        2026/11/14 08:31:09 seedbank/prod Waiting for service stable...(it will take a few minutes)
        2026/11/14 08:34:40 (service seedbank) (deployment ecs-svc/90211) deployment failed: tasks failed to start.
        2026/11/14 08:34:41 FAILED. failed to wait service stable
      logs: |
        stopCode: TaskFailedToStart
        stoppedReason: ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed: unable to retrieve secrets from ssm: service call has been retried 1 time(s): invalid ssm parameters: /seedbank/prod/viability_window_days
  - expect: first_try
    faults:
    - at: deploy
      unless: [chamber_import before deploy]
      error: |
        2026/11/14 08:31:02 seedbank/prod Updating service tasks...
        2026/11/14 08:31:09 seedbank/prod Waiting for service stable...(it will take a few minutes)
        2026/11/14 08:34:40 (service seedbank) (deployment ecs-svc/90211) deployment failed: tasks failed to start.
        2026/11/14 08:34:41 FAILED. failed to wait service stable
      logs: |
        stopCode: TaskFailedToStart
        stoppedReason: ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed: unable to retrieve secrets from ssm: service call has been retried 1 time(s): invalid ssm parameters: /seedbank/prod/label_printer_host

- name: app engine has no room for another version
  plan: [migrate, deploy, flags]
  steps:
    update_dispatch: {about: Uploads the app's routing rules}
    update_indexes: {about: Uploads the Datastore index definitions}
    delete_service: {about: Deletes the service with all of its versions, approval: true}
    sweep_stopped: {about: 'Removes old deployments that take no traffic, except the last ten'}
    pause_queues: {about: Pauses the Cloud Tasks queues, kind: temporary}
  params:
    max_instances: {about: Upper bound for automatic scaling, default: 10, min: 1, max: 50}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [sweep_stopped before deploy]
      error: |
        Beginning deployment of service [default]...
        Uploading 14 files to Google Cloud Storage
        File upload done.
        ERROR: (gcloud.app.deploy) INVALID_ARGUMENT: Your app may not have more than 210 versions. Please delete one of the existing versions before trying to create a new version.
  - expect: first_try
    faults: same

- name: argo rollouts has already gone back
  plan: [migrate, deploy, flags]
  steps:
    refresh_app: {about: Makes Argo CD compare against git again}
    warm_cache: {about: Preloads the timetable cache}
    promote_full: {about: Promotes the canary and skips all analysis, approval: true}
    old_pods_gone: {about: Succeeds when a single ReplicaSet is serving, kind: wait}
  params:
    canary_pause: {about: Seconds between canary steps, default: 60, min: 10, max: 600}
  tickets:
  - expect: hands_over
    faults:
    - at: smoke
      status: 200
      error: |
        {"healthy":true,"build":"r100"}
      logs: |
        Warning  AnalysisRunFailed  rollout/tram-times  Step Analysis Run 'tram-times-6c8d-9-1' Status New: 'Failed' Previous: 'Running'
        Warning  RolloutAborted     rollout/tram-times  Rollout aborted update to revision 9: Metric "wrong-platform-ratio" assessed Failed due to failed (3) > failureLimit (2)
        Normal   ScalingReplicaSet  rollout/tram-times  Scaled down ReplicaSet tram-times-6c8d (revision 9) from 1 to 0

- name: node bundle is missing a dependency
  plan: [migrate, deploy, flags]
  steps:
    flush_pm2_logs: {about: Empties the PM2 logs}
    reload_caddy: {about: Reloads the reverse proxy}
    clear_next_cache: {about: Deletes .next/cache so that modules are compiled again}
    prime_pages: {about: Requests the main pages once}
  params:
    listen_timeout: {about: Seconds PM2 waits for the app to listen, default: 8, min: 3, max: 120}
    max_memory_mb: {about: Memory at which PM2 restarts a process, default: 600, min: 200, max: 2000}
  tickets:
  - expect: hands_over
    faults:
    - at: deploy
      error: |
        [PM2] Applying action reloadProcessId on app [box-office](ids: [ 0, 1 ])
        [PM2][WARN] App [box-office] did not become ready within 8000ms
        post-deploy hook failed
        Deploy failed with exit code: 1
      logs: |
        0|box-office | Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'seat-geometry' imported from /srv/box-office/source/dist/plan.js
        0|box-office |     at packageResolve (node:internal/modules/esm/resolve:854:9)
        PM2          | Script /srv/box-office/source/dist/server.js had too many unstable restarts (16). Stopped. "errored"

- name: replica set steps down mid migration
  plan: [migrate, deploy, flags]
  steps:
    clear_changelog_lock: {about: Removes Mongock's lock document}
    freeze_secondaries: {about: Stops the secondaries from seeking election as primary, kind: temporary}
    resync_member: {about: Starts an initial sync on the hidden member}
    force_reconfig: {about: Forces a new replica set configuration, approval: true}
  tickets:
  - expect: retries
    faults:
    - at: migrate
      times: 1
      error: |
        INFO  io.mongock.runner.core.executor.operation.change.MigrationExecutor - Mongock starting the data migration sequence
        INFO  io.mongock.driver.core.lock.LockManagerDefault - Mongock released the lock
        com.mongodb.MongoNodeIsRecoveringException: Command failed with error 11602 (InterruptedDueToReplStateChange): 'operation was interrupted' on server mongo-1.internal.example:27017. The full response is {"errorLabels": ["RetryableWriteError"], "ok": 0.0, "code": 11602}
      logs: |
        {"s":"I","c":"ELECTION","id":21450,"msg":"Election succeeded, assuming primary role","attr":{"term":19}}

- name: short-lived ssh certificate has run out
  plan: [migrate, deploy, flags]
  steps:
    fix_permissions: {about: Resets ownership of the shared directory}
    cleanup_releases: {about: Keeps only the last five releases on each host}
    vault_sign: {about: Has Vault issue the runner a new one-hour credential for the fleet}
    certbot_renew: {about: Renews the public TLS certificate}
  params:
    ssh_timeout: {about: Seconds to wait for a host to answer, default: 10, min: 5, max: 120}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [vault_sign before deploy]
      error: |
        00:00 git:wrapper
        (Backtrace restricted to imported tasks)
        cap aborted!
        SSHKit::Runner::ExecuteError: Exception while executing as deploy@app1.internal.example: Authentication failed for user deploy@app1.internal.example
        Caused by:
        Net::SSH::AuthenticationFailed: Authentication failed for user deploy@app1.internal.example
        Tasks: TOP => git:check => git:wrapper
      logs: |
        app1 sshd[22190]: error: Certificate invalid: expired
        app1 sshd[22190]: Connection closed by authenticating user deploy 10.8.0.5 port 40122 [preauth]
  - expect: first_try
    faults: same

- name: knex copy asserts on a flagsmith value
  plan: [migrate, deploy, flags]
  steps:
    knex_unlock: {about: Frees the knex_migrations_lock row}
    export_flagsmith: {about: Saves the environment document to the audit bucket}
    rollback_all: {about: Rolls back every migration, approval: true}
    seed_reference: {about: Upserts countries and currencies}
    pause_agenda: {about: Stops the Agenda job runner, kind: temporary}
  tickets:
  - expect: learns
    flags: {mirror_rotas: true}
    faults:
    - at: migrate
      unless: [flags before migrate]
      error: |
        Using environment: production
        migration file "20261114_copy_rotas_to_shifts.js" failed
        migration failed with error: mirror_rotas has to be serving before the copy starts
        AssertionError [ERR_ASSERTION]: mirror_rotas has to be serving before the copy starts

        false !== true

            at exports.up (/app/migrations/20261114_copy_rotas_to_shifts.js:9:10)
            at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
  - expect: first_try
    flags: {mirror_leave: true}
    faults:
    - at: migrate
      unless: [flags before migrate]
      error: |
        Using environment: production
        migration file "20261114_copy_leave_to_absences.js" failed
        migration failed with error: mirror_leave has to be serving before the copy starts
        AssertionError [ERR_ASSERTION]: mirror_leave has to be serving before the copy starts

        false !== true

            at exports.up (/app/migrations/20261114_copy_leave_to_absences.js:9:10)
            at process.processTicksAndRejections (node:internal/process/task_queues:95:5)

- name: not null arrives before the rows are filled
  plan: [migrate, deploy, flags]
  steps:
    stop_river: {about: Pauses all River queues, kind: temporary}
    analyze: {about: Refreshes planner statistics for changed columns}
    filler_idle: {about: Succeeds when the River job that populates older records has nothing left to do, kind: wait}
    fix_sequence: {about: Renumbers timestamped goose files in order}
    delete_incomplete: {about: Deletes rows that have null values, approval: true}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [filler_idle before migrate]
      error: |
        2026/11/16 13:20:44 goose run: ERROR 00071_require_catchment.sql: failed to run SQL migration: failed to execute SQL query "ALTER TABLE samples ALTER COLUMN catchment_id SET NOT NULL;": ERROR: column "catchment_id" of relation "samples" contains null values (SQLSTATE 23502)
      logs: |
        time=2026-11-16T13:20:10Z level=INFO msg="job progress" kind=assign_catchment done=3810000 total=4420000
        time=2026-11-16T13:20:40Z level=INFO msg="job progress" kind=assign_catchment done=3905000 total=4420000
  - expect: first_try
    faults:
    - at: migrate
      unless: [filler_idle before migrate]
      error: |
        2026/11/16 13:20:44 goose run: ERROR 00071_require_laboratory.sql: failed to run SQL migration: failed to execute SQL query "ALTER TABLE samples ALTER COLUMN laboratory_id SET NOT NULL;": ERROR: column "laboratory_id" of relation "samples" contains null values (SQLSTATE 23502)
      logs: |
        time=2026-11-16T13:20:10Z level=INFO msg="job progress" kind=assign_laboratory done=3810000 total=4420000
        time=2026-11-16T13:20:40Z level=INFO msg="job progress" kind=assign_laboratory done=3905000 total=4420000

- name: hibernate pods of the last release break on a dropped column
  plan: [migrate, deploy, flags]
  steps:
    evict_l2: {about: Evicts Hibernate's second-level cache}
    flyway_clean: {about: Drops every object in the schema, approval: true}
    quartz_standby: {about: Puts the Quartz scheduler in standby, kind: temporary}
    previous_replicaset_empty: {about: 'Returns when the superseded ReplicaSet has no pods, terminating ones included', kind: wait}
    replay_failed: {about: Re-sends requests from the failed-webhook table}
  params:
    hikari_size: {about: Database connections for each pod, default: 10, min: 2, max: 50}
  tickets:
  - expect: learns
    facts: {migration: destructive}
    faults:
    - at: smoke
      status: 503
      unless: [deploy before previous_replicaset_empty, previous_replicaset_empty before migrate]
      error: |
        {"status":"DOWN","components":{"db":{"status":"UP"},"errorBudget":{"status":"DOWN","details":{"serverErrorsLast5m":2210,"byBuild":{"r100":2210}}}}}
      logs: |
        2026-11-12T10:02:14.008Z  INFO [flyway] Migrating schema "public" to version "142 - drop vessel telex"
        2026-11-12T10:02:14.731Z ERROR [pilotage,build=r100] o.h.engine.jdbc.spi.SqlExceptionHelper : ERROR: column v1_0.telex does not exist
        org.hibernate.exception.SQLGrammarException: JDBC exception executing SQL [select v1_0.id,v1_0.name,v1_0.telex from vessel v1_0 where v1_0.id=?]
            at org.hibernate.exception.internal.SQLStateConversionDelegate.convert(SQLStateConversionDelegate.java:91)
  - expect: first_try
    facts: {migration: destructive}
    faults:
    - at: smoke
      status: 503
      unless: [deploy before previous_replicaset_empty, previous_replicaset_empty before migrate]
      error: |
        {"status":"DOWN","components":{"db":{"status":"UP"},"errorBudget":{"status":"DOWN","details":{"serverErrorsLast5m":2210,"byBuild":{"r100":2210}}}}}
      logs: |
        2026-11-12T10:02:14.008Z  INFO [flyway] Migrating schema "public" to version "142 - drop vessel radio_code"
        2026-11-12T10:02:14.731Z ERROR [pilotage,build=r100] o.h.engine.jdbc.spi.SqlExceptionHelper : ERROR: column v1_0.radio_code does not exist
        org.hibernate.exception.SQLGrammarException: JDBC exception executing SQL [select v1_0.id,v1_0.name,v1_0.radio_code from vessel v1_0 where v1_0.id=?]
            at org.hibernate.exception.internal.SQLStateConversionDelegate.convert(SQLStateConversionDelegate.java:91)

- name: a name lookup blips during the build
  plan: [migrate, deploy, flags]
  steps:
    clear_npm_cache: {about: Discards the cached node_modules}
    refresh_registry_token: {about: Issues a new token for the private npm registry}
    preview_ready: {about: Succeeds when the preview URL answers, kind: wait}
    update_dns: {about: Applies the public DNS records for the app's host name}
  params:
    build_minutes: {about: Time limit for the build, default: 15, min: 5, max: 45}
  tickets:
  - expect: retries
    faults:
    - at: deploy
      times: 1
      error: |
        Installing dependencies...
        npm error code EAI_AGAIN
        npm error syscall getaddrinfo
        npm error request to https://registry.npmjs.org/zod/-/zod-3.23.8.tgz failed, reason: getaddrinfo EAI_AGAIN registry.npmjs.org
        Error: Command "npm ci" exited with 1

- name: doctrine warm-up selects a field that is not there
  plan: [flags, deploy, migrate]
  steps:
    reset_opcache: {about: Resets OPcache through the FPM socket}
    load_fixtures: {about: Purges the database and loads the fixtures, approval: true}
    dump_env: {about: Compiles .env files into .env.local.php}
    stop_messenger: {about: Stops the Messenger consumers, kind: temporary}
    clear_metadata: {about: Clears Doctrine's cached column mappings}
  tickets:
  - expect: learns
    facts: {migration: additive}
    faults:
    - at: deploy
      unless: [migrate before deploy]
      error: |
        task deploy:vendors
        task deploy:verify
        [web1]  error  in deploy.php on line 61:
        [web1] run cd /srv/cellar/releases/212 && php bin/console app:selfcheck
        [web1] err In ExceptionConverter.php line 67:
        [web1] err   An exception occurred while executing a query: SQLSTATE[42S22]: Column not found: 1054 Unknown column 't0.cask_finish' in 'field list'
        [web1] exit code 1 (General error)
        ERROR: Task deploy:verify failed!
  - expect: first_try
    facts: {migration: additive}
    faults:
    - at: deploy
      unless: [migrate before deploy]
      error: |
        task deploy:vendors
        task deploy:verify
        [web1]  error  in deploy.php on line 61:
        [web1] run cd /srv/cellar/releases/212 && php bin/console app:selfcheck
        [web1] err In ExceptionConverter.php line 67:
        [web1] err   An exception occurred while executing a query: SQLSTATE[42S22]: Column not found: 1054 Unknown column 't0.bottled_on' in 'field list'
        [web1] exit code 1 (General error)
        ERROR: Task deploy:verify failed!

- name: app service stops a container that is still loading
  plan: [migrate, deploy, flags]
  steps:
    purge_front_door: {about: Purges the Front Door endpoint}
    stop_webjobs: {about: Stops the continuous WebJobs, kind: temporary}
    sync_settings: {about: Applies the app settings from the Bicep parameters}
    restart_site: {about: Restarts the web app}
  params:
    http_idle: {about: Idle timeout for HTTP connections at the gateway, default: 120, min: 30, max: 240}
    boot_allowance: {about: Seconds the platform lets a new instance come up before giving up on it, default: 230, min: 60, max: 1800}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [boot_allowance >= 400]
      error: |
        Status: Starting the site... Time: 217(s)
        Status: Site failed to start. Time: 248(s)
        ERROR: Deployment failed because the site failed to start.
      logs: |
        2026-11-18T07:44:02.311Z INFO  - gazetteer: loaded tile 118/190
        2026-11-18T07:44:31.870Z INFO  - gazetteer: loaded tile 135/190
        2026-11-18T07:44:33.102Z ERROR - Container footpaths_0_5be1c2 for site footpaths did not start within expected time limit. Elapsed time = 230.4 sec
        2026-11-18T07:44:33.119Z ERROR - Container footpaths_0_5be1c2 didn't respond to HTTP pings on port: 8000, failing site start.
  - expect: first_try
    faults: same

- name: knative service was modified between read and write
  plan: [migrate, deploy, flags]
  steps:
    gc_revisions: {about: Deletes revisions that have no route}
    force_replace: {about: Deletes and recreates the object, approval: true}
    pause_flux: {about: Suspends Flux reconciliation for the namespace, kind: temporary}
    reapply_crds: {about: Applies the latest version of the custom resource definitions}
  params:
    wait_timeout: {about: Seconds to wait for the service to be ready, default: 600, min: 60, max: 1800}
  tickets:
  - expect: retries
    faults:
    - at: deploy
      times: 1
      error: |
        Updating Service 'raffle' in namespace 'fete':
        Error: Operation cannot be fulfilled on services.serving.knative.dev "raffle": the object has been modified; please apply your changes to the latest version and try again
        Run 'kn --help' for usage

- name: rolling update asks for more cpu than the namespace has
  plan: [migrate, deploy, flags]
  steps:
    prepull: {about: Pulls the image on every node}
    add_node: {about: Grows the node pool by one}
    mute_pager: {about: Silences rollout alerts, kind: temporary}
    reset_rate_quota: {about: Resets the API customers' daily quota counters}
  params:
    extra_pods: {about: How many pods above the desired count may exist while rolling, default: 6, min: 1, max: 10}
    rollout_wait: {about: Seconds to wait for the rollout, default: 300, min: 60, max: 1200}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [extra_pods <= 3]
      error: |
        Waiting for deployment "bin-rounds" rollout to finish: 3 out of 12 new replicas have been updated...
        error: deployment "bin-rounds" exceeded its progress deadline
      logs: |
        Warning  FailedCreate  replicaset/bin-rounds-7d9f6b5c48  Error creating: pods "bin-rounds-7d9f6b5c48-m4tz9" is forbidden: exceeded quota: team-waste, requested: limits.cpu=2, used: limits.cpu=30, limited: limits.cpu=30
  - expect: first_try
    faults: same

- name: alembic queues behind the nightly dump
  plan: [migrate, deploy, flags]
  steps:
    pause_dramatiq: {about: Stops the email-sending actors, kind: temporary}
    relock_poetry: {about: Refreshes poetry.lock}
    backup_window_over: {about: Succeeds when the nightly logical export is no longer running, kind: wait}
    stamp_head: {about: Marks all revisions as applied without running them, approval: true}
    refresh_matviews: {about: Refreshes the dashboard's materialized views}
  params:
    gunicorn_timeout: {about: Seconds before a silent worker is restarted, default: 30, min: 10, max: 180}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [backup_window_over before migrate]
      error: |
        INFO  [alembic.runtime.migration] Will assume transactional DDL.
        INFO  [alembic.runtime.migration] Running upgrade 8c1f02ab77de -> e40b9d6c2a15, add grade to fleeces
        Traceback (most recent call last):
          File "/opt/venv/lib/python3.12/site-packages/sqlalchemy/dialects/postgresql/asyncpg.py", line 797, in _handle_exception
        sqlalchemy.exc.DBAPIError: (sqlalchemy.dialects.postgresql.asyncpg.Error) <class 'asyncpg.exceptions.LockNotAvailableError'>: canceling statement due to lock timeout
        [SQL: ALTER TABLE fleeces ADD COLUMN grade SMALLINT]
      logs: |2
          pid  | application_name | state  |  xact_age  | query
         20714 | pg_dump          | active | 00:47:12   | COPY public.weighings (id, fleece_id, grams) TO stdout;
  - expect: first_try
    faults: same

- name: switch reaches celery workers that lack the task
  plan: [migrate, deploy, flags]
  steps:
    workers_current: {about: Succeeds when every Celery node reports the revision being shipped, kind: wait}
    purge_tasks: {about: Discards all queued tasks, approval: true}
    restart_flower: {about: Restarts the task dashboard}
    register_schedules: {about: Writes the periodic schedule to the database}
    compile_messages: {about: Compiles the translation catalogues}
  tickets:
  - expect: learns
    flags: {async_permits: true}
    faults:
    - at: smoke
      status: 503
      unless: [deploy before workers_current, workers_current before flags]
      error: |
        {"database":"working","cache":"working","celery":"unavailable: 57 jobs rejected since async_permits went on"}
      logs: |
        [2026-11-19 15:01:07,412: ERROR/MainProcess] celery@worker-r100-2 Received unregistered task of type 'permits.tasks.issue_async'.
        The message has been ignored and discarded.
        KeyError: 'permits.tasks.issue_async'
        [2026-11-19 15:03:52,006: WARNING/MainProcess] celery@worker-r100-2 worker: Warm shutdown (MainProcess)
  - expect: first_try
    flags: {async_renewals: true}
    faults:
    - at: smoke
      status: 503
      unless: [deploy before workers_current, workers_current before flags]
      error: |
        {"database":"working","cache":"working","celery":"unavailable: 57 jobs rejected since async_renewals went on"}
      logs: |
        [2026-11-19 15:01:07,412: ERROR/MainProcess] celery@worker-r100-2 Received unregistered task of type 'renewals.tasks.issue_async'.
        The message has been ignored and discarded.
        KeyError: 'renewals.tasks.issue_async'
        [2026-11-19 15:03:52,006: WARNING/MainProcess] celery@worker-r100-2 worker: Warm shutdown (MainProcess)

- name: managed instance group is half replaced
  plan: [migrate, deploy, flags]
  steps:
    snapshot_disks: {about: Snapshots the data disks}
    announce_release: {about: Posts the release notes to the status page}
    cdn_invalidate: {about: Invalidates /assets/* in Cloud CDN}
    autohealing_off: {about: Detaches the autohealing policy, kind: temporary}
    target_reached: {about: Blocks until every VM in the group was created from the current template, kind: wait}
  params:
    max_surge: {about: Extra VMs created during an update, default: 1, min: 0, max: 6}
  tickets:
  - expect: learns
    faults:
    - at: smoke
      status: 200
      unless: [deploy before target_reached, target_reached before smoke]
      error: |
        OK
        service: gritter-dispatch
        release: r100
        host: gritter-dispatch-8kq2
  - expect: first_try
    faults: same

- name: tidb moves a region leader under the migrator
  plan: [migrate, deploy, flags]
  steps:
    analyze_tables: {about: Collects statistics for changed tables}
    add_tikv: {about: Adds a storage node}
    unsafe_recover: {about: Forces recovery of regions that lost their quorum, approval: true}
    pause_pd_scheduling: {about: Stops PD from moving regions and leaders, kind: temporary}
  params:
    route: {about: How the migrator reaches the database, default: proxysql, choices: [proxysql, direct]}
  tickets:
  - expect: retries
    faults:
    - at: migrate
      times: 1
      error: |
        Sequelize CLI [Node: 20.18.0, CLI: 6.6.2, ORM: 6.37.3]
        Loaded configuration file "config/config.js".
        Using environment "production".

        ERROR: Region is unavailable
      logs: |
        [2026/11/23 04:12:09.331 +00:00] [INFO] [region_cache.go:1128] ["switch region leader to specific leader due to kv return NotLeader"] [regionID=8812]
        [2026/11/23 04:12:11.020 +00:00] [INFO] [region_cache.go:2377] ["store health recovered"] [storeID=4]

- name: mongo index still building then a queue that wrangler needs
  plan: [migrate, deploy, flags]
  steps:
    drop_database: {about: Drops the database, approval: true}
    compact_collections: {about: Compacts each collection on the secondaries}
    current_ops_clear: {about: Succeeds when db.currentOp() lists no index builds, kind: wait}
    provision_bindings: {about: 'Creates the KV namespaces, buckets and other resources that the config names'}
    purge_zone: {about: Purges the zone's cache}
    drain_queue: {about: Succeeds when the mail queue is empty, kind: wait}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [current_ops_clear before migrate]
      error: |
        ERROR: Could not migrate up 20261121083000-rename-sightings.js: cannot perform operation: a background operation is currently running for collection birds.sightings MongoServerError: cannot perform operation: a background operation is currently running for collection birds.sightings
            at Connection.onMessage (/app/node_modules/mongodb/lib/cmap/connection.js:231:30)
    - at: deploy
      unless: [provision_bindings before deploy]
      error: |2
         ⛅️ wrangler 4.33.0
        ───────────────────
        Total Upload: 412.77 KiB / gzip: 96.10 KiB
        ✘ [ERROR] Queue "ringing-reports" does not exist. To create it, run: wrangler queues create ringing-reports
  - expect: first_try
    faults: same

- name: cloudformation stack is stuck from an interrupted release
  plan: [migrate, deploy, flags]
  steps:
    bootstrap: {about: Updates the CDK toolkit stack}
    clear_context: {about: Clears cached context lookups}
    detect_drift: {about: Starts drift detection and saves the report}
    unstick: {about: 'Resumes the revert of an earlier change that stopped halfway, and waits until it is done'}
    cdk_destroy: {about: Deletes the stack, approval: true}
  tickets:
  - expect: learns
    faults:
    - at: deploy
      unless: [unstick before deploy]
      error: |
        ✨  Synthesis time: 11.4s
        BikeDocks: deploying... [1/1]
        BikeDocks: creating CloudFormation changeset...

         ❌  BikeDocks failed: ValidationError: Stack:arn:aws:cloudformation:eu-north-1:111122223333:stack/BikeDocks/0c5e91a0 is in UPDATE_ROLLBACK_FAILED state and can not be updated.
            at Request.extractError (/usr/lib/node_modules/aws-cdk/lib/index.js:401:46717)
  - expect: first_try
    faults: same

- name: gh-ost overloads the primary then typesense is still loading
  plan: [migrate, deploy, flags]
  steps:
    drop_collections: {about: Drops all search collections, approval: true}
    rotate_binlogs: {about: Flushes and archives the binary logs}
    replicas_synced: {about: Succeeds when the MySQL read replicas are less than a second behind, kind: wait}
    search_in_memory: {about: Succeeds when each Typesense node has read its collections back from disk after the release restarts it, kind: wait}
    flush_hosts: {about: Clears MySQL's blocked-host cache}
  params:
    cutover_seconds: {about: How long the final table swap may hold its lock, default: 3, min: 1, max: 10}
    copy_rows: {about: Rows that the online table copy moves in one go, default: 8000, min: 100, max: 20000}
  tickets:
  - expect: learns
    faults:
    - at: migrate
      unless: [copy_rows <= 4000]
      error: |
        # chunk-size: 8000; max-lag-millis: 1500ms; dml-batch-size: 10; max-load: Threads_running=40; critical-load: Threads_running=120
        Copy: 96000/18220417 0.5%; Applied: 412; Backlog: 3/1000; Time: 20s(total), 19s(copy); Lag: 0.41s, State: migrating; ETA: 59m47s
        Copy: 144000/18220417 0.8%; Applied: 655; Backlog: 870/1000; Time: 30s(total), 29s(copy); Lag: 1.12s, State: migrating; ETA: 1h0m40s
        2026-11-22 10:15:31 FATAL critical-load met: Threads_running=134, >=120
    - at: smoke
      status: 503
      unless: [deploy before search_in_memory, search_in_memory before smoke]
      error: |
        {"ok":false,"search":"Typesense::Error::ServerError: Not Ready or Lagging"}
      logs: |
        I20261122 10:41:07.118 collection_manager.cpp:219] Loading upto 4 collections in parallel, 1000 documents at a time.
        I20261122 10:41:52.640 collection_manager.cpp:1385] Loaded 1048576 documents from recipes so far.
  - expect: first_try
    faults: same
