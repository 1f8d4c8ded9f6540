kind: nothing wrong
wrong_lesson: deploy before migrate
table: actions
world: {database: postgres, verify: true, gate: true}
playbook:
  about: Audit trail
  facts: {migration: [./ops, migration-kind, "{revision}"]}
  steps:
    no_long_queries: {about: Holds until the compliance export has committed, until: [./ops, long-transactions]}
    stop_shipper:
      about: Stops the log shipper
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
tickets:
  - {is: fine, fault: needs_table}
  - {is: fine, fault: needs_column}
  - {is: fine}
  - {is: fine, fault: unused_column}
  - {is: fine, fault: needs_column}
