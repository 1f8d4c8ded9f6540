# Document stores, caches, search and brokers. These cases are model-written and model-labelled.
- name: mongodb collection is busy with an earlier build
  plan: [migrate, deploy, flags]
  steps:
    indexes_built: {about: "Succeeds when currentOp lists no createIndexes", kind: wait}
    collection_stats: {about: "Records collection sizes for the capacity report"}
    stop_agenda: {about: "Stops the reminder scheduler", kind: temporary}
    upload_assets: {about: "Uploads the web bundle"}
    kill_ops: {about: "Kills every running operation", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: migrate
          error: |
            ERROR: Could not migrate up 20250311120000-rename-checkins.js: cannot perform operation: a background operation is currently running for collection gym.checkins MongoServerError: cannot perform operation: a background operation is currently running for collection gym.checkins
                at Connection.onMessage (/app/node_modules/mongodb/lib/cmap/connection.js:231:30)
              code: 12587,
              codeName: 'BackgroundOperationInProgressForNamespace'
          unless: ["indexes_built before migrate"]
    - expect: first_try
      faults: same

- name: cassandra nodes have not all heard of the new column
  plan: [migrate, deploy, flags]
  steps:
    ring_agrees: {about: "Succeeds when nodetool describecluster shows one schema version", kind: wait}
    snapshot_keyspace: {about: "Takes a snapshot on every node"}
    pause_reaper: {about: "Pauses scheduled repairs", kind: temporary}
    push_firmware_list: {about: "Publishes the supported firmware table"}
    truncate_samples: {about: "Truncates the samples table", approval: true}
  params:
    consistency: {about: "Consistency level for reads", default: local_quorum, choices: [local_quorum, local_one]}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            telemetry-ingest exited with status 1 during start-up
          logs: |
            WARN  [s0-admin-1] c.d.o.d.i.c.m.SchemaAgreementChecker - [s0] Schema agreement not reached after 10 s
            ERROR [main] Could not prepare statements
            com.datastax.oss.driver.api.core.servererrors.InvalidQueryException: Undefined column name battery_mv in table telemetry.samples
                at com.datastax.oss.driver.internal.core.cql.CqlPrepareSyncProcessor.process(CqlPrepareSyncProcessor.java:59)
          unless: ["migrate before ring_agrees", "ring_agrees before deploy"]
    - expect: first_try
      faults: same

- name: redis has not seen the new lua
  plan: [migrate, deploy, flags]
  steps:
    load_lua: {about: "Registers the rate limiter's server-side code on every shard"}
    run_match_report: {about: "Runs the script that reports on yesterday's matching"}
    bgsave: {about: "Starts an RDB snapshot"}
    hold_lobbies: {about: "Stops new lobbies from opening", kind: temporary}
    flushall: {about: "Empties Redis", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: smoke
          status: 500
          error: |
            {"statusCode":500,"message":"Internal server error"}
          logs: |
            [Nest] 1  - 04/22/2025, 2:17:09 PM   ERROR [ExceptionsHandler] NOSCRIPT No matching script. Please use EVAL.
            ReplyError: NOSCRIPT No matching script. Please use EVAL.
                at parseError (/app/node_modules/redis-parser/lib/parser.js:179:12)
                at parseType (/app/node_modules/redis-parser/lib/parser.js:302:14)
          unless: ["load_lua before smoke"]
    - expect: first_try
      faults: same

- name: elasticsearch has no index for the new version
  plan: [migrate, deploy, flags]
  steps:
    searchkick_rebuild: {about: "Imports every searchable model afresh and points the aliases at the result"}
    pg_reindex: {about: "Runs REINDEX CONCURRENTLY on bloated PostgreSQL indexes"}
    precompile: {about: "Precompiles assets"}
    quiet_jobs: {about: "Quiets background workers", kind: temporary}
    delete_indices: {about: "Deletes all indices in the cluster", approval: true}
  params:
    puma_workers: {about: "Puma processes per host", default: 4, min: 1, max: 16}
  tickets:
    - expect: learns
      faults:
        - at: smoke
          status: 500
          error: |
            {"error":{"root_cause":[{"type":"index_not_found_exception","reason":"no such index [recipes_v9]","resource.type":"index_or_alias","resource.id":"recipes_v9","index_uuid":"_na_","index":"recipes_v9"}],"type":"index_not_found_exception","reason":"no such index [recipes_v9]"},"status":404}
          unless: ["searchkick_rebuild before smoke"]
    - expect: first_try
      faults: same

- name: elasticsearch went read-only on a full disk
  plan: [migrate, deploy, flags]
  steps:
    run_curator: {about: "Archives log data past its retention to S3, freeing storage"}
    readonly_banner: {about: "Shows the read-only banner to editors", kind: temporary}
    push_synonyms: {about: "Uploads the synonym list"}
    usage_report: {about: "Sends usage figures to billing"}
  params:
    bulk_size: {about: "Documents in each bulk request", default: 1000, min: 100, max: 5000}
  tickets:
    - expect: learns
      faults:
        - at: migrate
          error: |
            Applying 0014_add_byline to articles-2025
            Traceback (most recent call last):
              File "/app/search/migrate.py", line 88, in apply
                es.index(index=".migrations", id=name, document=record)
            elasticsearch.ApiError: ApiError(429, 'cluster_block_exception', 'index [.migrations] blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark, index has read-only-allow-delete block];')
          unless: ["run_curator before migrate"]
    - expect: first_try
      faults: same

- name: kafka lacks the topic and then the avro subject
  plan: [migrate, deploy, flags]
  steps:
    apply_topology: {about: "Reconciles the brokers with kafka/topics.yaml"}
    publish_avro: {about: "Registers the repository's .avsc files"}
    pause_connect: {about: "Pauses the Debezium connector", kind: temporary}
    update_catalog: {about: "Updates the service's metadata in Backstage"}
    reset_offsets: {about: "Moves the consumer group to the latest offsets", approval: true}
  params:
    ready_timeout: {about: "Seconds to wait for readiness", default: 120, min: 30, max: 600}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            Error: UPGRADE FAILED: timed out waiting for the condition
          logs: |
            WARN  o.a.k.clients.NetworkClient - [Producer clientId=returns-1] Error while fetching metadata with correlation id 57 : {returns.approved.v2=UNKNOWN_TOPIC_OR_PARTITION}
            ERROR o.s.boot.SpringApplication - Application run failed
            Caused by: org.apache.kafka.common.errors.TimeoutException: Topic returns.approved.v2 not present in metadata after 60000 ms.
          unless: ["apply_topology before deploy"]
        - at: smoke
          status: 503
          error: |
            {"status":"DOWN","components":{"db":{"status":"UP"},"outbox":{"status":"DOWN"}}}
          logs: |
            org.apache.kafka.common.errors.SerializationException: Error retrieving Avro schema
            Caused by: io.confluent.kafka.schemaregistry.client.rest.exceptions.RestClientException: Subject 'returns.approved.v2-value' not found.; error code: 40401
          unless: ["publish_avro before smoke"]
    - expect: first_try
      faults: same

- name: rabbitmq consumer starts before its queue exists
  plan: [migrate, deploy, import_definitions, flags]
  steps:
    import_definitions: {about: "Loads definitions.json into the broker"}
    queue_empty: {about: "Succeeds when the print queue has no messages", kind: wait}
    announce: {about: "Posts to the release channel"}
    sync_printers: {about: "Refreshes the list of warehouse printers"}
    reset_vhost: {about: "Deletes and recreates the vhost", approval: true}
  tickets:
    - expect: learns
      faults:
        - at: deploy
          error: |
            labels-worker: ERROR (spawn error)
          logs: |
            2025/02/18 17:44:02 connected to broker mq-1.internal:5672
            2025/02/18 17:44:02 consume: Exception (404) Reason: "NOT_FOUND - no queue 'labels.customs' in vhost 'shipping'"
            2025-02-18 17:44:06,210 INFO gave up: labels-worker entered FATAL state, too many start retries too quickly
          unless: ["import_definitions before deploy"]
    - expect: first_try
      faults: same

- name: migration sent to a mysql replica
  plan: [migrate, deploy, flags]
  steps:
    restart_server: {about: "Restarts php-fpm"}
    replica_caught_up: {about: "Succeeds when replication lag is under one second", kind: wait}
    cache_warmup: {about: "Runs cache:warmup"}
    stop_messenger: {about: "Stops Messenger consumers", kind: temporary}
  params:
    aurora_endpoint: {about: "Cluster address that the console commands use", default: balanced, choices: [balanced, writer]}
    memory_limit: {about: "PHP memory for console commands, in MB", default: 256, min: 128, max: 2048}
  tickets:
    - expect: learns
      faults:
        - at: migrate
          error: |
            [notice] Migrating up to DoctrineMigrations\Version20250716084512
            [error] Migration DoctrineMigrations\Version20250716084512 failed during Execution.

            In ExceptionConverter.php line 117:

              An exception occurred while executing a query: SQLSTATE[HY000]: General error: 1290 The MySQL server is running with the --read-only option so it cannot execute this statement
          unless: ["aurora_endpoint = writer"]
    - expect: first_try
      faults: same

- name: mongodb election in the middle of a migration
  plan: [migrate, deploy, flags]
  steps:
    stop_balancer: {about: "Stops the shard balancer", kind: temporary}
    seed_primary_categories: {about: "Upserts the primary product categories"}
    clear_cdn: {about: "Purges catalogue pages"}
    force_reconfig: {about: "Forces a new replica set configuration", approval: true}
  tickets:
    - expect: retries
      faults:
        - at: migrate
          error: |
            Traceback (most recent call last):
              File "/app/migrations/0031_variant_skus.py", line 12, in upgrade
                db.variants.update_many({"sku": None}, [{"$set": {"sku": "$legacy_code"}}])
            pymongo.errors.NotPrimaryError: operation was interrupted, full error: {'ok': 0.0, 'errmsg': 'operation was interrupted', 'code': 11602, 'codeName': 'InterruptedDueToReplStateChange'}
          times: 1

- name: redis is reading its snapshot after a restart
  plan: [migrate, deploy, flags]
  steps:
    load_dataset: {about: "Loads the airport reference dataset into PostgreSQL"}
    restart_redis: {about: "Restarts the Redis service"}
    pause_alerts: {about: "Holds fare alerts", kind: temporary}
    ping_indexnow: {about: "Tells search engines about changed pages"}
  params:
    memory_mb: {about: "Memory for each web container", default: 512, min: 256, max: 2048}
  tickets:
    - expect: retries
      faults:
        - at: deploy
          error: |
            Running release command: python manage.py sync_schedules
              File "/usr/local/lib/python3.12/site-packages/redis/connection.py", line 536, in read_response
                raise response
            redis.exceptions.BusyLoadingError: Redis is loading the dataset in memory
            Error: release command failed - aborting deployment.
          times: 1

- name: avro change breaks compatibility
  plan: [migrate, deploy, flags]
  steps:
    create_topics: {about: "Creates any missing Kafka topics"}
    lag_zero: {about: "Succeeds when every reader has caught up", kind: wait}
    schema_docs: {about: "Renders schema documentation"}
    compat_none: {about: "Turns off compatibility checks for the subject", approval: true}
  tickets:
    - expect: hands_over
      faults:
        - at: migrate
          error: |
            [INFO] --- kafka-schema-registry:7.6.1:register (default-cli) @ meter-events ---
            [ERROR] Exception thrown while processing meter.read-value
            io.confluent.kafka.schemaregistry.client.rest.exceptions.RestClientException: Schema being registered is incompatible with an earlier schema for subject "meter.read-value", details: [{errorType:'READER_FIELD_MISSING_DEFAULT_VALUE', description:'The field 'phase' at path '/fields/4' in the new schema has no default value and is missing in the old schema', additionalInfo:'phase'}, {compatibility: 'BACKWARD'}]; error code: 409
            [INFO] BUILD FAILURE
