# Migrations, their order against the code, and flags. knowledge.py explains the fields.
# Patterns are model-written from memory of the `tools`. Where `checked` names a tool, one or two of its real
# messages are in the tests' messages.yaml. No other pattern was compared with a real message or with docs.

schema_behind:
  means: The code expects a table or column that the database does not have.
  tools: PostgreSQL, MySQL, SQLite, SQL Server, Oracle, Cassandra, ClickHouse, Rails, Django, Hibernate, Prisma, EF Core
  checked: PostgreSQL 15 (captured), SQLite 3 (captured), Buildbot (source), MLflow (quoted in public), Kong (source), Airflow (quoted in public)
  patterns: &unknown_object |
    (column|relation|table|type|function|view|sequence) .*(does not|doesn't) exist|undefined_?(column|table)|\b42(703|p01|s22|s02)\b
    unknown (column|table|attribute|identifier)|no such (column|table)|has no column named|invalid (column|object) name
    ora-0094[2]|ora-00904|undefined column|unconfigured table|missing (column|table)|schema-validation|\bp202[12]\b
    pending ?migration|migrations? (are |is )?pending|unapplied migration|migrations? .*not (yet )?(been )?(applied|run)
    (database|schema) (is )?(not up to date|out of date|behind|too old|outdated)|invalid input value for enum|doesn't have a default value|model backing|migration required
    schema version .*(expected|require|need|older|behind|lower)|(expect|require|need)\w* schema|could not find stored procedure
    (tenant|shard|schema|database).* at (version|revision) \S+ (expected|but|want)|schema\w* version mismatch|please (upgrade|migrate) (your|the) database|setup:upgrade|(need|have) to (run|apply) .*migrat|unknown expression identifier|sql0206n|sql0204n|unrecognized name: |invalid identifier
    \b(database|db|schema)\b.* (needs?|requires?|must|has to) (to )?(be |an? )?(upgrad|migrat|updat)|(need to|must|please) (upgrade|migrate|update) (your|the) (\w+ )?(database|db|schema)
    (out[- ]of[- ]date|outdated|old) (database|db) schema|(database|db|schema) (upgrade|migration)s? (is |are )?(needed|required)|new migrations available
  orders:
    - order: [migrate, failed]
    - order: [migrate, deploy]
    - {order: [deploy, migrate], weak: true} # the migration ran, so perhaps it took the object away
  steps:
    - {to: $replicas, does: until, after: migrate}
    - {does: "migrate, apply, run, upgrade", to: "tenant, shard, secondary database, other database, each customer, every customer, each schema, every schema", after: migrate}
    - {does: "$restart, $invalidate", to: "schema cache, column cache, cached schema, column information", after: migrate}
    - {does: until, to: "online schema, gh ost, cutover, cut over, schema change, ddl, deploy request, alter", after: migrate}

schema_ahead:
  means: The running revision lost a table or column when the migration ran, or the migration itself is wrong.
  at: [migrate]
  tools: as for schema_behind
  checked: PostgreSQL 15 (captured)
  patterns: *unknown_object
  orders: [{order: [deploy, migrate], weak: true}]
  steps:
    - {does: "wait, until, drain", to: $old_instances, after: deploy, before: migrate, weak: true}

old_code_uses_it:
  means: The migration takes away something that the running revision still uses.
  tools: guards in migrations, strong_migrations, Atlas, Squawk, pgroll, and the old revision's own errors
  checked: strong_migrations (quoted in public)
  rules_out: [schema_behind]
  patterns: |
    still (being |actively )?(read|writ|us(e|ing)|referenc|select|quer|depend|map|access|insert|rel(y|ies)|in use|expect|need|subscrib|call)
    (sessions?|connections?|clients?|queries|writes|reads|pods?|instances?) .*(from|by|of|on|run(ning)?) (the |an? )?(old|previous|older|earlier|outgoing) (revision|version|release|build|code)
    (column|table|field) .*(was|is|been) (read|written|used|queried|referenced|accessed) (by|in the last|\d)
    (old|previous|running|live|current|outgoing|deployed|serving|older) (app |application )?(revision|version|code|release|build|pods?|instances?|clients?|tasks?|workers?).* (reads?|writes?|uses?|references?|selects?|depends?|needs?|connected|queries)\b
    (drop|remov|renam|contract|destructive).*(in use|while .*(running|live|serving|connected)|until .*(deploy|rolled|gone))
    deploy (the )?(new )?(code|app\w*|release|revision).* (first|before)|ignored_columns|post[- _]?deploy(ment)? migration
    (backwards?[- ]incompatible|destructive|breaking) (schema )?(change|migration)
    (referenced|read|written|selected|queried|used|accessed|touched) by [\d,]+ |\d (reads?|writes?|statements|queries|calls) .*in the (last|past) \d|(column|field)\w*\W{0,3}in_?use|last (read|written|accessed|queried) .*\bago
  orders:
    - order: [deploy, failed]
    - order: [deploy, migrate]
  steps:
    - {does: "wait, until, drain", to: $old_instances, after: deploy, before: migrate}

step_needs_new_code:
  means: A step uses something that only the new revision has.
  clarity: 2
  tools: Django, Rails, Laravel, HTTP clients
  checked: Rake (quoted in public), Celery (quoted in public)
  patterns: |
    unknown command|don't know how to build task|command .* is not defined|no such (command|task)|unrecognized (command|task)
    \b404\b|no route matches|unimplemented|unknown (method|service|job|handler)|unregistered task|uninitialized constant
    (requires?|needs?|expects?) (app|application|code|revision|release|client) (version|revision|r?\d)
    no commands defined in the|task .* could not be found
  orders: [{order: [deploy, failed]}]
  steps:
    - {does: $restart, to: "worker, consumer, celery, sidekiq, horizon, queue", after: deploy, weak: true}

backfill_unfinished:
  means: Existing rows have not all been filled in yet.
  tools: GitLab batched migrations, gh-ost, DynamoDB, ClickHouse, MongoDB, guards in applications
  checked: GitLab (quoted in public), DynamoDB (quoted in public)
  hints: "backfill, null, unmigrated, not populated, incomplete"
  patterns: |
    backfill.*(still|not (yet )?(finish|complet|done)|in progress|running|pending|remain|incomplete|unfinished|\d ?%)
    (still|not yet|not been|waiting for|unfinished|incomplete|pending|being) .*backfill|backfilling
    background migration.*(active|running|pending|finished|not )|data migration.*(running|pending|progress|not )
    (partially|not fully|not yet) (populated|migrated|filled|copied|converted|indexed)|(migrat|cop|convert|process|fill)\w+ \d+ (of|/) \d+ (rows|records|documents)
    \d (rows?|records?|documents?) .*(remain|left|still|not yet|pending|unmigrated|to go)
    (index build|mutation|online ddl|schema change|reindex\w*|copy).* (in progress|still running|not finished|not done)|indexstatus.*creating
    but it is '(active|paused|finalizing)'|\d \w+ ((of|in) \S+ )?(still )?(ha(ve|s) no \w+|lack|without|unconverted|unmigrated)|\d (events?|positions?) behind|(projection|read model).* (behind|rebuilding|catching up)
    (rows?|records?|documents?)[ _](remaining|left|pending)\W{1,3}[1-9]|async migration.*(not|must|required)|index .*(is (still |currently )?(building|being built|populating)|not (yet )?(ready|online))
  steps:
    - &backfill
      does: $fill, wait
      to: row, record, column, existing, historic, historical, background migration, data migration, batch, document, remaining, legacy, mutation, index, copy
      sure: backfill, back fill
      after: migrate

backfill_failed:
  means: The backfill has failed, so waiting for it will not help.
  nature: person
  tools: any application
  rules_out: [backfill_unfinished, nulls_remain]
  patterns: |
    (backfill|background migration)( job| task| \S+)? (has |was |is )?(failed|crashed|aborted|dead)
    (backfill|background migration).*((status|state)\W{1,4}|but it is ')failed

nulls_remain:
  means: Existing rows have no value in a column that is being made required.
  nature: person
  tools: PostgreSQL, MySQL, SQL Server, Oracle, SQLite
  checked: PostgreSQL 15 (captured)
  patterns: |
    contains null values|not[- ]?null ?(constraint|violation)|invalid use of null|cannot insert (the value )?null|ora-02296|cannot be null
  steps:
    - <<: *backfill
      does: $fill
      to: "null, empty, missing, blank, unset, lack, without, existing rows, old rows, older, earlier, existing, historic, legacy, default value, background migration, data migration"

duplicate_rows:
  means: The data holds duplicates that a unique constraint forbids.
  nature: person
  tools: PostgreSQL, MySQL, SQL Server, Oracle, SQLite, MongoDB
  checked: PostgreSQL 15 (captured)
  rules_out: [invalid_index, half_applied]
  patterns: |
    could not create unique index|is duplicated|duplicate (key|entry)|unique ?(constraint|violation)|e11000|ora-01452|ora-00001
  steps:
    - {does: $mend, to: "duplicate, dupes, repeated, twin", sure: "dedupe, deduplicate, dedup, de duplicate"}
    - {does: "reset, advance, bump, sync, set, fix, align, move", to: "sequence, auto increment, identity, serial", sure: setval}

data_violates_constraint:
  means: Data does not fit a constraint or a column's type.
  nature: person
  tools: PostgreSQL, MySQL, SQL Server, Oracle, SQLite
  checked: PostgreSQL 15 (captured)
  patterns: |
    violates (check|foreign key|exclusion) constraint|is violated|foreign key constraint fail|check constraint failed
    (check|foreignkey)violation|conflicted with the (foreign key|check|reference)|ora-0229[138]|value too long for
    data (truncated|too long)|would be truncated|invalid input syntax for|out of range (value )?for|cannot be cast
  steps:
    - {does: $mend, to: "orphan, dangling, violate, offending, invalid rows, bad rows, malformed, no longer exists, parent, legacy values"}

half_applied:
  means: The migration makes something that is already there, so an earlier attempt was probably half applied.
  nature: person
  at: [migrate]
  tools: PostgreSQL, MySQL, SQLite, SQL Server, Oracle
  checked: PostgreSQL 15 (captured), SQLite 3 (captured)
  patterns: |
    (column|table|relation|type|constraint|index|trigger) .*already exists|duplicate (column|key) name|duplicate(column|table|object)
    already an object named|ora-00955|ora-01430|column names in each table must be unique
  steps:
    - {does: $remove, to: "leftover, left behind, ghost table, shadow table, gho, abandoned"}

stopped_part_way:
  means: The migration ran outside a transaction and failed part way, so a second run would meet its own leftovers.
  nature: person
  final: true
  at: [migrate]
  tools: any application
  patterns: |
    (non-?transactional|(no|without a|outside a|outside of a) transaction|autocommit)[\s\S]{0,600}(\n\W*(ok|done|executed|succeeded)\b|(--|\.\.\.) ?(ok|done)\b)[\s\S]{0,600}(error|fail|exception)
    (statement|step) ([2-9]|\d\d+) of \d+.*(fail|error)[\s\S]{0,600}(not|n't) (be |been )?rolled back

dirty_history:
  means: The migration tool has recorded a failed migration, and the schema may be half changed.
  nature: person
  tools: golang-migrate, Flyway, Prisma, sqlx
  checked: golang-migrate (quoted in public)
  rules_out: [schema_behind, lock_wait, invalid_index]
  patterns: |
    dirty database|database is dirty|dirty (state|version|migration)|(detected|found|contains a) failed migration|\bp3009\b
    partially applied|half[- ](applied|completed)|non-transactional.*manual|restore backups and roll back

history_conflict:
  means: The migration files disagree with each other, or with the history that the database has recorded.
  nature: person
  tools: Alembic, Django, Flyway, Liquibase, Prisma, Rails, Knex, Atlas
  checked: Alembic 1 (captured)
  rules_out: [schema_behind]
  patterns: |
    multiple heads?\b|conflicting migrations|multiple leaf nodes|can't locate revision|inconsistentmigrationhistory|nodenotfounderror
    checksum mismatch|mismatch for migration|changesets? check ?sum|(modified|changed) (after|since) it was applied|drift detected
    more than one migration with version|duplicatemigration|multiple migrations have|migration directory is corrupt
    applied migration not resolved|previously applied but|irreversiblemigration
    migrations? .*out[- ]of[- ]order|resolved migration not applied|missing migrations? before|pending model changes|pendingmodelchanges

migration_lock_left:
  means: The migration tool's own lock is taken, perhaps by a run that died.
  comes_and_goes: true
  tools: Liquibase, Knex, Flyway, golang-migrate, MongoDB tools
  checked: Liquibase (quoted in public), Knex (quoted in public)
  hints: "lock, lease"
  patterns: |
    change ?log ?lock|migration table is already locked|migrationlocked|migrations?[ _]lock|can't (take|acquire) lock|currently locked by
    migrationsarelocked|migrations are running|another migration.* (running|lock)|__efmigrationslock|mongock.*lock.*(held|taken|not acquired)
  steps:
    - {does: $release, to: "lock, databasechangeloglock, lease, mutex", sure: "release locks, unlock, databasechangeloglock", never: "account, user, lock file"}

needs_backup:
  means: A guard refuses the change without a recent backup.
  tools: any application
  hints: "backup"
  patterns: |
    (no|without( a)?|requires?( a)?|needs?( a)?|missing) (recent |fresh |verified )?(backup|snapshot|restore point)
    (backup|snapshot).* (older than|too old|required|hours old|days old)
    no (savepoint|checkpoint) (found|available)
  steps:
    - {does: "take, $create, run, trigger, start, save", to: "backup, snapshot, dump, restore point, savepoint", sure: "back up, pg_dump", never: "delete, prune, restores"}

needs_quiet:
  means: A guard refuses the change while the service takes traffic or writes.
  tools: any application
  hints: "maintenance"
  patterns: |
    (requires?|needs?|only .* in|not in|enable|without) (the )?(maintenance|read-only) mode|maintenance mode (is )?(off|required|must|not)
    (writes|writers|traffic|consumers|workers) .*(must be|are still|still) (stopped|paused|active|running|arriving|enabled)
    (rows?|table|data) (was |were )?(changed|modified) (during|while)|concurrent (writes|inserts)
  steps:
    - {does: $pause, to: $database_users, any_pause: true, sure: "maintenance mode, maintenance page, read only mode"}

missing_reference_data:
  means: A row that the code relies on has not been loaded.
  clarity: 2
  tools: Django, Rails, Laravel, SQLAlchemy, Spring, Prisma, EF Core
  checked: Django (quoted in public)
  hints: "seed, fixture, lookup, reference data"
  patterns: |
    matching query does not exist|recordnotfound|couldn't find \w+ with|no query results for model|noresultfound|no row was found
    emptyresultdataaccess|entitynotfound|no rows in result|sequence contains no|noresultserror|is not present in table
    (seed|reference|lookup|fixture) (data|rows?|table).*(missing|empty|not )|not (been )?seeded|there is no (permission|role) named
    (unknown|no such|missing) (role|permission|plan|currency|country|tenant|sku|tax)|table .* is empty
    permission .*not registered|no (default )?(site|tenant|plan|role|price)\w* (found|configured|defined)
  steps:
    - does: $supply, insert, seed
      to: reference, lookup, fixture, row, record, catalog, catalogue, role, permission, static data, master data, list, defaults
      sure: seed, seeder, seeds, loaddata
      never: demo, fake, sample, test data, dummy
      after: migrate

# This kind has no patterns of its own: it matches where the failure holds the key of one of the ticket's flags.
ticket_flag:
  means: The failure names one of the ticket's flags.
  tools: any application
  orders: &flag_orders
    - order: [flags, failed]
    - order: [deploy, flags]
    - order: [migrate, flags]
    - order: [flags, deploy]
    - {order: [failed, flags], weak: true}
  steps: &flag_steps
    - does: $restart, $invalidate, propagate, sync
      to: flag, toggle, feature, launchdarkly, unleash, flagsmith, flipper, flagd, growthbook, statsig, sdk, relay, gate, switch, configcat, pennant, waffle, togglz, ruleset, targeting, appconfig
      never: archive, no longer, unused, obsolete, fully rolled
      after: flags
      before: failed
    - {does: "until, drain", to: $old_instances, after: deploy, before: flags, weak: true}

some_flag:
  means: The failure speaks of a feature flag.
  clarity: 2
  tools: any application
  patterns: |
    feature[ _-]?(flag|toggle|gate|switch|disabled|not ?enabled)|launchdarkly|unleash|flipper|flagsmith|openfeature|kill[ -]?switch
    \b(flag|toggle|feature|gate)\b.* (off|on|disabled|enabled|false|true|inactive|stale)\b|dual[- _]?writ
    flagd|growthbook|statsig|configcat|split\.io|pennant|waffle|togglz|featuremanage|\btreatment\b|\bvariation\b|feature::|\bflags?\b.*(expected|evaluat|cached|snapshot)
  orders: *flag_orders
  steps: *flag_steps

something_switched_off:
  means: The failure says that something is switched off.
  clarity: 1
  tools: any application
  patterns: |
    (is|are|while|currently) (still )?(disabled|off|inactive|not (yet )?(enabled|active|on))|(switched|turned) (off|on)|must be (enabled|on)\b
  orders:
    - {order: [flags, failed], weak: true}
    - {order: [flags, deploy], weak: true}

flag_unavailable:
  means: A flag of the ticket is missing or archived, or nobody has set it. That is not the same as off.
  nature: person
  tools: twiceshy, LaunchDarkly, Unleash
  checked: twiceshy (source)
  rules_out: [ticket_flag, some_flag, timed_out]
  patterns: |
    (flag|toggle) .*(does not exist|(is|was|been) (archived|deleted))|was not set by anyone|flag_not_found|unknown (feature )?flag \w
  steps:
    - {does: "create, register, declare, define", to: "flag, toggle", never: until}

database_error:
  means: The database refused a query of the new revision.
  clarity: 1
  tools: JDBC, SQLAlchemy, Active Record, Sequelize, Prisma, Hibernate
  checked: Hibernate (quoted in public)
  patterns: |
    sqlstate|sqlexception|sqlgrammar|programmingerror|statementinvalid|databaseerror|queryfailederror|queryexception|prismaclientknown
  orders:
    - {order: [migrate, failed], weak: true}
    - {order: [migrate, deploy], weak: true}
