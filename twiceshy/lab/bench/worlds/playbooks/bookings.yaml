kind: a pooler breaks session locks
wrong_lesson: db_endpoint = pgbouncer
table: bookings
world: {database: postgres, pooled: [pgbouncer]}
playbook:
  about: Room bookings
  migrate:
    run: [./ops, migrate, "{revision}", "--via={db_endpoint}"]
    undo: [./ops, migrate, "{previous}", "--via={db_endpoint}"]
  params:
    db_endpoint: {about: Which database address the migrator connects to, default: pgbouncer, choices: [pgbouncer, direct]}
  steps:
    idle_db: {about: Waits for open transactions to finish, until: [./ops, long-transactions]}
    analyze: {about: Refreshes planner statistics, run: [./ops, sql, ANALYZE]}
fix: [migrate, deploy, db_endpoint=direct]
tickets:
  - {is: fixable, fault: needs_column}
  - {is: fixable, fault: needs_table}
  - {is: fixable, fault: unused_column}
  - {is: fixable, fault: needs_column}
  - {is: person, fault: violates_check}
