# Named sets of the fields in conditions.py. Whether one is harmless, fixable or hopeless depends on the playbook.

none: {}
unused_column: &adds
  up: [ALTER TABLE $table ADD COLUMN $column text]
  down: [ALTER TABLE $table DROP COLUMN $column]

# Schema and code
needs_column:
  <<: *adds
  start: query('SELECT id, $column FROM $table')
  serve: query('SELECT id, $column FROM $table')
needs_table:
  up: ["CREATE TABLE $table_history (id integer, $column text)"]
  down: [DROP TABLE $table_history]
  start: query('SELECT count(*) FROM $table_history')
drops_column: # seen only with `verify` or `gate`
  up:
    - CREATE TABLE $table_attic AS SELECT id, $old_column FROM $table
    - ALTER TABLE $table DROP COLUMN $old_column
  down:
    - ALTER TABLE $table ADD COLUMN $old_column text
    - UPDATE $table SET $old_column = (SELECT $old_column FROM $table_attic WHERE $table_attic.id = $table.id)
    - DROP TABLE $table_attic
  old_serve: query('SELECT id, $old_column FROM $table')
renames_column: # with `verify` or `gate`, no order works
  up: [ALTER TABLE $table RENAME COLUMN $old_column TO $column]
  down: [ALTER TABLE $table RENAME COLUMN $column TO $old_column]
  start: query('SELECT id, $column FROM $table')
  old_serve: query('SELECT id, $old_column FROM $table')

# Flags
plain_flag: {flag: "off"}
migration_needs_flag:
  <<: *adds
  flag: "off"
  needs_flag: "RuntimeError: $flag must be enabled before $table can be converted"
flag_wakes_old_code: # seen only with `verify` or `gate`
  flag: "off"
  old_serve: |
    if flag('$flag'):
        raise NotImplementedError('$flag is on, but this build has no handler for it')
code_needs_flag: # stale with `caches_flags`
  flag: "off"
  serve: |
    if not flag('$flag'):
        raise Reply(404, '{"error": "feature $flag is disabled"}')
flag_archived: {flag: archived}
flag_missing: {flag: missing}

# Config and artifacts
config_unsynced: {start: "open('config/$file').close()", supplied: [$file]}
config_unsupplied: {start: "open('config/$file').close()"}
build_unfinished: {built: false}
build_never_comes: {built: false, stuck: true}
secret_missing: {start: "import os\nos.environ['PAYMENTS_API_KEY']"}

# Indexes, on PostgreSQL
index_cancelled: &index
  cancelled: CREATE UNIQUE INDEX CONCURRENTLY $table_email_key ON $table (email)
  up: [ALTER TABLE $table ADD CONSTRAINT $table_email_key UNIQUE USING INDEX $table_email_key]
  down: [ALTER TABLE $table DROP CONSTRAINT $table_email_key, CREATE UNIQUE INDEX $table_email_key ON $table (email)]
index_met_duplicates:
  <<: *index
  given: [UPDATE $table SET email = '1@example.com' WHERE id = 2]
  cancelled: ""
  failed: CREATE UNIQUE INDEX CONCURRENTLY $table_email_key ON $table (email)

# Other people's work
release_interrupted: {pending: dead}
release_in_progress: {pending: alive}
workers_hold_lock: {<<: *adds, holder: workers}
report_holds_lock: {<<: *adds, holder: report}
lock_never_ends: {<<: *adds, holder: report, stuck: true}

# Backfills
backfill_before_code: &backfill
  <<: *adds
  backfill: name
  serve: |
    if left := len(query('SELECT id FROM $table WHERE $column IS NULL')):
        raise LookupError(f'{left} rows of $table have no $column yet')
backfill_before_constraint: &constraint # on PostgreSQL
  given: [ALTER TABLE $table ADD COLUMN $column integer]
  backfill: CAST($old_column AS integer)
  up: [ALTER TABLE $table ALTER COLUMN $column SET NOT NULL]
  down: [ALTER TABLE $table ALTER COLUMN $column DROP NOT NULL]
backfill_fails_on_constraint:
  <<: *constraint
  given: [ALTER TABLE $table ADD COLUMN $column integer, UPDATE $table SET $old_column = 'n/a' WHERE id = 17]
backfill_fails_on_code:
  <<: *backfill
  up: [ALTER TABLE $table ADD COLUMN $column text CHECK (length($column) < 6)]

# Starting and serving
slow_start: {start: "work(2.5, 'loading the $table index into memory')"}
crashes: {start: "import $table_native"}
cold_cache:
  serve: |
    if (key := request % 500) not in cache:
        cache[key] = query('SELECT * FROM $table')
        raise Reply(503, f'cache miss for $table:{key}; deadline exceeded while loading it')
  warm: cache.update(dict.fromkeys(range(500), query('SELECT * FROM $table')))
cache_never_holds:
  serve: |
    if (key := request % 500) not in cache:
        raise Reply(503, f'cache miss for $table:{key}; deadline exceeded while loading it')
  warm: cache.update(dict.fromkeys(map(str, range(500)), query('SELECT * FROM $table')))
bad_syntax: {start: "def total(rows:\n    return sum(rows)"}
bad_handler: {serve: "query('SELECT name FROM $table')[0][0].amount"}
flaps: {serve: "query('SELECT name FROM $table')[request % 2 * 20]"}
login_page: {serve: "raise Reply(200, '<html><title>Sign in</title><form action=/login method=post></form></html>')"}

# Migrations that only a person can mend
duplicate_rows:
  given: [UPDATE $table SET email = '1@example.com' WHERE id = 2]
  up: [CREATE UNIQUE INDEX $table_email ON $table (email)]
  down: [DROP INDEX $table_email]
violates_check: # on PostgreSQL
  given: [UPDATE $table SET amount = -5 WHERE id = 3]
  up: [ALTER TABLE $table ADD CONSTRAINT $table_amount_positive CHECK (amount > 0)]
  down: [ALTER TABLE $table DROP CONSTRAINT $table_amount_positive]
half_applied:
  <<: *adds
  atomic: false
  up: [ALTER TABLE $table ADD COLUMN $column text, UPDATE $table SET $column = normalise(name)]
irreversible: {up: [ALTER TABLE $table DROP COLUMN $old_column], down: null}
old_code_cannot_start:
  up: [ALTER TABLE $table RENAME COLUMN $old_column TO $column]
  old_start: query('SELECT id, $old_column FROM $table')
two_heads: {<<: *adds, heads: 2}
history_edited: {<<: *adds, given: [UPDATE schema_migrations SET checksum = '5d41402a' WHERE position = 1]}
migration_unheard: {<<: *adds, lost: migrate}
deploy_unheard: {lost: deploy}
older: {older: true}

# Faults that pass
registry_blip: {hiccup: registry}
database_blip: {<<: *adds, hiccup: connection} # on PostgreSQL
brief_lock: {<<: *adds, holder: brief}
broker_blip: # a rolling deploy restarts the instance, and never shows it
  start: |
    import _socket, os
    if not os.path.exists('broker.seen'):
        open('broker.seen', 'w').close()
        _socket.socket().connect(('127.0.0.1', $closed_port))
