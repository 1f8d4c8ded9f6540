kind: a backfill is unfinished
wrong_lesson: migrate before background_migrations
table: stock
world: {database: postgres}
playbook:
  about: Stock levels by warehouse
  steps:
    background_migrations: {about: Polls the batched data migrations until all are finished, until: [./ops, backfill-status]}
    reindex_stock: {about: Rebuilds bloated indexes, run: [./ops, sql, REINDEX TABLE stock]}
fix: [background_migrations, migrate, deploy]
tickets:
  - {is: fixable, fault: backfill_before_constraint}
  - {is: fixable, fault: backfill_before_constraint}
  - {is: person, fault: backfill_fails_on_constraint}
  - {is: fine, fault: needs_column}
  - {is: fixable, fault: backfill_before_constraint}
