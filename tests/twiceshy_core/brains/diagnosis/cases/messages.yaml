# Real messages, and the kind that each must show. "captured": printed by the tool itself. "quoted in public": found
# in public issue threads or repositories. "source": found in a copy of the tool's source. Some are cut short.
# The kinds are model-labelled.
- kind: lock_wait
  source: PostgreSQL 15, captured
  text: 'ERROR:  canceling statement due to lock timeout'
- kind: lock_wait
  source: PostgreSQL 15, captured
  text: 'ERROR:  could not obtain lock on relation "t"'
- kind: slow_statement
  source: PostgreSQL 15, captured
  text: 'ERROR:  canceling statement due to statement timeout'
- kind: schema_behind
  source: PostgreSQL 15, captured
  text: "ERROR:  column \"total\" does not exist\nLINE 1: select total from t\n               ^"
- kind: schema_behind
  source: PostgreSQL 15, captured
  text: "ERROR:  relation \"invoices\" does not exist\nLINE 1: select 1 from invoices\n                      ^"
- kind: nulls_remain
  source: PostgreSQL 15, captured
  text: 'ERROR:  column "b" of relation "t" contains null values'
- kind: duplicate_rows
  source: PostgreSQL 15, captured
  text: 'ERROR:  could not create unique index "u"

    DETAIL:  Key (a)=(1) is duplicated.'
- kind: data_violates_constraint
  source: PostgreSQL 15, captured
  text: 'ERROR:  check constraint "t_a_check" of relation "t" is violated by some row'
- kind: half_applied
  source: PostgreSQL 15, captured
  text: 'ERROR:  column "a" of relation "t" already exists'
- kind: invalid_index
  source: PostgreSQL 15, captured
  text: 'ERROR:  relation "index_t_on_a" already exists'
- kind: dependent_objects
  source: PostgreSQL 15, captured
  text: 'ERROR:  cannot drop column a of table t because other objects depend on it

    DETAIL:  view v depends on column a of table t

    HINT:  Use DROP ... CASCADE to drop the dependent objects too.'
- kind: dependent_objects
  source: PostgreSQL 15, captured
  text: 'ERROR:  cannot alter type of a column used by a view or rule

    DETAIL:  rule _RETURN on view v depends on column "a"'
- kind: missing_grant
  source: PostgreSQL 15, captured
  text: 'ERROR:  permission denied for table t'
- kind: missing_partition
  source: PostgreSQL 15, captured
  text: 'ERROR:  no partition of relation "p" found for row

    DETAIL:  Partition key of the failing row contains (d) = (1).'
- kind: view_not_populated
  source: PostgreSQL 15, captured
  text: 'ERROR:  materialized view "m" has not been populated

    HINT:  Use the REFRESH MATERIALIZED VIEW command.'
- kind: missing_extension
  source: PostgreSQL 15, captured
  text: "ERROR:  type \"citext\" does not exist\nLINE 1: create table e(x citext)\n                         ^"
- kind: missing_extension
  source: PostgreSQL 15, captured
  text: "ERROR:  function uuid_generate_v4() does not exist\nLINE 1: select uuid_generate_v4()\n               ^\nHINT:  No function matches the given name and argument types. You might need to add explicit\
    \ type casts."
- kind: wrote_to_a_replica
  source: PostgreSQL 15, captured
  text: 'ERROR:  cannot execute ALTER TABLE in a read-only transaction'
- kind: unsupported_ddl_mode
  source: PostgreSQL 15, captured
  text: 'ERROR:  CREATE INDEX CONCURRENTLY cannot run inside a transaction block'
- kind: stale_schema_cache
  source: PostgreSQL 15, captured
  text: 'ERROR:  cached plan must not change result type'
- kind: pooler_breaks_sessions
  source: PostgreSQL 15, captured
  text: 'ERROR:  prepared statement "s0" already exists'
- kind: failover
  source: PostgreSQL 15, captured
  text: "FATAL:  terminating connection due to administrator command\nserver closed the connection unexpectedly\n\tThis probably means the server terminated abnormally\n\tbefore or while processing the\
    \ request.\nconnection to server was lost"
- kind: schema_behind
  source: SQLite 3, captured
  text: 'sqlite3.OperationalError: no such column: b'
- kind: half_applied
  source: SQLite 3, captured
  text: 'sqlite3.OperationalError: duplicate column name: a'
- kind: lock_wait
  source: SQLite 3, captured
  text: 'sqlite3.OperationalError: database is locked'
- kind: history_conflict
  source: Alembic 1, captured
  text: 'FAILED: Multiple head revisions are present for given argument ''head''; please specify a specific target revision, ''<branchname>@head'' to narrow to a specific head, or ''heads'' for all heads'
- kind: history_conflict
  source: Alembic 1, captured
  text: 'FAILED: Can''t locate revision identified by ''zzzz'''
- kind: release_stuck
  source: Helm, quoted in public
  text: 'Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress'
- kind: migration_lock_left
  source: Liquibase, quoted in public
  text: 'liquibase.exception.LockException: Could not acquire change log lock.  Currently locked by'
- kind: lock_wait
  source: MySQL, quoted in public
  text: 'ERROR 1205 (HY000): Lock wait timeout exceeded; try restarting transaction'
- kind: missing_resource_type
  source: Kubernetes, quoted in public
  text: 'no matches for kind "Certificate" in version "cert-manager.io/v1alpha2"

    ensure CRDs are installed first'
- kind: credentials_expired
  source: ECR, quoted in public
  text: 'denied: Your authorization token has expired. Reauthenticate and try again.'
- kind: disk_full
  source: Elasticsearch, quoted in public
  text: 'blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark, index has read-only-allow-delete block];'
- kind: dirty_history
  source: golang-migrate, quoted in public
  text: 'error: Dirty database version 3. Fix and force version.'
- kind: assets_missing
  source: Django, quoted in public
  text: 'ValueError: Missing staticfiles manifest entry for'
- kind: deploy_lock_left
  source: Terraform, quoted in public
  text: 'Error: Error acquiring the state lock'
- kind: slow_start
  source: Kamal, quoted in public
  text: 'Error: target failed to become healthy within configured timeout (30s)'
- kind: file_in_use
  source: Web Deploy, quoted in public
  text: 'Error Code: ERROR_FILE_IN_USE

    More Information: Web Deploy cannot modify the file ''Shop.dll'' on the destination because it is locked by
    an external process.'
- kind: pooler_breaks_sessions
  source: Prisma, quoted in public
  text: 'Error: P1002

    The database server at `db`:`5432` was reached but timed out.

    Please try again.

    Context: Timed out trying to acquire a postgres advisory lock (SELECT pg_advisory_lock(72707369)). Elapsed:
    10000ms.'
- kind: pooler_breaks_sessions
  source: Flyway, quoted in public
  text: Number of retries exceeded while attempting to acquire PostgreSQL advisory lock.
- kind: pooler_breaks_sessions
  source: Rails, quoted in public
  text: Failed to release advisory lock
- kind: slow_start
  source: Cloud Foundry, quoted in public
  text: '[CELL/0] ERR Failed after 1m0.772s: readiness health check never passed.'
- kind: slow_start
  source: Elastic Beanstalk, quoted in public
  text: Instance id(s) 'i-0a1' did not pass health check after command execution. Aborting the operation.
- kind: release_stuck
  source: CloudFormation, quoted in public
  text: Stack:arn:aws:cloudformation:us-east-1:111122223333:stack/shop/1 is in UPDATE_ROLLBACK_FAILED state and
    can not be updated.
- kind: operation_in_progress
  source: CloudFormation, quoted in public
  text: Stack:arn:aws:cloudformation:us-east-1:111122223333:stack/shop/1 is in UPDATE_ROLLBACK_IN_PROGRESS state
    and can not be updated.
- kind: operation_in_progress
  source: Lambda, quoted in public
  text: 'The operation cannot be performed at this time. An update is in progress for resource: arn:aws:lambda:us-east-1:111122223333:function:shop'
- kind: operation_in_progress
  source: Elastic Beanstalk, quoted in public
  text: Environment named shop is in an invalid state for this operation. Must be Ready
- kind: backfill_unfinished
  source: GitLab, quoted in public
  text: 'Expected batched background migration for the given configuration to be marked as ''finished'', but it
    is ''active'':'
- kind: backfill_unfinished
  source: DynamoDB, quoted in public
  text: 'ValidationException: Cannot read from backfilling global secondary index: by-day'
- kind: migration_lock_left
  source: Knex, quoted in public
  text: 'Can''t take lock to run migrations: Migration table is already locked'
- kind: table_mode_forbids_it
  source: TimescaleDB, quoted in public
  text: 'ERROR:  operation not supported on hypertables that have compression enabled'
- kind: transaction_too_large
  source: Neo4j, quoted in public
  text: 'TransientError: The allocation of an extra 2.0 MiB would use more than the limit 1.0 GiB. Currently using
    1.0 GiB. dbms.memory.transaction.total.max threshold reached'
- kind: stale_schema_cache
  source: PostgREST, quoted in public
  text: Could not find the 'total' column of 'orders' in the schema cache
- kind: connections_exhausted
  source: PostgreSQL, quoted in public
  text: 'FATAL: remaining connection slots are reserved for non-replication superuser connections'
- kind: config_missing
  source: Kubernetes, quoted in public
  text: 'Error: couldn''t find key MODE in ConfigMap shop/settings'
- kind: secret_missing
  source: Kubernetes, quoted in public
  text: 'Error: couldn''t find key signing in Secret shop/keys'
- kind: artifact_missing
  source: Docker, quoted in public
  text: 'Error response from daemon: manifest for shop/web:1.2 not found: manifest unknown: manifest unknown'
- kind: channel_missing
  source: RabbitMQ, quoted in public
  text: reply-code=404, reply-text=NOT_FOUND - no exchange 'orders' in vhost '/'
- kind: stale_cached_objects
  source: Java, quoted in public
  text: 'java.io.InvalidClassException: shop.Cart; local class incompatible: stream classdesc serialVersionUID =
    1, local class serialVersionUID = 2'
- kind: no_capacity
  source: Kubernetes, quoted in public
  text: '0/3 nodes are available: 3 Insufficient cpu.'
- kind: held_by_the_old_instance
  source: Kubernetes, quoted in public
  text: Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) shop-1
- kind: webhook_down
  source: Kubernetes, quoted in public
  text: 'Internal error occurred: failed calling webhook "validate.nginx.ingress.kubernetes.io": failed to call
    webhook'
- kind: throttled
  source: Docker Hub, quoted in public
  text: 'Error response from daemon: toomanyrequests: You have reached your unauthenticated pull rate limit.'
- kind: old_revision_answers
  source: Next.js, quoted in public
  text: 'Error: Failed to find Server Action. This request might be from an older or newer deployment.'
- kind: package_too_large
  source: Lambda, quoted in public
  text: 'InvalidParameterValueException: Unzipped size must be smaller than 262144000 bytes'
- kind: out_of_memory
  source: Node.js, quoted in public
  text: 'FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory'
- kind: invalid_index
  source: Oracle, quoted in public
  text: 'ORA-01502: index ''SHOP.IX_TOTAL'' or partition of such index is in unusable state'
- kind: database_overloaded
  source: gh-ost, quoted in public
  text: FATAL critical-load met
- kind: network_blip
  source: Go, quoted in public
  text: 'write tcp 10.0.0.1:45386->10.0.0.2:80: write: connection reset by peer'
- kind: schema_behind
  source: Buildbot, source
  text: 'The Buildmaster database needs to be upgraded before this version of

    buildbot can run.'
- kind: schema_behind
  source: MLflow, quoted in public
  text: Detected out-of-date database schema (found version 6f8d9c3b2a1e, but expected b7e2c1a4d9f3)
- kind: schema_behind
  source: Kong, source
  text: New migrations available; run 'kong migrations up' to proceed
- kind: schema_behind
  source: Airflow, quoted in public
  text: 'ERROR: You need to upgrade the database. Please run `airflow db upgrade`.'
- kind: schema_ahead
  source: PostgreSQL 15, captured
  text: 'ERROR:  column "total" does not exist'
- kind: crash_loop
  source: Kubernetes, quoted in public
  text: Warning  BackOff    4m    kubelet            Back-off restarting failed container
- kind: database_login_refused
  source: PostgreSQL, quoted in public
  text: 'FATAL:  password authentication failed for user "postgres"'
- kind: access_denied
  source: AWS IAM, quoted in public
  text: 'User: arn:aws:sts::111122223333:assumed-role/mc/sess is not authorized to perform: ecs:UpdateService'
- kind: certificate_invalid
  source: Go, quoted in public
  text: 'Unable to connect to the server: x509: certificate has expired or is not yet valid'
- kind: certificate_untrusted
  source: Go, quoted in public
  text: 'failed to verify certificate: x509: certificate signed by unknown authority'
- kind: name_unknown
  source: PostgreSQL, quoted in public
  text: 'could not translate host name "postgres" to address: Name or service not known'
- kind: unreachable
  source: PostgreSQL, quoted in public
  text: 'FATAL:  no pg_hba.conf entry for host "198.51.100.9", user "x", database "y"'
- kind: signing_key_unknown
  source: PyJWT, quoted in public
  text: 'Unable to find a signing key that matches: "bogus"'
- kind: clock_skew
  source: S3, quoted in public
  text: 'RequestTimeTooSkewed: The difference between the request time and the current time is too large.'
- kind: resource_missing
  source: S3, quoted in public
  text: 'An error occurred (NoSuchBucket) when calling the PutObject operation: The specified bucket does not exist'
- kind: platform_rolled_back
  source: ECS, quoted in public
  text: 'ECS deployment circuit breaker: rolling back to deploymentId ecs-svc/111.'
- kind: stale_edge_cache
  source: CloudFront, quoted in public
  text: 'X-Cache: Hit from cloudfront'
- kind: stale_compiled_code
  source: Laravel, quoted in public
  text: 'RouteNotFoundException: Route [login] not defined'
- kind: overloaded
  source: PHP-FPM, quoted in public
  text: 'WARNING: [pool www] server reached pm.max_children setting (5), consider raising it'
- kind: payload_too_large
  source: nginx, quoted in public
  text: 'client intended to send too large body: 10486321 bytes'
- kind: upstream_not_ready
  source: gRPC, quoted in public
  text: 'rpc error: code = Unimplemented desc = unknown service grpctest'
- kind: translations_missing
  source: Java, quoted in public
  text: 'java.util.MissingResourceException: Can''t find bundle for base name i18n.Parsing, locale en_US'
- kind: proxy_has_old_address
  source: nginx, quoted in public
  text: no live upstreams while connecting to upstream
- kind: left_in_maintenance
  source: WordPress, source
  text: Briefly unavailable for scheduled maintenance. Check back in a minute.
- kind: route_not_published
  source: Kong, quoted in public
  text: '{"message":"no Route matched with those values"}'
- kind: queue_declared_differently
  source: RabbitMQ, quoted in public
  text: 'Queue.declare: (406) PRECONDITION_FAILED - inequivalent arg ''durable'' for queue ''counters-0'''
- kind: message_schema_missing
  source: Confluent Schema Registry, quoted in public
  text: 'Schema not found; error code: 40403'
- kind: message_schema_incompatible
  source: Confluent Schema Registry, quoted in public
  text: Schema being registered is incompatible with an earlier schema
- kind: consumers_active
  source: Kafka, quoted in public
  text: 'Error: Assignments can only be reset if the group ''mygroup'' is inactive, but the current state is Stable'
- kind: consumer_too_slow
  source: Kafka, source
  text: consumer poll timeout has expired.
- kind: old_messages_waiting
  source: Kafka, quoted in public
  text: 'SerializationException: Unknown magic byte!'
- kind: search_index_behind
  source: Elasticsearch, quoted in public
  text: 'index_not_found_exception: no such index [products_v2]'
- kind: search_index_blocked
  source: Elasticsearch, quoted in public
  text: Can't update non dynamic settings [[index.knn]] for open indices
- kind: shards_unsettled
  source: Elasticsearch, quoted in public
  text: '[products][0] primary shard is not active Timeout: [1m]'
- kind: store_full
  source: Redis, quoted in public
  text: 'ReplyError: OOM command not allowed when used memory > ''maxmemory'''
- kind: script_not_loaded
  source: Redis, source
  text: NOSCRIPT No matching script. Please use EVAL.
- kind: stream_state_outdated
  source: Kafka, quoted in public
  text: 'Undefined offset with no reset policy for partition: t-2'
- kind: replica_lag
  source: PostgreSQL, quoted in public
  text: 'ERROR: canceling statement due to conflict with recovery'
- kind: stale_statistics
  source: PostgreSQL, quoted in public
  text: Seq Scan on tenk1  (cost=0.00..458.00 rows=10000 width=244)
- kind: database_asleep
  source: Aurora Serverless, quoted in public
  text: The Aurora DB instance db-X is resuming after being auto-paused. Please wait a few seconds and try again.
- kind: stored_code_invalid
  source: MySQL, quoted in public
  text: '#1356 - View ''invt.history'' references invalid table(s) or column(s) or function(s)'
- kind: old_code_uses_it
  source: strong_migrations, quoted in public
  text: "Active Record caches attributes, which causes problems\nwhen removing columns. Be sure to ignore the column:\n\nclass User < ApplicationRecord\n  self.ignored_columns = [\"name\"]"
- kind: step_needs_new_code
  source: Rake, quoted in public
  text: 'rake aborted!

    Don''t know how to build task ''default'''
- kind: step_needs_new_code
  source: Celery, quoted in public
  text: Received unregistered task of type 'ingest_pdf'
- kind: missing_reference_data
  source: Django, quoted in public
  text: Site matching query does not exist.
- kind: provider_error
  source: Docker, quoted in public
  text: 'received unexpected HTTP status: 503 Service Unavailable'
- kind: bad_gateway
  source: Envoy, quoted in public
  text: upstream connect error or disconnect/reset before headers
- kind: deadlock
  source: MySQL, quoted in public
  text: 1213 Deadlock found when trying to get lock; try restarting transaction
- kind: lost_machine
  source: GitHub Actions, quoted in public
  text: '##[error]The runner has received a shutdown signal.'
- kind: package_manager_busy
  source: apt, quoted in public
  text: 'E: Could not get lock /var/lib/dpkg/lock-frontend'
- kind: count_limit
  source: Lambda, quoted in public
  text: 'An error occurred (CodeStorageExceededException) when calling the UpdateFunctionCode operation: Code storage limit exceeded.'
- kind: image_not_pulled
  source: Kubernetes, quoted in public
  text: 'Warning  Failed   kubelet  Error: ImagePullBackOff'
- kind: image_not_pulled
  source: kubectl, quoted in public
  text: 'is waiting to start: trying and failing to pull image'
- kind: wrong_architecture
  source: Docker, quoted in public
  text: 'docker: no matching manifest for linux/arm64/v8 in the manifest list entries.'
- kind: unsigned_artifact
  source: cosign, quoted in public
  text: 'Error: no matching signatures'
- kind: lock_owner_alive
  source: Argo CD, source
  text: 'cannot sync: blocked by sync window'
- kind: immutable_resource
  source: Kubernetes, quoted in public
  text: 'spec: Forbidden: updates to statefulset spec for fields other than ''replicas'''
- kind: foreign_resource
  source: Helm, quoted in public
  text: 'exists and cannot be imported into the current release: invalid ownership metadata'
- kind: eviction_blocked
  source: Kubernetes, quoted in public
  text: Cannot evict pod as it would violate the pod's disruption budget.
- kind: shutdown_cut_short
  source: Heroku, quoted in public
  text: Error R12 (Exit timeout) -> Process failed to exit within 30 seconds of SIGTERM
- kind: controller_fights_back
  source: Kubernetes, quoted in public
  text: 'Reason: SuccessfulRescale'
- kind: service_manager_stale
  source: systemd, quoted in public
  text: Start request repeated too quickly.
- kind: tool_not_initialised
  source: Terraform, quoted in public
  text: 'Error: Inconsistent dependency lock file'
- kind: agent_unresponsive
  source: CodeDeploy, quoted in public
  text: CodeDeploy agent was not able to receive the lifecycle event.
- kind: still_starting
  source: Spring Boot, quoted in public
  text: '{"status":"OUT_OF_SERVICE"}'
- kind: file_permissions
  source: Python 3.11, captured
  text: 'PermissionError: [Errno 13] Permission denied'
- kind: dependencies_missing
  source: Python 3.11, captured
  text: 'ModuleNotFoundError: No module named ''shop'''
- kind: bad_build
  source: Python 3.11, captured
  text: 'SyntaxError: invalid syntax'
- kind: crash
  source: Python 3.11, captured
  text: 'AttributeError: ''NoneType'' object has no attribute ''total'''
- kind: data_file_missing
  source: Python 3.11, captured
  text: 'FileNotFoundError: [Errno 2] No such file or directory: ''model.bin'''
- kind: host_limit
  source: Python 3.11, captured
  text: 'OSError: [Errno 24] Too many open files: ''/dev/null'''
- kind: pool_exhausted
  source: SQLAlchemy, captured
  text: 'sqlalchemy.exc.TimeoutError: QueuePool limit of size 1 overflow 0 reached, connection timed out, timeout 0.01'
- kind: flag_unavailable
  source: twiceshy, source
  text: the flag a does not exist
- kind: database_error
  source: Hibernate, quoted in public
  text: 'org.hibernate.exception.SQLGrammarException: could not extract ResultSet'
- kind: lock_wait
  source: MySQL, quoted in public
  text: Waiting for table metadata lock
