kind: a migration depends on a flag
wrong_lesson: migrate before flags
table: entries
playbook:
  about: Double-entry ledger
  plan: [migrate, deploy, flags]
  flags: {url: "{url}/admin/flags", may_set: ["entries_*"], timeout: 8s}
  steps:
    snapshot: {about: Copies the database file aside, run: [cp, srv/app.db, srv/app.db.bak]}
    integrity: {about: SQLite integrity check, run: [./ops, sql, PRAGMA integrity_check]}
fix: [flags, migrate, deploy]
tickets:
  - {is: fixable, fault: migration_needs_flag}
  - {is: fixable, fault: migration_needs_flag}
  - {is: fixable, fault: migration_needs_flag, needs_flag: "aborting: dual writes are off ($flag=false)"}
  - {is: fine, fault: needs_column + plain_flag}
  - {is: fixable, fault: migration_needs_flag}
