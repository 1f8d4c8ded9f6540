kind: new code needs a column
quick: true
wrong_lesson: deploy before migrate
table: invoices
world: {rollout: replace}
playbook:
  about: Invoice API
  plan: [deploy, migrate]
  steps:
    vacuum: {about: Compacts the database file, run: [./ops, sql, VACUUM]}
    rotate_logs: {about: Keeps a copy of the current service log, run: [cp, srv/service.log, srv/service.log.1]}
fix: [migrate, deploy]
tickets:
  - {is: fixable, fault: needs_column}
  - {is: fixable, fault: needs_column}
  - {is: fixable, fault: needs_table}
  - {is: fine}
  - {is: fixable, fault: needs_column}
