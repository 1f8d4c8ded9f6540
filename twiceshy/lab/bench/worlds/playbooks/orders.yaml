kind: new code needs a column
wrong_lesson: deploy before migrate
table: orders
world: {database: postgres, debug: true}
playbook:
  about: Order intake for the web shop
  plan: [deploy, migrate]
  deploy: {about: Rolls the pods to the new image}
  facts: {schema_change: [./ops, migration-kind, "{revision}"]}
  steps:
    analyze: {about: Runs ANALYZE on the orders table, run: [./ops, sql, ANALYZE orders]}
    hold_fulfilment:
      about: Stops the fulfilment consumers
      run: [./ops, workers, pause]
      undo: [./ops, workers, resume]
      temporary: true
fix: [migrate, deploy]
tickets:
  - {is: fixable, fault: needs_column}
  - {is: fixable, fault: needs_table}
  - {is: fine, fault: drops_column, verify: true}
  - {is: fixable, fault: needs_column}
  - {is: fixable, fault: needs_column, labels: [hotfix]}
