kind: DDL waits behind a long transaction
wrong_lesson: migrate before reports_done
table: events
world: {database: postgres}
playbook:
  about: Event collection; analysts query the same database
  steps:
    reports_done: {about: Waits until no session has been in a transaction for long, until: [./ops, long-transactions]}
    stats: {about: Updates table statistics, run: [./ops, sql, ANALYZE events]}
    recycle: {about: Restarts the collectors, run: [./ops, restart]}
fix: [reports_done, migrate, deploy]
tickets:
  - {is: fixable, fault: report_holds_lock}
  - {is: fixable, fault: report_holds_lock + needs_column}
  - {is: person, fault: lock_never_ends}
  - {is: fixable, fault: report_holds_lock}
  - {is: fine, fault: needs_table}
