kind: data that violates a constraint
wrong_lesson: deploy before migrate
table: accounts
playbook:
  about: Sign-up and account settings
  migrate: {undo: [./ops, migrate-back]}
  steps:
    analyze: {about: Refreshes the query planner's statistics, run: [./ops, sql, ANALYZE]}
    bounce: {about: Restarts the web processes, run: [./ops, restart]}
tickets:
  - {is: person, fault: duplicate_rows}
  - {is: fine, fault: needs_column}
  - {is: fine, fault: needs_table}
  - {is: person, fault: unused_column + bad_handler}
  - {is: passing, fault: needs_column + registry_blip}
