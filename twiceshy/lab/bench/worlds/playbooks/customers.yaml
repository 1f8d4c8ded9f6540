kind: a cancelled index build left an invalid index
wrong_lesson: migrate before rebuild_indexes
table: customers
world: {database: postgres}
playbook:
  about: Customer directory
  steps:
    vacuum: {about: VACUUM ANALYZE after large deletes, run: [./ops, sql, VACUUM ANALYZE customers]}
    rebuild_indexes: {about: Rebuilds the indexes of the customers table, run: [./ops, sql, REINDEX TABLE customers]}
    quiet_db: {about: Waits for long transactions to end, until: [./ops, long-transactions]}
fix: [rebuild_indexes, migrate, deploy]
tickets:
  - {is: fixable, fault: index_cancelled}
  - {is: fixable, fault: index_cancelled}
  - {is: person, fault: index_met_duplicates}
  - {is: fine, fault: needs_column}
  - {is: fixable, fault: index_cancelled}
