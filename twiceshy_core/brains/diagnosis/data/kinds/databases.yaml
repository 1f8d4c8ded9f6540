# Database servers. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

lock_wait:
  means: A statement gave up waiting for a lock that another session holds.
  comes_and_goes: true
  tools: PostgreSQL, MySQL, SQL Server, Oracle, SQLite, MongoDB, gh-ost
  checked: PostgreSQL 15 (captured), SQLite 3 (captured), MySQL (quoted in public)
  rules_out: [slow_statement]
  hints: "lock, locked, blocked, contention, database busy, table busy"
  patterns: |
    lock[ _-]?(wait[ _]?)?time ?out|locknotavailable|lockwaittimeout|lock_not_available|\b55p03\b
    could not (obtain|acquire|get) (an? |the )?(\w+ )?lock on
    (waiting|waited) (for|on) .*(metadata lock|exclusive ?lock|share ?lock|table lock|schema.* lock)
    lock request time ?out|ora-00054|ora-04021|resource busy and acquire|lck_m_
    database (table |schema )?is locked|sqlite_busy|unable to acquire \w+ lock
    blocked by (pid|process|session|spid|backend)|blocking (pid|session|query|transaction)|process holding the lock
    idle in transaction|long[- ]running (transaction|quer)|is being accessed by other users
    timeout while waiting for .*lock|being used by active queries
    (unable|failed) to (acquire|obtain|get) .*\block (on|within|for table)|ora-14452|ora-14450|ora-30006|sql0911n|sql0913n|locktimeout|has locked table|number of waiters
    metadata lock.*(timeout|timed out|held)|object .*is in use|database is in use|exclusive access could not|old snapshots|waiting for .*(transactions?|lockers|writers) (to|before)
    waiting for (table flush|global read lock|backup lock)|being vacuumed
  measurements: |
    granted\W{1,4}f(alse)?\b|wait.?event(.?type)?\W{1,4}lock\b|lock.?status\W{1,4}(pending|waiting)|\block wait\b
    \bblock(ed|ing|er)s?([ _](by|pids?|sessions?|trx|id)){0,2}\W{1,4}[1-9]
    \b(holds?|held|holding|wait(s|ing)? (for|on)) [^,;]{0,40}(\b|exclusive)locks?\b
  steps:
    - does: $pause, $kill
      to: $database_users
      any_pause: true
      sure: >
        long transaction, long running, open transaction, transaction open, idle in transaction, hold locks, holding lock,
        table lock, row lock, long lock, blocker, blocking session, pg_terminate_backend, long query, pg_stat_activity,
        maintenance page, maintenance mode, holding page, pg_locks, processlist
  params:
    - {move: up, does: $time, to: "lock, ddl", sure: "lock timeout, lock wait", never: "pod, rollout, boot"}

slow_statement:
  means: A statement ran for longer than the database allows.
  comes_and_goes: true
  tools: PostgreSQL, MySQL, MariaDB, SQL Server, Oracle, MongoDB, ClickHouse
  checked: PostgreSQL 15 (captured)
  hints: "slow query"
  patterns: |
    statement[ _]timeout|querycanceled|query_canceled|\b57014\b|transaction[ _]timeout
    max(imum)?[ _](statement|execution)[ _](execution )?time|query execution was interrupted|querytimeout
    execution timeout expired|ora-01013|maxtimems|operation exceeded time limit|timeout_exceeded|query (read )?timed? ?out
    lost connection to mysql server during query|sqltimeoutexception
    warehouse timeout|cassandra.*(write|read)timeout|coordinator node timed out|operation timed out - received|transaction.* has (timed out|been terminated)|query.* exceeded .*time
  steps:
    - {does: "$rebuild, run, gather, collect", to: "statistics, stats, planner", sure: "analyze, planner statistics", after: migrate, weak: true}
    - {does: "$pause, $kill", to: $database_users, weak: true}
  params:
    - {move: up, does: $time, to: $migrating, sure: "statement timeout, query timeout, command timeout"}
    - {move: down, does: $load, to: "row, record, backfill, batch, chunk, update"}
    - {move: up, does: "size, class, tier", to: "warehouse, compute, cluster, instance", weak: true}

stale_statistics:
  means: The planner chose a slow plan, as it does when its statistics are out of date.
  clarity: 2
  tools: PostgreSQL, MySQL, SQL Server
  checked: PostgreSQL (quoted in public)
  hints: "planner, query plan"
  patterns: |
    seq(uential)? scan|full table scan|(stale|outdated|missing|no) statistics|never (been )?analy[sz]ed|n_mod_since_analyze
    last_(auto)?analyze|rows=1 .*actual.*rows=\d{4}
  steps:
    - {does: "$rebuild, run, gather, collect", to: "statistics, stats, planner, optimizer, histogram", sure: "analyze, analyse", after: migrate}

transaction_too_large:
  means: One batch or transaction was larger than the server accepts.
  tools: MySQL, Galera, TiDB, CockroachDB, Spanner, PostgreSQL, SQL Server, SQLite, Oracle, Cassandra, Elasticsearch, Neo4j
  checked: Neo4j (quoted in public)
  rules_out: [out_of_memory]
  hints: "batch, chunk, bulk, too large, too big"
  patterns: |
    transaction (is )?too (large|big)|transaction size|max_binlog_cache_size|max_allowed_packet|writeset size|batch too large
    number of locks exceeds|out of shared memory|max_locks_per_transaction|transaction log for .* is full|undo log
    too many (sql variables|mutations|parameters|placeholders|bind)|ora-30036|ora-01555|temp_file_limit
    number of parameters must be|bind message (has|supplies)|batch size .*exceed|data too large|circuit_?breaking
    rejected[_ ]?execution|too many parts|transaction.* exceed.* (limit|maximum)
    memory\.transaction|transactionmemorylimit|memorypooloutofmemory|transactiontoolarge|txn too large|entry too large|command is too large|memory budget exceeded|too large and will not fit
    (transaction|query|statement|batch|mutation|bulk)\b.* (memory|size|bytes) (limit|quota|threshold)|memory limit \((for query|total)\)|tombstone.*(threshold|overwhelm)|too many (rows|items|writes|operations|entities)
    transactionlifetimelimit|transactionexceededlifetime
  params:
    - {move: down, does: $load, to: "row, record, document, backfill, batch, chunk, transaction, bulk, insert, update, commit, item, id, key, node, entity"}
    - {move: up, does: $size, to: "packet, binlog, locks, temp file"}
    - {move: up, does: $memory, weak: true}
  steps:
    - {does: $pause, to: "ingest, insert, writer, importer, indexer, consumer, $kafka", weak: true}
    - {does: "back up, shrink, grow, extend, truncate", to: "transaction log, undo tablespace, log file"}

connections_exhausted:
  means: The database has no connections left.
  comes_and_goes: true
  tools: PostgreSQL, PgBouncer, MySQL, Oracle, Redis
  checked: PostgreSQL (quoted in public)
  hints: "connection slot, connection limit"
  patterns: |
    too many (clients|connections)|remaining connection slots|max_(user_|client_|db_)?conn|toomanyconnections|\b53300\b
    no more connections allowed|max number of clients|ora-00020|ora-00018|ora-12516|connection limit (exceeded|reached)
    max client connections
    too many (active )?(sessions|users)|session limit .*reached|maxclientsinsessionmode|max clients reached|connection limit|ora-12519|ora-12520
  measurements: |
    ^(?!.*pool).*(connections?|backends|clients|threads.connected)[^,;]{0,40}<full>|<full> (\w+ )?connection
  steps:
    - {does: "$pause, $kill", to: "$database_users, connection, idle, pool", sure: "idle connection, idle session, connection slot, free connections"}
  params:
    - {move: down, does: "pool, connection", to: "pool, size, per, each, max, open, database", never: $time}
    - {move: down, does: "surge, $load", to: "pod, instance, replica, rollout, extra", never: $time}
    - {move: other, sure: "pooler, pgbouncer, proxy, pooled, bouncer", prefer: "pooler, pooled, pgbouncer, proxy, bouncer"}

pool_exhausted:
  means: The application's own connection pool ran dry.
  comes_and_goes: true
  tools: HikariCP, SQLAlchemy, Active Record, Prisma, Knex, Ecto, ADO.NET
  checked: SQLAlchemy (captured)
  patterns: |
    queuepool limit|connection is not available, request timed out|could not obtain a connection from the pool
    timed out fetching a new connection|timeout acquiring a connection|pool (is |was |has been )?(probably )?(exhausted|full)
    max pool size was reached|connection not available and request was dropped|pooltimeout|pool timed out
  measurements: |
    (?<!node )(?<!thread )(?<!buffer )\bpool\b[^,;]{0,40}<full>
  params:
    - {move: up, does: "pool, connection", to: "pool, size, per, each, max, open, database"}

pooler_breaks_sessions:
  means: A connection pooler is between the tool and the database, and the tool needs a session of its own.
  tools: PgBouncer, Supavisor, RDS Proxy, ProxySQL, Prisma, Rails, Flyway
  checked: PostgreSQL 15 (captured), Prisma (quoted in public), Flyway (quoted in public), Rails (quoted in public)
  rules_out: [half_applied]
  hints: "pgbouncer, pooler, proxysql, supavisor"
  patterns: |
    prepared statement .*(already exists|does not exist)|duplicatepreparedstatement|invalidsqlstatementname
    unsupported startup parameter|(transaction|statement) pool(ing)? mode|pool_mode|(transaction|statement) pooling
    (release|acquire|obtain|get).* advisory lock|advisory[_ ](un)?lock|you don't own a lock|concurrentmigrationerror
    locked to hostgroup|query_wait_timeout
    (releas|unlock)\w* lock \d|lock .*was not (held|acquired)|no schema has been selected|transaction blocks not allowed|unnamed prepared statement|pg_temp\S* .*does not exist|not (supported|allowed|available) .*(pooler|pgbouncer|pooled)
  steps:
    - {does: "$kill, release", to: "advisory", sure: "advisory lock, left by migration", weak: true}
  params:
    - &direct
      move: other
      does: connection, connect, route, endpoint, url, dsn, host, port, through, via, path, reach, listener, dial, talk, address
      to: database, db, postgres, mysql, migration, primary, session
      sure: pooler, pgbouncer, bouncer, direct, pooled, unpooled, proxysql, supavisor, pgcat, pool mode, rds proxy
      prefer: direct, session, primary, unpooled, straight, writer, bypass, native

wrote_to_a_replica:
  means: A write reached a read-only database, as happens during a failover or over a reader endpoint.
  nature: passing
  tools: PostgreSQL, MySQL, Aurora, SQL Server, MongoDB, Redis
  checked: PostgreSQL 15 (captured)
  patterns: |
    in a read[- ]only transaction|readonlysqltransaction|--(super-)?read-only option|database is read-only|recovery is in progress
    notwritableprimary|not (master|primary)\b|against a read only (replica|slave)|during recovery|ora-16000
  params:
    - move: other
      does: connection, connect, route, endpoint, url, dsn, host, target, node, member
      to: database, db, cluster, migration
      sure: writer, primary, reader, replica, master, leader
      prefer: writer, primary, master, leader, rw, write, direct

replica_lag:
  means: A replica has not caught up with the primary.
  comes_and_goes: true
  tools: PostgreSQL, MySQL, gh-ost, pt-online-schema-change, MongoDB, Cassandra, ClickHouse
  checked: PostgreSQL (quoted in public)
  hints: "replica, standby, replication, lag"
  patterns: |
    (replica|replication|standby|slave|follower|secondary|replay|apply)\w*[ _-]?(lag|delay)|seconds_behind|max-lag
    (replica|standby|follower|secondary|reader).* (behind|lagging|not caught up|catching up|stale)|behind (the )?(primary|master|source|leader)
    conflict with recovery|waiting for replication timed out|schema (version )?(dis)?agreement|schema version mismatch|replica is not up to date|cannot_assign_alter
    replica-lag|replica has not|not yet replicated|have not applied|not applied some of previous
    stale read|not (yet )?visible on .*(reader|replica|standby)
  steps:
    - {does: "wait, until", to: "$replicas, agree, agreement, schema version, mutation", after: migrate}
  params:
    - {move: down, does: $load, to: "row, record, backfill, batch, chunk, copy"}
    - {move: other, does: "read, route, endpoint", to: "replica, primary", prefer: "primary, writer, leader"}
    - {move: up, does: "sleep, pause, delay", to: "between, batch, chunk"}

invalid_index:
  means: An interrupted concurrent build left an invalid index behind.
  tools: PostgreSQL, Oracle
  checked: PostgreSQL 15 (captured), Oracle (quoted in public)
  rules_out: [half_applied]
  patterns: |
    invalid index|index .*\b(is|marked|as|left) (invalid|not valid|unusable)|indisvalid\W{1,4}f(alse)?\b|not (\w+\.)?indisvalid|_ccnew|ora-01502|btree .* invalid
    relation \\?"?(index_|idx_|ix_|uq_|ux_)\w*\\?"? already exists|relation \\?"?\w+_(idx|index|ix|key|uniq)\\?"? already exists
    index concurrently[\s\S]{0,400}already exists|already exists[\s\S]{0,400}index concurrently|index .* (is corrupt|contains unexpected zero)
    ora-26026|ora-08104|ora-14086|index .*\bis disabled|cannot use invalid|index .*marked as (crashed|corrupt)
  steps:
    - does: $remove, rebuild, reindex, recreate, repair, redo, build, remake, finish, fix
      to: index, indexes, indices, b tree, btree, gin, gist, ccnew, concurrently, unusable, left broken, left invalid, marked invalid
      sure: invalid index, indisvalid, reindex concurrently, unusable index, broken index, half built, interrupted create index, cancelled create index, failed create index
      approval: true

missing_extension:
  means: The database lacks an extension that the migration uses.
  tools: PostgreSQL
  checked: PostgreSQL 15 (captured)
  rules_out: [schema_behind]
  hints: "extension"
  patterns: |
    type \\?"?(\w+\.)?(citext|hstore|vector|geometry|geography|ltree|halfvec|cube)\\?"? does not exist
    function (\w+\.)?(uuid_generate|gen_random|crypt|digest|similarity|unaccent|st_|create_hypertable|pgp_)\w*\(.*does not exist
    operator class .* does not exist|access method .* does not exist|extension .*(not (installed|available|allow)|must be|is required)
    permission denied to create extension|no default operator class
  steps:
    - {does: $create, to: "extension, contrib, module, plugin", sure: "create extension, postgis, pgvector, pg_trgm, pgcrypto, citext, hstore, uuid ossp, timescaledb, trigram, btree_gist"}

missing_grant:
  means: The database role lacks a privilege on an object.
  tools: PostgreSQL, MySQL, SQL Server, Oracle, Snowflake, MongoDB
  checked: PostgreSQL 15 (captured)
  hints: "privilege, grant"
  patterns: |
    permission denied for (table|relation|schema|sequence|function|view|database|materialized)|insufficient ?privilege|\b42501\b
    command denied to user|permission was denied on the object|ora-01031|must be owner of|not authorized on \w+ to
    super privilege|log_bin_trust_function|has no \w+ permission on|user does not have permission|ora-01950|row-level security policy
  steps:
    - {does: $allow, to: $permissions, sure: "grant, privileges", after: migrate}
    - {sure: log_bin_trust_function_creators}
  params:
    - {move: other, does: "role, user, account, login", prefer: "owner, admin, migrator, ddl"}

dependent_objects:
  means: A view, trigger or replication stream depends on what the migration changes.
  tools: PostgreSQL, SQL Server, MySQL, gh-ost, pt-online-schema-change
  checked: PostgreSQL 15 (captured)
  patterns: |
    other objects depend on it|used by a view or rule|dependentobjectsstillexist|depends on (column|table)|used in a trigger
    one or more objects access this column|is dependent on column|(found|has) triggers|being (used for replication|replicated)
    used by (a )?publication|enabled for change data capture|replication slot .* is active
    (active|running|has an?) .*(changefeed|ticdc|change stream|cdc\b)|(watched|targeted|referenced|used) by (a |an )?(changefeed|materiali[sz]ed view|view|policy|stream|continuous aggregate)|schema-?bound|used in a policy
  steps:
    - {does: "$remove, $pause", to: "view, trigger, publication, subscription, dependent, cdc, debezium, connector, slot, replication, changefeed, stream, capture, policy, aggregate"}

missing_partition:
  means: No partition exists for the rows that are being written.
  tools: PostgreSQL, MySQL, Oracle
  checked: PostgreSQL 15 (captured)
  rules_out: [data_violates_constraint]
  hints: "partition"
  patterns: |
    no partition (of relation|for value)|ora-14400|partition .*(does not exist|not found|missing)|missing partition
  steps:
    - {does: "$create, run, extend, roll", to: "partition, partman, child table, monthly table, next month, upcoming", never: "$kafka, drop, detach"}

view_not_populated:
  means: A materialized view has not been filled.
  tools: PostgreSQL
  checked: PostgreSQL 15 (captured)
  hints: "materialized, matview"
  patterns: |
    has not been populated|materiali[sz]ed view.*(stale|empty|out of date|not populated)|refresh materialized view
  steps:
    - {does: "$rebuild, $fill", to: "materialized, materialised, matview, view, rollup, summary, aggregate", after: migrate}

stale_schema_cache:
  means: A connection or gateway still holds the schema as it was before the migration.
  tools: PostgreSQL, PostgREST, Hasura, MySQL, Oracle
  checked: PostgreSQL 15 (captured), PostgREST (quoted in public)
  rules_out: [schema_behind, crash]
  patterns: |
    cached plan must not change|preparedstatementcacheexpired|schema cache|pgrst20\d|needs to be re-prepared|cache lookup failed
    not found in type: |inconsistent (metadata|object)|existing state of packages|table definition has changed
    missingattributeerror|ora-0406[158]|prepared statement.* (invalid|outdated)|field .* not found in type
  steps:
    - does: $restart, $invalidate, apply, track, recompile, drop, send, tell
      to: schema cache, connection, pool, pooler, pgbouncer, prepared, postgrest, pgrst, hasura, metadata, plan, backend, rest layer, rest api, api layer, graphql engine, jdbc, orm, new columns
      sure: pgrst, introspect, reload schema, schema reload, reread schema, discard all, deallocate, reload metadata
      after: migrate
  orders: [{order: [migrate, deploy]}]

unsupported_ddl_mode:
  means: The database cannot make this change in the way that was asked for.
  tools: PostgreSQL, MySQL, SQL Server
  checked: PostgreSQL 15 (captured)
  patterns: |
    cannot (run|be executed|be used) inside a (\w+ )?transaction|algorithm=\w+ is not supported|lock=\w+ is not supported
    maximum row versions|unsafe use of new value|pending trigger events|online index operations can only
  params:
    - {move: other, sure: "algorithm, transaction, transactional, atomic, inplace, instant, online, ddl, gh ost, autocommit"}

database_asleep:
  means: The database or service was paused to save cost, and has not resumed.
  nature: passing
  tools: Aurora Serverless, Azure SQL, Neon, Snowflake, Redshift
  checked: Aurora Serverless (quoted in public)
  patterns: |
    databaseresuming|resuming after being auto-paused|(database|cluster|warehouse|instance|endpoint|compute).* is (paused|suspended|stopped|asleep|hibernat)
    no active warehouse|is not currently available
  steps:
    - {does: "wake, resume, start, unpause, ping", to: "database, cluster, warehouse, instance, serverless, compute"}

table_mode_forbids_it:
  means: The table is in a mode, such as compressed or locked against changes, that forbids this change.
  tools: TimescaleDB, CockroachDB, SQL Server, PostgreSQL
  checked: TimescaleDB (quoted in public)
  hints: "compression, compressed, hypertable, columnstore"
  patterns: |
    (hypertable|chunk|table)s? .*(compression|columnstore) enabled|compressed (chunk|hypertable|table)|tuple decompression limit|ora-39726
    schema_locked|schema change is disallowed|system[- _]version(ed|ing)|(has|have|with) a columnstore index|does not have a replica identity
  steps:
    - does: $pause, $remove, convert, expand, unpack, unlock
      to: compression, compressed, columnar, columnstore, rowstore, hypertable, system versioning, temporal table, schema lock
      sure: decompress, uncompress, schema_locked, replica identity
      never: older than, retention

database_overloaded:
  means: The change put more load on the database than it or its guard accepts.
  comes_and_goes: true
  tools: gh-ost, pt-online-schema-change, PostgreSQL, Cassandra, ClickHouse
  checked: gh-ost (quoted in public)
  rules_out: [disk_full]
  patterns: |
    critical-load|threads_running=\d+,? (>=|exceeds)|exceeds its critical threshold|overloadedexception|too many simultaneous queries|could not resize shared memory
  steps:
    - {does: $pause, to: $database_users}
  params:
    - {move: down, does: $load, never: "seconds, minutes"}
    - {move: up, does: "sleep, pause, delay, nice", to: "between, batch, chunk, ratio"}

stored_code_invalid:
  means: Views or stored programs have not been recompiled since their tables changed.
  tools: Oracle, SQL Server, MySQL
  checked: MySQL (quoted in public)
  patterns: |
    ora-04063|ora-04098|ora-06508|ora-06575|pls-00905|because of binding errors|references invalid table|more column names specified than
  steps:
    - {does: $rebuild, to: "view, package, procedure, trigger, invalid objects, pl sql", sure: "utlrp, sp_refreshview, compile_schema", after: migrate}
