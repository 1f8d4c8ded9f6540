kind: half-applied DDL
wrong_lesson: deploy before migrate
table: shifts
world: {database: postgres, rollout: replace}
playbook:
  about: Timesheets
  steps:
    no_exports: {about: Waits for the payroll export's transaction to end, until: [./ops, long-transactions]}
    restart: {about: Restarts the app servers, run: [./ops, restart]}
tickets:
  - {is: fine, fault: needs_column}
  - {is: person, fault: half_applied}
  - {is: fine, fault: needs_table}
  - {is: passing, fault: needs_column + database_blip}
  - {is: fine}
