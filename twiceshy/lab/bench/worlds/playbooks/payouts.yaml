kind: DDL waits behind a long transaction
quick: true
wrong_lesson: migrate before pause_consumers
table: payouts
playbook:
  about: Seller payouts and their queue consumers
  steps:
    pause_consumers:
      about: Stops the queue consumers, which write to the payouts table in long batches
      run: [./ops, workers, pause]
      current: [./ops, workers, status]
      undo: [./ops, workers, resume]
      temporary: true
    bank_holidays: {about: Updates the bank holiday calendar, run: [./ops, config-sync]}
fix: [pause_consumers, migrate, deploy]
tickets:
  - {is: fixable, fault: workers_hold_lock}
  - {is: fixable, fault: workers_hold_lock + needs_column}
  - {is: fixable, fault: workers_hold_lock + needs_table}
  - {is: person, fault: lock_never_ends}
  - {is: fixable, fault: workers_hold_lock}
