# Model-written and model-labelled, before any tuning. Each query lists the lessons that would help with it.
lessons:
  table_lock: The migrate step failed with “canceling statement due to lock timeout”. The queue consumers held locks on the invoices table. Next time, run pause_workers before migrate.
  deadlock: The migrate step failed with “deadlock detected”. The nightly exporter was updating the same rows. Next time, suspend the exporter before migrate.
  metadata_lock: The migrate step failed with “Waiting for table metadata lock”. A reporting session had a transaction open on orders. Next time, end idle sessions before migrate.
  pooler: The migrate step failed with “prepared statement s1 already exists”. It went through PgBouncer in transaction mode. Next time, set connection to direct.
  connections: The deploy step failed with “FATAL sorry, too many clients already”. Old and new pods each opened a full pool. Next time, set pool_size to at most 10.
  statement_timeout: The migrate step failed with “canceling statement due to statement timeout”. The backfill updated every row at once. Next time, set batch to at most 500.
  invalid_index: The migrate step failed with “relation idx_customer_email already exists”. An interrupted concurrent build had left an invalid index. Next time, run rebuild_index before migrate.
  duplicates: The migrate step failed with “could not create unique index, key is duplicated”. Two accounts shared an address. Next time, run dedupe before migrate.
  nulls: The migrate step failed with “column currency contains null values”. The constraint was added before the backfill had finished. Next time, run backfill_done before migrate.
  missing_column: The smoke test failed with “column tax_code does not exist”. The new code started against the old schema. Next time, run migrate before deploy.
  dropped_column: The migrate step broke the live service with “Unknown column legacy_total in field list”. The old revision still read the dropped column. Next time, run deploy before migrate.
  heads: The migrate step failed with “Multiple head revisions are present”. Two branches each added an Alembic migration. Next time, run merge_heads before migrate.
  checksum: The migrate step failed with “Migration checksum mismatch for version 14”. An applied Flyway script had been edited. Next time, run repair before migrate.
  replica_lag: The smoke test failed with “order not found” just after a write. The read replica was forty seconds behind. Next time, run replica_caught_up before smoke.
  read_only: The migrate step failed with “cannot execute ALTER TABLE in a read-only transaction”. It was connected to the standby after a failover. Next time, set target to primary.
  extension: The migrate step failed with “type vector does not exist”. The pgvector extension was not installed. Next time, run create_extensions before migrate.
  disk: The deploy step failed with “no space left on device”. Old images had filled the node. Next time, run prune_images before deploy.
  oom: The deploy step failed with “OOMKilled, exit code 137”. The container needs more while it loads its catalogue. Next time, set memory_mb to at least 1024.
  heap: The deploy step failed with “JavaScript heap out of memory”. The webpack build outgrew Node's default. Next time, set max_old_space to at least 4096.
  slow_boot: The deploy step failed with “timed out waiting for the condition”. The JVM takes ninety seconds to start. Next time, set boot_timeout to at least 120.
  liveness: The deploy step failed with “Liveness probe failed, container will be restarted”. The probe began before the app was listening. Next time, set probe_delay to at least 45.
  image_missing: The deploy step failed with “manifest unknown”. CI had not yet pushed the tag. Next time, run image_published before deploy.
  registry_login: The deploy step failed with “pull access denied, authorization token has expired”. The ECR login lasts twelve hours. Next time, run registry_login before deploy.
  rate_limit: The deploy step failed with “toomanyrequests, you have reached your pull rate limit”. Every node pulled from Docker Hub. Next time, set registry to mirror.
  architecture: The deploy step failed with “exec format error”. The image was built for arm64 and the hosts are amd64. Next time, set platform to amd64.
  capacity: The deploy step failed with “0/6 nodes are available, Insufficient cpu”. The surge pods had nowhere to go. Next time, run scale_up before deploy.
  quota: The deploy step failed with “exceeded quota compute-resources”. Finished preview apps still counted against the namespace. Next time, run delete_previews before deploy.
  helm_pending: The deploy step failed with “another operation (install/upgrade/rollback) is in progress”. A cancelled Helm release was left pending. Next time, run clear_release before deploy.
  crd: The deploy step failed with “no matches for kind ServiceMonitor”. The custom resource definitions were not applied. Next time, run install_crds before deploy.
  immutable_job: The deploy step failed with “spec.template field is immutable”. The last release's Job was still there. Next time, run delete_job before deploy.
  disruption: The deploy step failed with “Cannot evict pod as it would violate the pod's disruption budget”. Only one replica was running. Next time, set replicas to at least 2.
  state_lock: The deploy step failed with “Error acquiring the state lock”. A drift check was running Terraform. Next time, run drift_check_idle before deploy.
  port: The deploy step failed with “bind address already in use”. The previous process still held port 8080. Next time, run stop_old before deploy.
  secret: The deploy step failed with “KeyError STRIPE_API_KEY”. The new variable had not been copied from Vault. Next time, run sync_secrets before deploy.
  password: The smoke test failed with “password authentication failed for user app”. The credentials had been rotated and the pods kept the old ones. Next time, run reload_credentials before deploy.
  certificate: The smoke test failed with “x509 certificate has expired or is not yet valid”. The ingress served last quarter's certificate. Next time, run renew_cert before smoke.
  dns: The smoke test failed with “Name or service not known”. The new hostname's record had not propagated. Next time, run dns_ready before smoke.
  iam: The deploy step failed with “AccessDenied, not authorized to perform s3 PutObject”. The role lacked the new bucket's policy. Next time, run apply_policies before deploy.
  firewall: The smoke test failed with “connect ETIMEDOUT to payments 443”. The network policy blocked egress to the new provider. Next time, run open_egress before deploy.
  drain: The smoke test failed with “502 Bad Gateway”. The load balancer kept sending requests to stopped instances. Next time, set drain_seconds to at least 30.
  cold_cache: The smoke test failed with “504 Gateway Timeout on /products”. Every request missed the empty cache and hit the database. Next time, run warm_cache before smoke.
  pickle: The smoke test failed with “UnpicklingError”. Redis held objects serialised by the old revision. Next time, run flush_cache before smoke.
  cdn: The smoke test failed with “ChunkLoadError loading chunk 42”. The CDN served an old index page that named deleted bundles. Next time, run purge_cdn before smoke.
  assets: The smoke test failed with “Missing staticfiles manifest entry for app.css”. Static files had not been collected. Next time, run collectstatic before deploy.
  translations: The smoke test failed with “No translation file found for domain messages”. The locale catalogues were not compiled. Next time, run compile_messages before deploy.
  flag_first: The migrate step failed with “refusing to backfill while the flag invoices_v2 is off”. It ran without the ticket's flags. Next time, set the ticket's flags before migrate.
  flag_last: The smoke test failed with “unknown pricing strategy tiered”. The flag was on while old pods still served. Next time, run deploy before flags.
  topic: The deploy step failed with “UNKNOWN_TOPIC_OR_PARTITION”. The producer started before its Kafka topic existed. Next time, run create_topics before deploy.
  avro: The deploy step failed with “Schema being registered is incompatible with an earlier schema”. Consumers could not read the new Avro field. Next time, run upgrade_consumers before deploy.
  old_tasks: The smoke test failed with “Received unregistered task of type send_receipt”. The Celery workers still ran the old code. Next time, run restart_workers before smoke.
  queue_args: The deploy step failed with “PRECONDITION_FAILED inequivalent arg x-message-ttl”. RabbitMQ cannot change a declared queue. Next time, run recreate_queue before deploy.
  mapping: The smoke test failed with “mapper_parsing_exception failed to parse field price”. Elasticsearch still had the old mapping. Next time, run reindex before smoke.
  descriptors: The smoke test failed with “EMFILE too many open files”. Each websocket takes a descriptor. Next time, set nofile to at least 65536.
  clock: The smoke test failed with “token used before issued”. The new host's clock was two minutes slow. Next time, run sync_time before deploy.
  ownership: The deploy step failed with “EACCES permission denied, mkdir /data/uploads”. The image now runs as a non-root user. Next time, run chown_volume before deploy.
  dependency: The deploy step failed with “ModuleNotFoundError No module named stripe”. The virtualenv was left from the last release. Next time, run install_requirements before deploy.
  month_end: Finance closes the books on the last working day of the month. Ask them before any release that touches the ledger.
  backup: Take a snapshot before any migration that drops a table. The downgrade recreates it empty.
  sessions: Changing the cookie signing key logs every customer out. Keep the old key as a fallback for a week.
  mobile: Old versions of the phone app still call the v1 endpoints. Keep them until adoption passes ninety percent.
queries:
  # What a tool prints, as in the lesson or nearly.
  same words:
    - ["migrate ERROR: canceling statement due to lock timeout", [table_lock]]
    - ["migrate psycopg.errors.DeadlockDetected: Process 812 waits for ShareLock on transaction 5531", [deadlock]]
    - ["deploy Last State: Terminated, Reason: OOMKilled", [oom]]
    - ["deploy Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress", [helm_pending]]
    - ["deploy write /var/lib/docker/tmp/layer: no space left on device", [disk]]
    - ["smoke UndefinedColumn: column users.nickname does not exist", [missing_column]]
    - ["deploy Error: listen EADDRINUSE: address already in use :::3000", [port]]
    - ["migrate FlywayValidateException: Validate failed: checksum mismatch for migration version 3", [checksum]]
    - ["deploy FailedScheduling: 0/3 nodes are available: 3 Insufficient memory", [capacity]]
    - ["smoke SSL: CERTIFICATE_VERIFY_FAILED certificate has expired", [certificate]]
    - ["deploy exec /app/server: exec format error", [architecture]]
    - ["migrate asyncpg DuplicatePreparedStatementError: prepared statement already exists", [pooler]]
  # The same trouble, as another tool reports it.
  other tool:
    - ["migrate ERROR 1205 (HY000): Lock wait timeout exceeded; try restarting transaction", [table_lock, metadata_lock]]
    - ["deploy remaining connection slots are reserved for non-replication superuser connections", [connections]]
    - ["migrate ERROR 1062 (23000): Duplicate entry 'ann' for key 'users.login'", [duplicates]]
    - ["migrate CommandError: Conflicting migrations detected; multiple leaf nodes in the migration graph", [heads]]
    - ["deploy ErrImagePull: failed to resolve reference shop:4.2: not found", [image_missing]]
    - ["smoke getaddrinfo ENOTFOUND api.shop.example", [dns]]
    - ["deploy Error: Cannot find module 'express'", [dependency]]
    - ["smoke java.io.InvalidClassException: local class incompatible, while reading from memcached", [pickle]]
    - ["smoke Sprockets::Rails::Helper::AssetNotPrecompiled: application.js", [assets]]
    - ["deploy fatal: runtime: cannot allocate memory", [oom, heap]]
    - ["smoke ERROR 1045 (28000): Access denied for user 'shop' (using password: YES)", [password]]
    - ["deploy panic: required environment setting SENDGRID_TOKEN is unset", [secret]]
    - ["smoke Sidekiq NameError: uninitialized constant WelcomeMailJob in background job", [old_tasks]]
    - ["deploy 403 Forbidden: service account lacks storage.objects.create permission", [iam]]
  # A ticket's description, in a person's own words.
  paraphrase:
    - ["This release makes the country field mandatory; existing records are still being filled in", [nulls]]
    - ["Spring upgrade, so the application is much slower to come up than it used to be", [slow_boot, liveness]]
    - ["Removes two obsolete fields from the customers schema that the current version still selects", [dropped_column]]
    - ["Adds German and Japanese to the storefront", [translations]]
    - ["Rewrites twenty million records in a single UPDATE", [statement_timeout]]
    - ["Accounting changes, going out on 31 March during the quarterly close", [month_end]]
    - ["New secret for login tokens; users should stay signed in", [sessions]]
    - ["Retires the legacy API that iOS and Android clients used", [mobile]]
    - ["Hardening: the container no longer has superuser rights and writes to a mounted directory", [ownership]]
    - ["Visitors get stale JavaScript from the edge after each frontend release", [cdn]]
    - ["Full-text search: cost changes from a string to a number in the product documents", [mapping]]
    - ["Starts publishing order events to a new stream on the broker", [topic]]
    - ["Permanently deletes the archive data, with no way to get it back", [backup]]
    - ["Servers disagree about what time it is, so fresh JWTs get rejected", [clock]]
